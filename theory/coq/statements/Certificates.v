(* What a certificate means: the inequalities on which theory/certificates/checker.py rests, for every architecture.
   The norm of W is the SDP's value. As in the checker, P(z) and the network's predictor lack the 1 / sqrt D. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Convcost Require Import Definitions.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

Section Unscaled.
Variables (F : rcfType) (pixel tap position : finType) (A : architecture pixel tap position) (R : nat).

(* No tap lies on two pixels at once. *)
Definition reads_one_pixel := forall m k d e, reads A m k d -> reads A m k e -> d = e.

(* P(z) u, for the matrix P(z) of z's patches. *)
Definition patch_product (z : 'I_R -> pixel -> F) (u : 'I_R -> tap -> F) (m : position) : F :=
  \sum_r \sum_k \sum_(d | reads A m k d) u r k * z r d.

(* |P(z)| <= 2 sqrt D rho *)
Definition dual_norm_le (z : 'I_R -> pixel -> F) (rho : F) :=
  0 <= rho /\ forall u, sqnorm (patch_product z u) <= 4%:R * #|pixel|%:R * rho ^+ 2 * \sum_r sqnorm (u r).

Definition unscaled_predictor (C : nat) (U : 'I_C -> 'I_R -> tap -> F) (V : 'I_C -> position -> F) r d : F :=
  \sum_c \sum_m \sum_(k | reads A m k d) U c r k * V c m.

(* sum_n beta_n X_n *)
Definition combination (N : nat) (beta : 'I_N -> F) (X : 'I_N -> 'I_R -> pixel -> F) r d : F :=
  \sum_n beta n * X n r d.
End Unscaled.

(* The hypothesis of the next statement holds of every layer that Definitions.v builds. *)
Definition certificate_architectures : Prop :=
  [/\ forall D K, reads_one_pixel (circular D K),
      forall D K stride dilation, reads_one_pixel (strided D K stride dilation),
      forall D K before after stride dilation, reads_one_pixel (padded D K before after stride dilation)
    & forall (p1 t1 m1 p2 t2 m2 : finType) (A : architecture p1 t1 m1) (B : architecture p2 t2 m2),
        reads_one_pixel A -> reads_one_pixel B -> reads_one_pixel (product A B)].

(* From above. Let a network give W - e, and let the taps in S between them read every pixel where e is not 0. Then the
   norm of W is at most 2 sqrt D (|U| |V| + sqrt T sum_r |e_r|), with T taps in S. *)
Definition certificate_norm_upper : Prop := forall (F : rcfType) (pixel tap position : finType)
    (A : architecture pixel tap position) (R C : nat) (U : 'I_C -> 'I_R -> tap -> F) V W (S : {set tap}),
  let e r d := W r d - unscaled_predictor A U V r d in
  reads_one_pixel A -> (forall r d, e r d != 0 -> exists m k, k \in S /\ reads A m k d) ->
  exists2 v, sdp_value A W v & v <= 2%:R * sqrtn #|pixel| *
    (Num.sqrt (\sum_c \sum_r sqnorm (U c r)) * Num.sqrt (\sum_c sqnorm (V c)) + sqrtn #|S| * \sum_r norm2 (e r)).

(* From below. If z has dual norm at most rho, the norm of W is at least <z, W> / rho. *)
Definition certificate_norm_lower : Prop := forall (F : rcfType) (pixel tap position : finType)
    (A : architecture pixel tap position) (R : nat) (z W : 'I_R -> pixel -> F) (rho v : F),
  dual_norm_le A z rho -> sdp_value A W v -> inner z W <= rho * v.

(* Margins, from above. If W and the bias b have margins of at least mu > 0, then W / mu and b / mu have margins of at
   least 1, and W / mu has norm v / mu. *)
Definition certificate_margin_upper : Prop := forall (F : rcfType) (pixel tap position : finType)
    (A : architecture pixel tap position) (R N : nat) (X : 'I_N -> 'I_R -> pixel -> F) (y : 'I_N -> F) W (b mu v : F),
  0 < mu -> (forall n, mu <= y n * (inner W (X n) + b)) -> sdp_value A W v ->
  let W' r d := mu^-1 * W r d in sdp_value A W' (v / mu) /\ forall n, 1 <= y n * (inner W' (X n) + b / mu).

(* Margins, from below. Let sum_n beta_n X_n have dual norm at most rho, and let sum beta = 0 if there is a bias. Then
   a W that has margins of at least 1, or that interpolates y, has norm at least <beta, y> / rho. For margins, the
   labels are 1 or -1 and beta_n y_n >= 0. *)
Definition certificate_margin_lower : Prop := forall (F : rcfType) (pixel tap position : finType)
    (A : architecture pixel tap position) (R N : nat) (X : 'I_N -> 'I_R -> pixel -> F) (y beta : 'I_N -> F) W b rho v,
  dual_norm_le A (combination beta X) rho -> b = 0 \/ \sum_n beta n = 0 -> sdp_value A W v ->
  let f n := inner W (X n) + b in
  (forall n, [/\ y n ^+ 2 = 1, 0 <= beta n * y n & 1 <= y n * f n]) \/ (forall n, f n = y n) ->
  dot beta y <= rho * v.

(* Penalised losses, from below. If gain_n - beta_n f <= loss_n f for every f (Fenchel's inequality) and rho is at most
   the penalty, then the gains add up to a lower bound on the objective. *)
Definition certificate_loss_lower : Prop := forall (F : rcfType) (pixel tap position : finType)
    (A : architecture pixel tap position) (R N : nat) (X : 'I_N -> 'I_R -> pixel -> F)
    (loss : 'I_N -> F -> F) (gain beta : 'I_N -> F) W (b rho penalty v : F),
  dual_norm_le A (combination beta X) rho -> b = 0 \/ \sum_n beta n = 0 -> sdp_value A W v ->
  rho <= penalty -> (forall n f, gain n - beta n * f <= loss n f) ->
  \sum_n gain n <= \sum_n loss n (inner W (X n) + b) + penalty * v.
