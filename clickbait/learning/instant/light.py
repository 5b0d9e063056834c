"""A frame's light, and how to turn it into the light that a target was learned in.

Other ground changes a frame's colours as other light does, so a relighting is only ever a guess.
"""

from typing import NamedTuple, Optional, Tuple

import cv2
import numpy as np

from clickbait.frames import Image

LIGHT_SHAPE = (2, 3)  # each channel's mean, and its shadows. All zero where it is unknown

_LEAST_HIGHLIGHT, _MOST_GAIN = 110, 6.0
_FAMILIAR_EXAMPLES = 12  # a click's worth; fewer in a new light do not make up for all the others
_LEAST_CHANGE = 0.15  # as the logarithm of a ratio
_MOST_TINT = 1.7  # one channel's gain over another's. Beyond it lie grass against water, not noon against evening
_FLOOR = 5  # keeps the noise in a dark channel from counting as a change


class Relighting(NamedTuple):
    veil: float  # grey that haze has added
    gains: Tuple[float, ...]

    def of(self, image: Image) -> Image:
        return cv2.transform(image, np.c_[np.diag(self.gains), -self.veil * np.array(self.gains)])


def brightened(image: Image) -> Image:
    """The trunk was trained in daylight, so dusk and night are turned up to it."""
    sample = cv2.resize(image, (32, 18), interpolation=cv2.INTER_NEAREST).max(axis=2)
    highlight = max(1, int(np.sort(sample, axis=None)[-sample.size // 20]))
    return (
        cv2.convertScaleAbs(image, alpha=min(_MOST_GAIN, _LEAST_HIGHLIGHT / highlight))
        if highlight < _LEAST_HIGHLIGHT
        else image
    )


def light_of(image: Image) -> np.ndarray:
    sample = cv2.resize(image, (64, 36), interpolation=cv2.INTER_NEAREST)
    channels = np.sort(sample.reshape(-1, 3).T, kind="stable")
    return np.array([cv2.mean(sample)[:3], channels[:, channels.shape[1] // 20]], np.float32)


def is_telling(lights: np.ndarray) -> np.ndarray:
    """Not if it is unknown, or the picture was blank."""
    means, shadows = lights[..., 0, :], lights[..., 1, :]
    return ((shadows >= 0) & (means > shadows + 1)).all(axis=-1)


def relighting_towards(learned: np.ndarray, light: np.ndarray) -> Optional[Relighting]:
    """From this light to one of the learned ones. None if it is familiar, or no light could explain the difference."""
    if not len(learned) or not is_telling(light):
        return None
    changes = np.abs(_levels(learned) - _levels(light)).max(axis=1)
    chosen = np.argsort(changes, kind="stable")[:_FAMILIAR_EXAMPLES][-1]
    if changes[chosen] < _LEAST_CHANGE:
        return None
    (means, shadows), (wanted_means, wanted_shadows) = light, learned[chosen]
    # A gain leaves the shadows' share of the mean as it was, so what differs there is haze.
    share = wanted_shadows / wanted_means
    veil = float(np.clip(np.mean((shadows - share * means) / (1 - share)), -100, 0.85 * means.min()))
    gains = wanted_means / (means - veil)
    return Relighting(veil, tuple(gains.tolist())) if gains.max() < _MOST_TINT * gains.min() else None


def _levels(lights: np.ndarray) -> np.ndarray:
    """Brightness and contrast, on a scale where a gain is a shift."""
    means, shadows = lights[..., 0, :], lights[..., 1, :]
    return np.log(np.concatenate([means, means - shadows], axis=-1) + _FLOOR)
