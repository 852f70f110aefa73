"""A sensor's own pattern: colour filters in a raw frame, or odd and even columns of unlike gain."""

import numpy as np

LEAST_SPREAD = 0.01  # of the gains
SIGNIFICANT = 12  # standard errors between two of them
SITES = [np.s_[y::2, x::2] for y in (0, 1) for x in (0, 1)]


def without_mosaic(intensity: np.ndarray) -> np.ndarray:
    """With one gain for the four pixels of each 2 × 2 square. Most images come back unchanged."""
    means = np.array([intensity[site].mean() for site in SITES])
    chance = SIGNIFICANT * max(intensity[site].std() for site in SITES) * 2 / intensity.size**0.5
    if intensity.min() < 0 or np.ptp(means) <= max(LEAST_SPREAD * means.max(), chance):
        return intensity
    from scipy.ndimage import correlate, uniform_filter

    gains, near = means / means.max(), np.outer([1, 2, 1], [1, 2, 1])
    gain = gains.reshape(2, 2)[np.ix_(*(np.arange(size) % 2 for size in intensity.shape))]
    even, weight = (correlate(one * gain, near, mode="mirror") for one in (intensity, gain))
    even /= weight
    # A dim pixel departs from its neighbours mostly by noise. So it counts as in Wiener's filter.
    brightest = intensity[SITES[means.argmax()]]
    detail = 2 * np.var(brightest - uniform_filter(brightest, 3))
    for site, its_gain in zip(SITES, gains, strict=True):
        own = intensity[site] - its_gain * even[site]
        even[site] += own * its_gain * detail / (max(own.var(), its_gain**2 * detail) or 1)
    return even
