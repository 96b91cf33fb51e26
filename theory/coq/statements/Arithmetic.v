(* Exact arithmetic for the checker, on Coq's binary integers: numbers, vectors and symmetric matrices.
   A vector is a list that goes on with zeros. The functions named near_ only suggest: nothing is proved about them. *)
From Coq Require Import ZArith.
From mathcomp Require Import all_ssreflect.
From Convcost Require Import Problems.
Set Implicit Arguments.
Unset Strict Implicit.

Definition whole (n : nat) := Z.of_nat n *2^ 0.
Definition is_zero x := Z.eqb (mantissa x) 0.
Definition negative x := Z.opp (mantissa x) *2^ exponent x.
Definition magnitude x := Z.abs (mantissa x) *2^ exponent x.
Definition multiply x y := (mantissa x * mantissa y) *2^ (exponent x + exponent y).
Definition square x := multiply x x.

(* x + y, if x has the lesser exponent. *)
Definition aligned_sum x y := (mantissa x + Z.shiftl (mantissa y) (exponent y - exponent x)) *2^ exponent x.
Definition add x y :=
  if is_zero x then y else if is_zero y then x else
  if Z.leb (exponent x) (exponent y) then aligned_sum x y else aligned_sum y x.
Definition subtract x y := add x (negative y).

Definition at_most x y := Z.leb 0 (mantissa (subtract y x)).
Definition less x y := ~~ at_most y x.
Definition equal x y := at_most x y && at_most y x.
Definition larger x y := if at_most x y then y else x.

Declare Scope dyadic_scope.
Notation "x + y" := (add x y) : dyadic_scope.
Notation "x - y" := (subtract x y) : dyadic_scope.
Notation "x * y" := (multiply x y) : dyadic_scope.
Notation "x <= y" := (at_most x y) : dyadic_scope.
Notation "x < y" := (less x y) : dyadic_scope.
Local Open Scope dyadic_scope.

(** * Rounding *)

(* x, its square root and its inverse, each to some number of bits. The first two are rounded up. *)
Definition near_value (bits : Z) x :=
  let cut := Z.max 0 (Z.log2 (Z.abs (mantissa x)) - bits) in
  (- Z.shiftr (- mantissa x) cut) *2^ (exponent x + cut).
Definition near_root (bits : Z) x :=
  let: m *2^ e := near_value (2 * bits) x in
  let half := Z.div (e + Z.log2 m) 2 in
  Z.sqrt_up (Z.shiftl m (e - 2 * (half - bits))) *2^ (half - bits).
Definition near_inverse (bits : Z) x :=
  let lift := Z.add bits (Z.log2 (mantissa x)) in Z.div (Z.shiftl 1 lift) (mantissa x) *2^ (- lift - exponent x).

(* Short upper bounds on x and on its square root. *)
Definition above x := larger x (near_value 128 x).
Definition root_above x :=
  let y := magnitude (near_root 128 x) in if x <= square y then y else magnitude x + whole 1.

(** * Vectors *)

Definition item (s : seq dyadic) (i : nat) := nth zero s i.

(* f 0 + ... + f (n - 1), and whether p holds of each of 0, ..., n - 1. *)
Fixpoint sum (n : nat) (f : nat -> dyadic) := if n is k.+1 then sum k f + f k else zero.
Definition each (n : nat) (p : nat -> bool) := all p (iota 0 n).

(* The inner product of the first n entries. *)
Fixpoint scalar (n : nat) (a b : seq dyadic) :=
  match n, a, b with k.+1, x :: a, y :: b => x * y + scalar k a b | _, _, _ => zero end.

(* c a + b, and c 0 * a 0 + ... + c (n - 1) * a (n - 1). *)
Fixpoint add_multiple c (a b : seq dyadic) :=
  if a is x :: a then c * x + head zero b :: add_multiple c a (behead b) else b.
Fixpoint combine (n : nat) (c : nat -> dyadic) (a : nat -> seq dyadic) :=
  if n is k.+1 then add_multiple (c k) (a k) (combine k c a) else [::].

(** * Symmetric matrices, kept as their lower triangles *)

Definition triangle (T : Type) (n : nat) (f : nat -> nat -> T) := mkseq (fun i => mkseq (f i) i.+1) n.
Definition lookup (T : Type) (default : T) (t : seq (seq T)) (i j : nat) :=
  if leq j i then nth default (nth [::] t i) j else nth default (nth [::] t j) i.

(* The first column of a Cholesky factor, with enough kept back from the diagonal to dominate its rounding errors. *)
Definition near_column (bits : Z) (n : nat) (a : nat -> dyadic) :=
  let pivot := a 0 - (1 *2^ (4 - bits)) * sum n (fun j => magnitude (a j)) in
  if pivot <= zero then [::] else
  let root := near_root bits pivot in let inverse := near_inverse bits root in
  root :: mkseq (fun j => near_value bits (near_value bits (a j.+1) * inverse)) n.-1.

(* Whether the symmetric n x n matrix f is proved to be positive semidefinite. Subtract l l^T for a suggested column l.
   What is left of the first row must be diagonally dominant, and the other diagonal entries pay their share of it. *)
Fixpoint eliminates (bits : Z) (n : nat) (f : nat -> nat -> dyadic) : bool :=
  if n is k.+1 then
    let t := triangle n f in
    let l := near_column bits n (lookup zero t 0) in
    let rest i j := lookup zero t i j - item l i * item l j in
    let misses := mkseq (fun j => magnitude (rest 0 j.+1)) k in
    if sum k (item misses) <= rest 0 0
    then eliminates bits k (fun i j => rest i.+1 j.+1 - (if i == j then item misses i else zero))
    else false
  else true.

(* Most leaves of a tree need few bits, which is far quicker. With 64, the rounding errors stay under a sixteenth of
   what theory/certificates/dominance.py keeps back. *)
Definition is_psd (n : nat) (f : nat -> nat -> dyadic) :=
  let t := triangle n f in
  if eliminates 22 n (lookup zero t) then true else eliminates 64 n (lookup zero t).
