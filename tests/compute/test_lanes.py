import numpy as np

from holodepth.compute import lanes


def logarithms(values, out):
    for x in lanes.loop(0, values.shape[0], lanes.WIDTH):
        out[(x,)] = values[(x,)].log()


def test_the_logarithm_is_as_exact_as_float32():
    values = np.concatenate([np.geomspace(1e-37, 1e38, 4096), np.linspace(0.5, 2, 4096)])
    values, found = values.astype(np.float32), np.zeros(len(values), np.float32)
    lanes.kernel(logarithms)(values, found)
    np.testing.assert_allclose(found, np.log(values.astype(float)), rtol=3e-7, atol=1e-7)
