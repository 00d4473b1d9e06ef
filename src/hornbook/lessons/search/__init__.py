"""The chapter on search, planning and reinforcement learning."""

from hornbook.i18n import tr_noop
from hornbook.lessons.concept import Concept

TITLE = tr_noop("Search, planning and reinforcement learning")

CONCEPTS: tuple[Concept, ...] = ()
