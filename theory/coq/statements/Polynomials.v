(* The polynomials of Appendix A.1, and their roots. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum ssrint poly intdiv complex polyorder.
From Convcost Require Import Definitions.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

Section Polynomials.
Variables (F : rcfType) (K : nat).

(* p_a(x); x^(K-1) p_a(1/x); their product; and Q. *)
Definition poly_of (a : 'I_K -> F) : {poly F} := \sum_k a k *: 'X^k.
Definition flipped_poly (a : 'I_K -> F) : {poly F} := \sum_k a k *: 'X^(K - 1 - k).
Definition lag_poly (a : 'I_K -> F) : {poly F} := poly_of a * flipped_poly a.
Definition Qpoly (a b : 'I_K -> F) : {poly F} := lag_poly a + lag_poly b.

(* a star a, in dimension D. *)
Definition self_star (D : nat) (a : 'I_K -> F) : 'I_D -> F := star a (pad D a).

(* The lag between -(K-1) and K-1 that entry j of a star a holds in dimension 2K - 1. *)
Definition lag (j : nat) : int := if (j < K)%N then j%:Z else j%:Z - (2 * K - 1)%N%:Z.

(* The multiplicity of the complex number x as a root of p <> 0. It is 0 if x is no root. *)
Definition root_order (x : F[i]) (p : {poly F}) : nat := \mu_x (map_poly (@cplx F) p).

(* The p of Appendix A.1.5: it is monic, has the zero roots of Q, and one root of each pair x, 1/x. *)
Definition takes_one_side (p Q : {poly F}) :=
  [/\ p \is monic, root_order 0 p = root_order 0 Q
    & forall x, x != 0 -> (root_order x p + root_order x^-1 p)%N = root_order x Q].
End Polynomials.
Arguments self_star {F K} D a _.

(* Fact 1. For D = 2K - 1, entry d of a star a is a coefficient of x^(K-1) p_a(x) p_a(1/x), divided by sqrt D. *)
Definition fact_1 : Prop := forall (F : rcfType) (K : nat) (a : 'I_K -> F), let D := (2 * K - 1)%N in
  (forall x, x != 0 -> (lag_poly a).[x] = x ^+ (K - 1) * (poly_of a).[x] * (poly_of a).[x^-1]) /\
  forall d, self_star D a d = (lag_poly a)`_((d + (K - 1)) %% D) / sqrtn D.

(* Appendix A.1.1. In dimension D, a star a adds up the lags of dimension 2K - 1 that agree modulo D. So a c that
   serves in dimension 2K - 1 serves in dimension D. *)
Definition lemma_5_reduction : Prop := forall (F : rcfType) (D K : nat), (0 < K <= D)%N -> let N := (2 * K - 1)%N in
  (forall (a : 'I_K -> F) (d : 'I_D),
     self_star D a d = Num.sqrt (N%:R / D%:R) * \sum_(j < N | (lag K j == d %[mod D])%Z) self_star N a j) /\
  forall a b c : 'I_K -> F, (forall j, self_star N c j = self_star N a j + self_star N b j) ->
                             forall d, self_star D c d = self_star D a d + self_star D b d.

(* Appendix A.1.3. Q has 2K - 1 coefficients, which read the same backwards. *)
Definition q_palindromic : Prop := forall (F : rcfType) (K : nat) (a b : 'I_K -> F),
  (size (Qpoly a b) <= 2 * K - 1)%N /\ forall j, (j <= 2 * K - 2)%N -> (Qpoly a b)`_j = (Qpoly a b)`_(2 * K - 2 - j).

(* Example 1. x^2 + 1 is palindromic and equals i x (x - i) (1/x - i), but is not x p(x) p(1/x) for any real p. *)
Definition example_1 : Prop := forall (F : rcfType), let q : {poly F} := 'X^2 + 1 in let i : F[i] := imaginary_unit in
  [/\ forall j, (j <= 2)%N -> q`_j = q`_(2 - j),
      forall x, x != 0 -> x ^+ 2 + 1 = i * x * (x - i) * (x^-1 - i)
    & ~ exists p : {poly F}, forall x, x != 0 -> q.[x] = x * p.[x] * p.[x^-1]].

(* P1. The conjugate of a root of Q is a root, with the same multiplicity. *)
Definition p1 : Prop := forall (F : rcfType) (K : nat) (a b : 'I_K -> F) (x : F[i]),
  Qpoly a b != 0 -> root_order (conj x) (Qpoly a b) = root_order x (Qpoly a b).

(* P2. The reciprocal of a non-zero root of Q is a root, with the same multiplicity. *)
Definition p2 : Prop := forall (F : rcfType) (K : nat) (a b : 'I_K -> F) (x : F[i]),
  Qpoly a b != 0 -> x != 0 -> root_order x^-1 (Qpoly a b) = root_order x (Qpoly a b).

(* P3. A root of Q on the unit circle has even multiplicity. *)
Definition p3 : Prop := forall (F : rcfType) (K : nat) (a b : 'I_K -> F) (x : F[i]),
  Qpoly a b != 0 -> abs x = 1 -> ~~ odd (root_order x (Qpoly a b)).

(* Lemma 14. That multiplicity is twice the smaller of those in p_a and p_b; in the zero polynomial it is infinite. *)
Definition lemma_14 : Prop := forall (F : rcfType) (K : nat) (a b : 'I_K -> F) (x : F[i]),
  Qpoly a b != 0 -> abs x = 1 ->
  let ma := root_order x (poly_of a) in let mb := root_order x (poly_of b) in
  root_order x (Qpoly a b) = muln 2 (if poly_of a == 0 then mb else if poly_of b == 0 then ma else minn ma mb).

(* Appendix A.1.7. Some real p takes one side of the roots of Q. Each such p has degree below K, and
   x^(K-1) p(x) p(1/x) = gamma Q with gamma > 0. *)
Definition a17_gamma_positive : Prop := forall (F : rcfType) (K : nat) (a b : 'I_K -> F), Qpoly a b != 0 ->
  (exists p, takes_one_side p (Qpoly a b)) /\
  forall p, takes_one_side p (Qpoly a b) ->
    exists (c : 'I_K -> F) gamma, [/\ p = poly_of c, lag_poly c = gamma *: Qpoly a b & 0 < gamma].

(* Lemma 13. Lemma 5 holds for D = 2K - 1. If Q <> 0, any p that takes one side of its roots gives such a c. *)
Definition lemma_13 : Prop := forall (F : rcfType) (K : nat) (a b : 'I_K -> F), (0 < K)%N ->
  let D := (2 * K - 1)%N in
  let merges (c : 'I_K -> F) := forall d, self_star D c d = self_star D a d + self_star D b d in
  (exists c, merges c) /\
  forall p, Qpoly a b != 0 -> takes_one_side p (Qpoly a b) -> exists c t, poly_of c = t *: p /\ merges c.
