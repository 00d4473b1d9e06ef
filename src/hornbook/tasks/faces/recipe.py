"""The recipes that align and recognise faces."""

from hornbook.i18n import tr_noop
from hornbook.tasks.common.recipe import Recipe
from hornbook.tasks.faces.settings import AlignmentSettings, ClosedSetSettings, VerificationSettings
from hornbook.tasks.faces.sizing import tune_aligner, tune_embedder

_HOLDS_PEOPLE = tr_noop(
    "The saved model holds the name of each person whom it was trained on, and what it learnt of their face."
)

FACE_ALIGN = Recipe(
    AlignmentSettings,
    task="hornbook.tasks.faces.alignment:FaceAlignment",
    reader="hornbook.tasks.faces.reader:LandmarkReader",
    encoder="hornbook.tasks.faces.encoder:LandmarkEncoder",
    tune=tune_aligner,
)
FACE_VERIFY = Recipe(
    VerificationSettings,
    task="hornbook.tasks.faces.verification:FaceVerification",
    reader="hornbook.tasks.faces.reader:OpenSetReader",
    encoder="hornbook.tasks.faces.encoder:FaceEncoder",
    tune=tune_embedder,
    disclosure=_HOLDS_PEOPLE,
)
FACE_CLASSIFY = Recipe(
    ClosedSetSettings,
    task="hornbook.tasks.faces.classification:FaceClassification",
    reader="hornbook.tasks.faces.reader:ClosedSetReader",
    encoder="hornbook.tasks.faces.encoder:FaceEncoder",
    tune=tune_embedder,
    disclosure=_HOLDS_PEOPLE,
)
