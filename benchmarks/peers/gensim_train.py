"""gensim's word2vec by its fastest route: from a file, on two workers. Usage: TEXT skipgram|cbow DIMENSIONS OUT"""

import sys

from gensim.models import Word2Vec

text, kind, dimensions, out = sys.argv[1:]
model = Word2Vec(corpus_file=text, sg=int(kind == "skipgram"), vector_size=int(dimensions), epochs=5, workers=2)
model.wv.save(out)
