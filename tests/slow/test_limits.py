"""Input beyond a stated limit is refused by the command line, under a cap on memory and time."""

import os
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

resource = pytest.importorskip("resource")

MEMORY, SECONDS = 2 << 30, 20
DEEP = 100_000
# Each thread of these libraries reserves address space, so the cap would otherwise depend on the number of cores.
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"], "1")


def nested(opening, inside):
    return opening * DEEP + inside + b")" * DEEP


def png_header(side):
    chunks = [b"IHDR" + struct.pack(">2I5B", side, side, 8, 2, 0, 0, 0), b"IDAT" + zlib.compress(b"\0"), b"IEND"]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


CASES = {
    # the file: its content, the command, and words of the refusal
    "deep.logic": (nested(b"~(", b"p"), "prove deep.logic", "200 levels"),
    "deep.pddl": (
        b"(define (domain d) (:action a :effect %b))" % nested(b"(and ", b"(p)"),
        "plan deep.pddl deep.pddl",
        "200 levels",
    ),
    "deep.pl": (nested(b"f(", b"a") + b".\n", "query deep.pl true", "200 levels"),
    # Variations may be nested to any depth, so this one is also left open.
    "deep.sgf": (b"(;SZ[5]" + b"(;C[a]" * DEEP, "analyse go-5x5 deep.sgf", "no closing bracket"),
    "pictures/a/huge.png": (png_header(40_000), "train knn pictures", "178 megapixels"),
    "huge.rle": (b"x = 1, y = 1\n999999999999o!\n", "life huge.rle", "5,000,000 live cells"),
}


@pytest.mark.parametrize("name", CASES)
def test_input_over_a_limit_is_refused_quickly_and_in_little_memory(name):
    content, command, words = CASES[name]
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content)
    done = subprocess.run(
        [sys.executable, "-m", "hornbook", *command.split()],
        capture_output=True,
        text=True,
        timeout=SECONDS,
        env=os.environ | ONE_THREAD,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY)),
    )
    assert done.returncode == 2, done.stderr[-2000:]
    assert words in done.stderr and "Traceback" not in done.stderr
