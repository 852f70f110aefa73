"""A sensor's own pattern: colour filters in a raw frame, or odd and even columns of unlike gain."""

import numpy as np

LEAST_SPREAD = 0.01  # of the gains
SIGNIFICANT = 12  # standard errors between two of them
BLIND = 0.03  # a gain below which a pixel holds only noise
SITES = [np.s_[y::2, x::2] for y in (0, 1) for x in (0, 1)]


def _tiled(by_site: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return by_site.reshape(2, 2)[np.ix_(*(np.arange(size) % 2 for size in shape))]


def without_mosaic(intensity: np.ndarray) -> np.ndarray:
    """With one gain for the four pixels of each 2 × 2 square. Most images come back unchanged."""
    means, swings = (np.array([of(intensity[site]) for site in SITES]) for of in (np.mean, np.std))
    chance, best = SIGNIFICANT * swings.max() * 2 / intensity.size**0.5, means.argmax()
    patterned = np.ptp(means) > max(LEAST_SPREAD * means[best], chance)
    if intensity.min() < 0 or not (patterned and swings[best]):
        return intensity
    from scipy.ndimage import correlate, uniform_filter

    # A black level raises the first estimate, and noise the second.
    gains = np.minimum(means / means[best], swings / swings[best])
    gains[gains < BLIND] = 0
    fringes, gain = intensity - _tiled(means, intensity.shape), _tiled(gains, intensity.shape)
    near = np.outer([1, 2, 1], [1, 2, 1])
    even, weight = (correlate(one * gain, near, mode="mirror") for one in (fringes, gain))
    even /= weight
    # A dim pixel departs from its neighbours mostly by noise. So it counts as in Wiener's filter.
    detail = 2 * np.var(fringes[SITES[best]] - uniform_filter(fringes[SITES[best]], 3))
    for site, its_gain in zip(SITES, gains, strict=True):
        own = fringes[site] - its_gain * even[site]
        even[site] += own * its_gain * detail / (max(own.var(), its_gain**2 * detail) or 1)
    return (even + means[best]).clip(0)
