"""The built-in sample for translation: English and Chinese, which put time and place at opposite ends of a sentence."""

import itertools

from hornbook.data.notes import Notes
from hornbook.data.translation.pairs import Direction, Pairs
from hornbook.i18n import tr

_SUBJECTS = {"Tom": "汤姆", "Mary": "玛丽", "My sister": "我姐姐", "The teacher": "老师"}
_VERBS = {"saw": "看见了", "bought": "买了", "drew": "画了"}
_COLOURS = {"red": "红色的", "white": "白色的", "black": "黑色的"}
_NOUNS = {"cat": "一只{}猫", "bird": "一只{}鸟", "car": "一辆{}车", "fish": "一条{}鱼"}
_PLACES = {"": "", " in the park": "在公园", " at school": "在学校", " in Beijing": "在北京"}
_TIMES = {"": "", " today": "今天", " yesterday": "昨天"}


def sample_pairs(direction: Direction) -> Pairs:
    """Generate every sentence of a small grammar. The sides are called `en` and `zh`."""
    texts: dict[str, list[str]] = {"en": [], "zh": []}
    combinations = itertools.product(_SUBJECTS, _VERBS, _COLOURS, _NOUNS, _PLACES, _TIMES)
    for subject, verb, colour, noun, place, time in combinations:
        noun_phrase = _NOUNS[noun].format(_COLOURS[colour])
        texts["en"].append(f"{subject} {verb} a {colour} {noun}{place}{time}.")
        texts["zh"].append(f"{_SUBJECTS[subject]}{_TIMES[time]}{_PLACES[place]}{_VERBS[verb]}{noun_phrase}。")
    source, target = direction.choose(list(texts), "The built-in sample")
    remark = tr(
        "Read the built-in sample: {count:,} generated pairs, source {source}, target {target}.",
        count=len(texts[source]),
        source=source,
        target=target,
    )
    return Pairs(texts[source], texts[target], (source, target), Notes([remark]))
