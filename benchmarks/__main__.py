import argparse
import importlib
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import speed
from holodepth.compute.threads import thread_count

TIMED = {
    "peers": speed.against_peers,
    "turns": speed.in_turns,
    "scaling": speed.scaling,
    "gpu": speed.gpu,
}
ACCURACY = ("families", "independent")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Print the tables of docs/, as Markdown.")
    parser.add_argument(
        "parts", nargs="*", help=f"{', '.join(TIMED)} (the default), {', '.join(ACCURACY)}"
    )
    parts = parser.parse_args().parts or list(TIMED)
    if unknown := set(parts) - {*TIMED, *ACCURACY}:
        parser.error(f"no such part: {min(unknown)}")
    if timed := [TIMED[part] for part in parts if part in TIMED]:
        print(f"One hologram of 1024² and 256 planes, on {thread_count()} cores.")
        with tempfile.TemporaryDirectory() as folder:
            with ProcessPoolExecutor(1) as pool:
                pool.submit(speed.prepare, Path(folder)).result()
            for measure in timed:
                measure(Path(folder))
    for part in parts:
        if part in ACCURACY:  # imported late, as a timed child inherits this process's peak memory
            importlib.import_module(f"benchmarks.{part}").main()
