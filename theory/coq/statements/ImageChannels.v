(* How many channels an image needs. Problems.v says how an array is written. *)
From Coq Require Import BinInt.
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Convcost Require Import Definitions Problems.

Section Image.
Local Open Scope Z_scope.
Definition needs_three := map (fun m => m *2^ 0) [:: -3;  3; -2;  3;  1;
                                                      1; -3; -1;  2;  3;
                                                     -4; -3;  4;  4; -1;
                                                      1; -3;  2; -2; -2;
                                                     -4;  2; -3;  3;  1].
End Image.
Local Open Scope ring_scope.

(* With a 3 x 3 kernel, this 5 x 5 image costs more with two channels than with three, which attain the SDP's value.
   So min(K1, K2) cannot be lowered there. *)
Definition channels_2d_sharp : Prop := forall F : rcfType, let A := circular2 5 5 3 3 in let w := array 1 needs_three in
  exists two three : F, [/\ least_cost A 2 w two, least_cost A 3 w three, sdp_value A w three & three < two].
