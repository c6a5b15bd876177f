"""The prior: two thousand creep curves, scaled to a peak of 1, each with the heights that it tends to have."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from railsense.core.contact import POLACH_RAILS, STANDARD_RAILS, TEST_RAILS, TYPICAL_MU_MAX, exponential, polach

PAPER_CURVES, POLACH_CURVES, GENERIC_CURVES, LEAF_CURVES = 1280, 384, 384, 128
SIZE = PAPER_CURVES + POLACH_CURVES + GENERIC_CURVES + LEAF_CURVES

# Slip is tabulated in even steps near zero and in steps of 1.5 % beyond the knee.
KNEE_M_S, STEP, ROWS = 0.02, 0.015, 400
SLIPS_M_S = (KNEE_M_S * np.sinh(STEP * np.arange(ROWS))).astype(np.float32)[:, None]


class Bank(NamedTuple):
    shapes: Any  # slip by curve
    log_height: Any
    height_sigma: Any
    kin: Any  # the typical peak of the named surface that a curve is a variant of; NaN for the rest
    peak_slip_m_s: Any
    zero_shift: Any  # each curve's guess at where the slip's true zero is, in standard deviations

    def at(self, slip_m_s: float, offset_m_s: float) -> Any:
        """Every curve's share of its peak at a slip whose zero is uncertain by `offset_m_s`."""
        slips = self.zero_shift * float(offset_m_s / KNEE_M_S) + float(slip_m_s / KNEE_M_S)
        rows = np.arcsinh(np.maximum(slips, 0)) * (1 / STEP) + 0.5
        return self.shapes.take(np.minimum(rows, ROWS - 1).astype(np.intp) * SIZE + _COLUMNS)


_COLUMNS = np.arange(SIZE)


def _scatter(rng: np.random.Generator, values: Any, sigma: Any) -> Any:
    """Rows of parameters, perturbed, as one array a parameter."""
    return (values * np.exp(sigma * rng.standard_normal(values.shape))).T.astype(np.float32)


def _paper(rng: np.random.Generator) -> tuple[Any, Any, Any]:
    """Close to the paper's rails, near them, and far from them."""
    dry = np.sqrt(np.multiply(STANDARD_RAILS["dry"], TEST_RAILS["dry"]))
    rails = np.array([dry, *(STANDARD_RAILS[surface] for surface in ("wet", "snow", "oil"))])
    sigma = rng.choice([0.04, 0.15, 0.3], PAPER_CURVES, p=[0.2, 0.65, 0.15])
    a, b, c = _scatter(rng, np.resize(rails, (PAPER_CURVES, 3)), sigma[:, None] * [1, 1, 0])
    kin = np.resize([TYPICAL_MU_MAX[surface] for surface in STANDARD_RAILS], PAPER_CURVES)
    far = sigma > 0.2
    curves = exponential(SLIPS_M_S, a, np.maximum(b, 1.2 * a), c)
    return curves, np.where(far, 0.7, np.maximum(sigma, 0.1)), np.where(far, np.nan, kin)


def _polach(rng: np.random.Generator) -> tuple[Any, Any, Any]:
    """From dry rail to rail far softer than Polach's wet one, at any speed and load."""
    dry, wet = np.log(POLACH_RAILS["dry"]), np.log(POLACH_RAILS["wet"])
    wetness = rng.uniform(-0.2, 2.2, POLACH_CURVES)
    rails = np.exp(dry + wetness[:, None] * (wet - dry))
    rails[:, 2] = np.maximum(rails[:, 2], POLACH_RAILS["wet"][2])
    speed_m_s, load_n = _scatter(rng, np.tile([15.0, 1e5], (POLACH_CURVES, 1)), np.array([0.6, 0.2]))
    curves = polach(SLIPS_M_S, speed_m_s, load_n, *_scatter(rng, rails, 0.15))
    kin = np.select([wetness < 0.5, wetness < 1.3], [TYPICAL_MU_MAX["dry"], TYPICAL_MU_MAX["wet"]], np.nan)
    return curves, np.full(POLACH_CURVES, 0.3), kin


def _knees(rng: np.random.Generator, count: int) -> Any:
    """A straight rise, a knee of any sharpness, and a decay."""
    knee_m_s, sharpness, decay = _scatter(rng, np.tile([0.2, 2.0, 0.12], (count, 1)), np.array([1, 0.4, 0.6]))
    x = SLIPS_M_S / knee_m_s
    curves = x / (1 + x**sharpness) ** (1 / sharpness) * (0.4 + 0.6 * np.exp(-decay * x))
    return curves / curves.max(axis=0)


def _generic(rng: np.random.Generator) -> tuple[Any, Any, Any]:
    return 0.16 * _knees(rng, GENERIC_CURVES), np.full(GENERIC_CURVES, 0.8), np.full(GENERIC_CURVES, np.nan)


def _leaves(rng: np.random.Generator) -> tuple[Any, Any, Any]:
    """Leaf film may be as stiff as clean rail at first: half of these have their knee at a tenth of the slip."""
    curves, low = _knees(rng, LEAF_CURVES), TYPICAL_MU_MAX["leaves"]
    rows = np.minimum(np.arcsinh(10 * SLIPS_M_S[:, 0] / KNEE_M_S) / STEP, ROWS - 1).astype(int)
    curves[:, ::2] = curves[rows, ::2]
    return low * curves, np.full(LEAF_CURVES, 0.35), np.full(LEAF_CURVES, low)


@cache
def bank() -> Bank:
    rng = np.random.default_rng(0)
    curves, sigmas, kin = zip(*(family(rng) for family in (_paper, _polach, _generic, _leaves)), strict=True)
    table = np.hstack(curves).astype(np.float32)
    heights = table.max(axis=0)
    return Bank(
        (table / heights).ravel(),
        np.log(heights),
        np.hstack(sigmas).astype(np.float32),
        np.hstack(kin),
        SLIPS_M_S[table.argmax(axis=0), 0],
        rng.standard_normal(SIZE).astype(np.float32),
    )
