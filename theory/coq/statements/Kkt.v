(* The dual of the SDP, and the KKT conditions: Appendices A, C.2 and D.4. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum poly complex.
From Convcost Require Import Definitions.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

Section Dual.
Variable F : rcfType.

(* M has spectral norm at most rho. *)
Definition spectral_le (I J : finType) (M : I -> J -> F[i]) (rho : F) :=
  forall y, cnorm2 (times M y) <= rho * cnorm2 y.

(* The Hermitian matrix H is at most the identity. *)
Definition below_identity (I : finType) (H : I -> I -> F[i]) := forall x, re (cdot (times H x) x) <= csqnorm x.

(* The matrix with M above the diagonal and its conjugate transpose below. *)
Definition dilation (I J : finType) (M : I -> J -> F[i]) (a b : I + J) : F[i] :=
  match a, b with inl i, inr j => M i j | inr j, inl i => conj (M i j) | _, _ => 0 end.

Variables (z : F[i]) (D K : nat).
Local Notation FD := (fourier z D D).
Local Notation FK := (fourier z D K).

(* B = conj(F_K)^T Lambda conj(F) *)
Definition Bmatrix (lambda : 'I_D -> F[i]) (k : 'I_K) (m : 'I_D) : F[i] :=
  \sum_d conj (FK d k) * lambda d * conj (FD d m).

(* The constraint of the dual program (eq. 32). Xi r is the paper's lambda_r. *)
Definition dual_constraint (R : nat) (Xi : 'I_R -> 'I_D -> F[i]) := below_identity (fun i j =>
  \sum_d \sum_r (cplx (re (Xi r d)) * A_real FD FK d r i j + cplx (im (Xi r d)) * A_img FD FK d r i j)).

Variable w : 'I_D -> F.

Definition dual_objective (lambda : 'I_D -> F[i]) : F := 2%:R * re (cdot lambda (hat z D w)).
Definition dual_optimal (lambda : 'I_D -> F[i]) := dual_constraint (single lambda) /\
  forall mu, dual_constraint (single mu) -> dual_objective mu <= dual_objective lambda.

(* Z = [U; V] [U; V]^T is a minimiser of eq. 9. Every minimiser has this form (statement sdp_is_lifted). *)
Definition primal_optimal (L : nat) (U : 'I_L -> 'I_K -> F) (V : 'I_L -> 'I_D -> F) :=
  let Z := lifted (fun l => single (U l)) V in printed_feasible FD FK (single w) Z /\ eq9_value z K w (trace Z).
End Dual.
Arguments Bmatrix {F} z {D} K lambda k m.

(* The hypotheses of the KKT conditions can be met. *)
Definition optima_exist : Prop := forall (F : rcfType) (D K : nat) (z : F[i]) (w : 'I_D -> F),
  D.-primitive_root z -> (0 < K <= D)%N ->
  exists L (U : 'I_L -> 'I_K -> F) V lambda, primal_optimal z w U V /\ dual_optimal z K w lambda.

(* Proposition 16. The SDP's value is the maximum of 2 Re <lambda, w^> under |B| <= 1, and e_0 / 2 is strictly
   feasible. *)
Definition proposition_16 : Prop := forall (F : rcfType) (D K : nat) (z : F[i]) (w : 'I_D -> F),
  D.-primitive_root z -> (0 < K <= D)%N ->
  (exists v, eq9_value z K w v /\
     maximum (fun lambda => spectral_le (Bmatrix z K lambda) 1) (dual_objective z w) v) /\
  exists2 rho, rho < 1 & spectral_le (Bmatrix z K (fun d : 'I_D => if d == 0%N :> nat then 2%:R^-1 else 0)) rho.

(* Eq. 22. It is also the maximum of 2 sum |lambda_d| |w^_d|, under sum |x^_d|^2 |lambda_d|^2 <= 1 for all unit x. *)
Definition eq_22 : Prop := forall (F : rcfType) (D K : nat) (z : F[i]) (w : 'I_D -> F),
  D.-primitive_root z -> (0 < K <= D)%N ->
  let feasible (lambda : 'I_D -> F[i]) :=
    forall x, cnorm2 x = 1 -> \sum_d abs2 (times (fourier z D K) x d) * abs2 (lambda d) <= 1 in
  exists v, eq9_value z K w v /\ maximum feasible (fun lambda => 2%:R * \sum_d abs (lambda d) * abs (hat z D w d)) v.

(* KKT 1. At a minimiser, sum_l U^_l V^_l = w^. *)
Definition kkt_1 : Prop := forall (F : rcfType) (D K L : nat) (z : F[i]) (w : 'I_D -> F) (U : 'I_L -> 'I_K -> F) V,
  D.-primitive_root z -> (0 < K <= D)%N -> primal_optimal z w U V ->
  forall d, \sum_l hat z D (U l) d * hat z D (V l) d = hat z D w d.

(* KKT 2. At a dual optimum, B has spectral norm at most 1. For any lambda, this says that the dilation of B is at most
   the identity, and is the dual's constraint. *)
Definition kkt_2 : Prop := forall (F : rcfType) (D K : nat) (z : F[i]) (w : 'I_D -> F) (lambda : 'I_D -> F[i]),
  D.-primitive_root z -> (0 < K <= D)%N -> let B := Bmatrix z K lambda in
  [/\ dual_optimal z K w lambda -> spectral_le B 1,
      spectral_le B 1 <-> below_identity (dilation B)
    & spectral_le B 1 <-> dual_constraint z K (single lambda)].

(* KKT 3. At any minimiser and any dual optimum, V^ = Lambda conj(U^). *)
Definition kkt_3 : Prop := forall (F : rcfType) (D K L : nat) (z : F[i]) (w : 'I_D -> F)
    (U : 'I_L -> 'I_K -> F) V lambda,
  D.-primitive_root z -> (0 < K <= D)%N -> primal_optimal z w U V -> dual_optimal z K w lambda ->
  forall l d, hat z D (V l) d = lambda d * conj (hat z D (U l) d).

(* KKT 4. And U^ = F_K conj(F_K)^T Lambda conj(V^). *)
Definition kkt_4 : Prop := forall (F : rcfType) (D K L : nat) (z : F[i]) (w : 'I_D -> F)
    (U : 'I_L -> 'I_K -> F) V lambda,
  D.-primitive_root z -> (0 < K <= D)%N -> primal_optimal z w U V -> dual_optimal z K w lambda ->
  forall l d, hat z D (U l) d =
    times (fourier z D K) (fun k => \sum_e conj (fourier z D K e k) * lambda e * conj (hat z D (V l) e)) d.

(* Eqs. 14 and 15. If |u^|^2 = sum_l |U^_l|^2 at an optimum, then lambda conj(u^) is the transform of a real v, and
   u and v realise w at the same cost: a minimiser of rank at most 1. *)
Definition conv_reduction : Prop := forall (F : rcfType) (D K L : nat) (z : F[i]) (w : 'I_D -> F)
    (U : 'I_L -> 'I_K -> F) V lambda (u : 'I_K -> F),
  D.-primitive_root z -> (0 < K <= D)%N -> primal_optimal z w U V -> dual_optimal z K w lambda ->
  (forall d, abs2 (hat z D u d) = \sum_l abs2 (hat z D (U l) d)) ->
  exists v : 'I_D -> F, [/\ forall d, hat z D v d = lambda d * conj (hat z D u d),
    realises (circular D K) (single (single u)) (single v) (single w),
    sqnorm u + sqnorm v = cost (fun l => single (U l)) V
  & primal_optimal z w (single u) (single v)].

(* The claim in Appendix D.4. The matrices B of the lambda_r, stacked, have spectral norm at most any bound rho on the
   rows of Xi. So rows of norm at most 1 are dual feasible. *)
Definition d4_dual_claim : Prop := forall (F : rcfType) (D K R : nat) (z : F[i]) (Xi : 'I_R -> 'I_D -> F[i]) (rho : F),
  D.-primitive_root z -> (K <= D)%N -> (forall d, cnorm2 (fun r => Xi r d) <= rho) ->
  spectral_le (fun rk : 'I_R * 'I_K => Bmatrix z K (Xi rk.1) rk.2) rho /\ (rho <= 1 -> dual_constraint z K Xi).
