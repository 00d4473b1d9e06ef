"""What makes the planner give up: time and memory."""

from hornbook.symbolic.deadline import Deadline

_SPARE_BYTES = 500_000_000
_ITEMS_BETWEEN_CHECKS = 50_000


class Allowance(Deadline):
    """A deadline that can be put off, for time that was not the problem's fault."""

    def extend(self, seconds: float) -> None:
        self._end += seconds


def check_memory(items: int) -> None:
    """Call as a collection grows, with its size: stop before the system has to swap, or to kill a process."""
    if items % _ITEMS_BETWEEN_CHECKS == 0:
        import psutil

        if psutil.virtual_memory().available < _SPARE_BYTES:
            raise MemoryError
