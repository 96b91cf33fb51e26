(* Complex matrices of spectral norm at most 1.
     contraction M          |M y|^2 <= |y|^2 for all y
     contraction_pairing    which says that 2 Re <M y, x> <= |x|^2 + |y|^2
     contraction_adjoint    and holds of the conjugate transpose too
     contraction_dilation   and says that the dilation of M is at most the identity
     contraction_tight      equality in that bound forces x = M y *)
From mathcomp Require Import all_ssreflect ssralg ssrnum complex ring.
From Convcost Require Import Definitions Kkt Compat Atoms Complex Fourier Sums.
Import Order.TTheory GRing.Theory Num.Theory.
Set Implicit Arguments.
Unset Strict Implicit.
Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Section Contractions.
Variable F : rcfType.

Definition adjoint (I J : finType) (M : I -> J -> F[i]) j i := conj (M i j).
Definition contraction (I J : finType) (M : I -> J -> F[i]) := forall y, csqnorm (times M y) <= csqnorm y.

Lemma eq_cdot (I : finType) (x x' y y' : I -> F[i]) : x =1 x' -> y =1 y' -> cdot x y = cdot x' y'.
Proof. by move=> ex ey; apply: eq_bigr => i _; rewrite ex ey. Qed.

Lemma re_cdotC (I : finType) (x y : I -> F[i]) : re (cdot x y) = re (cdot y x).
Proof. by rewrite !re_sum; apply: eq_bigr => i _; rewrite !reM /=; ring. Qed.

Lemma csqnormB (I : finType) (x y : I -> F[i]) :
  csqnorm (fun i => x i - y i) = csqnorm x + csqnorm y - 2%:R * re (cdot y x).
Proof.
rewrite /csqnorm re_sum mulr_sumr -big_split -sumrB; apply: eq_bigr => i _ /=.
by rewrite /abs2 reD imD reN imN reM /=; ring.
Qed.

Section Matrix.
Variables (I J : finType) (M : I -> J -> F[i]).

Lemma times_adjoint x y : cdot (times M y) x = cdot y (times (adjoint M) x).
Proof.
rewrite /cdot /times; under eq_bigr do rewrite mulr_suml.
rewrite exchange_big; apply: eq_bigr => j _; rewrite conj_sum mulr_sumr; apply: eq_bigr => i _.
by rewrite conjM conjK mulrCA mulrA.
Qed.

Lemma spectral_leE rho : 0 <= rho -> spectral_le M rho <-> forall y, csqnorm (times M y) <= rho ^+ 2 * csqnorm y.
Proof.
move=> rho0; have E y : (cnorm2 (times M y) <= rho * cnorm2 y) = (csqnorm (times M y) <= rho ^+ 2 * csqnorm y).
  by rewrite -ler_sqr ?nnegrE ?mulr_ge0 ?sqrtr_ge0 // exprMn !sqr_cnorm2.
by split=> H y; [rewrite -E | rewrite E].
Qed.

Lemma spectral_le1 : spectral_le M 1 <-> contraction M.
Proof. by apply: iff_trans (spectral_leE ler01) _; split=> H y; move: (H y); rewrite expr1n mul1r. Qed.

Lemma contraction_pairing : contraction M <-> forall x y, 2%:R * re (cdot (times M y) x) <= csqnorm x + csqnorm y.
Proof.
split=> [H x y|H y].
  by apply: le_trans (lerD (lexx _) (H y)); rewrite -subr_ge0 -csqnormB csqnorm_ge0.
by have := H (times M y) y; rewrite -csqnorm_cdot /= mulr_natl mulr2n lerD2l.
Qed.

Lemma contraction_tight x y : contraction M -> csqnorm x + csqnorm y <= 2%:R * re (cdot (times M y) x) ->
  x =1 times M y.
Proof.
move=> H le i; apply/subr0_eq; move: i; apply: csqnorm_eq0; apply/le_anti.
by rewrite csqnorm_ge0 csqnormB subr_le0 (le_trans _ le) // lerD2l.
Qed.

Lemma dilation_form x : re (cdot (times (dilation M) x) x) =
  2%:R * re (cdot (times M (fun j => x (inr j))) (fun i => x (inl i))).
Proof.
have zero (T : finType) (f : T -> F[i]) : \sum_t 0 * f t = 0 by apply: big1 => t _; rewrite mul0r.
rewrite mulr_natl mulr2n {2}times_adjoint (re_cdotC (fun j => x (inr j))) -reD [cdot _ x]big_sumType.
by congr (re (_ + _)); apply: eq_bigr => i _; rewrite [times _ x _]big_sumType /= zero ?add0r ?addr0.
Qed.

Lemma contraction_dilation : contraction M <-> below_identity (dilation M).
Proof.
apply: iff_trans contraction_pairing _; split=> [H x|H x y]; first by rewrite dilation_form [leRHS]big_sumType H.
by have := H (fun a => match a with inl i => x i | inr j => y j end); rewrite dilation_form [leRHS]big_sumType.
Qed.
End Matrix.

Lemma contraction_adjoint (I J : finType) (M : I -> J -> F[i]) : contraction M <-> contraction (adjoint M).
Proof.
by split=> /contraction_pairing H; apply/contraction_pairing => x y; move: (H y x);
  rewrite (times_adjoint M) (re_cdotC (times (adjoint M) _)) addrC.
Qed.

Lemma contraction_real (I J : finType) (M : I -> J -> F[i]) (P : I -> J -> F) : (forall i j, M i j = cplx (P i j)) ->
  (forall u, sqnorm (fun i => dot (P i) u) <= sqnorm u) -> contraction M.
Proof.
move=> MP small y; rewrite /csqnorm /abs2 !big_split /=.
by apply: lerD; apply: le_trans (small _); apply: ler_sum => i _; rewrite ?re_sum ?im_sum;
  under eq_bigr do rewrite MP ?reZ ?imZ.
Qed.

(* A bound on a squared norm holds everywhere once it holds at unit vectors. *)
Lemma contraction_unit (I J : finType) (M : I -> J -> F[i]) :
  contraction M <-> forall x, cnorm2 x = 1 -> csqnorm (times M x) <= 1.
Proof.
split=> H x; first by move=> x1; rewrite (le_trans (H x)) // -sqr_cnorm2 x1 expr1n.
have := csqnorm_ge0 x; rewrite le0r => /orP[/eqP x0|x0].
  rewrite x0 /csqnorm big1 // => i _; rewrite /times big1 ?abs20 // => j _.
  by rewrite (csqnorm_eq0 x0) mulr0.
have scale : abs2 (cplx (cnorm2 x)^-1) = (csqnorm x)^-1 by rewrite abs2_cplx exprVn sqr_cnorm2.
have := H (fun j => cplx (cnorm2 x)^-1 * x j).
rewrite (eq_csqnorm (timesZ M _ x)) {1}/cnorm2 !csqnormZ scale mulVf ?lt0r_neq0 // sqrtr1 => /(_ erefl).
by rewrite ler_pdivrMl // mulr1.
Qed.
End Contractions.
