"""The course guide as Jupyter notebooks, one for each chapter and language. Usage: python docs/notebooks.py FOLDER"""

import argparse
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

COURSE = Path(__file__).parent / "course"
GUIDES = {"en": COURSE / "guide.md", "zh": COURSE / "guide.zh.md"}

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
_SETUP = 'import os\n\nimport hornbook\n\nos.environ["LANGUAGE"] = "{language}"'
_NOTES = {
    "en": "An exercise keeps its answer folded. Change its `seed` for fresh numbers.",
    "zh": "本笔记本由语言模型译自英文。练习的答案是折叠起来的；改变 `seed` 就能换一组数。",
}


def notebooks() -> dict[str, nbformat.NotebookNode]:
    """Every notebook, by the name of its file."""
    return {
        file_name(number, language): _notebook(chapter, language)
        for language, guide in GUIDES.items()
        for number, chapter in enumerate(re.split(r"(?m)^## ", guide.read_text("utf-8"))[1:], 1)
    }


def file_name(chapter: int | str, language: str) -> str:
    """The name of a chapter's notebook."""
    return f"chapter-{chapter}.{language}.ipynb"


def _notebook(chapter: str, language: str) -> nbformat.NotebookNode:
    title, _, body = chapter.partition("\n")
    opening = [new_markdown_cell(f"# {title}\n\n{_NOTES[language]}"), new_code_cell(_SETUP.format(language=language))]
    return new_notebook(cells=[*opening, *_cells(body)], metadata={"kernelspec": _KERNEL})


def _cells(body: str) -> Iterator[nbformat.NotebookNode]:
    """The prose and the comments become text, and each command becomes a cell of code."""
    for prose, block in re.findall(r"(?s)(.+?)(?:```sh\n(.*?)```|\Z)", body):
        if prose.strip():
            yield new_markdown_cell(re.sub(r"(?m)^### ", "## ", prose.strip()))
        for line in block.splitlines():
            yield new_markdown_cell(line.removeprefix("# ")) if line.startswith("# ") else new_code_cell(_code(line))


def _code(command: str) -> str:
    """A lesson or a comparison becomes a call, so that Jupyter displays its page. The rest go to the shell."""
    _, verb, *words = shlex.split(command)
    if verb not in ("show", "compare"):
        return f"!{command}"
    parser = argparse.ArgumentParser(argument_default=argparse.SUPPRESS)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--set", action="append")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--seed", type=int)
    parser.add_argument("--quiz", action="store_true")
    options = vars(parser.parse_args(words))
    names = options.pop("names")
    options |= dict(setting.split("=", 1) for setting in options.pop("set", ()))
    arguments = [*map(repr, names), *(f"{name}={value!r}" for name, value in options.items())]
    return f"hornbook.{verb}({', '.join(arguments)})"


def write(folder: Path) -> None:
    """Write every notebook into the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, notebook in notebooks().items():
        nbformat.write(notebook, folder / name)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
