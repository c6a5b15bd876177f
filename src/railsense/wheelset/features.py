"""What a window of twist says, in a few physical numbers.

The mean is the torque that the rail takes. The slow part comes from the track, and shrinks as the contact saturates.
The axle's torsional mode, near 60 Hz, excites itself past the peak. Amplitudes are logarithms, as the classes are.
"""

import numpy as np

from railsense.core.arrays import Floats
from railsense.wheelset.windows import LENGTH, PERIOD_S

NAMES = ("level", "slow", "track", "mode", "quiet", "slope", "bend", "tone", "tone_hz", "rest")
LEVEL = NAMES.index("level")
LEVEL_FLOOR_RAD = 4e-5  # a few times the zero error of an encoder
TORQUE_FLOOR_NM = 500
AMPLITUDE_FLOOR_RAD = 4e-6  # about what 18 bits resolve over a window
_RINGING = np.log(2e-4 / AMPLITUDE_FLOOR_RAD)

_TIME = np.linspace(-1, 1, LENGTH)
# The taper keeps the torsional mode, up to a thousand times stronger, out of the slow features.
_TAPER = np.sin(np.pi * (np.arange(LENGTH) + 0.5) / LENGTH) / np.sqrt(LENGTH / 2)
_TRENDS = np.linalg.qr(_TAPER[:, None] * np.vander(_TIME, 3, increasing=True))[0]
# An encoder's eccentricity is a tone at the wheel's frequency: 8 to 45 m/s on a wheel of 0.5 m.
_TONES_HZ = np.arange(2.5, 14.5, 0.25)
_TURNS = 2 * np.pi * PERIOD_S * np.outer(_TONES_HZ, np.arange(LENGTH))
_WAVES = _TAPER[:, None] * np.stack([np.sin(_TURNS), np.cos(_TURNS)], axis=2)
# For each tone: a basis of the part that no trend explains, and what each basis vector leaks into the trends.
_TONES, _sizes = np.linalg.qr(_WAVES - _TRENDS @ (_TRENDS.T @ _WAVES))
_LEAKS = _TRENDS.T @ _WAVES @ np.linalg.inv(_sizes)
_TONE_COLUMNS = np.hstack(list(_TONES))
_HZ = np.fft.rfftfreq(LENGTH, PERIOD_S)
_BANDS = np.stack([_HZ <= 15, (_HZ > 15) & (_HZ <= 35), _HZ > 35], axis=1) * 2 / LENGTH


def mean_rad(twist_rad: Floats) -> Floats:
    return twist_rad @ _TAPER**2


def level_of(twist_rad: Floats) -> Floats:
    """The feature `level` of each mean twist."""
    return np.arcsinh(np.abs(twist_rad) / LEVEL_FLOOR_RAD)


def features(twist_rad: Floats) -> Floats:
    """A row of NAMES for each window. Braking gives what traction gives."""
    mean = mean_rad(twist_rad)
    varying = (twist_rad - mean[:, None]) * _TAPER
    spectrum = np.fft.rfft(varying)
    track, quiet, mode = ((spectrum.real**2 + spectrum.imag**2) @ _BANDS).T
    trends = varying @ _TRENDS
    tones = (varying @ _TONE_COLUMNS).reshape(len(mean), len(_TONES_HZ), 2)
    strongest = (tones**2).sum(axis=2).argmax(axis=1)
    tone = tones[np.arange(len(mean)), strongest]
    _, slope, bend = (trends - np.einsum("ntk,nk->nt", _LEAKS[strongest], tone)).T ** 2
    tone_power = (tone**2).sum(axis=1)
    rest = np.maximum(track - (trends**2).sum(axis=1) - tone_power, 0)
    powers = np.stack([slope + bend, track, mode, quiet, slope, bend, tone_power, rest], axis=1)
    logs = np.log1p(powers / AMPLITUDE_FLOOR_RAD**2) / 2
    return np.column_stack([level_of(mean), logs[:, :-1], np.log(_TONES_HZ[strongest]), logs[:, -1]])


def informed(of_features: Floats, speed_m_s: Floats, torque_nm: Floats) -> Floats:
    """With speed, which sets what the track does, and torque, which has no zero error."""
    return np.c_[of_features, np.log1p(np.abs(speed_m_s)), np.arcsinh(np.abs(torque_nm) / TORQUE_FLOOR_NM)]


def ringing_hz(twist_rad: Floats, of_features: Floats) -> Floats:
    """The frequency of the torsional mode where it has excited itself, else NaN. It is the axle's signature."""
    ringing, hz = of_features[:, NAMES.index("mode")] > _RINGING, np.full(len(twist_rad), np.nan)
    if ringing.any():
        varying = twist_rad[ringing] - mean_rad(twist_rad[ringing])[:, None]
        spectrum = np.abs(np.fft.rfft(varying * _TAPER, 4 * LENGTH))
        fine_hz = np.fft.rfftfreq(4 * LENGTH, PERIOD_S)
        hz[ringing] = fine_hz[(spectrum * (fine_hz > 30)).argmax(axis=1)]
    return hz


def compressed(twist_rad: Floats) -> Floats:
    """The samples as the paper's networks get them: the mean and the swing about it, each on a logarithmic scale.

    C1 twists 20 times as far as C7, and a ringing axle swings by several times its mean.
    """
    mean = mean_rad(twist_rad)[:, None]
    swing = np.where(mean < 0, -1, 1) * (twist_rad - mean)
    return level_of(mean) + 0.1 * np.arcsinh(swing / LEVEL_FLOOR_RAD)
