"""The findings in reading order: what holds, what fails for images, what goes beyond the paper, and the slips."""

from reports.records.findings import GapStudy, Headline


def headlines(gap: GapStudy) -> tuple[Headline, ...]:
    """Return the headlines. The figures about the size of the gap come from `gap`."""
    random = max(row.largest for row in gap.random if not row.control)
    mnist = max(gap.recorded.rows, key=lambda row: row.gap)
    return (
        Headline(
            "The numbered results hold in one dimension, for all sizes",
            "That is every theorem, lemma, corollary and proposition of the paper, with a factor 2 restored in "
            "Theorem 12. Lemma 5 is the classical Fejér-Riesz theorem. Two bounds can be sharpened: Lemma 7 needs no "
            "ceiling, and realising every predictor can take more channels than Lemma 8 asks for.",
            (
                "theorem-4",
                "lemma-5",
                "corollary-6",
                "lemma-7-no-ceiling",
                "lemma-8-stronger",
                "lemma-9",
                "theorem-11",
                "theorem-12",
            ),
        ),
        Headline(
            "Conjecture 10 is true in one dimension",
            "R output channels attain the SDP's value, and in fact the rank of W is enough. R - 1 can fall short. "
            "The claim gives the argument in words, beside its Coq statement.",
            ("conjecture-10", "conjecture-10-sharp"),
        ),
        Headline(
            "For images, Theorem 4, Lemma 5, Corollary 6 and Lemma 17(a) fail",
            "Footnote 3 extends every result to 2-D, and all the paper's experiments are 2-D. But with a 2 × 2 kernel, "
            "one 3 × 3 image costs 8√2 ≈ 11.31 with one channel and 32/3 ≈ 10.67 with two. Conjecture 10 fails with "
            "Theorem 4, which is its case of one input channel.",
            ("theorem-4-2d", "lemma-5-2d", "corollary-6-2d", "lemma-17a-2d", "conjecture-10-2d"),
        ),
        Headline(
            "So Hypothesis 1 does not hold for all image tasks",
            "On five training images made from that witness, every one-channel network with unit margin costs at "
            "least 8√2, and gradient descent with two channels finds a cheaper predictor. In one dimension "
            "the training runs here agree with it.",
            ("hypothesis-1-2d", "hypothesis-1"),
        ),
        Headline(
            "For images, a few channels close the gap, and the gap is small",
            "R · min(K₁, K₂) channels attain the SDP's value, for R input channels, and at 3 × 3 two can be too few. "
            f"The best single channel found costs at most {random:.2%} more on this run's random images. On the "
            f"paper's own MNIST task Theorem 4 fails at {' × '.join(map(str, mnist.kernel_size))}, where one channel "
            f"is proved to cost {mnist.least_gap:.3%} more. That is too little to show in the paper's tables.",
            ("channels-suffice-2d", "channels-2d-sharp", "lemma-7-2d", "lemma-7-one-channel-2d", "rest-2d"),
        ),
        Headline(
            "Padding and stride change how many channels are needed",
            "This is beyond the paper, and no error of it. In 1-D, R channels attain the SDP's value with K - 1 zeros "
            "after the signal, R + 1 with “valid” or “same” padding, and R · min(s, K) at a circular stride s that "
            "divides D. In the last two cases one channel can fall short, even for one input channel.",
            (
                "channels-suffice-full",
                "channels-suffice-valid-same",
                "channels-suffice-stride",
                "theorem-4-valid",
                "theorem-4-same",
                "theorem-4-stride",
            ),
        ),
        Headline(
            "On a signal, several layers need one channel each",
            "The paper leaves several convolutional layers open. With circular padding and one input channel, one "
            "channel in each layer realises the same predictor as any widths do, at no greater cost.",
            ("depth-one-channel",),
        ),
        Headline(
            "Misprints, which change no result",
            "Two pairs of values are exchanged, and a few constants and words are dropped, in the paper and in the "
            "talk. Each correction is checked. Theorem 12, Fact 1 and eq. 22 count as holding, and the misprint in "
            "each is counted apart. Five steps of proofs have a gap or a slip; the catalogue gives each its repair.",
            (
                "e31-values",
                "lemma-15-end-cases",
                "theorem-12-as-printed",
                "eq-22-as-printed",
                "dual-first-form",
                "fact-1-as-printed",
                "remark-u1-vw",
                "a17-leading-coefficient",
                "ykm-filter-sign",
                "slides-k2-folded",
                "slides-group-norm",
                "slides-sdp-constraint",
            ),
        ),
        Headline(
            "Two remarks fail only on a strict reading",
            "Appendix E expects one max-margin predictor whenever K < D, but for K ≥ 2 there can be several, at the "
            "same cost. A count of roots in Appendix A is exact except in degenerate cases.",
            ("e1-unique-minimiser", "q-root-count"),
        ),
        Headline(
            "What was checked",
            "A text copy of arXiv 2102.12238 and of a talk on it, not the PDF. A bar, hat or radical that the copy "
            "has probably lost is noted, and is not counted as an erratum. Only a claim that names Coq theorems is "
            "proved for all sizes: sampled checks test the code. No priority is claimed for anything here.",
        ),
    )
