import json
import os
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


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
