import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import yaml

from helpers import OPTICS_OPTIONS, RANGE_OPTIONS, ROOT, two_cards
from holodepth.cli.options import parse
from holodepth.plan.layout import Plan

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language, pages=PAGES):
    return [
        block
        for page in pages
        for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)
    ]


def test_the_python_examples_run():
    exec("\n".join(blocks("python", [ROOT / "docs/python.md"])), {"__name__": "__main__"})


def test_the_example_measure_serves_the_command_line(cli):
    (example,) = [block for block in blocks("python") if "@focus_measure" in block]
    Path("own.py").write_text(example.replace("ripple", "from_a_file"))
    field, truth = two_cards()
    np.save("h.npy", field)
    options = ["--measures-from", "own.py", "--measure", "from_a_file", "-o", "out.npz"]
    assert cli("depth", "h.npy", *OPTICS_OPTIONS, *RANGE_OPTIONS, *options).code == 0
    assert np.nanmedian(abs(np.load("out.npz")["depth"] - truth)) < 5e-5


def test_the_example_commands_configs_and_sheets_are_accepted(tmp_path):
    lines = "".join(blocks("sh")).replace("\\\n", "").splitlines()
    commands = [
        shlex.split(line, comments=True)[1:] for line in lines if line.startswith("holodepth ")
    ]
    assert {parse(command).command for command in commands} >= {"depth", "focus", "simulate", "run"}
    (config,), (sheet,) = blocks("yaml"), blocks("csv")
    (tmp_path / "s.csv").write_text(sheet)
    plan = Plan.checked(yaml.safe_load(config) | {"samples": str(tmp_path / "s.csv")})
    assert (len(plan.samples), len(plan.methods)) == (2, 4)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
