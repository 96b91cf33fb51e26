(* The inequality behind the cost 8 sqrt 2 of the 3 x 3 cross with one channel.

   For a unit kernel [[p, q], [r, s]], put a = p s, b = q r and m = (p + s) (q + r) / 2. Its power on the four classes
   of frequencies is s0 = 1 + 4m + 2a + 2b, s1 = 1 + m - a - b, s2 = 1 - 2m - a + 2b and s3 = 1 - 2m + 2a - b, and the
   second layer has squared norm T >= 16 / s0 + 4 / s1 + 8 / s2 + 8 / s3. Then T >= 32.
     tangent            2 l - l^2 s, whose largest value over l is 1 / s; it needs no case s = 0
     paired_tangents    1 / x + 1 / y >= 4 / P + 4 X^2 / P^3, where P = x + y and X = x - y
     cross_inequality   pair s0 with 2 s2 and 2 s1 with s3; what remains is a sum of squares *)
From mathcomp Require Import all_ssreflect all_algebra ring.
From Convcost Require Import Definitions Compat Atoms Sums.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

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

Section CrossInequality.
Variable F : rcfType.
Implicit Types a b m l s P X Y T : F.

Definition tangent l s := 2%:R * l - l ^+ 2 * s.

Definition exceeds_tangents a b m T := forall l0 l1 l2 l3,
  16%:R * tangent l0 (1 + 4%:R * m + 2%:R * a + 2%:R * b) + 4%:R * tangent l1 (1 + m - a - b) +
  8%:R * tangent l2 (1 - 2%:R * m - a + 2%:R * b) + 8%:R * tangent l3 (1 - 2%:R * m + 2%:R * a - b) <= T.

Lemma exceeds_tangentsC a b m T : exceeds_tangents a b m T -> exceeds_tangents b a m T.
Proof. by move=> le l0 l1 l2 l3; have := le l0 l1 l3 l2; congr (_ <= _); rewrite /tangent; ring. Qed.

Lemma paired_tangents P X : P != 0 -> exists l l',
  tangent l ((P + X) / 2%:R) + tangent l' ((P - X) / 2%:R) = 4%:R / P + 4%:R / P ^+ 3 * X ^+ 2.
Proof.
by move=> P0; exists (2%:R * (P - X) / P ^+ 2), (2%:R * (P + X) / P ^+ 2); rewrite /tangent; field.
Qed.

Section Pairs.
Variables a b m : F.
Let P := 3%:R + 6%:R * b.
Let Q := 3%:R - 3%:R * b.
Let X := 8%:R * m + 4%:R * a - 2%:R * b - 1.
Let Y := 1 + 4%:R * m - 4%:R * a - b.

Lemma exceeds_pairs T : exceeds_tangents a b m T -> forall l l' k k',
  16%:R * (tangent l ((P + X) / 2%:R) + tangent l' ((P - X) / 2%:R)) +
  8%:R * (tangent k ((Q + Y) / 2%:R) + tangent k' ((Q - Y) / 2%:R)) <= T.
Proof.
move=> le l l' k k'; have := le l (2%:R * k) (2%:R * l') k'.
by congr (_ <= _); rewrite /tangent /P /Q /X /Y; field.
Qed.

Lemma constant_terms : 0 < P -> 0 < Q -> 32%:R - 32%:R * b + 64%:R * b ^+ 2 <= 64%:R / P + 32%:R / Q.
Proof.
move=> P0 Q0; have [P1 Q1] := (ltW P0, ltW Q0).
apply: (@le_by _ _ _ (288%:R * (b * (1 - 2%:R * b)) ^+ 2 / (P * Q))); first by nonnegative.
by move: (lt0r_neq0 P0) (lt0r_neq0 Q0); rewrite /P /Q => P2 Q2; field; rewrite ?mulNr P2 Q2.
Qed.

Lemma weight_X : 0 < P -> 0 <= b -> 0 <= 1 - 4%:R * b -> 2%:R / 3%:R <= 64%:R / P ^+ 3.
Proof.
move=> P0 b0 b1; rewrite ler_pdivlMr ?exprn_gt0 // /P.
differs_by (13%:R / 4%:R + (1 - 4%:R * b) * (171%:R / 4%:R + 63%:R * b + 36%:R * b ^+ 2)).
Qed.

Lemma weight_Y : 0 < Q -> 1 + 6%:R * b <= 32%:R / Q ^+ 3.
Proof.
move=> Q0; rewrite ler_pdivlMr ?exprn_gt0 // /Q.
differs_by ((9%:R * (12%:R * b ^+ 2 - 17%:R * b + 2%:R) ^+ 2 + (2%:R - 9%:R * b) ^+ 2 + 126%:R * b ^+ 2) / 8%:R).
Qed.

Lemma square_terms : 0 <= b -> 0 <= a - b -> 0 <= m ^+ 2 - 4%:R * a * b ->
  32%:R <= 32%:R - 32%:R * b + 64%:R * b ^+ 2 + (2%:R / 3%:R * X ^+ 2 + (1 + 6%:R * b) * Y ^+ 2).
Proof.
move=> b0 ba mab; apply: (@le_by _ _ _ (48%:R * (m ^+ 2 - 4%:R * a * b + b * (a - b)) +
  ((X - Y + 15%:R * b) ^+ 2 + (Y - 48%:R / 5%:R * b) ^+ 2) / 3%:R +
  (82%:R * b ^+ 2 + 4%:R * b + 6%:R * b * (5%:R * Y - 4%:R) ^+ 2) / 25%:R)); first by nonnegative.
by rewrite /X /Y; field.
Qed.

Lemma ordered_inequality T : b <= a -> 0 <= 1 - 2%:R * a - 2%:R * b -> (0 < a -> 0 <= m ^+ 2 - 4%:R * a * b) ->
  exceeds_tangents a b m T -> 32%:R <= T.
Proof.
rewrite -[b <= a]subr_ge0 => ba ab1 mab /exceeds_pairs le.
have b1 : 0 <= 1 - 4%:R * b by differs_by (1 - 2%:R * a - 2%:R * b + 2%:R * (a - b)).
have Q0 : 0 < Q by apply: lt_le_trans ltr01 _; rewrite /Q; differs_by ((5%:R + 3%:R * (1 - 4%:R * b)) / 4%:R).
have [|P0] := lerP P 0.
  rewrite -oppr_ge0 => P0; apply: le_trans (le 1 1 0 0); rewrite /tangent; differs_by (32%:R + 16%:R * - P).
have [l [l' EP]] := paired_tangents X (lt0r_neq0 P0); have [k [k' EQ]] := paired_tangents Y (lt0r_neq0 Q0).
apply: le_trans (le l l' k k'); rewrite EP EQ.
rewrite [X in _ <= X](_ : _ = 64%:R / P + 32%:R / Q + (64%:R / P ^+ 3 * X ^+ 2 + 32%:R / Q ^+ 3 * Y ^+ 2)); last first.
  by ring_atoms.
apply: le_trans (lerD (constant_terms P0 Q0) (lexx _)); have [|b0] := lerP b 0.
  have [P3 Q3] := (ltW (exprn_gt0 3 P0), ltW (exprn_gt0 3 Q0)); rewrite -oppr_ge0 -[- (32%:R * b)]mulrN => b0.
  by rewrite -2!addrA lerDl; nonnegative.
have a0 : 0 < a by apply: lt_le_trans b0 _; rewrite -subr_ge0.
apply: le_trans (square_terms (ltW b0) ba (mab a0)) _; rewrite lerD2l.
by apply: lerD; apply: (ler_wpM2r (sqr_ge0 _)); [apply: weight_X (ltW b0) b1 | apply: weight_Y].
Qed.
End Pairs.

Lemma cross_inequality (p q r s : F) T : p ^+ 2 + q ^+ 2 + (r ^+ 2 + s ^+ 2) = 1 ->
  exceeds_tangents (p * s) (q * r) ((p + s) * (q + r) / 2%:R) T -> 32%:R <= T.
Proof.
wlog ba : p q r s / q * r <= p * s => [wlog unit|unit].
  have [ba|/ltW ab] := lerP (q * r) (p * s); first exact: wlog.
  move/exceeds_tangentsC; rewrite [(p + s) * _]mulrC; apply: wlog => //.
  by rewrite -unit; ring.
apply: (ordered_inequality ba) => [|/ltW a0].
  apply: (@le_by _ _ _ ((p - s) ^+ 2 + (q - r) ^+ 2)); first by nonnegative.
  by rewrite -[X in X - _ - _ - _]unit; ring.
differs_by (((p - s) * (q + r)) ^+ 2 / 4%:R + p * s * (q - r) ^+ 2).
Qed.
End CrossInequality.
