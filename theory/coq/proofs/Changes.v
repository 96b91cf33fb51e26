(* Changes of variables.
     psd_rank_factor   a psd matrix of rank r is the Gram matrix of r vectors
   Statements proved: statements/Equivalences.v. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum poly matrix mxalgebra complex.
From Convcost Require Import Definitions Equivalences Compat Sums Gram Networks Duality Complex Fourier PrintedSdp.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Rank.
Variables (F : rcfType) (I : finType) (Z : I -> I -> F).

(* Each column of Z is a combination of the products of Z with rank Z vectors b. *)
Lemma column_basis : exists (b : 'I_(rank Z) -> I -> F) c, forall i j, Z i j = \sum_h dot (Z i) (b h) * c h j.
Proof.
rewrite /rank; set M := \matrix_(i, j) _; move: (col_base M) (row_base M) (mulmx_base M) => B0 C BC.
have : M = M *m (pinvmx M *m B0) *m C by rewrite (mulmxA M) -(mulmxA _ B0) BC mulmxKpV.
move: (pinvmx M *m B0) => B /matrixP MBC.
exists (fun h i => B (enum_rank i) h), (fun h j => C h (enum_rank j)) => i j.
have := MBC (enum_rank i) (enum_rank j); rewrite !mxE !enum_rankK => ->; apply: eq_bigr => h _.
rewrite mxE (reindex _ (onW_bij _ (@enum_rank_bij I))); congr (_ * _).
by apply: eq_bigr => k _; rewrite mxE !enum_rankK.
Qed.

Lemma psd_rank_factor : psd Z -> exists2 X, size X = rank Z & Z =2 gram X.
Proof.
move=> psdZ; have [b [c Zbc]] := column_basis; have [X [Z' [sizeX psdZ' ZX Z'b]]] := cholesky b psdZ.
exists X => [|i j]; first by rewrite sizeX card_ord.
pose k l := delta j l - \sum_h b h l * c h j.
have on_k (M : I -> I -> F) l : dot (M l) k = M l j - \sum_h dot (M l) (b h) * c h j.
  rewrite -(dot_delta j (M l)) [dot (delta j) _]dotC; under [X in _ - X]eq_bigr do rewrite mulr_suml.
  rewrite exchange_big -sumrB; apply: eq_bigr => m _; rewrite mulrBr mulr_sumr; congr (_ - _).
  by apply: eq_bigr => h _; rewrite mulrA.
have : bilinear (gram X) k k + bilinear Z' k k = 0.
  transitivity (bilinear Z k k); last by rewrite bilinearE; apply: big1 => l _; rewrite on_k -Zbc subrr mulr0.
  rewrite -big_split; apply: eq_bigr => l _; rewrite /= -big_split; apply: eq_bigr => m _.
  by rewrite ZX (mulrDr (k l) (gram X l m)) [RHS]mulrDl.
move/eqP; rewrite paddr_eq0 => [/andP[_ /eqP null]||]; [|exact: (psd_gram X).2|exact: psdZ'.2].
have := psd_cauchy_schwarz (delta i) k psdZ'; rewrite null mulr0 bilinearE dot_delta on_k big1 => [|h _]; last first.
  by have := Z'b h (delta i); rewrite bilinearE dot_delta => ->; rewrite mul0r.
by rewrite subr0 ZX le_eqVlt ltNge sqr_ge0 orbF sqrf_eq0 => /eqP->; rewrite addr0.
Qed.
End Rank.

Theorem eq_8_equivalent_proof : eq_8_equivalent.
Proof.
move=> F D K R C z W prim feasible; have printed := printed_feasibleE (circular_pair_any prim K) W.
have lifts Z : feasible Z <-> exists (U : 'I_C -> _) V, realises (circular D K) U V W /\ Z =2 lifted U V.
  split=> [[/printed sdp low]|[U [V [UVW ZUV]]]]; last first.
    split; first exact/printed/(feasible_lifted _ _ ZUV).1.
    by rewrite -[C]card_ord; apply: (rank_le_card (B := fun i c => stacked U V c i) (C := stacked U V)).
  have [X sizeX ZX] := psd_rank_factor sdp.1; rewrite -sizeX in low; have [U [V sums]] := list_network low.
  have ZUV : Z =2 lifted U V by move=> i j; rewrite ZX /gram -sums //; apply: quadratic_mul.
  by exists U, V; split=> //; apply/(feasible_lifted _ _ ZUV).1.
have traceE Z (U : 'I_C -> _) V (ZUV : Z =2 lifted U V) := (feasible_lifted (circular D K) W ZUV).2.
have lifted_feasible (U : 'I_C -> _) V : realises (circular D K) U V W -> feasible (lifted U V).
  by move=> UVW; apply/lifts; exists U, V.
split=> // v; split=> [[[U [V [/lifted_feasible UVW <-]]] least]|[[Z [/lifts[U [V [UVW /traceE->]]] <-]] least]].
  split=> [|Z /lifts[U' [V' [/least + /traceE->]]]] //.
  by exists (lifted U V); split=> //; apply: traceE.
by split=> [|U' V' /lifted_feasible/least]; [exists U, V | rewrite (traceE _ U' V')].
Qed.

Theorem dft_unitary_proof : dft_unitary.
Proof.
move=> F D z /fourier_dft dft; split=> [|x]; first exact: dft_rows.
by rewrite /cnorm2 times_csqnorm.
Qed.

Theorem regulariser_equivalence_proof : regulariser_equivalence.
Proof.
move=> F pixel tap position A R C L lambda extensional lambda0 of_weights below_networks below_predictors.
have objective U V W : realises A U V W -> of_weights U V = L (inner W) + lambda * cost U V.
  by move=> UVW; congr (_ + _); apply: extensional => X; rewrite output_predictor; apply: eq_inner.
have own (U : 'I_C -> 'I_R -> tap -> F) V : realises A U V (predictor A U V) by [].
have same t : below_networks t <-> below_predictors t.
  split=> [below W v [[U [V [/objective E <-]]] _]|below U V]; first by rewrite -E.
  have [v least] := least_cost_exists (own U V); apply: le_trans (below _ _ least) _.
  by rewrite (objective _ _ _ (own U V)) lerD2l ler_pM2l //; apply: least.2.
split=> // U V W; rewrite (objective _ _ _ (own U V)); split=> [below|[_ /same //]].
split; last exact/same; split=> [|U' V' /objective E]; first by exists U, V.
by have := below U' V'; rewrite E lerD2l ler_pM2l.
Qed.
