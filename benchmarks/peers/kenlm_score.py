"""Score each line of a text through KenLM's Python module. Usage: kenlm_score.py MODEL TEXT"""

import json
import sys
import time
from pathlib import Path

import kenlm

model = kenlm.Model(sys.argv[1])
lines = Path(sys.argv[2]).read_text(encoding="utf-8").splitlines()
times = []
for _ in range(3):
    start = time.perf_counter()
    scores = [model.score(line) for line in lines]
    times.append(time.perf_counter() - start)
tokens = sum(len(line.split()) + 1 for line in lines)
print(json.dumps({"perplexity": 10 ** (-sum(scores) / tokens), "scoring": min(times)}))
