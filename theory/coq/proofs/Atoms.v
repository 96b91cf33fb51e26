(* ring_atoms: the ring tactic, after each maximal subterm that is no ring operation has been replaced by a variable.
   Older versions of ring take two copies of a term for different atoms if their implicit arguments differ. *)
From mathcomp Require Import all_ssreflect ssralg ring.

Ltac is_numeral n := lazymatch n with O => idtac | S ?m => is_numeral m end.
Ltac name_term t := tryif is_var t then fail else move: (t) => ?.

Ltac name_atom t :=
  lazymatch t with
  | (?a + ?b)%R => first [name_atom a | name_atom b]
  | (?a * ?b)%R => first [name_atom a | name_atom b]
  | (- ?a)%R => name_atom a
  | (?a ^+ ?n)%R => tryif is_numeral n then name_atom a else name_term t
  | (?a *+ ?n)%R => tryif is_numeral n then name_atom a else name_term t
  | 0%R => fail
  | 1%R => fail
  | _ => name_term t
  end.

Ltac ring_atoms := repeat (lazymatch goal with |- ?a = ?b => first [name_atom a | name_atom b] end); ring.
