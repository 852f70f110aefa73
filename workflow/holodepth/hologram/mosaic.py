"""A sensor's own pattern: colour filters in a raw frame, or odd and even columns of unlike gain."""

import numpy as np

LEAST_SPREAD = 0.01  # of the gains
SIGNIFICANT = 12  # standard errors between two of them
BLIND = 0.05  # a gain at which a pixel counts as much as its neighbours' mean


def without_mosaic(intensity: np.ndarray) -> np.ndarray:
    """With one gain for the four pixels of each 2 × 2 square. Most images come back unchanged."""
    sites = [intensity[y::2, x::2] for y in (0, 1) for x in (0, 1)]
    means = np.array([site.mean() for site in sites])
    chance = SIGNIFICANT * max(site.std() / site.size**0.5 for site in sites)
    if intensity.min() < 0 or np.ptp(means) <= max(LEAST_SPREAD * means.max(), chance):
        return intensity
    from scipy.ndimage import correlate

    gain = (means / means.max()).reshape(2, 2)[np.ix_(*(np.arange(n) % 2 for n in intensity.shape))]
    light, weight, near = intensity * gain, gain**2, np.outer([1, 2, 1], [1, 2, 1])
    around = correlate(light, near, mode="mirror") / correlate(weight, near, mode="mirror")
    return (light + BLIND**2 * around) / (weight + BLIND**2)
