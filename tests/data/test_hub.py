"""Fetching models. The hub is a server on this machine, which stalls, refuses and cuts."""

import json
import random
import socket
import threading
from pathlib import Path

import huggingface_hub
import pytest
from local_hub import COMMIT, refusing, serving, use_as_hub

import hornbook
from hornbook import activity
from hornbook.data import download
from hornbook.data.hub_cache import is_cached, locate
from hornbook.errors import HornbookError
from hornbook.shell import setting_of

NAME = "someone/model"
WEIGHTS = random.Random(0).randbytes(3000)
TIMM = {"config.json": b'{"architecture": "resnet18"}', "model.safetensors": WEIGHTS}
TEXT = TIMM | {"config.json": b'{"model_type": "gpt2"}', "tokenizer.json": b"{}", "tokenizer_config.json": b"{}"}
OLD_BERT = {"config.json": b'{"model_type": "bert"}', "vocab.txt": b"[PAD]", "pytorch_model.bin": WEIGHTS}
SHORT = 0.25  # seconds of patience


@pytest.fixture
def point_at(monkeypatch, tmp_path):
    return lambda url, patience=5: use_as_hub(url, monkeypatch, tmp_path, patience)


@pytest.fixture(autouse=True)
def hub(point_at):
    with serving() as server:
        server.files = dict(TEXT)
        point_at(server.url)
        yield server


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def failure():
    with pytest.raises(HornbookError) as caught:
        locate(NAME)
    assert not is_cached(NAME)
    return str(caught.value)


def sharded(index, *shards):
    names = json.dumps({"weight_map": dict(enumerate(shards))}).encode()
    files = {name: content for name, content in TEXT.items() if name != "model.safetensors"}
    return files | {index: names} | dict.fromkeys(shards, WEIGHTS)


@pytest.mark.parametrize(
    "files",
    [
        TIMM,
        OLD_BERT | {"1_Pooling/config.json": b"{}"},
        sharded("model.safetensors.index.json", "model-1-of-2.safetensors", "model-2-of-2.safetensors"),
        sharded("pytorch_model.bin.index.json", "pytorch_model-1-of-1.bin"),
    ],
)
def test_a_model_is_fetched_without_a_listing_and_then_needs_no_network(hub, files):
    hub.files = files | {"modeling.py": b"raise SystemExit"}
    assert contents(locate(NAME)) == files
    hub.asked.clear()
    assert is_cached(NAME)
    assert contents(locate(NAME)) == files
    assert hub.asked == []


def test_the_hubs_own_library_finds_the_files_and_no_pickle_comes_beside_safetensors(hub):
    hub.files["pytorch_model.bin"] = WEIGHTS
    folder = locate(NAME)
    assert contents(folder) == TEXT
    assert Path(huggingface_hub.snapshot_download(NAME, local_files_only=True)).samefile(folder)
    (repository,) = huggingface_hub.scan_cache_dir().repos
    assert (repository.repo_id, repository.refs["main"].commit_hash) == (NAME, COMMIT)


@pytest.mark.parametrize("lost", TEXT)
def test_only_what_the_cache_lacks_is_fetched(hub, lost):
    for file in TEXT.keys() - {lost}:
        huggingface_hub.hf_hub_download(NAME, file)
    hub.asked.clear()
    assert contents(locate(NAME)) == TEXT
    assert [Path(path).name for method, path, _ in hub.asked if method == "GET"] == [lost]


def test_a_shard_may_not_lie_outside_the_folder_or_be_absent(hub):
    hub.files = sharded("model.safetensors.index.json", "../model.safetensors")
    assert "not a shard" in failure()
    hub.files = sharded("model.safetensors.index.json", "model-1-of-1.safetensors")
    del hub.files["model-1-of-1.safetensors"]
    next(Path("hub").rglob("*.index.json")).unlink()
    assert "lacks model-1-of-1.safetensors" in failure()
    hub.files = {"config.json": b"{}", "tf_model.h5": WEIGHTS}
    assert f"{NAME} has no weights" in failure()


@pytest.mark.parametrize("file", ["config.json", "vocab.txt", "model.safetensors"])
def test_a_silent_hub_is_named_with_the_cures(hub, point_at, file):
    point_at(hub.url, SHORT)
    hub.faults[file] = "silent"
    message = failure()
    assert f"{hub.host} does not answer" in message
    assert setting_of("HF_ENDPOINT", "https://MIRROR") in message
    assert "Give a folder" in message


def test_looking_up_a_name_is_limited_too(hub, point_at, monkeypatch):
    def look_up(*_, **__):
        hub.released.wait(60)
        raise TimeoutError

    point_at(hub.url, SHORT)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT", 600)
    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    assert "does not answer" in failure()


def test_a_refused_connection_and_a_bad_address(hub, point_at):
    with refusing() as url:
        point_at(url.replace("//", "//me:secret@"))
        assert f": {url.removeprefix('http://')} does not answer" in failure()
    point_at(hub.host)
    assert f"{hub.host} is not an address" in failure()


@pytest.mark.parametrize(
    ("file", "status", "headers", "expected"),
    [
        ("config.json", 401, {"X-Error-Code": "GatedRepo"}, "is gated"),
        ("model.safetensors", 403, {"X-Error-Code": "GatedRepo"}, "is gated"),
        ("config.json", 401, {"X-Error-Code": "RepoNotFound"}, "has no such model"),
        ("config.json", 404, {}, "has no such model"),
        ("config.json", 404, {"X-Error-Code": "EntryNotFound"}, "has no config.json"),
        ("config.json", 401, {"X-Error-Message": "Invalid credentials in Authorization header"}, "refuses your token"),
        ("config.json", 429, {"Retry-After": 300}, "too many requests"),
        ("config.json", 200, {"Content-Type": "text/html"}, "does not answer as a hub does"),
        ("tokenizer_config.json", 503, {}, "answers HTTP 503"),  # without it, a cased model would read lower case
    ],
)
def test_each_refusal_has_its_own_message(hub, file, status, headers, expected):
    hub.faults[f"/{file}"] = (status, headers)
    assert expected in failure()


def test_offline_mode_asks_nothing(hub, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert "HF_HUB_OFFLINE" in failure()
    assert hub.asked == []


@pytest.mark.parametrize(("cuts", "takes_ranges"), [([700, 1, 0, 900], True), ([-700], True), ([700, 900], False)])
def test_a_download_survives_cuts_and_stalls(hub, monkeypatch, cuts, takes_ranges):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DOWNLOAD_TIMEOUT", SHORT)
    monkeypatch.setattr(download, "_FIRST_GRACE", 20)  # for a busy machine
    monkeypatch.setattr(download, "_GRACE", 20)
    vars(hub).update(cuts=list(cuts), takes_ranges=takes_ranges)
    assert contents(locate(NAME)) == TEXT
    assert hub.sent == len(WEIGHTS) + (0 if takes_ranges else sum(cuts))


@pytest.mark.parametrize("kept", [WEIGHTS[:1000], WEIGHTS, bytes(1000)], ids=["part", "all", "damaged"])
def test_the_next_command_goes_on_from_the_last_byte(hub, monkeypatch, kept):
    monkeypatch.setattr(download, "_GRACE", 0)
    monkeypatch.setattr(download, "_PAUSE", 0)
    hub.cuts = [1000]
    assert "cut short" in failure()
    (part,) = Path("hub").rglob("*.incomplete")
    assert part.read_bytes() == WEIGHTS[:1000]
    part.write_bytes(kept)
    hub.sent = 0
    assert contents(locate(NAME)) == TEXT
    assert hub.sent == len(WEIGHTS) - len(kept) + (0 if WEIGHTS.startswith(kept) else len(WEIGHTS))


def test_the_storage_behind_the_hub_is_named_and_never_gets_the_token(hub, monkeypatch):
    with serving() as storage:
        hub.storage = storage.url
        storage.files = {"model.safetensors": WEIGHTS[:-1]}
        assert "wrong size" in failure()
        with monkeypatch.context() as patch:
            patch.setattr("huggingface_hub.constants.HF_HUB_DOWNLOAD_TIMEOUT", 2 * SHORT)
            storage.faults[""] = "silent"
            assert f"{storage.host} does not answer" in failure()
        vars(storage).update(faults={}, files=TEXT)
        assert contents(locate(NAME)) == TEXT
    assert not any("Authorization" in headers for *_, headers in storage.asked)
    assert all("hf_of_the_test" in headers["Authorization"] for *_, headers in hub.asked)


def test_a_download_shows_its_progress(hub, monkeypatch, capsys):
    shares = []
    show = download._Progress.show

    def watch(*arguments):
        show(*arguments)
        shares.append(activity.under_way()[-1].done)

    monkeypatch.setattr(download._Progress, "show", watch)
    monkeypatch.setattr(download, "_SECONDS_A_LINE", 0)
    hub.cuts = [1500]
    download.download(huggingface_hub.get_session(), f"{hub.url}/model.safetensors", Path("file"), "it", patience=1)
    assert shares == [0.5, 1]
    assert capsys.readouterr().err.count("MB of it\n") == 2


def test_two_at_once_share_one_download(hub):
    folders = []
    threads = [threading.Thread(target=lambda: folders.append(locate(NAME))) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert list(map(contents, folders)) == [TEXT, TEXT]
    assert hub.sent == len(WEIGHTS)


PREPROCESSING = {"input_size": [3, 8, 8], "mean": [0] * 3, "std": [1] * 3}
VIT = {"architecture": "vit_tiny_patch16_224", "num_classes": 2, "pretrained_cfg": PREPROCESSING}


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"model_type": "t5"}, "of the kind 't5'"),
        ({"model_type": "bert", "hidden_act": "relu"}, "hidden_act = relu"),
        ({"model_type": "gpt2", "tokenizer_class": "BertTokenizer"}, "tokenizer_class = BertTokenizer"),
        ({"model_type": "qwen2", "quantization_config": {"bits": 4}}, "quantization_config"),
        ({"model_type": "llama", "rope_scaling": {"type": "yarn"}}, "rope_type = yarn"),
        (
            VIT | {"model_args": {"depth": 1}},
            "model_args",
        ),
    ],
)
def test_a_model_that_cannot_be_loaded_is_refused_before_its_weights_are_fetched(hub, config, expected):
    hub.files["config.json"] = json.dumps(config).encode()
    with pytest.raises(HornbookError, match=f"^{NAME}.*{expected}"):
        hornbook.load(NAME)
    assert not any("model.safetensors" in path for _, path, _ in hub.asked)
