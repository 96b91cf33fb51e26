(* Two channels fall short on an image, by two certificates that the proved checker accepts: the SDP's value is at most
   113 + 97/256, and two channels cost at least 113 + 98/256.
   Statement proved: channels_2d_sharp. *)
From Coq Require Import BinInt.
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Convcost Require Import Definitions Problems Checker ImageChannels Realising.
From Convcost Require Import CheckerArithmetic CheckerLower ImageWitnesses.
Import Order.TTheory.

Local Notation square := (Product (Circular 5 3) (Circular 5 3)).
Local Notation problem := (Norm needs_three zero).

Lemma wide_above : accepts_upper square 1 AnyWidth problem wide (29025 *2^ -8).
Proof. vm_cast_no_check (erefl true). Qed.

Lemma narrow_above : accepts_upper square 1 (AtMost 2) problem narrow (115 *2^ 0).
Proof. vm_cast_no_check (erefl true). Qed.

Lemma wide_below : accepts_lower square 1 AnyWidth problem root cones zero.
Proof. vm_cast_no_check (erefl true). Qed.

Lemma narrow_below : accepts_lower square 1 (AtMost 2) problem root cones (29026 *2^ -8).
Proof. vm_cast_no_check (erefl true). Qed.

Theorem channels_2d_sharp_proof : channels_2d_sharp.
Proof.
move=> F A w; have [three [sdp /andP[_ above]]] := checker_norms_proof F wide_above wide_below.
have [two [least /andP[below _]]] := checker_norms_proof F narrow_above narrow_below.
exists two, three; split; [exact: least | exact: least_cost_circular2 sdp | exact: sdp |].
by apply: le_lt_trans above (lt_le_trans _ below); rewrite -lessE; vm_compute.
Qed.
