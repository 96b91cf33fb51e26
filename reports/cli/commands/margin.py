"""`convcost margin`."""

from typing import Any

from reports.cli.options import BiasOption, DataArgument, Geometry, Outputs, SampleOptions, TolOption, Width
from reports.cli.solving import deliver, require_certifiable, solve


def margin(
    data: DataArgument,
    *,
    geometry: Geometry,
    bias: BiasOption = False,
    width: Width,
    tol: TolOption = 1e-6,
    outputs: Outputs,
    source: SampleOptions,
) -> None:
    """Find the predictor of least induced norm that gives every sample a margin of 1."""
    from numerics import max_margin

    outputs.check(data, source.labels)
    samples = source.read(data)
    keywords: dict[str, Any] = {"bias": bias, "channel_axis": samples.channel_axis, "tol": tol}
    keywords |= geometry.keywords(samples.spatial_axes) | width.keywords()
    require_certifiable(outputs, samples.x, keywords)
    result, stopped = solve(max_margin, samples.x, samples.y, **keywords)
    facts: dict[str, Any] = {"bias": result.bias} if bias else {}
    facts |= {"samples": len(samples.x), "support": [int(n) for n in result.support], **samples.readings}
    deliver(result, stopped, "max-margin norm", facts, outputs)
