(* How many channels attain the SDP's value, for an architecture whose kernels can slide.
     slides A n e        a kernel that vanishes on n front taps can move earlier while its V moves later, provided that
                         V vanishes on e edge positions
     sliding_channels    then R n + e channels are enough
     rank_channels       and rank W can stand for R
     slides_circular, slides_strided, slides_padded, slides_padded_after, slides_rows, slides_columns *)
From mathcomp Require Import all_ssreflect ssralg ssrnum matrix mxalgebra ring zify.
From Convcost Require Import Definitions Compat Sums Gram Networks LeastDelay.
Import Order.TTheory GRing.Theory Num.Theory.
Set Implicit Arguments.
Unset Strict Implicit.
Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Section Sliding.
Variables (pixel tap position : finType) (A : architecture pixel tap position).

Inductive slides (n e : nat) : Prop :=
  Slides (front : pred tap) (edge kept : pred position) (earlier : tap -> tap) (later : position -> position)
    (time : tap -> nat)
  of (#|front| <= n)%N & (#|edge| <= e)%N
   & {in predC front &, injective earlier} & {in kept &, injective later}
   & (forall k, ~~ front k -> time (earlier k) < time k)%N
   & forall m k d, ~~ front k -> ~~ edge m -> reads A m k d = kept m && reads A (later m) (earlier k) d.

(* Any network can be replaced by one with C channels that costs no more. *)
Definition enough (F : rcfType) R (W : 'I_R -> pixel -> F) (C : nat) :=
  forall X, gives A X W -> exists Y, [/\ (size Y <= C)%N, gives A Y W & weight Y <= weight X].

Variable F : rcfType.

Definition coupling R (r : 'I_R) d (i j : 'I_R * tap + position) : F :=
  if (i, j) is (inl (s, k), inr m) then ((s == r) && reads A m k d)%:R else 0.

Lemma response_coupling R (r : 'I_R) d x : response A r d x = (sqrtn #|pixel|)^-1 * bilinear (coupling r d) x x.
Proof.
congr (_ * _); rewrite /bilinear big_sumType /= [X in _ + X]big1 => [|m _]; last first.
  by apply: big1 => j _; rewrite mulr0 mul0r.
rewrite addr0 sum_pair [RHS](bigD1 r) //= [X in _ + X]big1 => [|s /negPf sr]; last first.
  by apply: big1 => k _; apply: big1 => -[?|?] _; rewrite /coupling ?sr mulr0 mul0r.
rewrite addr0 (exchange_big_dep predT) //=; apply: eq_bigr => k _.
rewrite big_sumType /= [X in X + _]big1 => [|i _]; last by rewrite mulr0 mul0r.
rewrite add0r big_mkcond; apply: eq_bigr => m _; rewrite /coupling eqxx /=.
by case: reads; rewrite ?mulr1 ?mulr0 ?mul0r.
Qed.

Lemma sliding_channels n e R (W : 'I_R -> pixel -> F) : slides n e -> enough W (R * n + e).
Proof.
case=> front edge kept earlier later time fn ee inj1 inj2 sooner same X XW.
pose fr (h : 'I_R * {k | front k} + {m | edge m}) : 'I_R * tap + position :=
  match h with inl (r, k) => inl (r, val k) | inr m => inr (val m) end.
pose t (i : 'I_R * tap + position) := if i is inl (_, k) then time k else 0%N.
have [|Y [sY YX le]] := @least_delay F _ _ _ _ fr t (fun j => quadratic_response F A j.1 j.2) _ X; last first.
  exists Y; split=> // [|r d]; last by rewrite (YX (r, d)).
  by rewrite sY card_sum card_prod card_ord !card_sig leq_add ?leq_mul.
move=> x x0.
have tap0 r k : x (inl (r, k)) != 0 -> ~~ front k by apply: contra_neqN => fk; apply: (x0 (inl (r, exist _ k fk))).
have pos0 m : x (inr m) != 0 -> ~~ edge m by apply: contra_neqN => em; apply: (x0 (inr (exist _ m em))).
have [[r k] xk|none] := pickP (fun i => x (inl i) != 0); last first.
  by left=> j; rewrite /response big1 ?mulr0 // => m _; apply: big1 => k _; rewrite (eqP (negbFE (none _))) mul0r.
pose f (i : 'I_R * tap + position) := match i with inl (r, k) => inl (r, earlier k) | inr m => inr (later m) end.
pose P (i : 'I_R * tap + position) := match i with inl (_, k) => ~~ front k | inr m => kept m end.
have f_inj : {in P &, injective f}.
  by move=> [[s a]|a] [[s' b]|b] Pa Pb // [] => [-> /(inj1 _ _ Pa Pb)->|/(inj2 _ _ Pa Pb)->].
right; exists (moved f P x); split; last 1 first.
- by apply: (delay_moved f_inj _ _ _ xk) => [[[s a] /sooner/ltnW|]||]; rewrite /= ?sooner ?(tap0 r).
- move=> [s d]; rewrite !response_coupling form_moved // => -[[s1 a]|a] [[s2 b]|b]; rewrite /coupling /= ?if_same //.
  by move=> /tap0 fa /pos0 eb; rewrite fa same //=; case: (kept b); rewrite ?andbF.
- exact: sqnorm_moved.
Qed.

(** From R input channels to rank W *)

Lemma contraction_transpose (I J : finType) (M : I -> J -> F) :
  (forall x, sqnorm (fun i => dot (M i) x) <= sqnorm x) -> forall y, sqnorm (fun j => dot (M^~ j) y) <= sqnorm y.
Proof.
move=> small y; set x := fun j => _.
have xx : sqnorm x = dot y (fun i => dot (M i) x).
  rewrite -dotxx {1}/dot; under eq_bigr do rewrite {1}/x mulr_suml.
  by rewrite exchange_big; apply: eq_bigr => i _; rewrite mulr_sumr; apply: eq_bigr => j _; ring.
rewrite -(lerD2r (sqnorm x)) -mulr2n -mulr_natl {1}xx (le_trans (dot_le_sqnorm _ _)) //.
by rewrite lerD2l.
Qed.

Lemma mix_inputs R S (M : 'I_S -> 'I_R -> F) W X : (forall x, sqnorm (fun s => dot (M s) x) <= sqnorm x) ->
  gives A X W -> exists Y, [/\ size Y = size X, gives A Y (fun s d => dot (M s) (W^~ d)) & weight Y <= weight X].
Proof.
move=> small XW; pose mix (x : 'I_R * tap + position -> F) (i : 'I_S * tap + position) :=
  match i with inl (s, k) => dot (M s) (fun r => x (inl (r, k))) | inr m => x (inr m) end.
exists (map mix X); split=> [|s d|]; rewrite ?size_map // /total big_map; last first.
  apply: ler_sum => x _; rewrite !sqnorm_index lerD2r exchange_big [leRHS]exchange_big.
  by apply: ler_sum => k _; apply: small.
rewrite /dot; under [RHS]eq_bigr do rewrite -XW mulr_sumr.
rewrite exchange_big; apply: eq_bigr => x _ /=; under eq_bigr do rewrite mulrCA mulr_sumr.
rewrite -mulr_sumr exchange_big; congr (_ * _); apply: eq_bigr => m _ /=; under [RHS]eq_bigr do rewrite mulr_sumr.
by rewrite exchange_big; apply: eq_bigr => k _; rewrite mulr_suml; apply: eq_bigr => r _; rewrite mulrA.
Qed.

Lemma rank_span R (W : 'I_R -> pixel -> F) :
  exists (b : 'I_(rank W) -> 'I_R -> F) (a : pixel -> 'I_(rank W) -> F), forall r d, W r d = \sum_s a d s * b s r.
Proof.
rewrite /rank; set M := \matrix_(i, j) _.
exists (fun s r => col_base M (enum_rank r) s), (fun d s => row_base M s (enum_rank d)) => r d.
have /matrixP/(_ (enum_rank r) (enum_rank d)) := mulmx_base M; rewrite !mxE !enum_rankK => <-.
by apply: eq_bigr => s _; rewrite mulrC.
Qed.

(* Gram-Schmidt, as Cholesky's method on the identity matrix. *)
Lemma orthonormal_span (I : finType) n (b : 'I_n -> I -> F) : exists M : 'I_n -> I -> F,
  (forall x, sqnorm (fun s => dot (M s) x) <= sqnorm x) /\ forall s i, b s i = \sum_t M t i * dot (M t) (b s).
Proof.
have idE (x y : I -> F) : bilinear delta x y = dot x y by rewrite bilinearE; apply: eq_dot => // i; rewrite dot_delta.
have [|X [Z [sX [_ pos] ZE null]]] := @cholesky F I _ b delta.
  by split=> [i j|x]; [rewrite /delta eq_sym | rewrite -/(bilinear _ x x) idE dotxx sqnorm_ge0].
rewrite card_ord in sX; pose M (s : 'I_n) := nth (fun _ => 0) X s; exists M.
have parts x y : dot x y = \sum_s dot (M s) x * dot (M s) y + bilinear Z x y.
  have -> : \sum_s dot (M s) x * dot (M s) y = bilinear (gram X) x y.
    by rewrite bilinear_gram /total (big_nth (fun _ => 0)) sX big_mkord; apply: eq_bigr => s _; rewrite !(dotC (M s)).
  rewrite -idE -big_split; apply: eq_bigr => i _; rewrite -big_split; apply: eq_bigr => j _ /=.
  by rewrite ZE mulrDr mulrDl.
split=> [x|s i]; first by rewrite -[leRHS]dotxx parts lerDl; apply: pos.
by rewrite -(dot_delta i (b s)) parts null addr0; apply: eq_bigr => t _; rewrite dotC dot_delta.
Qed.

Lemma rank_channels n e R (W : 'I_R -> pixel -> F) : slides n e -> enough W (rank W * n + e).
Proof.
have [b [a Wab]] := rank_span W; have [M [small Mb]] := orthonormal_span b.
move=> sl X /(mix_inputs small)[X1 [_ /(sliding_channels sl)[X2 [sX2]]]].
move=> /(mix_inputs (M := fun r s => M s r) (contraction_transpose small))[Y [sY YW le3]] le2 le1.
exists Y; split=> [|r d|]; [by rewrite sY | | exact: le_trans le3 (le_trans le2 le1)].
rewrite YW Wab; under [RHS]eq_bigr do rewrite Mb mulr_sumr.
rewrite exchange_big; apply: eq_bigr => t _ /=; under [RHS]eq_bigr do rewrite mulrCA mulr_sumr.
rewrite -mulr_sumr exchange_big; congr (_ * _); apply: eq_bigr => r' _ /=.
by rewrite Wab mulr_sumr; apply: eq_bigr => s _; rewrite mulrCA.
Qed.

Lemma rank_le_inputs R (W : 'I_R -> pixel -> F) : (rank W <= R)%N.
Proof. by rewrite -[leqRHS]card_ord rank_leq_row. Qed.

Theorem sliding_tight n e R C (W : 'I_R -> pixel -> F) v :
  slides n e -> (rank W * n + e <= C)%N -> sdp_value A W v -> least_cost A C W v.
Proof.
move=> sl le Wv; have /sdp_valueP[[X [/(rank_channels sl)[Y [sY YW YX]] Xv]] _] := Wv.
have [U [V [UV e']]] := gives_network (leq_trans sY le) YW.
by apply: (sdp_least_cost Wv UV); rewrite ?card_ord // e' -Xv.
Qed.
End Sliding.

(** The architectures *)

Definition back K s (k : 'I_K) : 'I_K := insubd k (k - s)%N.

Lemma backE K s (k : 'I_K) : back s k = (k - s)%N :> nat.
Proof. by rewrite /back val_insubd (leq_ltn_trans (leq_subr _ _) (ltn_ord k)). Qed.

Lemma back_inj K s : {in predC (fun k : 'I_K => k < s)%N &, injective (back s)}.
Proof. by move=> a b; rewrite !inE => sa sb /(congr1 (@nat_of_ord _)); rewrite !backE => e; apply: ord_inj; lia. Qed.

Lemma card_front K s : (#|(fun k : 'I_K => k < s)%N : pred _| <= minn s K)%N.
Proof.
rewrite leq_min -[X in _ && (_ <= X)%N]card_ord max_card andbT cardE -(size_map val) -[leqRHS](size_iota 0).
apply: uniq_leq_size => [|n /mapP[k]]; first by rewrite (map_inj_uniq val_inj) enum_uniq.
by rewrite mem_enum mem_iota => ? ->.
Qed.

Lemma back_lt K s (k : 'I_K) : (0 < s)%N -> ~~ (k < s)%N -> (back s k < k)%N.
Proof. by rewrite backE; lia. Qed.

Lemma slides_cyclic D K M s (A : architecture _ _ _) : (0 < s)%N -> D = (M * s)%N ->
  (forall (m : 'I_M) (k : 'I_K) (d : 'I_D), reads A m k d = ((m * s + k) %% D == d)%N) -> slides A (minn s K) 0.
Proof.
move=> s0 DM AE; apply: (@Slides _ _ _ _ _ _ _ pred0 predT (back s) (fun m => shift m 1) val (card_front K s)).
- by rewrite card0.
- exact: back_inj.
- by move=> a b _ _; apply: (can_inj (shiftK 1)).
- by move=> k; apply: back_lt.
move=> m k d sk _; rewrite !AE shiftE backE /= muln_modl -DM modnDml; congr (_ %% _ == _)%N; lia.
Qed.

Lemma slides_weaken (p t m : finType) (A : architecture p t m) n e n' e' :
  slides A n e -> (n <= n')%N -> (e <= e')%N -> slides A n' e'.
Proof.
case=> front edge kept earlier later time fn ee ? ? ? ? /(leq_trans fn) fn' /(leq_trans ee) ee'.
exact: (Slides fn' ee' (kept := kept) (earlier := earlier) (later := later) (time := time)).
Qed.

Lemma slides_circular D K : slides (circular D K) 1 0.
Proof.
apply: (slides_weaken (@slides_cyclic D K D 1 _ _ _ _)); rewrite ?muln1 ?geq_minl //.
by move=> m k d; rewrite muln1.
Qed.

Lemma slides_strided D K s : (0 < s)%N -> (s %| D)%N -> slides (strided D K s 1) (minn s K) 0.
Proof.
move=> s0 /dvdnP[M DM]; apply: slides_cyclic => // [|m k d]; last by rewrite /= muln1.
by rewrite DM -addnBA // divnMDl // divn_small ?addn0 //; lia.
Qed.

(* With zeros, V's last entry falls off the end. It is an edge, unless it met only zeros. *)
Lemma slides_zeros D K M s before (A : architecture _ _ _) (edge : pred 'I_M) e : (0 < s)%N -> (#|edge| <= e)%N ->
    (forall (m : 'I_M) (k : 'I_K) (d : 'I_D), reads A m k d = (m * s + k == before + d)%N) ->
    (forall m : 'I_M, m.+1 = M -> edge m \/ (before + D <= M * s)%N) ->
  slides A (minn s K) e.
Proof.
move=> s0 ee AE last; pose kept (m : 'I_M) := (m.+1 < M)%N.
apply: (@Slides _ _ _ _ _ _ _ edge kept (back s) (fun m => shift m 1) val (card_front K s)) => //.
- exact: back_inj.
- by move=> a b _ _; apply: (can_inj (shiftK 1)).
- by move=> k; apply: back_lt.
move=> m k d sk em; rewrite !AE shiftE backE /kept; have := ltn_ord m; have := ltn_ord d.
case: (ltnP m.+1 M) => /= [mM _ _|Mm dD mM]; first by rewrite addn1 modn_small //; lia.
have mE : m.+1 = M by lia.
by case: (last m mE); [rewrite (negPf em) | rewrite -[in (M * s)%N]mE; lia].
Qed.

Lemma slides_padded D K before after s : (0 < s)%N -> slides (padded D K before after s 1) (minn s K) 1.
Proof.
move=> s0; set M := ((before + D + after + s - ((K - 1) * 1 + 1)) %/ s)%N.
apply: (@slides_zeros D K M s before _ (fun m => m.+1 == M)) => // [|m k d|m ->]; [|by rewrite /= (muln1 k)|by left].
by apply/card_le1_eqP => a b /eqP ea /eqP eb; apply: ord_inj; lia.
Qed.

Lemma slides_padded_after D K before after : (K - 1 <= after)%N -> slides (padded D K before after 1 1) 1 0.
Proof.
move=> wide; apply: (slides_weaken (@slides_zeros D K _ 1 before _ pred0 0 _ _ _ _)); rewrite ?card0 ?geq_minl //.
  by move=> m k d; rewrite /= (muln1 k).
by move=> m _; right; rewrite divn1; lia.
Qed.

Section Images.
Variables (p1 t1 m1 p2 t2 m2 : finType) (A : architecture p1 t1 m1) (B : architecture p2 t2 m2).

Lemma card_fst (I J : finType) (P : pred I) : #|(fun p : I * J => P p.1) : pred _| = (#|P| * #|J|)%N.
Proof. by rewrite -cardX; apply: eq_card => p; rewrite !inE andbT. Qed.

Lemma card_snd (I J : finType) (P : pred J) : #|(fun p : I * J => P p.2) : pred _| = (#|P| * #|I|)%N.
Proof. by rewrite mulnC -cardX; apply: eq_card. Qed.

Lemma slides_rows n e : slides A n e -> slides (product A B) (n * #|t2|) (e * #|m2|).
Proof.
case=> front edge kept earlier later time fn ee inj1 inj2 sooner same.
apply: (@Slides _ _ _ _ _ _ (fun k => front k.1) (fun m => edge m.1) (fun m => kept m.1)
  (fun k => (earlier k.1, k.2)) (fun m => (later m.1, m.2)) (fun k => time k.1)); rewrite ?card_fst ?leq_mul //.
- by move=> [a ?] [b ?] Pa Pb [/(inj1 _ _ Pa Pb) /= -> ->].
- by move=> [a ?] [b ?] Pa Pb [/(inj2 _ _ Pa Pb) /= -> ->].
- by move=> k /sooner.
- by move=> m k d fk em; rewrite /= same // andbA.
Qed.

Lemma slides_columns n e : slides B n e -> slides (product A B) (n * #|t1|) (e * #|m1|).
Proof.
case=> front edge kept earlier later time fn ee inj1 inj2 sooner same.
apply: (@Slides _ _ _ _ _ _ (fun k => front k.2) (fun m => edge m.2) (fun m => kept m.2)
  (fun k => (k.1, earlier k.2)) (fun m => (m.1, later m.2)) (fun k => time k.2)); rewrite ?card_snd ?leq_mul //.
- by move=> [? a] [? b] Pa Pb [-> /(inj1 _ _ Pa Pb) /= ->].
- by move=> [? a] [? b] Pa Pb [-> /(inj2 _ _ Pa Pb) /= ->].
- by move=> k /sooner.
- by move=> m k d fk em; rewrite /= same // andbCA.
Qed.
End Images.

Lemma slides_circular2 D1 D2 K1 K2 : slides (circular2 D1 D2 K1 K2) (minn K1 K2) 0.
Proof.
have := slides_rows (circular D2 K2) (slides_circular D1 K1).
have := slides_columns (circular D1 K1) (slides_circular D2 K2).
by rewrite !card_ord !mul1n !mul0n /minn; case: ifP.
Qed.
