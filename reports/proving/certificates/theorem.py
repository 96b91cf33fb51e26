"""The two Coq files of a certificate: the statement of its bounds, and their proof."""

import textwrap
from collections.abc import Mapping
from fractions import Fraction
from functools import reduce
from typing import Any

from reports.proving.certificates.limits import check_kind, check_work
from reports.proving.certificates.networks import exact_network
from reports.proving.certificates.terms import Term, definitions, dyadic, in_hexadecimal
from reports.proving.certificates.trees import exact_tree
from theory import Enclosure
from theory.architecture import Architecture
from theory.certificates.format import known_witnesses, read_certificate
from theory.certificates.problem import Problem

THEOREM = "certified_bounds"
STATEMENT, PROOF = "statements/Bounds.v", "proofs/Witnesses.v"

_STATEMENT = """(* {heading}
   Problems.v says how numbers and arrays are written, and Definitions.v what a network is. *)
From Coq Require Import BinInt.
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Convcost Require Import Definitions Problems.
Local Open Scope ring_scope.

{numbers}
(* {lower!r} and {upper!r} *)
Definition lower := {exact_lower}.
Definition upper := {exact_upper}.

Definition {theorem} : Prop := forall F : rcfType,
  let A := {architecture} in
  {claim}.
"""

_PROOF = """(* The witnesses of the bounds in Bounds.v, which the proved checker accepts. This need not be read. *)
From Coq Require Import BinInt.
From mathcomp Require Import all_ssreflect.
From Convcost Require Import Problems Trees Checker CheckerLower Bounds.

{witnesses}
Lemma upper_accepted : accepts_upper {problem} net upper.
Proof. vm_cast_no_check (erefl true). Qed.

Lemma lower_accepted : accepts_lower {problem} root cones lower.
Proof. vm_cast_no_check (erefl true). Qed.

Theorem {theorem}_proof : {theorem}.
Proof. exact (fun F => {soundness}_proof F upper_accepted lower_accepted). Qed.
"""


def coq_files(mapping: Mapping[str, Any]) -> tuple[Enclosure, dict[str, str]]:
    """Return the bounds that a certificate states, not yet proved, and the texts of STATEMENT and PROOF.

    Raise InvalidCertificate if it is malformed, and InvalidInput if it is of a kind or size that Coq's checker refuses.
    """
    certificate, lower, upper = read_certificate(mapping)
    problem, witnesses = certificate.problem, known_witnesses(mapping)
    check_kind(problem, witnesses)
    check_work(certificate, witnesses)
    terms = [("net", exact_network(certificate)), *exact_tree(certificate, witnesses, Fraction(lower))]
    statement = _STATEMENT.format(
        heading=textwrap.fill(f"Bounds on {problem}.", 110, subsequent_indent="   "),
        numbers=definitions(_numbers(problem), "x", str),
        lower=lower,
        upper=upper,
        exact_lower=dyadic(lower),
        exact_upper=dyadic(upper),
        theorem=THEOREM,
        architecture=_architecture(problem.architecture),
        claim=_claim(problem),
    )
    proof = _PROOF.format(
        witnesses=definitions(terms, "a", in_hexadecimal),
        problem=f"{_layer(problem.architecture)} {problem.architecture.inputs} {_width(problem)} ({_task(problem)})",
        theorem=THEOREM,
        soundness="checker_norms" if _is_exact_norm(problem) else "checker_sound",
    )
    return Enclosure(Fraction(lower), Fraction(upper), problem), {STATEMENT: statement, PROOF: proof}


def _is_exact_norm(problem: Problem) -> bool:
    return problem.labels is None and not problem.tolerance


def _numbers(problem: Problem) -> list[tuple[str, Term]]:
    if problem.labels is None:
        distance: list[tuple[str, Term]] = [("distance", problem.tolerance)] if problem.tolerance else []
        return [("w", list(problem.data.ravel().tolist())), *distance]
    samples = {f"sample{index}": sample.ravel().tolist() for index, sample in enumerate(problem.data)}
    penalty: list[tuple[str, Term]] = [] if problem.penalty is None else [("penalty", problem.penalty)]
    return [*samples.items(), ("X", list(samples)), ("y", problem.labels.tolist()), *penalty]


def _claim(problem: Problem) -> str:
    inputs, count = problem.architecture.inputs, len(problem.data)
    if _is_exact_norm(problem):
        value = "sdp_value A" if problem.channels is None else f"least_cost A {problem.channels}"
        return f"exists v, {value} (array {inputs} w) v /\\ number F lower <= v <= number F upper"
    data = f"(arrays {count} {inputs} X) (vector {count} y)"
    if problem.labels is None:
        values = f"costs_near A {_width(problem)} (array {inputs} w) (number F distance)"
    elif problem.loss is None:
        values = f"margin_costs A {_width(problem)} {_bias(problem)} {data}"
    else:
        values = f"objectives A {_width(problem)} {_bias(problem)} {problem.loss}_loss (number F penalty) {data}"
    return f"least_between ({values})\n    (number F lower) (number F upper)"


def _task(problem: Problem) -> str:
    if problem.labels is None:
        return f"Norm w {'distance' if problem.tolerance else 'zero'}"
    data = f"(Data {_bias(problem)} {len(problem.data)} X y)"
    return f"Margin {data}" if problem.loss is None else f"Fit {problem.loss.capitalize()} penalty {data}"


def _width(problem: Problem) -> str:
    return "AnyWidth" if problem.channels is None else f"(AtMost {problem.channels})"


def _bias(problem: Problem) -> str:
    return "FreeBias" if problem.bias else "NoBias"


def _axes(net: Architecture) -> list[str]:
    """Return each axis's layer, in the words of Definitions.v."""
    axes = []
    for axis, (size, taps) in enumerate(zip(net.spatial, net.kernel_size, strict=True)):
        steps = [net.stride[axis], net.dilation[axis]]
        if net.padding != "circular":
            words = ["padded", size, taps, *net.zeros[axis], *steps]
        else:
            words = ["circular", size, taps] if steps == [1, 1] else ["strided", size, taps, *steps]
        axes.append(" ".join(map(str, words)))
    return axes


def _architecture(net: Architecture) -> str:
    if net.is_circulant and len(net.spatial) == 2:
        return "circular2 {} {} {} {}".format(*net.spatial, *net.kernel_size)
    return reduce("product ({}) ({})".format, _axes(net))


def _layer(net: Architecture) -> str:
    return "({})".format(reduce("Product ({}) ({})".format, map(str.capitalize, _axes(net))))
