"""What tests and benchmarks ask of every database that has a ready store."""

import shlex
from abc import abstractmethod
from pathlib import Path
from typing import Any, ClassVar

from harness.server import Server

PASSWORD = "local-password"


class DatabaseServer(Server):
    # The ready store's program.
    store: ClassVar[Path]

    @abstractmethod
    def variables(self, password: str = PASSWORD) -> dict[str, str]:
        """The environment that points the ready store at this server."""

    @abstractmethod
    def query(self, statement: str, /) -> list[tuple[Any, ...]]:
        """Runs and commits a statement in the database's own language."""

    @abstractmethod
    def reset(self) -> None:
        """Leaves the database as new: no data, no checkpoints and no schema."""

    def usage(self) -> str:
        settings = (f"{name}={shlex.quote(value)}" for name, value in self.variables().items())
        return f"export {' '.join(settings)}"
