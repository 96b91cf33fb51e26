(* Chains of circular convolutions.
     gain          what the first l layers multiply the input's transform by, in each channel
     merged_layer  by Lemma 5, one kernel has the summed power spectrum of a layer's kernels
     gain_le       and by Cauchy-Schwarz, a chain of such kernels has at least the power of all the channels
   Statements proved: statements/Depth.v. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp poly complex.
From Convcost Require Import Definitions Depth Compat Atoms Sums Gram Complex Fourier Layer Tightness.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Chains.
Variables (F : rcfType) (D : nat) (z : F[i]).
Hypothesis prim : D.-primitive_root z.
Let dft := fourier_dft prim.

Lemma hat_pad K (u : 'I_K -> F) f : (K <= D)%N -> hat z D (pad D u) f = hat z D u f.
Proof.
move=> KD; rewrite /hat /transform /times; under eq_bigr do rewrite cplx_sum mulr_sumr.
rewrite (exchange_big_dep predT) //=; apply: eq_bigr => k _.
exact: (sum_nat_eq (widen_ord KD k) (fun d => fourier z D D f d * cplx (u k))).
Qed.

Lemma merged_layer K (J : finType) (U : J -> 'I_K -> F) : (0 < K <= D)%N ->
  exists u : 'I_K -> F, forall f, abs2 (hat z D u f) = \sum_j abs2 (hat z D (U j) f).
Proof.
case/andP=> K0 KD; have [u merged] := merge_filters K0 KD [seq U j | j <- enum J]; exists u => f.
have power (a : 'I_K -> F) : cplx (abs2 (hat z D a f)) = hat z D (star a (pad D a)) f.
  by rewrite convolution_theorem_proof // hat_pad // mulrC mul_conj.
apply: cplx_inj; rewrite cplx_sum power (eq_bigr _ (fun j _ => power (U j))) -transform_sum.
by apply: eq_transform => d; rewrite merged /total big_map big_enum.
Qed.

Section Gain.
Variables (K C : nat -> nat) (U : forall l, 'I_(C l.+1) -> 'I_(C l) -> 'I_(K l) -> F).

Fixpoint gain (f : 'I_D) l : 'I_(C l) -> F[i] :=
  match l with 0%N => fun _ => 1 | n.+1 => fun c => \sum_r conj (hat z D (@U n c r) f) * @gain f n r end.

Lemma hat_features (x : 'I_D -> F) f l (c : 'I_(C l)) :
  hat z D (@features F D K C U x l c) f = @gain f l c * hat z D x f.
Proof.
elim: l c => [|l IH] c /=; first by rewrite mul1r.
rewrite /hat (eq_transform _ (hidden_star _ _ c)) transform_sum mulr_suml; apply: eq_bigr => r _.
by rewrite [LHS]convolution_theorem_proof // IH mulrA.
Qed.

Lemma gain_mirror f g l (c : 'I_(C l)) : mirrors (fourier z D D) f g -> gain g c = conj (gain f c).
Proof.
move=> fg; elim: l c => [|l IH] c /=; first by rewrite (conj_nat F 1).
rewrite conj_sum; apply: eq_bigr => r _; rewrite IH conjM; congr (conj _ * _); rewrite conj_sum.
by apply: eq_bigr => k _; rewrite (pair_mirror (circular_pair_any prim (K l)) k fg) conjM conj_cplx.
Qed.

Lemma output_spectrum L (V : 'I_(C L) -> 'I_D -> F) x :
  cplx (deep_output L K C U V x) = \sum_f (\sum_c gain f c * conj (hat z D (V c) f)) * hat z D x f.
Proof.
under [RHS]eq_bigr do rewrite mulr_suml.
rewrite cplx_sum exchange_big; apply: eq_bigr => c _; rewrite dotC -(plancherel dft); apply: eq_bigr => f _.
by rewrite mulrAC -hat_features.
Qed.
End Gain.

Variables (L : nat) (K C : nat -> nat) (U : forall l, 'I_(C l.+1) -> 'I_(C l) -> 'I_(K l) -> F).
Hypotheses (KD : forall l, (l < L -> 0 < K l <= D)%N) (C0 : C 0 = 1%N).
Let one (l : nat) := 1%N.
Let merges (u : forall l, 'I_1 -> 'I_1 -> 'I_(K l) -> F) := forall l, (l < L)%N ->
  forall f, abs2 (hat z D (u l ord0 ord0) f) = \sum_c \sum_r abs2 (hat z D (@U l c r) f).

Lemma merged_chain : exists u, merges u.
Proof.
have merged l : exists u : {ffun 'I_(K l) -> F},
    (l < L)%N ==> [forall f, abs2 (hat z D u f) == \sum_c \sum_r abs2 (hat z D (@U l c r) f)].
  case: ltnP => [/KD/(merged_layer (fun cr => @U l cr.1 cr.2))[u power]|_]; last by exists [ffun => 0].
  by exists (finfun u); apply/forallP => f; rewrite pair_big /= -power /hat (eq_transform _ (ffunE u)).
exists (fun l _ _ => fun_of_fin (xchoose (merged l))) => l lL f.
by have /implyP/(_ lL)/forallP/(_ f)/eqP := xchooseP (merged l).
Qed.

Lemma gain_le u f l : merges u -> (l <= L)%N -> csqnorm (@gain K C U f l) <= abs2 (@gain K one u f l ord0).
Proof.
move=> merged; elim: l => [_|l IH lL] /=; first by rewrite /csqnorm sumr_const card_ord C0.
rewrite big_ord1 abs2M abs2_conj merged // mulr_suml; apply: ler_sum => c _; apply: le_trans (complex_cauchy _ _) _.
rewrite [X in X * _ <= _](eq_bigr _ (fun r _ => abs2_conj _)).
by apply: ler_wpM2l (IH (ltnW lL)); apply: csqnorm_ge0.
Qed.

Lemma narrow_network (V : 'I_(C L) -> 'I_D -> F) : exists u v,
  (forall x, deep_output L K one u v x = deep_output L K C U V x) /\ deep_cost L K one u v <= deep_cost L K C U V.
Proof.
have [u merged] := merged_chain; pose h f := @gain K one u f L ord0.
pose y f := \sum_c gain U f c * conj (hat z D (V c) f); pose power f := \sum_c abs2 (hat z D (V c) f).
have power0 f : 0 <= power f by apply: csqnorm_ge0.
have small f : abs2 (y f) <= abs2 (h f) * power f.
  apply: le_trans (complex_cauchy _ _) _; rewrite [X in _ * X <= _](eq_bigr _ (fun c _ => abs2_conj _)).
  exact: ler_wpM2r (power0 f) _ _ (gain_le f merged (leqnn L)).
have [v vE] : exists v : 'I_D -> F, forall f, hat z D v f = conj (y f / h f).
  eexists; apply: (real_spectrum dft) => f g fg; congr conj; rewrite conjM conjV conj_sum -(gain_mirror _ _ fg).
  by congr (_ / _); apply: eq_bigr => c _; rewrite (gain_mirror _ _ fg) /hat (transform_mirror _ fg) conjM.
exists u, (single v); split=> [x|].
  apply: cplx_inj; rewrite !output_spectrum; apply: eq_bigr => f _; rewrite big_ord1 vE conjK -/(h f) -/(y f).
  congr (_ * _); have [h0|h0] := eqVneq (h f) 0; last by rewrite mulrC divfK.
  by apply/esym/eqP; have := small f; rewrite h0 abs20 !mul0r -abs2_eq0 eq_le abs2_ge0 andbT.
apply: lerD.
  apply: ler_sum => l _; have /andP[_ fits] := KD (ltn_ord l).
  have norm (a : 'I_(K l) -> F) : sqnorm a = \sum_f abs2 (hat z D a f).
    by rewrite -csqnorm_cplx -(pair_csqnorm (circular_pair prim fits)).
  rewrite !big_ord1 norm (eq_bigr _ (fun f _ => merged _ (ltn_ord l) f)) exchange_big; apply: ler_sum => c _.
  by rewrite exchange_big; apply: ler_sum => r _; rewrite norm.
rewrite big_ord1 -(eq_bigr _ (fun c _ => parseval dft (V c))) exchange_big -(parseval dft); apply: ler_sum => f _.
rewrite [transform _ _ f]vE abs2_conj abs2M abs2V.
have [->|h0] := eqVneq (abs2 (h f)) 0; first by rewrite invr0 mulr0; apply: power0.
by rewrite ler_pdivrMr ?lt_def ?h0 ?abs2_ge0 // mulrC; apply: small.
Qed.
End Chains.

Theorem depth_one_channel_proof : depth_one_channel.
Proof. by move=> F D L K C U V /(primitive_root_exists F)[z prim] KD C0; apply: (narrow_network prim). Qed.
