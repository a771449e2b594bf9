"""Each mistake gets one line that names it, and exit status 2."""

from contextlib import closing

import pytest

from harness.ports import Port
from integration.support.programs import refusal


@pytest.fixture
def refuse_run(rig):
    """Even if the mistake were accepted, the run would reach nothing but what the test owns."""
    with closing(Port()) as port:

        def refuse(flags, env=None):
            words = flags.format(brokers=port.address, file=rig.file("")).split()
            return refusal("run", *words, env={"GRAPHSINK_LISTEN": rig.address(), **(env or {})})

        yield refuse


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("", "--file"),
        ("--topic t", "--brokers"),
        ("--brokers {brokers}", "--topic"),
        ("--brokers {brokers} --topic t --file {file}", "not both"),
        ("--brokers {brokers} --topic a/b", "a/b"),
        ("--brokers 127.0.0.1:port --topic t", "HOST:PORT"),
        ("--brokers http://{brokers} --topic t", "HOST:PORT"),
        ("--brokers {brokers} --topic t --kafka linger.ms", "KEY=VALUE"),
        ("--brokers {brokers} --topic t --kafka no.such.key=1", "no.such.key"),
        ("--brokers {brokers} --topic t --kafka fetch.wait.max.ms=soon", "fetch.wait.max.ms"),
        ("--brokers {brokers} --topic t --kafka group.id=g", "--group"),
        ("--file", "--file"),
        ("--file {file} --fast", "--fast"),
        ("--file {file} stray", "stray"),
        ("--file {file} --store memroy", "unix:PATH"),
        ("--file {file} --store 127.0.0.1:99999", "--store"),
        ("--file {file} --store unix:", "--store"),
        ("--file {file} --store unix:/" + "x" * 200, "too long"),
        ("--file {file} --listen nowhere", "--listen"),
        ("--file {file} --sink-version 0", "--sink-version"),
        ("--file {file} --sink-version two", "--sink-version"),
        ("--file {file} --batch-rows -1", "--batch-rows"),
        ("--file {file} --batch-bytes 17MiB", "--batch-bytes"),
        ("--file {file} --max-buffer lots", "--max-buffer"),
        ("--file {file} --max-wait soon", "--max-wait"),
        ("--file {file} --store-timeout 0", "--store-timeout"),
        ("--file {file} --config {file}.toml", "--config"),
        ("--file {file} --", "command"),
    ],
)
def test_a_wrong_flag(refuse_run, flags, named):
    assert named in refuse_run(flags)


@pytest.mark.parametrize("name", ["SINK_VERSION", "ONCE", "STORE", "MAX_WAIT", "KAFKA"])
def test_a_wrong_variable(refuse_run, name):
    assert f"GRAPHSINK_{name}" in refuse_run("--file {file}", {f"GRAPHSINK_{name}": "wrong"})


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ('stoer = "memory"', "stoer"),
        ('[sink]\nname = "x"', "sink"),
        ("name: x", "KEY = VALUE"),
        ('sink-version = "two"', "sink-version"),
        ("max-wait = [1, 2]", "max-wait"),
        ("\nname = \u201cx\u201d", "line 2: a typographic quote"),
        ('name = "x\ngroup = "y"', "line 1: a string is not closed"),
        ('skip = ["t:0:1",\nname = "x"', "line 1: a [ is not closed"),
        ('name = "x"'.encode("utf-16"), "UTF-16"),
    ],
)
def test_a_wrong_config_file(rig, refuse_run, content, named):
    assert named in refuse_run(f"--file {{file}} --config {rig.file(content, '.toml')}")


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("rnu", "rnu"),
        ("topic", "topic"),
        ("serve-store", "--listen"),
        ("status --address nowhere", "--address"),
        ("get", "ID"),
        ("neighbors a --direction up", "--direction"),
        ("neighbors a --depth 0", "--depth"),
        ("export --label a-b", "a-b"),
        ("validate", "FILE"),
        ("publish - --topic t", "--brokers"),
    ],
)
def test_a_wrong_command(rig, command, named):
    assert named in refusal(*command.split(), env={"GRAPHSINK_ADDRESS": rig.address()})


def test_a_wrong_path_is_named_before_anything_is_read(rig):
    missing, run = rig.path() / "missing", ["run", "--listen", rig.address()]
    assert str(missing) in refusal(*run, "--file", missing, code=1)
    assert str(missing.parent) in refusal(*run, "--file", rig.file(""), "--export", missing, code=1)
