(* Layers of explicit size with one input channel, written so that their sums unfold by computation.
     layer, squares             the unscaled predictor of one channel, and a squared norm
     one_channel                what a network with one channel says of u and v
     small_lower                a lower bound on the SDP's value, from an inequality in u and v
     small_upper                a network, from a list of channels *)
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp ring.
From Convcost Require Import Definitions Padding Compat Sums Gram Networks.
Import Order.TTheory GRing.Theory Num.Theory.
Set Implicit Arguments.
Unset Strict Implicit.
Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Section SmallLayers.
Variable F : rcfType.
Implicit Types u v : nat -> F.

Definition add_up (T : Type) (s : seq T) (f : T -> F) : F := foldr (fun t a => f t + a) 0 s.
Definition squares n u := add_up (iota 0 n) (fun k => u k ^+ 2).

Lemma add_upE T (s : seq T) f : add_up s f = \sum_(t <- s) f t.
Proof. by rewrite unlock. Qed.

Lemma add_up_ord n f : add_up (iota 0 n) f = \sum_(k < n) f k.
Proof. by rewrite add_upE -(big_mkord predT) /index_iota subn0. Qed.

Lemma squares_ge0 n u : 0 <= squares n u.
Proof. by rewrite /squares add_up_ord sqnorm_ge0. Qed.

Lemma extend n (x : 'I_n -> F) : exists u, forall k, x k = u k.
Proof. by exists (fun j => oapp x 0 (insub j)) => k; rewrite valK. Qed.

(* Row d of the table lists the pairs (m, k) that read pixel d. *)
Definition tabulates D K M (rule : nat -> nat -> nat -> bool) (table : seq (seq (nat * nat))) :=
  table == [seq [seq p <- [seq (m, k) | m <- iota 0 M, k <- iota 0 K] | rule p.1 p.2 d] | d <- iota 0 D].
Definition layer (table : seq (seq (nat * nat))) u v d := add_up (nth [::] table d) (fun p => u p.2 * v p.1).

Variables (D K M : nat) (rule : nat -> nat -> nat -> bool) (table : seq (seq (nat * nat))) (entries : seq nat).
Hypotheses (tab : tabulates D K M rule table) (D0 : (0 < D)%N).
Let A := Architecture (fun (m : 'I_M) (k : 'I_K) (d : 'I_D) => rule m k d).
Local Notation w := (listed F D entries).

Lemma channel_numbers (x : 'I_1 * 'I_K + 'I_M -> F) u v :
    (forall k, x (inl (ord0, k)) = u k) -> (forall m, x (inr m) = v m) ->
  sqnorm x = squares K u + squares M v /\ forall r d, response A r d x = (sqrtn D)^-1 * layer table u v d.
Proof.
move=> xu xv; split=> [|r d]; first by rewrite sqnorm_index big_ord1 (eq_sqnorm xu) (eq_sqnorm xv) /squares !add_up_ord.
rewrite /response card_ord /layer (eqP tab) (nth_map 0%N) ?size_iota // nth_iota // add0n; congr (_ * _).
rewrite add_upE big_filter [RHS]big_mkcond big_allpairs -[RHS]add_upE add_up_ord; apply: eq_bigr => m _.
by rewrite -[RHS]add_upE add_up_ord big_mkcond; apply: eq_bigr => k _; rewrite ord1 xu xv.
Qed.

Lemma channel_exists (x : 'I_1 * 'I_K + 'I_M -> F) : exists u v,
  sqnorm x = squares K u + squares M v /\ forall r d, response A r d x = (sqrtn D)^-1 * layer table u v d.
Proof.
have [u xu] := extend (fun k => x (inl (ord0, k))); have [v xv] := extend (fun m => x (inr m)).
by exists u, v; apply: channel_numbers.
Qed.

Lemma one_channel (U : 'I_1 -> 'I_1 -> 'I_K -> F) V : realises A U V w -> exists u v,
  cost U V = squares K u + squares M v /\ forall d, (d < D)%N -> layer table u v d = sqrtn D * (nth 0%N entries d)%:R.
Proof.
move=> UV; have [u [v [e uv]]] := channel_exists (stacked U V ord0); exists u, v; rewrite costE big_ord1.
split=> // d dD; rewrite -[_%:R](UV ord0 (Ordinal dD)) predictorE big_ord1 uv.
by rewrite mulVKf // sqrtn_neq0.
Qed.

Lemma small_lower (z : seq F) s :
    (forall u v, squares K u + squares M v >= 2%:R * add_up (iota 0 D) (fun d => z`_d * layer table u v d)) ->
  sdp_value A w s -> s >= 2%:R * sqrtn D * add_up (iota 0 D) (fun d => z`_d * (nth 0%N entries d)%:R).
Proof.
move=> le /sdp_valueP[[X [Xw <-]] _]; pose y (r : 'I_1) (d : 'I_D) := sqrtn D * z`_d.
have yE W : inner y W = sqrtn D * \sum_(d < D) z`_d * W ord0 d by rewrite /inner big_ord1 dotZ.
rewrite -mulrA add_up_ord -(yE w) (inner_gives y Xw) mulr_sumr; apply: ler_sum => x _.
have [u [v [-> uv]]] := channel_exists x; apply: le_trans (le u v); rewrite yE add_up_ord ler_wpM2l ?ler0n // mulr_sumr.
by apply: ler_sum => d _; rewrite uv mulrCA mulVKf // sqrtn_neq0.
Qed.

(* Each channel (t, u, v) has the weights sqrt t * u and v / sqrt t, and together they give n times the entries. *)
Lemma small_upper (n : nat) (cs : seq (F * seq F * seq F)) : (0 < n)%N -> all (fun c => 0 < c.1.1) cs ->
    (forall d, (d < D)%N ->
       add_up cs (fun c => layer table (nth 0 c.1.2) (nth 0 c.2) d) = n%:R * (nth 0%N entries d)%:R) ->
  exists (U : 'I_(size cs) -> 'I_1 -> 'I_K -> F) V, realises A U V w /\ cost U V =
    sqrtn D / n%:R * add_up cs (fun c => c.1.1 * squares K (nth 0 c.1.2) + squares M (nth 0 c.2) / c.1.1).
Proof.
move=> n0 /allP pos sums; pose u (c : F * seq F * seq F) k := Num.sqrt c.1.1 * c.1.2`_k.
pose v (c : F * seq F * seq F) m := (Num.sqrt c.1.1)^-1 * c.2`_m.
pose x c (i : 'I_1 * 'I_K + 'I_M) := match i with inl (_, k) => u c k | inr m => v c m end.
have xE c := @channel_numbers (x c) (u c) (v c) (fun _ => erefl) (fun _ => erefl).
have /(gives_scale (sqrtn D / n%:R))[Y [sY Yw YX]] : gives A (map x cs) (fun r d => (sqrtn D)^-1 * (n%:R * w r d)).
  move=> r d; rewrite /total big_map -sums // add_upE mulr_sumr; apply: eq_big_seq => c /pos c0.
  rewrite (xE c).2 /layer !add_upE; congr (_ * _); apply: eq_bigr => p _.
  by rewrite mulrACA mulfV ?mul1r // lt0r_neq0 // sqrtr_gt0.
have [||U [V [UV e]]] := @gives_network _ _ _ _ A _ (size cs) Y w; first by rewrite sY size_map.
  by move=> r d; rewrite Yw mulrACA mulfV ?sqrtn_neq0 // mul1r mulKf // pnatr_eq0 -lt0n.
exists U, V; split=> //; rewrite e YX ger0_norm ?divr_ge0 ?sqrtn_ge0 ?ler0n //; congr (_ * _).
rewrite /total big_map add_upE; apply: eq_big_seq => c /pos/ltW c0; rewrite (xE c).1 /squares !add_up_ord.
by rewrite -!/(sqnorm _) !sqnormZ exprVn sqr_sqrtr // [_^-1 * _]mulrC.
Qed.
End SmallLayers.
