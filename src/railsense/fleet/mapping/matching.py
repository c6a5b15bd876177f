"""Lays a leg of a run along the network's lines.

Real GNSS can be hundreds of metres off for kilometres, in a tunnel above all. So fixes only anchor a leg to a line,
where both agree. Between and beyond the anchors, the odometer says which node each cell is.
"""

from typing import Any

import numpy as np
from scipy.linalg import solveh_banded

from railsense.core.arrays import Floats, runs
from railsense.fleet.mapping.network import Course, Line, Network
from railsense.fleet.replaying.placing import CELL_M

REACH_M = 40.0  # tracks that are closer than this are one line
ASTRAY_M = 100.0  # between anchors, sound fixes that are further off than this took another route
MIN_COSINE = 0.8
MIN_ANCHORS, MIN_LINE = 3, 5
SLACK, SCALE_ERROR = 4.0, 0.03  # cells, and share of the distance, by which two odometers may differ
STIFFNESS = 400.0  # sound fixes are averaged over the root of this many cells
SCALE_PRIOR = 1e5  # a kilometre of sound fixes is half believed about the scale
TYPICAL_ERROR_M = 6.0


class _Chain:
    """Anchors: cells that lie beside a line, all passing it one way. A cell's node is `sense * cell + offset`."""

    def __init__(self, line: Line, sense: int, cells: Any, offsets: Floats, weights: Floats) -> None:
        self.line, self._sense, self.cells, self.weights = line, sense, cells, weights
        # Two odometers differ by a scale, and by an error that wanders slowly.
        centred = cells - np.average(cells, weights=weights)
        self._scale = (weights * centred) @ offsets / (weights @ centred**2 + SCALE_PRIOR)
        stiffness = STIFFNESS / np.diff(cells)
        banded = np.vstack([np.r_[0, -stiffness], np.r_[stiffness, 0] + np.r_[0, stiffness] + weights])
        self._wander = solveh_banded(banded, weights * (offsets - self._scale * cells))

    def nodes(self, cells: Any) -> Any:
        """Counted from the line's first, and possibly beyond its ends."""
        return np.rint((self._sense + self._scale) * cells + np.interp(cells, self.cells, self._wander)).astype(int)

    def ways(self, nodes: Any) -> Any:
        return 2 * (self.line.first + nodes) + (self._sense < 0)


def match(network: Network, leg: Course) -> Any:
    """Each cell's way, or -1. Track that the network lacks is added to it."""
    ways = np.full(len(leg), -1)
    while _lay(network, leg, ways):
        pass
    network.link(ways)
    return ways


def _lay(network: Network, leg: Course, ways: Any) -> bool:
    """Fill in `ways`. True if a line was cut short because the leg came round to it again, and the rest is to do."""
    free = leg.placed[ways[leg.placed] < 0]
    chains = [
        chain for line, near in network.near(leg.points[free], REACH_M) for chain in _chains(line, leg, free[near])
    ]
    chains.sort(key=lambda chain: -chain.weights.sum())
    for chain in chains:
        between = np.arange(chain.cells[0], chain.cells[-1] + 1)
        nodes = chain.nodes(between)
        fitting = (ways[between] < 0) & _fits(chain.line, leg, between, nodes, ASTRAY_M)
        ways[between[fitting]] = chain.ways(nodes[fitting])
    for chain in chains:
        (first, last), most = chain.cells[[0, -1]], 2 * len(chain.line)
        for beyond in (np.arange(max(first - most, 0), first)[::-1], np.arange(last + 1, min(last + most, len(leg)))):
            nodes = chain.nodes(beyond)
            fitting = np.logical_and.accumulate((ways[beyond] < 0) & _fits(chain.line, leg, beyond, nodes, REACH_M))
            ways[beyond[fitting]] = chain.ways(nodes[fitting])
    for start, end in runs((ways < 0) & np.isfinite(leg.error_m)):
        if end - start >= MIN_LINE:
            count = _until_it_returns(Line(leg.points[start:end], leg.error_m[start:end], 0))
            line = network.add(leg.points[start : start + count], leg.error_m[start : start + count])
            ways[start : start + count] = 2 * (line.first + np.arange(count))
            if start + count < end:
                return True
    return False


def _chains(line: Line, leg: Course, cells: Any) -> list[_Chain]:
    """The passes of a leg along a line: groups of anchors between which both odometers agree."""
    apart_m, nodes = line.tree.query(leg.points[cells], distance_upper_bound=REACH_M)
    cells, nodes, apart_m = (values[np.isfinite(apart_m)] for values in (cells, nodes, apart_m))
    cosines = (leg.directions[cells] * line.directions[nodes]).sum(axis=1)
    places = nodes + ((leg.points[cells] - line.points[nodes]) * line.directions[nodes]).sum(axis=1) / CELL_M
    # Receivers that agree across the track are likely to agree along it, whatever doubt there is about each.
    aside_m = np.sqrt(np.maximum(apart_m**2 - (CELL_M * (places - nodes)) ** 2, 0))
    weights = 1 / ((leg.error_m[cells] + line.error_m[nodes]) / TYPICAL_ERROR_M + (aside_m / TYPICAL_ERROR_M) ** 2)
    found = []
    for sense in (1, -1):
        chosen = np.flatnonzero((sense * cosines > MIN_COSINE) & (abs(places - nodes) <= 1))
        offsets = places - sense * cells
        breaks = np.flatnonzero((np.diff(cells[chosen]) > MIN_ANCHORS) | (abs(np.diff(offsets[chosen])) > 1)) + 1
        groups = [group for group in np.split(chosen, breaks) if len(group) >= MIN_ANCHORS]
        for chain in _joined(groups, cells, offsets, weights):
            found.append(_Chain(line, sense, cells[chain], offsets[chain], weights[chain]))
    return found


def odometers_agree(apart_cells: float, over_cells: float) -> bool:
    return abs(apart_cells) <= SLACK + SCALE_ERROR * over_cells


def _joined(groups: list[Any], cells: Any, offsets: Floats, weights: Floats) -> list[Any]:
    """Strongest first, each group joins the first chain in which it agrees with its neighbours."""
    chains: list[Any] = []
    for group in sorted(groups, key=lambda group: -weights[group].sum()):
        for number, chain in enumerate(chains):
            at = np.searchsorted(chain, group[0])
            pairs = [(chain[at - 1], group[0])] if at else []
            pairs += [(group[-1], chain[at])] if at < len(chain) else []
            if all(odometers_agree(offsets[a] - offsets[b], cells[b] - cells[a]) for a, b in pairs):
                chains[number] = np.insert(chain, at, group)
                break
        else:
            chains.append(group)
    return chains


def _fits(line: Line, leg: Course, cells: Any, nodes: Any, reach_m: float) -> Any:
    """Whether each cell can be at its node, for all that its fixes say."""
    inside = nodes.clip(0, len(line) - 1)
    apart_m = np.linalg.norm(leg.points[cells] - line.points[inside], axis=1)
    return (inside == nodes) & ~(apart_m > reach_m + 3 * (leg.error_m[cells] + line.error_m[inside]))


def _until_it_returns(line: Line) -> int:
    """How many cells come before the first that runs along an earlier one, as on a ring."""
    earlier, later = line.tree.query_pairs(1.5 * CELL_M, output_type="ndarray").T
    parallel = abs((line.directions[earlier] * line.directions[later]).sum(axis=1)) > MIN_COSINE
    sound = line.error_m[earlier] + line.error_m[later] < REACH_M
    return int(later[parallel & sound & (later - earlier > 4 * MIN_LINE)].min(initial=len(line)))
