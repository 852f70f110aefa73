"""Set up .venv with the pinned versions, then run one task in it. Needs only Python.

python3 launch.py demo         the whole workflow on five small holograms
python3 launch.py test [...]   the tests, with pytest's options
python3 launch.py lint         ruff, mypy and snakefmt
python3 launch.py benchmark    holodepth beside its peers
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
INTERPRETER = "python" + (ROOT / ".python-version").read_text().strip()
PYTHON = VENV / "bin" / INTERPRETER

# Task → the extras that it needs, and its commands. Further arguments go to the last.
TASKS = {
    "demo": ("", ["holodepth run --configfile workflow/demo.yaml --quiet rules"]),
    "test": ("[test]", ["pytest --numprocesses auto --maxprocesses 4 --dist worksteal"]),
    "lint": (
        "[lint]",
        ["ruff check", "ruff format --check", "mypy", "snakefmt --check Snakefile workflow/rules"],
    ),
    "benchmark": ("[benchmark]", ["benchmarks"]),
}


def create_venv() -> None:
    if (VENV / "bin/python").is_symlink() and not PYTHON.exists():
        sys.exit(f"{VENV} was not made with {INTERPRETER}. Delete it, and run this again.")
    if (VENV / "bin/pip").exists():
        return
    if not shutil.which(INTERPRETER):
        sys.exit(f"{INTERPRETER} is not on the PATH. h5py has no build for later versions yet.")
    subprocess.run([INTERPRETER, "-m", "venv", VENV], check=True)


def install(extras: str) -> None:
    pins = "\n".join(re.findall(r"\S+==\S+", (ROOT / "envs/holodepth.yaml").read_text()))
    wanted, record = pins + (ROOT / "pyproject.toml").read_text(), VENV / f"installed{extras}"
    if record.exists() and record.read_text() == wanted:
        return
    print(f"Installing into {VENV} ...", flush=True)
    (VENV / "pins.txt").write_text(pins)
    options = ["--quiet", "--constraint", ".venv/pins.txt", "--editable", f".{extras}"]
    subprocess.run([PYTHON, "-m", "pip", "install", *options], check=True)
    record.write_text(wanted)


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    task, *arguments = sys.argv[1:]
    extras, commands = TASKS[task]
    os.chdir(ROOT)
    create_venv()
    install(extras)
    for command in commands:
        further = arguments if command is commands[-1] else []
        subprocess.run([PYTHON, "-m", *command.split(), *further], check=True)
    if task == "demo":
        print("\n" + (ROOT / "demo/results/table1.md").read_text(encoding="utf-8"))
        print(f"The depth maps are pictured in {ROOT / 'demo/results/depth_maps.png'}")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
