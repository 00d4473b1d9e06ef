"""The command `life`."""

import re
import shutil
import sys
from collections.abc import Sequence
from time import perf_counter, sleep
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from hornbook.cli import options as o
from hornbook.cli.app import STARTED, app
from hornbook.cli.output import print_json, say
from hornbook.errors import GaveUp, HornbookError
from hornbook.i18n import tr

if TYPE_CHECKING:
    from hornbook.symbolic.life.pattern import Pattern
    from hornbook.symbolic.life.view import View


@app.command()
def life(
    pattern: Annotated[
        str, Argument(metavar="PATTERN", help="An .rle or .cells file, or gun, glider or r-pentomino.")
    ] = "gun",
    steps: Annotated[str, Option(metavar="N", help='The number of generations, such as 500, 1e9 or "2^40".')] = "120",
    rule: Annotated[str | None, Option(help="A rule such as B36/S23. By default the file's, or else B3/S23.")] = None,
    animate: Annotated[bool, Option("--animate", help="Play it in the terminal.")] = False,
    out: Annotated[str | None, Option(metavar="FILE", help="An .rle file for the result, or a .gif animation.")] = None,
    frames: Annotated[int | None, Option(help="The number of frames of an animation. By default up to 150.")] = None,
    time: Annotated[str, Option(help="Give up after this long.")] = "60s",
    encoding: o.Encoding = None,
    json: o.Json = False,
) -> None:
    """Run Conway's Game of Life on an infinite grid.

    Example: hornbook life gun --steps 1e9
    """
    from hornbook.verbs import life as verb

    if animate and (json or not sys.stdout.isatty()):
        raise HornbookError(tr("--animate needs a terminal, and no --json. To keep an animation, give --out FILE.gif."))
    play = _play if animate else None
    count = _parse_steps(steps)
    try:
        last = verb.life(
            pattern, count, rule=rule, out=out, frames=frames, on_frames=play, time=time, encoding=encoding
        )
    except GaveUp as gave_up:
        if json:
            print_json({"status": "gave up", "note": str(gave_up)})
        else:
            say(gave_up)
        raise Exit(gave_up.exit_status) from None
    if json:
        result = {
            "status": "complete",
            "generation": last.generation,
            "population": last.population,
            "rule": str(last.rule),
            "bounds": last.bounds._asdict() if last.bounds else None,
            "out": out,
            "seconds": round(perf_counter() - STARTED, 2),
        }
        print_json(result)
        return
    if not animate:
        say(_draw(last, _terminal_view([last])))
    if out:
        say(tr("Wrote {path}", path=out))


def _parse_steps(text: str) -> int:
    without_separators = re.sub(r"[,_ ](?=\d{3}(?!\d))", "", text.lower())
    match = re.fullmatch(r"([0-9]{1,200})(?:(e|\^)([0-9]{1,3}))?", without_separators)
    if not match:
        raise HornbookError(
            tr('--steps takes a whole number from 0, such as 500, 1e9 or "2^40", not {text!r}.', text=text[:40])
        )
    number = int(match[1])
    exponent = int(match[3] or 0)
    return number**exponent if match[2] == "^" else number * 10**exponent


def _terminal_view(patterns: Sequence["Pattern"]) -> "View":
    from hornbook.symbolic.life.view import View

    columns, lines = shutil.get_terminal_size()
    return View.fit(patterns, columns - 1, 2 * (lines - 4))  # A line shows two rows. The caption needs room too.


def _draw(pattern: "Pattern", view: "View") -> str:
    caption = tr(
        "Generation {generation:,}: population {population:,}",
        generation=pattern.generation,
        population=pattern.population,
    )
    if pattern.bounds:
        caption += tr(", in {width:,} x {height:,}", width=pattern.bounds.width, height=pattern.bounds.height)
    if view.zoom > 1:
        caption += tr("\nEach dot is {zoom:,} cells wide.", zoom=view.zoom)
    return "\n".join([*view.text(pattern), caption])


def _play(patterns: Sequence["Pattern"]) -> None:
    from rich.live import Live
    from rich.text import Text

    from hornbook.symbolic.life.view import FRAME_SECONDS

    view = _terminal_view(patterns)
    with Live(auto_refresh=False) as live:
        for pattern in patterns:
            live.update(Text(_draw(pattern, view)), refresh=True)
            sleep(FRAME_SECONDS)
