(* Bounds on costs from the spectrum, for any layer that a transform diagonalises. It has D pixels and K taps.
     cost_ge_l2, cost_ge_l1   every network costs at least 2 sqrt (D / K) |W|, and 2 |W^|_{2,1} / sqrt n
     factor_network           a factorisation of W is a network with one tap
     complex_network          complex weights with the right spectrum give real ones of the same cost
     sdp_le_l2, sdp_le_l1     the SDP's value is at most 2 sqrt D |w|, and 2 sqrt (D / K) |W^|_{2,1}
     sdp_value_full           the l1 bounds meet if K = n D
     full_kernel_network      eq. 30 *)
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp complex ring.
From Convcost Require Import Definitions ClosedForms Compat Atoms Sums Networks Complex Fourier.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Lemma le_am_gm (F : rcfType) (x a b : F) : 0 <= a -> 0 <= b -> x ^+ 2 <= a * b -> 2%:R * x <= a + b.
Proof.
move=> a0 b0 xab; apply: le_of_sqr; first exact: addr_ge0.
apply: (@le_by _ _ _ ((a - b) ^+ 2 + 4%:R * (a * b - x ^+ 2))); last by ring.
by apply: addr_ge0; rewrite ?sqr_ge0 // mulr_ge0 ?ler0n ?subr_ge0.
Qed.

Lemma sqrt_ratio (F : rcfType) m n : Num.sqrt (m%:R / n%:R) = sqrtn m / sqrtn n :> F.
Proof. by rewrite sqrtrM ?ler0n // sqrtrV ?ler0n. Qed.

Lemma norm21_single (F : rcfType) (pixel : finType) (FD : pixel -> pixel -> F[i]) w :
  norm21 FD (single w) = cnorm1 (transform FD w).
Proof. by apply: eq_bigr => f _; rewrite /cnorm2 /csqnorm big_ord1. Qed.

Section Spectrum.
Variables (F : rcfType) (pixel tap : finType) (A : architecture pixel tap pixel).
Variables (FD : pixel -> pixel -> F[i]) (FK : pixel -> tap -> F[i]) (n : nat).
Hypothesis pair : fourier_pair A FD FK n.
Local Notation D := #|pixel|.
Local Notation K := #|tap|.

Let D0 : 0 < D%:R :> F. Proof. by rewrite ltr0n (dft_pixels pair). Qed.

Section Lower.
Variables (R : nat) (channel : finType) (U : channel -> 'I_R -> tap -> F) (V : channel -> pixel -> F).
Variable W : 'I_R -> pixel -> F.
Hypothesis UVW : realises A U V W.

Let powerU f := \sum_c \sum_r abs2 (transform FK (U c r) f).
Let powerV f := \sum_c abs2 (transform FD (V c) f).

Lemma power_le f : csqnorm (fun r => transform FD (W r) f) <= powerU f * powerV f.
Proof.
rewrite /powerU exchange_big mulr_suml; apply: ler_sum => r _.
by rewrite ((realises_spectrum pair U V W).1 UVW); apply: complex_cauchy.
Qed.

Lemma sum_powerV : \sum_f powerV f = \sum_c sqnorm (V c).
Proof. by rewrite exchange_big; apply: eq_bigr => c _; apply: (parseval pair). Qed.

Lemma cost_ge_l1 : 2%:R * (sqrtn n * norm21 FD W) <= n%:R * cost U V.
Proof.
apply: (@le_trans _ _ (\sum_f (powerU f + n%:R * powerV f))).
  rewrite 2!mulr_sumr; apply: ler_sum => f _; apply: le_am_gm.
  - by apply: sumr_ge0 => c _; apply: csqnorm_ge0.
  - by rewrite mulr_ge0 ?ler0n //; apply: csqnorm_ge0.
  - by rewrite exprMn sqr_sqrtn sqr_cnorm2 mulrCA ler_wpM2l ?ler0n ?power_le.
rewrite big_split /= -mulr_sumr sum_powerV mulrDr lerD2r exchange_big mulr_sumr; apply: ler_sum => c _.
by rewrite exchange_big mulr_sumr; apply: ler_sum => r _; rewrite -csqnorm_cplx; apply: (pair_bound pair).
Qed.

Lemma cost_ge_l2 : 2%:R * (Num.sqrt (D%:R / K%:R) * Num.sqrt (\sum_r sqnorm (W r))) <= cost U V.
Proof.
have ge0 (I J : finType) (x : I -> J -> F) : 0 <= \sum_i sqnorm (x i) by apply: sumr_ge0 => i _; apply: sqnorm_ge0.
have U0 : 0 <= \sum_c \sum_r sqnorm (U c r) by apply: sumr_ge0.
apply: le_am_gm => //; rewrite exprMn !sqr_sqrtr ?divr_ge0 ?ler0n //.
have [->|K0] := posnP K; first by rewrite invr0 mulr0 mul0r mulr_ge0.
rewrite -invf_div ler_pdivrMl ?divr_gt0 ?(ltr0n _ K) // mulrA -sum_powerV [X in _ <= X]mulr_sumr.
rewrite -(eq_bigr _ (fun r _ => parseval pair (W r))) exchange_big; apply: ler_sum => f _.
apply: le_trans (power_le f) _; apply: ler_wpM2r; first exact: csqnorm_ge0.
rewrite mulr_sumr; apply: ler_sum => c _; rewrite mulr_sumr; apply: ler_sum => r _.
by rewrite -(pair_row pair f) -csqnorm_cplx; apply: complex_cauchy.
Qed.
End Lower.

Lemma sdp_ge_l1 R (W : 'I_R -> _) v : (0 < n)%N -> sdp_value A W v -> 2%:R / sqrtn n * norm21 FD W <= v.
Proof.
move=> n0 /sdp_value_network[C [U [V [/cost_ge_l1 + <-]]]].
rewrite -(sqr_sqrtn F n) mulrCA expr2 -[_ * cost U V]mulrA ler_pM2l ?sqrtn_gt0 //.
by rewrite mulrAC ler_pdivrMr ?sqrtn_gt0 // [_ * sqrtn n]mulrC.
Qed.

Lemma sdp_ge_l2 (w : pixel -> F) v : sdp_value A (single w) v -> 2%:R * Num.sqrt (D%:R / K%:R) * norm2 w <= v.
Proof. by case/sdp_value_network=> C [U [V [/cost_ge_l2 + <-]]]; rewrite big_ord1 mulrA. Qed.

Lemma divide_spectrum (y : pixel -> F[i]) w : (forall f g, mirrors FD f g -> y g = conj (y f)) ->
  exists v, forall f, transform FD v f = transform FD w f / y f.
Proof.
by move=> sym; eexists; apply: (real_spectrum pair) => f g fg; rewrite (transform_mirror _ fg) (sym _ _ fg) conjM conjV.
Qed.

Lemma one_tap k w : exists v, (forall f, FK f k * transform FD v f = transform FD w f) /\ sqnorm v = D%:R * sqnorm w.
Proof.
have [v E] := @divide_spectrum (FK^~ k) w (fun f g => pair_mirror pair k); exists v.
split=> [f|]; first by rewrite E mulrC divfK // -abs2_eq0 (pair_flat pair) invr_eq0 gt_eqF.
rewrite -!(parseval pair) mulr_sumr; apply: eq_bigr => f _.
by rewrite E abs2M abs2V (pair_flat pair) invrK mulrC.
Qed.

Lemma factor_network R (channel : finType) (a : channel -> 'I_R -> F) b W :
    (0 < K)%N -> (forall r d, W r d = \sum_c a c r * b c d) ->
  exists (U : channel -> _) V, realises A U V W /\
    cost U V = 2%:R * sqrtn D * (Num.sqrt (\sum_c sqnorm (a c)) * Num.sqrt (\sum_c sqnorm (b c))).
Proof.
case/card_gt0P=> k0 _ Wab; have /fin_all_exists[V /all_and2[VE Vb]] := fun c => one_tap k0 (b c).
pose U c r k := (k0 == k)%:R * a c r; have /balance[U' [V' [UVW E]]] : realises A U V W.
  apply/(realises_spectrum pair) => r f; rewrite (eq_transform _ (Wab r)) transform_sum; apply: eq_bigr => c _.
  rewrite transformZ -VE mulrA; congr (_ * _); rewrite -[FK f k0]sum_kronecker mulr_sumr.
  by apply: eq_bigr => k _; rewrite cplxM cplx_nat; ring_atoms.
exists U', V'; split=> //; rewrite E (eq_bigr _ (fun c _ => Vb c)) -mulr_sumr sqrtrM ?ler0n // mulrACA.
congr (_ * (Num.sqrt _ * _)); apply: eq_bigr => c _; apply: eq_bigr => r _.
rewrite -[RHS](sum_kronecker k0 (fun _ => a c r ^+ 2)); apply: eq_bigr => k _.
by rewrite /U; case: eqP; rewrite ?mul1r // !mul0r expr0n.
Qed.

Lemma sdp_le_l2 (w : pixel -> F) v : (0 < K)%N -> sdp_value A (single w) v -> v <= 2%:R * sqrtn D * norm2 w.
Proof.
move=> K0 val.
have [|U [V [/(sdp_le_cost val) + E]]] := @factor_network 1 _ (single (single 1)) (single w) (single w) K0.
  by move=> r d; rewrite big_ord1 mul1r.
by rewrite E /sqnorm !big_ord1 expr1n sqrtr1 mul1r.
Qed.

(* Each complex channel becomes two real ones, as Re (u v) = Re u Re v - Im u Im v. *)
Lemma complex_network R (channel : finType) (U : channel -> 'I_R -> tap -> F[i]) V W :
    (forall r f, transform FD (W r) f = \sum_c times FK (U c r) f * times FD (V c) f) ->
  exists2 v, sdp_value A W v & v <= \sum_c (\sum_r csqnorm (U c r) + csqnorm (V c)).
Proof.
move=> E; pose U' (c : channel * bool) r k := if c.2 then re (U c.1 r k) else - im (U c.1 r k).
pose V' (c : channel * bool) m := if c.2 then re (V c.1 m) else im (V c.1 m).
have UVW : realises A U' V' W.
  move=> r d; have /(congr1 (@re F))/= -> :
      cplx (W r d) = \sum_c cplx (sqrtn D)^-1 * \sum_m \sum_(k | reads A m k d) U c r k * V c m.
    move: d; apply: (times_inj pair) => f; rewrite [LHS]E times_sum.
    by apply: eq_bigr => c _; rewrite (times_layer pair).
  rewrite -mulr_sumr -/(re _) reZ re_sum /predictor sum_pair; congr (_ * _); apply: eq_bigr => c _.
  rewrite big_bool /= -big_split re_sum; apply: eq_bigr => m _.
  by rewrite /= -big_split re_sum; apply: eq_bigr => k _; rewrite reM /U' /V' /= mulNr.
have [v val] := sdp_value_exists UVW; exists v => //; apply: le_trans (sdp_le_cost val UVW) _.
rewrite /cost !sum_pair -big_split; apply: ler_sum => c _; rewrite /= !big_bool /= -!big_split lerD2r.
by apply: ler_sum => r _; rewrite /= -big_split; apply: ler_sum => k _; rewrite /U' /= sqrrN.
Qed.

(* One complex channel for each frequency, matched to it. *)
Lemma sdp_le_l1 R (W : 'I_R -> _) :
  (0 < K)%N -> exists2 v, sdp_value A W v & v <= 2%:R * Num.sqrt (D%:R / K%:R) * norm21 FD W.
Proof.
rewrite -(ltr0n F) => K0; set s := Num.sqrt _; have s0 : 0 < s by rewrite sqrtr_gt0 divr_gt0.
have row f : csqnorm (FK f) = s ^- 2 by rewrite (pair_row pair) sqr_sqrtr ?invf_div // ltW ?divr_gt0.
pose N f := cnorm2 (fun r => transform FD (W r) f); pose b f := Num.sqrt (s * N f).
have b2 f : b f ^+ 2 = s * N f by rewrite sqr_sqrtr // mulr_ge0 ?sqrtr_ge0.
pose U f r k := cplx (s ^+ 2 / b f) * transform FD (W r) f * conj (FK f k).
pose V f m := cplx (b f) * conj (FD f m).
have [r f|v val le] := @complex_network _ _ U V W.
  rewrite (eq_bigr (fun g => (f == g)%:R * (times FK (U g r) f * cplx (b g)))) => [|g _]; last first.
    by rewrite (timesZ FD) [times FD _ f](dft_rows pair) mulrA mulrC.
  rewrite sum_kronecker timesZ -[times FK _ f]csqnorm_cdot row [_ * transform _ _ _]mulrC -!mulrA -!cplxM.
  have [b0|b0] := eqVneq (b f) 0; last first.
    by rewrite -[LHS]mulr1; congr (_ * cplx _); move: (b f) b0 => x x0; field; rewrite x0 gt_eqF.
  have /eqP := b2 f; rewrite b0 expr0n eq_sym mulf_eq0 gt_eqF //= -sqrf_eq0 sqr_cnorm2.
  by move=> /eqP/csqnorm_eq0->; rewrite mul0r.
exists v => //; apply: le_trans le _; rewrite mulr_sumr; apply: ler_sum => f _.
have conjs (I : finType) (x : I -> F[i]) : csqnorm (fun i => conj (x i)) = csqnorm x.
  by apply: eq_bigr => i _; rewrite abs2_conj.
have unit : csqnorm (FD f) = 1 by apply: cplx_inj; rewrite csqnorm_cdot [LHS](dft_rows pair) eqxx.
under eq_bigr do rewrite csqnormZ conjs row.
rewrite -mulr_suml -/(csqnorm _) !csqnormZ conjs unit !abs2_cplx -sqr_cnorm2 -/(N f) expr_div_n b2.
have [->|N0] := eqVneq (N f) 0; first by rewrite expr0n !(mulr0, mul0r) addr0.
by rewrite le_eqVlt; apply/orP; left; apply/eqP; move: (N f) N0 => x x0; field; rewrite x0 gt_eqF.
Qed.

Lemma sdp_value_full R (W : 'I_R -> _) : (0 < n)%N -> K = (n * D)%N -> sdp_value A W (2%:R / sqrtn n * norm21 FD W).
Proof.
move=> n0 KnD; have [|v val] := sdp_le_l1 W; first by rewrite KnD muln_gt0 n0 (dft_pixels pair).
rewrite KnD natrM invfM mulrCA divff ?gt_eqF // mulr1 sqrtrV ?ler0n // => le.
by rewrite -(@le_anti _ _ v (_ * _)) // le sdp_ge_l1.
Qed.
End Spectrum.

Lemma sqrtn1 (F : rcfType) : sqrtn 1 = 1 :> F. Proof. exact: sqrtr1. Qed.

Section FullKernel.
Variables (F : rcfType) (pixel : finType) (A : architecture pixel pixel pixel) (FD : pixel -> pixel -> F[i]).
Variables (R : nat) (W : 'I_R -> pixel -> F).
Hypothesis pair : fourier_pair A FD FD 1.
Let N f := cnorm2 (fun r => transform FD (W r) f).

Lemma full_kernel_value : sdp_value A W (2%:R * norm21 FD W).
Proof. by have := sdp_value_full pair W isT (esym (mul1n _)); rewrite sqrtn1 divr1. Qed.

Lemma full_kernel_network : exists (U : 'I_R -> pixel -> F) V,
  [/\ forall r f, transform FD (U r) f = transform FD (W r) f / cplx (Num.sqrt (N f)),
      forall f, transform FD V f = cplx (Num.sqrt (N f)),
      realises A (single U) (single V) W & cost (single U) (single V) = 2%:R * norm21 FD W].
Proof.
have even f g : mirrors FD f g -> N g = N f.
  by move=> fg; congr Num.sqrt; apply: eq_bigr => r _; rewrite (transform_mirror _ fg) abs2_conj.
have /fin_all_exists[U UE] r : exists u, transform FD u =1 fun f => transform FD (W r) f / cplx (Num.sqrt (N f)).
  by apply: (divide_spectrum pair) => f g /even->; rewrite conj_cplx.
have [V VE] : exists v, transform FD v =1 fun f => cplx (Num.sqrt (N f)).
  by eexists; apply: (real_spectrum pair) => f g /even->; rewrite conj_cplx.
have root f : Num.sqrt (N f) ^+ 2 = N f by rewrite sqr_sqrtr ?sqrtr_ge0.
exists U, V; split=> //.
  apply/(realises_spectrum pair) => r f; rewrite big_ord1 UE VE.
  have [N0|N0] := eqVneq (N f) 0; last by rewrite divfK // cplx_eq0 -sqrf_eq0 root.
  by move/eqP: N0; rewrite -sqrf_eq0 sqr_cnorm2 => /eqP/csqnorm_eq0->; rewrite !mul0r.
rewrite /cost !big_ord1 mulr_natl mulr2n -(parseval pair) -(eq_bigr _ (fun r _ => parseval pair (U r))) exchange_big.
congr (_ + _); apply: eq_bigr => f _; last by rewrite VE abs2_cplx root.
under eq_bigr do rewrite UE abs2M abs2V abs2_cplx root.
rewrite -mulr_suml -/(csqnorm _) -sqr_cnorm2 -/(N f).
by have [->|N0] := eqVneq (N f) 0; rewrite ?invr0 ?mulr0 // expr2 mulfK.
Qed.
End FullKernel.
