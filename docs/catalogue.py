"""Print docs/reference/catalogue.md. `make catalogue` runs this."""

from pathlib import Path
from urllib.parse import quote_plus

from hornbook import catalogue


def page() -> str:
    """The page, as Markdown."""
    lines = [
        "# Catalogue",
        "",
        "Every system by year. A name leads to its source file, which opens with the idea and each departure from it,",
        "and a paper to a search for it. `make catalogue` generates this page.",
        "",
        "| Year | System | Tasks | Idea | Paper |",
        "| --- | --- | --- | --- | --- |",
    ]
    for entry in catalogue.entries():
        source = f"[`{entry.name}`](../../src/{source_file(entry.source)})"
        paper = f"[{entry.paper}](https://scholar.google.com/scholar?q={quote_plus(entry.paper)})"
        lines.append(f"| {entry.year} | {source} | {', '.join(entry.tasks)} | {entry.summary} | {paper} |")
    return "\n".join(lines)


def source_file(module: str) -> str:
    """The path of a module below src."""
    stem = module.replace(".", "/")
    return f"{stem}/__init__.py" if (Path(__file__).parent.parent / "src" / stem).is_dir() else f"{stem}.py"


if __name__ == "__main__":
    print(page())
