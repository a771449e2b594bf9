"""examples/maven-dependencies: overlapping sub-graphs, posted at once, into Neo4j."""

import json
import subprocess
import sys

from harness.paths import ROOT
from integration.support.examples import run_example
from integration.support.waiting import DEADLINE_SECONDS

EXAMPLE = ROOT / "examples/maven-dependencies"
SUBGRAPHS = sorted(EXAMPLE.glob("subgraphs/*.json"))
FLAGS = ["--push", "--http", ":0", "--mapping", EXAMPLE / "mapping.yaml"]


def read_directly():
    artifacts, dependencies = set(), set()
    for file in SUBGRAPHS:
        message = json.loads(file.read_text())
        named = {
            v["id"]: (v["groupId"], v["artifactId"], v["version"]) for v in message["vertices"]
        }
        artifacts.update(named.values())
        for edge in message["edges"]:
            scope = edge.get("scope") or edge["relationType"]
            dependencies.add((*named[edge["source"]], scope, *named[edge["destination"]]))
    return sorted(artifacts), sorted(dependencies)


def test_the_one_command(rig):
    printed = run_example("maven-dependencies", rig.folder)
    artifacts, dependencies = read_directly()
    assert f"holds {len(artifacts)} artifacts and {len(dependencies)} dependencies" in printed
    assert printed.count('"type":"DEPENDS_ON"') == 3


def test_neo4j_has_each_artifact_and_dependency_once(rig, neo4j):
    neo4j.reset()
    sidecar = rig.sidecar(*FLAGS, "--", neo4j.store, env=neo4j.variables())
    clients = [sys.executable, EXAMPLE / "clients.py", sidecar.http_address(), *SUBGRAPHS]
    subprocess.run(clients, check=True, timeout=2 * DEADLINE_SECONDS)
    artifacts = neo4j.query("MATCH (a:Element) RETURN a.groupId, a.artifactId, a.version")
    dependencies = neo4j.query(
        "MATCH (a:Artifact)-[d:DEPENDS_ON]->(b:Artifact) "
        "RETURN a.groupId, a.artifactId, a.version, d.scope, b.groupId, b.artifactId, b.version"
    )
    assert (sorted(artifacts), sorted(dependencies)) == read_directly()


def test_a_classifier_makes_another_artifact_and_a_loose_edge_is_refused(rig):
    sidecar = rig.sidecar(*FLAGS)
    jar = {"groupId": "g", "artifactId": "a", "version": "1", "packaging": "Jar"}
    vertices = [{"id": n, **jar} for n in range(3)]
    vertices[1]["classifier"], vertices[2]["classifier"] = "", "tests"
    loose = {"source": 0, "destination": 9, "scope": "Test"}
    status, text = sidecar.http("/v1/records", json.dumps({"vertices": vertices, "edges": [loose]}))
    assert status == 400 and "destination" in text
    assert sidecar.ask("export").stdout == ""
    assert sidecar.http("/v1/records", json.dumps({"vertices": vertices, "edges": []}))[0] == 200
    ids = {json.loads(line)["id"] for line in sidecar.ask("export").stdout.splitlines()}
    assert ids == {"artifact:g:a:Jar::1", "artifact:g:a:Jar:tests:1"}
