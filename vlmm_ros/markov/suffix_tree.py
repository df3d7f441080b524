"""The prediction suffix tree of Ron, Singer and Tishby, grown on soft counts as in Sage et al. (2008), section 2.2.

A context is a tuple of symbols, oldest first. Its children in the tree each add one older symbol.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.markov.probability import normalised

Context = tuple[int, ...]

FAINT = 1e-3
"""An occurrence of a context with less weight than this is not followed further back. Every context occurs faintly at
every frame, so without a limit the work would grow exponentially with depth."""


@dataclass(frozen=True)
class Growth:
    """How far a tree grows. The defaults are the paper's, with a bound on size a little above that of its largest."""

    depth: int = 10  # L, the longest context
    threshold: float = 1e-5  # epsilon, the least surprise that admits a context
    max_states: int = 4000  # beyond it, only the most surprising contexts are admitted
    min_count: float = 0.0  # a context that occurs less often is neither admitted nor extended
    back_off: float = 0.01  # counts that a context borrows from its suffix, which decide where it was never seen

    def __post_init__(self) -> None:
        if not (self.depth >= 1 and self.threshold > 0 and self.back_off > 0):
            raise InputError(f"a suffix tree needs a positive depth, threshold and back-off, not {self}")

    def max_inner_nodes(self, symbols: int) -> int:
        """A full tree with n inner nodes has n (N - 1) + 1 leaves. The root is always one."""
        return max((self.max_states - 1) // max(symbols - 1, 1), 1)


class _Split(NamedTuple):
    """What follows a context, and what follows each of its children."""

    context: Context
    counts: Array  # (N,) equation 6
    child_counts: Array  # (N older, N next)


def grow(symbols: Sequence[Array], growth: Growth) -> dict[Context, Array]:
    """The (N,) distribution of the next symbol at every node of a tree that is complete enough to be an automaton.

    `symbols` are sequences of (frames, N) symbol probabilities (equation 2), with zeros in a frame that is missing.
    """
    size = symbols[0].shape[1]
    errors = surprises(symbols, growth)
    inner: set[Context] = {()}
    for context in sorted(errors, key=errors.__getitem__, reverse=True):
        needed = inner_nodes([context]) - inner
        if len(inner) + len(needed) > growth.max_inner_nodes(size):
            break
        inner |= needed

    tree: dict[Context, Array] = {}
    for context, counts, child_counts in _splits(symbols, lambda context, _: context in inner):
        if not context:
            tree[()] = normalised(counts + growth.back_off / size)
        children = normalised(child_counts + growth.back_off * tree[context])
        tree.update({(older, *context): row for older, row in enumerate(children)})
    return tree


def surprises(symbols: Sequence[Array], growth: Growth) -> dict[Context, float]:
    """Equation 1 for each context that reaches the threshold: its probability times its KL divergence from its suffix.

    Every context as probable as the threshold is extended, admitted or not, for a dull one may have surprising
    children. Once more are found than `max_states` has room for, the threshold rises to the least that still fits.
    """
    frames = max(sum(float(sequence.sum()) for sequence in symbols), 1.0)
    least = [growth.threshold] * growth.max_inner_nodes(symbols[0].shape[1])  # a heap of parents' highest errors

    def extended(context: Context, count: float) -> bool:
        return len(context) < growth.depth and count >= max(least[0] * frames, growth.min_count)

    errors = {}
    for context, counts, child_counts in _splits(symbols, extended):
        occurrences = child_counts.sum(1)
        expected = occurrences[:, None] * normalised(counts)
        ratios = np.divide(child_counts, expected, out=np.ones_like(expected), where=child_counts * expected > 0)
        error = (child_counts * np.log(ratios)).sum(1) / frames * (occurrences >= growth.min_count)
        errors.update({(older, *context): each for older, each in enumerate(error.tolist()) if each >= least[0]})
        heapq.heappushpop(least, error.max())
    return errors


def inner_nodes(contexts: Iterable[Context]) -> set[Context]:
    """The nodes that must have all their children, if the tree is to hold `contexts` and give a full automaton.

    A node needs its suffixes to hang from, and its prefixes to be reached through (the paper's figure 3).
    """
    return {()} | {
        context[first:last]
        for context in contexts
        for first in range(1, len(context))
        for last in range(first + 1, len(context) + 1)
    }


def _splits(symbols: Sequence[Array], wanted: Callable[[Context, float], bool]) -> Iterator[_Split]:
    """Walk down from the root, commonest context first, into those that are `wanted` given their count.

    A context carries the frames that follow it and its weight at each, which is the product in equation 5.
    """
    gap = np.zeros((1, symbols[0].shape[1]))  # no context reaches back over it into another sequence
    frames = np.ascontiguousarray(np.concatenate([part for sequence in symbols for part in (gap, sequence)]))
    times = np.flatnonzero(frames.any(1))
    pending: list[tuple[float, Context, Array, Array]] = [(-np.inf, (), times, np.ones(len(times)))]
    while pending:
        priority, context, times, weights = heapq.heappop(pending)
        if not wanted(context, -priority):  # the caller may have grown stricter while it waited
            continue
        following = frames.take(times, axis=0)
        child_weights = frames.take(times - len(context) - 1, axis=0).T * weights
        child_counts = child_weights @ following
        yield _Split(context, weights @ following, child_counts)
        for older, count in enumerate(child_counts.sum(1).tolist()):
            if wanted(child := (older, *context), count):
                kept = np.flatnonzero(child_weights[older] >= FAINT)
                heapq.heappush(pending, (-count, child, times[kept], child_weights[older, kept]))
