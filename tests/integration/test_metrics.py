"""The metrics' form and values, and the alert rules."""

import json
import re
import subprocess
import time

import grpc
import yaml

from harness import tools
from harness.paths import ROOT
from integration.support.database import Database, rows
from integration.support.deltas import edge, lines, node, nodes
from integration.support.ready_stores import wait_for_even_split

HTTP = ["--http", ":0"]
RULES = ROOT / "deploy/alerts.yml"
PAGE = ROOT / "docs/metrics.md"


def promtool(*arguments, stdin=""):
    command = [tools.promtool(), *arguments]
    result = subprocess.run(command, input=stdin, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


class Scrape:
    def __init__(self, sidecar):
        code, self.text = sidecar.http("/metrics")
        assert code == 200
        self.samples = [
            (name, parse_labels(labels), float(value))
            for name, labels, value in re.findall(r"^(\w+)\{(.*)\} (\S+)$", self.text, re.MULTILINE)
        ]

    def values(self, name, **wanted):
        return [
            value
            for found, labels, value in self.samples
            if found == f"graphsink_{name}" and all(labels[k] == str(v) for k, v in wanted.items())
        ]

    def __call__(self, name, **wanted):
        """The sum of the samples, of which there must be some."""
        values = self.values(name, **wanted)
        assert values, f"no {name} {wanted} in:\n{self.text}"
        return sum(values)


def parse_labels(text):
    pairs = re.findall(r'(\w+)=("(?:[^"\\]|\\.)*")', text)
    return {name: json.loads(value, strict=False) for name, value in pairs}


def held_file(rig, name):
    """A sidecar that has every metric."""
    path = rig.folder / name
    path.write_text(lines([node("a"), edge("e", "a", "T", "b")]) + "{\n")
    sidecar = rig.sidecar("--file", path, *HTTP)
    sidecar.at(2, state="HELD")
    return sidecar, path


def test_promtool_takes_a_held_partition_with_an_odd_name(rig):
    sidecar, path = held_file(rig, 'a "b" \\n {c},\nžluť.jsonl')
    scrape = Scrape(sidecar)
    promtool("check", "metrics", stdin=scrape.text)
    printable = str(path).replace("\n", r"\n")
    assert scrape("held", sink="graphsink", topic=printable, partition=0, cause="broken_rule") == 1
    assert [scrape("store_elements", element=kind) for kind in ("node", "edge")] == [2, 1]


def test_promtool_takes_a_file_name_that_is_not_utf8(rig):
    path = rig.folder / "caf\udce9.jsonl"
    path.write_text(lines(nodes(2)))
    sidecar = rig.sidecar("--file", path, *HTTP)
    sidecar.wait_until(lambda: Scrape(sidecar).values("position") == [2])
    promtool("check", "metrics", stdin=Scrape(sidecar).text)


def test_promtool_takes_a_sidecar_that_has_reached_nothing(rig):
    sidecar = rig.sidecar("--file", rig.file(nodes(1)), "--store", rig.address(), *HTTP)
    sidecar.in_state("WAITING_FOR_STORE")
    scrape = Scrape(sidecar)
    promtool("check", "metrics", stdin=scrape.text)
    assert scrape("state", state="waiting_for_store") == scrape("state") == 1
    assert scrape("ready") == 0


def test_the_rules_fire_when_they_should():
    cases = RULES.with_name("alerts_test.yml")
    promtool("check", "rules", "--lint-fatal", RULES)
    promtool("test", "rules", cases)
    checks = [
        c for case in yaml.safe_load(cases.read_text())["tests"] for c in case["alert_rule_test"]
    ]
    alerts = set(re.findall(r"alert: (\w+)", RULES.read_text()))
    assert {check["alertname"] for check in checks if "exp_alerts" in check} == alerts
    assert set(re.findall(r"^\| `(Graphsink\w+)`", PAGE.read_text(), re.MULTILINE)) == alerts


def test_the_rules_and_the_docs_name_what_is_served(rig):
    scrape = Scrape(held_file(rig, "held.jsonl")[0])
    selectors = re.findall(r'(graphsink_\w+)(?:\{(\w+)=~?"(.*?)"\})?', RULES.read_text())
    assert selectors
    for name, label, pattern in selectors:
        series = [labels for found, labels, _ in scrape.samples if found == name]
        for choice in pattern.split("|"):
            assert any(re.fullmatch(choice, s.get(label, "")) for s in series), (name, choice)
    documented = re.findall(r"^\| `(graphsink_\w+)` \| (\w+)", PAGE.read_text(), re.MULTILINE)
    assert sorted(documented) == sorted(re.findall(r"# TYPE (\w+) (\w+)", scrape.text))


def test_lag_counts_batches_and_latency(rig, new_topic):
    topic, store = new_topic(2), rig.store(blocked=True, delay_seconds=(0.05, 0.05))
    producer = topic.producer()
    an_hour_ago = int((time.time() - 3600) * 1000)
    producer.produce(topic.name, json.dumps(node("old")), "node:old", 1, timestamp=an_hour_ago)
    producer.flush()
    topic.publish(nodes(50), 0)
    flags = ["--store", store.address, "--batch-rows", 10, "--name", "shop"]
    sidecar = rig.sidecar(*topic.flags, *HTTP, *flags)
    sidecar.wait_for(lambda status: status.lag == 51 and status.lag_seconds >= 3600)
    scrape = Scrape(sidecar)
    assert [scrape("lag", topic=topic.name, partition=p) for p in (0, 1)] == [50, 1]
    assert scrape("lag_seconds", partition=0) < 3600 <= scrape("lag_seconds", partition=1) < 7200
    assert scrape("position") == scrape("deltas_total") == scrape("ready") == 0

    store.blocked = False
    sidecar.caught_up(topic)
    topic.publish(nodes(3), 0)
    topic.send([("node:gone", None)] * 2, 1)
    sidecar.caught_up(topic)
    scrape = Scrape(sidecar)
    assert [scrape("position", partition=p) for p in (0, 1)] == [53, 3]
    assert scrape("lag") == scrape("lag_seconds") == scrape("store_retries_total") == 0
    assert scrape("ready", sink="shop") == scrape("state", state="caught_up") == 1
    assert [scrape("deltas_total", result=r) for r in ("applied", "stale")] == [51, 3]
    assert scrape.values("records_without_deltas_total", result="passed_over") == [0, 2]

    sizes = [len(list(rows(call.request))) for call in store.calls]
    assert scrape("store_calls_total", code="OK") == scrape("batch_rows_count") == len(sizes)
    assert scrape("batch_rows_sum") == sum(sizes) == 54
    assert scrape("batch_rows_bucket", le=4) == sum(size <= 4 for size in sizes)
    sent = sum(call.request.ByteSize() for call in store.calls)
    assert sent / 2 < scrape("batch_bytes_sum") < sent * 10
    # The store sleeps in every call, so none can have been quicker than that.
    assert scrape("store_call_duration_seconds_bucket", le=0.032) == 0
    assert scrape("store_call_duration_seconds_bucket", le="+Inf") == len(sizes)
    assert scrape("store_call_duration_seconds_sum") >= 0.05 * len(sizes)


def test_retries_holds_and_rewinds(rig, new_topic):
    topic, store = new_topic(), rig.store(errors={"a": grpc.StatusCode.ABORTED})
    topic.publish([node("a")])
    sidecar = rig.sidecar(*topic.flags, *HTTP, "--store", store.address)
    sidecar.wait_until(lambda: len(store.calls) >= 2)
    store.errors.clear()
    sidecar.caught_up(topic)
    scrape, failed = Scrape(sidecar), sum(not call.ok for call in store.calls)
    assert scrape("store_retries_total") == scrape("store_calls_total", code="ABORTED") == failed

    holds = scrape("holds_total")
    topic.send([("node:bad", "{")])
    sidecar.held("BROKEN_RULE", attempts=2)
    scrape = Scrape(sidecar)
    assert scrape("held", cause="broken_rule") == scrape("lag") == 1
    assert scrape("holds_total") == holds + 1
    topic.publish([node("bad")])
    sidecar.caught_up(topic)
    scrape = Scrape(sidecar)
    assert not scrape.values("held") and scrape("store_rewinds_total") == 0
    assert scrape("records_without_deltas_total", result="superseded") == 1

    store.restore(Database())
    sidecar.wait_until(lambda: store.graph() == topic.expected())
    assert Scrape(sidecar)("store_rewinds_total") == 1


def test_a_sum_over_sidecars_counts_each_partition_once(rig, new_topic):
    topic, store = new_topic(4), rig.store(shared=True)
    topic.publish(nodes(40))
    flags = [*topic.flags, *HTTP, "--store", store.address, "--group", topic.name]
    sidecars = [rig.sidecar(*flags) for _ in range(2)]
    wait_for_even_split(sidecars, 4)
    assert sum(Scrape(sidecar)("position") for sidecar in sidecars) == 40
