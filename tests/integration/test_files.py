"""A JSON Lines file as the source."""

import json
import os
import signal

import pytest

from integration.support.deltas import history, key, lines, node, nodes
from integration.support.model import exported, model
from integration.support.programs import refusal

DELTAS = history(40)
TEXT = lines(DELTAS)
SPELLINGS = {
    "plain": TEXT,
    "BOM": "\ufeff" + TEXT,
    "CRLF": TEXT.replace("\n", "\r\n"),
    "blank lines": "\n" + TEXT.replace("\n", "\n \t\n\n"),
    "no final newline": TEXT.rstrip(),
    "value as an object": lines({"key": key(d), "value": d} for d in DELTAS),
    "value as a string": lines({"key": key(d), "value": json.dumps(d)} for d in DELTAS),
    "records with no value": lines([{"key": "node:n1", "value": None}]) + TEXT,
}


def append(path, text):
    with path.open("a") as file:
        file.write(text)


@pytest.mark.parametrize("name", SPELLINGS)
def test_each_spelling_gives_the_same_graph(rig, name):
    result = rig.once("--file", rig.file(SPELLINGS[name]), "--export", "-")
    assert exported(result.stdout) == model(DELTAS)


def test_an_empty_file_is_an_empty_graph(rig):
    assert rig.once("--file", rig.file(""), "--export", "-").stdout == ""


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf_16_is_named(rig, encoding):
    result = rig.once("--file", rig.file(TEXT.encode(encoding)), code=1)
    assert "UTF-16" in result.stderr.splitlines()[-1]


def test_a_bad_line_is_named_and_all_before_it_applied(rig):
    wrong_key = lines([{"key": "node:other", "value": node("a")}])
    path = rig.file(lines(nodes(2)) + "\n" + wrong_key + TEXT)
    result = rig.once("--file", path, "--export", "-", code=1)
    assert all(part in result.stderr.splitlines()[-1] for part in (path.name, "line 4", "node:a"))
    assert exported(result.stdout) == model(nodes(2))


def test_fixing_the_line_releases_the_hold(rig):
    path = rig.file(lines(nodes(2)) + "{oops}\n" + TEXT)
    sidecar = rig.sidecar("--file", path)
    assert sidecar.held("BROKEN_RULE").line == 3
    rig.file(nodes(3) + DELTAS).replace(path)
    sidecar.at(43)
    assert sidecar.graph() == model(nodes(3) + DELTAS)


def test_a_growing_file_is_followed(rig):
    path = rig.file(DELTAS[:10])
    sidecar = rig.sidecar("--file", path)
    sidecar.at(10)
    append(path, lines(DELTAS[10:]))
    sidecar.at(40)
    assert sidecar.graph() == model(DELTAS)


def test_a_half_written_last_line_is_applied_once_it_is_whole(rig):
    path = rig.file(TEXT[:-20])
    sidecar = rig.sidecar("--file", path)
    sidecar.wait_for(lambda status: [p.position for p in status.partitions] == [39])
    append(path, TEXT[-20:])
    sidecar.at(40)
    assert sidecar.graph() == model(DELTAS)


def test_once_refuses_a_last_line_that_stays_half_written(rig):
    assert "line 40" in rig.once("--file", rig.file(TEXT[:-20]), code=1).stderr


@pytest.mark.parametrize("ending", ["\n", ""], ids=["newline", "no newline"])
def test_a_grown_file_resumes_from_the_checkpoint(rig, ending):
    path, store = rig.file(TEXT.rstrip() + ending), rig.store()
    rig.once("--file", path, "--store", store.address)
    path.write_text(TEXT + lines(nodes(5, "later")))
    counts = rig.sidecar("--file", path, "--store", store.address).at(45).counts
    assert (counts.applied, counts.stale) == (5, 0)
    assert store.graph() == model(DELTAS + nodes(5, "later"))


@pytest.mark.parametrize("count", [5, 10, 20], ids=["shorter", "as long", "longer"])
@pytest.mark.parametrize("how", ["renamed over", "rewritten"])
def test_a_file_replaced_while_running_is_noticed(rig, count, how):
    path = rig.file(nodes(10, "old"))
    sidecar = rig.sidecar("--file", path)
    sidecar.at(10)
    if how == "rewritten":
        path.write_text(lines(nodes(count, "new")))
    else:
        rig.file(nodes(count, "new")).replace(path)
    assert "--sink-version 2" in sidecar.held("SOURCE_REPLACED").reason
    assert sidecar.graph() == model(nodes(10, "old"))


@pytest.mark.parametrize("count", [0, 10, 20], ids=["empty", "as long", "longer"])
def test_a_file_replaced_before_the_start_is_noticed(rig, count):
    path, store = rig.file(nodes(10, "old")), rig.store()
    flags = ["--file", path, "--store", store.address]
    rig.once(*flags)
    path.write_text(lines(nodes(count, "new")))
    assert "replaced" in rig.once(*flags, code=1).stderr
    assert store.graph() == model(nodes(10, "old"))
    rig.once(*flags, "--sink-version", 2)
    assert store.graph() == model(nodes(10, "old") + nodes(count, "new"))


@pytest.mark.parametrize(("last", "code"), [("", 0), ("{oops}\n", 1)])
def test_the_idle_timeout_says_whether_all_was_applied(rig, last, code):
    export = rig.path()
    sidecar = rig.sidecar("--file", rig.file(TEXT + last), "--idle-timeout", 3, "--export", export)
    assert sidecar.exit_status() == code
    assert exported(export.read_text()) == model(DELTAS)


def test_sigterm_writes_the_export(rig, reference_store):
    export = rig.path()
    sidecar = rig.sidecar("--file", rig.file(TEXT), *reference_store, "--export", export)
    sidecar.at(40)
    assert sidecar.stop() == 0
    assert exported(export.read_text()) == model(DELTAS)


def test_an_export_never_overwrites_the_source(rig):
    path = rig.file(TEXT)
    assert "--export" in refusal("run", "--listen", rig.address(), "--file", path, "--export", path)
    assert path.read_text() == TEXT


def test_an_export_is_not_replaced_by_what_a_restarted_store_has_left(rig):
    address, export = rig.address(), rig.file("the last export\n")
    store = rig.serve_store(address)
    sidecar = rig.sidecar("--file", rig.file(nodes(100)), "--store", address, "--export", export)
    sidecar.at(100)
    # Frozen, so that it seldom has time to refill the store before it stops.
    os.kill(sidecar.pid, signal.SIGSTOP)
    store.kill()
    rig.serve_store(address)
    os.kill(sidecar.pid, signal.SIGTERM)
    if sidecar.stop(signal.SIGCONT) == 0:
        assert exported(export.read_text()) == model(nodes(100))
    else:
        assert export.read_text() == "the last export\n"
