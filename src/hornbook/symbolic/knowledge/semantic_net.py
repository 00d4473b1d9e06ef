"""A semantic network: facts are links between nodes, and a node inherits them from the categories above it.

A property is stored once, at the most general category that has it. It is a default, which a more specific category
can override. To learn whether a penguin can fly, follow the is-a links up from "penguin", and collect what each
category says. "Birds can fly" is overridden by "penguins cannot fly", because penguins are birds. With multiple
inheritance, two categories may disagree although neither is below the other. The answer is then "ambiguous".

Quillian, "Semantic Memory", 1968. The rule for exceptions is Touretzky's inferential distance.

The definition comes first: `inherit`. `SemanticNetwork` applies it to the is-a links, and also knows that a part of a
part is a part. forward_chaining.py adds rules with variables, as in Cyc. WordNet can supply the categories and the
parts of English nouns.

Departures from Quillian: a link has a name and a direction, and a question follows the links upward, in place of
spreading activation from two nodes. Departures from Cyc: there is one context, and a premise is a plain conjunction.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from hornbook.symbolic.deadline import Deadline
from hornbook.symbolic.knowledge.links import Ancestors, Chain, Link, LinkStore
from hornbook.symbolic.knowledge.statements import CAN, HAS, HAS_PART, IS, KnowledgeBase, Statement
from hornbook.symbolic.knowledge.wordnet import WordNet
from hornbook.symbolic.terms import Var

NETWORKS = Path(__file__).with_name("networks")


class NetworkAnswer(NamedTuple):
    """The answer to a yes-or-no question, with the chain of links that supports it."""

    answer: Literal["yes", "no", "ambiguous", "unknown"]
    chain: Chain = ()


def inherit(
    affirming: Mapping[str, Chain], denying: Mapping[str, Chain], ancestors: Callable[[str], Container[str]]
) -> NetworkAnswer:
    """Decide whether a node has a property, by inheritance with exceptions.

    Args:
        affirming: The node's categories that say that it has the property, each with the chain of links that shows it.
        denying: The node's categories that say that it does not.
        ancestors: A function that gives a category and all the categories above it.
    """

    def is_overridden(category: str, rivals: Iterable[str]) -> bool:
        return any(category in ancestors(rival) and rival not in ancestors(category) for rival in rivals)

    yes = [chain for category, chain in affirming.items() if not is_overridden(category, denying)]
    no = [chain for category, chain in denying.items() if not is_overridden(category, affirming)]
    if yes and no:
        return NetworkAnswer("ambiguous", yes[0] + no[0])
    if yes:
        return NetworkAnswer("yes", yes[0])
    if no:
        return NetworkAnswer("no", no[0])
    return NetworkAnswer("unknown")


class SemanticNetwork:
    """All that follows by inheritance from the facts of a knowledge base and from the `conclusions` of its rules."""

    def __init__(
        self, kb: KnowledgeBase, wordnet: WordNet | None, deadline: Deadline, conclusions: Iterable[Link] = ()
    ) -> None:
        self.kb = kb
        self._wordnet = wordnet
        self._deadline = deadline
        self._store = LinkStore(kb, conclusions, wordnet)
        # A network never changes, so each of these searches is done only once.
        self.categories = cache(self._find_categories)
        self._ancestors = cache(self._find_ancestors)
        self._parts = cache(self._find_parts)
        self._subject_index = cache(self._build_subject_index)

    def ask(self, relation: str, subject: str, obj: str) -> NetworkAnswer:
        """Tell whether the subject stands in this relation to the object."""
        self._deadline.check()
        if relation == IS:
            chain = self._is_a_chain(subject, obj)
            if chain is not None:
                return NetworkAnswer("yes", chain)
        inherited = self._inherit_from(self.categories(subject), relation, obj)
        if inherited.answer == "unknown" and relation in (HAS, HAS_PART):
            for part, part_chain in self._parts(subject).items():
                chain = self._is_a_chain(part, obj)
                if chain is not None:
                    return NetworkAnswer("yes", part_chain + chain)
        return inherited

    def ask_vars(self, query: Statement) -> Iterator[tuple[Statement, Chain]]:
        """Yield each statement that holds and that matches a query with variables, with the chain that supports it."""
        relation = query.relation
        wanted = "yes" if query.positive else "no"
        subjects = self._possible_subjects(query) if isinstance(query.subject, Var) else [query.subject]
        for subject in subjects:
            objects = self._possible_objects(relation, subject) if isinstance(query.object, Var) else [query.object]
            for obj in objects:
                statement = Statement(relation, subject, obj, query.positive)
                if relation == IS and subject == obj and statement != query:
                    continue  # "A bird is a bird" is true, but it is no answer to "what is a bird?".
                answer, chain = self.ask(relation, subject, obj)
                if answer == wanted and query.match(statement) is not None:
                    yield statement, chain

    def _inherit_from(self, categories: Ancestors, relation: str, obj: str) -> NetworkAnswer:
        """Collect what each of the categories says about a property, and let `inherit` decide."""
        affirming: dict[str, Chain] = {}
        denying: dict[str, Chain] = {}
        for category in categories:
            for link in self._store.links(category):
                object_chain = self._applies(link.statement, relation, obj)
                if object_chain is not None:
                    claims = affirming if link.statement.positive else denying
                    claims.setdefault(category, (*categories.chain(category), link, *object_chain))
        return inherit(affirming, denying, self._ancestors)

    def _applies(self, statement: Statement, relation: str, obj: str) -> Chain | None:
        """If a statement says something about this relation to this object, return the links that join the objects.

        A positive statement also applies to what is more general: what eats mice eats animals, and what has a wing as
        a part has a wing. A negative one also applies to what is more specific: what eats no animals eats no mice.
        """
        if statement.relation != relation:
            implication = (HAS_PART, HAS) if statement.positive else (HAS, HAS_PART)
            if (statement.relation, relation) != implication:
                return None
        if obj in self._store.names(statement.object):
            return ()
        if relation in (IS, CAN):
            return None
        if statement.positive:
            return self._is_a_chain(statement.object, obj)
        return self._is_a_chain(obj, statement.object)

    def _is_a_chain(self, node: str, name: str) -> Chain | None:
        """Return the is-a links from a node up to the category of this name, or None if it is not in that category."""
        categories = self.categories(node)
        if name in categories:
            return categories.chain(name)
        if self._wordnet:
            for category in categories:
                if name in self._store.names(category):
                    return categories.chain(category)
        return None

    def _find_ancestors(self, node: str, blocked: frozenset[str] = frozenset()) -> Ancestors:
        """Follow the is-a links upward, breadth first, but not into the `blocked` categories."""
        ancestors = Ancestors({node: None})
        queue = [node]
        for below in queue:
            self._deadline.check()
            for link in self._store.links(below):
                relation, _, category, positive = link.statement
                is_new = relation == IS and positive and category not in ancestors
                if is_new and blocked.isdisjoint(self._store.names(category)):
                    ancestors[category] = (below, link)
                    queue.append(category)
        return ancestors

    def _find_categories(self, node: str) -> Ancestors:
        """Return the ancestors from which a node inherits. After "a whale is not a fish", fish is not among them."""
        ancestors = self._ancestors(node)
        denied = {is_a.object for is_a in self._statements(ancestors, IS) if not is_a.positive}
        blocked = frozenset(name for name in denied if self._inherit_from(ancestors, IS, name).answer != "yes")
        return self._find_ancestors(node, blocked) if blocked else ancestors

    def _find_parts(self, node: str) -> dict[str, Chain]:
        """Return the parts of a node, the parts of those parts, and so on. This is the transitive closure."""
        chains: dict[str, Chain] = {}
        queue: list[tuple[str, Chain]] = [(node, ())]
        for whole, whole_chain in queue:
            for part in self._stated_objects(HAS_PART, whole):
                self._deadline.check()
                if part not in chains:
                    answer, chain = self._inherit_from(self.categories(whole), HAS_PART, part)
                    if answer == "yes":
                        chains[part] = whole_chain + chain
                        queue.append((part, chains[part]))
        return chains

    def _statements(self, nodes: Iterable[str], relation: str) -> list[Statement]:
        links = (link for node in nodes for link in self._store.links(node))
        return [link.statement for link in links if link.statement.relation == relation]

    def _stated_objects(self, relation: str, node: str) -> list[str]:
        statements = self._statements(self.categories(node), relation)
        return list(dict.fromkeys(statement.object for statement in statements))

    def _possible_objects(self, relation: str, subject: str) -> Iterable[str]:
        objects = self._stated_objects(relation, subject)
        if relation in (HAS, HAS_PART):
            objects += self._parts(subject)
        return dict.fromkeys(objects)

    def _possible_subjects(self, query: Statement) -> Iterable[str]:
        """Return the user's own names. WordNet has too many to try, so it adds only the wholes of a given part."""
        relation, _, obj, positive = query
        if isinstance(obj, Var):
            return list(self.kb.spelling)
        if not self._wordnet and positive and relation != IS:
            return self._subject_index(relation).get(obj, ())
        subjects = list(self.kb.spelling)
        if self._wordnet and relation in (HAS, HAS_PART):
            for sense in self.categories(obj):
                if sense in self._wordnet and obj in self._store.names(sense):
                    subjects += self._wordnet.holonyms(sense)
        return dict.fromkeys(subjects)

    def _build_subject_index(self, relation: str) -> dict[str, list[str]]:
        """For each object, list the subjects that may have this relation to it, so that a rule need not try all."""
        index = defaultdict(list)
        for subject in self.kb.spelling:
            objects = list(self._possible_objects(relation, subject))
            if relation == HAS:
                objects += self._stated_objects(HAS_PART, subject)
            for category in {category for obj in objects for category in self.categories(obj)}:
                index[category].append(subject)
        return index
