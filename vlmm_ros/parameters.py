"""Parameters that carry their own description and range, from which ROS, YAML and the docs derive theirs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, TypeVar

from vlmm_ros.errors import InputError

Value = TypeVar("Value", bool, int, float, str)


class Spec(NamedTuple):
    """What may be said of one parameter. Its type is that of its default."""

    default: Any
    description: str
    limits: tuple[float, float] | None
    choices: tuple[str, ...] | None


def parameter(
    default: Value, description: str, limits: tuple[float, float] | None = None, choices: tuple[str, ...] | None = None
) -> Value:
    """A field of a `Parameters` class. The description states the unit; both limits are allowed values."""
    return field(default=default, metadata={"spec": Spec(default, description, limits, choices)})


@dataclass(frozen=True)
class Parameters:
    """Base of each stage's parameters. A bad value is refused on construction."""

    @classmethod
    def specs(cls) -> Iterator[tuple[str, Spec]]:
        return ((each.name, each.metadata["spec"]) for each in fields(cls))

    def __post_init__(self) -> None:
        for name, spec in self.specs():
            value, kind = getattr(self, name), type(spec.default)
            if kind is float and type(value) is int:
                object.__setattr__(self, name, value := float(value))
            if not isinstance(value, kind) or isinstance(value, bool) != (kind is bool):
                raise InputError(f"{name} must be of type {kind.__name__}, not {value!r}")
            if isinstance(value, float) and not math.isfinite(value):
                raise InputError(f"{name} must be finite, not {value}")
            if spec.limits and not spec.limits[0] <= value <= spec.limits[1]:
                raise InputError(f"{name} must be from {spec.limits[0]} to {spec.limits[1]}, not {value}")
            if spec.choices and value not in spec.choices:
                raise InputError(f"{name} must be one of {', '.join(spec.choices)}, not {value!r}")
