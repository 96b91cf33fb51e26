(* Lists of vectors, their Gram matrices, and quadratic forms summed over them.
     gram X               the sum of x x^T over the list X
     cholesky             n vectors take from a psd matrix all that it has along n given directions
     psd_factor           a psd matrix is a Gram matrix
     total q X            the sum of a quadratic form q over X, which depends on gram X alone
     quadratic_minimum    such a sum has a minimum, under constraints of the same kind, over lists of any length *)
From mathcomp Require Import all_ssreflect ssralg ssrnum ring.
From Convcost Require Import Definitions Compat Sums Extremum.
Import Order.TTheory GRing.Theory Num.Theory.
Set Implicit Arguments.
Unset Strict Implicit.
Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Section Gram.
Variables (F : rcfType) (I : finType).
Implicit Types (x y : I -> F) (X Y : seq (I -> F)) (Z : I -> I -> F) (q : (I -> F) -> F).

Definition delta (j i : I) : F := (i == j)%:R.
Definition total q X : F := \sum_(x <- X) q x.
Definition gram X i j : F := total (fun x => x i * x j) X.
Definition bilinear Z x y : F := \sum_i \sum_j x i * Z i j * y j.

Lemma total_cons q x X : total q (x :: X) = q x + total q X.
Proof. exact: big_cons. Qed.

Lemma total_cat q X Y : total q (X ++ Y) = total q X + total q Y.
Proof. exact: big_cat. Qed.

Lemma total1 q x : total q [:: x] = q x.
Proof. exact: big_seq1. Qed.

Lemma total_sqnorm_ge0 X : 0 <= total (@sqnorm F I) X.
Proof. by apply: sumr_ge0 => x _; apply: sqnorm_ge0. Qed.

Lemma dot_delta j x : dot (delta j) x = x j.
Proof. exact: sum_delta. Qed.

Lemma bilinearE Z x y : bilinear Z x y = dot x (fun i => dot (Z i) y).
Proof. by apply: eq_bigr => i _; rewrite mulr_sumr; apply: eq_bigr => j _; rewrite mulrA. Qed.

Lemma bilinear_delta Z i j : bilinear Z (delta i) (delta j) = Z i j.
Proof. by rewrite bilinearE dot_delta dotC dot_delta. Qed.

Lemma bilinearC Z x y : psd Z -> bilinear Z x y = bilinear Z y x.
Proof. by move=> [sym _]; rewrite /bilinear exchange_big; do 2!apply: eq_bigr => ? _; rewrite sym; ring. Qed.

Lemma bilinear_gram X x y : bilinear (gram X) x y = total (fun u => dot x u * dot y u) X.
Proof.
rewrite /total; under eq_bigr do rewrite big_distrlr /=.
rewrite exchange_big; apply: eq_bigr => i _; rewrite exchange_big; apply: eq_bigr => j _ /=.
by rewrite mulr_sumr mulr_suml; apply: eq_bigr => u _; ring.
Qed.

Lemma psd_gram X : psd (gram X).
Proof.
split=> [i j|x]; first by apply: eq_bigr => x _; rewrite mulrC.
by rewrite -/(bilinear _ x x) bilinear_gram; apply: sumr_ge0 => u _; apply: sqr_ge0.
Qed.

Lemma trace_gram X : trace (gram X) = total (@sqnorm F I) X.
Proof. exact: exchange_big. Qed.

Lemma psd_cauchy_schwarz Z x y : psd Z -> bilinear Z x y ^+ 2 <= bilinear Z x x * bilinear Z y y.
Proof.
move=> pZ; have [_ pos] := pZ; apply: discriminant_le => [|t]; first exact: pos.
apply: le_trans (pos (fun i => t * x i + y i)) _; rewrite mulr_natl mulr2n {2}(bilinearC x y pZ) mulrDl.
rewrite !mulr_suml -!big_split; apply: ler_sum => i _ /=.
by rewrite !mulr_suml -!big_split; apply: ler_sum => j _ /=; apply: (le_by (lexx 0)); ring.
Qed.

Lemma cholesky_step Z b : psd Z -> exists y, let Z' i j := Z i j - y i * y j in
  psd Z' /\ forall x b', bilinear Z' x b' =
    bilinear Z x b' - bilinear Z x b * bilinear Z b' b / bilinear Z b b.
Proof.
move=> pZ; have [sym pos] := pZ; have b0 : 0 <= bilinear Z b b := pos b.
pose y i := (Num.sqrt (bilinear Z b b))^-1 * dot (Z i) b; exists y => Z'.
have Z'E x b' : bilinear Z' x b' = bilinear Z x b' - bilinear Z x b * bilinear Z b' b / bilinear Z b b.
  have -> : bilinear Z' x b' = bilinear Z x b' - dot y x * dot y b'.
    rewrite big_distrlr -sumrB; apply: eq_bigr => i _.
    by rewrite -sumrB; apply: eq_bigr => j _ /=; rewrite /Z'; ring.
  have yE u : dot y u = (Num.sqrt (bilinear Z b b))^-1 * bilinear Z u b by rewrite dotZ dotC -bilinearE.
  by rewrite (yE x) (yE b') mulrACA -invfM -expr2 sqr_sqrtr // mulrC.
split=> //; split=> [i j|x]; first by rewrite /Z' sym mulrC.
rewrite -/(bilinear _ x x) Z'E subr_ge0; move: b0; rewrite le0r => /orP[/eqP->|b0].
  by rewrite invr0 mulr0; apply: pos.
by rewrite ler_pdivrMr // -expr2 psd_cauchy_schwarz.
Qed.

Lemma cholesky (H : finType) (b : H -> I -> F) Z : psd Z -> exists X Z',
  [/\ size X = #|H|, psd Z', forall i j, Z i j = gram X i j + Z' i j & forall h x, bilinear Z' x (b h) = 0].
Proof.
move=> pZ; suff /(_ (enum H))[X [Z' [sX ? ? null]]] : forall s : seq H, exists X Z', [/\ size X = size s, psd Z',
    forall i j, Z i j = gram X i j + Z' i j & forall h x, h \in s -> bilinear Z' x (b h) = 0].
  by exists X, Z'; split=> // [|h x]; rewrite ?cardE // null ?mem_enum.
elim=> [|h s [X [Z' [sX pZ' ZE null]]]].
  by exists [::], Z; split=> // i j; rewrite /gram /total big_nil add0r.
have [y /= [pZ'' E]] := cholesky_step (b h) pZ'.
exists (y :: X), (fun i j => Z' i j - y i * y j); split=> //= [|i j|h' x]; first by rewrite sX.
  by rewrite ZE /gram total_cons; ring.
rewrite E => /predU1P[->|/null n]; last by rewrite (bilinearC (b h')) // !n mulr0 mul0r subrr.
have [b0|b0] := eqVneq (bilinear Z' (b h) (b h)) 0; last by rewrite mulfK // subrr.
have := psd_cauchy_schwarz x (b h) pZ'; rewrite b0 !mulr0 mul0r subr0 => le0.
by apply/eqP; rewrite -sqrf_eq0 eq_le le0 sqr_ge0.
Qed.

Lemma psd_factor Z : psd Z -> exists2 X, size X = #|I| & Z =2 gram X.
Proof.
move=> /(cholesky delta)[X [Z' [sX _ ZE null]]]; exists X => // i j.
by rewrite ZE -(bilinear_delta Z') null addr0.
Qed.

(** Quadratic forms *)

Inductive quadratic : ((I -> F) -> F) -> Prop :=
| quadratic0 : quadratic (fun _ => 0)
| quadratic_mul i j : quadratic (fun x => x i * x j)
| quadraticZ a q : quadratic q -> quadratic (fun x => a * q x)
| quadraticD p q : quadratic p -> quadratic q -> quadratic (fun x => p x + q x)
| eq_quadratic p q : p =1 q -> quadratic p -> quadratic q.

Lemma quadratic_sum (J : Type) (s : seq J) (P : pred J) (q : J -> (I -> F) -> F) :
  (forall j, quadratic (q j)) -> quadratic (fun x => \sum_(j <- s | P j) q j x).
Proof.
move=> qq; elim: s => [|j s IH]; first by apply: eq_quadratic quadratic0 => x; rewrite big_nil.
by case Pj: (P j); [apply: eq_quadratic (quadraticD (qq j) IH) | apply: eq_quadratic IH] => x; rewrite big_cons Pj.
Qed.

Lemma quadratic_sqnorm : quadratic (@sqnorm F I).
Proof. by apply: quadratic_sum => i; apply: quadratic_mul. Qed.

Lemma total_gram q a X Y : quadratic q -> (forall i j, gram X i j = a * gram Y i j) -> total q X = a * total q Y.
Proof.
move=> qq XY; rewrite /total; elim: qq => {q} [|i j|c q _ IH|p q _ IHp _ IHq|p q pq _].
- by rewrite !big1 ?mulr0.
- exact: XY.
- by rewrite -!mulr_sumr IH mulrCA.
- by rewrite !big_split /= IHp IHq mulrDr.
- by rewrite !(eq_bigr _ (fun x _ => pq x)).
Qed.

Lemma eq_total q X Y : quadratic q -> gram X =2 gram Y -> total q X = total q Y.
Proof. by move=> qq XY; rewrite -[RHS]mul1r; apply: total_gram => // i j; rewrite mul1r. Qed.

Lemma quadratic_scale q a x y : quadratic q -> (forall i, x i = a * y i) -> q x = a ^+ 2 * q y.
Proof. by move=> qq xy; rewrite -!total1; apply: total_gram => // i j; rewrite /gram !total1 !xy; ring. Qed.

Lemma quadratic_null q x : quadratic q -> (forall i, x i = 0) -> q x = 0.
Proof. by move=> qq x0; rewrite (@quadratic_scale q 0 x x) ?expr2 ?mul0r // => i; rewrite mul0r. Qed.

Definition scaled (a : F) X := [seq (fun i => Num.sqrt a * x i) | x <- X].

Lemma total_scaled q a X : quadratic q -> 0 <= a -> total q (scaled a X) = a * total q X.
Proof.
move=> qq a0; rewrite /total big_map mulr_sumr; apply: eq_bigr => x _.
by rewrite (@quadratic_scale q (Num.sqrt a) _ x) ?sqr_sqrtr.
Qed.

(* A list of at most n vectors, padded with zeros, is an array. *)
Lemma list_array n X : (size X <= n)%N ->
  exists x : 'I_n * I -> F, forall q, quadratic q -> \sum_c q (fun i => x (c, i)) = total q X.
Proof.
move=> Xn; exists (fun p : 'I_n * I => nth (fun _ => 0) X p.1 p.2) => q qq /=.
rewrite /total (big_nth (fun _ => 0)) big_mkord (big_ord_widen _ (fun c => q (nth (fun _ => 0) X c)) Xn).
rewrite [RHS]big_mkcond; apply: eq_bigr => c _ /=; case: ltnP => // Xc.
by rewrite nth_default // quadratic_null.
Qed.

Lemma quadratic_polynomial (J : finType) (f : I -> J) q :
  quadratic q -> polynomial (fun x : J -> F => q (fun i => x (f i))).
Proof.
elim=> {q} [|i j|c q _ IH|p q _ IHp _ IHq|p q pq _]; try by polynomial.
by apply: eq_polynomial => x; rewrite pq.
Qed.

Section Minimum.
Variables (B : F) (J : finType) (G : J -> (I -> F) -> F) (b : J -> F).
Hypothesis qG : forall j, quadratic (G j).
Let S X := total (@sqnorm F I) X <= B /\ forall j, total (G j) X = b j.

Theorem totals_minimum (L : finType) (Q : L -> (I -> F) -> F) (p : (L -> F) -> F) :
    (forall l, quadratic (Q l)) -> polynomial p -> (exists X, S X) ->
  exists Y, S Y /\ forall X, S X -> p (fun l => total (Q l) Y) <= p (fun l => total (Q l) X).
Proof.
move=> qQ pp [X0 S0]; pose lift q (x : 'I_#|I| * I -> F) := \sum_c q (fun i => x (c, i)).
have plift q : quadratic q -> polynomial (lift q).
  by move=> qq; apply: polynomial_sum => c; apply: (quadratic_polynomial (pair c)).
have array X : S X -> exists x : 'I_#|I| * I -> F,
    (sqnorm x <= B /\ forall j, lift (G j) x = b j) /\ forall l, lift (Q l) x = total (Q l) X.
  move=> [XB GX]; have [Y /eq_leq/list_array[x xY] XY] := psd_factor (psd_gram X).
  have xX q : quadratic q -> lift q x = total q X by move=> qq; rewrite (eq_total qq XY) -xY.
  exists x; do ![split] => [|j|l]; rewrite ?xX //.
  by move: XB; rewrite -(xX _ quadratic_sqnorm) [sqnorm x]sum_pair.
have ph := polynomial_comp pp (fun l => plift _ (qQ l)).
have [|y [[yB Gy] least]] := @polynomial_minimum _ _ B _ _ b _ (fun j => plift _ (qG j)) ph.
  by have [x []] := array _ S0; exists x.
pose Y := [seq (fun i => y (c, i)) | c <- enum 'I_#|I|].
have YE q : total q Y = lift q y by rewrite /total big_map big_enum.
exists Y; split; first by split=> [|j]; rewrite YE //; move: yB; rewrite [sqnorm y]sum_pair.
by move=> X /array[x [/least + /(polynomial_ext pp)<-]]; rewrite (polynomial_ext pp (fun l => YE (Q l))).
Qed.

Corollary quadratic_minimum h : quadratic h -> (exists X, S X) ->
  exists Y, S Y /\ forall X, S X -> total h Y <= total h X.
Proof. by move=> qh; apply: (totals_minimum (fun _ : 'I_1 => qh) (polynomial_var _ ord0)). Qed.
End Minimum.
End Gram.

Arguments delta {F I} j i.
Arguments quadratic_sqnorm {F I}.
