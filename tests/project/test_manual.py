"""The manual's snippets run, and its links lead somewhere.

The blocks of one language on a page are one program. A comment `<!-- LANGUAGE ... -->` holds code
that sets the scene, which runs with them and which readers do not see.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(shutil.which("reaxis") or "").parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# The commands on these install, download or take long, and each page has tests of its own.
TESTED_ELSEWHERE = {"install.md", "onnxruntime.md", "tutorial.md"}


def blocks(page: Path, language: str) -> list[str]:
    pattern = rf"^(?:```|<!-- ){language}\n(.*?)^(?:```|-->)"
    return re.findall(pattern, page.read_text(), re.MULTILINE | re.DOTALL)


def as_main(snippets: list[str]) -> str:
    """Each snippet sees what the earlier ones declare, and may declare it again."""
    include = re.compile(r"^#include.*\n", re.MULTILINE)
    body = "".join("{\n" + snippet for snippet in snippets) + "}" * len(snippets)
    return "".join(include.findall(body)) + "int main(void)" + include.sub("", body) + "\n"


@pytest.mark.parametrize(
    ("page", "language"),
    [
        pytest.param(page, language, id=f"{page.name} {language}")
        for page in PAGES
        for language in ("c", "cpp", "python", "sh")
        if page.name not in TESTED_ELSEWHERE and blocks(page, language)
    ],
)
def test_snippets(page: Path, language: str, tmp_path: Path) -> None:
    def run(*command: str | Path) -> str:
        environment = {**os.environ, "REAXIS_CACHE_DIR": str(tmp_path / "cache")}
        result = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
        )
        assert result.returncode == 0, result.stderr
        return result.stderr

    snippets = blocks(page, language)
    source = tmp_path / f"snippets.{language}"
    if language in ("python", "sh"):
        source.write_text("".join(snippets))
        (tmp_path / "examples").symlink_to(ROOT / "examples")
        run(*([sys.executable] if language == "python" else ["bash", "-euo", "pipefail"]), source)
    else:
        source.write_text(as_main(snippets))
        variable, standard = ("CC", "c99") if language == "c" else ("CXX", "c++20")
        library = BUILD / "lib"
        flags = [f"-I{ROOT}/runtime/include", f"-L{library}", f"-Wl,-rpath,{library}", "-lreaxis"]
        run(os.environ[variable], f"-std={standard}", source, *flags, "-o", "snippets")
        assert not run(tmp_path / "snippets")


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page: Path) -> None:
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page() -> None:
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
