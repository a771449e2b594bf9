"""What is particular to the PostgreSQL store. test_databases*.py have what both stores promise."""

import json
import os
import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import psycopg
import pytest
import trustme

from harness.database import PASSWORD
from harness.paths import ROOT
from harness.ports import HOST
from harness.postgres import DATABASE, USER, Postgres
from integration.support.deltas import edge, history, node, nodes
from integration.support.programs import GRAPHSINK
from integration.support.protos import connect, store_grpc, store_pb
from integration.support.ready_stores import sink, store_status, wait_for_graph
from integration.support.waiting import DEADLINE_SECONDS, wait_until
from integration.test_docs import blocks


@pytest.fixture
def db(postgres):
    postgres.reset()
    return postgres


@pytest.fixture
def guest(db):
    """The name of a user who owns nothing. Its password is PASSWORD."""
    db.query("DROP ROLE IF EXISTS guest", url=db.admin_url())
    db.query(f"CREATE ROLE guest LOGIN PASSWORD '{PASSWORD}'", url=db.admin_url())
    return "guest"


class Store:
    """The store's process, called as a sidecar would."""

    def __init__(self, rig, **variables):
        self.address = rig.address()
        self.process = rig.process(
            Postgres.store, env={"GRAPHSINK_STORE": self.address, **variables}
        )

    def report(self, serving=True, saying=""):
        health = store_pb.HEALTH_SERVING if serving else store_pb.HEALTH_NOT_SERVING

        def probe():
            report = store_status(self.address)
            return report and report.health == health and saying in report.detail and report

        return self.process.wait_until(probe)

    def apply(self, **request):
        with connect(self.address) as channel:
            stub = store_grpc.GraphStoreStub(channel)
            return stub.ApplyDelta(store_pb.ApplyDeltaRequest(**request), DEADLINE_SECONDS)

    def refusal(self, code, **request):
        with pytest.raises(grpc.RpcError) as caught:
            self.apply(**request)
        assert caught.value.code() == code, caught.value
        return caught.value.details()


def serving(rig, url, **variables):
    store = Store(rig, POSTGRES_URL=url, **variables)
    store.report()
    return store


def node_row(id, properties="{}", version=1):
    return [{"ids": [id], "versions": [version], "properties": [properties]}]


def edge_row(id, start, end):
    return [node_row(id)[0] | {"type": "T", "from_ids": [start], "to_ids": [end]}]


def covering(start, end):
    key = {"sink_name": "sink", "source_id": "source"}
    return [{"from_position": start, "checkpoint": {"key": key, "position": end}}]


def end_sessions(db, user):
    sql = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = %s"
    db.query(sql, user, url=db.admin_url())


def before_each_node(db, statement):
    db.query(f"""
        CREATE FUNCTION hook() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN {statement}; RETURN NEW; END $$;
        CREATE TRIGGER hook BEFORE INSERT ON graphsink.nodes FOR EACH ROW EXECUTE FUNCTION hook()
    """)


def wait_for_session(db, event):
    sql = "SELECT 1 FROM pg_stat_activity WHERE wait_event = %s"
    wait_until(lambda: db.query(sql, event), lambda: f"no session waits for {event}")


def test_the_command_and_the_recursive_query_of_the_docs(rig, db):
    page = ROOT / "docs/postgres.md"
    (command,) = blocks(page, "bash")
    path = f"{GRAPHSINK.parent}:{db.store.parent}:{os.environ['PATH']}"
    subprocess.run(
        ["bash", "-c", command.replace("127.0.0.1:5432", db.port.address)],
        cwd=ROOT,
        env={"PATH": path, "GRAPHSINK_LISTEN": rig.address()},
        check=True,
        timeout=DEADLINE_SECONDS,
    )
    store = serving(rig, db.url())
    for start, end in [("product:teapot", "x"), ("x", "cart:c1"), ("x", "y"), ("y", "too far")]:
        store.apply(edges=edge_row("more", start, end))
    (query,) = blocks(page, "sql")
    distances = dict(db.query(query))
    assert distances.items() >= {"cart:c1": 0, "product:teapot": 1, "x": 2, "y": 3}.items()
    assert not distances.keys() & {"too far", "product:kettle"}


def test_a_jdbc_url_files_and_an_odd_schema_name(rig, db):
    schema = 'My "graph", $user; ? --'
    url = f"jdbc:postgresql://{db.port.address}/{DATABASE}?sslmode=disable"
    store = Store(
        rig,
        POSTGRES_URL_FILE=str(rig.file(f"{url}\n")),
        POSTGRES_USER=USER,
        POSTGRES_PASSWORD_FILE=str(rig.file(f"\ufeff{PASSWORD}\r\n")),
        POSTGRES_SCHEMA=schema,
    )
    store.report()
    store.apply(nodes=node_row("a"))
    table = psycopg.sql.Identifier(schema, "nodes").as_string()
    assert db.query(f"SELECT id FROM {table}") == [("a",)]


@pytest.mark.parametrize("query", ["sslmode=require", "sslrootcert=system"])
def test_a_server_without_tls_is_refused_if_the_url_asks_for_it(rig, db, query):
    store = Store(rig, POSTGRES_URL=f"{db.url()}?{query}")
    assert PASSWORD not in store.report(serving=False, saying="SSL").detail


def test_tls_checks_the_server_as_libpq_would(rig):
    authority, stranger = trustme.CA(), trustme.CA()
    ours, other = (rig.file(ca.cert_pem.bytes(), ".pem") for ca in (authority, stranger))
    with Postgres() as db:
        # Only the server's own user may own its key.
        ((folder,),) = db.query("SHOW data_directory", url=db.admin_url())
        owner = Path(folder).stat()
        pem = authority.issue_cert(HOST).private_key_and_cert_chain_pem
        for name in ("server.crt", "server.key"):
            path = Path(folder, name)
            pem.write_to_path(path)
            path.chmod(0o600)
            os.chown(path, owner.st_uid, owner.st_gid)
        db.query("ALTER SYSTEM SET ssl = on", url=db.admin_url())
        db.restart()

        store = serving(rig, f"{db.url()}?sslmode=verify-full&sslrootcert={ours}")
        store.apply(nodes=node_row("a"))
        sessions = "SELECT DISTINCT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)"
        assert db.query(f"{sessions} WHERE application_name = 'graphsink'") == [(True,)]
        assert db.query("SELECT id FROM graphsink.nodes") == [("a",)]
        for query in (f"sslmode=require&sslrootcert={other}", "sslrootcert=system"):
            Store(rig, POSTGRES_URL=f"{db.url()}?{query}").report(serving=False, saying="PKIX")


def test_a_user_who_may_not_create_waits_for_tables_and_outlives_its_password(rig, db, guest):
    secret = rig.file(PASSWORD)
    store = Store(rig, POSTGRES_URL=db.url(guest, ""), POSTGRES_PASSWORD_FILE=str(secret))
    store.report(serving=False, saying="cannot create the tables")
    serving(rig, db.url()).process.stop()
    store.report(serving=False, saying="permission denied")
    db.query(f"""
        GRANT USAGE ON SCHEMA graphsink TO {guest};
        GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA graphsink TO {guest}
    """)
    store.report()
    store.apply(nodes=node_row("a"), ranges=covering(0, 1))
    db.query("DELETE FROM graphsink.nodes")
    assert not store.report().checkpoints

    db.query(f"ALTER ROLE {guest} PASSWORD 'rotated'", url=db.admin_url())
    end_sessions(db, guest)
    store.report(serving=False, saying="spaces around a password count")
    secret.write_text("rotated\n")
    store.report()


def test_tables_of_another_format_are_left_alone(rig, db):
    store = serving(rig, db.url())
    db.query("UPDATE graphsink.graphsink_state SET format = 2; DROP TABLE graphsink.edges")
    store.report(serving=False, saying="format 2")
    assert db.query("SELECT to_regclass('graphsink.edges')") == [(None,)]


def test_floats_stay_floats_when_inserted_and_updated(rig, db):
    store = serving(rig, db.url())
    values = {"a": 1e300, "b": 1.5e-300, "c": [5e-324, 1e22], "d": 2**63 - 1, "e": "1e5"}
    for version in (1, 2):
        store.apply(nodes=node_row("a", json.dumps(values), version))
        assert repr(db.query("SELECT properties FROM graphsink.nodes")) == repr([(values,)])


def test_keys_fit_up_to_the_documented_sizes(rig, db):
    store = serving(rig, db.url())
    text = random.Random(1).randbytes(2000).hex()
    # Each part leaves the most padding behind it.
    parts = text[:129], text[200:329], text[400 : 400 + 2668 - 2 * 129 - len("T")]
    store.apply(nodes=node_row(text[:2692]), edges=edge_row(*parts))
    rejected = grpc.StatusCode.INVALID_ARGUMENT
    assert "id has 2693 bytes" in store.refusal(rejected, nodes=node_row(text[:2693]))
    assert "id has 130 bytes" in store.refusal(rejected, edges=edge_row(text[:130], *parts[1:]))


def test_a_character_that_the_encoding_lacks_is_rejected_by_name(rig, db):
    encoding = "ENCODING 'LATIN1' LOCALE_PROVIDER libc LOCALE 'C' TEMPLATE template0"
    db.query(f"CREATE DATABASE latin OWNER {USER} {encoding}", url=db.admin_url())
    store = serving(rig, db.url(database="latin"))
    store.apply(nodes=node_row("café", '{"p":"\\u00e9"}'))
    rejected = grpc.StatusCode.INVALID_ARGUMENT
    reason = store.refusal(rejected, nodes=node_row("n", '{"ok":"é","city":["\\u6771"]}'))
    assert "node 'n'" in reason and "property 'city'" in reason and "LATIN1" in reason
    assert "cannot hold to" in store.refusal(rejected, edges=edge_row("e", "a", "東京"))
    assert store_status(store.address).health == store_pb.HEALTH_SERVING


def test_losing_any_one_table_or_its_rows_refills_the_graph(rig, new_topic, db):
    topic = new_topic(2)
    topic.publish(history(200))
    sidecar = sink(rig, db, topic)
    for loss in (
        "DELETE FROM graphsink.nodes",
        "TRUNCATE graphsink.edges",
        "DROP TABLE graphsink.edges",
        "DROP TABLE graphsink.graphsink_state; DELETE FROM graphsink.edges",
        "DROP SCHEMA graphsink CASCADE",
    ):
        sidecar.caught_up(topic)
        db.query(loss)
        wait_for_graph(sidecar, topic.expected())


def test_a_batch_that_brings_the_deleted_elements_back_does_not_hide_the_deletion(rig, db):
    store = serving(rig, db.url())
    store.apply(nodes=node_row("a"), ranges=covering(0, 1))
    db.query("DELETE FROM graphsink.nodes")
    store.refusal(grpc.StatusCode.FAILED_PRECONDITION, nodes=node_row("a"), ranges=covering(1, 2))


def test_a_deletion_during_a_batch_is_noticed(rig, db):
    store = serving(rig, db.url())
    store.apply(nodes=node_row("a"), ranges=covering(0, 1))
    before_each_node(db, "PERFORM pg_sleep(2)")
    with ThreadPoolExecutor(1) as pool:
        applying = pool.submit(store.apply, nodes=node_row("b"), ranges=covering(1, 2))
        wait_for_session(db, "PgSleep")
        db.query("DELETE FROM graphsink.nodes")
        applying.result()
    assert not store.report().checkpoints


def test_each_transaction_of_a_deletion_is_noticed_until_the_watch_ends(rig, db):
    def fill(store):
        store.apply(nodes=[node_row(f"n{i}")[0] for i in range(9)], ranges=covering(0, 1))
        assert len(store.report().checkpoints) == 1

    def delete_all_but_the_witness():
        witness = "SELECT witness_node FROM graphsink.graphsink_state"
        db.query(f"DELETE FROM graphsink.nodes WHERE id <> ({witness})")

    def deletions():
        return db.query("SELECT n_tup_del FROM pg_stat_user_tables WHERE relname = 'nodes'")[0][0]

    store = serving(rig, db.url())
    fill(store)
    db.query("DELETE FROM graphsink.nodes USING graphsink.graphsink_state WHERE id = witness_node")
    store.process.wait_until(lambda: deletions() == 1)
    assert not store.report().checkpoints
    fill(store)

    # The watch outlasts the store's process.
    store.process.stop()
    delete_all_but_the_witness()
    store = serving(rig, db.url())
    store.process.wait_until(lambda: not store.report().checkpoints)
    fill(store)

    db.query("UPDATE graphsink.graphsink_checkpoints SET mark = 0 WHERE partition = -1")
    store.report()
    delete_all_but_the_witness()
    store.process.wait_until(lambda: deletions() == 17)
    assert len(store.report().checkpoints) == 1


def test_records_that_gave_no_elements_keep_their_checkpoint(rig, db):
    store = serving(rig, db.url())
    store.apply(ranges=covering(0, 5))
    assert [checkpoint.position for checkpoint in store.report().checkpoints] == [5]
    store.apply(nodes=node_row("no edges"), ranges=covering(5, 6))
    assert [checkpoint.position for checkpoint in store.report().checkpoints] == [6]


def fill_the_disk(db):
    before_each_node(db, "RAISE disk_full USING MESSAGE = 'No space left on device'")
    yield "No space left"
    db.query("DROP FUNCTION hook CASCADE")


def make_read_only(db):
    admin = db.admin_url("postgres")
    db.query(f"ALTER DATABASE {DATABASE} SET default_transaction_read_only = on", url=admin)
    sql = "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE usename = %s"
    db.query(sql, USER, url=admin)
    yield "read-only"
    db.query(f"ALTER DATABASE {DATABASE} RESET ALL", url=admin)


def revoke_a_right(db):
    db.query(f"REVOKE INSERT ON graphsink.edges FROM {USER}")
    yield "permission denied"
    db.query(f"GRANT INSERT ON graphsink.edges TO {USER}")


def keep_a_lock(db):
    with psycopg.connect(db.url()) as connection:
        connection.execute("LOCK TABLE graphsink.edges IN SHARE MODE")
        yield "lock"


@pytest.mark.parametrize("fault", [fill_the_disk, make_read_only, revoke_a_right, keep_a_lock])
def test_a_database_that_takes_no_writes_is_an_outage(rig, new_topic, db, fault):
    topic = new_topic()
    sidecar = sink(rig, db, topic)
    sidecar.in_state("CAUGHT_UP")
    for cause in fault(db):
        topic.publish([*nodes(3), edge("e", "n0", "T", "n1"), node("last")])
        sidecar.wait_for(lambda status, cause=cause: cause in status.store.problem)
        until = time.monotonic() + 3
        while time.monotonic() < until:
            status = sidecar.status()
            assert cause in status.store.problem
            assert not status.partitions[0].HasField("failure")
    sidecar.caught_up(topic)
    assert sidecar.graph() == topic.expected()


def test_a_frozen_store_does_not_block_another_for_ever(rig, db):
    frozen, other = serving(rig, db.url()), serving(rig, db.url())
    # The server then waits for the rest of a COPY, where none of its timeouts apply.
    before_each_node(db, "IF NEW.id = 'big0' THEN PERFORM pg_sleep(2); END IF")
    big = [node_row(f"big{i}", json.dumps({"p": "x" * 2**20}))[0] for i in range(40)]
    with ThreadPoolExecutor(1) as pool:
        applying = pool.submit(frozen.refusal, grpc.StatusCode.UNAVAILABLE, nodes=big)
        wait_for_session(db, "PgSleep")
        os.kill(frozen.process.pid, signal.SIGSTOP)
        try:
            # It waits its turn, ends the frozen transaction and asks for the batch again.
            other.refusal(grpc.StatusCode.ABORTED, nodes=node_row("a"))
            other.apply(nodes=node_row("a"))
        finally:
            os.kill(frozen.process.pid, signal.SIGCONT)
        applying.result()
    assert db.query("SELECT id FROM graphsink.nodes") == [("a",)]
    assert other.process.logged("ended the transaction")
