(* The singular value decomposition and the nuclear norm, over any real closed field.
     bessel             Bessel's inequality
     nuclear_le         2 |M|_* <= sum |x_c|^2 + |y_c|^2 whenever M = sum x_c y_c^T; so |M|_* is well defined
     singular_pair      a non-zero real matrix has a pair of singular vectors: those that maximise a^T E b
     real_svd           and so a real decomposition, with at most min(#rows, #columns) terms
     nuclear_value      Theorem 11, for any layer with one tap that a transform diagonalises *)
From mathcomp Require Import all_ssreflect ssralg ssrnum complex ring.
From Convcost Require Import Definitions ClosedForms Compat Atoms Sums Extremum Networks Complex Fourier Spectrum.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Nuclear.
Variable F : rcfType.

Lemma bessel n (I : finType) (a : 'I_n -> I -> F[i]) x : orthonormal a -> csqnorm (fun j => cdot x (a j)) <= csqnorm x.
Proof.
move=> ortho; set y := fun j => _; pose p := times (fun r j => a j r) y.
have py : csqnorm (fun r => conj (p r)) = csqnorm y.
  rewrite [LHS](eq_bigr _ (fun r _ => abs2_conj (p r))); apply: cplx_inj.
  by rewrite -/(csqnorm p) !csqnorm_cdot isometry_cdot.
have xp : cdot x p = cplx (csqnorm y).
  rewrite csqnorm_cdot /cdot; under eq_bigr do rewrite conj_sum mulr_sumr.
  by rewrite exchange_big; apply: eq_bigr => j _; rewrite mulr_suml; apply: eq_bigr => r _; rewrite conjM mulrA.
rewrite -(lerD2r (csqnorm y)) -mulr2n -mulr_natl -{2}py -[csqnorm y]/(re (cplx _)) -xp re_sum mulr_sumr -big_split.
by apply: ler_sum => r _; apply: re_mul_le.
Qed.

Lemma orthonormal_unit n (I : finType) (a : 'I_n -> I -> F[i]) j : orthonormal a -> csqnorm (a j) = 1.
Proof. by move=> ortho; apply: cplx_inj; rewrite csqnorm_cdot ortho eqxx. Qed.

Lemma orthonormal_size n (I : finType) (a : 'I_n -> I -> F[i]) : orthonormal a -> (n <= #|I|)%N.
Proof.
move=> ortho; rewrite -(ler_nat F) -[n in n%:R]card_ord -!sumr_const.
rewrite -(eq_bigr _ (fun j _ => orthonormal_unit j ortho)) exchange_big; apply: ler_sum => r _.
have := bessel (fun t => (r == t)%:R) ortho; congr (_ <= _).
  by apply: eq_bigr => j _; rewrite /cdot sum_kronecker abs2_conj.
by apply: cplx_inj; rewrite csqnorm_cdot /cdot sum_kronecker eqxx conj_nat.
Qed.

Variables I J : finType.

Lemma nuclear_le (C : finType) (M : I -> J -> F[i]) v (x : C -> I -> F[i]) y :
  nuclear_norm M v -> (forall r d, M r d = \sum_c x c r * y c d) -> 2%:R * v <= \sum_c (csqnorm (x c) + csqnorm (y c)).
Proof.
case=> n [s [a [b [oa ob _ Msab ->]]]] Mxy.
have entry (T : finType) (p : T -> I -> F[i]) q j : (forall r d, M r d = \sum_t p t r * q t d) ->
    \sum_r \sum_d M r d * (conj (a j r) * conj (b j d)) = \sum_t cdot (p t) (a j) * cdot (q t) (b j).
  move=> E; under [RHS]eq_bigr do rewrite mul_sums.
  rewrite [RHS]exchange_big; apply: eq_bigr => r _; rewrite [RHS]exchange_big; apply: eq_bigr => d _.
  by rewrite E mulr_suml; apply: eq_bigr => t _; rewrite mulrACA.
have sE j : s j = re (\sum_c cdot (x c) (a j) * cdot (y c) (b j)).
  rewrite -entry // (entry _ _ _ j Msab) (eq_bigr (fun l => (j == l)%:R * cdot (fun r => cplx (s l) * a l r) (a j))).
    by rewrite sum_kronecker /cdot; under eq_bigr do rewrite -mulrA; rewrite -mulr_sumr [\sum_r _]oa eqxx mulr1.
  by move=> l _; rewrite ob eq_sym mulrC.
apply: le_trans (ler_sum _ (fun c _ => lerD (bessel (x c) oa) (bessel (y c) ob))).
under [X in _ <= X]eq_bigr do rewrite -big_split.
rewrite exchange_big mulr_sumr; apply: ler_sum => j _; rewrite sE re_sum mulr_sumr.
by apply: ler_sum => c _; apply: re_mul_le.
Qed.

Lemma nuclear_unique (M : I -> J -> F[i]) v v' : nuclear_norm M v -> nuclear_norm M v' -> v = v'.
Proof.
suff le t t' : nuclear_norm M t -> nuclear_norm M t' -> t <= t' by move=> Mv Mv'; apply: le_anti; rewrite !le.
move=> Mt [n [s [a [b [oa ob s0 E ->]]]]]; rewrite -(@ler_pM2l _ 2%:R) ?ltr0n //; pose q j := cplx (Num.sqrt (s j)).
apply: le_trans (@nuclear_le _ _ _ (fun j r => q j * a j r) (fun j d => q j * b j d) Mt _) _ => [r d|].
  by rewrite E; apply: eq_bigr => j _; rewrite mulrACA -cplxM -expr2 sqr_sqrtr // mulrA.
rewrite mulr_sumr; apply: ler_sum => j _.
by rewrite !csqnormZ !orthonormal_unit // abs2_cplx sqr_sqrtr // mulr1 mulr_natl mulr2n.
Qed.

(** * Existence *)

Lemma best_direction (T : finType) (a y : T -> F) : sqnorm a = 1 -> 0 < dot a y ->
  (forall x, sqnorm x = 1 -> dot x y <= dot a y) -> forall t, y t = dot a y * a t.
Proof.
move=> a1 s0 best t; apply/eqP; rewrite -subr_eq0; apply/eqP; move: t; apply: sqnorm_le0.
have y0 : 0 < norm2 y by apply: lt_le_trans s0 _; have := dot_le a y; rewrite {1}/norm2 a1 sqrtr1 mul1r.
have := best (fun t => (norm2 y)^-1 * y t); rewrite sqnormZ dotZ dotxx -sqr_norm2 -exprMn mulVf ?lt0r_neq0 // expr1n.
rewrite expr2 mulKf ?lt0r_neq0 // => /(_ erefl) le; rewrite sqnormB sqnormZ a1 [dot y _]dotC dotZ -sqr_norm2 mulr1.
by rewrite subr_le0 mulr_natl mulr2n -expr2 lerD2r !expr2 ler_pM // ltW.
Qed.

Definition singular (E : I -> J -> F) s a b :=
  (forall r, dot (E r) b = s * a r) /\ forall d, dot (E^~ d) a = s * b d.

Lemma bilinear_swap (E : I -> J -> F) a b : dot a (fun r => dot (E r) b) = dot b (fun d => dot (E^~ d) a).
Proof.
rewrite /dot; under eq_bigr do rewrite mulr_sumr.
by rewrite exchange_big; apply: eq_bigr => d _; rewrite mulr_sumr; apply: eq_bigr => r _; ring_atoms.
Qed.

Lemma singular_pair (E : I -> J -> F) r0 d0 : E r0 d0 != 0 ->
  exists s a b, [/\ 0 < s, sqnorm a = 1, sqnorm b = 1 & singular E s a b].
Proof.
move=> E0; pose f a b := dot a (fun r => dot (E r) b).
have unit (T : finType) (t : T) : sqnorm (fun u => (t == u)%:R) = 1 :> F.
  by rewrite -dotxx /dot sum_kronecker eqxx.
pose a0 r := Num.sg (E r0 d0) * (r0 == r)%:R; pose b0 d : F := (d0 == d)%:R.
have a01 : sqnorm a0 = 1 by rewrite sqnormZ unit mulr1 sqr_sg E0.
have f0 : 0 < f a0 b0 by rewrite /f dotZ {1}/dot sum_kronecker dotC /dot sum_kronecker -normrEsg normr_gt0.
pose join a b (t : I + J) : F := match t with inl r => a r | inr d => b d end.
pose G (side : bool) (x : I + J -> F) := if side then sqnorm (fun r => x (inl r)) else sqnorm (fun d => x (inr d)).
have sphere a b : sqnorm a = 1 -> sqnorm b = 1 -> sqnorm (join a b) <= 1 + 1 /\ forall side, G side (join a b) = 1.
  by move=> a1 b1; split=> [|[]] //; rewrite /sqnorm big_sumType -{1}a1 -b1.
have [[]|||x [[_ x1] best]] := @polynomial_minimum _ _ (1 + 1) _ G (fun _ => 1)
    (fun x => - f (fun r => x (inl r)) (fun d => x (inr d))); try by rewrite /G /f /sqnorm /dot; polynomial.
  by exists (join a0 b0); apply: sphere => //; apply: unit.
move: (x1 true) (x1 false) best => /=; move: (fun r => x (inl r)) (fun d => x (inr d)) => a b a1 b1 best.
have {}best a' b' : sqnorm a' = 1 -> sqnorm b' = 1 -> f a' b' <= f a b.
  by move=> a'1 b'1; rewrite -lerN2; apply: (best (join a' b')); apply: sphere.
have s0 : 0 < f a b by apply: lt_le_trans f0 (best _ _ a01 (unit _ _)).
exists (f a b), a, b; split=> //; split; first by apply: best_direction => // a' a'1; apply: best.
by rewrite /f bilinear_swap; apply: best_direction => // [|b' b'1]; rewrite -!bilinear_swap //; apply: best.
Qed.

Definition real_orthonormal n (T : finType) (a : 'I_n -> T -> F) := forall j l, dot (a j) (a l) = (j == l)%:R.

Lemma orthonormal_cplx n (T : finType) (a : 'I_n -> T -> F) :
  real_orthonormal a -> orthonormal (fun j t => cplx (a j t)).
Proof. by move=> ortho j l; rewrite -cplx_nat -ortho cplx_sum; apply: eq_bigr => t _; rewrite conj_cplx cplxM. Qed.

Definition extend (T : Type) n (x : T) (f : 'I_n -> T) (j : 'I_n.+1) : T := oapp f x (unlift ord0 j).

Lemma extend_orthonormal n (T : finType) x (a : 'I_n -> T -> F) :
  real_orthonormal a -> sqnorm x = 1 -> (forall j, dot (a j) x = 0) -> real_orthonormal (extend x a).
Proof.
move=> ortho x1 ax j l; rewrite /extend; case: (unliftP ord0 j) => [j'|] ->; case: (unliftP ord0 l) => [l'|] -> /=.
- by rewrite ortho (inj_eq (@lift_inj _ _)).
- exact: ax.
- by rewrite dotC ax.
- by rewrite dotxx.
Qed.

Variable W : I -> J -> F.

Definition remainder n (s : 'I_n -> F) a b r d := W r d - \sum_j s j * a j r * b j d.

(* The first n terms of a decomposition: what remains of W is orthogonal to them on both sides. *)
Definition partial_svd n (s : 'I_n -> F) a b := [/\ real_orthonormal a, real_orthonormal b, forall j, 0 <= s j
  & forall j, singular (remainder s a b) 0 (a j) (b j)].

Lemma svd_step n (s : 'I_n -> F) a b r0 d0 : partial_svd s a b -> remainder s a b r0 d0 != 0 ->
  exists (s' : 'I_n.+1 -> F) a' b', partial_svd s' a' b'.
Proof.
case=> oa ob s0 null /singular_pair[t [x [y [t0 x1 y1 [Ey Ex]]]]]; set E := remainder s a b in null Ey Ex.
have ax j : dot (a j) x = 0.
  apply: (mulfI (lt0r_neq0 t0)); rewrite dotC -dotZ dotC -(eq_dot (frefl _) Ey) bilinear_swap mulr0.
  by apply: big1 => d _; rewrite (null j).2 mul0r mulr0.
have bx j : dot (b j) y = 0.
  apply: (mulfI (lt0r_neq0 t0)); rewrite dotC -dotZ dotC -(eq_dot (frefl _) Ex) -bilinear_swap mulr0.
  by apply: big1 => r _; rewrite (null j).1 mul0r mulr0.
exists (extend t s), (extend x a), (extend y b); split=> [||j|j]; try exact: extend_orthonormal.
  by rewrite /extend; case: unlift => //=; apply: ltW.
set E' := remainder _ _ _; have EE' r d : E' r d = E r d - t * x r * y d.
  rewrite /E' /remainder big_ord_recl /extend unlift_none opprD addrA addrAC.
  by congr (_ - _ - _); apply: eq_bigr => l _; rewrite liftK.
have rows r u : dot (E' r) u = dot (E r) u - t * x r * dot y u.
  by rewrite mulr_sumr -sumrB; apply: eq_bigr => d _; rewrite EE'; ring_atoms.
have cols d u : dot (E'^~ d) u = dot (E^~ d) u - t * y d * dot x u.
  by rewrite mulr_sumr -sumrB; apply: eq_bigr => r _; rewrite EE'; ring_atoms.
split=> [r|d]; rewrite ?rows ?cols mul0r /extend; case: unlift => [l|] /=.
- by rewrite (null l).1 dotC bx mulr0 mul0r subrr.
- by rewrite Ey dotxx y1 mulr1 subrr.
- by rewrite (null l).2 dotC ax mulr0 mul0r subrr.
- by rewrite Ex dotxx x1 mulr1 subrr.
Qed.

Lemma real_svd : exists n (s : 'I_n -> F) a b,
  [/\ real_orthonormal a, real_orthonormal b, forall j, 0 <= s j & forall r d, W r d = \sum_j s j * a j r * b j d].
Proof.
set goal := exists _, _; suff /(_ #|I|.+1)[//|[s [a [b [/orthonormal_cplx/orthonormal_size]]]]] :
    forall n, goal \/ exists (s : 'I_n -> F) a b, partial_svd s a b by rewrite ltnn.
elim=> [|n [|[s [a [b svd]]]]]; [|by left|].
  by right; exists (fun _ => 0), (fun _ _ => 0), (fun _ _ => 0); split; case.
case: (pickP (fun p => remainder s a b p.1 p.2 != 0)) => [p /(svd_step svd)|done]; first by right.
left; exists n, s, a, b; case: svd => oa ob s0 _; split=> // r d.
by apply/eqP; rewrite -subr_eq0; apply/negbFE/(done (r, d)).
Qed.
End Nuclear.

Lemma nuclear_value (F : rcfType) (pixel tap : finType) (A : architecture pixel tap pixel) FD FK n R
    (W : 'I_R -> pixel -> F) : fourier_pair A FD FK n -> #|tap| = 1%N ->
  exists v, [/\ nuclear_norm (fun r d => cplx (W r d)) v, nuclear_norm (fun r => transform FD (W r)) v,
                sdp_value A W (2%:R * sqrtn #|pixel| * v)
              & forall C, (minn R #|pixel| <= C)%N -> least_cost A C W (2%:R * sqrtn #|pixel| * v)].
Proof.
move=> pair K1; have [m [s [a [b [oa ob s0 E]]]]] := real_svd W; set v := \sum_j s j; exists v.
have [oa' ob'] := (orthonormal_cplx oa, orthonormal_cplx ob); set S := sqrtn _.
have S0 : 0 < S by apply/sqrtn_gt0/(dft_pixels pair).
have spectral : nuclear_norm (fun r => transform FD (W r)) v.
  exists m, s, (fun j r => cplx (a j r)), (fun j => transform FD (b j)); split=> // [j l|r f].
    by rewrite (plancherel pair) ob cplx_nat.
  by rewrite (eq_transform _ (E r)) transform_sum; apply: eq_bigr => j _; rewrite transformZ cplxM.
have [U [V [UVW Uv]]] : exists (U : 'I_m -> _) V, realises A U V W /\ cost U V = 2%:R * S * v.
  pose q j := Num.sqrt (s j); have weigh (T : finType) (x : 'I_m -> T -> F) :
      real_orthonormal x -> \sum_j sqnorm (fun t => q j * x j t) = v.
    by move=> ortho; apply: eq_bigr => j _; rewrite sqnormZ -dotxx ortho eqxx mulr1 sqr_sqrtr.
  have := @factor_network _ _ _ _ _ _ _ pair _ _ (fun j r => q j * a j r) (fun j d => q j * b j d) W.
  rewrite K1 !weigh // -expr2 sqr_sqrtr ?sumr_ge0 //; apply=> // r d.
  by rewrite E; apply: eq_bigr => j _; rewrite mulrACA -expr2 sqr_sqrtr // mulrA.
have val : sdp_value A W (2%:R * S * v).
  have [t val] := sdp_value_exists UVW; rewrite -(@le_anti _ _ t (_ * _)) // -{1}Uv (sdp_le_cost val UVW) /=.
  have [C [U' [V' [/(realises_spectrum pair) UV'W <-]]]] := sdp_value_network val.
  have [k only] : exists k : tap, predT =1 pred1 k by have [k] := mem_card1 K1; exists k.
  pose q := Num.sqrt S; have q2 : q ^+ 2 = S by rewrite sqr_sqrtr ?ltW.
  rewrite mulrAC -ler_pdivlMr //; apply: le_trans (@nuclear_le _ _ _ _ _ _ (fun c r => cplx q^-1 * cplx (U' c r k))
    (fun c f => cplx q * (FK f k * transform FD (V' c) f)) spectral _) _ => [r f|].
    rewrite UV'W; apply: eq_bigr => c _; rewrite mulrACA -cplxM mulVf -1?sqrf_eq0 ?q2 ?lt0r_neq0 // mul1r.
    by rewrite {1}/transform /times (big_pred1 k) // mulrCA mulrA.
  rewrite /cost -big_split mulr_suml; apply: ler_sum => c _; rewrite /= mulrDl !csqnormZ !abs2_cplx exprVn q2.
  rewrite csqnorm_cplx mulrC (eq_bigr (fun r => U' c r k ^+ 2)) => [|r _]; last exact: big_pred1.
  rewrite lerD2l -(parseval pair) mulr_sumr mulr_suml; apply: ler_sum => f _.
  by rewrite abs2M (pair_flat pair) -(sqr_sqrtn F) -/S expr2 invfM -mulrA mulVKf ?lt0r_neq0 // mulrC.
split=> // [|C mC]; last first.
  apply: (sdp_least_cost val UVW); rewrite ?Uv // card_ord (leq_trans _ mC) // leq_min (orthonormal_size ob').
  by rewrite -[R]card_ord (orthonormal_size oa').
exists m, s, (fun j r => cplx (a j r)), (fun j d => cplx (b j d)); split=> // r d.
by rewrite E cplx_sum; apply: eq_bigr => j _; rewrite !cplxM.
Qed.
