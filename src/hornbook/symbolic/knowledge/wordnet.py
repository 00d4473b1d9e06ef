"""The nouns of WordNet, through nltk's reader. A sense goes by its usual name, such as `dog.n.01`."""

import io
import re
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from hornbook.errors import HornbookError, require
from hornbook.files import reading_saved

DEBIAN = Path("/usr/share/wordnet")

_SENSE = re.compile(r"(.+)\.n\.[0-9]+")


class WordNet:
    """A database in Princeton's format: the folder that holds `data.noun`, or the one above it if that is `dict`."""

    def __init__(self, folder: Path = DEBIAN) -> None:
        self._folder = folder / "dict" if (folder / "dict").is_dir() else folder
        if not (self._folder / "data.noun").is_file():
            raise HornbookError(
                f"{folder} holds no WordNet. Install Debian's wordnet-base, or name the folder with --wordnet-folder."
            )
        require("nltk", "wordnet")
        with reading_saved(self._folder):
            self._reader = _reader(self._folder.resolve())
        self._synsets: dict[str, Any] = {}
        self.senses, self.types = cache(self._senses), cache(self._types)

    def __contains__(self, sense: str) -> bool:
        """Whether this is the name of a sense, and not a word."""
        found = _SENSE.fullmatch(sense)
        return found is not None and sense in self.senses(found[1])

    def _senses(self, word: str) -> list[str]:
        """Of a noun in any form, the commonest first."""
        with reading_saved(self._folder):
            forms = (word.replace(" ", "_"), word.replace(" ", "-"), word.replace("-", "_"))
            return self._named([synset for form in dict.fromkeys(forms) for synset in self._reader.synsets(form, "n")])

    def words(self, sense: str) -> list[str]:
        return [name.replace("_", " ") for name in self._synsets[sense].lemma_names()]

    def gloss(self, sense: str) -> str:
        return self._synsets[sense].definition()

    def kinds(self, sense: str) -> list[str]:
        """What it is directly a kind or an instance of."""
        return self._related(sense, "hypernyms", "instance_hypernyms")

    def parts(self, sense: str) -> list[str]:
        return self._related(sense, "part_meronyms")

    def wholes(self, sense: str) -> list[str]:
        return self._related(sense, "part_holonyms")

    def _types(self, word: str) -> dict[str, int]:
        """Every sense of a word and all that they are kinds of, each with its number of steps away."""
        steps = dict.fromkeys(self.senses(word), 0)
        pending = list(steps)
        for sense in pending:
            for kind in self.kinds(sense):
                if kind not in steps:
                    steps[kind] = steps[sense] + 1
                    pending.append(kind)
        return steps

    def synonyms(self, word: str) -> set[str]:
        """In any part of speech."""
        with reading_saved(self._folder):
            return {name for synset in self._reader.synsets(word) for name in synset.lemma_names() if "_" not in name}

    def entries(self) -> Iterator[tuple[list[str], str]]:
        """The words and the definition of each sense."""
        with reading_saved(self._folder):
            senses = self._named(list(self._reader.all_synsets("n")))
        return ((self.words(sense), self.gloss(sense)) for sense in senses)

    def _related(self, sense: str, *relations: str) -> list[str]:
        with reading_saved(self._folder):
            return sorted(self._named([other for name in relations for other in getattr(self._synsets[sense], name)()]))

    def _named(self, synsets: list[Any]) -> list[str]:
        named = {synset.name(): synset for synset in synsets}
        self._synsets |= named
        return list(named)


def _reader(folder: Path) -> Any:
    import nltk
    from nltk.corpus.reader import WordNetCorpusReader

    class Reader(WordNetCorpusReader):
        def open(self, file: str) -> Any:
            """Debian leaves out the names of the lexicographers' files. Nothing here uses them, so numbers will do."""
            if file == "lexnames":
                return io.StringIO("".join(f"{number} {number} 0\n" for number in range(100)))
            return super().open(file)

        def map_wn(self, version: str = "wordnet") -> None:
            """The map to nltk's own copy serves only other languages, and would need that copy to be downloaded."""

    if str(folder) not in nltk.data.path:  # nltk reads only from the folders on its path
        nltk.data.path.append(str(folder))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The multilingual functions")
        return Reader(str(folder), None)
