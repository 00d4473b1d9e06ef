"""The chapter on convolutional neural networks."""

from hornbook.i18n import tr_noop
from hornbook.lessons.concept import Concept

TITLE = tr_noop("Convolutional neural networks")

CONCEPTS: tuple[Concept, ...] = ()
