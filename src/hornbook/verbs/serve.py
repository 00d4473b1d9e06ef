"""The verb `serve`: a run behind HTTP, or a game's engine behind UCI or GTP."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from hornbook.data.folders import is_on_disk
from hornbook.errors import HornbookError
from hornbook.files import StrPath, as_path
from hornbook.i18n import tr

if TYPE_CHECKING:
    from hornbook.verbs.run import Run

_USUAL_PORT = 8000
_WITH_A_PROTOCOL = re.compile(r"chess|go[-_: ]*(\d+([x×]\d+)?)?", re.IGNORECASE)


def serve(
    run: "Run | StrPath | None" = None,
    player: Any = None,
    *,
    host: str | None = None,
    port: int | None = None,
    on_ready: Callable[[str], object] = print,
    **engine: Any,
) -> None:
    """Put a run behind HTTP until Ctrl-C. Or act as a game's engine, by UCI for chess and by GTP for Go.

    Args:
        run: A run, its folder or a hub id. Or a game: "chess", "go", or "go-5x5" to "go-19x19".
        player: For a game: "minimax", "mcts", "random" or a run, with any limits as in `play`.
        host: The address to listen on. By default only this machine can connect. With any `host`, a token is needed.
        port: By default 8000, or any free port if that is taken. With 0, any that is free.
        on_ready: It is called with the server's address, which holds the token if there is one.
        **engine: For a game: `move_time`, `komi` and `seed` as in `play`; `lines`, the commands, which are by default
            read from standard input; and `send`, which is called with each answer.
    """
    if "game" in engine or names_a_game(run):
        from hornbook.verbs import play

        if host is not None or port is not None:
            raise HornbookError(tr("A game is served on standard input and output, and takes no --host or --port."))
        return play.serve(engine.pop("game", run), player, **engine)
    if run is None or player is not None or engine:
        raise HornbookError(tr("Name one run to serve. A player and its options are for a game."))

    from hornbook.verbs.run import load
    from hornbook.verbs.serve_app import MOST_BYTES, application
    from hornbook.web import server

    with application(load(run)) as app:
        return server.serve(
            app,
            host=host,
            port=port,
            usual_port=_USUAL_PORT,
            needs_token=False,
            most_bytes=MOST_BYTES,
            on_ready=lambda url, token: on_ready(f"{url}/?token={token}" if token else url),
        )


def names_a_game(name: object) -> bool:
    """A folder that is called as a game is, such as `go`, is served as `./go`."""
    from hornbook.symbolic.games.game import Game
    from hornbook.symbolic.games.registry import NAMES

    if not isinstance(name, str):
        return isinstance(name, Game)
    return bool(_WITH_A_PROTOCOL.fullmatch(name)) or (name in NAMES and not is_on_disk(as_path(name)))
