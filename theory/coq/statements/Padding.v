(* Beyond the paper: zero padding and strides in one dimension. The scale is 1 / sqrt D throughout. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Convcost Require Import Definitions.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

(* The SDP has a value, and C channels attain it. *)
Definition attains (F : rcfType) (pixel tap position : finType) (A : architecture pixel tap position) (R C : nat)
    (W : 'I_R -> pixel -> F) :=
  exists v, sdp_value A W v /\ least_cost A C W v.

(* No network with one channel realises W. *)
Definition beyond_one_channel (F : rcfType) (pixel tap position : finType) (A : architecture pixel tap position)
    (R : nat) (W : 'I_R -> pixel -> F) :=
  forall (U : 'I_1 -> 'I_R -> tap -> F) V, ~ realises A U V W.

(* The predictor with one input channel and the listed entries. *)
Definition listed (F : rcfType) (D : nat) (entries : seq nat) : 'I_1 -> 'I_D -> F :=
  single (fun d : 'I_D => (nth 0%N entries d)%:R).
Arguments listed : clear implicits.

(* With at least K - 1 zeros after the signal, R channels attain the SDP's value. Table 5 of the paper has no zeros
   before the signal, and "full" padding has K - 1. *)
Definition channels_suffice_full : Prop := forall (F : rcfType) (D K before after R C : nat) (W : 'I_R -> 'I_D -> F),
  (0 < D)%N -> (0 < K)%N -> (K - 1 <= after)%N -> (R <= C)%N -> attains (padded D K before after 1 1) C W.

(* With any zero padding in which the kernel fits, "valid" and "same" among them, R + 1 channels attain it. *)
Definition channels_suffice_valid_same : Prop :=
  forall (F : rcfType) (D K before after R C : nat) (W : 'I_R -> 'I_D -> F),
  (0 < K <= before + D + after)%N -> (R + 1 <= C)%N -> attains (padded D K before after 1 1) C W.

(* With circular padding and a stride s that divides D, R min(s, K) channels attain it. If s > K, some pixels are not
   read, so that some network must realise W. *)
Definition channels_suffice_stride : Prop := forall (F : rcfType) (D K s R C : nat) (W : 'I_R -> 'I_D -> F),
  (0 < s)%N -> (s %| D)%N -> (R * minn s K <= C)%N ->
  (s <= K)%N \/ (exists L (U : 'I_L -> 'I_R -> 'I_K -> F) V, realises (strided D K s 1) U V W) ->
  attains (strided D K s 1) C W.

(* Theorem 4 fails for "valid" padding and K = 2. One channel cannot realise (1, 0, 1), which costs 4 sqrt 3 with two.
   And (0, 1, 1, 0) costs 4 sqrt 2 with one channel, and 16 / 3 with two. *)
Definition theorem_4_valid_fails : Prop := forall (F : rcfType),
  (let A := padded 3 2 0 0 1 1 in let w := listed F 3 [:: 1; 0; 1]%N in
   [/\ beyond_one_channel A w, least_cost A 2 w (4%:R * sqrtn 3) & sdp_value A w (4%:R * sqrtn 3)]) /\
  (let A := padded 4 2 0 0 1 1 in let w := listed F 4 [:: 0; 1; 1; 0]%N in
   [/\ least_cost A 1 w (4%:R * sqrtn 2), least_cost A 2 w (16%:R / 3%:R), sdp_value A w (16%:R / 3%:R)
     & 16%:R / 3%:R < 4%:R * sqrtn 2 :> F]).

(* It fails for "same" padding and K = 3. (1, 0, 1, 0, 1) costs 10 sqrt 5 / 3 with two channels, and more with one.
   And (0, 1, 1, 0) costs at least 5 with one channel, and less with two. *)
Definition theorem_4_same_fails : Prop := forall (F : rcfType),
  (let A := padded 5 3 1 1 1 1 in let w := listed F 5 [:: 1; 0; 1; 0; 1]%N in let v2 := 10%:R / 3%:R * sqrtn 5 in
   exists v1, [/\ least_cost A 1 w v1, least_cost A 2 w v2, sdp_value A w v2 & v2 < v1]) /\
  (let A := padded 4 3 1 1 1 1 in let w := listed F 4 [:: 0; 1; 1; 0]%N in
   exists v1 v2, [/\ least_cost A 1 w v1, least_cost A 2 w v2, sdp_value A w v2 & v2 < 5%:R <= v1]).

(* It fails for circular padding with stride 2 and K = 2: one channel cannot realise (1, 0, 0, 1), which costs 8 with
   two. *)
Definition theorem_4_stride_fails : Prop := forall (F : rcfType),
  let A := strided 4 2 2 1 in let w := listed F 4 [:: 1; 0; 0; 1]%N in
  [/\ beyond_one_channel A w, least_cost A 2 w 8%:R & sdp_value A w 8%:R].
