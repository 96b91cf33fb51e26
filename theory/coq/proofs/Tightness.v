(* The main theorems on the paper's architecture, as instances of the general ones.
     merge_filters    any number of filters have the summed autocorrelation of one
   Statements proved: those of statements/Sdp.v that PrintedSdp.v does not prove. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum complex ring zify.
From Convcost Require Import Definitions Sdp Compat Fourier Sums Gram Networks LeastDelay Sliding Realising Duality.
From Convcost Require Import PrintedSdp.
Import Order.TTheory GRing.Theory Num.Theory.
Set Implicit Arguments.
Unset Strict Implicit.
Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Theorem predictor_is_output_proof : predictor_is_output.
Proof. by move=> F pixel tap position A R C U V X; apply: output_predictor. Qed.

Theorem least_costs_exist_proof : least_costs_exist.
Proof.
move=> F pixel tap position A R C U V W UV; have [v Wv] := least_cost_exists UV; have [s Ws] := sdp_value_exists UV.
by exists v, s; split=> //; have [[U' [V' [UV' <-]]] _] := Wv; apply: sdp_le_cost UV'.
Qed.

Theorem sdp_is_lifted_proof : sdp_is_lifted.
Proof.
move=> F pixel tap position A R W Z; split=> [WZ|[C [U [V [UV /(feasible_lifted A W)[[_ /(_ UV)]]]]]]//].
have [C [U [V ZUV]]] := feasible_network WZ; exists C, U, V.
by have [[/(_ WZ)]] := feasible_lifted A W ZUV.
Qed.

Theorem conjecture_10_proof : conjecture_10.
Proof.
move=> F D K R C z W prim /andP[K0 KD] enough; have [v Wv] := covers_sdp_value W (@covers_circular D _ K0).
exists v; split; last exact/(printed_valueE (circular_pair prim KD)).
apply: (sliding_tight (slides_circular D K)) Wv; rewrite muln1 addn0.
by case: enough => //; apply/leq_trans/rank_le_inputs.
Qed.

Theorem theorem_4_proof : theorem_4.
Proof. by move=> F D K C z w prim KD C0; apply: conjecture_10_proof => //; left. Qed.

Theorem lemma_9_proof : lemma_9.
Proof.
move=> F D K R C z W prim KD RKC; apply: conjecture_10_proof => //; left.
by apply: leq_trans RKC; rewrite leq_pmulr //; case/andP: KD.
Qed.

Theorem channels_suffice_2d_proof : channels_suffice_2d.
Proof.
move=> F D1 D2 K1 K2 R C z1 z2 W p1 p2 /andP[K10 KD1] /andP[K20 KD2] /(tight_circular2 W K10 K20)[v [Wv least]].
by exists v; split; last exact/(printed_valueE (circular2_pair p1 p2 KD1 KD2)).
Qed.

Theorem rank_bound_rk_proof : rank_bound_rk.
Proof.
move=> F D K R z W Z prim /andP[K0 /(circular_pair prim) pair] /(printed_feasibleE pair) WZ /(printed_valueE pair).
by move/(minimiser_rank (covers_circular K0) WZ); rewrite card_ord.
Qed.

Theorem rank_bound_k_proof : rank_bound_k.
Proof. by move=> F D K z w Z prim KD wZ /(rank_bound_rk_proof prim KD wZ); rewrite mul1n. Qed.

Theorem corollary_6_proof : corollary_6.
Proof.
move=> F D K C /andP[K0 _] C0 N; have tight (w : 'I_D -> F) := tight_circular (single w) K0 C0.
have sdp w v : N w v -> sdp_value (circular D K) (single w) v.
  by have [v' [? least]] := tight w; move/(least_cost_unique least) <-.
split=> [w|w1 w2 v1 v2 v /sdp N1 /sdp N2 /sdp|w v g /sdp/(sdp_value_scale g)|w v /sdp wv].
- by have [v []] := tight w; exists v.
- exact: sdp_value_add N1 N2.
- exact: least_cost_circular.
split; first exact: sdp_value_ge0 wv.
split=> [v0|w0]; first by rewrite v0 in wv; apply: (sdp_value_eq0 wv ord0).
have := sdp_value_scale 0 wv; rewrite normr0 mul0r => zero; apply: (sdp_value_unique wv).
by apply: eq_sdp_value zero => r d; rewrite /single w0 mul0r.
Qed.

Lemma sum_pad (F : rcfType) K K' (u : 'I_K -> F) (g : nat -> F -> F) : (K <= K')%N -> (forall k, g k 0 = 0) ->
  \sum_(k < K') g k (pad K' u k) = \sum_(k < K) g k (u k).
Proof.
move=> KK' g0; pose entry j := \sum_(k < K | k == j :> nat) u k.
transitivity (\sum_(k < K) g k (entry k)); last by apply: eq_bigr => k _; rewrite /entry (big_pred1 k).
rewrite (big_ord_widen _ (fun k => g k (entry k)) KK') [RHS]big_mkcond; apply: eq_bigr => j _.
by case: ltnP => // Kj; rewrite /pad big_pred0 // => k; rewrite ltn_eqF // (leq_trans _ Kj).
Qed.

Theorem remark_1_proof : remark_1.
Proof.
move=> F D K K' C C' w /andP[K0 KK'] /andP[C0 CC'].
have [v [_ least]] := tight_circular (single w) K0 C0.
have [v' [wv' least']] := tight_circular (single w) (leq_trans K0 KK') (leq_trans C0 CC').
exists v, v'; split=> //; have [[U [V [UV <-]]] _] := least.
have -> : cost U V = cost (fun c r => pad K' (U c r)) V.
  by congr (_ + _); do 2!apply: eq_bigr => ? _; rewrite [RHS](@sum_pad _ _ _ _ (fun _ a => a ^+ 2)) // expr0n.
apply: (sdp_le_cost wv') => r d; rewrite -UV; congr (_ * _); apply: eq_bigr => c _; apply: eq_bigr => m _.
rewrite big_mkcond [RHS]big_mkcond (@sum_pad _ _ _ _ (fun k a => if ((m + k) %% D == d)%N then a * V c m else 0)) //.
by move=> k; rewrite mul0r if_same.
Qed.

(** Lemma 5 *)

Section Autocorrelation.
Variables (F : rcfType) (D K : nat).
Hypotheses (K0 : (0 < K)%N) (KD : (K <= D)%N).

Let lagged (d : 'I_D) (k l : 'I_K) : F := (d + k == l %[mod D])%N%:R.

Lemma star_bilinear (u : 'I_K -> F) d : star u (pad D u) d = (sqrtn D)^-1 * bilinear (lagged d) u u.
Proof.
congr (_ * _); apply: eq_bigr => k _; rewrite /pad big_mkcond mulr_sumr; apply: eq_bigr => l _.
rewrite /lagged shiftE (modn_small (leq_trans (ltn_ord l) KD)) eq_sym.
by case: (_ == _); rewrite ?mulr1 // !mulr0 mul0r.
Qed.

Lemma quadratic_star d : quadratic (fun u : 'I_K -> F => star u (pad D u) d).
Proof.
apply: quadraticZ; apply: quadratic_sum => k.
apply: (@eq_quadratic _ _ (fun u => \sum_(l < K | l == shift d k :> nat) u k * u l)) => [u|].
  by rewrite mulr_sumr.
by apply: quadratic_sum => l; apply: quadratic_mul.
Qed.

Lemma merge_filters (X : seq ('I_K -> F)) :
  exists c : 'I_K -> F, forall d, star c (pad D c) d = total (fun u => star u (pad D u) d) X.
Proof.
have [|Y [+ YX _]] := @least_delay F _ _ _ _ (fun _ : 'I_1 => Ordinal K0) (@nat_of_ord K) quadratic_star _ X;
  last first.
  by rewrite card_ord; case: Y YX => [|c []] // YX _; exists c => d; rewrite -YX total1.
move=> u /(_ ord0) u0; have late k : u k != 0 -> ~~ (k < 1)%N.
  by apply: contra_neqN; rewrite ltnS leqn0 -u0 => /eqP k0; congr u; apply: ord_inj.
have [k uk|none] := pickP (fun k => u k != 0); last first.
  by left=> d; apply: (quadratic_null (quadratic_star d)) => k; apply/eqP/negbFE/none.
have inj := @back_inj K 1; right; exists (moved (back 1) (predC (fun k : 'I_K => k < 1)%N) u); split.
- move=> d; rewrite !star_bilinear form_moved // => a b /late a1 /late b1; rewrite /= a1 b1 /lagged !backE /=.
  by rewrite -[in RHS](eqn_modDr 1) -addnA !subnK // leqNgt.
- exact: sqnorm_moved.
- by apply: (delay_moved inj _ _ _ uk) => [j _||]; rewrite /= ?back_lt ?late // backE leq_subr.
Qed.
End Autocorrelation.

Theorem lemma_5_proof : lemma_5.
Proof.
move=> F D K a b /andP[K0 KD]; have [c cE] := merge_filters K0 KD [:: a; b].
by exists c => d; rewrite cE total_cons total1.
Qed.
