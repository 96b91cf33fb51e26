(* What does extend to images (footnote 3) for every number of channels, one included, although Theorem 4 does not.
   An image has D = D1 D2 pixels, and a kernel K = K1 K2 taps. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum poly complex.
From Convcost Require Import Definitions ClosedForms.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

(* The four bounds of Lemma 7, with no ceiling, hold for R_{K,C}(w), for every C >= 1. *)
Definition lemma_7_2d_any_width : Prop := forall (F : rcfType) (D1 D2 K1 K2 C : nat) (z1 z2 : F[i])
    (w : 'I_D1 * 'I_D2 -> F),
  D1.-primitive_root z1 -> D2.-primitive_root z2 -> (0 < K1 <= D1)%N -> (0 < K2 <= D2)%N -> (0 < C)%N ->
  let D := (D1 * D2)%N in let K := (K1 * K2)%N in let l1 := cnorm1 (transform (fourier2 z1 z2 D1 D2 D1 D2) w) in
  exists v, [/\ least_cost (circular2 D1 D2 K1 K2) C (single w) v,
                2%:R * Num.sqrt (D%:R / K%:R) * norm2 w <= v <= 2%:R * sqrtn D * norm2 w
              & 2%:R * l1 <= v <= 2%:R * Num.sqrt (D%:R / K%:R) * l1].

(* Lemma 2, Lemma 3, Theorem 11, Theorem 12 and Lemma 17(b), in that order, each with as few channels as for signals. *)
Definition rest_2d_any_width : Prop := forall (F : rcfType) (D1 D2 C : nat) (z1 z2 : F[i]),
  D1.-primitive_root z1 -> D2.-primitive_root z2 -> (0 < C)%N ->
  let D := (D1 * D2)%N in let FD := fourier2 z1 z2 D1 D2 D1 D2 in
  [/\ forall w, least_cost (circular2 D1 D2 D1 D2) C (single w) (2%:R * cnorm1 (transform FD w)),
      forall w : _ -> F, least_cost (circular2 D1 D2 1 1) C (single w) (2%:R * sqrtn D * norm2 w),
      forall R (W : 'I_R -> 'I_D1 * 'I_D2 -> F), (minn R D <= C)%N -> exists v,
        [/\ nuclear_norm (fun r d => cplx (W r d)) v, nuclear_norm (fun r => transform FD (W r)) v
          & least_cost (circular2 D1 D2 1 1) C W (2%:R * sqrtn D * v)],
      forall R (W : 'I_R -> 'I_D1 * 'I_D2 -> F), least_cost (circular2 D1 D2 D1 D2) C W (2%:R * norm21 FD W)
    & forall K1 K2 P1 P2 w (p : 'I_P1 * 'I_P2 -> F),
        (0 < K1 <= D1)%N -> (0 < K2 <= D2)%N -> (P1 %| K1)%N -> (P2 %| K2)%N -> repeats2 w p ->
        least_cost (circular2 D1 D2 K1 K2) C (single w)
          (2%:R * Num.sqrt (D%:R / (K1 * K2)%:R) * cnorm1 (transform FD w))].

(* Lemma 8: a network that realises W has K C >= rank W. And every minimiser of the SDP has rank at most R K. *)
Definition rank_bounds_2d : Prop := forall (F : rcfType) (D1 D2 K1 K2 R : nat) (W : 'I_R -> 'I_D1 * 'I_D2 -> F),
  (0 < K1)%N -> (0 < K2)%N -> let A := circular2 D1 D2 K1 K2 in let K := (K1 * K2)%N in
  (forall C (U : 'I_C -> _) V, realises A U V W -> (rank W <= K * C)%N) /\
  (forall Z, sdp_feasible A W Z -> sdp_value A W (trace Z) -> (rank Z <= R * K)%N).
