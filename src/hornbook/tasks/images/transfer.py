"""What a classifier takes from trained weights: a published model that is opened, or the model of --weights."""

import inspect
import re
from pathlib import Path
from typing import Any

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.models.images.timm_backbone import TimmBackbone
from hornbook.tasks.common.network import NetworkTask, SkipInit
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.common.transfer import copy_weights, fitting_weights, fix_shape
from hornbook.tasks.images.timm_models import fix_classifier, open_classifier

_HEAD_SETTINGS = ("dropout", "hidden", "grid", "skip_to_head")  # the weights of the stages do not fix these
_OF_THE_HEAD = re.compile(r"head\.(?!pool\.)")  # timm's pooling does not depend on the classes


def open_published(task: NetworkTask[Any, Any, Any], folder: Path) -> None:
    """Give the task the model in a folder that timm saved, with its settings and its schema."""
    from hornbook.data.images.timm import read_timm

    published = read_timm(folder)
    if "timm" in published.settings:
        open_classifier(task, published, folder)
        return
    parameters = inspect.signature(task.setup.builder).parameters  # the defaults are the published network
    defaults = {name: parameters[name].default for name in task.settings.architecture_names()}
    task.settings.fill(**defaults | published.settings)
    task.schema.update(published.schema)
    with SkipInit():
        task.build()
    task.load_weights(published.weights)


def fix_architecture(task: AnyTask, origin: AnyTask) -> None:
    """Fix the settings that shape the stages at those of `origin`, which must be the same model."""
    if isinstance(origin.model, TimmBackbone):
        fix_classifier(task, origin)
        return
    model = task.setup.model
    if type(origin) is not type(task) or origin.setup.model != model:
        raise HornbookError(
            tr("--weights must be a {model} for pictures, not {given}.", model=model, given=origin.setup.model)
        )
    shape = [name for name in task.settings.architecture_names() if name not in _HEAD_SETTINGS]
    fix_shape(task.settings, origin.settings.to_dict(), ["channels", "timm", *shape])


def copy_origin(task: AnyTask, origin: AnyTask) -> None:
    """Copy in the weights. The head is copied only if all of it fits, and is for the same classes."""
    theirs = origin.model.state_dict()
    all_fit = len(fitting_weights(task.model, theirs)) == len(task.model.state_dict())
    keeps_head = all_fit and origin.schema["classes"] == task.schema["classes"]
    copy_weights(task.model, theirs, skip=lambda name: bool(_OF_THE_HEAD.match(name)) and not keeps_head)
