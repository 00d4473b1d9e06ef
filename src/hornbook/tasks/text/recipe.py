"""The recipes of the models that classify and tag text, and of BERT's pre-training."""

from dataclasses import replace

from hornbook.data.hub import GPT_CLASSIFIERS
from hornbook.tasks.common.recipe import Recipe
from hornbook.tasks.language.recipe import tune_gpt_on_texts
from hornbook.tasks.text import settings, sizing

BOW = Recipe(
    settings.LinearBagSettings,
    task="hornbook.tasks.text.bag_of_words:BagClassification",
    reader="hornbook.tasks.text.reader:LabelledTextReader",
    encoder="hornbook.tasks.text.bag_of_words:BagEncoder",
    tune=sizing.tune_bag,
)
NAIVE_BAYES = Recipe(
    settings.NaiveBayesBagSettings,
    task="hornbook.tasks.text.bag_of_words:NaiveBayesClassification",
    reader="hornbook.tasks.text.reader:NaiveBayesTextReader",
    encoder="hornbook.tasks.text.bag_of_words:BagEncoder",
    tune=sizing.tune_bag,
)

RNN_CLASSIFY = Recipe(
    settings.RNNClassifySettings,
    task="hornbook.tasks.text.recurrent:RecurrentClassification",
    reader="hornbook.tasks.text.reader:LabelledTextReader",
    encoder="hornbook.tasks.text.lexicon_encoder:LexiconTextEncoder",
    tune=sizing.tune_recurrent_classifier,
)
RNN_TAG = Recipe(
    settings.RNNTagSettings,
    task="hornbook.tasks.text.recurrent:RecurrentTagging",
    reader="hornbook.tasks.text.reader:TaggedTextReader",
    encoder="hornbook.tasks.text.lexicon_encoder:LexiconSentenceEncoder",
    tune=sizing.tune_recurrent_tagger,
)
LSTM_CLASSIFY = replace(RNN_CLASSIFY, settings=settings.LSTMClassifySettings)
LSTM_TAG = replace(RNN_TAG, settings=settings.LSTMTagSettings)

BERT_PRETRAIN = Recipe(
    settings.BERTPretrainSettings,
    task="hornbook.tasks.text.pretraining:BERTPretraining",
    reader="hornbook.tasks.language.reader:CorpusReader",
    encoder="hornbook.tasks.text.bert_encoder:BERTCorpusEncoder",
    tune=sizing.tune_pretraining,
    formats=("bert",),
)
BERT_CLASSIFY = Recipe(
    settings.BERTClassifySettings,
    task="hornbook.tasks.text.bert:BERTClassification",
    reader="hornbook.tasks.text.reader:TransformerTextReader",
    encoder="hornbook.tasks.text.bert_encoder:BERTTextEncoder",
    tune=sizing.tune_bert_classifier,
    formats=("BertForSequenceClassification",),
)
BERT_TAG = Recipe(
    settings.BERTTagSettings,
    task="hornbook.tasks.text.bert:BERTTagging",
    reader="hornbook.tasks.text.reader:TaggedTextReader",
    encoder="hornbook.tasks.text.bert_encoder:BERTSentenceEncoder",
    tune=sizing.tune_bert,
    formats=("BertForTokenClassification",),
)
GPT = Recipe(
    settings.GPTClassifySettings,
    task="hornbook.tasks.text.gpt:GPTClassification",
    reader="hornbook.tasks.text.reader:TransformerTextReader",
    encoder="hornbook.tasks.text.gpt_encoder:GPTTextEncoder",
    tune=tune_gpt_on_texts,
    formats=GPT_CLASSIFIERS,
)
