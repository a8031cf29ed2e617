"""What the command does to files of every kind, and what it leaves when things go wrong."""

import os
import signal
import stat
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import Command, saved, with_header

X = np.arange(6, dtype="i4").reshape(2, 3)
RESULT = saved(X.T.copy())
LARGE = np.arange(1 << 21, dtype="i4").reshape(1024, 2048)
OLD = b"what was there before, which is longer than the result " * 10
RUN = "reaxis run 'transpose()' --backend generic"
# Root writes anywhere, unless it gives up these powers.
AS_USER = "setpriv --bounding-set=-dac_override,-fowner,-chown" if os.geteuid() == 0 else ""


@pytest.fixture(autouse=True)
def out(reaxis: Command) -> Path:
    """An output that exists, alone in its folder, and the input x.npy."""
    np.save(reaxis.folder / "x.npy", X)
    path = reaxis.folder / "results" / "y.npy"
    path.parent.mkdir()
    path.write_bytes(OLD)
    return path


@pytest.fixture(scope="session")
def mishaps(tmp_path_factory: pytest.TempPathFactory) -> str:
    """The start of a command line that preloads mishaps.c."""
    library = tmp_path_factory.mktemp("mishaps") / "mishaps.so"
    source = Path(__file__).with_name("mishaps.c")
    subprocess.run([os.environ["CC"], "-shared", "-fPIC", source, "-o", library], check=True)
    return f'env LD_PRELOAD="$LD_PRELOAD {library}"'


def assert_alone(path: Path, contents: bytes) -> None:
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == contents


def test_read_only_file_is_kept(reaxis: Command, out: Path) -> None:
    out.chmod(0o444)
    (reaxis.folder / "link").symlink_to(out)
    for name in (out, "link"):
        message = reaxis.shell(f"{AS_USER} {RUN} -i x.npy -o {name}", status=1).stderr
        assert f"{name}: Permission denied".encode() in message
    assert_alone(out, OLD)


def test_read_only_folder_allows_only_what_is_there(reaxis: Command, out: Path) -> None:
    out.parent.chmod(0o555)
    reaxis.shell(f"{AS_USER} {RUN} -i x.npy -o {out}")
    assert b"denied" in reaxis.shell(f"{AS_USER} {RUN} -i x.npy -o results/new", status=1).stderr
    assert_alone(out, RESULT)


@pytest.mark.parametrize("user", ["", AS_USER], ids=["as is", "without powers"])
def test_owner_and_permissions_stay(reaxis: Command, out: Path, user: str) -> None:
    out.chmod(0o626)
    if os.geteuid() == 0:
        os.chown(out, 1234, 5678)
    before = out.stat()
    reaxis.shell(f"{user} {RUN} -i x.npy -o {out}")
    after = out.stat()
    assert (after.st_uid, after.st_gid) == (before.st_uid, before.st_gid)
    assert after.st_mode == before.st_mode
    assert_alone(out, RESULT)


def test_new_file_follows_the_umask(reaxis: Command) -> None:
    reaxis.shell(f"umask 027; {RUN} -i x.npy -o new.npy")
    assert stat.S_IMODE((reaxis.folder / "new.npy").stat().st_mode) == 0o640


def test_extended_attributes_stay(reaxis: Command, out: Path) -> None:
    try:
        os.setxattr(out, "user.origin", b"camera")
    except OSError as error:
        pytest.skip(f"this file system has no extended attributes: {error}")
    reaxis.shell(f"{RUN} -i x.npy -o {out}")
    assert os.getxattr(out, "user.origin") == b"camera"
    assert_alone(out, RESULT)


def test_links_are_written_through(reaxis: Command, out: Path) -> None:
    reaxis.shell(f"ln -s y.npy results/near; ln -s results/near far; {RUN} -i x.npy -o far")
    assert (reaxis.folder / "far").is_symlink()
    assert out.read_bytes() == RESULT

    reaxis.shell(f"ln -s results/new ahead; {RUN} -i x.npy -o ahead")
    assert out.with_name("new").read_bytes() == RESULT

    out.write_bytes(OLD)
    reaxis.shell(f"ln {out} hard; {RUN} -i x.npy -o hard")
    assert out.read_bytes() == RESULT

    assert b"levels" in reaxis.shell(f"ln -s loop loop; {RUN} -i x.npy -o loop", status=1).stderr
    assert (reaxis.folder / "loop").is_symlink()


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "link"])
def test_standard_output_goes_on_where_it_was(reaxis: Command, out: Path, name: str) -> None:
    (reaxis.folder / "link").symlink_to("/dev/stdout")
    run = f"{RUN} -i x.npy -o {name}"
    assert reaxis.shell(run).stdout == RESULT
    reaxis.shell(f"{run} >> {out}")
    assert_alone(out, OLD + RESULT)
    reaxis.shell(f"{{ echo a; {run}; echo b; }} > {out}")
    assert_alone(out, b"a\n" + RESULT + b"b\n")
    assert not (reaxis.folder / "-").exists()


def test_other_descriptors(reaxis: Command, out: Path) -> None:
    reaxis.shell(f"exec 7>> {out}; {RUN} -i x.npy -o /dev/fd/7; {RUN} -i x.npy -o /proc/$$/fd/7; :")
    assert_alone(out, OLD + RESULT + RESULT)
    reaxis.shell(f"{RUN} -i x.npy -o /dev/stdin < {out}", status=1)
    assert_alone(out, OLD + RESULT + RESULT)


@pytest.mark.parametrize(
    "line",
    [
        "reaxis run 'transpose()' -i x.npy -o - >&-",
        "reaxis run 'transpose()' -i x.npy -o /dev/fd/3 3>&-",
        "reaxis run 'transpose()' -i x.npy -o /dev/fd/4 3>&- 4>&-",
        "reaxis run 'transpose()' -i x.npy -o - > /dev/full",
        "reaxis run 'transpose()' -i x.npy -o /dev/full",
        "reaxis run 'transpose()' -i x.npy -o results",
        "reaxis explain 'f32[2,3] transpose()' > /dev/full",
        "reaxis bench 'f32[2,3] transpose()' --time 0.001 <&- >&-",
        "reaxis tune 'f32[2,3] transpose()' --budget 0.001 --backend mlir > /dev/full",
        "reaxis cache list > /dev/full",
    ],
)
def test_a_result_that_goes_nowhere_is_a_failure(reaxis: Command, line: str) -> None:
    assert b"cannot write" in reaxis.shell(line, status=1).stderr


def test_pipes_and_devices(reaxis: Command) -> None:
    assert reaxis.shell(f"cat x.npy | {RUN} -i - -o - | {RUN} -i - -o -").stdout == saved(X)
    assert reaxis.shell(f"{RUN} -i - -o - < x.npy").stdout == RESULT
    line = f"mkfifo a b; cat x.npy > a & cat b & {RUN} -i a -o b; wait"
    assert reaxis.shell(line).stdout == RESULT
    assert (reaxis.folder / "b").is_fifo()
    assert b"standard input" in reaxis.shell(f"{RUN} -i - -o y.npy <&-", status=2).stderr


def test_a_reader_that_leaves_ends_it_quietly(reaxis: Command) -> None:
    np.save(reaxis.folder / "x.npy", LARGE)
    line = f"set -o pipefail; {RUN} -i x.npy -o - | head -c 1"
    assert not reaxis.shell(line, status=128 + signal.SIGPIPE).stderr
    assert b"Broken pipe" in reaxis.shell(f"trap '' PIPE; {line}", status=1).stderr


@pytest.mark.parametrize("files", ["", "MISHAP_NAMED_FILES=1"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_interrupt_leaves_nothing(
    reaxis: Command, out: Path, mishaps: str, files: str, number: int
) -> None:
    np.save(reaxis.folder / "x.npy", LARGE)
    for path in (out, out.with_name("new.npy")):
        line = f"exec env --default-signal {mishaps} MISHAP_SIGNAL={number:d} {files} {RUN}"
        assert not reaxis.shell(f"{line} -i x.npy -o {path}", status=-number).stderr
        assert_alone(out, OLD)


def test_ignored_signal_stays_ignored(reaxis: Command, out: Path, mishaps: str) -> None:
    np.save(reaxis.folder / "x.npy", LARGE)
    variables = f"MISHAP_SIGNAL={signal.SIGHUP:d} MISHAP_NAMED_FILES=1"
    reaxis.shell(f"trap '' HUP; {mishaps} {variables} {RUN} -i x.npy -o {out}")
    assert_alone(out, saved(LARGE.T.copy()))


def test_interrupt_waits_for_a_file_with_two_names(
    reaxis: Command, out: Path, mishaps: str
) -> None:
    np.save(reaxis.folder / "x.npy", LARGE)
    reaxis.shell(f"ln {out} hard")
    for moment, left in ("MISHAP_SIGNAL", OLD), ("MISHAP_LATE_SIGNAL", saved(LARGE.T.copy())):
        line = f"exec {mishaps} {moment}={signal.SIGTERM:d} {RUN} -i x.npy -o hard"
        reaxis.shell(line, status=-signal.SIGTERM)
        assert_alone(out, left)


@pytest.mark.parametrize("before", ["", "ln results/y.npy hard;", "MISHAP_NAMED_FILES=1"])
def test_no_room_keeps_the_old_file(reaxis: Command, out: Path, mishaps: str, before: str) -> None:
    np.save(reaxis.folder / "x.npy", LARGE)
    run = f"{RUN} -i x.npy -o {out}"
    result = reaxis.shell(f"{before} {mishaps} MISHAP_FULL_DISK=1 {run}", status=1)
    assert b"y.npy: No space left" in result.stderr
    assert b"y.npy: File too large" in reaxis.shell(f"ulimit -f 100; {run}", status=1).stderr
    assert_alone(out, OLD)


def test_export_writes_both_files_or_neither(reaxis: Command, out: Path) -> None:
    header = out.rename(out.with_name("k.h"))
    header.chmod(0o444)
    export = "reaxis aot 'f32[2,3] transpose()' --name k -o"
    result = reaxis.shell(f"{AS_USER} {export} results", status=1)
    assert (result.stdout, b"k.h: Permission denied" in result.stderr) == (b"", True)
    assert_alone(header, OLD)
    assert b"folder" in reaxis.shell(f"{export} -", status=2).stderr


def test_cases_and_schedules_from_standard_input(reaxis: Command) -> None:
    line = "echo 'piped u8[4,5] flip(0)' | reaxis bench - --backend generic --time 0.001"
    assert b"piped" in reaxis.shell(line).stdout
    line = "echo 'tile(2,3)' | reaxis explain 'f32[64,64] transpose()' --schedule -"
    assert b"tile(2,3)" in reaxis.shell(line).stdout


READERS = [
    f"{RUN} -o y.npy -i",
    f"{RUN} -i x.npy -o y.npy --schedule",
    "reaxis explain 'f32[2,3] transpose()' --schedule",
    "reaxis bench",
    "reaxis tune",
    "reaxis cache warm",
    "reaxis aot --name k -o .",
]


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("start", [b"", b"1.5,2.5,3.5\n" * 200_000], ids=["zeros", "numbers"])
def test_junk_is_refused_from_its_start(reaxis: Command, reader: str, start: bytes) -> None:
    with (reaxis.folder / "junk").open("wb") as junk:
        junk.write(start)
        junk.truncate(1 << 30)
    assert b"junk" in reaxis.shell(f"{reader} junk", status=2).stderr
    # The position in the file is shared, so it shows how far the command read.
    with (reaxis.folder / "junk").open("rb", buffering=0) as source:
        assert b"standard input" in reaxis.shell(f"{reader} -", status=2, stdin=source).stderr
        assert source.tell() <= 1 << 20


@pytest.mark.parametrize("reader", READERS[:4])
def test_endless_junk_is_refused(reaxis: Command, reader: str) -> None:
    for source in ("yes", "tr '\\0' x < /dev/zero"):
        assert b"standard input" in reaxis.shell(f"{source} | {reader} -", status=2).stderr


def test_header_that_promises_too_much(reaxis: Command) -> None:
    with (reaxis.folder / "short.npy").open("w+b", buffering=0) as file:
        file.write(with_header(f"{{'descr': 'u1', 'fortran_order': False, 'shape': ({1 << 50},)}}"))
        assert b"truncated" in reaxis.shell(f"cat short.npy | {RUN} -i - -o -", status=2).stderr
        file.truncate(1 << 30)
        file.seek(0)
        assert b"truncated" in reaxis.shell(f"{RUN} -i - -o -", status=2, stdin=file).stderr
        assert file.tell() <= 1 << 20


@pytest.mark.parametrize("command", [["explain", "f32[8,8] transpose()"], ["bench", "cases.txt"]])
def test_bad_schedule_file_is_named(reaxis: Command, command: list[str]) -> None:
    (reaxis.folder / "cases.txt").write_text("a f32[8,8] transpose()\nb u8[8,8] transpose()\n")
    (reaxis.folder / "notes.txt").write_text("Buy milk.\n")
    assert "notes.txt" in reaxis.refusal(*command, "--schedule", "notes.txt")
