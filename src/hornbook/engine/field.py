"""How a receptive field grows from one layer to the next. This module needs no torch."""

from typing import NamedTuple


class Field(NamedTuple):
    """The `size` of a receptive field, and the `jump` from that of one cell to that of the next, in pixels."""

    size: float
    jump: float

    def after(self, span: float, stride: float) -> "Field":
        """The field after a layer whose kernel spans so many cells, and moves by this stride."""
        return Field(self.size + (span - 1) * self.jump, self.jump * stride)
