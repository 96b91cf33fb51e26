(* The extreme value theorem for polynomials, over any real closed field.
     polynomial p          p is a polynomial function of the vector x
     polynomial_minimum    on the part of a ball where some polynomials vanish, a polynomial has a minimum
   The proof fixes the value, and then one coordinate at a time, as the supremum of a first-order set. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum ring.
From mathcomp Require ordered_qelim qe_rcf.
From Convcost Require Import Definitions Compat Sums Completeness.
Import Order.TTheory GRing.Theory Num.Theory.
Set Implicit Arguments.
Unset Strict Implicit.
Unset Printing Implicit Defensive.
Local Open Scope ring_scope.
Module ord := ordered_qelim.ord.

Section Extremum.
Variables (F : rcfType) (I : finType).
Implicit Types (x y : I -> F) (p q g h : (I -> F) -> F).

Inductive polynomial : ((I -> F) -> F) -> Prop :=
| polynomial_const c : polynomial (fun _ => c)
| polynomial_var i : polynomial (fun x => x i)
| polynomialD p q : polynomial p -> polynomial q -> polynomial (fun x => p x + q x)
| polynomialM p q : polynomial p -> polynomial q -> polynomial (fun x => p x * q x)
| eq_polynomial p q : p =1 q -> polynomial p -> polynomial q.

Lemma polynomialN p : polynomial p -> polynomial (fun x => - p x).
Proof. by move/(polynomialM (polynomial_const (-1))); apply: eq_polynomial => x; rewrite mulN1r. Qed.

Lemma polynomialB p q : polynomial p -> polynomial q -> polynomial (fun x => p x - q x).
Proof. by move=> pp /polynomialN; apply: polynomialD. Qed.

Lemma polynomial_sqr p : polynomial p -> polynomial (fun x => p x ^+ 2).
Proof. by move=> pp; apply: (polynomialM pp pp). Qed.

Lemma polynomial_sum (J : Type) (s : seq J) (P : pred J) (p : J -> (I -> F) -> F) :
  (forall j, polynomial (p j)) -> polynomial (fun x => \sum_(j <- s | P j) p j x).
Proof.
move=> pp; elim: s => [|j s IH]; first by apply: eq_polynomial (polynomial_const 0) => x; rewrite big_nil.
by case Pj: (P j); [apply: eq_polynomial (polynomialD (pp j) IH) | apply: eq_polynomial IH] => x; rewrite big_cons Pj.
Qed.

Lemma polynomial_sqnorm : polynomial (@sqnorm F I).
Proof. by apply: polynomial_sum => i; apply/polynomial_sqr/polynomial_var. Qed.

Lemma polynomial_ext p x y : polynomial p -> x =1 y -> p x = p y.
Proof. by move=> pp xy; elim: pp => // {p} [p q _ -> _ ->|p q _ -> _ ->|p q pq _]; rewrite -?pq. Qed.

Lemma polynomial_lipschitz p y M : polynomial p -> 0 <= M -> exists2 L, 0 <= L &
  forall x e, 0 <= e -> e <= M -> (forall i, `|x i - y i| <= e) -> `|p x - p y| <= L * e.
Proof.
move=> pp M0; elim: pp => {p} [c|i|p q _ [K K0 Hp] _ [L L0 Hq]|p q _ [K K0 Hp] _ [L L0 Hq]|p q pq _ [L L0 H]].
- by exists 0 => // x e; rewrite subrr normr0 mul0r.
- by exists 1 => // x e _ _; rewrite mul1r.
- exists (K + L) => [|x e e0 eM near]; first exact: addr_ge0.
  by rewrite opprD addrACA mulrDl (le_trans (ler_normD _ _)) // lerD ?Hp ?Hq.
- exists (K * (L * M + `|q y|) + `|p y| * L) => [|x e e0 eM near]; first by rewrite !(addr_ge0, mulr_ge0).
  have -> : p x * q x - p y * q y = (p x - p y) * (q x - q y + q y) + p y * (q x - q y) by ring.
  rewrite (le_trans (ler_normD _ _)) // !normrM [leRHS]mulrDl lerD //; last by rewrite -mulrA ler_wpM2l ?Hq.
  rewrite mulrAC ler_pM ?Hp // (le_trans (ler_normD _ _)) // lerD2r.
  exact: le_trans (Hq _ _ e0 eM near) (ler_wpM2l _ _).
- by exists L => // x e; rewrite -!pq; apply: H.
Qed.

Lemma norm_le_of_sqr (a e : F) : 0 <= e -> a ^+ 2 <= e ^+ 2 -> `|a| <= e.
Proof. by move=> e0 ae; apply: le_of_sqr; rewrite // real_normK // num_real. Qed.

Lemma polynomial_bounded p B : polynomial p -> exists M, forall x, sqnorm x <= B -> `|p x| <= M.
Proof.
move=> pp; have B0 := sqrtr_ge0 B; have [L _ H] := polynomial_lipschitz (fun _ => 0) pp B0.
exists (L * Num.sqrt B + `|p (fun _ => 0)|) => x xB.
rewrite -[p x](subrK (p (fun _ => 0))) (le_trans (ler_normD _ _)) // lerD2r H // => i.
by rewrite subr0 norm_le_of_sqr // sqr_sqrtr (le_trans _ xB) ?sqr_le_sqnorm ?sqnorm_ge0.
Qed.

Lemma below_both (a b : F) : 0 < a -> 0 < b -> exists e, [/\ 0 < e, e <= a & e <= b].
Proof. by case: (leP a b) => [|/ltW]; [exists a | exists b]. Qed.

Lemma polynomial_limit p y : polynomial p ->
  (forall e, 0 < e -> exists x, p x <= e /\ forall i, (x i - y i) ^+ 2 <= e) -> p y <= 0.
Proof.
move=> pp near; have [L L0 H] := polynomial_lipschitz y pp ler01; case: leP => // py.
have L2 : 0 < L + 2%:R by rewrite (@lt_le_trans _ _ 2%:R) ?lerDr ?ltr0n.
have [e [e0 e1 ep]] := below_both ltr01 (divr_gt0 py L2).
have [x [px close]] := near _ (exprn_gt0 2 e0).
have := H x e (ltW e0) e1 (fun i => norm_le_of_sqr (ltW e0) (close i)); rewrite distrC => /(le_trans (ler_norm _)) dp.
have := lerD dp (le_trans px (ler_piMl (ltW e0) e1)); rewrite subrK.
rewrite ler_pdivlMr // in ep; move/(le_trans ep); rewrite -subr_le0 (_ : _ - _ = e); last by ring.
by rewrite leNgt e0.
Qed.

(** Polynomials as first-order terms. Variables 0 and 1 are parameters, and x comes after them. *)

Lemma polynomial_term p : polynomial p -> exists t, forall a b x, GRing.eval [:: a, b & codom x] t = p x.
Proof.
elim=> {p} [c|i|p q _ [s es] _ [t et]|p q _ [s es] _ [t et]|p q pq _ [t et]].
- by exists (GRing.Const c).
- by exists (GRing.Var _ (enum_rank i).+2) => a b x /=; rewrite nth_codom enum_rankK.
- by exists (GRing.Add s t) => a b x /=; rewrite es et.
- by exists (GRing.Mul s t) => a b x /=; rewrite es et.
- by exists t => a b x; rewrite -pq.
Qed.

Lemma holds_exists n (e : seq F) f :
  ord.holds e (foldr (@ord.Exists _) f (iota (size e) n)) <-> exists2 s, size s = n & ord.holds (e ++ s) f.
Proof.
elim: n e => [|n IH] e /=; first by split=> [|[s /size0nil->]]; [exists [::]|]; rewrite ?cats0.
have push (a : F) : set_nth 0 e (size e) a = rcons e a by elim: e => //= b e ->.
split=> [[a]|[[|a s] // [sn H]]].
  by rewrite push -(size_rcons e a) => /IH[s <-]; rewrite cat_rcons; exists (a :: s).
by exists a; rewrite push -(size_rcons e a); apply/IH; exists s; rewrite ?cat_rcons.
Qed.

Variable B : F.

Definition reaches g h (t e : F) := exists x, [/\ sqnorm x <= B, g x <= e & t <= h x].

Lemma reaches_formula g h : polynomial g -> polynomial h ->
  exists f, forall t e, ord.holds [:: t; e] f <-> reaches g h t e.
Proof.
move=> /polynomial_term[tg eg] /polynomial_term[th eh]; have [tn en] := polynomial_term polynomial_sqnorm.
pose f := ord.And (ord.Le tn (GRing.Const B)) (ord.And (ord.Le tg (GRing.Var _ 1)) (ord.Le (GRing.Var _ 0) th)).
exists (foldr (@ord.Exists _) f (iota 2 #|I|)) => t e; apply: iff_trans (holds_exists _ [:: t; e] _) _.
split=> [[s sI]|[x []]]; last by exists (codom x); rewrite ?size_codom //= en eg eh.
have <- : codom (fun i : I => s`_(enum_rank i)) = s.
  apply: (@eq_from_nth _ 0) => [|i]; rewrite size_codom // => iI.
  by rewrite (nth_codom _ _ (Ordinal iI)) enum_valK.
by rewrite /= en eg eh => -[? []]; eexists; split; eassumption.
Qed.

(* g is a polynomial that is never negative, and comes as near to 0 in the ball as one likes. *)
Definition nearly_vanishes g :=
  [/\ polynomial g, forall x, 0 <= g x & forall e, 0 < e -> exists x, sqnorm x <= B /\ g x <= e].

Lemma limit_superior g h : nearly_vanishes g -> polynomial h ->
  exists c, (forall t, t < c -> forall e, 0 < e -> reaches g h t e) /\
            (forall t, (forall e, 0 < e -> reaches g h t e) -> t <= c).
Proof.
move=> [pg g0 near] ph; have [f fE] := reaches_formula pg ph; have [M hM] := polynomial_bounded B ph.
apply: (@formula_sup _ (ord.Forall 1 (ord.Implies (ord.Lt (GRing.Const 0) (GRing.Var _ 1)) f)) _ (- M) (M + 1)).
- by move=> t /=; split=> H e /H /fE.
- by move=> s t st H e /H[x [? ? /(le_trans st) ?]]; exists x.
- by move=> e /near[x [xB ?]]; exists x; split=> //; have := hM x xB; rewrite ler_norml => /andP[].
- move=> /(_ 1 ltr01)[x [/hM/(le_trans (ler_norm _)) le _ /le_trans/(_ le)]].
  by rewrite gerDl ler10.
Qed.

Lemma fix_value g h : nearly_vanishes g -> polynomial h ->
  exists c, nearly_vanishes (fun x => g x + (h x - c) ^+ 2) /\ forall x, sqnorm x <= B -> g x = 0 -> h x <= c.
Proof.
move=> vg ph; have [c [below above]] := limit_superior vg ph; have [pg g0 _] := vg.
exists c; split; last by move=> x xB gx; apply: above => e /ltW e0; exists x; rewrite gx.
have pg' := polynomialD pg (polynomial_sqr (polynomialB ph (polynomial_const c))).
split=> // [x|e e0]; first by rewrite addr_ge0 ?sqr_ge0.
have [f fE] := reaches_formula pg' (polynomial_const 0).
have [/fE[x []]|none] := qe_rcf.rcf_satP [:: 0; e] f; first by exists x.
have e2 : 0 < e / 2%:R by rewrite divr_gt0 ?ltr0n.
pose d := Num.sqrt (e / 2%:R); have d0 : 0 < d by rewrite sqrtr_gt0.
suff /above : forall e', 0 < e' -> reaches g h (c + d) e' by rewrite gerDl leNgt d0.
move=> e' e'0; have [m [m0 me' me]] := below_both e'0 e2.
have [|x [xB gx hx]] := below (c - d) _ m m0; first by rewrite gtrDl oppr_lt0.
exists x; split=> //; first exact: le_trans me'.
case: leP => // /ltW hx'; case: none; apply/fE; exists x; split=> //.
have -> : e = e / 2%:R + d ^+ 2 by rewrite sqr_sqrtr ?ltW //; field.
rewrite lerD ?(le_trans gx) // -real_normK ?num_real // ler_sqr ?nnegrE ?(ltW d0) //.
by rewrite ler_distl hx.
Qed.

Lemma cluster_point g (s : seq I) : nearly_vanishes g -> exists y, forall e, 0 < e ->
  exists x, [/\ sqnorm x <= B, g x <= e & forall i, i \in s -> (x i - y i) ^+ 2 <= e].
Proof.
elim: s g => [|j s IH] g vg; have [_ g0 near] := vg; first by exists (fun _ => 0) => e /near[x []]; exists x.
have [c [/IH[y H] _]] := fix_value vg (polynomial_var j).
exists (fun i => if i == j then c else y i) => e /H[x [xB gx close]]; exists x; split=> // [|i].
  by apply: le_trans gx; rewrite lerDl sqr_ge0.
by rewrite inE; case: eqP => [-> _|_ /close//]; apply: le_trans gx; rewrite lerDr.
Qed.

Lemma nearly_vanishes_root g : nearly_vanishes g -> exists y, sqnorm y <= B /\ g y <= 0.
Proof.
move=> vg; have [y H] := cluster_point (enum I) vg; have [pg _ _] := vg; exists y; split.
  rewrite -subr_le0; apply: (polynomial_limit (polynomialB polynomial_sqnorm (polynomial_const B))) => e e0.
  have [x [xB _ close]] := H e e0; exists x; split=> [|i]; last by rewrite close ?mem_enum.
  by rewrite (le_trans _ (ltW e0)) // subr_le0.
by apply: (polynomial_limit pg) => e /H[x [_ gx close]]; exists x; split=> // i; rewrite close ?mem_enum.
Qed.

Theorem polynomial_minimum (J : finType) (G : J -> (I -> F) -> F) (b : J -> F) h :
    (forall j, polynomial (G j)) -> polynomial h ->
  let S x := sqnorm x <= B /\ forall j, G j x = b j in
  (exists x, S x) -> exists y, S y /\ forall x, S x -> h y <= h x.
Proof.
move=> pG ph S [x0 S0]; pose g x := sqnorm (fun j => G j x - b j).
have gS x : S x -> g x = 0 by move=> [_ Gx]; apply: sqnorm0 => j; rewrite Gx subrr.
have vg : nearly_vanishes g.
  split=> [|x|e /ltW e0]; [|exact: sqnorm_ge0|by exists x0; rewrite gS //; case: S0].
  by apply: polynomial_sum => j; apply/polynomial_sqr/polynomialB/polynomial_const.
have [c [/nearly_vanishes_root[y [yB gy]] top]] := fix_value vg (polynomialN ph).
have /eqP : g y + (- h y - c) ^+ 2 = 0 by apply/le_anti; rewrite gy addr_ge0 ?sqr_ge0 ?sqnorm_ge0.
rewrite paddr_eq0 ?sqr_ge0 ?sqnorm_ge0 // sqrf_eq0 subr_eq0 => /andP[/eqP/sqnorm_eq0 Gy /eqP hy].
exists y; split; first by split=> // j; apply/subr0_eq/Gy.
by move=> x Sx; rewrite -lerN2 hy top ?gS //; case: Sx.
Qed.
End Extremum.

Lemma polynomial_comp (F : rcfType) (I J : finType) (p : (J -> F) -> F) (q : J -> (I -> F) -> F) :
  polynomial p -> (forall j, polynomial (q j)) -> polynomial (fun x => p (fun j => q j x)).
Proof.
move=> pp qq; elim: pp => {p} [c|j|p p' _ + _|p p' _ + _|p p' e _].
- exact: polynomial_const.
- exact: qq.
- exact: polynomialD.
- exact: polynomialM.
- by apply: eq_polynomial => x; rewrite e.
Qed.

(* Proves that an expression made of sums, products, constants and coordinates is a polynomial. *)
Ltac polynomial :=
  repeat first [ exact: polynomial_const | exact: polynomial_var | apply: polynomial_sum => ?
               | apply: polynomialB | apply: polynomialN | apply: polynomial_sqr
               | apply: polynomialD | apply: polynomialM ].
