"""MkDocs hooks that add what has no file in docs: the READMEs, the API reference, the sources and the notebooks."""

import re
import runpy
from pathlib import Path

import nbformat
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

DOCS = Path(__file__).parent
ROOT = DOCS.parent
SOURCE_LINK = re.compile(r"\]\(\.\./\.\./src/hornbook/([\w/]+)\.py\)")
CHAPTER_HEADING = re.compile(r"^## (\d+)\. .*", re.MULTILINE)
NOTEBOOKS = runpy.run_path(str(DOCS / "notebooks.py"))
DOWNLOAD = {"en": "Download this chapter as a Jupyter notebook", "zh": "下载本章的 Jupyter 笔记本"}


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add the generated pages."""
    pages = {"reference/api.md": _api_reference()}
    for name in ("README.md", "README.zh.md", "CHANGELOG.md", "LICENSE"):
        pages[name] = (ROOT / name).read_text("utf-8").replace("](docs/", "](")
    for module in SOURCE_LINK.findall((DOCS / "reference" / "catalogue.md").read_text("utf-8")):
        code = (ROOT / "src" / "hornbook" / f"{module}.py").read_text("utf-8")
        pages[f"source/{module}.md"] = f"---\nsearch:\n  boost: 0.3\n---\n# {module}.py\n\n````python\n{code}````\n"
    for name, notebook in NOTEBOOKS["notebooks"]().items():
        pages[f"course/notebooks/{name}"] = nbformat.writes(notebook)
    for name, content in pages.items():
        files.append(File.generated(config, name, content=content))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    """Point the catalogue's links at the pages of source, and offer each chapter of the guide as a notebook."""
    for language, guide in NOTEBOOKS["GUIDES"].items():
        if DOCS / page.file.src_uri == guide:
            return _with_downloads(markdown, language)
    return SOURCE_LINK.sub(r"](../source/\1.md)", markdown)


def _with_downloads(guide: str, language: str) -> str:
    def add_link(heading: re.Match[str]) -> str:
        name = NOTEBOOKS["file_name"](heading[1], language)
        return f'{heading[0]}\n\n<a href="notebooks/{name}" download>{DOWNLOAD[language]}</a>'

    return CHAPTER_HEADING.sub(add_link, guide)


def _api_reference() -> str:
    names = runpy.run_path(str(DOCS / "api.py"))["PUBLIC_NAMES"]
    return "# API reference\n\n" + "".join(f"::: {name}\n\n" for name in names)
