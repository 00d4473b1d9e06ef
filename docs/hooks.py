"""MkDocs hooks that add the pages with no file in docs: the READMEs, the API reference and each system's source."""

import re
import runpy
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

DOCS = Path(__file__).parent
ROOT = DOCS.parent
SOURCE_LINK = re.compile(r"\]\(\.\./\.\./src/hornbook/([\w/]+)\.py\)")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add the generated pages."""
    pages = {"reference/api.md": _api_reference()}
    for name in ("README.md", "README.zh.md", "CHANGELOG.md", "LICENSE"):
        pages[name] = (ROOT / name).read_text("utf-8").replace("](docs/", "](")
    for module in SOURCE_LINK.findall((DOCS / "reference" / "catalogue.md").read_text("utf-8")):
        code = (ROOT / "src" / "hornbook" / f"{module}.py").read_text("utf-8")
        pages[f"source/{module}.md"] = f"---\nsearch:\n  boost: 0.3\n---\n# {module}.py\n\n````python\n{code}````\n"
    for name, content in pages.items():
        files.append(File.generated(config, name, content=content))
    return files


def on_page_markdown(markdown: str, **_: object) -> str:
    """Point the catalogue's links at the pages of source."""
    return SOURCE_LINK.sub(r"](../source/\1.md)", markdown)


def _api_reference() -> str:
    names = runpy.run_path(str(DOCS / "api.py"))["PUBLIC_NAMES"]
    return "# API reference\n\n" + "".join(f"::: {name}\n\n" for name in names)
