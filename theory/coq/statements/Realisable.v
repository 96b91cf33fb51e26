(* How many output channels several input channels need: Section 4 and Appendix D.2. *)
From mathcomp Require Import all_ssreflect all_algebra.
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
