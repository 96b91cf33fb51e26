(* The argument behind Lemma 5, Theorem 4 and every count of channels that suffice.

   Take vectors with prescribed sums of some quadratic forms and, among those of no greater weight, the ones of least
   delay. All but #|H| of them can be made to vanish on the front, a set of #|H| coordinates. If such a vector could
   move earlier it would lower the delay, so it contributes nothing.
     least_delay    #|H| vectors are enough
     moved f P x    the entries of x in P, carried along f *)
From mathcomp Require Import all_ssreflect ssralg ssrnum ring.
From Convcost Require Import Definitions Compat Sums Gram.
Import Order.TTheory GRing.Theory Num.Theory.
Set Implicit Arguments.
Unset Strict Implicit.
Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Section Moved.
Variables (F : rcfType) (I : finType) (f : I -> I) (P : pred I).
Implicit Types (x g : I -> F).

Definition moved x (j : I) : F := \sum_(i | P i && (f i == j)) x i.
Definition delay (time : I -> nat) x : F := \sum_i (time i)%:R * x i ^+ 2.

Lemma sum_moved g x : \sum_j g j * moved x j = \sum_(i | P i) g (f i) * x i.
Proof.
rewrite [RHS](partition_big f predT) //=; apply: eq_bigr => j _.
by rewrite mulr_sumr; apply: eq_bigr => i /andP[_ /eqP->].
Qed.

Hypothesis f_inj : {in P &, injective f}.

Lemma moved_at x i : P i -> moved x (f i) = x i.
Proof.
by move=> Pi; apply: big_pred1 => j /=; apply/andP/eqP => [[Pj /eqP/f_inj->]|->].
Qed.

Lemma sum_moved_sqr g x : \sum_j g j * moved x j ^+ 2 = \sum_(i | P i) g (f i) * x i ^+ 2.
Proof.
under eq_bigr do rewrite expr2 mulrA.
by rewrite sum_moved; apply: eq_bigr => i Pi; rewrite moved_at // -mulrA.
Qed.

Lemma sqnorm_moved x : sqnorm (moved x) <= sqnorm x.
Proof.
rewrite /sqnorm -(eq_bigr _ (fun _ _ => mul1r _)) sum_moved_sqr big_mkcond; apply: ler_sum => i _.
by case: (P i); rewrite ?mul1r ?sqr_ge0.
Qed.

Lemma delay_moved time x i : (forall i, P i -> time (f i) <= time i)%N ->
  P i -> (time (f i) < time i)%N -> x i != 0 -> delay time (moved x) < delay time x.
Proof.
move=> le Pi lt xi; rewrite /delay sum_moved_sqr big_mkcond (bigD1 i) // [ltRHS](bigD1 i) //= Pi.
rewrite ltr_leD //; first by rewrite ltr_pM2r ?ltr_nat // lt_def sqrf_eq0 xi sqr_ge0.
apply: ler_sum => j _; case: ifP => Pj; last by rewrite mulr_ge0 ?ler0n ?sqr_ge0.
by rewrite ler_wpM2r ?sqr_ge0 // ler_nat le.
Qed.

(* A form of degree two keeps its value if f keeps its coefficients, as far as x sees them. *)
Lemma form_moved (M : I -> I -> F) x :
    (forall i j, x i != 0 -> x j != 0 -> M i j = if P i && P j then M (f i) (f j) else 0) ->
  bilinear M (moved x) (moved x) = bilinear M x x.
Proof.
move=> fM; rewrite !bilinearE dotC [LHS]sum_moved [RHS]dotC big_mkcond; apply: eq_bigr => i _ /=.
have [->|xi] := eqVneq (x i) 0; first by rewrite !mulr0 if_same.
rewrite [dot _ (moved x)]sum_moved; case: ifP => Pi; last first.
  rewrite [dot _ _]big1 ?mul0r // => j _.
  by have [->|xj] := eqVneq (x j) 0; rewrite ?mulr0 // fM // Pi mul0r.
rewrite big_mkcond; congr (_ * _); apply: eq_bigr => j _.
have [->|xj] := eqVneq (x j) 0; first by rewrite !mulr0 if_same.
by rewrite [M i j]fM // Pi; case: (P j); rewrite ?mul0r.
Qed.
End Moved.

Section LeastDelay.
Variables (F : rcfType) (I J H : finType) (q : J -> (I -> F) -> F) (front : H -> I) (time : I -> nat).
Local Notation weight := (total (@sqnorm F I)).
Implicit Types (x y : I -> F) (X Y : seq (I -> F)).

Hypothesis qq : forall j, quadratic (q j).
Hypothesis advance : forall x, (forall h, x (front h) = 0) ->
  (forall j, q j x = 0) \/ exists y, [/\ forall j, q j y = q j x, sqnorm y <= sqnorm x & delay time y < delay time x].

Lemma quadratic_delay : quadratic (@delay F I time).
Proof. by apply: quadratic_sum => i; apply/quadraticZ/quadratic_mul. Qed.

Lemma advance_list X : (forall h, gram X (front h) (front h) = 0) -> (forall j, total (q j) X = 0) \/
  exists Y, [/\ forall j, total (q j) Y = total (q j) X, weight Y <= weight X
              & total (delay time) Y < total (delay time) X].
Proof.
elim: X => [|x X IH] null; first by left=> j; apply: big_nil.
have {}null h : x (front h) = 0 /\ gram X (front h) (front h) = 0.
  move/eqP: (null h); rewrite /gram total_cons paddr_eq0 ?(sqr_ge0 (x _)) //.
    by rewrite mulf_eq0 orbb => /andP[/eqP-> /eqP].
  by apply: sumr_ge0 => y _; apply: sqr_ge0.
have [x0|[y [qy le lt]]] := advance (fun h => (null h).1); last first.
  by right; exists (y :: X); split=> [j||]; rewrite !total_cons ?qy ?lerD2r ?ltrD2r.
have [X0|[Y [qY le lt]]] := IH (fun h => (null h).2); first by left=> j; rewrite total_cons x0 X0 addr0.
by right; exists (x :: Y); split=> [j||]; rewrite !total_cons ?qY ?lerD2l ?ltrD2l.
Qed.

Theorem least_delay X : exists Y, [/\ size Y = #|H|, forall j, total (q j) Y = total (q j) X & weight Y <= weight X].
Proof.
have [|X1 [[X1X qX1] least]] := quadratic_minimum (B := weight X) (b := fun j => total (q j) X) qq quadratic_delay.
  by exists X.
have [Y [Z [sY /psd_factor[X2 _ ZX2] split_ null]]] := cholesky (fun h => delta (front h)) (psd_gram X1).
have parts p : quadratic p -> total p X1 = total p Y + total p X2.
  by move=> qp; rewrite -total_cat; apply: eq_total => // i j; rewrite split_ ZX2 /gram total_cat.
rewrite (parts _ quadratic_sqnorm) in X1X.
have [h|X20|[X3 [qX3 le]]] := @advance_list X2; first by rewrite -ZX2 -bilinear_delta null.
  exists Y; split=> // [j|]; first by rewrite -qX1 parts // X20 addr0.
  by apply: le_trans X1X; rewrite lerDl total_sqnorm_ge0.
rewrite -(ltrD2l (total (delay time) Y)) -(parts _ quadratic_delay) -total_cat ltNge least //.
by split=> [|j]; rewrite total_cat ?qX3 -?(parts (q j)) // (le_trans _ X1X) ?lerD2l.
Qed.
End LeastDelay.
