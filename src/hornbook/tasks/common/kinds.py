"""The kinds of data that a user may bring. `sniffing` tells them apart."""

from dataclasses import dataclass

from hornbook.i18n import tr_noop


@dataclass(frozen=True)
class Kind:
    """One kind of data. A system suits it if its recipe has one of these readers.

    Attributes:
        title: What it is called.
        model: The system to try first.
        task: What that system does with it.
        readers: The names of the readers' classes, the first system's first.
    """

    title: str
    model: str
    task: str
    readers: tuple[str, ...]


CLASSES = Kind(tr_noop("Rows with classes"), "logistic", "classify", ("ClassTableReader", "AnyClassTableReader"))
NUMBERS = Kind(tr_noop("Rows with a number to predict"), "ridge", "regress", ("NumberTableReader",))
ROWS = Kind(tr_noop("Rows with no target"), "kmeans", "cluster", ("TableReader", "SimulationReader"))
SERIES = Kind(tr_noop("A time series"), "ar", "forecast", ("SeriesReader",))
PICTURES = Kind(tr_noop("Pictures with classes"), "resnet", "classify", ("PictureReader",))
COLLECTION = Kind(tr_noop("Pictures to imitate"), "dcgan", "draw", ("CollectionReader",))
DOMAINS = Kind(tr_noop("Pictures in two styles"), "cyclegan", "restyle", ("DomainReader",))
BOXES = Kind(tr_noop("Pictures with boxes"), "yolov2", "detect", ("BoxReader",))
INSTANCES = Kind(tr_noop("Pictures with outlined objects"), "mask-rcnn", "detect", ("InstanceReader",))
MASKS = Kind(tr_noop("Pictures with masks"), "fcn", "segment", ("MaskReader",))
POSES = Kind(tr_noop("Pictures with poses"), "cpm", "pose", ("PoseReader",))
PEOPLE = Kind(tr_noop("Faces with names"), "face", "verify", ("OpenSetReader", "ClosedSetReader"))
LANDMARKS = Kind(tr_noop("Faces with landmarks"), "face-align", "align", ("LandmarkReader",))
CAPTIONS = Kind(tr_noop("Pictures with captions"), "captioner", "caption", ("CaptionReader",))
CORPUS = Kind(tr_noop("Running text"), "gpt", "language-model", ("GPTCorpusReader", "CorpusReader", "Word2VecReader"))
TEXTS = Kind(
    tr_noop("Texts with classes"),
    "bow",
    "classify",
    ("LabelledTextReader", "NaiveBayesTextReader", "TransformerTextReader"),
)
TAGGED = Kind(tr_noop("Words with tags"), "lstm", "tag", ("TaggedTextReader",))
PAIRS = Kind(tr_noop("Sentences with translations"), "transformer", "translate", ("PairReader",))
DIALOGUES = Kind(tr_noop("Conversations"), "gpt", "chat", ("GPTDialogueReader", "DialogueReader"))
PREFERENCES = Kind(tr_noop("Chosen and rejected answers"), "rlhf", "preference", ("PreferenceReader",))
GO = Kind(tr_noop("Games of Go"), "alphago", "play", ("GoGameReader",))
RULES = Kind(tr_noop("The rules of a game"), "alphago-zero", "play", ("GameRulesReader",))
MAP = Kind(tr_noop("A grid world"), "q-learning", "control", ("MapReader",))

KINDS = (
    *(CLASSES, NUMBERS, ROWS, SERIES),
    *(PICTURES, COLLECTION, DOMAINS, BOXES, INSTANCES, MASKS, POSES, PEOPLE, LANDMARKS, CAPTIONS),
    *(CORPUS, TEXTS, TAGGED, PAIRS, DIALOGUES, PREFERENCES),
    *(GO, RULES, MAP),
)
