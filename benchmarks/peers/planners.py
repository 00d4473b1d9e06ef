"""Usage: planners.py pyperplan|lama-first|seq-opt-lmcut SECONDS DOMAIN PROBLEM. Prints the plan's cost, or null."""

import importlib.util
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

planner, limit, domain, problem = sys.argv[1], int(sys.argv[2]), *(Path(name).resolve() for name in sys.argv[3:])
with tempfile.TemporaryDirectory() as folder:
    shutil.copy(problem, Path(folder, "problem"))  # pyperplan writes beside it
    if planner == "pyperplan":
        command, timeout = ["-m", "pyperplan", "-s", "gbf", "-H", "hff"], limit
    else:
        driver = Path(importlib.util.find_spec("up_fast_downward").origin).parent / "downward" / "fast-downward.py"
        # The driver stops its own children. It rounds its limit down, so it is given a second more.
        options = ["--overall-time-limit", str(limit + 1), "--plan-file", "problem.soln", "--alias", planner]
        command, timeout = [driver, *options], None
    start = time.perf_counter()
    with suppress(subprocess.TimeoutExpired):
        subprocess.run([sys.executable, *command, domain, "problem"], cwd=folder, capture_output=True, timeout=timeout)
    seconds, cost = min(time.perf_counter() - start, limit), None
    if (solution := Path(folder, "problem.soln")).exists():
        stated = re.search(r"cost = (\d+)", solution.read_text())
        cost = int(stated[1]) if stated else len(solution.read_text().splitlines())
print(json.dumps({"seconds": seconds, "cost": cost}))
