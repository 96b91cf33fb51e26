"""The graph and the pictures."""

from reports.checking.profiles import QUICK
from reports.verify import exhibits
from reports.views.graph import lay_out


def test_the_graph_drops_implied_edges_and_survives_a_circle(result):
    bases = {"a": ["c", "a", "elsewhere"], "b": ["a"], "c": ["b"], "d": ["a", "b"], "alone": []}
    graph = lay_out([result(id, rests_on=rests_on) for id, rests_on in bases.items()])
    assert [edge[:2] for edge in graph.edges] == [("c", "a"), ("a", "b"), ("b", "d")]
    assert [node.result.id for node in sorted(graph.nodes, key=lambda node: node.y)] == ["c", "a", "b", "d"]
    assert lay_out([]).nodes == []


def test_no_two_boxes_of_the_graph_overlap(result):
    graph = lay_out([result("base"), *(result(f"claim-number-{n}", rests_on=["base"]) for n in range(40))])
    for one in graph.nodes:
        assert one.width / 2 <= one.x <= graph.width - one.width / 2
        for other in graph.nodes:
            assert one is other or one.y != other.y or abs(one.x - other.x) > (one.width + other.width) / 2


def test_the_pictures_show_what_their_captions_say():
    pairing = exhibits.pairing(QUICK, 0)
    assert sum(kept for *_, kept in pairing.roots) == len(pairing.c) - 1
    assert {(multiplicity, kept) for *_, multiplicity, kept in pairing.roots} == {(1, 0), (1, 1), (2, 1)}
    curve = exhibits.norm_curve(QUICK, 0)
    for K, norm in enumerate(curve.norm):
        assert max(curve.l1_lower[K], curve.l2_lower[K]) <= norm * (1 + 1e-6)
        assert norm <= min(curve.l1_upper[K], curve.l2_upper[K]) * (1 + 1e-6)


def test_a_claim_with_a_proof_is_in_the_graph_even_with_no_edge(varied):
    drawn = {node.result.id for node in lay_out(varied.claims).nodes}
    assert drawn == {"lemma-5", "lemma-15", "shipped", "wavering", "theorem-4-2d"}
