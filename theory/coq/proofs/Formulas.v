(* The closed forms and bounds of statements/ClosedForms.v, as instances of Spectrum.v, Nuclear.v and Patterns.v.
     four_bounds      Lemma 7 with no ceiling, for the SDP of any layer that a transform diagonalises
     signal_bounds    the same for R_{K,C} in one dimension *)
From mathcomp Require Import all_ssreflect ssralg ssrnum poly complex ring zify.
From Convcost Require Import Definitions ClosedForms Compat Atoms Sums Networks Realising PrintedSdp.
From Convcost Require Import Complex Fourier Spectrum Nuclear Patterns.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Lemma four_bounds (F : rcfType) (pixel tap : finType) (A : architecture pixel tap pixel) FD FK (w : pixel -> F) :
    fourier_pair A FD FK 1 -> (0 < #|tap|)%N ->
  let s := Num.sqrt (#|pixel|%:R / #|tap|%:R) in let l1 := cnorm1 (transform FD w) in
  exists v, [/\ sdp_value A (single w) v, 2%:R * s * norm2 w <= v <= 2%:R * sqrtn #|pixel| * norm2 w
              & 2%:R * l1 <= v <= 2%:R * s * l1].
Proof.
move=> pair K0 /=; have [v val le] := sdp_le_l1 pair (single w) K0; exists v.
have := sdp_ge_l1 pair isT val; rewrite sqrtn1 divr1 -norm21_single => ->.
by rewrite (sdp_ge_l2 pair val) (sdp_le_l2 pair K0 val).
Qed.

Section Signals.
Variables (F : rcfType) (D K C : nat) (z : F[i]).
Hypotheses (prim : D.-primitive_root z) (KD : (0 < K <= D)%N) (C0 : (0 < C)%N).
Let s : F := Num.sqrt (D%:R / K%:R).

Lemma signal_bounds (w : 'I_D -> F) : exists2 v, regulariser K C w v &
  [/\ 2%:R * s * cnorm2 (hat z D w) <= v, v <= 2%:R * sqrtn D * cnorm2 (hat z D w),
      2%:R * cnorm1 (hat z D w) <= v & v <= 2%:R * s * cnorm1 (hat z D w)].
Proof.
have /andP[K0 fits] := KD; have := four_bounds w (circular_pair prim fits); rewrite !card_ord.
case=> // v [val /andP[? ?] /andP[? ?]]; exists v; first exact: least_cost_circular.
by rewrite (parseval_norm (fourier_dft prim)).
Qed.

(* If |w^| is constant, the lower bound in l1 meets the upper bound in l2. *)
Lemma impulse_value (gamma : F) (j : 'I_D) : let w d := if d == j then gamma else 0 in
  regulariser K C w (2%:R * cnorm1 (hat z D w)) /\ regulariser K C w (2%:R * sqrtn D * cnorm2 (hat z D w)).
Proof.
move=> w; have [v least [_ le ge _]] := signal_bounds w; suff E : cnorm1 (hat z D w) = sqrtn D * cnorm2 (hat z D w).
  by rewrite -mulrA -E in le *; rewrite -(@le_anti _ _ v (_ * _)) ?le.
have flat f : abs2 (hat z D w f) = D%:R^-1 * gamma ^+ 2.
  rewrite /hat /transform /times (bigD1 j) //= big1 => [|d /negbTE ne]; last by rewrite /w ne mulr0.
  by rewrite addr0 abs2M (dft_flat (fourier_dft prim)) card_ord /w eqxx abs2_cplx.
rewrite /cnorm1 /cnorm2 /csqnorm /abs; under eq_bigr do rewrite flat; under [in RHS]eq_bigr do rewrite flat.
rewrite !sumr_const card_ord -[LHS]mulr_natl -[_ * _ *+ D]mulr_natl [in RHS]sqrtrM ?ler0n //.
by rewrite [RHS]mulrA -/(sqrtn D) -expr2 sqr_sqrtn.
Qed.

Lemma constant_repeats (w : 'I_D -> F) : (forall d d', w d = w d') ->
  repeats w (fun _ : 'I_1 => w (Ordinal (prim_order_gt0 prim))).
Proof. by split. Qed.

Lemma constant_value (w : 'I_D -> F) :
  (forall d d', w d = w d') -> regulariser K C w (2%:R * s * cnorm1 (hat z D w)).
Proof. by case/andP: KD => K0 _ /constant_repeats wp; have [] := repeats_value prim wp K0 (dvd1n K) C0. Qed.

Lemma constant_norms (gamma : F) : cnorm1 (hat z D (fun _ : 'I_D => gamma)) = cnorm2 (hat z D (fun _ : 'I_D => gamma)).
Proof.
pose d0 := Ordinal (prim_order_gt0 prim); have zero d : d != d0 -> hat z D (fun _ : 'I_D => gamma) d = 0.
  move=> ne; apply: (patterned_dft_proof prim (constant_repeats (fun _ _ => erefl gamma)) d).2.
  by rewrite divn1 /dvdn modn_small.
rewrite /cnorm1 /cnorm2 /csqnorm !(bigD1 d0 (isT : predT d0)) /= !big1 ?addr0 // => d /zero->.
  exact: abs20.
by apply/eqP; rewrite abs_eq0.
Qed.
End Signals.

Theorem lemma_7_l2_lower_proof : lemma_7_l2_lower.
Proof. by move=> F D K C z w prim KD C0; have [v ? []] := signal_bounds prim KD C0 w; exists v. Qed.

Theorem lemma_7_l2_upper_proof : lemma_7_l2_upper.
Proof. by move=> F D K C z w prim KD C0; have [v ? []] := signal_bounds prim KD C0 w; exists v. Qed.

Theorem lemma_7_l1_lower_proof : lemma_7_l1_lower.
Proof. by move=> F D K C z w prim KD C0; have [v ? []] := signal_bounds prim KD C0 w; exists v. Qed.

Theorem lemma_7_l1_upper_proof : lemma_7_l1_upper.
Proof.
move=> F D K C z w prim KD C0; have [v ? [_ _ _ le]] := signal_bounds prim KD C0 w; exists v => //.
have /andP[K0 _] := KD; apply: le_trans le _; rewrite ler_wpM2r ?cnorm1_ge0 // ler_wpM2l ?ler0n // ler_wsqrtr //.
rewrite ler_pdivrMr ?ltr0n // -natrM ler_nat /ceil_div.
by have := ltn_ceil (D + K - 1) K0; rewrite mulSn; move: (_ * K)%N => n; lia.
Qed.

Theorem lemma_7_no_ceiling_proof : lemma_7_no_ceiling.
Proof.
move=> F D K C z w prim KD C0 bound; have [v least [_ _ _ le]] := signal_bounds prim KD C0 w; exists v.
by split=> // /(constant_value prim KD C0); apply: least_cost_unique.
Qed.

Theorem tight_l1_lower_proof : tight_l1_lower.
Proof. by move=> F D K C z gamma j prim KD C0; have [] := impulse_value prim KD C0 gamma j. Qed.

Theorem tight_l2_upper_proof : tight_l2_upper.
Proof. by move=> F D K C z gamma j prim KD C0; have [] := impulse_value prim KD C0 gamma j. Qed.

Theorem tight_l2_lower_proof : tight_l2_lower.
Proof. by move=> F D K C z gamma prim KD C0 w; rewrite -constant_norms //; apply: constant_value. Qed.

Theorem tight_l1_upper_proof : tight_l1_upper.
Proof.
move=> F D K P C z w p prim KD PK C0 wp; have K0 := period_gt0 prim KD.
have -> : ceil_div D K = (D %/ K)%N.
  by rewrite /ceil_div -addnBA // divnDl // [((K - 1) %/ K)%N]divn_small ?addn0 //; lia.
by rewrite /sqrtn nat_ratio //; have [] := repeats_value prim wp K0 PK C0.
Qed.

Theorem lemma_3_proof : lemma_3.
Proof.
move=> F D z w prim; split; last exact: (parseval_norm (fourier_dft prim)).
have [v least [+ le _ _]] := @signal_bounds _ _ 1 1 _ prim (prim_order_gt0 prim) isT w; rewrite divr1 => ge.
by rewrite -(@le_anti _ _ v (_ * _)) ?le.
Qed.

Theorem theorem_12_proof : theorem_12.
Proof.
move=> F D R C z W prim C0; have pair := circular_pair prim (leqnn D).
have [U [V [_ _ UVW E]]] := full_kernel_network W pair.
by apply: (sdp_least_cost (full_kernel_value W pair) UVW); rewrite ?E ?card_ord.
Qed.

Theorem lemma_2_proof : lemma_2.
Proof. by move=> F D z w prim; rewrite -norm21_single; apply: theorem_12_proof. Qed.

Theorem eq_30_proof : eq_30.
Proof.
move=> F D R z W prim n; have pair := circular_pair prim (leqnn D).
have [U [V [UE VE UVW E]]] := full_kernel_network W pair; exists U, V; split=> //.
by rewrite E; apply/(printed_valueE pair)/full_kernel_value.
Qed.

Theorem theorem_11_proof : theorem_11.
Proof.
move=> F D R C z W prim RDC; have [v []] := nuclear_value W (circular_pair_any prim 1) (card_ord 1).
by rewrite card_ord => ? ? _ /(_ C RDC); exists v.
Qed.

Theorem theorem_11_well_defined_proof : theorem_11_well_defined.
Proof. exact: nuclear_unique. Qed.

Theorem lemma_7_2d_proof : lemma_7_2d.
Proof.
move=> F D1 D2 K1 K2 z1 z2 w prim1 prim2 /andP[K10 KD1] /andP[K20 KD2].
by have := four_bounds w (circular2_pair prim1 prim2 KD1 KD2); rewrite !card_prod !card_ord muln_gt0 K10; apply.
Qed.

Theorem rest_2d_proof : rest_2d.
Proof.
move=> F D1 D2 z1 z2 prim1 prim2 D FD; have pair := circular2_pair prim1 prim2.
split=> [R W|R W|K1 K2 P1 P2 w p /andP[K10 _] /andP[K20 _] PK1 PK2 wp].
- have := nuclear_value W (pair 1%N 1%N (prim_order_gt0 prim1) (prim_order_gt0 prim2)).
  by rewrite !card_prod !card_ord => -[// | v []]; exists v.
- by apply: full_kernel_value; apply: pair.
- exact: (repeats2_value prim1 prim2 wp).
Qed.
