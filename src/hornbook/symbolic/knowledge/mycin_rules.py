"""MYCIN's knowledge base: its parameters and production rules, and the parsing of rules and of the user's answers."""

import graphlib
import operator
import re
import unicodedata
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from hornbook.errors import HornbookError, unknown
from hornbook.i18n import tr
from hornbook.symbolic.syntax import BadSyntax, Grammar

_GRAMMAR = Grammar(r"""
    start: (note | goal | parameter | rule)*
    note: "note"i TEXT
    goal: "goal"i WORD (_COMMA WORD)*
    parameter: "parameter"i WORD _COLON kind ["ask"i [FIRST] TEXT]
    kind: "yes"i "or"i "no"i                -> yes_no
        | "number"i                         -> number
        | "one"i "of"i WORD (_COMMA WORD)*  -> single_valued
        | "any"i "of"i WORD (_COMMA WORD)*  -> multivalued
    rule: "rule"i WORD _COLON "if"i disjunction "then"i conclusion ("and"i conclusion)*
    ?disjunction: conjunction ("or"i conjunction)*
    ?conjunction: clause ("and"i clause)*
    ?clause: WORD "is"i [NOT] WORD          -> identity
           | WORD COMPARISON WORD           -> comparison
           | "(" disjunction ")"
    conclusion: WORD "is"i [NOT] WORD ["(" WORD ")"]

    FIRST: "first"i
    NOT: "not"i
    COMPARISON: /[<>]=?|=/
    WORD: /[-+]?\.?\w[\w.+-]*/
    TEXT: /"[^"\n]*"|“[^”\n]*”/
    _COMMA: /[,，、]/
    _COLON: /[:：]/
    %ignore /\s+/
    %ignore /#.*/
""")

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
MAX_CHAIN_LENGTH = 100
"""The limit on a chain of parameters in which each is concluded from the next. Each link is a level of recursion."""

_NUMBER = re.compile(r"[-+]?([0-9]{1,15}(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]{1,2})?")
_YES = ("yes", "y", "true", "是", "有")
_NO = ("no", "n", "false", "否", "没有")
_UNKNOWN = ("unknown", "unk", "?", "", "不知道")

Value = str | float
Beliefs = dict[Value, float]
"""The certainty factor of each value of one parameter."""


@dataclass(frozen=True)
class Parameter:
    """Something that a consultation can find out, such as the shape of an organism.

    Attributes:
        kind: A "yes_no" parameter has the one value "yes". The answer "no" is evidence against that value.
        question: What the user is asked. Without a question, only rules can find the value.
        ask_first: Whether the user is asked before the rules are tried.
    """

    name: str
    kind: Literal["yes_no", "number", "single_valued", "multivalued"]
    values: tuple[str, ...]
    question: str | None
    ask_first: bool

    def parse_value(self, word: str) -> tuple[Value, int]:
        """Return the value that a word names, and a sign: 1 if the word affirms the value, or -1 if it denies it."""
        if self.kind == "number":
            if not _NUMBER.fullmatch(word):
                raise HornbookError(
                    tr("{name} is a number, such as 37.5, not {word!r}.", name=self.name, word=word[:40])
                )
            return float(word), 1
        if self.kind == "yes_no":
            if word not in _YES + _NO:
                raise unknown(tr("value of {name}", name=self.name), word[:40], ("yes", "no"))
            return "yes", (1 if word in _YES else -1)
        if word not in self.values:
            raise unknown(tr("value of {name}", name=self.name), word[:40], self.values)
        return word, 1

    def read_answer(self, text: str) -> Beliefs:
        """Read an answer such as `rod`, `rod 0.7`, `rod (0.7), coccus (0.3)` or `unknown`."""
        text = unicodedata.normalize("NFKC", text).casefold().strip()
        if text in _UNKNOWN:
            return {}
        if self.kind == "number" and re.search("[,;]", text):
            raise HornbookError(
                tr("{name} is one number, with a point and no commas, not {text!r}.", name=self.name, text=text[:40])
            )
        beliefs: Beliefs = {}
        for part in re.split("[,;、]", text):
            word, *cf_words = part.replace("(", " ").replace(")", " ").split() or [""]
            value, sign = self.parse_value(word)
            beliefs[value] = sign * _parse_cf(" ".join(cf_words) or "1")
        if self.kind == "single_valued" and sum(cf for cf in beliefs.values() if cf > 0) > 1 + 1e-9:
            raise HornbookError(
                tr("{name} has one value. Give one, or certainties that add up to at most 1.", name=self.name)
            )
        return beliefs


class PremiseClause(NamedTuple):
    """A test of one parameter. The predicate is "is", "is not", "known", "unknown" or one of the `COMPARISONS`."""

    parameter: str
    predicate: str
    value: Value


class CompoundPremise(NamedTuple):
    """A conjunction or a disjunction of premises."""

    connective: Literal["and", "or"]
    parts: tuple["Premise", ...]


Premise = PremiseClause | CompoundPremise


class Conclusion(NamedTuple):
    """The evidence that a rule gives for a value, if its premise is certain. A negative `cf` is evidence against."""

    parameter: str
    value: Value
    cf: float


@dataclass(frozen=True, eq=False)
class ProductionRule:
    """A rule of the form "if premise then conclusions". `text` and `line` show it as it stands in its file."""

    name: str
    premise: Premise
    conclusions: tuple[Conclusion, ...]
    tested_parameters: tuple[str, ...]
    text: str
    line: int


@dataclass
class RuleBase:
    """A knowledge base. `rules` is an index: for each parameter, it lists the rules that conclude about it."""

    parameters: dict[str, Parameter] = field(default_factory=dict)
    rules: dict[str, list[ProductionRule]] = field(default_factory=dict)
    goals: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def parameter(self, name: str) -> Parameter:
        """Look up a parameter by a name that the user typed."""
        if name.casefold() not in self.parameters:
            raise unknown(tr("parameter"), name[:40], self.parameters)
        return self.parameters[name.casefold()]


def parse_rule_base(text: str, source: object = "the rules") -> RuleBase:
    """Read a rule base. A parameter may be declared after the rules that use it."""
    rule_base = RuleBase()
    rule_names = set[str]()
    statements: list[Any] = _GRAMMAR.parse(text, source).children
    for statement in sorted(statements, key=lambda statement: statement.data != "parameter"):
        try:
            match statement.data, statement.children:
                case "parameter", [name, kind, first, question]:
                    _add_parameter(rule_base, name.casefold(), kind, bool(first), question)
                case "note", [quoted]:
                    rule_base.notes.append(quoted[1:-1])
                case "goal", names:
                    rule_base.goals += [rule_base.parameter(name).name for name in names]
                case "rule", [name, *_]:
                    if name in rule_names:
                        raise HornbookError(
                            tr("There is already a rule {name}. Give this one another name.", name=name)
                        )
                    rule_names.add(str(name))
                    _add_rule(rule_base, statement, text)
        except HornbookError as error:
            raise BadSyntax(source, statement.meta.line, str(error)) from None
    if not rule_base.goals:
        raise BadSyntax(source, None, tr("there is no goal. Name the parameter to find, as in: goal identity"))
    _check_chains(rule_base, source)
    return rule_base


def _add_parameter(rule_base: RuleBase, name: str, kind: Any, ask_first: bool, quoted_question: str | None) -> None:
    values = tuple(value.casefold() for value in kind.children)
    if name in rule_base.parameters:
        raise HornbookError(tr("{name} is declared twice. Remove one.", name=name))
    if reserved := {"known", "not", *_UNKNOWN}.intersection(values):
        raise HornbookError(
            tr("{reserved!r} has a meaning of its own. Give the value another name.", reserved=min(reserved))
        )
    question = quoted_question[1:-1] if quoted_question else None
    rule_base.parameters[name] = Parameter(name, kind.data, values, question, ask_first)
    rule_base.rules[name] = []


def _add_rule(rule_base: RuleBase, tree: Any, file_text: str) -> None:
    name, premise_tree, *conclusion_trees = tree.children
    conclusions = tuple(_parse_conclusion(rule_base, conclusion) for conclusion in conclusion_trees)
    premise = _parse_premise(rule_base, premise_tree)
    tested = tuple(dict.fromkeys(_tested_parameters(premise)))
    without_comments = re.sub("#.*", "", file_text[tree.meta.start_pos : tree.meta.end_pos])
    rule = ProductionRule(str(name), premise, conclusions, tested, " ".join(without_comments.split()), tree.meta.line)
    for concluded in {conclusion.parameter for conclusion in conclusions}:
        rule_base.rules[concluded].append(rule)


def _parse_conclusion(rule_base: RuleBase, tree: Any) -> Conclusion:
    name, negated, word, cf = tree.children
    parameter = rule_base.parameter(name)
    value, sign = parameter.parse_value(word.casefold())
    if negated:
        sign = -sign
    return Conclusion(parameter.name, value, sign * _parse_cf(cf or "1"))


def _parse_premise(rule_base: RuleBase, tree: Any) -> Premise:
    if tree.data in ("conjunction", "disjunction"):
        parts = [_parse_premise(rule_base, part) for part in tree.children]
        return CompoundPremise("and" if tree.data == "conjunction" else "or", tuple(parts))
    name, operator_or_not, word = tree.children
    parameter = rule_base.parameter(name)
    word = word.casefold()
    if tree.data == "comparison":
        if parameter.kind != "number":
            raise HornbookError(tr("{name} is not a number. Test it with 'is'.", name=parameter.name))
        number, _ = parameter.parse_value(word)
        return PremiseClause(parameter.name, str(operator_or_not), number)
    negated = operator_or_not is not None
    if word in ("known", "unknown"):
        opposite = "unknown" if word == "known" else "known"
        return PremiseClause(parameter.name, opposite if negated else word, word)
    value, sign = parameter.parse_value(word)
    if negated:
        sign = -sign
    return PremiseClause(parameter.name, "is" if sign > 0 else "is not", value)


def _parse_cf(text: str) -> float:
    if not (_NUMBER.fullmatch(text) and -1 <= float(text) <= 1):
        raise HornbookError(tr("A certainty is a number from -1 to 1, such as 0.7, not {text!r}.", text=text[:40]))
    return float(text)


def _tested_parameters(premise: Premise) -> list[str]:
    if isinstance(premise, PremiseClause):
        return [premise.parameter]
    return [name for part in premise.parts for name in _tested_parameters(part)]


def _check_chains(rule_base: RuleBase, source: object) -> None:
    """Refuse chains of rules that are circular or too long.

    A rule may test the parameter that it concludes. A longer cycle would make the result depend on the order of goals.
    """
    subgoals = {}
    for name, rules in rule_base.rules.items():
        tested = {parameter for rule in rules for parameter in rule.tested_parameters}
        subgoals[name] = sorted(tested - {name})
    lengths: dict[str, int] = {}
    try:
        for name in graphlib.TopologicalSorter(subgoals).static_order():
            lengths[name] = 1 + max((lengths[subgoal] for subgoal in subgoals[name]), default=0)
    except graphlib.CycleError as error:
        cycle = error.args[1]
        line = next(rule.line for rule in rule_base.rules[cycle[1]] if cycle[0] in rule.tested_parameters)
        raise BadSyntax(
            source, line, tr("the rules go in a circle: {cycle}. Remove one.", cycle=" -> ".join(cycle))
        ) from None
    if max(lengths.values()) > MAX_CHAIN_LENGTH:
        raise BadSyntax(
            source,
            None,
            tr(
                "a chain of rules is more than {max_chain_length} steps long. Shorten it.",
                max_chain_length=MAX_CHAIN_LENGTH,
            ),
        )
