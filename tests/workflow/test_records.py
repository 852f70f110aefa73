import html
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import scipy.stats
import zarr

import holodepth
from helpers import ROOT, configure, run_workflow
from holodepth.plan.layout import Plan

THREE_VIEWS = {"scenes": {"views": 3}, "focus": {"measures": ["WAVR"], "patches": [13, 33]}}


@pytest.fixture(scope="session")  # a worker may come back to this module
def finished(tmp_path_factory):
    folder = configure(tmp_path_factory.mktemp("run"), **THREE_VIEWS)
    run_workflow(folder)
    return folder


@pytest.fixture
def clone(finished, tmp_path):
    """Only what is committed: no stores, and none of Snakemake's own notes."""
    left_out = shutil.ignore_patterns("work", "depth", ".snakemake")
    return shutil.copytree(finished, tmp_path / "clone", ignore=left_out)


def test_intervals_and_ranks_agree_with_scipy(finished):
    metrics = pd.read_csv(finished / "results/metrics.csv").query("method == 'median'")
    table = pd.read_csv(finished / "results/table1.csv", index_col=0)
    first, second = (metrics["l1_planes"][metrics["category"] == one] for one in ("Table", "Dices"))
    low, high = scipy.stats.ttest_1samp(first, 0).confidence_interval()
    assert table.loc["median", "Table (95% margin)"] == pytest.approx((high - low) / 2, 1e-2)
    low, high = scipy.stats.ttest_ind(first, -second, equal_var=False).confidence_interval()
    assert table.loc["median", "All categories"] == pytest.approx((high + low) / 4, 1e-3)
    assert table.loc["median", "All categories (95% margin)"] == pytest.approx(
        (high - low) / 4, 1e-2
    )
    assert table["Table (rank)"].idxmin() == table["Table"].idxmin()
    assert f"¹ **{table['Table'].min():.2f} ± " in (finished / "results/table1.md").read_text()


def test_a_record_names_its_settings_version_and_hardware(finished):
    (path,) = finished.glob("results/records/Dices-002.*.json")
    record = json.loads(path.read_text())
    assert record["holodepth"] == holodepth.__version__
    assert (record["settings"]["scene"]["size"], record["settings"]["focus"]["planes"]) == (64, 24)
    assert list(record["jobs"]) == ["scene", "simulate", "focus", "median"]
    assert all(
        job["seconds"] > 0 and "1 thread" in job["hardware"] for job in record["jobs"].values()
    )


def test_the_report_shows_each_categorys_best_median_and_worst(finished):
    page = (finished / "results/report.html").read_text()
    errors = pd.read_csv(finished / "results/metrics.csv").query("method == 'median'")
    for category, rows in errors.groupby("category"):
        names = rows.sort_values("l1_planes")["hologram"]
        for place, name in zip(("best", "median", "worst"), names, strict=True):
            assert f"{category}, {place}: {name}," in page
    images = [html.unescape(name) for name in re.findall(r'<img src="([^"]+)"', page)]
    assert len(images) == 2 + 6
    assert all((finished / "results" / name).stat().st_size > 5000 for name in images)


def test_a_clone_computes_only_the_holograms_without_a_record(finished, clone):
    next(clone.glob("results/records/Dices-001.*")).unlink()
    run_workflow(clone)
    assert [path.name for path in clone.glob("work/holograms/*")] == ["Dices-001.zarr"]
    for name in ("metrics.csv", "table1.md"):
        assert (clone / "results" / name).read_text() == (finished / "results" / name).read_text()
    assert (clone / "results/report.html").read_text().count("<img") == 8


def test_records_of_other_settings_are_neither_tabulated_nor_kept(clone):
    configure(clone, **THREE_VIEWS | {"volume": {"planes": 25}, "scenes": {"views": 1}})
    run_workflow(clone, "tabulate")
    assert set(pd.read_csv(clone / "results/holograms.csv")["status"]) == {
        "run with other settings"
    }
    assert "0 of 2" in (clone / "results/table1.md").read_text()
    run_workflow(clone, "tables")
    (path,) = clone.glob("results/records/Table-000.*")
    assert json.loads(path.read_text())["settings"]["focus"]["planes"] == 25
    assert "2 of 2" in (clone / "results/table1.md").read_text()


def test_the_committed_tables_follow_from_the_committed_records(tmp_path):
    for name in ("records", "examples"):
        shutil.copytree(ROOT / "results" / name, tmp_path / "results" / name)
    run_workflow(tmp_path, "tabulate")
    assert not (tmp_path / "work/holograms").exists()
    for name in (*Plan.checked({}).tables(), "results/report.html"):
        assert (tmp_path / name).read_text() == (ROOT / name).read_text(), name
    measured = pd.read_csv(tmp_path / "results/holograms.csv")["status"] == "measured"
    assert measured.sum() == len(list(ROOT.glob("results/records/*.json"))) > 0
    assert (tmp_path / "results/errors.png").exists()


def test_a_claim_compares_fits_that_differ_only_in_what_it_is_about(finished, tmp_path):
    copy = shutil.copytree(finished, tmp_path / "copy")
    network = {"preset": "fast", "steps": 30, "leeway": None}
    configure(
        copy, **THREE_VIEWS | {"scenes": {"categories": ["Table"]}}, claims={"network": network}
    )
    run_workflow(copy, "claim_maps", "claim_occlusion")
    truth = zarr.open_group(copy / "work/holograms/Table-000.zarr")["depth"][...]
    fits = [zarr.open_group(store) for store in copy.glob("results/depth/*/dip-claim-*")]
    assert len(fits) == 3  # the two claims share one
    assert {fit.attrs["settings"]["network"]["steps"] for fit in fits} == {30}
    (alone,) = [fit for fit in fits if fit.attrs["settings"]["maps"] == ["WAVR-33/auto_switch"]]
    error = np.nanmean(abs(alone["depth"][...] - truth)) / ((1.2e-3 - 49e-6) / 24)
    maps = pd.read_csv(copy / "results/claims/maps.csv", index_col=0)
    assert maps.loc["WAVR 33 alone", "All pixels"] == pytest.approx(error, 1e-3)
    assert "64 × 64" in (copy / "results/claims/maps.md").read_text()
    assert "Occluded" in pd.read_csv(copy / "results/claims/occlusion.csv")
