"""Runs what a container would, as a process. Only addresses and paths are rewritten.

The base images' files and the RUN lines are left out. As root it also takes each user id.
"""

import dataclasses
import fnmatch
import importlib
import os
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from string import Template
from typing import Any

from harness import tools
from harness.paths import ROOT
from harness.ports import HOST
from integration.support.programs import Process
from integration.support.rig import Rig
from integration.support.tarball import tarball, unpacked

DOCKERFILE = ROOT / "deploy/Dockerfile"
IS_ROOT = os.geteuid() == 0

# The sidecar's defaults, spelled out so that they are rewritten.
_DEFAULTS = {"GRAPHSINK_LISTEN": f"{HOST}:7626", "GRAPHSINK_ADDRESS": f"{HOST}:7626"}


@dataclass
class Image:
    files: Path
    variables: dict[str, str]
    user: str = "0:0"
    entrypoint: Sequence[str] = ()
    command: Sequence[str] = ()


def build_images(rig: Rig) -> dict[str, Image]:
    """Each stage of the Dockerfile, as BuildKit's parser reads it."""
    sys.path.append(str(tools.python_package("dockerfile==3.4.0")))
    rig.folder.chmod(0o755)
    images: dict[str, Image] = {}
    for line in importlib.import_module("dockerfile").parse_file(str(DOCKERFILE)):
        if line.cmd == "FROM":
            base, _, name = line.value
            image = images[name] = _start_from(base, images, rig.path())
        else:
            _follow(line, image, images)
    return images


def _start_from(base: str, images: dict[str, Image], files: Path) -> Image:
    if parent := images.get(base):
        _copy(parent.files, files)
        return dataclasses.replace(parent, files=files, variables=dict(parent.variables))
    java = {"JAVA_HOME": os.environ["JAVA_HOME"]} if base.startswith("eclipse-temurin:") else {}
    return Image(files, {"PATH": "/usr/bin:/bin", **java})


def _follow(line: Any, image: Image, images: dict[str, Image]) -> None:
    match line.cmd, *line.flags, *line.value:
        case "ADD", pattern, "/":
            assert fnmatch.fnmatch(f"build/package/{tarball().name}", pattern)
            _copy(unpacked().parent, image.files)
        case "COPY", stage, source, target:
            origin = images[stage.removeprefix("--from=")]
            _copy(Path(f"{origin.files}{source}"), Path(f"{image.files}{target}"))
        case "ENV", name, value:
            image.variables[name] = Template(value).substitute(image.variables)
        case "USER", user:
            image.user = user
        case "ENTRYPOINT", *words if line.json:
            image.entrypoint = words
        case "CMD", *words if line.json:
            image.command = words
        case _:
            assert line.cmd == "RUN", f"cannot follow {line.original}"


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, copy_function=os.link, dirs_exist_ok=True)
    else:
        target.hardlink_to(source)


class Network:
    """Gives each host's port a port of its own on loopback."""

    def __init__(self, rig: Rig, hosts: Sequence[str]) -> None:
        self._rig = rig
        self._hosts = "|".join(map(re.escape, [*hosts, "0.0.0.0", HOST]))
        self.addresses: dict[str, str] = {}

    def address(self, host: str, port: int | str) -> str:
        if (key := f"{host}:{port}") not in self.addresses:
            self.addresses[key] = self._rig.port()
        return self.addresses[key]

    def rewrite(self, text: str, on_host: str) -> str:
        """What a host serves on its own loopback stays out of the others' reach."""

        def replace(found: re.Match[str]) -> str:
            host, separator, port = found.groups()
            host = {"0.0.0.0": on_host, HOST: f"inside {on_host}"}.get(host, host)
            return self.address(host, port).replace(":", separator)

        return re.sub(rf"\b({self._hosts})([:/])(\d+)\b", replace, text)


@dataclass
class Container:
    rig: Rig
    network: Network
    host: str
    image: Image
    variables: Mapping[str, str]
    mounts: Mapping[str, Path] = field(default_factory=dict)
    user: str = ""

    def rewrite(self, text: str) -> str:
        places = {"/opt/graphsink": self.image.files / "opt/graphsink", **self.mounts}
        for inside, outside in places.items():
            text = text.replace(inside, str(outside))
        return self.network.rewrite(text, self.host)

    def start(self, arguments: Sequence[str] | None = None) -> Process:
        return self.execute(*self.image.entrypoint, *(arguments or self.image.command))

    def execute(self, *command: str) -> Process:
        user, group = (self.user or self.image.user).split(":")
        assert int(user) != 0
        become = ["setpriv", f"--reuid={user}", f"--regid={group}", "--clear-groups"]
        variables = {**_DEFAULTS, **self.image.variables, **self.variables}
        words = [*(f"{name}={value}" for name, value in variables.items()), *command]
        temporary = f"TMPDIR={volume(self.rig, int(group))}"
        return self.rig.process(
            *(become if IS_ROOT else []), "env", "-i", temporary, *map(self.rewrite, words)
        )

    def output(self, *command: str) -> str:
        process = self.execute(*command)
        assert process.exit_status() == 0, process.describe()
        return process.output()


def volume(rig: Rig, group: int) -> Path:
    """An empty folder that the group may write to."""
    folder = rig.path()
    folder.mkdir()
    if IS_ROOT:
        os.chown(folder, 0, group)
    folder.chmod(0o2770)
    return folder
