"""The results of the checks, and their wording."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from bayesot.errors import locate
from bayesot.output import printable
from bayesot.prose import listing, plural

# Cases of one kind that get a sentence each. One more finding names all the rest.
MAX_CASES = 100


@dataclass(frozen=True)
class Finding:
    """One thing that the data can or cannot show.

    Attributes
    ----------
    kind : str
        A key of `Findings.HEADINGS`.
    sentence : str
    constraints, inputs, candidates : tuple of str
        The names involved, in full even where the sentence abridges them.
    cases : int
        More than 1 for the finding that gathers the end of a long list.
    """

    kind: str
    sentence: str
    constraints: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    candidates: tuple[str, ...] = ()
    cases: int = 1

    def __str__(self) -> str:
        return self.sentence


@dataclass(frozen=True, repr=False)
class Findings:
    """What the checks found. Print it, or iterate over each `Finding`.

    Attributes
    ----------
    findings : tuple of Finding
        Grouped by kind, the most important of each kind first.
    identified : int
        The number of directions in weight space that the observed tableaux identify.
    constraints : tuple of str
    """

    HEADINGS: ClassVar[dict[str, str]] = {
        "limit": "What could not be checked",
        "bounded": "Harmonically bounded winners",
        "tied": "Tied candidates",
        "idle": "Constraints that never decide anything",
        "confounded": "Constraints that the data cannot tell apart",
        "unbounded": "Weights with no finite maximum likelihood",
        "rates": "Inputs with the same violation differences but different rates",
    }
    ADVICE: ClassVar[dict[str, str]] = {
        "bounded": "No ranking makes these win, so OT and Stochastic OT need a slip rate or a "
        "further constraint. MaxEnt can give them some probability.",
        "tied": "Every grammar gives tied candidates equal shares. Only a further constraint can "
        "separate them.",
        "idle": "Their weights and rankings will come from the prior alone.",
        "confounded": "In MaxEnt, only the prior and the bound at zero say more about these "
        "weights. Report the combinations.",
        "unbounded": "An optimiser's values for these weights show only where it stopped. The "
        "posterior exists, but it leans on the prior.",
        "rates": "Every grammar gives such inputs the same rates. A constraint is missing, or the "
        "items differ lexically.",
    }

    findings: tuple[Finding, ...]
    identified: int
    constraints: tuple[str, ...]

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def __len__(self) -> int:
        return len(self.findings)

    def of(self, kind: str) -> list[Finding]:
        """Return the findings of one kind."""
        locate([kind], list(self.HEADINGS), "kind of finding")
        return [finding for finding in self if finding.kind == kind]

    @property
    def loose(self) -> list[Finding]:
        """The findings on weights that have no single, finite maximum likelihood."""
        return [f for kind in ("unbounded", "confounded", "idle") for f in self.of(kind)]

    @property
    def summary(self) -> str:
        """One sentence on how much of weight space the data identify."""
        k = len(self.constraints)
        if self.identified == k:
            return f"The data can tell apart the weights of all constraints ({k})."
        return f"The data identify {self.identified} of {plural(k, 'direction')} in weight space."

    def to_dict(self) -> dict[str, Any]:
        """Return everything as plain values, ready for JSON."""
        return {
            "constraints": list(self.constraints),
            "identified": self.identified,
            "findings": [
                {key: list(v) if isinstance(v, tuple) else v for key, v in vars(finding).items()}
                for finding in self
            ],
        }

    def text(self, limit: int | None = 5) -> str:
        """Write the findings out, at most `limit` of each kind."""
        lines = [self.summary if self.findings else f"{self.summary} No check found a problem."]
        for kind, heading in self.HEADINGS.items():
            if not (found := self.of(kind)):
                continue
            shown = found[:limit]
            lines += ["", heading, *(_wrap(finding.sentence, "  - ") for finding in shown)]
            if rest := sum(finding.cases for finding in found[len(shown) :]):
                lines.append(f"  - ... and {rest:,} more.")
            if kind in self.ADVICE:
                lines.append(_wrap(self.ADVICE[kind], "  "))
        return printable("\n".join(lines))

    def __repr__(self) -> str:
        return self.text()


def _wrap(text: str, bullet: str) -> str:
    return textwrap.fill(
        text,
        100,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )


def abridge[T](
    kind: str,
    cases: Sequence[T],
    explain: Callable[[T], Finding],
    names: Callable[[Sequence[T]], tuple[tuple[str, ...], tuple[str, ...]]],
) -> list[Finding]:
    """Explain the first cases, and gather the inputs and candidates of the rest in one finding."""
    found = [explain(case) for case in cases[:MAX_CASES]]
    if len(rest := cases[MAX_CASES:]):
        inputs, candidates = names(rest)
        sentence = f"The same holds in {plural(len(rest), 'more case')}: {listing(inputs)}."
        found.append(Finding(kind, sentence, (), inputs, candidates, len(rest)))
    return found
