"""A published model's chat template: the Jinja code that writes a conversation as the text that the model reads.

The template is a stranger's code. It runs in Jinja's sandbox, where it is given only strings, lists and dicts. The
sandbox limits neither time nor memory, and `10 ** 10 ** 10` cannot be interrupted, so it runs in a process of its own.
"""

import atexit
import json
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import cycle
from pathlib import Path

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.processes import SECONDS_BETWEEN_CHECKS, Child, Limits

MOST_SECONDS = 3.0
MOST_BYTES = 1 << 28
"""Of memory. A template that does not loop needs a few milliseconds and a tenth of this."""

_REPLY = "\ue000"  # a character of private use, which stands for a reply while the template runs
_MOST_ADDED = 1 << 20  # bytes that a template may write beyond twice what it was given


class _Renderer:
    """Runs `template_process.py` when it is first needed, and again after a template has brought it down."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._thread = ThreadPoolExecutor(1)  # a pipe cannot be read with a timeout on Windows
        atexit.register(self._stop)

    def render(self, source: str, variables: Mapping[str, object]) -> str:
        request = json.dumps({"source": source, "variables": variables, "seconds": MOST_SECONDS}).encode() + b"\n"
        with self._lock:
            try:
                reply = json.loads(self._ask(request))
            except BaseException:  # also Ctrl+C, after which the next request would get this one's reply
                self._stop()
                raise
        if "error" in reply:
            raise _failure(reply["error"])
        return reply["text"]

    def _ask(self, request: bytes) -> bytes:
        if self._process is None:
            command = [sys.executable, "-P", str(Path(__file__).with_name("template_process.py"))]
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        longest = 2 * len(request) + _MOST_ADDED
        reply = self._thread.submit(_exchange, self._process, request, longest)
        megabytes = (MOST_BYTES + 10 * len(request)) / 2**20
        limits = Limits(Child(self._process.pid), megabytes)  # it keeps its own time, which leaves out its start
        while wait([reply], SECONDS_BETWEEN_CHECKS).not_done:
            if limits.exceeded():
                raise _failure(tr("it took more than {size} MB of memory", size=MOST_BYTES >> 20))
        line = reply.result()
        if len(line) == longest:
            raise _failure(tr("it wrote far more than the conversation"))
        if not line.endswith(b"\n"):
            raise _failure(tr("it did not finish within {seconds:g} seconds", seconds=MOST_SECONDS))
        return line

    def _stop(self) -> None:
        if self._process is None:
            return
        if self._process.poll() is None:
            Child(self._process.pid).kill()
        with suppress(OSError), self._process:  # this closes its pipes, and waits for it
            self._process = None


def _exchange(process: subprocess.Popen[bytes], request: bytes, longest: int) -> bytes:
    assert process.stdin
    assert process.stdout
    with suppress(OSError):  # the process has ended, which its empty reply shows
        process.stdin.write(request)
        process.stdin.flush()
    return process.stdout.readline(longest)


def _failure(reason: str) -> HornbookError:
    return HornbookError(tr("The model's chat template failed: {reason}", reason=reason))


_RENDERER = _Renderer()


class ChatTemplate:
    """A template's `source`, with the `special_tokens` that it may name, such as `eos_token`."""

    def __init__(self, source: str, special_tokens: Mapping[str, str]) -> None:
        self.source = source
        self.special_tokens = special_tokens

    def around_replies(self, turns: Sequence[str]) -> list[str]:
        """The text before each reply, and that after the last. If the user has the last turn, that asks for a reply."""
        contents = [_REPLY if number % 2 else turn.replace(_REPLY, "") for number, turn in enumerate(turns)]
        messages = [{"role": role, "content": text} for role, text in zip(cycle(("user", "assistant")), contents)]
        variables = {"messages": messages, "add_generation_prompt": len(turns) % 2 == 1, "enable_thinking": False}
        text = _RENDERER.render(self.source, {**self.special_tokens, **variables})
        if not text or text.count(_REPLY) != len(turns) // 2:
            raise HornbookError(tr("The model's chat template does not write each turn of a conversation once."))
        return text.split(_REPLY)
