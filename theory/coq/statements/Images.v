(* Footnote 3 extends every result to images. These do not extend: each fails with a 2 x 2 kernel. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Convcost Require Import Definitions ClosedForms.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

Section Images.
Variable F : rcfType.

(* The n x n image with these rows. *)
Definition picture (n : nat) (rows : seq (seq F)) (d : 'I_n * 'I_n) : F := (nth [::] rows d.1)`_d.2.
Arguments picture : clear implicits.

Definition cross := picture 3 [:: [:: 0; 1; 0]; [:: 1; 0; 1]; [:: 0; 1; 0]].

(* a star a, for a K x K kernel on D x D pixels: the first layer with the kernel a, on a padded with zeros. *)
Definition self_star2 (D K : nat) (a : 'I_K * 'I_K -> F) : 'I_D * 'I_D -> F :=
  let image (d : 'I_D * 'I_D) := \sum_(k : 'I_K * 'I_K | (d.1 == k.1 :> nat) && (d.2 == k.2 :> nat)) a k in
  hidden (circular2 D D K K) (single (single a)) (single image) ord0.
End Images.
Arguments picture {F} n rows d.
Arguments self_star2 {F} D {K} a _.

(* Lemma 5 fails: on 3 x 3 pixels no kernel c has c star c = a star a + b star b. *)
Definition lemma_5_2d_fails : Prop := forall (F : rcfType),
  let a := picture 2 [:: [:: 1; 1]; [:: 0; 0]] in let b := picture 2 [:: [:: 1; 0]; [:: 1; 0]] in
  ~ exists c : 'I_2 * 'I_2 -> F, forall d, self_star2 3 c d = self_star2 3 a d + self_star2 3 b d.

(* Theorem 4 fails: the cross costs 8 sqrt 2 with one channel, but 32 / 3, the SDP's value, with two or more. *)
Definition theorem_4_2d_fails : Prop := forall (F : rcfType), let A := circular2 3 3 2 2 in let w := single (cross F) in
  let one : F := 8%:R * sqrtn 2 in let two : F := 32%:R / 3%:R in
  [/\ least_cost A 1 w one, sdp_value A w two, forall C, (2 <= C)%N -> least_cost A C w two & two < one].

(* Corollary 6 fails: R_{K,1} breaks the triangle inequality. *)
Definition corollary_6_2d_fails : Prop := forall (F : rcfType),
  let N (w : 'I_3 * 'I_3 -> F) v := least_cost (circular2 3 3 2 2) 1 (single w) v in
  exists w1 w2 v1 v2 v, [/\ N w1 v1, N w2 v2, N (fun d => w1 d + w2 d) v & v1 + v2 < v].

(* Conjecture 10 fails: C >= R channels can cost more than the SDP's value. *)
Definition conjecture_10_2d_fails : Prop := forall (F : rcfType), let A := circular2 3 3 2 2 in
  exists R C (W : 'I_R -> 'I_3 * 'I_3 -> F) v s, [/\ (R <= C)%N, least_cost A C W v, sdp_value A W s & s < v].

(* Lemma 17(a) fails: w repeats p four times, but R_{K,2}(w) is less than 4 R_{K,1}(p). *)
Definition lemma_17a_2d_fails : Prop := forall (F : rcfType),
  exists (w : 'I_6 * 'I_6 -> F) (p : 'I_3 * 'I_3 -> F) vw vp,
    [/\ repeats2 w p, least_cost (circular2 6 6 2 2) 2 (single w) vw, least_cost (circular2 3 3 2 2) 1 (single p) vp
      & vw < 4%:R * vp].
