"""Analyse the data, and write the page with its files."""

import textwrap
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from markupsafe import Markup

import bayesot as bo
from bayesot.errors import whole
from bayesot.output import SEPARATOR, as_path, printable, protect, sources
from bayesot.prose import plural
from bayesot.report import words
from bayesot.report.analysis import Analysis, analyse
from bayesot.report.blocks import Block
from bayesot.report.findings import Point, findings
from bayesot.report.folder import FIT, PAGE, staged
from bayesot.report.rendering import render
from bayesot.report.sections import SECTIONS
from bayesot.tableaux import Tableaux, checked


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """What `write_report` wrote. Print it for a summary.

    Attributes
    ----------
    path : Path
        The page.
    findings : dict of str to list of Point
        Each has a ``claim`` and a ``detail``.
    analysis : Analysis
        The results themselves: ``maxent`` with its ``fit`` or ``mode``, the ``ranking``
        posterior, the GLA's ``run`` and the ``typology``, each None if it was ``left_out``; and
        the ``cautions`` about convergence.
    """

    path: Path
    findings: dict[str, list[Point]]
    analysis: Analysis

    def to_dict(self) -> dict[str, Any]:
        """Return the findings and the main numbers."""
        result = self.analysis
        numbers: dict[str, Any] = {
            "page": str(self.path),
            "checksum": result.data.checksum,
            "seed": result.seed,
            "cautions": result.cautions,
            "findings": [p._asdict() for points in self.findings.values() for p in points],
            "left_out": result.left_out,
        }
        if result.fit is not None:
            weights = result.weights.to_dict("index")
            numbers["maxent"] = {"converged": result.converged, "weights": weights}
        if result.mode is not None:
            numbers["maxent"] = {"mode": result.mode.weights.to_series().to_dict()}
        if (post := result.ranking) is not None:
            numbers["ot"] = {
                "exact": post.exact,
                "volume": post.volume,
                "slip": float(post.slip.mean),
                "conditions": post.conditions,
                "dominance": post.dominance.to_series().unstack().to_dict("index"),
            }
        if result.run is not None:
            numbers["gla"] = result.learned.to_dict("index")
        if result.typology is not None:
            numbers["typology"] = {"volumes": result.typology.volumes}
        return numbers

    def __repr__(self) -> str:
        data = self.analysis.data
        lines = [f"{_title(data)}: {_size(data)}"]
        claims = {"Caution": self.analysis.cautions}
        for heading, points in self.findings.items():
            claims[heading] = [point.claim for point in points]
        for heading, items in claims.items():
            lines += ["", heading] * bool(items)
            lines += [
                textwrap.fill(item, 100, initial_indent="  - ", subsequent_indent="    ")
                for item in items
            ]
        if self.analysis.mode is not None:
            lines += ["", "For posteriors, give the tokens: --tokens-per-input N or --tokens N."]
        return printable("\n".join([*lines, "", f"Report: {self.path}"]))


def write_report(
    data: Tableaux, out: str | PathLike[str] = "bayesot-report", *, seed: int = 1
) -> Report:
    """Analyse the data in every way that suits them, and write a page that works offline.

    Parameters
    ----------
    data : Tableaux
    out : path
        The folder for ``index.html``, the figures, the tables and the fit. An earlier report in
        it is replaced, and no other file is touched.
    seed : int
    """
    checked(data, "A report")
    folder, seed, inputs = as_path(out), whole(seed, "The seed", 0), sources(data.source)
    protect(inputs, folder)
    with staged(folder, inputs) as stage, plt.ioff():
        result = analyse(data, seed)
        found = findings(result)
        sections = [
            (anchor, title, blocks)
            for anchor, (title, build) in SECTIONS.items()
            if (blocks := [_publish(block, stage) for block in build(result)])
        ]
        if result.fit is not None:
            bo.save_fit(result.fit, stage / FIT)
        page = render(
            "page.html",
            title=_title(data),
            size=_size(data),
            notes=data.notes,
            cautions=result.cautions,
            findings=found,
            sections=sections,
            fit=FIT if result.fit is not None else None,
        )
        (stage / PAGE).write_text(page, encoding="utf-8", errors="replace")
    return Report(folder / PAGE, found, result)


def _publish(block: Block, folder: Path) -> Markup:
    if isinstance(block, Markup):
        return block
    return Markup("<p>{}</p>").format(block) if isinstance(block, str) else block.publish(folder)


def _title(data: Tableaux) -> str:
    """Name the data without the folders of the author's machine."""
    return words.names((Path(name).name or "Tableaux" for name in data.source.split(SEPARATOR)), 2)


def _size(data: Tableaux) -> str:
    parts = [plural(len(set(data.inputs)), "input"), plural(len(data.constraints), "constraint")]
    parts += [f"{len(set(labels)):,} levels of {name}" for name, labels in data.groups.items()]
    parts += ["hidden structure"] * (data.parses is not None)
    return ", ".join(
        [*parts, "proportions" if data.proportions else plural(data.n_tokens, "token")]
    )
