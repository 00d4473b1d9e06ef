"""What the studio does in processes of its own, and that confinement takes nothing from it."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from local_hub import serving
from recipes import RECIPES, case_of, options_of

import hornbook
from hornbook.catalogue.entry import FAMILIES
from hornbook.engine.folder import RunFolder
from hornbook.studio.train.plan import AUTO, Plan, System
from hornbook.tasks.common.kinds import KINDS
from hornbook.tasks.images.drawing import _font
from hornbook.verbs.watching import progress_page, samples, saved_history
from hornbook.web import jobs
from hornbook.web.confinement import confined
from hornbook.web.jobs import Job, Order

ONE_OF_EACH = {name.split(".")[2]: name for name in reversed(RECIPES)}
SMALL = "--set layers=1 --set width=16 --set window=16 --set batch_size=4 --set checks=50"


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_trains_and_predicts_while_confined(family, tmp_path):
    name = ONE_OF_EACH[family]
    options = options_of(name)
    options |= {"steps": 2} if "steps" in options else {}
    case = case_of(name)
    with confined(tmp_path):
        run = hornbook.train(**options)
        inputs = case["inputs"](run)
        assert len(hornbook.load(run.path).predict(inputs)) >= len(inputs)
    assert run.report.exists()


def test_the_systems_fonts_are_found_while_confined(tmp_path):
    with confined(tmp_path):
        font = _font.__wrapped__(12, False)
    assert font.getname() == _font.__wrapped__(12, False).getname()


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: f"{kind.model}.{kind.task}")
def test_each_built_in_sample_is_shown_as_its_kind(kind, tmp_path):
    with confined(tmp_path):
        found = hornbook.preview(model=kind.model, task=kind.task)
        assert kind.title in found.html()


def test_a_model_that_draws_shows_its_samples_and_leaves_no_file(tmp_path):
    with confined(tmp_path):
        folder = RunFolder(hornbook.train("vae", steps=2, size="tiny", quiet=True).path)
        (gallery,) = samples(folder)
    assert (len(gallery.pictures), gallery.width()) == (12, 96)
    assert [path.name for path in tmp_path.iterdir()] == ["runs"]


def test_a_model_is_downloaded_from_the_hub_while_confined(tmp_path):
    script = """
from pathlib import Path
from hornbook.data.hub_cache import locate
from hornbook.web.confinement import confined
with confined(Path("working")):
    assert (locate("a/b") / "model.safetensors").read_bytes() == b"weights"
"""
    with serving() as hub:
        hub.files = {"config.json": b"{}", "model.safetensors": b"weights"}
        variables = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        variables |= {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "hub")}
        variables |= {"HF_HUB_DISABLE_TELEMETRY": "1", "no_proxy": "127.0.0.1"}
        done = subprocess.run(
            [sys.executable, "-c", script], env=variables, capture_output=True, text=True, check=False
        )
    assert done.returncode == 0, done.stderr


def wait_for(condition, job):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline, job.log()
        time.sleep(0.05)


def test_a_job_outlives_its_server_and_resumes_exactly_after_a_stop_and_a_kill(book):
    Path("typer.py").write_text("raise SystemExit('a file of the working folder was run')")
    order = Order("A job", f"hornbook train gpt book.txt --steps 600 --out runs/a {SMALL}", "runs/a", {})
    server = f"from hornbook.web.jobs import Job, Order; Job.start({order!r})"
    subprocess.run([sys.executable, "-P", "-c", server], check=True)
    (job,) = jobs.jobs()
    wait_for(lambda: job.run().has_weights, job)
    assert job.state() == "running"
    job.stop()
    wait_for(lambda: job.state() == "stopped", job)
    assert 1 < job.run().read_checkpoint()[1]["step"] < 600
    page = progress_page(job.run(), saved_history(job.run()), samples(job.run()))
    assert "Learning curves" in page
    assert "What it writes now" in page

    job.resume()
    wait_for(lambda: job.progress().get("done"), job)
    job.kill()
    wait_for(lambda: job.state() == "stopped", job)
    job.resume()
    wait_for(lambda: not job.is_alive(), job)
    assert job.state() == "finished"
    settings = dict(word.split("=") for word in SMALL.split() if "=" in word)
    assert job.run().read_record().metrics == hornbook.train("gpt", book, steps=600, set=settings, quiet=True).metrics


@pytest.mark.parametrize("system", [each for each in System.every() if each.model == AUTO], ids=str)
def test_auto_has_the_settings_of_its_data_alone(system):
    assert "split" in system.settings() or "horizon" in system.settings()
    assert "lr" not in system.settings()


def test_auto_runs_as_a_job():
    Path("rows.csv").write_text("x,y\n" + "".join(f"{row * 7 % 41},{row * 7 % 41}.5\n" for row in range(41)))
    job = Job.start(Plan("rows.csv", System(AUTO, "regress", "tables"), "30s", settings={"target": "y"}).order())
    wait_for(lambda: not job.is_alive(), job)
    assert job.state() == "finished", job.log()
    assert job.run().read_record().auto


def test_a_job_is_confined_and_fails_in_plain_words(book, tmp_path, monkeypatch):
    (tmp_path / "working").mkdir()
    monkeypatch.chdir("working")
    Path("link.txt").symlink_to(book)
    job = Job.start(Order("A job", "hornbook train ngram link.txt --out runs/a", "runs/a", {}))
    wait_for(lambda: not job.is_alive(), job)
    assert job.state() == "failed"
    assert jobs.failure_in(job.log()) == "Cannot read link.txt: It is outside the working folder."
    assert not RunFolder(Path("runs/a")).exists
