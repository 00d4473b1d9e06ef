"""The verb `cache`."""

from typing import Any

from hornbook.data import cache as stored
from hornbook.i18n import tr


def cache(*, clear: bool = False) -> dict[str, Any]:
    """The cache's `path`, its `files` and `bytes`, and the same for each of its `kinds`.

    Args:
        clear: Whether to delete Hornbook's files first. `freed` then gives their bytes. No other file is ever touched.
    """
    stored.tidy()
    before = _contents()
    if not clear:
        return before
    for kind in stored.KINDS:
        stored.clear(kind)
    after = _contents()
    return after | {"freed": before["bytes"] - after["bytes"]}


def _contents() -> dict[str, Any]:
    kinds: list[dict[str, Any]] = []
    for name, holds in stored.KINDS.items():
        sizes = [file.stat().st_size for file in stored.entries(name)]
        kinds.append({"name": name, "holds": tr(holds), "files": len(sizes), "bytes": sum(sizes)})
    totals = {measure: sum(kind[measure] for kind in kinds) for measure in ("files", "bytes")}
    return {"path": str(stored.cache_folder().absolute()), **totals, "kinds": kinds}
