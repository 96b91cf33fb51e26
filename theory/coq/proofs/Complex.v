(* The algebra of cplx, re, im, conj, abs2 and abs, and of finite complex vectors.
     cplx*, conj*, re*, im*, abs2*, abs*   how each commutes with the field operations and with sums
     csqnorm_cdot, complex_cauchy          |x|^2 = <x, x>, and the Cauchy-Schwarz inequality
     primitive_root_exists, unity_conj     roots of unity *)
From mathcomp Require Import all_ssreflect ssralg ssrnum poly cyclic separable cyclotomic complex ring.
From Convcost Require Import Definitions Compat Atoms.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Complex.
Variable F : rcfType.
Implicit Types (x y : F[i]) (a b : F).

Lemma complex_eq x y : re x = re y -> im x = im y -> x = y.
Proof. by case: x y => [a b] [c d] /= -> ->. Qed.

Lemma reD x y : re (x + y) = re x + re y. Proof. by case: x y => [a b] [c d]. Qed.
Lemma imD x y : im (x + y) = im x + im y. Proof. by case: x y => [a b] [c d]. Qed.
Lemma reN x : re (- x) = - re x. Proof. by case: x. Qed.
Lemma imN x : im (- x) = - im x. Proof. by case: x. Qed.
Lemma reM x y : re (x * y) = re x * re y - im x * im y. Proof. by case: x y => [a b] [c d]. Qed.
Lemma imM x y : im (x * y) = re x * im y + im x * re y. Proof. by case: x y => [a b] [c d]. Qed.
Lemma reZ a x : re (cplx a * x) = a * re x. Proof. by rewrite reM /= mul0r subr0. Qed.
Lemma imZ a x : im (cplx a * x) = a * im x. Proof. by rewrite imM /= mul0r addr0. Qed.

Lemma re_sum I r (P : pred I) (x : I -> F[i]) : re (\sum_(i <- r | P i) x i) = \sum_(i <- r | P i) re (x i).
Proof. exact: (big_morph _ reD). Qed.
Lemma im_sum I r (P : pred I) (x : I -> F[i]) : im (\sum_(i <- r | P i) x i) = \sum_(i <- r | P i) im (x i).
Proof. exact: (big_morph _ imD). Qed.

Lemma cplxE a : cplx a = (a%:C)%C. Proof. by []. Qed.
Lemma cplx_inj : injective (@cplx F). Proof. by move=> a b []. Qed.
Lemma cplx0 : cplx (0 : F) = 0. Proof. by []. Qed.
Lemma cplx1 : cplx (1 : F) = 1. Proof. by []. Qed.
Lemma cplxD a b : cplx (a + b) = cplx a + cplx b. Proof. by rewrite !cplxE rmorphD. Qed.
Lemma cplxN a : cplx (- a) = - cplx a. Proof. by rewrite !cplxE rmorphN. Qed.
Lemma cplxM a b : cplx (a * b) = cplx a * cplx b. Proof. by rewrite !cplxE rmorphM. Qed.
Lemma cplxV a : cplx a^-1 = (cplx a)^-1. Proof. by rewrite !cplxE fmorphV. Qed.
Lemma cplx_nat n : cplx (n%:R : F) = n%:R. Proof. by rewrite cplxE rmorph_nat. Qed.
Lemma cplx_eq0 a : (cplx a == 0) = (a == 0). Proof. by rewrite -cplx0 (inj_eq cplx_inj). Qed.
Lemma cplx_sum I r (P : pred I) (a : I -> F) : cplx (\sum_(i <- r | P i) a i) = \sum_(i <- r | P i) cplx (a i).
Proof. exact: (big_morph _ cplxD). Qed.

Lemma conjE x : conj x = x^*. Proof. by case: x. Qed.
Lemma conjK x : conj (conj x) = x. Proof. by rewrite !conjE conjCK. Qed.
Lemma conj0 : conj (0 : F[i]) = 0. Proof. by rewrite conjE rmorph0. Qed.
Lemma conjD x y : conj (x + y) = conj x + conj y. Proof. by rewrite !conjE rmorphD. Qed.
Lemma conjN x : conj (- x) = - conj x. Proof. by rewrite !conjE rmorphN. Qed.
Lemma conjM x y : conj (x * y) = conj x * conj y. Proof. by rewrite !conjE rmorphM. Qed.
Lemma conjV x : conj x^-1 = (conj x)^-1. Proof. by rewrite !conjE fmorphV. Qed.
Lemma conj_nat n : conj (n%:R : F[i]) = n%:R. Proof. by rewrite conjE rmorph_nat. Qed.
Lemma conj_cplx a : conj (cplx a) = cplx a. Proof. by rewrite /conj /= oppr0. Qed.
Lemma conjX x n : conj (x ^+ n) = conj x ^+ n.
Proof. by elim: n => [|n IH]; [exact: (conj_nat 1) | rewrite !exprS conjM IH]. Qed.
Lemma conj_sum I r (P : pred I) (x : I -> F[i]) : conj (\sum_(i <- r | P i) x i) = \sum_(i <- r | P i) conj (x i).
Proof. exact: (big_morph _ conjD conj0). Qed.

Lemma conj_fixed x : conj x = x -> cplx (re x) = x.
Proof. by case: x => a b [] /eqP; rewrite eq_sym -addr_eq0 -mulr2n mulrn_eq0 /= => /eqP->. Qed.

Lemma mul_conj x : x * conj x = cplx (abs2 x).
Proof. by apply: complex_eq; rewrite ?reM ?imM /= /abs2; ring. Qed.

Lemma abs2_ge0 x : 0 <= abs2 x. Proof. by rewrite addr_ge0 ?sqr_ge0. Qed.
Lemma abs2_cplx a : abs2 (cplx a) = a ^+ 2. Proof. by rewrite /abs2 /= expr0n addr0. Qed.
Lemma abs20 : abs2 (0 : F[i]) = 0. Proof. by rewrite (abs2_cplx 0) expr0n. Qed.
Lemma abs2_conj x : abs2 (conj x) = abs2 x. Proof. by rewrite /abs2 /= sqrrN. Qed.
Lemma abs2M x y : abs2 (x * y) = abs2 x * abs2 y. Proof. by rewrite /abs2 reM imM; ring. Qed.
Lemma abs2V x : abs2 x^-1 = (abs2 x)^-1.
Proof. by apply: cplx_inj; rewrite cplxV -!mul_conj conjV invfM. Qed.
Lemma abs2_eq0 x : (abs2 x == 0) = (x == 0).
Proof. by rewrite -cplx_eq0 -mul_conj conjE mul_conjC_eq0. Qed.

Lemma abs_ge0 x : 0 <= abs x. Proof. exact: sqrtr_ge0. Qed.
Lemma sqr_abs x : abs x ^+ 2 = abs2 x. Proof. by rewrite sqr_sqrtr ?abs2_ge0. Qed.
Lemma abs_cplx a : abs (cplx a) = `|a|. Proof. by rewrite /abs abs2_cplx sqrtr_sqr. Qed.
Lemma abs_conj x : abs (conj x) = abs x. Proof. by rewrite /abs abs2_conj. Qed.
Lemma absM x y : abs (x * y) = abs x * abs y. Proof. by rewrite /abs abs2M sqrtrM ?abs2_ge0. Qed.
Lemma abs_eq0 x : (abs x == 0) = (x == 0). Proof. by rewrite -sqrf_eq0 sqr_abs abs2_eq0. Qed.
Lemma cplx_abs x : cplx (abs x) = `|x|. Proof. by rewrite normc_def. Qed.

Lemma re_le_abs x : re x <= abs x.
Proof. by apply: le_trans (ler_norm _) _; rewrite -sqrtr_sqr ler_wsqrtr // lerDl sqr_ge0. Qed.

(* 2 Re (x y) <= |x|^2 + |y|^2 *)
Lemma re_mul_le x y : 2%:R * re (x * y) <= abs2 x + abs2 y.
Proof.
rewrite -subr_ge0 (_ : _ - _ = (re x - re y) ^+ 2 + (im x + im y) ^+ 2) ?addr_ge0 ?sqr_ge0 //.
by rewrite reM /abs2; ring.
Qed.

Section Vectors.
Variable I : finType.
Implicit Types u v : I -> F[i].

Lemma csqnorm_ge0 u : 0 <= csqnorm u. Proof. by apply: sumr_ge0 => i _; apply: abs2_ge0. Qed.
Lemma cnorm1_ge0 u : 0 <= cnorm1 u. Proof. by apply: sumr_ge0 => i _; apply: abs_ge0. Qed.
Lemma sqr_cnorm2 u : cnorm2 u ^+ 2 = csqnorm u. Proof. by rewrite sqr_sqrtr ?csqnorm_ge0. Qed.
Lemma eq_csqnorm u v : u =1 v -> csqnorm u = csqnorm v. Proof. by move=> E; apply: eq_bigr => i _; rewrite E. Qed.

Lemma csqnorm_cdot u : cplx (csqnorm u) = cdot u u.
Proof. by rewrite cplx_sum; apply: eq_bigr => i _; rewrite mul_conj. Qed.

Lemma csqnorm_cplx (a : I -> F) : csqnorm (fun i => cplx (a i)) = sqnorm a.
Proof. by apply: eq_bigr => i _; rewrite abs2_cplx. Qed.

Lemma csqnormZ x u : csqnorm (fun i => x * u i) = abs2 x * csqnorm u.
Proof. by rewrite mulr_sumr; apply: eq_bigr => i _; rewrite abs2M. Qed.

Lemma csqnorm_eq0 u : csqnorm u = 0 -> forall i, u i = 0.
Proof. by move=> u0 i; apply/eqP; rewrite -abs2_eq0 (psumr_eq0P _ u0) // => j _; apply: abs2_ge0. Qed.

Lemma complex_cauchy u v : abs2 (\sum_i u i * v i) <= csqnorm u * csqnorm v.
Proof.
have [v0|v0] := eqVneq (csqnorm v) 0.
  by rewrite v0 mulr0 big1 ?abs20 // => i _; rewrite (csqnorm_eq0 v0) mulr0.
set s := \sum_i _; set n := csqnorm v; have n0 : 0 < n by rewrite lt_def v0 csqnorm_ge0.
have : \sum_i 2%:R * re (cplx n * u i * (conj s * v i))
       <= csqnorm (fun i => cplx n * u i) + csqnorm (fun i => conj s * v i).
  by rewrite -big_split; apply: ler_sum => i _; apply: re_mul_le.
rewrite !csqnormZ -mulr_sumr -re_sum (eq_bigr _ (fun i _ => mulrACA _ _ _ _)) -mulr_sumr -/s -/n.
rewrite -mulrA [_ * s]mulrC mul_conj reZ /= abs2_conj abs2_cplx mulr_natl mulr2n [_ * n]mulrC lerD2r.
by rewrite expr2 -mulrA ler_pM2l // mulrC.
Qed.
End Vectors.

Lemma primitive_root_exists n : (0 < n)%N -> exists z : F[i], n.-primitive_root z.
Proof.
move=> n0; have [r] := closed_field_poly_normal ('X^n - 1 : {poly F[i]}).
rewrite (monicP (monic_Xn_sub_1 _ n0)) scale1r => E.
have /hasP[z _ prim] : has n.-primitive_root r; last by exists z.
apply: has_prim_root => //.
- by apply/allP => z; rewrite -root_prod_XsubC -E.
- by rewrite -separable_prod_XsubC -E separable_Xn_sub_1 // pnatr_eq0 -lt0n.
- by rewrite -ltnS -(size_prod_XsubC r id) -E size_Xn_sub_1.
Qed.

Lemma unity_abs2 n x : n.-primitive_root x -> forall k, abs2 (x ^+ k) = 1.
Proof.
move=> prim k; have x1 : `|x| = 1.
  by apply/eqP; rewrite -(pexpr_eq1 (prim_order_gt0 prim)) // -normrX prim_expr_order // normr1.
by apply: cplx_inj; rewrite -mul_conj conjE -normCK normrX x1 !expr1n.
Qed.

Lemma unity_conj n x : n.-primitive_root x -> forall k, x ^+ k * conj (x ^+ k) = 1.
Proof. by move=> prim k; rewrite mul_conj (unity_abs2 prim). Qed.

End Complex.
