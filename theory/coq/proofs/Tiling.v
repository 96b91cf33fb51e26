(* Predictors that repeat a pattern (Lemma 17), for signals and images at once.
     tiles A B proj N     the pixels of the layer A cover those of B, N to one, and the taps act alike on both
     tile_network         a network for the pattern, repeated, costs N times as much
     average_network      a network for the tiling, averaged over the tiles, costs at most 1 / N times as much
     tiles_least_cost, tiles_sdp_value   so the least costs are in the ratio N
     tiles_circular, tiles_product       the instances *)
From mathcomp Require Import all_ssreflect all_algebra ring zify.
From Convcost Require Import Definitions Compat Atoms Sums Networks Layer.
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
