"""Flags, GRAPHSINK_* variables and the --config file."""

import json

import pytest

from integration.support.deltas import nodes
from integration.support.programs import graphsink, refusal

SECRET = "hunter2-secret"


def test_a_flag_beats_a_variable_which_beats_the_file(rig, new_topic):
    topic = new_topic()
    config = rig.file(f'name = "file"\nsink-version = 3\ngroup = "{topic.name}"\n', ".toml")
    variables = {"GRAPHSINK_NAME": "variable", "GRAPHSINK_SINK_VERSION": "2"}
    sidecar = rig.sidecar(*topic.flags, "--config", config, "--name", "flag", env=variables)
    status = sidecar.caught_up(topic)
    assert (status.name, status.version, status.group) == ("flag", 2, f"{topic.name}-v2")


@pytest.mark.parametrize("origin", ["variables", "file"])
def test_a_whole_run_needs_no_flag(rig, kafka, new_topic, origin):
    first, second, store = new_topic(2), new_topic(2), rig.store(concurrency=4)
    first.publish(nodes(50, "a"))
    second.publish(nodes(50, "b"))
    settings = {
        "brokers": kafka.brokers,
        "topic": [first.name, second.name],
        "store": store.address,
        "listen": rig.address(),
        "batch_bytes": "2KiB",
        "parallel": False,
        "once": True,
    }
    if origin == "file":
        text = "".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items())
        variables = {"GRAPHSINK_CONFIG": str(rig.file(text, ".toml"))}
    else:
        settings |= {"topic": ",".join(settings["topic"]), "parallel": "false", "once": "true"}
        variables = {f"GRAPHSINK_{name.upper()}": value for name, value in settings.items()}
    graphsink("run", env=variables)
    assert store.graph() == first.expected() | second.expected()
    assert {len(call.request.ranges) for call in store.calls} == {1}


@pytest.mark.parametrize("ending", ["\r\n", "\r"], ids=["CRLF", "CR"])
def test_a_config_file_s_line_ends_never_hide_a_key(rig, ending):
    config = rig.file(ending.join(["# A comment", "sink-version = 0", ""]), ".toml")
    flags = ["--listen", rig.address(), "--file", rig.file(""), "--once", "--config", config]
    assert any(cause in refusal("run", *flags) for cause in ("sink-version", "carriage return"))


CONFIGS = {
    "as an editor saves it": '\ufeffname = "a b"\r\n\r\ntopic = ["x", "y"]\r\n',
    "no-break spaces": 'name\xa0=\xa0"a b"\xa0\n\xa0topic =\u202f["x",\xa0"y"]',
    "comments": 'name = "a b" # It\'s\ntopic = [ # [these]\n "x", # "one"\n # "z",\n "y",\n] #',
}


def settings_from(rig, config):
    sidecar = rig.sidecar("--brokers", rig.port(), "--config", rig.file(config, ".toml"))
    status = sidecar.wait_for(lambda status: status.sources)
    return status.name, [source.name for source in status.sources]


@pytest.mark.parametrize("name", CONFIGS)
def test_each_spelling_of_a_config_file_gives_the_same_settings(rig, name):
    assert settings_from(rig, CONFIGS[name]) == ("a b", ["x", "y"])


@pytest.mark.parametrize("quote", ['"', "'", '"""'])
def test_what_is_in_a_config_file_s_string_is_kept(rig, quote):
    name = "a\xa0# \u201cb\u201d [;"
    assert settings_from(rig, f"name = {quote}{name}{quote}\ntopic = 'x'") == (name, ["x"])


def test_kafka_settings_have_the_same_order_of_precedence(rig, new_topic):
    topic = new_topic()
    topic.publish(nodes(5))
    config = rig.file('[kafka]\nclient.id = "sink"\n"security.protocol" = "ssl"\n', ".toml")
    flags = [*topic.flags, "--config", config]
    # The broker speaks no TLS, so only a sidecar whose setting is plaintext can reach it.
    tls, plain = "security.protocol=ssl", "security.protocol=plaintext"
    from_file = rig.sidecar(*flags)
    from_variable = rig.sidecar(*flags, env={"GRAPHSINK_KAFKA": plain})
    from_flag = rig.sidecar(*flags, "--kafka", plain, env={"GRAPHSINK_KAFKA": tls})
    from_variable.caught_up(topic)
    from_flag.caught_up(topic)
    assert "cannot reach" in from_file.in_state("WAITING_FOR_SOURCE").sources[0].problem


def test_a_secret_is_in_no_log_or_status(rig, new_topic):
    settings = ["security.protocol=sasl_plaintext", "sasl.mechanism=PLAIN", "sasl.username=me"]
    settings.append(f"sasl.password={SECRET}")
    sidecar = rig.sidecar(*new_topic().flags, *(f"--kafka={setting}" for setting in settings))
    sidecar.in_state("WAITING_FOR_SOURCE")
    shown = sidecar.ask("status").stdout + sidecar.ask("status", "--json").stdout
    assert sidecar.stop() == 0
    assert SECRET not in shown + sidecar.log() + sidecar.output()


@pytest.mark.parametrize(
    "mistake",
    [
        f"--kafka sasl.pasword={SECRET}",
        f"--kafka sasl.password:{SECRET}",
        f"--kafka sasl.password {SECRET}",
        f"--kafka sasl.password= {SECRET}",
        f"--kafka sasl.password={SECRET} --kafka linger.ms=soon",
        f"--kafak=sasl.password={SECRET}",
        f"--kafak sasl.password={SECRET}",
    ],
)
def test_a_secret_is_in_no_refusal(rig, kafka, mistake):
    flags = ["--brokers", kafka.brokers, "--topic", "t", "--listen", rig.address()]
    assert SECRET not in refusal("run", *flags, *mistake.split())


def test_a_database_url_given_as_the_store_keeps_its_password(rig):
    line = refusal("run", "--file", "-", "--store", f"postgres://me:{SECRET}@127.0.0.1/db")
    assert "is not an address" in line and SECRET not in line


def test_a_reserved_kafka_setting_is_refused_under_its_other_name(new_topic):
    setting = "topic.auto.offset.reset=earliest"
    assert "cannot be set" in refusal("run", *new_topic().flags, "--kafka", setting)
