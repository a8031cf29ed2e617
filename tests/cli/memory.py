import os
import subprocess
import time
from pathlib import Path


def peak_private_bytes(command: list[str], folder: Path, environment: dict[str, str]) -> int:
    """The most anonymous memory that the process is seen to hold. It must succeed."""
    peak = 0
    with subprocess.Popen(command, cwd=folder, env=environment) as process:
        while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                if line.startswith("RssAnon:"):
                    peak = max(peak, int(line.split()[1]) << 10)
            time.sleep(0.001)
    assert process.returncode == 0
    return peak
