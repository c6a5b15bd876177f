"""A wheel's radius, learnt while it rolls freely. Half a percent of error is as large as the creep itself."""

import math

COASTING_MU = 0.005
MIN_SPEED_M_S = 2.0
MAX_WEAR = 0.12  # beyond this, it is not the radius that is wrong


class WheelRadius:
    UNLEARNT_SIGMA = 0.015
    STORED_SIGMA = 0.001
    MEMORY_S = 20.0  # of coasting
    SETTLE_S = 1.0  # after a force, for the slip to die away
    SOFTEST_CREEP_M_S = 3.0  # slip per unit of mu, on oil

    def __init__(self, nominal_m: float, stored_m: float = math.nan) -> None:
        self._nominal_m = nominal_m
        plausible = abs(stored_m / nominal_m - 1) <= MAX_WEAR
        self._prior = (stored_m, self.STORED_SIGMA) if plausible else (nominal_m, self.UNLEARNT_SIGMA)
        self.radius_m, self.sigma = self._prior  # sigma is relative
        self._free_s = self.SETTLE_S
        self._time_s = self._ground_m = self._angle_rad = self._mu_s = self._readings = 0.0

    @property
    def learnt_m(self) -> float:
        return self.radius_m if self.sigma <= self.STORED_SIGMA else math.nan

    def loaded(self) -> None:
        self._free_s = 0.0

    def roll(
        self, dt_s: float, speed_m_s: float, wheel_rad_s: float, mu: float, readings: int, reading_variance: float
    ) -> None:
        """Take a sample with no force on the wheel, which came with `readings` new values of ground speed."""
        self._free_s += dt_s
        if self._free_s < self.SETTLE_S or abs(speed_m_s) < MIN_SPEED_M_S:
            return
        if abs(wheel_rad_s * self._nominal_m / speed_m_s - 1) > MAX_WEAR:
            return
        keep = math.exp(-dt_s / self.MEMORY_S)
        self._time_s = keep * self._time_s + dt_s
        self._ground_m = keep * self._ground_m + abs(speed_m_s) * dt_s
        self._angle_rad = keep * self._angle_rad + abs(wheel_rad_s) * dt_s
        self._mu_s = keep * self._mu_s + mu * dt_s
        self._readings = keep * self._readings + readings
        if self._readings < 1:
            return
        creep_m_s = self.SOFTEST_CREEP_M_S * self._mu_s / self._time_s
        variance = (1.5 * reading_variance / self._readings + creep_m_s**2) * (self._time_s / self._ground_m) ** 2
        prior_m, prior_sigma = self._prior
        miss = self._ground_m / self._angle_rad / prior_m - 1
        # A stored radius that the wheel contradicts is from before the wheel was turned.
        prior_variance = max(prior_sigma**2, miss * miss - 9 * variance)
        weight = prior_variance / (prior_variance + variance)
        self.radius_m = prior_m * (1 + weight * miss)
        self.sigma = math.sqrt(weight * variance)
