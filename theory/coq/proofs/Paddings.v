(* Zero padding and strides: the channels that suffice, and the predictors for which one does not.
     valid3, valid4, stride4, same5, same4   the examples, by their padding and length
     same_bound                              the sum of squares behind same4
   Statements proved: those of statements/Padding.v. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum ssrint ring zify.
From Convcost Require Import Definitions Padding Compat Sums Gram Networks Sliding Realising SmallLayers.
Import Order.TTheory GRing.Theory Num.Theory.
Set Implicit Arguments.
Unset Strict Implicit.
Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Lemma slides_attains (F : rcfType) (p t m : finType) (A : architecture p t m) n e R C (W : 'I_R -> p -> F) :
  slides A n e -> (R * n + e <= C)%N -> (exists v, sdp_value A W v) -> attains A C W.
Proof.
move=> sl le [v Wv]; exists v; split=> //; apply: (sliding_tight sl) Wv.
by rewrite (leq_trans _ le) // leq_add2r leq_mul ?rank_le_inputs.
Qed.

Theorem channels_suffice_full_proof : channels_suffice_full.
Proof.
move=> F D K before after R C W D0 K0 wide RC.
apply: (slides_attains (slides_padded_after D before wide)); first by lia.
by apply: covers_sdp_value; apply: covers_padded; lia.
Qed.

Theorem channels_suffice_valid_same_proof : channels_suffice_valid_same.
Proof.
move=> F D K before after R C W fits RC; apply: (slides_attains (slides_padded D K before after (ltnSn 0))).
  by rewrite (minn_idPl _) ?muln1 //; case/andP: fits.
by apply: covers_sdp_value; apply: covers_padded.
Qed.

Theorem channels_suffice_stride_proof : channels_suffice_stride.
Proof.
move=> F D K s R C W s0 sD RC some; apply: (slides_attains (slides_strided K s0 sD)); first by rewrite addn0.
case: some => [sK|[L [U [V /sdp_value_exists]]]//].
by apply: covers_sdp_value; apply: covers_strided; rewrite s0.
Qed.

Section Examples.
Variable F : rcfType.
Implicit Types u v : nat -> F.

Lemma sqrtn4 : sqrtn 4 = 2%:R :> F.
Proof. by rewrite (sqrtnM _ 2 2) -expr2 sqr_sqrtn. Qed.

(* An upper and a lower bound that meet. *)
Lemma meeting (p t m : finType) (A : architecture p t m) C (W : 'I_1 -> p -> F) (U : 'I_C -> _) V (s : F) :
    realises A U V W -> cost U V = s -> (forall s', sdp_value A W s' -> s <= s') ->
  least_cost A C W s /\ sdp_value A W s.
Proof.
move=> UV <- lo; have [s' Ws] := sdp_value_exists UV.
have e : s' = cost U V by apply/le_anti; rewrite lo // (sdp_le_cost Ws).
by rewrite e in Ws; split=> //; apply: (sdp_least_cost Ws UV); rewrite ?card_ord.
Qed.

Lemma sum_ge_root (a b c : F) : 0 <= a -> 0 <= b -> c ^+ 2 <= 4%:R * (a * b) -> c <= a + b.
Proof.
move=> a0 b0 le; apply: le_of_sqr; rewrite ?addr_ge0 // (le_trans le) //.
by apply: (le_by (sqr_ge0 (a - b))); ring.
Qed.

Let valid_rule (m k d : nat) := (m * 1 + k * 1 == 0 + d)%N.

Lemma valid3 : let A := padded 3 2 0 0 1 1 in let w := listed F 3 [:: 1; 0; 1]%N in
  [/\ beyond_one_channel A w, least_cost A 2 w (4%:R * sqrtn 3) & sdp_value A w (4%:R * sqrtn 3)].
Proof.
move=> A w; pose T := [:: [:: (0, 0)]; [:: (0, 1); (1, 0)]; [:: (1, 1)]]%N.
have tab : tabulates 3 2 2 valid_rule T by [].
have [|| U [V [UV e]]] := @small_upper F _ _ _ _ _ [:: 1; 0; 1]%N tab isT 1
  [:: (1, [:: 1; 0], [:: 1; 0]); (1, [:: 0; 1], [:: 0; 1])] isT; first by rewrite /= ltr01.
  by case=> [|[|[|]]] // _; rewrite /layer /=; ring.
have [|s|least sdp] := @meeting _ _ _ A 2 w U V (4%:R * sqrtn 3) UV; first by rewrite e /squares /=; field.
  move/(small_lower tab isT (z := [:: 1; 0; 1])) => lo; apply: le_trans (lo _) => [|u v].
    by apply: (le_by (lexx 0)); rewrite /=; ring.
  by apply: (le_by (squares_ge0 2 (fun k => u k - v k))); rewrite /squares /layer /=; ring.
split=> // U1 V1 /(one_channel tab isT)[u [v [_ uv]]].
suff : 0 <= layer T u v 1 ^+ 2 - 4%:R * (layer T u v 0 * layer T u v 2).
  by rewrite !uv //= mulr0 mulr1 -expr2 sqr_sqrtn expr2 mul0r sub0r oppr_ge0 -natrM lern0.
by apply: (le_by (sqr_ge0 (u 1%N * v 0%N - u 0%N * v 1%N))); rewrite /layer /=; ring.
Qed.

Lemma valid4 : let A := padded 4 2 0 0 1 1 in let w := listed F 4 [:: 0; 1; 1; 0]%N in
  [/\ least_cost A 1 w (4%:R * sqrtn 2), least_cost A 2 w (16%:R / 3%:R), sdp_value A w (16%:R / 3%:R)
    & 16%:R / 3%:R < 4%:R * sqrtn 2 :> F].
Proof.
move=> A w; pose T := [:: [:: (0, 0)]; [:: (0, 1); (1, 0)]; [:: (1, 1); (2, 0)]; [:: (2, 1)]]%N.
have tab : tabulates 4 2 3 valid_rule T by [].
have [|| U [V [UV e]]] := @small_upper F _ _ _ _ _ [:: 0; 1; 1; 0]%N tab isT 6
  [:: (3%:R, [:: 1; 1], [:: 1; 4%:R; 1]); (1, [:: 1; -1], [:: -1; 0; 1])] isT; first by rewrite /= ltr01 ltr0n.
  by case=> [|[|[|[|]]]] // _; rewrite /layer /=; ring.
have [|s|least sdp] := @meeting _ _ _ A 2 w U V (16%:R / 3%:R) UV; first by rewrite e sqrtn4 /squares /=; field.
  pose z : seq F := [:: -1 / 3%:R; 2%:R / 3%:R; 2%:R / 3%:R; -1 / 3%:R].
  move/(small_lower tab isT (z := z)) => lo; apply: le_trans (lo _) => [|u v].
    by apply: (le_by (lexx 0)); rewrite sqrtn4 /=; field.
  apply: (le_by (squares_ge0 3 (fun m => v m - z`_m * u 0%N - z`_m.+1 * u 1%N))).
  by rewrite /squares /layer /=; field.
have r2 : (4%:R * sqrtn 2) ^+ 2 = 32%:R :> F by rewrite exprMn sqr_sqrtn; ring.
split=> //; last first.
  rewrite -ltr_sqr ?nnegrE ?mulr_ge0 ?invr_ge0 ?sqrtn_ge0 ?ler0n // r2 -subr_gt0.
  by rewrite (_ : _ - _ = 32%:R / 9%:R) ?divr_gt0 ?ltr0n //; field.
split=> [|U1 V1 /(one_channel tab isT)[u [v [-> uv]]]].
  have [|| U1 [V1 [UV1 e1]]] := @small_upper F _ _ _ _ _ [:: 0; 1; 1; 0]%N tab isT 1
    [:: (sqrtn 2, [:: 1; 0], [:: 0; 1; 1])] isT; first by rewrite /= sqrtn_gt0.
    by case=> [|[|[|[|]]]] // _; rewrite /layer /=; ring.
  exists U1, V1; split=> //; rewrite e1 sqrtn4 /= (_ : squares 3 _ = sqrtn 2 ^+ 2).
    by rewrite /squares /=; field; rewrite sqrtn_neq0.
  by rewrite sqr_sqrtn /squares /=; ring.
apply: sum_ge_root; rewrite ?squares_ge0 // r2.
have -> : squares 2 u * squares 3 v = squares 4 (layer T u v)
    - 2%:R * (u 1%N * v 1%N * layer T u v 0 + u 0%N * v 1%N * layer T u v 3) by rewrite /squares /layer /=; ring.
by rewrite /squares /= !uv // sqrtn4 /=; apply: (le_by (lexx 0)); ring.
Qed.

Lemma stride4 : let A := strided 4 2 2 1 in let w := listed F 4 [:: 1; 0; 0; 1]%N in
  [/\ beyond_one_channel A w, least_cost A 2 w 8%:R & sdp_value A w 8%:R].
Proof.
move=> A w; pose T := [:: [:: (0, 0)]; [:: (0, 1)]; [:: (1, 0)]; [:: (1, 1)]]%N.
have tab : tabulates 4 2 2 (fun m k d => (m * 2 + k * 1) %% 4 == d)%N T by [].
have [|| U [V [UV e]]] := @small_upper F _ _ _ _ _ [:: 1; 0; 0; 1]%N tab isT 1
  [:: (1, [:: 1; 0], [:: 1; 0]); (1, [:: 0; 1], [:: 0; 1])] isT; first by rewrite /= ltr01.
  by case=> [|[|[|[|]]]] // _; rewrite /layer /=; ring.
have [|s|least sdp] := @meeting _ _ _ A 2 w U V 8%:R UV; first by rewrite e sqrtn4 /squares /=; field.
  move/(small_lower tab isT (z := [:: 1; 0; 0; 1])) => lo; apply: le_trans (lo _) => [|u v].
    by apply: (le_by (lexx 0)); rewrite sqrtn4 /=; ring.
  by apply: (le_by (squares_ge0 2 (fun k => u k - v k))); rewrite /squares /layer /=; ring.
split=> // U1 V1 /(one_channel tab isT)[u [v [_ uv]]].
have /eqP : layer T u v 0 * layer T u v 3 = layer T u v 1 * layer T u v 2 by rewrite /layer /=; ring.
by rewrite !uv // sqrtn4 /= !mulr0 !mulr1 -natrM pnatr_eq0.
Qed.

Let same_rule (m k d : nat) := (m * 1 + k * 1 == 1 + d)%N.

Lemma same5 : let A := padded 5 3 1 1 1 1 in let w := listed F 5 [:: 1; 0; 1; 0; 1]%N in
  let s2 := 10%:R / 3%:R * sqrtn 5 in
  exists s1, [/\ least_cost A 1 w s1, least_cost A 2 w s2, sdp_value A w s2 & s2 < s1].
Proof.
move=> A w s2; pose T := [:: [:: (0, 1); (1, 0)]; [:: (0, 2); (1, 1); (2, 0)]; [:: (1, 2); (2, 1); (3, 0)];
                             [:: (2, 2); (3, 1); (4, 0)]; [:: (3, 2); (4, 1)]]%N.
have tab : tabulates 5 3 5 same_rule T by [].
pose z : seq F := [:: 2%:R / 3%:R; 0; 3%:R^-1; 0; 2%:R / 3%:R].
pose best u m := (0 :: z)`_m * u 0%N + z`_m * u 1%N + z`_m.+1 * u 2%N.
pose slack u v m := if m == 5%N then 2%:R / 3%:R * (u 0%N - u 2%N) else v m - best u m.
have gap u v :
    squares 3 u + squares 5 v - 2%:R * add_up (iota 0 5) (fun d => z`_d * layer T u v d) = squares 6 (slack u v).
  by rewrite /squares /layer /slack /best /=; field.
have s2E : s2 = 2%:R * add_up (iota 0 5) (fun d => z`_d * (sqrtn 5 * (nth 0%N [:: 1; 0; 1; 0; 1]%N d)%:R)).
  by rewrite /s2 /=; field.
have [|| U [V [UV e]]] := @small_upper F _ _ _ _ _ [:: 1; 0; 1; 0; 1]%N tab isT 3
  [:: (3%:R, [:: 0; 1; 0], [:: 2%:R; 0; 1; 0; 2%:R]); (1, [:: 1; 0; 1], [:: 0; 1; 0; 1; 0])] isT.
- by rewrite /= ltr01 ltr0n.
- by case=> [|[|[|[|[|]]]]] // _; rewrite /layer /=; ring.
have [|s|least sdp] := @meeting _ _ _ A 2 w U V s2 UV; first by rewrite e /s2 /squares /=; field.
  move/(small_lower tab isT (z := z)) => lo; apply: le_trans (lo _) => [|u v].
    by apply: (le_by (lexx 0)); rewrite /s2 /=; field.
  exact: le_by (squares_ge0 _ _) (gap u v).
have [|| U1 [V1 [/least_cost_exists[s1 least1] _]]] := @small_upper F _ _ _ _ _ [:: 1; 0; 1; 0; 1]%N tab isT 1
  [:: (1, [:: 0; 1; 0], [:: 1; 0; 1; 0; 1])] isT; first by rewrite /= ltr01.
  by case=> [|[|[|[|[|]]]]] // _; rewrite /layer /=; ring.
exists s1; split=> //; have [[U' [V' [/(one_channel tab isT)[u [v [-> uv]]] <-]]] _] := least1.
have := gap u v; rewrite [add_up _ _]/= !uv // -s2E -subr_gt0 => ->.
rewrite /squares add_up_ord; case: ltP => // /sqnorm_le0 tight.
have vE m (m5 : (m < 5)%N) : v m = best u m.
  by apply: subr0_eq; have := tight (Ordinal (leqW m5)); rewrite /slack /= ltn_eqF.
have uE : u 0%N = u 2%N by have /eqP := tight ord_max; rewrite !mulf_eq0 invr_eq0 !pnatr_eq0 subr_eq0 => /eqP.
have /eqP : 4%:R * ((2%:R * layer T u v 0 - layer T u v 2) * (2%:R * layer T u v 2 - layer T u v 0)) =
    3%:R * layer T u v 1 ^+ 2 by rewrite /layer /= !vE // /best /= uE; field.
rewrite !uv //= !mulr1 mulr0 (mulr_natl (sqrtn 5)) mulr2n addrK expr2 !mulr0 -expr2 sqr_sqrtn.
by rewrite -natrM pnatr_eq0.
Qed.

Let same_table := [:: [:: (0, 1); (1, 0)]; [:: (0, 2); (1, 1); (2, 0)]; [:: (1, 2); (2, 1); (3, 0)];
                      [:: (2, 2); (3, 1)]]%N.

(* In the products x k m = u k * v m, the constraints are linear and the 2 x 2 minors vanish. Adding multiples of the
   minors leaves a sum of squares, in the parts e and o of x that are even and odd under reversal. *)
Lemma same_bound u v : (forall d, (d < 4)%N -> layer same_table u v d = 2%:R * (nth 0%N [:: 0; 1; 1; 0]%N d)%:R) ->
  25%:R <= 4%:R * (squares 3 u * squares 4 v).
Proof.
move=> uv; pose x k m := u k * v m; pose x' k m := x (2 - k)%N (3 - m)%N.
pose minors k l m n := x k m * x l n - x k n * x l m + (x' k m * x' l n - x' k n * x' l m).
pose combine (c : seq int) (y : seq F) := add_up (zip c y) (fun p => p.1%:~R * p.2).
pose free := [:: (0, 0); (0, 1); (0, 2); (2, 0)]%N.
pose e := rcons [seq x p.1 p.2 + x' p.1 p.2 | p <- free] 4%:R; pose o := [seq x p.1 p.2 - x' p.1 p.2 | p <- free].
pose sos y (rows : seq (nat * seq int)) := add_up rows (fun r => r.1%:R * combine r.2 y ^+ 2).
have sos_ge0 y rows : 0 <= sos y rows by rewrite /sos add_upE sumr_ge0 // => r _; rewrite mulr_ge0 ?ler0n ?sqr_ge0.
pose even : seq (nat * seq int) := [::
  (1%N, [:: 0; 3; 3; 0; -1]); (4%N, [:: 1; -2; 0; 0; 0]); (2%N, [:: 1; 0; 0; 1; 0]);
  (4%N, [:: 1; -1; -2; -1; 1]); (3%N, [:: 1; 2; 1; -1; 0]); (2%N, [:: 1; 2; 3; 0; -1]);
  (1%N, [:: 0; 0; 3; -1; -1]); (1%N, [:: 2; 2; 4; -1; -1]); (1%N, [:: 3; 0; 1; 0; 0]);
  (1%N, [:: 0; 2; 2; 2; -1]); (4%N, [:: 2; 0; 0; 1; 0]); (1%N, [:: 1; 1; -2; 0; 1]);
  (3%N, [:: 0; 3; 4; -2; -1]); (4%N, [:: 1; 1; 2; 2; -1]); (3%N, [:: 1; 3; 4; -1; -1])]%Z.
pose odd : seq (nat * seq int) := [::
  (2%N, [:: 1; -2; 1; 0]); (5%N, [:: 2; 1; 0; 1]); (1%N, [:: 2; -2; 1; 0]);
  (1%N, [:: 0; 1; -1; -2]); (3%N, [:: 1; 0; 1; 3]); (2%N, [:: 1; 1; 0; 1]);
  (2%N, [:: 2; -1; 0; -2]); (3%N, [:: 4; -2; 2; 3]); (2%N, [:: 5; -1; 1; 1]);
  (3%N, [:: 1; 6; -3; -1])]%Z.
rewrite -(ler_pM2l (ltr0n _ 48)); apply: (le_by (addr_ge0 (sos_ge0 e even) (sos_ge0 o odd))).
have -> : 48%:R * (4%:R * (squares 3 u * squares 4 v)) = 4%:R * (48%:R * add_up (iota 0 3) (fun k => squares 4 (x k)) +
    combine [:: -31; 25; -31; -36; -29; -64; 24; -15; -22; -36]%Z
      [:: minors 0 1 0 1; minors 0 1 0 2; minors 0 1 0 3; minors 0 1 1 2; minors 0 1 1 3; minors 0 1 2 3;
          minors 0 2 0 1; minors 0 2 0 2; minors 0 2 0 3; minors 0 2 1 2]%N).
  by rewrite /combine /minors /x' /x /squares /=; ring.
have solve d k m : (d < 4)%N -> x k m = x k m - layer same_table u v d + 2%:R * (nth 0%N [:: 0; 1; 1; 0]%N d)%:R.
  by move/uv->; rewrite subrK.
rewrite /sos /combine /e /o /minors /x' /squares /= !subSS !subn0.
rewrite (solve 0 1 0)%N // (solve 1 1 1)%N // (solve 2 1 2)%N // (solve 3 1 3)%N //.
by rewrite /layer /x /=; ring.
Qed.

Lemma same4 : let A := padded 4 3 1 1 1 1 in let w := listed F 4 [:: 0; 1; 1; 0]%N in
  exists s1 s2, [/\ least_cost A 1 w s1, least_cost A 2 w s2, sdp_value A w s2 & s2 < 5%:R <= s1].
Proof.
move=> A w; have tab : tabulates 4 3 4 same_rule same_table by [].
have [|| U1 [V1 [/least_cost_exists[s1 least1] _]]] := @small_upper F _ _ _ _ _ [:: 0; 1; 1; 0]%N tab isT 1
  [:: (1, [:: 0; 1; 0], [:: 0; 1; 1; 0])] isT; first by rewrite /= ltr01.
  by case=> [|[|[|[|]]]] // _; rewrite /layer /=; ring.
have [|| U [V [UV e]]] := @small_upper F _ _ _ _ _ [:: 0; 1; 1; 0]%N tab isT 24
  [:: (5%:R / 2%:R, [:: 1; 2%:R; 1], [:: 1; 4%:R; 4%:R; 1]); (8%:R, [:: 1; 0; -1], [:: -5%:R; -6%:R; 6%:R; 5%:R])] isT.
- by rewrite /= divr_gt0 ?ltr0n.
- by case=> [|[|[|[|]]]] // _; rewrite /layer /=; ring.
have [s2 [sdp least2]] := @channels_suffice_valid_same_proof F 4%N 3%N 1%N 1%N 1%N 2%N w isT isT.
exists s1, s2; split=> //; apply/andP; split.
  rewrite (le_lt_trans (sdp_le_cost sdp UV)) // -subr_gt0 (_ : _ - _ = 80%:R^-1) ?invr_gt0 ?ltr0n //.
  by rewrite e sqrtn4 /squares /=; field.
have [[U' [V' [/(one_channel tab isT)[u [v [-> +]]] <-]]] _] := least1; rewrite sqrtn4 => /same_bound le.
by apply: sum_ge_root; rewrite ?squares_ge0 // -natrX.
Qed.
End Examples.

Theorem theorem_4_valid_fails_proof : theorem_4_valid_fails.
Proof. by move=> F; split; [apply: valid3 | apply: valid4]. Qed.

Theorem theorem_4_same_fails_proof : theorem_4_same_fails.
Proof. by move=> F; split; [apply: same5 | apply: same4]. Qed.

Theorem theorem_4_stride_fails_proof : theorem_4_stride_fails.
Proof. exact: stride4. Qed.
