"""Read tableaux from a file, a folder or a list of files, recognising each by its content."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from bayesot.errors import DataError, LimitError
from bayesot.formats import cells, delimited, praat, workbook
from bayesot.formats.origin import Origin
from bayesot.formats.table import read_table
from bayesot.formats.text import decode
from bayesot.output import SEPARATOR, as_path
from bayesot.prose import listed
from bayesot.tableaux import Tableaux, check_size

type Source = str | os.PathLike[str]

MAX_BYTES = 1_000_000_000
_NOT_DATA = re.compile(
    r"(?:readme|licen[cs]e).*|thumbs\.db|desktop\.ini|.*~"
    r"|.*\.(?:md|pdf|docx?|html?|tex|png|jpe?g|svg|nc|json|py|r|rmd|ipynb|zip|bak|log)",
    re.IGNORECASE,
)


def read(
    source: Source | Iterable[Source],
    *,
    group: str = "speaker",
    sheet: str | None = None,
    encoding: str | None = None,
) -> Tableaux:
    """Read tableaux in any supported format, recognised by content.

    Parameters
    ----------
    source : path, or iterable of paths
        A file, a folder or several files. Several are joined with their constraints matched by
        name. A Praat OTGrammar and its PairDistribution make one dataset.
    group : str
        The name of the group that tells several files apart, by their names.
    sheet : str, optional
        The sheet to read, where several in a workbook hold tableaux.
    encoding : str, optional
        For 8-bit text that is not Western European, such as ``"cp1250"`` or ``"mac_roman"``.

    Returns
    -------
    Tableaux
        Its ``notes`` list the conventions that were applied.
    """
    single = isinstance(source, str | os.PathLike)
    paths: Any = [source] if single else source
    given = [as_path(path) for path in paths]
    files, notes = _files(given)
    origins = [Origin(str(file)) for file in files]
    found = [_read_file(*pair, sheet, encoding) for pair in zip(files, origins, strict=True)]
    parts = _join_praat(dict(zip(files, found, strict=True)))
    if len(parts) == 1 and (len(files) > 1 or (single and files == given)):
        data = parts[0][1]
    else:
        data = _concatenate(parts, group)
    for origin in origins:
        origin.warn()
    named = SEPARATOR.join(str(path.absolute()) for path in given)
    return _annotated(data, named, (*data.notes, *notes))


def load_bytes(path: Path, origin: Origin) -> bytes:
    """Return the contents of a file that is within the limit."""
    try:
        if (size := path.stat().st_size) > MAX_BYTES:
            raise LimitError(
                f"{path}: The file has {size:,} bytes, and the limit is {MAX_BYTES:,}."
            )
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        raise MissingFile(f"{origin.name}: There is no such file. Check the path.") from None


class MissingFile(DataError, FileNotFoundError):
    """The path names no file."""


def _annotated(data: Tableaux, source: str, notes: tuple[str, ...]) -> Tableaux:
    # Nobody else holds these tableaux yet, and `replace` would copy and validate them again.
    object.__setattr__(data, "source", source)
    object.__setattr__(data, "notes", notes)
    return data


def _files(given: list[Path]) -> tuple[list[Path], list[str]]:
    files: list[Path] = []
    skipped: list[Path] = []
    for path in given:
        if not path.is_dir():
            files.append(path)
            continue
        entries = [file for file in path.iterdir() if not file.name.startswith((".", "~$"))]
        for file in sorted(entries, key=_natural):
            wanted = file.is_file() and not _NOT_DATA.fullmatch(file.name)
            (files if wanted else skipped).append(file)
    if not files:
        where = f"in {listed(map(str, given))}" if given else "in the list"
        raise DataError(f"There are no data files {where}. Name the files of tableaux.")
    if twice := [file for file, n in Counter(file.resolve() for file in files).items() if n > 1]:
        raise DataError(f"{twice[0]}: The file is named twice, which would double its counts.")
    return files, [f"Not read: {listed(file.name for file in skipped)}."] if skipped else []


def _natural(path: Path) -> list[str]:
    """Sort p2 before p10."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", path.name)]


def _read_file(
    path: Path, origin: Origin, sheet: str | None, encoding: str | None
) -> list[Tableaux | praat.Pairs]:
    raw = load_bytes(path, origin)
    if raw.startswith(workbook.SIGNATURES):
        return [workbook.read_workbook(raw, origin, sheet)]
    if raw.startswith(praat.BINARY):
        raise origin.error(
            "This is Praat's binary form. Open it in Praat, and choose 'Save as text file'."
        )
    if sheet is not None:
        raise origin.error(f"This is not a workbook, so it has no sheet {sheet!r}. Name no sheet.")
    return read_text(decode(raw, origin, encoding), origin)


def read_text(text: str, origin: Origin) -> list[Tableaux | praat.Pairs]:
    """Read a table, or the objects of a Praat file."""
    if praat.TEXT.match(text):
        return praat.read_praat(text, origin)
    return [read_table(delimited.split_table(text, origin))]


def _join_praat(found: dict[Path, list[Tableaux | praat.Pairs]]) -> list[tuple[Path, Tableaux]]:
    """Join each PairDistribution to its grammar: in its file, of its name, or the only one."""
    grammars: dict[Path, Tableaux] = {}
    pairs: dict[Path, praat.Pairs] = {}
    for path, objects in found.items():
        for item in objects:
            if path in (pairs if isinstance(item, praat.Pairs) else grammars):
                raise DataError(
                    f"{path}: The Collection holds several grammars or several distributions. "
                    "In Praat, save one OTGrammar together with one PairDistribution."
                )
            if isinstance(item, praat.Pairs):
                pairs[path] = item
            else:
                grammars[path] = item
    free = [path for path, data in grammars.items() if path not in pairs and not data.counts.any()]
    parts = dict(grammars)
    for path, distribution in pairs.items():
        mates = [path] if path in grammars else [p for p in free if p.stem == path.stem] or free
        if len(mates) != 1:
            raise distribution.origin.error(
                "A PairDistribution holds counts but no violations. Name it together with its one "
                "OTGrammar, or give the two files the same name before the dot."
            )
        parts.pop(mates[0], None)
        parts[path] = praat.join(grammars[mates[0]], distribution)
    return [(path, parts[path]) for path in found if path in parts]


def _concatenate(parts: list[tuple[Path, Tableaux]], group: str) -> Tableaux:
    paths, datasets = zip(*parts, strict=True)
    lead = datasets[0]
    check_size(sum(data.n_candidates for data in datasets), len(lead.constraints))
    spellings: dict[str, str] = {}
    wanted = cells.respell(lead.constraints, spellings)
    violations = []
    for path, data in parts:
        names = cells.respell(data.constraints, spellings)
        for what, odd in (
            ("constraints", set(names) ^ set(wanted)),
            ("groups", data.groups.keys() ^ lead.groups.keys()),
            ("columns", {"hidden"} if (data.parses is None) != (lead.parses is None) else set()),
        ):
            if odd:
                raise DataError(
                    f"{path}: These {what} are in only one of this file and {paths[0]}: "
                    f"{listed(sorted(odd))}. Give every file the same columns, in any order."
                )
        violations.append(data.violations[:, [names.index(name) for name in wanted]])

    def joined(labels: Iterable[Iterable[str]]) -> tuple[str, ...]:
        return tuple(cells.respell(chain.from_iterable(labels), spellings))

    groups = {name: joined(data.groups[name] for data in datasets) for name in lead.groups}
    stems = joined([stem] * d.n_tableaux for stem, d in zip(_stems(paths), datasets, strict=True))
    if group not in groups:
        groups[group] = stems
    elif len(set(zip(stems, groups[group], strict=True))) > len(set(groups[group])):
        # Speaker 1 of one file need not be speaker 1 of another.
        groups[group] = tuple(map("/".join, zip(stems, groups[group], strict=True)))
    return replace(
        lead,
        inputs=joined(data.inputs for data in datasets),
        offsets=np.append(0, np.cumsum(np.concatenate([data.sizes for data in datasets]))),
        candidates=joined(data.candidates for data in datasets),
        violations=np.concatenate(violations),
        counts=np.concatenate([data.counts for data in datasets]),
        parses=None if lead.parses is None else joined(data.parses for data in datasets),
        groups=groups,
        notes=tuple(dict.fromkeys(note for data in datasets for note in data.notes)),
    )


def _stems(paths: tuple[Path, ...]) -> list[str]:
    """Name files by their stems, or by their folders too if the stems are alike."""
    for names in ([p.stem for p in paths], [f"{p.absolute().parent.name}/{p.stem}" for p in paths]):
        if len(set(names)) == len(names):
            return names
    twins = [str(path) for path, name in zip(paths, names, strict=True) if names.count(name) > 1]
    raise DataError(
        f"{listed(twins)} differ only in their endings, and may hold the same data. "
        "Name only the files that you want, or rename them."
    )
