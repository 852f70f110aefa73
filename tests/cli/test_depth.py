import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import OpenEXR
import pytest
import scipy.io
import tifffile
import trimesh
import zarr
from PIL import Image

import holodepth
from helpers import LENGTHS, OPTICS_OPTIONS, RANGE_OPTIONS, error_in_planes, two_cards
from holodepth import limits

FIELD, TRUTH = two_cards()
OPTIONS = [*OPTICS_OPTIONS, *RANGE_OPTIONS, "--method", "median", "-q"]


@pytest.fixture
def depth(cli):
    np.save("h.npy", FIELD)
    return lambda *arguments: cli("depth", *OPTIONS, *arguments)


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def test_every_format_holds_the_same_depth_and_its_settings(depth):
    from ome_zarr_models.v05.image import Image as OmeImage

    assert depth("h.npy", "-o", "out", "--format", "npz,zarr,tif,ply,png") == (0, "", "")
    expected = holodepth.estimate_depth(FIELD, **LENGTHS, method="median")
    archive, store = np.load("out/h.npz"), zarr.open_group("out/h.zarr", mode="r")
    for name in ("depth", "confidence", "all_in_focus"):
        assert np.array_equal(archive[name], getattr(expected, name))
        assert np.array_equal(store[name], getattr(expected, name))
    assert np.array_equal(tifffile.imread("out/h.tif"), expected.depth)

    image = OmeImage.from_zarr(store).attributes.ome.multiscales[0]
    assert [axis.unit for axis in image.axes] == ["micrometer"] * 2
    assert image.datasets[0].coordinateTransformations[0].scale == [6, 6]

    cloud = trimesh.load("out/h.ply")
    near = cloud.vertices[abs(cloud.vertices[:, 2] - 0.7e-3) < 1e-4]
    assert np.median(near[:, 0]) == pytest.approx((0.29 - 0.5) * 128 * 6e-6, abs=2e-5)
    assert cloud.colors[:, 0].max() > 200

    settings = json.loads(archive["settings"].item())
    assert (
        settings.items()
        >= {"holodepth": holodepth.__version__, "method": "median", "z_max": 2.4e-3}.items()
    )
    with tifffile.TiffFile("out/h.tif") as tiff, Image.open("out/h.png") as picture:
        assert (
            tiff.shaped_metadata[0]["settings"]
            == json.loads(picture.info["Description"])
            == settings
        )
    assert store.attrs["settings"] == settings
    assert json.dumps(settings).encode() in Path("out/h.ply").read_bytes()


def test_a_colour_result_is_valid_in_every_format(depth):
    from ome_zarr_models.v05.image import Image as OmeImage

    np.save("c.npy", np.stack([FIELD, FIELD / 2, FIELD / 4], -1))
    more = ["--wavelength", "532nm", "--wavelength", "532nm"]
    assert depth("c.npy", *more, "-o", "out", "--format", "npz,zarr,tif,ply,png").code == 0
    OmeImage.from_zarr(zarr.open_group("out/c.zarr", mode="r"))
    red, _, blue, _ = trimesh.load("out/c.ply").colors.mean(0)
    assert red > 3 * blue


def test_a_folder_is_done_past_a_bad_file_and_each_pair_once(depth):
    Path("in").mkdir()
    Path("in/a.npy").write_bytes(b"broken")
    np.save("in/b_real.npy", FIELD.real)
    np.save("in/b_imag.npy", FIELD.imag)
    outcome = depth("in", "h.npy", "-o", "out")
    assert outcome.code == 1
    assert "a.npy" in outcome.err
    assert sorted(path.name for path in Path("out").iterdir()) == ["b_imag.npz", "h.npz"]


def cut(name, write):
    write(name)
    Path(name).write_bytes(Path(name).read_bytes()[:600])


def pair(second):
    np.save("x_real.npy", FIELD.real)
    np.save("x_imag.npy", second)


NOISE = np.random.default_rng(0).integers(0, 255, (64, 64), np.uint8)
BAD_FILES = {
    "absent.npy": (lambda name: None, "no such file"),
    "cut.npy": (lambda name: cut(name, lambda n: np.save(n, FIELD)), "truncated"),
    "cut.npz": (lambda name: cut(name, lambda n: np.savez(n, FIELD)), "truncated"),
    "cut.mat": (lambda name: cut(name, lambda n: scipy.io.savemat(n, {"H": FIELD})), "truncated"),
    **{
        f"cut.{suffix}": (lambda name: cut(name, Image.fromarray(NOISE).save), "truncated")
        for suffix in ("png", "bmp", "tif")
    },
    **{
        f"empty.{suffix}": (lambda name: Path(name).touch(), "truncated")
        for suffix in ("h5", "exr", "png")
    },
    "cut.exr": (
        lambda name: cut(name, lambda n: OpenEXR.File({}, {"Y": FIELD.real.copy()}).write(n)),
        "truncated",
    ),
    "nan.npy": (lambda name: np.save(name, np.where(np.isnan(TRUTH), np.nan, FIELD)), "NaN"),
    "zero.npy": (lambda name: np.save(name, 0 * FIELD), "all zeros"),
    "line.npy": (lambda name: np.save(name, FIELD[0]), "shape"),
    "stack.npy": (lambda name: np.save(name, np.stack([FIELD] * 9)), "shape"),
    "vast.npy": (
        lambda name: np.lib.format.open_memmap(name, "w+", np.uint8, (8, 20_000)),
        "16384",
    ),
    "colour.npy": (
        lambda name: np.save(name, np.stack([FIELD, 2 * FIELD, FIELD], -1)),
        "three wavelengths",
    ),
    "x_real.npy": (lambda name: pair(FIELD.imag[1:]), "do not match"),
    "alone_ampli.npy": (lambda name: np.save(name, abs(FIELD)), "no phase part"),
    "h.doc": (lambda name: Path(name).touch(), "known format"),
}


def assert_refused(run, *named):
    Path("old.npz").write_bytes(b"an earlier result")
    before, outcome = snapshot(), run()
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (1, "", 1), outcome.err
    assert all(word in outcome.err for word in named), outcome.err
    assert snapshot() == before


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_gets_one_line_and_changes_nothing(depth, name):
    write, cause = BAD_FILES[name]
    write(name)
    assert_refused(lambda: depth(name, "-o", "old.npz"), name, cause)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--pitch 6", "pitch: '6' has no unit"),
        ("--pitch 6mm", "a pitch of 0.006 m"),
        ("--z-min 3mm", "z-min"),
        ("--planes 100000", "planes"),
        ("--planes many", "--planes"),
        ("--patch 9", "--patch is for method auto-switch"),
        ("--method auto-switch --measure NOPE", "NOPE"),
        ("--background absent.npy", "absent.npy"),
        ("--variable nope", "nope"),
        ("--device tpu", "tpu"),
        ("-o out.xyz", "out.xyz"),
        ("-o h.npy/out.npz", "h.npy"),
    ],
)
def test_a_bad_option_gets_one_line_and_changes_nothing(depth, options, named):
    assert_refused(lambda: depth("h.npy", "-o", "old.npz", *options.split()), named)


def test_an_impossible_wavelength_is_refused(cli):
    assert_refused(
        lambda: cli("depth", "h.npy", "--wavelength", "532mm", "-o", "old.npz"), "wavelength"
    )


def test_too_little_memory_is_refused_before_the_work(depth, monkeypatch):
    monkeypatch.setattr(limits, "available_memory", lambda: 2_000_000)
    assert_refused(lambda: depth("h.npy", "-o", "old.npz"), "h.npy", "memory")


def test_no_input_and_no_foreign_folder_is_overwritten(depth):
    np.savez("in.npz", FIELD)
    Path("link.npz").symlink_to("in.npz")
    tifffile.imwrite("p_real.tif", FIELD.real)
    tifffile.imwrite("p_imag.tif", FIELD.imag)
    zarr.save_array("theirs.zarr", FIELD)
    for source, output in [
        ("in.npz", "in.npz"),
        ("in.npz", "link.npz"),
        ("in.npz", "."),
        ("p_real.tif", "p_imag.tif"),
        ("theirs.zarr", "theirs.zarr/d.npz"),
        ("h.npy", "theirs.zarr"),
    ]:
        assert_refused(
            lambda source=source, output=output: depth(source, "-o", output),
            "overwrite an input" if source != "h.npy" else "did not write",
        )


def test_an_earlier_result_is_replaced(depth):
    assert (
        depth("h.npy", "-o", "out.zarr").code
        == depth("h.npy", "-o", "out.zarr", "--planes", "9").code
        == 0
    )
    assert zarr.open_group("out.zarr").attrs["settings"]["planes"] == 9


@pytest.mark.parametrize("output", ["made.npz", "made.zarr"])
@pytest.mark.parametrize(("z_min", "z_max", "side"), [("0.3mm", "2mm", 1), ("-2mm", "-0.3mm", -1)])
def test_a_simulated_hologram_gives_back_its_depth(cli, output, z_min, z_max, side):
    Image.fromarray(np.full((70, 90, 3), (200, 150, 90), np.uint8)).save("image.png")
    disparity = np.tile(np.arange(90, dtype=np.uint8) + 10, (70, 1))
    disparity[:10] = 0
    Image.fromarray(disparity).save("disparity.png")
    options = [
        *OPTICS_OPTIONS,
        "--z-min",
        z_min,
        "--z-max",
        z_max,
        "--near",
        "high",
        "--empty",
        "0",
    ]
    assert cli("simulate", "image.png", "disparity.png", *options, "-o", output).code == 0
    assert cli("depth", output, "-o", "depth.npz").code == 0
    expected = np.where(disparity, side * np.linspace(2e-3, 0.3e-3, 90), np.nan)
    stored = (np.load(output) if output.endswith("npz") else zarr.open_group(output))["depth"][...]
    np.testing.assert_allclose(stored, expected, atol=1e-5)
    assert error_in_planes(np.load("depth.npz")["depth"], expected) < 0.6


def test_the_classical_methods_do_not_import_torch(depth):
    program = (
        "import sys, holodepth.cli; holodepth.cli.main(sys.argv[1:]); print('torch' in sys.modules)"
    )
    command = [
        sys.executable,
        "-c",
        program,
        "depth",
        "h.npy",
        *OPTIONS,
        "--device",
        "cpu",
        "-o",
        "out.npz",
    ]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "False\n"
    assert Path("out.npz").exists()
