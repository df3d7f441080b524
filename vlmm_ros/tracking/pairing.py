"""Which hands belong to one person: those that move alike."""

from collections.abc import Mapping

import numpy as np

from vlmm_ros.arrays import Array

_LOYALTY = 1.3  # factor by which another hand must suit better to replace a partner


def pair_up(strokes: Mapping[int, Array], partners: Mapping[int, int]) -> dict[int, int]:
    """Each hand's partner, by their `strokes` (D, T): displacements that all end now, with NaN where unseen.

    `partners` are those so far. With an odd number of hands, one has none.
    """
    ids = list(strokes)
    if len(ids) < 3:
        return dict(zip(ids, ids[::-1], strict=True)) if len(ids) == 2 else {}
    steps = max(each.shape[1] for each in strokes.values())
    aligned = np.zeros((len(ids), len(strokes[ids[0]]), steps))
    for row, each in zip(aligned, strokes.values(), strict=True):
        row[:, steps - each.shape[1] :] = np.where(np.isnan(each), 0.0, each)
    # The RV coefficient, a correlation between vectors that no rotation or mirroring changes.
    flat = np.concatenate(aligned)
    shared = ((flat @ flat.T) ** 2).reshape(2 * aligned.shape[:2]).sum(axis=(1, 3))
    own = np.sqrt(np.where(shared.diagonal() > 0, shared.diagonal(), 1.0))
    likeness = shared / own / own[:, None]
    for row, id_ in enumerate(ids):
        if partners.get(id_) in strokes:
            likeness[row, ids.index(partners[id_])] *= _LOYALTY

    np.fill_diagonal(likeness, -1.0)
    pairs = {}
    for _ in range(len(ids) // 2):
        first, second = divmod(int(likeness.argmax()), len(ids))
        pairs[ids[first]], pairs[ids[second]] = ids[second], ids[first]
        likeness[[first, second]] = likeness[:, [first, second]] = -1.0
    return pairs
