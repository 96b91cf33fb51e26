(* What the network computes, in the signal domain and in the Fourier domain: Sections 1.4 and 4, Appendix D.2. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum poly complex.
From Convcost Require Import Definitions.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

(* Eq. 3. The network of eq. 2 computes <w, x>, for w the sum over c of the flip of U_c star (the flip of V_c).
   The last two lines say that [output] and [predictor] are that network and that w. *)
Definition eq_3 : Prop := forall (F : rcfType) (D K C : nat) (U : 'I_C -> 'I_K -> F) (V : 'I_C -> 'I_D -> F) x,
  let w d := \sum_c flip (star (U c) (flip (V c))) d in
  [/\ \sum_c dot (V c) (star (U c) x) = dot w x,
      output (circular D K) (fun c => single (U c)) V (single x) = dot w x
    & realises (circular D K) (fun c => single (U c)) V (single w)].

(* The convolution theorem: F (a star b) = conj(a^) b^. *)
Definition convolution_theorem : Prop := forall (F : rcfType) (D K : nat) (z : F[i]), D.-primitive_root z ->
  forall (a : 'I_K -> F) (b : 'I_D -> F) d, hat z D (star a b) d = conj (hat z D a d) * hat z D b d.

(* Eq. 4. w^ = sum_c U^_c V^_c, which is the diagonal of U^ V^^T. *)
Definition eq_4 : Prop := forall (F : rcfType) (D K C : nat) (z : F[i]), D.-primitive_root z ->
  forall (U : 'I_C -> 'I_K -> F) (V : 'I_C -> 'I_D -> F) d,
  hat z D (predictor (circular D K) (fun c => single (U c)) V ord0) d = \sum_c hat z D (U c) d * hat z D (V c) d.

(* Eq. 11. With R input channels the network of eq. 10 computes <W, X>, and each column of W is as in eqs. 3 and 4. *)
Definition eq_11 : Prop := forall (F : rcfType) (D K R C : nat) (U : 'I_C -> 'I_R -> 'I_K -> F) (V : 'I_C -> 'I_D -> F),
  let W r d := \sum_c flip (star (U c r) (flip (V c))) d in
  [/\ forall X c m, hidden (circular D K) U X c m = \sum_r star (U c r) (X r) m,
      forall X, output (circular D K) U V X = inner W X,
      realises (circular D K) U V W
    & forall z, D.-primitive_root z -> forall r d, hat z D (W r) d = \sum_c hat z D (U c r) d * hat z D (V c) d].

(* Eq. 25. W = sum_c V~_c U_c, where column k of V~_c is V_c / sqrt D shifted by k. So W has rank at most K C. *)
Definition eq_25 : Prop := forall (F : rcfType) (D K R C : nat) (U : 'I_C -> 'I_R -> 'I_K -> F) (V : 'I_C -> 'I_D -> F),
  let W := predictor (circular D K) U V in
  let Vtilde c d (k : 'I_K) := V c (unshift d k) / sqrtn D in
  (forall r d, W r d = \sum_c \sum_k Vtilde c d k * U c r k) /\ (rank W <= K * C)%N.

(* The slides, in their own notation: the signal comes first, so that their x * u is the paper's u star x, and their
   flip is v[-d]. The network v^T (x * u) computes <x, beta> for beta = u * (the flip of v). *)
Definition slides_beta : Prop := forall (F : rcfType) (D K : nat) (u : 'I_K -> F) (v x : 'I_D -> F), (K <= D)%N ->
  let flipped (d : 'I_D) := v (unshift (unshift d d) d) in
  dot v (star u x) = dot x (star flipped (pad D u)).
