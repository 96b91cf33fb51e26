(* The SDP of eqs. 9 and 23, with its complex constraints, is the SDP of the circular architecture.
     pairing_real, pairing_img           the constraints are the transform of the signal-domain ones
     printed_feasibleE, printed_valueE   so the two programs agree
     constraints_rank                    and have as many independent constraints as there are pixels
   Statements proved: roots_of_unity_exist, sdp_forms_agree, eq_8, d_constraints. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum poly matrix mxalgebra complex ring.
From Convcost Require Import Definitions Sdp Compat Atoms Complex Fourier Sums Gram Networks Realising Duality.
Import Order.TTheory GRing.Theory Num.Theory.
Set Implicit Arguments.
Unset Strict Implicit.
Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Lemma rank_ge_card (F : rcfType) (I J T : finType) (Z : I -> J -> F) (B : T -> I -> F) (g : T -> J) :
  (forall s t, \sum_i B s i * Z i (g t) = delta s t) -> (#|T| <= rank Z)%N.
Proof.
move=> BZ; pose Zg i t := Z i (g t).
have ZgE i t : Zg i t = \sum_j Z i j * delta (g t) j by rewrite -/(dot _ _) dotC dot_delta.
have : (rank Zg <= rank Z)%N by rewrite /rank (matrix_of_product ZgE) mxrankM_maxl.
apply: leq_trans; apply: leq_trans (mxrankM_maxr (\matrix_(s < #|T|, i < #|I|) B (enum_val s) (enum_val i)) _).
rewrite -(matrix_of_product (fun s t => esym (BZ s t))) (_ : \matrix_(s, t) _ = 1%:M) ?mxrank1 //.
by apply/matrixP => s t; rewrite !mxE /delta (inj_eq enum_val_inj) eq_sym.
Qed.

Section PrintedSdp.
Variables (F : rcfType) (pixel tap : finType) (A : architecture pixel tap pixel).
Variables (FD : pixel -> pixel -> F[i]) (FK : pixel -> tap -> F[i]) (n R : nat).
Hypothesis pair : fourier_pair A FD FK n.
Local Notation index := ('I_R * tap + pixel)%type.
Implicit Types (Z : index -> index -> F) (W : 'I_R -> pixel -> F) (r : 'I_R).

Lemma sum_block r (M : tap -> pixel -> F[i]) (f : index -> index -> F[i]) :
  \sum_i \sum_j f i j * conj (hermitian_block r M i j) =
  \sum_k \sum_m (f (inl (r, k)) (inr m) * conj (M k m) + f (inr m) (inl (r, k)) * M k m).
Proof.
have only (g : 'I_R -> F[i]) : (forall s, s != r -> g s = 0) -> \sum_s g s = g r.
  by move=> g0; rewrite (bigD1 r) //= big1 ?addr0.
under [RHS]eq_bigr do rewrite big_split.
rewrite big_sumType big_split; congr (_ + _).
  rewrite sum_pair only => [|s /negPf sr]; last first.
    by apply: big1 => k _; apply: big1 => -[?|?] _; rewrite /= ?sr conj0 mulr0.
  by apply: eq_bigr => k _; rewrite big_sumType big1 /= ?add0r ?eqxx // => ? _; rewrite conj0 mulr0.
rewrite [RHS]exchange_big; apply: eq_bigr => m _.
rewrite big_sumType /= [X in _ + X]big1 ?addr0 => [|? _]; last by rewrite conj0 mulr0.
rewrite sum_pair only => [|s /negPf sr]; last by apply: big1 => k _; rewrite sr conj0 mulr0.
by apply: eq_bigr => k _; rewrite eqxx conjK.
Qed.

Lemma add_conj (x : F[i]) : x + conj x = cplx (2%:R * re x).
Proof. by apply: complex_eq; rewrite ?reD ?imD /= ?subrr // mulr_natl. Qed.

Lemma pairing_block Z r M : (forall i j, Z i j = Z j i) ->
  pairing Z (hermitian_block r M) = cplx (2%:R * re (\sum_k \sum_m cplx (Z (inl (r, k)) (inr m)) * conj (M k m))).
Proof.
move=> sym; rewrite /pairing sum_block -add_conj conj_sum -big_split; apply: eq_bigr => k _.
by rewrite conj_sum -big_split; apply: eq_bigr => m _; rewrite conjM conjK conj_cplx (sym (inr m)).
Qed.

(* The left side of the signal-domain constraint. *)
Definition predicted Z r d : F := (sqrtn #|pixel|)^-1 * \sum_m \sum_(k | reads A m k d) Z (inl (r, k)) (inr m).

Lemma conj_Qmatrix f k m : conj (Qmatrix FD FK f k m) = cplx (sqrtn #|pixel|)^-1 * \sum_(d | reads A m k d) FD f d.
Proof. by rewrite (pair_reads pair) conjM !conjK. Qed.

Lemma transform_predicted Z r f :
  transform FD (predicted Z r) f = \sum_k \sum_m cplx (Z (inl (r, k)) (inr m)) * conj (Qmatrix FD FK f k m).
Proof.
rewrite /transform /times; under eq_bigr do rewrite cplxM cplx_sum !mulr_sumr.
rewrite [LHS]exchange_big [RHS]exchange_big; apply: eq_bigr => m _ /=.
under eq_bigr do rewrite cplx_sum !mulr_sumr.
rewrite (exchange_big_dep predT) //=; apply: eq_bigr => k _; rewrite conj_Qmatrix !mulr_sumr.
by apply: eq_bigr => d _; ring_atoms.
Qed.

Lemma pairing_real Z f r : (forall i j, Z i j = Z j i) ->
  pairing Z (A_real FD FK f r) = cplx (2%:R * re (transform FD (predicted Z r) f)).
Proof. by move=> sym; rewrite pairing_block // transform_predicted. Qed.

Lemma re_conj_i (x : F[i]) : re (conj imaginary_unit * x) = im x.
Proof. by rewrite reM /= mul0r mulN1r opprK add0r. Qed.

Lemma pairing_img Z f r : (forall i j, Z i j = Z j i) ->
  pairing Z (A_img FD FK f r) = cplx (2%:R * im (transform FD (predicted Z r) f)).
Proof.
move=> sym; rewrite pairing_block // transform_predicted -re_conj_i; congr (cplx (_ * re _)).
by do 2!(rewrite mulr_sumr; apply: eq_bigr => ? _); rewrite conjM mulrCA.
Qed.

Lemma printed_feasibleE W Z : printed_feasible FD FK W Z <-> sdp_feasible A W Z.
Proof.
have two : injective (fun a : F => cplx (2%:R * a)) by move=> a b /cplx_inj/mulfI; apply; rewrite pnatr_eq0.
split=> -[pZ H]; split=> //; last first.
  by move=> f r; rewrite (pairing_real _ _ pZ.1) (pairing_img _ _ pZ.1) (eq_transform _ (H r)).
move=> r; apply: (transform_inj pair (y := predicted Z r)) => f; have [] := H f r.
by rewrite (pairing_real _ _ pZ.1) (pairing_img _ _ pZ.1) => /two/esym + /two/esym; apply: complex_eq.
Qed.

Lemma printed_valueE W v : printed_value FD FK W v <-> sdp_value A W v.
Proof.
by split=> -[[Z [/printed_feasibleE WZ Zv]] lo]; split=> [|Z' /printed_feasibleE/lo//]; exists Z.
Qed.

(** The number of independent constraints *)

Definition constraint r (c : pixel + pixel) := match c with inl f => A_real FD FK f r | inr f => A_img FD FK f r end.
Definition real_row (c : pixel + pixel) d : F := match c with inl f => re (FD f d) | inr f => im (FD f d) end.
Definition signal_constraint r d (i j : index) : F :=
  match i, j with
  | inl (s, k), inr m | inr m, inl (s, k) => (sqrtn #|pixel|)^-1 * ((s == r) && reads A m k d)%:R
  | _, _ => 0
  end.

Lemma constraintE r c i j : re (constraint r c i j) = \sum_d real_row c d * signal_constraint r d i j.
Proof.
have zero (g : pixel -> F) : \sum_d g d * 0 = 0 by apply: big1 => d _; rewrite mulr0.
have entry k m : re (if c is inl f then Qmatrix FD FK f k m else
    imaginary_unit * Qmatrix FD FK (match c with inl f | inr f => f end) k m) =
    \sum_d real_row c d * ((sqrtn #|pixel|)^-1 * (reads A m k d)%:R).
  rewrite -[LHS]/(re (conj _)); case: c => f; rewrite 1?[conj (imaginary_unit * _)]conjM ?re_conj_i conj_Qmatrix.
    by rewrite reZ re_sum mulr_sumr big_mkcond; apply: eq_bigr => d _; case: reads; rewrite ?mulr0 // mulr1 mulrC.
  by rewrite imZ im_sum mulr_sumr big_mkcond; apply: eq_bigr => d _; case: reads; rewrite ?mulr0 // mulr1 mulrC.
case: i j => [[s k]|m] [[s' k']|m']; rewrite /signal_constraint ?zero; try by case: (c).
  by case: c entry => f entry /=; case: (s == r); rewrite /= ?mulr0 ?zero // -entry.
by case: c entry => f entry /=; case: (s' == r); rewrite /= ?mulr0 ?zero // -entry.
Qed.

Lemma constraints_rank r : covers A -> rank (fun c (ij : index * index) => re (constraint r c ij.1 ij.2)) = #|pixel|.
Proof.
move=> /fin_all_exists[place placeE]; apply/eqP; rewrite eqn_leq (rank_le_card (fun c ij => constraintE r c ij.1 ij.2)).
have D0 := sqrtn_neq0 F (dft_pixels pair).
apply: (@rank_ge_card _ _ _ _ _ (fun s c => sqrtn #|pixel| * real_row c s)
  (fun t => (inl (r, (place t).2), inr (place t).1))) => s t.
transitivity (\sum_c real_row c s * real_row c t).
  apply: eq_bigr => c _; rewrite constraintE /= eqxx (bigD1 t) //= big1 => [|d /negPf dt].
    by rewrite placeE eqxx addr0 mulr1 [_ / _]mulrC mulrACA mulfV // mul1r.
  by rewrite placeE dt !mulr0.
rewrite -[RHS]/(re (cplx _)) cplx_nat -(dft_cols pair) re_sum big_sumType /= -big_split.
apply: eq_bigr => f _ /=.
by rewrite reM /= mulrN opprK mulrC [im _ * _]mulrC.
Qed.

Lemma pairing_constraint r c Z : (forall i j, Z i j = Z j i) ->
  pairing Z (constraint r c) = cplx (\sum_i \sum_j Z i j * re (constraint r c i j)).
Proof.
move=> sym; have [a e] : exists a, pairing Z (constraint r c) = cplx a.
  by case: c => f; eexists; apply: pairing_block.
rewrite e; congr cplx; rewrite -[a]/(re (cplx a)) -e.
by do 2!(rewrite re_sum; apply: eq_bigr => ? _); rewrite reZ.
Qed.
End PrintedSdp.

Theorem roots_of_unity_exist_proof : roots_of_unity_exist.
Proof. exact: primitive_root_exists. Qed.

Theorem sdp_forms_agree_proof : sdp_forms_agree.
Proof.
move=> F R; split=> [D K z W Z prim KD|D1 D2 K1 K2 z1 z2 W Z p1 p2 KD1 KD2]; apply: printed_feasibleE.
  exact: circular_pair.
exact: circular2_pair.
Qed.

Theorem eq_8_proof : eq_8.
Proof.
move=> F D K R C z prim U V d r Z w; have pair := circular_pair_any prim K.
have [[_ /(_ (fun _ _ => erefl))[pZ ZW]] ZUV] :=
  feasible_lifted (circular D K) (predictor (circular D K) U V) (fun i j => erefl (Z i j)).
rewrite (pairing_real pair _ _ pZ.1) (pairing_img pair _ _ pZ.1) -(eq_transform _ (ZW r)); split=> //.
by rewrite -[leqRHS]card_ord; apply: (@rank_le_card _ _ _ _ _ (fun i c => stacked U V c i) (stacked U V)).
Qed.

Theorem d_constraints_proof : d_constraints.
Proof.
move=> F D K z prim K0 A; have pair := circular_pair_any prim K; split=> [c Z||w p q qE].
- exact: (pairing_constraint (fourier z D D) (fourier z D K) ord0 c).
- by rewrite -[RHS]card_ord; apply: (constraints_rank pair _ (covers_circular K0)).
by rewrite /hat (@transform_mirror _ _ _ p q) ?conjK // => m; apply: fourier_mirror.
Qed.
