"""Recognising a table of boxes by its header, and finding the columns of the image, the class and the box."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from hornbook.data.annotations.dataset import plain_name
from hornbook.data.images import is_picture
from hornbook.errors import HornbookError
from hornbook.files import read_text

if TYPE_CHECKING:
    from hornbook.data.tables.table import Table

TABLE_SUFFIXES = (".csv", ".tsv")
VIA_SHAPE_COLUMN = "region_shape_attributes"

_MAX_TITLE_ROWS = 10  # A header may have rows of titles above it.

# The names below are plain: in small letters, without spaces and punctuation. The first that a table has is taken.
CLASS_COLUMNS = [
    *("classname", "class", "labelname", "label", "categoryname", "category", "classes", "labels"),
    *("prediction", "类别", "标签", "objectname", "name", "type", "species", "classid", "categoryid", "labelid", "cls"),
]
_IMAGE_COLUMNS = [
    *("filename", "imageid", "imagename", "imagepath", "image", "filepath", "path", "file", "imgid", "imgname"),
    *("imgpath", "img", "input", "文件名", "图片", "patientid", "id"),
]

BoxFormat = Literal["xyxy", "xywh", "cxcywh"]
"""torchvision's names for two corners, for a corner and a size, and for a centre and a size."""

_CORNER_PAIRS = [
    *("x1 y1 x2 y2 x3 y3 x4 y4", "xmin ymin xmax ymax", "minx miny maxx maxy", "x1 y1 x2 y2", "x0 y0 x1 y1"),
    *("left top right bottom", "xtl ytl xbr ybr"),
]
_CENTRES = ["xcenter ycenter", "xcentre ycentre", "centerx centery", "cx cy", "xc yc"]
_CORNERS = ["xmin ymin", "left top", "x1 y1", "bboxx bboxy", "bboxleft bboxtop"]
_SIZES = ["w h", "bboxwidth bboxheight", "bboxw bboxh", "boxwidth boxheight", "width height"]
_WHOLE_BOXES = ["bbox", "bboxes", "box", "boxes", "boxesstring", "annotations"]
_BOX_COLUMNS: dict[str, tuple[BoxFormat, ...]] = {
    **dict.fromkeys(_CORNER_PAIRS, ("xyxy",)),
    **{f"{centre} {size}": ("cxcywh",) for centre in _CENTRES for size in _SIZES},
    **{f"{corner} {size}": ("xywh",) for corner in _CORNERS for size in _SIZES},
    **{f"x y {size}": ("xywh", "cxcywh") for size in _SIZES},
    "xyxy": ("xyxy",),
    "xywh": ("xywh",),
    **dict.fromkeys(_WHOLE_BOXES, ("xywh", "xyxy")),
}
"""The names of a box's columns, and the formats that they may have, the usual one first."""


class BoxColumns(NamedTuple):
    """The columns of a table of boxes.

    Attributes:
        picture: The column of the images' paths or names.
        label: The column of the classes, if there is one.
        box: The columns of a box's numbers, or one column that has them all in a cell.
        formats: What those numbers may mean.
    """

    picture: str
    label: str | None
    box: list[str]
    formats: tuple[BoxFormat, ...]


def try_annotation_table(file: Path, encoding: str | None) -> "Table | None":
    """As `read_annotation_table`, but a damaged table gives None. A data set often has unrelated tables as well."""
    try:
        return read_annotation_table(file, encoding)
    except HornbookError:
        return None


def read_annotation_table(file: Path, encoding: str | None) -> "Table | None":
    """Return the file's table if it holds boxes or VIA's regions, and otherwise None.

    The header is the first row that names a box's columns. Every row below it is kept. A row that has only an image's
    name is not a remark here: it is an image with no objects.
    """
    import polars as pl

    from hornbook.data.tables.delimited import split_text
    from hornbook.data.tables.table import Table, tidy, unique_names

    if "submission" in file.name.lower():  # This is Kaggle's example of an answer, whose boxes are made up.
        return None
    grid = split_text(read_text(file, encoding), str(file))
    cells = grid.cells.select(tidy(pl.all()).name.keep())
    filled_rows = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series().arg_true().to_numpy()
    for index, row in enumerate(cells[filled_rows[:_MAX_TITLE_ROWS]].iter_rows()):
        is_header = not any(is_picture(Path(cell)) for cell in row if cell)
        body = filled_rows[index + 1 :] if is_header else filled_rows[index:]
        frame = cells[body]
        frame.columns = unique_names(row if is_header else [None] * len(row))
        table = Table(frame, grid.lines[body], str(file), named=is_header, decimal_comma=grid.separator != "commas")
        if table.find(VIA_SHAPE_COLUMN) or find_columns(table):
            return table
        if not is_header:
            break
    return None


def is_predictions_table(table: "Table") -> bool:
    """Whether `predict` wrote it."""
    return table.columns[:3] == ["input", "prediction", "score"]


def find_columns(table: "Table") -> BoxColumns | None:
    """Return the table's columns, or None if it is not a table of boxes."""
    if not table.named:
        return _find_by_position(table)
    columns = {plain_name(name): name for name in reversed(table.columns)}
    box_names = next((names for names in _BOX_COLUMNS if set(names.split()) <= columns.keys()), None)
    if box_names is None:
        return None
    picture_columns = [name for name in table.columns if _holds_image_paths(table, name)]
    picture_columns += [columns[name] for name in _IMAGE_COLUMNS if name in columns]
    if not picture_columns:
        return None
    picture = picture_columns[0]
    label = next((columns[name] for name in CLASS_COLUMNS if name in columns and columns[name] != picture), None)
    return BoxColumns(picture, label, [columns[name] for name in box_names.split()], _BOX_COLUMNS[box_names])


def _find_by_position(table: "Table") -> BoxColumns | None:
    """RetinaNet's table has no header: a path, two corners and the class. Some tables have the class before the box."""

    def unlikeness_to_a_class(column: str) -> tuple[bool, int]:
        cells = table.text(column).drop_nulls()
        is_numeric = bool(cells.str.contains(r"^[-+\d.,]+$").all())
        return is_numeric, cells.n_unique()

    filled = [name for name in table.columns if table.text(name).count()]
    if len(filled) not in (5, 6) or not _holds_image_paths(table, filled[0]):
        return None
    picture, *rest = filled
    label = min(rest[-1], rest[0], key=unlikeness_to_a_class) if len(rest) == 5 else None
    box = [name for name in rest if name != label]
    return BoxColumns(picture, label, box, ("xyxy", "xywh", "cxcywh")) if _hold_coordinates(table, box) else None


def _hold_coordinates(table: "Table", names: list[str]) -> bool:
    """Columns of words describe the image, and columns of only 0 and 1 are its labels."""
    columns = [table.text(name).drop_nulls() for name in names]
    are_numbers = all(2 * cells.str.contains(r"\d").sum() > len(cells) for cells in columns)
    return are_numbers and not all(cells.str.contains(r"^[01](\.0*)?$").all() for cells in columns)


def _holds_image_paths(table: "Table", column: str) -> bool:
    cells = table.text(column).drop_nulls().head(20)
    return sum(is_picture(Path(cell)) for cell in cells) > len(cells) / 2
