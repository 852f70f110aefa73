"""Many planes from few Fourier transforms.

Along z a field holds only the axial frequencies of its plane waves, a narrow band. Planes that
are closer than that band needs are weighted sums of a few of them, the nodes, to float32
precision. At the paper's geometry 32 planes take 16 transforms.
"""

import functools

import numpy as np

EXACT = 4e-7  # a tolerance: the worst error of any plane wave, relative to its amplitude


@functools.lru_cache(maxsize=1024)
def nodes_and_weights(
    count: int, half_band: float, tolerance: float = EXACT
) -> tuple[np.ndarray, np.ndarray]:
    """Which of `count` planes to compute, and real weights (count, nodes) that give them all.

    `half_band` is the largest phase, in radians, that any wave gains on the carrier per plane.
    """
    if half_band >= np.pi / 2:
        return np.arange(count), np.eye(count, dtype=np.float32)
    rates = half_band * np.cos(np.linspace(0, np.pi / 2, 96))
    phases = np.outer(rates, np.arange(count) - (count - 1) / 2)
    waves = np.vstack([np.cos(phases), np.sin(phases)])

    # Pivoted Gram-Schmidt: take the plane that the nodes so far explain worst.
    nodes: list[int] = []
    unexplained = waves.copy()
    while abs(unexplained).max() > tolerance:
        nodes.append(int(np.argmax((unexplained**2).sum(0))))
        direction = unexplained[:, nodes[-1]] / np.linalg.norm(unexplained[:, nodes[-1]])
        unexplained -= np.outer(direction, direction @ unexplained)
    weights = np.linalg.lstsq(waves[:, nodes], waves, rcond=None)[0]
    return np.array(nodes), np.ascontiguousarray(weights.T, np.float32)


def run_length(count: int, half_band: float, batch: int, most_nodes: int, tolerance: float) -> int:
    """The longest run of planes, in whole batches, that `most_nodes` nodes can serve."""
    length = batch
    while length < count:
        if len(nodes_and_weights(2 * length, half_band, tolerance)[0]) > most_nodes:
            break
        length *= 2
    return length
