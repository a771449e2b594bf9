import enum
import json
import math

import pytest

from graphsink import Graph, InvalidDelta, Server
from graphsink.deltas import Record, edge, edge_tombstone, node, node_tombstone
from graphsink.testing import Feed
from support import graphsink, run_once


class Name(enum.StrEnum):
    CART = "Cart"


ODD = '\0"\\\n\u2028東📦'
GOOD = [
    node(ODD, 2**63 - 1, ["b", "A", "b"], {ODD: ODD, "": ""}),
    node("ints", 0, [], {"least": -(2**63), "most": 2**63 - 1, "odd": 2**53 + 1}),
    node("floats", 0, [], {"whole": 2.0, "zero": -0.0, "big": -(2.0**63), "tiny": 5e-324}),
    node("arrays", 0, [], {"ints": (1, 2.0), "floats": [0.1], "flags": [True], "texts": ["x"]}),
    node(Name.CART, 1, Name.CART, {Name.CART: [Name.CART, "x"]}),
    edge("e", 1, "T", "ints", "absent", {"n": 1}),
    node_tombstone("gone", 1),
    edge_tombstone("f", 1, "T", "ints", "gone"),
]


def lines(records):
    return b"".join(record.value + b"\n" for record in records).decode()


def test_a_record_has_key_value_and_headers():
    assert node_tombstone("cart:1", 4) == Record(
        b"node:cart:1",
        b'{"kind":"tombstone","element":"node","id":"cart:1","version":4}',
        [
            ("ce-specversion", b"1.0"),
            ("ce-id", b"node:cart:1@4"),
            ("ce-type", b"ankka.graph-delta.v1"),
            ("ce-subject", b"cart:1"),
            ("content-type", b"application/json"),
        ],
    )
    record = edge("e", 1, "T", "a", "b", subject="a")
    assert (record.key, dict(record.headers)["ce-subject"]) == (b"edge:e", b"a")


def test_the_sidecar_accepts_what_is_built():
    assert graphsink("validate", "-", input=lines(GOOD), check=False).returncode == 0


def test_the_test_kit_hands_over_what_the_sidecar_does(folder, address):
    records = [
        *GOOD,
        node("ints", 0, ["Tie"]),
        node("gone", 0),
        edge("e", 2, "T", "ints", "absent"),
    ]

    class Recorder(Graph):
        def apply(self, batch):
            if len(batch):
                self.groups = (batch.node_groups, batch.edge_groups)

    file = folder / "deltas.jsonl"
    file.write_text(lines(records), encoding="utf-8")
    real, kit = Recorder(), Recorder()
    with Server(real, address):
        run_once(folder, "--store", address, file=file)
    Feed(kit).send(*records)
    assert kit.groups == real.groups


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (math.nan, "is nan"),
        (-math.inf, "is -inf"),
        (2.0**63, "64 bits"),
        (2**63, "64 bits"),
        ([1.5, 2.0], "mixes float and int"),
        ([1, True], "mixes bool and int"),
        ([], "empty array"),
        ([[1]], "not list"),
        (None, "not NoneType"),
        ({"a": 1}, "not dict"),
        ("\ud800", "lone surrogate"),
    ],
    ids=ascii,
)
def test_a_bad_value_is_refused_as_the_sidecar_refuses_it(value, cause):
    with pytest.raises(InvalidDelta, match=f"property 'p'.*{cause}"):
        node("a", 1, [], {"p": value})
    line = json.dumps({"kind": "node", "id": "a", "version": 1, "properties": {"p": value}})
    assert graphsink("validate", "-", input=line, check=False).returncode == 1


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: node("", 1), "id must not be empty"),
        (lambda: node(7, 1), "id must be a str"),
        (lambda: node("\udc00", 1), "lone surrogate"),
        (lambda: node("a", -1), "version"),
        (lambda: node("a", 2**63), "version"),
        (lambda: node("a", True), "version"),
        (lambda: node("a", 1, ["Cart\n"]), "a label must match"),
        (lambda: node("a", 1, [], {"_version": 1}), "reserved"),
        (lambda: node("a", 1, [], {1: 1}), "name must be a str"),
        (lambda: node("a", 1, [], {"p": b"x"}), "not bytes"),
        (lambda: node("a", 1, [], {"p": "x" * (16 << 20)}), "16 MiB"),
        (lambda: edge("e", 1, "has-a", "a", "b"), "type must match"),
        (lambda: edge_tombstone("e", 1, "T", "a", ""), "to_id must not be empty"),
    ],
)
def test_a_bad_field_is_named(build, cause):
    with pytest.raises(InvalidDelta, match=cause):
        build()
