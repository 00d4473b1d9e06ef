"""Mutation testing: with a paper's idea removed from a copy of the source, the test of that idea fails."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

IDEAS = runpy.run_path(str(Path(__file__).parent.parent / "ideas" / "test_ideas.py"))
ROOT = IDEAS["ROOT"]


@pytest.mark.parametrize("removal", IDEAS["REMOVALS"], ids=IDEAS["name_of"])
def test_a_test_fails_without_the_idea(removal, tmp_path):
    package = shutil.copytree(ROOT / "src" / "hornbook", tmp_path / "hornbook", ignore=shutil.ignore_patterns("*.nb?"))
    module = package / removal["file"]
    module.write_text(module.read_text("utf-8").replace(removal["old"], removal["new"]), "utf-8")
    command = [sys.executable, "-m", "pytest", "-x", "--tb=line", "-p", "no:cacheprovider", removal["test"]]
    command += ["-m", ""]  # the test may be marked as slow
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "COLUMNS": "500"}
    finished = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert finished.returncode == pytest.ExitCode.TESTS_FAILED, finished.stdout
    # A removal that merely breaks the code proves nothing: it must be an assertion that fails.
    assert any(word in finished.stdout for word in ("assert", "AssertionError", "DID NOT RAISE")), finished.stdout
