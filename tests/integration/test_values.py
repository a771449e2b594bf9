"""Numbers and text come back from every store as they were sent."""

import pytest

from integration.support.deltas import edge, node, nodes, tombstone
from integration.support.model import exported

CASES = {
    "versions past a double": [node("a", 2**53, won=False), node("a", 2**53 + 1, won=True)],
    "extreme versions": [edge("e", "a", "T", "b", 0), node("a", 0, "A"), node("b", 2**63 - 1)],
    "numbers": [node("a", most=2**63 - 1, least=-(2**63), tenth=0.1, one=1.0, tiny=5e-324)],
    "NUL": [*nodes(100), node("a", which=1), node("a\0", which=2), node("b", text="x\0y")],
    "text": [node('"\\\n\u2028😀', **{"": "empty", "é\t": ["\x7f", "😀"]})],
    "a tie keeps the first": [node("a", 1, "First"), node("a", 1, "Second")],
    "labels are a set": [node("a", 1, "B", "A", "B")],
    "a late delta revives nothing": [tombstone(node("a"), 5), node("a", 4, "Late")],
    "a newer delta revives": [tombstone(node("a"), 5), node("a", 6, "Back")],
    "an edge's tombstone makes endpoints": [tombstone(edge("e", "a", "T", "b"), 1)],
    "identity": [node("x"), edge("x", "x", "T", "x"), edge("x", "x", "U", "x")],
}


@pytest.mark.parametrize("name", CASES)
def test_every_store_holds_what_the_model_does(rig, new_topic, name):
    topic, store, remote = new_topic(), rig.store(), rig.address()
    topic.publish(CASES[name])
    rig.serve_store(remote)
    # Whole batches leave the choice between deltas to the sidecar, and single rows to the store.
    for flags in ([], ["--batch-rows", 1], ["--store", remote]):
        assert exported(rig.once(*topic.flags, *flags, "--export", "-").stdout) == topic.expected()
    rig.once(*topic.flags, "--store", store.address)
    assert store.graph() == topic.expected()
