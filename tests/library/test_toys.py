import numpy as np
import pytest

from reference import toys


def test_p_values_count_the_data_and_ties():
    assert toys.p_value(9, [1, 2, 3]) == 1 / 4
    assert toys.p_value(0.1 + 0.2, [0.3, 0.1, np.inf]) == 3 / 4
    assert toys.p_value(-0.3, [-0.1 - 0.2, -1]) == 2 / 3
    assert toys.p_value(np.inf, [np.inf, 0]) == 2 / 3
    assert toys.p_values([0, 0.1 + 0.2, 9], [0.3, 0.1, 0.5]).tolist() == [1, 0.75, 0.25]


@pytest.mark.parametrize(("values", "words"), [([], "one or more"), ([np.nan], "NaN")])
def test_bad_input_names_its_cause(values, words):
    with pytest.raises(ValueError, match=words):
        toys.p_value(1, values)
