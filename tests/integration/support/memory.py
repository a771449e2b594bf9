"""A cap that the kernel enforces: an allocation past it fails, and the program with it."""

import resource
import subprocess

import psutil

from integration.support.programs import Result
from integration.support.rig import Rig
from integration.support.sidecar import Sidecar
from integration.support.waiting import DEADLINE_SECONDS

MIB = 1 << 20
# It counts what is reserved, which for a large record is about twice what is used.
CAP_BYTES = 384 * MIB
# At the usual 8 MiB, threads would use up the cap with memory that they never touch.
_STACK_BYTES = MIB // 2


def capped_sidecar(rig: Rig, *arguments: object) -> Sidecar:
    # A process takes the size of its threads' stacks from the limit that it starts with.
    usual = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (_STACK_BYTES, usual[1]))
    try:
        sidecar = rig.sidecar(*arguments)
    finally:
        resource.setrlimit(resource.RLIMIT_STACK, usual)
    process = psutil.Process(sidecar.pid)
    process.rlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
    process.rlimit(resource.RLIMIT_CORE, (0, 0))
    sidecar.wait_until(sidecar.status)
    return sidecar


def run_capped(*command: object) -> Result:
    limits = [f"--data={CAP_BYTES}", f"--stack={_STACK_BYTES}", "--core=0"]
    return subprocess.run(
        ["prlimit", *limits, *map(str, command)],
        capture_output=True,
        encoding="utf-8",
        timeout=DEADLINE_SECONDS,
    )
