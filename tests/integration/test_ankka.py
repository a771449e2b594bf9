"""The sidecar in the place of ankka's sink: its variables, its certificate and its ACLs."""

import uuid

import pytest

from harness.pki import Authority, Mount
from integration.support.deltas import history, nodes
from integration.support.programs import GRAPHSINK, refusal
from integration.support.security import request
from integration.support.topic import Topic

SHARED_STORE = ["--", GRAPHSINK, "serve-store", "--shared"]


class Service:
    """What the platform gives the service "sink" of a new project."""

    def __init__(self, broker, rig):
        self._broker = broker
        self.project = f"p{uuid.uuid4().hex[:8]}"
        self.name = f"ankka.{self.project}.sink"
        broker.allow(f"{self.project}.sink", f"{self.project}.", f"{self.name}.")
        self.topic = Topic(broker)
        self.topic.name = f"{self.project}.graph"
        self.topic.create(2)
        self.topic.publish(history(200))
        self.mount = Mount(rig.path(), self.certificate())
        self.http = rig.port()
        self.variables = {
            "ANKKA_GRAPH_SINK_TOPIC": "graph",
            "ANKKA_KAFKA_BOOTSTRAP_SERVERS": broker.mutual_tls,
            "ANKKA_KAFKA_TOPIC_PREFIX": f"{self.project}.",
            "ANKKA_KAFKA_TLS_DIRECTORY": str(self.mount.folder),
            # The default is every interface.
            "GRAPHSINK_HTTP": self.http,
        }

    def certificate(self, expired=False):
        uri = f"ankka://{self.project}/sink"
        return self._broker.authority.issue(f"{self.project}.sink", uri, expired)


@pytest.fixture
def service(secured_kafka, rig):
    return Service(secured_kafka, rig)


def test_it_fills_neo4j_from_the_variables_alone(service, neo4j, rig):
    neo4j.reset()
    sidecar = rig.sidecar("--", neo4j.store, env={**service.variables, **neo4j.variables()})
    sidecar.wait_until(lambda: request(service.http, "/ready")[0] == 200)
    status = sidecar.caught_up(service.topic)
    assert (status.name, status.group) == (service.name, f"{service.name}.consumer.graph-sink")
    assert not status.warnings
    assert sidecar.graph() == service.topic.expected()
    sidecar.wait_until(lambda: service.topic.committed(status.group) == service.topic.ends())


def test_a_later_version_with_a_certificate_that_had_expired(service, rig):
    service.mount.swap(service.certificate(expired=True))
    variables = {
        "ANKKA_GRAPH_SINK_VERSION": " 2 ",
        "ANKKA_GRAPH_SINK_PARALLEL": "False",
        "ANKKA_GRAPH_SINK_TRANSACTION_TIMEOUT": "2 minutes",
    }
    sidecar = rig.sidecar(*SHARED_STORE, env=service.variables | variables)
    sidecar.wait_for(lambda status: status.sources and "alert" in status.sources[0].problem)
    assert request(service.http, "/ready")[0] == 503

    service.mount.swap(service.certificate())
    service.topic.publish(nodes(20, "later"))
    status = sidecar.caught_up(service.topic)
    assert (status.version, status.group) == (2, f"{service.name}.consumer-v2.graph-sink")
    sidecar.wait_until(lambda: service.topic.committed(status.group) == service.topic.ends())


def test_flags_win_and_the_acls_refuse_another_group(service, rig):
    variables = service.variables | {"GRAPHSINK_NAME": "mine", "ANKKA_GRAPH_SINK_VERSION": "5"}
    sidecar = rig.sidecar("--group", "other", "--sink-version", 1, *SHARED_STORE, env=variables)
    status = sidecar.wait_for(lambda status: "Group authorization failed" in str(status.warnings))
    assert (status.name, status.version, status.group) == ("mine", 1, "other")


def test_a_wrong_variable_is_named(rig):
    variables = {
        "ANKKA_GRAPH_SINK_TOPIC": "graph",
        "ANKKA_KAFKA_BOOTSTRAP_SERVERS": rig.port(),
        "GRAPHSINK_HTTP": rig.port(),
    }
    for name in ("VERSION", "PARALLEL", "TRANSACTION_TIMEOUT"):
        name = f"ANKKA_GRAPH_SINK_{name}"
        assert name in refusal("run", env=variables | {name: "soon"})
    nameless = Mount(rig.path(), Authority().issue())
    line = refusal("run", env=variables | {"ANKKA_KAFKA_TLS_DIRECTORY": str(nameless.folder)})
    assert "ankka://PROJECT/SERVICE" in line
