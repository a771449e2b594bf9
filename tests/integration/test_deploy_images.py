"""Each image's own files and command, with only variables to steer it."""

import json
import re
import uuid

from harness.database import PASSWORD
from harness.paths import ROOT
from integration.support.containers import Container, Network, build_images, volume
from integration.support.deltas import history
from integration.support.model import exported
from integration.support.security import request
from integration.support.topic import Topic


def test_the_neo4j_image_in_the_place_of_ankkas(secured_kafka, neo4j, rig):
    page = (ROOT / "docs/deploying.md").read_text()
    (descriptor,) = map(json.loads, re.findall(r"^```json\n(.*?)^```", page, re.S | re.M))
    service, project = descriptor["name"], f"p{uuid.uuid4().hex[:8]}"
    secret = {"username": "neo4j", "password": PASSWORD}
    variables = {
        entry["name"]: entry.get("value") or secret[entry["secretKeyRef"]["key"]]
        for entry in descriptor["service"]["env"]
    }
    neo4j.reset()
    secured_kafka.allow(f"{project}.{service}", f"{project}.", f"ankka.{project}.{service}.")
    topic = Topic(secured_kafka)
    topic.name = f"{project}.{variables['ANKKA_GRAPH_SINK_TOPIC']}"
    topic.create(2)
    topic.publish(history(200))

    tls = volume(rig, 10001)
    issued = secured_kafka.authority.issue(f"{project}.{service}", f"ankka://{project}/{service}")
    for name, content in issued.items():
        (tls / name).write_bytes(content)
    variables |= {
        "ANKKA_KAFKA_BOOTSTRAP_SERVERS": "broker:9093",
        "ANKKA_KAFKA_TOPIC_PREFIX": f"{project}.",
        "ANKKA_KAFKA_TLS_DIRECTORY": str(tls),
        # The default, spelled out so that it is moved to loopback.
        "GRAPHSINK_HTTP": "0.0.0.0:7627",
    }
    network = Network(rig, ["broker", "neo4j.graph.svc"])
    network.addresses["broker:9093"] = secured_kafka.mutual_tls
    network.addresses["neo4j.graph.svc:7687"] = neo4j.port.address
    image = build_images(rig)[descriptor["service"]["image"].split(":")[0]]
    container = Container(rig, network, "pod", image, variables)

    sink = container.start()
    sink.wait_until(lambda: request(network.address("pod", 7627), "/ready")[0] == 200)
    container.output("graphsink", "wait")
    assert exported(container.output("graphsink", "export")) == topic.expected()
    group = f"ankka.{project}.{service}.consumer.graph-sink"
    sink.wait_until(lambda: topic.committed(group) == topic.ends())
    assert sink.stop() == 0


def test_the_postgres_image(kafka, postgres, new_topic, rig):
    postgres.reset()
    topic = new_topic(2)
    topic.publish(history(200))
    network = Network(rig, ["kafka", "postgres"])
    network.addresses |= {"kafka:9092": kafka.brokers, "postgres:5432": postgres.port.address}
    variables = {
        "GRAPHSINK_BROKERS": "kafka:9092",
        "GRAPHSINK_TOPIC": topic.name,
        "GRAPHSINK_NAME": topic.name,
        "POSTGRES_URL": postgres.url().replace(postgres.port.address, "postgres:5432"),
    }
    container = Container(rig, network, "sink", build_images(rig)["graphsink-postgres"], variables)
    sink = container.start()
    container.output("graphsink", "wait")
    assert exported(container.output("graphsink", "export")) == topic.expected()
    assert sink.stop() == 0
