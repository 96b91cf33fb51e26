"""The command that repeats a claim's result."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path

from reports.checking.profiles import QUICK, Profile
from reports.records.report import Result
from reports.verify.jobs import CORRECTION


def add_commands(
    result: Result, id: str, files: Sequence[str], profile: Profile, seed: int, proofs: Path | None
) -> None:
    """Give a result, and its correction, the command that repeats a failing input exactly, or else the search."""
    sources = [word for file in files for word in ("--claims", file)]
    if proofs is not None:
        sources += ["--proofs", str(proofs)]
    if result.counterexample is not None and result.counterexample.input is not None:
        words = [id, *sources, "--replay", json.dumps(result.counterexample.input, separators=(",", ":"))]
    else:
        claim_id = id.removesuffix(CORRECTION)
        words = [claim_id, *sources]
        if profile.name != QUICK.name:
            words += ["--profile", profile.name]
        words += ["--seed", str(seed), "--out", f"convcost-report/{claim_id}"]
    result.replay = shlex.join(["convcost", "verify", *words])
    if result.correction is not None:
        add_commands(result.correction, id + CORRECTION, files, profile, seed, proofs)
