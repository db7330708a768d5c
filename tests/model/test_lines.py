import numpy as np
import pytest

import fitline


@pytest.fixture
def line():
    return fitline.line([1, 2, 3, 4, 5], [2, 4, 5, 4, 5])


@pytest.mark.parametrize("data", [3, [2, 3], {"x": [2, 3]}])
@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"intervl": "prediction"}, "no option 'intervl'. Did you mean interval"),
        ({"interval": "prediction", "levle": 0.9}, "no option 'levle'. Did you mean level"),
        ({"level": 95}, "between 0 and 1"),
    ],
)
def test_a_mistaken_option_is_refused(line, data, options, words):
    with pytest.raises(fitline.FitlineError, match=words):
        line.predict(data, **options)


def test_the_reading_options_reach_plain_numbers(line):
    np.testing.assert_allclose(line.predict([3, -999], missing=[-999]), [4, np.nan])
