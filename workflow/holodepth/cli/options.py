"""The command line's grammar."""

import argparse
import re
from pathlib import Path
from typing import NoReturn

from holodepth import __version__
from holodepth.description import DEFAULT_PLANES, KINDS
from holodepth.errors import InputError
from holodepth.fusion.settings import PRESETS
from holodepth.methods import METHODS, MethodSettings
from holodepth.optics import DEFAULT_LAYERS


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def _add_optics(parser: argparse.ArgumentParser, required: bool) -> None:
    group = parser.add_argument_group("optics", "Lengths carry a unit: m, cm, mm, um, nm or pm.")
    add = group.add_argument
    add(
        "--wavelength",
        required=required,
        action="append",
        help="in vacuum: 532nm, or 640nm,532nm,473nm for RGB",
    )
    add("--pitch", required=required, help="6um; or down, then across: 6um,8um")
    add("--medium-index", type=float, metavar="N", help="refractive index (default: 1)")
    add("--z-min", required=required, help="lower end of the depth range, as in -0.32m")
    add(
        "--z-max",
        required=required,
        help="upper end" + ("" if required else "; without both, they are found"),
    )


def _add_reading(parser: argparse.ArgumentParser) -> None:
    _add_optics(parser, required=False)
    add = parser.add_argument_group("reading").add_argument
    add("--kind", type=str.lower, choices=KINDS, help="default: told from the data")
    add("--background", type=Path, metavar="FILE", help="a recording without the object")
    add("--variable", metavar="NAME", help="which array of the file is the hologram")


def _add_depth(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="holograms, or folders of them")
    add(
        "-o",
        "--output",
        required=True,
        type=Path,
        metavar="OUT",
        help="a .npz, .zarr, .tif, .ply or .png; or a folder",
    )
    add("--format", default="npz", help="what to write into a folder, as in npz,png (default: npz)")
    add("-q", "--quiet", action="store_true", help="no progress bar")
    _add_reading(parser)
    add = parser.add_argument_group("method").add_argument
    add("--planes", type=int, metavar="N", help=f"default: {DEFAULT_PLANES}")
    add("--method", type=str.lower, choices=METHODS, help=f"default: {MethodSettings.method}")
    add("--measure", help=f"for auto-switch (default: {MethodSettings.measure})")
    add("--patch", type=int, metavar="N", help=f"for auto-switch (default: {MethodSettings.patch})")
    add("--measures-from", type=Path, metavar="FILE.py", help="run this file, which adds measures")
    add(
        "--preset",
        type=str.lower,
        choices=PRESETS,
        help=f"for dip (default: {MethodSettings.preset})",
    )
    add(
        "--padding",
        action=argparse.BooleanOptionalAction,
        default=MethodSettings.padding,
        help="without it light wraps round, as in the paper (default: as the hologram was made)",
    )
    add("--device", default="auto", help="auto, cpu, cuda or cuda:N")


def _add_simulate(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("image", type=Path, metavar="IMAGE", help="the scene's amplitude")
    add(
        "depth",
        type=Path,
        metavar="DEPTH",
        help="metres within the range, or levels to stretch over it",
    )
    add("-o", "--output", required=True, type=Path, metavar="OUT", help="a .npz or .zarr")
    add(
        "--near",
        choices=("low", "high"),
        default="low",
        help="which levels of DEPTH are near (default: low)",
    )
    add(
        "--empty",
        type=float,
        metavar="VALUE",
        help="the value of DEPTH, besides NaN, that means no surface",
    )
    add("--layers", type=int, default=DEFAULT_LAYERS, metavar="N")
    add("--planes", type=int, metavar="N", help="stored, for `holodepth depth` to use")
    add("--seed", type=int, default=0)
    _add_optics(parser, required=True)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="holodepth", description="Depth maps from holograms.")
    parser.add_argument("--version", action="version", version=__version__)
    add = parser.add_subparsers(dest="command", required=True, metavar="COMMAND").add_parser
    _add_depth(add("depth", help="depth maps of holograms"))
    focus = add("focus", help="print a hologram's best distance, in metres")
    focus.add_argument("file", type=Path, metavar="FILE")
    _add_reading(focus)
    _add_simulate(add("simulate", help="a hologram of an image with a depth map"))
    add("run", help="run the workflow in this folder; takes Snakemake's options")
    init = add("init", help="write a config, a sample sheet and a Slurm profile to edit")
    init.add_argument("folder", type=Path, nargs="?", default=Path())
    return parser


def parse(arguments: list[str]) -> argparse.Namespace:
    if arguments[:1] == ["run"]:
        return argparse.Namespace(command="run", snakemake=arguments[1:])
    joined: list[str] = []
    for argument in arguments:  # argparse would take -0.32m for an option
        if joined and joined[-1] in ("--z-min", "--z-max") and re.match(r"-[\d.]", argument):
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return _parser().parse_args(joined)
