import pytest

from hornbook.symbolic.deadline import Deadline, OutOfTime


def test_a_deadline_passes_only_if_it_has_a_limit():
    Deadline().check()
    assert not Deadline().passed
    assert Deadline(0).passed and Deadline(0).left == 0
    with pytest.raises(OutOfTime):
        Deadline(0).check()


def test_a_deadline_can_be_stopped():
    deadline = Deadline()
    deadline.stop()
    assert (deadline.passed, deadline.left) == (True, 0)
