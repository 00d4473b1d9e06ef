import itertools
import re
from collections import Counter
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from hornbook.errors import HornbookError
from hornbook.symbolic.knowledge.dendral import CHEMISTRY
from hornbook.symbolic.knowledge.dendral_rules import parse_chemistry, parse_smarts
from hornbook.symbolic.knowledge.fragmentation import predict_ions, spectrum_of
from hornbook.symbolic.knowledge.isomers import StructureGenerator
from hornbook.symbolic.knowledge.molecules import VALENCE, parse_formula
from hornbook.verbs.dendral import dendral

RULES = parse_chemistry((CHEMISTRY / "aliphatic.txt").read_text())
PENTAN_2_ONE = {27: 12, 41: 12, 43: 100, 58: 10, 71: 10, 86: 20}  # rough heights, as a textbook sketches them
PENTAN_3_ONE = {27: 25, 29: 70, 57: 100, 86: 20}


@pytest.mark.parametrize(
    ("formula", "counts"),
    [
        (lambda n: f"C{n}H{2 * n + 2}", [1, 1, 1, 2, 3, 5, 9, 18, 35, 75, 159, 355]),
        (lambda n: f"C{n}H{2 * n + 2}O", [1, 2, 3, 7, 14, 32, 72, 171]),
        (lambda n: f"C{n}H{2 * n + 3}N", [1, 2, 4, 8, 17, 39, 89, 211]),
        (lambda n: f"C{n}H{2 * n + 1}Cl", [1, 1, 2, 4, 8, 17, 39, 89]),
        (lambda n: f"C{n + 1}H{2 * n + 2}", [1, 1, 3, 5, 13, 27, 66]),
    ],
)
def test_the_known_numbers_of_isomers(formula, counts):
    assert [dendral(formula(n))["count"] for n in range(1, len(counts) + 1)] == counts


def fingerprint(graph):
    """Colour refinement tells any two trees apart."""
    return nx.weisfeiler_lehman_graph_hash(graph, node_attr="element", edge_attr="order", iterations=6)


def graph_of(smiles):
    graph, path, order = nx.Graph(), [None], 1
    for token in re.findall("Cl|.", smiles):
        if token in "=#":
            order = 2 + (token == "#")
        elif token in "()":
            path = [*path, path[-1]] if token == "(" else path[:-1]
        else:
            graph.add_node(atom := len(graph), element=token)
            if path[-1] is not None:
                graph.add_edge(path[-1], atom, order=order)
            path[-1], order = atom, 1
    return graph


def by_brute_force(elements, extra):
    labellings = set(itertools.permutations(elements))
    for tree in nx.nonisomorphic_trees(len(elements)):
        for orders in itertools.product([1, 2, 3], repeat=len(elements) - 1):
            if sum(orders) - len(orders) != extra:
                continue
            nx.set_edge_attributes(tree, dict(zip(tree.edges, orders, strict=True)), "order")
            degrees = [tree.degree(atom, "order") for atom in tree]
            for labels in labellings:
                if all(degree <= VALENCE[label] for degree, label in zip(degrees, labels, strict=True)):
                    nx.set_node_attributes(tree, dict(zip(tree, labels, strict=True)), "element")
                    yield fingerprint(tree)


@given(st.lists(st.sampled_from(["C", "C", "C", "N", "O", "Cl"]), min_size=2, max_size=6), st.integers(0, 3))
def test_each_tree_is_made_exactly_once(elements, extra):
    hydrogens = 2 + sum(VALENCE[element] - 2 for element in elements) - 2 * extra
    assume(hydrogens >= 0)
    made = [fingerprint(graph_of(molecule.smiles())) for molecule in StructureGenerator(Counter(elements, H=hydrogens))]
    assert sorted(made) == sorted(set(by_brute_force(elements, extra)))


@pytest.mark.parametrize("group", ["C=C-[OH]", "[CH3]-C-[CH3]", "C-O-C", "[Ch](-C)(-C)-C"])
def test_pruning_the_radicals_is_the_same_as_filtering_the_molecules(group):
    pattern, formula = parse_smarts(group), parse_formula("C6H12O")
    pruned = [molecule.smiles() for molecule in StructureGenerator(formula, lambda part: not pattern.occurs_in(part))]
    assert pruned == [molecule.smiles() for molecule in StructureGenerator(formula) if not pattern.occurs_in(molecule)]
    assert 0 < len(pruned) < 211


@pytest.mark.parametrize(
    ("formula", "smiles", "rule", "masses"),
    [
        ("C6H12O", "CCCCC(=O)C", "mclafferty", {58}),
        ("C6H12O", "CCCCC(=O)C", "acylium", {43, 85}),
        ("C5H10O", "CCC(=O)CC", "mclafferty", set()),
        ("C9H18O", "CCCCC(=O)CCCC", "double-mclafferty", {58}),
        ("C4H10O", "CCC(C)O", "alpha", {45, 59}),
        ("C4H10O", "CCOCC", "onium", {31}),
        ("C4H10O", "CCCCO", "dehydration", {56}),
        ("C6H15N", "CCN(CC)CC", "alpha", {86}),
    ],
)
def test_textbook_fragments(formula, smiles, rule, masses):
    molecule = next(filter(parse_smarts(smiles).occurs_in, StructureGenerator(parse_formula(formula))))
    assert spectrum_of([ion for ion in predict_ions(molecule, RULES) if ion.rule == rule]).keys() == masses


def test_the_spectrum_tells_isomers_apart():
    assert dendral("C5H10O", PENTAN_2_ONE)["structures"][0]["smiles"] == "CCCC(=O)C"
    result = dendral("C5H10O", PENTAN_3_ONE)
    assert result["structures"][0]["smiles"] == "CCC(=O)CC"
    assert any(reason.startswith("no methyl-ketone") for reason in result["plan"])
    assert result["count"] < dendral("C5H10O", rules="aliphatic")["count"] < dendral("C5H10O")["count"]


def test_a_peak_below_the_recorded_range_rules_nothing_out():
    assert not any("primary-alcohol" in reason for reason in dendral("C4H10O", {41: 60, 56: 100})["plan"])


@pytest.mark.parametrize(
    "text",
    [
        "CH$SMILES: CCCCC=O\nPK$PEAK: m/z int. rel.int.\n  27 25 250\n  29 70 700\n  57 100 999\n  86 20 200\n//\n",
        "Name: 2-pentanone\nNum Peaks: 4\n27 25; 29 70;\n57 100; 86 20;\n",
        "##TITLE=x\n##PEAK TABLE=(XY..XY)\n27,25 29,70\n57,100 86,20\n##END=\n",
        "27 25\n29 70\n57 100\n86 20",
        "My sample\n\nm/z;Intensity\r\n27,02;25,0\r\n29,04;70,0\r\n57,03;100,0\r\n86,07;20,0\r\n",
        "No,Intensity,m/z\n1,25,27\n2,70,29\n3,100,57\n4,20,86\n",
    ],
)
def test_only_the_peaks_of_a_file_count(cli, text):
    Path("peaks.txt").write_text(text)
    assert (
        cli("dendral", "C5H10O", "peaks.txt", "--json").json["structures"]
        == dendral("C5H10O", PENTAN_3_ONE)["structures"]
    )
    assert "C3H5O+ by acylium" in cli("dendral", "C5H10O", "peaks.txt").out


def test_rules_of_ones_own(cli):
    Path("mine.txt").write_text("require nitrile: C#N  # a comment\nforbid branch: C-C(-C)-C\n")
    assert cli("dendral", "c₄h₇n", "--rules=mine.txt").out == "CCCC#N\n"


def test_running_out_of_time_is_not_a_count():
    assert dendral("C20H30N2O2", time=0.05)["status"] == "gave up"


def test_a_peak_heavier_than_the_molecule_is_remarked_on():
    assert "m/z 86 is heavier" in dendral("C3H6O", PENTAN_3_ONE)["notes"][0]


def test_the_isotope_peaks_of_bromine_are_not_called_too_heavy():
    assert dendral("CHBr3", {173: 100, 250: 6, 252: 18, 254: 18, 256: 6})["notes"] == []


@pytest.mark.parametrize(
    ("formula", "peaks", "message"),
    [
        ("C4H12O", None, "too many hydrogens"),
        ("C4H9O", None, "left open"),
        ("SiH4", None, "Cannot read the formula"),
        ("C4H010", None, "Cannot read the formula"),
        ("C99H200", None, "1 to 24 atoms"),
        ("C4H10O", "43 10\n45 much\n59 3\n60 1", "line 2: a peak needs"),
        ("C4H10O", "43 10\n45 -1", "height -1"),
        ("C4H10O", "PK$PEAK: m/z\n43 1\n45\n//", "line 3: expected a mass"),
        ("C4H10O", "PK$PEAK: m/z\n//\nPK$PEAK: m/z", "2 spectra"),
        ("C4H10O", "PK$PEAK: m/z\n//", "no peaks"),
    ],
)
def test_bad_input(cli, formula, peaks, message):
    Path("peaks.txt").write_text(peaks or "")
    assert message in cli("dendral", formula, *["peaks.txt"] * bool(peaks)).error


@pytest.mark.parametrize(
    "line", ["ion a: C|C|C 1", "ion a: C-(C 1", "ion a: C-X 1", "ion a after b: C 1", "ion a: C -Q 1", "iron a: C 1"]
)
def test_a_mistake_in_the_rules_names_its_line(line):
    with pytest.raises(HornbookError, match="line 2"):
        parse_chemistry(f"forbid x: O-O\n{line}")
