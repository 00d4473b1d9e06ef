"""The chapter on sequence models."""

from hornbook.i18n import tr_noop
from hornbook.lessons.concept import Concept

TITLE = tr_noop("Sequence models")

CONCEPTS: tuple[Concept, ...] = ()
