"""Transfer learning: what a new run takes over from the model of --weights."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.settings import Settings

if TYPE_CHECKING:
    from torch import Tensor, nn


def fix_settings(ours: Settings, theirs: Mapping[str, Any], names: Iterable[str]) -> None:
    """Take the named settings from the earlier run, and refuse any to which the user gave another value."""
    given = ours.to_dict()
    for name in names:
        fixed = theirs.get(name)
        if given.get(name, fixed) != fixed:
            value = tr(" at {fixed}", fixed=fixed) if fixed else ""
            raise HornbookError(tr("--weights fixes {name}{value}: leave it out.", name=name, value=value))
        if fixed is not None:
            setattr(ours, name, fixed)


def fix_shape(ours: Settings, theirs: Mapping[str, Any], names: Iterable[str]) -> None:
    """As `fix_settings`. A `size` must agree if it is given, but is not taken over, since it would choose the rest."""
    fix_settings(ours, theirs, ["size", *names] if ours.is_set("size") else names)


def fix_text_model(ours: Settings, theirs: Mapping[str, Any]) -> None:
    """A model of text takes the architecture and the vocabulary. Dropout stays free, since it has no weights."""
    shape = [name for name in ours.architecture_names() if name != "dropout"]
    fix_settings(ours, theirs, ["size", "tokens", "max_vocab", "min_count", *shape])


def fitting_weights(model: "nn.Module", theirs: Mapping[str, "Tensor"]) -> dict[str, "Tensor"]:
    """Those of the tensors for which the model has a place of the same name and shape."""
    ours = model.state_dict()
    return {name: tensor for name, tensor in theirs.items() if name in ours and ours[name].shape == tensor.shape}


def copy_weights(
    model: "nn.Module", theirs: Mapping[str, "Tensor"], skip: Callable[[str], bool] = lambda name: False
) -> bool:
    """Copy into the model every tensor that fits it.

    Args:
        model: The new model.
        theirs: The state dict of the earlier one.
        skip: Tells by its name a tensor that must not be copied, such as a head for other classes.

    Returns:
        Whether that gave the model all its weights.
    """
    kept = {name: tensor for name, tensor in fitting_weights(model, theirs).items() if not skip(name)}
    return not model.load_state_dict(kept, strict=False).missing_keys
