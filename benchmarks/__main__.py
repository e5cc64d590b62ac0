"""python -m benchmarks [NAME ...]: all of the benchmarks, or those named."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

#: These are mostly about speed, so each has the machine to itself.
TIMED = ["speed", "files", "scale", "evenness", "interfaces"]
#: These share it, the longest first. Their few times are ratios to a peer's in the same conditions.
OTHERS = [
    "information",
    "embeddings",
    "explanation",
    "streams",
    "structure",
    "density",
    "accuracy",
    "designs",
    "joint",
    "calibration",
    "held_out",
    "impact",
    "real_densities",
    "monitoring",
]
ONE_THREAD = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"], "1")


def run(name, is_shared=False):
    """Whether it ran to its end. One that shares the machine prints when it has ended."""
    program = f"from benchmarks.{name} import main; main()"
    done = subprocess.run(
        [sys.executable, "-W", "ignore", "-c", program],  # the peers have much to say about ties
        env=os.environ | (ONE_THREAD if is_shared else {}),
        stdout=subprocess.PIPE if is_shared else None,
        text=True,
        check=False,
    )
    print(done.stdout or "", end="", flush=True)
    return done.returncode == 0


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - {*TIMED, *OTHERS}:
        sys.exit(
            f"There is no benchmark {unknown.pop()!r}; choose among {', '.join(TIMED + OTHERS)}."
        )
    has_ended = {name: run(name) for name in sys.argv[1:] or TIMED}
    if not sys.argv[1:]:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            has_ended |= zip(OTHERS, pool.map(run, OTHERS, [True] * len(OTHERS)), strict=True)
    if failed := [name for name in has_ended if not has_ended[name]]:
        sys.exit(f"These failed: {', '.join(failed)}.")
