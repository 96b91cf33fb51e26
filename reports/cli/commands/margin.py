"""`convcost margin`."""

from typing import Any

from reports.cli.options import BiasOption, DataArgument, Geometry, Outputs, SampleOptions, TolOption
from reports.cli.solving import deliver, require_certifiable, solver_progress


def margin(
    data: DataArgument,
    *,
    geometry: Geometry,
    bias: BiasOption = False,
    tol: TolOption = 1e-6,
    outputs: Outputs,
    source: SampleOptions,
) -> None:
    """Find the predictor of least induced norm that gives every sample a margin of 1."""
    from numerics import max_margin

    outputs.check(data, source.labels)
    samples = source.read(data)
    keywords: dict[str, Any] = geometry.keywords(samples.spatial_axes) | {"channel_axis": samples.channel_axis}
    require_certifiable(outputs, samples.x, keywords, batch_axes=1)
    with solver_progress(tol) as show:
        result = max_margin(samples.x, samples.y, **keywords, bias=bias, tol=tol, progress=show)
    facts: dict[str, Any] = {"bias": result.bias} if bias else {}
    facts |= {"samples": len(samples.x), "support": [int(n) for n in result.support], **samples.readings}
    deliver(result, "max-margin norm", facts, outputs, channel_axis=samples.predictor_axis)
