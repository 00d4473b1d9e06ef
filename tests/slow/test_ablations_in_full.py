"""Each ablation of the catalogue, as it is written."""

import math
import shlex

import pytest

from hornbook.catalogue.ablations import ABLATIONS


@pytest.mark.parametrize("name", ABLATIONS)
def test_every_side_of_an_ablation_gets_a_score(name, cli):
    comparison = cli(*shlex.split(ABLATIONS[name].command)[1:], "--json").json
    scores = [result["metrics"][comparison["metric"]] for result in comparison["results"]]
    assert len(scores) >= 2
    assert all(map(math.isfinite, scores))
