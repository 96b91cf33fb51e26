(* Computes the predictor and the cost of a network with integer weights, so that tests can compare them with the code.
   MathComp's sums do not compute, so they are replaced by sums over explicit lists.
     listing T            a list of the elements of T: ordinals n, and pairs of two listings
     realises_integers    decides whether a network realises a table of integers, divided by sqrt D
     cost_integers        computes its cost *)
From mathcomp Require Import all_ssreflect ssralg ssrnum ssrint.
From Convcost Require Import Definitions.
Import Order.TTheory GRing.Theory Num.Theory.
Set Implicit Arguments.
Unset Strict Implicit.
Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Definition add_ints (T : Type) (s : seq T) (f : T -> int) : int := foldr (fun t a => f t + a) 0 s.

Record listing (T : finType) := Listing { items :> seq T; items_perm : perm_eq items (index_enum T) }.

Lemma listing_perm (T : finType) (s : seq T) : uniq s -> (forall t, t \in s) -> perm_eq s (index_enum T).
Proof. by move=> us all; apply: uniq_perm; rewrite ?index_enum_uniq // => t; rewrite all mem_index_enum. Qed.

Lemma mem_listing (T : finType) (s : listing T) t : t \in items s.
Proof. by rewrite (perm_mem (items_perm s)) mem_index_enum. Qed.

Lemma listing_uniq (T : finType) (s : listing T) : uniq s.
Proof. by rewrite (perm_uniq (items_perm s)) index_enum_uniq. Qed.

Fixpoint ordinal_list n : seq 'I_n := if n is m.+1 then ord0 :: map (lift ord0) (ordinal_list m) else [::].

Lemma ordinal_list_perm n : perm_eq (ordinal_list n) (index_enum _).
Proof.
have -> : ordinal_list n = enum 'I_n.
  apply: (inj_map (@ord_inj n)); rewrite [RHS]val_enum_ord; elim: n => //= n IH.
  by rewrite (iotaDl 1 0) -IH -!map_comp.
by apply: listing_perm => [|t]; rewrite ?enum_uniq ?mem_enum.
Qed.

Definition ordinals n := Listing (ordinal_list_perm n).

Lemma pairs_perm (I J : finType) (s : listing I) (t : listing J) :
  perm_eq [seq (i, j) | i <- s, j <- t] (index_enum _).
Proof.
apply: listing_perm => [|[i j]]; last by rewrite allpairs_f ?mem_listing.
by rewrite allpairs_uniq ?listing_uniq // => -[? ?] [? ?].
Qed.

Definition pairs (I J : finType) (s : listing I) (t : listing J) := Listing (pairs_perm s t).

Section Evaluation.
Variables (F : rcfType) (pixel tap position : finType) (A : architecture pixel tap position) (R C : nat).
Variables (pixels : listing pixel) (taps : listing tap) (positions : listing position).
Variables (U : 'I_C -> 'I_R -> tap -> int) (V : 'I_C -> position -> int).
Local Notation UF := (fun c r k => (U c r k)%:~R : F).
Local Notation VF := (fun c m => (V c m)%:~R : F).

Lemma add_intsE (T : finType) (s : listing T) f : (add_ints s f)%:~R = \sum_t (f t)%:~R :> F.
Proof.
rewrite -(perm_big _ (items_perm s)); elim: (items s) => [|t s' IH]; rewrite ?big_nil // big_cons -IH.
exact: intrD.
Qed.

Definition integer_predictor r d := add_ints (ordinals C) (fun c => add_ints positions (fun m =>
  add_ints taps (fun k => if reads A m k d then U c r k * V c m else 0))).

Lemma predictor_integers r d : predictor A UF VF r d = (sqrtn #|pixel|)^-1 * (integer_predictor r d)%:~R.
Proof.
congr (_ * _); do 2!(rewrite add_intsE; apply: eq_bigr => ? _).
by rewrite add_intsE big_mkcond; apply: eq_bigr => k _; case: reads; rewrite ?intrM.
Qed.

Lemma realises_integers (W : 'I_R -> pixel -> int) :
  reflect (realises A UF VF (fun r d => (sqrtn #|pixel|)^-1 * (W r d)%:~R))
          (all (fun p => integer_predictor p.1 p.2 == W p.1 p.2) (pairs (ordinals R) pixels)).
Proof.
apply: (iffP allP) => [H r d|H [r d] _]; first by rewrite predictor_integers (eqP (H (r, d) (mem_listing _ _))).
have D0 : sqrtn #|pixel| != 0 :> F by rewrite lt0r_neq0 // sqrtr_gt0 ltr0n; apply/card_gt0P; exists d.
by have := H r d; rewrite predictor_integers => /(mulfI (invr_neq0 D0))/intr_inj->.
Qed.

Definition integer_cost :=
  add_ints (ordinals C) (fun c => add_ints (ordinals R) (fun r => add_ints taps (fun k => U c r k * U c r k))) +
  add_ints (ordinals C) (fun c => add_ints positions (fun m => V c m * V c m)).

Lemma cost_integers n : reflect (cost UF VF = n%:~R) (integer_cost == n).
Proof.
have -> : cost UF VF = integer_cost%:~R.
  by rewrite intrD; congr (_ + _); do ![rewrite add_intsE; apply: eq_bigr => ? _]; rewrite intrM.
by apply: (iffP eqP) => [->|/intr_inj].
Qed.
End Evaluation.
