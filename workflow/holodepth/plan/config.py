"""A user's config, completed with the defaults and checked before any job starts."""

import difflib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from holodepth.description import Description
from holodepth.errors import InputError, naming
from holodepth.focus import PAPER_MEASURES, check_patch
from holodepth.focus.extremes import KINDS
from holodepth.plan import PROJECT

Config = dict[str, Any]


def _over(given: Any, default: Any) -> Any:
    if isinstance(given, dict):
        defaults = default if isinstance(default, dict) else {}
        return defaults | {key: _over(value, defaults.get(key)) for key, value in given.items()}
    if isinstance(given, list):
        return [_over(item, None) for item in given]
    if isinstance(given, str) and not isinstance(default, str):
        with suppress(ValueError):  # Snakemake's --config leaves nested numbers as text
            return json.loads(given.lower())
    return given


def _check_schema(config: Config) -> None:
    from jsonschema import Draft202012Validator

    schema = yaml.safe_load((PROJECT / "workflow/schemas/config.schema.yaml").read_bytes())
    for error in Draft202012Validator(schema).iter_errors(config):
        where, problem = [str(key) for key in error.absolute_path], error.message
        if error.validator == "additionalProperties":
            known = list(error.schema["properties"])
            where.append(str(next(key for key in error.instance if key not in known)))
            likely = difflib.get_close_matches(where[-1], known, 1)
            problem = f"no such key; did you mean {' or '.join(likely or known)}?"
        raise InputError(f"{'.'.join(where)}: {problem}")


def scene_description(config: Config) -> Description:
    lengths = {
        key: str(config[part][key])
        for part, keys in (("optics", ("wavelength", "pitch")), ("scenes", ("z_min", "z_max")))
        for key in keys
    }
    return Description.picked_from(config["optics"] | lengths)


def _check_focus(focus: Config) -> None:
    if focus["measures_from"] or not set(focus["measures"]) <= set(PAPER_MEASURES):
        from holodepth.focus.measures import find_measure, load_measures

        if focus["measures_from"]:
            with naming("focus.measures_from"):
                load_measures(Path(focus["measures_from"]))
        with naming("focus.measures"):
            focus["measures"] = list(
                dict.fromkeys(find_measure(name).name for name in focus["measures"])
            )
    with naming("focus.patches"):
        for patch in focus["patches"]:
            check_patch(patch)


def _check_references(config: Config) -> None:
    focus = config["focus"]
    if config["output"]["table_patch"] not in focus["patches"]:
        raise InputError(
            f"output.table_patch: {config['output']['table_patch']} is not in focus.patches"
        )
    maps = {
        f"{m}-{patch}/{kind}"
        for m in focus["measures"]
        for patch in focus["patches"]
        for kind in KINDS
    }
    for method in config["methods"]:
        if method not in (known := ["median", "learned", *config["dip"]]):
            raise InputError(f"methods: {method!r} is not one of {', '.join(known)}")
        chosen = config["dip"].get(method, {}).get("maps")
        if isinstance(chosen, list) and (unknown := set(chosen) - maps):
            raise InputError(
                f"dip.{method}.maps: {min(unknown)!r} is not made; write it as {min(maps)}"
            )
    if (weights := config["learned"]["weights"]) and not Path(weights).is_file():
        raise InputError(f"learned.weights: no such file: {weights}")


def checked_config(given: Config) -> Config:
    config: Config = _over(dict(given), yaml.safe_load((PROJECT / "config.yaml").read_bytes()))
    with naming("config"):
        _check_schema(config)
        scene_description(config).check()
        _check_focus(config["focus"])
        _check_references(config)
    return config
