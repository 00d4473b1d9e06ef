"""Reading what word vectors are trained and scored on: running text, and for scoring alone, benchmarks."""

from typing import Any

from hornbook.data.language.corpus import Corpus, read_corpus, sample_corpus
from hornbook.data.notes import Notes
from hornbook.data.vectors.benchmarks import WordBenchmark, read_benchmark
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.common.reader import Reader
from hornbook.tasks.common.splitting import Overlap, Splitter
from hornbook.tasks.language.splitting import CorpusSplitter
from hornbook.tasks.vectors.settings import Word2VecSettings

TextOrBenchmark = Corpus | WordBenchmark

_SHORTEST_SPLIT = 2000  # bytes


class Word2VecSplitter(CorpusSplitter):
    """It holds nothing out of a very short text, all of whose words should get a vector."""

    def hold_out(self, data: Corpus) -> tuple[Corpus, Corpus]:
        if len(data.utf8) >= _SHORTEST_SPLIT:
            return super().hold_out(data)
        return data, Corpus(data.utf8, Notes([tr("The text is too short to hold any out, so it is scored on itself.")]))

    def overlap(self, train: Corpus, val: TextOrBenchmark) -> Overlap[Corpus] | None:
        return None if isinstance(val, WordBenchmark) else super().overlap(train, val)


class Word2VecReader(Reader[TextOrBenchmark, Word2VecSettings]):
    """It tells a benchmark from running text by the content."""

    def sample(self) -> Corpus:
        return sample_corpus()

    def sample_text(self) -> str:
        return "".join(self.sample().chunks())

    def read(self, source: object, encoding: str | None) -> TextOrBenchmark:
        return read_benchmark(source, encoding) or read_corpus(source, encoding)

    @property
    def splitter(self) -> Splitter[Any]:
        return Word2VecSplitter(self.settings, self.setup.seed)

    def read_parts(
        self, source: object, val: object, encoding: str | None
    ) -> tuple[TextOrBenchmark, TextOrBenchmark | None]:
        parts = super().read_parts(source, val, encoding)
        for given, part in zip((source, val), parts, strict=True):
            if isinstance(part, WordBenchmark):
                raise HornbookError(
                    tr("{given} is a test of word vectors. Train on running text, then evaluate on this.", given=given)
                )
        return parts
