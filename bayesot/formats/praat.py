"""Praat's OTGrammar, PairDistribution and Collection, in text form."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from bayesot.errors import DataError
from bayesot.formats.cells import numeral
from bayesot.formats.origin import Origin
from bayesot.tableaux import Tableaux

BINARY = b"ooBinaryFile"
TEXT = re.compile(r'\s*(?:File type\s*=\s*)?"ooTextFile')

# A file is a stream of strings, numbers and <enums>. All other words are comments.
_TOKEN = re.compile(
    r'"(?P<string>(?:[^"]|"")*+)"|(?P<number>[-+]?\.?\d[^\s!]*)|<(?P<enum>\w+)>'
    r'|!.*|\[[^\]\n]*\]\S*|(?P<stray>")|\S+'
)
_CLASS = re.compile(r"(\w+)(?: (\d+))?")
_USED = ("OTGrammar", "PairDistribution")
_UNUSED = ("Distributions", "Strings", "Table", "TableOfReal", "OTHistory", "Matrix", "Categories")
_COUNTS = "Check that each declared count matches the list that follows it."


class Pair(NamedTuple):
    """One line of a PairDistribution."""

    input: str
    output: str
    weight: float
    line: int


@dataclass
class Pairs:
    """A PairDistribution: counts, without violations."""

    origin: Origin
    pairs: list[Pair]


class _Stream:
    def __init__(self, text: str, origin: Origin) -> None:
        self.text, self.origin = text, origin
        self.tokens = (token for token in _TOKEN.finditer(text) if token.lastgroup)
        self.ahead = next(self.tokens, None)
        self.line, self.position = 1, 0

    def advance(self) -> re.Match[str] | None:
        token, self.ahead = self.ahead, next(self.tokens, None)
        if token:
            self.line += self.text.count("\n", self.position, token.start())
            self.position = token.start()
        return token

    def take(self, kind: str, what: str) -> str:
        token = self.advance()
        if token is None or token.lastgroup != kind:
            raise self.unexpected(token, what)
        return token[kind]

    def unexpected(self, token: re.Match[str] | None, what: str) -> DataError:
        found = "the end of the file" if token is None else token[0][:40]
        return self.origin.error(f"Expected {what}, but found {found}. {_COUNTS}", self.line)

    def string(self, what: str) -> str:
        return self.take("string", f"{what} in quotes").replace('""', '"')

    def number(self, what: str) -> float:
        written = self.take("number", what)
        try:
            if re.fullmatch(r"\d+/\d+", written):
                return float(Fraction(written))
            return float(written[:-1]) / 100 if written.endswith("%") else float(written)
        except (ValueError, ArithmeticError):
            message = f"{written[:40]!r} is not a number. Write {what} in digits."
            raise self.origin.error(message, self.line) from None

    def count(self, what: str, least: int = 0) -> int:
        value = self.number(f"the number of {what}")
        if value < least or not value.is_integer():
            raise self.origin.error(f"There cannot be {value:g} {what}. {_COUNTS}", self.line)
        return int(value)

    def at_object(self) -> bool:
        name = self.ahead and _CLASS.fullmatch(self.ahead["string"] or "")
        return bool(name and name[1] in _USED + _UNUSED)


def read_praat(text: str, origin: Origin) -> list[Tableaux | Pairs]:
    """Return the grammars and pair distributions of a file."""
    stream = _Stream(text, origin)
    stream.string("the file type")
    kind = stream.string("the object class")
    collection = kind == "Collection"
    objects: list[Tableaux | Pairs] = []
    for _ in range(stream.count("objects") if collection else 1):
        if collection:
            if not stream.at_object():
                raise stream.unexpected(stream.advance(), "an OTGrammar or a PairDistribution")
            kind = stream.string("the object class")
            stream.string("the object's name")
        name, _, version = kind.partition(" ")
        if name == "OTGrammar" and version in ("", "0", "1", "2"):
            objects.append(_grammar(stream, int(version or 0)))
        elif name == "PairDistribution":
            objects.append(_pairs(stream))
        else:
            while stream.ahead and not stream.at_object():
                stream.advance()
    if not objects:
        raise origin.error(f"This is a Praat {kind}. Save an OTGrammar and a PairDistribution.")
    if stream.ahead:
        raise stream.unexpected(stream.advance(), "the end of the file")
    return objects


def _grammar(stream: _Stream, version: int) -> Tableaux:
    origin = stream.origin
    if version >= 1:
        stream.take("enum", "a decision strategy such as <OptimalityTheory>")
    elif stream.ahead and stream.ahead.lastgroup == "enum":
        stream.advance()
        raise origin.error(
            'A decision strategy has no place in a plain "OTGrammar". Change the object class to '
            f'"OTGrammar 2" if a leak follows, and otherwise to "OTGrammar 1". {_COUNTS}',
            stream.line,
        )
    if version >= 2:
        stream.number("the leak")
    names = []
    for _ in range(stream.count("constraints")):
        names.append(stream.string("the name of a constraint"))
        for value in ("ranking", "disharmony", "plasticity")[: 2 + (version >= 2)]:
            stream.number(f"the {value} of {names[-1]!r}")
    fixed = stream.count("fixed rankings")
    for _ in range(2 * fixed):
        stream.number("a constraint's number in a fixed ranking")
    origin.note("The ranking values in the Praat grammar were not used.")
    if fixed:
        origin.note(f"The grammar's fixed rankings ({fixed}) were not used.", warn=True)
    inputs, offsets, candidates, lines = [], [0], [], []
    marks: list[float] = []
    expected = [f"the violations of {name!r}" for name in names]
    for _ in range(stream.count("tableaux")):
        inputs.append(stream.string("an input"))
        offsets.append(offsets[-1] + stream.count(f"candidates of {inputs[-1]!r}", least=1))
        origin.check_size(offsets[-1], len(names))
        for _ in range(offsets[-1] - offsets[-2]):
            candidates.append(stream.string(f"a candidate of {inputs[-1]!r}"))
            lines.append(stream.line)
            marks += map(stream.number, expected)
    return origin.tableaux(
        lines,
        np.array(marks).reshape(len(candidates), len(names)),
        constraints=names,
        inputs=inputs,
        offsets=offsets,
        candidates=candidates,
        counts=np.zeros(len(candidates)),
    )


def _pairs(stream: _Stream) -> Pairs:
    pairs = []
    for _ in range(stream.count("pairs")):
        given, output = stream.string("the input of a pair"), stream.string("its output")
        weight = stream.number("its weight")
        if not 0 <= weight < np.inf:
            message = f"The weight is {weight:g}. A count must be a finite number, zero or more."
            raise stream.origin.error(message, stream.line)
        pairs.append(Pair(given, output, weight, stream.line))
    return Pairs(stream.origin, pairs)


def join(grammar: Tableaux, distribution: Pairs) -> Tableaux:
    """Give a grammar's candidates the counts of the pairs with the same labels."""
    labels = _pair_labels(grammar)
    if labels == [pair[:2] for pair in distribution.pairs]:
        return grammar.with_counts([pair.weight for pair in distribution.pairs])
    rows: dict[tuple[str, str], int] = {}
    unclear = set()
    for row, label in enumerate(labels):
        if (grammar.violations[rows.setdefault(label, row)] != grammar.violations[row]).any():
            unclear.add(label)
    counts = np.zeros(grammar.n_candidates)
    for given, output, weight, line in distribution.pairs:
        if not weight:
            continue
        if (given, output) in unclear:
            fault = "fits several candidates of the grammar. Give them different names"
        elif (given, output) not in rows:
            missing = "candidate" if given in grammar.inputs else "input"
            fault = f"names no {missing} of the grammar. Spell it alike in both, or add it"
        else:
            counts[rows[given, output]] += weight
            continue
        raise distribution.origin.error(f"The pair {given!r}, {output!r} {fault}.", line)
    return grammar.with_counts(counts)


def _pair_labels(data: Tableaux) -> list[tuple[str, str]]:
    inputs = map(data.inputs.__getitem__, data.tableau.tolist())
    return list(zip(inputs, data.candidates, strict=True))


def to_praat(data: Tableaux) -> str:
    """Write an OTGrammar, in a Collection with a PairDistribution if there are counts."""
    _check_writable(data)
    lines = ["<OptimalityTheory>", "0 ! leak", f"{len(data.constraints)} constraints"]
    lines += [f"    {_quoted(name)} 100 100 1" for name in data.constraints]
    lines += ["0 fixed rankings", f"{data.n_tableaux} tableaus"]
    marks = data.violations.astype(np.int64)
    for given, start, size in zip(data.inputs, data.offsets, data.sizes, strict=False):
        lines.append(f"{_quoted(given)} {size}")
        for row in range(start, start + size):
            lines.append(
                f"    {_quoted(data.candidates[row])} {' '.join(map(str, marks[row].tolist()))}"
            )
    if data.counts.any():
        lines = ['Object class = "Collection"', "2 objects", "", '"OTGrammar 2" "grammar"', *lines]
        lines += ["", '"PairDistribution" "counts"', f"{data.n_candidates} pairs"]
        for (given, output), count in zip(_pair_labels(data), data.counts.tolist(), strict=True):
            lines.append(f"    {_quoted(given)} {_quoted(output)} {numeral(count)}")
    else:
        lines = ['Object class = "OTGrammar 2"', "", *lines]
    return "\n".join(['File type = "ooTextFile"', *lines, ""])


def _check_writable(data: Tableaux) -> None:
    if (odd := (data.violations % 1 != 0) | (data.violations > 32_767)).any():
        row = int(odd.any(axis=1).argmax())
        raise DataError(
            f"{data.describe(row)} has {data.violations[row][odd[row]][0]:g} violations, and Praat "
            "holds only whole numbers up to 32,767. Write CSV or OTSoft instead."
        )
    # Praat finds a tableau by its input, so a later one must be a copy of the first.
    seen: dict[str, set[tuple[str, bytes]]] = {}
    for given, start, end in zip(data.inputs, data.offsets, data.offsets[1:], strict=False):
        rows = {(data.candidates[i], data.violations[i].tobytes()) for i in range(start, end)}
        if seen.setdefault(given, rows) != rows:
            raise DataError(
                f"The input {given!r} heads different tableaux, and Praat would use only the "
                "first. Rename the inputs, or write CSV or OTSoft instead."
            )


def _quoted(label: str) -> str:
    return '"' + label.replace('"', '""') + '"'
