import io
import json
import os
import subprocess
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray


def saved(array: NDArray[Any], version: tuple[int, int] | None = None) -> bytes:
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def with_header(header: str, data: bytes = b"") -> bytes:
    return b"\x93NUMPY\x02\x00" + len(header).to_bytes(4, "little") + header.encode() + data


class Command:
    """Runs the `reaxis` on the PATH in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.environment = {**os.environ, "REAXIS_CACHE_DIR": str(folder / "cache")}

    def __call__(self, *arguments: str, status: int = 0) -> subprocess.CompletedProcess[str]:
        result = subprocess.run(
            ["reaxis", *arguments],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == status, result.stderr
        return result

    def shell(
        self, line: str, status: int = 0, stdin: IO[bytes] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        """Runs a line of bash."""
        result = subprocess.run(
            ["bash", "-c", line],
            cwd=self.folder,
            env=self.environment,
            stdin=stdin or subprocess.DEVNULL,
            capture_output=True,
            timeout=300,
            check=False,
        )
        assert result.returncode == status, result.stderr
        return result

    def json(self, *arguments: str) -> Any:
        return json.loads(self(*arguments, "--format", "json").stdout)

    def refusal(self, *arguments: str) -> str:
        """The message for bad usage or input, which comes with no result."""
        result = self(*arguments, status=2)
        assert not result.stdout
        return result.stderr

    def run(self, request: str, array: NDArray[Any] | None, *options: str) -> NDArray[Any]:
        """Applies `request` to `array`, or to the in.npy that is there already."""
        if array is not None:
            np.save(self.folder / "in.npy", array)
        self("run", request, "-i", "in.npy", "-o", "out.npy", *options)
        result: NDArray[Any] = np.load(self.folder / "out.npy", max_header_size=1 << 20)
        return result
