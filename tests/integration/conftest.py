from collections.abc import Callable, Iterator
from contextlib import ExitStack

import pytest

from harness.database import DatabaseServer
from harness.kafka import Kafka
from harness.neo4j import Neo4j
from harness.postgres import Postgres
from harness.secured_kafka import SecuredKafka
from harness.server import JAVA
from integration.support.rig import Rig
from integration.support.topic import Topic

# No test keeps a server busy for long enough that its optimising compiler would pay off.
JAVA.append("-XX:TieredStopAtLevel=1")


@pytest.fixture(scope="session")
def kafka() -> Iterator[Kafka]:
    """The broker that tests share, and so must not stop."""
    with Kafka() as broker:
        yield broker


@pytest.fixture(scope="session")
def secured_kafka() -> Iterator[SecuredKafka]:
    """A test may restart it, and change its CA."""
    with SecuredKafka() as broker:
        yield broker


@pytest.fixture(scope="session")
def neo4j() -> Iterator[Neo4j]:
    """Tests share it, so each begins with reset() and leaves it running."""
    with Neo4j() as server:
        yield server


@pytest.fixture(scope="session")
def postgres() -> Iterator[Postgres]:
    """Tests share it, so each begins with reset() and leaves it running."""
    with Postgres() as server:
        yield server


@pytest.fixture(params=["neo4j", "postgres"])
def database(request: pytest.FixtureRequest) -> Iterator[DatabaseServer]:
    """Each database that has a ready store, as new. The test may stop or freeze it."""
    server: DatabaseServer = request.getfixturevalue(request.param)
    server.reset()
    yield server
    server.thaw()
    server.start()


@pytest.fixture
def new_topic(kafka: Kafka) -> Callable[..., Topic]:
    def create(partitions: int = 1, policy: str = "compact") -> Topic:
        topic = Topic(kafka)
        topic.create(partitions, policy)
        return topic

    return create


@pytest.fixture
def rig() -> Iterator[Rig]:
    with ExitStack() as cleanup:
        yield Rig(cleanup)


@pytest.fixture(params=["built-in", "remote"])
def reference_store(request: pytest.FixtureRequest, rig: Rig) -> list[str]:
    """The flags for each form of the reference store."""
    if request.param == "built-in":
        return []
    address = rig.address()
    rig.serve_store(address)
    return ["--store", address]
