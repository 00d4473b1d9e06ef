"""The chapter on neural networks."""

from hornbook.i18n import tr_noop
from hornbook.lessons.concept import Concept

TITLE = tr_noop("Neural networks")

CONCEPTS: tuple[Concept, ...] = ()
