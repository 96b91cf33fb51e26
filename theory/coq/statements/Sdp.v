(* The SDP and the number of channels that attain its value: Sections 2 to 4. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum poly complex.
From Convcost Require Import Definitions.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

(** * The definitions are not empty, and agree with each other *)

(* The statements' hypothesis on z can be met. *)
Definition roots_of_unity_exist : Prop := forall (F : rcfType) (D : nat), (0 < D)%N ->
  exists z : F[i], D.-primitive_root z.

(* In any architecture, the network computes <W(U, V), X>. *)
Definition predictor_is_output : Prop := forall (F : rcfType) (pixel tap position : finType)
    (A : architecture pixel tap position) (R C : nat) (U : 'I_C -> 'I_R -> tap -> F) V X,
  output A U V X = inner (predictor A U V) X.

(* If a network with C channels realises W, then the infimum of eq. 12 is attained, and so is the SDP's, which is no
   larger. *)
Definition least_costs_exist : Prop := forall (F : rcfType) (pixel tap position : finType)
    (A : architecture pixel tap position) (R C : nat) (U : 'I_C -> 'I_R -> tap -> F) V W,
  realises A U V W -> exists v s, [/\ least_cost A C W v, sdp_value A W s & s <= v].

(* The feasible points of the SDP are the matrices [U; V] [U; V]^T of the networks that realise W. *)
Definition sdp_is_lifted : Prop := forall (F : rcfType) (pixel tap position : finType)
    (A : architecture pixel tap position) (R : nat) (W : 'I_R -> pixel -> F) Z,
  sdp_feasible A W Z <-> exists C (U : 'I_C -> 'I_R -> tap -> F) V, realises A U V W /\ Z =2 lifted U V.

(* With circular padding, that SDP has the feasible set of eqs. 9 and 23, for signals and for images. *)
Definition sdp_forms_agree : Prop := forall (F : rcfType) (R : nat),
  (forall D K (z : F[i]) (W : 'I_R -> _) Z, D.-primitive_root z -> (K <= D)%N ->
     printed_feasible (fourier z D D) (fourier z D K) W Z <-> sdp_feasible (circular D K) W Z) /\
  (forall D1 D2 K1 K2 (z1 z2 : F[i]) (W : 'I_R -> _) Z,
     D1.-primitive_root z1 -> D2.-primitive_root z2 -> (K1 <= D1)%N -> (K2 <= D2)%N ->
     printed_feasible (fourier2 z1 z2 D1 D2 D1 D2) (fourier2 z1 z2 D1 D2 K1 K2) W Z <->
     sdp_feasible (circular2 D1 D2 K1 K2) W Z).

(** * One input channel *)

(* Remark 1. R_{K,C}(w) does not increase with K or with C. *)
Definition remark_1 : Prop := forall (F : rcfType) (D K K' C C' : nat) (w : 'I_D -> F),
  (0 < K <= K')%N -> (0 < C <= C')%N ->
  exists v v', [/\ least_cost (circular D K) C (single w) v, least_cost (circular D K') C' (single w) v' & v' <= v].

(* Eqs. 7 and 8. Z = [U; V] [U; V]^T is psd, of rank at most C. The cost is <Z, I>, and <Z, A_real> and <Z, A_img>
   are twice the real and imaginary parts of the predictor's transform. The paper has R = 1. *)
Definition eq_8 : Prop := forall (F : rcfType) (D K R C : nat) (z : F[i]), D.-primitive_root z ->
  forall (U : 'I_C -> 'I_R -> 'I_K -> F) (V : 'I_C -> 'I_D -> F) d r,
  let Z := lifted U V in let w := predictor (circular D K) U V r in
  [/\ psd Z, (rank Z <= C)%N, trace Z = cost U V,
      pairing Z (A_real (fourier z D D) (fourier z D K) d r) = cplx (2%:R * re (hat z D w d))
    & pairing Z (A_img (fourier z D D) (fourier z D K) d r) = cplx (2%:R * im (hat z D w d))].

(* The remark after eq. 9. On a real symmetric Z, the constraint with matrix A has the coefficients Re A. These 2 D
   linear forms have rank D, and w^[p] is the conjugate of w^[D - p]. *)
Definition d_constraints : Prop := forall (F : rcfType) (D K : nat) (z : F[i]), D.-primitive_root z -> (0 < K)%N ->
  let A (c : 'I_D + 'I_D) := match c with
    | inl d => A_real (fourier z D D) (fourier z D K) d (ord0 : 'I_1)
    | inr d => A_img (fourier z D D) (fourier z D K) d ord0 end in
  [/\ forall c Z, (forall i j, Z i j = Z j i) -> pairing Z (A c) = cplx (\sum_i \sum_j Z i j * re (A c i j)),
      rank (fun c (ij : _ * _) => re (A c ij.1 ij.2)) = D
    & forall (w : 'I_D -> F) (p q : 'I_D), q = ((D - p) %% D)%N :> nat -> hat z D w p = conj (hat z D w q)].

(* Theorem 4. R_{K,C}(w) is the value of eq. 9, for every K and C. *)
Definition theorem_4 : Prop := forall (F : rcfType) (D K C : nat) (z : F[i]) (w : 'I_D -> F),
  D.-primitive_root z -> (0 < K <= D)%N -> (0 < C)%N ->
  exists v, least_cost (circular D K) C (single w) v /\ eq9_value z K w v.

(* The proof sketch of Theorem 4. Every minimiser of eq. 9 has rank at most K. *)
Definition rank_bound_k : Prop := forall (F : rcfType) (D K : nat) (z : F[i]) (w : 'I_D -> F) Z,
  D.-primitive_root z -> (0 < K <= D)%N ->
  printed_feasible (fourier z D D) (fourier z D K) (single w) Z -> eq9_value z K w (trace Z) -> (rank Z <= K)%N.

(* Lemma 5. For real a and b of length K, some real c of length K has c star c = a star a + b star b. *)
Definition lemma_5 : Prop := forall (F : rcfType) (D K : nat) (a b : 'I_K -> F), (0 < K <= D)%N ->
  exists c : 'I_K -> F, forall d, star c (pad D c) d = star a (pad D a) d + star b (pad D b) d.

(* Corollary 6. R_{K,C} is a norm: defined everywhere, subadditive, homogeneous, and positive except at 0. *)
Definition corollary_6 : Prop := forall (F : rcfType) (D K C : nat), (0 < K <= D)%N -> (0 < C)%N ->
  let N (w : 'I_D -> F) v := least_cost (circular D K) C (single w) v in
  [/\ forall w, exists v, N w v,
      forall w1 w2 v1 v2 v, N w1 v1 -> N w2 v2 -> N (fun d => w1 d + w2 d) v -> v <= v1 + v2,
      forall w v gamma, N w v -> N (fun d => gamma * w d) (`|gamma| * v)
    & forall w v, N w v -> 0 <= v /\ (v = 0 <-> forall d, w d = 0)].

(** * Several input channels *)

(* Lemma 9. With C >= R K channels, R_{K,C,R}(W) is the value of eq. 23. *)
Definition lemma_9 : Prop := forall (F : rcfType) (D K R C : nat) (z : F[i]) (W : 'I_R -> 'I_D -> F),
  D.-primitive_root z -> (0 < K <= D)%N -> (R * K <= C)%N ->
  exists v, least_cost (circular D K) C W v /\ eq23_value z K W v.

(* The proof of Lemma 9. Every minimiser of eq. 23 has rank at most R K. *)
Definition rank_bound_rk : Prop := forall (F : rcfType) (D K R : nat) (z : F[i]) (W : 'I_R -> 'I_D -> F) Z,
  D.-primitive_root z -> (0 < K <= D)%N ->
  printed_feasible (fourier z D D) (fourier z D K) W Z -> eq23_value z K W (trace Z) -> (rank Z <= R * K)%N.

(* Conjecture 10. C >= R channels attain the value of eq. 23, and so do C >= rank W. *)
Definition conjecture_10 : Prop := forall (F : rcfType) (D K R C : nat) (z : F[i]) (W : 'I_R -> 'I_D -> F),
  D.-primitive_root z -> (0 < K <= D)%N -> (R <= C)%N \/ (rank W <= C)%N ->
  exists v, least_cost (circular D K) C W v /\ eq23_value z K W v.

(* For images, C >= R min(K1, K2) channels attain the value of eq. 23 with the two-dimensional transform. *)
Definition channels_suffice_2d : Prop := forall (F : rcfType) (D1 D2 K1 K2 R C : nat) (z1 z2 : F[i])
    (W : 'I_R -> 'I_D1 * 'I_D2 -> F),
  D1.-primitive_root z1 -> D2.-primitive_root z2 -> (0 < K1 <= D1)%N -> (0 < K2 <= D2)%N -> (R * minn K1 K2 <= C)%N ->
  exists v, least_cost (circular2 D1 D2 K1 K2) C W v /\
            printed_value (fourier2 z1 z2 D1 D2 D1 D2) (fourier2 z1 z2 D1 D2 K1 K2) W v.
