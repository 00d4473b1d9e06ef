"""Grouping joins candidate joints into people, given a score for each limb that could connect two of them.

The best grouping is NP-hard to find. So each kind of limb is solved alone, as a bipartite matching. The matched limbs
are then added from the highest score down, unless one would give a person the same joint twice.
"""

from collections.abc import Callable, Iterable
from itertools import permutations
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hornbook.kernels.blocks import Array

if TYPE_CHECKING:
    from torch import Tensor

    from hornbook.models.pose.network import Limbs

Matching = Iterable[tuple[int, int]]
"""Pairs of a row and a column of a table. No row and no column is used twice."""
Candidate = tuple[int, int]
"""A joint, and the index of one of its candidates."""
Person = dict[int, int]
"""For each joint that the person has, the index of its candidate."""


class Connection(NamedTuple):
    """A limb between two candidates."""

    score: float
    start: Candidate
    end: Candidate


def group_joints(candidates: "Tensor", scores: "Tensor", limbs: "Limbs") -> "Tensor":
    """Return the people (people, joints, values). A joint that a person lacks has zeros.

    Args:
        candidates: (joints, count, values). The last value is a confidence, which is 0 where there is no candidate.
        scores: (limbs, count, count), for each candidate of a limb's start and each of its end. 0 rules a pair out.
        limbs: The joints at which each limb starts and ends.
    """
    import torch  # The rest of this module needs only NumPy.

    exists = (candidates[..., -1] > 0).numpy(force=True)
    people = assemble_people(exists, match_limbs(exists, scores.numpy(force=True), limbs, hungarian_matching))
    joints = len(candidates)
    indices = [[person.get(joint, -1) for joint in range(joints)] for person in people]
    chosen = torch.tensor(indices, dtype=torch.long, device=candidates.device).reshape(-1, joints)
    return candidates[torch.arange(joints), chosen] * (chosen >= 0)[..., None]


def best_matching(table: Array) -> Matching:
    """Try every matching of a square table, and return the one with the highest total. This is the definition."""
    rows = range(len(table))
    return enumerate(max(permutations(rows), key=lambda columns: table[rows, columns].sum()))


def hungarian_matching(table: Array) -> Matching:
    """Find a matching with the same total in cubic time."""
    from scipy.optimize import linear_sum_assignment

    return zip(*linear_sum_assignment(table, maximize=True), strict=True)


def match_limbs(
    exists: NDArray[np.bool_], scores: Array, limbs: "Limbs", match: Callable[[Array], Matching]
) -> list[Connection]:
    """For each kind of limb, pair the candidates of its two joints so that the total score is highest."""
    connections = []
    for (start, end), table in zip(limbs, scores, strict=True):
        table = table * np.outer(exists[start], exists[end])
        for row, column in match(table):
            if table[row, column] > 0:
                connections.append(Connection(table[row, column], (start, row), (end, column)))
    return connections


def assemble_people(exists: NDArray[np.bool_], connections: list[Connection]) -> list[Person]:
    """Each candidate starts as a person of one joint. A connection merges two people who have no joint in common."""
    person_of = {(joint, index): {joint: index} for joint, index in np.argwhere(exists).tolist()}
    for connection in sorted(connections, reverse=True):
        person = person_of[connection.start]
        other = person_of[connection.end]
        if person.keys().isdisjoint(other):
            person.update(other)
            for candidate in other.items():
                person_of[candidate] = person
    distinct = {id(person): person for person in person_of.values()}
    return list(distinct.values())
