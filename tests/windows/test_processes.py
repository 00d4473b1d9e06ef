"""What needs a process of its own: shells, pipes, the locale, Ctrl-C, engines, servers and their workers."""

import asyncio
import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import requests

import hornbook
from hornbook import shell
from hornbook.engine.folder import RunFolder
from hornbook.engine.loop import Loop
from hornbook.studio.work import pool
from hornbook.verbs.sources import command_line
from hornbook.web.jobs import Job, Order

WORDS = ["$HOME", "%PATH%", "`n", 'say "so"', "他说“好”", "it's ‘so’", "@home", "k=1,5", "-a.b", "--", "a b\\", "a\\"]
WORDS += ["", "a&b|c>d^e!", "(1; 2)", "{x}", "#1", "two\nlines", "0x10", "1e3", "007", "{U+0024}"]
ECHO = "import json, sys; print(json.dumps(sys.argv[1:]))"


@pytest.mark.parametrize("program", ["cmd", "powershell", "pwsh"])
def test_a_shell_of_windows_hands_each_word_over(program, monkeypatch):
    """PowerShell 7 is also tried in the mode in which it passes arguments as 5.1 does."""
    is_imitation = program == "powershell" and os.name == "nt" and hasattr(ctypes.windll.ntdll, "wine_get_version")
    if is_imitation or not shutil.which(program):
        pytest.skip(f"needs {program}")
    monkeypatch.setattr(shell, "WINDOWS", True)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    Path("echo.py").write_text(ECHO, "utf-8")
    command = shell.joined(["python", "echo.py", *WORDS])
    Path("echo.ps1").write_text(f"{command}\n$PSNativeCommandArgumentPassing = 'Legacy'\n{command}", "utf-8-sig")
    line = (
        f'cmd /s /c "{command}"' if program == "cmd" else [program, "-NoProfile", "-ex", "Bypass", "-File", "echo.ps1"]
    )
    echoed = subprocess.run(line, input=b"", capture_output=True, check=True).stdout.splitlines()
    assert {tuple(map(shell.unescaped, json.loads(arguments))) for arguments in echoed} == {tuple(WORDS)}


def test_pipes_carry_utf8(started):
    Path("echo.pl").write_text("echo :- read(X), write(X), nl.", "utf-8")
    with started("query", "echo.pl", "echo") as process:
        assert process.communicate("'⊢ 花'.\r\n".encode())[0].startswith("⊢ 花\n".encode())


@pytest.mark.skipif(os.name != "nt", reason="other systems name their locale in a variable")
def test_the_language_is_that_of_windows(started):
    is_chinese = ctypes.windll.kernel32.GetUserDefaultLCID() & 0x3FF == 0x04
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("LANG", "LC_"))}
    with started("--help", environment=environment) as process:
        assert process.communicate()[0].decode().startswith("用法" if is_chinese else "Usage")


@pytest.mark.parametrize("name", ["SIGINT", "SIGBREAK" if os.name == "nt" else "SIGTERM"])
def test_an_interrupted_run_is_saved_and_its_printed_command_goes_on(name, cli, monkeypatch):
    step = Loop._step

    def interrupted(loop):
        step(loop)
        if loop.state.step == 3:
            signal.raise_signal(signal.Signals[name])

    monkeypatch.setattr(Loop, "_step", interrupted)
    stopped = cli("train", "q-learning", "--steps", 6, "--out", "值 $5")
    assert (stopped.status, RunFolder(Path("值 $5")).read_checkpoint()[1]["step"]) == (130, 3)
    _, *words = shell.split(stopped.err.partition("Go on with: ")[2].strip())
    assert cli(*map(shell.unescaped, words)).status == 0


@pytest.mark.parametrize(("game", "protocol"), [("chess", "uci"), ("go-5x5", "gtp")])
def test_an_engine_plays_through_pipes(game, protocol):
    match = hornbook.play(game, f'{protocol}:"{sys.executable}" -m hornbook serve {game} random', "random")
    assert len(match.games[0].moves) > 1


@pytest.fixture
def client():
    with requests.Session() as session:
        session.trust_env = False  # no proxy
        yield session


def test_a_run_is_served_and_its_port_is_not_taken_twice(started, client, cli):
    houses = {"面积": list(range(30)), "价格": list(range(0, 60, 2))}
    run = hornbook.train("ridge", houses, target="价格", out="岭", quiet=True)
    with started("serve", "岭", "--port", "0", "--json") as process:
        url = json.loads(process.stdout.readline() or process.stderr.read())["url"].rstrip("/")
        for sent in ({"json": {"inputs": [{"面积": 9}]}}, {"files": {"files": ("新.csv", "面积\r\n9\r\n".encode())}}):
            [row] = client.post(f"{url}/predict", **sent).json()["predictions"]
            assert row["prediction"] == pytest.approx(run.predict([{"面积": 9}])[0])
        error = cli("serve", "岭", "--port", url.rpartition(":")[2]).error
        assert ("Cannot listen" in error, "Unknown error" in error) == (True, False)


def test_the_studio_shows_its_pages(started, client):
    with started("studio", "--no-browser", "--port", "0", "--json") as process:
        url = json.loads(process.stdout.readline() or process.stderr.read())["url"]
        assert client.get(url).ok
        origin = url.partition("/?")[0]
        for page in ("learn/entropy", "train", "runs", "play", "play/edit/prove"):
            assert client.get(f"{origin}/{page}").ok, page


def test_a_worker_of_the_studio_answers_and_is_ended_at_its_limit():
    async def scenario():
        workers = pool.Pool(1, seconds=120)
        try:
            assert await workers.call(str.upper, "花\r\n\x1a") == "花\r\n\x1a"
            workers.seconds = 0.1
            with pytest.raises(hornbook.HornbookError, match="stopped at the limit"):
                await workers.call(time.sleep, 600)
        finally:
            await pool.stop_all()

    asyncio.run(scenario())


def wait_for(condition, job):
    while not condition():
        assert job.is_alive() or condition(), job.log()
        time.sleep(0.2)


def test_a_job_of_the_studio_stops_and_goes_on_inside_its_folder():
    Path("迷宫 100%.txt").write_text("S..X\n.#..\n...G\n", "utf-8")
    command = command_line(["train", "q-learning", "迷宫 100%.txt"], {"steps": 10**9, "out": "runs/迷宫 $"}, {})
    job = Job.start(Order("A job", command, "runs/迷宫 $", {}))
    try:
        wait_for(lambda: job.run().has_weights, job)
        job.stop()
        wait_for(lambda: job.state() == "stopped", job)
        assert "Go on with" in job.log()
        job.resume()
        wait_for(lambda: "Training" in job.log(), job)
    finally:
        job.kill()
    wait_for(lambda: not job.is_alive(), job)
    assert job.run().read_checkpoint()[1]["step"] >= 1


def test_a_job_writes_its_report_in_chinese():
    with hornbook.i18n.language("zh"):
        job = Job.start(Order("A job", command_line(["train", "pca"], {"out": "runs/一"}, {}), "runs/一", {}))
    wait_for(lambda: not job.is_alive(), job)
    assert job.state() == "finished", job.log()
    assert "主成分" in job.run().report.read_text("utf-8")
