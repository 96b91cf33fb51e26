(* Predictors that repeat a pattern (Lemma 17), for signals and images at once.
     tiles A B proj N    the pixels of the layer A cover those of B, N to one, and the taps act alike on both
     tile_network        a network for the pattern, repeated, costs N times as much
     average_network     a network for the tiling, averaged over the tiles, costs at most 1 / N times as much
     tiles_least_cost, tiles_sdp_value   so the least costs are in the ratio N
     tiles_circular, tiles_product       the instances
     periodic_value      the SDP's value, if the kernel is a whole number of periods long
     norm21_tiled        |W^|_{2,1} of a tiling and of its pattern
     repeats_value, repeats2_value       the two together, for signals and for images
   Statements proved: patterned_dft, lemma_17a, lemma_17b. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum poly complex ring zify.
From Convcost Require Import Definitions ClosedForms Compat Atoms Sums Networks Realising.
From Convcost Require Import Complex Fourier Layer Spectrum.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

(* Tap k lies on pixel d at exactly one position, back k d. *)
Definition reads_once (pixel tap : finType) (A : architecture pixel tap pixel) (back : tap -> pixel -> pixel) :=
  (forall m k d, reads A m k d = (back k d == m)) /\ forall k, injective (back k).

Lemma predictor_once (F : rcfType) (pixel tap channel : finType) (A : architecture pixel tap pixel) back R
    (U : channel -> 'I_R -> tap -> F) V r d :
  reads_once A back -> predictor A U V r d = (sqrtn #|pixel|)^-1 * \sum_c \sum_k U c r k * V c (back k d).
Proof.
case=> E _; congr (_ * _); apply: eq_bigr => c _; rewrite (exchange_big_dep predT) //.
by apply: eq_bigr => k _; rewrite (eq_bigl _ _ (fun m => E m k d)) sum_eq.
Qed.

Lemma once_circular D K : reads_once (circular D K) (fun k d => unshift d k).
Proof. by split=> [m k d|k]; [apply: reads_back | apply: can_inj (unshiftK k)]. Qed.

Lemma once_product (p1 t1 p2 t2 : finType) (A1 : architecture p1 t1 p1) (A2 : architecture p2 t2 p2) b1 b2 :
  reads_once A1 b1 -> reads_once A2 b2 -> reads_once (product A1 A2) (fun k d => (b1 k.1 d.1, b2 k.2 d.2)).
Proof.
case=> E1 inj1 [E2 inj2]; split=> [[m1 m2] k d|k [d1 d2] [e1 e2] [/inj1-> /inj2->]] //.
by rewrite /= E1 E2.
Qed.

Section Tiling.
Variables (pixel small tap : finType) (A : architecture pixel tap pixel) (B : architecture small tap small).
Variables (proj : pixel -> small) (N : nat).

Record tiles : Prop := Tiles {
  tiles_gt0 : (0 < N)%N;
  tiles_fibre : forall j, #|[pred d | proj d == j]| = N;
  tiles_back : exists a b, [/\ reads_once A a, reads_once B b & forall k d, proj (a k d) = b k (proj d)] }.

Hypothesis tiling : tiles.
Variables (F : rcfType) (R : nat) (W : 'I_R -> pixel -> F) (P : 'I_R -> small -> F).
Hypothesis WP : forall r d, W r d = P r (proj d).

Let N0 : 0 < N%:R :> F. Proof. by rewrite ltr0n (tiles_gt0 tiling). Qed.
Let root0 : sqrtn N != 0 :> F. Proof. exact: sqrtn_neq0 (tiles_gt0 tiling). Qed.

Lemma sum_fibre j (g : small -> F) : \sum_(d | proj d == j) g (proj d) = N%:R * g j.
Proof. by rewrite (eq_bigr (fun _ => g j)) => [|d /eqP-> //]; rewrite sumr_const (tiles_fibre tiling) mulr_natl. Qed.

Lemma sum_tiles (g : small -> F) : \sum_d g (proj d) = N%:R * \sum_j g j.
Proof. by rewrite (partition_big proj predT) //= mulr_sumr; apply: eq_bigr => j _; apply: sum_fibre. Qed.

Lemma card_tiles : #|pixel| = (N * #|small|)%N.
Proof. by apply/eqP; rewrite -(eqr_nat F) natrM -!sumr_const (sum_tiles (fun _ => 1)). Qed.

Lemma tile_network (channel : finType) (U : channel -> _) V : realises B U V P ->
  exists (U' : channel -> _) V', realises A U' V' W /\ cost U' V' = N%:R * cost U V.
Proof.
have [a [b [onceA onceB ab]]] := tiles_back tiling; move=> UVP.
exists (fun c r k => sqrtn N * U c r k), (fun c m => 1 * V c (proj m)); split=> [r d|].
  rewrite predictor_scale WP -UVP (predictor_once _ _ _ _ onceA) (predictor_once _ _ _ _ onceB) card_tiles.
  rewrite sqrtnM invfM mulr1 -mulrA mulVKf //; congr (_ * _).
  by apply: eq_bigr => c _; apply: eq_bigr => k _; rewrite ab.
rewrite cost_scale sqr_sqrtn expr1n mul1r mulrDr; congr (_ + _); rewrite mulr_sumr.
by apply: eq_bigr => c _; apply: (sum_tiles (fun j => V c j ^+ 2)).
Qed.

Lemma average_network (channel : finType) (U : channel -> _) V : realises A U V W ->
  exists (U' : channel -> _) V', realises B U' V' P /\ N%:R * cost U' V' <= cost U V.
Proof.
have [a [b [onceA onceB ab]]] := tiles_back tiling; move=> UVW.
exists (fun c r k => (sqrtn N)^-1 * U c r k), (fun c j => N%:R^-1 * \sum_(m | proj m == j) V c m); split=> [r j|].
  rewrite predictor_scale (predictor_once _ _ _ _ onceB) -[RHS](mulKf (lt0r_neq0 N0)) -sum_fibre.
  under [in RHS]eq_bigr do rewrite -WP -UVW (predictor_once _ _ _ _ onceA).
  rewrite -mulr_sumr card_tiles sqrtnM invfM !mulrA [_ / N%:R]mulrC; congr (_ * _).
  rewrite [RHS]exchange_big; apply: eq_bigr => c _; rewrite [RHS]exchange_big; apply: eq_bigr => k _.
  rewrite -mulr_sumr (reindex_inj (onceA.2 k)); congr (_ * _).
  by apply: eq_bigl => d; rewrite /= ab (inj_eq (onceB.2 k)).
rewrite cost_scale exprVn sqr_sqrtn mulrDr expr2 -[_^-1 * _^-1 * _]mulrA !mulVKf ?lt0r_neq0 // lerD2l mulr_sumr.
apply: ler_sum => c _; rewrite ler_pdivrMl // [sqnorm (V c)](partition_big proj predT) //= mulr_sumr.
apply: ler_sum => j _; pose e m : F := (proj m == j)%:R.
have sumE g : \sum_(m | proj m == j) g m = \sum_m e m * g m.
  by rewrite big_mkcond; apply: eq_bigr => m _; rewrite /e; case: eqP; rewrite ?mul1r ?mul0r.
have e2 m : e m ^+ 2 = e m by rewrite /e; case: eqP; rewrite ?expr1n ?expr0n.
have := cauchy_schwarz e (fun m => e m * V c m); rewrite -[N%:R]mulr1 -(sum_fibre j (fun _ => 1)) !sumE.
by congr (_ ^+ 2 <= _ * _); apply: eq_bigr => m _; rewrite ?exprMn ?mulrA -?expr2 e2 ?mulr1.
Qed.

Lemma tiles_least_cost C v : least_cost B C P v -> least_cost A C W (N%:R * v).
Proof.
case=> [[U [V [/tile_network + <-]]] least]; split=> // U' V' /average_network[U1 [V1 [/least le]]].
by apply: le_trans; rewrite ler_pM2l.
Qed.

Lemma tiles_sdp_value v : sdp_value B P v -> sdp_value A W (N%:R * v).
Proof.
move=> val; have [C [U [V [/tile_network[U' [V' [UVW E]]] Uv]]]] := sdp_value_network val.
have [s sval] := sdp_value_exists UVW; rewrite -(@le_anti _ _ s (_ * _)) // -{1}Uv -E (sdp_le_cost sval UVW).
have [C1 [U1 [V1 [/average_network[U2 [V2 [/(sdp_le_cost val) le]]] + <-]]]] := sdp_value_network sval.
by apply: le_trans; rewrite ler_pM2l.
Qed.
End Tiling.

Lemma sum_blocks (M : zmodType) N P (f : nat -> M) : \sum_(d < N * P) f d = \sum_(t < N) \sum_(j < P) f (t * P + j)%N.
Proof.
elim: N => [|N IH]; first by rewrite !big_ord0.
by rewrite mulSnr big_split_ord big_ord_recr /= IH.
Qed.

Definition residue D P (P0 : (0 < P)%N) (d : 'I_D) : 'I_P := Ordinal (ltn_pmod d P0).

Lemma tiles_circular D P K (P0 : (0 < P)%N) : (0 < D)%N -> (P %| D)%N ->
  tiles (circular D K) (circular P K) (residue P0) (D %/ P).
Proof.
move=> D0 PD; split=> [|j|]; first by rewrite divn_gt0 // dvdn_leq.
  have inD (t : 'I_(D %/ P)) : (t * P + j < D)%N by have := divnK PD; have := ltn_ord t; have := ltn_ord j; nia.
  rewrite -[RHS]card_ord -(@card_codom _ _ (fun t => Ordinal (inD t))) => [|s t [/addIn/eqP]]; last first.
    by rewrite eqn_pmul2r // => /eqP/ord_inj.
  apply: eq_card => d; apply/eqP/codomP => [dj|[t ->]]; last by apply: ord_inj; rewrite /= modnMDl modn_small.
  have t : (d %/ P < D %/ P)%N by rewrite ltn_divLR // divnK.
  by exists (Ordinal t); apply: ord_inj; rewrite /= -dj -divn_eq.
do 2!eexists; split; try exact: once_circular.
move=> k d; apply: (canRL (shiftK k)); rewrite -[in RHS](unshiftK k d); apply: ord_inj.
by rewrite shiftE /= shiftE modn_dvdm // modnDml.
Qed.

Lemma tiles_product (p1 s1 t1 p2 s2 t2 : finType) (A1 : architecture p1 t1 p1) (B1 : architecture s1 t1 s1)
    (A2 : architecture p2 t2 p2) (B2 : architecture s2 t2 s2) f1 f2 N1 N2 :
  tiles A1 B1 f1 N1 -> tiles A2 B2 f2 N2 -> tiles (product A1 A2) (product B1 B2) (fun d => (f1 d.1, f2 d.2)) (N1 * N2).
Proof.
case=> N10 fibre1 [a1 [b1 [A1a B1b ab1]]] [N20 fibre2 [a2 [b2 [A2a B2b ab2]]]].
split=> [|[j1 j2]|]; first by rewrite muln_gt0 N10.
  by rewrite -(fibre1 j1) -(fibre2 j2) -cardX; apply: eq_card.
do 2!eexists; split; [exact: once_product A1a A2a | exact: once_product B1b B2b |].
by move=> k d; rewrite /= ab1 ab2.
Qed.

Lemma nat_ratio (F : rcfType) D P : (P %| D)%N -> (D %/ P)%:R = D%:R / P%:R :> F.
Proof.
by case: (posnP P) => [->|P0 /divnK{2}<-]; rewrite ?divn0 ?invr0 ?mulr0 // natrM mulfK // pnatr_eq0 -lt0n.
Qed.

Section Periodic.
Variables (F : rcfType) (pixel small : finType) (proj : pixel -> small) (N R : nat).
Variables (W : 'I_R -> pixel -> F) (P : 'I_R -> small -> F) (FP : small -> small -> F[i]).
Hypothesis WP : forall r d, W r d = P r (proj d).

Lemma periodic_value (tap : finType) (A : architecture pixel tap pixel) B FK n :
    tiles A B proj N -> fourier_pair B FP FK n -> (0 < n)%N -> #|tap| = (n * #|small|)%N ->
  sdp_value A W (N%:R * (2%:R / sqrtn n * norm21 FP P)).
Proof. by move=> tiling pair n0 K; apply: (tiles_sdp_value tiling WP); apply: (sdp_value_full pair). Qed.

(* Both sides give the SDP's value for a kernel as large as W. *)
Lemma norm21_tiled (A : architecture pixel pixel pixel) B FD FK :
  tiles A B proj N -> fourier_pair A FD FD 1 -> fourier_pair B FP FK N -> norm21 FD W = sqrtn N * norm21 FP P.
Proof.
move=> tiling pairA pairB; have N0 := tiles_gt0 tiling; apply: (@mulfI _ 2%:R); first by rewrite pnatr_eq0.
rewrite (sdp_value_unique (full_kernel_value W pairA) (periodic_value tiling pairB N0 (card_tiles tiling F))).
by rewrite -(sqr_sqrtn F N); move: (sqrtn N) (sqrtn_neq0 F N0) (norm21 FP P) => s s0 x; field.
Qed.
End Periodic.

Lemma periods_ratio (F : rcfType) D K N T P (x : F) : (0 < K)%N -> D = (N * P)%N -> K = (T * P)%N ->
  N%:R * (2%:R / sqrtn T * x) = 2%:R * Num.sqrt (D%:R / K%:R) * (sqrtn N * x).
Proof.
move=> + -> E; rewrite E muln_gt0 sqrt_ratio !sqrtnM -(sqr_sqrtn F N) => /andP[/(sqrtn_neq0 F) T0 /(sqrtn_neq0 F) P0].
by field; rewrite T0 P0.
Qed.

Section Repeats.
Variables (F : rcfType) (D P : nat) (z : F[i]).
Hypotheses (prim : D.-primitive_root z) (PD : (P %| D)%N).

Lemma period_gt0 : (0 < P)%N. Proof. exact: dvdn_gt0 (prim_order_gt0 prim) PD. Qed.

Lemma period_tiles K : tiles (circular D K) (circular P K) (residue period_gt0) (D %/ P).
Proof. exact: tiles_circular (prim_order_gt0 prim) PD. Qed.

Lemma period_pair K : (P %| K)%N ->
  fourier_pair (circular P K) (fourier (z ^+ (D %/ P)) P P) (fourier (z ^+ (D %/ P)) P K) (K %/ P).
Proof. by move=> PK; apply: (circular_pair_wraps (dvdn_prim_root prim PD)); rewrite divnK. Qed.

Lemma periods_gt0 K : (0 < K)%N -> (P %| K)%N -> (0 < K %/ P)%N.
Proof. by move=> K0 PK; rewrite divn_gt0 ?period_gt0 // dvdn_leq. Qed.
End Repeats.

Lemma repeats_value (F : rcfType) D P K C z (w : 'I_D -> F) (p : 'I_P -> F) :
    D.-primitive_root z -> repeats w p -> (0 < K)%N -> (P %| K)%N -> (0 < C)%N ->
  regulariser K C w ((D %/ P)%:R * (2%:R / sqrtn (K %/ P) * cnorm1 (hat (z ^+ (D %/ P)) P p))) /\
  regulariser K C w (2%:R * Num.sqrt (D%:R / K%:R) * cnorm1 (hat z D w)).
Proof.
move=> prim [PD wp] K0 PK C0; have WP r d : single w r d = single p r (residue (period_gt0 prim PD) d) by apply: wp.
rewrite /hat -!norm21_single.
rewrite (norm21_tiled WP (period_tiles prim PD D) (circular_pair prim (leqnn D)) (period_pair prim PD PD)).
rewrite -(periods_ratio _ K0 (esym (divnK PD)) (esym (divnK PK))).
set v := _%:R * _; suff: regulariser K C w v by [].
apply: least_cost_circular => //.
apply: (periodic_value WP (period_tiles prim PD K) (period_pair prim PD PK) (periods_gt0 prim PD K0 PK)).
by rewrite !card_ord divnK.
Qed.

Lemma repeats2_value (F : rcfType) D1 D2 P1 P2 K1 K2 z1 z2 (w : 'I_D1 * 'I_D2 -> F) (p : 'I_P1 * 'I_P2 -> F) :
    D1.-primitive_root z1 -> D2.-primitive_root z2 -> repeats2 w p ->
    (0 < K1)%N -> (0 < K2)%N -> (P1 %| K1)%N -> (P2 %| K2)%N ->
  sdp_value (circular2 D1 D2 K1 K2) (single w)
    (2%:R * Num.sqrt ((D1 * D2)%:R / (K1 * K2)%:R) * cnorm1 (transform (fourier2 z1 z2 D1 D2 D1 D2) w)).
Proof.
move=> prim1 prim2 [PD1 PD2 wp] K10 K20 PK1 PK2.
have tiling L1 L2 := tiles_product (period_tiles prim1 PD1 L1) (period_tiles prim2 PD2 L2).
have pair L1 L2 (PL1 : (P1 %| L1)%N) (PL2 : (P2 %| L2)%N) :=
  tensor_pair (period_pair prim1 PD1 PL1) (period_pair prim2 PD2 PL2).
have WP r d : single w r d = single p r (residue (period_gt0 prim1 PD1) d.1, residue (period_gt0 prim2 PD2) d.2).
  exact: wp.
have area L1 L2 : (P1 %| L1 -> P2 %| L2 -> L1 * L2 = L1 %/ P1 * (L2 %/ P2) * (P1 * P2))%N.
  by move=> PL1 PL2; rewrite mulnACA !divnK.
rewrite -norm21_single.
rewrite (norm21_tiled WP (tiling D1 D2) (circular2_pair prim1 prim2 (leqnn _) (leqnn _)) (pair _ _ PD1 PD2)).
rewrite -(periods_ratio _ _ (area _ _ PD1 PD2) (area _ _ PK1 PK2)) ?muln_gt0 ?K10 //.
apply: (periodic_value WP (tiling K1 K2) (pair _ _ PK1 PK2)); last by rewrite !card_prod !card_ord area.
by rewrite muln_gt0 (periods_gt0 prim1) ?(periods_gt0 prim2).
Qed.

Theorem patterned_dft_proof : patterned_dft.
Proof.
move=> F D P z w p prim [PD wp] d; have P0 := period_gt0 prim PD; set N := (D %/ P)%N.
have DNP : D = (N * P)%N by rewrite divnK.
have -> : hat z D w d = (N %| d)%N%:R * N%:R * \sum_(j < P) cplx (sqrtn D)^-1 * z ^+ (d * j) * cplx (p j).
  pose g m := cplx (sqrtn D)^-1 * z ^+ (d * m) * cplx (p (Ordinal (ltn_pmod m P0))).
  rewrite [LHS](eq_bigr (fun m : 'I_D => g m)) => [|m _]; last by rewrite (wp m (Ordinal (ltn_pmod m P0))).
  rewrite -(big_mkord predT g) [in LHS]DNP big_mkord sum_blocks -(dvdn_pmul2r P0) -DNP (prim_order_dvd prim).
  rewrite -unity_sum; last by rewrite -exprM -mulnA [(P * N)%N]mulnC -DNP mulnC exprM (prim_expr_order prim) expr1n.
  rewrite mul_sums; apply: eq_bigr => t _; apply: eq_bigr => j _; rewrite /g (_ : Ordinal _ = j).
    by rewrite mulnDr exprD [(t * P)%N]mulnC mulnA (exprM z (d * P)); ring_atoms.
  by apply: ord_inj; rewrite /= modnMDl modn_small.
split=> [j ->|/negbTE->]; last by rewrite !mul0r.
rewrite dvdn_mulr // mul1r !mulr_sumr; apply: eq_bigr => k _; rewrite /fourier -exprM mulnA !mulrA; congr (_ * _ * _).
rewrite -cplx_nat -!cplxM sqrt_ratio DNP sqrtnM -(sqr_sqrtn F N); congr cplx.
by field; rewrite !sqrtn_neq0 // (periods_gt0 prim PD (prim_order_gt0 prim)).
Qed.

Theorem lemma_17a_proof : lemma_17a.
Proof.
move=> F D K P C w p D0 /andP[K0 KP] C0 [PD wp]; have P0 := leq_trans K0 KP.
have [v [val least]] := @tight_circular _ 1 1 _ _ (single p) K0 isT; exists v => //.
rewrite -nat_ratio //; apply: least_cost_circular => //.
by apply: (tiles_sdp_value (tiles_circular K P0 D0 PD) _ val) => r d; apply: wp.
Qed.

Theorem lemma_17b_proof : lemma_17b.
Proof.
move=> F D T P C z w p K prim /andP[K0 _] C0 wp; have [] := repeats_value prim wp K0 (dvdn_mull T (dvdnn P)) C0.
rewrite mulnK ?(period_gt0 prim wp.1) // nat_ratio ?wp.1 // => pattern whole; split=> //.
by move: pattern; congr (regulariser _ _ _ _); rewrite invfM; ring_atoms.
Qed.
