(* A checker of certificates, as a Coq function, and the statements that it is sound. Those are at the end. The bounds
   that it proves are stated with Problems.v alone, so this file need not be read in order to trust them.

   P(z) is the matrix of z's patches, with a row for each weight of a kernel and a column for each position. As in
   Certificates.v, it and a network's predictor lack the 1 / sqrt D, so a channel (u, v) costs 2 sqrt D |u| |v|. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Convcost Require Import Definitions Problems Arithmetic Trees.
Set Implicit Arguments.
Unset Strict Implicit.

(** * Layers, with their pixels, taps and positions counted in row-major order *)

Inductive layer :=
| Circular (D K : nat)
| Strided (D K stride dilation : nat)
| Padded (D K before after stride dilation : nat)
| Product (A B : layer).

Record packed := Pack { pixel_of : finType; tap_of : finType; position_of : finType;
                        architecture_of :> architecture pixel_of tap_of position_of }.
Fixpoint unpack (l : layer) : packed :=
  match l with
  | Circular D K => Pack (circular D K)
  | Strided D K s t => Pack (strided D K s t)
  | Padded D K b a s t => Pack (padded D K b a s t)
  | Product A B => Pack (product (unpack A) (unpack B))
  end.

Fixpoint pixels l :=
  match l with Circular D _ | Strided D _ _ _ | Padded D _ _ _ _ _ => D | Product A B => pixels A * pixels B end.
Fixpoint taps l :=
  match l with Circular _ K | Strided _ K _ _ | Padded _ K _ _ _ _ => K | Product A B => taps A * taps B end.
Fixpoint positions l :=
  match l with
  | Circular D _ => D
  | Strided D _ s _ => (D + s - 1) %/ s
  | Padded D K b a s t => (b + D + a + s - ((K - 1) * t + 1)) %/ s
  | Product A B => positions A * positions B
  end.

(* The pixel that tap k reads at position m. *)
Fixpoint source (l : layer) (k m : nat) : option nat :=
  match l with
  | Circular D _ => Some ((m + k) %% D)
  | Strided D _ s t => Some ((m * s + k * t) %% D)
  | Padded D _ b _ s t => let d := m * s + k * t in if b <= d < b + D then Some (d - b) else None
  | Product A B =>
      let: (k1, k2) := edivn k (taps B) in let: (m1, m2) := edivn m (positions B) in
      if (source A k1 m1, source B k2 m2) is (Some d1, Some d2) then Some (d1 * pixels B + d2) else None
  end.

(* On a circular axis, P(z) P(z)^T depends only on the lag between two taps. These are the first taps with that lag. *)
Fixpoint earliest (l : layer) (i j : nat) : nat * nat :=
  match l with
  | Circular _ _ => (i - j, j - i)
  | Product A B =>
      let K := taps B in let a := earliest A (i %/ K) (j %/ K) in let b := earliest B (i %% K) (j %% K) in
      (a.1 * K + b.1, a.2 * K + b.2)
  | _ => (i, j)
  end.

Fixpoint is_circular l :=
  match l with Circular _ _ => true | Product A B => is_circular A && is_circular B | _ => false end.

(* Input channels act as one more axis, which the kernel spans. *)
Definition with_inputs (R : nat) (l : layer) := Product (Padded R R 0 0 1 1) l.

(* All sources. A nat takes memory in proportion to its value, so equal ones are shared. *)
Definition sources (l : layer) :=
  let shared := iota 0 (pixels l) in
  mkseq (fun k => mkseq (fun m => omap (fun d => nth d shared d) (source l k m)) (positions l)) (taps l).

Local Open Scope dyadic_scope.

(* One row of P(z), from the sources of its tap; and the adjoint of that map. *)
Definition gather (row : seq (option nat)) (z : seq dyadic) := map (oapp (item z) zero) row.
Fixpoint scatter (row : seq (option nat)) (v : seq dyadic) : seq dyadic :=
  if (row, v) is (source :: row, x :: v) then
    let z := scatter row v in if source is Some d then set_nth zero z d (x + item z d) else z
  else [::].

(** * Problems and witnesses *)

Inductive loss := Squared | Hinge.
Record data := Data { free : bias; count : nat; samples : seq (seq dyadic); labels : seq dyadic }.
Inductive task :=
| Norm (w : seq dyadic) (distance : dyadic)
| Margin (d : data)
| Fit (l : loss) (penalty : dyadic) (d : data).

(* The predictor and the bias of this network are to be divided by the divisor. If it only nearly realises w, and the
   layer is circular, then inverses_r is a linear layer with which the kernels nearly give 1 at the first pixel of
   input channel r, and 0 elsewhere. Its shifts then remove the residual, with no further channel. *)
Record network := Network { kernels : seq (seq dyadic); linear : seq (seq dyadic); intercept : dyadic;
                            divisor : dyadic; inverses : seq (seq (seq dyadic)) }.

(* For a norm the weights are z. Otherwise z = sum_n weights_n x_n. In the leaf's cone, z has a dual norm of at most the
   radius. For a loss, the weights are to be divided by the excess. *)
Record dual := Dual { weights : seq dyadic; radius : dyadic; excess : dyadic }.

Section Checker.
Variables (l : layer) (R : nat) (w : width) (problem : task).
Let D := pixels l.
Let p := pixels (with_inputs R l).
Let n := taps (with_inputs R l).
Let M := positions (with_inputs R l).

(** * The upper bound *)

Section Upper.
Variables (table : seq (seq (option nat))) (net : network).
Let C := size (kernels net).
Let q := divisor net.

Definition predicted (V : seq (seq dyadic)) :=
  combine n (fun _ => whole 1) (fun i =>
    scatter (nth [::] table i) (combine C (fun c => item (nth [::] (kernels net) c) i) (nth [::] V))).

(* The cost is at most this, even if each entry of the linear layer is moved by up to the slack. *)
Definition cost_above (slack : dyadic) :=
  whole 2 * sum C (fun c =>
    let u := nth [::] (kernels net) c in let v := nth [::] (linear net) c in
    root_above (whole D * scalar n u u * sum M (fun m => square (above (magnitude (item v m) + slack))))).

Definition inverts (r : nat) :=
  let e := predicted (nth [::] (inverses net) r) in let first := muln r D in
  whole 2 * sum p (fun d => magnitude (item e d - whole (d == first))) <= whole 1.
Definition largest_inverse :=
  sum R (fun r => sum C (fun c => sum M (fun m => magnitude (item (nth [::] (nth [::] (inverses net) r) c) m)))).

Definition net_bias (d : data) := if free d is FreeBias then intercept net else zero.
Definition outputs (d : data) :=
  let W := predicted (linear net) in mkseq (fun i => scalar p W (nth [::] (samples d) i) + net_bias d) (count d).

(* q^2 times the loss of the output f / q. *)
Definition scaled_loss (kind : loss) (f y : dyadic) :=
  if kind is Squared then square (f - q * y) else q * larger zero (q - y * f).

Definition reaches (upper : dyadic) :=
  match problem with
  | Norm W distance =>
      let e := add_multiple (negative q) W (predicted (linear net)) in
      if inverses net is [::] then (scalar p e e <= square (q * distance)) && (cost_above zero <= q * upper)
      else [&& is_circular l, each R inverts
             & cost_above (whole 2 * sum p (fun d => magnitude (item e d)) * largest_inverse) <= q * upper]
  | Margin d =>
      let f := outputs d in
      each (count d) (fun i => q <= item (labels d) i * item f i) && (cost_above zero <= q * upper)
  | Fit kind penalty d =>
      let f := outputs d in let N := whole (count d) in
      sum (count d) (fun i => scaled_loss kind (item f i) (item (labels d) i)) + N * q * (penalty * cost_above zero)
        <= N * q * (q * upper)
  end.
End Upper.

Definition is_sensible :=
  leq 1 p && match problem with
             | Norm _ distance => zero <= distance
             | Margin _ => true
             | Fit _ penalty d => leq 1 (count d) && (zero <= penalty)
             end.

Definition accepts_upper (net : network) (upper : dyadic) :=
  [&& is_sensible, allows w (size (kernels net)), zero < divisor net & reaches (sources (with_inputs R l)) net upper].

(** * The lower bound *)

Definition dual_point (x : dual) :=
  match problem with
  | Norm _ _ => weights x
  | Margin d | Fit _ _ d => combine (count d) (item (weights x)) (nth [::] (samples d))
  end.

(* 4 D radius^2 I - P(z) P(z)^T. Only one product of rows is computed for each lag. *)
Definition slack_matrix (table : seq (seq (option nat))) (x : dual) :=
  let z := dual_point x in let P := mkseq (fun i => gather (nth [::] table i) z) n in
  let gram i j := scalar M (nth [::] P i) (nth [::] P j) in
  let first := earliest (with_inputs R l) in
  let known := triangle n (fun i j => if first i j == (i, j) then Some (gram i j) else None) in
  let t := whole 4 * whole D * square (radius x) in
  triangle n (fun i j => (if i == j then t else zero) -
                         (if lookup None known (first i j).1 (first i j).2 is Some g then g else gram i j)).

Definition is_balanced (d : data) (x : dual) :=
  if free d is FreeBias then equal (sum (count d) (item (weights x))) zero else true.
Definition has_signs (d : data) (x : dual) :=
  each (count d) (fun i =>
    let y := item (labels d) i in equal (square y) (whole 1) && (zero <= item (weights x) i * y)).

(* Whether the objective is at least the lower bound, wherever z has a dual norm of at most the radius. *)
Definition gains (lower : dyadic) (x : dual) :=
  let beta := weights x in let rho := radius x in let e := excess x in
  match problem with
  | Norm W distance => (zero < rho) && (rho * lower + root_above (scalar p beta beta) * distance <= scalar p beta W)
  | Margin d => [&& is_balanced d x, has_signs d x, zero < rho & rho * lower <= scalar (count d) beta (labels d)]
  | Fit kind penalty d =>
      let N := count d in let pairing := scalar N beta (labels d) in
      [&& is_balanced d x, zero < e, zero <= rho, rho <= e * penalty
        & if kind is Squared then whole 4 * e * (e * lower) + whole N * scalar N beta beta <= whole 4 * e * pairing
          else [&& has_signs d x, each N (fun i => whole N * (item beta i * item (labels d) i) <= e)
                 & e * lower <= pairing]]
  end.

(* A lone leaf with no products holds for any number of channels. *)
Definition accepts_lower (root : symmetries) (t : tree dual) (lower : dyadic) :=
  if lower <= zero then true else
  let matrix := slack_matrix (sources (with_inputs R l)) in
  match t, w with
  | Tip x [::], _ => gains lower x && is_psd n (lookup zero (matrix x))
  | _, AtMost C => accepts_tree C n root (gains lower) matrix t
  | _, AnyWidth => false
  end.
End Checker.

(** * Soundness *)

Local Open Scope ring_scope.

(* The values that networks attain, in the terms of Problems.v. *)
Definition values (F : rcfType) (l : layer) (R : nat) (w : width) (problem : task) : F -> Prop :=
  let X d := arrays (count d) R (samples d) in let y d := vector (count d) (labels d) in
  match problem with
  | Norm W distance => costs_near (unpack l) w (array R W) (number F distance)
  | Margin d => margin_costs (unpack l) w (free d) (X d) (y d)
  | Fit kind penalty d =>
      objectives (unpack l) w (free d) (if kind is Squared then squared_loss else hinge_loss)
        (number F penalty) (X d) (y d)
  end.

(* If the checker accepts both bounds, the least value lies between them: for norms, margins and the squared and hinge
   losses, in every architecture, with or without a bias, and with any number of channels or at most C. *)
Definition checker_sound : Prop := forall (F : rcfType) l R w problem net root t lower upper,
  accepts_upper l R w problem net upper -> accepts_lower l R w problem root t lower ->
  least_between (values l R w problem) (number F lower) (number F upper).

(* For a norm, that value is attained: it is the SDP's value, or the least cost with C channels. *)
Definition checker_norms : Prop := forall (F : rcfType) l R w W net root t lower upper,
  accepts_upper l R w (Norm W zero) net upper -> accepts_lower l R w (Norm W zero) root t lower ->
  exists v, (if w is AtMost C then least_cost (unpack l) C (array R W) v else sdp_value (unpack l) (array R W) v) /\
            number F lower <= v <= number F upper.

(* The entries of an array are listed in row-major order. *)
Definition checker_places : Prop :=
  (forall n (i : 'I_n), place i = i) /\
  forall (I J : finType) (i : I) (j : J), place (i, j) = (place i * #|J| + place j)%N.
