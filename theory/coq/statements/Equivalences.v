(* Three changes of variables that lose nothing: from weights to functions, from signals to spectra, and from weights
   to the matrix Z. Section 1, Appendix B and Section 3. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum poly complex.
From Convcost Require Import Definitions.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

(* After eq. 1. In any architecture with C channels, and for any loss L of the function computed, L + lambda cost over
   networks and L + lambda R_{K,C,R} over predictors have the same lower bounds, so the same infimum. A network
   minimises the first exactly if it is a cheapest network for its predictor, and that predictor minimises the
   second. *)
Definition regulariser_equivalence : Prop := forall (F : rcfType) (pixel tap position : finType)
    (A : architecture pixel tap position) (R C : nat) (L : (('I_R -> pixel -> F) -> F) -> F) (lambda : F),
  (forall f g, (forall X, f X = g X) -> L f = L g) -> 0 < lambda ->
  let of_weights (U : 'I_C -> 'I_R -> tap -> F) V := L (output A U V) + lambda * cost U V in
  let below_networks t := forall U V, t <= of_weights U V in
  let below_predictors t := forall W v, least_cost A C W v -> t <= L (inner W) + lambda * v in
  (forall t, below_networks t <-> below_predictors t) /\
  forall U V, let W := predictor A U V in
    below_networks (of_weights U V) <->
    least_cost A C W (cost U V) /\ below_predictors (L (inner W) + lambda * cost U V).

(* Appendix B. F conj(F)^T = I, so F keeps the norm of every complex vector. *)
Definition dft_unitary : Prop := forall (F : rcfType) (D : nat) (z : F[i]), D.-primitive_root z ->
  let FD := fourier z D D in
  (forall d e, \sum_m FD d m * conj (FD e m) = (d == e)%:R) /\ forall x, cnorm2 (times FD x) = cnorm2 x.

(* Eq. 8, in both directions. Its feasible points, which are those of eq. 9 of rank at most C, are exactly the matrices
   [U; V] [U; V]^T of the networks with C channels that realise W. So its value is R_{K,C}. The paper has R = 1. *)
Definition eq_8_equivalent : Prop := forall (F : rcfType) (D K R C : nat) (z : F[i]) (W : 'I_R -> 'I_D -> F),
  D.-primitive_root z ->
  let feasible Z := printed_feasible (fourier z D D) (fourier z D K) W Z /\ (rank Z <= C)%N in
  (forall Z, feasible Z <-> exists (U : 'I_C -> _) V, realises (circular D K) U V W /\ Z =2 lifted U V) /\
  forall v, least_cost (circular D K) C W v <-> minimum feasible (@trace _ _) v.
