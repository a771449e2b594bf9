"""get, neighbors, export and Scan, on both forms of the reference store."""

import json

import grpc
import pytest

from harness.paths import ROOT
from integration.support.deltas import edge, lines, node, nodes, tombstone
from integration.support.model import exported, model, parse
from integration.support.programs import GRAPHSINK, refusal
from integration.support.protos import connect, reader_grpc, reader_pb

DELTAS = [
    node("a", 1, "Person", "Admin", name="Ada"),
    node("b", 1, "Person"),
    node("c", 1, "Place"),
    tombstone(node("gone"), 2),
    edge("ab", "a", "KNOWS", "b", since=2020),
    edge("bc", "b", "LIVES_IN", "c"),
    edge("cd", "c", "NEAR", "d"),
    edge("ca", "c", "HOSTS", "a"),
    edge("a-gone", "a", "KNOWS", "gone"),
    tombstone(edge("ad", "a", "KNOWS", "d"), 2),
]


@pytest.fixture
def sidecar(rig, reference_store):
    sidecar = rig.sidecar("--file", rig.file(DELTAS), *reference_store)
    sidecar.at(len(DELTAS))
    return sidecar


def ids(result):
    return " ".join(sorted(element["id"] for element in parse(result.stdout)))


def test_get(sidecar):
    found = sidecar.ask("get", "a", "node:b", "d", "edge:ab")
    assert ids(found) == "a ab b d"
    assert exported(found.stdout).items() <= model(DELTAS).items()
    assert ids(sidecar.ask("get", "--edge", "bc")) == "bc"


def test_get_leaves_out_what_is_deleted_unless_asked(sidecar):
    wanted = ["a", "gone", "edge:ad", "edge:a-gone"]
    result = sidecar.ask("get", *wanted, code=1)
    assert ids(result) == "a"
    assert "'gone'" in result.stderr and "--include-deleted" in result.stderr
    assert ids(sidecar.ask("get", *wanted, "--include-deleted")) == "a a-gone ad gone"


def test_neighbors(sidecar):
    expected = {
        "": "ab b c ca",
        "--direction out": "ab b",
        "--direction in": "c ca",
        "--type HOSTS": "c ca",
        "--type HOSTS --type KNOWS": "ab b c ca",
        "--type UNKNOWN": "",
        "--direction out --depth 2": "ab b bc c",
        "--direction out --depth 1000000": "ab b bc c ca cd d",
        "--depth 2": "ab b bc c ca cd d",
        "--direction out --include-deleted": "a-gone ab ad b d gone",
    }
    found = {flags: ids(sidecar.ask("neighbors", "a", *flags.split())) for flags in expected}
    assert found == expected


def test_neighbors_says_when_the_limit_left_something_out(sidecar):
    cut = sidecar.ask("neighbors", "a", "--limit", 1)
    assert ids(cut) in ("ab b", "c ca") and "--limit" in cut.stderr
    assert sidecar.ask("neighbors", "a", "--limit", 2).stderr == ""


def test_neighbors_of_what_is_not_there(sidecar):
    for id in ("nobody", "gone"):
        assert id in refusal("neighbors", id, "--address", sidecar.address, code=1)
    with connect(sidecar.address) as channel, pytest.raises(grpc.RpcError) as error:
        request = reader_pb.NeighborsRequest(node_id="a", depth=-1)
        reader_grpc.GraphReaderStub(channel).Neighbors(request, timeout=60)
    assert error.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_export(rig, sidecar):
    path = rig.path()
    sidecar.ask("export", path)
    assert exported(path.read_text()) == sidecar.graph() == model(DELTAS)
    assert ids(sidecar.ask("export", "--live")) == "a ab b bc c ca cd d"
    assert ids(sidecar.ask("export", "--label", "Admin", "--label", "Place")) == "a c"
    assert ids(sidecar.ask("export", "--type", "KNOWS")) == "a-gone ab ad"
    assert ids(sidecar.ask("export", "--type", "KNOWS", "--label", "Place", "--live")) == "ab c"


def test_an_export_is_replaced_whole_and_stays_private_even_behind_a_link(rig):
    sidecar = rig.sidecar("--file", rig.file(DELTAS))
    sidecar.at(len(DELTAS))
    file, link = rig.file(""), rig.path()
    file.chmod(0o600)
    link.symlink_to(file.name)
    for path in (file, link):
        file.write_text("the last export")
        assert "unavailable" in refusal("export", path, "--address", rig.address(), code=1)
        assert file.read_text() == "the last export"
        sidecar.ask("export", path)
        assert exported(file.read_text()) == model(DELTAS)
        assert file.stat().st_mode & 0o777 == 0o600
    assert link.is_symlink()
    assert exported(sidecar.ask("export", "/dev/stdout").stdout) == model(DELTAS)


def test_output_that_cannot_be_written_is_a_failure(rig):
    sidecar = rig.sidecar("--file", rig.file(DELTAS))
    sidecar.at(len(DELTAS))
    example = ROOT / "examples/enrollments"
    for command in (
        ["export"],
        ["status"],
        ["status", "--watch"],
        ["neighbors", "a", "--dot"],
        ["validate", "--mapping", example / "mapping.yaml", example / "events.jsonl"],
    ):
        to_a_full_disk = ["sh", "-c", 'exec "$@" >/dev/full', "sh", GRAPHSINK, *command]
        process = rig.process(*to_a_full_disk, env={"GRAPHSINK_ADDRESS": sidecar.address})
        assert process.exit_status() == 1, command
        assert "cannot write" in process.log()


def test_a_scan_gives_each_element_once_and_whole_while_deltas_flow(rig, reference_store):
    sidecar = rig.sidecar("--file", "-", *reference_store)
    count, padding = 10_000, "x" * 600

    def write(version):
        sidecar.write(
            lines(node(f"n{i}", version, "N", v=version, p=padding) for i in range(count))
        )
        sidecar.write(lines(nodes(count, f"new{version}-")))

    write(1)
    sidecar.at(2 * count)
    scanned = []
    with connect(sidecar.address) as channel:
        request = reader_pb.ScanRequest(labels=["N"])
        pages = reader_grpc.GraphReaderStub(channel).Scan(request, timeout=60)
        for version, page in enumerate(pages, start=2):
            scanned += page.nodes
            write(version)
            assert ids(sidecar.ask("get", "n0")) == "n0"
    assert sorted(found.id for found in scanned) == sorted(f"n{i}" for i in range(count))
    assert all(json.loads(found.properties)["v"] == found.version for found in scanned)


@pytest.mark.parametrize("query", [["get", "a"], ["neighbors", "a"], ["export"]], ids=" ".join)
def test_a_store_with_no_reader_is_named_as_the_cause(rig, query):
    store = rig.store()
    sidecar = rig.sidecar("--file", rig.file(DELTAS), "--store", store.address)
    sidecar.at(len(DELTAS))
    line = refusal(*query, "--address", sidecar.address, code=1)
    assert "the store" in line and "GraphReader" in line
