"""Parsing the plain sentences in which a semantic network is told its facts and rules, and is asked questions."""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import product, takewhile

from hornbook.errors import HornbookError
from hornbook.i18n import tr, tr_noop
from hornbook.symbolic.knowledge.chinese import is_unspaced_chinese
from hornbook.symbolic.knowledge.paraphrases import not_understood
from hornbook.symbolic.knowledge.questions import COLOUR, Question
from hornbook.symbolic.knowledge.statements import (
    CAN,
    HAS,
    HAS_PART,
    IS,
    DefaultRule,
    KnowledgeBase,
    Statement,
    canonical_name,
)
from hornbook.symbolic.knowledge.words import split_conjuncts, tokenize
from hornbook.symbolic.syntax import BadSyntax
from hornbook.symbolic.terms import Scope, Term, Var, variables

_MAX_WORDS_IN_A_NAME = 7
_QUANTIFIERS = {"all": "all", "every": "all", "each": "all", "some": "some", "any": "some"}
_ARTICLES = ("a", "an", "the", *_QUANTIFIERS)
_PLACES = ("in", "on", "at", "under", "near")
_PREPOSITIONS = ("of", "in", "on", "at", "to", "from", "with", "by", "for", "than", "under", "near", "into", "about")
_AUXILIARIES = (IS, CAN, HAS, "does")
_QUESTION_WORDS = ("what", "who")
_SUBJECT = re.compile(rf"(?:(?:{'|'.join(_ARTICLES)}|no) )?(.+?) (?:is|are|can|cannot|has|have|does|do) ")
_EXAMPLES = tr_noop('Write like: a canary is a bird; birds can fly; a "polar bear" eats seals.')


def parse_knowledge_base(text: str, source: object = "the facts") -> KnowledgeBase:
    """Read one fact or rule from each line.

    A first pass collects the subjects of "is", "can" and "has". From "a polar bear is a bear" it learns the name
    "polar bear", so that the second pass can find the verb of "polar bears eat seals".
    """
    lines = [line.partition("#")[0].strip() for line in text.split("\n")]
    subjects = {canonical_name(subject) for line in lines for subject in _subjects(line[:1000])}
    kb = KnowledgeBase()
    for number, line in enumerate(lines, 1):
        try:
            if line:
                SentenceParser(line, kb, lambda name: canonical_name(name) in subjects).tell()
        except HornbookError as error:
            raise BadSyntax(source, number, str(error)) from None
    if not kb.facts and not kb.rules:
        raise BadSyntax(source, None, tr("there are no facts. Write lines such as: a canary is a bird"))
    return kb


def _subjects(line: str) -> list[str]:
    if is_unspaced_chinese(line):
        with suppress(HornbookError):  # The second pass reports the mistake.
            line = " ".join(tokenize(line, lambda name: False))
    match = _SUBJECT.match(line.casefold())
    return match[1].split(" and ") if match else []


class SentenceParser:
    """The parser of one line. It uses `is_known` to find where a name of several words ends."""

    def __init__(self, line: str, kb: KnowledgeBase, is_known: Callable[[str], bool]) -> None:
        self._line = line
        self._kb = kb
        self._is_known = is_known
        self._variables = Scope()

    def tell(self) -> None:
        """Add the line's fact or rule to the knowledge base."""
        words = tokenize(self._line, self._is_known)
        if words[:1] == ["if"]:
            self._tell_rule(words[1:])
            return
        facts = self._facts(words)
        if self._variables:
            raise HornbookError(tr("a fact has no variables. Write a rule: if ?x is a bird then ?x can fly"))
        self._kb.facts.update(dict.fromkeys(facts, self._line))

    def _facts(self, words: list[str]) -> list[Statement]:
        """Read a fact about one or more subjects and objects, as in "cats and dogs have fur and claws"."""
        if words[:1] == ["not"] and words[1:] and words[1] not in _ARTICLES:  # No reptile has fur.
            fact = self._statement(words[1:])
            if not fact.positive:
                raise not_understood("no")
            return [fact._replace(positive=False)]
        conjuncts = split_conjuncts(words)
        subjects = list(takewhile(self._is_one_name, conjuncts[:-1]))
        sentence, *objects = conjuncts[len(subjects) :]
        for subject in [*subjects, sentence]:
            if subject[:1] in (["some"], ["any"]):
                raise not_understood(subject[0])
        fact = self._statement(sentence)
        if not all(fact.positive and self._is_another_object(other, sentence[-1]) for other in objects):
            raise not_understood("and")
        lefts = [self._name(subject, is_noun=True) for subject in subjects]
        rights = [self._name(other) for other in objects]
        if fact.relation == HAS_PART:  # This relation runs from right to left.
            lefts, rights = rights, lefts
        pairs = product([*lefts, fact.subject], [fact.object, *rights])
        return [fact._replace(subject=left, object=right) for left, right in pairs]

    def _is_one_name(self, words: list[str]) -> bool:
        words = _without_article(words)
        return len(words) == 1 or self._is_known(" ".join(words))

    def _is_another_object(self, words: list[str], first: str) -> bool:
        """Tell "birds have wings and feathers" from "birds have wings and fly", by the form of the two words."""
        if not self._is_one_name(words):
            return False
        return len(words) > 1 or self._is_known(words[0]) or words[0].endswith("s") == first.endswith("s")

    def _tell_rule(self, words: list[str]) -> None:
        if words.count("then") != 1:
            raise HornbookError(
                tr("a rule has one 'then', as in: if ?x eats ?y and ?y is an animal then ?x is a hunter")
            )
        then = words.index("then")
        premises = tuple(self._statement(conjunct) for conjunct in split_conjuncts(words[:then]))
        bound = set(self._variables.values())
        for conjunct in split_conjuncts(words[then + 1 :]):
            conclusion = self._statement(conjunct)
            for variable in variables(tuple(conclusion)):
                if variable not in bound:
                    raise HornbookError(
                        tr(
                            "{variable} appears only after 'then'. Say before it what {variable} must be.",
                            variable=variable,
                        )
                    )
            self._kb.rules.append(DefaultRule(premises, conclusion, self._line))

    def question(self) -> Question:
        """Return what the line asks. Its statements have a variable in the place of "what", "who" or "which"."""
        words = tokenize(self._line, self._is_known)
        match words:
            case ["what", "colour", "is", *subject] if subject:
                return Question((self._query([*subject, IS, "what"]),), category=COLOUR)
            case ["where", "is" | "does", _, *_]:
                return Question(tuple(self._query(["what", *words[1:], place]) for place in _PLACES))
            case ["which", "is" | "can" | "has", *_]:
                return Question((self._query(["who", *words[1:]]),))
            case ["which", _, _, *_] | ["what", _, "is" | "can" | "has" | "does", _, *_] if (
                words[1] not in _AUXILIARIES
            ):
                end = 1 + (self._length_of_known_name(words[1:]) or 1)
                return Question((self._query(["who", *words[end:]]),), category=str(self._name(words[1:end], True)))
            case ["which" | "where" as word, *_]:
                raise not_understood(word)
        query = self._query(words)
        determiner = words[1] if words[0] in _AUXILIARIES else words[0]
        quantifier = _QUANTIFIERS.get(determiner, "")
        if quantifier and not query.positive:  # "Can all birds not fly?" has two readings.
            raise not_understood(f"{determiner} ... not")
        if self._variables and any(_QUANTIFIERS.get(word) == "some" for word in words[:3]):
            raise not_understood("some")
        return Question((query,), quantifier)

    def _query(self, words: list[str]) -> Statement:
        words = self._in_statement_order(words)
        return self._statement([f"?{word}" if word in _QUESTION_WORDS else word for word in words])

    def _in_statement_order(self, words: list[str]) -> list[str]:
        if len(words) <= 2:
            return words
        first, second, *rest = words
        if first in _AUXILIARIES:  # Is a canary a bird?
            return self._undo_inversion(first, words[1:])
        if first not in _QUESTION_WORDS or rest[0] == "not":
            return words
        if second == CAN and rest[-1] == "does" and len(rest) > 1:  # What can a canary do?
            return [*rest[:-1], CAN, first]
        if second == "does" or (second == IS and rest[-1] in _PREPOSITIONS):  # What does a canary eat?
            return [*self._undo_inversion(second, rest), first]
        is_chinese = "什么" in self._line  # A Chinese question already has the order of a statement.
        if first == "what" and second == IS and self._is_noun(rest) and not is_chinese:  # What is a canary?
            return [*rest, IS, first]
        return words

    def _undo_inversion(self, auxiliary: str, words: list[str]) -> list[str]:
        """Put the auxiliary verb back after the subject: "is a polar bear white" becomes "polar bear is white"."""
        if words[0] in _ARTICLES:
            words = words[1:]
        words_after_a_subject = (*_ARTICLES, "part", "not") if auxiliary == IS else (HAS, "not")
        end = self._length_of_known_name(words) or _find(words, words_after_a_subject, start=1) or 1
        return [" ".join(words[:end]), auxiliary, *words[end:]]

    def _length_of_known_name(self, words: list[str]) -> int:
        """Return the length of the longest known name with which the words begin, or 0 if there is none."""
        lengths = range(1, min(len(words), _MAX_WORDS_IN_A_NAME + 1))
        return max((length for length in lengths if self._is_known(" ".join(words[:length]))), default=0)

    def _is_noun(self, words: list[str]) -> bool:
        """Tell "what is a canary?", which asks for categories, from "what is yellow?", which asks for members."""
        name = canonical_name(" ".join(words))
        is_adjective = name in self._kb.spelling and name not in self._kb.nouns
        return not self._is_relation(words) and not is_adjective

    def _is_relation(self, words: list[str]) -> bool:
        """Tell whether the words are like "the parent of Ann", and are not one name like "a bird of prey"."""
        has_preposition = any(word in _PREPOSITIONS for word in words[:-1])
        return has_preposition and not self._is_known(" ".join(_without_article(words)))

    def _statement(self, words: list[str]) -> Statement:
        if len(words) > 1 and words[1] not in _AUXILIARIES:  # In "a is b", the word "a" is a name.
            words = _without_article(words)
        position = self._find_verb(words)
        subject = self._name(words[:position], is_noun=True)
        verb, *rest = words[position:]
        for word in rest[:-1]:
            if _QUANTIFIERS.get(word) == "all":  # "Cats eat mice" does not say that they eat all mice.
                raise not_understood(word)
        positive = rest[:1] != ["not"]
        if not positive:
            rest = rest[1:]
        if verb == "does" and rest:
            verb, *rest = rest
        if verb == IS and self._is_relation(rest):
            return self._relation(subject, rest, positive)
        if verb == CAN and rest[1:] and rest[0] in _ARTICLES:  # What can a cat eat?
            raise not_understood(f"can {rest[0]}")
        if verb in _AUXILIARIES:
            return Statement(verb, subject, self._name(rest), positive)
        if len(rest) > 1 and rest[0] in _PREPOSITIONS:
            return Statement(f"{canonical_name(verb)} {rest[0]}", subject, self._name(rest[1:]), positive)
        return Statement(canonical_name(verb), subject, self._name(rest) if rest else "", positive)

    def _find_verb(self, words: list[str]) -> int:
        """Return the position of the first auxiliary verb, or else that of the word after the subject."""
        if position := _find(words, _AUXILIARIES, start=1):
            return position
        position = self._length_of_known_name(words) or 1
        content_words = [word for word in words[position:] if word not in _ARTICLES + _PREPOSITIONS]
        # The guess is safe in a short sentence, or if the subject or the verb ends in s, as in "cats eat".
        has_agreement = any(word.endswith("s") for word in words[position - 1 : position + 1])
        if not content_words or (len(content_words) > 2 and not has_agreement):
            raise HornbookError(
                tr("cannot find the verb in {words!r}. {examples}", words=" ".join(words)[:60], examples=tr(_EXAMPLES))
            )
        return position

    def _relation(self, subject: Term, words: list[str], positive: bool) -> Statement:
        """Parse the words after "is" in a sentence such as "Ann is the parent of Bo"."""
        end = _find(words, _PREPOSITIONS, start=0) + 1
        relation = " ".join(canonical_name(word) for word in words[:end] if word not in _ARTICLES)
        other = self._name(words[end:], is_noun=True)
        if relation == "part of":
            return Statement(HAS_PART, other, subject, positive)
        if relation in ("kind of", "type of"):
            return Statement(IS, subject, other, positive)
        return Statement(f"is {relation}", subject, other, positive)

    def _name(self, words: list[str], is_noun: bool = False) -> str | Var:
        """Return the variable or the canonical name for these words, and record how the name was typed."""
        if not words:
            raise HornbookError(tr("the sentence is unfinished. {examples}", examples=tr(_EXAMPLES)))
        has_article = _without_article(words) != words
        text = " ".join(_without_article(words))
        if re.fullmatch(r"\?\w+", text):
            return self._variables[text]
        for word in words:
            if word.startswith("?") or word in ("and", "or", "then", IS, "not"):
                raise HornbookError(
                    tr("{word!r} cannot stand inside a name. Say one thing a line, or put it in quotes.", word=word)
                )
        name = canonical_name(text)
        start = self._line.casefold().find(text)
        typed = self._line[start : start + len(text)]
        self._kb.spelling.setdefault(name, typed if typed.casefold() == text else text)
        if is_noun or has_article or text.endswith("s"):
            self._kb.nouns.add(name)
        return name


def _find(words: list[str], wanted: tuple[str, ...], start: int) -> int:
    """Return the position of the first wanted word at or after `start`, or 0 if there is none."""
    return next((position for position in range(start, len(words)) if words[position] in wanted), 0)


def _without_article(words: list[str]) -> list[str]:
    return words[1:] if len(words) > 1 and words[0] in _ARTICLES else words
