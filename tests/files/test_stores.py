import json

import numpy as np
import pytest

from helpers import PLANES, hologram, speckle, whole
from holodepth.errors import InputError
from holodepth.files.stores import new_store, read_store, write_store
from holodepth.files.volumes import StoredVolume, write_volume
from holodepth.volume.reconstruction import Reconstruction


@pytest.fixture
def store(tmp_path):
    write_store(
        tmp_path / "s.zarr",
        {"image": np.arange(64.0).reshape(8, 8), "dark": np.zeros((8, 8))},
        {"pitch": 6e-6},
    )
    return tmp_path / "s.zarr"


def test_a_volume_comes_back_exactly_and_a_lost_plane_is_named(tmp_path):
    volume = Reconstruction(hologram(speckle((11, 18))), PLANES)
    write_volume(tmp_path / "v.zarr", volume, PLANES)
    stored = StoredVolume(tmp_path / "v.zarr")
    assert np.array_equal(whole(stored), whole(volume))
    assert stored.planes == PLANES
    (tmp_path / "v.zarr/amplitude/c.20.0.0").unlink()
    with pytest.raises(InputError, match=r"v.zarr: chunk amplitude/c.20.0.0 is missing"):
        whole(stored)


def test_no_flipped_bit_or_lost_file_is_read_as_something_else(store):
    def contents():
        arrays, attributes = read_store(store, "image", "dark")
        return [one.tolist() for one in arrays], attributes["pitch"]

    expected, rng = contents(), np.random.default_rng(0)
    for file in [one for one in store.rglob("*") if one.is_file()]:
        intact = file.read_bytes()
        for at in rng.choice(len(intact), 25):
            file.write_bytes(
                intact[:at] + bytes([intact[at] ^ 1 << rng.integers(8)]) + intact[at + 1 :]
            )
            try:
                assert contents() == expected
            except InputError as error:
                assert "s.zarr" in str(error)
        file.unlink()
        with pytest.raises(InputError, match=r"s\.zarr"):
            contents()
        file.write_bytes(intact)


def test_an_unfinished_store_is_named_and_does_not_replace_the_old(store):
    with pytest.raises(InputError, match="unfinished"), new_store(store, {}):
        (draft,) = store.parent.glob(".*/s.zarr")
        read_store(draft)
    assert read_store(store, "image")[0][0][1, 1] == 9
    assert list(store.parent.iterdir()) == [store]


def test_a_newer_format_is_refused(store):
    header = json.loads((store / "zarr.json").read_text())
    header["attributes"]["holodepth"]["format"] += 1
    (store / "zarr.json").write_text(json.dumps(header))
    with pytest.raises(InputError, match="newer holodepth"):
        read_store(store)
