(* MathComp 2 renamed many lemmas of MathComp 1. This file gives each one that the proofs use its new name in both. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
Import Order.TTheory GRing.Theory Num.Theory.
Set Implicit Arguments.
Unset Strict Implicit.

Definition lerD := ltac:(first [exact (@lerD) | exact (@ler_add)]).
Definition lerB := ltac:(first [exact (@lerB) | exact (@ler_sub)]).
Definition lerD2l := ltac:(first [exact (@lerD2l) | exact (@ler_add2l)]).
Definition lerD2r := ltac:(first [exact (@lerD2r) | exact (@ler_add2r)]).
Definition ltrD2l := ltac:(first [exact (@ltrD2l) | exact (@ltr_add2l)]).
Definition ltrD2r := ltac:(first [exact (@ltrD2r) | exact (@ltr_add2r)]).
Definition lerDl := ltac:(first [exact (@lerDl) | exact (@ler_addl)]).
Definition lerDr := ltac:(first [exact (@lerDr) | exact (@ler_addr)]).
Definition ltrDl := ltac:(first [exact (@ltrDl) | exact (@ltr_addl)]).
Definition ltrDr := ltac:(first [exact (@ltrDr) | exact (@ltr_addr)]).
Definition gerDl := ltac:(first [exact (@gerDl) | exact (@ger_addl)]).
Definition gtrDl := ltac:(first [exact (@gtrDl) | exact (@gtr_addl)]).
Definition ler_ltD := ltac:(first [exact (@ler_ltD) | exact (@ler_lt_add)]).
Definition ltr_leD := ltac:(first [exact (@ltr_leD) | exact (@ltr_le_add)]).
Definition lerN2 := ltac:(first [exact (@lerN2) | exact (@ler_opp2)]).
Definition lerNl := ltac:(first [exact (@lerNl) | exact (@ler_oppl)]).
Definition lerNr := ltac:(first [exact (@lerNr) | exact (@ler_oppr)]).
Definition lerBlDr := ltac:(first [exact (@lerBlDr) | exact (@ler_subl_addr)]).
Definition lerBrDr := ltac:(first [exact (@lerBrDr) | exact (@ler_subr_addr)]).
Definition lerBlDl := ltac:(first [exact (@lerBlDl) | exact (@ler_subl_addl)]).
Definition lerBrDl := ltac:(first [exact (@lerBrDl) | exact (@ler_subr_addl)]).
Definition ltrBlDr := ltac:(first [exact (@ltrBlDr) | exact (@ltr_subl_addr)]).
Definition ltrBrDr := ltac:(first [exact (@ltrBrDr) | exact (@ltr_subr_addr)]).
Definition ler_pM := ltac:(first [exact (@ler_pM) | exact (@ler_pmul)]).
Definition ler_pM2l := ltac:(first [exact (@ler_pM2l) | exact (@ler_pmul2l)]).
Definition ler_pM2r := ltac:(first [exact (@ler_pM2r) | exact (@ler_pmul2r)]).
Definition ltr_pM2l := ltac:(first [exact (@ltr_pM2l) | exact (@ltr_pmul2l)]).
Definition ltr_pM2r := ltac:(first [exact (@ltr_pM2r) | exact (@ltr_pmul2r)]).
Definition ler_wpM2l := ltac:(first [exact (@ler_wpM2l) | exact (@ler_wpmul2l)]).
Definition ler_wpM2r := ltac:(first [exact (@ler_wpM2r) | exact (@ler_wpmul2r)]).
Definition ler_piMl := ltac:(first [exact (@ler_piMl) | exact (@ler_pimull)]).
Definition ler_piMr := ltac:(first [exact (@ler_piMr) | exact (@ler_pimulr)]).
Definition ler_pdivlMl := ltac:(first [exact (@ler_pdivlMl) | exact (@ler_pdivl_mull)]).
Definition ler_pdivlMr := ltac:(first [exact (@ler_pdivlMr) | exact (@ler_pdivl_mulr)]).
Definition ler_pdivrMl := ltac:(first [exact (@ler_pdivrMl) | exact (@ler_pdivr_mull)]).
Definition ler_pdivrMr := ltac:(first [exact (@ler_pdivrMr) | exact (@ler_pdivr_mulr)]).
Definition ltr_pdivlMr := ltac:(first [exact (@ltr_pdivlMr) | exact (@ltr_pdivl_mulr)]).
Definition ltr_pdivrMr := ltac:(first [exact (@ltr_pdivrMr) | exact (@ltr_pdivr_mulr)]).
Definition ler_normD := ltac:(first [exact (@ler_normD) | exact (@ler_norm_add)]).
Definition ler_wpDl := ltac:(first [exact (@ler_wpDl) | exact (@ler_paddl)]).
Definition ler_wpDr := ltac:(first [exact (@ler_wpDr) | exact (@ler_paddr)]).
