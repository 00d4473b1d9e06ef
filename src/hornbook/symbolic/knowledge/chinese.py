"""Splitting a Chinese sentence that has no spaces at its verb, into the words that the sentence parser reads."""

import re
from collections.abc import Callable

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.symbolic.knowledge.paraphrases import not_understood

_AUXILIARIES = {
    "是": "is",
    "属于": "is",
    "能够": "can",
    "可以": "can",
    "会": "can",
    "能": "can",
    "具有": "has",
    "拥有": "has",
    "有": "has",
}
_OTHER_VERBS = "吃|喝|喜欢|爱|害怕|捕食|捕捉|认识|需要|包含|生产|住在|生活在|位于|来自"
_VERBS = f"{'|'.join(_AUXILIARIES)}|{_OTHER_VERBS}"
_VERB = re.compile(f"(?<=.)(?:(?<![首成京古])都|也)?(?P<negation>(?:从来|从|并)?[不没])?(?P<verb>{_VERBS})(?=.)")
_NOT_UNDERSTOOD = re.compile(
    "也许|可能|大概|一定|必须|应该|曾经|以前|过去|将来|将会|将要|已经|正在|通常|有时|经常|"
    "昨天|明天|去年|明年|刚才|以后|"
    "多数|少数|许多|很多|不都|不全|为什么|怎么|多少|多大|几[个只种条]|但是|或者?|因为|如果|并且|而且|"
    f"只(?:{_VERBS})|(?:{_OTHER_VERBS})[了过]|[,;]|^(?:不是|没有|并非)|[了过]$"
)
_DETERMINERS = {
    "all": "所有的?|每一?[个种只名位条]|凡是|一切|任何",
    "some": "有些|有的|某些",
    "which": "哪一?[些种个只]|什么(?=.)",
}
_QUESTION_WORDS = {"什么": "what", "哪里": "what", "哪儿": "what", "谁": "who"}
_CLASSIFIER = "一[种只个名位条头类门本匹棵座对双](?=.)"
_AND = "(?<=[^共饱温柔缓])和(?=[^平尚谐])|、"


def is_unspaced_chinese(line: str) -> bool:
    """Tell whether a line has Chinese characters, and no spaces or quotes that mark its words."""
    return bool(re.search("[\u3400-\u9fff]", line)) and not re.search(r'[\s"“”]', line)


def split_sentence(line: str, is_known: Callable[[str], bool]) -> list[str]:
    """Turn 所有的鸟都会飞 into the words "all", 鸟, "can" and 飞."""
    determiner, line = _split_determiner(_in_statement_form(line))
    if found := _NOT_UNDERSTOOD.search(line):
        raise not_understood(found[0])
    verb = _find_verb(line, is_known)
    subject = line[: verb.start()]
    complement = line[verb.end() :]
    if found := re.match(f"[不没](?:{_VERBS})", complement):  # 不是不会飞
        raise not_understood(found[0])
    negation = ["not"] if verb["negation"] else []
    auxiliary = _AUXILIARIES.get(verb["verb"])
    if auxiliary != "is":
        do_support = ["does", "not"] if negation else []
        verbs = [auxiliary, *negation] if auxiliary else [*do_support, verb["verb"]]
        return [*determiner, *_names(subject), *verbs, *_names(complement)]
    complement = re.sub("(?<=[^目])的$", "", complement)
    if complement == "什么颜色" and not negation:
        return ["what", "colour", "is", *determiner, subject]
    if complement == "谁" and "的" in subject and not is_known(subject):  # 李四的父亲是谁
        subject, complement = complement, subject
    return [*determiner, *_names(subject), "is", *negation, *_predicate(complement, is_known)]


def _in_statement_form(line: str) -> str:
    """Remove what only marks a question: 企鹅会不会飞 and 企鹅是否会飞 both ask whether 企鹅会飞."""
    line = re.sub("^请问,?|[吗呢]$", "", line)
    line = re.sub(r"(.{1,2})[不没]\1", r"\1", line)
    line = re.sub(f"是否(?=都?(?:{_VERBS}))|(?<=[是能])否", "", line)
    return re.sub("是(不?[会能].+)的$", r"\1", line)


def _split_determiner(line: str) -> tuple[list[str], str]:
    for determiner, pattern in _DETERMINERS.items():
        found = re.match(pattern, line)
        if found and not re.match(f"什么[不没]?(?:{_VERBS})", line):  # In 什么会飞, the word 什么 is the whole subject.
            return [determiner], line[found.end() :]
    return [], line


def _find_verb(line: str, is_known: Callable[[str], bool]) -> re.Match[str]:
    """Find the main verb. A name may contain a verb too, as 人工智能 contains 能."""
    verbs = list(_VERB.finditer(line))
    after_a_known_name = [verb for verb in verbs if is_known(line[: verb.start()])]
    copulas = [verb for verb in verbs if verb["verb"] == "是"]
    if after_a_known_name:
        return after_a_known_name[-1]
    if len(copulas) == 1:
        return copulas[0]
    is_one_phrase = len(verbs) == 2 and verbs[0].end() == verbs[1].start() and verbs[1]["verb"] not in _AUXILIARIES
    if len(verbs) == 1 or is_one_phrase:  # 会吃鱼 is one phrase.
        return verbs[0]
    raise HornbookError(
        tr("cannot tell which word of {line} is the verb. Put spaces around it: 猫 抓 老鼠", line=line[:60])
    )


def _predicate(complement: str, is_known: Callable[[str], bool]) -> list[str]:
    """Read what follows 是. It is a category, or a relation such as 李四的父亲 or 鸟的一部分."""
    owner, _, role = complement.rpartition("的")
    if not owner or not role or is_known(complement):
        return _names(complement)
    if re.match(f"(?:{_CLASSIFIER})?[不没]?(?:{_VERBS})", owner) and not is_known(owner):  # 不会飞的鸟
        raise not_understood(f"{owner}的")
    role = {"一部分": "part", "一种": "kind"}.get(role, role)
    return [*_names(role), "of", *_names(owner)]


def _names(text: str) -> list[str]:
    """Read a name, a question word, or several names that 和 joins."""
    if text in _QUESTION_WORDS:
        return [_QUESTION_WORDS[text]]
    if found := re.search(f"什么|哪|谁|{_DETERMINERS['all']}|{_DETERMINERS['some']}", text):
        raise not_understood(found[0])
    names = [re.sub(f"^{_CLASSIFIER}", "", name) for name in re.split(_AND, text)]
    return " and ".join(names).split()
