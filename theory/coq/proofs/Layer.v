(* The circular layer in the paper's notation.
     predictor_conv, flip_star   the predictor is a sum of convolutions, and those are flipped correlations
     hidden_star                 the first layer is a sum of correlations
   Statements proved: statements/Identities.v. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp poly complex ring zify.
From Convcost Require Import Definitions Identities Compat Atoms Sums Networks Duality Complex Fourier.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Lemma reads_back D K m (k : 'I_K) (d : 'I_D) : reads (circular D K) m k d = (unshift d k == m).
Proof. by rewrite reads_circular (can2_eq (shiftK k) (unshiftK k)) eq_sym. Qed.

Lemma shift_rev D (d : 'I_D) k : rev_ord (shift (rev_ord d) k) = unshift d k.
Proof.
apply: (canRL (shiftK k)); apply: ord_inj; rewrite shiftE /= shiftE /=.
have := divn_eq (D - d.+1 + k) D; have := ltn_pmod (D - d.+1 + k) (ord_gt0 d); have := ltn_ord d.
move: (_ %/ D)%N ((D - d.+1 + k) %% D)%N => q r dD rD E.
by rewrite (_ : _ + k = q * D + d)%N ?modnMDl ?modn_small //; lia.
Qed.

Section Layer.
Variables (F : rcfType) (D K : nat).

Lemma flip_star (u : 'I_K -> F) (v : 'I_D -> F) d : flip (star u (flip v)) d = conv u v d.
Proof. by congr (_ * _); apply: eq_bigr => k _; rewrite /flip shift_rev. Qed.

Variables (R : nat) (channel : finType) (U : channel -> 'I_R -> 'I_K -> F) (V : channel -> 'I_D -> F).

Lemma predictor_conv r d : predictor (circular D K) U V r d = \sum_c conv (U c r) (V c) d.
Proof.
rewrite /predictor card_ord mulr_sumr; apply: eq_bigr => c _; congr (_ * _).
by rewrite (exchange_big_dep predT) //; apply: eq_bigr => k _; rewrite (eq_bigl _ _ (fun m => reads_back m k d)) sum_eq.
Qed.

Lemma hidden_star X c m : hidden (circular D K) U X c m = \sum_r star (U c r) (X r) m.
Proof.
rewrite /hidden card_ord mulr_sumr; apply: eq_bigr => r _; congr (_ * _).
by apply: eq_bigr => k _; rewrite (eq_bigl _ _ (reads_circular m k)) sum_eq.
Qed.

Lemma realises_flips : realises (circular D K) U V (fun r d => \sum_c flip (star (U c r) (flip (V c))) d).
Proof. by move=> r d; rewrite predictor_conv; apply: eq_bigr => c _; rewrite flip_star. Qed.

Lemma predictor_shifts r d :
  predictor (circular D K) U V r d = \sum_c \sum_(k < K) V c (unshift d k) / sqrtn D * U c r k.
Proof. by rewrite predictor_conv; apply: eq_bigr => c _; rewrite [LHS]mulr_sumr; apply: eq_bigr => k _; ring_atoms. Qed.

Lemma realised_rank W : realises (circular D K) U V W -> (rank W <= K * #|channel|)%N.
Proof.
move=> UVW; rewrite mulnC -[K in (_ * K)%N]card_ord -card_prod.
apply: (@rank_le_card _ _ _ _ _ (fun r t => U t.1 r t.2) (fun t d => V t.1 (unshift d (t.2 : 'I_K)) / sqrtn D)) => r d.
by rewrite -UVW predictor_shifts pair_bigA; apply: eq_bigr => t _; rewrite mulrC.
Qed.
End Layer.

Theorem eq_11_proof : eq_11.
Proof.
move=> F D K R C U V W; have UVW := realises_flips U V; split=> // [|X|z prim]; first exact: hidden_star.
  by rewrite output_predictor; apply: eq_inner.
exact/(realises_spectrum (circular_pair_any prim K)).
Qed.

Theorem eq_3_proof : eq_3.
Proof.
move=> F D K C U V x w; have [first_layer out UVW _] := eq_11_proof (fun c => single (U c)) V.
have {}out := out (single x); rewrite /inner big_ord1 in out; split=> //; rewrite -[RHS]out.
by apply: eq_bigr => c _; apply: eq_dot => // m; rewrite first_layer big_ord1.
Qed.

Theorem eq_4_proof : eq_4.
Proof. by move=> F D K C z prim U V d; apply: (transform_predictor (circular_pair_any prim K)). Qed.

Theorem eq_25_proof : eq_25.
Proof.
move=> F D K R C U V W Vtilde; split; first exact: predictor_shifts.
by rewrite -[C in (_ * C)%N]card_ord; apply: (@realised_rank _ _ _ _ _ U V).
Qed.

Theorem convolution_theorem_proof : convolution_theorem.
Proof.
move=> F D K z prim a b d; rewrite /hat transformZ transform_sum conj_sum mulr_sumr mulr_suml.
apply: eq_bigr => k _; rewrite transformZ [in RHS]/transform /times [in RHS](reindex_inj (can_inj (shiftK k))).
rewrite !mulr_sumr; apply: eq_bigr => m _; rewrite /fourier shiftE (root_mod prim) mulnDr exprD !conjM !conj_cplx.
by rewrite -[LHS]mulr1 -(unity_conj prim (d * k)); ring_atoms.
Qed.

Theorem slides_beta_proof : slides_beta.
Proof.
move=> F D K u v x KD flipped; have beta d : star flipped (pad D u) d = conv u v d.
  congr (_ * _); under eq_bigr do rewrite mulr_sumr.
  rewrite (exchange_big_dep predT) //=; apply: eq_bigr => k _; pose j := unshift (widen_ord KD k) d.
  have shiftC (a b : 'I_D) : shift a b = shift b a by apply: ord_inj; rewrite !shiftE addnC.
  rewrite (big_pred1 j) => [|l]; last first.
    by rewrite shiftC eq_sym -[_ == _]/(shift l d == widen_ord KD k) (can2_eq (shiftK d) (unshiftK d)).
  have <- : shift j d = k :> nat by rewrite unshiftK.
  rewrite mulrC; congr (_ * v _); apply: (canRL (shiftK _)).
  have -> : forall y : 'I_D, shift y (shift j d) = shift (shift y j) d.
    by move=> y; apply: ord_inj; rewrite shiftD !shiftE modnDmr.
  by rewrite unshiftK; apply: (can_inj (shiftK j)); rewrite shiftD addnC -shiftD unshiftK shiftC.
have [+ _ _] := eq_3_proof (single u) (single v) x; rewrite big_ord1 => ->.
by rewrite dotC; apply: eq_dot => // d; rewrite big_ord1 flip_star beta.
Qed.
