"""Exits and interrupts, each in an interpreter of its own."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

# Only a hang exceeds it.
TIMEOUT_SECONDS = 120


def run(program: str, *arguments: object) -> str:
    result = subprocess.run(
        [sys.executable, "-c", program, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


DAEMON = """
import sys, threading, time
import numpy as np
import reaxis

x = np.zeros((200, 200), "f4")
plan = reaxis.Plan("f32[200,200] transpose()")
adjoint = plan.adjoint()

class Dawdler:
    def __array__(self, dtype=None, copy=None):
        time.sleep(0.001)
        return x

def loop(call, started):
    while True:
        exec(call)
        started.set()

for call in sys.argv[1:]:
    started = threading.Event()
    threading.Thread(target=loop, args=(compile(call, "", "exec"), started), daemon=True).start()
    started.wait()

class SlowExit:
    def __del__(self, sleep=time.sleep):
        sleep(0.2)

# Gives each thread the time to ask for the GIL once the interpreter has begun to exit.
sys.slow_exit = SlowExit()
"""


@pytest.mark.parametrize(
    "calls",
    [
        ["reaxis.transpose(x)", "reaxis.transpose(x, out=x)"],
        ["plan(x)", "plan(x, alpha=2)", "adjoint(x.T), adjoint(x[::-1])"],
        ["reaxis.Plan('f32[9,9] flip(0)')", "reaxis.Plan('f32[9]', backend='generic')"],
        ["plan.inverse()", "plan.adjoint()"],
        ["plan.wait()", "reaxis.wait()", "reaxis.configure(threads=2)"],
        ["started.set(); reaxis.Plan('f32[300,200] transpose()', tuning_seconds=600)"],
        ["plan(Dawdler())"],
    ],
    ids=["one-shot", "run", "create", "reverse", "wait", "tune", "callback"],
)
def test_the_interpreter_exits_while_daemon_threads_call(calls: list[str]) -> None:
    run(DAEMON, *calls)


INTERRUPTED = """
import os, pathlib, signal, sys, threading, time
import numpy as np
import reaxis

folder = pathlib.Path(sys.argv[1])
signal.signal(signal.SIGINT, signal.default_int_handler)
reaxis.configure(cache_dir="", worker_timeout=86400)
x = np.arange(24, dtype="f4").reshape(2, 3, 4)
request = "f32[2,3,4] permute(1,2,0)"
plan = reaxis.Plan("f32[?,3,4] permute(2,0,1)")
adjoint = plan.adjoint()
other = reaxis.Plan("f32[2,3,4] flip(0) permute(0,2,1)")
y = plan(x)
reaxis.configure(worker=folder / "worker")

def interrupt():
    while not (folder / "started").exists():
        time.sleep(0.01)
    time.sleep(0.1)
    os.kill(os.getpid(), signal.SIGINT)

try:
    threading.Thread(target=interrupt).start()
    exec(compile(sys.argv[2], "", "exec"))
except KeyboardInterrupt:
    print("interrupted")
(folder / "open").touch()
plan = reaxis.Plan(request)
print(plan.tier, np.array_equal(plan(x), x.transpose(1, 2, 0)))
"""


@pytest.mark.parametrize(
    "call",
    [
        "reaxis.Plan(request)",
        "reaxis.Plan(request, mode='background', schedule='tile(1,1)')",
        "reaxis.Plan(request, tuning_seconds=600)",
        "reaxis.Plan(request, mode='background').wait()",
        "reaxis.Plan(request, mode='background'); reaxis.wait()",
        "other.inverse()",
        "other.adjoint(accumulate=True)",
        "adjoint(y[::-1])",
        "plan(x, alpha=2)",
        "plan(x, out=y, beta=1)",
    ],
)
def test_ctrl_c_ends_a_wait_for_the_compiler(tmp_path: Path, call: str) -> None:
    """The worker does not start until the call has been interrupted."""
    real = os.environ.get("REAXIS_WORKER") or shutil.which("reaxis-worker")
    assert real
    worker = tmp_path / "worker"
    worker.write_text(f"""#!/bin/sh
cd {shlex.quote(str(tmp_path))} && touch started
for _ in $(seq {50 * TIMEOUT_SECONDS}); do
  test -e open && exec {shlex.quote(real)} "$@"
  sleep 0.02
done
""")
    worker.chmod(0o700)
    assert run(INTERRUPTED, tmp_path, call) == "interrupted\nmlir True\n"
