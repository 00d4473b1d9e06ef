"""Fetching a model from the Hugging Face hub, or from the mirror that HF_ENDPOINT names, into the hub's own cache.

huggingface_hub gives the addresses, the token and the facts of each file. The bytes come by `download`, because that
library waits for minutes on a silent or busy server, deletes a download that has failed, and takes large files from Xet
servers, which no mirror covers. Files are asked for by name, since a mirror may serve them and not their list.
"""

import hashlib
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from pathlib import Path

import httpx2
from huggingface_hub import HfFileMetadata, constants, errors, get_hf_file_metadata, get_session, hf_hub_url
from huggingface_hub.file_download import repo_folder_name
from huggingface_hub.utils import WeakFileLock, build_hf_headers

from hornbook.activity import doing
from hornbook.data import download
from hornbook.data.hub import WEIGHTS, MissingWeights, shard_names
from hornbook.data.network import Call, NetworkFailure, host_of, reaching, using_proxies
from hornbook.errors import HornbookError
from hornbook.files import write
from hornbook.i18n import tr
from hornbook.shell import setting_of

_CHAT_FILES = ["generation_config.json", "special_tokens_map.json", "chat_template.jinja"]
_ENCODER_FILES = ["modules.json", "1_Pooling/config.json", "sentence_bert_config.json"]  # of a sentence encoder
_TOKENIZER_FILES = ["added_tokens.json", "tokenizer.json", "vocab.txt", "tokenizer_config.json"]
_SMALL_FILES = [*_CHAT_FILES, *_ENCODER_FILES, *_TOKENIZER_FILES]
"""No Python is ever fetched. The last file tells the cache that the others have come."""

_COMMIT = re.compile("[0-9a-f]{40}")
_SHA256 = re.compile("[0-9a-f]{64}")
_TRIES = 3  # of a question whose connection breaks


def fetch(name: str, open_model: Callable[[Path], object] | None) -> Path:
    """Download what the cache lacks of a model, and give its folder. `open_model` is as for `locate`."""
    if constants.HF_HUB_OFFLINE:
        raise HornbookError(
            tr(
                "{name} is not a folder here, and is not in the cache. "
                "To download it, unset HF_HUB_OFFLINE and TRANSFORMERS_OFFLINE.",
                name=name,
            )
        )
    try:
        with doing(tr("Asking {host} for {name}", host=host_of(constants.ENDPOINT), name=name)):
            snapshot = _Snapshot(name)
            with WeakFileLock(snapshot.lock_file):  # processes that want the same model take turns
                snapshot.fetch_small_files()
                if open_model:
                    snapshot.try_out(open_model)
                snapshot.fetch_weights()
    except NetworkFailure as failure:
        raise HornbookError(_explained(failure, name)) from failure
    return snapshot.folder


def mirror_advice() -> str:
    """The cures for a hub that cannot be reached. Whom to trust as a mirror is for the user to say."""
    return tr(
        "Give a folder that holds the model's files, or name a mirror of the hub that you trust: {command}",
        command=setting_of("HF_ENDPOINT", "https://MIRROR"),
    )


class _Snapshot:
    """The latest commit of a model, and its folder in the cache."""

    def __init__(self, name: str) -> None:
        self.name = name
        with using_proxies():
            get_session()
        # The user's longer timeouts are for a server that has been seen to answer.
        url = hf_hub_url(name, "config.json")
        with reaching(url):
            self.config = Call(partial(_describe, url, download.PATIENCE), download.PATIENCE).result()
        self.commit = self.config.commit_hash or ""
        if not _COMMIT.fullmatch(self.commit):  # as with the page of a network that wants a login
            raise NetworkFailure(tr("{host} does not answer as a hub does", host=host_of(url)))
        self.repository = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=name, repo_type="model"))
        self.folder = self.repository / "snapshots" / self.commit
        self.lock_file = self.repository.parent / ".locks" / self.repository.name / "hornbook.lock"

    def fetch_small_files(self) -> None:
        """The configuration and the tokenizer. The cache also notes which files the model does not have."""
        self._fetch("config.json", self.config)
        found = self._find(_SMALL_FILES)
        for file in _SMALL_FILES:
            if file in found:
                self._fetch(file, found[file])
            else:
                write(self.repository / ".no_exist" / self.commit / file, b"")

    def try_out(self, open_model: Callable[[Path], object]) -> None:
        """Refuse a model that could not be opened even with its weights."""
        try:
            with suppress(MissingWeights):
                open_model(self.folder)
        except HornbookError as error:
            raise HornbookError(str(error).replace(str(self.folder), self.name)) from error

    def fetch_weights(self) -> None:
        """In the first form that the model has. Only then does the cache take this commit for the model."""
        files = next(filter(None, (self._find([file]) for file in WEIGHTS)), None)
        if files is None:
            raise MissingWeights(self.name)
        ((first, facts),) = files.items()
        if first.endswith(".json"):
            self._fetch(first, facts)
            shards = shard_names(self.folder / first)
            files = self._find(shards)
            if absent := [shard for shard in shards if shard not in files]:
                raise NetworkFailure(tr("{host} lacks {file}", host=host_of(constants.ENDPOINT), file=absent[0]))
        megabytes = sum(facts.size or 0 for facts in files.values()) / 1e6
        values = {"name": self.name, "megabytes": megabytes, "host": host_of(constants.ENDPOINT)}
        print(tr("Downloading {name} ({megabytes:,.0f} MB) from {host}.", **values), file=sys.stderr, flush=True)
        for file, facts in files.items():
            self._fetch(file, facts)
        write(self.repository / "refs" / constants.DEFAULT_REVISION, self.commit)

    def _url(self, file: str) -> str:
        return hf_hub_url(self.name, file, revision=self.commit)

    def _find(self, files: Iterable[str]) -> dict[str, HfFileMetadata]:
        """The facts of those of the files that the model has. They are all asked for at once."""
        seconds = constants.HF_HUB_ETAG_TIMEOUT
        calls = {file: Call(partial(_describe, self._url(file), seconds), seconds) for file in files}
        found = {}
        for file, call in calls.items():
            try:
                with reaching(self._url(file)):
                    found[file] = call.result()
            except NetworkFailure as failure:
                if failure.status != HTTPStatus.NOT_FOUND:
                    raise
        return found

    def _fetch(self, file: str, facts: HfFileMetadata) -> None:
        """A file takes its place only when it is whole. Until then it grows where the next command will find it."""
        path = self.folder / file
        if path.exists():
            return
        key = hashlib.sha256(f"{self.commit}/{file}".encode()).hexdigest()[:32]
        part = self.repository / "blobs" / f"{key}.incomplete"
        part.parent.mkdir(parents=True, exist_ok=True)
        is_resumed = part.exists()
        self._download(file, part)
        if is_resumed and _has_other_checksum(part, facts):  # a crash may have damaged the first part
            part.unlink()
            self._download(file, part)
        if facts.size not in (None, part.stat().st_size):
            part.unlink()
            raise NetworkFailure(tr("{file} came with the wrong size", file=file))
        path.parent.mkdir(parents=True, exist_ok=True)
        part.replace(path)

    def _download(self, file: str, part: Path) -> None:
        patience = constants.HF_HUB_DOWNLOAD_TIMEOUT
        download.download(get_session(), self._url(file), part, f"{self.name}/{file}", build_hf_headers(), patience)


def _describe(url: str, seconds: float) -> HfFileMetadata:
    for _ in range(_TRIES - 1):
        with suppress(httpx2.NetworkError, httpx2.RemoteProtocolError):
            return get_hf_file_metadata(url, timeout=seconds)
    return get_hf_file_metadata(url, timeout=seconds)


def _has_other_checksum(path: Path, facts: HfFileMetadata) -> bool:
    """The hub tags a large file with its SHA-256."""
    if not _SHA256.fullmatch(facts.etag or ""):
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() != facts.etag


def _explained(failure: NetworkFailure, name: str) -> str:
    values = {"name": name, "host": host_of(constants.ENDPOINT)}
    if isinstance(failure.__cause__, errors.GatedRepoError):
        return tr(
            "{name} is gated: its owner decides who may download it. "
            "Ask for access on its page at {host}, then log in with: hf auth login",
            **values,
        )
    if isinstance(failure.__cause__, errors.EntryNotFoundError):
        return tr("{name} has no config.json, so it is not a kind of model that Hornbook opens.", name=name)
    is_of_config = failure.response is not None and failure.response.url.path.endswith("/config.json")
    is_absent = is_of_config and failure.status == HTTPStatus.NOT_FOUND
    if is_absent or isinstance(failure.__cause__, errors.RepositoryNotFoundError):
        return tr(
            "{name} is not a folder here, and {host} has no such model. "
            "Check the spelling. If the model is private, log in with: hf auth login",
            **values,
        )
    if failure.status == HTTPStatus.UNAUTHORIZED:
        return tr("{host} refuses your token for {name}. Unset HF_TOKEN, or log in again with: hf auth login", **values)
    if failure.status == HTTPStatus.TOO_MANY_REQUESTS:
        return tr(
            "{host} has had too many requests from your network, and will not send {name} now. "
            "Try again in five minutes. The limit is higher after you log in with: hf auth login",
            **values,
        )
    return tr(
        "{name} is not a folder here, and cannot be downloaded: {reason}. "
        "Another try goes on from where this one stopped. {advice}",
        name=name,
        reason=failure,
        advice=mirror_advice(),
    )
