"""A missing topic or broker is said once, shown in the status, and waited for."""

from contextlib import closing

import pytest

from harness.kafka import Kafka
from integration.support.broker_proxy import BrokerProxy
from integration.support.deltas import history, nodes
from integration.support.programs import refusal
from integration.support.rig import SHORT_SESSION
from integration.support.topic import Topic


@pytest.fixture
def own_kafka():
    """A broker that the test may stop, and that has not started."""
    kafka = Kafka()
    yield kafka
    kafka.close()


def test_a_missing_topic(rig, kafka):
    topic = Topic(kafka)
    sidecar = rig.sidecar(*topic.flags)
    (source,) = sidecar.in_state("WAITING_FOR_SOURCE").sources
    assert "does not exist" in source.problem and "topic declare" in source.problem
    assert source.HasField("problem_since")
    assert source.problem in sidecar.ask("status").stdout
    topic.create(2)
    topic.publish(nodes(50))
    assert not sidecar.caught_up(topic).sources[0].problem
    assert len(sidecar.logged("does not exist")) == 1


def test_a_missing_topic_does_not_stop_the_others(rig, kafka, new_topic):
    topic = new_topic()
    topic.publish(nodes(50))
    sidecar = rig.sidecar(*topic.flags, "--topic", Topic(kafka).name)
    sidecar.at(50, state="WAITING_FOR_SOURCE")
    assert sidecar.graph() == topic.expected()


def test_an_idle_timeout_fails_on_a_missing_topic(rig, kafka):
    sidecar = rig.sidecar(*Topic(kafka).flags, "--idle-timeout", "2s")
    assert sidecar.exit_status() == 1
    assert "does not exist" in sidecar.log().splitlines()[-1]


def test_a_broker_that_is_not_there_yet(rig, own_kafka):
    topic = Topic(own_kafka)
    sidecar, stopped = rig.sidecar(*topic.flags), rig.sidecar(*topic.flags, "--group", "g")
    problem = sidecar.in_state("WAITING_FOR_SOURCE").sources[0].problem
    assert own_kafka.brokers in problem and "--brokers" in problem
    stopped.in_state("WAITING_FOR_SOURCE")
    assert stopped.stop() == 0
    assert len(sidecar.logged(" error ")) == 1
    own_kafka.start()
    topic.create(2)
    topic.publish(nodes(50))
    sidecar.caught_up(topic)
    assert sidecar.graph() == topic.expected()
    assert len(sidecar.logged("cannot reach")) == 1


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_a_broker_that_goes_and_comes_back(rig, own_kafka, ending):
    own_kafka.start()
    topic, deltas, shared = Topic(own_kafka), history(2000), rig.store(shared=True)
    topic.create(3)
    private = rig.sidecar(*topic.flags)
    member = rig.sidecar(*topic.flags, "--store", shared.address, *SHORT_SESSION)
    topic.publish(deltas[:1000])
    private.caught_up(topic)
    member.caught_up(topic)
    getattr(own_kafka, ending)()
    private.in_state("WAITING_FOR_SOURCE")
    assert private.graph() == topic.expected()
    own_kafka.start()
    topic.publish(deltas[1000:])
    for sidecar in (private, member):
        counts = sidecar.caught_up(topic).counts
        assert counts.applied + counts.stale == 2000
        assert len(sidecar.log().splitlines()) < 15
    assert private.graph() == shared.graph() == topic.expected()
    member.wait_until(lambda: topic.committed("graphsink") == topic.ends())


def test_a_dead_broker_is_not_flooded_with_connections(rig, own_kafka):
    own_kafka.start()
    topic = Topic(own_kafka)
    topic.create()
    sidecar = rig.sidecar(*topic.flags, "--kafka", "debug=broker")
    sidecar.caught_up(topic)
    own_kafka.kill()
    sidecar.in_state("WAITING_FOR_SOURCE")
    assert 10 < len(sidecar.logged("Connecting to")) < 1000


@pytest.fixture
def behind_a_proxy():
    with closing(BrokerProxy()) as proxy:
        advertised = {"advertised.listeners": f"PLAINTEXT://{proxy.address}"}
        with closing(Kafka(settings=advertised)) as kafka:
            proxy.broker_port = kafka.port.number
            kafka.start()
            yield kafka, proxy


def test_every_client_outlasts_a_cluster_that_lists_no_brokers(behind_a_proxy, rig):
    kafka, proxy = behind_a_proxy
    topic, onward, shared = Topic(kafka), Topic(kafka), rig.store(shared=True)
    topic.create()
    onward.create()
    deltas, flags = history(200), ["--brokers", proxy.address, "--topic", topic.name]
    member = rig.sidecar(*flags, "--store", shared.address, *SHORT_SESSION)
    publisher = rig.sidecar(*flags, "--store", f"topic:{onward.name}", "--store-timeout", "5s")
    topic.publish(deltas[:100])
    member.caught_up(topic)
    publisher.caught_up(topic)

    proxy.listing_none = True
    proxy.cut()
    member.in_state("WAITING_FOR_SOURCE")
    proxy.listing_none = False

    topic.publish(deltas[100:])
    member.caught_up(topic)
    publisher.caught_up(topic)
    assert shared.graph() == topic.expected()
    member.wait_until(lambda: topic.committed("graphsink") == topic.ends())


def test_reading_a_target_topic_names_a_connection_that_keeps_dropping(behind_a_proxy, rig):
    kafka, proxy = behind_a_proxy
    onward, deltas = Topic(kafka), nodes(3)
    onward.create()
    onward.publish(deltas[:1])
    proxy.dropping_fetches = True
    sidecar = rig.sidecar(
        *("--file", rig.file(deltas), "--brokers", proxy.address),
        *("--store", f"topic:{onward.name}", "--store-timeout", "3s"),
    )
    sidecar.wait_until(lambda: sidecar.logged("the connection keeps dropping"))

    proxy.dropping_fetches = False
    sidecar.in_state("CAUGHT_UP")
    assert len(onward.records()) == len(deltas)


def test_a_writer_gives_up_on_a_broker_that_is_not_there(rig, own_kafka):
    flags = Topic(own_kafka).flags
    for command in (["publish", rig.file(nodes(1))], ["topic", "declare"]):
        assert own_kafka.brokers in refusal(*command, *flags, code=1)
