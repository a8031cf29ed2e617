"""Another user's machine: this one, in a mount namespace without the checkout or the build."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["REAXIS_TEST_BUILD"]).resolve()
VERSION = os.environ["REAXIS_TEST_VERSION"]
# The Python that runs the tests lives in the checkout.
PYTHON = "/usr/bin/python3"

LLVM = [
    Path(os.environ["REAXIS_TEST_LLVM"]),
    *Path("/usr/lib").glob("llvm-*"),
    *Path("/usr/lib").glob("*/libLLVM*"),
    *Path("/usr/lib").glob("*/libMLIR*"),
]


class Machine:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.user = self.folder / "user"
        shutil.copytree(SOURCE / "tests/install/user", self.user)
        shutil.copy(SOURCE / "examples/aot/planar.c", self.user)

    def run(
        self,
        *command: str | Path,
        without: Iterable[Path] = (),
        environment: Mapping[str, str] = {},
        succeeds: bool = True,
    ) -> str:
        """Runs a command with an empty kernel cache, and gives all that it printed."""
        sandbox = ["bwrap", "--dev-bind", "/", "/", "--die-with-parent"]
        hidden = {path.resolve() for path in (SOURCE, BUILD, *without) if path.exists()}
        for path in sorted(path for path in hidden if hidden.isdisjoint(path.parents)):
            sandbox += ["--tmpfs"] if path.is_dir() else ["--ro-bind", os.devnull]
            sandbox.append(str(path))
        for name, value in environment.items():
            sandbox += ["--setenv", name, value]
        result = subprocess.run(
            [*sandbox, *command],
            cwd=self.folder,
            env=self._environment(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        assert (result.returncode == 0) == succeeds, result.stdout
        return result.stdout

    def _environment(self) -> dict[str, str]:
        ours = re.compile("(REAXIS_|PYTHON|LD_|CMAKE_).*|CC|CXX")
        inherited = {key: value for key, value in os.environ.items() if not ours.fullmatch(key)}
        if shutil.which("ccache"):
            inherited["CMAKE_CXX_COMPILER_LAUNCHER"] = "ccache"
        return inherited | {
            "PATH": "/usr/bin:/bin",
            "TMPDIR": str(self.folder),
            "CCACHE_BASEDIR": str(self.folder),
            "PIP_CACHE_DIR": str(self.folder / "pip"),
            "REAXIS_CACHE_DIR": tempfile.mkdtemp(dir=self.folder),
        }

    def publish(self) -> str:
        """Commits the working tree to a new repository, and gives its URL."""
        repository = self.folder / "repository"
        listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        for name in subprocess.check_output(listing, cwd=SOURCE, text=True).split("\0"):
            if (SOURCE / name).is_file():
                (repository / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(SOURCE / name, repository / name)
        git = ["git", "-C", str(repository), "-c", "user.name=test", "-c", "user.email=test@test"]
        self.run(*git, "init", "--initial-branch=main")
        self.run(*git, "add", "--all")
        self.run(*git, "commit", "--no-gpg-sign", "--message=Release")
        return repository.as_uri()

    def unpublish(self) -> None:
        shutil.rmtree(self.folder / "repository")

    def make_venv(self, name: str) -> Path:
        """Gives the new environment's folder of programs."""
        self.run(PYTHON, "-m", "venv", name)
        return self.folder / name / "bin"
