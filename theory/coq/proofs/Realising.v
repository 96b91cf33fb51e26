(* Architectures that realise every predictor, so that the SDP always has a value.
     single_taps          one channel with a single tap for each row of a matrix of patches
     covers A             each pixel is read somewhere
     covers_sdp_value     then the SDP has a value
     tight_circular       Theorem 4 and Conjecture 10, with the SDP of any architecture
     tight_circular2      the same for images *)
From mathcomp Require Import all_ssreflect ssralg ssrnum ring zify.
From Convcost Require Import Definitions Compat Sums Gram Networks Sliding.
Import Order.TTheory GRing.Theory Num.Theory.
Set Implicit Arguments.
Unset Strict Implicit.
Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Section Realising.
Variables (pixel tap position : finType) (A : architecture pixel tap position).

Definition covers := forall d, exists p : position * tap, forall d', reads A p.1 p.2 d' = (d' == d).

Variables (F : rcfType) (R : nat).

Lemma single_taps (E : 'I_R -> tap -> position -> F) : exists X,
  gives A X (fun r d => (sqrtn #|pixel|)^-1 * \sum_m \sum_(k | reads A m k d) E r k m) /\
  weight X = 2%:R * \sum_r \sum_k norm2 (E r k).
Proof.
pose s (c : 'I_R * tap) := Num.sqrt (norm2 (E c.1 c.2)).
pose U c r k := s c * delta c (r, k); pose V c m := (s c)^-1 * E c.1 c.2 m.
exists (channels U V); split.
  apply: gives_channels => r d; congr (_ * _); rewrite exchange_big; apply: eq_bigr => m _ /=.
  rewrite exchange_big; apply: eq_bigr => k _ /=; rewrite (bigD1 (r, k)) //= big1 => [|c]; last first.
    by rewrite /U /delta eq_sym => /negPf->; rewrite mulr0 mul0r.
  rewrite /U /V /delta eqxx mulr1 addr0 /=; have [s0|] := eqVneq (s (r, k)) 0; last by move/mulVKf->.
  rewrite s0 mul0r (@sqnorm_le0 _ _ (E r k)) // -sqrtr_eq0 eq_le sqrtr_ge0 andbT -sqrtr_eq0; exact/eqP.
rewrite weight_channels /cost -big_split [in RHS]pair_bigA mulr_sumr; apply: eq_bigr => c _ /=.
have -> : \sum_r sqnorm (U c r) = s c ^+ 2.
  rewrite -(sum_pair (fun p => (s c * delta c p) ^+ 2)) -/(sqnorm _) sqnormZ -dotxx dot_delta.
  by rewrite /delta eqxx mulr1.
rewrite sqnormZ exprVn sqr_sqrtr ?norm2_ge0 // -sqr_norm2.
by have [->|n0] := eqVneq (norm2 (E c.1 c.2)) 0; [rewrite invr0; ring | field].
Qed.

Lemma covers_sdp_value (W : 'I_R -> pixel -> F) : covers -> exists v, sdp_value A W v.
Proof.
move=> /fin_all_exists[place placeE].
have [X [XW _]] := single_taps (fun r k m => \sum_(d | place d == (m, k)) sqrtn #|pixel| * W r d).
apply: (@gives_sdp_value _ _ _ _ _ _ X) => r d; rewrite XW pair_big_dep /=.
have -> : W r d = (sqrtn #|pixel|)^-1 * \sum_(e | reads A (place e).1 (place e).2 d) sqrtn #|pixel| * W r e.
  by rewrite (eq_bigl _ _ (fun e => placeE e d)) sum_eq mulKf // sqrtn_neq0 //; apply/card_gt0P; exists d.
congr (_ * _); rewrite [RHS](partition_big place (fun p => reads A p.1 p.2 d)) //.
by apply: eq_bigr => -[m k] /= mk; apply: eq_bigl => e; case: eqP => [->|]; rewrite ?andbF ?andbT.
Qed.
End Realising.

Lemma covers_circular D K : (0 < K)%N -> covers (circular D K).
Proof. by move=> K0 d; exists (d, Ordinal K0) => e /=; rewrite addn0 modn_small // eq_sym. Qed.

Lemma covers_product (p1 t1 m1 p2 t2 m2 : finType) (A : architecture p1 t1 m1) (B : architecture p2 t2 m2) :
  covers A -> covers B -> covers (product A B).
Proof.
move=> cA cB [d1 d2]; have [[a1 k1] H1] := cA d1; have [[a2 k2] H2] := cB d2.
by exists ((a1, a2), (k1, k2)) => -[e1 e2]; rewrite /= H1 H2.
Qed.

Lemma covers_circular2 D1 D2 K1 K2 : (0 < K1)%N -> (0 < K2)%N -> covers (circular2 D1 D2 K1 K2).
Proof. by move=> ? ?; apply: covers_product; apply: covers_circular. Qed.

Lemma covers_padded D K before after : (0 < K <= before + D + after)%N -> covers (padded D K before after 1 1).
Proof.
move=> fits d; have dD := ltn_ord d; pose k := minn (before + d) (K - 1).
have kK : (k < K)%N by lia.
have mM : (before + d - k < (before + D + after + 1 - ((K - 1) * 1 + 1)) %/ 1)%N by rewrite divn1; lia.
by exists (Ordinal mM, Ordinal kK) => e; rewrite /= -[e == d]val_eqE /=; lia.
Qed.

Lemma covers_strided D K s : (0 < s <= K)%N -> covers (strided D K s 1).
Proof.
move=> /andP[s0 sK] d; have kK : (d %% s < K)%N by apply: leq_trans sK; rewrite ltn_pmod.
have mM : (d %/ s < (D + s - 1) %/ s)%N.
  by rewrite leq_divRL // mulSn; have := leq_trunc_div d s; have := ltn_ord d; move: (d %/ s * s)%N => n; lia.
by exists (Ordinal mM, Ordinal kK) => e; rewrite /= muln1 -divn_eq modn_small // eq_sym.
Qed.

Section Tight.
Variables (F : rcfType) (R C : nat).

Lemma least_cost_circular D K (W : 'I_R -> 'I_D -> F) v :
  (R <= C)%N -> sdp_value (circular D K) W v -> least_cost (circular D K) C W v.
Proof.
by move=> RC; apply: (sliding_tight (slides_circular D K)); rewrite muln1 addn0 (leq_trans (rank_le_inputs W)).
Qed.

Lemma least_cost_circular2 D1 D2 K1 K2 (W : 'I_R -> 'I_D1 * 'I_D2 -> F) v :
  (R * minn K1 K2 <= C)%N -> sdp_value (circular2 D1 D2 K1 K2) W v -> least_cost (circular2 D1 D2 K1 K2) C W v.
Proof.
move=> RC; apply: (sliding_tight (slides_circular2 D1 D2 K1 K2)).
by rewrite addn0 (leq_trans _ RC) // leq_mul ?rank_le_inputs.
Qed.

Lemma tight_circular D K (W : 'I_R -> 'I_D -> F) : (0 < K)%N -> (R <= C)%N ->
  exists v, sdp_value (circular D K) W v /\ least_cost (circular D K) C W v.
Proof.
move=> /(@covers_circular D)/(covers_sdp_value W)[v Wv] RC.
by exists v; split; last exact: least_cost_circular.
Qed.

Lemma tight_circular2 D1 D2 K1 K2 (W : 'I_R -> 'I_D1 * 'I_D2 -> F) :
    (0 < K1)%N -> (0 < K2)%N -> (R * minn K1 K2 <= C)%N ->
  exists v, sdp_value (circular2 D1 D2 K1 K2) W v /\ least_cost (circular2 D1 D2 K1 K2) C W v.
Proof.
move=> K10 /(@covers_circular2 D1 D2 _ _ K10)/(covers_sdp_value W)[v Wv] RC.
by exists v; split; last exact: least_cost_circular2.
Qed.
End Tight.
