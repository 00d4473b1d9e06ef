import pytest

from hornbook.symbolic.deadline import Deadline, OutOfTime


class StepLimit(Deadline):
    """A limit on steps and not on time, so that the outcome is the same on any machine."""

    def __init__(self, most):
        super().__init__()
        self.most = most

    def check(self):
        self.most -= 1
        if self.most < 0:
            raise OutOfTime


@pytest.fixture(scope="session")
def step_limit():
    return StepLimit
