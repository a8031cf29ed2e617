"""Starts the `reaxis` command that the wheel carries."""

import os
import sys
from pathlib import Path

from reaxis import _core


def main() -> None:
    program = Path(_core.__file__).with_name("bin") / "reaxis"
    if not program.exists():
        sys.exit(f"reaxis: {program} is missing; this package was built without the command")
    os.execv(program, ["reaxis", *sys.argv[1:]])


if __name__ == "__main__":
    main()
