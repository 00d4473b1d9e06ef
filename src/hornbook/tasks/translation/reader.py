"""Reading pairs of a sentence and its translation."""

from collections.abc import Mapping
from typing import Any

from hornbook.data.folders import entries, unwrapped
from hornbook.data.language.dialogues import holds_dialogues
from hornbook.data.translation.pairs import Direction, Pairs, pair_parts, read_pairs
from hornbook.data.translation.sample_pairs import sample_pairs
from hornbook.files import as_path
from hornbook.i18n import tr_noop
from hornbook.tasks.common.reader import Reader
from hornbook.tasks.translation.settings import TranslationSettings
from hornbook.tasks.translation.splitting import PairSplitter


class PairReader(Reader[Pairs, TranslationSettings]):
    """The settings `source` and `target` say which way round the pairs are read."""

    @classmethod
    def accepts(cls, source: object, given: Mapping[str, Any]) -> bool:
        return "source" in given or "target" in given or not holds_dialogues(source, given.get("encoding"))

    def sample(self) -> Pairs:
        return sample_pairs(Direction(self.settings.source, self.settings.target))

    def sample_text(self) -> str:
        return " ".join(self.sample().sources)

    def read(self, source: object, encoding: str | None) -> Pairs:
        direction = Direction(self.settings.source, self.settings.target, strict=False)
        return read_pairs(source, direction, encoding, part="val")

    @property
    def splitter(self) -> PairSplitter:
        return PairSplitter(self.settings, self.setup.seed)

    def read_parts(self, source: object, val: object, encoding: str | None) -> tuple[Pairs, Pairs | None]:
        source = unwrapped(source)
        direction = Direction(self.settings.source, self.settings.target)
        train = self.sample() if source is None else read_pairs(source, direction, encoding, part="train")
        if parts := pair_parts(source):
            used = parts["train"]
            if val is None and "val" in parts:
                val = source
                used = used + parts["val"]
            for entry in entries(as_path(str(source))):
                if entry not in used:
                    train.notes.skip(entry.name, tr_noop("not the training or the validation set"))
        if val is None:
            return train, None
        return train, read_pairs(val, Direction(*train.sides, strict=False), encoding, part="val")
