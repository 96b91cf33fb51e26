(* The objects of the paper, in its notation and scaling. Nothing is proved here.

   Numbers lie in any real closed field F, of which the real numbers are one, and F[i] is its complex field.
   'I_n is {0, ..., n-1}. An array is a function of its indices, with the channels first:

       U c r k  is  U_r[k, c]        V c m  is  V[m, c]        W r d  is  W[d, r]

   so that U c r is a kernel, V c a column of V, and W r a column of W. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum matrix mxalgebra complex.
Set Implicit Arguments.
Unset Strict Implicit.
Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

(** * Architectures *)

(* [reads A m k d]: at position m, tap k lies on pixel d. A tap that lies on a zero of padding reads no pixel. *)
Record architecture (pixel tap position : finType) := Architecture { reads : position -> tap -> pixel -> bool }.

(* The paper's layer, with D pixels and K taps (Definition 1). *)
Definition circular (D K : nat) :=
  Architecture (fun (m : 'I_D) (k : 'I_K) (d : 'I_D) => ((m + k) %% D == d)%N).

(* A circular layer with a stride and a dilation. It has ceil(D / stride) positions. *)
Definition strided (D K stride dilation : nat) :=
  Architecture (fun (m : 'I_((D + stride - 1) %/ stride)) (k : 'I_K) (d : 'I_D) =>
    ((m * stride + k * dilation) %% D == d)%N).

(* A layer with zeros before and after the signal. It has a position wherever the kernel fits. *)
Definition padded (D K before after stride dilation : nat) :=
  Architecture (fun (m : 'I_((before + D + after + stride - ((K - 1) * dilation + 1)) %/ stride))
                    (k : 'I_K) (d : 'I_D) => (m * stride + k * dilation == before + d)%N).

(* A layer on images: A along the first axis and B along the second. *)
Definition product (p1 t1 m1 p2 t2 m2 : finType) (A : architecture p1 t1 m1) (B : architecture p2 t2 m2) :=
  Architecture (fun (m : m1 * m2) (k : t1 * t2) (d : p1 * p2) => reads A m.1 k.1 d.1 && reads B m.2 k.2 d.2).

(* Footnote 3: D1 x D2 pixels and K1 x K2 taps. *)
Definition circular2 (D1 D2 K1 K2 : nat) := product (circular D1 K1) (circular D2 K2).

(* (d + k) mod D and (d - k) mod D. *)
Definition shift (D : nat) (d : 'I_D) (k : nat) : 'I_D := insubd d ((d + k) %% D)%N.
Definition unshift (D : nat) (d : 'I_D) (k : nat) : 'I_D := shift d (D - k %% D).

Section Definitions.
Variable F : rcfType.

(** * Vectors and matrices *)

Definition sqrtn (n : nat) : F := Num.sqrt n%:R.

Definition dot (I : finType) (x y : I -> F) : F := \sum_i x i * y i.
Definition sqnorm (I : finType) (x : I -> F) : F := \sum_i x i ^+ 2.
Definition norm2 (I : finType) (x : I -> F) : F := Num.sqrt (sqnorm x).

(* The inner product of two matrices, and the rank of one. *)
Definition inner (I J : finType) (X Y : I -> J -> F) : F := \sum_i dot (X i) (Y i).
Definition rank (I J : finType) (X : I -> J -> F) : nat :=
  \rank (\matrix_(i < #|I|, j < #|J|) X (enum_val i) (enum_val j)).

(* Z is symmetric and positive semidefinite. *)
Definition psd (I : finType) (Z : I -> I -> F) :=
  (forall i j, Z i j = Z j i) /\ forall x : I -> F, 0 <= \sum_i \sum_j x i * Z i j * x j.
Definition trace (I : finType) (Z : I -> I -> F) : F := \sum_i Z i i.

(* Some x in the set S has f x = v, and none has less (or more). *)
Definition minimum (T : Type) (S : T -> Prop) (f : T -> F) (v : F) :=
  (exists x, S x /\ f x = v) /\ forall x, S x -> v <= f x.
Definition maximum (T : Type) (S : T -> Prop) (f : T -> F) (v : F) :=
  (exists x, S x /\ f x = v) /\ forall x, S x -> f x <= v.

(* A vector w, as a matrix W with one input channel. *)
Definition single (T : Type) (w : T) : 'I_1 -> T := fun _ => w.

(* Definition 1; the convolution of signal processing; the flip of eq. 3; a kernel padded with zeros to length D. *)
Definition star (D K : nat) (u : 'I_K -> F) (v : 'I_D -> F) (d : 'I_D) : F :=
  (sqrtn D)^-1 * \sum_(k < K) u k * v (shift d k).
Definition conv (D K : nat) (u : 'I_K -> F) (v : 'I_D -> F) (d : 'I_D) : F :=
  (sqrtn D)^-1 * \sum_(k < K) u k * v (unshift d k).
Definition flip (D : nat) (v : 'I_D -> F) (d : 'I_D) : F := v (rev_ord d).
Definition pad (D K : nat) (u : 'I_K -> F) (d : 'I_D) : F := \sum_(k < K | k == d :> nat) u k.

(** * Networks *)

Section Networks.
Variables (pixel tap position : finType) (A : architecture pixel tap position) (R : nat).

Section Weights.
Variables (channel : finType) (U : channel -> 'I_R -> tap -> F) (V : channel -> position -> F).

(* The first layer (eq. 10) and the network's output (eq. 2), on the input X. *)
Definition hidden (X : 'I_R -> pixel -> F) (c : channel) (m : position) : F :=
  (sqrtn #|pixel|)^-1 * \sum_r \sum_k \sum_(d | reads A m k d) U c r k * X r d.
Definition output (X : 'I_R -> pixel -> F) : F := inner V (hidden X).

(* W(U, V), the matrix for which output X = <W(U, V), X>. *)
Definition predictor (r : 'I_R) (d : pixel) : F :=
  (sqrtn #|pixel|)^-1 * \sum_c \sum_m \sum_(k | reads A m k d) U c r k * V c m.
Definition realises (W : 'I_R -> pixel -> F) := forall r d, predictor r d = W r d.

(* |U|^2 + |V|^2 *)
Definition cost : F := \sum_c \sum_r sqnorm (U c r) + \sum_c sqnorm (V c).

(* Z = [U; V] [U; V]^T (eq. 7). Row inl (r, k) is tap k of U_r, and row inr m is row m of V. *)
Definition stacked (c : channel) (i : 'I_R * tap + position) : F :=
  match i with inl (r, k) => U c r k | inr m => V c m end.
Definition lifted (i j : 'I_R * tap + position) : F := \sum_c stacked c i * stacked c j.
End Weights.

(* R_{K,C,R}(W) = v (eqs. 5 and 12): a network with C channels realises W at cost v, and none for less. *)
Definition least_cost (C : nat) (W : 'I_R -> pixel -> F) (v : F) :=
  (exists (U : 'I_C -> 'I_R -> tap -> F) V, realises U V W /\ cost U V = v) /\
  forall (U : 'I_C -> 'I_R -> tap -> F) V, realises U V W -> v <= cost U V.

(* The SDP of any architecture: the constraint W(U, V) = W, written in Z. For circular layers it has the same
   feasible set as eqs. 9 and 23 below (statement sdp_forms_agree). *)
Definition sdp_feasible (W : 'I_R -> pixel -> F) (Z : 'I_R * tap + position -> 'I_R * tap + position -> F) :=
  psd Z /\ forall r d, W r d = (sqrtn #|pixel|)^-1 * \sum_m \sum_(k | reads A m k d) Z (inl (r, k)) (inr m).
Definition sdp_value (W : 'I_R -> pixel -> F) (v : F) := minimum (sdp_feasible W) (@trace _) v.
End Networks.

(** * The Fourier transform *)

Definition re (x : F[i]) : F := complex.Re x.
Definition im (x : F[i]) : F := complex.Im x.
Definition cplx (x : F) : F[i] := Complex x 0.
Definition conj (x : F[i]) : F[i] := Complex (re x) (- im x).
Definition imaginary_unit : F[i] := Complex 0 1.
Definition abs2 (x : F[i]) : F := re x ^+ 2 + im x ^+ 2.
Definition abs (x : F[i]) : F := Num.sqrt (abs2 x).

Definition csqnorm (I : finType) (x : I -> F[i]) : F := \sum_i abs2 (x i).
Definition cnorm2 (I : finType) (x : I -> F[i]) : F := Num.sqrt (csqnorm x).
Definition cnorm1 (I : finType) (x : I -> F[i]) : F := \sum_i abs (x i).
Definition cdot (I : finType) (x y : I -> F[i]) : F[i] := \sum_i x i * conj (y i).

(* A complex matrix times a complex vector, and times a real one. *)
Definition times (I J : finType) (M : I -> J -> F[i]) (x : J -> F[i]) (i : I) : F[i] := \sum_j M i j * x j.
Definition transform (I J : finType) (M : I -> J -> F[i]) (x : J -> F) : I -> F[i] := times M (fun j => cplx (x j)).

(* F_K, the first K columns of the unitary DFT matrix. Statements hold for every primitive D-th root of unity z,
   and the paper's is exp(-2 pi i / D). *)
Definition fourier (z : F[i]) (D K : nat) (d : 'I_D) (k : 'I_K) : F[i] := cplx (sqrtn D)^-1 * z ^+ (d * k).
Arguments fourier : clear implicits.

(* The transform F_K a of a real vector of length K. *)
Definition hat (z : F[i]) (D K : nat) (a : 'I_K -> F) : 'I_D -> F[i] := transform (fourier z D K) a.

(* F_K for images. *)
Definition fourier2 (z1 z2 : F[i]) (D1 D2 K1 K2 : nat) (d : 'I_D1 * 'I_D2) (k : 'I_K1 * 'I_K2) : F[i] :=
  fourier z1 D1 K1 d.1 k.1 * fourier z2 D2 K2 d.2 k.2.
Arguments fourier2 : clear implicits.

(** * The SDP as the paper prints it *)

Section PrintedSdp.
(* FD is the paper's F, and FK its F_K. *)
Variables (pixel tap : finType) (FD : pixel -> pixel -> F[i]) (FK : pixel -> tap -> F[i]) (R : nat).
Local Notation index := ('I_R * tap + pixel)%type.

(* Q_d = conj(F_K)^T e_d e_d^T conj(F) *)
Definition Qmatrix (d : pixel) (k : tap) (m : pixel) : F[i] := conj (FK d k) * conj (FD d m).

(* The Hermitian matrix with M in the rows of U_r and the columns of V, and zeros in the other upper blocks. *)
Definition hermitian_block (r : 'I_R) (M : tap -> pixel -> F[i]) (i j : index) : F[i] :=
  match i, j with
  | inl (s, k), inr m => if s == r then M k m else 0
  | inr m, inl (s, k) => if s == r then conj (M k m) else 0
  | _, _ => 0
  end.
Definition A_real (d : pixel) (r : 'I_R) := hermitian_block r (Qmatrix d).
Definition A_img (d : pixel) (r : 'I_R) := hermitian_block r (fun k m => imaginary_unit * Qmatrix d k m).

(* <Z, A> *)
Definition pairing (Z : index -> index -> F) (A : index -> index -> F[i]) : F[i] :=
  \sum_i \sum_j cplx (Z i j) * conj (A i j).

Definition printed_feasible (W : 'I_R -> pixel -> F) (Z : index -> index -> F) :=
  psd Z /\ forall d r, pairing Z (A_real d r) = cplx (2%:R * re (transform FD (W r) d)) /\
                       pairing Z (A_img d r) = cplx (2%:R * im (transform FD (W r) d)).
Definition printed_value (W : 'I_R -> pixel -> F) (v : F) := minimum (printed_feasible W) (@trace _) v.
End PrintedSdp.

(* R^SDP_{K,R}(W) = v (eq. 23), and R^SDP_K(w) = v (eq. 9), which is its case R = 1. *)
Definition eq23_value (z : F[i]) (D K R : nat) (W : 'I_R -> 'I_D -> F) (v : F) :=
  printed_value (fourier z D D) (fourier z D K) W v.
Definition eq9_value (z : F[i]) (D K : nat) (w : 'I_D -> F) (v : F) := eq23_value z K (single w) v.

End Definitions.

Arguments sqrtn {F} n.
Arguments imaginary_unit {F}.
Arguments pad {F} D {K} u d.
Arguments fourier {F} z D K d k.
Arguments fourier2 {F} z1 z2 D1 D2 K1 K2 d k.
Arguments hat {F} z D {K} a _.
