(* One channel, for any layer that a transform diagonalises. It has D pixels and K taps.
     kernel_network   a kernel u whose spectrum is large enough where w^ is large gives a cheap network for w
     hartley          the real rows Re F_K + Im F_K, to which the polarisation inequality applies
     one_channel_l1   one channel costs at most 2 sqrt (D / K) |w^|_1
   Statements proved: statements/OneChannel.v. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp poly complex ring.
From Convcost Require Import Definitions ClosedForms OneChannel Compat Atoms Sums Networks Realising Duality.
From Convcost Require Import Complex Fourier Spectrum Nuclear Patterns Polarisation.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Lemma le_of_slack (F : rcfType) (a b k : F) : 0 < k -> (forall e, 0 < e -> a <= b + k * e) -> a <= b.
Proof.
move=> k0 near; rewrite leNgt -subr_gt0; apply/negP => gap.
have := near _ (divr_gt0 (divr_gt0 gap (ltr0n _ 2)) k0); rewrite [k * _]mulrC divfK ?gt_eqF // -lerBlDl.
by rewrite ler_pdivlMr ?ltr0n // mulr_natr mulr2n gerDl leNgt gap.
Qed.

Section SingleKernel.
Variables (F : rcfType) (pixel tap : finType) (A : architecture pixel tap pixel).
Variables (FD : pixel -> pixel -> F[i]) (FK : pixel -> tap -> F[i]) (w : pixel -> F).
Hypotheses (pair : fourier_pair A FD FK 1) (K0 : (0 < #|tap|)%N).
Let s : F := Num.sqrt (#|pixel|%:R / #|tap|%:R).
Let rho : F := #|tap|%:R / #|pixel|%:R.
Let rho0 : 0 < rho. Proof. by rewrite divr_gt0 // ltr0n // (dft_pixels pair). Qed.

Lemma kernel_network u (t : pixel -> F) :
    (forall f, 0 <= t f) -> (forall f, abs2 (transform FD w f) <= t f * abs2 (transform FK u f)) ->
  exists (U : 'I_1 -> _) V, realises A U V (single w) /\ cost U V <= 2%:R * Num.sqrt (sqnorm u * \sum_f t f).
Proof.
move=> t0 large; have [f g fg|v vE] := @divide_spectrum _ _ _ _ _ _ _ pair (transform FK u) w.
  by rewrite conj_sum; apply: eq_bigr => k _; rewrite (pair_mirror pair k fg) conjM conj_cplx.
have /balance[U [V [UVw E]]] : realises A (single (single u)) (single v) (single w).
  apply/(realises_spectrum pair) => r f; rewrite big_ord1 /single vE.
  have [u0|u0] := eqVneq (transform FK u f) 0; last by rewrite mulrC divfK.
  by apply/eqP; have := large f; rewrite u0 abs20 mulr0 mul0r -abs2_eq0 eq_le abs2_ge0 andbT.
exists U, V; split=> //; rewrite E !big_ord1 -mulrA -sqrtrM ?sqnorm_ge0 // ler_wpM2l ?ler0n // ler_wsqrtr //.
rewrite ler_wpM2l ?sqnorm_ge0 // -(parseval pair); apply: ler_sum => f _; rewrite vE abs2M abs2V.
have [->|u0] := eqVneq (abs2 (transform FK u f)) 0; first by rewrite invr0 mulr0.
by rewrite ler_pdivrMr // lt_def u0 abs2_ge0.
Qed.

Definition hartley f k : F := re (FK f k) + im (FK f k).

Lemma hartley_pair f g : mirrors FD f g ->
  sqnorm (hartley f) + sqnorm (hartley g) = 2%:R * rho /\
  forall u, dot (hartley f) u ^+ 2 + dot (hartley g) u ^+ 2 = 2%:R * abs2 (transform FK u f).
Proof.
move=> fg; split=> [|u].
  rewrite /rho -(pair_row pair f) -big_split mulr_sumr; apply: eq_bigr => k _.
  by rewrite /hartley (pair_mirror pair k fg) /abs2 /=; ring_atoms.
have hat e : dot (hartley e) u = re (transform FK u e) + im (transform FK u e).
  by rewrite re_sum im_sum -big_split; apply: eq_bigr => k _; rewrite /= ![FK e k * _]mulrC reZ imZ -mulrDr mulrC.
rewrite !hat (_ : transform FK u g = conj (transform FK u f)); first by rewrite /abs2 /=; ring_atoms.
by rewrite conj_sum; apply: eq_bigr => k _; rewrite (pair_mirror pair k fg) conjM conj_cplx.
Qed.

Lemma mirror_map : exists2 minus, forall f, mirrors FD f (minus f) &
  forall a : pixel -> F, \sum_f (a f + a (minus f)) = 2%:R * \sum_f a f.
Proof.
have /fin_all_exists[minus mirror] := dft_mirror pair; exists minus => // a.
suff inj : injective minus by rewrite big_split /= mulr_natl mulr2n [X in _ = _ + X](reindex_inj inj).
move=> f g same; have := dft_rows pair f g; under eq_bigr do rewrite -mirror -same mirror.
by rewrite (dft_rows pair) eqxx; case: eqP => // _ /eqP; rewrite oner_eq0.
Qed.

(* The polarisation inequality needs positive weights and a definite Gram matrix, which costs the slack e. *)
Lemma nearly_l1 e : 0 < e -> exists (U : 'I_1 -> _) V, realises A U V (single w) /\
  cost U V <= 2%:R * s * (cnorm1 (transform FD w) + #|pixel|.+1%:R * e).
Proof.
move=> e0; have [minus mirror twice] := mirror_map; pose c f := abs (transform FD w f) + e; pose S := \sum_f c f.
have two0 : 0 < 2%:R :> F by rewrite ltr0n.
have c0 f : 0 < c f by rewrite (lt_le_trans e0) // lerDr abs_ge0.
have S0 : 0 < S.
  by have /card_gt0P[f _] := dft_pixels pair; apply: lt_le_trans (c0 f) (term_le_sum _ _) => g; apply: ltW.
pose eps := e * rho / S; have eps0 : 0 < eps by rewrite divr_gt0 // mulr_gt0.
have epsS : eps * S = e * rho by rewrite divfK ?gt_eqF.
have [x short] := polarisation hartley eps0 c0; set u := fun k => dot _ x => solves; pose y f := dot (hartley f) u.
pose q f := x f ^+ 2 + x (minus f) ^+ 2.
have both f : x f * y f + x (minus f) * y (minus f) = 2%:R * (c f * (rho + eps)) - eps * q f.
  rewrite -[x f * _](addrK (eps * x f ^+ 2)) -[x (minus f) * _](addrK (eps * x (minus f) ^+ 2)) !solves.
  rewrite {2}/c (transform_mirror _ (mirror f)) abs_conj -/(c f).
  by rewrite -[sqnorm (hartley f)](addrK (sqnorm (hartley (minus f)))) (hartley_pair (mirror f)).1 /q; ring_atoms.
have q0 f : 0 <= q f by rewrite addr_ge0 ?sqr_ge0.
have kernel : sqnorm u <= S * (rho + eps).
  have -> : sqnorm u = \sum_f x f * y f.
    under [RHS]eq_bigr do rewrite mulr_sumr; rewrite exchange_big; apply: eq_bigr => k _.
    by rewrite expr2 {1}/u mulr_suml; apply: eq_bigr => f _; rewrite mulrCA mulrA.
  rewrite -(ler_pM2l two0) -twice mulr_suml mulr_sumr; apply: ler_sum => f _.
  by rewrite both gerDl oppr_le0 mulr_ge0 // ltW.
have large f : 2%:R * (abs (transform FD w f) * rho) <= x f * y f + x (minus f) * y (minus f).
  have : eps * q f <= eps * (2%:R * S).
    by rewrite ler_pM2l // mulr_natl mulr2n; apply: lerD; apply: le_trans (sqr_le_sqnorm _ _) short.
  rewrite mulrCA epsS both -subr_ge0 => small.
  by apply: le_by (addr_ge0 small (ltW (mulr_gt0 two0 (mulr_gt0 (c0 f) eps0)))) _; rewrite /c; ring_atoms.
have scale0 : 0 < 2%:R * rho ^+ 2 by rewrite mulr_gt0 ?exprn_gt0.
have [f|f|U [V [UVw le]]] := @kernel_network u (fun f => q f / (2%:R * rho ^+ 2)); first by rewrite divr_ge0 // ltW.
  rewrite mulrAC ler_pdivlMr // -(ler_pM2l two0) [X in _ <= X]mulrCA -(hartley_pair (mirror f)).2 -sqr_abs.
  have a0 := mulr_ge0 (ltW two0) (mulr_ge0 (abs_ge0 (transform FD w f)) (ltW rho0)).
  have := ler_pM a0 a0 (large f) (large f); rewrite -subr_ge0 => square.
  by apply: le_by (addr_ge0 square (sqr_ge0 (x f * y (minus f) - x (minus f) * y f))) _; rewrite /q /y; ring_atoms.
exists U, V; split=> //; apply: le_trans le _; rewrite -mulrA ler_pM2l //.
have -> : cnorm1 (transform FD w) + #|pixel|.+1%:R * e = S + e.
  by rewrite /S big_split /= sumr_const mulr_natl mulrSr addrA.
have Se : 0 <= S + e by rewrite addr_ge0 // ltW.
rewrite -[S + e]ger0_norm // -sqrtr_sqr -sqrtrM ?divr_ge0 ?ler0n // ler_wsqrtr // -[#|pixel|%:R / _]invf_div -/rho.
rewrite -mulr_suml twice mulrA ler_pdivrMr // mulrCA [X in _ <= X]mulrCA ler_pM2l //.
apply: le_trans (ler_pM (sqnorm_ge0 u) (sqnorm_ge0 x) kernel short) _.
rewrite -/S [X in _ <= X]mulrC mulrA (expr2 rho) mulfK ?gt_eqF // mulrDr [S * eps]mulrC epsS.
by apply: le_by (mulr_ge0 (ltW (mulr_gt0 e0 rho0)) Se) _; ring_atoms.
Qed.

Lemma one_channel_l1 : exists (U : 'I_1 -> _) V,
  realises A U V (single w) /\ cost U V <= 2%:R * s * cnorm1 (transform FD w).
Proof.
have [U0 [V0 [/least_cost_exists[v [[U [V [UVw <-]]] least]] _]]] := nearly_l1 ltr01; exists U, V; split=> //.
apply: (@le_of_slack _ _ _ (2%:R * s * #|pixel|.+1%:R)) => [|e /nearly_l1[U' [V' [/least le]]]].
  by rewrite !mulr_gt0 ?ltr0n // sqrtr_gt0 -invf_div invr_gt0.
by rewrite mulrDr mulrA; apply: le_trans.
Qed.

Lemma any_width_bounds C : (0 < C)%N -> let l1 := cnorm1 (transform FD w) in
  exists v, [/\ least_cost A C (single w) v, 2%:R * s * norm2 w <= v <= 2%:R * sqrtn #|pixel| * norm2 w
              & 2%:R * l1 <= v <= 2%:R * s * l1].
Proof.
move=> positive l1; have C0 : (#|'I_1| <= C)%N by rewrite card_ord.
have [U1 [V1 [/(more_channels C0)[U [V [UVw <-]]] cheap]]] := one_channel_l1.
have [v least] := least_cost_exists UVw; exists v; have [[U' [V' [UVw' E]]] below] := least.
have [value val] := sdp_value_exists UVw; have := sdp_le_cost val UVw'; rewrite E => relaxed.
have := sdp_ge_l1 pair isT val; rewrite sqrtn1 divr1 norm21_single => /le_trans->//.
rewrite (le_trans (sdp_ge_l2 pair val) relaxed) (le_trans (below _ _ UVw) cheap); split=> //.
have [|U2 [V2 [/(more_channels C0)[U3 [V3 [/below + <-]]]]]] :=
  @factor_network _ _ _ _ _ _ _ pair 1 _ (single (single 1)) (single w) (single w) K0.
  by move=> r d; rewrite big_ord1 mul1r.
by move=> + E3; rewrite E3 /sqnorm !big_ord1 expr1n sqrtr1 mul1r.
Qed.
End SingleKernel.

Theorem lemma_7_2d_any_width_proof : lemma_7_2d_any_width.
Proof.
move=> F D1 D2 K1 K2 C z1 z2 w prim1 prim2 /andP[K10 KD1] /andP[K20 KD2] C0.
have := any_width_bounds w (circular2_pair prim1 prim2 KD1 KD2).
by rewrite !card_prod !card_ord muln_gt0 K10; apply.
Qed.

Theorem rest_2d_any_width_proof : rest_2d_any_width.
Proof.
move=> F D1 D2 C z1 z2 prim1 prim2 C0 D FD; have pair := circular2_pair prim1 prim2.
have D10 := prim_order_gt0 prim1; have D20 := prim_order_gt0 prim2.
have full R (W : 'I_R -> _) : least_cost (circular2 D1 D2 D1 D2) C W (2%:R * norm21 FD W).
  have large := pair _ _ (leqnn _) (leqnn _); have [U [V [_ _ UVW E]]] := full_kernel_network W large.
  by apply: (sdp_least_cost (full_kernel_value W large) UVW); rewrite ?E ?card_ord.
split=> // [w|w|R W|K1 K2 P1 P2 w p KD1 KD2 PK1 PK2 wp]; first by rewrite -norm21_single.
- have [v [least + _]] := @lemma_7_2d_any_width_proof F _ _ 1%N 1%N C _ _ w prim1 prim2 D10 D20 C0.
  by rewrite divr1 => /le_anti->.
- have := nuclear_value W (pair 1%N 1%N D10 D20); rewrite !card_prod !card_ord => -[// | v [? ? _ least]] RDC.
  by exists v; split=> //; apply: least.
have [v [least _ /andP[_ le]]] := lemma_7_2d_any_width_proof w prim1 prim2 KD1 KD2 C0.
have [[U [V [UVw E]]] _] := least; case/andP: KD1 KD2 => K10 _ /andP[K20 _].
by apply: (sdp_least_cost (repeats2_value prim1 prim2 wp K10 K20 PK1 PK2) UVw); rewrite ?E ?card_ord.
Qed.

Theorem rank_bounds_2d_proof : rank_bounds_2d.
Proof.
move=> F D1 D2 K1 K2 R W K10 K20 A K; split=> [C U V UVW|Z feasible value]; last first.
  by have := minimiser_rank (covers_circular2 K10 K20) feasible value; rewrite card_prod !card_ord.
have once := once_product (once_circular D1 K1) (once_circular D2 K2).
have := @rank_le_card _ _ _ _ W (fun r kc => U kc.2 r kc.1)
  (fun kc d => (sqrtn #|{: 'I_D1 * 'I_D2}|)^-1 * V kc.2 (unshift d.1 kc.1.1, unshift d.2 kc.1.2)).
rewrite [X in (_ <= X)%N]card_prod [X in (_ <= X * _)%N]card_prod !card_ord; apply=> r d.
rewrite -UVW (predictor_once _ _ _ _ once) [RHS]sum_pair exchange_big mulr_sumr; apply: eq_bigr => k _.
by rewrite mulr_sumr; apply: eq_bigr => c _; rewrite mulrCA.
Qed.
