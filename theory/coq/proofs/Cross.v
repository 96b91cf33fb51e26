(* The results that fail for images, on 3 x 3 pixels with a 2 x 2 kernel.
     cross_inequality    16 / s0 + 4 / s1 + 8 / s2 + 8 / s3 >= 32: pair the terms, and what remains is a sum of squares
     probe               the cross, with its four classes of frequencies weighted by l0, ..., l3
     cross_one_channel   one channel costs 8 sqrt 2: the probes bound it below, and a diagonal kernel attains it
     cross_sdp           two channels cost 32 / 3, and one probe is a dual point of that value
   Statements proved: statements/Images.v. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp ring.
From Convcost Require Import Definitions ClosedForms Images Compat Atoms Sums Networks Realising.
From Convcost Require Import Spectrum Patterns Examples.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

(** * The inequality

   For a unit kernel [[p, q], [r, s]], put a = p s, b = q r and m = (p + s) (q + r) / 2. Its power on the four classes
   of frequencies is s0 = 1 + 4m + 2a + 2b, s1 = 1 + m - a - b, s2 = 1 - 2m - a + 2b and s3 = 1 - 2m + 2a - b, and the
   second layer has squared norm T >= 16 / s0 + 4 / s1 + 8 / s2 + 8 / s3. Then T >= 32. *)

Section CrossInequality.
Variable F : rcfType.
Implicit Types a b m l s P X Y T : F.

(* Its largest value over l is 1 / s. Unlike that, it needs no case for s = 0. *)
Definition tangent l s := 2%:R * l - l ^+ 2 * s.

Definition exceeds_tangents a b m T := forall l0 l1 l2 l3,
  16%:R * tangent l0 (1 + 4%:R * m + 2%:R * a + 2%:R * b) + 4%:R * tangent l1 (1 + m - a - b) +
  8%:R * tangent l2 (1 - 2%:R * m - a + 2%:R * b) + 8%:R * tangent l3 (1 - 2%:R * m + 2%:R * a - b) <= T.

Lemma exceeds_tangentsC a b m T : exceeds_tangents a b m T -> exceeds_tangents b a m T.
Proof. by move=> le l0 l1 l2 l3; have := le l0 l1 l3 l2; congr (_ <= _); rewrite /tangent; ring. Qed.

(* 1 / x + 1 / y >= 4 / P + 4 X^2 / P^3, where P = x + y and X = x - y. *)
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

(** * The cross *)

Section Cross.
Variable F : rcfType.
Local Notation A := (circular2 3 3 2 2).
Local Notation pixel := ('I_3 * 'I_3)%type.
Local Notation tap := ('I_2 * 'I_2)%type.
Local Notation w := (single (cross F)).

Lemma scale3 : sqrtn #|{: pixel}| = 3%:R :> F.
Proof. by rewrite card_prod card_ord sqrtnM -expr2 sqr_sqrtn. Qed.

Lemma channel_picture (u : tap -> F) rows r (d : pixel) : channel A (single u) (picture 3 rows) r d =
  3%:R^-1 * \sum_k u k * (nth [::] rows ((d.1 + (3 - k.1 %% 3)) %% 3))`_((d.2 + (3 - k.2 %% 3)) %% 3).
Proof.
rewrite /channel (predictor_once _ _ _ _ (once_product (once_circular 3 2) (once_circular 3 2))) scale3 big_ord1.
by congr (_ * _); apply: eq_bigr => k _; rewrite /single /picture /= !unshiftE.
Qed.

Lemma patches_pixels (z : nat -> nat -> F) (u : 'I_1 -> tap -> F) m :
  patches A (single (fun d : pixel => z d.1 d.2)) u m =
  3%:R^-1 * \sum_k u ord0 k * z ((m.1 + k.1) %% 3)%N ((m.2 + k.2) %% 3)%N.
Proof.
rewrite /patches scale3 big_ord1; congr (_ * _); apply: eq_bigr => k _.
rewrite (big_pred1 (shift m.1 k.1, shift m.2 k.2)) => [|[i j]]; first by rewrite -!shiftE.
by rewrite /= -!shiftE xpair_eqE [i == _]eq_sym [j == _]eq_sym.
Qed.

Lemma self_star2E (u : tap -> F) (d : pixel) : 3%:R * self_star2 3 u d =
  \sum_k u k * \sum_(l : tap | ((d.1 + k.1) %% 3 == l.1)%N && ((d.2 + k.2) %% 3 == l.2)%N) u l.
Proof.
rewrite [self_star2 _ _ _](patches_pixels (fun i j => \sum_(l : tap | (i == l.1) && (j == l.2)) u l)).
by rewrite mulVKf ?pnatr_eq0.
Qed.

Definition symmetric_image (centre edge diagonal antidiagonal : F) :=
  single (picture 3 [:: [:: diagonal; edge; antidiagonal]; [:: edge; centre; edge]; [:: antidiagonal; edge; diagonal]]).

Definition probe (l0 l1 l2 l3 : F) := symmetric_image (4%:R * (l0 + l1 - l2 - l3)) (4%:R * l0 + l1 + 2%:R * (l2 + l3))
  (4%:R * (l0 - l3) + 2%:R * (l2 - l1)) (4%:R * (l0 - l2) + 2%:R * (l3 - l1)).

Lemma probe_inner l0 l1 l2 l3 : inner (probe l0 l1 l2 l3) w = 16%:R * l0 + 4%:R * l1 + 8%:R * l2 + 8%:R * l3.
Proof. by rewrite /inner big_ord1 /dot /probe /symmetric_image /single /cross /picture; expand; ring. Qed.

Lemma probe_patches l0 l1 l2 l3 (u : 'I_1 -> tap -> F) :
  let p := u ord0 (0 `of 2, 0 `of 2) in let q := u ord0 (0 `of 2, 1 `of 2) in
  let r := u ord0 (1 `of 2, 0 `of 2) in let s := u ord0 (1 `of 2, 1 `of 2) in
  let n := sqnorm (u ord0) in let a := p * s in let b := q * r in let m := (p + s) * (q + r) / 2%:R in
  sqnorm (patches A (probe l0 l1 l2 l3) u) =
    16%:R * l0 ^+ 2 * (n + 4%:R * m + 2%:R * a + 2%:R * b) + 4%:R * l1 ^+ 2 * (n + m - a - b) +
    8%:R * l2 ^+ 2 * (n - 2%:R * m - a + 2%:R * b) + 8%:R * l3 ^+ 2 * (n - 2%:R * m + 2%:R * a - b).
Proof.
rewrite /probe /symmetric_image; set rows := [:: _; _; _].
rewrite (eq_sqnorm (patches_pixels (fun i => nth 0 (nth [::] rows i)) u)) /sqnorm; move: (u ord0) => k.
under eq_bigr do rewrite sum_pair 3!sum2.
by rewrite [in LHS]sum_pair 4![in LHS]sum3 sum_pair 3!sum2; compute_residues; field.
Qed.

Lemma unit_kernel_bound (U : 'I_1 -> _) V : realises A U V w -> sqnorm (U ord0 ord0) = 1 -> 32%:R <= sqnorm (V ord0).
Proof.
move=> UVw unit; have := unit; rewrite {1}/sqnorm sum_pair !sum2 => /cross_inequality; apply=> l0 l1 l2 l3.
have := channel_bound (probe l0 l1 l2 l3) UVw; rewrite probe_inner probe_patches unit /tangent.
by congr (_ <= _); ring_atoms.
Qed.

Lemma cross_lower (U : 'I_1 -> _) V : realises A U V w -> 8%:R * sqrtn 2 <= cost U V.
Proof.
move=> UVw; rewrite /cost !big_ord1; pose t := norm2 (U ord0 ord0).
have t0 : t != 0.
  rewrite -sqrf_eq0 sqr_norm2; apply/eqP => /sqnorm_eq0 U0; have /esym/eqP := UVw ord0 (0 `of 3, 1 `of 3).
  by rewrite /predictor big_ord1 big1 ?mulr0 ?oner_eq0 // => m _; apply: big1 => k _; rewrite U0 mul0r.
have /unit_kernel_bound : realises A (fun c r k => t^-1 * U c r k) (fun c m => t * V c m) w.
  by move=> r d; rewrite predictor_scale mulVf // mul1r.
rewrite !sqnormZ exprVn -{1}sqr_norm2 mulVf ?expf_neq0 // sqr_norm2 => /(_ erefl) le.
by rewrite (natrM _ 2 4) -mulrA le_am_gm ?sqnorm_ge0 // exprMn sqr_sqrtn -natrX -natrM.
Qed.

Ltac each_pixel := case; apply: each3; apply: each3.
Ltac sizes := rewrite big_ord1 /sqnorm /single /picture; expand.

Lemma cross_upper : costs_at_most A w (8%:R * sqrtn 2).
Proof.
have := sqr_sqrtn F 3; move: (sqrtn 3) => t t2.
pose x := 2%:R * t / 3%:R; pose y := (t + 3%:R) / 6%:R; pose z := (t - 3%:R) / 6%:R.
apply: (@channel_cost _ _ _ _ _ _ (single (picture 2 [:: [:: t + 1; 0]; [:: 0; t - 1]]))
  (picture 3 [:: [:: 0; x; z]; [:: x; 0; y]; [:: z; y; 0]])); first by rewrite mulr_ge0 ?ler0n ?sqrtn_ge0.
  by rewrite exprMn sqr_sqrtn; sizes; rewrite /x /y /z; field: t2.
move=> r d; rewrite channel_picture sum_pair 3!sum2; move: d.
by each_pixel; rewrite /single /cross /picture; compute_residues; rewrite /x /y /z; field: t2.
Qed.

Lemma cross_one_channel : least_cost A 1 w (8%:R * sqrtn 2).
Proof.
have [v least le] := cross_upper; rewrite -(@le_anti _ _ v (_ * _)) // le.
by have [[U [V [/cross_lower + <-]]] _] := least.
Qed.

(* The two channels of the cheapest network. *)
Definition smooth_part := channel A (single (picture 2 [:: [:: 1; 1]; [:: 1; 1]]))
  (let x : F := 7%:R / 12%:R in let y := 3%:R^-1 in picture 3 [:: [:: x; x; y]; [:: x; x; y]; [:: y; y; - (y + y)]]).
Definition rough_part := channel A (single (picture 2 [:: [:: 1; -1]; [:: -1; 1]]))
  (let x : F := 7%:R / 12%:R in picture 3 [:: [:: - x; x; 0]; [:: x; - x; 0]; [:: 0; 0; 0]]).

Lemma cross_parts : forall r d, w r d = smooth_part r d + rough_part r d.
Proof.
move=> r d; rewrite [smooth_part _ _]channel_picture [rough_part _ _]channel_picture 2!sum_pair 6!sum2.
by move: d; each_pixel; rewrite /single /cross /picture; compute_residues; field.
Qed.

Lemma smooth_cost : costs_at_most A smooth_part 6%:R.
Proof. by apply: channel_cost (fun _ _ => erefl); [apply: ler0n | sizes; field]. Qed.

Lemma rough_cost : costs_at_most A rough_part (14%:R / 3%:R).
Proof. by apply: channel_cost (fun _ _ => erefl); [nonnegative | sizes; field]. Qed.

Lemma parts_cost : 6%:R + 14%:R / 3%:R = 32%:R / 3%:R :> F. Proof. by field. Qed.

Lemma cross_sdp : sdp_value A w (32%:R / 3%:R).
Proof.
have [v val] := covers_sdp_value w (@covers_circular2 3 3 2 2 isT isT); rewrite -(@le_anti _ _ v (_ * _)) //.
rewrite -{1}parts_cost (two_channels smooth_cost rough_cost cross_parts val) /=.
have feasible : dual_feasible A (probe 12%:R^-1 3%:R^-1 6%:R^-1 6%:R^-1).
  move=> u; rewrite probe_patches big_ord1; move: (sqnorm _) (u _ _) (u _ _) (u _ _) (u _ _) => n p q r s.
  by apply: (le_by (lexx 0)); field.
by have := sdp_duality feasible val; rewrite probe_inner; congr (_ <= _); field.
Qed.

Lemma cross_gap : 32%:R / 3%:R < 8%:R * sqrtn 2 :> F.
Proof.
rewrite ltr_pdivrMr ?ltr0n // -ltr_sqr ?nnegrE ?mulr_ge0 ?sqrtn_ge0 ?ler0n // 2!exprMn sqr_sqrtn.
by rewrite -!natrX -!natrM ltr_nat.
Qed.
End Cross.

Theorem lemma_5_2d_fails_proof : lemma_5_2d_fails.
Proof.
move=> F a b [c E].
have {}E d : 3%:R * self_star2 3 c d = 3%:R * self_star2 3 a d + 3%:R * self_star2 3 b d.
  by rewrite E mulrDr.
have lags (u : 'I_2 * 'I_2 -> F) :
  let p := u (0 `of 2, 0 `of 2) in let q := u (0 `of 2, 1 `of 2) in
  let r := u (1 `of 2, 0 `of 2) in let s := u (1 `of 2, 1 `of 2) in let at_lag d := 3%:R * self_star2 3 u d in
  (at_lag (0 `of 3, 1 `of 3) = p * q + r * s) * (at_lag (1 `of 3, 0 `of 3) = p * r + q * s) *
  (at_lag (1 `of 3, 1 `of 3) = p * s) * (at_lag (1 `of 3, 2 `of 3) = q * r).
  by do !split; rewrite self_star2E; under eq_bigr do rewrite big_mkcond sum_pair !sum2; expand; ring_atoms.
move: (E (0 `of 3, 1 `of 3)) (E (1 `of 3, 0 `of 3)) (E (1 `of 3, 1 `of 3)) (E (1 `of 3, 2 `of 3)).
rewrite !lags /a /b /picture /= !(mulr0, mul0r, mulr1, addr0, add0r).
move: (c (0 `of 2, 0 `of 2)) (c (0 `of 2, 1 `of 2)) (c (1 `of 2, 0 `of 2)) (c (1 `of 2, 1 `of 2)) => p q r s.
move=> E1 E2 E3 E4.
have /eqP : (p * q + r * s) * (p * r + q * s) = q * r * (p ^+ 2 + s ^+ 2) + p * s * (q ^+ 2 + r ^+ 2) by ring.
by rewrite E1 E2 E3 E4 !mul0r addr0 mulr1 oner_eq0.
Qed.

Theorem theorem_4_2d_fails_proof : theorem_4_2d_fails.
Proof.
move=> F; split=> [||C C2|]; [exact: cross_one_channel | exact: cross_sdp | | exact: cross_gap].
exact: least_cost_circular2 (cross_sdp F).
Qed.

Theorem corollary_6_2d_fails_proof : corollary_6_2d_fails.
Proof.
move=> F N; have [[v1 least1 le1] [v2 least2 le2]] := (smooth_cost F, rough_cost F).
exists (smooth_part F ord0), (rough_part F ord0), v1, v2, (8%:R * sqrtn 2); split=> //.
  by apply: eq_least_cost (cross_one_channel F) => r d; apply: cross_parts.
by apply: le_lt_trans (lerD le1 le2) _; rewrite parts_cost cross_gap.
Qed.

Theorem conjecture_10_2d_fails_proof : conjecture_10_2d_fails.
Proof.
move=> F A; have [one sdp _ gap] := theorem_4_2d_fails_proof F.
by exists 1%N, 1%N, (single (cross F)), (8%:R * sqrtn 2), (32%:R / 3%:R).
Qed.

Theorem lemma_17a_2d_fails_proof : lemma_17a_2d_fails.
Proof.
move=> F; have [one _ /(_ 2%N isT) two gap] := theorem_4_2d_fails_proof F.
have axis := @tiles_circular 6 3 2 isT isT isT; pose proj := @residue 6 3 isT.
exists (fun d => cross F (proj d.1, proj d.2)), (cross F), (4%:R * (32%:R / 3%:R)), (8%:R * sqrtn 2); split=> //.
- by split=> // d [i j] /= di dj; congr (cross F (_, _)); apply: ord_inj.
- exact: (tiles_least_cost (tiles_product axis axis) _ two).
- by rewrite ltr_pM2l ?ltr0n.
Qed.
