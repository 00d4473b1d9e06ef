"""What the API reference holds."""

import hornbook
from hornbook import models

PUBLIC_NAMES = [
    *(f"hornbook.{name}" for name in dir(hornbook) if name != "studio"),
    "hornbook.studio.start",
    *(f"hornbook.models.{name}" for name in dir(models) if name != "LOSSES"),
    "hornbook.data.images.augment.Warp",
    "hornbook.models.regions.selective_search.selective_search",
    "hornbook.symbolic.games.game.Game",
    "hornbook.symbolic.knowledge.watson.Watson",
    "hornbook.symbolic.language.eliza.Eliza",
]
"""Each public class and function, by the name under which it is imported."""
