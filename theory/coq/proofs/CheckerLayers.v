(* The checker's tables describe the architectures of Definitions.v.
     place_pair, sum_place   row-major places, and sums over them
     reads_source            source gives the pixel that a tap reads
     earliest_lags           two pairs of taps with the same lag read the same pairs of pixels
     circular_moves          a circular layer can move any pixel to any other
   Statement proved: checker_places. *)
From mathcomp Require Import all_ssreflect ssralg zify.
From Convcost Require Import Definitions Problems Checker Sums.
Set Implicit Arguments.
Unset Strict Implicit.
Unset Printing Implicit Defensive.

Section Places.
Variable T : finType.
Implicit Type t : T.

Lemma place_lt t : place t < #|T|.
Proof. by rewrite cardE index_mem mem_enum. Qed.

Lemma nth_place t0 t : nth t0 (enum T) (place t) = t.
Proof. by rewrite nth_index ?mem_enum. Qed.

Lemma eq_place t t' : (place t == place t') = (t == t').
Proof. by apply/eqP/eqP => [e|->//]; rewrite -(nth_place t t) e nth_place. Qed.

Lemma place_enum_val (i : 'I_#|T|) : place (enum_val i) = i.
Proof. by rewrite /place (enum_val_nth (enum_val i)) index_uniq ?enum_uniq // -cardE. Qed.

Lemma place_lt_card n (card : #|T| = n) t : place t < n.
Proof. by rewrite -card place_lt. Qed.

Lemma sum_place n (card : #|T| = n) (V : zmodType) (f : 'I_n -> V) :
  (\sum_(i < n) f i = \sum_(t : T) f (Ordinal (place_lt_card card t)))%R.
Proof.
case: n / card f => f; rewrite (reindex _ (onW_bij _ (enum_rank_bij T))); apply: eq_bigr => t _.
by congr f; apply: ord_inj; rewrite -place_enum_val enum_rankK.
Qed.

Lemma unplace (X : Type) (x : X) (f : T -> X) t : nth x (map f (enum T)) (place t) = f t.
Proof. by rewrite (nth_map t) ?nth_place // -cardE place_lt. Qed.
End Places.

Lemma place_ord n (i : 'I_n) : place i = i.
Proof. exact: index_enum_ord. Qed.

Lemma place_pair (I J : finType) (i : I) (j : J) : place (i, j) = place i * #|J| + place j.
Proof.
have listing : enum {: I * J} = prod_enum I J by rewrite enumT [@Finite.enum]unlock.
rewrite /place cardE listing /prod_enum.
have : i \in enum I by rewrite mem_enum.
elim: (enum I) => //= k s IH; rewrite inE index_cat eq_sym; case: eqP => [-> _|ki /IH->] /=.
  by rewrite map_f ?mem_enum // index_map // => ? ? [].
by rewrite size_map mulSn addnA; case: mapP => // -[? _ [/esym]].
Qed.

Theorem checker_places_proof : checker_places.
Proof. by split; [apply: place_ord | apply: place_pair]. Qed.

Lemma edivn_flat n a b : b < n -> edivn (a * n + b) n = (a, b).
Proof. exact: edivn_eq. Qed.

Lemma div_flat n a b : b < n -> (a * n + b) %/ n = a.
Proof. by rewrite /divn => /edivn_flat->. Qed.

Lemma mod_flat n a b : b < n -> (a * n + b) %% n = b.
Proof. by rewrite modn_def => /edivn_flat->. Qed.

Lemma lt_flat m n a b : a < m -> b < n -> a * n + b < m * n.
Proof. by nia. Qed.

Lemma eq_flat n a b c d : b < n -> d < n -> (a * n + b == c * n + d) = (a == c) && (b == d).
Proof.
move=> bn dn; apply/eqP/andP => [e|[/eqP-> /eqP->]//].
by have := edivn_flat a bn; rewrite e edivn_flat // => -[-> ->].
Qed.

Lemma flatP m n i : i < m * n -> exists a b, [/\ a < m, b < n & i = a * n + b].
Proof.
case: (posnP n) => [->|n0 lt]; first by rewrite muln0.
by exists (i %/ n), (i %% n); rewrite ltn_divLR // ltn_pmod // -divn_eq.
Qed.

Lemma sum_flat (V : zmodType) m n (f : nat -> V) :
  (\sum_(i < m * n) f i = \sum_(a < m) \sum_(b < n) f (a * n + b)%N)%R.
Proof.
have card : #|{: 'I_m * 'I_n}| = m * n by rewrite card_prod !card_ord.
rewrite (sum_place card) sum_pair.
by do 2!apply: eq_bigr => ? _; rewrite /= place_pair !place_ord card_ord.
Qed.

Lemma card_pixels l : #|pixel_of (unpack l)| = pixels l.
Proof. by elim: l => [||| A IHA B IHB] * /=; rewrite ?card_ord // card_prod IHA IHB. Qed.

Lemma card_taps l : #|tap_of (unpack l)| = taps l.
Proof. by elim: l => [||| A IHA B IHB] * /=; rewrite ?card_ord // card_prod IHA IHB. Qed.

Lemma card_positions l : #|position_of (unpack l)| = positions l.
Proof. by elim: l => [||| A IHA B IHB] * /=; rewrite ?card_ord // card_prod IHA IHB. Qed.

Lemma source_lt l k m d : 0 < pixels l -> source l k m = Some d -> d < pixels l.
Proof.
elim: l k m d => [D K|D K s t|D K b a s t|A IHA B IHB] k m d /=.
- by move=> ? [<-]; rewrite ltn_pmod.
- by move=> ? [<-]; rewrite ltn_pmod.
- by case: ifP => // + _ [<-]; lia.
rewrite muln_gt0 => /andP[/IHA a /IHB b]; case: edivn => k1 k2; case: edivn => m1 m2.
by case: source (a k1 m1) => // d1 /(_ _ erefl) ?; case: source (b k2 m2) => // d2 /(_ _ erefl) ? [<-]; apply: lt_flat.
Qed.

Lemma source_product A B k1 k2 m1 m2 : k2 < taps B -> m2 < positions B ->
  source (Product A B) (k1 * taps B + k2) (m1 * positions B + m2) =
  if (source A k1 m1, source B k2 m2) is (Some d1, Some d2) then Some (d1 * pixels B + d2) else None.
Proof. by move=> ? ? /=; rewrite !edivn_flat. Qed.

Lemma eq_source_product A B k1 k2 m1 m2 d1 d2 : k2 < taps B -> m2 < positions B -> d2 < pixels B ->
  (source (Product A B) (k1 * taps B + k2) (m1 * positions B + m2) == Some (d1 * pixels B + d2)) =
  (source A k1 m1 == Some d1) && (source B k2 m2 == Some d2).
Proof.
move=> ? ? lt; rewrite source_product //; case: (source A) => // e1.
case: source (@source_lt B k2 m2) => [e2 /(_ _ _ erefl) ?|]; last by rewrite andbF.
by apply: eq_flat; lia.
Qed.

Lemma reads_source l m k d : reads (unpack l) m k d = (source l (place k) (place m) == Some (place d)).
Proof.
elim: l m k d => [D K|D K s t|D K b a s t|A IHA B IHB] m k d; try by rewrite /= !place_ord.
  rewrite /= !place_ord; have := ltn_ord d; case: ifP; rewrite ?(inj_eq Some_inj) -?[None == _]/false; lia.
case: m k d => [m1 m2] [k1 k2] [d1 d2]; rewrite !place_pair card_pixels card_taps card_positions.
by rewrite eq_source_product -?IHA -?IHB // -?card_pixels -?card_taps -?card_positions place_lt.
Qed.

Section Inputs.
Variables (R : nat) (l : layer).

Lemma positions_inputs : 0 < R -> positions (with_inputs R l) = positions l.
Proof. by move=> ? /=; rewrite divn1 (_ : _ - _ = 1) ?mul1n //; lia. Qed.

Lemma card_weights : #|{: 'I_R * tap_of (unpack l)}| = taps (with_inputs R l).
Proof. by rewrite card_prod card_ord card_taps. Qed.

Lemma card_entries : #|{: 'I_R * pixel_of (unpack l)}| = pixels (with_inputs R l).
Proof. by rewrite card_prod card_ord card_pixels. Qed.

Lemma card_outputs : 0 < R -> #|position_of (unpack l)| = positions (with_inputs R l).
Proof. by move/positions_inputs->; apply: card_positions. Qed.

Lemma reads_inputs (r s : 'I_R) m k d :
  (source (with_inputs R l) (place (r, k)) (place m) == Some (place (s, d))) = (r == s) && reads (unpack l) m k d.
Proof.
rewrite !place_pair card_pixels card_taps -[place m]/(0 * positions l + place m) eq_source_product.
  by rewrite -reads_source !place_ord /= mul0n muln1 !add0n ltn_ord subn0.
all: by rewrite -?card_pixels -?card_taps -?card_positions place_lt.
Qed.
End Inputs.

Lemma earliest_lags (V : zmodType) l i j : i < taps l -> j < taps l -> let e := earliest l i j in
  [/\ e.1 < taps l, e.2 < taps l & forall f : option nat -> option nat -> V,
    (\sum_(m < positions l) f (source l e.1 m) (source l e.2 m) =
     \sum_(m < positions l) f (source l i m) (source l j m))%R].
Proof.
elim: l i j => [D K|//|//|A IHA B IHB] i j.
  move=> /= iK jK; split=> [||f]; [lia | lia |].
  rewrite (reindex_inj (can_inj (@shiftK D (minn i j)))); apply: eq_bigr => m _.
  by rewrite shiftE !modnDml; congr (f (Some (_ %% _)) (Some (_ %% _))); lia.
move=> /flatP[i1 [i2 [iA iB ->]]] /flatP[j1 [j2 [jA jB ->]]]; cbn [earliest]; rewrite !div_flat // !mod_flat //.
have [a1 a2 lagsA] := IHA _ _ iA jA; have [b1 b2 lagsB] := IHB _ _ iB jB.
split=> [||f]; try exact: lt_flat.
pose join x y := if (x, y) is (Some d1, Some d2) then Some (d1 * pixels B + d2) else None.
have split k1 k2 l1 l2 : k2 < taps B -> l2 < taps B ->
    (\sum_(m < positions A * positions B)
       f (source (Product A B) (k1 * taps B + k2) m) (source (Product A B) (l1 * taps B + l2) m) =
     \sum_(a < positions A) \sum_(b < positions B)
       f (join (source A k1 a) (source B k2 b)) (join (source A l1 a) (source B l2 b)))%R.
  move=> ? ?; rewrite (sum_flat _ _ (fun m => f (source _ _ m) (source _ _ m))).
  by do 2!apply: eq_bigr => ? _; rewrite !source_product.
rewrite !split // (lagsA (fun x y => \sum_(b < _) f (join x (source B _ b)) (join y (source B _ b)))%R).
by apply: eq_bigr => a _; apply: (lagsB (fun x y => f (join _ x) (join _ y))).
Qed.

Lemma circular_moves l (d e : pixel_of (unpack l)) : is_circular l -> exists on_pixels on_positions,
  [/\ injective on_pixels, injective on_positions, on_pixels d = e
    & forall m k x, reads (unpack l) (on_positions m) k (on_pixels x) = reads (unpack l) m k x].
Proof.
elim: l d e => [D K|//|//|A IHA B IHB] d e.
  pose s := D - d + e; have one := can_inj (@shiftK D s); exists (fun x => shift x s), (fun x => shift x s); split=> //.
    by apply: ord_inj; rewrite shiftE addnA subnKC ?modnDl ?modn_small // ltnW.
  by move=> m k x; rewrite !reads_circular shiftD addnC -shiftD (inj_eq one).
move=> /andP[/(IHA d.1 e.1)[f1 [g1 [if1 ig1 e1 r1]]] /(IHB d.2 e.2)[f2 [g2 [if2 ig2 e2 r2]]]].
exists (fun x => (f1 x.1, f2 x.2)), (fun x => (g1 x.1, g2 x.2)); split.
- by move=> [? ?] [? ?] [/if1-> /if2->].
- by move=> [? ?] [? ?] [/ig1-> /ig2->].
- by rewrite e1 e2 -surjective_pairing.
by move=> m k x; rewrite /= r1 r2.
Qed.

Lemma sourcesE l k : k < taps l -> nth [::] (sources l) k = mkseq (source l k) (positions l).
Proof.
move=> ?; rewrite nth_mkseq //; apply: eq_mkseq => m; case: source => //= d.
by case: (ltnP d (pixels l)) => ?; [rewrite nth_iota | rewrite nth_default ?size_iota].
Qed.
