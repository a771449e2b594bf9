"""What is particular to the Neo4j store. test_databases*.py has what both ready stores must do."""

import contextlib
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import trustme

from harness.database import PASSWORD
from harness.neo4j import Neo4j
from harness.ports import HOST
from integration.support.deltas import edge, history, node, nodes, tombstone
from integration.support.model import exported, model
from integration.support.programs import graphsink
from integration.support.protos import connect, reader_grpc, reader_pb, store_grpc, store_pb
from integration.support.ready_stores import sink, store_status, wait_for_graph
from integration.support.waiting import DEADLINE_SECONDS

CONSTRAINT = "CREATE CONSTRAINT element_id IF NOT EXISTS FOR (n:Element) REQUIRE n.id IS UNIQUE"
MERGE_NODE = """
    MERGE (n:Element {id: $id}) WITH n WHERE coalesce(n._version, -1) < $state._version
    REMOVE n:$([label IN labels(n) WHERE label <> 'Element']) SET n = $state, n:$($labels)"""
MERGE_EDGE = """
    MERGE (a:Element {id: $start}) ON CREATE SET a._version = -1
    MERGE (b:Element {id: $end}) ON CREATE SET b._version = -1
    MERGE (a)-[r:$($type) {id: $id}]->(b) WITH r WHERE coalesce(r._version, -1) < $state._version
    SET r = $state"""


@pytest.fixture
def db(neo4j):
    neo4j.reset()
    return neo4j


def run(rig, db, deltas, code=0):
    """Applies a file of deltas, and exports the graph."""
    flags = ["--file", rig.file(deltas), "--once", "--listen", rig.address(), "--export", "-"]
    return graphsink("run", *flags, "--", db.store, env=db.variables(), code=code)


def merge(db, deltas):
    """Writes ankka's layout with MERGE, a delta at a time."""
    db.query(CONSTRAINT)
    with db.driver() as driver, driver.session() as session, session.begin_transaction() as tx:
        for delta in deltas:
            content = {"_deleted": True} if delta["kind"] == "tombstone" else delta["properties"]
            state = {"id": delta["id"], "_version": delta["version"], **content}
            if "type" in delta:
                ends = {"start": delta["from"], "end": delta["to"], "type": delta["type"]}
                tx.run(MERGE_EDGE, id=delta["id"], state=state, **ends)
            else:
                tx.run(MERGE_NODE, id=delta["id"], state=state, labels=delta.get("labels", []))


def contents(db):
    found = db.query("MATCH (n:Element) RETURN labels(n), properties(n) ORDER BY n.id")
    edges = "MATCH (a)-[r]->(b) RETURN a.id, type(r), b.id, properties(r) ORDER BY r.id"
    return [(sorted(labels), properties) for labels, properties in found], db.query(edges)


class Store:
    """The store as a process of its own, as in a container."""

    def __init__(self, rig, variables):
        self.address = rig.address()
        self.process = rig.process(Neo4j.store, env={"GRAPHSINK_STORE": self.address, **variables})

    def _reports(self, condition):
        def probe():
            report = store_status(self.address)
            return report if report is not None and condition(report) else None

        return self.process.wait_until(probe)

    def serves(self):
        return self._reports(lambda report: report.health == store_pb.HEALTH_SERVING)

    def refuses(self, text):
        report = self._reports(lambda report: text in report.detail)
        assert report.health == store_pb.HEALTH_NOT_SERVING
        assert len(self.process.logged(text)) == 1
        return report.detail


def test_the_layout(rig, db):
    gone, cut = node("gone", 1, "Old", was=1), edge("cut", "cart", "HAS", "gone", was=1)
    live = [node("cart", 4, "Cart", "Open", n=2), edge("has", "cart", "HAS", "unseen", 3, x=[0.5])]
    run(rig, db, [*live, gone, cut])
    run(rig, db, [tombstone(gone, 5), tombstone(cut, 6)])
    assert contents(db) == (
        [
            (["Cart", "Element", "Open"], {"id": "cart", "_version": 4, "n": 2}),
            (["Element"], {"id": "gone", "_version": 5, "_deleted": True}),
            (["Element"], {"id": "unseen", "_version": -1}),
        ],
        [
            ("cart", "HAS", "gone", {"id": "cut", "_version": 6, "_deleted": True}),
            ("cart", "HAS", "unseen", {"id": "has", "_version": 3, "x": [0.5]}),
        ],
    )
    constraints = db.query("SHOW CONSTRAINTS YIELD name, type, labelsOrTypes, properties")
    assert constraints == [("element_id", "UNIQUENESS", ["Element"], ["id"])]
    others = db.query("MATCH (n:!Element) RETURN DISTINCT labels(n), keys(n)")
    assert {(*labels, " ".join(sorted(keys))) for labels, keys in others} == {
        ("GraphsinkLedger", "format least_nodes watch_until witnesses"),
        (
            "GraphsinkCheckpoint",
            "mark partition position sink_name sink_version source_id source_name",
        ),
    }


def test_it_takes_over_from_ankkas_sink_and_hands_back(rig, db):
    deltas = history(600)
    merge(db, deltas)
    expected = contents(db)
    db.reset()
    merge(db, deltas[:200])
    assert exported(run(rig, db, deltas[:400]).stdout) == model(deltas[:400])
    merge(db, deltas[300:])
    assert contents(db) == expected


def test_a_node_may_have_the_label_element_as_with_ankkas_sink(rig, db):
    deltas = [node("a", 1, "Element", "Wall"), node("b", 1, "Element"), node("c", 1, "Wall")]
    assert exported(run(rig, db, deltas).stdout) == model(deltas)
    deltas += [node("b", 2), node("c", 2, "Element", "Wall")]
    assert exported(run(rig, db, deltas).stdout) == model(deltas)
    merge(db, [node("a", 3, "Wall")])
    assert contents(db)[0][0][0] == ["Element", "Wall"]
    with connect(Store(rig, db.variables()).address) as channel:
        request = reader_pb.ScanRequest(labels=["Element"])
        pages = reader_grpc.GraphReaderStub(channel).Scan(request, wait_for_ready=True)
        assert [found.id for page in pages for found in page.nodes] == ["c"]


def test_an_element_is_read_whole_while_another_store_rewrites_it(rig, db):
    writer, reader = Store(rig, db.variables()), Store(rig, db.variables())
    writer.serves(), reader.serves()
    ids = [f"n{i}" for i in range(3000)]

    def write():
        with connect(writer.address) as channel:
            for version in range(25):
                state = json.dumps({f"p{i}": version for i in range(version % 2, 9)})
                group = {"labels": [f"V{version}"], "ids": ids, "versions": [version] * len(ids)}
                batch = store_pb.ApplyDeltaRequest(
                    nodes=[group | {"properties": [state] * len(ids)}]
                )
                store_grpc.GraphStoreStub(channel).ApplyDelta(batch, DEADLINE_SECONDS)

    versions = set()
    with ThreadPoolExecutor(1) as pool, connect(reader.address) as channel:
        writing, request = pool.submit(write), reader_pb.GetRequest(node_ids=ids[::100])
        while not writing.done():
            for found in reader_grpc.GraphReaderStub(channel).Get(request, DEADLINE_SECONDS).nodes:
                version = found.version
                versions.add(version)
                assert found.labels == [f"V{version}"]
                assert json.loads(found.properties) == {
                    f"p{i}": version for i in range(version % 2, 9)
                }
        writing.result()
    assert len(versions) > 1


def test_large_elements_among_small_ones_are_each_exported_once(rig, db):
    large = [node(f"large{i}", text="x" * 900_000) for i in range(45)]
    deltas = [*nodes(1500, "before"), *large, *nodes(1500, "after")]
    output = run(rig, db, deltas).stdout
    assert len(output.splitlines()) == len(deltas)
    assert exported(output) == model(deltas)


def test_a_password_in_a_variable_may_end_its_line(rig, db):
    Store(rig, db.variables(f"{PASSWORD}\r\n")).serves()


def test_it_refuses_to_open_until_it_can_have_its_constraint(rig, db):
    db.query("CREATE (:Element {id: 'twin'}), (:Element {id: 'twin'})")
    store = Store(rig, db.variables())
    assert "twin" in store.refuses("uniqueness constraint")
    db.query("MATCH (n:Element) WITH n LIMIT 1 DELETE n")
    assert store.serves().node_count == 1
    assert db.query("SHOW CONSTRAINTS YIELD name") == [("element_id",)]


def test_a_constraint_that_only_has_the_name_will_not_do(rig, db):
    db.query("CREATE CONSTRAINT element_id FOR (n:Other) REQUIRE n.id IS UNIQUE")
    assert "has that name" in Store(rig, db.variables()).refuses("uniqueness constraint")


def test_the_right_constraint_may_have_another_name(rig, db):
    db.query(CONSTRAINT.replace("element_id", "mine"))
    Store(rig, db.variables()).serves()
    assert db.query("SHOW CONSTRAINTS YIELD name") == [("mine",)]


def test_a_writer_waits_for_the_ledgers_lock_and_status_does_not(rig, new_topic, db):
    topic = new_topic()
    topic.publish([node("a", 1)])
    sidecar = sink(rig, db, topic)
    sidecar.caught_up(topic)
    blocked = "SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked'"
    with db.driver() as driver, driver.session() as session, session.begin_transaction() as tx:
        tx.run("MATCH (l:GraphsinkLedger) SET l.format = l.format").consume()
        topic.publish([node("a", 2)])
        sidecar.wait_until(lambda: db.query(blocked))
        assert sidecar.in_state("CATCHING_UP").store.problem == ""
        tx.run("MATCH (n:Element) SET n._version = 3").consume()
    sidecar.caught_up(topic)
    assert sidecar.graph() == model([node("a", 3)])


def test_a_deletion_that_goes_on_after_the_refill_is_noticed(rig, new_topic, db):
    topic = new_topic()
    topic.publish(nodes(10, "early"))
    sidecar = sink(rig, db, topic)
    sidecar.caught_up(topic)
    topic.publish(nodes(1000, "late"))
    sidecar.caught_up(topic)
    for prefix in ("early", "late1", "late999"):
        db.query("MATCH (n:Element) WHERE n.id STARTS WITH $prefix DETACH DELETE n", prefix=prefix)
        wait_for_graph(sidecar, topic.expected())


def test_a_topic_with_no_elements_is_read_once(rig, new_topic, db):
    topic = new_topic()
    topic.send([("node:a", None)])
    for passed_over in (1, 0):
        sidecar = sink(rig, db, topic)
        status = sidecar.caught_up(topic)
        assert (status.counts.passed_over, status.store.rewinds) == (passed_over, 0)
        sidecar.stop()


def test_checkpoints_in_a_later_format_are_refused(rig, db):
    run(rig, db, nodes(1))
    db.query("MATCH (l:GraphsinkLedger) SET l.format = 2")
    Store(rig, db.variables()).refuses("format 2")


def test_edges_between_hubs_get_an_index_and_are_still_told_apart(rig, db):
    parallel = [edge(f"e{i}", "a", "T", "b") for i in range(1200)]
    # These make one id too common for the index to settle.
    namesakes = [edge("e7", f"leaf{i}", "T", "b") for i in range(100)]
    run(rig, db, [*namesakes, *parallel])
    indexes = """
        SHOW RANGE INDEXES YIELD labelsOrTypes, properties, entityType WHERE entityType <> 'NODE'"""
    assert db.query(indexes) == []
    flags = ["--file", rig.file(parallel), "--once", "--listen", rig.address(), "--batch-rows", 600]
    graphsink("run", *flags, "--", db.store, env=db.variables())
    assert db.query(indexes) == [(["T"], ["id"], "RELATIONSHIP")]
    db.query("CALL db.awaitIndexes()")
    later = [edge(f"e{i}", *ends, 2) for i in (7, 8, 5000) for ends in ("aTb", "bTa", "aUb")]
    assert exported(run(rig, db, later).stdout) == model([*namesakes, *parallel, *later])


def test_the_longest_id_and_names_are_stored(rig, db):
    id, name = "é" * 4082, "n" * 16383
    deltas = [node(id, 1, name, **{name: 1}), edge(id, id, name, id)]
    assert exported(run(rig, db, deltas).stdout) == model(deltas)


@pytest.mark.parametrize(
    ("delta", "reason"),
    [
        (node("x" * 8165), '"id" is too long: 8165 bytes'),
        (node("a", 1, "GraphsinkCheckpoint"), 'node "a": the label "GraphsinkCheckpoint"'),
        (node("a", 1, "GraphsinkLedger"), 'node "a": the label "GraphsinkLedger"'),
        (node("a", **{f"p{i}": 1 for i in range(10_001)}), 'node "a": it has 10001 properties'),
        (node("a", 1, "Indexed", text="x" * 9000), 'node "a": Property value is too large'),
    ],
    ids=["id", "checkpoint label", "ledger label", "properties", "the user's index"],
)
def test_what_it_cannot_hold_is_rejected(rig, db, delta, reason):
    db.query("CREATE INDEX FOR (n:Indexed) ON (n.text)")
    db.query("CALL db.awaitIndexes()")
    result = run(rig, db, [node("good"), delta], code=1)
    assert "INVALID_ARGUMENT" in result.stderr
    assert reason in result.stderr.replace('\\"', '"')
    assert contents(db) == ([(["Element"], {"id": "good", "_version": 1})], [])


def test_it_reads_past_what_other_writers_left(rig, db):
    db.query("""
        CREATE (a:Element:Mine {id: 'a', _deleted: 'no', day: date('2020-01-02'), none: [],
                                at: [datetime('2020-01-02T03:04:05Z')], nan: 0.0 / 0.0, whole: 2.0})
        CREATE (a)-[:T {id: 'kept', _version: 'one'}]->(a), (a)-[:T]->(a), (a)-[:T {id: 1}]->(a)
        CREATE (a)-[:T {id: 'out'}]->(:Stranger {id: 's'}), (a)-[:T {id: 'odd'}]->(:Element {id: 7})
        CREATE (:Element)""")
    sidecar = rig.sidecar("--file", "-", "--", db.store, env=db.variables())
    sidecar.wait_for(lambda status: status.store.report.health == store_pb.HEALTH_SERVING)
    found = [json.loads(element) for _, element in sorted(sidecar.graph().items())]
    assert [(e["id"], e["version"], e["deleted"]) for e in found] == [
        ("kept", -1, False),
        ("a", -1, False),
    ]
    texts = {"day": "2020-01-02", "at": ["2020-01-02T03:04:05Z"], "nan": "NaN"}
    assert found[1]["properties"] == {**texts, "whole": 2.0}
    assert len(sidecar.ask("neighbors", "a").stdout.splitlines()) == 1
    newer = [node("a", 0), edge("kept", "a", "T", "a", 0)]
    assert exported(run(rig, db, newer).stdout) == model(newer)


def test_settings_come_from_files_and_a_rotated_password_is_picked_up(rig, db):
    db.query("CREATE OR REPLACE USER rotating SET PASSWORD 'first secret' CHANGE NOT REQUIRED")
    values = {
        "URI": db.uri,
        "USERNAME": "rotating",
        "DATABASE": "neo4j",
        "PASSWORD": "first secret ",
    }
    files = {f"NEO4J_{name}_FILE": rig.file(f"\ufeff{text}\r\n") for name, text in values.items()}
    store = Store(rig, {name: str(path) for name, path in files.items()})
    store.refuses("spaces around a password count")
    files["NEO4J_PASSWORD_FILE"].write_text(" \nfirst secret\n\t\r\n")
    store.serves()
    db.query("ALTER USER rotating SET PASSWORD 'second secret' CHANGE NOT REQUIRED")
    files["NEO4J_PASSWORD_FILE"].write_text("second secret\n")
    mine = "CALL dbms.listConnections() YIELD connectionId, username WHERE username = 'rotating'"
    closed = db.query(f"{mine} CALL dbms.killConnection(connectionId) YIELD message RETURN message")
    assert closed
    store.serves()
    assert "secret" not in store.process.log()


def test_a_missing_database_is_named(rig, db):
    Store(rig, {**db.variables(), "NEO4J_DATABASE": "absent"}).refuses('no database "absent"')


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"NEO4J_URI": ""}, "set NEO4J_URI"),
        ({"NEO4J_URI": f"http://{HOST}:1"}, "one of the schemes"),
        ({"NEO4J_URI": f"bolt://neo4j:{PASSWORD}@{HOST}:1"}, "must not hold a user"),
        ({"NEO4J_PASSWORD_FILE": "absent"}, "both NEO4J_PASSWORD and NEO4J_PASSWORD_FILE"),
        ({"NEO4J_DATABASE_FILE": PASSWORD}, "NEO4J_DATABASE_FILE names: no such file"),
        ({"NEO4J_CA_FILE": __file__}, "checks no certificate"),
        ({"NEO4J_CA_FILE": __file__, "NEO4J_URI": f"bolt+s://{HOST}:1"}, "no PEM certificate"),
    ],
)
def test_a_mistake_in_the_settings_is_one_line(rig, variables, cause):
    usual = {"NEO4J_URI": f"bolt://{HOST}:1", "NEO4J_PASSWORD": PASSWORD}
    process = Store(rig, usual | variables).process
    assert process.exit_status() == 1
    (line,) = process.log().splitlines()
    assert cause in line
    assert PASSWORD not in line


class LockableNeo4j(Neo4j):
    def make_read_only(self):
        """Only after a first start, which must write to create the database."""
        with (self._folder / "neo4j.conf").open("a") as settings:
            settings.write("server.databases.read_only=neo4j\n")
        self.restart()


def test_a_read_only_database_can_be_read_and_is_an_outage(rig, new_topic):
    topic = new_topic()
    topic.publish([node("new")])
    with LockableNeo4j() as db:
        run(rig, db, nodes(3))
        db.make_read_only()
        assert exported(run(rig, db, []).stdout) == model(nodes(3))
        status = sink(rig, db, topic).wait_for(lambda status: "read-only" in status.store.problem)
        assert not any(partition.HasField("failure") for partition in status.partitions)


class FillableNeo4j(Neo4j):
    def fill_the_disk(self):
        """Until it restarts, no file of its can grow."""
        assert self._process is not None
        psutil.Process(self._process.pid).rlimit(psutil.RLIMIT_FSIZE, (1, 1))


def test_a_full_disk_is_an_outage(rig, new_topic):
    topic = new_topic()
    topic.publish(nodes(3))
    with FillableNeo4j() as db:
        sidecar = sink(rig, db, topic)
        sidecar.caught_up(topic)
        db.fill_the_disk()
        topic.publish([node("new")])
        assert "needs to be restarted" in sidecar.in_state("WAITING_FOR_STORE").store.problem
        db.kill()
        db.start()
        sidecar.caught_up(topic)
        assert sidecar.graph() == topic.expected()
        assert not sidecar.logged("held")


def test_tls_and_a_database_that_forbids_the_constraint(rig):
    """Community has no roles, so a read-only database stands in for a user with few rights."""
    authority = trustme.CA()
    certificate = authority.issue_cert(HOST)
    certificate.private_key_pem.write_to_path(rig.folder / "private.key")
    certificate.cert_chain_pems[0].write_to_path(rig.folder / "public.crt")
    settings = {
        "dbms.ssl.policy.bolt.enabled": "true",
        "dbms.ssl.policy.bolt.base_directory": str(rig.folder),
        "server.bolt.tls_level": "OPTIONAL",
    }
    with LockableNeo4j(settings=settings) as db:
        db.make_read_only()
        variables = db.variables() | {"NEO4J_URI": f"bolt+s://{db.port.address}"}
        Store(rig, variables).refuses("unknown authority")
        trusting = variables | {"NEO4J_CA_FILE": str(rig.file(authority.cert_pem.bytes(), ".pem"))}
        assert "read-only" in Store(rig, trusting).refuses("uniqueness constraint")


@contextlib.contextmanager
def old_server(protocol, agent):
    """Speaks just enough Bolt to greet: it answers every message with SUCCESS {server: agent}."""
    success = b"\xb1\x70\xa1\x86server" + bytes([0xD0, len(agent)]) + agent.encode()

    def greet(client):
        with client, client.makefile("rb") as received, contextlib.suppress(OSError):
            received.read(20)
            client.sendall(bytes([0, 0, *reversed(protocol)]))
            while header := received.read(2):
                if not received.read(int.from_bytes(header)):
                    client.sendall(len(success).to_bytes(2) + success + b"\0\0")

    def accept():
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=greet, args=(listener.accept()[0],), daemon=True).start()

    with socket.create_server((HOST, 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield f"bolt://{HOST}:{listener.getsockname()[1]}"
        listener.shutdown(socket.SHUT_RDWR)


@pytest.mark.parametrize(("protocol", "agent"), [((4, 4), "Neo4j/4.4.9"), ((5, 4), "Neo4j/5.20.0")])
def test_an_old_server_is_refused(rig, protocol, agent):
    with old_server(protocol, agent) as uri:
        Store(rig, {"NEO4J_URI": uri}).refuses("needs Neo4j 5.26 or later")
