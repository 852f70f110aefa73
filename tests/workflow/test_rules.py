import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
import zarr

import holodepth
from helpers import PLANES, ROOT, configure, hologram, run_workflow, two_cards
from holodepth.errors import InputError
from holodepth.learned.estimate import learned_depth
from holodepth.learned.model import load_model
from holodepth.plan.layout import Plan

EVERY_METHOD = {"methods": ["median", "dip", "learned"], "dip": {"dip": {"steps": 20}}}


@pytest.fixture(scope="session")  # a worker may come back to this module
def finished(tmp_path_factory):
    folder = configure(tmp_path_factory.mktemp("run"), **EVERY_METHOD)
    run_workflow(folder)
    return folder


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def due(folder, **options):
    """The rules that a run would now execute."""
    printed = run_workflow(folder, "--dry-run", **options)
    rules = set(re.findall(r"^(\w+) +\d+$", printed, re.MULTILINE))
    assert rules or "Nothing to be done" in printed
    return rules - {"all", "tables", "gallery", "report_page", "total"}


def test_the_tables_follow_from_the_stored_maps(finished):
    metrics, table = (
        pd.read_csv(finished / "results/metrics.csv"),
        pd.read_csv(finished / "results/table1.csv", index_col=0),
    )
    assert len(metrics) == 2 * (4 + 3)
    assert list(table.index) == ["WAVR", "GLVN", "median", "dip", "learned"]
    stored = zarr.open_group(finished / "work/holograms/Dices-000.zarr")
    truth, step = stored["depth"][...], (1.2e-3 - 49e-6) / 24
    index = zarr.open_group(finished / "work/maps/Dices-000/GLVN-13.zarr")["auto_switch"][...]
    assert table.loc["GLVN", "Dices"] == pytest.approx(
        np.nanmean(abs(49e-6 + (index + 1) * step - truth)) / step, 1e-3
    )
    depth = zarr.open_group(finished / "results/depth/Dices-000/learned.zarr")["depth"][...]
    assert table.loc["learned", "Dices"] == pytest.approx(
        np.nanmean(abs(depth - truth)) / step, 1e-3
    )
    for suffix in ("md", "tex"):
        assert (
            f"{table.loc['dip', 'Table']:.2f}"
            in (finished / f"results/table1.{suffix}").read_text()
        )

    alone = holodepth.estimate_depth(
        stored["field"][...], wavelength=532e-9, pitch=6e-6, z_min=49e-6, z_max=1.2e-3, planes=24
    )
    assert np.nanmean(abs(alone.depth - depth) + 0 * truth) < 0.02 * step


@pytest.mark.parametrize("fan_out", ["measure", "patch"])
def test_each_job_size_gives_the_same_maps_within_the_disk_budget(finished, tmp_path, fan_out):
    configure(
        tmp_path,
        jobs={"fan_out": fan_out},
        volume={"budget_gb": 5e-4},
        scenes={"categories": ["Table", "Dices", "Cars"]},
    )
    counts, over = [], threading.Event()

    def watch():
        while not over.wait(0.02):
            live = tmp_path.glob("work/volumes/*")  # drafts too
            counts.append(len({path.name.lstrip(".").partition(".")[0] for path in live}))

    threading.Thread(target=watch, daemon=True).start()
    run_workflow(tmp_path, "maps", "--cores", 16)
    over.set()
    assert max(counts) == 1
    assert not list(tmp_path.glob("work/volumes/*"))
    stores = list(finished.glob("work/maps/*/*.zarr"))
    assert len(stores) == 8
    for store in stores:
        theirs = zarr.open_group(tmp_path / store.relative_to(finished))
        assert all(
            np.array_equal(array, theirs[name]) for name, array in zarr.open_group(store).arrays()
        )


def test_one_map_is_a_target_and_a_volume_can_be_kept(copy):
    configure(copy, volume={"keep": True}, jobs={"fan_out": "patch"}, focus={"measures": ["CONT"]})
    run_workflow(copy, "work/maps/Table-000/CONT-9.zarr")
    assert [path.name for path in copy.glob("work/maps/*/CONT*")] == ["CONT-9.zarr"]
    assert zarr.open_group(copy / "work/volumes/Table-000.zarr")["amplitude"].shape == (24, 64, 64)


def test_a_fused_map_alone_gets_the_maps_that_it_lacks(copy):
    configure(copy, focus={"patches": [9, 13, 17]})
    run_workflow(copy, "results/depth/Table-000/median.zarr")
    maps = [zarr.open_group(store) for store in copy.glob("work/maps/Table-000/*.zarr")]
    index = np.median([one[kind][...] for one in maps for kind in ("arg_min", "arg_max")], 0)
    depth = zarr.open_group(copy / "results/depth/Table-000/median.zarr")["depth"][...]
    assert len(maps) == 6
    np.testing.assert_allclose(depth, 49e-6 + (index + 1) * (1.2e-3 - 49e-6) / 24, rtol=1e-5)


def test_an_unchanged_run_does_nothing(copy):
    assert "Nothing to be done" in run_workflow(copy)


FUSED = {"median", "dip", "learned", "metrics"}


@pytest.mark.parametrize(
    ("change", "rules"),
    [
        ({"jobs": {"threads": 2, "device": "cpu"}}, set()),
        ({"output": {"table_patch": 9}}, set()),
        ({"dip": {"dip": {"steps": 21}}}, {"dip", "metrics"}),
        ({"focus": {"patches": [13]}}, {"median", "dip", "metrics"}),
        ({"focus": {"patches": [5, 9, 13]}}, {"focus", "median", "dip", "metrics"}),
        ({"volume": {"planes": 25}}, {"focus", *FUSED}),
        ({"optics": {"wavelength": "633nm"}}, {"simulate", "focus", *FUSED}),
    ],
)
def test_a_changed_setting_reruns_only_what_depends_on_it(copy, change, rules):
    assert due(configure(copy, **EVERY_METHOD | change)) == rules


@pytest.mark.parametrize(
    ("edited", "rules"),
    [
        ("cli/options.py", set()),
        ("fusion/hourglass.py", {"dip", "metrics"}),
        ("gpu/tracing.py", {"dip", "learned", "metrics"}),
        ("learned/weights.safetensors", {"learned", "metrics"}),
        ("focus/window_kernel.py", {"focus", "median", "dip", "metrics"}),
        ("scene/materials.py", {"scene", "simulate", "focus", *FUSED}),
    ],
)
def test_in_a_fresh_checkout_only_edited_code_reruns(copy, tmp_path, edited, rules):
    checkout = tmp_path / "checkout"
    for name in ("workflow", "envs"):
        shutil.copytree(
            ROOT / name,
            checkout / name,
            copy_function=shutil.copy,
            ignore=shutil.ignore_patterns("__pycache__"),
        )
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / name, checkout)
    with (checkout / "workflow/holodepth" / edited).open("ab") as file:
        file.write(b"# edited\n")
    assert due(copy, env={"PYTHONPATH": str(checkout / "workflow")}) == rules


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ({"scenes": {"veiws": 3}}, "scenes.veiws: no such key; did you mean views"),
        ({"volume": {"planes": 0}}, "volume.planes"),
        ({"optics": {"pitch": 6}}, "pitch: '6' has no unit"),
        ({"optics": {"wavelength": "532mm"}}, "wavelength"),
        ({"scenes": {"z_min": "2cm"}}, "z-min"),
        ({"focus": {"patches": [13, 4]}}, "focus.patches"),
        ({"focus": {"measures": ["WAVX"]}}, "focus.measures"),
        ({"methods": ["mean"]}, "methods"),
        ({"dip": {"dip": {"loss": "huber"}}}, "dip.dip.loss"),
        ({"dip": {"dip": {"maps": ["WAVR-7/arg_min"]}}}, "dip.dip.maps"),
    ],
)
def test_a_bad_config_is_refused_by_name(config, named):
    with pytest.raises(InputError, match=named):
        Plan.checked(config)


def test_plain_snakemake_plans_the_papers_setting_without_importing_torch(tmp_path):
    program = (
        "import atexit, sys, snakemake.cli;"
        "atexit.register(lambda: print('torch' in sys.modules)); snakemake.cli.main()"
    )
    command = [
        sys.executable,
        "-c",
        program,
        "-s",
        ROOT / "Snakefile",
        "--dry-run",
        "--quiet",
        "rules",
    ]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert re.search(r"^focus +500$", printed.stdout + printed.stderr, re.MULTILINE)
    assert printed.stdout.endswith("False\n")
    assert "veiws" in run_workflow(configure(tmp_path, scenes={"veiws": 1}), succeeds=False)


def test_settings_can_be_given_on_the_command_line(tmp_path):
    printed = run_workflow(tmp_path, "-n", "--config", "scenes={views: 3}", "volume={keep: true}")
    assert re.search(r"^volume +15$", printed, re.MULTILINE)


def test_a_local_run_has_no_rate_limit_unless_one_is_asked_for(tmp_path):
    (tmp_path / "probe").write_text(
        f"include: '{ROOT}/Snakefile'\n"
        "onsuccess:\n    print('limited:', bool(workflow.scheduler.job_rate_limiter))\n"
        "rule nothing:\n    shell: 'true'\n"
    )
    probe = configure(tmp_path), "nothing", "--snakefile", "probe"
    assert "limited: False" in run_workflow(*probe)
    assert "limited: True" in run_workflow(*probe, "--max-jobs-per-timespan", "3/1s")


def test_the_demo_keeps_clear_of_committed_results():
    plan = Plan.checked(yaml.safe_load((ROOT / "workflow/demo.yaml").read_text()))
    assert Path(plan.results).parts[0] == Path(plan.work).parts[0] == "demo"


def test_the_train_target_makes_weights_that_load(tmp_path):
    sizes = {
        "shard_size": 2,
        "scorer_shards": 1,
        "refiner_shards": 1,
        "scorer_steps": 1,
        "hard_steps": 1,
        "final_steps": 1,
        "second_look_steps": 1,
        "broad_steps": 1,
        "blurred_look_steps": 1,
        "blurred_final_steps": 1,
        "spotter_lessons": 2,
        "spotter_steps": 4,
        "refiner_steps": 1,
        "filler_lessons": 2,
        "filler_steps": 1,
        "sparse_scorer_steps": 1,
        "sparse_lessons": 2,
        "sparse_refiner_steps": 1,
    }
    run_workflow(configure(tmp_path, training=sizes), "train", "--cores=1")
    weights = tmp_path / "results/weights.safetensors"
    assert np.isfinite(learned_depth(hologram(two_cards()[0]), PLANES, weights=weights).depth).all()
    assert load_model(weights, "cpu").sparse
    assert weights.stat().st_size < 10_000_000
