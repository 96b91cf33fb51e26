(* A network that the checker accepts gives the upper bound.
     near_identity_onto   a matrix whose rows are within 1/2 of the identity's solves every system
     remove_residual      so near inverses at one pixel of a circular layer remove any residual
     balance_channels     each channel can be scaled to cost 2 sqrt D |u| |v|
     upper_sound          the bound itself *)
From mathcomp Require Import all_ssreflect ssralg ssrnum matrix mxalgebra ring.
From Convcost Require Import Definitions Certificates Problems Arithmetic Checker Compat Atoms Sums Networks.
From Convcost Require Import CheckerArithmetic CheckerLayers.
Import Order.TTheory GRing.Theory Num.Theory.
Set Implicit Arguments.
Unset Strict Implicit.
Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Section NearIdentity.
Variables (F : rcfType) (J : finType) (T : J -> J -> F).
Hypothesis near : forall i, 2%:R * (\sum_j `|T i j - (j == i)%:R|) <= 1.

Lemma near_identity_le (g : J -> F) : \sum_i `|g i| <= 2%:R * \sum_j `|\sum_i g i * T i j|.
Proof.
have each j : `|g j| <= `|\sum_i g i * T i j| + \sum_i `|g i| * `|T i j - (j == i)%:R|.
  have -> : g j = \sum_i g i * T i j - \sum_i g i * (T i j - (j == i)%:R).
    by rewrite -sumrB -[LHS]sum_delta; apply: eq_bigr => i _; rewrite eq_sym; ring_atoms.
  rewrite (le_trans (ler_normD _ _)) // lerD2l normrN (le_trans (ler_norm_sum _ _ _)) //.
  by apply: ler_sum => i _; rewrite normrM.
rewrite -(lerD2r (\sum_i `|g i|)) -mulr2n -[leLHS]mulr_natl.
apply: le_trans (ler_wpM2l (ler0n _ 2) (ler_sum _ (fun j _ => each j))) _.
rewrite big_split mulrDr lerD2l exchange_big mulr_sumr; apply: ler_sum => i _.
by rewrite -mulr_sumr mulrCA ler_piMr.
Qed.

Lemma near_identity_onto (e : J -> F) : exists g : J -> F, forall j, \sum_i g i * T i j = e j.
Proof.
pose M := \matrix_(i < #|J|, j < #|J|) T (enum_val i) (enum_val j).
have mulE (v : 'rV_#|J|) j : \sum_i v ord0 (enum_rank i) * T i j = (v *m M) ord0 (enum_rank j).
  by rewrite mxE (reindex _ (onW_bij _ (enum_rank_bij J))); apply: eq_bigr => i _; rewrite mxE !enum_rankK.
have invertible : M \in unitmx.
  rewrite -row_free_unit; apply: inj_row_free => v v0; apply/rowP => i; apply/eqP; rewrite mxE -normr_le0 -[i]enum_valK.
  apply: le_trans (@term_le_sum _ _ (fun i => `|v ord0 (enum_rank i)|) _ _) (le_trans (near_identity_le _) _) => //.
  by rewrite big1 ?mulr0 // => j _; rewrite mulE v0 mxE normr0.
exists (fun i => (\row_j e (enum_val j) *m invmx M) ord0 (enum_rank i)) => j.
by rewrite mulE mulmxKV // mxE enum_rankK.
Qed.
End NearIdentity.

Section Networks.
Variables (F : rcfType) (l : layer) (R C : nat).
Local Notation A := (unpack l).
Local Notation pixel := (pixel_of A).
Local Notation position := (position_of A).
Variable U : 'I_C -> 'I_R -> tap_of A -> F.
Implicit Type V : 'I_C -> position -> F.

Definition image V (p : 'I_R * pixel) := unscaled_predictor A U V p.1 p.2.

Lemma image_shift V (J : finType) (g : J -> F) (Y : J -> 'I_C -> position -> F) p :
  image (fun c m => V c m - \sum_i g i * Y i c m) p = image V p - \sum_i g i * image (Y i) p.
Proof.
rewrite /image /unscaled_predictor; do 3!(under [X in _ = _ - X]eq_bigr do rewrite mulr_sumr;
  rewrite [X in _ = _ - X]exchange_big -sumrB; apply: eq_bigr => ? _ /=).
by rewrite mulrBr mulr_sumr; congr (_ - _); apply: eq_bigr => i _; rewrite mulrCA.
Qed.

Lemma remove_residual V (first : pixel) (Y : 'I_R -> 'I_C -> position -> F) B (e : 'I_R * pixel -> F) :
    is_circular l -> (forall r, 2%:R * (\sum_p `|image (Y r) p - (p == (r, first))%:R|) <= 1) ->
    0 <= B -> (forall r c m, `|Y r c m| <= B) ->
  exists2 V', forall p, image V' p = image V p - e p & forall c m, `|V' c m - V c m| <= 2%:R * (\sum_p `|e p|) * B.
Proof.
move=> circ near B0 small.
have /fin_all_exists[Z ZP] (i : 'I_R * pixel) :
    exists Z, 2%:R * (\sum_p `|image Z p - (p == i)%:R|) <= 1 /\ forall c m, `|Z c m| <= B.
  case: i => r d; have [f [g [one_f one_g fd moved]]] := circular_moves d first circ.
  exists (fun c m => Y r c (g m)); split=> //; move: (near r); congr (_ * _ <= _).
  rewrite !sum_pair; apply: eq_bigr => s _; rewrite (reindex_inj one_f); apply: eq_bigr => x _.
  rewrite -fd !xpair_eqE (inj_eq one_f); congr (`|_ - _|); apply: eq_bigr => c _.
  by rewrite (reindex_inj one_g); apply: eq_bigr => m _; apply: eq_bigl => k; apply: moved.
have nearZ i := (ZP i).1; have [g solves] := near_identity_onto nearZ e.
exists (fun c m => V c m - \sum_i g i * Z i c m) => [p|c m]; first by rewrite image_shift solves.
rewrite addrC addKr normrN (le_trans (ler_norm_sum _ _ _)) //; under [X in _ <= _ * X * _]eq_bigr do rewrite -solves.
apply: le_trans (ler_wpM2r B0 (near_identity_le nearZ g)); rewrite mulr_suml; apply: ler_sum => i _.
by rewrite normrM ler_wpM2l // (ZP i).2.
Qed.

Lemma balance_channel (I J : finType) (u : I -> F) (v : J -> F) k : 0 <= k -> exists (u' : I -> F) (v' : J -> F),
  (forall i j, u' i * v' j = k * (u i * v j)) /\ sqnorm u' + sqnorm v' = 2%:R * k * (norm2 u * norm2 v).
Proof.
move=> k0; have [null|] := eqVneq (norm2 u * norm2 v) 0.
  exists (fun _ => 0), (fun _ => 0); split=> [i j|]; last by rewrite null !sqnorm0 // mulr0 addr0.
  by move/eqP: null; rewrite mulf_eq0 !sqrtr_eq0 => /orP[]/sqnorm_le0->; rewrite !(mul0r, mulr0).
rewrite mulf_eq0 negb_or => /andP[u0 v0]; pose s := Num.sqrt (k / (norm2 u * norm2 v)).
have s2 : s ^+ 2 = k / (norm2 u * norm2 v) by rewrite sqr_sqrtr // divr_ge0 ?mulr_ge0 ?norm2_ge0.
exists (fun i => s * norm2 v * u i), (fun j => s * norm2 u * v j); split=> [i j|].
  by rewrite mulrACA [s * _ * _]mulrACA -expr2 s2 [norm2 v * _]mulrC mulfVK ?mulf_neq0.
rewrite !sqnormZ !exprMn s2 -(sqr_norm2 u) -(sqr_norm2 v).
by move: (norm2 u) (norm2 v) u0 v0 => a b a0 b0; field; rewrite a0 b0.
Qed.

Lemma balance_channels V q : (0 < pixels l)%N -> 0 < q -> exists (U' : 'I_C -> 'I_R -> tap_of A -> F) V',
  (forall r d, predictor A U' V' r d = image V (r, d) / q) /\
  q * cost U' V' = 2%:R * \sum_c Num.sqrt ((pixels l)%:R * sqnorm (fun i => U c i.1 i.2) * sqnorm (V c)).
Proof.
move=> D0 q0; have k0 : 0 <= sqrtn (pixels l) / q by rewrite divr_ge0 ?sqrtn_ge0 ?ltW.
have /fin_all_exists[u /fin_all_exists[v uv]] c := balance_channel (fun i => U c i.1 i.2) (V c) k0.
exists (fun c r k => u c (r, k)), v; split=> [r d|].
  rewrite /predictor card_pixels; apply: (canLR (mulKf (sqrtn_neq0 F D0))); rewrite [_ / q]mulrC mulrA.
  by do 3!(rewrite mulr_sumr; apply: eq_bigr => ? _); rewrite (uv _).1.
rewrite /cost -big_split !mulr_sumr; apply: eq_bigr => c _ /=.
rewrite -(sum_pair (fun i => u c i ^+ 2)) (uv c).2 !sqrtrM ?mulr_ge0 ?sqnorm_ge0 ?ler0n //.
have rescale (s a b : F) : q * (2%:R * (s / q) * (a * b)) = 2%:R * (s * a * b) by field; rewrite lt0r_neq0.
exact: rescale.
Qed.
End Networks.

Lemma entry_scatter (F : rcfType) row v d :
  entry F (scatter row v) d = \sum_(m < size row) if nth None row m == Some d then entry F v m else 0.
Proof.
elim: row v => [|s row IH] v; first by rewrite big_ord0 entry_nil.
case: v => [|x v]; first by rewrite entry_nil big1 // => m _; rewrite entry_nil if_same.
rewrite big_ord_recl -[X in _ + X]IH; case: s => [e|]; last by rewrite add0r.
by rewrite /entry /= nth_set_nth /= (inj_eq Some_inj) eq_sym; case: eqP => [->|]; rewrite ?number_add ?add0r.
Qed.

Section Upper.
Variables (F : rcfType) (l : layer) (R : nat) (net : network).
Hypotheses (R0 : (0 < R)%N) (D0 : (0 < pixels l)%N) (q0 : 0 < number F (divisor net)).
Local Notation A := (unpack l).
Local Notation C := (size (kernels net)).
Local Notation q := (number F (divisor net)).
Local Notation table := (sources (with_inputs R l)).

Let by_weights := sum_place (card_weights R l).
Let by_entries := sum_place (card_entries R l).
Let by_positions := sum_place (card_outputs l R0).
Let U (c : 'I_C) (r : 'I_R) (k : tap_of A) : F := entry F (nth [::] (kernels net) c) (place (r, k)).
Let layer_of rows (c : 'I_C) (m : position_of A) : F := entry F (nth [::] rows c) (place m).

Lemma predictedE rows p : entry F (predicted l R table net rows) (place p) = image U (layer_of rows) p.
Proof.
case: p => r d; rewrite entry_combine; under eq_bigr do rewrite number_whole mul1r sourcesE // entry_scatter size_mkseq.
rewrite by_weights; under eq_bigr do rewrite by_positions.
rewrite sum_pair; under eq_bigr do under eq_bigr do under eq_bigr do rewrite nth_mkseq // reads_inputs entry_combine.
rewrite (bigD1 r) //= [X in _ + X]big1 ?addr0 => [|s /negPf->]; last by do 2!apply: big1 => ? _.
rewrite exchange_big [RHS]exchange_big; apply: eq_bigr => m _; rewrite [RHS]exchange_big [RHS]big_mkcond.
by apply: eq_bigr => k _; rewrite eqxx.
Qed.

Lemma cost_aboveP slack V : (forall c m, `|V c m - layer_of (linear net) c m| <= number F slack) ->
  exists (U' : 'I_C -> 'I_R -> tap_of A -> F) V',
    (forall r d, predictor A U' V' r d = image U V (r, d) / q) /\ q * cost U' V' <= number F (cost_above l R net slack).
Proof.
move=> near; have [U' [V' [UV e]]] := balance_channels U V D0 q0; exists U', V'; split=> //.
rewrite e number_multiply number_whole number_sum ler_wpM2l ?ler0n //; apply: ler_sum => c _.
apply: le_trans (root_aboveP _ _); apply: ler_wsqrtr.
rewrite 2!number_multiply number_whole number_scalar number_sum by_weights by_positions.
apply: ler_pM (mulr_ge0 (ler0n _ _) (sqnorm_ge0 _)) (sqnorm_ge0 _) (ler_wpM2l (ler0n _ _) _) _.
  by apply: ler_sum => -[].
apply: ler_sum => m _; rewrite number_square -real_normK ?num_real // !expr2; set y := number F _.
suff : `|V c m| <= y by move=> ?; apply: ler_pM.
apply: le_trans (aboveP _ _); rewrite number_add number_magnitude -[V c m](addrNK (layer_of (linear net) c m)).
by rewrite (le_trans (ler_normD _ _)) // addrC lerD2l.
Qed.

Lemma own_network : exists (U' : 'I_C -> 'I_R -> tap_of A -> F) V',
  (forall r d, predictor A U' V' r d = array R (predicted l R table net (linear net)) r d / q) /\
  q * cost U' V' <= number F (cost_above l R net zero).
Proof.
have [c m|U' [V' [UV le]]] := @cost_aboveP zero (layer_of (linear net)); first by rewrite subrr normr0 number_zero.
by exists U', V'; split=> // r d; rewrite UV -predictedE.
Qed.

Lemma own_outputs (d : data) : exists (U' : 'I_C -> 'I_R -> tap_of A -> F) V' b,
  [/\ free d = NoBias -> b = 0, q * cost U' V' <= number F (cost_above l R net zero)
    & forall n : 'I_(count d), output A U' V' (arrays _ R (samples d) n) + b = entry F (outputs l R table net d) n / q].
Proof.
have [U' [V' [UV le]]] := own_network; exists U', V', (number F (net_bias net d) / q); split=> // [no|n].
  by rewrite /net_bias no number_zero mul0r.
rewrite entry_mkseq // number_add number_scalar mulrDl output_predictor by_entries sum_pair; congr (_ + _).
by do 2!(rewrite mulr_suml; apply: eq_bigr => ? _); rewrite UV mulrAC.
Qed.

Lemma largest_inverseP : let B := number F (largest_inverse l R net) in
  0 <= B /\ forall (r : 'I_R) c m, `|layer_of (nth [::] (inverses net) r) c m| <= B.
Proof.
rewrite /= number_sum; under eq_bigr do rewrite number_sum.
under eq_bigr do under eq_bigr do rewrite number_sum by_positions.
rewrite pair_bigA pair_bigA /=; under eq_bigr do rewrite number_magnitude.
by split=> [|r c m]; [apply: sumr_ge0 | rewrite (bigD1 (r, c, m)) //= lerDl sumr_ge0].
Qed.

Lemma norm_upper w W distance upper : allows w C -> 0 <= number F distance ->
    reaches l R (Norm W distance) table net upper ->
  exists2 v, costs_near A w (array R W) (number F distance) v & v <= number F upper.
Proof.
move=> fits far; rewrite /reaches; set e := add_multiple _ _ _.
have eE p : entry F e (place p) = image U (layer_of (linear net)) p - q * entry F W (place p).
  by rewrite entry_add_multiple predictedE number_negative mulNr addrC.
case: {1}(inverses net) => [/andP[]|_ _ /and3P[circ /eachP inv]]; rewrite !(at_mostE F) number_multiply.
  have [U' [V' [UV le]]] := own_network => close /(le_trans le); rewrite ler_pM2l // => ?.
  exists (cost U' V') => //; exists C, U', V'; split=> //; apply: le_of_sqr => //.
  rewrite sqr_norm2 -(ler_pM2l (exprn_gt0 2 q0)) -exprMn -sqnormZ; move: close.
  rewrite number_square number_multiply number_scalar by_entries; congr (_ <= _); apply: eq_bigr => -[r d] _.
  by rewrite UV mulrBr [q * (_ / q)]mulrC mulfVK ?lt0r_neq0 // eE -predictedE.
have pixel0 : (0 < #|pixel_of A|)%N by rewrite card_pixels.
have [B0 small] := largest_inverseP; pose first := enum_val (Ordinal pixel0).
have [r|V VW near] :=
    @remove_residual _ _ _ _ U (layer_of (linear net)) first _ _ (fun p => entry F e (place p)) circ _ B0 small.
  have := inv _ (ltn_ord r); rewrite /inverts (at_mostE F) number_multiply !number_whole number_sum by_entries.
  congr (_ * _ <= _); apply: eq_bigr => p _; rewrite number_magnitude number_subtract number_whole -predictedE.
  by rewrite -(eq_place p) (place_pair r) place_enum_val place_ord addn0 [in RHS]card_pixels.
set slack := multiply _ (largest_inverse _ _ _); have [c m|U' [V' [UV le]]] := @cost_aboveP slack V.
  rewrite !number_multiply number_whole number_sum by_entries.
  by under eq_bigr do rewrite number_magnitude.
move/(le_trans le); rewrite ler_pM2l // => ?; exists (cost U' V') => //; exists C, U', V'; split=> //.
rewrite /norm2 sqnorm0 ?sqrtr0 // => -[r d].
by rewrite UV VW eE subKr [q * _]mulrC mulfK ?lt0r_neq0 // subrr.
Qed.

Lemma scaled_lossE kind f y : number F (scaled_loss net kind f y) =
  q * q * (if kind is Squared then squared_loss else hinge_loss) (number F f / q) (number F y).
Proof.
have nonzero := lt0r_neq0 q0; case: kind.
  by rewrite number_square number_subtract number_multiply /squared_loss; field.
rewrite number_multiply number_larger number_zero number_subtract number_multiply -mulrA; congr (_ * _).
rewrite /hinge_loss (_ : q - _ = q * (1 - number F y * (number F f / q))); last by field.
by move: (1 - _) => x; case: (leP 0 x) => x0; rewrite ?mulr0; [apply/max_idPr | apply/max_idPl];
  rewrite ?pmulr_rge0 ?pmulr_rle0 // ltW.
Qed.
End Upper.

Theorem upper_sound (F : rcfType) l R w problem net upper : accepts_upper l R w problem net upper ->
  exists2 v : F, values l R w problem v & v <= number F upper.
Proof.
move=> /and4P[/andP[]]; rewrite [(0 < _)%N]muln_gt0 (lessE F) number_zero => /andP[R0 D0] + fits q0.
case: problem => [W distance|d _|kind penalty d].
- by rewrite (at_mostE F) number_zero; apply: norm_upper.
- have [U [V [b [b0 le f]]]] := own_outputs R0 D0 q0 d => /andP[/eachP margins].
  rewrite (at_mostE F) number_multiply => /(le_trans le); rewrite ler_pM2l // => ?.
  exists (cost U V) => //; exists _, U, V, b; split=> // n; rewrite f mulrA ler_pdivlMr // mul1r.
  by have := margins _ (ltn_ord n); rewrite (at_mostE F) number_multiply.
have [U [V [b [b0 le f]]]] := own_outputs R0 D0 q0 d => /andP[]; rewrite /reaches -(ltr0n F) !(at_mostE F) number_zero.
move: (cost_above _ _ _ _) le => price le;
  rewrite number_add !number_multiply number_whole number_sum => N0 penalty0 total.
eexists; first by exists _, U, V, b; split.
rewrite -(ler_pM2l q0) -(ler_pM2l (mulr_gt0 N0 q0)); apply: le_trans total; rewrite (mulrDr (number F _)) mulrDr;
  apply: lerD.
  under eq_bigr do rewrite f; under [leRHS]eq_bigr do rewrite scaled_lossE //.
  rewrite -mulr_sumr; move: (\sum_n _) (count d)%:R N0 => s N /lt0r_neq0 N0.
  by apply: (le_by (lexx 0)); field.
by rewrite (ler_pM2l (mulr_gt0 N0 q0)) mulrCA ler_wpM2l.
Qed.
