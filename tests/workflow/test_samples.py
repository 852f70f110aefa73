import os

import numpy as np
import pandas as pd
import pytest
import scipy.io
import tifffile
import zarr

from helpers import configure, propagate, run_workflow, speckle, two_cards

FIELD, TRUTH = two_cards()
AWKWARD = "=é +1.5 {x} $(touch sprung) 'a'"
SHEET = f"""\
path;category;wavelength;pitch;z_min;z_max;true_depth
data/{AWKWARD}.npy;=Cards|&;532 nm;6 µm;0,1 mm;2,4 mm;data/truth.tif
data/stored.mat;No truth;;;;;
data/bad.npy;=Cards|&;532 nm;6 µm;0,1 mm;2,4 mm;data/truth.tif
"""


def test_a_sheet_runs_past_a_bad_hologram_and_follows_its_files(tmp_path):
    data = tmp_path / "data"
    data.mkdir()
    np.save(data / f"{AWKWARD}.npy", FIELD)
    np.save(data / "bad.npy", FIELD * np.nan)
    scipy.io.savemat(data / "stored.mat", {"Hol": FIELD, "wlen": 532e-9, "pp": 6e-6})
    tifffile.imwrite(data / "truth.tif", TRUTH)
    (tmp_path / "samples.csv").write_text(SHEET, encoding="cp1252")
    configure(tmp_path, samples="samples.csv", output={"formats": ["tif"]})

    def table(name):
        return pd.read_csv(tmp_path / f"results/{name}.csv", index_col=0)

    printed = run_workflow(tmp_path, succeeds=False)
    assert "1 of 3 holograms failed" in printed
    assert "bad: read: data/bad.npy: holds 12288 NaN" in printed
    assert [status[:8] for status in table("holograms")["status"]] == [
        "measured",
        "no true ",
        "failed: ",
    ]
    assert set(table("metrics").index) == {f"'{AWKWARD}"}
    assert table("table1").loc["median", "'=Cards|& (holograms)"] == 1
    folder = tmp_path / "results/depth" / table("holograms")["folder"].iloc[0]
    error = np.nanmean(abs(tifffile.imread(folder / "median.tif") - TRUTH)) / (2.3e-3 / 24)
    assert table("table1").loc["median", "'=Cards|&"] == pytest.approx(error, rel=1e-3)
    assert "1 of 2" in (tmp_path / "results/table1.md").read_text()
    assert r"=Cards$|$\&" in (tmp_path / "results/table1.tex").read_text()
    assert (
        np.nanmedian(abs(tifffile.imread(tmp_path / "results/depth/stored/median.tif") - TRUTH))
        < 2e-4
    )
    assert not list(tmp_path.rglob("sprung"))

    # Replaced by a file that is older than every result, as `mv` or `cp -p` would leave it.
    np.save(data / "bad.npy", FIELD)
    os.utime(data / "bad.npy", (1e9, 1e9))
    kept = (tmp_path / "results/depth/stored/median.zarr/zarr.json").stat().st_mtime_ns
    run_workflow(tmp_path, "tables")
    assert table("table1").loc["median", "'=Cards|& (holograms)"] == 2
    assert (tmp_path / "results/depth/stored/median.zarr/zarr.json").stat().st_mtime_ns == kept
    assert zarr.open_group(tmp_path / "results/depth/bad/median.zarr")["depth"].shape == FIELD.shape

    # Its earlier figures must not stand in for a hologram that has since gone bad.
    np.save(data / "bad.npy", 0 * FIELD)
    os.utime(data / "bad.npy", (9e8, 9e8))
    run_workflow(tmp_path, succeeds=False)
    assert "bad" not in table("metrics").index
    assert not list(tmp_path.glob("results/depth/bad/*"))


def test_a_hologram_that_wraps_round_is_not_padded_by_any_job(tmp_path):
    field = propagate(np.exp(1j * np.angle(speckle((96, 96)))), -20e-3)
    np.savez(tmp_path / "wall", field=field, wavelength=532e-9, pitch=6e-6)
    (tmp_path / "samples.csv").write_text("path,z_min,z_max\nwall.npz,19.5mm,20.7mm")
    run_workflow(configure(tmp_path, samples="samples.csv"), "results/depth/wall/median.zarr")
    found = zarr.open_group(tmp_path / "results/depth/wall/median.zarr")
    assert found.attrs["settings"]["padding"] is False
    assert abs(found["all_in_focus"][...] - 1).mean() < 0.25  # padding would leave it dark
    index = zarr.open_group(tmp_path / "work/maps/wall/GLVN-13.zarr")["arg_min"][...]
    assert np.mean(index == 9) > 0.95
