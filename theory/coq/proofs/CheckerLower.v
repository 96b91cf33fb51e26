(* A tree that the checker accepts gives the lower bound, and so the checker is sound.
     slack_matrixE   the matrix of a leaf is 4 D radius^2 I - P(z) P(z)^T
     leaf_bound      a network on whose kernels that form is not negative has output at most radius * cost on z
     gains_sound     the inequalities of duality, for each kind of problem
   Statements proved: checker_sound, checker_norms. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum ring.
From Convcost Require Import Definitions Certificates Problems Arithmetic Trees Checker Compat Atoms Sums Networks.
From Convcost Require Import CheckerArithmetic CheckerLayers CheckerTrees CheckerUpper.
Import Order.TTheory GRing.Theory Num.Theory.
Set Implicit Arguments.
Unset Strict Implicit.
Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Section Lower.
Variables (F : rcfType) (l : layer) (R : nat).
Hypotheses (R0 : (0 < R)%N) (D0 : (0 < pixels l)%N).
Local Notation A := (unpack l).
Local Notation L := (with_inputs R l).
Local Notation number := (number F).
Local Notation entry := (entry F).
Local Notation matrix problem x := (lookup zero (slack_matrix l R problem (sources L) x)).

Let by_weights := sum_place (card_weights R l).
Let by_entries := sum_place (card_entries R l).
Let by_positions := sum_place (card_outputs l R0).
Let patch z i m : F := oapp (entry z) 0 (source L i m).

Lemma slack_matrixE problem x i j : (i < taps L)%N -> (j < taps L)%N -> let z := dual_point problem x in
  number (matrix problem x i j) =
  (if i == j then 4%:R * (pixels l)%:R * number (radius x) ^+ 2 else 0) -
  \sum_(m < positions L) patch z i m * patch z j m.
Proof.
move=> + + z; pose G i j := \sum_(m < positions L) patch z i m * patch z j m.
have GC a b : G a b = G b a by apply: eq_bigr => m _; rewrite mulrC.
wlog ji : i j / (j <= i)%N => [H ? ?|ilt jlt].
  by case/orP: (leq_total j i) => /H E; [rewrite E | rewrite lookupC E // eq_sym -/(G _ _) GC].
rewrite lookup_triangle // ji number_subtract (fun_if number) number_zero 2!number_multiply !number_whole number_square.
congr (_ - _); rewrite -/z; set P := mkseq _ (taps L).
have gramE a b : (a < taps L)%N -> (b < taps L)%N ->
    number (scalar (positions L) (nth [::] P a) (nth [::] P b)) = G a b.
  have rowE k (m : 'I_(positions L)) : (k < taps L)%N -> entry (nth [::] P k) m = patch z k m.
    move=> ?; rewrite nth_mkseq // sourcesE // /Problems.entry (nth_map None) ?size_mkseq // nth_mkseq // /patch.
    by case: source => //; apply: number_zero.
  by move=> ? ?; rewrite number_scalar; apply: eq_bigr => m _; rewrite !rowE.
have [lt1 lt2 /(_ (fun a b => oapp (entry z) 0 a * oapp (entry z) 0 b)) lags] := @earliest_lags F L i j ilt jlt.
by rewrite lookup_triangle //; case: ifP => _; case: ifP => _; rewrite gramE // GC.
Qed.

Lemma patchE z r k m : patch z (place (r, k)) (place m) = \sum_(d | reads A m k d) array R z r d.
Proof.
transitivity (\sum_(e < pixels L) if source L (place (r, k)) (place m) == Some (e : nat) then entry z e else 0).
  rewrite /patch -big_mkcond; case: source (@source_lt L (place (r, k)) (place m)) => [e|]; last by rewrite big_pred0.
  by move=> /(_ e _ erefl) lt; rewrite (sum_nat_eq (Ordinal (lt _))) // muln_gt0 R0.
rewrite by_entries sum_pair.
rewrite -(sum_eq r (fun s => \sum_(d | _) array R z s d)) [RHS]big_mkcond; apply: eq_bigr => s _.
under eq_bigr do rewrite reads_inputs.
by case: eqP => _; [rewrite [RHS]big_mkcond | apply: big1].
Qed.

Definition listed (u : 'I_R -> tap_of A -> F) : nat -> F := nth 0 [seq u i.1 i.2 | i <- enum {: 'I_R * tap_of A}].

Lemma form_of_slack problem x u : form_of (taps L) (matrix problem x) (listed u) =
  4%:R * (pixels l)%:R * number (radius x) ^+ 2 * (\sum_r sqnorm (u r)) -
  sqnorm (patch_product A (array R (dual_point problem x)) u).
Proof.
rewrite /form_of (eq_quad _ (@slack_matrixE problem x)) quadB quad_diagonal -mulr_sumr; congr (_ * _ - _).
  by rewrite by_weights sum_pair; do 2!apply: eq_bigr => ? _; rewrite /listed unplace.
set z := dual_point _ _; pose row m := \sum_(i < taps L) patch z i m * listed u i.
transitivity (\sum_(m < positions L) row m ^+ 2).
  under [RHS]eq_bigr do rewrite expr2 -(quad_outer _ (patch z^~ _) (patch z^~ _)).
  by do 2!(rewrite [RHS]exchange_big; apply: eq_bigr => ? _); rewrite mulr_suml.
rewrite by_positions; apply: eq_bigr => m _; congr (_ ^+ 2).
rewrite /row by_weights sum_pair; do 2!apply: eq_bigr => ? _.
by rewrite patchE /listed unplace mulrC mulr_sumr.
Qed.

Section Network.
Variables (C : nat) (U : 'I_C -> 'I_R -> tap_of A -> F) (V : 'I_C -> position_of A -> F).
Definition kernel_list := [seq listed (U c) | c <- enum 'I_C].

Lemma leaf_bound problem x : 0 <= \sum_(u <- kernel_list) form_of (taps L) (matrix problem x) u ->
  0 <= number (radius x) -> output A U V (array R (dual_point problem x)) <= number (radius x) * cost U V.
Proof.
rewrite big_map big_enum /=; under eq_bigr do rewrite form_of_slack.
rewrite sumrB -mulr_sumr subr_ge0 /cost; move: (number _) (array _ _) => rho z.
set p := \sum_c \sum_r _; set q := \sum_c sqnorm (V c) => small rho0.
have p0 : 0 <= p by do 2!apply: sumr_ge0 => ? _; apply: sqnorm_ge0.
have q0 : 0 <= q by apply: sumr_ge0 => c _; apply: sqnorm_ge0.
have {}small : \sum_c sqnorm (hidden A U z c) <= 4%:R * rho ^+ 2 * p.
  under eq_bigr do rewrite sqnormZ exprVn sqr_sqrtn card_pixels.
  by rewrite -mulr_sumr ler_pdivrMl ?ltr0n // (le_trans small) //; apply: (le_by (lexx 0)); ring_atoms.
apply: le_of_sqr; first by rewrite mulr_ge0 ?addr_ge0.
have := cauchy_schwarz (fun i => V i.1 i.2) (fun i => hidden A U z i.1 i.2); rewrite /dot /sqnorm !sum_pair => cs.
apply: le_trans cs (le_trans (ler_wpM2l q0 small) _).
by apply: (le_by (sqr_ge0 (rho * (p - q)))); ring.
Qed.

Definition bounded problem x :=
  0 <= number (radius x) -> output A U V (array R (dual_point problem x)) <= number (radius x) * cost U V.

Lemma some_leaf w problem root t lower : allows w C -> accepts_lower l R w problem root t lower ->
  number lower <= 0 \/ exists2 x, gains l R problem lower x & bounded problem x.
Proof.
rewrite /accepts_lower (at_mostE F) number_zero; case: ifP => [|_ fits ok]; [by left | right].
suff [x ? /leaf_bound] : exists2 x, gains l R problem lower x &
  0 <= \sum_(u <- kernel_list) form_of (taps L) (matrix problem x) u by exists x.
have tree most t' := @tree_sound F most (taps L) root _ (gains l R problem lower)
  (slack_matrix l R problem (sources L)) t' kernel_list.
rewrite size_map size_enum_ord in tree.
case: t ok => [x [/andP[? /plain_sound]|? ?]|? ? ?]; first by exists x.
all: by case: w fits => // most fits /tree; apply.
Qed.

(* With samples, the output on z is the weighted sum of the outputs on them. *)
Lemma weighted_outputs d x b : is_balanced d x -> (free d = NoBias -> b = 0) ->
  output A U V (array R (combine (count d) (item (weights x)) (nth [::] (samples d)))) =
  \sum_(n < count d) entry (weights x) n * (output A U V (arrays _ R (samples d) n) + b).
Proof.
move=> balanced b0; under [RHS]eq_bigr do rewrite mulrDr output_predictor mulr_sumr.
rewrite big_split -mulr_suml /= (_ : _ * b = 0) ?addr0; last first.
  move: balanced b0; rewrite /is_balanced (equalE F) number_sum number_zero.
  by case: free => [_ ->|/eqP->]; rewrite ?mulr0 ?mul0r.
rewrite output_predictor [RHS]exchange_big; apply: eq_bigr => r _; under [RHS]eq_bigr do rewrite mulr_sumr.
rewrite [RHS]exchange_big; apply: eq_bigr => p _; rewrite /array entry_combine mulr_sumr.
by apply: eq_bigr => n _; rewrite mulrCA.
Qed.
End Network.

(* With labels of 1 or -1, a weight is its label times a number that is not negative. *)
Lemma has_signsP d x (n : 'I_(count d)) : has_signs d x -> let a := entry (weights x) n * entry (labels d) n in
  0 <= a /\ forall f, entry (weights x) n * f = a * (entry (labels d) n * f).
Proof.
move=> /eachP/(_ _ (ltn_ord n))/andP[]; rewrite (equalE F) (at_mostE F) number_square number_whole number_zero.
by rewrite number_multiply => /eqP y2 ?; split=> // f; rewrite -mulrA (mulrA _ _ f) -expr2 y2 mul1r.
Qed.

Lemma norm_lower w W distance root t lower v : accepts_lower l R w (Norm W distance) root t lower ->
  costs_near A w (array R W) (number distance) v -> number lower <= v.
Proof.
move=> ok [C [U [V [fits near ->]]]]; have [/le_trans->//|[x]] := some_leaf U V fits ok; first exact: cost_ge0.
rewrite /gains (lessE F) (at_mostE F) number_zero number_add !number_multiply => /andP[rho0 gain] /(_ (ltW rho0)).
rewrite -(ler_pM2l rho0 (number lower)); apply: le_trans; rewrite -lerBrDr in gain; apply: le_trans gain _.
pose z (p : 'I_R * pixel_of A) := entry (weights x) (place p).
have size_z : norm2 z <= number (root_above (scalar (pixels L) (weights x) (weights x))).
  by apply: le_trans (root_aboveP _ _); rewrite number_scalar by_entries.
rewrite lerBlDr -lerBlDl; apply: le_trans (ler_pM (norm2_ge0 _) (norm2_ge0 _) size_z near).
have -> : norm2 z = norm2 (fun p => - z p) by congr Num.sqrt; apply: eq_bigr => p _; rewrite sqrrN.
apply: le_trans (dot_le _ _); rewrite number_scalar by_entries output_predictor.
by rewrite /inner /dot pair_bigA -sumrB; apply: ler_sum => -[r d] _; apply: (le_by (lexx 0)); rewrite /z /array /=;
  ring_atoms.
Qed.

Lemma margin_lower w d root t lower v : accepts_lower l R w (Margin d) root t lower ->
  values l R w (Margin d) v -> number lower <= v.
Proof.
move=> ok [C [U [V [b [fits b0 margins ->]]]]]; have [/le_trans->//|[x]] := some_leaf U V fits ok;
  first exact: cost_ge0.
move=> /and4P[balanced signs]; rewrite (lessE F) (at_mostE F) number_zero number_multiply number_scalar => rho0 gain.
move=> /(_ (ltW rho0)); rewrite -(ler_pM2l rho0 (number lower)) (weighted_outputs U V balanced b0).
apply/le_trans/(le_trans gain)/ler_sum => n _; have [a0 aE] := has_signsP n signs.
by rewrite [leRHS]aE -[leLHS]mulr1 ler_wpM2l ?margins.
Qed.

Lemma fit_lower w kind penalty d root t lower v : (0 < count d)%N -> 0 <= number penalty ->
  accepts_lower l R w (Fit kind penalty d) root t lower -> values l R w (Fit kind penalty d) v -> number lower <= v.
Proof.
rewrite -(ltr0n F) => N0 penalty0 ok [C [U [V [b [fits b0 ->]]]]]; set loss := if kind is Squared then _ else _.
have hinge (f y : F) : 0 <= hinge_loss f y /\ 1 - y * f <= hinge_loss f y.
  by rewrite /hinge_loss; case: (leP 0 (1 - _)) => // /ltW.
have [/le_trans->//|[x]] := some_leaf U V fits ok.
  apply: addr_ge0 (divr_ge0 (sumr_ge0 _ _) (ltW N0)) (mulr_ge0 penalty0 (cost_ge0 U V)) => n _.
  by rewrite /loss; case: (kind); [apply: sqr_ge0 | apply: (hinge _ _).1].
move=> /and5P[balanced];
  rewrite (lessE F) ![at_most _ (radius _)](at_mostE F) (at_mostE F (radius x)) number_zero number_multiply.
set e := number (excess x) => e0 rho0 small gain /(_ rho0); rewrite (weighted_outputs U V balanced b0).
move=> /le_trans/(_ (ler_wpM2r (cost_ge0 U V) small)) dual; rewrite -(ler_pM2l e0) mulrDr (mulrA e (number penalty)).
apply: le_trans (lerD (lexx _) dual); rewrite mulr_suml mulr_sumr -big_split /=.
have [nonzero_e nonzero_N] := (lt0r_neq0 e0, lt0r_neq0 N0); rewrite {ok}/loss; case: kind gain.
  have four : 0 < 4%:R * e by rewrite mulr_gt0 ?ltr0n.
  rewrite (at_mostE F) number_add !number_multiply !number_whole !number_scalar -/e -lerBrDr -(ler_pM2l four (e * _)).
  move/le_trans; apply; rewrite !mulr_sumr -sumrB; apply: ler_sum => n _; rewrite /squared_loss /vector.
  move: (_ + b) (entry (labels d) n) (entry _ n) (count d)%:R N0 nonzero_N => f y beta N /ltW N0 nonzero_N.
  by apply: (le_by (divr_ge0 (sqr_ge0 (2%:R * e * (f - y) + N * beta)) N0)); field.
move=> /and3P[signs /eachP box]; rewrite (at_mostE F) number_multiply number_scalar => /le_trans; apply.
apply: ler_sum => n _; have [a0 aE] := has_signsP n signs;
  rewrite [X in _ <= _ + X]aE -lerBlDr -{1}[_ * entry _ n]mulr1 -mulrBr.
have := box _ (ltn_ord n); rewrite (at_mostE F) !number_multiply number_whole -ler_pdivlMl // => a_le.
rewrite [hinge_loss _ _ / _]mulrC (mulrA e) (mulrC e); apply: le_trans (ler_wpM2r (hinge _ _).1 a_le).
exact: ler_wpM2l (hinge _ _).2.
Qed.
End Lower.

Theorem checker_sound_proof : checker_sound.
Proof.
move=> F l R w problem net root t lower upper up lo; split=> [|v]; first exact: upper_sound up.
have /andP[/andP[]] := up; rewrite [(0 < _)%N]muln_gt0 => /andP[R0 D0] + _.
case: problem {up} lo => [W distance lo _|d lo _|kind penalty d lo /andP[N0]];
  [exact: norm_lower lo | exact: margin_lower lo |].
by rewrite (at_mostE F) number_zero => penalty0; apply: fit_lower lo.
Qed.

Theorem checker_norms_proof : checker_norms.
Proof.
move=> F l R w W net root t lower upper /(checker_sound_proof F) H /H{H}[[_ [C [U [V [fits near ->]]]] up] lo].
have UV : realises (unpack l) U V (array R W).
  by move=> r d; apply: subr0_eq; move: near;
    rewrite number_zero le_eqVlt ltNge norm2_ge0 orbF sqrtr_eq0 => /sqnorm_le0/(_ (r, d)).
have {}lo C' (U' : 'I_C' -> _) V' : allows w C' -> realises (unpack l) U' V' (array R W) ->
    number F lower <= cost U' V'.
  move=> ? UV'; apply: lo; exists C', U', V'; split=> //.
  by rewrite /norm2 sqnorm0 ?sqrtr0 ?number_zero // => p; rewrite UV' subrr.
case: w fits lo => [|most] /= fits lo.
  have [v Wv] := sdp_value_exists UV; exists v; split=> //; rewrite (le_trans (sdp_le_cost Wv UV)) // andbT.
  by have [C' [U' [V' [? <-]]]] := sdp_value_network Wv; apply: lo.
rewrite -[C]card_ord in fits; have [U' [V' [UV' same]]] := more_channels fits UV.
have [v Wv] := least_cost_exists UV'; exists v; split=> //; rewrite (le_trans (Wv.2 _ _ UV')) ?same // andbT.
by have [[U'' [V'' [? <-]]] _] := Wv; apply: lo.
Qed.
