"""The chapter on classical machine learning."""

from hornbook.i18n import tr_noop
from hornbook.lessons.concept import Concept

TITLE = tr_noop("Classical machine learning")

CONCEPTS: tuple[Concept, ...] = ()
