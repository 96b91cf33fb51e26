(* The results that fail for images, on 3 x 3 pixels with a 2 x 2 kernel.
     probe              the cross, with its four classes of frequencies weighted by l0, ..., l3
     cross_one_channel  one channel costs 8 sqrt 2: the probes bound it below, and a diagonal kernel attains it
     cross_sdp          two channels cost 32 / 3, and one probe is a dual point of that value
   Statements proved: statements/Images.v. *)
From mathcomp Require Import all_ssreflect all_algebra ring.
From Convcost Require Import Definitions ClosedForms Images Compat Atoms Sums Networks Realising.
From Convcost Require Import Spectrum Tiling Examples CrossInequality.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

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

Lemma patches_picture rows (u : 'I_1 -> tap -> F) : patches A (single (picture 3 rows)) u =1
  fun m => 3%:R^-1 * \sum_k u ord0 k * (nth [::] rows ((m.1 + k.1) %% 3))`_((m.2 + k.2) %% 3).
Proof.
move=> m; rewrite /patches scale3 big_ord1; congr (_ * _); apply: eq_bigr => k _.
rewrite (big_pred1 (shift m.1 k.1, shift m.2 k.2)) => [|[i j]]; first by rewrite -!shiftE.
by rewrite /= -!shiftE xpair_eqE [i == _]eq_sym [j == _]eq_sym.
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
rewrite (eq_sqnorm (patches_picture _ u)) /sqnorm; move: (u ord0) => k; set rows := [:: _; _; _].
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

Ltac each_pixel := move=> [[[|[|[|//]]] ?] [[|[|[|//]]] ?]].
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
have {}E d : sqrtn (3 * 3) * self_star2 3 c d = sqrtn (3 * 3) * self_star2 3 a d + sqrtn (3 * 3) * self_star2 3 b d.
  by rewrite E mulrDr.
have lags (u : 'I_2 * 'I_2 -> F) :
  let p := u (0 `of 2, 0 `of 2) in let q := u (0 `of 2, 1 `of 2) in
  let r := u (1 `of 2, 0 `of 2) in let s := u (1 `of 2, 1 `of 2) in let at_lag d := sqrtn (3 * 3) * self_star2 3 u d in
  (at_lag (0 `of 3, 1 `of 3) = p * q + r * s) * (at_lag (1 `of 3, 0 `of 3) = p * r + q * s) *
  (at_lag (1 `of 3, 1 `of 3) = p * s) * (at_lag (1 `of 3, 2 `of 3) = q * r).
  by do !split; rewrite mulVKf ?sqrtn_neq0 //; under eq_bigr do rewrite big_mkcond sum_pair !sum2; expand; ring_atoms.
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
