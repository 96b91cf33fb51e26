(* Networks of any architecture, and their SDP.
     output_predictor     the network computes <W(U, V), X>
     weak_duality         a dual feasible z bounds every cost from below by 2 <z, W>
     balance              the layers can be rescaled to cost 2 |U| |V|
     more_channels        channels of zeros change nothing
     gives X W, weight X  a network as the list of its channels, each a column of [U; V]
     sdp_valueP           the SDP's value is the least cost over all numbers of channels
     sdp_value_exists     and it exists if any network realises W
     least_cost_exists    so does the least cost with C channels *)
From mathcomp Require Import all_ssreflect ssralg ssrnum ring.
From Convcost Require Import Definitions Compat Sums Extremum Gram.
Import Order.TTheory GRing.Theory Num.Theory.
Set Implicit Arguments.
Unset Strict Implicit.
Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Notation weight := (total (@sqnorm _ _)).

Lemma minimum_unique (F : rcfType) T (S : T -> Prop) (f : T -> F) v v' : minimum S f v -> minimum S f v' -> v = v'.
Proof. by move=> [[x [Sx <-]] lo] [[y [Sy <-]] lo']; apply/le_anti; rewrite lo ?lo'. Qed.

Section Networks.
Variables (F : rcfType) (pixel tap position : finType) (A : architecture pixel tap position) (R : nat).
Local Notation index := ('I_R * tap + position)%type.
Local Notation kernels c := (c -> 'I_R -> tap -> F).
Implicit Types (W z : 'I_R -> pixel -> F) (X Y : seq (index -> F)) (x : index -> F) (v : F).

(* The first layer of one channel with kernels u, on the input z: the matrix of z's patches times u. *)
Definition patches z (u : 'I_R -> tap -> F) (m : position) : F :=
  (sqrtn #|pixel|)^-1 * \sum_r \sum_k \sum_(d | reads A m k d) u r k * z r d.

Definition dual_feasible z := forall u, sqnorm (patches z u) <= \sum_r sqnorm (u r).

(* What one channel adds to W r d. *)
Definition response r d x : F :=
  (sqrtn #|pixel|)^-1 * \sum_m \sum_(k | reads A m k d) x (inl (r, k)) * x (inr m).

Definition gives X W := forall r d, total (response r d) X = W r d.

Lemma quadratic_response r d : quadratic (response r d).
Proof. by apply: quadraticZ; do 2!apply: quadratic_sum => ?; apply: quadratic_mul. Qed.

Lemma sqnorm_index x : sqnorm x = \sum_r sqnorm (fun k => x (inl (r, k))) + sqnorm (fun m => x (inr m)).
Proof. by rewrite [LHS]big_sumType sum_pair. Qed.

Lemma inner_response z x :
  inner z (fun r d => response r d x) = dot (fun m => x (inr m)) (patches z (fun r k => x (inl (r, k)))).
Proof.
rewrite /inner /dot /patches /response; under [RHS]eq_bigr do rewrite !mulr_sumr.
rewrite [RHS]exchange_big; apply: eq_bigr => r _ /=; under eq_bigr do rewrite !mulr_sumr.
rewrite exchange_big; apply: eq_bigr => m _ /=; under eq_bigr do rewrite !mulr_sumr.
rewrite (exchange_big_dep predT) //= !mulr_sumr; apply: eq_bigr => k _.
by rewrite !mulr_sumr; apply: eq_bigr => d _; ring.
Qed.

Lemma eq_inner (I J : finType) (a a' b b' : I -> J -> F) : a =2 a' -> b =2 b' -> inner a b = inner a' b'.
Proof. by move=> ea eb; apply: eq_bigr => i _; apply: eq_dot. Qed.

Lemma inner_gives z X W : gives X W -> inner z W = total (fun x => inner z (fun r d => response r d x)) X.
Proof.
move=> XW; rewrite /total exchange_big; apply: eq_bigr => r _ /=.
by rewrite exchange_big; apply: eq_bigr => d _; rewrite -XW mulr_sumr.
Qed.

Lemma channel_duality z x : dual_feasible z -> 2%:R * inner z (fun r d => response r d x) <= sqnorm x.
Proof.
by move=> dz; rewrite inner_response sqnorm_index (le_trans (dot_le_sqnorm _ _)) // addrC lerD2r dz.
Qed.

Lemma weight_duality z X W : dual_feasible z -> gives X W -> 2%:R * inner z W <= weight X.
Proof. by move=> dz /inner_gives->; rewrite mulr_sumr; apply: ler_sum => x _; apply: channel_duality. Qed.

Section Weights.
Variables (channel : finType) (U : kernels channel) (V : channel -> position -> F).

Definition channels := [seq stacked U V c | c <- enum channel].

Lemma size_channels : size channels = #|channel|.
Proof. by rewrite size_map cardE. Qed.

Lemma total_channels q : total q channels = \sum_c q (stacked U V c).
Proof. by rewrite /total big_map big_enum. Qed.

Lemma predictorE r d : predictor A U V r d = \sum_c response r d (stacked U V c).
Proof. exact: mulr_sumr. Qed.

Lemma costE : cost U V = \sum_c sqnorm (stacked U V c).
Proof. by rewrite /cost -big_split; apply: eq_bigr => c _; rewrite sqnorm_index. Qed.

Lemma weight_channels : weight channels = cost U V.
Proof. by rewrite total_channels costE. Qed.

Lemma gives_channels W : realises A U V W -> gives channels W.
Proof. by move=> UV r d; rewrite total_channels -predictorE. Qed.

Lemma cost_ge0 : 0 <= cost U V.
Proof. by rewrite -weight_channels total_sqnorm_ge0. Qed.

Lemma output_predictor z : output A U V z = inner (predictor A U V) z.
Proof.
have -> : inner (predictor A U V) z = inner z (predictor A U V) by apply: eq_bigr => r _; apply: dotC.
rewrite (inner_gives z (gives_channels (fun _ _ => erefl))) total_channels.
by apply: eq_bigr => c _; rewrite inner_response.
Qed.

Lemma weak_duality z W : dual_feasible z -> realises A U V W -> 2%:R * inner z W <= cost U V.
Proof. by move=> dz /gives_channels/(weight_duality dz); rewrite weight_channels. Qed.

Lemma predictor_scale a b r d :
  predictor A (fun c r k => a * U c r k) (fun c m => b * V c m) r d = a * b * predictor A U V r d.
Proof.
rewrite /predictor mulrCA; congr (_ * _); do 3!(rewrite mulr_sumr; apply: eq_bigr => ? _); ring.
Qed.

Lemma cost_scale a b : cost (fun c r k => a * U c r k) (fun c m => b * V c m) =
  a ^+ 2 * (\sum_c \sum_r sqnorm (U c r)) + b ^+ 2 * \sum_c sqnorm (V c).
Proof.
by congr (_ + _); do ?[rewrite sqnormZ // | rewrite mulr_sumr; apply: eq_bigr => ? _].
Qed.

Lemma balance W : realises A U V W -> exists (U' : kernels channel) V', realises A U' V' W /\
  cost U' V' = 2%:R * Num.sqrt (\sum_c \sum_r sqnorm (U c r)) * Num.sqrt (\sum_c sqnorm (V c)).
Proof.
move=> UV; set p := \sum_c _; set q := \sum_c _.
have p0 : 0 <= p by do 2!apply: sumr_ge0 => ? _; apply: sqnorm_ge0.
have q0 : 0 <= q by apply: sumr_ge0 => c _; apply: sqnorm_ge0.
have [pq|] := eqVneq (Num.sqrt p * Num.sqrt q) 0.
  exists (fun c r k => 0 * U c r k), (fun c m => 0 * V c m).
  split; last by rewrite cost_scale -mulrA pq; ring.
  move=> r d; rewrite predictor_scale -UV !mul0r /predictor big1 ?mulr0 // => c _; do 2!apply: big1 => ? _.
  move/eqP: pq; rewrite mulf_eq0 !sqrtr_eq0 => /orP[] le0.
    rewrite (@sqnorm_le0 _ _ (U c r)) ?mul0r //; apply: le_trans le0; rewrite /p pair_bigA.
    by apply: (@term_le_sum _ _ (fun i => sqnorm (U i.1 i.2)) (c, r)) => i; apply: sqnorm_ge0.
  rewrite (@sqnorm_le0 _ _ (V c)) ?mulr0 //; apply: le_trans le0.
  by apply: (@term_le_sum _ _ (fun c => sqnorm (V c))) => i; apply: sqnorm_ge0.
rewrite mulf_eq0 negb_or => /andP[sp sq]; pose a := Num.sqrt (Num.sqrt q / Num.sqrt p).
have a2 : a ^+ 2 = Num.sqrt q / Num.sqrt p by rewrite sqr_sqrtr // divr_ge0 ?sqrtr_ge0.
have a0 : a != 0 by rewrite -sqrf_eq0 a2 mulf_neq0 ?invr_eq0.
exists (fun c r k => a * U c r k), (fun c m => a^-1 * V c m); split=> [r d|].
  by rewrite predictor_scale mulfV // mul1r.
rewrite cost_scale exprVn a2 -/p -/q -{2}(sqr_sqrtr p0) -{3}(sqr_sqrtr q0).
by field; rewrite sp sq.
Qed.
End Weights.

Lemma list_network C X : (size X <= C)%N ->
  exists (U : kernels 'I_C) V, forall q, quadratic q -> \sum_c q (stacked U V c) = total q X.
Proof.
move=> /list_array[x xX]; exists (fun c r k => x (c, inl (r, k))), (fun c m => x (c, inr m)) => q qq.
rewrite -xX //; apply: eq_bigr => c _; rewrite -[RHS]mul1r -(expr1n _ 2).
by apply: quadratic_scale => // -[[r k]|m]; rewrite mul1r.
Qed.

Lemma gives_network C X W : (size X <= C)%N -> gives X W ->
  exists (U : kernels 'I_C) V, realises A U V W /\ cost U V = weight X.
Proof.
move=> /list_network[U [V UV]] XW; exists U, V; rewrite costE (UV _ quadratic_sqnorm); split=> // r d.
by rewrite predictorE (UV _ (quadratic_response r d)).
Qed.

Lemma more_channels (channel : finType) (U : kernels channel) V W C : (#|channel| <= C)%N -> realises A U V W ->
  exists (U' : kernels 'I_C) V', realises A U' V' W /\ cost U' V' = cost U V.
Proof. by rewrite -(size_channels U V) -weight_channels => /gives_network H /gives_channels/H. Qed.

Lemma gives_cat X Y W W' : gives X W -> gives Y W' -> gives (X ++ Y) (fun r d => W r d + W' r d).
Proof. by move=> XW YW r d; rewrite total_cat XW YW. Qed.

Lemma gives_scale a X W : gives X W ->
  exists Y, [/\ size Y = size X, gives Y (fun r d => a * W r d) & weight Y = `|a| * weight X].
Proof.
pose s := Num.sqrt `|a|; pose t := (-1) ^+ (a < 0)%R * s.
have s2 : s ^+ 2 = `|a| by rewrite sqr_sqrtr.
have t2 : t ^+ 2 = `|a| by rewrite exprMn sqrr_sign mul1r.
have ts : t * s = a by rewrite -mulrA -expr2 s2 mulr_sign_norm.
move=> XW; exists [seq (fun i => (if i is inl _ then t else s) * x i) | x <- X]; split; first exact: size_map.
  move=> r d; rewrite -XW /total big_map mulr_sumr; apply: eq_bigr => x _; rewrite /response mulrCA; congr (_ * _).
  by do 2!(rewrite mulr_sumr; apply: eq_bigr => ? _); rewrite -ts; ring.
rewrite /total big_map mulr_sumr; apply: eq_bigr => x _; rewrite mulr_sumr.
by apply: eq_bigr => -[i|m] _; rewrite exprMn ?s2 ?t2.
Qed.

(** The SDP *)

Lemma response_gram X r d : total (response r d) X =
  (sqrtn #|pixel|)^-1 * \sum_m \sum_(k | reads A m k d) gram X (inl (r, k)) (inr m).
Proof. by rewrite /total -mulr_sumr exchange_big; congr (_ * _); apply: eq_bigr => m _; apply: exchange_big. Qed.

Lemma feasible_gram X W Z : Z =2 gram X -> sdp_feasible A W Z <-> gives X W.
Proof.
move=> ZX; have E r d : total (response r d) X =
    (sqrtn #|pixel|)^-1 * \sum_m \sum_(k | reads A m k d) Z (inl (r, k)) (inr m).
  by rewrite response_gram; congr (_ * _); do 2!apply: eq_bigr => ? _.
split=> [[_ H] r d|XW]; first by rewrite E H.
split=> [|r d]; last by rewrite -E.
have [sym pos] := psd_gram X; split=> [i j|x]; first by rewrite !ZX.
by under eq_bigr do under eq_bigr do rewrite ZX; apply: pos.
Qed.

Lemma trace_weight X Z : Z =2 gram X -> trace Z = weight X.
Proof. by move=> ZX; rewrite -trace_gram; apply: eq_bigr. Qed.

Lemma lifted_gram (channel : finType) (U : kernels channel) V : lifted U V =2 gram (channels U V).
Proof. by move=> i j; rewrite /gram total_channels. Qed.

Lemma feasible_gives W Z : sdp_feasible A W Z -> exists X, [/\ gives X W, weight X = trace Z & Z =2 gram X].
Proof.
move=> WZ; have [X _ ZX] := psd_factor WZ.1; exists X.
by split=> //; [apply/(feasible_gram _ ZX) | rewrite (trace_weight ZX)].
Qed.

Lemma feasible_network W Z : sdp_feasible A W Z -> exists C (U : kernels 'I_C) V, Z =2 lifted U V.
Proof.
move=> /feasible_gives[X [_ _ ZX]]; have [U [V UV]] := list_network (leqnn (size X)).
by exists (size X), U, V => i j; rewrite ZX /gram -UV //; apply: quadratic_mul.
Qed.

Lemma feasible_lifted (channel : finType) (U : kernels channel) V W Z :
  Z =2 lifted U V -> (sdp_feasible A W Z <-> realises A U V W) /\ trace Z = cost U V.
Proof.
move=> ZUV; have ZX : Z =2 gram (channels U V) by move=> i j; rewrite ZUV lifted_gram.
rewrite (trace_weight ZX) weight_channels; split=> //; apply: iff_trans (feasible_gram _ ZX) _.
by split=> [UV r d|/gives_channels//]; rewrite predictorE -total_channels.
Qed.

Lemma sdp_valueP W v : sdp_value A W v <-> minimum (gives^~ W) weight v.
Proof.
have up X : gives X W -> sdp_feasible A W (gram X) by move/(feasible_gram W (fun _ _ => erefl)).
split=> [[[Z [/feasible_gives[X [XW XZ _]] <-]] lo]|[[X [XW <-]] lo]]; split.
- by exists X.
- by move=> Y /up/lo; rewrite trace_gram.
- by exists (gram X); rewrite trace_gram; split; first exact: up.
- by move=> Z /feasible_gives[Y [/lo + <- _]].
Qed.

Lemma sdp_value_unique W v v' : sdp_value A W v -> sdp_value A W v' -> v = v'.
Proof. exact: minimum_unique. Qed.

Lemma eq_sdp_value W W' v : W =2 W' -> sdp_value A W v -> sdp_value A W' v.
Proof.
move=> e /sdp_valueP[[X [XW Xv]] lo]; apply/sdp_valueP; split; first by exists X; split=> // r d; rewrite -e.
by move=> Y YW; apply: lo => r d; rewrite e.
Qed.

Lemma sdp_le_cost (channel : finType) (U : kernels channel) V W v :
  sdp_value A W v -> realises A U V W -> v <= cost U V.
Proof. by move=> /sdp_valueP[_ lo] /gives_channels/lo; rewrite weight_channels. Qed.

Lemma sdp_value_network W v : sdp_value A W v -> exists C (U : kernels 'I_C) V, realises A U V W /\ cost U V = v.
Proof. by move=> /sdp_valueP[[X [XW <-]] _]; exists (size X); apply: gives_network. Qed.

Lemma sdp_duality z W v : dual_feasible z -> sdp_value A W v -> 2%:R * inner z W <= v.
Proof. by move=> dz /sdp_valueP[[X [XW <-]] _]; apply: weight_duality. Qed.

Lemma sdp_value_ge0 W v : sdp_value A W v -> 0 <= v.
Proof. by move=> /sdp_valueP[[X [_ <-]] _]; apply: total_sqnorm_ge0. Qed.

Lemma gives_sdp_value X W : gives X W -> exists v, sdp_value A W v.
Proof.
move=> XW; have [|Y [[YX YW] lo]] := @quadratic_minimum _ _ (weight X) _ _ (fun j => W j.1 j.2)
  (fun j => quadratic_response j.1 j.2) _ quadratic_sqnorm; first by exists X.
exists (weight Y); apply/sdp_valueP; split; first by exists Y; split=> // r d; apply: (YW (r, d)).
by move=> X' X'W; have [le|/ltW/(le_trans YX)//] := leP (weight X') (weight X); apply: lo.
Qed.

Lemma sdp_value_exists (channel : finType) (U : kernels channel) V W : realises A U V W -> exists v, sdp_value A W v.
Proof. by move/gives_channels/gives_sdp_value. Qed.

(* A network and a dual point that meet give the SDP's value, and the least cost from that many channels on. *)
Lemma sdp_value_meet (channel : finType) (U : kernels channel) V W z v :
  realises A U V W -> dual_feasible z -> cost U V <= v -> v <= 2%:R * inner z W -> sdp_value A W v.
Proof.
move=> UV dz up lo; have [v' Wv] := sdp_value_exists UV; suff -> : v = v' by [].
by apply/le_anti; rewrite (le_trans lo (sdp_duality dz Wv)) (le_trans (sdp_le_cost Wv UV)).
Qed.

Lemma sdp_least_cost (channel : finType) (U : kernels channel) V W C v :
  sdp_value A W v -> realises A U V W -> cost U V <= v -> (#|channel| <= C)%N -> least_cost A C W v.
Proof.
move=> Wv UV up /more_channels/(_ UV)[U' [V' [UV' e]]]; split=> [|? ?]; last exact: sdp_le_cost.
by exists U', V'; split=> //; apply/le_anti; rewrite e up (sdp_le_cost Wv).
Qed.

Lemma sdp_value_add W W' v v' u : sdp_value A W v -> sdp_value A W' v' ->
  sdp_value A (fun r d => W r d + W' r d) u -> u <= v + v'.
Proof.
move=> /sdp_valueP[[X [XW <-]] _] /sdp_valueP[[Y [YW <-]] _] /sdp_valueP[_ lo].
by rewrite -total_cat; apply/lo/gives_cat.
Qed.

Lemma sdp_value_scale a W v : sdp_value A W v -> sdp_value A (fun r d => a * W r d) (`|a| * v).
Proof.
move=> /sdp_valueP[[X [/(gives_scale a)[Y [_ YW e]] Xv]] lo]; apply/sdp_valueP.
split=> [|X' /(gives_scale a^-1)[Y' [_ Y'W e']]]; first by exists Y; rewrite e Xv.
have [->|a0] := eqVneq a 0; first by rewrite normr0 mul0r total_sqnorm_ge0.
by rewrite -ler_pdivlMl ?normr_gt0 // -normfV -e'; apply: lo => r d; rewrite Y'W mulKf.
Qed.

Lemma sdp_value_eq0 W : sdp_value A W 0 -> forall r d, W r d = 0.
Proof.
move=> /sdp_valueP[[X [XW X0]] _] r d; rewrite -XW; elim: X X0 {XW} => [|x X IH]; first by rewrite /total !big_nil.
rewrite !total_cons => /eqP; rewrite paddr_eq0 ?sqnorm_ge0 ?total_sqnorm_ge0 // => /andP[/eqP/sqnorm_eq0 x0 /eqP/IH->].
by rewrite (quadratic_null (quadratic_response r d) x0) addr0.
Qed.

(** A fixed number of channels *)

Lemma least_cost_unique C W v v' : least_cost A C W v -> least_cost A C W v' -> v = v'.
Proof. by move=> [[U [V [UV <-]]] lo] [[U' [V' [UV' <-]]] lo']; apply/le_anti; rewrite lo ?lo'. Qed.

Lemma least_cost_exists C (U : kernels 'I_C) V W : realises A U V W -> exists v, least_cost A C W v.
Proof.
pose U_ (x : 'I_C * index -> F) c r k := x (c, inl (r, k)); pose V_ (x : 'I_C * index -> F) c m := x (c, inr m).
have cost_ (x : 'I_C * index -> F) : sqnorm x = cost (U_ x) (V_ x).
  by rewrite costE [LHS]sum_pair; apply: eq_bigr => c _; apply: eq_bigr => -[[]|].
have array (U' : kernels 'I_C) V' : realises A U' V' W ->
    exists2 x : 'I_C * index -> F, sqnorm x = cost U' V' & forall j, predictor A (U_ x) (V_ x) j.1 j.2 = W j.1 j.2.
  by move=> UV; exists (fun p => stacked U' V' p.1 p.2) => [|j]; [rewrite cost_ | apply: UV].
move=> UV; have [j||y [[yB yW] lo]] := @polynomial_minimum _ _ (cost U V) _
  (fun j y => predictor A (U_ y) (V_ y) j.1 j.2) (fun j => W j.1 j.2) _ _ (polynomial_sqnorm _ _).
- by rewrite /predictor /U_ /V_; polynomial.
- by have [x xc xW] := array _ _ UV; exists x; rewrite xc.
exists (sqnorm y); split=> [|U' V' /array[x <- xW]].
  by exists (U_ y), (V_ y); split=> // r d; apply: (yW (r, d)).
by have [le|/ltW/(le_trans yB)//] := leP (sqnorm x) (cost U V); apply: lo.
Qed.
End Networks.
