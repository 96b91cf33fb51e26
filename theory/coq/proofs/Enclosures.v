(* The bounds that a certificate proves.
     residual_channels   single taps realise a residual e at a cost of 2 sqrt (D T) sum_r |e_r|
     samples_lower       the outputs on the samples, weighted by beta, are at most rho times the norm
   Statements proved: those of statements/Certificates.v. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum ring zify.
From Convcost Require Import Definitions Certificates Compat Sums Gram Networks Realising.
Import Order.TTheory GRing.Theory Num.Theory.
Set Implicit Arguments.
Unset Strict Implicit.
Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Theorem certificate_architectures_proof : certificate_architectures.
Proof.
split=> [D K|D K s t|D K b a s t|p1 t1 m1 p2 t2 m2 A B oneA oneB] m k d e /=.
- by move=> /eqP-> /eqP/ord_inj.
- by move=> /eqP-> /eqP/ord_inj.
- by move=> /eqP-> /eqP/addnI/ord_inj.
by case: d e => [d1 d2] [e1 e2] /= /andP[/oneA H1 /oneB H2] /andP[/H1-> /H2->].
Qed.

Section Enclosures.
Variables (F : rcfType) (pixel tap position : finType) (A : architecture pixel tap position) (R : nat).
Implicit Types (W e z : 'I_R -> pixel -> F).

Lemma sum_norms_le (S : {set tap}) (E : tap -> position -> F) (x : pixel -> F) :
    (forall k m, k \notin S -> E k m = 0) -> \sum_k sqnorm (E k) <= sqnorm x ->
  \sum_k norm2 (E k) <= sqrtn #|S| * norm2 x.
Proof.
move=> E0 le; have -> : \sum_k norm2 (E k) = dot (fun k => (k \in S)%:R) (fun k => norm2 (E k)).
  apply: eq_bigr => k _; case: (boolP (k \in S)) => [_|/E0 k0]; rewrite ?mul1r // mul0r.
  by rewrite /norm2 sqnorm0 ?sqrtr0.
apply: le_trans (dot_le _ _) (ler_pM (norm2_ge0 _) (norm2_ge0 _) _ _); apply: ler_wsqrtr.
  by rewrite -sum1_card natr_sum [leRHS]big_mkcond ler_sum // => k _; case: (k \in S); rewrite expr2 ?mulr0 ?mulr1.
by apply: le_trans le; apply: ler_sum => k _; rewrite sqr_norm2.
Qed.

Lemma residual_channels (S : {set tap}) e : reads_one_pixel A ->
    (forall r d, e r d != 0 -> exists m k, k \in S /\ reads A m k d) ->
  exists2 X, gives A X (fun r d => (sqrtn #|pixel|)^-1 * e r d) & weight X <= 2%:R * (sqrtn #|S| * \sum_r norm2 (e r)).
Proof.
move=> one read; pose place d := [pick p : position * tap | (p.2 \in S) && reads A p.1 p.2 d].
have placeP d m k : place d == Some (m, k) -> k \in S /\ reads A m k d.
  by rewrite /place; case: pickP => // p + /eqP[pE]; rewrite pE => /andP.
pose E r k m := \sum_(d | place d == Some (m, k)) e r d.
have EE r k m d : reads A m k d -> E r k m = if place d == Some (m, k) then e r d else 0.
  move=> mkd; rewrite /E big_mkcond (bigD1 d) //= big1 ?addr0 // => d'.
  by case: ifP => // /placeP[_ /(one _ _ _ _ mkd)->]; rewrite eqxx.
have spread d (a : F) : \sum_m \sum_k (if place d == Some (m, k) then a else 0) = if place d then a else 0.
  rewrite pair_bigA; case: (place d) => [[m k]|]; last exact: big1.
  by rewrite -big_mkcond (big_pred1 (m, k)) // => -[? ?]; rewrite /= eq_sym.
have [X [XE wX]] := single_taps A E; exists X => [r d|].
  rewrite XE; congr (_ * _); transitivity (if place d then e r d else 0).
    rewrite -spread; apply: eq_bigr => m _; rewrite big_mkcond; apply: eq_bigr => k _.
    by case: ifP => [/EE//|no]; case: ifP => // /placeP[_]; rewrite no.
  rewrite /place; case: pickP => // none; apply/esym/eqP/negPn/negP => /read[m [k /andP]].
  by rewrite (none (m, k)).
rewrite wX ler_wpM2l ?ler0n // mulr_sumr; apply: ler_sum => r _; apply: sum_norms_le => [k m kS|].
  by apply: big1 => d /placeP[]; rewrite (negPf kS).
have sqrE k m : E r k m ^+ 2 = \sum_d if place d == Some (m, k) then e r d ^+ 2 else 0.
  rewrite expr2 {1}/E mulr_suml big_mkcond; apply: eq_bigr => d _.
  by case: ifP => // here; have [_ /EE->] := placeP _ _ _ here; rewrite here.
rewrite exchange_big; under eq_bigr do under eq_bigr do rewrite sqrE.
under eq_bigr do rewrite exchange_big.
by rewrite exchange_big; apply: ler_sum => d _; rewrite spread; case: (place d); rewrite ?sqr_ge0.
Qed.

Lemma norm_lower z W rho v : dual_norm_le A z rho -> sdp_value A W v -> inner z W <= rho * v.
Proof.
move=> [rho0 small] /sdp_valueP[[X [/(inner_gives z)-> <-]] _]; rewrite mulr_sumr; apply: ler_sum => x _.
rewrite inner_response sqnorm_index; pose u r k := x (inl (r, k)).
set p := \sum_r _; set q := sqnorm _.
have p0 : 0 <= p by apply: sumr_ge0 => r _; apply: sqnorm_ge0.
have q0 : 0 <= q by apply: sqnorm_ge0.
have Pu : sqnorm (patches A z u) <= 4%:R * rho ^+ 2 * p.
  rewrite sqnormZ exprVn sqr_sqrtn; have [->|D0] := posnP #|pixel|.
    by rewrite invr0 mul0r !mulr_ge0 ?ler0n.
  by rewrite ler_pdivrMl ?ltr0n // (le_trans (small u)) // -/p; apply: (le_by (lexx 0)); ring.
apply: le_of_sqr; first by rewrite mulr_ge0 ?addr_ge0.
apply: le_trans (cauchy_schwarz _ _) (le_trans (ler_wpM2l q0 Pu) _).
by apply: (le_by (sqr_ge0 (rho * (p - q)))); ring.
Qed.

Lemma samples_lower N (X : 'I_N -> 'I_R -> pixel -> F) beta W b rho v :
    dual_norm_le A (combination beta X) rho -> b = 0 \/ \sum_n beta n = 0 -> sdp_value A W v ->
  \sum_n beta n * (inner W (X n) + b) <= rho * v.
Proof.
move=> /norm_lower le free /le; congr (_ <= _); under [RHS]eq_bigr do rewrite mulrDr mulr_sumr.
rewrite big_split -mulr_suml /= (_ : _ * b = 0); last by case: free => ->; rewrite ?mulr0 ?mul0r.
rewrite addr0 [RHS]exchange_big; apply: eq_bigr => r _; under [RHS]eq_bigr do rewrite mulr_sumr.
by rewrite [RHS]exchange_big; apply: eq_bigr => d _; rewrite mulr_suml; apply: eq_bigr => n _; rewrite mulrAC mulrA.
Qed.
End Enclosures.

Theorem certificate_norm_upper_proof : certificate_norm_upper.
Proof.
move=> F pixel tap position A R C U V W S e one /(residual_channels one)[Y Ye wY].
have [U' [V' [/gives_channels UV' e']]] := @balance _ _ _ _ A _ _ U V _ (fun _ _ => erefl).
have [X [_ XW wX]] := gives_scale (sqrtn #|pixel|) (gives_cat UV' Ye).
have {}XW : gives A X W.
  move=> r d; rewrite XW /predictor -mulrDr /e addrC subrK mulVKf // sqrtn_neq0 //.
  by apply/card_gt0P; exists d.
have [v Wv] := gives_sdp_value XW; exists v => //; have /sdp_valueP[_ /(_ _ XW)/le_trans->//] := Wv.
rewrite wX ger0_norm ?sqrtn_ge0 // [_ * sqrtn #|pixel|]mulrC -mulrA ler_wpM2l ?sqrtn_ge0 //.
by rewrite total_cat weight_channels e' -[X in X + _ <= _]mulrA [leRHS]mulrDr lerD2l.
Qed.

Theorem certificate_norm_lower_proof : certificate_norm_lower.
Proof. by move=> F pixel tap position A R z W rho v; apply: norm_lower. Qed.

Theorem certificate_margin_upper_proof : certificate_margin_upper.
Proof.
move=> F pixel tap position A R N X y W b mu v mu0 margins /(sdp_value_scale mu^-1) Wv W'; split=> [|n].
  by rewrite mulrC -{1}[mu^-1]gtr0_norm ?invr_gt0.
have -> : inner W' (X n) = mu^-1 * inner W (X n) by rewrite mulr_sumr; apply: eq_bigr => r _; apply: dotZ.
by rewrite [b / mu]mulrC -mulrDr mulrCA ler_pdivlMl // mulr1.
Qed.

Theorem certificate_margin_lower_proof : certificate_margin_lower.
Proof.
move=> F pixel tap position A R N X y beta W b rho v small free Wv f fits.
apply: le_trans (samples_lower small free Wv); apply: ler_sum => n _; rewrite -/(f n).
case: fits => [/(_ n)[y2 pos margin]|->//]; rewrite -[leLHS]mulr1 (le_trans (ler_wpM2l pos margin)) //.
by rewrite -mulrA (mulrA (y n)) -expr2 y2 mul1r.
Qed.

Theorem certificate_loss_lower_proof : certificate_loss_lower.
Proof.
move=> F pixel tap position A R N X loss gain beta W b rho penalty v small free Wv le fenchel.
have := le_trans (samples_lower small free Wv) (ler_wpM2r (sdp_value_ge0 Wv) le).
move/(lerD (lexx (\sum_n loss n (inner W (X n) + b)))); apply: le_trans.
by rewrite -big_split; apply: ler_sum => n _; rewrite -lerBlDr.
Qed.
