(* Finite sums, norms and inner products of real vectors, and shifts of an index.
     sum_eq, sum_nat_eq         a sum over one index
     cauchy_schwarz, dot_le     the Cauchy-Schwarz inequality, squared and not
     am_gm                      2 |x| |y| <= |x|^2 + |y|^2
     shiftE, shiftK, unshiftK   (d + k) mod D and its inverse *)
From mathcomp Require Import all_ssreflect ssralg ssrnum ring.
From Convcost Require Import Definitions Compat.
Import Order.TTheory GRing.Theory Num.Theory.
Set Implicit Arguments.
Unset Strict Implicit.
Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Section Sums.
Variable F : rcfType.

Lemma sqrtn_ge0 n : 0 <= sqrtn n :> F.
Proof. exact: sqrtr_ge0. Qed.

Lemma sqrtn_gt0 n : (0 < n)%N -> 0 < sqrtn n :> F.
Proof. by rewrite sqrtr_gt0 ltr0n. Qed.

Lemma sqrtn_neq0 n : (0 < n)%N -> sqrtn n != 0 :> F.
Proof. by move/sqrtn_gt0/lt0r_neq0. Qed.

Lemma sqr_sqrtn n : sqrtn n ^+ 2 = n%:R :> F.
Proof. by rewrite sqr_sqrtr // ler0n. Qed.

Lemma sqrtnM m n : sqrtn (m * n) = sqrtn m * sqrtn n :> F.
Proof. by rewrite /sqrtn natrM sqrtrM // ler0n. Qed.

Lemma le_of_sqr (a b : F) : 0 <= b -> a ^+ 2 <= b ^+ 2 -> a <= b.
Proof.
move=> b0 ab; apply: le_trans (ler_norm a) _.
by rewrite -ler_sqr ?nnegrE // real_normK // num_real.
Qed.

Lemma le_by (a b c : F) : 0 <= c -> b - a = c -> a <= b.
Proof. by move=> c0 e; rewrite -subr_ge0 e. Qed.

Lemma am_gm (a b : F) : 2%:R * a * b <= a ^+ 2 + b ^+ 2.
Proof. by apply: (le_by (sqr_ge0 (a - b))); ring. Qed.

(* A quadratic that is never negative has no positive discriminant. *)
Lemma discriminant_le (a b c : F) :
  0 <= a -> (forall t, 0 <= a * t ^+ 2 + 2%:R * b * t + c) -> b ^+ 2 <= a * c.
Proof.
rewrite le0r => /orP[/eqP->|a0] H.
  have [->|b0] := eqVneq b 0; first by rewrite expr2 !mul0r.
  have := H (- (c + 1) / (2%:R * b)).
  by rewrite (_ : _ + c = -1) ?ler0N1 //; field; rewrite b0.
by apply: (le_by (mulr_ge0 (ltW a0) (H (- b / a)))); field; rewrite lt0r_neq0.
Qed.

Lemma sum_eq (V : zmodType) (I : finType) (j : I) (f : I -> V) : \sum_(i | j == i) f i = f j.
Proof. by apply: big_pred1 => i; rewrite eq_sym. Qed.

Lemma sum_nat_eq (V : zmodType) n (j : 'I_n) (f : 'I_n -> V) : \sum_(i < n | j == i :> nat) f i = f j.
Proof. exact: sum_eq. Qed.

Lemma sum_pair (V : zmodType) (I J : finType) (f : I * J -> V) : \sum_p f p = \sum_i \sum_j f (i, j).
Proof. by rewrite pair_bigA; apply: eq_bigr => -[]. Qed.

Lemma sum_delta (I : finType) (j : I) (f : I -> F) : \sum_i (i == j)%:R * f i = f j.
Proof. by rewrite (bigD1 j) //= eqxx mul1r big1 ?addr0 // => i /negPf->; rewrite mul0r. Qed.

Lemma term_le_sum (I : finType) (f : I -> F) j : (forall i, 0 <= f i) -> f j <= \sum_i f i.
Proof. by move=> f0; rewrite (bigD1 j) //= lerDl sumr_ge0. Qed.

Section Vectors.
Variable I : finType.
Implicit Types x y : I -> F.

Lemma eq_sqnorm x y : x =1 y -> sqnorm x = sqnorm y.
Proof. by move=> e; apply: eq_bigr => i _; rewrite e. Qed.

Lemma eq_dot x x' y y' : x =1 x' -> y =1 y' -> dot x y = dot x' y'.
Proof. by move=> ex ey; apply: eq_bigr => i _; rewrite ex ey. Qed.

Lemma dotC x y : dot x y = dot y x.
Proof. by apply: eq_bigr => i _; rewrite mulrC. Qed.

Lemma dotxx x : dot x x = sqnorm x.
Proof. by []. Qed.

Lemma dotZ a x y : dot (fun i => a * x i) y = a * dot x y.
Proof. by rewrite /dot mulr_sumr; apply: eq_bigr => i _; rewrite mulrA. Qed.

Lemma sqnorm_ge0 x : 0 <= sqnorm x.
Proof. by apply: sumr_ge0 => i _; apply: sqr_ge0. Qed.

Lemma sqr_le_sqnorm x i : x i ^+ 2 <= sqnorm x.
Proof. by apply: (@term_le_sum _ (fun i => x i ^+ 2)) => j; apply: sqr_ge0. Qed.

Lemma sqnorm_le0 x : sqnorm x <= 0 -> forall i, x i = 0.
Proof. by move=> x0 i; apply/eqP; rewrite -sqrf_eq0 eq_le sqr_ge0 (le_trans (sqr_le_sqnorm x i)). Qed.

Lemma sqnorm_eq0 x : sqnorm x = 0 -> forall i, x i = 0.
Proof. by move=> x0; apply: sqnorm_le0; rewrite x0. Qed.

Lemma sqnorm0 x : (forall i, x i = 0) -> sqnorm x = 0.
Proof. by move=> x0; apply: big1 => i _; rewrite x0 expr2 mul0r. Qed.

Lemma sqnormZ a x : sqnorm (fun i => a * x i) = a ^+ 2 * sqnorm x.
Proof. by rewrite /sqnorm mulr_sumr; apply: eq_bigr => i _; rewrite exprMn. Qed.

Lemma sqnorm_line t x y : sqnorm (fun i => t * x i + y i) = sqnorm x * t ^+ 2 + 2%:R * dot x y * t + sqnorm y.
Proof. by rewrite /sqnorm /dot mulr_sumr !mulr_suml -!big_split; apply: eq_bigr => i _ /=; ring. Qed.

Lemma sqnormB x y : sqnorm (fun i => x i - y i) = sqnorm x + sqnorm y - 2%:R * dot x y.
Proof. by rewrite /sqnorm /dot mulr_sumr -big_split -sumrB; apply: eq_bigr => i _ /=; ring. Qed.

Lemma norm2_ge0 x : 0 <= norm2 x.
Proof. exact: sqrtr_ge0. Qed.

Lemma sqr_norm2 x : norm2 x ^+ 2 = sqnorm x.
Proof. exact/sqr_sqrtr/sqnorm_ge0. Qed.

Lemma cauchy_schwarz x y : dot x y ^+ 2 <= sqnorm x * sqnorm y.
Proof. by apply: discriminant_le => [|t]; rewrite -?sqnorm_line sqnorm_ge0. Qed.

Lemma dot_le x y : dot x y <= norm2 x * norm2 y.
Proof. by apply: le_of_sqr; rewrite ?mulr_ge0 ?norm2_ge0 // exprMn !sqr_norm2 cauchy_schwarz. Qed.

Lemma dot_le_sqnorm x y : 2%:R * dot x y <= sqnorm x + sqnorm y.
Proof. by rewrite -subr_ge0 -sqnormB sqnorm_ge0. Qed.
End Vectors.
End Sums.

Section Shifts.
Variable D : nat.
Implicit Type d : 'I_D.

Lemma ord_gt0 d : (0 < D)%N.
Proof. exact: leq_ltn_trans (ltn_ord d). Qed.

Lemma shiftE d k : shift d k = ((d + k) %% D)%N :> nat.
Proof. by rewrite /shift val_insubd ltn_pmod // (ord_gt0 d). Qed.

Lemma shiftD d j k : shift (shift d j) k = shift d (j + k).
Proof. by apply: ord_inj; rewrite !shiftE modnDml addnA. Qed.

Lemma shift_period d k : shift d (k + (D - k %% D)) = d.
Proof.
apply: ord_inj; rewrite shiftE {1}(divn_eq k D) -addnA subnKC; last by rewrite ltnW // ltn_pmod // (ord_gt0 d).
by rewrite -mulSnr addnC modnMDl modn_small.
Qed.

Lemma shiftK k : cancel (fun d => shift d k) (fun d => unshift d k).
Proof. by move=> d; rewrite /unshift shiftD shift_period. Qed.

Lemma unshiftK k : cancel (fun d => unshift d k) (fun d => shift d k).
Proof. by move=> d; rewrite /unshift shiftD addnC shift_period. Qed.

Lemma reads_circular K m (k : 'I_K) d : reads (circular D K) m k d = (shift m k == d).
Proof. by rewrite /= -shiftE. Qed.
End Shifts.
