"""Runs an example as its README says to."""

import os
import subprocess

from harness.paths import ROOT
from integration.support.programs import GRAPHSINK

# It starts servers of its own.
_TIMEOUT_SECONDS = 400


def run_example(name: str, temporary_folder: os.PathLike[str]) -> str:
    """Returns what it printed, once it has succeeded and cleaned up."""
    variables = {"GRAPHSINK_TEST_BINARY": str(GRAPHSINK), "TMPDIR": os.fspath(temporary_folder)}
    # Whatever it left running would keep these pipes open. On a timeout, SIGTERM lets it clean up.
    result = subprocess.run(
        ["timeout", str(_TIMEOUT_SECONDS), ROOT / "examples" / name / "run"],
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
        timeout=2 * _TIMEOUT_SECONDS,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert not any(os.scandir(temporary_folder))
    return result.stdout
