"""The chapter on learning from weak labels and from feedback."""

from hornbook.i18n import tr_noop
from hornbook.lessons.concept import Concept

TITLE = tr_noop("Learning from weak labels and from feedback")

CONCEPTS: tuple[Concept, ...] = ()
