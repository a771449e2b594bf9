"""`graphsink conformance`: it passes correct stores, and points at the mistake in wrong ones."""

from xml.etree import ElementTree

import pytest

from harness.paths import BUILD, ROOT
from integration.support.programs import GRAPHSINK, graphsink, refusal

PYTHON = BUILD / "bin" / "graphsink-python"
WRONG_STORE = [PYTHON, ROOT / "tests/integration/programs/wrong_store.py"]

# Each mistake, a check that must fail, and what that must say.
MISTAKES = {
    "tie-wins": ("on a tie the first stays", "(>, not >=)"),
    "last-wins": ("a lower version changes nothing", "the highest version must win"),
    "version-as-double": ("versions are exact", "do not pass them through a double"),
    "merged-properties": ("replaces labels and properties whole", "properties are replaced whole"),
    "merged-labels": ("replaces labels and properties whole", "labels are replaced whole"),
    "no-placeholder": ("an edge makes placeholders", "as a placeholder"),
    "placeholder-overwrites": ("never overwrites a node", "a placeholder never overwrites"),
    "hard-delete": ("a tombstone marks and clears", "never remove an element"),
    "edge-by-id": ("an edge is its type, endpoints and id", "do not key it by fewer"),
    "one-id-space": ("separate id spaces", "separate id spaces"),
    "integers-as-doubles": ("numbers keep their type and value", "through a double"),
    "strips-nul": ("what a database cannot hold", "unaltered"),
    "shows-deleted": ("neighbours by direction", "differs from what reader.proto says"),
    "ignores-gaps": ("a gap is refused", "answer FAILED_PRECONDITION"),
    "checkpoint-goes-back": ("a checkpoint never goes back", "the higher position"),
    "checkpoint-first": ("never ahead of the data", "save checkpoints after the data"),
    "checkpoint-despite-failure": ("what a database cannot hold", "must not move its checkpoint"),
    "trims-ids": ("ids that look like numbers", "do not trim them"),
    "short-scan": ("a scan of several pages", "Scan of everything"),
    "no-lock": ("races", "sent at the same time"),
}


def failures(rig, *arguments):
    """Runs the kit, which must fail, and returns each failure's text by its check's name."""
    junit = rig.path(".xml")
    printed = graphsink("conformance", "--junit", junit, *arguments, code=1).stdout
    cases = ElementTree.parse(junit).getroot().findall("testcase[failure]")
    found = {case.get("name"): case.find("failure").text for case in cases}
    assert all(text in printed for text in found.values())
    return found


def test_the_reference_store_conforms():
    printed = graphsink("conformance", "--", GRAPHSINK, "serve-store").stdout
    assert " 0 failed, 0 not run" in printed


def test_the_wrong_store_conforms_when_it_makes_no_mistake(rig):
    graphsink("conformance", "--durable", "--", *WRONG_STORE, "none", rig.path())


def test_the_sqlite_example_conforms_and_is_durable(rig):
    store = [PYTHON, ROOT / "examples/sqlite/store.py", rig.path(".db")]
    assert " 0 failed, 0 not run" in graphsink("conformance", "--durable", "--", *store).stdout


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_pointed_at(rig, mistake):
    check, advice = MISTAKES[mistake]
    found = failures(rig, "--", *WRONG_STORE, mistake)
    assert any(check in name and advice in text for name, text in found.items()), found


def test_a_random_history_is_shrunk_to_the_rows_that_show_the_mistake(rig):
    text = failures(rig, "--", *WRONG_STORE, "tie-wins")["random histories"]
    assert text.count("batch ") == 2, text
    assert all(word in text for word in ("sent", "expected", "found"))


def test_checkpoints_that_outlive_their_data_are_found_by_kill_9(rig):
    found = failures(rig, "--", *WRONG_STORE, "saves-no-edges", rig.path())
    assert list(found) == ["kill -9 and restart"]
    assert "after kill -9" in found["kill -9 and restart"]


def test_a_store_in_memory_is_not_durable(rig):
    found = failures(rig, "--durable", "--", GRAPHSINK, "serve-store")
    assert list(found) == ["kill -9 and restart"]


def test_a_store_that_holds_data_is_refused_unless_allowed(rig):
    address = rig.address()
    rig.serve_store(address)
    printed = graphsink("conformance", "--store", address).stdout
    assert "not run  faults: kill -9 and restart" in printed
    assert "--allow-data" in refusal("conformance", "--store", address, code=1)
    graphsink("conformance", "--store", address, "--allow-data")


def test_without_a_reader_the_checks_that_need_one_do_not_pass(rig):
    junit = rig.path(".xml")
    result = graphsink("conformance", "--store", rig.store().address, "--junit", junit, code=1)
    assert "not run  contract: on a tie the first stays" in result.stdout
    assert "ok       contract" not in result.stdout
    assert "implement GraphReader" in result.stderr
    suite = ElementTree.parse(junit).getroot()
    assert suite.get("failures") == "0"
    assert int(suite.get("skipped")) == len(suite.findall("testcase/skipped")) > 30


def test_a_command_that_never_serves_is_named():
    assert "keeps ending" in graphsink("conformance", "--", "false", code=1).stderr
    assert "nothing to test" in refusal("conformance")
