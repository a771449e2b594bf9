"""Gathers the licences of what the tarball bundles, and fails if one is missing."""

import json
import re
import shutil
import subprocess
import tomllib
import zipfile
from collections.abc import Iterable
from pathlib import Path

# These are compiled into the sidecar, so no library names them.
HEADER_ONLY = {"cli11", "cpp-httplib"}

_LICENSE_NAME = re.compile(r"licen[cs]e|notice|copying|patents", re.IGNORECASE)


class LicenseError(RuntimeError):
    pass


class Licenses:
    """A folder with a folder for each component."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add_conda(self, prefix: Path, libraries: Iterable[Path]) -> None:
        bundled = {str(library.relative_to(prefix.resolve())) for library in libraries}
        for record in prefix.glob("conda-meta/*.json"):
            package = json.loads(record.read_text())
            if package["name"] not in HEADER_ONLY and bundled.isdisjoint(package["files"]):
                continue
            # Most are left in the installer's cache, and GCC's are installed.
            cached = Path(package["link"]["source"], "info/licenses")
            texts = {str(f.relative_to(cached)): f for f in cached.rglob("*") if f.is_file()}
            for file in package["files"]:
                if file.startswith("share/licenses/"):
                    texts[Path(file).name] = prefix / file
            if not texts:
                raise LicenseError(f"{cached} is gone; remove {prefix} and build again")
            self._add(f"sidecar/{package['name']}-{package['version']}", texts)

    def add_go(self, module: Path) -> None:
        def go(*arguments: str) -> str:
            return subprocess.check_output(["go", "-C", module, *arguments], text=True).strip()

        # Our own modules are the main one and those that it replaces.
        theirs = "{{with .Module}}{{if not (or .Main .Replace)}}%s{{end}}{{end}}"
        listed = go("list", "-deps", "-f", theirs % "{{.Path}}@{{.Version}} {{.Dir}}", ".")
        for line in {*listed.splitlines(), f"{go('env', 'GOVERSION')} {go('env', 'GOROOT')}"}:
            name, folder = line.split(" ", 1)
            files = [file for file in Path(folder).iterdir() if file.is_file()]
            texts = {file.name: file for file in files if _LICENSE_NAME.match(file.name)}
            if not texts:
                raise LicenseError(f"{name} has no licence in {folder}")
            self._add(f"go/{name}", texts)

    def add_jars(self, jars: Path, kept: Path) -> None:
        """`kept` has the licences of the jars that do not carry their own."""
        index = tomllib.loads((kept / "index.toml").read_text())
        for jar in jars.glob("*.jar"):
            if jar.name.startswith("graphsink"):
                continue
            component = f"postgres/{jar.stem}"
            texts = [text for text, starts in index.items() if jar.name.startswith(tuple(starts))]
            self._add(component, {Path(text).name: kept / text for text in texts})
            with zipfile.ZipFile(jar) as archive:
                carried = [
                    name
                    for name in archive.namelist()
                    if _LICENSE_NAME.search(name) and not name.endswith((".class", "/"))
                ]
                archive.extractall(self._folder / component, carried)
            if not texts and not carried:
                raise LicenseError(f"{jar.name} carries no licence; add it to {kept}/index.toml")

    def _add(self, component: str, texts: dict[str, Path]) -> None:
        for name, text in texts.items():
            target = self._folder / component / name
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(text, target)
