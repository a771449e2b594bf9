"""docker-compose.yml's own commands, variables and order, run as processes."""

import json
import re
import shlex
import subprocess
from contextlib import closing
from graphlib import TopologicalSorter

from harness.database import PASSWORD
from harness.kafka import Kafka
from harness.neo4j import Neo4j
from harness.paths import ROOT
from integration.support.containers import DOCKERFILE, Container, Network, build_images, volume
from integration.support.model import exported, model, parse
from integration.support.security import request


def services(*flags):
    command = ["docker-compose", *flags, "config", "--format", "json"]
    return json.loads(subprocess.check_output(command, cwd=ROOT))["services"]


def settings(variables, prefix):
    """As Kafka's and Neo4j's images read them: _ is a dot, and __ is an underscore."""
    return {
        name.removeprefix(prefix).lower().replace("_", ".").replace("..", "_"): value
        for name, value in variables.items()
    }


def configure_kafka(kafka, service, network):
    given = settings(service["environment"], "KAFKA_")
    (published,) = service["ports"]
    # To clients on the host it advertises the published port.
    given["advertised.listeners"] = given["advertised.listeners"].replace(
        f"127.0.0.1:{published['published']}", f"kafka:{published['target']}"
    )
    network.addresses[f"kafka:{published['target']}"] = kafka.brokers
    rewritten = {name: network.rewrite(value, "kafka") for name, value in given.items()}
    kafka.settings = {**rewritten, "log.dirs": kafka.settings["log.dirs"]}


def bring_up(ours, network, rig):
    """Starts each service once those that it depends on have done as it asks."""
    images, named_volumes, containers, processes = build_images(rig), {}, {}, {}
    order = TopologicalSorter({name: s.get("depends_on", {}) for name, s in ours.items()})
    for name in filter(ours.__contains__, order.static_order()):
        service, mounts = ours[name], {}
        for earlier, asked in service.get("depends_on", {}).items():
            if asked["condition"] == "service_completed_successfully":
                assert processes[earlier].exit_status() == 0
        for mount in service.get("volumes", []):
            folder = named_volumes.setdefault(mount["source"], volume(rig, 10001))
            if mount["type"] == "bind":
                subprocess.run(["cp", "-rT", mount["source"], folder], check=True)
            mounts[mount["target"]] = folder
        assert ROOT / service["build"]["dockerfile"] == DOCKERFILE
        image = images[service["build"]["target"]]
        containers[name] = Container(rig, network, name, image, service["environment"], mounts)
        processes[name] = containers[name].start(service["command"])
    return containers, processes


def test_ports_are_on_loopback_and_neo4j_is_optional():
    everything = services("--profile", "neo4j")
    ports = [port for service in everything.values() for port in service.get("ports", [])]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}
    assert len({port["published"] for port in ports}) == len(ports)
    assert everything.keys() - services().keys() == {"neo4j", "neo4j-sink"}


def test_one_up_fills_both_stores_with_the_sample(rig):
    ours = services("--profile", "neo4j")
    network = Network(rig, list(ours))
    broker, database = ours.pop("kafka"), ours.pop("neo4j")
    assert database["environment"].pop("NEO4J_AUTH") == f"neo4j/{PASSWORD}"
    neo4j = Neo4j(settings=settings(database["environment"], "NEO4J_"))
    network.addresses["neo4j:7687"] = neo4j.port.address
    with closing(neo4j), closing(Kafka()) as kafka:
        configure_kafka(kafka, broker, network)
        check = [network.rewrite(word, "kafka") for word in broker["healthcheck"]["test"][1:]]
        assert rig.process(*check).exit_status() != 0
        kafka.start()
        assert rig.process(*check).exit_status() == 0
        containers, processes = bring_up(ours, network, rig)
        neo4j.start()

        sample = model(parse((ROOT / "examples/demo/shop.jsonl").read_text()))
        for name in ("sink", "neo4j-sink"):
            address = network.address(name, ours[name]["ports"][0]["target"])
            processes[name].wait_until(lambda at=address: request(at, "/readyz")[0] == 200)
            containers[name].output(*ours[name]["healthcheck"]["test"][1:])
            assert exported(containers[name].output("graphsink", "export")) == sample

        page = (ROOT / "docs/deploying.md").read_text()
        shown = re.findall(r"^docker compose exec (\S+) (.*)", page, re.MULTILINE)
        assert shown
        for name, command in shown:
            assert containers[name].output(*shlex.split(command))
