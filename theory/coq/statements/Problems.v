(* The problems that a certificate is about, and how their numbers are written. The theorem that
   `convcost check --export` writes uses only this file and Definitions.v. Nothing is proved here. *)
From Coq Require Import ZArith.
From mathcomp Require Import all_ssreflect ssralg ssrnum ssrint ssrZ.
From Convcost Require Import Definitions.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

(** * Numbers *)

(* m *2^ e stands for m times 2 to the power e. Every float is such a number, exactly. *)
Record dyadic := Dyadic { mantissa : Z; exponent : Z }.
Notation "m *2^ e" := (Dyadic m e) (at level 40).
Definition zero := 0 *2^ 0.

(* Where t stands in MathComp's list of T, counted from 0. Pairs are listed row by row (statement checker_places). *)
Definition place (T : finType) (t : T) : nat := index t (enum T).

Section Numbers.
Variable F : rcfType.

Definition number (x : dyadic) : F := (int_of_Z (mantissa x))%:~R * 2%:R ^ int_of_Z (exponent x).
Definition entry (s : seq dyadic) (i : nat) : F := number (nth zero s i).

(* An input or a predictor with R channels, from the list of its entries in row-major order; and N of them. *)
Definition array (R : nat) (pixel : finType) (s : seq dyadic) (r : 'I_R) (d : pixel) : F := entry s (place (r, d)).
Definition arrays (N R : nat) (pixel : finType) (s : seq (seq dyadic)) (n : 'I_N) : 'I_R -> pixel -> F :=
  array (nth [::] s n).
Definition vector (N : nat) (s : seq dyadic) (n : 'I_N) : F := entry s n.

(* Some member of S is at most upper, and none is less than lower. *)
Definition least_between (S : F -> Prop) (lower upper : F) :=
  (exists2 v, S v & v <= upper) /\ forall v, S v -> lower <= v.

Definition squared_loss (f y : F) : F := (f - y) ^+ 2.
Definition hinge_loss (f y : F) : F := Num.max 0 (1 - y * f).
End Numbers.
Arguments array {F} R {_} s r d.
Arguments arrays {F} N R {_} s n.
Arguments vector {F} N s n.
Arguments squared_loss {F} f y.
Arguments hinge_loss {F} f y.

(** * Problems, each as the set of values that networks attain *)

Inductive width := AnyWidth | AtMost (channels : nat).
Definition allows (w : width) (C : nat) : bool := if w is AtMost most then (C <= most)%N else true.

Inductive bias := NoBias | FreeBias.

Section Problems.
Variables (F : rcfType) (pixel tap position : finType) (A : architecture pixel tap position) (w : width).

(* The costs of the networks whose predictor is within a Euclidean distance of W. *)
Definition costs_near (R : nat) (W : 'I_R -> pixel -> F) (distance v : F) :=
  exists C (U : 'I_C -> 'I_R -> tap -> F) V,
    [/\ allows w C, norm2 (fun p => predictor A U V p.1 p.2 - W p.1 p.2) <= distance & v = cost U V].

(* The costs of the networks with margins of at least 1 on the samples X with labels y. *)
Definition margin_costs (free : bias) (N R : nat) (X : 'I_N -> 'I_R -> pixel -> F) (y : 'I_N -> F) (v : F) :=
  exists C (U : 'I_C -> 'I_R -> tap -> F) V b,
    [/\ allows w C, free = NoBias -> b = 0, forall n, 1 <= y n * (output A U V (X n) + b) & v = cost U V].

(* The values of the mean loss plus the penalty times the cost. *)
Definition objectives (free : bias) (loss : F -> F -> F) (penalty : F)
    (N R : nat) (X : 'I_N -> 'I_R -> pixel -> F) (y : 'I_N -> F) (v : F) :=
  exists C (U : 'I_C -> 'I_R -> tap -> F) V b,
    [/\ allows w C, free = NoBias -> b = 0
      & v = (\sum_n loss (output A U V (X n) + b) (y n)) / N%:R + penalty * cost U V].
End Problems.
