(* Tools for networks of a fixed, small size.
     k `of n                   the index k of 'I_n
     sum2, sum3, expand        write out a sum over 'I_2, 'I_3 and their squares, and compute the indices
     nonnegative, differs_by   prove an inequality from a sum of squares
     channel_cost              one channel, with its layers balanced, costs 2 |u| |v|
     two_channels              and two such channels bound the SDP's value
     channel_bound             what a test input z says about the second layer of one channel *)
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp ring.
From Convcost Require Import Definitions Compat Sums Networks.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Notation "k '`of' n" := (@Ordinal n k isT) (at level 9).

Lemma sum2 (M : zmodType) (f : 'I_2 -> M) : \sum_k f k = f (0 `of 2) + f (1 `of 2).
Proof. by rewrite big_ord_recl big_ord1; congr (f _ + f _); apply: ord_inj. Qed.

Lemma sum3 (M : zmodType) (f : 'I_3 -> M) : \sum_k f k = f (0 `of 3) + f (1 `of 3) + f (2 `of 3).
Proof. by rewrite 2!big_ord_recr big_ord1; congr (f _ + f _ + f _); apply: ord_inj. Qed.

Lemma each2 (P : 'I_2 -> Prop) : P (0 `of 2) -> P (1 `of 2) -> forall i, P i.
Proof. by move=> ? ? [[|[|//]] i2]; rewrite (bool_irrelevance i2 isT). Qed.

Lemma each3 (P : 'I_3 -> Prop) : P (0 `of 3) -> P (1 `of 3) -> P (2 `of 3) -> forall i, P i.
Proof. by move=> ? ? ? [[|[|[|//]]] i3]; rewrite (bool_irrelevance i3 isT). Qed.

Lemma unshiftE D (d : 'I_D) k : unshift d k = ((d + (D - k %% D)) %% D)%N :> nat.
Proof. exact: shiftE. Qed.

Ltac compute_residues := rewrite /=; repeat match goal with
  | |- context [(?a %% ?b)%N] => let r := eval vm_compute in (a %% b)%N in change (a %% b)%N with r end; rewrite /=.
Ltac expand := rewrite ?sum_pair ?(sum2, sum3); compute_residues.

(* Proves that a sum of products of numerals, squares and hypotheses is not negative. *)
Ltac nonnegative := repeat lazymatch goal with
  | H : is_true (0 <= ?x) |- is_true (0 <= ?x) => exact: H
  | |- is_true (0 <= _ ^+ 2) => exact: sqr_ge0
  | |- is_true (0 <= _%:R) => exact: ler0n
  | |- is_true (0 <= _^-1) => rewrite invr_ge0
  | |- is_true (0 <= _ + _) => apply: addr_ge0
  | |- is_true (0 <= _ * _) => apply: mulr_ge0
  end.

(* Proves x <= y by showing that y - x is e. *)
Ltac differs_by e := apply: (@le_by _ _ _ e); [by nonnegative | by field].

Section Channels.
Variables (F : rcfType) (pixel tap position : finType) (A : architecture pixel tap position) (R : nat).
Implicit Types (u : 'I_R -> tap -> F) (v : position -> F) (W z : 'I_R -> pixel -> F).

Lemma eq_least_cost C W W' t : W =2 W' -> least_cost A C W t -> least_cost A C W' t.
Proof.
move=> E [[U [V [UVW cost]]] least]; split=> [|U' V' UVW']; last by apply: least => r d; rewrite E.
by exists U, V; split=> // r d; rewrite -E.
Qed.

Definition channel u v := predictor A (single u) (single v).

Definition costs_at_most W t := exists2 c, least_cost A 1 W c & c <= t.

Lemma channel_cost u v t W :
  0 <= t -> 4%:R * (\sum_r sqnorm (u r)) * sqnorm v = t ^+ 2 -> channel u v =2 W -> costs_at_most W t.
Proof.
move=> t0 E /balance[U [V [UVW costE]]]; have [c least] := least_cost_exists UVW; exists c => //.
have u0 : 0 <= \sum_r sqnorm (u r) by apply: sumr_ge0 => r _; apply: sqnorm_ge0.
apply: le_trans (least.2 _ _ UVW) (le_of_sqr t0 _).
by rewrite -E costE !big_ord1 2!exprMn !sqr_sqrtr ?sqnorm_ge0 // -natrX.
Qed.

Lemma two_channels W1 W2 t1 t2 W s : costs_at_most W1 t1 -> costs_at_most W2 t2 ->
  (forall r d, W r d = W1 r d + W2 r d) -> sdp_value A W s -> s <= t1 + t2.
Proof.
have sdp X t : costs_at_most X t -> exists2 x, sdp_value A X x & x <= t.
  case=> c [[U [V [UVX <-]]] _] le; have [x val] := sdp_value_exists UVX.
  by exists x => //; apply: le_trans (sdp_le_cost val UVX) le.
move=> /sdp[s1 val1 le1] /sdp[s2 val2 le2] E /(eq_sdp_value E) val.
exact: le_trans (sdp_value_add val1 val2 val) (lerD le1 le2).
Qed.

Lemma channel_bound (U : 'I_1 -> _) V W z : realises A U V W ->
  2%:R * inner z W - sqnorm (patches A z (U ord0)) <= sqnorm (V ord0).
Proof.
move=> UVW; have -> : inner z W = inner W z by apply: eq_bigr => r _; apply: dotC.
by rewrite -(eq_inner UVW (fun _ _ => erefl)) -output_predictor /output /inner big_ord1 lerBlDr dot_le_sqnorm.
Qed.
End Channels.
