(* Patterned vectors and images (Lemma 17).
     periodic_value   the SDP's value, if the kernel is a whole number of periods long
     norm21_tiled     |W^|_{2,1} of a tiling and of its pattern
     repeats_value, repeats2_value   the two together, for signals and for images
   Statements proved: patterned_dft, lemma_17a, lemma_17b. *)
From mathcomp Require Import all_ssreflect all_algebra complex ring zify.
From Convcost Require Import Definitions ClosedForms Compat Atoms Sums Networks Realising.
From Convcost Require Import Complex Fourier Spectrum Tiling.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Lemma nat_ratio (F : rcfType) D P : (P %| D)%N -> (D %/ P)%:R = D%:R / P%:R :> F.
Proof.
by case: (posnP P) => [->|P0 /divnK{2}<-]; rewrite ?divn0 ?invr0 ?mulr0 // natrM mulfK // pnatr_eq0 -lt0n.
Qed.

Section Periodic.
Variables (F : rcfType) (pixel small : finType) (proj : pixel -> small) (N R : nat).
Variables (W : 'I_R -> pixel -> F) (P : 'I_R -> small -> F) (FP : small -> small -> F[i]).
Hypothesis WP : forall r d, W r d = P r (proj d).

Lemma periodic_value (tap : finType) (A : architecture pixel tap pixel) B FK n :
    tiles A B proj N -> fourier_pair B FP FK n -> (0 < n)%N -> #|tap| = (n * #|small|)%N ->
  sdp_value A W (N%:R * (2%:R / sqrtn n * norm21 FP P)).
Proof. by move=> tiling pair n0 K; apply: (tiles_sdp_value tiling WP); apply: (sdp_value_full pair). Qed.

(* Both sides give the SDP's value for a kernel as large as W. *)
Lemma norm21_tiled (A : architecture pixel pixel pixel) B FD FK :
  tiles A B proj N -> fourier_pair A FD FD 1 -> fourier_pair B FP FK N -> norm21 FD W = sqrtn N * norm21 FP P.
Proof.
move=> tiling pairA pairB; have N0 := tiles_gt0 tiling; apply: (@mulfI _ 2%:R); first by rewrite pnatr_eq0.
rewrite (sdp_value_unique (full_kernel_value W pairA) (periodic_value tiling pairB N0 (card_tiles tiling F))).
by rewrite -(sqr_sqrtn F N); move: (sqrtn N) (sqrtn_neq0 F N0) (norm21 FP P) => s s0 x; field.
Qed.
End Periodic.

Lemma periods_ratio (F : rcfType) D K N T P (x : F) : (0 < K)%N -> D = (N * P)%N -> K = (T * P)%N ->
  N%:R * (2%:R / sqrtn T * x) = 2%:R * Num.sqrt (D%:R / K%:R) * (sqrtn N * x).
Proof.
move=> + -> E; rewrite E muln_gt0 sqrt_ratio !sqrtnM -(sqr_sqrtn F N) => /andP[/(sqrtn_neq0 F) T0 /(sqrtn_neq0 F) P0].
by field; rewrite T0 P0.
Qed.

Section Repeats.
Variables (F : rcfType) (D P : nat) (z : F[i]).
Hypotheses (prim : D.-primitive_root z) (PD : (P %| D)%N).

Lemma period_gt0 : (0 < P)%N. Proof. exact: dvdn_gt0 (prim_order_gt0 prim) PD. Qed.

Lemma period_tiles K : tiles (circular D K) (circular P K) (residue period_gt0) (D %/ P).
Proof. exact: tiles_circular (prim_order_gt0 prim) PD. Qed.

Lemma period_pair K : (P %| K)%N ->
  fourier_pair (circular P K) (fourier (z ^+ (D %/ P)) P P) (fourier (z ^+ (D %/ P)) P K) (K %/ P).
Proof. by move=> PK; apply: (circular_pair_wraps (dvdn_prim_root prim PD)); rewrite divnK. Qed.

Lemma periods_gt0 K : (0 < K)%N -> (P %| K)%N -> (0 < K %/ P)%N.
Proof. by move=> K0 PK; rewrite divn_gt0 ?period_gt0 // dvdn_leq. Qed.
End Repeats.

Lemma repeats_value (F : rcfType) D P K C z (w : 'I_D -> F) (p : 'I_P -> F) :
    D.-primitive_root z -> repeats w p -> (0 < K)%N -> (P %| K)%N -> (0 < C)%N ->
  regulariser K C w ((D %/ P)%:R * (2%:R / sqrtn (K %/ P) * cnorm1 (hat (z ^+ (D %/ P)) P p))) /\
  regulariser K C w (2%:R * Num.sqrt (D%:R / K%:R) * cnorm1 (hat z D w)).
Proof.
move=> prim [PD wp] K0 PK C0; have WP r d : single w r d = single p r (residue (period_gt0 prim PD) d) by apply: wp.
rewrite /hat -!norm21_single.
rewrite (norm21_tiled WP (period_tiles prim PD D) (circular_pair prim (leqnn D)) (period_pair prim PD PD)).
rewrite -(periods_ratio _ K0 (esym (divnK PD)) (esym (divnK PK))).
set v := _%:R * _; suff: regulariser K C w v by [].
apply: least_cost_circular => //.
apply: (periodic_value WP (period_tiles prim PD K) (period_pair prim PD PK) (periods_gt0 prim PD K0 PK)).
by rewrite !card_ord divnK.
Qed.

Lemma repeats2_value (F : rcfType) D1 D2 P1 P2 K1 K2 z1 z2 (w : 'I_D1 * 'I_D2 -> F) (p : 'I_P1 * 'I_P2 -> F) :
    D1.-primitive_root z1 -> D2.-primitive_root z2 -> repeats2 w p ->
    (0 < K1)%N -> (0 < K2)%N -> (P1 %| K1)%N -> (P2 %| K2)%N ->
  sdp_value (circular2 D1 D2 K1 K2) (single w)
    (2%:R * Num.sqrt ((D1 * D2)%:R / (K1 * K2)%:R) * cnorm1 (transform (fourier2 z1 z2 D1 D2 D1 D2) w)).
Proof.
move=> prim1 prim2 [PD1 PD2 wp] K10 K20 PK1 PK2.
have tiling L1 L2 := tiles_product (period_tiles prim1 PD1 L1) (period_tiles prim2 PD2 L2).
have pair L1 L2 (PL1 : (P1 %| L1)%N) (PL2 : (P2 %| L2)%N) :=
  tensor_pair (period_pair prim1 PD1 PL1) (period_pair prim2 PD2 PL2).
have WP r d : single w r d = single p r (residue (period_gt0 prim1 PD1) d.1, residue (period_gt0 prim2 PD2) d.2).
  exact: wp.
have area L1 L2 : (P1 %| L1 -> P2 %| L2 -> L1 * L2 = L1 %/ P1 * (L2 %/ P2) * (P1 * P2))%N.
  by move=> PL1 PL2; rewrite mulnACA !divnK.
rewrite -norm21_single.
rewrite (norm21_tiled WP (tiling D1 D2) (circular2_pair prim1 prim2 (leqnn _) (leqnn _)) (pair _ _ PD1 PD2)).
rewrite -(periods_ratio _ _ (area _ _ PD1 PD2) (area _ _ PK1 PK2)) ?muln_gt0 ?K10 //.
apply: (periodic_value WP (tiling K1 K2) (pair _ _ PK1 PK2)); last by rewrite !card_prod !card_ord area.
by rewrite muln_gt0 (periods_gt0 prim1) ?(periods_gt0 prim2).
Qed.

Theorem patterned_dft_proof : patterned_dft.
Proof.
move=> F D P z w p prim [PD wp] d; have P0 := period_gt0 prim PD; set N := (D %/ P)%N.
have DNP : D = (N * P)%N by rewrite divnK.
have -> : hat z D w d = (N %| d)%N%:R * N%:R * \sum_(j < P) cplx (sqrtn D)^-1 * z ^+ (d * j) * cplx (p j).
  pose g m := cplx (sqrtn D)^-1 * z ^+ (d * m) * cplx (p (Ordinal (ltn_pmod m P0))).
  rewrite [LHS](eq_bigr (fun m : 'I_D => g m)) => [|m _]; last by rewrite (wp m (Ordinal (ltn_pmod m P0))).
  rewrite -(big_mkord predT g) [in LHS]DNP big_mkord sum_blocks -(dvdn_pmul2r P0) -DNP (prim_order_dvd prim).
  rewrite -unity_sum; last by rewrite -exprM -mulnA [(P * N)%N]mulnC -DNP mulnC exprM (prim_expr_order prim) expr1n.
  rewrite mul_sums; apply: eq_bigr => t _; apply: eq_bigr => j _; rewrite /g (_ : Ordinal _ = j).
    by rewrite mulnDr exprD [(t * P)%N]mulnC mulnA (exprM z (d * P)); ring_atoms.
  by apply: ord_inj; rewrite /= modnMDl modn_small.
split=> [j ->|/negbTE->]; last by rewrite !mul0r.
rewrite dvdn_mulr // mul1r !mulr_sumr; apply: eq_bigr => k _; rewrite /fourier -exprM mulnA !mulrA; congr (_ * _ * _).
rewrite -cplx_nat -!cplxM sqrt_ratio DNP sqrtnM -(sqr_sqrtn F N); congr cplx.
by field; rewrite !sqrtn_neq0 // (periods_gt0 prim PD (prim_order_gt0 prim)).
Qed.

Theorem lemma_17a_proof : lemma_17a.
Proof.
move=> F D K P C w p D0 /andP[K0 KP] C0 [PD wp]; have P0 := leq_trans K0 KP.
have [v [val least]] := @tight_circular _ 1 1 _ _ (single p) K0 isT; exists v => //.
rewrite -nat_ratio //; apply: least_cost_circular => //.
by apply: (tiles_sdp_value (tiles_circular K P0 D0 PD) _ val) => r d; apply: wp.
Qed.

Theorem lemma_17b_proof : lemma_17b.
Proof.
move=> F D T P C z w p K prim /andP[K0 _] C0 wp; have [] := repeats_value prim wp K0 (dvdn_mull T (dvdnn P)) C0.
rewrite mulnK ?(period_gt0 prim wp.1) // nat_ratio ?wp.1 // => pattern whole; split=> //.
by move: pattern; congr (regulariser _ _ _ _); rewrite invfM; ring_atoms.
Qed.
