"""The order in which the paper makes its claims, and which of ours decide each of its numbered statements."""

from reports.records.report import Numbered

_OUTLINE = {
    "Sections 1 and 2. The network and its induced regulariser": """
        regulariser-equivalence eq-3 remark-u1-vw dft-unitary convolution-theorem eq-4 remark-1 lemma-2 lemma-3""",
    "Section 3. One input channel": """
        eq-7 eq-8 sdp-lower-bound d-constraints theorem-4 rank-bound-k autocorrelation-spectrum lemma-5 corollary-6
        lemma-7-l2-lower lemma-7-l2-upper lemma-7-l1-lower lemma-7-l1-upper lemma-7-no-ceiling
        tight-l1-lower tight-l2-upper tight-l2-lower tight-l1-upper""",
    "Section 4. Several input channels": """
        eq-11 lemma-8 lemma-8-stronger lemma-8-not-sufficient lemma-9 conjecture-10 conjecture-10-sharp theorem-11
        theorem-12 theorem-12-as-printed""",
    "Section 5. Gradient descent": "hypothesis-1 weight-norm-proxy",
    "Footnote 3. The same results for images": """
        lemma-5-2d theorem-4-2d corollary-6-2d lemma-7-2d lemma-17a-2d conjecture-10-2d channels-suffice-2d
        channels-2d-sharp lemma-7-one-channel-2d rest-2d hypothesis-1-2d""",
    "Beyond the paper. Zero padding and strides": """
        channels-suffice-full channels-suffice-valid-same channels-suffice-stride theorem-4-valid theorem-4-same
        theorem-4-stride""",
    "Beyond the paper. Several outputs and pooling": """
        channels-suffice-outputs channels-suffice-outputs-full-size channels-suffice-outputs-valid-same
        channels-suffice-pool""",
    "Beyond the paper. Several layers": "depth-one-channel",
    "Appendix A. The proof of Theorem 4": """
        kkt-1 kkt-2 kkt-3 kkt-4 conv-reduction lemma-13 lemma-5-reduction fact-1 fact-1-as-printed q-palindromic
        example-1 q-root-count p1 p2 p3 lemma-14 a15-root-pairing a17-leading-coefficient a17-gamma-positive""",
    "Appendices B and C. Closed forms, duality and bounds": """
        lemma-15 ykm-filter-sign lemma-15-end-cases dual-first-form eq-22 eq-22-as-printed proposition-16 c3-square-root
        lemma-17a lemma-17b patterned-dft lemma-17b-proof""",
    "Appendix D. The proofs for several input channels": """
        eq-23 eq-25 d2-sufficient rank-bound-rk lemma-9-proof eq-30 d4-dual-claim""",
    "Appendix E. Further experiments": """
        table-1-overlap e1-unique-minimiser figure-2 table-4-small-c e3-sparsity e31-values""",
    "The slides": """
        slides-beta slides-fourier slides-am-gm slides-k2 slides-k2-folded slides-sdp-constraint slides-group-norm""",
}

SECTION_OF = {id: section for section, ids in _OUTLINE.items() for id in ids.split()}
"""The section of each id, with the ids in the paper's order."""

# Theorem 1 is an informal statement of Theorem 4.
NUMBERED = [
    Numbered("Lemma 2", ["lemma-2"], ["rest-2d"]),
    Numbered("Lemma 3", ["lemma-3"], ["rest-2d"]),
    Numbered("Theorem 4", ["theorem-4"], ["theorem-4-2d"]),
    Numbered("Lemma 5", ["lemma-5"], ["lemma-5-2d"]),
    Numbered("Corollary 6", ["corollary-6"], ["corollary-6-2d"]),
    Numbered(
        "Lemma 7", ["lemma-7-l2-lower", "lemma-7-l2-upper", "lemma-7-l1-lower", "lemma-7-l1-upper"], ["lemma-7-2d"]
    ),
    Numbered("Lemma 8", ["lemma-8"], []),
    Numbered("Lemma 9", ["lemma-9"], ["channels-suffice-2d"]),
    Numbered("Conjecture 10", ["conjecture-10"], ["conjecture-10-2d"]),
    Numbered("Theorem 11", ["theorem-11"], ["rest-2d"]),
    Numbered("Theorem 12", ["theorem-12"], ["rest-2d"]),
    Numbered("Lemma 13", ["lemma-13"], []),
    Numbered("Lemma 14", ["lemma-14"], []),
    Numbered("Lemma 15", ["lemma-15"], []),
    Numbered("Proposition 16", ["proposition-16"], []),
    Numbered("Lemma 17(a)", ["lemma-17a"], ["lemma-17a-2d"]),
    Numbered("Lemma 17(b)", ["lemma-17b"], ["rest-2d"]),
    Numbered("Hypothesis 1", ["hypothesis-1"], ["hypothesis-1-2d"]),
]
