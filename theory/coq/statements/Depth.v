(* Beyond the paper, whose conclusion asks about several layers: L circular convolutions on a signal, and then a linear
   layer. Convolution l, counted from 0, has K l taps, C l input channels and C (l + 1) output channels. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Convcost Require Import Definitions.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

Section Deep.
Variables (F : rcfType) (D L : nat) (K C : nat -> nat).
Variables (U : forall l, 'I_(C l.+1) -> 'I_(C l) -> 'I_(K l) -> F) (V : 'I_(C L) -> 'I_D -> F).

(* The channels after l convolutions, each of which is the layer of eq. 10. *)
Fixpoint features (x : 'I_D -> F) (l : nat) : 'I_(C l) -> 'I_D -> F :=
  match l with 0%N => fun _ => x | n.+1 => hidden (circular D (K n)) (@U n) (@features x n) end.

Definition deep_output (x : 'I_D -> F) : F := inner V (@features x L).
Definition deep_cost : F := \sum_(l < L) \sum_c \sum_r sqnorm (@U l c r) + \sum_c sqnorm (V c).
End Deep.
Arguments deep_output {F D} L K C U V x.
Arguments deep_cost {F D} L K C U V.

(* With one input channel, a network of any widths computes the same function as one with the same kernel sizes and one
   channel in each layer, which costs no more. *)
Definition depth_one_channel : Prop := forall (F : rcfType) (D L : nat) (K C : nat -> nat) U (V : _ -> 'I_D -> F),
  (0 < D)%N -> (forall l, l < L -> 0 < K l <= D)%N -> C 0%N = 1%N -> let one (l : nat) := 1%N in
  exists u v, (forall x, deep_output L K one u v x = deep_output L K C U V x) /\
              deep_cost L K one u v <= deep_cost L K C U V.
