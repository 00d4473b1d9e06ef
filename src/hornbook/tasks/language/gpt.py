"""Language modelling by a GPT, which can also be read from and written as transformers' GPT-2."""

from collections.abc import Callable
from pathlib import Path

from hornbook.data.gpt2 import read_gpt2, write_gpt2
from hornbook.data.tokens import read_tokenizer
from hornbook.errors import HornbookError
from hornbook.tasks.language.neural import NeuralLanguageModelling


class GPTLanguageModelling(NeuralLanguageModelling):
    def adopt(self, path: Path) -> None:
        sizes, weights = read_gpt2(path)
        self.use_tokenizer(read_tokenizer(path / "tokenizer.json"))
        self.settings |= sizes | {"tokens": self.tokenizer.kind, "window": sizes["context"]}
        self.build()
        self.load_weights(weights)

    def opening(self, prompt: list[int]) -> list[int]:
        """A GPT is trained on windows that start anywhere, so it can read a prompt as it stands."""
        return prompt or [self.tokenizer.end]

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        return {"hf": self._export_hf}

    def _export_hf(self, folder: Path) -> None:
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise HornbookError(f"{folder} is taken. Name a new or empty folder with --out.")
        write_gpt2(folder, self.settings, self.weights(), self.tokenizer.to_json(), self.tokenizer.end)
