(* The roots of Q (Appendix A.1.4 to A.1.7).
   Over any complex field:
     reciprocal n p q   q(x) = x^n p(1/x) at every x <> 0; reversed p is such a q
     mu_reciprocal      z is a root of x^n p(1/x) as often as 1/z is of p
     mu_conj            conjugation keeps multiplicities
     mu_sum_squares     on the unit circle, a zero of |a|^2 + |b|^2 has twice its order in gcd(a, b)
     same_roots         polynomials with the same multiplicities are proportional
   For Q:
     complexify p                       p with complex coefficients, written p^c
     one_side_exists, one_side_factor   the monic p of Appendix A.1.5, and its gamma
   Statements proved: p1, p2, p3, lemma_14, a17_gamma_positive, lemma_13. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum poly polydiv complex polyorder ring zify.
From Convcost Require Import Definitions Polynomials Compat Atoms Sums Complex Lags Tightness.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Reciprocal.
Variable C : numClosedFieldType.
Implicit Types (p q a b : {poly C}) (x z : C).

Definition reciprocal n p q := forall x, x != 0 -> q.[x] = x ^+ n * p.[x^-1].
Definition reversed p : {poly C} := \sum_(i < size p) p`_i *: 'X^((size p).-1 - i).
Definition conj_poly p : {poly C} := map_poly (fun x => x^*) p.

Lemma eq_poly_nonzero p q : (forall x, x != 0 -> p.[x] = q.[x]) -> p = q.
Proof.
move=> pq; apply/eqP; rewrite -subr_eq0; apply/eqP.
apply: (@roots_geq_poly_eq0 _ _ [seq i.+1%:R | i <- iota 0 (size (p - q))]); last by rewrite size_map size_iota.
  by apply/allP => _ /mapP[i _ ->]; rewrite rootE hornerD hornerN pq ?subrr ?pnatr_eq0.
by rewrite map_inj_uniq ?iota_uniq // => i j /eqP; rewrite eqr_nat => /eqP[].
Qed.

Lemma reciprocal_sum n m (c : 'I_m -> C) :
  (m <= n.+1)%N -> reciprocal n (\sum_i c i *: 'X^i) (\sum_i c i *: 'X^(n - i)).
Proof.
move=> mn x x0; rewrite !horner_sum mulr_sumr; apply: eq_bigr => i _.
by rewrite !hornerZ !hornerXn exprB ?unitfE ?exprVn 1?mulrCA // -ltnS (leq_trans _ mn).
Qed.

Lemma reversedP p : reciprocal (size p).-1 p (reversed p).
Proof. by rewrite -{2}[p]coefK poly_def; apply: reciprocal_sum; apply: leqSpred. Qed.

Lemma reversed_at0 p : (reversed p).[0] = lead_coef p.
Proof.
rewrite /reversed lead_coefE horner_sum; case E: (size p) => [|n]; first by rewrite big_ord0 nth_default ?E.
rewrite big_ord_recr /= subnn hornerZ hornerXn mulr1 big1 ?add0r // => i _.
by rewrite hornerZ hornerXn expr0n subn_eq0 leqNgt ltn_ord mulr0.
Qed.

Lemma mu_factored i m z p q : z != 0 -> q.[z] != 0 ->
  (forall x, x != 0 -> x ^+ i * p.[x] = (x - z) ^+ m * q.[x]) -> \mu_z p = m.
Proof.
move=> z0 qz E; have {}E : 'X^i * p = q * ('X - z%:P) ^+ m.
  by apply: eq_poly_nonzero => x x0; rewrite !hornerM hornerXn horner_exp hornerXsubC E // mulrC.
rewrite -(@cofactor_XsubC_mu _ z q m) // -E mu_mul.
  by rewrite (@muNroot _ 'X^i) // rootE hornerXn expf_neq0.
by rewrite E mulf_neq0 ?expf_neq0 ?polyXsubC_eq0 //; apply: contraNneq qz => ->; rewrite horner0.
Qed.

Lemma mu_reciprocal n p q z : reciprocal n p q -> p != 0 -> z != 0 -> \mu_z q = \mu_(z^-1) p.
Proof.
move=> pq p0 z0; have [r rz] := mu_spec z^-1 p0; move: (\mu__ p) => m E.
apply: (@mu_factored ((size r).-1 + m) _ _ _ ((- z^-1) ^+ m *: ('X^n * reversed r))) => // [|x x0].
  by rewrite hornerZ hornerM hornerXn reversedP // !mulf_neq0 ?expf_neq0 ?oppr_eq0 ?invr_eq0.
rewrite pq // E hornerZ !hornerM hornerXn reversedP // horner_exp hornerXsubC [RHS]mulrA -exprMn.
have -> : (x - z) * - z^-1 = x * (x^-1 - z^-1) by field; rewrite x0 z0.
by rewrite (exprMn _ x) exprD; ring_atoms.
Qed.

Lemma horner_conj p x : (conj_poly p).[x^*] = p.[x]^*.
Proof. exact: horner_map. Qed.

Lemma horner_conj_factor p z m x : (conj_poly (p * ('X - z%:P) ^+ m)).[x] = (conj_poly p).[x] * (x - z^*) ^+ m.
Proof.
elim: m => [|m IH]; first by rewrite !expr0 !mulr1.
by rewrite !exprSr !mulrA -IH -[x]conjCK !horner_conj hornerM hornerXsubC -rmorphB -rmorphM.
Qed.

Lemma mu_conj p z : p != 0 -> \mu_(z^*) (conj_poly p) = \mu_z p.
Proof.
move=> p0; have [r rz] := mu_spec z p0; move: (\mu__ p) => m ->.
rewrite -[RHS](@cofactor_XsubC_mu _ z^* (conj_poly r)); last by rewrite rootE horner_conj conjC_eq0.
by congr (\mu__ _); apply: eq_poly_nonzero => x _; rewrite horner_conj_factor hornerM horner_exp hornerXsubC.
Qed.

Lemma mu_sum_squares n a b q z : `|z| = 1 -> gcdp a b != 0 ->
    (forall x, x != 0 -> q.[x] = x ^+ n * (a.[x] * (conj_poly a).[x^-1] + b.[x] * (conj_poly b).[x^-1])) ->
  \mu_z q = (2 * \mu_z (gcdp a b))%N.
Proof.
move=> z1 g0; have z0 : z != 0 by rewrite -normr_eq0 z1 oner_eq0.
have zV : z^-1 = z^* by rewrite invC_norm z1 expr1n invr1 mul1r.
move: (root_mu (gcdp a b) z) (root_muN z g0); move: (\mu__ (gcdp a b)) => m.
rewrite !dvdp_gcd => /andP[/dvdpP[a1 ->] /dvdpP[b1 ->]].
rewrite exprS !dvdp_mul2r ?expf_neq0 ?polyXsubC_eq0 // !dvdp_XsubCl => ab1 E.
pose i := (size (conj_poly a1)).-1; pose j := (size (conj_poly b1)).-1.
pose s := 'X^j * a1 * reversed (conj_poly a1) + 'X^i * b1 * reversed (conj_poly b1).
have sE x : x != 0 -> s.[x] = x ^+ (i + j) * (a1.[x] * (conj_poly a1).[x^-1] + b1.[x] * (conj_poly b1).[x^-1]).
  by move=> x0; rewrite hornerD !hornerM !hornerXn !reversedP // exprD -/i -/j; ring_atoms.
apply: (@mu_factored (i + j + m) _ _ _ ((- z^-1) ^+ m *: ('X^n * s))) => // [|x x0].
  rewrite hornerZ hornerM hornerXn sE // !mulf_neq0 ?expf_neq0 ?oppr_eq0 ?invr_eq0 // zV !horner_conj.
  by rewrite paddr_eq0 ?mul_conjC_ge0 // !mul_conjC_eq0 ab1.
rewrite E // !horner_conj_factor hornerZ !hornerM hornerXn sE // horner_exp hornerXsubC -zV mul2n -addnn.
rewrite (exprD (x - z)) -[RHS]mulrA [X in _ = _ * X]mulrA -exprMn.
have -> : (x - z) * - z^-1 = x * (x^-1 - z^-1) by field; rewrite x0 z0.
by rewrite (exprMn _ x) exprD; ring_atoms.
Qed.

Lemma same_roots p q : p != 0 -> q != 0 -> (forall z, \mu_z p = \mu_z q) -> exists c, p = c *: q.
Proof.
have [n] := ubnP (size q); elim: n p q => // n IH p q qn p0 q0 pq.
have roots z : root p z = root q z by rewrite -!mu_gt0 // pq.
have [q1|/closed_rootP[z qz]] := eqVneq (size q) 1%N.
  have /size_poly1P[c _ ->] : size p == 1%N.
    by apply: contraTT (introT eqP q1) => /closed_rootP[z pz]; apply/closed_rootP; exists z; rewrite -roots.
  by have /eqP/size_poly1P[d d0 ->] := q1; exists (c / d); rewrite -mul_polyC -polyCM divfK.
have /factor_theorem[p1 Ep] : root p z by rewrite roots.
have /factor_theorem[q1 Eq] := qz; rewrite Ep Eq in qn p0 q0 pq *.
move: (p0) (q0); rewrite !mulf_eq0 !negb_or => /andP[p10 _] /andP[q10 _].
have [|x|c ->] := IH p1 q1 _ p10 q10; last by exists c; rewrite scalerAl.
  by move: qn; rewrite size_Mmonic ?monicXsubC // size_XsubC addn2.
by have := pq x; rewrite !mu_mul // => /addIn.
Qed.

End Reciprocal.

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
rewrite -complexify_eq0 in q0; apply: (same_roots q0 pr0) => x; rewrite (mu_mul _ pr0).
have [->|x0] := eqVneq x 0; first by rewrite (muNroot r0) addn0; apply/esym/at0.
by rewrite (mu_reciprocal (reversedP p^c) p0 x0); apply/esym/pairs.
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
