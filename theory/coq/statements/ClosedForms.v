(* Closed forms and bounds for the induced regulariser: Lemmas 2, 3, 7, 15 and 17, Theorems 11 and 12, and those of
   them that hold for images. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum poly complex.
From Convcost Require Import Definitions.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

Section ClosedForms.
Variable F : rcfType.

(* R_{K,C}(w) = v, in one dimension with one input channel. *)
Definition regulariser (D K C : nat) (w : 'I_D -> F) (v : F) := least_cost (circular D K) C (single w) v.

(* |W^|_{2,1}, the sum over the frequencies d of |W^[d, :]|_2. *)
Definition norm21 (pixel : finType) (FD : pixel -> pixel -> F[i]) (R : nat) (W : 'I_R -> pixel -> F) : F :=
  \sum_d cnorm2 (fun r => transform FD (W r) d).

(* |M|_* = v: M has a singular value decomposition whose singular values add up to v. *)
Definition orthonormal (n : nat) (I : finType) (a : 'I_n -> I -> F[i]) := forall j l, cdot (a j) (a l) = (j == l)%:R.
Definition nuclear_norm (I J : finType) (M : I -> J -> F[i]) (v : F) :=
  exists n (s : 'I_n -> F) a b, [/\ orthonormal a, orthonormal b, forall j, 0 <= s j,
    forall r d, M r d = \sum_j cplx (s j) * a j r * b j d & v = \sum_j s j].

(* w = [p, p, ..., p] *)
Definition repeats (D P : nat) (w : 'I_D -> F) (p : 'I_P -> F) :=
  (P %| D)%N /\ forall (d : 'I_D) (j : 'I_P), (d %% P)%N = j -> w d = p j.

(* The image w is tiled by p. *)
Definition repeats2 (D1 D2 P1 P2 : nat) (w : 'I_D1 * 'I_D2 -> F) (p : 'I_P1 * 'I_P2 -> F) :=
  [/\ (P1 %| D1)%N, (P2 %| D2)%N & forall (d : 'I_D1 * 'I_D2) (j : 'I_P1 * 'I_P2),
    (d.1 %% P1)%N = j.1 -> (d.2 %% P2)%N = j.2 -> w d = p j].

(* t is the greatest lower bound of f on S. *)
Definition infimum (S : F -> Prop) (f : F -> F) (t : F) :=
  (forall x, S x -> t <= f x) /\ forall l, (forall x, S x -> l <= f x) -> l <= t.
End ClosedForms.

(* The least integer that is at least D / K. *)
Definition ceil_div (D K : nat) : nat := ((D + K - 1) %/ K)%N.

(** * The smallest and the largest kernels *)

(* Lemma 2. R_{D,1}(w) = 2 |w^|_1. *)
Definition lemma_2 : Prop := forall (F : rcfType) (D : nat) (z : F[i]) (w : 'I_D -> F), D.-primitive_root z ->
  regulariser D 1 w (2%:R * cnorm1 (hat z D w)).

(* Lemma 3. R_{1,1}(w) = 2 sqrt D |w^|_2 = 2 sqrt D |w|_2. *)
Definition lemma_3 : Prop := forall (F : rcfType) (D : nat) (z : F[i]) (w : 'I_D -> F), D.-primitive_root z ->
  regulariser 1 1 w (2%:R * sqrtn D * cnorm2 (hat z D w)) /\ cnorm2 (hat z D w) = norm2 w.

(* Lemma 15. R_{2,1}(w) = 2 sqrt D sqrt t, for t the infimum below. Re (z^d) is cos (2 pi d / D). *)
Definition lemma_15 : Prop := forall (F : rcfType) (D : nat) (z : F[i]) (w : 'I_D -> F),
  D.-primitive_root z -> (2 <= D)%N ->
  exists t, infimum (fun alpha => -1 < alpha < 1)
                    (fun alpha => \sum_(d < D) abs2 (hat z D w d) / (1 + alpha * re (z ^+ d))) t /\
            regulariser 2 1 w (2%:R * sqrtn D * Num.sqrt t).

(* Theorem 11. For C >= min(R, D), R_{1,C,R}(W) = 2 sqrt D |W|_* = 2 sqrt D |W^|_*. *)
Definition theorem_11 : Prop := forall (F : rcfType) (D R C : nat) (z : F[i]) (W : 'I_R -> 'I_D -> F),
  D.-primitive_root z -> (minn R D <= C)%N ->
  exists v, [/\ nuclear_norm (fun r d => cplx (W r d)) v, nuclear_norm (fun r => hat z D (W r)) v
              & least_cost (circular D 1) C W (2%:R * sqrtn D * v)].

(* The nuclear norm does not depend on the decomposition. *)
Definition theorem_11_well_defined : Prop := forall (F : rcfType) (I J : finType) (M : I -> J -> F[i]) v v',
  nuclear_norm M v -> nuclear_norm M v' -> v = v'.

(* Theorem 12. For any C >= 1, R_{D,C,R}(W) = 2 |W^|_{2,1}. *)
Definition theorem_12 : Prop := forall (F : rcfType) (D R C : nat) (z : F[i]) (W : 'I_R -> 'I_D -> F),
  D.-primitive_root z -> (0 < C)%N -> least_cost (circular D D) C W (2%:R * norm21 (fourier z D D) W).

(* Eq. 30. Real weights with these transforms exist, realise W, and cost the value of eq. 23. In MathComp x / 0 = 0. *)
Definition eq_30 : Prop := forall (F : rcfType) (D R : nat) (z : F[i]) (W : 'I_R -> 'I_D -> F), D.-primitive_root z ->
  let n d := cnorm2 (fun r => hat z D (W r) d) in
  exists (U : 'I_R -> 'I_D -> F) (V : 'I_D -> F),
    [/\ forall r d, hat z D (U r) d = hat z D (W r) d / cplx (Num.sqrt (n d)),
        forall d, hat z D V d = cplx (Num.sqrt (n d)),
        realises (circular D D) (single U) (single V) W
      & eq23_value z D W (cost (single U) (single V))].

(** * Lemma 7 *)

(* R_{K,C}(w) >= 2 sqrt (D / K) |w^|_2. *)
Definition lemma_7_l2_lower : Prop := forall (F : rcfType) (D K C : nat) (z : F[i]) (w : 'I_D -> F),
  D.-primitive_root z -> (0 < K <= D)%N -> (0 < C)%N ->
  exists2 v, regulariser K C w v & 2%:R * Num.sqrt (D%:R / K%:R) * cnorm2 (hat z D w) <= v.

(* R_{K,C}(w) <= 2 sqrt D |w^|_2. *)
Definition lemma_7_l2_upper : Prop := forall (F : rcfType) (D K C : nat) (z : F[i]) (w : 'I_D -> F),
  D.-primitive_root z -> (0 < K <= D)%N -> (0 < C)%N ->
  exists2 v, regulariser K C w v & v <= 2%:R * sqrtn D * cnorm2 (hat z D w).

(* R_{K,C}(w) >= 2 |w^|_1. *)
Definition lemma_7_l1_lower : Prop := forall (F : rcfType) (D K C : nat) (z : F[i]) (w : 'I_D -> F),
  D.-primitive_root z -> (0 < K <= D)%N -> (0 < C)%N ->
  exists2 v, regulariser K C w v & 2%:R * cnorm1 (hat z D w) <= v.

(* R_{K,C}(w) <= 2 sqrt (ceil (D / K)) |w^|_1. *)
Definition lemma_7_l1_upper : Prop := forall (F : rcfType) (D K C : nat) (z : F[i]) (w : 'I_D -> F),
  D.-primitive_root z -> (0 < K <= D)%N -> (0 < C)%N ->
  exists2 v, regulariser K C w v & v <= 2%:R * sqrtn (ceil_div D K) * cnorm1 (hat z D w).

(* That bound needs no ceiling, and is then an equality for a constant w. *)
Definition lemma_7_no_ceiling : Prop := forall (F : rcfType) (D K C : nat) (z : F[i]) (w : 'I_D -> F),
  D.-primitive_root z -> (0 < K <= D)%N -> (0 < C)%N ->
  let bound := 2%:R * Num.sqrt (D%:R / K%:R) * cnorm1 (hat z D w) in
  exists v, [/\ regulariser K C w v, v <= bound & (forall d d', w d = w d') -> v = bound].

(* The lower bound 2 |w^|_1 is an equality at each multiple of a unit vector. *)
Definition tight_l1_lower : Prop := forall (F : rcfType) (D K C : nat) (z : F[i]) (gamma : F) (j : 'I_D),
  D.-primitive_root z -> (0 < K <= D)%N -> (0 < C)%N ->
  let w d := if d == j then gamma else 0 in regulariser K C w (2%:R * cnorm1 (hat z D w)).

(* The upper bound 2 sqrt D |w^|_2 is an equality at each multiple of a unit vector. *)
Definition tight_l2_upper : Prop := forall (F : rcfType) (D K C : nat) (z : F[i]) (gamma : F) (j : 'I_D),
  D.-primitive_root z -> (0 < K <= D)%N -> (0 < C)%N ->
  let w d := if d == j then gamma else 0 in regulariser K C w (2%:R * sqrtn D * cnorm2 (hat z D w)).

(* The lower bound 2 sqrt (D / K) |w^|_2 is an equality at each constant vector. *)
Definition tight_l2_lower : Prop := forall (F : rcfType) (D K C : nat) (z : F[i]) (gamma : F),
  D.-primitive_root z -> (0 < K <= D)%N -> (0 < C)%N ->
  let w (d : 'I_D) := gamma in regulariser K C w (2%:R * Num.sqrt (D%:R / K%:R) * cnorm2 (hat z D w)).

(* The upper bound with the ceiling is an equality if K divides D, and w repeats a pattern whose length divides K. *)
Definition tight_l1_upper : Prop := forall (F : rcfType) (D K P C : nat) (z : F[i]) (w : 'I_D -> F) (p : 'I_P -> F),
  D.-primitive_root z -> (K %| D)%N -> (P %| K)%N -> (0 < C)%N -> repeats w p ->
  regulariser K C w (2%:R * sqrtn (ceil_div D K) * cnorm1 (hat z D w)).

(** * Patterned vectors. If z is exp (-2 pi i / D), then z^(D / P) is exp (-2 pi i / P). *)

(* The proof of Lemma 17. w^[(D / P) j] = sqrt (D / P) p^[j], and w^ is zero at every other frequency. *)
Definition patterned_dft : Prop := forall (F : rcfType) (D P : nat) (z : F[i]) (w : 'I_D -> F) (p : 'I_P -> F),
  D.-primitive_root z -> repeats w p -> forall d : 'I_D,
  (forall j : 'I_P, d = (D %/ P * j)%N :> nat ->
     hat z D w d = cplx (Num.sqrt (D%:R / P%:R)) * hat (z ^+ (D %/ P)) P p j) /\
  (~~ (D %/ P %| d)%N -> hat z D w d = 0).

(* Lemma 17(a). For K <= P, R_{K,C}(w) = (D / P) R_{K,1}(p). *)
Definition lemma_17a : Prop := forall (F : rcfType) (D K P C : nat) (w : 'I_D -> F) (p : 'I_P -> F),
  (0 < D)%N -> (0 < K <= P)%N -> (0 < C)%N -> repeats w p ->
  exists2 v, regulariser K 1 p v & regulariser K C w (D%:R / P%:R * v).

(* Lemma 17(b). For K = T P, R_{K,C}(w) = 2 D / (P sqrt T) |p^|_1 = 2 sqrt (D / K) |w^|_1. *)
Definition lemma_17b : Prop := forall (F : rcfType) (D T P C : nat) (z : F[i]) (w : 'I_D -> F) (p : 'I_P -> F),
  let K := (T * P)%N in D.-primitive_root z -> (0 < K <= D)%N -> (0 < C)%N -> repeats w p ->
  regulariser K C w (2%:R * D%:R / (P%:R * sqrtn T) * cnorm1 (hat (z ^+ (D %/ P)) P p)) /\
  regulariser K C w (2%:R * Num.sqrt (D%:R / K%:R) * cnorm1 (hat z D w)).

(** * Images, with D = D1 D2 pixels and K = K1 K2 taps *)

(* The four bounds of Lemma 7, with no ceiling, hold for the SDP's value. *)
Definition lemma_7_2d : Prop := forall (F : rcfType) (D1 D2 K1 K2 : nat) (z1 z2 : F[i]) (w : 'I_D1 * 'I_D2 -> F),
  D1.-primitive_root z1 -> D2.-primitive_root z2 -> (0 < K1 <= D1)%N -> (0 < K2 <= D2)%N ->
  let D := (D1 * D2)%N in let K := (K1 * K2)%N in let l1 := cnorm1 (transform (fourier2 z1 z2 D1 D2 D1 D2) w) in
  exists v, [/\ sdp_value (circular2 D1 D2 K1 K2) (single w) v,
                2%:R * Num.sqrt (D%:R / K%:R) * norm2 w <= v <= 2%:R * sqrtn D * norm2 w
              & 2%:R * l1 <= v <= 2%:R * Num.sqrt (D%:R / K%:R) * l1].

(* The SDP's value is 2 sqrt D |W|_* for K = 1, and 2 |W^|_{2,1} for K = D. It is 2 sqrt (D / K) |w^|_1 if the
   period of w divides the kernel on both axes. *)
Definition rest_2d : Prop := forall (F : rcfType) (D1 D2 : nat) (z1 z2 : F[i]),
  D1.-primitive_root z1 -> D2.-primitive_root z2 ->
  let D := (D1 * D2)%N in let FD := fourier2 z1 z2 D1 D2 D1 D2 in
  [/\ forall R (W : 'I_R -> 'I_D1 * 'I_D2 -> F), exists2 v,
        nuclear_norm (fun r d => cplx (W r d)) v & sdp_value (circular2 D1 D2 1 1) W (2%:R * sqrtn D * v),
      forall R (W : 'I_R -> 'I_D1 * 'I_D2 -> F), sdp_value (circular2 D1 D2 D1 D2) W (2%:R * norm21 FD W)
    & forall K1 K2 P1 P2 w (p : 'I_P1 * 'I_P2 -> F),
        (0 < K1 <= D1)%N -> (0 < K2 <= D2)%N -> (P1 %| K1)%N -> (P2 %| K2)%N -> repeats2 w p ->
        sdp_value (circular2 D1 D2 K1 K2) (single w) (2%:R * Num.sqrt (D%:R / (K1 * K2)%:R) * cnorm1 (transform FD w))].
