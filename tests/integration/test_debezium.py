"""Real PostgreSQL tables, through real Debezium, into one graph."""

import json
import re

import pytest

from harness.debezium import Debezium
from harness.paths import ROOT
from harness.postgres import Postgres
from integration.support.model import parse

TABLES = [
    """CREATE TABLE customers (id int PRIMARY KEY, name text, born date, notes text)""",
    """CREATE TABLE orders (id int PRIMARY KEY, customer_id int, total numeric(10, 2),
                            placed_at timestamp)""",
    """CREATE TABLE order_lines (order_id int, sku text, quantity int,
                                 PRIMARY KEY (order_id, sku))""",
    "ALTER TABLE customers REPLICA IDENTITY FULL",
    "ALTER TABLE orders REPLICA IDENTITY FULL",
    # These keep the default replica identity.
    "CREATE TABLE moved (id int PRIMARY KEY, owner_id int)",
    "CREATE TABLE gone (id int PRIMARY KEY, owner_id int, state text NOT NULL DEFAULT 'new')",
    "CREATE TABLE toasted (id int PRIMARY KEY, done bool, body text)",
    "CREATE TABLE emptied (id int PRIMARY KEY)",
    "ALTER TABLE customers ALTER notes SET STORAGE EXTERNAL",
    "ALTER TABLE toasted ALTER body SET STORAGE EXTERNAL",
    "INSERT INTO customers VALUES (1, 'Anna', '1990-05-17', repeat('n', 9000))",
    "INSERT INTO customers VALUES (2, 'Bo', '1969-12-31', NULL)",
    "INSERT INTO orders VALUES (10, 1, 12.50, '2026-01-31 09:30:00.25'), (11, 1, -0.05, NULL)",
    "INSERT INTO order_lines VALUES (10, 'kettle', 1), (10, 'teapot', 2), (11, 'kettle', 1)",
    "INSERT INTO moved VALUES (1, 1)",
    "INSERT INTO gone VALUES (1, 1)",
    "INSERT INTO toasted VALUES (1, false, repeat('b', 9000))",
    "INSERT INTO emptied VALUES (1)",
]
CHANGES = [
    "UPDATE customers SET name = 'Anna B' WHERE id = 1",
    "UPDATE orders SET customer_id = 2 WHERE id = 10",
    "UPDATE orders SET id = 12 WHERE id = 11",
    "INSERT INTO orders VALUES (13, 2, 1, NULL), (14, NULL, 3, NULL)",
    "DELETE FROM orders WHERE id = 13",
    "UPDATE order_lines SET quantity = 5 WHERE sku = 'teapot'",
    "UPDATE order_lines SET order_id = 12 WHERE order_id = 11",
    "DELETE FROM order_lines WHERE order_id = 10 AND sku = 'kettle'",
    "UPDATE moved SET owner_id = 2",
    "DELETE FROM gone",
    "UPDATE toasted SET done = true",
    "TRUNCATE emptied",
]
NODES = {
    "customer:1": {"name": "Anna B", "born": "1990-05-17", "notes": "n" * 9000},
    "customer:2": {"name": "Bo", "born": "1969-12-31"},
    "order:10": {"total": 12.5, "placed_at": "2026-01-31T09:30:00.25"},
    "order:12": {"total": -0.05},
    "order:14": {"total": 3},
    "product:kettle": {},
    "product:teapot": {},
}
EDGES = {
    "PLACED|customer:2|order:10": {},
    "PLACED|customer:1|order:12": {},
    "CONTAINS|order:10|product:teapot": {"quantity": 5},
    "CONTAINS|order:12|product:kettle": {"quantity": 1},
    "VIEWED|customer:2|product:kettle": {},
}
VIEWS = """
  - topic: {topic}
    version: {{timestamp: at}}
    edges: [{{from: "customer:{{customer}}", type: VIEWED, to: "product:{{sku}}"}}]
"""

both_forms = pytest.mark.parametrize("prefix", ["enveloped", "plain"])
# So that one worker starts the servers.
pytestmark = pytest.mark.xdist_group("debezium")


@pytest.fixture(scope="module")
def database(kafka):
    connectors = {
        "enveloped": {"skipped.operations": "none"},
        "plain": {
            "skipped.operations": "none",
            "key.converter": "org.apache.kafka.connect.json.JsonConverter",
            "value.converter": "org.apache.kafka.connect.json.JsonConverter",
            "key.converter.schemas.enable": "false",
            "value.converter.schemas.enable": "false",
        },
    }
    with Postgres() as postgres:
        for statement in TABLES:
            postgres.query(statement)
        with Debezium(kafka, postgres, connectors):
            for statement in CHANGES:
                postgres.query(statement)
            yield postgres


def documented_mapping(prefix):
    page = (ROOT / "docs/debezium.md").read_text()
    mapping = re.findall(r"^```yaml\n(.*?)^```$", page, re.DOTALL | re.MULTILINE)[0]
    if prefix == "enveloped":
        mapping = re.sub(r" *columns:.*\n", "", mapping)
    return mapping.replace("topic: shop.", f"topic: {prefix}.")


def live(sidecar):
    """The properties of each element that is not deleted."""
    if sidecar.status() is None:
        return None
    elements = parse(sidecar.ask("export").stdout)
    return {e["id"]: e["properties"] for e in elements if not e["deleted"]}


@both_forms
def test_three_live_tables_and_an_event_topic_make_one_graph(
    database, kafka, new_topic, rig, prefix
):
    views = new_topic(policy="delete")
    views.send([(None, json.dumps({"customer": 2, "sku": "kettle", "at": "2026-02-01T10:00Z"}))])
    mapping = rig.file(documented_mapping(prefix) + VIEWS.format(topic=views.name), ".yaml")
    sidecar = rig.sidecar("--brokers", kafka.brokers, "--mapping", mapping)
    sidecar.wait_until(lambda: live(sidecar) == NODES | EDGES)

    database.query("UPDATE orders SET customer_id = 1 WHERE id = 14")
    sidecar.wait_until(lambda: live(sidecar) == NODES | EDGES | {"PLACED|customer:1|order:14": {}})
    database.query("UPDATE orders SET customer_id = NULL WHERE id = 14")
    sidecar.wait_until(lambda: live(sidecar) == NODES | EDGES)
    sidecar.in_state("CAUGHT_UP")
    assert not sidecar.logged(f"retention will remove events of topic '{prefix}.")


@both_forms
@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ("moved", "no old row.*'owner_id'.*ALTER TABLE public.moved REPLICA IDENTITY FULL"),
        ("gone", "only its key.*'owner_id'.*ALTER TABLE public.gone REPLICA IDENTITY FULL"),
        ("toasted", "column 'body' holds Debezium's marker.*REPLICA IDENTITY FULL"),
        ("emptied", "public.emptied had a TRUNCATE"),
    ],
)
def test_an_event_that_would_leave_the_graph_wrong_holds(
    database, kafka, rig, prefix, table, reason
):
    rule = {
        "debezium": table,
        "columns": {"owner_id": "number"},
        "nodes": {"row": {"id": "row:{id}", "properties": "all"}},
    }
    if table in ("moved", "gone"):
        rule["edges"] = [{"from": "owner:{owner_id}", "type": "OWNS", "to": "row"}]
    sidecar = rig.sidecar(
        *("--brokers", kafka.brokers, "--topic", f"{prefix}.public.{table}"),
        *("--mapping", rig.file(json.dumps({"rules": [rule]}), ".yaml")),
    )
    sidecar.in_state("HELD")
    sidecar.wait_until(lambda: re.search(reason, sidecar.log()))
    assert "__debezium" not in sidecar.ask("export").stdout
