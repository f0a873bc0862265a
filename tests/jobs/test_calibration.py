"""A few seeds of the calibration benchmark."""

import pytest

from benchmarks.calibration.trials import TRIALS, outcomes


@pytest.mark.parametrize("seed", [1000, 1001])
def test_each_finding_is_like_chance_without_its_structure_and_above_it_with_it(spark, seed):
    verdicts = {name: [row.verdict for row in outcomes(name, seed)] for name in TRIALS}
    assert verdicts == {name: ["like_chance", "above_chance"] for name in TRIALS}
