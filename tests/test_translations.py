import runpy
import string
from pathlib import Path

import pytest

from hornbook.i18n import language, tr

TOOL = runpy.run_path(str(Path(__file__).parent.parent / "translations" / "update.py"))


def fields_of(message):
    return {(name, conversion, spec) for _, name, spec, conversion in string.Formatter().parse(message) if name}


@pytest.fixture(scope="module")
def messages():
    return {message for texts in TOOL["messages"]().values() for message in texts}


def test_every_message_is_translated_and_compiled(messages):
    with language("zh"):
        assert {message: tr(message) for message in messages} == TOOL["translations"](), "run: make messages"


def test_a_translation_has_the_fields_of_its_message(messages):
    with language("zh"):
        assert [message for message in messages if fields_of(message) != fields_of(tr(message))] == []
