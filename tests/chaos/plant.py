"""Builds a sidecar with a deliberate bug, from a scratch copy of the checkout."""

import contextlib
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness.paths import BUILD, ROOT

PATCHES = {patch.stem: patch for patch in sorted(Path(__file__).parent.glob("plants/*.patch"))}
# The patches have no context, so that only a change to their own lines outdates them.
APPLY = ["git", "-C", str(ROOT), "apply", "--unidiff-zero"]


@contextlib.contextmanager
def planted_sidecar(name: str) -> Iterator[Path]:
    listing = ["git", "-C", str(ROOT), "ls-files", "-z", "-co", "--exclude-standard"]
    files = subprocess.check_output(listing, text=True).split("\0")
    with tempfile.TemporaryDirectory(prefix="plant-", dir=BUILD) as folder:
        copy = Path(folder)
        for file in filter(lambda file: (ROOT / file).is_file(), files):
            (copy / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / file, copy / file)
        subprocess.run([*APPLY, f"--directory={copy.relative_to(ROOT)}", PATCHES[name]], check=True)
        # ccache has all that the patch leaves alone.
        subprocess.run([copy / "dev", "build", "graphsink"], check=True)
        yield copy / "build" / "bin" / "graphsink"
