"""The short forms of `./dev chaos`."""

import re
import shutil
import subprocess
import sys

import pytest

from chaos.plant import APPLY, PATCHES
from chaos.soak import Soak


def chaos(*arguments):
    command = [sys.executable, "-m", "chaos", "--seeds", "1", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_nothing_is_lost_under_every_kind_of_fault():
    run = chaos("--rounds", "1")
    assert run.returncode == 0, run.stdout + run.stderr
    assert "\n64 faults\n" in run.stdout


def test_a_store_that_saves_its_checkpoint_first_is_caught():
    run = chaos("--plant", "checkpoint-first")
    assert run.returncode == 1
    assert re.search("FAILED: checkpoint-first: a .* is ahead of the data", run.stderr), run.stderr
    (logs,) = re.findall("Seed 1 failed. Its logs are in (.*)", run.stderr)
    shutil.rmtree(logs)


@pytest.mark.parametrize("name", PATCHES)
def test_the_planted_bug_still_fits_the_code(name):
    subprocess.run([*APPLY, "--check", PATCHES[name]], check=True)


def test_a_short_soak_upsets_and_samples_each_sidecar():
    soak = Soak(steps_between_upsets=1, pause_seconds=0.1)
    soak.run(seed=1, seconds=0)
    assert (soak.counts["store restarts"], soak.counts["rebalances"]) == (2, 2)
    assert {name: len(samples) for name, samples in soak.samples.items()} == {
        "built-in": 4,
        "shared": 4,
        "topic": 4,
    }
