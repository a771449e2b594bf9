"""The tarball that scripts/package.sh makes, unpacked outside the checkout."""

import atexit
import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness.paths import ROOT
from integration.support.programs import GRAPHSINK


@functools.cache
def tarball() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="gs-package-"))
    atexit.register(shutil.rmtree, folder)
    folder.chmod(0o755)
    variables = {**os.environ, "GRAPHSINK_TEST_BINARY": str(GRAPHSINK)}
    printed = subprocess.check_output([ROOT / "scripts/package.sh", folder], env=variables)
    return Path(os.fsdecode(printed.strip()))


@functools.cache
def unpacked() -> Path:
    """The folder that has bin/ and lib/. Tests share it, and so must not change it."""
    folder = tarball().with_name("any folder")
    shutil.unpack_archive(tarball(), folder, filter="tar")
    return folder / "graphsink"
