"""The three SDKs' stores, which must behave alike."""

import json
import subprocess

import pytest

from harness.paths import BUILD, ROOT
from integration.support.model import exported, model
from integration.support.programs import graphsink

STORES = [BUILD / "bin" / f"memory-store-{language}" for language in ("python", "go", "scala")]
each_store = pytest.mark.parametrize("store", STORES, ids=lambda store: store.name)


@pytest.fixture(scope="module")
def ankka_records():
    tasks = ROOT / "client-stubs/python/tasks"
    python = subprocess.check_output([tasks, "test-python"], text=True).strip()
    script = ROOT / "tests/integration/programs/ankka_records.py"
    return json.loads(subprocess.check_output([python, script]))


@each_store
def test_it_conforms(store):
    assert " 0 failed, 0 not run" in graphsink("conformance", "--", store).stdout


@each_store
def test_it_takes_the_records_that_ankka_builds(store, ankka_records, new_topic, rig):
    topic = new_topic(3)
    topic.send(ankka_records)
    export = rig.once(*topic.flags, "--export", "-", "--", store).stdout
    expected = model(json.loads(value) for _, value in ankka_records)
    assert len(expected) > 200
    assert exported(export) == expected
