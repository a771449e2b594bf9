"""Each check fails when it should, and only then."""

import os
import threading
from pathlib import Path

import pytest

from chaos.fate import Fate
from chaos.footprint import Footprint, growth
from chaos.ledger import Ledger
from chaos.observer import CHECKPOINT, OFFSET, Observer
from chaos.trial import compare
from integration.support.deltas import key, node
from integration.support.model import model


class Scene:
    """One partition, and a store whose progress and data the test gives."""

    def __init__(self, *deltas):
        self.ledger = Ledger()
        self.fate = Fate(self.ledger)
        for delta in deltas:
            self.send(delta)

    def send(self, delta):
        entry = self.ledger.note(key(delta), delta, 0)
        entry.offset = entry.serial

    def check(self, kind, position, meanwhile=lambda: None, **held):
        def versions():
            meanwhile()
            return {f"node:{id}": version for id, version in held.items()}

        claims = {kind: lambda: {0: position}}
        return Observer("sink", self.ledger, self.fate, claims, versions).check(kind)

    def wipe(self):
        with self.fate.losing():
            pass


@pytest.mark.parametrize("kind", [CHECKPOINT, OFFSET])
def test_progress_may_trail_the_data_but_not_lead_it(kind):
    scene = Scene(node("a", 1), node("b", 5))
    assert scene.check(kind, 1, a=1)
    assert scene.check(kind, 1, a=1, b=5)
    with pytest.raises(AssertionError, match=f"a {kind} is ahead of the data.*node:b"):
        scene.check(kind, 2, a=1, b=4)


def test_no_progress_is_no_check():
    assert not Scene(node("a")).check(CHECKPOINT, 0)


def test_a_kind_of_progress_that_is_never_checked_is_a_failure():
    scene = Scene()
    observer = Observer("sink", scene.ledger, scene.fate, {OFFSET: dict}, dict)
    with pytest.raises(AssertionError, match=f"could not check.*{OFFSET}"):
        observer.await_checks(threading.Event(), seconds=0)


def test_a_record_that_compaction_may_have_removed_is_not_owed():
    assert Scene(node("a", 1), node("b", 1), node("a", 2)).check(CHECKPOINT, 2, b=1)


def test_a_version_that_was_never_committed_is_found():
    with pytest.raises(AssertionError, match="never committed"):
        Scene(node("a", 1)).check(CHECKPOINT, 1, a=2)


def test_a_loss_between_the_two_readings_voids_the_check():
    scene = Scene(node("a"))
    assert not scene.check(CHECKPOINT, 1, meanwhile=scene.wipe)


def test_a_loss_excuses_only_offsets_from_before_it():
    scene = Scene(node("a"))
    scene.wipe()
    scene.send(node("b"))
    assert not scene.check(OFFSET, 1)
    with pytest.raises(AssertionError, match="node:a"):
        scene.check(CHECKPOINT, 1)
    with pytest.raises(AssertionError, match="node:a"):
        scene.check(OFFSET, 2, b=1)


def test_no_offset_may_pass_what_was_sent_while_the_store_is_down():
    scene = Scene(node("a"))
    with scene.fate.stopped():
        scene.send(node("b"))
        assert scene.check(OFFSET, 1)
        with pytest.raises(AssertionError, match="the store was down"):
            scene.check(OFFSET, 2)


@pytest.mark.parametrize("held", [[], [node("a", n=2)], [node("a", n=1), node("b")]])
def test_a_missing_differing_or_extra_element_is_found(held):
    with pytest.raises(AssertionError, match="differs from the model in 1 of 1"):
        compare("sink", model(held), model([node("a", n=1)]))


def test_warming_up_and_a_spike_are_no_growth():
    samples = [Footprint(2000 * min(i, 10), 30, 20) for i in range(40)]
    samples[-1] = Footprint(90_000, 90, 90)
    assert growth(samples) == []


@pytest.mark.parametrize("figure", Footprint._fields)
def test_a_slow_leak_is_growth(figure):
    steady = Footprint(20_000, 30, 20)
    samples = [
        steady._replace(**{figure: getattr(steady, figure) * (1 + i / 80)}) for i in range(40)
    ]
    (problem,) = growth(samples)
    assert problem.startswith(f"{figure} grew")


def test_a_footprint_shows_what_the_process_takes():
    before = Footprint.of(os.getpid())
    with Path(__file__).open():
        taken = b"x" * (64 << 20)
        after = Footprint.of(os.getpid())
    assert after.kibibytes - before.kibibytes > len(taken) / 2048
    assert after.descriptors > 3
