"""`doctor`. Every address that it asks is that of a server on this machine."""

import shutil
import subprocess
import sys
import threading
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
import torchvision
from local_hub import refusing, serving, use_as_hub

import hornbook
from hornbook.engine import nvidia
from hornbook.report.text import text_width
from hornbook.verbs import doctor_hosts


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    monkeypatch.setattr("hornbook.engine.speed.measured", lambda hardware: replace(hardware, measured_speed=0.2))
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: False)
    monkeypatch.setattr("hornbook.report.fonts.installed_font", lambda *_: SimpleNamespace(getname=lambda: ["Song"]))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=5e9))
    with serving() as started:
        use_as_hub(started.url, monkeypatch, tmp_path)
        monkeypatch.setenv("HORNBOOK_DATA", started.url)
        yield started


def problems():
    facts = hornbook.doctor()
    found = {each["name"]: f"{each['value']} {each['remedy']}" for each in facts["findings"] if each["remedy"]}
    assert facts["problems"] == len(found)
    return found


def test_a_sound_machine_has_no_problem(server, cli):
    facts = cli("doctor", "--json").json
    values = {finding["name"]: finding["value"] for finding in facts["findings"]}
    assert facts["problems"] == 0
    assert {"machine", "torch", "fonts", "extras", "cache", "hub_cache", "numba_cache"} < values.keys()
    assert torchvision.__version__ in values["torch"]
    assert "110 GFLOP/s" in values["device"]
    assert all(word in values["data_sets"] for word in (server.host, "titanic", "bccd", "cifar10"))
    assert [(method, "Authorization" in headers) for method, _, headers in server.asked] == [("HEAD", False)] * 2


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_values_and_the_remedies_stand_in_one_column(cli, monkeypatch, language):
    monkeypatch.setattr("hornbook.report.fonts.installed_font", lambda *_: None)
    lines = cli("doctor", "--lang", language).out.splitlines()
    starts = {text_width(line[: line.rindex("  ") + 2]) for line in lines[:-2]}
    assert len(starts) == 1
    (marked,) = (number for number, line in enumerate(lines) if line.startswith("!"))
    assert "fonts-noto-cjk" in lines[marked + 1]
    assert lines[marked].isascii() == (language == "en")


def test_hosts_that_fail_are_asked_at_once_and_have_their_remedies(server, monkeypatch):
    together = threading.Barrier(2, timeout=30)
    ask = doctor_hosts.ask
    monkeypatch.setattr(doctor_hosts, "ask", lambda url, seconds: (together.wait(), ask(url, 0.2)))
    server.faults[""] = "silent"
    with refusing() as url:
        monkeypatch.setenv("HORNBOOK_DATA", url)
        found = problems()
    assert found.keys() == {"hub", "data_sets"}
    assert f"{server.host} does not answer" in found["hub"]
    assert "HF_ENDPOINT" in found["hub"]
    assert "HORNBOOK_DATA" in found["data_sets"]


def test_offline_mode_and_a_folder_of_data_ask_nothing(server, monkeypatch):
    monkeypatch.setenv("HORNBOOK_DATA", "drive")
    assert "not a folder" in problems()["data_sets"]
    assert len(server.asked) == 1
    monkeypatch.setenv("HORNBOOK_DATA", server.url)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert problems() == {}
    assert len(server.asked) == 1


def test_caches_that_cannot_be_written_or_are_full(monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("HORNBOOK_CACHE", "file/cache")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2e8))
    found = problems()
    assert all(words in found["cache"] for words in ("cannot be written", "HORNBOOK_CACHE"))
    assert all(words in found["hub_cache"] for words in ("0.2 GB free", "HF_HUB_CACHE"))
    assert "NUMBA_CACHE_DIR" in found["numba_cache"]
    assert [path.name for path in Path().iterdir()] == ["file"]


def test_an_idle_card_a_faulty_device_and_rosetta(monkeypatch):
    monkeypatch.setattr(nvidia, "cards", lambda: [nvidia.Card("RTX 4060", "535.98")])
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr("hornbook.engine.hardware.fastest_device", lambda: torch.device("mps"))
    monkeypatch.setattr("hornbook.engine.device_check.check", lambda device: {"attention": ""})
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("platform.platform", lambda terse: "macOS")
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: SimpleNamespace(stdout=b"1\n"))
    found = problems()
    assert found.keys() == {"nvidia", "device_check", "rosetta"}
    assert all(words in found["nvidia"] for words in ("RTX 4060", "--torch-backend=auto"))
    assert "attention" in found["device_check"]


def test_a_lacking_extra_is_no_problem_and_a_broken_library_hides_no_other_check(monkeypatch):
    distributions = metadata.distributions
    monkeypatch.setattr(metadata, "distributions", lambda name: () if name == "chess" else distributions(name=name))
    monkeypatch.setitem(sys.modules, "psutil", None)
    findings = hornbook.doctor()["findings"]
    assert any('"chess>=' in finding["value"] for finding in findings if finding["name"] == "extras")
    assert [finding["name"] for finding in findings if finding["remedy"]] == ["installation"]
    assert findings[-1]["name"] == "data_sets"


@pytest.mark.parametrize(
    ("source", "words"),
    [("raise OSError('no c10.dll')", "OSError: no c10.dll"), ("import os; os._exit(7)", "status 7")],
)
def test_it_works_when_torch_cannot_be_imported(monkeypatch, source, words):
    Path("torch.py").write_text(source)
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
    monkeypatch.delitem(sys.modules, "torchvision")
    monkeypatch.setitem(sys.modules, "torch", None)
    found = problems()
    assert found.keys() == {"torch"}
    assert words in found["torch"]
