"""What users can depend on, as the build on the PATH has it. Run this to rewrite surface.txt."""

import inspect
import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch

import reaxis
import reaxis.torch

ROOT = Path(__file__).resolve().parents[2]
REQUEST = "u8[2,3] transpose()"


def output(*command: str) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return result.stdout or result.stderr


def c_api() -> Iterator[str]:
    for header in sorted((ROOT / "runtime/include/reaxis").glob("*.h")):
        text = re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.DOTALL)
        yield from re.findall(r"^#define (REAXIS_(?!ENUM_BASE)\S+ .*)", text, re.MULTILINE)
        code = " ".join(re.sub(r"^#.*", "", text, flags=re.MULTILINE).split())
        yield from re.findall(r"REAXIS_\w+ = \d+", code)
        yield from re.findall(r"REAXIS_API (.*?);", code)
        yield from re.findall(r"(typedef [^{;]*);", code)
        for name, fields in re.findall(r"typedef struct (\w+) \{(.*?)\}", code):
            yield from (f"{name} {at}:{field}" for at, field in enumerate(fields.split(";")[:-1]))


def command_line(*command: str) -> Iterator[str]:
    usage = output(*command, "--help")
    for names, summary in re.findall(r"^  (-\S+)(.*(?:\n {8,}.*)?)", usage, re.MULTILINE):
        if "--help" not in names:
            choices = re.findall(r": (\S+(?:, \S+)+)$", summary)
            yield " ".join([*command, names, *choices])
    subcommands = usage.partition("\nSubcommands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"^  (\w+)", subcommands, re.MULTILINE):
        yield from command_line(*command, name)


def report_fields() -> Iterator[str]:
    for command in (
        ["bench", REQUEST, "--time", "0.001"],
        ["tune", REQUEST, "--budget", "0.001"],
        ["cache", "list"],
    ):
        yield f"{command[0]} {output('reaxis', *command, '--format', 'csv').splitlines()[0]}"


def offered(call: Callable[[], object]) -> list[str]:
    """The words that an error lists as valid."""
    try:
        call()
    except (TypeError, ValueError) as error:
        return re.findall(r"\w+", re.findall(r"\((?:valid: )?(.*?)(?:, or |\))", str(error))[0])
    raise AssertionError("there was no error")


def python_api() -> Iterator[str]:
    def parameters(function: Any) -> str:
        signature = inspect.signature(function)
        plain = [item.replace(annotation=item.empty) for item in signature.parameters.values()]
        return str(inspect.Signature(plain))

    for module in (reaxis, reaxis.torch):
        for name in module.__all__:
            value = getattr(module, name)
            is_python = inspect.isfunction(value) or value is reaxis.Stats
            yield f"{module.__name__}.{name}{parameters(value) if is_python else ''}"
    for name, member in vars(reaxis.Plan).items():
        if not name.startswith("_") or name in ("__init__", "__call__"):
            signature = member.__doc__.splitlines()[0] if callable(member) else ""
            keywords = re.findall(r"(\w+): ", signature)
            yield " ".join([f"reaxis.Plan.{name}", *keywords])
    # A program from torch.export names these.
    for name in ("apply", "adjoint", "run", "run_adjoint"):
        yield from map(str, getattr(torch.ops.reaxis, name)._schemas.values())


def dialect() -> Iterator[str]:
    reference = (ROOT / "docs/dialect.md").read_text()
    yield from re.findall(r"^### `(reaxis\.\w+)`", reference, re.MULTILINE)
    passes = re.findall(r"--(reaxis-\S+).*\n((?: {8}--.*\n)*)", output("reaxis-opt", "--help"))
    for name, options in passes:
        yield " ".join([name, *re.findall(r"^ +--([\w-]+)", options, re.MULTILINE)])


def surface() -> str:
    parts = {
        "c": c_api(),
        "command": command_line("reaxis"),
        "report": report_fields(),
        "setting": offered(lambda: reaxis.configure(unknown="")),
        "type": offered(lambda: reaxis.Plan("unknown[]")),
        "step": offered(lambda: reaxis.Plan("u8[] unknown()")),
        "schedule": offered(lambda: reaxis.Plan(REQUEST, schedule="unknown()")),
        "python": python_api(),
        "dialect": dialect(),
    }
    return "".join(f"{kind}: {item}\n" for kind, items in parts.items() for item in sorted(items))


if __name__ == "__main__":
    Path(__file__).with_suffix(".txt").write_text(surface())
