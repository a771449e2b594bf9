"""Puts a program's last words into an error message."""

from pathlib import Path


def tail(log: Path, lines: int = 30) -> str:
    return "\n".join(log.read_text(errors="replace").splitlines()[-lines:])
