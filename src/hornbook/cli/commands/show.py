"""show."""

from typing import Annotated

from typer import Argument, Option

import hornbook
from hornbook.cli import options as o
from hornbook.cli.app import app
from hornbook.cli.output import print_json, say
from hornbook.errors import HornbookError
from hornbook.i18n import tr


def _concept_names(incomplete: str) -> list[str]:
    from hornbook.lessons import course

    return [concept.name for concept in course.concepts() if concept.name.startswith(incomplete)]


@app.command()
def show(
    concept: Annotated[
        str | None,
        Argument(
            metavar="CONCEPT",
            help="Its English or Chinese name. With none, the concepts are listed.",
            autocompletion=_concept_names,
        ),
    ] = None,
    set_: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="An input. Each lesson lists its own at its end.")
    ] = None,
    quiz: Annotated[bool, Option("--quiz", help="Give an exercise with fresh numbers.")] = False,
    answer: Annotated[bool, Option("--answer", help="Print the exercise's worked answer too.")] = False,
    seed: Annotated[int | None, Option(help="Fixes the exercise, or a lesson's random choices.")] = None,
    out: Annotated[str | None, Option(metavar="FILE", help="An .html page, with pictures and controls.")] = None,
    json: o.Json = False,
) -> None:
    """Work a concept of the course step by step, on your own numbers.

    Example: hornbook show entropy --set p="1/2 1/4 1/4" --out entropy.html
    """
    if answer and (not quiz or seed is None):
        raise HornbookError(tr("--answer needs --quiz, and the --seed of the exercise."))
    shown = hornbook.show(concept, set=o.pairs(set_), quiz=quiz, seed=seed, out=out)
    if json:
        print_json(shown.to_dict() | {"out": out})
        return
    say(shown.text(with_answer=True) if answer else shown.text())
    if out:
        say(tr("Wrote {path}", path=out))
    elif concept and not quiz:
        say(tr("For a page with pictures, add: --out page.html"))
