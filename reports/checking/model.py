"""A claim: a statement, the inputs to try, a check, and nearby false statements that the check must catch."""

import functools
import inspect
import pickle
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, ParamSpec, TypeAlias, TypeVar, get_args

from reports.records.report import Erratum, Evidence, Expected, Proof, Source
from theory.errors import InvalidInput

P = ParamSpec("P")
T = TypeVar("T")

Check: TypeAlias = Callable[..., Any]
Variant: TypeAlias = Check | Mapping[str, Any]
Examples: TypeAlias = Sequence[Mapping[str, Any]] | Callable[..., Iterable[Mapping[str, Any]]]
Ranges: TypeAlias = Mapping[str, tuple[int, int | None]]


@dataclass(frozen=True)
class Correction:
    """The repaired form of a false statement, checked on that statement's witnesses and on any `inputs` of its own.

    `check` is a function, or keyword arguments that repair the false claim's check. The rest is as in `claim`.
    """

    statement: str
    check: Variant
    _: KW_ONLY
    evidence: Evidence | None = None
    inputs: Any = None
    sizes: Ranges | Callable[..., Ranges] = field(default_factory=dict)
    examples: Examples = ()
    mutants: Mapping[str, Variant] = field(default_factory=dict)
    theorems: Sequence[str] = ()
    scope: str = ""
    part: str = ""


@dataclass(kw_only=True, eq=False)
class Claim:
    """What `claim` makes of a check. Calling it calls the check.

    pytest can mark it as it marks a function, for which it must have a `__name__` and accept new attributes.
    """

    id: str
    check: Check
    statement: str
    place: str
    evidence: Evidence
    expected: Expected
    inputs: Any
    sizes: Ranges | Callable[..., Ranges]
    examples: Examples
    witnesses: Sequence[Mapping[str, Any]]
    mutants: Mapping[str, Check]
    correction: "Claim | None"
    rests_on: tuple[str, ...]
    notes: tuple[str, ...]
    reaches: tuple[str, ...]
    needs: tuple[str, ...]
    least_cases: int | None
    source: Source = "user"
    proof: Proof | None = None
    erratum: Erratum | None = None
    repeats: str = ""
    argument: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.__name__ = self.id

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.check(*args, **kwargs)

    def __repr__(self) -> str:
        return f"Claim({self.id!r}, expected={self.expected!r}, evidence={self.evidence!r})"


_SOURCES: dict[str, Source] = {"reports.paper": "paper", "reports.library": "library"}

MADE = "__convcost_claims__"
"""The global in which a module lists the claims that it made, whatever became of their names."""


def claim(
    id: str,
    *,
    statement: str,
    place: str = "",
    evidence: Evidence = "numerical",
    inputs: Any = None,
    sizes: Ranges | Callable[..., Ranges] | None = None,
    examples: Examples = (),
    mutants: Mapping[str, Variant] | None = None,
    expected: Expected | None = None,
    witnesses: Sequence[Mapping[str, Any]] = (),
    correction: Correction | None = None,
    rests_on: Sequence[str] = (),
    notes: Sequence[str] = (),
    reaches: Sequence[str] = (),
    needs: Sequence[str] = (),
    least_cases: int | None = None,
    theorems: Sequence[str] = (),
    scope: str = "",
    part: str = "",
    argument: Sequence[str] = (),
    source: Source | None = None,
    erratum: Erratum | None = None,
    repeats: str = "",
) -> Callable[[Check], Claim]:
    """Turn a check into a claim that `convcost verify` runs.

    The check receives the parts of an input that it names. It returns a comparison or a bool, or yields several.

    statement: plain text, in which $...$ is LaTeX. `place` says where it is made, and `notes` add to it.
    evidence: "symbolic" needs exact comparisons, and "certified" exact or interval ones; the run enforces this.
    inputs: a mapping from argument names to Hypothesis strategies, or a strategy for such a mapping, or a function
        that returns either. The function may name the sizes D, K, R, C, D1, D2, K1 and K2, which are then drawn with
        K <= D and join the input, and `profile`. K=1, K=D, D<2K-1 and D>=12 are always visited.
    sizes: the least and greatest value of any size, as in {"K": (2, None)}, or a function of `profile` for them.
    examples: inputs that are always tried, first; or a function of `profile` and `seed` that lists them.
    mutants: false variants by name. Each is keyword arguments for the check, or another check. One that is not found
        false, on an input that the claim itself passes, fails the run.
    witnesses: inputs that must each refute the statement. They make `expected` default to "refuted".
    reaches: labels (see `label`) that some decided input must carry.
    needs: modules without which the claim is skipped.
    least_cases: how many decided inputs suffice, where `inputs` cannot supply as many as the profile asks for.
    theorems: the Coq theorems that prove the statement, or refute it. `scope` says for which sizes, and `part` which
        part of the statement they cover, if not all of it. `argument` is a written proof, in paragraphs.
    source: whose statement it is: "paper", "talk", "ours", "library" or "user". By default, its module tells.
    erratum: the kind of a refuted statement: "false", "misprint" or "strict".
    repeats: the id of a claim that this one restates or is a special case of. The two count once.
    """
    if not isinstance(id, str) or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", id):
        raise InvalidInput(f"id={id!r} must be letters, digits, '-', '_' and '.', as in @claim(\"my-bound\", ...)")
    if not isinstance(statement, str) or not isinstance(place, str):
        raise InvalidInput(f"statement and place of claim {id} must be strings")
    _one_of("evidence", evidence, get_args(Evidence))
    _one_of("expected", expected, (*get_args(Expected), None))
    _one_of("source", source, (*get_args(Source), None))
    _one_of("erratum", erratum, (*get_args(Erratum), None))
    proof = _proof(theorems, scope, part)
    if inputs is None and not examples and not witnesses:
        raise InvalidInput(f"claim {id} has nothing to try; give it inputs, examples or witnesses")
    if witnesses and expected == "holds":
        raise InvalidInput(f"claim {id} is expected to hold, so it can have no witnesses; pass them as examples")

    def decorate(check: Check) -> Claim:
        module = _running_module()
        made = Claim(
            id=id,
            check=check,
            statement=statement,
            place=place,
            evidence=evidence,
            expected=expected or ("refuted" if witnesses or correction else "holds"),
            inputs=inputs,
            sizes=sizes or {},
            examples=examples,
            witnesses=witnesses,
            mutants={str(name): _variant(check, variant) for name, variant in (mutants or {}).items()},
            correction=None,
            rests_on=_strings(rests_on),
            notes=_strings(notes),
            reaches=_strings(reaches),
            needs=_strings(needs),
            least_cases=least_cases,
            source=source or _default_source(str(module.get("__name__"))),
            proof=proof,
            erratum=erratum,
            repeats=str(repeats),
            argument=_strings(argument),
        )
        if correction is not None:
            made = replace(made, correction=_corrected(made, correction))
        module.setdefault(MADE, []).append(made)
        return made

    return decorate


def _running_module() -> dict[str, Any]:
    """A claim belongs to the module whose top-level code is running, even if a helper from elsewhere makes it."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return {} if frame is None else frame.f_globals


def _default_source(module_name: str) -> Source:
    package = ".".join(module_name.split(".")[:2])
    return _SOURCES.get(package, "user")


def _one_of(name: str, value: Any, choices: tuple[Any, ...]) -> None:
    if value not in choices:
        raise InvalidInput(f"{name}={value!r} must be one of {', '.join(filter(None, choices))}")


def _strings(texts: Sequence[str]) -> tuple[str, ...]:
    return (texts,) if isinstance(texts, str) else tuple(map(str, texts))


def _proof(theorems: Sequence[str], scope: str, part: str) -> Proof | None:
    if bool(theorems) != bool(scope) or (part and not theorems):
        raise InvalidInput("theorems and scope must be given together, and part only with them")
    return Proof(theorems=list(_strings(theorems)), scope=str(scope), part=str(part)) if theorems else None


def _variant(check: Check, variant: Variant) -> Check:
    if callable(variant):
        return variant.check if isinstance(variant, Claim) else variant
    try:
        inspect.signature(check).bind_partial(**variant)
    except TypeError as error:
        raise InvalidInput(f"{variant!r} must be keyword arguments of the check, or another check: {error}") from None
    return functools.partial(check, **variant)


def _corrected(refuted: Claim, correction: Correction) -> Claim:
    """Return a correction as a claim of its own, whose examples begin with the refuted claim's witnesses."""

    def examples(profile: Any, seed: int) -> list[Mapping[str, Any]]:
        return [*refuted.witnesses, *resolve(correction.examples, profile=profile, seed=seed)]

    check = _variant(refuted.check, correction.check)
    evidence = correction.evidence or refuted.evidence
    _one_of("evidence", evidence, get_args(Evidence))
    return replace(
        refuted,
        check=check,
        statement=correction.statement,
        evidence=evidence,
        expected="holds",
        inputs=correction.inputs,
        sizes=correction.sizes,
        examples=examples,
        witnesses=(),
        mutants={str(name): _variant(check, variant) for name, variant in correction.mutants.items()},
        rests_on=(),
        notes=(),
        reaches=(),
        proof=_proof(correction.theorems, correction.scope, correction.part),
        erratum=None,
        repeats="",
        argument=(),
    )


def call_with(function: Callable[..., T], available: Mapping[str, Any]) -> T:
    """Call `function` with those of the `available` values that it names. A partial's own keywords win."""
    parameters = inspect.signature(function).parameters
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    fixed = function.keywords if isinstance(function, functools.partial) else {}
    names = [name for name in available if (takes_all or name in parameters) and name not in fixed]
    return function(**{name: available[name] for name in names})


def resolve(option: Any, **available: Any) -> Any:
    """Return an option of `claim` that may be a value or a function for it."""
    return call_with(option, available) if callable(option) else option


labels: ContextVar[set[str]] = ContextVar("labels")
"""The labels of the input that is being checked."""


def label(name: str, when: Any = True) -> None:
    """Inside a check, count this input under `name`. The report shows the counts, and `reaches` can demand them."""
    if when:
        labels.get(set()).add(str(name))


retries: ContextVar[int] = ContextVar("retries", default=0)
"""How often the input that is being checked has come out undecided. A check may work harder for each time."""

_REMEMBERED = 512  # more than the inputs of one claim in the quick profile, so that the next claim can reuse them


@dataclass(frozen=True)
class _Call:
    """A call that `lru_cache` can look up, by its pickled arguments."""

    key: bytes
    run: Callable[[], Any] = field(compare=False)


def cached(function: Callable[P, T]) -> Callable[P, T]:
    """Remember the last results of a costly function, arrays among its arguments, so that mutants reuse them."""
    remembered: Callable[[_Call], T] = functools.lru_cache(_REMEMBERED)(lambda call: call.run())

    @functools.wraps(function)
    def remembering(*args: P.args, **kwargs: P.kwargs) -> T:
        key = pickle.dumps((args, kwargs, retries.get()))  # a retry works harder, so it must not get the old result
        return remembered(_Call(key, lambda: function(*args, **kwargs)))

    return remembering
