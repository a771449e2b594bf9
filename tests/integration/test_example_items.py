"""examples/discovered-items, with its own NATS and Neo4j."""

from harness.paths import ROOT
from integration.support.examples import run_example
from integration.support.programs import graphsink
from integration.test_docs import blocks

EXAMPLE = ROOT / "examples/discovered-items"


def test_it_prints_what_its_readme_shows(rig):
    (shown,) = blocks(EXAMPLE / "README.md", "text")
    assert run_example("discovered-items", rig.folder).endswith(shown)


def test_the_mapping_takes_the_event_that_the_docs_show():
    (event,) = blocks(ROOT / "docs/nats.md", "json")
    mapping = EXAMPLE / "mapping.yaml"
    result = graphsink("validate", "--mapping", mapping, "-", stdin=event)
    assert "LINKS_TO|web1.lab/port/443|web1.lab/service/nginx" in result.stdout
