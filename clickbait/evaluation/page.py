"""One self-contained HTML page of text, tables and plots. It runs no script and loads nothing."""

import base64
import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, List, Sequence, Tuple, Union

import jinja2
from matplotlib.figure import Figure

from clickbait.files import write_atomically

# Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True
)


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""


@dataclass(frozen=True)
class Plot:
    figure: Figure
    caption: str

    @property
    def address(self) -> str:
        drawing = io.BytesIO()
        self.figure.savefig(drawing, format="svg", metadata={"Date": None})
        return f"data:image/svg+xml;base64,{base64.b64encode(drawing.getvalue()).decode()}"


@dataclass(frozen=True)
class Section:
    title: str
    blocks: List[Union[str, Table, Plot]] = field(default_factory=list)  # a string is a paragraph


def new_figure(columns: int = 1, rows: int = 1, height_in: float = 3.6, **options: Any) -> Tuple[Figure, List[Any]]:
    """A figure as wide as the page, and its axes row by row. `options` go to `Figure.subplots`."""
    figure = Figure(figsize=(10, height_in), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
        each.set_axisbelow(True)
        each.grid(color="#e6e6e6")
    return figure, axes


def write_page(path: Path, title: str, sections: Sequence[Section]) -> None:
    write_atomically(path, _TEMPLATES.get_template("page.html").render(title=title, sections=sections).encode())
