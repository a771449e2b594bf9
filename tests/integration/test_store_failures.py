"""Outages, conflicts and failures on one delta are told apart."""

import json
import time
from contextlib import closing

import pytest

from harness.ports import Port
from integration.support.deltas import edge, history, nodes
from integration.support.model import model
from integration.support.store import Code
from integration.support.store_process import COMMAND


@pytest.mark.parametrize(
    ("code", "cause", "blamed"),
    [
        (Code.INVALID_ARGUMENT, "STORE_REJECTED", True),
        (Code.INTERNAL, "STORE_FAILED", False),
        (Code.UNAVAILABLE, "STORE_FAILED", False),
        (Code.FAILED_PRECONDITION, "STORE_FAILED", False),
    ],
)
def test_one_failing_delta_is_found_in_tens_of_calls(rig, new_topic, code, cause, blamed):
    topic, store = new_topic(2), rig.store(errors={"n637": code})
    topic.publish(nodes(1000), 0)
    topic.publish(nodes(1000, "other"), 1)
    sidecar = rig.sidecar(*topic.flags, "--store", store.address)
    failure = sidecar.held(cause)
    assert len(store.calls) < 60
    assert (failure.offset, failure.key, failure.blamed) == (637, "node:n637", blamed)
    assert store.error_text in failure.reason
    sidecar.at(637, 1000, state="HELD")
    assert store.graph() == model(nodes(637) + nodes(1000, "other"))
    sidecar.held(cause, attempts=3)
    assert len(sidecar.logged(store.error_text)) == 1
    store.errors.clear()
    sidecar.caught_up(topic)
    assert store.graph() == topic.expected()


def test_a_delta_that_hangs_the_store_is_held(rig, new_topic):
    topic, store = new_topic(2), rig.store(hang_on="n2")
    topic.publish(nodes(4), 0)
    topic.publish(nodes(4, "other"), 1)
    sidecar = rig.sidecar(*topic.flags, "--store", store.address, "--store-timeout", "700ms")
    sidecar.at(2, 4, state="HELD")
    failure = sidecar.held("STORE_FAILED")
    assert (failure.key, failure.blamed) == ("node:n2", False)
    assert "--store-timeout" in failure.reason
    store.hang_on = None
    sidecar.caught_up(topic)
    assert store.graph() == topic.expected()


def test_a_delta_that_kills_the_store_is_held_and_the_rest_refilled(rig, new_topic):
    topic = new_topic(2)
    topic.publish(nodes(3), 0)
    topic.publish(nodes(20, "other"), 1)
    sidecar = rig.sidecar(*topic.flags, "--", *COMMAND, "--switches", json.dumps({"exit_on": "n2"}))
    failure = sidecar.held("STORE_CRASHED")
    assert (failure.offset, failure.key, failure.blamed) == (2, "node:n2", False)
    sidecar.at(2, 20, state="HELD")


def test_conflicts_are_retried_and_blame_nothing(rig, new_topic):
    topic, store = new_topic(4), rig.store(abort_rate=0.3, concurrency=4, batch_rows=200)
    for partition in range(4):
        order = -1 if partition % 2 else 1
        pairs = [(f"n{i % 20}", f"n{i // 20 % 20}") for i in range(1000)][::order]
        edges = (edge(f"e{partition}-{i}", a, "T", b) for i, (a, b) in enumerate(pairs))
        topic.publish(edges, partition)
    sidecar = rig.sidecar(*topic.flags, "--store", store.address)
    status = sidecar.caught_up(topic)
    assert status.store.retries == sum(not call.ok for call in store.calls) > 0
    assert status.counts.applied == 4000
    assert len(store.graph()) == 4020 and store.graph() == topic.expected()
    assert not sidecar.logged("held")


def test_an_outage_mid_stream_holds_nothing(rig, new_topic):
    topic, store = new_topic(4), rig.store(batch_rows=100, delay_seconds=(0.01, 0.01))
    topic.publish(nodes(10_000))
    sidecar = rig.sidecar(*topic.flags, "--store", store.address)
    sidecar.wait_until(lambda: len(store.calls) > 5)
    store.stop()
    since = sidecar.in_state("WAITING_FOR_STORE").store.problem_since
    status = sidecar.wait_for(lambda s: time.time() - since.seconds > 3 and s.lag > 0)
    assert store.address in status.store.problem and status.store.problem_since == since
    store.start()
    assert not sidecar.caught_up(topic).store.problem
    assert store.graph() == topic.expected()
    assert not sidecar.logged("held")
    assert len(sidecar.log().splitlines()) < 8


@pytest.mark.parametrize("tcp", [False, True], ids=["unix", "tcp"])
def test_a_store_that_starts_after_the_sidecar(rig, new_topic, tcp):
    topic = new_topic(2)
    topic.publish(history(500))
    with closing(Port()) as port:
        address = port.address if tcp else rig.address()
        sidecar = rig.sidecar(*topic.flags, "--store", address)
        assert address in sidecar.in_state("WAITING_FOR_STORE").store.problem
        store = rig.store(address)
        sidecar.caught_up(topic)
    assert store.graph() == topic.expected()
    assert len(sidecar.logged(" error ")) == 1


def test_an_unhealthy_store_is_waited_for(rig, new_topic):
    topic, store = new_topic(), rig.store(detail="its database is down")
    sidecar = rig.sidecar(*topic.flags, "--store", store.address)
    sidecar.caught_up(topic)
    store.healthy = False
    topic.publish(nodes(100))
    assert store.detail in sidecar.in_state("WAITING_FOR_STORE").store.problem
    store.healthy = True
    sidecar.caught_up(topic)
    assert store.graph() == topic.expected()
    assert not sidecar.logged("held")


def test_a_call_that_fails_after_it_commits_holds_nothing(rig, new_topic):
    topic, store = new_topic(2), rig.store(error_after_commit=Code.INTERNAL, batch_rows=100)
    topic.publish(history(1000))
    rig.once(*topic.flags, "--store", store.address)
    assert store.graph() == topic.expected()


def test_a_store_that_forgets_its_checkpoints_is_told_so(rig, new_topic):
    topic, store = new_topic(), rig.store(forgets_checkpoints=True)
    topic.publish(nodes(10))
    sidecar = rig.sidecar(*topic.flags, "--store", store.address)
    assert "checkpoint" in sidecar.held("CHECKPOINTS_NOT_KEPT").reason
    assert len(sidecar.log().splitlines()) < 8
    store.forgets_checkpoints = False
    sidecar.caught_up(topic)


def test_nonsense_in_a_store_s_answers_does_no_harm(rig, new_topic):
    topic = new_topic(2)
    topic.publish(nodes(100))
    store = rig.store(
        false_stale_rows=[2**32 - 1, 0, 0, 5000], concurrency=-4, batch_rows=-1, batch_bytes=-1
    )
    counts = rig.sidecar(*topic.flags, "--store", store.address).caught_up(topic).counts
    assert counts.applied + counts.stale == 100
    assert store.graph() == topic.expected()


def test_a_store_s_text_stays_on_one_line(rig, new_topic):
    text = "Traceback:\n  line 1\r\n\x1b[2Jforged\x07"
    topic, store = new_topic(), rig.store(errors={"n0": Code.INTERNAL}, error_text=text)
    topic.publish(nodes(1))
    sidecar = rig.sidecar(*topic.flags, "--store", store.address)
    sidecar.held("STORE_FAILED")
    store.detail, store.healthy = text, False
    sidecar.in_state("WAITING_FOR_STORE")
    for output in (sidecar.log(), sidecar.ask("status").stdout):
        lines = [line for line in output.split("\n") if "forged" in line]
        assert len(lines) >= 2
        assert all("Traceback" in line and line.isprintable() for line in lines)


def test_a_conflict_that_never_ends_does_not_go_unseen(rig, new_topic):
    topic, store = new_topic(), rig.store(errors={"n1": Code.ABORTED})
    topic.publish(nodes(2))
    failure = rig.sidecar(*topic.flags, "--store", store.address).held("STORE_FAILED")
    assert (failure.key, failure.blamed) == ("node:n1", False)


@pytest.mark.parametrize(
    "switches",
    [
        {"errors": {"n5": Code.INVALID_ARGUMENT}},
        {"errors": {"n5": Code.INTERNAL}},
        {"forgets_checkpoints": True},
    ],
    ids=["rejects", "fails", "forgets"],
)
def test_once_exits_1_if_the_store_cannot_be_completed(rig, new_topic, switches):
    topic = new_topic()
    topic.publish(nodes(10))
    result = rig.once(*topic.flags, "--store", rig.store(**switches).address, code=1)
    assert "the store" in result.stderr.splitlines()[-1]


def test_an_address_that_is_not_a_store_s_is_named(rig):
    other = rig.sidecar("--file", rig.file(""))
    other.at(0)
    sidecar = rig.sidecar("--file", rig.file(nodes(1)), "--store", other.address)
    assert "does not serve GraphStore" in sidecar.in_state("WAITING_FOR_STORE").store.problem


def test_a_tiny_buffer_stalls_nothing(rig, new_topic):
    topic, store = new_topic(8), rig.store(concurrency=4, errors={"a50": Code.INVALID_ARGUMENT})
    topic.publish(nodes(100, "a"), 0)
    for partition in range(1, 8):
        topic.publish(history(2000, seed=partition), partition)
    sidecar = rig.sidecar(*topic.flags, "--store", store.address, "--max-buffer", "1KiB")
    sidecar.at(50, *[2000] * 7, state="HELD")
    store.errors.clear()
    counts = sidecar.caught_up(topic).counts
    assert counts.applied + counts.stale == sum(topic.ends())
