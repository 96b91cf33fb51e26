(* How many output channels several input channels need: Section 4 and Appendix D.2. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Convcost Require Import Definitions ClosedForms.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

(* Some network with C channels and K taps realises W; and every W of size D x R. *)
Definition realisable (F : rcfType) (D K R C : nat) (W : 'I_R -> 'I_D -> F) :=
  exists (U : 'I_C -> 'I_R -> 'I_K -> F) V, realises (circular D K) U V W.
Definition realises_all (F : rcfType) (D K R C : nat) := forall W : 'I_R -> 'I_D -> F, realisable K C W.

(* The columns of W and their first m shifts. *)
Definition with_shifts (F : rcfType) (D R m : nat) (W : 'I_R -> 'I_D -> F) (rj : 'I_R * 'I_m.+1) (d : 'I_D) : F :=
  W rj.1 (unshift d rj.2).
Arguments with_shifts {F D R} m W rj d.

(* Lemma 8. A network that realises W has K C >= rank W. To realise every W it needs K C >= min(R, D). *)
Definition lemma_8 : Prop := forall (F : rcfType) (D K R C : nat),
  (forall W : 'I_R -> 'I_D -> F, realisable K C W -> (rank W <= K * C)%N) /\
  (realises_all F D K R C -> (minn R D <= K * C)%N).

(* A predictor and its first m shifts span at most C (K + m) dimensions, and for some W they span min(D, R (m + 1)).
   So to realise every W a network needs C (K + m) >= min(D, R (m + 1)). *)
Definition lemma_8_stronger : Prop := forall (F : rcfType) (D K R C m : nat),
  [/\ forall W : 'I_R -> 'I_D -> F, realisable K C W -> (rank (with_shifts m W) <= C * (K + m))%N,
      exists W : 'I_R -> 'I_D -> F, rank (with_shifts m W) = minn D (R * m.+1)
    & realises_all F D K R C -> (minn D (R * m.+1) <= C * (K + m))%N].

(* Appendix D.2. C >= min(R, D) channels realise every W. So do min(R, ceil (D / K)), which can be fewer. *)
Definition d2_sufficient : Prop := forall (F : rcfType),
  (forall D K R C, (0 < K <= D)%N -> (minn R D <= C)%N \/ (minn R (ceil_div D K) <= C)%N -> realises_all F D K R C) /\
  exists D K R C, [/\ (0 < K <= D)%N, (C < minn R D)%N & realises_all F D K R C].

(* R - 1 channels need not attain the SDP's value. For D = 3, K = 2 and the columns (1, 1, 0) and (0, 1, 1), one
   channel costs 4 sqrt 3, and two cost 4 + 2 sqrt 2, which is less. *)
Definition conjecture_10_sharp : Prop := forall (F : rcfType),
  let W (r : 'I_2) (d : 'I_3) : F := (nth [::] [:: [:: 1; 1; 0]; [:: 0; 1; 1]] r)`_d in
  let one := 4%:R * sqrtn 3 in let two := 4%:R + 2%:R * sqrtn 2 in
  [/\ least_cost (circular 3 2) 1 W one, least_cost (circular 3 2) 2 W two, sdp_value (circular 3 2) W two & two < one].

(* For R impulses that lie 2K - 1 apart, no network at the SDP's cost has fewer than R channels. *)
Definition conjecture_10_sharp_impulses : Prop := forall (F : rcfType) (D K R : nat),
  (0 < K)%N -> (0 < R)%N -> (R * (2 * K - 1) <= D)%N ->
  let W (r : 'I_R) (d : 'I_D) : F := (d == r * (2 * K - 1) :> nat)%N%:R in let v := 2%:R * R%:R * sqrtn D in
  sdp_value (circular D K) W v /\
  forall C (U : 'I_C -> 'I_R -> 'I_K -> F) V, realises (circular D K) U V W -> cost U V <= v -> (R <= C)%N.
