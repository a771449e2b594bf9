"""The examples and the README's snippets, through the real sidecar."""

import contextlib
import http.client
import json
import os
import re
import socket
import sqlite3
import subprocess
import sys

from graphsink import Client, deltas
from support import PATIENCE, ROOT, SDK, SHOP, graphsink, run_once, running, sidecar

EXAMPLES = ROOT / "examples"


def test_the_smallest_store(folder):
    printed = run_once(folder, "--", sys.executable, EXAMPLES / "smallest-store/python/store.py")
    assert "Node(id='cart:c1', version=4, labels=('Cart',)" in printed.stdout
    assert "EdgeTombstone(id='has:c1:kettle', version=4" in printed.stdout


def test_the_demos_store_prints_and_answers_from_the_checkout(folder, capfd):
    python = ROOT / "build/bin/graphsink-python"
    with sidecar(folder, "--", python, EXAMPLES / "demo/store.py") as sink, Client(sink) as client:
        assert len(client.neighbors("cart:c1").edges) == 3
        assert "EdgeTombstone has:c1:kettle v4\n" in capfd.readouterr().out


def test_the_fastapi_service_answers_from_its_graph(folder):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        store = f"unix:{folder}/store.sock"
        uvicorn = (sys.executable, "-m", "uvicorn", "--app-dir", EXAMPLES / "fastapi", "app:app")
        with running(
            *uvicorn,
            f"--fd={listener.fileno()}",
            pass_fds=[listener.fileno()],
            env={**os.environ, "GRAPHSINK_STORE": store},
        ):
            run_once(folder, "--store", store)

            def get(path):
                web = http.client.HTTPConnection(*listener.getsockname(), timeout=PATIENCE)
                with contextlib.closing(web):
                    web.request("GET", path)
                    response = web.getresponse()
                    return response.status, json.load(response)

            contents = {"product:mug": {"quantity": 4}, "product:teapot": {"quantity": 1}}
            assert get("/carts/c1") == (200, {"open": False, "lines": 2, "contents": contents})
            assert get("/products")[1]["product:mug"]["price"] == 7.25
            assert get("/carts/c9")[0] == 404
    assert not (folder / "store.sock").exists()


def sqlite_store(folder):
    return ("--", sys.executable, EXAMPLES / "sqlite/store.py", folder / "graph.db")


def test_the_sqlite_store_conforms_and_is_durable(folder):
    report = graphsink("conformance", "--durable", *sqlite_store(folder)).stdout
    assert "0 failed, 0 not run" in report


def test_the_sqlite_store_resumes_and_is_refilled_after_a_wipe(folder):
    file = folder / "deltas.jsonl"
    file.write_bytes(SHOP.read_bytes())

    def run():
        return run_once(folder, *sqlite_store(folder), file=file).stderr

    assert "done: 15 applied, 1 stale" in run()
    with file.open("ab") as end:
        end.write(deltas.node("cart:c3", 1).value + b"\n")
    assert "done: 1 applied, 0 stale" in run()
    with contextlib.closing(sqlite3.connect(folder / "graph.db")) as db:
        assert db.execute("SELECT position FROM checkpoints").fetchall() == [(17,)]
    for path in folder.glob("graph.db*"):
        path.unlink()
    assert "done: 16 applied, 1 stale" in run()


def test_each_snippet_of_the_readme_runs_or_is_from_an_example(folder):
    snippets = re.findall(r"```python\n(.*?)```", (SDK / "README.md").read_text("utf-8"), re.DOTALL)
    examples = [path.read_text("utf-8") for path in EXAMPLES.glob("**/*.py")]
    own = [snippet for snippet in snippets if not any(snippet in text for text in examples)]
    assert 0 < len(own) < len(snippets)
    with sidecar(folder, "--push") as sink:
        for snippet in own:
            environment = {**os.environ, "GRAPHSINK_ADDRESS": sink}
            subprocess.run(
                [sys.executable, "-c", snippet], env=environment, check=True, timeout=PATIENCE
            )
