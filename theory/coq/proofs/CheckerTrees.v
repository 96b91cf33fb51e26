(* The trees of Trees.v are sound. This is about quadratic forms alone, and knows nothing of convolutions.
     rotate_channels   a QR decomposition, by Givens rotations
     root_kernels      any kernels have a copy, with the same forms, in the root's cone
     cone_sound        in a leaf's cone its form is not negative
     tree_sound        so for any kernels, the form of some leaf is not negative *)
From mathcomp Require Import all_ssreflect ssralg ssrnum ring.
From Convcost Require Import Definitions Problems Arithmetic Trees Compat Sums CheckerArithmetic CheckerLayers.
Import Order.TTheory GRing.Theory Num.Theory.
Set Implicit Arguments.
Unset Strict Implicit.
Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Section Rotations.
Variable F : rcfType.
Implicit Types (x y : nat -> F) (X Y : seq (nat -> F)).

Definition moment X i j := \sum_(x <- X) x i * x j.
Definition channel X c : nat -> F := nth (fun _ => 0) X c.

Lemma moment_cons x X i j : moment (x :: X) i j = x i * x j + moment X i j.
Proof. exact: big_cons. Qed.

Lemma moment_eq0 X p c : moment X p p = 0 -> channel X c p = 0.
Proof.
elim: X c => [|x X IH] c; first by rewrite /channel nth_nil.
move/eqP; rewrite moment_cons paddr_eq0 ?sqr_ge0 ?sumr_ge0 // => [|y _]; last exact: sqr_ge0.
by rewrite mulf_eq0 orbb => /andP[/eqP ? /eqP/IH rest]; case: c => //= c; apply: rest.
Qed.

Lemma givens x y p : exists x' y', y' p = 0 /\ forall i j, x' i * x' j + y' i * y' j = x i * x j + y i * y j.
Proof.
have [y0|y0] := eqVneq (y p) 0; first by exists x, y.
pose s := x p ^+ 2 + y p ^+ 2; have s0 : 0 < s by rewrite -[0]addr0 ler_ltD ?sqr_ge0 // exprn_even_gt0.
pose r := (Num.sqrt s)^-1; have r2 : r ^+ 2 * s = 1 by rewrite exprVn sqr_sqrtr ?ltW // mulVf ?lt0r_neq0.
exists (fun i => r * (x p * x i + y p * y i)), (fun i => r * (x p * y i - y p * x i)).
by split=> [|i j]; [ring | rewrite -[RHS]mul1r -r2 /s; ring].
Qed.

Lemma clear_pivot x X p : exists y Y, [/\ size Y = size X, moment Y p p = 0 & moment (y :: Y) =2 moment (x :: X)].
Proof.
elim: X x => [|z X IH] x; first by exists x, [::]; rewrite /moment big_nil.
have [x' [z' [z0 same]]] := givens x z p; have [y [Y [sY Y0 YX]]] := IH x'.
exists y, (z' :: Y); split=> [||i j]; [by rewrite /= sY | by rewrite moment_cons z0 Y0 mul0r addr0 |].
by have := YX i j; rewrite !moment_cons [LHS in _ -> LHS = _]addrCA => ->; rewrite [RHS]addrA -same; ring.
Qed.

Lemma rotate_channels pivots X :
  exists Y, [/\ size Y = size X, moment Y =2 moment X & forall c p, p \in take c pivots -> channel Y c p = 0].
Proof.
elim: pivots X => [|p pivots IH] X; first by exists X.
case: X => [|x X]; first by exists [::]; split=> // c; rewrite /channel nth_nil.
have [y [Y [sY Y0 YX]]] := clear_pivot x X p; have [Y' [sY' Y'Y zeros]] := IH Y.
exists (y :: Y'); split=> [|i j|[//|c] i]; [by rewrite /= sY' sY | by rewrite -YX !moment_cons Y'Y |].
by move=> /predU1P[->|/zeros//]; apply: (@moment_eq0 Y'); rewrite Y'Y.
Qed.

Lemma sum_quad n a X : \sum_(x <- X) quad n a x = \sum_(i < n) \sum_(j < n) a i j * moment X i j.
Proof. by do 2!(rewrite exchange_big; apply: eq_bigr => ? _); rewrite mulr_sumr. Qed.

Lemma sum_channels n a X C : (size X <= C)%N -> \sum_(c < C) quad n a (channel X c) = \sum_(x <- X) quad n a x.
Proof.
move=> XC; rewrite [RHS](big_nth (fun _ => 0)) big_mkord (big_ord_widen _ (fun c => quad n a (channel X c)) XC).
rewrite [RHS]big_mkcond; apply: eq_bigr => c _; case: ltnP => // ?; rewrite /channel nth_default //.
by do 2!apply: big1 => ? _; rewrite !mulr0.
Qed.
End Rotations.

Section Trees.
Variables (F : rcfType) (C n : nat) (root : symmetries).
Local Notation number := (number F).
Local Notation entry := (entry F).
Local Notation mirror := (mirror n).
Implicit Types (x : nat -> F) (u : nat -> nat -> F) (S : nat -> nat -> dyadic) (rows : seq (seq dyadic)).

Definition along m h x := \sum_(i < m) entry h i * x i.
Definition form_of S := quad n (fun i j => number (S i j)).
Definition keeps_zeros c x := forall i, (i < n)%N -> ~~ is_free root c i -> x i = 0.
Definition suits S := all (@nilp _) (reversals root) || ignores_reversal n S.

Lemma along_nil m x : along m [::] x = 0.
Proof. by apply: big1 => i _; rewrite entry_nil mul0r. Qed.

Lemma sum_mirror (f : nat -> F) : \sum_(i < n) f i = \sum_(i < n) f (mirror i).
Proof. exact: (reindex_inj rev_ord_inj). Qed.

Lemma mirrorK (i : 'I_n) : mirror (mirror i) = i.
Proof. exact: (congr1 val (rev_ordK i)). Qed.

Lemma along_mirror h x : along n h (x \o mirror) = \sum_(i < n) entry h (mirror i) * x i.
Proof. by rewrite [LHS](sum_mirror (fun i => entry h i * x (mirror i))); apply: eq_bigr => i _; rewrite mirrorK. Qed.

Lemma form_mirror S x : ignores_reversal n S -> form_of S (x \o mirror) = form_of S x.
Proof.
move=> /eachP same; rewrite [RHS](reindex_inj rev_ord_inj); apply: eq_bigr => i _.
rewrite [RHS](reindex_inj rev_ord_inj); apply: eq_bigr => j _.
by have /eachP/(_ _ (ltn_ord j)) := same _ (ltn_ord i); rewrite (equalE F) => /eqP<-.
Qed.

Lemma root_kernel c x : nilp (nth [::] (reversals root) c) || may_reverse n root c -> keeps_zeros c x -> exists y,
  [/\ keeps_zeros c y, 0 <= along n (nth [::] (signs root) c) y, 0 <= along n (nth [::] (reversals root) c) y
    & forall S, suits S -> form_of S y = form_of S x].
Proof.
set g := nth _ (signs root) c; set h := nth _ _ c => may zeros.
have [y [{}zeros gy same]] : exists y, [/\ keeps_zeros c y, 0 <= along n g y & forall S, form_of S y = form_of S x].
  have [?|/ltW neg] := leP 0 (along n g x); first by exists x.
  exists (fun i => - x i); split=> [i /zeros H /H->||S]; first exact: oppr0.
    by rewrite /along; under eq_bigr do rewrite mulrN; rewrite sumrN oppr_ge0.
  by do 2!apply: eq_bigr => ? _; rewrite mulrNN.
have [?|neg] := leP 0 (along n h y); first by exists y.
have some : ~~ nilp h by apply: contraTN neg => /nilP->; rewrite along_nil ltxx.
move: may; rewrite (negPf some) => /eachP may.
have {}may (i : 'I_n) : [/\ is_free root c (mirror i) = is_free root c i, entry g (mirror i) = entry g i
    & entry h (mirror i) = - entry h i].
  by have /and3P[/eqP] := may _ (ltn_ord i); rewrite !(equalE F) number_negative => ? /eqP ? /eqP.
exists (y \o mirror); split=> [i lt|||S].
- by have [<- _ _] := may (Ordinal lt); apply/zeros/(ltn_ord (rev_ord (Ordinal lt))).
- by rewrite along_mirror (eq_bigr (fun i : 'I_n => entry g i * y i)) // => i _; have [_ -> _] := may i.
- rewrite along_mirror (eq_bigr (fun i : 'I_n => - (entry h i * y i))) ?sumrN ?oppr_ge0 ?ltW // => i _.
  by have [_ _ ->] := may i; rewrite mulNr.
case/orP=> [/(all_nthP [::]) none|/form_mirror->//]; case/negP: some.
by case: (ltnP c (size (reversals root))) => [/none//|?]; rewrite /h nth_default.
Qed.

(* All kernels as one vector, and the cone of some rows. *)
Definition joined u p := u (p %/ n)%N (p %% n)%N.
Definition in_cone rows u := forall j, 0 <= along (C * n) (nth [::] rows j) (joined u).

Lemma in_cone_cat rows rows' u : in_cone rows u -> in_cone rows' u -> in_cone (rows ++ rows') u.
Proof. by move=> ? ? j; rewrite nth_cat; case: ifP. Qed.

Lemma in_cone_rcons rows h u : in_cone rows u -> 0 <= along (C * n) h (joined u) -> in_cone (rcons rows h) u.
Proof. by move=> ? ?; rewrite -cats1; apply: in_cone_cat => // -[|j] //=; rewrite nth_nil along_nil. Qed.

Lemma in_cone_embedded rows u : (forall c, (c < C)%N -> 0 <= along n (nth [::] rows c) (u c)) ->
  in_cone (mkseq (embedded C n rows) C) u.
Proof.
move=> pos c; case: (ltnP c C) => cC; last by rewrite nth_default ?size_mkseq ?along_nil.
rewrite nth_mkseq // /along (sum_flat _ _ (fun p => entry _ p * joined u p)); apply: sumr_ge0 => c' _.
under eq_bigr do rewrite entry_mkseq ?lt_flat // /joined div_flat // mod_flat //.
by case: eqP => [->|_]; [apply: pos | rewrite big1 // => i _; rewrite number_zero mul0r].
Qed.

Lemma root_kernels (X : seq (nat -> F)) : (size X <= C)%N ->
    each C (fun c => nilp (nth [::] (reversals root) c) || may_reverse n root c) ->
  exists u, [/\ forall c, (c < C)%N -> keeps_zeros c (u c), in_cone (root_rows C n root) u
              & forall S, suits S -> \sum_(c < C) form_of S (u c) = \sum_(x <- X) form_of S x].
Proof.
move=> XC /eachP may; have [Y [sY YX zeros]] := rotate_channels (pivots root) X.
have {}zeros c : keeps_zeros c (channel Y c) by move=> i _ /negPn/zeros.
have /fin_all_exists[y yP] := fun c : 'I_C => root_kernel (may _ (ltn_ord c)) (zeros c).
pose u := channel (map y (enum 'I_C)); have uE (c : 'I_C) : u c = y c by rewrite -(place_ord c); apply: unplace.
have uP c (cC : (c < C)%N) := yP (Ordinal cC); exists u; split=> [c cC||S fits].
- by have [] := uP c cC; rewrite -uE.
- by apply: in_cone_cat; apply: in_cone_embedded => c cC; have [] := uP c cC; rewrite -uE.
transitivity (\sum_(c < C) form_of S (channel Y c)).
  by apply: eq_bigr => c _; have [_ _ _ <-//] := yP c; rewrite uE.
by rewrite sum_channels ?sY // !sum_quad; do 2!apply: eq_bigr => ? _; rewrite YX.
Qed.

Lemma products_ge0 rows products u : in_cone rows u ->
    all (fun product => all (fun term => at_most zero term.2) product.2) products ->
  0 <= quad (C * n) (fun p q => number (foldr (fun f rest =>
    add (add (multiply (item f.1 p) (item f.2 q)) (multiply (item f.1 q) (item f.2 p))) rest) zero
    (map (factors rows) products))) (joined u).
Proof.
move=> cone; elim: products => [_|[j terms] products IH /andP[pos /IH{}IH]] /=.
  by do 2!apply: sumr_ge0 => ? _; rewrite number_zero mul0r.
under eq_quad do rewrite !number_add !number_multiply [X in _ + X + _]mulrC.
set g := foldr _ _ terms; have g0 : 0 <= along (C * n) g (joined u).
  rewrite {}/g; elim: terms pos => [|[k m] terms IHt] /=; first by rewrite along_nil.
  rewrite (at_mostE F) number_zero /along => /andP[m0 /IHt rest].
  under eq_bigr do rewrite entry_add_multiple mulrDl -mulrA.
  by rewrite big_split -mulr_sumr addr_ge0 // mulr_ge0 // cone.
by rewrite !quadD !quad_outer !addr_ge0 // mulr_ge0 // cone.
Qed.

Lemma quad_blocks S u :
  quad (C * n) (fun p q => if (p %/ n == q %/ n)%N then number (S (p %% n)%N (q %% n)%N) else 0) (joined u) =
  \sum_(c < C) form_of S (u c).
Proof.
set a := fun p q => _; rewrite /quad (sum_flat _ _ (fun p => \sum_(q < C * n) a p q * (joined u p * joined u q))).
apply: eq_bigr => c _; apply: eq_bigr => i _; rewrite (sum_flat _ _ (fun q => a _ q * (_ * joined u q))).
rewrite exchange_big; apply: eq_bigr => j _; rewrite /a /joined.
rewrite -[RHS](sum_nat_eq c (fun c' => number (S i j) * (u c i * u c' j))) [RHS]big_mkcond; apply: eq_bigr => c' _.
by rewrite !div_flat // !mod_flat //; case: ifP; rewrite ?mul0r.
Qed.

Lemma cone_sound rows S products u : (forall i j, S i j = S j i) -> (forall c, (c < C)%N -> keeps_zeros c (u c)) ->
    in_cone rows u -> all (fun product => all (fun term => at_most zero term.2) product.2) products ->
    is_psd (C * n) (cone_form n root S (map (factors rows) products)) ->
  0 <= \sum_(c < C) form_of S (u c).
Proof.
move=> sym zeros /products_ge0 H /H{H} pos /(@is_psd_sound F) psd.
apply: le_trans pos _; rewrite -subr_ge0 -quad_blocks -quadB; apply: le_trans (psd _ (joined u)) _ => [p q|].
  rewrite /cone_form andbC eq_sym sym; case: ifP => // _; rewrite !number_subtract; congr (_ - _).
  by elim: (map _ _) => //= f s IH; rewrite !number_add IH [X in X + _]addrC.
have null (p : 'I_(C * n)) : ~~ is_free root (p %/ n) (p %% n) -> joined u p = 0.
  by have /flatP[c [i [cC lt ->]]] := ltn_ord p; rewrite /joined div_flat // mod_flat //; apply: zeros.
rewrite le_eqVlt; apply/predU1l/eq_bigr => p _; apply: eq_bigr => q _; rewrite /cone_form.
case: ifP => [_|/nandP[]/null->]; rewrite ?mul0r ?mulr0 //.
by rewrite number_subtract (fun_if number) number_zero.
Qed.

Lemma plain_sound t (X : seq (nat -> F)) : is_psd n (lookup zero t) -> 0 <= \sum_(x <- X) form_of (lookup zero t) x.
Proof. by move=> psd; apply: sumr_ge0 => x _; apply: is_psd_sound psd _ => i j; rewrite lookupC. Qed.

Theorem tree_sound (leaf : Type) accepts_leaf matrix (t : tree leaf) (X : seq (nat -> F)) :
    accepts_tree C n root accepts_leaf matrix t -> (size X <= C)%N ->
  exists2 l, accepts_leaf l & 0 <= \sum_(x <- X) form_of (lookup zero (matrix l)) x.
Proof.
move=> /andP[may ok] /root_kernels/(_ may)[u [zeros cone same]].
elim: t (root_rows _ _ _) cone ok => [l products|h a IHa b IHb] rows cone /=.
  move=> /andP[ok accepted]; exists l => //; case: products accepted => [/plain_sound//|f products].
  by move=> /and3P[pos /same<-]; apply: cone_sound => // i j; apply: lookupC.
case: ifP => // oka okb; have [pos|/ltW neg] := leP 0 (along (C * n) h (joined u)).
  exact: IHa (in_cone_rcons cone pos) oka.
apply: IHb (in_cone_rcons cone _) okb; move: neg; rewrite -oppr_ge0 -sumrN; congr (_ <= _); apply: eq_bigr => p _.
rewrite -mulNr /Problems.entry; congr (_ * _); case: (ltnP p (size h)) => ?;
  first by rewrite (nth_map zero) ?number_negative.
by rewrite !nth_default ?size_map // number_zero oppr0.
Qed.
End Trees.
