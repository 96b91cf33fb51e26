(* Reciprocal polynomials x^n p(1/x) over the complex numbers, and the multiplicities of their roots.
     reciprocal n p q  q(x) = x^n p(1/x) at every x <> 0
     reversed p        the coefficients of p in reverse order
     mu_reciprocal     z is a root of x^n p(1/x) as often as 1/z is of p
     mu_conj           conjugation keeps multiplicities
     mu_sum_squares    on the unit circle, a zero of |a|^2 + |b|^2 has twice its order in gcd(a, b)
     same_roots        polynomials with the same multiplicities are proportional *)
From mathcomp Require Import all_ssreflect all_algebra polyorder ring zify.
From Convcost Require Import Atoms.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.Theory GRing.Theory Num.Theory.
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
