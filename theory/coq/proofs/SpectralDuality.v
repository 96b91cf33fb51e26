(* Duality in the Fourier domain.
     dual_constraintE     the dual's constraint says that the stacked matrices B are a contraction
     objective_channels   2 Re <lambda, w^> is the sum over the channels of 2 Re <B v, u>
     dual_attained        the transform of a real dual optimum attains the SDP's value
     complementary        at an optimum, u = B v and v = B^* u in each channel
   Statements proved: those of statements/Kkt.v. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp poly complex ring.
From Convcost Require Import Definitions Kkt Compat Atoms Complex Fourier Sums Gram Networks Realising Duality.
From Convcost Require Import PrintedSdp Contractions.
Import Order.TTheory GRing.Theory Num.Theory.
Set Implicit Arguments.
Unset Strict Implicit.
Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Section SpectralDuality.
Variables (F : rcfType) (D K : nat) (z : F[i]).
Hypotheses (prim : D.-primitive_root z) (KD : (K <= D)%N).
Local Notation FD := (fourier z D D).
Local Notation FK := (fourier z D K).
Local Notation B := (Bmatrix z K).
Local Notation A := (circular D K).
Let pair := circular_pair prim KD.
Implicit Type lambda : 'I_D -> F[i].

Lemma times_B lambda y k : times (B lambda) y k = times (adjoint FK) (fun d => lambda d * inverse FD y d) k.
Proof.
rewrite /times; under eq_bigr do rewrite mulr_suml.
rewrite exchange_big; apply: eq_bigr => d _; rewrite !mulr_sumr; apply: eq_bigr => m _.
by rewrite (dft_sym pair m d) !mulrA.
Qed.

Lemma times_adjoint_B lambda x m :
  times (adjoint (B lambda)) x m = times FD (fun d => conj (lambda d) * times FK x d) m.
Proof.
rewrite /times /adjoint; under eq_bigr do rewrite conj_sum mulr_suml.
rewrite exchange_big; apply: eq_bigr => d _; rewrite !mulr_sumr; apply: eq_bigr => k _.
by rewrite (dft_sym pair m d) [conj (_ * conj _)]conjM [conj (_ * lambda d)]conjM !conjK; ring_atoms.
Qed.

Lemma inverse_real (v : 'I_D -> F) d : inverse FD (fun m => cplx (v m)) d = conj (hat z D v d).
Proof. by rewrite conj_sum; apply: eq_bigr => m _; rewrite (dft_sym pair m d) [RHS]conjM conj_cplx. Qed.

Lemma csqnorm_adjoint_B lambda x :
  csqnorm (times (adjoint (B lambda)) x) = \sum_d abs2 (times FK x d) * abs2 (lambda d).
Proof.
rewrite (eq_csqnorm (times_adjoint_B _ _)) (times_csqnorm pair).
by apply: eq_bigr => d _; rewrite abs2M abs2_conj mulrC.
Qed.

Definition stacked_B R (Xi : 'I_R -> 'I_D -> F[i]) (rk : 'I_R * 'I_K) := B (Xi rk.1) rk.2.

Lemma stacked_bound R (Xi : 'I_R -> 'I_D -> F[i]) rho :
  (forall d, cnorm2 (Xi^~ d) <= rho) -> spectral_le (stacked_B Xi) rho.
Proof.
move=> rows; have rho0 : 0 <= rho := le_trans (sqrtr_ge0 _) (rows (Ordinal (prim_order_gt0 prim))).
have /contraction_adjoint small : contraction FK by move=> x; rewrite (pair_csqnorm pair).
apply/(spectral_leE _ rho0) => y; rewrite -(eq_csqnorm (inverseK pair y)) (times_csqnorm pair) [leLHS]sum_pair.
apply: (@le_trans _ _ (\sum_r csqnorm (fun d => Xi r d * inverse FD y d))).
  by apply: ler_sum => r _; apply: le_trans (small _); rewrite -(eq_csqnorm (times_B _ _)).
rewrite exchange_big mulr_sumr; apply: ler_sum => d _; under eq_bigr do rewrite abs2M.
by rewrite -mulr_suml ler_wpM2r ?abs2_ge0 // -/(csqnorm _) -sqr_cnorm2 ler_sqr ?nnegrE ?sqrtr_ge0.
Qed.

Lemma dual_matrixE R (Xi : 'I_R -> 'I_D -> F[i]) i j :
  \sum_d \sum_r (cplx (re (Xi r d)) * A_real FD FK d r i j + cplx (im (Xi r d)) * A_img FD FK d r i j) =
  dilation (stacked_B Xi) i j.
Proof.
have parts (x q : F[i]) : cplx (re x) * q + cplx (im x) * (imaginary_unit * q) = x * q.
  by apply: complex_eq; rewrite ?(reD, imD, reZ, imZ) !(reM, imM) /=; ring.
have only s (g : 'I_R -> F[i]) : (forall r, s != r -> g r = 0) -> \sum_r g r = g s.
  by move=> g0; rewrite (bigD1 s) //= big1 ?addr0 // => r; rewrite eq_sym; apply: g0.
case: i j => [[s k]|m] [[s' k']|m']; try by apply: big1 => d _; apply: big1 => r _; rewrite !mulr0 addr0.
  apply: eq_bigr => d _; rewrite (only s) /A_real /A_img /= => [|r /negPf->]; last by rewrite !mulr0 addr0.
  by rewrite eqxx parts mulrCA mulrA.
rewrite [RHS]conj_sum; apply: eq_bigr => d _.
rewrite (only s') /A_real /A_img /= => [|r /negPf->]; last by rewrite !mulr0 addr0.
rewrite eqxx (_ : _ * conj (FD d m) = Xi s' d * Qmatrix FD FK d k' m); last by rewrite mulrCA mulrA.
by rewrite -(parts (Xi s' d)) conjD !(conjM (cplx _)) !conj_cplx.
Qed.

Lemma dual_constraintE R (Xi : 'I_R -> 'I_D -> F[i]) : dual_constraint z K Xi <-> contraction (stacked_B Xi).
Proof.
apply: iff_trans (iff_sym (contraction_dilation _)).
by split=> H x; apply: le_trans (H x); rewrite le_eqVlt; apply/predU1l; congr re;
  apply: eq_cdot => // i; apply: eq_bigr => j _; rewrite dual_matrixE.
Qed.

Lemma csqnorm_stacked1 lambda y : csqnorm (times (stacked_B (single lambda)) y) = csqnorm (times (B lambda) y).
Proof. by rewrite [LHS]sum_pair big_ord1. Qed.

Lemma dual_constraint1 lambda : dual_constraint z K (single lambda) <-> contraction (B lambda).
Proof. by apply: iff_trans (dual_constraintE _) _; split=> H y; move: (H y); rewrite csqnorm_stacked1. Qed.

Lemma B_bound lambda rho : (forall d, abs (lambda d) <= rho) -> spectral_le (B lambda) rho.
Proof.
move=> le y; rewrite {1}/cnorm2 -csqnorm_stacked1; apply: stacked_bound => d.
by rewrite /cnorm2 /csqnorm big_ord1; apply: le.
Qed.

Variable w : 'I_D -> F.

Section Network.
Variables (L : nat) (U : 'I_L -> 'I_K -> F) (V : 'I_L -> 'I_D -> F).
Local Notation U1 := (fun l => single (U l)).
Let u l k := cplx (U l k).
Let v l m := cplx (V l m).

Lemma cost_channels : cost U1 V = \sum_l (csqnorm (u l) + csqnorm (v l)).
Proof. by rewrite /cost -big_split; apply: eq_bigr => l _; rewrite big_ord1 !csqnorm_cplx. Qed.

Lemma primal_optimalE : primal_optimal z w U V <-> realises A U1 V (single w) /\ sdp_value A (single w) (cost U1 V).
Proof.
have [UV <-] := feasible_lifted A (single w) (fun i j => erefl (lifted U1 V i j)).
by split=> [[/(printed_feasibleE pair)/UV ? /(printed_valueE pair)]
          |[/UV/(printed_feasibleE pair) ? /(printed_valueE pair)]].
Qed.

Hypothesis UV : realises A U1 V (single w).

Lemma hat_channels d : hat z D w d = \sum_l hat z D (U l) d * hat z D (V l) d.
Proof. by have /(realises_spectrum pair)/(_ ord0 d) := UV. Qed.

Lemma objective_channels lambda : dual_objective z w lambda = \sum_l 2%:R * re (cdot (times (B lambda) (v l)) (u l)).
Proof.
rewrite -mulr_sumr -re_sum; congr (_ * re _).
rewrite {1}/cdot; under eq_bigr do rewrite hat_channels conj_sum mulr_sumr.
rewrite exchange_big; apply: eq_bigr => l _; rewrite (eq_cdot (times_B _ _) (frefl _)) times_adjoint.
apply: eq_bigr => d _; rewrite inverse_real conjM [conj _ * _]mulrC mulrA; congr (_ * conj _).
by apply: eq_bigr => k _; rewrite /adjoint conjK.
Qed.

Lemma objective_le_cost lambda : contraction (B lambda) -> dual_objective z w lambda <= cost U1 V.
Proof. by move=> /contraction_pairing H; rewrite objective_channels cost_channels ler_sum. Qed.

Lemma complementary lambda : contraction (B lambda) -> cost U1 V <= dual_objective z w lambda ->
  forall l, u l =1 times (B lambda) (v l) /\ v l =1 times (adjoint (B lambda)) (u l).
Proof.
move=> small; rewrite objective_channels cost_channels -subr_le0 -sumrB => le l.
have {}le : csqnorm (u l) + csqnorm (v l) <= 2%:R * re (cdot (times (B lambda) (v l)) (u l)).
  rewrite -subr_le0; apply: le_trans le; rewrite (bigD1 l) //= lerDl sumr_ge0 // => l' _.
  by rewrite subr_ge0; have /contraction_pairing := small; apply.
split; apply: contraction_tight => //; first exact: (contraction_adjoint _).1.
by rewrite addrC re_cdotC -times_adjoint.
Qed.
End Network.

Lemma value_network s : sdp_value A (single w) s ->
  exists L (U : 'I_L -> 'I_K -> F) V,
    realises A (fun l => single (U l)) V (single w) /\ cost (fun l => single (U l)) V = s.
Proof.
move=> /sdp_value_network[L [U [V [UV <-]]]]; exists L, (U^~ ord0), V; split=> [r d|]; first exact: (UV ord0).
by congr (_ + _); apply: eq_bigr => l _; rewrite !big_ord1.
Qed.

Lemma objective_le s lambda : sdp_value A (single w) s -> contraction (B lambda) -> dual_objective z w lambda <= s.
Proof. by move=> /value_network[L [U [V [UV <-]]]]; apply: objective_le_cost. Qed.

Lemma B_real (y : 'I_D -> F) k m : B (hat z D y) k m = cplx (patch_matrix A (single y) m (ord0, k)).
Proof.
transitivity (\sum_d conj (conj (Qmatrix FD FK d k m)) * hat z D y d).
  by apply: eq_bigr => d _; rewrite conjK mulrAC.
under eq_bigr do rewrite (conj_Qmatrix pair) conjM conj_cplx conj_sum -mulrA mulr_suml.
rewrite -mulr_sumr exchange_big [RHS]cplxM cplx_sum; congr (_ * _); apply: eq_bigr => e _.
exact: (timesK pair (fun j => cplx (y j))).
Qed.

Hypothesis K0 : (0 < K)%N.

Lemma dual_attained s :
  sdp_value A (single w) s -> exists2 lambda, contraction (B lambda) & dual_objective z w lambda = s.
Proof.
move=> /(strong_duality (covers_circular K0))[y dy <-]; exists (hat z D (y ord0)); last first.
  by rewrite /dual_objective (plancherel pair) /inner big_ord1.
apply/contraction_adjoint/(@contraction_real _ _ _ _ (fun m k => patch_matrix A y m (ord0, k))) => [m k|u].
  by rewrite /adjoint B_real conj_cplx.
have := dy (single u); rewrite big_ord1; congr (_ <= _); apply: eq_sqnorm => m.
by rewrite patchesE [LHS]sum_pair big_ord1.
Qed.

Lemma dual_optimalE s lambda : sdp_value A (single w) s ->
  dual_optimal z K w lambda <-> contraction (B lambda) /\ s <= dual_objective z w lambda.
Proof.
move=> ws; split=> [[/dual_constraint1 small top]|[/dual_constraint1 ok top]]; split=> //.
  by have [mu /dual_constraint1/top le <-] := dual_attained ws.
by move=> mu /dual_constraint1/(objective_le ws)/le_trans; apply.
Qed.

Lemma optimal_channels L (U : 'I_L -> 'I_K -> F) V lambda : primal_optimal z w U V -> dual_optimal z K w lambda ->
  forall l, (forall k, cplx (U l k) = times (B lambda) (fun m => cplx (V l m)) k) /\
            forall d, hat z D (V l) d = lambda d * conj (hat z D (U l) d).
Proof.
move=> /primal_optimalE[UV ws] /(dual_optimalE _ ws)[small top] l; have [uE vE] := complementary UV small top l.
split=> // d; rewrite -[LHS]conjK -inverse_real -[lambda d]conjK -conjM; congr conj.
rewrite -[RHS](timesK pair (fun d => conj (lambda d) * hat z D (U l) d)); apply: eq_bigr => m _.
by rewrite vE times_adjoint_B.
Qed.
End SpectralDuality.

Theorem optima_exist_proof : optima_exist.
Proof.
move=> F D K z w prim /andP[K0 KD]; have [s ws] := covers_sdp_value (single w) (@covers_circular D _ K0).
have [L [U [V [UV UVs]]]] := value_network ws; have [lambda small top] := dual_attained prim KD K0 ws.
exists L, U, V, lambda; split; first by apply/(primal_optimalE prim KD); rewrite UVs.
by apply/(dual_optimalE prim KD K0 _ ws); rewrite top.
Qed.

Theorem proposition_16_proof : proposition_16.
Proof.
move=> F D K z w prim /andP[K0 KD]; have [s ws] := covers_sdp_value (single w) (@covers_circular D _ K0); split.
  exists s; split; first exact/(printed_valueE (circular_pair prim KD)).
  split=> [|lambda /spectral_le1]; last exact: objective_le.
  by have [lambda /spectral_le1 ? ?] := dual_attained prim KD K0 ws; exists lambda.
have half : 0 <= 2%:R^-1 :> F by rewrite invr_ge0 ler0n.
exists 2%:R^-1; first by rewrite invf_lt1 ?ltr0n ?ltr1n.
apply: B_bound => // d; case: ifP => _; last by rewrite (abs_cplx 0) normr0.
by rewrite -cplx_nat -cplxV abs_cplx ger0_norm.
Qed.

Theorem eq_22_proof : eq_22.
Proof.
move=> F D K z w prim /andP[K0 KD] feasible; have [s ws] := covers_sdp_value (single w) (@covers_circular D _ K0).
exists s; split; first exact/(printed_valueE (circular_pair prim KD)).
have feasibleE lambda : feasible lambda <-> contraction (Bmatrix z K lambda).
  apply: iff_sym; apply: iff_trans (contraction_adjoint _) _; apply: iff_trans (contraction_unit _) _.
  by split=> H x /H; rewrite csqnorm_adjoint_B.
have bound lambda : feasible lambda -> s >= 2%:R * \sum_d abs (lambda d) * abs (hat z D w d).
  pose mu d := cplx (abs (lambda d) / abs (hat z D w d)) * hat z D w d.
  move=> ok; have /feasibleE/(objective_le prim KD ws) : feasible mu.
    move=> x /ok; apply: le_trans; apply: ler_sum => d _; rewrite ler_wpM2l ?abs2_ge0 //.
    rewrite abs2M abs2_cplx expr_div_n !sqr_abs.
    by have [->|w0] := eqVneq (abs2 (hat z D w d)) 0; rewrite ?mulr0 ?abs2_ge0 // divfK.
  congr (_ * _ <= _); rewrite re_sum; apply: eq_bigr => d _; rewrite -mulrA reZ mul_conj /= -sqr_abs.
  by have [->|w0] := eqVneq (abs (hat z D w d)) 0; rewrite expr2 ?mulr0 // mulrA divfK.
split=> //; have [lambda /feasibleE ok top] := dual_attained prim KD K0 ws; exists lambda; split=> //.
apply/le_anti; rewrite bound // -top ler_wpM2l ?ler0n // re_sum ler_sum // => d _.
by rewrite (le_trans (re_le_abs _)) // absM abs_conj.
Qed.

Theorem kkt_1_proof : kkt_1.
Proof.
by move=> F D K L z w U V prim /andP[_ KD] /(primal_optimalE prim KD)[UV _] d; rewrite (hat_channels prim KD UV).
Qed.

Theorem kkt_2_proof : kkt_2.
Proof.
move=> F D K z w lambda prim /andP[_ KD] B; split=> [[/dual_constraint1/spectral_le1]//||].
  exact: iff_trans (spectral_le1 _) (contraction_dilation _).
exact: iff_trans (spectral_le1 _) (iff_sym (dual_constraint1 _ _ _)).
Qed.

Theorem kkt_3_proof : kkt_3.
Proof. by move=> F D K L z w U V lambda prim /andP[K0 KD] UV /(optimal_channels prim KD K0 UV) H l; case: (H l). Qed.

Theorem kkt_4_proof : kkt_4.
Proof.
move=> F D K L z w U V lambda prim /andP[K0 KD] UV /(optimal_channels prim KD K0 UV) H l; apply: eq_times => k.
by rewrite (H l).1 times_B //; apply: eq_bigr => e _; rewrite (inverse_real prim KD) mulrA.
Qed.

Theorem conv_reduction_proof : conv_reduction.
Proof.
move=> F D K L z w U V lambda u prim /andP[K0 KD] opt dual power; have pair := circular_pair prim KD.
have VE l := (optimal_channels prim KD K0 opt dual l).2; have /(primal_optimalE prim KD)[UV ws] := opt.
have wE d : hat z D w d = hat z D u d * (lambda d * conj (hat z D u d)).
  rewrite (hat_channels prim KD UV) mulrCA mul_conj power cplx_sum mulr_sumr.
  by apply: eq_bigr => l _; rewrite VE mulrCA mul_conj.
have ratio d : lambda d * conj (hat z D u d) = hat z D w d / hat z D u d.
  by rewrite wE; have [->|u0] := eqVneq (hat z D u d) 0; rewrite ?conj0 ?mulr0 ?mul0r // mulrAC mulfV // mul1r.
have [v vE] : exists v : 'I_D -> F, forall d, hat z D v d = lambda d * conj (hat z D u d).
  eexists; apply: (real_spectrum pair) => f g fg; rewrite !ratio conjM conjV -(transform_mirror _ fg).
  by congr (_ / _); rewrite conj_sum; apply: eq_bigr => k _; rewrite (pair_mirror pair _ fg) [RHS]conjM conj_cplx.
have uv : realises (circular D K) (single (single u)) (single v) (single w).
  by apply/(realises_spectrum pair) => r d; rewrite big_ord1 [LHS]wE -vE.
have same : sqnorm u + sqnorm v = cost (fun l => single (U l)) V.
  have norm (a : 'I_K -> F) : sqnorm a = csqnorm (hat z D a) by rewrite (pair_csqnorm pair) // csqnorm_cplx.
  congr (_ + _).
    under [RHS]eq_bigr do rewrite big_ord1 norm.
    by rewrite norm [RHS]exchange_big; apply: eq_bigr => d _; apply: power.
  under [RHS]eq_bigr do rewrite -(parseval pair).
  rewrite -(parseval pair) [RHS]exchange_big; apply: eq_bigr => d _; rewrite [transform _ _ _]vE abs2M abs2_conj.
  by rewrite power mulr_sumr; apply: eq_bigr => l _; rewrite [transform _ _ _]VE abs2M abs2_conj.
exists v; split=> //; apply/(primal_optimalE prim KD); split=> //.
by rewrite /cost !big_ord1 same.
Qed.

Theorem d4_dual_claim_proof : d4_dual_claim.
Proof.
move=> F D K R z Xi rho prim KD rows; split=> [|rho1]; first exact: stacked_bound.
by apply/dual_constraintE/spectral_le1/stacked_bound => // d; apply: le_trans rho1.
Qed.
