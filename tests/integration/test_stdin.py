"""Standard input as the source, which cannot be read again."""

from integration.support.deltas import history, lines, nodes
from integration.support.model import exported, model
from integration.support.store import Code


def test_once_reads_to_the_end(rig, reference_store):
    deltas = history(20_000)
    result = rig.once("--file", "-", *reference_store, "--export", "-", stdin=lines(deltas).strip())
    assert exported(result.stdout) == model(deltas)


def test_lines_are_applied_as_they_come_and_carry_no_ranges(rig):
    store, deltas = rig.store(), nodes(6)
    sidecar = rig.sidecar("--file", "-", "--store", store.address)
    text = lines(deltas)
    sidecar.write(text[:-10])
    sidecar.at(5)
    sidecar.write(text[-10:])
    assert sidecar.at(6).sources[0].name == "stdin"
    assert store.graph() == model(deltas)
    assert not any(call.request.ranges for call in store.calls)


def test_a_bad_line_is_named(rig):
    text = lines(nodes(2)) + "nonsense\n" + lines(nodes(2, "after"))
    result = rig.once("--file", "-", "--export", "-", stdin=text, code=1)
    assert "stdin line 3" in result.stderr
    assert exported(result.stdout) == model(nodes(2))


def test_a_line_that_the_store_fails_on_is_kept_and_tried_again(rig):
    store = rig.store(errors={"n3": Code.INTERNAL})
    sidecar = rig.sidecar("--file", "-", "--store", store.address)
    sidecar.write(lines(nodes(10)))
    assert sidecar.held("STORE_FAILED").line == 4
    store.errors.clear()
    sidecar.at(10)
    assert store.graph() == model(nodes(10))


def test_a_store_that_restarts_fails_the_run(rig):
    store = rig.store()
    sidecar = rig.sidecar("--file", "-", "--once", "--store", store.address)
    sidecar.write(lines(nodes(3)))
    sidecar.at(3)
    store.stop()
    rig.store(store.address)
    (warning,) = sidecar.wait_for(lambda status: status.warnings).warnings
    assert "send the stream again" in warning
    sidecar.stdin.close()
    assert sidecar.exit_status() == 1


def test_the_idle_timeout_ends_a_silent_stream(rig):
    sidecar = rig.sidecar("--file", "-", "--idle-timeout", "2s", "--export", "-")
    sidecar.write(lines(nodes(3)))
    assert sidecar.exit_status() == 0
    assert exported(sidecar.output()) == model(nodes(3))
