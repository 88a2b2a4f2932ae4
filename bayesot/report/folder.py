"""The folder of a report: replace the last report's files, and touch nothing else."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from bayesot.errors import ModelError
from bayesot.output import atomic

PAGE = "index.html"
FIT = "fit.nc"
MANIFEST = ".bayesot-report.json"

type _Manifest = list[tuple[str, str]]
"""The name and checksum of each file that a report wrote."""


@contextmanager
def staged(out: Path, inputs: Sequence[Path]) -> Iterator[Path]:
    """Yield an empty folder, whose files move into `out` once the block has succeeded."""
    if out.exists() and not out.is_dir():
        raise ModelError(f"{out} is a file, and a report needs a folder. Choose another name.")
    # Refusing now spares the user the wait.
    _own_files(out, inputs, [PAGE, FIT])
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".bayesot-", dir=out) as name:
        stage = Path(name)
        yield stage
        files = [path for path in stage.rglob("*") if path.is_file()]
        new = {path.relative_to(stage).as_posix(): _checksum(path) for path in files}
        old = _own_files(out, inputs, list(new))
        # Wherever an interrupt falls, every file is whole and listed, and no page outlives the
        # results that it links to.
        _record(out, [*old.items(), *new.items()])
        for stale in sorted(old, key=lambda name: name != PAGE):
            (out / stale).unlink()
        for file in sorted(new, key=lambda name: name == PAGE):
            (out / file).parent.mkdir(exist_ok=True)
            (stage / file).replace(out / file)
        _record(out, sorted(new.items()))


def _own_files(out: Path, inputs: Sequence[Path], wanted: list[str]) -> dict[str, str]:
    """Return the files that are still as a report left them, having checked that `wanted` are."""
    listed: _Manifest = []
    # Without a manifest that can be read, no file is ours.
    with suppress(FileNotFoundError, ValueError, TypeError):
        listed = [(str(a), str(b)) for a, b in json.loads((out / MANIFEST).read_bytes())]
    own = {}
    for name, checksum in listed:
        path = out / name
        inside = path.is_file() and path.resolve().is_relative_to(out.resolve())
        if inside and _checksum(path) == checksum and not any(map(path.samefile, inputs)):
            own[name] = checksum
    for name in wanted:
        if name not in own and (out / name).exists(follow_symlinks=False):
            raise ModelError(
                f"{out / name} is in the way: it is an input, or no report wrote it, or it has "
                "been edited since. Move it, or choose another folder."
            )
    return own


def _record(out: Path, files: _Manifest) -> None:
    with atomic(out / MANIFEST) as temporary:
        temporary.write_text(json.dumps(files), encoding="ascii")


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
