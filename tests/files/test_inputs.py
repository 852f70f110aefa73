import zipfile
from pathlib import Path

import h5py
import hdf5storage
import imagecodecs
import numpy as np
import OpenEXR
import pytest
import scipy.io
import tifffile
import zarr
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from helpers import speckle
from holodepth.description import Description
from holodepth.errors import InputError
from holodepth.files.loading import load_hologram
from holodepth.units import parse_length, parse_lengths

FIELD, COLOUR = speckle((13, 21)), speckle((13, 21, 3))
GREY, RGB = Description("532nm", "6um"), Description("640nm,532nm,473nm", "6um")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def field_of(name, description=GREY, **options):
    return np.moveaxis(
        load_hologram(Path(name), description, **options)[0].hologram.field, 0, -1
    ).squeeze()


def hdf5(name, variables):
    with h5py.File(name, "w") as file:
        file.update(variables)


def exr(name, image):
    OpenEXR.File({}, {"RGB" if image.ndim == 3 else "Y": np.ascontiguousarray(image)}).write(name)


def png(name, image):
    Path(name).write_bytes(imagecodecs.png_encode(np.ascontiguousarray(image)))


CONTAINERS = {
    "h.npz": lambda name, variables: np.savez(name, **variables),
    "v5.mat": scipy.io.savemat,
    "V73.MAT": lambda name, variables: hdf5storage.savemat(name, variables, appendmat=False),
    "h.h5": hdf5,
    "h.zarr": lambda name, variables: zarr.save_group(
        name, **{key: np.atleast_1d(one) for key, one in variables.items()}
    ),
}


@pytest.mark.parametrize("field", [FIELD, COLOUR], ids=["grey", "colour"])
@pytest.mark.parametrize("name", CONTAINERS)
def test_containers_give_the_field_upright_with_its_stored_optics(name, field):
    wavelengths = (640e-9, 532e-9, 473e-9)[: field.size // FIELD.size]
    CONTAINERS[name](name, {"Hol": field, "wlen": np.array(wavelengths), "pixel_pitch": 6e-6})
    np.testing.assert_array_equal(field_of(name, Description()), field)
    optics = load_hologram(Path(name), Description(pitch="8um"))[0].hologram.optics
    assert (optics.wavelengths, optics.pitch) == (wavelengths, (8e-6, 8e-6))


@pytest.mark.parametrize("name", ["v5.mat", "V73.MAT"])
def test_a_matlab_struct_is_opened(name):
    CONTAINERS[name](name, {"CGH": {"Hol": FIELD, "setup": {"wlen": 5e-7, "pp": 4e-6}}})
    np.testing.assert_array_equal(field_of(name, Description()), FIELD)
    np.testing.assert_array_equal(field_of(name, variable="CGH.Hol"), FIELD)


@pytest.mark.parametrize("name", CONTAINERS)
def test_several_candidates_are_listed(name):
    CONTAINERS[name](name, {"u1": FIELD, "u2": 2 * FIELD})
    with pytest.raises(InputError, match=r"u[12] \(13, 21\), u[12] \(13, 21\)"):
        field_of(name)
    np.testing.assert_array_equal(field_of(name, variable="u2"), 2 * FIELD)


def test_stored_optics_in_another_unit_are_refused_until_overridden():
    np.savez("h.npz", field=FIELD, wavelength=0.532, pitch=6.0)
    with pytest.raises(InputError, match="read as metres"):
        field_of("h.npz", Description())
    np.testing.assert_array_equal(field_of("h.npz"), FIELD)


@pytest.mark.parametrize("given_part", ["ampli", "phase"])
@pytest.mark.parametrize(
    ("suffix", "write", "dtype"),
    [
        ("bmp", lambda name, image: Image.fromarray(image).save(name), np.uint8),
        ("png", png, np.uint16),
        ("tif", lambda name, image: tifffile.imwrite(name, image, compression="lzw"), np.uint16),
    ],
)
def test_amplitude_and_phase_images_keep_their_colours_and_all_their_bits(
    suffix, write, dtype, given_part
):
    top = np.iinfo(dtype).max
    amplitude, phase = np.random.default_rng(0).integers(0, top, (2, 13, 21, 3), dtype)
    write(f"dices_ampli.{suffix}", amplitude)
    write(f"dices_phase.{suffix}", phase)
    expected = amplitude / top * np.exp(2j * np.pi * phase / top)
    np.testing.assert_allclose(field_of(f"dices_{given_part}.{suffix}", RGB), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("pattern", "write", "field"),
    [
        ("piano_{}_1.exr", exr, COLOUR),
        ("piano-{}.exr", exr, FIELD),
        ("{}.TIFF", tifffile.imwrite, FIELD),
        ("cell {}.txt", np.savetxt, FIELD),
        (
            "cell_{}.csv",
            lambda name, part: np.savetxt(name, part, delimiter=",", header="A cell", comments=""),
            FIELD,
        ),
    ],
)
def test_real_and_imaginary_files_are_joined(pattern, write, field):
    write(pattern.format("real"), field.real)
    write(pattern.format("Imag"), field.imag)
    np.testing.assert_array_equal(
        field_of(pattern.format("Imag"), RGB if field.ndim == 3 else GREY), field
    )


def test_a_pair_within_an_archive_is_joined():
    with zipfile.ZipFile("cell.zip", "w") as archive:
        for name, part in (("c_real.txt", FIELD.real), ("c_imag.txt", FIELD.imag)):
            with archive.open(name, "w") as member:
                np.savetxt(member, part)
    np.testing.assert_array_equal(field_of("cell.zip"), FIELD)


@pytest.mark.parametrize(
    ("separator", "point", "encoding"),
    [(";", ",", "cp1252"), ("\t", ",", "utf-16"), (", ", ".", "utf-8-sig")],
)
def test_text_as_spreadsheets_save_it(separator, point, encoding):
    rows = [
        separator.join(f"{z.real}{z.imag:+}i".replace(".", point) for z in row.tolist())
        for row in FIELD
    ]
    Path("h.csv").write_bytes("\r\n".join(["Mesuré", "", *rows, separator * 20]).encode(encoding))
    np.testing.assert_array_equal(field_of("h.csv"), FIELD)


def test_a_first_row_with_a_bad_cell_is_not_taken_for_a_title():
    Path("h.csv").write_text("#DIV/0!" + ",0.5" * 9 + ("\n0.1" + ",0.5" * 9) * 9)
    with pytest.raises(InputError, match=r"line 1: .*DIV"):
        field_of("h.csv")


@pytest.mark.parametrize("mode", ["L", "P", "LA", "RGB", "RGBA"])
def test_grey_saved_as_colour_is_grey(mode):
    image = np.random.default_rng(0).integers(0, 256, (13, 21), np.uint8)
    Image.fromarray(image).convert(mode).save("h.png")
    found = field_of("h.png", Description("532nm", "6um", kind="phase"))
    np.testing.assert_allclose(found, np.exp(2j * np.pi * image / 255), atol=1e-6)


def test_a_phase_whose_turn_is_unknown_is_refused():
    np.save("h.npy", np.random.default_rng(0).integers(0, 256, (13, 21)).astype(float))
    with pytest.raises(InputError, match="one turn is unknown"):
        field_of("h.npy", Description("532nm", "6um", kind="phase"))


def test_a_pickle_is_never_loaded():
    class Trap:
        def __reduce__(self):
            return Path("sprung").touch, ()

    array = np.full((9, 9), Trap(), object)
    np.save("h.npy", array)
    np.savez("h.npz", field=array)
    for name in ("h.npy", "h.npz"):
        with pytest.raises(InputError):
            field_of(name)
    assert not Path("sprung").exists()


@given(
    st.floats(-1e3, 1e3), st.sampled_from([("nm", 1e-9), (" µm", 1e-6), ("MM", 1e-3), (" m", 1)])
)
def test_lengths_round_trip(number, unit):
    assert parse_length(f"{number!r}{unit[0]}", "z") == pytest.approx(
        number * unit[1], rel=1e-12, abs=1e-300
    )


@pytest.mark.parametrize(
    "text", ["640nm,532nm,473nm", "640 nm; 532 nm; 473 nm", "0.64um 532nm, 473nm"]
)
def test_lists_of_lengths(text):
    assert parse_lengths(text, "wavelength") == (640e-9, 532e-9, 473e-9)


@pytest.mark.parametrize("text", ["6,8um", "532", "3 ft", "nm", "", "nan m"])
def test_what_is_not_plainly_a_length_is_refused(text):
    with pytest.raises(InputError, match="pitch"):
        parse_lengths(text, "pitch")
