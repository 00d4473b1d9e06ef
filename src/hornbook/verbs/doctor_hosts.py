"""The checks of `doctor` on what can be reached: the hub and the data sets' hosts, as they are configured."""

from collections.abc import Iterator
from functools import partial
from http import HTTPStatus

from huggingface_hub import constants, hf_hub_url

from hornbook.data import hub_client
from hornbook.data.images.published import TORCHVISION_NAMES, archives_of
from hornbook.data.named import download
from hornbook.data.named.listing import DATASETS
from hornbook.data.network import Call, NetworkFailure, ask, host_of
from hornbook.i18n import tr
from hornbook.verbs.findings import Finding

_PATIENCE = 5.0  # seconds, for all the hosts together
_MODEL = "timm/resnet18.a1_in1k"  # any would do: a server that says it lacks a file has answered too


def hosts(has_torchvision: bool) -> Iterator[Finding]:
    """Ask each host for the head of one file, all at once. No token is sent."""
    if constants.HF_HUB_OFFLINE:
        yield Finding("hub", tr("Hub"), tr("No host was asked, because HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE is set."))
        return
    folder = download.local_source()
    hub = _asking(hf_hub_url(_MODEL, "config.json"))
    served = {} if folder else _served(has_torchvision)
    calls = {url: _asking(url) for url in served}

    failure = hub.result()
    answers = tr("{host} answers", host=host_of(constants.ENDPOINT))
    yield Finding("hub", tr("Hub"), failure or answers, failure and hub_client.mirror_advice())
    if folder and folder.is_dir():
        yield Finding("data_sets", tr("Data sets"), tr("They are taken from {folder}", folder=folder))
    elif folder:
        value = tr("HORNBOOK_DATA names {folder}, which is not a folder", folder=folder)
        yield Finding("data_sets", tr("Data sets"), value, tr("Name a folder or a mirror in it, or unset it."))
    for url, call in calls.items():
        failure = call.result()
        value = tr(
            "{state} (for {names})",
            state=failure or tr("{host} answers", host=host_of(url)),
            names=", ".join(served[url]),
        )
        yield Finding("data_sets", tr("Data sets"), value, failure and download.mirror_advice())


def _served(has_torchvision: bool) -> dict[str, list[str]]:
    """One address on each host, with the names of the data sets that the host serves."""
    urls = {name: download.addresses(dataset)[0] for name, dataset in DATASETS.items() if dataset.repository}
    if has_torchvision:
        from torchvision import datasets

        for name, theirs in TORCHVISION_NAMES.items():
            urls[name] = download.mirrored(DATASETS[name], next(iter(archives_of(getattr(datasets, theirs)))))
    of_host = {host_of(url): url for url in urls.values()}
    return {url: [name for name in urls if host_of(urls[name]) == host] for host, url in of_host.items()}


def _asking(url: str) -> Call[str | None]:
    return Call(partial(_failure_of, url), float("inf"))  # `ask` has its own limit


def _failure_of(url: str) -> str | None:
    try:
        ask(url, _PATIENCE)
    except NetworkFailure as failure:
        return None if failure.status == HTTPStatus.NOT_FOUND else str(failure)
    return None
