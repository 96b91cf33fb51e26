(* The checker's arithmetic computes what it says.
     numberE          the operations and comparisons on numbers
     entry_combine    linear combinations, and number_scalar the inner product
     quad n a u       the quadratic form of a matrix, with indices in nat
     is_psd_sound     a matrix that is accepted is positive semidefinite *)
From Coq Require Import ZArith.
From mathcomp Require Import all_ssreflect ssralg ssrnum ssrint ssrZ zify ring.
From Convcost Require Import Definitions Problems Arithmetic Compat Sums.
Import Order.TTheory GRing.Theory Num.Theory.
Set Implicit Arguments.
Unset Strict Implicit.
Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Lemma eachP n (p : nat -> bool) : reflect (forall i, (i < n)%N -> p i) (each n p).
Proof. by apply: (iffP allP) => H i; move: (H i); rewrite mem_iota. Qed.

Lemma lookupC (T : Type) (x : T) t i j : lookup x t i j = lookup x t j i.
Proof. by rewrite /lookup; case: ltngtP => // ->. Qed.

Lemma lookup_triangle (T : Type) (x : T) n f i j : (i < n)%N -> (j < n)%N ->
  lookup x (triangle n f) i j = if (j <= i)%N then f i j else f j i.
Proof. by move=> ? ?; rewrite /lookup; case: leqP => [ji|/ltnW ij]; rewrite !nth_mkseq. Qed.

Section Arithmetic.
Variable F : rcfType.
Local Notation number := (number F).
Local Notation entry := (entry F).

Let two_neq0 : 2%:R != 0 :> F. Proof. by rewrite pnatr_eq0. Qed.
Let power_gt0 (e : int) : 0 < 2%:R ^ e :> F. Proof. by rewrite exprz_gt0 ?ltr0n. Qed.

Lemma number_is_zero x : is_zero x -> number x = 0.
Proof. by rewrite /is_zero /Problems.number => /Z.eqb_eq->; rewrite mul0r. Qed.

Lemma number_zero : number zero = 0.
Proof. exact: number_is_zero. Qed.

Lemma number_whole n : number (whole n) = n%:R.
Proof. by rewrite /Problems.number /= expr0z mulr1 (_ : int_of_Z _ = n) //; lia. Qed.

Lemma number_negative x : number (negative x) = - number x.
Proof. by rewrite /Problems.number /= -mulNr -mulrNz; congr (_%:~R * _); lia. Qed.

Lemma number_magnitude x : number (magnitude x) = `|number x|.
Proof. by rewrite /Problems.number /= normrM (gtr0_norm (power_gt0 _)) -intr_norm; congr (_%:~R * _); lia. Qed.

Lemma number_multiply x y : number (multiply x y) = number x * number y.
Proof. by rewrite /Problems.number /= mulrACA -intrM -expfzDr //; congr (_%:~R * _ ^ _); lia. Qed.

Lemma number_square x : number (square x) = number x ^+ 2.
Proof. exact: number_multiply. Qed.

Lemma number_aligned x y : Z.le (exponent x) (exponent y) -> number (aligned_sum x y) = number x + number y.
Proof.
case: x y => [m e] [n f]; rewrite /Problems.number /= => ef.
have [k ->] : exists k, f = Z.add e (Z.of_nat k) by exists (Z.to_nat (f - e)); lia.
have -> : int_of_Z (Z.add e (Z.of_nat k)) = k%:Z + int_of_Z e by lia.
rewrite expfzDr // mulrA -mulrDl Z.add_simpl_l Z.shiftl_mul_pow2; last by lia.
congr (_ * _); rewrite -exprnP -natrX pmulrn -intrM -intrD; congr (_%:~R).
have -> : Z.pow 2 (Z.of_nat k) = Z.of_nat (2 ^ k) by lia.
by move: (2 ^ k)%N => power; lia.
Qed.

Lemma number_add x y : number (add x y) = number x + number y.
Proof.
rewrite /add; case: ifP => [/number_is_zero->|_]; first by rewrite add0r.
case: ifP => [/number_is_zero->|_]; first by rewrite addr0.
by case: Z.leb_spec => [/number_aligned//|/Z.lt_le_incl/number_aligned->]; rewrite addrC.
Qed.

Lemma number_subtract x y : number (subtract x y) = number x - number y.
Proof. by rewrite number_add number_negative. Qed.

Lemma at_mostE x y : at_most x y = (number x <= number y).
Proof.
rewrite /at_most -subr_ge0 -number_subtract; move: (subtract y x) => z.
by rewrite pmulr_lge0 // ler0z; lia.
Qed.

Lemma lessE x y : less x y = (number x < number y).
Proof. by rewrite /less at_mostE ltNge. Qed.

Lemma equalE x y : equal x y = (number x == number y).
Proof. by rewrite /equal !at_mostE eq_le. Qed.

Lemma number_larger x y : number (larger x y) = Num.max (number x) (number y).
Proof. by rewrite /larger at_mostE; case: leP. Qed.

Lemma number_sum n f : number (sum n f) = \sum_(i < n) number (f i).
Proof. by elim: n => [|n IH]; rewrite ?big_ord0 ?number_zero // big_ord_recr number_add IH. Qed.

Lemma number_item s i : number (item s i) = entry s i.
Proof. by []. Qed.

Lemma entry_nil i : entry [::] i = 0.
Proof. by rewrite /Problems.entry nth_nil number_zero. Qed.

Lemma entry_mkseq f n i : (i < n)%N -> entry (mkseq f n) i = number (f i).
Proof. by move=> ?; rewrite /Problems.entry nth_mkseq. Qed.

Lemma number_scalar n a b : number (scalar n a b) = \sum_(i < n) entry a i * entry b i.
Proof.
elim: n a b => [|n IH] a b; first by rewrite big_ord0 number_zero.
case: a => [|x a]; first by rewrite number_zero big1 // => i _; rewrite entry_nil mul0r.
case: b => [|y b]; first by rewrite number_zero big1 // => i _; rewrite entry_nil mulr0.
by rewrite big_ord_recl number_add number_multiply IH.
Qed.

Lemma entry_add_multiple c a b i : entry (add_multiple c a b) i = number c * entry a i + entry b i.
Proof.
elim: a b i => [|x a IH] b i; first by rewrite entry_nil mulr0 add0r.
case: i => [|i]; first by rewrite [LHS]number_add number_multiply.
by rewrite [LHS]IH /Problems.entry nth_behead.
Qed.

Lemma entry_combine n c a i : entry (combine n c a) i = \sum_(j < n) number (c j) * entry (a j) i.
Proof. by elim: n => [|n IH]; rewrite ?big_ord0 ?entry_nil // big_ord_recr entry_add_multiple IH addrC. Qed.

Lemma aboveP x : number x <= number (above x).
Proof. by rewrite number_larger; case: (leP (number x) (number (near_value _ _))) => // /ltW. Qed.

Lemma root_aboveP x : Num.sqrt (number x) <= number (root_above x).
Proof.
have root y : 0 <= y -> number x <= y ^+ 2 -> Num.sqrt (number x) <= y.
  by move=> y0 /ler_wsqrtr; rewrite sqrtr_sqr ger0_norm.
rewrite /root_above at_mostE number_square; case: ifP => [/root->//|_]; first by rewrite number_magnitude.
rewrite number_add number_magnitude number_whole; apply: root; first by rewrite addr_ge0 ?ler01.
have grows (a : F) : 0 <= a -> a <= (a + 1) ^+ 2.
  by move=> a0; apply: (le_by (addr_ge0 (sqr_ge0 a) (addr_ge0 a0 ler01))); ring.
exact: le_trans (ler_norm _) (grows _ (normr_ge0 _)).
Qed.

(** * Quadratic forms *)

Definition quad n (a : nat -> nat -> F) (u : nat -> F) := \sum_(i < n) \sum_(j < n) a i j * (u i * u j).

Lemma eq_quad n a b u : (forall i j, (i < n)%N -> (j < n)%N -> a i j = b i j) -> quad n a u = quad n b u.
Proof. by move=> ab; do 2!apply: eq_bigr => ? _; rewrite ab. Qed.

Lemma quadD n a b u : quad n (fun i j => a i j + b i j) u = quad n a u + quad n b u.
Proof. by do 2!(rewrite -big_split; apply: eq_bigr => ? _ /=); rewrite mulrDl. Qed.

Lemma quadB n a b u : quad n (fun i j => a i j - b i j) u = quad n a u - quad n b u.
Proof. by do 2!(rewrite -sumrB; apply: eq_bigr => ? _ /=); rewrite mulrBl. Qed.

Lemma quad_outer n g h u : quad n (fun i j => g i * h j) u = (\sum_(i < n) g i * u i) * \sum_(j < n) h j * u j.
Proof. by rewrite big_distrlr; do 2!apply: eq_bigr => ? _; rewrite mulrACA. Qed.

Lemma quad_diagonal n d u : quad n (fun i j => if i == j then d i else 0) u = \sum_(i < n) d i * u i ^+ 2.
Proof.
apply: eq_bigr => i _; rewrite -(sum_nat_eq i (fun j => d i * (u i * u j))) [RHS]big_mkcond.
by apply: eq_bigr => j _; case: ifP; rewrite ?mul0r.
Qed.

(* A first row that is diagonally dominant can be dropped, at the expense of the other diagonal entries. *)
Lemma quad_dominant n a u : (forall j, a j.+1 0%N = a 0%N j.+1) -> \sum_(j < n) `|a 0%N j.+1| <= a 0%N 0%N ->
  quad n (fun i j => a i.+1 j.+1 - (if i == j then `|a 0%N i.+1| else 0)) (fun i => u i.+1) <= quad n.+1 a u.
Proof.
move=> sym /(ler_wpM2r (sqr_ge0 (u 0%N))) dominant; rewrite quadB quad_diagonal [leRHS]big_ord_recl big_ord_recl.
under [X in _ <= _ + X]eq_bigr do rewrite big_ord_recl.
rewrite big_split /= addrA addrC lerD2r -subr_ge0 opprK -!addrA; apply: le_trans (lerD dominant (lexx _)).
rewrite mulr_suml -!big_split; apply: sumr_ge0 => j _; rewrite /= /bump /= add1n sym.
move: (a _ _) (u 0%N) (u j.+1) => r x y; case: (ger0P r) => [r0|/ltW].
  by apply: (le_by (mulr_ge0 r0 (sqr_ge0 (x + y)))); ring.
by rewrite -oppr_ge0 => r0; apply: (le_by (mulr_ge0 r0 (sqr_ge0 (x - y)))); ring.
Qed.

Lemma eliminates_sound bits n f : (forall i j, number (f i j) = number (f j i)) -> eliminates bits n f ->
  forall u, 0 <= quad n (fun i j => number (f i j)) u.
Proof.
elim: n f => [|n IH] f sym + u; first by rewrite /quad big_ord0.
cbn [eliminates]; set t := triangle _ f; move: (near_column _ _ _) => l.
pose a i j := number (lookup zero t i j) - entry l i * entry l j.
have aE i j : number (subtract (lookup zero t i j) (multiply (item l i) (item l j))) = a i j.
  by rewrite number_subtract number_multiply.
have aC i j : a i j = a j i by rewrite /a lookupC mulrC.
set misses := mkseq _ n; have missesE j : (j < n)%N -> entry misses j = `|a 0%N j.+1|.
  by move=> jn; rewrite entry_mkseq // number_magnitude aE.
case: ifP => // + /IH rest; rewrite at_mostE number_sum aE.
rewrite (eq_bigr _ (fun j _ => missesE _ (ltn_ord j))) => /(quad_dominant u (fun j => aC _ _)) dominant.
have -> : quad n.+1 (fun i j => number (f i j)) u = quad n.+1 (fun i j => a i j + entry l i * entry l j) u.
  by apply: eq_quad => i j ? ?; rewrite subrK lookup_triangle //; case: ifP.
rewrite quadD quad_outer addr_ge0 ?sqr_ge0 //; apply: le_trans dominant.
apply: le_trans (rest _ (fun i => u i.+1)) _ => [i j|].
  by rewrite number_subtract [RHS]number_subtract !aE aC eq_sym; case: eqP => [->|].
rewrite le_eqVlt; apply/predU1l/eq_quad => i j ? ?.
by rewrite number_subtract aE (fun_if number) number_zero number_item missesE.
Qed.

Lemma is_psd_sound n f : (forall i j, number (f i j) = number (f j i)) -> is_psd n f ->
  forall u, 0 <= quad n (fun i j => number (f i j)) u.
Proof.
move=> sym psd u; have [bits] : exists bits, eliminates bits n (lookup zero (triangle n f)).
  by move: psd; rewrite /is_psd; case: ifP => [ok _|_ ok]; eexists; apply: ok.
move=> /eliminates_sound pos; apply: le_trans (pos _ u) _ => [i j|]; first by rewrite lookupC.
by rewrite le_eqVlt; apply/predU1l/eq_quad => i j ? ?; rewrite lookup_triangle //; case: ifP.
Qed.
End Arithmetic.

(* From here on, the operations are known only by these lemmas. *)
#[global] Opaque number whole negative magnitude multiply square add subtract
  at_most less equal larger above root_above.
