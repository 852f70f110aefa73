import os
import shutil
import subprocess
import sys

from helpers import ROOT, configure

LEFT_OUT = shutil.ignore_patterns(".*", "__pycache__", "demo", "work", "results", "dist")


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def package_files(site):
    files = (path for path in (site / "holodepth").rglob("*") if path.is_file())
    return {path.relative_to(site): path.read_bytes() for path in files}


def test_a_wheel_and_git_install_the_same_copy_which_runs_in_any_folder(tmp_path):
    checkout, site, folder = tmp_path / "checkout", tmp_path / "site", tmp_path / "my project"
    shutil.copytree(
        ROOT,
        checkout,
        ignore=lambda parent, names: (
            LEFT_OUT(parent, names) if parent == str(ROOT) else {"__pycache__"}
        ),
    )
    call(sys.executable, "-m", "build", "--outdir", tmp_path, checkout)
    for command in ("init", "add --all", "-c user.name=t -c user.email=t@example.org commit -m t"):
        call("git", *command.split(), cwd=checkout)
    install = sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "--target"
    call(*install, site, *tmp_path.glob("*.whl"))
    call(*install, tmp_path / "from git", f"git+{checkout.as_uri()}")
    assert package_files(tmp_path / "from git") == package_files(site)
    shutil.rmtree(checkout)

    def holodepth(*arguments):
        return call(
            site / "bin/holodepth",
            *arguments,
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(site)},
        )

    folder.mkdir()
    assert holodepth("init").count("wrote") == 3
    assert "# The paper's full setting" in (folder / "config.yaml").read_text()
    configure(folder, scenes={"categories": ["Cars"]}, methods=["learned"])
    assert holodepth("init").count("kept") == 3
    holodepth("run")
    assert "learned" in (folder / "results/table1.csv").read_text()
    assert str(site) in next(folder.glob(".snakemake/log/*")).read_text()
