(* The unitary DFT, for signals and images at once.
     unitary_dft FD           FD is symmetric and unitary, its entries have one modulus, its rows have conjugates
     inverse FD               the inverse transform (inverseK, timesK); parseval; transform_inj
     real_spectrum            a conjugate-symmetric spectrum belongs to a real signal
     fourier_pair A FD FK n   FD and FK turn the layer A into a product, and at most n taps fall on one pixel
     transform_predictor      W^ = sum_c U^_c V^_c (eqs. 4 and 11), and its converse realises_spectrum
     circular_pair, circular2_pair   the two instances; n = 1 if the kernel fits *)
From mathcomp Require Import all_ssreflect ssralg ssrnum poly complex ring.
From Convcost Require Import Definitions Compat Atoms Complex.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Lemma sum_kronecker (R : ringType) (I : finType) (i : I) (x : I -> R) : \sum_j (i == j)%:R * x j = x i.
Proof. by rewrite (bigD1 i) //= eqxx mul1r big1 ?addr0 // => j; rewrite eq_sym => /negbTE->; rewrite mul0r. Qed.

Lemma mul_sums (R : ringType) (I J : finType) (x : I -> R) (y : J -> R) :
  (\sum_i x i) * (\sum_j y j) = \sum_i \sum_j x i * y j.
Proof. by rewrite mulr_suml; apply: eq_bigr => i _; rewrite mulr_sumr. Qed.

Section Fourier.
Variable F : rcfType.

Section Linear.
Variables (I J : finType) (M : I -> J -> F[i]).

Lemma eq_times x y : x =1 y -> times M x =1 times M y.
Proof. by move=> E i; apply: eq_bigr => j _; rewrite E. Qed.

Lemma eq_transform x y : x =1 y -> transform M x =1 transform M y.
Proof. by move=> E; apply: eq_times => j; rewrite E. Qed.

Lemma timesZ a x i : times M (fun j => a * x j) i = a * times M x i.
Proof. by rewrite mulr_sumr; apply: eq_bigr => j _; rewrite mulrCA. Qed.

Lemma transformZ a x i : transform M (fun j => a * x j) i = cplx a * transform M x i.
Proof. by rewrite -timesZ; apply: eq_times => j; rewrite cplxM. Qed.

Lemma times_sum (C : finType) (x : C -> J -> F[i]) i : times M (fun j => \sum_c x c j) i = \sum_c times M (x c) i.
Proof. by rewrite exchange_big; apply: eq_bigr => j _; rewrite mulr_sumr. Qed.

Lemma transform_sum (C : finType) (x : C -> J -> F) i :
  transform M (fun j => \sum_c x c j) i = \sum_c transform M (x c) i.
Proof. by rewrite -times_sum; apply: eq_times => j; rewrite cplx_sum. Qed.

(* A matrix with orthonormal columns keeps inner products. *)
Lemma isometry_cdot : (forall j k, \sum_i M i j * conj (M i k) = (j == k)%:R) ->
  forall x y, cdot (times M x) (times M y) = cdot x y.
Proof.
move=> ortho x y; rewrite /cdot; under eq_bigr do rewrite conj_sum mul_sums.
rewrite exchange_big; apply: eq_bigr => j _; rewrite -(sum_kronecker j (fun k => x j * conj (y k))) exchange_big.
by apply: eq_bigr => k _; rewrite -ortho mulr_suml; apply: eq_bigr => i _; rewrite conjM mulrACA.
Qed.
End Linear.

(** * Unitary transforms *)

Section Unitary.
Variables (pixel : finType) (FD : pixel -> pixel -> F[i]).

(* The frequency g is minus f. *)
Definition mirrors f g := forall m, FD g m = conj (FD f m).

Record unitary_dft : Prop := UnitaryDft {
  dft_pixels : (0 < #|pixel|)%N;
  dft_sym : forall f m, FD f m = FD m f;
  dft_rows : forall f g, \sum_m FD f m * conj (FD g m) = (f == g)%:R;
  dft_flat : forall f m, abs2 (FD f m) = #|pixel|%:R^-1;
  dft_mirror : forall f, exists g, mirrors f g }.

Definition inverse (y : pixel -> F[i]) (m : pixel) : F[i] := \sum_f conj (FD f m) * y f.

Lemma transform_mirror f g x : mirrors f g -> transform FD x g = conj (transform FD x f).
Proof. by move=> fg; rewrite conj_sum; apply: eq_bigr => m _; rewrite conjM conj_cplx fg. Qed.

Hypothesis dft : unitary_dft.

Lemma dft_cols m n : \sum_f FD f m * conj (FD f n) = (m == n)%:R.
Proof. by rewrite -(dft_rows dft); apply: eq_bigr => f _; rewrite !(dft_sym dft f). Qed.

Lemma timesK x : inverse (times FD x) =1 x.
Proof.
move=> m; rewrite -[RHS]sum_kronecker /inverse; under eq_bigr do rewrite mulr_sumr.
rewrite exchange_big; apply: eq_bigr => n _; rewrite eq_sym -dft_cols mulr_suml.
by apply: eq_bigr => f _; rewrite mulrCA mulrA.
Qed.

Lemma inverseK y : times FD (inverse y) =1 y.
Proof.
move=> f; rewrite -[RHS]sum_kronecker times_sum; apply: eq_bigr => g _.
by rewrite -(dft_rows dft) mulr_suml; apply: eq_bigr => m _; rewrite mulrA.
Qed.

Lemma times_inj x y : times FD x =1 times FD y -> x =1 y.
Proof. by move=> E m; rewrite -timesK -[RHS]timesK; apply: eq_bigr => f _; rewrite E. Qed.

Lemma transform_inj x y : transform FD x =1 transform FD y -> x =1 y.
Proof. by move=> /times_inj E m; apply: cplx_inj; apply: E. Qed.

Lemma times_cdot x y : cdot (times FD x) (times FD y) = cdot x y.
Proof. exact: (isometry_cdot dft_cols). Qed.

Lemma times_csqnorm x : csqnorm (times FD x) = csqnorm x.
Proof. by apply: cplx_inj; rewrite !csqnorm_cdot times_cdot. Qed.

Lemma parseval x : csqnorm (transform FD x) = sqnorm x.
Proof. by rewrite times_csqnorm csqnorm_cplx. Qed.

Lemma parseval_norm x : cnorm2 (transform FD x) = norm2 x.
Proof. by rewrite /cnorm2 parseval. Qed.

Lemma plancherel x y : cdot (transform FD x) (transform FD y) = cplx (dot x y).
Proof. by rewrite times_cdot cplx_sum; apply: eq_bigr => m _; rewrite conj_cplx cplxM. Qed.

Lemma real_spectrum y : (forall f g, mirrors f g -> y g = conj (y f)) -> transform FD (fun m => re (inverse y m)) =1 y.
Proof.
move=> sym f; rewrite -[RHS]inverseK; apply: eq_times => {f} m; apply: conj_fixed; move: m; apply: times_inj => f.
have [g fg] := dft_mirror dft f; rewrite inverseK -[y f]conjK -(sym _ _ fg) -[y g]inverseK [RHS]conj_sum.
by apply: eq_bigr => m _; rewrite conjM fg conjK.
Qed.
End Unitary.

(** * Layers that the transform diagonalises *)

Section Pair.
Variables (pixel tap : finType) (A : architecture pixel tap pixel).
Variables (FD : pixel -> pixel -> F[i]) (FK : pixel -> tap -> F[i]).

Record fourier_pair (n : nat) : Prop := FourierPair {
  pair_dft :> unitary_dft FD;
  pair_reads : forall f m k, cplx (sqrtn #|pixel|)^-1 * (\sum_(d | reads A m k d) FD f d) = FK f k * FD f m;
  pair_taps : exists2 e : tap -> pixel,
    forall f k, FK f k = FD f (e k) & forall m, (#|[pred k | e k == m]| <= n)%N }.

Variable n : nat.
Hypothesis pair : fourier_pair n.

Lemma pair_flat f k : abs2 (FK f k) = #|pixel|%:R^-1.
Proof. by have [e -> _] := pair_taps pair; apply: (dft_flat pair). Qed.

Lemma pair_row f : csqnorm (FK f) = #|tap|%:R / #|pixel|%:R.
Proof. by rewrite /csqnorm (eq_bigr _ (fun k _ => pair_flat f k)) sumr_const mulr_natl. Qed.

Lemma pair_mirror f g k : mirrors FD f g -> FK g k = conj (FK f k).
Proof. by have [e E _] := pair_taps pair; rewrite !E. Qed.

Lemma pair_bound u : csqnorm (times FK u) <= n%:R * csqnorm u.
Proof.
have [e E fibre] := pair_taps pair; pose folded m := \sum_k cplx (e k == m)%:R * u k.
have /eq_csqnorm-> : times FK u =1 times FD folded.
  move=> f; rewrite times_sum; apply: eq_bigr => k _; rewrite E -[FD f _](sum_kronecker (e k)) mulr_suml.
  by apply: eq_bigr => m _; rewrite cplx_nat mulrCA mulrA.
rewrite (times_csqnorm pair) [csqnorm u](partition_big e predT) //= mulr_sumr; apply: ler_sum => m _.
pose b k : F[i] := cplx (e k == m)%:R.
rewrite /folded (eq_bigr (fun k => b k * (b k * u k))) => [|k _]; last first.
  by rewrite /b cplx_nat; case: eqP; rewrite ?mul0r ?mul1r.
apply: le_trans (complex_cauchy _ _) _; apply: ler_pM; rewrite ?csqnorm_ge0 //.
  apply: (@le_trans _ _ #|[pred k | e k == m]|%:R); rewrite ?ler_nat // -sumr_const [X in _ <= X]big_mkcond.
  by apply: ler_sum => k _; rewrite abs2_cplx inE; case: eqP; rewrite ?expr1n ?expr0n.
rewrite [X in _ <= X]big_mkcond; apply: ler_sum => k _.
by rewrite /b cplx_nat; case: eqP; rewrite ?mul0r ?mul1r ?abs20.
Qed.

Lemma pair_cols : n = 1%N -> forall k l, \sum_f FK f k * conj (FK f l) = (k == l)%:R.
Proof.
move=> n1 k l; have [e E] := pair_taps pair; rewrite n1 => /(_ (e l)) /card_le1_eqP inj.
under eq_bigr do rewrite !E.
rewrite (dft_cols pair); congr (nat_of_bool _)%:R; apply/idP/eqP => [kl|-> //].
by apply: inj; rewrite inE.
Qed.

Lemma pair_csqnorm : n = 1%N -> forall u, csqnorm (times FK u) = csqnorm u.
Proof. by move=> /pair_cols ortho u; apply: cplx_inj; rewrite !csqnorm_cdot isometry_cdot. Qed.

(* The convolution theorem, for complex weights. *)
Lemma times_layer u v f :
  times FD (fun d => cplx (sqrtn #|pixel|)^-1 * \sum_m \sum_(k | reads A m k d) u k * v m) f
  = times FK u f * times FD v f.
Proof.
rewrite timesZ times_sum mulr_sumr [RHS]mulr_sumr; apply: eq_bigr => m _.
rewrite /times; under eq_bigr do rewrite mulr_sumr.
rewrite (exchange_big_dep predT) //= mulr_sumr mulr_suml; apply: eq_bigr => k _.
by rewrite -mulr_suml mulrA (pair_reads pair) mulrACA.
Qed.

Variables (R : nat) (channel : finType) (U : channel -> 'I_R -> tap -> F) (V : channel -> pixel -> F).

Lemma transform_predictor r f :
  transform FD (predictor A U V r) f = \sum_c transform FK (U c r) f * transform FD (V c) f.
Proof.
under eq_bigr do rewrite -times_layer.
rewrite -times_sum; apply: eq_times => d; rewrite -mulr_sumr cplxM cplx_sum; congr (_ * _).
apply: eq_bigr => c _; rewrite cplx_sum; apply: eq_bigr => m _.
by rewrite cplx_sum; apply: eq_bigr => k _; rewrite cplxM.
Qed.

Lemma realises_spectrum W :
  realises A U V W <-> forall r f, transform FD (W r) f = \sum_c transform FK (U c r) f * transform FD (V c) f.
Proof.
split=> E r; first by move=> f; rewrite -transform_predictor (eq_transform _ (E r)).
by apply: (transform_inj pair) => f; rewrite E transform_predictor.
Qed.
End Pair.

(** * Signals *)

Lemma fourier_scale D : cplx (sqrtn D : F)^-1 * cplx (sqrtn D)^-1 = D%:R^-1.
Proof. by rewrite -cplxM -invfM -expr2 sqr_sqrtr ?ler0n // cplxV cplx_nat. Qed.

Lemma unity_sum D (x : F[i]) : x ^+ D = 1 -> \sum_(m < D) x ^+ m = (x == 1)%:R * D%:R.
Proof.
have [-> _|x1 /eqP] := eqVneq x 1; last by rewrite -subr_eq0 subrX1 mulf_eq0 subr_eq0 (negbTE x1) mul0r => /eqP.
by rewrite (eq_bigr _ (fun (m : 'I_D) _ => expr1n _ m)) sumr_const card_ord mul1r.
Qed.

Section Circular.
Variables (D : nat) (z : F[i]).
Hypothesis prim : D.-primitive_root z.
Let D0 : (0 < D)%N := prim_order_gt0 prim.

Lemma root_neq0 k : z ^+ k != 0.
Proof. by rewrite -abs2_eq0 (unity_abs2 prim) oner_eq0. Qed.

Lemma root_conj k : conj (z ^+ k) = (z ^+ k)^-1.
Proof. by rewrite -[LHS](mulKf (root_neq0 k)) (unity_conj prim) mulr1. Qed.

Lemma root_mod f k : z ^+ (f * (k %% D)) = z ^+ (f * k).
Proof. by apply/eqP; rewrite (eq_prim_root_expr prim) modnMmr. Qed.

Lemma root_opp f k : (f <= D)%N -> z ^+ ((D - f) %% D * k) = conj (z ^+ (f * k)).
Proof.
move=> fD; apply: (mulIf (root_neq0 (f * k))); rewrite root_conj mulVf ?root_neq0 // mulnC root_mod mulnC.
by rewrite -exprD -mulnDl subnK // exprM (prim_expr_order prim) expr1n.
Qed.

Lemma fourier_mirror K (f g : 'I_D) k : g = ((D - f) %% D)%N :> nat -> fourier z D K g k = conj (fourier z D K f k).
Proof. by rewrite /fourier => ->; rewrite conjM conj_cplx root_opp // ltnW. Qed.

Lemma fourier_dft : unitary_dft (fourier z D D).
Proof.
split=> [|f m|f g|f m|f]; rewrite ?card_ord //.
- by rewrite /fourier mulnC.
- rewrite (eq_bigr (fun m : 'I_D => D%:R^-1 * (z ^+ f / z ^+ g) ^+ m)) => [|m _]; last first.
    by rewrite /fourier conjM conj_cplx mulrACA fourier_scale root_conj exprMn exprVn !exprM.
  rewrite -mulr_sumr unity_sum; last by rewrite exprMn exprVn !(exprAC z _ D) (prim_expr_order prim) !expr1n divr1.
  rewrite mulrC mulfK ?pnatr_eq0 -?lt0n // -(inj_eq (mulIf (root_neq0 g))) divfK ?root_neq0 // mul1r.
  by rewrite (eq_prim_root_expr prim) !modn_small.
- by rewrite abs2M (unity_abs2 prim) mulr1 abs2_cplx exprVn sqr_sqrtr ?ler0n.
- by exists (Ordinal (ltn_pmod (D - f) D0)) => m; apply: fourier_mirror.
Qed.

Lemma circular_pair_wraps K n : (K <= n * D)%N -> fourier_pair (circular D K) (fourier z D D) (fourier z D K) n.
Proof.
move=> KD; split=> [|f m k|]; first exact: fourier_dft.
  rewrite card_ord (big_pred1 (Ordinal (ltn_pmod (m + k) D0))) => [|d]; last by rewrite /= eq_sym.
  by rewrite /fourier /= root_mod mulnDr exprD; ring_atoms.
exists (fun k : 'I_K => Ordinal (ltn_pmod k D0)) => [f k|m]; first by rewrite /fourier /= root_mod.
have lap (k : 'I_K) : (k %/ D < n)%N by rewrite ltn_divLR // (leq_trans _ KD).
rewrite -[n]card_ord -(@card_in_image _ _ (fun k => Ordinal (lap k))) ?max_card // => k l.
by rewrite !inE => /eqP<- /eqP[kl] [lk]; apply: val_inj; rewrite /= (divn_eq k D) lk -kl -divn_eq.
Qed.

Lemma circular_pair K : (K <= D)%N -> fourier_pair (circular D K) (fourier z D D) (fourier z D K) 1.
Proof. by move=> KD; apply: circular_pair_wraps; rewrite mul1n. Qed.

(* For results that do not depend on how often the kernel wraps round. *)
Lemma circular_pair_any K : fourier_pair (circular D K) (fourier z D D) (fourier z D K) K.
Proof. by apply: circular_pair_wraps; rewrite leq_pmulr. Qed.
End Circular.

(** * Images *)

Definition tensor (I1 J1 I2 J2 : finType) (M1 : I1 -> J1 -> F[i]) (M2 : I2 -> J2 -> F[i]) :=
  fun (i : I1 * I2) (j : J1 * J2) => M1 i.1 j.1 * M2 i.2 j.2.

Lemma tensor_dft (p1 p2 : finType) (F1 : p1 -> p1 -> F[i]) (F2 : p2 -> p2 -> F[i]) :
  unitary_dft F1 -> unitary_dft F2 -> unitary_dft (tensor F1 F2).
Proof.
move=> dft1 dft2; split=> [|f m|[f1 f2] [g1 g2]|f m|f]; rewrite /tensor ?card_prod.
- by rewrite muln_gt0 (dft_pixels dft1) (dft_pixels dft2).
- by rewrite (dft_sym dft1) (dft_sym dft2).
- rewrite xpair_eqE -mulnb natrM -(dft_rows dft1) -(dft_rows dft2) mul_sums pair_bigA.
  by apply: eq_bigr => m _; rewrite conjM mulrACA.
- by rewrite abs2M (dft_flat dft1) (dft_flat dft2) natrM invfM.
- have [[g1 E1] [g2 E2]] := (dft_mirror dft1 f.1, dft_mirror dft2 f.2).
  by exists (g1, g2) => m; rewrite conjM E1 E2.
Qed.

Lemma tensor_pair (p1 t1 p2 t2 : finType) (A1 : architecture p1 t1 p1) (A2 : architecture p2 t2 p2) D1 K1 D2 K2 n1 n2 :
    fourier_pair A1 D1 K1 n1 -> fourier_pair A2 D2 K2 n2 ->
  fourier_pair (product A1 A2) (tensor D1 D2) (tensor K1 K2) (n1 * n2).
Proof.
move=> pair1 pair2; split=> [|f m k|]; first exact: tensor_dft pair1 pair2.
  rewrite /tensor mulrACA -(pair_reads pair1) -(pair_reads pair2) mulrACA big_distrlr pair_big /=.
  by rewrite card_prod /sqrtn natrM sqrtrM ?ler0n // invfM cplxM.
have [[e1 E1 le1] [e2 E2 le2]] := (pair_taps pair1, pair_taps pair2).
exists (fun k => (e1 k.1, e2 k.2)) => [f k|[m1 m2]]; first by rewrite /tensor E1 E2.
by apply: leq_trans (leq_mul (le1 m1) (le2 m2)); rewrite -cardX; apply/eq_leq/eq_card.
Qed.

Lemma circular2_pair D1 D2 z1 z2 : D1.-primitive_root z1 -> D2.-primitive_root z2 ->
  forall K1 K2, (K1 <= D1)%N -> (K2 <= D2)%N ->
  fourier_pair (circular2 D1 D2 K1 K2) (fourier2 z1 z2 D1 D2 D1 D2) (fourier2 z1 z2 D1 D2 K1 K2) 1.
Proof. by move=> prim1 prim2 K1 K2 /(circular_pair prim1) pair1 /(circular_pair prim2) /(tensor_pair pair1). Qed.

End Fourier.
