(* Which predictors a network can realise (Lemma 8 and Appendix D.2).
     shifts_rank_le    a predictor's shifts lie in the span of K + m shifts of the columns of V
     shifts_rank_full  impulses m + 1 apart have independent shifts
     blocks_realise    channel c realises pixels c K to c K + K - 1 *)
From mathcomp Require Import all_ssreflect ssralg ssrnum mxalgebra ring zify.
From Convcost Require Import Definitions ClosedForms Realisable Compat Atoms Sums Gram Networks Realising Duality.
From Convcost Require Import PrintedSdp Fourier Layer.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Lemma unshiftD D (d : 'I_D) j k : unshift (unshift d j) k = unshift d (j + k).
Proof. by apply: (canRL (shiftK (j + k))); rewrite addnC -shiftD !unshiftK. Qed.

Lemma unshift_eq D (d : 'I_D) k n : (n + k < D)%N -> (unshift d k == n :> nat) = (d == n + k :> nat)%N.
Proof.
move=> nkD; have nD : (n < D)%N by lia.
by rewrite -[LHS]/(unshift d k == Ordinal nD) (can2_eq (unshiftK k) (shiftK k)) -val_eqE /= shiftE modn_small.
Qed.

Section Shifts.
Variables (F : rcfType) (D K R C : nat).
Implicit Type W : 'I_R -> 'I_D -> F.

Lemma shifts_rank_le m W : realisable K C W -> (rank (with_shifts m W) <= C * (K + m))%N.
Proof.
case=> U [V UVW]; rewrite -[C in (C * _)%N]card_ord -[(K + m)%N]card_ord -card_prod.
pose B (rj : 'I_R * 'I_m.+1) (t : 'I_C * 'I_(K + m)) := \sum_(k < K | (rj.2 + k)%N == t.2) U t.1 rj.1 k.
apply: (@rank_le_card _ _ _ _ _ B (fun t d => V t.1 (unshift d t.2) / sqrtn D)) => -[r j] d.
rewrite /with_shifts -UVW predictor_shifts sum_pair; apply: eq_bigr => c _; under [RHS]eq_bigr do rewrite mulr_suml.
rewrite (exchange_big_dep predT) //=; apply: eq_bigr => k _.
have jk : (j + k < K + m)%N by have := ltn_ord j; have := ltn_ord k; lia.
by rewrite (sum_nat_eq (Ordinal jk)) unshiftD mulrC.
Qed.

Lemma shifts_rank_full m : exists W, rank (with_shifts m W) = minn D (R * m.+1).
Proof.
exists (fun r d => (d == r * m.+1 :> nat)%N%:R); set n := minn _ _; apply/eqP; rewrite eqn_leq; apply/andP; split.
  by rewrite leq_min (leq_trans (rank_leq_col _)) ?(leq_trans (rank_leq_row _)) ?card_prod ?card_ord.
have nD : (n <= D)%N by apply: geq_minl.
have block (s : 'I_n) : (s %/ m.+1 < R)%N by rewrite ltn_divLR // (leq_trans (ltn_ord s)) ?geq_minr.
pose row s := (Ordinal (block s), Ordinal (ltn_pmod s (ltn0Sn m))); rewrite -[n]card_ord.
apply: (@rank_ge_card _ _ _ _ _ (fun s rj => (row s == rj)%:R) (widen_ord nD)) => s t.
by rewrite sum_kronecker /with_shifts /= unshift_eq -divn_eq // (leq_trans _ nD).
Qed.

Lemma channels_needed m : realises_all F D K R C -> (minn D (R * m.+1) <= C * (K + m))%N.
Proof. by move=> all; have [W <-] := shifts_rank_full m; apply: shifts_rank_le. Qed.

Lemma blocks_realise : (0 < K)%N -> (D <= C * K)%N -> realises_all F D K R C.
Proof.
move=> K0 DCK W; exists (fun (c : 'I_C) r (k : 'I_K) => sqrtn D * \sum_(e < D | (c * K + k)%N == e) W r e).
exists (fun (c : 'I_C) (m : 'I_D) => (m == c * K :> nat)%N%:R) => r d; rewrite predictor_shifts pair_bigA /=.
have block : (d %/ K < C)%N by rewrite ltn_divLR // (leq_trans _ DCK).
rewrite (bigD1 (Ordinal block, Ordinal (ltn_pmod d K0))) //= unshift_eq -divn_eq // eqxx sum_nat_eq mul1r.
rewrite mulKf ?sqrtn_neq0 ?(ord_gt0 d) // big1 ?addr0 // => -[c k] /= ne; rewrite mulrA mulr_sumr big1 // => e /eqP E.
rewrite unshift_eq ?E //; case: eqP => [de|]; last by rewrite !mul0r.
by case/negP: ne; rewrite xpair_eqE -!val_eqE /= de -E modnMDl divnMDl // divn_small // modn_small // addn0 !eqxx.
Qed.

Lemma enough_channels : (0 < K)%N -> (minn R (ceil_div D K) <= C)%N -> realises_all F D K R C.
Proof.
rewrite geq_min => K0 /orP[RC W|DC]; first by have [v [_ [[U [V [UVW _]]] _]]] := tight_circular W K0 RC; exists U, V.
apply: blocks_realise => //; apply: leq_trans (leq_mul DC (leqnn K)).
by have := ltn_ceil (D + K - 1) K0; rewrite mulSn /ceil_div; move: (_ * K)%N => n; lia.
Qed.
End Shifts.

Theorem lemma_8_stronger_proof : lemma_8_stronger.
Proof. by move=> F D K R C m; split; [apply: shifts_rank_le | apply: shifts_rank_full | apply: channels_needed]. Qed.

Theorem lemma_8_proof : lemma_8.
Proof.
move=> F D K R C; split=> [W [U [V /realised_rank]]|/(channels_needed 0)]; first by rewrite card_ord.
by rewrite muln1 addn0 minnC mulnC.
Qed.

Theorem d2_sufficient_proof : d2_sufficient.
Proof.
move=> F; split; last by exists 2%N, 2%N, 2%N, 1%N; split=> //; apply: enough_channels.
move=> D K R C /andP[K0 KD] [|]; last exact: enough_channels.
rewrite geq_min => /orP[RC|DC]; first by apply: enough_channels; rewrite // geq_min RC.
by apply: blocks_realise; rewrite // (leq_trans DC) // leq_pmulr.
Qed.
