from dataclasses import dataclass

import pytest

from vlmm_ros.errors import InputError
from vlmm_ros.parameters import Parameters, parameter


@dataclass(frozen=True)
class Sample(Parameters):
    seconds: float = parameter(1.0, "Seconds", (0.0, 5.0))
    count: int = parameter(2, "Hands")
    mode: str = parameter("a", "Mode", choices=("a", "b"))


def test_a_whole_number_serves_as_a_float():
    assert repr(Sample(seconds=5).seconds) == "5.0"


@pytest.mark.parametrize(
    "values", [{"seconds": 5.1}, {"seconds": float("nan")}, {"seconds": "1"}, {"count": True}, {"mode": "c"}]
)
def test_a_bad_value_is_refused_by_name(values):
    with pytest.raises(InputError, match=f"{next(iter(values))} must be"):
        Sample(**values)
