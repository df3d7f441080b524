"""Chooses a person's two hands together, so that they do not explain the same pixels.

Places are complex numbers in face widths, and costs are in the unit of the arm search: a palm full of skin earns 1.
"""

from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array

_WRIST, _MIDDLE, _ELBOW = 1.0, 1.25, 2.5  # back from the middle of a hand
_APART = 0.45  # the standard deviation within which two claims are the same

_SAME_FOREARM = 1.0
_SAME_PALM, _ON_FOREARM = 0.6, 1.0  # the share of its earnings that a palm loses on the other, and on its bare forearm
_PASSING = 0.2  # the factor on sharing a palm, for hands that are known to be passing each other
_NEWCOMER = 4.0  # the factor on all of these for a hand that was not expected there: it needs pixels of its own


class Options(NamedTuple):
    """The best ways to place one hand, best first. Each is (N,), and N > 0."""

    places: Array
    headings: Array
    scores: Array  # positive
    palms: Array  # what the palm earns by itself
    forearms: Array  # the share that is skin
    novelties: Array  # 0 where the hand was expected, and 1 far from there or for a new hand


def best_pair(one: Options, other: Options, passing: bool) -> tuple[int | None, int | None]:
    """The option for each hand, or None, that earns most once what they share has been taken off."""
    column = Options(*(each[:, None] for each in one))
    gaps = other.places - column.places
    ahead = np.array([gaps * column.headings.conj(), -gaps * other.headings.conj()])
    off_forearm = ahead - np.minimum(np.maximum(ahead.real, -_ELBOW), -_WRIST)
    apart = np.abs([gaps, gaps + _MIDDLE * (column.headings - other.headings), *off_forearm]).astype(np.float32)
    same_palm, same_forearm, on_one, on_other = np.exp(np.maximum(apart * apart * (-0.5 / _APART**2), -20))
    shared = _SAME_FOREARM * same_forearm * np.minimum(column.forearms, other.forearms) + np.maximum(
        _SAME_PALM * (_PASSING if passing else 1) * same_palm * np.minimum(column.palms, other.palms),
        _ON_FOREARM
        * np.maximum(on_one * column.forearms**2 * other.palms, on_other * other.forearms**2 * column.palms),
    )
    strictness = 1 + (_NEWCOMER - 1) * np.maximum(column.novelties, other.novelties)
    totals = column.scores + other.scores - strictness * shared
    i, j = divmod(int(totals.argmax()), len(other.scores))
    if totals[i, j] > max(one.scores[0], other.scores[0]):
        return i, j
    return (0, None) if one.scores[0] > other.scores[0] else (None, 0)


def are_clear(gap: complex, heading: complex, other_heading: complex) -> bool:
    """Whether two arms are too far apart to share anything, which is the usual case."""
    ahead = gap * heading.conjugate(), -gap * other_heading.conjugate()
    from_arms = (abs(each - min(max(each.real, -_ELBOW), 0)) for each in ahead)
    return min(*from_arms, abs(gap + _MIDDLE * (heading - other_heading))) > 2.5 * _APART
