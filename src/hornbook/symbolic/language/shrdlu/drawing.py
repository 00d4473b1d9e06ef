"""A drawing of the world from the front, in characters. An object's width shows its size, and its label its colour."""

from itertools import zip_longest

from rich.cells import set_cell_size
from rich.text import Text

from hornbook.symbolic.language.shrdlu.world import TABLE, BlocksWorld, WorldObject

_WIDTHS = {"small": 8, "medium": 10, "big": 12}
_STYLES = {colour: colour for colour in ("red", "green", "blue", "yellow", "purple")}
_STYLES |= {"orange": "dark_orange", "pink": "hot_pink", "brown": "orange4", "grey": "grey50"}

_Rows = list[Text]
"""A part of the drawing, from the bottom row up."""


def draw(world: BlocksWorld) -> Text:
    """Draw the table with all that stands on it, and the hand above it."""
    table = _side_by_side([_draw_stack(obj, world) for obj in world.slots[TABLE]])
    hand = [Text("┌─┴─┐")]
    if world.held:
        underside = Text("▔" * _WIDTHS[world.held.size], _style(world.held))
        hand = [underside, *_draw_shape(world.held), *hand]
    width = max(table[0].cell_len, hand[0].cell_len)
    rows = [_centre(row, width) for row in (Text("═" * width), *table, Text(), *hand)]
    for row in rows:
        row.rstrip()
    return Text("\n").join(reversed(rows))


def _draw_stack(base: WorldObject | None, world: BlocksWorld) -> _Rows:
    """Draw an object with everything above it, or draw an empty slot."""
    if base is None:
        return [Text(" " * _WIDTHS["small"])]
    if base.is_surface:
        rows = _draw_box(base, _side_by_side([_draw_stack(obj, world) for obj in world.slots[base]]))
    else:
        rows = _draw_shape(base)
        for obj in world.directly_on(base):
            rows += _draw_stack(obj, world)
    width = max(row.cell_len for row in rows)
    return [_centre(row, width) for row in rows]


def _draw_shape(obj: WorldObject) -> _Rows:
    inner_width = _WIDTHS[obj.size] - 2
    colour = set_cell_size(obj.colour, inner_width).rstrip()
    label = _centre(Text(colour), inner_width).plain
    rows = (f"│{label}│", f"┌{'─' * inner_width}┐") if obj.shape == "block" else (f"╱{label}╲", "╱╲")
    return [Text(row, _style(obj)) for row in rows]


def _draw_box(box: WorldObject, contents: _Rows) -> _Rows:
    label = Text(f" {box.colour} box ")
    width = max(contents[0].cell_len, label.cell_len + 2)
    floor = Text(f"┗{_centre(label, width, '━').plain}┛", _style(box))
    wall = ("┃", _style(box))
    return [floor, *(Text.assemble(wall, _centre(row, width), wall) for row in contents)]


def _side_by_side(drawings: list[_Rows]) -> _Rows:
    blanks = [Text(" " * drawing[0].cell_len) for drawing in drawings]
    rows = []
    for parts in zip_longest(*drawings):
        rows.append(Text(" ").join(part or blank for part, blank in zip(parts, blanks, strict=True)))
    return rows or [Text()]


def _centre(row: Text, width: int, filler: str = " ") -> Text:
    spare = width - row.cell_len
    return Text.assemble(filler * (spare // 2), row, filler * (spare - spare // 2))


def _style(obj: WorldObject) -> str:
    return _STYLES.get(obj.colour, "")
