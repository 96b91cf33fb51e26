"""Every statement of the paper and its slides that is no claim of its own, and the notes on those that are."""

from collections.abc import Iterator

from reports.records.findings import Row

COPY = "This is probably an accident of the text copy, and no error of the authors."


def checked(id: str, where: str, statement: str, by: str, note: str = "") -> Row:
    """A statement that is decided by the claims named in `by`."""
    return Row(id, where, statement, "checked", tuple(by.split()), note)


def remark(id: str, where: str, statement: str, note: str, on: str = "") -> Row:
    """A note on the claim `on`, by default the one with this row's id. Its false readings are that claim's mutants."""
    return Row(id, where, statement, "note", (on or id,), note)


def not_checked(id: str, where: str, statement: str, reason: str) -> Row:
    return Row(id, where, statement, "not checked", (), reason)


def catalogue() -> tuple[Row, ...]:
    """Return the rows in the paper's order."""
    return (*_network(), *_one_input(), *_several_inputs(), *_experiments(), *_slides())


def _network() -> Iterator[Row]:
    yield not_checked(
        "def-1",
        "Definition 1",
        "The operator ⋆ is circular correlation, divided by √D.",
        "It is a definition. Every check here uses it.",
    )
    yield checked(
        "footnote-3",
        "Footnote 3",
        "All the results extend to images.",
        "lemma-5-2d theorem-4-2d corollary-6-2d lemma-17a-2d conjecture-10-2d",
        "False for these five, which rest on Lemma 5. What does extend is in lemma-7-2d and rest-2d.",
    )
    yield remark(
        "convolution-theorem",
        "Section 1.4",
        "The DFT turns ⋆ into a product.",
        f"The first factor is conjugated. Without that bar it fails for D = 3, a = (0, 1) and b = e₀. {COPY}",
    )
    yield remark(
        "lemma-3",
        "Section 2 and Appendix B.1",
        "The closed form for K = 1.",
        "The proof says “at most” where AM-GM gives “at least”, and Section 2 once calls this result Lemma 2.",
    )
    yield remark(
        "dft-unitary", "Appendix B", "F is unitary.", f"The text reads F Fᵀ = I, which needs a bar once D ≥ 3. {COPY}"
    )


def _one_input() -> Iterator[Row]:
    yield remark(
        "eq-8",
        "Eq. 8",
        "The constraints are linear in Z.",
        "Q_d takes the bars that it has in Appendix D.1. Without them the imaginary parts change sign, which leaves "
        f"the SDP's value as it is. {COPY}",
    )
    yield checked("sdp-lower-bound", "Section 3", "No network costs less than the SDP's value.", "eq-8 theorem-4")
    yield remark("d-constraints", "Section 3", "Only D constraints are independent.", "Read the index D - p modulo D.")
    yield remark(
        "lemma-5",
        "Section 3.1",
        "Two kernels merge into one.",
        "This is the Fejér-Riesz theorem, which is classical. The paper proves it independently.",
    )
    yield checked(
        "autocorrelation-spectrum",
        "Section 3.1",
        "The DFT of z ⋆ z is the power spectrum of z.",
        "convolution-theorem",
        "It is that theorem with both arguments equal.",
    )
    yield remark(
        "tight-l1-upper",
        "Remark after Lemma 7",
        "Patterned vectors attain the Fourier ℓ1 upper bound when K divides D.",
        "The period must also divide K, as Lemma 17(b) assumes. For K = 1, (1, 0, 1, 0) costs 4√2 and the bound is 8.",
    )
    yield remark("kkt-1", "Appendix A", "Primal feasibility.", "The sum over the L columns ends at L - 1.")
    yield remark(
        "kkt-2", "Appendix A", "Dual feasibility.", f"The lower block is the conjugate transpose of the upper. {COPY}"
    )
    yield remark(
        "dual-real-vector",
        "Appendix A",
        "A dual-optimal λ is the Fourier transform of a real vector.",
        "Some dual optimum is the transform of a real vector, which is all that the proof needs, but not each is. For "
        "D = K = 2 and w = (1, 1), λ = (1, i) is optimal too.",
        on="kkt-2",
    )
    yield remark("kkt-3", "Appendix A", "V is fixed by U and λ.", f"Several hats and one bar are missing. {COPY}")
    yield remark("kkt-4", "Appendix A", "U is fixed by V and λ.", f"V lacks its hat. {COPY}")
    yield remark(
        "conv-reduction",
        "Appendix A",
        "One kernel with the summed spectrum gives an optimum of rank 1.",
        "Going back to the signal domain takes the conjugate transpose of F_K.",
    )
    yield remark(
        "lemma-5-reduction",
        "Appendix A.1.1",
        "The same c serves for every D.",
        "Folding the lags also multiplies by √((2K - 1)/D). The factor is on both sides, and cancels.",
    )
    yield remark("p3", "Appendix A.1.4", "Roots on the circle have even order.", "This presumes that Q is not zero.")
    yield remark(
        "lemma-14",
        "Appendix A.1.4",
        "Roots of Q on the unit circle have even order.",
        "The lemma is true and its proof has a gap. It shows even order in each summand, which a sum need not "
        "inherit: x(x - 1)² - (x - 1)² = (x - 1)³. Repair: on the circle Q is x^(K-1) times |p_a|² + |p_b|², and a "
        "smooth function that is never negative has no zero of odd order.",
    )
    yield remark(
        "a15-root-pairing",
        "Appendix A.1.5",
        "P2 gives every non-zero root except 1 a partner.",
        "A gap in the proof: -1 is also its own reciprocal, and a = (1, 1), b = 0 gives Q = (x + 1)². Repair: treat "
        "-1 like 1, by P3.",
        on="lemma-13",
    )
    yield remark(
        "lemma-15",
        "Appendix B.2",
        "The formula for K = 2.",
        "The cosines in the proof carry a stray i, and the text before the lemma says maximisation for minimisation.",
    )
    yield remark(
        "eq-22",
        "Eq. 22",
        "The dual program.",
        f"w lacks its hat. {COPY}",
    )
    yield remark(
        "proposition-16",
        "Appendix C.2",
        "Strong duality.",
        "The Slater point gives 0.25 where the proof has 0.5. Either is below 1.",
    )
    yield remark("lemma-7-l1-lower", "Appendix C.3", "The Fourier ℓ1 lower bound.", "Step (a) uses Lemma 2, not 3.")
    yield remark("lemma-7-l2-lower", "Appendix C.3", "The ℓ2 lower bound.", f"The dual point lacks its hat. {COPY}")
    yield remark(
        "c3-square-root",
        "Appendix C.3",
        "A square root of the spectrum gives a real q with w = q↓ ⋆ q.",
        "A gap in the proof: no real q exists if the spectrum is negative at 0 or D/2, as for D = 1 and w = -1. "
        "Repair: use two real vectors, with spectra √|ŵ| and ŵ/√|ŵ|. Also, q↓ ⋆ q is the convolution moved by one "
        "place, here and in Appendix C.4; a shift changes no cost.",
        on="lemma-7-l1-upper",
    )
    yield remark(
        "lemma-17b",
        "Lemma 17(b)",
        "The cost of a pattern whose period divides K.",
        "The middle term divides by P√T. It reads √(TP), which for D = K = P = 2 and p = (1, 0) would give 4 for "
        f"2√2. {COPY}",
    )
    yield remark(
        "lemma-17b-proof",
        "Appendix C.4",
        "The dual point for Lemma 17(b) is feasible.",
        "Three slips in the proof, with their repair: λ_p needs entries of modulus 1, block t of x starts at tP and "
        "not tK, and the first step of the last display is ≤, by Cauchy-Schwarz.",
        on="lemma-17b",
    )


def _several_inputs() -> Iterator[Row]:
    yield checked(
        "eq-23",
        "Appendix D.1",
        "The SDP for several input channels is a lower bound.",
        "lemma-9 conjecture-10",
        "Block r starts at row rK, the last input channel is R - 1, and the constraint matrices are complex.",
    )
    yield remark("eq-25", "Appendix D.2", "W is a sum of C matrices of rank at most K.", "Each U_c is K × R.")
    yield remark(
        "d2-end-thresholds",
        "Appendix D.2",
        "For K = 1 and K = D, C ≥ R/K is large enough to realise every W.",
        "For K = 1 and K = D, the paper's C ≥ R/K is enough, and is the exact threshold where R ≤ D, as the passage "
        "has in mind. In general the threshold is min(R, D)/K, by Lemma 8 and d2-sufficient.",
        on="lemma-8",
    )
    yield remark(
        "lemma-9-proof",
        "Appendix D.3",
        "Joining a basis vector from each input channel gives at most RK vectors, which span.",
        "A gap in the proof: there are up to K^R such vectors, and they need not span. For D = R = 2, K = 1 and W = I "
        "there is one, and the rank is 2. Repair: by KKT 3, V is a linear image of the stacked kernels, which have RK "
        "rows.",
        on="lemma-9",
    )
    yield remark(
        "theorem-11", "Appendix D.4", "The nuclear norm for K = 1.", "In the proof, “rank K” stands for rank C."
    )
    yield remark(
        "eq-30",
        "Appendix D.4",
        "An optimal network for K = D.",
        "Where a row of the spectrum is zero, take 0/0 as 0. Eq. 29 lacks its sum over r, and a hat on W.",
    )


def _experiments() -> Iterator[Row]:
    yield not_checked(
        "lyu-li",
        "Section 5",
        "Gradient flow tends, in direction, to a KKT point of the margin problem.",
        "The paper quotes it from Lyu and Li.",
    )
    yield not_checked(
        "cifar-sample-size",
        "Section 5 and Appendix E",
        "The CIFAR-10 subset has 512 images, or 256.",
        "The two places disagree, and no calculation can settle which is meant. Appendix E also says MNIST once for "
        "CIFAR-10, and gradient descent where Section 5 says stochastic gradient descent.",
    )
    yield not_checked(
        "tables-2-3-5",
        "Tables 2, 3 and 5",
        "The weight norms for ReLU networks and for zero padding.",
        "They need the images, which are not shipped. convcost reproduce trains them again.",
    )
    yield not_checked(
        "e32-values",
        "Appendix E.3.2",
        "On CIFAR-10 with K = D, the optimum is 82.85 and gradient descent reaches 114.85.",
        "The paper's subset was drawn without a seed, so it cannot be rebuilt.",
    )


def _slides() -> Iterator[Row]:
    yield checked(
        "slides-fourier", "Slides", "In the Fourier domain both layers are products.", "convolution-theorem eq-4"
    )
    yield remark(
        "slides-am-gm",
        "Slides",
        "At each frequency, |u|² + |v|² ≥ |uv|.",
        "The slides' inequality is true, but Lemma 2 needs 2|uv| on the right: D = 1 and w = 1 costs 2.",
        on="lemma-2",
    )
    yield checked(
        "slides-k2",
        "Slides",
        "The formula for K = 2, with 1 - α cos in the denominators.",
        "lemma-15",
        "It is Lemma 15 with -α for α. At α = ±1, take 0/0 as 0.",
    )
    yield checked(
        "slides-rank",
        "Slides",
        "The lifted matrix has rank at most C.",
        "eq-7",
        f"Some slides read < for ≤. {COPY}",
    )
    yield checked(
        "slides-main",
        "Slides",
        "The main results, as the paper states them in 1-D.",
        "theorem-4 rank-bound-k lemma-2 lemma-3 lemma-5 lemma-7-l2-lower lemma-7-l2-upper lemma-7-l1-lower "
        "lemma-7-l1-upper theorem-11",
    )
    yield not_checked(
        "slides-prior-work",
        "Slides",
        "The induced regularisers of other architectures.",
        "They are quoted from other papers. At depth 2, the linear ones are given up to a factor 2.",
    )
    yield not_checked(
        "slides-tables",
        "Slides",
        "Weight norms on MNIST.",
        "The slides give no subset or protocol. Their values differ from the paper's: 10.38 against 10.28 at K = 1.",
    )
