"""The demo, the installed program, and the commands that the docs show."""

import os
import re
import subprocess

import pytest

from harness.paths import BUILD, ROOT
from integration.support.examples import run_example
from integration.support.programs import GRAPHSINK, graphsink
from integration.support.waiting import DEADLINE_SECONDS

SAMPLE = ROOT / "examples/demo/shop.jsonl"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
GUIDES = sorted([*ROOT.glob("client-stubs/*/README.md"), *ROOT.glob("examples/*/README.md")])


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


def test_the_demo_shows_rows_status_and_a_query(rig):
    printed = run_example("demo", rig.folder)
    for text in ("EdgeTombstone has:c1:kettle v4", "caught up", '"id":"product:teapot"'):
        assert text in printed
    assert "examples/demo/store.py" in printed.splitlines()[-1]


def test_the_installed_program_runs_with_an_empty_environment(rig):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", rig.folder], check=True)
    command = [rig.folder / "bin/graphsink", "validate", SAMPLE]
    assert "0 bad" in subprocess.check_output(command, env={}, text=True)
    assert (rig.folder / "share/graphsink/proto/graphsink/v1/store.proto").exists()


def test_the_commands_run(kafka, rig):
    """All but ./dev's, with the docs' fixed ports replaced by this test's addresses."""
    sidecar = rig.sidecar("--file", SAMPLE, "--push", "--http", ":0")
    sidecar.in_state("CAUGHT_UP")
    for name in ("examples", "build"):
        (rig.folder / name).symlink_to(ROOT / name)
    variables = {
        "PATH": f"{GRAPHSINK.parent}:{os.environ['PATH']}",
        "GRAPHSINK_ADDRESS": sidecar.address,
        "GRAPHSINK_LISTEN": rig.address(),
    }
    commands = [c for page in PAGES for block in blocks(page, "sh") for c in block.splitlines()]
    commands = [command for command in commands if not command.startswith("./dev")]
    assert len(commands) > 10
    for command in commands:
        command = command.replace("127.0.0.1:9092", kafka.brokers)
        command = command.replace("127.0.0.1:9626", sidecar.http_address())
        command = command.replace("127.0.0.1:7626", sidecar.address.replace(":", "://"))
        result = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=rig.folder,
            env=variables,
            capture_output=True,
            text=True,
            timeout=DEADLINE_SECONDS,
        )
        assert result.returncode == 0, f"{command}\n{result.stderr}"


def test_every_flag_is_in_the_docs():
    def flags(text):
        return set(re.findall(r"--[a-z][a-z-]*", text))

    documented = flags(" ".join(page.read_text() for page in PAGES)) | {"--help"}
    commands = re.findall(r"^  (\S+(?: \S+)?)  ", graphsink("help").stdout, re.MULTILINE)
    assert {"run", "topic declare"} <= set(commands)
    for command in commands:
        shown = graphsink("help", *command.split()).stdout
        assert f"graphsink {command} " in shown
        # A flag may have several spellings, of which the docs need only one.
        for spellings in re.findall(
            r"^ +(?:-\w, +)?(--[\w-]+(?:,\s+--[\w-]+)*)", shown, re.MULTILINE
        ):
            assert flags(spellings) & documented, f"{command} {spellings}"


def test_the_sample_deltas_are_valid():
    (sample,) = blocks(ROOT / "docs/deltas.md", "json")
    assert graphsink("validate", "-", stdin=sample).stdout.startswith("4 deltas")


def test_the_sample_config_is_read(kafka, rig):
    (config,) = blocks(ROOT / "docs/running.md", "toml")
    config = config.replace("127.0.0.1:9092", kafka.brokers)
    status = rig.sidecar("--config", rig.file(config, ".toml")).wait_for(lambda s: s.sources)
    assert status.sources[0].name == "shop"


@pytest.mark.parametrize("page", PAGES + GUIDES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]+`", "", page.read_text())
    for target, anchor in re.findall(r"\]\(([^)#]*)(?:#([^)]*))?\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
