"""Runs a store command through a short load, for the JVM to record what a start needs."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness.postgres import Postgres
from integration.support.deltas import history, lines
from integration.support.programs import GRAPHSINK

with Postgres() as postgres, tempfile.TemporaryDirectory() as folder:
    deltas = Path(folder, "deltas.jsonl")
    deltas.write_text(lines(history(200_000)))
    flags = ["--once", f"--file={deltas}", f"--listen=unix:{folder}/sink"]
    # The user's own variables must not lead this load into their database.
    clean = {k: v for k, v in os.environ.items() if not k.startswith(("POSTGRES_", "GRAPHSINK_"))}
    subprocess.run(
        [str(GRAPHSINK), "run", *flags, "--", *sys.argv[1:]],
        env={**clean, **postgres.variables()},
        check=True,
        timeout=300,
    )
