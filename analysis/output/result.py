"""The base class of the results of analyses."""

from abc import ABC, abstractmethod

import pandas as pd
lazy from matplotlib.figure import Figure

from pyela._io.control_characters import replace_control_characters
from pyela.analysis.output.table_formatting import render_html, render_latex, render_text
lazy from pyela.analysis.output.plot_style import Size


class Result(ABC):
    """The result of an analysis. It prints as its caption and summary.

    Attributes
    ----------
    caption : str
        One line that states what was measured, and how.
    """

    @property
    @abstractmethod
    def caption(self) -> str:
        """One line that states what was measured, and how."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """Convert the result to a tidy table.

        Returns
        -------
        DataFrame
            The unrounded values.
        """

    @abstractmethod
    def summary(self) -> pd.DataFrame:
        """Format the table that is printed.

        Returns
        -------
        DataFrame
            Cells of text. A named index groups the rows under headings.
        """

    @abstractmethod
    def plot(self, *, size: Size | None = None) -> Figure:
        """Draw the main figure.

        Parameters
        ----------
        size : tuple of float, optional
            The new figure's width and height in inches; by default one column of a paper.

        Returns
        -------
        matplotlib.figure.Figure
            The figure. A result whose figure has a single panel also takes ``ax``.
        """

    def to_latex(self) -> str:
        """Render the summary as LaTeX.

        Returns
        -------
        str
            A ``tabular`` environment, which needs the booktabs package.
        """
        return render_latex(self.summary())

    def to_html(self) -> str:
        """Render the summary as HTML.

        Returns
        -------
        str
            A ``table`` element.
        """
        return render_html(self.summary())

    _repr_html_ = to_html

    def __repr__(self) -> str:
        return f"{replace_control_characters(self.caption)}\n\n{render_text(self.summary())}"
