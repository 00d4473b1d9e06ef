"""Applying a semantic network's rules until nothing changes."""

from collections.abc import Iterator, Sequence

from hornbook.errors import HornbookError
from hornbook.symbolic.deadline import Deadline
from hornbook.symbolic.knowledge.semantic_net import Chain, Link, Network
from hornbook.symbolic.knowledge.statements import Knowledge, Rule, Statement
from hornbook.symbolic.knowledge.wordnet import WordNet
from hornbook.symbolic.terms import Bindings, match, substitute


def settled(knowledge: Knowledge, wordnet: WordNet | None = None, deadline: Deadline | None = None) -> Network:
    """The network with all that its rules conclude.

    Each round draws its conclusions afresh, because a new exception can take away the ground of an older one.
    """
    concluded: dict[Statement, Link] = {}
    seen: set[frozenset[tuple[Statement, frozenset[Statement]]]] = set()
    while True:
        network = Network(knowledge, wordnet, deadline or Deadline(), concluded.values())
        drawn = {link.says: link for rule in reversed(knowledge.rules) for link in _conclusions(network, rule)}
        unsteady = [link for says, link in drawn.items() if says not in concluded]
        unsteady += [link for says, link in concluded.items() if not link.rests_on | {says} <= drawn.keys()]
        if not unsteady:
            return network
        state = frozenset((says, link.rests_on) for says, link in drawn.items())
        if state in seen and drawn.keys() != concluded.keys():
            raise HornbookError(f"The rules undo their own premises, and never settle. See: {unsteady[0].text}")
        seen.add(state)
        concluded = drawn


def _conclusions(network: Network, rule: Rule) -> Iterator[Link]:
    """Each is stored only at the most general node for which the rule holds, so that exceptions below it stand."""
    found: dict[Statement, Link] = {}
    for bindings, chain in _proofs(network, rule.premises, {}, ()):
        says = Statement(*substitute(tuple(rule.conclusion), bindings))
        rests_on = frozenset[Statement]().union(*(link.rests_on | {link.says} for link in chain if link.because))
        if says not in found and says not in rests_on:
            values = ", ".join(sorted(f"{variable} = {network.name(value)}" for variable, value in bindings.items()))
            found[says] = Link(says, f"{rule.text}  [{values}]" if values else rule.text, chain, rests_on)
    for says, link in found.items():
        above = (kind for kind in network.kinds(says.subject) if says.subject not in network.kinds(kind))
        denied = says._replace(true=not says.true) in network.knowledge.facts
        if not denied and not any(says._replace(subject=kind) in found for kind in above):
            yield link


def _proofs(
    network: Network, premises: Sequence[Statement], bindings: Bindings, chain: Chain
) -> Iterator[tuple[Bindings, Chain]]:
    if not premises:
        yield bindings, chain
        return
    for found, reason in network.solve(Statement(*substitute(tuple(premises[0]), bindings))):
        extended = match(tuple(premises[0]), tuple(found), bindings) or {}
        yield from _proofs(network, premises[1:], extended, chain + reason)
