(* R - 1 channels need not attain the SDP's value.
     pair_one_channel, pair_sdp   the columns (1, 1, 0) and (0, 1, 1), with one channel and with any number
     impulses_sdp                 R impulses cost 2 R sqrt D
     impulses_channels            at that cost V is determined by U, and the sums of the kernels form R orthogonal rows
   Statements proved: conjecture_10_sharp and conjecture_10_sharp_impulses. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp mxalgebra ring zify.
From Convcost Require Import Definitions Realisable Compat Atoms Sums Gram Networks Realising Duality PrintedSdp.
From Convcost Require Import Fourier Layer Shifts Examples.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section TwoColumns.
Variable F : rcfType.
Local Notation A := (circular 3 2).

Definition columns R n (rows : seq (seq F)) (r : 'I_R) (d : 'I_n) : F := (nth [::] rows r)`_d.
Arguments columns : clear implicits.

Let W := columns 2 3 [:: [:: 1; 1; 0]; [:: 0; 1; 1]].

Lemma channel_column (u : 'I_2 -> 'I_2 -> F) (v : seq F) r d : channel A u (fun m => sqrtn 3 * v`_m) r d =
  \sum_k u r k * v`_((d + (3 - k %% 3)) %% 3).
Proof.
rewrite /channel predictor_shifts big_ord1; apply: eq_bigr => k _.
by rewrite /single unshiftE mulrC [sqrtn 3 * _]mulrC mulfK ?sqrtn_neq0.
Qed.

Ltac each_entry := apply: each2; apply: each3.
Ltac sizes := rewrite sqnormZ sqr_sqrtn /sqnorm /columns; expand.

Lemma pair_lower (U : 'I_1 -> _) V : realises A U V W -> 4%:R * sqrtn 3 <= cost U V.
Proof.
move=> UVW; pose v (n : nat) := V ord0 (inord n) / sqrtn 3.
have E r (d : 'I_3) : \sum_(k < 2) v ((d + (3 - k %% 3)) %% 3)%N * U ord0 r k = W r d.
  by rewrite -UVW predictor_shifts big_ord1; apply: eq_bigr => k _; rewrite /v -unshiftE inord_val.
have VE (m : 'I_3) : V ord0 m = sqrtn 3 * v m by rewrite /v inord_val mulrC divfK ?sqrtn_neq0.
rewrite /cost !big_ord1 (eq_sqnorm VE) sqnormZ /sqnorm; clearbody v.
move: (E (0 `of 2) (0 `of 3)) (E (0 `of 2) (1 `of 3)) (E (0 `of 2) (2 `of 3)).
move: (E (1 `of 2) (0 `of 3)) (E (1 `of 2) (1 `of 3)) (E (1 `of 2) (2 `of 3)); rewrite /W /columns; expand.
move: (U _ (0 `of 2) (0 `of 2)) (U _ (0 `of 2) (1 `of 2)) (U _ (1 `of 2) (0 `of 2)) (U _ (1 `of 2) (1 `of 2)).
move: (v 0%N) (v 1%N) (v 2%N) (sqrtn 3) => x y z s a b c d f0 f1 f2 e0 e1 e2.
have commute p q r : a * (q * c + p * d) + b * (p * c + r * d) - (c * (q * a + p * b) + d * (p * a + r * b)) = 0.
  by ring.
move: (commute x y z) (commute y z x) (commute z x y); rewrite f0 f1 f2 e0 e1 e2 => g1 g2 g0.
have /eqP : b - c = 0 by rewrite -[RHS]g0; ring.
rewrite subr_eq0 => /eqP bc; have /eqP : a - c - d = 0 by rewrite -[RHS]g1; ring.
rewrite subr_eq0 => /eqP ad; have /eqP : 2%:R * c = 0 by rewrite -[RHS]g2 -ad bc; ring.
rewrite mulf_eq0 pnatr_eq0 /= => /eqP c0; move: e0 e1; rewrite -ad bc c0 !mulr0 !addr0 => ax ay.
have -> : 4%:R * s = 2%:R * s * (x * a + y * a) by rewrite ax ay; ring.
by apply: (@le_by _ _ _ ((a - s * x) ^+ 2 + (a - s * y) ^+ 2 + (s * z) ^+ 2)); [nonnegative | ring].
Qed.

Lemma pair_one_channel : least_cost A 1 W (4%:R * sqrtn 3).
Proof.
have [v least le] : costs_at_most A W (4%:R * sqrtn 3).
  apply: (@channel_cost _ _ _ _ _ _ (columns 2 2 [:: [:: 1; 0]; [:: 0; 1]])
    (fun m : 'I_3 => sqrtn 3 * [:: 1; 1; 0]`_m)).
  - by rewrite mulr_ge0 ?ler0n ?sqrtn_ge0.
  - by rewrite exprMn; sizes; ring.
  - by each_entry; rewrite channel_column /W /columns; expand; ring.
by rewrite -(@le_anti _ _ v (_ * _)) // le; have [[U [V [/pair_lower + <-]]] _] := least.
Qed.

Lemma pair_sdp : sdp_value A W (4%:R + 2%:R * sqrtn 2).
Proof.
have [v val] := covers_sdp_value W (@covers_circular 3 2 isT); rewrite -(@le_anti _ _ v (_ + _)) //.
have t2 : 0 <= 2%:R - sqrtn 2 :> F by rewrite subr_ge0 le_of_sqr ?ler0n // sqr_sqrtn -natrX ler_nat.
move: (sqrtn 2) (sqrtn_ge0 F 2) t2 (sqr_sqrtn F 2) => t t0 t2 tt; apply/andP; split.
  pose x := (1 + t) / 3%:R; pose y := (t - 2%:R) / 3%:R; pose z := (2%:R - t) / 6%:R.
  have sharp := @channel_cost _ _ _ _ A _ (columns 2 2 [:: [:: 1; 0]; [:: 0; 1]])
    (fun m : 'I_3 => sqrtn 3 * [:: x; x; y]`_m) (4%:R * t) _ _ _ (fun _ _ => erefl).
  have flat := @channel_cost _ _ _ _ A _ (columns 2 2 [:: [:: 1; 1]; [:: 1; 1]])
    (fun m : 'I_3 => sqrtn 3 * [:: z; z; z]`_m) (2%:R * (2%:R - t)) _ _ _ (fun _ _ => erefl).
  rewrite (_ : _ + _ = 4%:R * t + 2%:R * (2%:R - t)); last by ring.
  apply: (two_channels (sharp _ _) (flat _ _) _ val); try by nonnegative.
  - by sizes; rewrite /x /y; field: tt.
  - by sizes; rewrite /z; field.
  - by each_entry; rewrite !channel_column /W /columns; expand; rewrite /x /y /z; field.
pose l := columns 2 3 [:: [:: (1 + t) / 2%:R; 2%:R^-1; (1 - t) / 2%:R]; [:: (1 - t) / 2%:R; 2%:R^-1; (1 + t) / 2%:R]].
suff /sdp_duality/(_ val) : dual_feasible A l by congr (_ <= _); rewrite /inner /dot /l /W /columns; expand; field.
move=> u; have /eq_sqnorm-> : patches A l u =1 fun m => (sqrtn 3)^-1 * \sum_r \sum_k u r k * l r (shift m k).
  by move=> m; rewrite -[LHS]/(hidden A (single u) l ord0 m) hidden_star mulr_sumr.
rewrite sqnormZ exprVn sqr_sqrtn /sqnorm /l /columns; under eq_bigr do rewrite !sum2 !shiftE.
expand.
move: (u (0 `of 2) (0 `of 2)) (u (0 `of 2) (1 `of 2)) (u (1 `of 2) (0 `of 2)) (u (1 `of 2) (1 `of 2)) => a b c d.
apply: (@le_by _ _ _ (((a - d) ^+ 2 + (b - c) ^+ 2) / 3%:R + (a - d - b + c) ^+ 2 / 12%:R)); first by nonnegative.
by field: tt.
Qed.

Lemma pair_gap : 4%:R + 2%:R * sqrtn 2 < 4%:R * sqrtn 3 :> F.
Proof.
have lo : 12%:R / 7%:R < sqrtn 3 :> F.
  rewrite ltr_pdivrMr ?ltr0n // -ltr_sqr ?nnegrE ?mulr_ge0 ?sqrtn_ge0 ?ler0n // exprMn sqr_sqrtn.
  by rewrite -!natrX -natrM ltr_nat.
have hi : sqrtn 2 <= 10%:R / 7%:R :> F.
  by rewrite ler_pdivlMr ?ltr0n // le_of_sqr ?ler0n // exprMn sqr_sqrtn -!natrX -natrM ler_nat.
apply: (@le_lt_trans _ _ (4%:R * (12%:R / 7%:R))); last by rewrite ltr_pM2l ?ltr0n.
by rewrite -subr_ge0 in hi; differs_by (2%:R * (10%:R / 7%:R - sqrtn 2) : F).
Qed.
End TwoColumns.

Theorem conjecture_10_sharp_proof : conjecture_10_sharp.
Proof.
move=> F; split; [exact: pair_one_channel | | exact: pair_sdp | exact: pair_gap].
exact: least_cost_circular (pair_sdp F).
Qed.

Section Impulses.
Variables (F : rcfType) (D K R : nat).
Local Notation L := (2 * K - 1)%N.
Local Notation A := (circular D K).
Hypotheses (K0 : (0 < K)%N) (R0 : (0 < R)%N) (RD : (R * L <= D)%N).

Lemma in_window (r : 'I_R) j : (j < L -> r * L + j < D)%N.
Proof. by have := leq_mul (ltn_ord r) (leqnn L); rewrite mulSnr; move: (r * L)%N (R * L)%N RD => m n; lia. Qed.

Let L0 : (0 < L)%N. Proof. by lia. Qed.
Let S0 : sqrtn D != 0 :> F. Proof. by rewrite sqrtn_neq0 // (leq_trans _ RD) // muln_gt0 R0. Qed.

Lemma centre_in (r : 'I_R) : (r * L < D)%N. Proof. by have := in_window r L0; rewrite addn0. Qed.

(* The pixel of impulse r, and the position at which tap k reads it. *)
Let centre r := Ordinal (centre_in r).
Let spot (t : 'I_R * 'I_K) := unshift (centre t.1) t.2.
Let W r (d : 'I_D) : F := (d == centre r)%:R.
Let z r d := sqrtn D * W r d.

Lemma shift_spot t j : (j < K)%N -> shift (spot t) (j + (K - 1)) = (t.1 * L + (j + (K - 1) - t.2))%N :> nat.
Proof.
move=> jK; have kK := ltn_ord t.2; rewrite -{1}(@subnKC t.2 (j + _)); last by lia.
by rewrite -shiftD unshiftK shiftE modn_small // in_window //; lia.
Qed.

Lemma spot_window t j : (j < K)%N -> (shift (spot t) (j + (K - 1)) %/ L)%N = t.1.
Proof. by move=> jK; rewrite shift_spot // divnMDl // divn_small ?addn0 //; lia. Qed.

Lemma spot_inj : injective spot.
Proof.
move=> [r k] [s l] E; have /ord_inj rs : r = s :> nat by rewrite -(spot_window (r, k) K0) E spot_window.
have := shift_spot (r, k) K0; rewrite E shift_spot // rs /= => /addnI kl; congr (_, _); apply: ord_inj.
by have := ltn_ord k; have := ltn_ord l; lia.
Qed.

Lemma impulse_patches u m : patches A z u m = \sum_t (spot t == m)%:R * u t.1 t.2.
Proof.
rewrite -[LHS]/(hidden A (single u) z ord0 m) hidden_star sum_pair; apply: eq_bigr => r _.
rewrite /star mulr_sumr; apply: eq_bigr => k _; rewrite /z mulrCA mulKf // mulrC /W.
by rewrite (can2_eq (shiftK k) (unshiftK k)) eq_sym.
Qed.

Lemma dot_patches u y : dot (patches A z u) y = \sum_t u t.1 t.2 * y (spot t).
Proof.
rewrite /dot; under eq_bigr do rewrite impulse_patches mulr_suml.
by rewrite exchange_big; apply: eq_bigr => t _; under eq_bigr do rewrite -mulrA; rewrite sum_kronecker.
Qed.

Lemma patches_isometry u : sqnorm (patches A z u) = \sum_r sqnorm (u r).
Proof.
rewrite -dotxx dot_patches pair_bigA; apply: eq_bigr => t _; rewrite impulse_patches.
by under eq_bigr do rewrite (inj_eq spot_inj); rewrite sum_delta.
Qed.

Lemma impulses_inner : inner z W = R%:R * sqrtn D.
Proof.
rewrite mulr_natl -[R in _ *+ R]card_ord -sumr_const; apply: eq_bigr => r _.
by rewrite dotZ /dot sum_delta /W eqxx mulr1.
Qed.

Lemma impulses_sdp : sdp_value A W (2%:R * R%:R * sqrtn D).
Proof.
pose U (c r : 'I_R) (k : 'I_K) : F := (k == Ordinal K0)%:R * (c == r)%:R.
have /balance[U' [V' [UVW E]]] : realises A U z W.
  move=> r d; rewrite predictor_shifts -[RHS](sum_delta r (W^~ d)); apply: eq_bigr => c _.
  under eq_bigr do rewrite mulrCA; rewrite sum_delta.
  have -> : unshift d (Ordinal K0) = d by apply: ord_inj; rewrite unshiftE mod0n subn0 modnDr modn_small.
  by rewrite /z [sqrtn D * _]mulrC mulfK // mulrC.
apply: (@sdp_value_meet _ _ _ _ _ _ _ _ _ _ z _ UVW) => [u||]; rewrite ?patches_isometry ?impulses_inner ?mulrA //.
have unit (I : finType) (i : I) : sqnorm (fun j => (j == i)%:R) = 1 :> F by rewrite -dotxx /dot sum_delta eqxx.
rewrite E (eq_bigr (fun _ => 1)) => [|c _]; last first.
  rewrite -(unit _ c); apply: eq_bigr => r _; rewrite (eq_sqnorm (fun k => mulrC _ _)) sqnormZ unit mulr1.
  by rewrite eq_sym.
under [X in _ * Num.sqrt X]eq_bigr do rewrite sqnormZ unit mulr1 sqr_sqrtn.
rewrite !sumr_const card_ord -[D%:R *+ R]mulr_natl sqrtrM ?ler0n // mulrA -(mulrA 2%:R) -expr2.
by rewrite sqr_sqrtr ?ler0n.
Qed.

Lemma impulses_channels C (U : 'I_C -> _) V : realises A U V W -> cost U V <= 2%:R * R%:R * sqrtn D -> (R <= C)%N.
Proof.
move=> UVW cheap; have innerC X : inner X W = output A U V X.
  by rewrite output_predictor; apply: eq_bigr => r _; rewrite dotC; apply: eq_dot => // d; rewrite UVW.
have VU c : V c =1 patches A z (U c).
  move=> m; apply/eqP; rewrite -subr_eq0; apply/eqP; move: m; apply: sqnorm_le0.
  apply: le_trans (@term_le_sum _ _ (fun c => sqnorm (fun m => V c m - patches A z (U c) m)) c _) _ => [e|].
    exact: sqnorm_ge0.
  under eq_bigr do rewrite sqnormB patches_isometry.
  by rewrite sumrB big_split -mulr_sumr /= subr_le0 addrC -[X in _ * X](innerC z) impulses_inner mulrA.
(* Adding up column r of W over the pixels within K - 1 of impulse s. *)
pose window (s : 'I_R) (d : 'I_D) : F := (shift d (K - 1) %/ L == s)%N%:R; pose total c r := \sum_k U c r k.
have orthogonal r s : \sum_c (sqrtn D)^-1 * total c r * total c s = (r == s)%:R.
  have <- : dot (W r) (window s) = (r == s)%:R.
    by rewrite /dot sum_delta /window shiftE modn_small ?in_window ?divnMDl ?divn_small ?addn0 //; lia.
  rewrite -(eq_dot (UVW r) (frefl _)) /dot; under [RHS]eq_bigr do rewrite predictor_shifts mulr_suml.
  rewrite exchange_big; apply: eq_bigr => c _; under [RHS]eq_bigr do rewrite mulr_suml.
  rewrite exchange_big [_ * total c r]mulr_sumr mulr_suml; apply: eq_bigr => k _.
  have <- : dot (V c) (fun m => window s (shift m k)) = total c s.
    rewrite (eq_dot (VU c) (frefl _)) dot_patches sum_pair -(sum_delta s (total c)); apply: eq_bigr => t _.
    by rewrite mulr_sumr; apply: eq_bigr => l _; rewrite /window shiftD spot_window // mulrC.
  by rewrite [RHS](reindex_inj (can_inj (shiftK k))) mulr_sumr; apply: eq_bigr => m _; rewrite /= shiftK; ring_atoms.
rewrite -[R]card_ord -[C]card_ord; apply: (@leq_trans (rank total)); last exact: rank_leq_row.
by apply: (@rank_ge_card _ _ _ _ _ (fun r c => (sqrtn D)^-1 * total c r) id) => r s; rewrite orthogonal eq_sym.
Qed.
End Impulses.

Theorem conjecture_10_sharp_impulses_proof : conjecture_10_sharp_impulses.
Proof.
move=> F D K R K0 R0 RD; split; first exact: (impulses_sdp F K0 R0 RD).
exact: (@impulses_channels F _ _ _ K0 R0 RD).
Qed.
