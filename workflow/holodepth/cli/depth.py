"""`holodepth depth`."""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from holodepth.api import depth_of
from holodepth.cli.paths import check_outputs, holograms_in, outputs_for
from holodepth.cli.reporting import reporting_failure
from holodepth.compute.device import choose_device
from holodepth.description import Description
from holodepth.errors import InputError
from holodepth.files.loading import load_hologram
from holodepth.files.outputs import WRITERS, write_depth
from holodepth.methods import MethodSettings
from holodepth.progress import showing_progress

_BELONGS_TO = {"measure": "auto-switch", "patch": "auto-switch", "preset": "dip"}


def _settings(options: Namespace) -> MethodSettings:
    """An option of one method picks that method, rather than being ignored."""
    given = {name: value for name in _BELONGS_TO if (value := getattr(options, name)) is not None}
    method = options.method or next((_BELONGS_TO[name] for name in given), MethodSettings.method)
    if stray := [name for name in given if _BELONGS_TO[name] != method]:
        raise InputError(f"--{stray[0]} is for method {_BELONGS_TO[stray[0]]}, not {method}")
    if options.measures_from:
        from holodepth.focus.measures import load_measures

        load_measures(options.measures_from)
    settings = MethodSettings(method, padding=options.padding, **given)
    settings.check()
    return settings


def run(options: Namespace) -> int:
    given, settings = Description.picked_from(vars(options)), _settings(options)
    given.check()
    device = choose_device(options.device)
    files = holograms_in(options.files, options.kind, options.background)
    outputs = outputs_for(files, options.output, options.format, WRITERS)
    backgrounds: list[Path] = [options.background] if options.background else []
    check_outputs([path for paths in outputs for path in paths], files + backgrounds)
    used = {
        name: value
        for name, value in asdict(settings).items()
        if _BELONGS_TO.get(name, settings.method) == settings.method
    }

    done = 0
    for file, paths in zip(files, outputs, strict=True):
        with reporting_failure(file), showing_progress(not options.quiet):
            prepared, description = load_hologram(file, given, options.variable, options.background)
            result = depth_of(prepared, description, settings, device)
            source = {
                "file": file.name,
                "kind": prepared.kind,
                "padding": result.padded,
                "variable": options.variable,
                "background": options.background and options.background.name,
            }
            for path in paths:
                write_depth(
                    path, result, prepared.hologram.optics, used | source | {"device": device}
                )
            done += 1
    return 0 if done == len(files) else 1
