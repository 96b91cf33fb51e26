(* The weighted strong polarisation inequality (Martinez and Ortega-Moreno, arXiv 2605.28744; with weights, Galicer,
   Ortega-Moreno and Pinasco, arXiv 2606.02567), in terms of a positive definite matrix G.
     orthant_solution   for p > 0, the equations x_j (G x)_j = p_j have a solution in each orthant
     pencil t           det (I + diag(t) G), which is affine in each t_j, and positive for t >= 0
     quadrature         positive weights on the solutions give each product of distinct coordinates the mean 0
     polarisation       so the mean of x_j^2 is p_j / G_jj, and some solution is no longer than the mean *)
From mathcomp Require Import all_ssreflect ssralg ssrnum poly perm matrix mxalgebra ring.
From Convcost Require Import Definitions Compat Atoms Sums Extremum Gram Duality.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Orthant.
Variables (F : rcfType) (I : finType) (G : I -> I -> F) (eps : F) (p : I -> F) (negative : I -> bool).
Hypotheses (psdG : psd G) (eps0 : 0 < eps) (definite : forall x, eps * sqnorm x <= bilinear G x x).
Hypothesis p0 : forall j, 0 < p j.
Let sign j : F := (-1) ^+ negative j.

(* x lies in the orthant, and r is the residual G x - p / x. *)
Let residual x r := forall j, 0 <= sign j * x j /\ x j * (dot (G j) x - r j) = p j.

Lemma signed_root (L b : F) j : 0 < L -> exists t, 0 <= sign j * t /\ t * (L * t + b) = p j.
Proof.
move=> L0; have Lp : 0 <= 4%:R * L * p j by rewrite !mulr_ge0 ?ler0n ?ltW.
pose s := Num.sqrt (b ^+ 2 + 4%:R * L * p j).
have s2 : (sign j * s) ^+ 2 = b ^+ 2 + 4%:R * L * p j by rewrite exprMn sqrr_sign mul1r sqr_sqrtr // addr_ge0 ?sqr_ge0.
exists ((sign j * s - b) / (2%:R * L)); split.
  rewrite mulrA mulrBr signrMK divr_ge0 ?mulr_ge0 ?ler0n ?(ltW L0) // subr_ge0; apply: le_of_sqr (sqrtr_ge0 _) _.
  by rewrite exprMn sqrr_sign mul1r sqr_sqrtr ?lerDl // addr_ge0 ?sqr_ge0.
transitivity (((sign j * s) ^+ 2 - b ^+ 2) / (4%:R * L)); last by rewrite s2; move: (p j) => q; field; rewrite gt_eqF.
by move: (sign j * s) => q; field; rewrite gt_eqF.
Qed.

Lemma residual_bounded c : exists B, forall x r, residual x r -> sqnorm r <= c -> \sum_j sign j * x j <= B.
Proof.
exists (\sum_(j : I) 1 + (2%:R * (eps * \sum_j p j) + c) / eps ^+ 2) => x r xr rc.
apply: (@le_trans _ _ (\sum_(j : I) 1 + sqnorm x)).
  rewrite -big_split; apply: ler_sum => j _; have := am_gm (sign j) (x j); rewrite sqrr_sign; apply: le_trans.
  by rewrite -mulrA mulr_natl mulr2n lerDl (xr j).1.
rewrite lerD2l ler_pdivlMr ?exprn_gt0 //; have := definite x.
have -> : bilinear G x x = \sum_j p j + dot x r.
  by rewrite bilinearE -big_split; apply: eq_bigr => j _; rewrite /= -(xr j).2 -mulrDr subrK.
have := dot_le_sqnorm (fun j => eps * x j) r; rewrite dotZ sqnormZ.
move: (sqnorm x) (sqnorm r) (dot x r) (\sum_j p j) rc => a b d P; rewrite -!(subr_ge0 b) => bc.
rewrite -(subr_ge0 (_ * (_ * d))) -(subr_ge0 (eps * a)) => amgm def.
apply: le_by (addr_ge0 (addr_ge0 bc amgm) (mulr_ge0 (ler0n _ 2) (mulr_ge0 (ltW eps0) def))) _; ring.
Qed.

Lemma least_residual x0 r0 : residual x0 r0 ->
  exists x r, residual x r /\ forall x' r', residual x' r' -> sqnorm r <= sqnorm r'.
Proof.
move=> first; have [B bounded] := residual_bounded (sqnorm r0).
pose X (v : I + I -> F) j := sign j * v (inl j) ^+ 2; pose R (v : I + I -> F) j := v (inr j).
pose equation j v := X v j * (dot (G j) (X v) - R v j).
have point x r : residual x r -> sqnorm r <= sqnorm r0 ->
    exists2 v, sqnorm v <= B + sqnorm r0 /\ (forall j, equation j v = p j) & sqnorm (R v) = sqnorm r.
  move=> xr small; pose v i := match i with inl j => Num.sqrt (sign j * x j) | inr j => r j end.
  have Xv : X v =1 x by move=> j; rewrite /X /= sqr_sqrtr ?signrMK ?(xr j).1.
  exists v => //; split=> [|j]; last by rewrite /equation (eq_dot (frefl _) Xv) Xv (xr j).2.
  rewrite /sqnorm big_sumType; apply: lerD (small); apply: le_trans (bounded _ _ xr small).
  by apply: ler_sum => j _; rewrite /= sqr_sqrtr ?(xr j).1.
have [v0 in0 E0] := point _ _ first (lexx _).
have [j||| v [[_ solves] least]] := @polynomial_minimum _ _ (B + sqnorm r0) _ equation p (fun v => sqnorm (R v)).
- by rewrite /equation /X /R /dot; polynomial.
- by rewrite /sqnorm /R; polynomial.
- by exists v0.
exists (X v), (R v); split=> [j|x r xr]; first by rewrite {1}/X signrMK sqr_ge0; split; last exact: solves.
have [/(point _ _ xr)[v' /least + <-] //|/ltW] := leP (sqnorm r) (sqnorm r0).
by apply: le_trans; rewrite -E0 least.
Qed.

Lemma ratio_decreases j x x' z z' : 0 <= sign j * x -> 0 <= sign j * x' -> x * z = p j -> x' * z' = p j ->
  0 <= (z - z') * (x' - x).
Proof.
move=> x0 x'0 xz xz'; have nonzero a b : a * b = p j -> a != 0.
  by move=> ab; apply: contraTneq (p0 j) => a0; rewrite -ab a0 mul0r ltxx.
have xx' : 0 < x * x'.
  rewrite lt_def mulf_neq0 ?(nonzero _ _ xz) ?(nonzero _ _ xz') //=.
  by have := mulr_ge0 x0 x'0; rewrite mulrACA -expr2 sqrr_sign mul1r.
rewrite -(pmulr_rge0 _ xx').
have -> : x * x' * ((z - z') * (x' - x)) = (x' * (x * z) - x * (x' * z')) * (x' - x) by ring.
by rewrite xz xz' -mulrBl mulrAC -expr2 mulr_ge0 ?sqr_ge0 ?ltW.
Qed.

Lemma product_bound : exists2 L, 0 < L & forall d, sqnorm (fun j => dot (G j) d) <= L * bilinear G d d.
Proof.
have diagonal j : 0 <= G j j by rewrite -bilinear_delta; apply: psdG.2.
exists (trace G + 1) => [|d]; first by rewrite (lt_le_trans ltr01) // lerDr sumr_ge0.
rewrite mulrDl mul1r; apply: ler_wpDr (psdG.2 d) _; rewrite mulr_suml; apply: ler_sum => j _.
by have := psd_cauchy_schwarz (delta j) d psdG; rewrite bilinear_delta [bilinear G _ d]bilinearE dot_delta.
Qed.

(* A proximal gradient step shrinks the residual, unless x is a solution. *)
Theorem orthant_solution : exists x, forall j, 0 <= sign j * x j /\ x j * dot (G j) x = p j.
Proof.
have [L L0 GL] := product_bound.
have step x : exists x', forall j, 0 <= sign j * x' j /\ x' j * (L * (x' j - x j) + dot (G j) x) = p j.
  have /fin_all_exists[x' root] j := signed_root (dot (G j) x - L * x j) j L0.
  by exists x' => j; have [? <-] := root j; split=> //; ring_atoms.
have [x [r [xr least]]] : exists x r, residual x r /\ forall x' r', residual x' r' -> sqnorm r <= sqnorm r'.
  have [x root] := step (fun _ => 0).
  apply: (@least_residual x (fun j => dot (G j) x - (L * (x j - 0) + dot (G j) (fun _ => 0)))) => j.
  by rewrite subKr.
have [x' next] := step x; pose d j := x' j - x j.
suff /sqnorm_le0 d0 : sqnorm d <= 0.
  by exists x => j; have := next j; rewrite -/(d j) d0 mulr0 add0r (subr0_eq (d0 j)).
have /least after : residual x' (fun j => dot (G j) d - L * d j).
  move=> j; have [? <-] := next j; split=> //; rewrite -/(d j).
  have -> : dot (G j) d = dot (G j) x' - dot (G j) x by rewrite -sumrB; apply: eq_bigr => i _; rewrite mulrBr.
  by ring_atoms.
have before : sqnorm (fun j => L * d j) <= sqnorm r.
  apply: ler_sum => j _; have := ratio_decreases (xr j).1 (next j).1 (xr j).2 (next j).2; rewrite -/(d j).
  move: (dot _ x) (d j) (r j) => y e s /(mulr_ge0 (ltW L0))/(mulr_ge0 (ler0n _ 2)) monotone.
  by apply: le_by (addr_ge0 monotone (sqr_ge0 (s + L * e))) _; ring.
have := le_trans before after; rewrite sqnormB dotC dotZ -bilinearE addrAC lerDr subr_ge0 => /le_trans/(_ (GL d)).
rewrite mulr_natl mulr2n gerDl pmulr_rle0 // => /(le_trans (definite d)).
by rewrite pmulr_rle0.
Qed.
End Orthant.

Lemma inverse_commutes (F : rcfType) (T : finType) (X Y : T -> T -> F) :
  (forall s t, \sum_k X s k * Y k t = (s == t)%:R) -> forall s t, \sum_k Y s k * X k t = (s == t)%:R.
Proof.
move=> XY s t; have := matrix_of_product (fun s t => esym (XY s t)).
rewrite (_ : \matrix_(i, j) _ = 1%:M); last by apply/matrixP => i j; rewrite !mxE (inj_eq enum_val_inj).
move/esym/mulmx1C; rewrite -(@matrix_of_product _ _ _ _ (fun s t => \sum_k Y s k * X k t)) //.
by move/matrixP/(_ (enum_rank s) (enum_rank t)); rewrite !mxE !enum_rankK (inj_eq enum_rank_inj).
Qed.

Section Quadrature.
Variables (F : rcfType) (n : nat) (G : 'I_n -> 'I_n -> F).
Hypothesis psdG : psd G.
Local Notation subset := {ffun 'I_n -> bool}.
Implicit Types (t x : 'I_n -> F) (S : subset).

Definition monomial S x : F := \prod_i x i ^+ S i.
Definition pencil t : F := \det (\matrix_(i, j) ((i == j)%:R + t i * G i j)).

Lemma pencil_affine : exists minor, forall t, pencil t = \sum_S monomial S t * minor S.
Proof.
exists (fun S => \sum_(s : 'S_n) (-1) ^+ s * \prod_i if S i then G i (s i) else (i == s i)%:R) => t.
under [RHS]eq_bigr do rewrite mulr_sumr.
rewrite exchange_big; apply: eq_bigr => s _; under [RHS]eq_bigr do rewrite mulrCA -big_split /=.
rewrite -mulr_sumr -(bigA_distr_bigA (fun i (b : bool) => t i ^+ b * if b then G i (s i) else (i == s i)%:R)).
by congr (_ * _); apply: eq_bigr => i _; rewrite mxE big_bool /= expr0 expr1 mul1r addrC.
Qed.

Lemma pencil0 t : (forall i, t i = 0) -> pencil t = 1.
Proof. by move=> t0; rewrite -(det1 F n); congr (\det _); apply/matrixP => i j; rewrite !mxE t0 mul0r addr0. Qed.

Lemma pencil_row t (v : 'rV_n) j :
  (v *m \matrix_(i, j) ((i == j)%:R + t i * G i j)) ord0 j = v ord0 j + dot (G j) (fun i => t i * v ord0 i).
Proof.
rewrite mxE -(sum_delta j (v ord0)) -big_split; apply: eq_bigr => i _.
by rewrite mxE psdG.1 /=; move: (i == j)%:R => e; ring_atoms.
Qed.

Lemma pencil_neq0 t : (forall i, 0 <= t i) -> pencil t != 0.
Proof.
move=> t0; apply/det0P => -[v /eqP v0 /rowP null]; apply: v0; pose w i := t i * v ord0 i.
have vG j : v ord0 j = - dot (G j) w by apply/eqP; rewrite -addr_eq0 -pencil_row null mxE.
have ge0 j : true -> 0 <= w j * v ord0 j by rewrite -mulrA -expr2 mulr_ge0 ?sqr_ge0.
have /(psumr_eq0P ge0) wv : \sum_j w j * v ord0 j = 0.
  apply/le_anti; rewrite sumr_ge0 // andbT; under eq_bigr do rewrite vG mulrN.
  by rewrite sumrN oppr_le0 -[X in _ <= X](bilinearE G w w); apply: psdG.2.
have w0 j : w j = 0 by apply/eqP; rewrite -sqrf_eq0 expr2 {2}/w mulrCA wv ?mulr0.
by apply/rowP => j; rewrite vG mxE /dot big1 ?oppr0 // => i _; rewrite w0 mulr0.
Qed.

(* It is 1 at 0, and has no root on the way to t. *)
Lemma pencil_gt0 t : (forall i, 0 <= t i) -> 0 < pencil t.
Proof.
move=> t0; have [minor affine] := pencil_affine.
pose P := - \sum_(S : subset) (\prod_i (t i *: 'X) ^+ S i) * (minor S)%:P.
have PE a : P.[a] = - pencil (fun i => t i * a).
  rewrite hornerN horner_sum affine; congr (- _); apply: eq_bigr => S _; rewrite hornerM hornerC horner_prod.
  by congr (_ * _); apply: eq_bigr => i _; rewrite horner_exp hornerZ hornerX.
rewrite ltNge; apply/negP => le0; have [|a /andP[a0 _]] := @poly_ivt _ P 0 1 ler01.
  rewrite !PE oppr_le0 oppr_ge0 pencil0 ?ler01 => [|i]; last exact: mulr0.
  by move: le0; congr (\det _ <= 0); apply/matrixP => i j; rewrite !mxE mulr1.
by rewrite rootE PE oppr_eq0; apply/negP/pencil_neq0 => i; apply: mulr_ge0.
Qed.

Variable p : 'I_n -> F.
Hypothesis p0 : forall j, 0 < p j.
Let solves x := forall j, x j * dot (G j) x = p j.

Lemma pencil_apart x x' k : solves x -> solves x' -> x k != x' k -> pencil (fun i => x i * (x' i / p i)) = 0.
Proof.
move=> sx sx' apart; pose v := \row_j (dot (G j) x - dot (G j) x').
have tv i : x i * (x' i / p i) * v ord0 i = x' i - x i.
  transitivity ((x' i * (x i * dot (G i) x) - x i * (x' i * dot (G i) x')) / p i); first by rewrite mxE; ring_atoms.
  by rewrite sx sx' -mulrBl mulfK ?gt_eqF.
apply/eqP/det0P; exists v.
  by apply: contra_neq apart => v0; apply/esym/subr0_eq; rewrite -tv v0 mxE mulr0.
apply/rowP => j; rewrite pencil_row (eq_dot (frefl _) tv) !mxE /dot -sumrB -big_split big1 // => i _.
by rewrite /=; ring_atoms.
Qed.

(* The functions x |-> pencil (x x' / p), for the 2^n solutions x', are a Lagrange basis of the polynomials that are
   affine in each coordinate. The weights are their values at 0. *)
Lemma quadrature (X : subset -> 'I_n -> F) : (forall S j, 0 <= (-1) ^+ S j * X S j) -> (forall S, solves (X S)) ->
  exists2 mu, forall S, 0 < mu S & forall T, \sum_S mu S * monomial T (X S) = monomial T (fun _ => 0).
Proof.
move=> signs sX; have [minor affine] := pencil_affine; pose J S := pencil (fun i => X S i * (X S i / p i)).
have J0 S : 0 < J S by apply: pencil_gt0 => i; rewrite mulrA -expr2 divr_ge0 ?sqr_ge0 ?ltW.
pose C T S := monomial T (fun i => X S i / p i) * minor T / J S.
have lagrange x S : \sum_T monomial T x * C T S = pencil (fun i => x i * (X S i / p i)) / J S.
  rewrite affine mulr_suml; apply: eq_bigr => T _; rewrite !mulrA -big_split; congr (_ * _ / _).
  by apply: eq_bigr => i _; rewrite [RHS]exprMn.
have /inverse_commutes CX S S' : \sum_T monomial T (X S) * C T S' = (S == S')%:R.
  rewrite lagrange; have [->|ne] := eqVneq S S'; first by rewrite divff // gt_eqF ?J0.
  have /existsP[k Sk] : [exists k, S k != S' k].
    by rewrite -negb_forall; apply: contra ne => /forallP same; apply/eqP/ffunP => k; apply/eqP.
  rewrite (@pencil_apart _ _ k) ?mul0r //; apply: contraTneq (p0 k) => same.
  suff x0 : X S' k = 0 by rewrite -(sX S') x0 mul0r ltxx.
  apply/le_anti; move: Sk (signs S k) (signs S' k); rewrite same.
  by case: (S k) (S' k) => -[] // _; rewrite mul1r mulN1r oppr_ge0 => -> ->.
exists (fun S => \sum_T monomial T (fun _ => 0) * C T S) => [S|T].
  by rewrite lagrange pencil0 ?divr_gt0 ?ltr01 // => i; rewrite mul0r.
under eq_bigr do rewrite mulr_suml.
rewrite exchange_big -[RHS](sum_delta T (monomial^~ _)); apply: eq_bigr => T' _.
by rewrite -CX mulr_suml; apply: eq_bigr => S _; rewrite -[LHS]mulrA [LHS]mulrC.
Qed.

Lemma monomial_pair i j x : i != j -> monomial [ffun k => (k == i) || (k == j)] x = x i * x j.
Proof.
move=> ij; rewrite /monomial (bigD1 i) // (bigD1 j) 1?eq_sym //= big1 => [|k /andP[/negbTE ki /negbTE kj]].
  by rewrite !ffunE !eqxx orbT mulr1.
by rewrite ffunE ki kj.
Qed.

Lemma short_solution eps c : 0 < eps -> (forall x, eps * sqnorm x <= bilinear G x x) -> (forall j, p j = c j * G j j) ->
  exists2 x, solves x & sqnorm x <= \sum_j c j.
Proof.
move=> eps0 definite pc; have /fin_all_exists[X XP] S := orthant_solution S psdG eps0 definite p0.
have sX S : solves (X S) by move=> j; apply: (XP S j).2.
have [mu mu0 mean] := quadrature (fun S j => (XP S j).1) sX; pose none : subset := [ffun => false].
have total : \sum_S mu S = 1.
  have one x : monomial none x = 1 by apply: big1 => i _; rewrite ffunE.
  by rewrite -[RHS](one (fun _ => 0)) -mean; apply: eq_bigr => S _; rewrite one mulr1.
have square j : \sum_S mu S * X S j ^+ 2 = c j.
  apply: (@mulIf _ (G j j)); first by apply: contraTneq (p0 j) => G0; rewrite pc G0 mulr0 ltxx.
  rewrite -pc -[RHS]mul1r -total !mulr_suml; under [RHS]eq_bigr => S _ do rewrite -(sX S) !mulr_sumr.
  rewrite exchange_big [RHS](bigD1 j) //= [X in _ + X]big1 ?addr0 => [|i ij].
    by apply: eq_bigr => S _; ring_atoms.
  transitivity (G j i * \sum_S mu S * monomial [ffun k => (k == i) || (k == j)] (X S)).
    by rewrite mulr_sumr; apply: eq_bigr => S _; rewrite monomial_pair //; ring_atoms.
  by rewrite mean monomial_pair // !mulr0.
case: (@arg_minP _ _ _ none predT (fun S => sqnorm (X S))) => // S _ shortest; exists (X S) => //.
rewrite -(eq_bigr _ (fun j _ => square j)) exchange_big -[sqnorm _]mul1r -total mulr_suml; apply: ler_sum => S' _.
by rewrite -mulr_sumr ler_pM2l ?shortest.
Qed.
End Quadrature.

(* For the vectors h_j, with eps added to the diagonal of their Gram matrix. *)
Theorem polarisation (F : rcfType) (J T : finType) (h : J -> T -> F) (c : J -> F) (eps : F) :
    0 < eps -> (forall j, 0 < c j) ->
  exists2 x, sqnorm x <= \sum_j c j &
    forall j, x j * dot (h j) (fun k => dot (h^~ k) x) + eps * x j ^+ 2 = c j * (sqnorm (h j) + eps).
Proof.
move=> eps0 c0; pose g (i : 'I_#|J|) := h (enum_val i); pose G i j := dot (g i) (g j) + (j == i)%:R * eps.
have Gx x i : dot (G i) x = dot (g i) (fun k => dot (g^~ k) x) + eps * x i.
  rewrite /dot -(sum_delta i (fun j => eps * x j)); under [in RHS]eq_bigr do rewrite mulr_sumr.
  rewrite exchange_big -big_split; apply: eq_bigr => j _; rewrite /= mulrDl mulr_suml mulrA; congr (_ + _).
  by apply: eq_bigr => k _; rewrite mulrA.
have definite x : eps * sqnorm x <= bilinear G x x.
  rewrite bilinearE (eq_dot (frefl _) (Gx x)) {1}/dot; under eq_bigr do rewrite mulrDr mulrCA mulr_sumr.
  rewrite big_split /= -mulr_sumr lerDr exchange_big; apply: sumr_ge0 => k _.
  by under eq_bigr do rewrite mulrA [x _ * _]mulrC; rewrite -mulr_suml -expr2 sqr_ge0.
have psdG : psd G.
  split=> [i j|x]; first by rewrite /G dotC eq_sym.
  by apply: le_trans (definite x); rewrite mulr_ge0 ?sqnorm_ge0 ?ltW.
have GE j : G j j = sqnorm (g j) + eps by rewrite /G eqxx mul1r.
have p0 j : 0 < c (enum_val j) * G j j by rewrite GE mulr_gt0 // (lt_le_trans eps0) // lerDr sqnorm_ge0.
have [x solves short] := short_solution psdG p0 eps0 definite (frefl _).
have sumE (f : J -> F) : \sum_j f j = \sum_(i < #|J|) f (enum_val i) by rewrite -big_enum_val.
exists (fun j => x (enum_rank j)) => [|j]; first by rewrite /sqnorm !sumE; under eq_bigr do rewrite enum_valK.
have := solves (enum_rank j); rewrite Gx GE /g enum_rankK mulrDr mulrCA => <-; congr (_ * _ + _).
by apply: eq_dot => // k; rewrite /dot sumE; apply: eq_bigr => i _; rewrite enum_valK.
Qed.
