import pytest

from hornbook.data.language import chat_template
from hornbook.data.language.chat_template import ChatTemplate
from hornbook.errors import HornbookError

LOOP = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
DOUBLING = "{% set s = namespace(t='x') %}{% for a in range(28) %}{% set s.t = s.t ~ s.t %}{% endfor %}"


@pytest.mark.parametrize(
    ("source", "seconds", "message"),
    [
        (LOOP, 0.05, "did not finish within 0.05 seconds"),
        ("{{ 10 ** (10 ** 8) }}", 0.05, "did not finish"),
        (DOUBLING + LOOP, 60, "more than 64 MB of memory"),
        ("{{ 'x' * 2000000 }}", 60, "far more than the conversation"),
    ],
    ids=["loop", "power", "memory", "output"],
)
def test_a_template_without_end_is_refused_and_the_next_one_works(source, seconds, message, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(HornbookError, match=message):
        patch.setattr(chat_template, "MOST_SECONDS", seconds)
        patch.setattr(chat_template, "MOST_BYTES", 1 << 26)
        ChatTemplate(source, {}).around_replies(["Hello"])
    template = ChatTemplate("{% for m in messages %}{{ m.content }}{{ eos_token }}{% endfor %}", {"eos_token": "。"})
    assert template.around_replies(["你好\n", "reply"]) == ["你好\n。", "。"]
