"""Analogy accuracy by gensim, of its own saved vectors or of a .txt in word2vec's format. Usage: VECTORS QUESTIONS"""

import json
import sys

from gensim.models import KeyedVectors

path, questions = sys.argv[1:]
vectors = KeyedVectors.load_word2vec_format(path) if path.endswith(".txt") else KeyedVectors.load(path)
accuracy, sections = vectors.evaluate_word_analogies(questions)
print(json.dumps({"accuracy": accuracy, "asked": len(sections[-1]["correct"]) + len(sections[-1]["incorrect"])}))
