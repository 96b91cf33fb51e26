(* The part of the checker that divides the kernels into cones, as theory/certificates/tree.py and cones.py do.
   There are C kernels u_c of n weights, which together form one vector u. Each leaf has a symmetric n x n matrix S.
   If the tree is accepted, then whatever the kernels are, sum_c u_c^T S u_c >= 0 at some leaf. *)
From mathcomp Require Import all_ssreflect.
From Convcost Require Import Problems Arithmetic.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope dyadic_scope.

(* A split by h gives <h, u> >= 0 to its first child and <-h, u> >= 0 to its second. The rows h_0, h_1, ... of a leaf's
   cone are those of the root and then those of its path. Among its products, (j, [(k, m); ...]) stands for the terms
   2 m <h_j, u> <h_k, u>, none of which is negative in the cone. *)
Inductive tree (leaf : Type) :=
| Tip (witness : leaf) (products : seq (nat * seq (nat * dyadic)))
| Split (h : seq dyadic) (first second : tree leaf).

(* What the root assumes. A rotation of the channels makes u_c zero at the first c pivots. Negating u_c makes
   <signs_c, u_c> >= 0, and then reversing it makes <reversals_c, u_c> >= 0. An empty row assumes nothing. *)
Record symmetries := Symmetries { pivots : seq nat; signs : seq (seq dyadic); reversals : seq (seq dyadic) }.

Section Trees.
Variables (C n : nat) (root : symmetries).

Definition is_free (c i : nat) := i \notin take c (pivots root).
Definition mirror (i : nat) := subn n i.+1.

(* Reversing u_c keeps its zeros and <signs_c, u_c>, and negates <reversals_c, u_c>. *)
Definition may_reverse (c : nat) :=
  let g := item (nth [::] (signs root) c) in let h := item (nth [::] (reversals root) c) in
  each n (fun i => [&& is_free c (mirror i) == is_free c i, equal (g (mirror i)) (g i)
                     & equal (h (mirror i)) (negative (h i))]).

(* Reversing a kernel keeps u_c^T S u_c. *)
Definition ignores_reversal (S : nat -> nat -> dyadic) :=
  each n (fun i => each n (fun j => equal (S (mirror i) (mirror j)) (S i j))).

(* Row c, as a row for all kernels together. *)
Definition embedded (rows : seq (seq dyadic)) (c : nat) :=
  mkseq (fun p => if p %/ n == c then item (nth [::] rows c) (p %% n) else zero) (C * n).
Definition root_rows := mkseq (embedded (signs root)) C ++ mkseq (embedded (reversals root)) C.

(* (h_j, sum_k m h_k) *)
Definition factors (rows : seq (seq dyadic)) (product : nat * seq (nat * dyadic)) :=
  (nth [::] rows product.1, foldr (fun term => add_multiple term.2 (nth [::] rows term.1)) [::] product.2).

(* Entry (p, q) of the form sum_c u_c^T S u_c less the products, on the weights that are free. *)
Definition cone_form (S : nat -> nat -> dyadic) (pairs : seq (seq dyadic * seq dyadic)) (p q : nat) :=
  if is_free (p %/ n) (p %% n) && is_free (q %/ n) (q %% n) then
    (if p %/ n == q %/ n then S (p %% n) (q %% n) else zero) -
    foldr (fun f rest => item f.1 p * item f.2 q + item f.1 q * item f.2 p + rest) zero pairs
  else zero.

Definition accepts_cone (rows : seq (seq dyadic)) (S : nat -> nat -> dyadic) products :=
  if products is [::] then is_psd n S else
  [&& all (fun product => all (fun term => zero <= term.2) product.2) products,
      all (@nilp _) (reversals root) || ignores_reversal S
    & is_psd (C * n) (cone_form S (map (factors rows) products))].

Variables (leaf : Type) (accepts_leaf : leaf -> bool) (matrix : leaf -> seq (seq dyadic)).

Fixpoint accepts_branch (rows : seq (seq dyadic)) (t : tree leaf) : bool :=
  match t with
  | Tip l products => accepts_leaf l && accepts_cone rows (lookup zero (matrix l)) products
  | Split h first second =>
      if accepts_branch (rcons rows h) first then accepts_branch (rcons rows (map negative h)) second else false
  end.

Definition accepts_tree (t : tree leaf) :=
  each C (fun c => nilp (nth [::] (reversals root) c) || may_reverse c) && accepts_branch root_rows t.
End Trees.
