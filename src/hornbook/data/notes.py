"""What a reader decided and what it left out, for the terminal and the report."""

from dataclasses import dataclass, field

from hornbook.errors import HornbookError
from hornbook.i18n import tr

_EXAMPLES = 10


@dataclass
class Notes:
    """The `remarks` of a reader, and the items that it `skipped`."""

    remarks: list[str] = field(default_factory=list)
    skipped: dict[str, list[str]] = field(default_factory=dict)
    """For each reason, the items that were left out for it."""

    def say(self, remark: str) -> None:
        """Record a decision, as a whole sentence."""
        self.remarks.append(remark)

    def say_once(self, *remarks: str) -> None:
        """Record those that are not there yet, since the same data may pass this way again."""
        for remark in remarks:
            if remark not in self.remarks:
                self.say(remark)

    def skip(self, item: object, reason: str) -> None:
        """Record that an item was left out, and why. The reason is translated when it is shown."""
        self.skipped.setdefault(reason, []).append(str(item))

    def check_enough(self, used: int, source: object, most_skipped: float = 0.5) -> None:
        """Refuse input of which nothing, or too small a share, could be used."""
        skipped = sum(map(len, self.skipped.values()))
        if not used or skipped > most_skipped * (used + skipped):
            raise HornbookError(
                " ".join(
                    [
                        tr(
                            "{source}: only {used} of {other_used} items can be used.",
                            source=source,
                            used=used,
                            other_used=used + skipped,
                        ),
                        *self._skips(),
                    ]
                )
            )

    def lines(self) -> list[str]:
        """Each remark once, and then a line for each reason for skipping."""
        return [*dict.fromkeys(self.remarks), *self._skips()]

    def _skips(self) -> list[str]:
        lines = []
        for reason, items in self.skipped.items():
            examples = [*items[:_EXAMPLES], "..."] if len(items) > _EXAMPLES else items
            lines.append(
                tr(
                    "Skipped {count:,} ({reason}): {examples}.",
                    count=len(items),
                    reason=tr(reason),
                    examples=", ".join(examples),
                )
            )
        return lines

    def __add__(self, other: "Notes") -> "Notes":
        reasons = {**self.skipped, **other.skipped}
        skipped = {reason: self.skipped.get(reason, []) + other.skipped.get(reason, []) for reason in reasons}
        return Notes(self.remarks + other.remarks, skipped)
