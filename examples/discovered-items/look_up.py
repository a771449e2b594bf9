"""Prints the item that has a global name, and the items that it links to."""

import os
import sys

from neo4j import GraphDatabase

QUERY = """
MATCH (item:Item {globalName: $name})
OPTIONAL MATCH (item)-[:LINKS_TO]->(linked)
WITH item, linked ORDER BY linked.globalName
RETURN item, collect(linked) AS links
"""


def main(name: str) -> None:
    login = os.environ["NEO4J_USERNAME"], os.environ["NEO4J_PASSWORD"]
    uri = os.environ["NEO4J_URI"]
    with GraphDatabase.driver(uri, auth=login, telemetry_disabled=True) as driver:
        rows = driver.execute_query(QUERY, name=name).records
    if not rows:
        sys.exit(f"No item has the global name {name}")
    for item, links in rows:
        for prefix, node in [("", item), *(("  -> ", linked) for linked in links)]:
            print(f"{prefix}{node['globalName']} {node.get('attributes', '(only a reference)')}")


if __name__ == "__main__":
    main(sys.argv[1])
