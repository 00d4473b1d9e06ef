"""One worker of a `Pool`. It answers the calls that arrive on its standard input, until that ends."""

import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

from hornbook.errors import FAILURES, HornbookError, message_of
from hornbook.i18n import language
from hornbook.studio.work.pool import framed
from hornbook.web.confinement import confined


def main() -> None:
    """The first reply is the number of this process. On Windows, the studio knows only that of its launcher."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the studio, which then ends its workers
    with os.fdopen(os.dup(1), "wb") as replies, confined(Path.cwd()):
        os.dup2(2, 1)  # what a library prints must not be taken for a reply
        reply: object = os.getpid()
        while True:
            replies.write(framed(reply))
            replies.flush()
            try:
                lang, work = pickle.load(sys.stdin.buffer)
            except EOFError:
                return
            with language(lang):
                reply = _outcome(work)


def _outcome(work: Callable[[], object]) -> object:
    try:
        return work()
    except Exception as error:
        if not isinstance(error, FAILURES):
            traceback.print_exc()
        return HornbookError(message_of(error))


if __name__ == "__main__":
    main()
