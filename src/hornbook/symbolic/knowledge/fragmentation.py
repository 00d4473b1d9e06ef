"""DENDRAL's predictor: the ions into which a molecule breaks in a mass spectrometer, according to the rules."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from hornbook.symbolic.deadline import Deadline
from hornbook.symbolic.knowledge.dendral_rules import ChemistryRules, FragmentationRule
from hornbook.symbolic.knowledge.molecules import Bond, Molecule, nominal_mass

Spectrum = Mapping[int, float]
"""The intensity of the peak at each whole mass."""


@dataclass(frozen=True)
class Ion:
    """A charged fragment of a molecule.

    Attributes:
        rule: The name of the rule that made it. The whole molecule has None.
        site: The atom at which the last bond broke. A rule that breaks this ion further starts there.
    """

    rule: str | None
    atoms: frozenset[int]
    formula: Counter[str]
    intensity: float
    site: int | None = None


def predict_ions(molecule: Molecule, rules: ChemistryRules, deadline: Deadline | None = None) -> list[Ion]:
    """Apply each rule in turn. Of the rules that share a name, only the first that fits a bond of an ion applies."""
    all_atoms = frozenset(range(len(molecule)))
    ions = [Ion(None, all_atoms, molecule.formula(all_atoms), 1.0)]
    applied = set()
    for rule in rules.fragmentation:
        precursors = [(number, ion) for number, ion in enumerate(ions) if ion.rule == rule.after]
        for number, precursor in precursors:
            if deadline:
                deadline.check()
            for match in rule.group.matches(molecule, precursor.atoms, precursor.site):
                bond = rule.group.broken_bond(match)
                if (rule.name, number, bond) in applied:
                    continue
                if ion := _fragment(molecule, precursor, rule, bond):
                    applied.add((rule.name, number, bond))
                    ions.append(ion)
    return ions[1:]


def _fragment(molecule: Molecule, precursor: Ion, rule: FragmentationRule, bond: Bond | None) -> Ion | None:
    """Return the ion that a rule makes, or None if it cannot. The side of the bond's first atom keeps the charge."""
    atoms = precursor.atoms.intersection(molecule.side(*bond)) if bond else precursor.atoms
    formula = precursor.formula.copy()
    formula.subtract(molecule.formula(precursor.atoms - atoms))
    formula.update(rule.change)
    elements = {element for element, count in formula.items() if count > 0}
    if min(formula.values()) < 0 or not elements:
        return None
    if rule.hydrocarbon_only and not elements <= {"C", "H"}:
        return None
    site = bond[0] if bond else precursor.site
    return Ion(rule.name, atoms, formula, precursor.intensity * rule.intensity, site)


def spectrum_of(ions: Iterable[Ion]) -> Spectrum:
    """Add up the intensities of the ions at each mass."""
    spectrum: dict[int, float] = {}
    for ion in ions:
        mass = nominal_mass(ion.formula)
        spectrum[mass] = spectrum.get(mass, 0) + ion.intensity
    return spectrum
