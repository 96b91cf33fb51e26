(* The roots of Q (Appendix A.1.4 to A.1.7).
     complexify                  a real polynomial, with complex coefficients
     P1, P2, P3 and Lemma 14
     one_side_exists, one_side_factor   the monic p of Appendix A.1.5, and its gamma; Lemma 13 *)
From mathcomp Require Import all_ssreflect all_algebra complex polyorder ring zify.
From Convcost Require Import Definitions Polynomials Compat Atoms Sums Complex Reciprocal Lags Tightness.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Roots.
Variable F : rcfType.
Implicit Types (p q : {poly F}) (x : F[i]).

Definition complexify p : {poly F[i]} := map_poly (real_complex F) p.
Local Notation "p ^c" := (complexify p) (at level 2, format "p ^c").

Lemma root_orderE x p : root_order x p = \mu_x p^c. Proof. by []. Qed.
Lemma complexify_eq0 p : (p^c == 0) = (p == 0). Proof. exact: map_poly_eq0. Qed.
Lemma complexifyD p q : (p + q)^c = p^c + q^c. Proof. exact: rmorphD. Qed.
Lemma complexifyM p q : (p * q)^c = p^c * q^c. Proof. exact: rmorphM. Qed.
Lemma complexifyZ c p : (c *: p)^c = cplx c *: p^c. Proof. exact: map_polyZ. Qed.
Lemma complexifyXn n : ('X^n)^c = 'X^n. Proof. exact: map_polyXn. Qed.
Lemma coef_complexify p n : p^c`_n = cplx p`_n. Proof. exact: coef_map. Qed.
Lemma complexify_inj : injective complexify. Proof. exact: map_poly_inj. Qed.

Lemma conj_complexify p : conj_poly p^c = p^c.
Proof. by apply/polyP => n; rewrite coef_map_id0 ?conjC0 // coef_complexify -conjE conj_cplx. Qed.

Lemma root_orderM x p q : p != 0 -> q != 0 -> root_order x (p * q) = (root_order x p + root_order x q)%N.
Proof. by move=> p0 q0; rewrite root_orderE complexifyM mu_mul // mulf_neq0 ?complexify_eq0. Qed.

Lemma root_order_gcd x p q : p != 0 -> q != 0 -> \mu_x (gcdp p^c q^c) = minn (root_order x p) (root_order x q).
Proof.
rewrite -!complexify_eq0 => p0 q0; have g0 : gcdp p^c q^c != 0 by rewrite gcdp_eq0 negb_and p0.
have le n : (n <= \mu_x (gcdp p^c q^c))%N = (n <= minn (root_order x p) (root_order x q))%N.
  by rewrite leq_min !root_orderE -!root_le_mu // dvdp_gcd.
by apply/eqP; rewrite eqn_leq le -le !leqnn.
Qed.

Section Kernels.
Variable K : nat.
Implicit Types a b c : 'I_K -> F.

Lemma flipped_reciprocal a : reciprocal (K - 1) (poly_of a)^c (flipped_poly a)^c.
Proof.
have E (n : 'I_K -> nat) : (\sum_k a k *: 'X^(n k))^c = \sum_k cplx (a k) *: 'X^(n k).
  by rewrite [LHS]rmorph_sum; apply: eq_bigr => k _; rewrite -complexifyXn -complexifyZ.
by rewrite !E; apply: reciprocal_sum; lia.
Qed.

Lemma horner_lag_poly a x : x != 0 -> (lag_poly a)^c.[x] = x ^+ (K - 1) * ((poly_of a)^c.[x] * (poly_of a)^c.[x^-1]).
Proof. by move=> x0; rewrite complexifyM hornerM flipped_reciprocal // mulrCA. Qed.

Lemma Q_reciprocal a b : reciprocal (2 * (K - 1)) (Qpoly a b)^c (Qpoly a b)^c.
Proof.
move=> x x0; rewrite complexifyD !hornerD !horner_lag_poly ?invr_eq0 // invrK -!mulrDr mul2n -addnn exprD exprVn.
by rewrite -mulrA mulVKf ?expf_neq0 //; ring_atoms.
Qed.

Lemma Q_taps a b : Qpoly a b != 0 -> (0 < K)%N.
Proof. by apply: contraNT; rewrite -size_poly_eq0; have [] := q_palindromic_proof a b; lia. Qed.

Lemma circle_order a b x : Qpoly a b != 0 -> abs x = 1 ->
  root_order x (Qpoly a b) = (2 * \mu_x (gcdp (poly_of a)^c (poly_of b)^c))%N.
Proof.
move=> Q0 x1; apply: (@mu_sum_squares _ (K - 1)) => [||y y0]; first by rewrite -cplx_abs x1.
  rewrite gcdp_eq0 !complexify_eq0; apply: contra Q0 => /andP[/eqP a0 /eqP b0].
  by rewrite /Qpoly /lag_poly a0 b0 !mul0r addr0.
by rewrite -/(_^c) !conj_complexify complexifyD hornerD !horner_lag_poly // mulrDr.
Qed.

Lemma one_side_exists c : lag_poly c != 0 -> exists p, takes_one_side p (lag_poly c).
Proof.
rewrite mulf_eq0 negb_or => /andP[p0 f0]; pose j := root_order 0 (flipped_poly c).
pose q := poly_of c * 'X^j; have X0 : 'X^j != 0 :> {poly F} by rewrite expf_neq0 ?polyX_eq0.
have l0 : lead_coef q != 0 by rewrite lead_coef_eq0 mulf_neq0.
have orderE x : root_order x ((lead_coef q)^-1 *: q) = (root_order x (poly_of c) + \mu_x 'X^j)%N.
  by rewrite root_orderE complexifyZ mu_mulC ?cplx_eq0 ?invr_eq0 // -root_orderE root_orderM // -complexifyXn.
exists ((lead_coef q)^-1 *: q); split=> [||x x0]; first by rewrite monicE lead_coefZ mulVf.
  by rewrite orderE root_orderM // -['X]subr0 mu_exp mu_XsubC mul1n.
rewrite !orderE root_orderM // !(@muNroot _ 'X^j) ?rootE ?hornerXn ?expf_neq0 ?invr_eq0 // !addn0 !root_orderE.
by rewrite (mu_reciprocal (flipped_reciprocal c)) ?complexify_eq0.
Qed.

Lemma one_side_roots p q : q != 0 -> takes_one_side p q -> exists g, q^c = g *: (p^c * reversed p^c).
Proof.
move=> q0 [/monic_neq0 p0 at0 pairs]; rewrite -complexify_eq0 in p0.
have r0 : ~~ root (reversed p^c) 0 by rewrite rootE reversed_at0 lead_coef_eq0.
have pr0 : p^c * reversed p^c != 0 by rewrite mulf_neq0 //; apply: contraNneq r0 => ->; rewrite root0.
apply: same_roots; rewrite ?complexify_eq0 // => x; rewrite mu_mul //.
have [->|x0] := eqVneq x 0; first by rewrite (muNroot r0) addn0.
by rewrite (mu_reciprocal (reversedP p^c)) // -!root_orderE pairs.
Qed.

Lemma one_side_size a b p : Qpoly a b != 0 -> takes_one_side p (Qpoly a b) -> (size p^c).-1 = (K - 1)%N.
Proof.
move=> Q0 /(one_side_roots Q0)[g E]; set n := (size _).-1; rewrite -complexify_eq0 in Q0.
have : 'X^(2 * n) * (Qpoly a b)^c = 'X^(2 * (K - 1)) * (Qpoly a b)^c.
  apply: eq_poly_nonzero => x x0; rewrite !hornerM !hornerXn [in LHS]Q_reciprocal // mulrCA; congr (_ * _).
  rewrite E 2!hornerZ 2!hornerM (reversedP _ x0) (reversedP _ (invr_neq0 x0)) invrK -/n mul2n -addnn exprD exprVn.
  by rewrite -[RHS]mulr1 -(divff (expf_neq0 n x0)); ring_atoms.
by move=> /(mulIf Q0) /(congr1 (fun r : {poly F[i]} => size r)); rewrite !size_polyXn; lia.
Qed.

Lemma one_side_factor a b p : Qpoly a b != 0 -> takes_one_side p (Qpoly a b) ->
  exists c gamma, [/\ p = poly_of c, lag_poly c = gamma *: Qpoly a b & 0 < gamma].
Proof.
move=> Q0 side; have [g E] := one_side_roots Q0 side; have nK := one_side_size Q0 side; pose c (k : 'I_K) := p`_k.
have K0 := Q_taps Q0.
have pc : p = poly_of c.
  rewrite /poly_of -(poly_def K (fun k => p`_k)); apply/polyP => k; rewrite coef_poly; case: ltnP => // Kk.
  by rewrite nth_default //; move: nK; rewrite size_map_poly; move: (size p) => n; lia.
have {}E : (Qpoly a b)^c = g *: (lag_poly c)^c.
  rewrite E; congr (_ *: _); apply: eq_poly_nonzero => x x0.
  by rewrite horner_lag_poly // hornerM reversedP // nK -pc mulrCA.
have c0 : 0 < sqnorm c.
  rewrite ltNge; case: side => /monic_neq0 p0 _ _; apply: contra p0 => /sqnorm_le0 c0.
  by rewrite pc; apply/eqP/big1 => k _; rewrite c0 scale0r.
pose s := (sqnorm a + sqnorm b) / sqnorm c; have {}E : Qpoly a b = s *: lag_poly c.
  apply: complexify_inj; rewrite complexifyZ E; congr (_ *: _).
  move/polyP/(_ (K - 1)%N): E; rewrite coefZ !coef_complexify coefD !lag_poly_centre cplxM cplxV => ->.
  by rewrite mulfK // cplx_eq0 gt_eqF.
have s0 : s != 0 by apply: contraNneq Q0 => s0; rewrite E s0 scale0r.
exists c, s^-1; rewrite E scalerK //; split=> //.
by rewrite invr_gt0 lt_def s0 divr_ge0 ?(addr_ge0 (sqnorm_ge0 a)) ?sqnorm_ge0.
Qed.
End Kernels.
End Roots.

Theorem p1_proof : p1.
Proof. by move=> F K a b x Q0; rewrite !root_orderE conjE -{1}conj_complexify mu_conj ?complexify_eq0. Qed.

Theorem p2_proof : p2.
Proof. by move=> F K a b x Q0 x0; rewrite !root_orderE [RHS](mu_reciprocal (Q_reciprocal a b)) ?complexify_eq0. Qed.

Theorem p3_proof : p3.
Proof. by move=> F K a b x Q0 x1; rewrite circle_order // mul2n odd_double. Qed.

Theorem lemma_14_proof : lemma_14.
Proof.
move=> F K a b x Q0 x1 /=; rewrite circle_order //; congr (2 * _)%N.
case: ifPn => [|a0]; first by rewrite -complexify_eq0 => /eqP->; rewrite gcd0p.
by case: ifPn => [|b0]; [rewrite -complexify_eq0 => /eqP->; rewrite gcdp0 | apply: root_order_gcd].
Qed.

Lemma merged_exists (F : rcfType) K (a b : 'I_K -> F) : (0 < K)%N ->
  exists c : 'I_K -> F, forall d, self_star (2 * K - 1) c d = self_star _ a d + self_star _ b d.
Proof. by move=> K0; apply: lemma_5_proof; lia. Qed.

Theorem a17_gamma_positive_proof : a17_gamma_positive.
Proof.
move=> F K a b Q0; split=> [|p]; last exact: one_side_factor.
by have [c /lag_poly_merge E] := merged_exists a b (Q_taps Q0); rewrite -E in Q0 *; apply: one_side_exists.
Qed.

Theorem lemma_13_proof : lemma_13.
Proof.
move=> F K a b K0 D merges; split=> [|p Q0 /(one_side_factor Q0)[c [g [-> E g0]]]]; first exact: merged_exists.
pose t := Num.sqrt g^-1; have scale n : \sum_k (t * c k) *: 'X^(n k) = t *: \sum_k c k *: 'X^(n k).
  by rewrite scaler_sumr; apply: eq_bigr => k _; rewrite scalerA.
exists (fun k => t * c k), t; split=> [|d]; first exact: scale.
rewrite !self_star_coef -mulrDl -coefD [lag_poly _]/lag_poly /poly_of /flipped_poly !scale -scalerAl -scalerAr.
by rewrite -/(lag_poly c) E !scalerA -expr2 sqr_sqrtr ?invr_ge0 ?ltW // mulVf ?gt_eqF // scale1r.
Qed.
