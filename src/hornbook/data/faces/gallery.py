"""The people who are enrolled: a JSON file of their embeddings, which only its owner may read. It holds no pictures."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

import filelock
import numpy as np

from hornbook.errors import HornbookError
from hornbook.files import reading_saved, replacing

FORMAT = 1
_SAME_PHOTO = 0.9999  # the cosine between two embeddings


@dataclass
class Gallery:
    run: str
    """Where the model that made it was."""
    fingerprint: str
    """Of that model's weights. Another model's embeddings mean nothing beside these."""
    people: dict[str, list[list[float]]] = field(default_factory=dict)
    format: int = FORMAT

    @classmethod
    def read(cls, path: Path) -> "Gallery":
        if not path.is_file():
            raise HornbookError(f"There is no gallery at {path}. Add people with: hornbook face enrol RUN NAME PHOTO")
        with reading_saved(path):
            fields = json.loads(path.read_bytes())
            if fields["format"] > FORMAT:
                raise HornbookError(f"{path} is from a later Hornbook. Upgrade to open it.")
            for rows in map(np.array, fields["people"].values()):
                if rows.ndim != 2 or not rows.size or rows.dtype.kind not in "if" or not np.isfinite(rows).all():
                    raise ValueError("an embedding is not a row of numbers")
            return cls(**fields)

    @classmethod
    @contextmanager
    def changing(cls, path: Path, new: "Gallery | None" = None) -> Iterator["Gallery"]:
        """The gallery at `path`, or else `new`. It is written back whole, and no other command changes it meanwhile."""
        if new is None:
            cls.read(path)  # or a mistyped path would be left with a lock file
        path = path.resolve()  # or a link would be replaced, and the file behind it would keep those forgotten
        with filelock.FileLock(path.with_name(f".{path.name}.lock")):
            gallery = new if new and not path.exists() else cls.read(path)
            yield gallery
            with replacing(path, private=True) as partial:
                partial.write_text(json.dumps(asdict(gallery), ensure_ascii=False), "utf-8", "backslashreplace")

    def add(self, person: str, embeddings: list[list[float]]) -> None:
        """A photo that they already have is not added again."""
        known = self.people.setdefault(person, [])
        every = np.array([*known, *embeddings])
        for number in range(len(known), len(every)):
            if (every[:number] @ every[number] < _SAME_PHOTO).all():
                known.append(every[number].tolist())

    def check_made_by(self, fingerprint: str, path: Path) -> None:
        if fingerprint != self.fingerprint:
            raise HornbookError(
                f"{path} was made by another model ({self.run}, as it then was). "
                "Use that model, or enrol everyone again in a new --gallery."
            )
