from .layers.cells import LSTMCell as LSTMCell
from .layers.cells import RNNCell as RNNCell
from .text.gpt import GPT as GPT
from .text.ngram import NGram as NGram
from .text.recurrent import LSTM as LSTM
from .text.recurrent import RNN as RNN
