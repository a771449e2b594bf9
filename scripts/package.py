"""Builds the tarball. scripts/package.sh runs it with the toolchains on the PATH."""

import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from package_licenses import LicenseError, Licenses

# Not resolved: the toolchain knows the checkout by the name that ./dev was run under.
ROOT = Path(__file__).absolute().parents[1]
PREFIX = ROOT / ".toolchain/build"
# Where the images put the tarball.
HOME = "/opt/graphsink"
GLIBC = {"libc", "libdl", "libm", "libpthread", "libresolv", "librt"}

GO_MODULES = {"graphsink-neo4j": "databases/neo4j", "graphsink-nats": "bridges/nats"}
# Where each goes in the tarball, and where it is in the checkout.
FILES = {
    **{f"bin/{name}": f"build/bin/{name}" for name in GO_MODULES},
    "bin/graphsink-postgres": "deploy/graphsink-postgres.sh",
    "share/graphsink/postgres/lib": "build/postgres/lib",
    "share/graphsink/postgres/jvm.options": "build/postgres/jvm.options",
    "share/graphsink/proto/graphsink": "proto/graphsink",
    "share/graphsink/proto/item.proto": "bridges/nats/internal/items/item.proto",
    "share/graphsink/shop.jsonl": "examples/demo/shop.jsonl",
    "share/doc/graphsink/README.md": "README.md",
    "share/doc/graphsink/CHANGELOG.md": "CHANGELOG.md",
    "share/doc/graphsink/LICENSE": "LICENSE",
    "share/doc/graphsink/docs": "docs",
    "share/doc/graphsink/deploy/alerts.yml": "deploy/alerts.yml",
    "share/doc/graphsink/deploy/kubernetes": "deploy/kubernetes",
}


def run(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True).strip()


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target)
    else:
        shutil.copy(source, target)


def libraries_of(program: Path) -> dict[str, Path]:
    """The libraries that it loads beyond glibc, by the name that it asks for."""
    found = re.findall(r"^\s*(\S+) => (/.*) \(0x", run("ldd", program), re.MULTILINE)
    paths = {name: Path(path).resolve() for name, path in found if name.split(".")[0] not in GLIBC}
    for path in paths.values():
        if not path.is_relative_to(PREFIX.resolve()):
            sys.exit(f"package: {program} loads {path}, which is not from {PREFIX}")
    return paths


def relocate(file: Path, library_path: str) -> None:
    run("patchelf", "--force-rpath", "--set-rpath", library_path, file)
    # OpenSSL, SASL and Kerberos look for settings and plugins under the prefix. On another machine
    # anyone might own that path. Slashes keep the length, so that nothing in the file moves.
    prefix = os.fsencode(PREFIX)
    file.write_bytes(file.read_bytes().replace(prefix, HOME.encode().ljust(len(prefix), b"/")))


def add_sidecar(sidecar: Path, libraries: dict[str, Path], tree: Path) -> None:
    copy(sidecar, tree / "bin/graphsink")
    relocate(tree / "bin/graphsink", "$ORIGIN/../lib")
    strip = run("gcc", "-print-prog-name=strip")
    for name, path in libraries.items():
        copy(path, tree / "lib" / name)
        run(strip, "--strip-unneeded", tree / "lib" / name)
        relocate(tree / "lib" / name, "$ORIGIN")


def for_everyone(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    mode = 0o755 if entry.isdir() or entry.mode & 0o100 else 0o644
    return entry.replace(mode=mode, uid=0, gid=0, uname="root", gname="root", deep=False)


def package(sidecar: Path, folder: Path) -> Path:
    version = run(sidecar, "--version").split()[-1]
    tarball = folder / f"graphsink-{version}-linux-{platform.machine()}.tar.gz"
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as temporary:
        tree = Path(temporary, "graphsink")
        libraries = libraries_of(sidecar)
        add_sidecar(sidecar, libraries, tree)
        for target, source in FILES.items():
            copy(ROOT / source, tree / target)

        licenses = Licenses(tree / "share/doc/graphsink/licenses")
        licenses.add_conda(PREFIX, libraries.values())
        for module in GO_MODULES.values():
            licenses.add_go(ROOT / module)
        licenses.add_jars(tree / "share/graphsink/postgres/lib", ROOT / "deploy/jar-licenses")

        with tarfile.open(Path(temporary, tarball.name), "w:gz", compresslevel=4) as archive:
            archive.add(tree, tree.name, filter=for_everyone)
        # The Dockerfile takes whichever version is there.
        for older in folder.glob("graphsink-*-linux-*.tar.gz"):
            older.unlink()
        return Path(temporary, tarball.name).rename(tarball)


def main() -> None:
    sidecar, folder = map(Path, sys.argv[1:])
    for needed in (sidecar, *(ROOT / source for source in FILES.values())):
        if not needed.exists():
            sys.exit(f"package: {needed} is missing; run ./dev build first")
    try:
        print(package(sidecar, folder))
    except LicenseError as error:
        sys.exit(f"package: {error}")


if __name__ == "__main__":
    main()
