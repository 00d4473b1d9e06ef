"""The fonts in which text is drawn on a picture. A plot's text is left to the browser."""

from collections.abc import Iterable
from contextlib import suppress

from PIL import ImageFont

CHINESE_FONTS = ("NotoSansCJK-Regular.ttc", "wqy-microhei.ttc", "msyh.ttc", "Hiragino Sans GB.ttc")
"""Linux may have one of the first two, Windows has the third, and macOS the last."""


def installed_font(names: Iterable[str], size: int) -> ImageFont.FreeTypeFont | None:
    """The first of these fonts that the system has."""
    for name in names:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return None
