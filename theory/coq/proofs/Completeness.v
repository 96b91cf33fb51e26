(* A real closed field need not be complete, but its first-order sets have suprema, by quantifier elimination.
     piecewise P     P changes its value at finitely many points only
     formula_sup     a first-order half-line has an end point *)
From mathcomp Require Import all_ssreflect ssralg ssrnum poly interval polyrcf ordered_qelim qe_rcf.
From Convcost Require Import Compat.
Import Order.TTheory GRing.Theory Num.Theory.
Set Implicit Arguments.
Unset Strict Implicit.
Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Section Completeness.
Variable F : rcfType.

Definition avoids (s : seq F) (x y : F) := forall r, r \in s -> ~~ (x <= r <= y).
Definition piecewise (T : Type) (P : F -> T) := exists s, forall x y, x <= y -> avoids s x y -> P x = P y.

Lemma piecewise_sign (p : {poly F}) : piecewise (fun x => Num.sg p.[x]).
Proof.
have [->|p0] := eqVneq p 0; first by exists [::] => x y; rewrite !horner0.
exists (rootsR p) => x y xy free; apply: (@polyrN0_itv _ `[x, y]); rewrite ?in_itv /= ?lexx ?xy //.
move=> r; rewrite in_itv /=; apply: contraL => pr; apply: free.
by rewrite -(roots_on_rootsR p0) pr in_itv.
Qed.

Lemma piecewise2 (op : bool -> bool -> bool) P Q :
  piecewise P -> piecewise Q -> piecewise (fun x => op (P x) (Q x)).
Proof.
move=> [s Ps] [t Qt]; exists (s ++ t) => x y xy free.
by rewrite (Ps x y) ?(Qt x y) // => r rs; apply: free; rewrite mem_cat rs ?orbT.
Qed.

Lemma term_poly (t : GRing.term F) : GRing.rterm t -> exists p : {poly F}, forall x, GRing.eval [:: x] t = p.[x].
Proof.
elim: t => //=.
- by case=> [|n] _; [exists 'X | exists 0] => x; rewrite ?hornerX ?horner0 //= nth_nil.
- by move=> c _; exists c%:P => x; rewrite hornerC.
- by move=> n _; exists n%:R%:P => x; rewrite hornerC.
- by move=> s IHs t IHt /andP[/IHs[p ep] /IHt[q eq]]; exists (p + q) => x; rewrite hornerD ep eq.
- by move=> s IHs /IHs[p ep]; exists (- p) => x; rewrite hornerN ep.
- by move=> s IHs n /IHs[p ep]; exists (p *+ n) => x; rewrite hornerMn ep.
- by move=> s IHs t IHt /andP[/IHs[p ep] /IHt[q eq]]; exists (p * q) => x; rewrite hornerM ep eq.
- by move=> s IHs n /IHs[p ep]; exists (p ^+ n) => x; rewrite horner_exp ep.
Qed.

Lemma piecewise_atom (op : F -> F -> bool) s t : (forall a b, op a b = op (Num.sg (a - b)) 0) ->
  GRing.rterm s && GRing.rterm t -> piecewise (fun x => op (GRing.eval [:: x] s) (GRing.eval [:: x] t)).
Proof.
move=> opE /andP[/term_poly[p ep] /term_poly[q eq]]; have [rs H] := piecewise_sign (p - q).
exists rs => x y xy /(H _ _ xy); rewrite !hornerD !hornerN !ep !eq => e.
by rewrite opE e -opE.
Qed.

Lemma piecewise_qf (f : ord.formula F) : ord.rformula f -> piecewise (fun x => ord.qf_eval [:: x] f).
Proof.
elim: f => //=; try by exists [::].
- by move=> s t; apply: (@piecewise_atom eq_op) => a b; rewrite sgr_eq0 subr_eq0.
- by move=> s t; apply: (@piecewise_atom <%R) => a b; rewrite sgr_lt0 subr_lt0.
- by move=> s t; apply: (@piecewise_atom <=%R) => a b; rewrite sgr_le0 subr_le0.
- by move=> f IHf g IHg /andP[/IHf + /IHg]; apply: (piecewise2 andb).
- by move=> f IHf g IHg /andP[/IHf + /IHg]; apply: (piecewise2 orb).
- by move=> f IHf g IHg /andP[/IHf + /IHg]; apply: (piecewise2 implb).
- by move=> f IHf /IHf Pf; apply: (piecewise2 (fun a _ => ~~ a) Pf Pf).
Qed.

Lemma piecewise_formula (f : ord.formula F) : piecewise (fun x => rcf_sat [:: x] f).
Proof.
apply: piecewise_qf.
by have /andP[] := ord.quantifier_elim_wf (@wf_QE_wproj F) (ord.to_rform_rformula f).
Qed.

Lemma piecewise_sup (P : F -> bool) a b : piecewise P -> (forall x y, x <= y -> P y -> P x) -> P a -> ~~ P b ->
  exists c, (forall t, t < c -> P t) /\ (forall t, P t -> t <= c).
Proof.
move=> [s Ps] down Pa Pb.
have above y t : ~~ P y -> P t -> t <= y by move=> Py Pt; case: leP => // /ltW/down/(_ Pt); rewrite (negPf Py).
have {}Ps x y : a < x -> y < b -> x <= y -> avoids s x y -> P x = P y by move=> _ _; apply: Ps.
elim: s a b Pa Pb Ps => [|r s IH] a b Pa Pb Ps.
  have [ba|ab] := leP b a; first by rewrite (down _ _ ba) in Pb.
  have [am mb] := midf_lt ab; set m := _ / _ in am mb.
  have [Pm|Pm] := boolP (P m).
    exists b; split=> [t tb|t]; last exact: above.
    by have [/down->|/ltW mt] // := leP t m; rewrite -(Ps m t).
  exists a; split=> [t /ltW/down->//|t Pt]; case: leP => // at'.
  by have tm := above _ _ Pm Pt; rewrite -(Ps t m) ?Pt in Pm.
have [/andP[ar rb]|out] := boolP (a < r < b); last first.
  apply: (IH a b) => // x y ax yb xy free; apply: Ps => // t /predU1P[->|/free//].
  by apply: contra out => /andP[/(lt_le_trans ax)-> /le_lt_trans->].
have [Pr|Pr] := boolP (P r).
  apply: (IH r b) => // x y rx yb xy free; apply: Ps => //; first exact: lt_trans rx.
  by move=> t /predU1P[->|/free//]; rewrite leNgt rx.
apply: (IH a r) => // x y ax yr xy free; apply: Ps => //; first exact: lt_trans rb.
by move=> t /predU1P[->|/free//]; rewrite (leNgt r) yr andbF.
Qed.

Lemma formula_sup (f : ord.formula F) (S : F -> Prop) a b : (forall t, ord.holds [:: t] f <-> S t) ->
    (forall x y, x <= y -> S y -> S x) -> S a -> ~ S b ->
  exists c, (forall t, t < c -> S t) /\ (forall t, S t -> t <= c).
Proof.
move=> fS down Sa Sb.
have SP t : reflect (S t) (rcf_sat [:: t] f) by apply: (iffP (rcf_satP _ _)) => /fS.
have [|||c [below above]] := @piecewise_sup _ a b (piecewise_formula f); try exact/SP.
  by move=> x y /down xy /SP/xy/SP.
by exists c; split=> t; [move/below/SP | move/SP/above].
Qed.
End Completeness.
