"""One pass of a network over the text of the input, for a view to record."""

import torch

from hornbook.files import normalised
from hornbook.inspection.case import Case
from hornbook.inspection.tokens import read_in_parts, require_few
from hornbook.models.language.language_model import LanguageModel
from hornbook.tasks.language.chat import GPTChat
from hornbook.tasks.language.neural import NeuralLanguageModelling


@torch.no_grad()
def read_text(case: Case) -> None:
    """A model that scores or writes text makes several passes in `predict`, so it is given the text's tokens here."""
    task = case.task
    network: LanguageModel
    if isinstance(task, GPTChat):
        (prompt,) = task.encoder.history([normalised(case.prediction["input"]).strip()])
        ids = prompt[-task.settings.window :]
        network = task.model
    elif isinstance(task, NeuralLanguageModelling):
        (text,) = task.encoder.encode_each([normalised(case.prediction["input"])])
        ids = [task.encoder.tokenizer.end, *text]
        network = task.network
    else:
        case.predict()
        return
    require_few(len(ids))
    if network.context and len(ids) > network.context:
        raise read_in_parts()
    network.eval().features(torch.tensor([ids], device=task.hardware.device))
