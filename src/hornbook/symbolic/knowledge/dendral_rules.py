"""DENDRAL's knowledge base: which groups are unstable, which peaks a group needs, and how ions break."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.symbolic.knowledge.molecules import VALENCE, QueryAtom, Substructure, parse_formula
from hornbook.symbolic.syntax import BadSyntax, Grammar

_GRAMMAR = Grammar(r"""
    start: (forbid | require | plan | ion)*
    forbid: "forbid" NAME ":" PATTERN
    require: "require" NAME ":" PATTERN
    plan: "plan" NAME ":" PATTERN "needs" MASS [SERIES] "above" NUMBER "%"
    ion: "ion" NAME ["after" NAME] ":" PATTERN [CHANGE] NUMBER [HYDROCARBON]

    NAME: /\w[\w-]*/
    PATTERN: /[A-Z\[]\S*/
    CHANGE: /[+-][A-Z]\w*/
    MASS: /[0-9]{1,5}/
    NUMBER: /[0-9]{1,9}(\.[0-9]+)?/
    SERIES: "+14n"
    HYDROCARBON: "hydrocarbon"
    %ignore /\s+/
    %ignore /#.*/
""")

_TOKEN = re.compile(r"\[[^\]]*\]|Cl|Br|.")
_ATOM = re.compile(r"(Cl|Br|[CNOSPFI])(H[0-4]?|h)?")
_BOND_ORDERS = {"-": 1, "|": 1, "=": 2, "#": 3}


@dataclass(frozen=True)
class PlanningRule:
    """A group can be present only if the peak at `mass` is above `percent` of the highest peak.

    If `is_series` is true, a peak that is heavier by any number of CH2 units also counts.
    """

    name: str
    group: Substructure
    mass: int
    is_series: bool
    percent: float


@dataclass(frozen=True)
class FragmentationRule:
    """Wherever the group occurs, an ion is formed.

    Attributes:
        after: The name of the rule whose ions this one breaks further, or None if it breaks the molecule itself.
        change: The atoms that the ion gains. A negative count is a loss.
        intensity: The ion's intensity, as a multiple of that of its precursor.
        hydrocarbon_only: Whether the ion is formed only if it has no heteroatom.
    """

    name: str
    after: str | None
    group: Substructure
    change: Mapping[str, int]
    intensity: float
    hydrocarbon_only: bool


@dataclass
class ChemistryRules:
    """The rules of a file. No structure has a group of the `badlist`, and each has every group of the `goodlist`."""

    badlist: list[Substructure] = field(default_factory=list)
    goodlist: list[Substructure] = field(default_factory=list)
    planning: list[PlanningRule] = field(default_factory=list)
    fragmentation: list[FragmentationRule] = field(default_factory=list)


def parse_chemistry(text: str, source: object = "the rules") -> ChemistryRules:
    """Read a file of `forbid`, `require`, `plan` and `ion` lines."""
    rules = ChemistryRules()
    lines: list[Any] = _GRAMMAR.parse(text, source).children
    for line in lines:
        try:
            _add_rule(rules, line.data, [None if token is None else str(token) for token in line.children])
        except HornbookError as error:
            raise BadSyntax(source, line.meta.line, str(error)) from None
    if not lines:
        raise BadSyntax(source, None, tr("there are no rules. Write lines such as: ion alpha: N-C|C 100"))
    return rules


def _add_rule(rules: ChemistryRules, keyword: str, fields: list[Any]) -> None:
    match keyword, fields:
        case "forbid", [_, smarts]:
            rules.badlist.append(parse_smarts(smarts))
        case "require", [_, smarts]:
            rules.goodlist.append(parse_smarts(smarts))
        case "plan", [name, smarts, mass, series, percent]:
            rules.planning.append(PlanningRule(name, parse_smarts(smarts), int(mass), bool(series), float(percent)))
        case "ion", [name, after, smarts, change, intensity, hydrocarbon]:
            if after and after not in {rule.name for rule in rules.fragmentation} - {name}:
                raise HornbookError(tr("no other ion above is called {after!r}. Put its rule first.", after=after))
            gained = _parse_change(change) if change else {}
            rule = FragmentationRule(name, after, parse_smarts(smarts), gained, float(intensity), bool(hydrocarbon))
            rules.fragmentation.append(rule)


def _parse_change(text: str) -> dict[str, int]:
    """Read a gain such as `+H`, or a loss such as `-H2O`."""
    sign = -1 if text[0] == "-" else 1
    return {element: sign * count for element, count in parse_formula(text[1:]).items()}


def parse_smarts(text: str) -> Substructure:
    """Read a pattern in a subset of the SMARTS notation. The symbol `|` marks the single bond that breaks."""
    atoms: list[QueryAtom] = []
    parents = [-1]  # For each open bracket, this stack has the atom to which the next atom will be bonded.
    bond = ""
    cut = None
    for token in _TOKEN.findall(text):
        is_after_an_atom = bool(atoms) and not bond
        is_second_cut = token == "|" and cut is not None
        if token in _BOND_ORDERS and is_after_an_atom and not is_second_cut:
            bond = token
        elif token == "(" and is_after_an_atom:
            parents.append(parents[-1])
        elif token == ")" and is_after_an_atom and len(parents) > 1:
            parents.pop()
        else:  # This must be an atom. A symbol that is out of place is refused here too.
            if bond == "|":
                cut = len(atoms)
            atoms.append(QueryAtom(_parse_atom(token, text), parents[-1], _BOND_ORDERS[bond or "-"]))
            parents[-1] = len(atoms) - 1
            bond = ""
    if bond or len(parents) > 1:
        raise HornbookError(
            tr("the pattern {text} is unfinished. End each bond at an atom, and close each '('.", text=text[:60])
        )
    return Substructure(tuple(atoms), cut)


def _parse_atom(token: str, pattern: str) -> frozenset[tuple[str, int]]:
    """Return each element, with each number of hydrogens, that an atom such as `C`, `[Ch]` or `[N,OH]` allows."""
    choices: set[tuple[str, int]] = set()
    for alternative in token.strip("[]").split(","):
        match = _ATOM.fullmatch(alternative)
        if not match:
            raise HornbookError(
                tr(
                    "{token!r} cannot stand there in {pattern}. An atom is like C or [CH2,OH].",
                    token=token[:20],
                    pattern=pattern[:60],
                )
            )
        element, hydrogens = match.groups("")
        if hydrogens.startswith("H"):
            choices.add((element, int(hydrogens[1:] or 1)))
        else:
            fewest = 1 if hydrogens == "h" else 0
            choices |= {(element, count) for count in range(fewest, VALENCE[element] + 1)}
    return frozenset(choices)
