(* Kernels with two taps (Lemma 15).
     two_tap_power    |u^[d]|^2 = |u|^2 (1 + alpha cos (2 pi d / D)) / D, for alpha = 2 u_0 u_1 / |u|^2
     weighted_ge      each alpha in (-1, 1) gives a network
     weighted_le      the alpha of a network may be -1 or 1, but a multiple of it loses little *)
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp poly complex ring.
From Convcost Require Import Definitions ClosedForms Compat Atoms Sums Networks Realising Complex Fourier Spectrum.
From Convcost Require Import Examples.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section TwoTaps.
Variables (F : rcfType) (D : nat) (z : F[i]) (w : 'I_D -> F).
Hypothesis prim : D.-primitive_root z.
Let pair := circular_pair_any prim 2.
Let D0 : 0 < D%:R :> F. Proof. by rewrite ltr0n (prim_order_gt0 prim). Qed.

Let gain (alpha : F) (d : nat) := 1 + alpha * re (z ^+ d).
Let weighted alpha := \sum_(d < D) abs2 (hat z D w d) / gain alpha d.

Lemma gain_ge alpha d : 1 - `|alpha| <= gain alpha d.
Proof.
rewrite lerD2l lerNl; apply: le_trans (ler_norm _) _; rewrite normrN normrM ler_piMr //.
by apply: le_of_sqr; rewrite // expr1n real_normK ?num_real // -(unity_abs2 prim d) lerDl sqr_ge0.
Qed.

Lemma gain_gt0 alpha d : `|alpha| < 1 -> 0 < gain alpha d.
Proof. by rewrite -subr_gt0 => /lt_le_trans; apply; apply: gain_ge. Qed.

Lemma two_tap_power (u : 'I_2 -> F) alpha d : sqnorm u * alpha = 2%:R * u (0 `of 2) * u (1 `of 2) ->
  abs2 (hat z D u d) = sqnorm u / D%:R * gain alpha d.
Proof.
move=> E; rewrite /hat /transform /times sum2 /fourier -!mulrA -mulrDr abs2M abs2_cplx exprVn sqr_sqrtn.
rewrite mulrCA muln0 muln1 mul1r [z ^+ d * _]mulrC; congr (_ * _); rewrite mulrDr mulr1 mulrA E /sqnorm sum2.
have -> : u (1 `of 2) ^+ 2 = u (1 `of 2) ^+ 2 * abs2 (z ^+ d) by rewrite (unity_abs2 prim) mulr1.
by rewrite /abs2 reD imD reZ imZ /=; ring_atoms.
Qed.

Lemma weighted_ge v alpha : regulariser 2 1 w v -> `|alpha| < 1 -> v <= 2%:R * Num.sqrt (D%:R * weighted alpha).
Proof.
move=> [_ least] small; pose a := Num.sqrt (1 + alpha); pose b := Num.sqrt (1 - alpha).
have /andP[lo hi] : -1 <= alpha <= 1 by rewrite -ler_norml ltW.
have [a2 b2] : a ^+ 2 = 1 + alpha /\ b ^+ 2 = 1 - alpha by rewrite !sqr_sqrtr ?subr_ge0 // -lerBlDl sub0r.
pose u (k : 'I_2) := (if k == ord0 then a + b else a - b) / 2%:R.
have u1 : sqnorm u = 1.
  by transitivity ((a ^+ 2 + b ^+ 2) / 2%:R); [rewrite /sqnorm sum2 /u /= | rewrite a2 b2]; field.
have power d : abs2 (hat z D u d) = D%:R^-1 * gain alpha d.
  rewrite (@two_tap_power _ alpha) u1 ?mul1r //.
  by transitivity ((a ^+ 2 - b ^+ 2) / 2%:R); [rewrite a2 b2 | rewrite /u /=]; field.
have [f g fg|x xE] := @divide_spectrum _ _ _ _ _ _ _ pair (hat z D u) w.
  by rewrite conj_sum; apply: eq_bigr => k _; rewrite conjM conj_cplx (pair_mirror pair _ fg).
have /balance[U [V [/least le E]]] : realises (circular D 2) (single (single u)) (single x) (single w).
  apply/(realises_spectrum pair) => r f; rewrite big_ord1 xE mulrC divfK // -abs2_eq0 power.
  by rewrite mulf_neq0 ?invr_eq0 ?lt0r_neq0 ?gain_gt0.
apply: le_trans le _; rewrite E !big_ord1 u1 sqrtr1 mulr1 ler_wpM2l ?ler0n // ler_wsqrtr // -(parseval pair) mulr_sumr.
by apply: ler_sum => d _; rewrite xE abs2M abs2V power invfM invrK mulrCA.
Qed.

Lemma weighted_le v : regulariser 2 1 w v -> exists2 alpha, `|alpha| <= 1 &
  forall theta, 0 < theta -> theta < 1 -> theta * weighted (theta * alpha) <= (v / 2%:R) ^+ 2 / D%:R.
Proof.
case=> [[U [V [/(realises_spectrum pair) UVw]]]]; rewrite /cost !big_ord1 => <- _.
set u := U ord0 ord0; set x := V ord0; pose alpha := 2%:R * u (0 `of 2) * u (1 `of 2) / sqnorm u.
have E : sqnorm u * alpha = 2%:R * u (0 `of 2) * u (1 `of 2).
  by have [u0|u0] := eqVneq (sqnorm u) 0; [rewrite u0 (sqnorm_eq0 u0) mulr0 !mul0r | rewrite mulrC divfK].
have bounded : `|alpha| <= 1.
  have [u0|u0] := eqVneq (sqnorm u) 0; first by rewrite /alpha u0 invr0 mulr0 normr0.
  rewrite normf_div (ger0_norm (sqnorm_ge0 u)) ler_pdivrMr ?lt_def ?u0 ?sqnorm_ge0 // mul1r !normrM normr_nat.
  by apply: le_trans (am_gm _ _) _; rewrite !real_normK ?num_real // /sqnorm sum2.
exists alpha => // theta t0 t1; apply: (@le_trans _ _ (sqnorm u / D%:R * sqnorm x)); last first.
  rewrite mulrAC ler_wpM2r ?invr_ge0 ?ler0n //.
  by apply: (le_by (sqr_ge0 ((sqnorm u - sqnorm x) / 2%:R))); move: (sqnorm u) (sqnorm x) => a b; field.
rewrite -(parseval pair x) [X in X <= _]mulr_sumr [X in _ <= X]mulr_sumr; apply: ler_sum => d _.
rewrite [hat _ _ _ _](UVw ord0) big_ord1 abs2M (two_tap_power d E) mulrA ler_pdivrMr; last first.
  by rewrite gain_gt0 // normrM gtr0_norm // (le_lt_trans _ t1) // ler_piMr // ltW.
rewrite [_ * gain _ _ * _]mulrAC mulrCA ler_wpM2l ?mulr_ge0 ?sqnorm_ge0 ?invr_ge0 ?ler0n ?abs2_ge0 //.
by rewrite mulrDr mulr1 mulrA lerD2r ltW.
Qed.
End TwoTaps.

Lemma le_of_multiples (F : rcfType) (l t : F) :
  0 <= t -> (forall theta, 0 < theta -> theta < 1 -> theta * l <= t) -> l <= t.
Proof.
move=> t0 le; case: leP => // tl; have l0 := le_lt_trans t0 tl; have [lo hi] := midf_lt tl.
have := le ((t + l) / 2%:R / l); rewrite divr_gt0 ?(le_lt_trans t0 lo) // ltr_pdivrMr // mul1r hi.
by rewrite divfK ?lt0r_neq0 // leNgt lo => /(_ isT isT).
Qed.

Theorem lemma_15_proof : lemma_15.
Proof.
move=> F D z w prim _; have [v [/sdp_value_ge0 v0 least]] := @tight_circular _ 1 1 _ 2 (single w) isT isT.
have D0 : 0 < D%:R :> F by rewrite ltr0n (prim_order_gt0 prim).
have half0 : 0 <= v / 2%:R by rewrite divr_ge0 ?ler0n.
exists ((v / 2%:R) ^+ 2 / D%:R); split; last first.
  rewrite -mulrA -sqrtrM ?ler0n // [D%:R * _]mulrC divfK ?lt0r_neq0 // sqrtr_sqr ger0_norm //.
  by rewrite mulrC divfK ?pnatr_eq0.
split=> [alpha|l lower].
  rewrite -ltr_norml => small; have := weighted_ge prim least small; set g := \sum_d _.
  have g0 : 0 <= D%:R * g.
    by rewrite mulr_ge0 ?ler0n // sumr_ge0 // => d _; rewrite divr_ge0 ?abs2_ge0 // ltW ?(gain_gt0 prim).
  rewrite -ler_pdivrMl ?ltr0n // mulrC => le.
  by rewrite ler_pdivrMr // [g * _]mulrC -(sqr_sqrtr g0) !expr2 ler_pM.
have [alpha bounded le] := weighted_le prim least; apply: le_of_multiples => [|theta t0 t1].
  by rewrite divr_ge0 ?sqr_ge0 ?ler0n.
apply: le_trans (le _ t0 t1); rewrite ler_pM2l //; apply: lower.
by rewrite -ltr_norml normrM gtr0_norm // (le_lt_trans _ t1) // ler_piMr // ltW.
Qed.
