"""Forward chaining: apply every rule to the known facts, add the conclusions, and repeat until nothing is new.

The definition comes first: `forward_chain` is the textbook's algorithm, which reaches a fixed point of the rules.
`apply_rules` is the form that a semantic network uses, and is tested against it. There a premise may hold by
inheritance, and a conclusion is a default. The reasoning is then nonmonotonic: a new exception can remove the
justification of an older conclusion.
"""

from collections.abc import Iterator, Sequence

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.symbolic.deadline import Deadline
from hornbook.symbolic.knowledge.links import Chain, Link
from hornbook.symbolic.knowledge.semantic_net import SemanticNetwork
from hornbook.symbolic.knowledge.statements import DefaultRule, KnowledgeBase, Statement
from hornbook.symbolic.knowledge.wordnet import WordNet
from hornbook.symbolic.terms import Bindings


def forward_chain(facts: set[Statement], rules: Sequence[DefaultRule]) -> set[Statement]:
    """Return the facts together with all that follows from them, if there is no inheritance and no exception."""
    while True:
        new = set()
        for rule in rules:
            thetas: list[Bindings] = [{}]  # These substitutions make all the premises so far into facts.
            for premise in rule.premises:
                matches = (premise.match(fact, theta) for theta in thetas for fact in facts)
                thetas = [theta for theta in matches if theta is not None]
            new |= {rule.conclusion.substitute(theta) for theta in thetas}
        if new <= facts:
            return facts
        facts = facts | new


def apply_rules(kb: KnowledgeBase, wordnet: WordNet | None = None, deadline: Deadline | None = None) -> SemanticNetwork:
    """Return the network of a knowledge base, with all that its rules conclude.

    Each round derives all the conclusions again, so that one which has lost its justification disappears.
    """
    old: dict[Statement, Link] = {}
    earlier_rounds = set()
    while True:
        network = SemanticNetwork(kb, wordnet, deadline or Deadline(), old.values())
        new: dict[Statement, Link] = {}
        for rule in reversed(kb.rules):  # If two rules have one conclusion, the first in the file justifies it.
            new |= {link.statement: link for link in _conclusions(network, rule)}
        added = [link for link in new.values() if link.statement not in old]
        retracted = [link for link in old.values() if not {link.statement, *link.depends_on} <= new.keys()]
        changed = added + retracted
        if not changed:
            return network
        this_round = frozenset((link.statement, link.depends_on) for link in new.values())
        if this_round in earlier_rounds and new.keys() != old.keys():
            raise HornbookError(
                tr("The rules undo their own premises, and never settle. See: {text}", text=changed[0].text)
            )
        earlier_rounds.add(this_round)
        old = new


def _conclusions(network: SemanticNetwork, rule: DefaultRule) -> Iterator[Link]:
    """Yield what a rule concludes, but only at the most general nodes, so that exceptions below them still count."""
    links: dict[Statement, Link] = {}
    for theta, chain in _satisfy(network, rule.premises, {}, ()):
        conclusion = rule.conclusion.substitute(theta)
        depends_on = set[Statement]()
        for link in chain:
            if link.justification:
                depends_on |= {link.statement, *link.depends_on}
        if conclusion not in links and conclusion not in depends_on:  # A conclusion must not justify itself.
            links[conclusion] = Link(conclusion, _describe(rule, theta, network.kb), chain, frozenset(depends_on))
    for conclusion, link in links.items():
        subject = conclusion.subject
        above = (category for category in network.categories(subject) if subject not in network.categories(category))
        is_inherited = any(conclusion._replace(subject=category) in links for category in above)
        is_denied = conclusion._replace(positive=not conclusion.positive) in network.kb.facts
        if not is_inherited and not is_denied:
            yield link


def _satisfy(
    network: SemanticNetwork, premises: Sequence[Statement], theta: Bindings, chain: Chain
) -> Iterator[tuple[Bindings, Chain]]:
    """Yield each extension of `theta` under which all the premises hold, with the links that make them hold."""
    if not premises:
        yield theta, chain
        return
    first, *rest = premises
    for statement, support in network.ask_vars(first.substitute(theta)):
        yield from _satisfy(network, rest, first.match(statement, theta) or {}, chain + support)


def _describe(rule: DefaultRule, theta: Bindings, kb: KnowledgeBase) -> str:
    bindings = sorted(f"{variable} = {kb.spell(value)}" for variable, value in theta.items())
    return f"{rule.text}  [{', '.join(bindings)}]" if bindings else rule.text
