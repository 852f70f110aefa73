import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import speed
from holodepth.compute.threads import thread_count

TIMED = {"peers": speed.against_peers, "scaling": speed.scaling, "gpu": speed.gpu}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Print the tables of docs/, as Markdown.")
    parser.add_argument("parts", nargs="*", help=f"{', '.join(TIMED)} (the default) or families")
    parts = parser.parse_args().parts or list(TIMED)
    if unknown := set(parts) - {*TIMED, "families"}:
        parser.error(f"no such part: {min(unknown)}")
    if timed := [TIMED[part] for part in parts if part in TIMED]:
        print(f"One hologram of 1024² and 256 planes, on {thread_count()} cores.")
        with tempfile.TemporaryDirectory() as folder:
            with ProcessPoolExecutor(1) as pool:
                pool.submit(speed.prepare, Path(folder)).result()
            for measure in timed:
                measure(Path(folder))
    if "families" in parts:
        from benchmarks.families import families

        families()
