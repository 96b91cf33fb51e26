(* Strong duality for any architecture that reads every pixel, and what it says of optimal networks.
     dual_nearby       below the SDP's value, the nearest predictor of a given cost yields a dual point
     dual_maximum      the dual problem has a maximum
     strong_duality    which is the SDP's value
     slackness         an optimal V is the first layer's output on the dual point
     minimiser_rank    so that a minimiser of the SDP has rank at most R K *)
From mathcomp Require Import all_ssreflect ssralg ssrnum matrix mxalgebra ring.
From Convcost Require Import Definitions Compat Sums Extremum Gram Networks Realising.
Import Order.TTheory GRing.Theory Num.Theory.
Set Implicit Arguments.
Unset Strict Implicit.
Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Lemma first_order (F : rcfType) (a b : F) : 0 <= a -> (forall t, 0 < t -> t <= 1 -> 0 <= a * t + b) -> 0 <= b.
Proof.
move=> a0 H; case: leP => // b0; have ab : 0 < a - b by rewrite subr_gt0 (lt_le_trans b0).
have := H (- b / (a - b)); rewrite divr_gt0 ?oppr_gt0 // ler_pdivrMr // mul1r lerDr a0 => /(_ isT isT).
rewrite (_ : _ + b = - (b ^+ 2 / (a - b))); last by field; rewrite lt0r_neq0.
by rewrite oppr_ge0 leNgt divr_gt0 // -sqrrN exprn_gt0 // oppr_gt0.
Qed.

Lemma matrix_of_product (F : rcfType) (I J T : finType) (Z : I -> J -> F) (B : I -> T -> F) (C : T -> J -> F) :
  (forall i j, Z i j = \sum_t B i t * C t j) -> \matrix_(i < #|I|, j < #|J|) Z (enum_val i) (enum_val j) =
    (\matrix_(i < #|I|, t < #|T|) B (enum_val i) (enum_val t)) *m
    \matrix_(t < #|T|, j < #|J|) C (enum_val t) (enum_val j).
Proof.
by move=> ZBC; apply/matrixP => i j; rewrite !mxE ZBC (big_enum_val (A := T)); apply: eq_bigr => t _; rewrite !mxE.
Qed.

Lemma rank_le_card (F : rcfType) (I J T : finType) (Z : I -> J -> F) (B : I -> T -> F) (C : T -> J -> F) :
  (forall i j, Z i j = \sum_t B i t * C t j) -> (rank Z <= #|T|)%N.
Proof.
by move=> ZBC; rewrite /rank (matrix_of_product ZBC) mulmx_max_rank.
Qed.

Section Duality.
Variables (F : rcfType) (pixel tap position : finType) (A : architecture pixel tap position) (R : nat).
Local Notation index := ('I_R * tap + position)%type.
Implicit Types (W z : 'I_R -> pixel -> F).

(* The matrix of z's patches, over sqrt D. *)
Definition patch_matrix z (m : position) (t : 'I_R * tap) : F :=
  (sqrtn #|pixel|)^-1 * \sum_(d | reads A m t.2 d) z t.1 d.

Lemma patchesE z u m : patches A z u m = dot (patch_matrix z m) (fun t => u t.1 t.2).
Proof.
by rewrite dotZ /dot sum_pair; congr (_ * _); do 2!apply: eq_bigr => ? _; rewrite -mulr_sumr mulrC.
Qed.

Lemma dual_feasibleE z : dual_feasible A z <-> forall u, sqnorm (fun m => dot (patch_matrix z m) u) <= sqnorm u.
Proof.
split=> H u; last by rewrite (eq_sqnorm (patchesE z u)) (le_trans (H _)) // [sqnorm _]sum_pair.
rewrite [sqnorm u]sum_pair; apply: le_trans (H (fun r k => u (r, k))); apply: ler_sum => m _.
by rewrite patchesE (@eq_dot _ _ _ (patch_matrix z m) u (fun t => u (t.1, t.2))) // => -[].
Qed.

Lemma dual_feasible0 : dual_feasible A (fun (_ : 'I_R) _ => 0 : F).
Proof.
apply/dual_feasibleE => u; rewrite sqnorm0 ?sqnorm_ge0 // => m.
by apply: big1 => t _; rewrite /patch_matrix big1 // mulr0 mul0r.
Qed.

Lemma dual_feasible_channels z :
  (forall x, 2%:R * inner z (fun r d => response A r d x) <= sqnorm x) -> dual_feasible A z.
Proof.
move=> H u; have := H (fun i => match i with inl (r, k) => u r k | inr m => patches A z u m end).
by rewrite inner_response sqnorm_index mulr_natl mulr2n lerD2r.
Qed.

Lemma inner_pair z W : inner z W = dot (fun j => z j.1 j.2) (fun j => W j.1 j.2).
Proof. by rewrite [RHS]sum_pair. Qed.

Let pred_of (X : seq (index -> F)) (j : 'I_R * pixel) := total (response A j.1 j.2) X.

Lemma nearest_predictor (w : 'I_R * pixel -> F) c : 0 <= c -> exists2 Y, weight Y <= c &
  let e j := w j - pred_of Y j in forall X, weight X <= c -> dot e (pred_of X) <= dot e (pred_of Y).
Proof.
move=> c0; have qR (j : 'I_R * pixel) := quadratic_response F A j.1 j.2.
have [||Y [[Yc _] near]] := @totals_minimum F _ c _ (fun (_ : 'I_0) _ => 0) (fun _ => 0) (fun _ => quadratic0 _ _) _ _
  (fun p => sqnorm (fun j => w j - p j)) qR.
- by rewrite /sqnorm; polynomial.
- by exists [::]; split=> [|[]//]; rewrite /total big_nil.
exists Y => // e X Xc; pose step j := pred_of Y j - pred_of X j.
have -> : dot e (pred_of Y) = dot step e + dot e (pred_of X).
  by rewrite -big_split; apply: eq_bigr => j _ /=; rewrite /step; ring.
rewrite lerDr -(pmulr_rge0 _ (ltr0n _ 2)); apply: (first_order (sqnorm_ge0 step)) => t t0 t1.
have t1' : 0 <= 1 - t by rewrite subr_ge0.
rewrite -(pmulr_lge0 _ t0) mulrDl -(mulrA _ t) -expr2 -(lerDr (sqnorm e)) -sqnorm_line.
rewrite (@eq_sqnorm _ _ (fun j => t * _ + _) (fun j => w j - pred_of (scaled t X ++ scaled (1 - t) Y) j)).
  apply: near; split=> [|[]//]; rewrite total_cat !(total_scaled _ quadratic_sqnorm) ?(ltW t0) //.
  by rewrite (le_trans (lerD (ler_wpM2l (ltW t0) Xc) (ler_wpM2l t1' Yc))) // -mulrDl addrC subrK mul1r.
by move=> j; rewrite /step /e /pred_of total_cat !(total_scaled _ (qR j)) ?(ltW t0) //; ring.
Qed.

Lemma dual_nearby W v c : sdp_value A W v -> 0 < c -> c < v -> exists2 z, dual_feasible A z & c <= 2%:R * inner z W.
Proof.
move=> /sdp_valueP[_ lo] c0 cv; have [Y Yc /=] := nearest_predictor (fun j => W j.1 j.2) (ltW c0).
set e := fun j => _ - _; set h := dot e (pred_of Y) => support.
have e0 : 0 < sqnorm e.
  case: ltP => // /sqnorm_le0 e0; move: cv; rewrite ltNge (le_trans _ Yc) // lo // => r d.
  exact/esym/subr0_eq/(e0 (r, d)).
have h0 : 0 <= h.
  apply: le_trans (support [::] _); last by rewrite /total big_nil ltW.
  by rewrite /dot big1 // => j _; rewrite /pred_of /total big_nil mulr0.
have n0 : 0 < 2%:R * h + sqnorm e by rewrite (lt_le_trans e0) // lerDr mulr_ge0 ?ler0n.
pose z r d := c / (2%:R * h + sqnorm e) * e (r, d).
have zE W' : 2%:R * inner z W' = 2%:R * (c * dot e (fun j => W' j.1 j.2)) / (2%:R * h + sqnorm e).
  rewrite inner_pair dotZ (@eq_dot _ _ (fun j => e (j.1, j.2)) e _ (fun j => W' j.1 j.2)) //.
  by field; rewrite lt0r_neq0.
exists z; last first.
  rewrite zE (_ : dot e _ = h + sqnorm e); last by rewrite -big_split; apply: eq_bigr => j _ /=; rewrite /e; ring.
  by rewrite ler_pdivlMr //; apply: (le_by (ltW (mulr_gt0 c0 e0))); ring.
apply: dual_feasible_channels => x; rewrite zE ler_pdivrMr //; set p := dot e _.
suff cp : c * p <= h * sqnorm x.
  rewrite (le_trans (ler_wpM2l (ler0n _ 2) cp)) //.
  by apply: (le_by (mulr_ge0 (sqnorm_ge0 x) (ltW e0))); ring.
have [/sqnorm_le0 x0|x0] := leP (sqnorm x) 0.
  rewrite /p /dot big1 ?mulr0 ?mulr_ge0 ?sqnorm_ge0 // => j _.
  by rewrite (quadratic_null (quadratic_response _ _ _ _) x0) mulr0.
have a0 := ltW (divr_gt0 c0 x0); rewrite -ler_pdivrMr // mulrAC /p dotC -dotZ dotC.
have := support (scaled (c / sqnorm x) [:: x]); rewrite (total_scaled _ quadratic_sqnorm) // total1 divfK ?lt0r_neq0 //.
move=> /(_ (lexx c)); congr (_ <= _); apply: eq_dot => // j.
by rewrite /pred_of total_scaled ?total1 //; apply: quadratic_response.
Qed.

(* z is dual feasible exactly when the columns of its patch matrix extend to orthonormal ones. *)
Section Completion.
Variables (T : finType) (P : position -> T -> F).

Let gram_of (J : finType) (M : J -> T -> F) s t := \sum_j M j s * M j t.

Lemma bilinear_gram_of (J : finType) (M : J -> T -> F) u :
  bilinear (gram_of M) u u = sqnorm (fun j => dot (M j) u).
Proof.
transitivity (bilinear (gram [seq M j | j <- enum J]) u u).
  by do 2!apply: eq_bigr => ? _; rewrite /gram /total big_map big_enum.
by rewrite bilinear_gram /total big_map big_enum; apply: eq_bigr => j _; rewrite dotC.
Qed.

Lemma contraction_completion : (forall u, sqnorm (fun m => dot (P m) u) <= sqnorm u) <->
  exists G : 'I_#|T| -> T -> F, forall s t, \sum_m P m s * P m t + \sum_c G c s * G c t = delta s t.
Proof.
have slack u : bilinear (fun s t => delta s t - gram_of P s t) u u = sqnorm u - sqnorm (fun m => dot (P m) u).
  rewrite -bilinear_gram_of -sumrB; apply: eq_bigr => s _; rewrite expr2 -{3}(dot_delta s u) mulr_sumr -sumrB.
  by apply: eq_bigr => t _; ring.
split=> [small|[G GE] u].
  have [|X /eq_leq/list_array[G GX] XE] := @psd_factor F T (fun s t => delta s t - gram_of P s t).
    split=> [s t|u]; last by rewrite -/(bilinear _ u u) slack subr_ge0.
    by rewrite /delta eq_sym; congr (_ - _); apply: eq_bigr => m _; rewrite mulrC.
  by exists (fun c t => G (c, t)) => s t; rewrite (GX _ (quadratic_mul _ s t)) -/(gram X s t) -XE addrC subrK.
rewrite -subr_ge0 -slack (_ : bilinear _ u u = bilinear (gram_of G) u u); first by rewrite bilinear_gram_of sqnorm_ge0.
by do 2!apply: eq_bigr => ? _; rewrite -GE addrC addKr.
Qed.
End Completion.

Hypothesis covered : covers A.

Lemma dual_bounded z r d : dual_feasible A z -> z r d ^+ 2 <= #|pixel|%:R.
Proof.
have [[m k] /= mk] := covered d; have D0 : (0 < #|pixel|)%N by apply/card_gt0P; exists d.
move=> /dual_feasibleE/(_ (delta (r, k)))/(le_trans (sqr_le_sqnorm _ m)).
rewrite -dotxx dotC !dot_delta /delta eqxx /patch_matrix (big_pred1 d mk) /=.
by rewrite exprMn exprVn sqr_sqrtn ler_pdivrMl ?ltr0n // mulr1.
Qed.

Lemma dual_maximum W : exists2 z, dual_feasible A z & forall z', dual_feasible A z' -> inner z' W <= inner z W.
Proof.
pose T := ('I_R * tap)%type; pose I := ('I_R * pixel + 'I_#|{: T}| * T)%type.
pose z_ (x : I -> F) r d := x (inl (r, d)).
pose G (j : T * T) (x : I -> F) :=
  \sum_m patch_matrix (z_ x) m j.1 * patch_matrix (z_ x) m j.2 + \sum_c x (inr (c, j.1)) * x (inr (c, j.2)).
pose B : F := \sum_(i : I) if i is inl _ then #|pixel|%:R else 1.
have encode z : dual_feasible A z ->
    exists2 x : I -> F, sqnorm x <= B /\ (forall j, G j x = delta j.1 j.2) & inner (z_ x) W = inner z W.
  move=> dz; have /dual_feasibleE/contraction_completion[M ME] := dz.
  exists (fun i => match i with inl j => z j.1 j.2 | inr j => M j.1 j.2 end) => //.
  split=> [|j]; last exact: ME.
  apply: ler_sum => -[j|[c t]] _ /=; first exact: dual_bounded.
  have := ME t t; rewrite /delta eqxx mulr1n => <-; rewrite ler_wpDl ?(sqnorm_ge0 (fun m => patch_matrix z m t)) //.
  exact: (sqr_le_sqnorm (M^~ t)).
have [j|||y [[_ Gy] top]] := @polynomial_minimum F _ B _ G (fun j => delta j.1 j.2) (fun x => - inner (z_ x) W).
- by rewrite /G /patch_matrix /z_; polynomial.
- by rewrite /inner /dot /z_; polynomial.
- by have [x ? _] := encode _ dual_feasible0; exists x.
exists (z_ y); last by move=> z /encode[x /top + <-]; rewrite lerN2.
by apply/dual_feasibleE/contraction_completion; exists (fun c t => y (inr (c, t))) => s t; apply: (Gy (s, t)).
Qed.

Theorem strong_duality W v : sdp_value A W v -> exists2 z, dual_feasible A z & 2%:R * inner z W = v.
Proof.
move=> Wv; have [z dz top] := dual_maximum W; exists z => //; apply/le_anti; rewrite (sdp_duality dz Wv) /=.
have z0 : 0 <= 2%:R * inner z W.
  rewrite mulr_ge0 ?ler0n // (le_trans _ (top _ dual_feasible0)) //.
  by rewrite /inner big1 // => r _; apply: big1 => d _; rewrite mul0r.
case: leP => // /midf_lt[lo hi]; have [z' /top le /(lt_le_trans lo)] := dual_nearby Wv (le_lt_trans z0 lo) hi.
by rewrite ltr_pM2l ?ltr0n // ltNge le.
Qed.

Lemma slackness (channel : finType) (U : channel -> 'I_R -> tap -> F) V W z :
  realises A U V W -> dual_feasible A z -> cost U V <= 2%:R * inner z W -> forall c m, V c m = patches A z (U c) m.
Proof.
move=> /gives_channels/(inner_gives z)-> dz; rewrite costE total_channels mulr_sumr -subr_le0 -sumrB => le c m.
apply/subr0_eq; move: m; apply: sqnorm_le0; apply: le_trans le.
apply: le_trans (@term_le_sum _ _ (fun c => sqnorm (fun m => V c m - patches A z (U c) m)) c _) _ => [c'|].
  exact: sqnorm_ge0.
by apply: ler_sum => c' _; rewrite sqnormB inner_response sqnorm_index lerD2r addrC lerD2r dz.
Qed.

Theorem minimiser_rank W Z : sdp_feasible A W Z -> sdp_value A W (trace Z) -> (rank Z <= R * #|tap|)%N.
Proof.
move=> WZ /strong_duality[z dz]; have [C [U [V ZUV]]] := feasible_network WZ.
have [[/(_ WZ) UV _] ->] := feasible_lifted A W ZUV => /eqP; rewrite eq_le => /andP[_ /(slackness UV dz) VE].
rewrite -[R in (R * _)%N]card_ord -card_prod.
pose B (i : index) := match i with inl t => delta t | inr m => patch_matrix z m end.
apply: (@rank_le_card _ _ _ _ _ B (fun t j => \sum_c U c t.1 t.2 * stacked U V c j)) => i j.
under [RHS]eq_bigr do rewrite mulr_sumr.
rewrite ZUV exchange_big; apply: eq_bigr => c _ /=; under eq_bigr do rewrite mulrA.
by rewrite -mulr_suml -/(dot (B i) _); case: i => [[r k]|m] /=; rewrite ?dot_delta // VE patchesE.
Qed.
End Duality.
