(* Autocorrelations as polynomials (Appendix A.1.1 to A.1.3).
     coef_lag_poly, self_starE   both are sums of a_k a_l over the pairs (k, l) of one lag
     Fact 1, the reduction of Lemma 5 to D = 2K - 1, the palindromy of Q, Example 1 *)
From mathcomp Require Import all_ssreflect ssralg ssrnum ssrint poly intdiv complex ring zify.
From Convcost Require Import Definitions Polynomials Compat Atoms Sums Complex Fourier.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Lags.
Variables (F : rcfType) (K : nat).
Implicit Types a b c : 'I_K -> F.

(* The sum of a_k a_l over the pairs in P. *)
Definition pair_sum a (P : 'I_K -> 'I_K -> bool) := \sum_k \sum_l (P k l)%:R * (a k * a l).

Lemma eq_pair_sum a P P' : P =2 P' -> pair_sum a P = pair_sum a P'.
Proof. by move=> E; apply: eq_bigr => k _; apply: eq_bigr => l _; rewrite E. Qed.

Lemma pair_sumC a P : pair_sum a P = pair_sum a (fun k l => P l k).
Proof. by rewrite [LHS]exchange_big; apply: eq_bigr => k _; apply: eq_bigr => l _; rewrite [a l * _]mulrC. Qed.

Lemma coef_lag_poly a n : (lag_poly a)`_n = pair_sum a (fun k l => n == K - 1 - k + l)%N.
Proof.
rewrite /lag_poly mulrC mul_sums coef_sum; apply: eq_bigr => k _; rewrite coef_sum; apply: eq_bigr => l _.
by rewrite -scalerAl -scalerAr !coefZ -exprD coefXn mulrA mulrC.
Qed.

Lemma self_starE D a d : self_star D a d = (sqrtn D)^-1 * pair_sum a (fun k l => l == (d + k) %% D :> nat)%N.
Proof.
congr (_ * _); apply: eq_bigr => k _; rewrite /pad big_mkcond mulr_sumr; apply: eq_bigr => l _.
by rewrite shiftE; case: eqP; rewrite ?mul1r ?mul0r ?mulr0.
Qed.

Lemma lag_poly_centre a : (lag_poly a)`_(K - 1) = sqnorm a.
Proof.
rewrite coef_lag_poly (@eq_pair_sum _ _ (fun k l => k == l)) => [|k l].
  by apply: eq_bigr => k _; rewrite sum_kronecker.
by rewrite -[k == l]/(k == l :> nat); have := ltn_ord k; lia.
Qed.

Lemma lag_poly_high a n : (2 * K - 1 <= n)%N -> (lag_poly a)`_n = 0.
Proof.
move=> high; rewrite coef_lag_poly; apply: big1 => k _; apply: big1 => l _.
by case: eqP; rewrite ?mul0r //; have := ltn_ord l; lia.
Qed.

Lemma lag_poly_palindromic a j : (j <= 2 * K - 2)%N -> (lag_poly a)`_j = (lag_poly a)`_(2 * K - 2 - j).
Proof.
move=> jK; rewrite !coef_lag_poly pair_sumC; apply: eq_pair_sum => k l.
by have := ltn_ord k; have := ltn_ord l; lia.
Qed.

Lemma self_star_coef a (d : 'I_(2 * K - 1)) :
  self_star _ a d = (lag_poly a)`_((d + (K - 1)) %% (2 * K - 1)) / sqrtn (2 * K - 1).
Proof.
rewrite self_starE coef_lag_poly mulrC; congr (_ * _); apply: eq_pair_sum => k l.
have [kK lK] := (ltn_ord k, ltn_ord l).
rewrite -{1}(@modn_small l (2 * K - 1)) -1?(eqn_modDl (K - 1 - k)) 1?eq_sym; last by lia.
by rewrite [X in _ == X]modn_small; [congr (_ %% _ == _)%N|]; lia.
Qed.

Lemma lagP (j : 'I_(2 * K - 1)) (k l : 'I_K) : (l == (j + k) %% (2 * K - 1) :> nat)%N = (lag K j == l%:Z - k%:Z).
Proof.
move: (ltn_ord j) (ltn_ord k) (ltn_ord l); move: (j : nat) (k : nat) (l : nat) => {}j {}k {}l jN kK lK.
have [small|big] := ltnP (j + k) (2 * K - 1); first by rewrite modn_small // /lag; case: ifP; lia.
by rewrite -(subnK big) modnDr modn_small /lag; [case: ifP|]; lia.
Qed.

Lemma self_star_folds D a (d : 'I_D) : (0 < K <= D)%N -> let N := (2 * K - 1)%N in
  self_star D a d = Num.sqrt (N%:R / D%:R) * \sum_(j < N | (lag K j == d %[mod D])%Z) self_star N a j.
Proof.
case/andP=> K0 KD N; have N0 : (0 < N)%N by rewrite /N; lia.
rewrite (eq_bigr _ (fun j _ => self_starE a j)) self_starE -mulr_sumr mulrA sqrtrM ?ler0n // sqrtrV ?ler0n //.
rewrite [_ * (sqrtn N)^-1]mulrAC divff ?sqrtn_neq0 // mul1r; congr (_ * _).
rewrite [RHS]exchange_big; apply: eq_bigr => k _; rewrite [RHS]exchange_big; apply: eq_bigr => l _.
rewrite -mulr_suml; congr (_ * _); have [kK lK] := (ltn_ord k, ltn_ord l).
have lN : (l < N)%N by rewrite /N; lia.
pose j0 := unshift (Ordinal lN) k.
have only (j : 'I_N) : (l == (j + k) %% N :> nat)%N = (j == j0).
  by rewrite -shiftE eq_sym -[_ == _]/(shift j k == Ordinal lN) (can2_eq (shiftK k) (unshiftK k)).
rewrite big_mkcond (bigD1 j0) //= big1 => [|j /negbTE ne]; last by rewrite only ne if_same.
have := only j0; rewrite eqxx => hit; rewrite hit; move: hit; rewrite lagP => /eqP->.
rewrite addr0 -(eqz_modDr k) subrK -PoszD !modz_nat.
by rewrite eqz_nat (@modn_small l) ?(leq_trans lK) //; case: eqP.
Qed.

Lemma lag_poly_eval a x : x != 0 -> (lag_poly a).[x] = x ^+ (K - 1) * (poly_of a).[x] * (poly_of a).[x^-1].
Proof.
move=> x0; rewrite hornerM mulrAC mulrC; congr (_ * _); rewrite !horner_sum mulr_sumr; apply: eq_bigr => k _.
by rewrite !hornerZ !hornerXn exprB ?unitfE ?exprVn 1?mulrCA //; have := ltn_ord k; lia.
Qed.

(* Equal autocorrelations in dimension 2K - 1 are equal polynomials. *)
Lemma lag_poly_merge a b c : (forall d, self_star (2 * K - 1) c d = self_star _ a d + self_star _ b d) ->
  lag_poly c = Qpoly a b.
Proof.
move=> E; apply/polyP => n; rewrite coefD; have [low|high] := ltnP n (2 * K - 1); last by rewrite !lag_poly_high ?addr0.
have := E (unshift (Ordinal low) (K - 1)); rewrite !self_star_coef -mulrDl -shiftE unshiftK.
by apply: mulIf; rewrite invr_eq0 sqrtn_neq0 // (leq_trans _ low).
Qed.
End Lags.

Theorem fact_1_proof : fact_1.
Proof. by move=> F K a; split; [apply: lag_poly_eval | apply: self_star_coef]. Qed.

Theorem lemma_5_reduction_proof : lemma_5_reduction.
Proof.
move=> F D K KD N; split=> [a d|a b c E d]; first exact: self_star_folds.
by rewrite !(self_star_folds _ d KD) -mulrDr -big_split; congr (_ * _); apply: eq_bigr => j _; apply: E.
Qed.

Theorem q_palindromic_proof : q_palindromic.
Proof.
move=> F K a b; split=> [|j jK]; last by rewrite !coefD -!(lag_poly_palindromic _ jK).
by apply/leq_sizeP => j high; rewrite coefD !lag_poly_high ?addr0.
Qed.

Theorem example_1_proof : example_1.
Proof.
move=> F q i; split=> [j|x x0|[p /(_ (-1))]].
- by rewrite !coefD !coefXn !coef1; case: j => [|[|[|j]]] //= _; rewrite addrC.
- have -> : i * x * (x - i) * (x^-1 - i) = (x - i) * (i * (x / x) - i ^+ 2 * x) by ring_atoms.
  have i2 : i ^+ 2 = -1 by apply: sqr_i.
  by rewrite divff // i2 mulr1 mulN1r opprK [i + x]addrC -subr_sqr i2 opprK.
- rewrite oppr_eq0 oner_eq0 invrN1 hornerD hornerXn hornerC -mulrA mulN1r -expr2 => /(_ isT) /eqP.
  by rewrite -addr_eq0 addrAC paddr_eq0 ?addr_ge0 ?sqr_ge0 ?ler01 // oner_eq0 andbF.
Qed.
