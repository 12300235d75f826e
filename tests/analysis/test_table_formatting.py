"""Rendering of tables as text, LaTeX and HTML."""

import pandas as pd

from pyela.analysis.output.table_formatting import (
    format_column,
    render_html,
    render_latex,
    render_text,
)

TABLE = pd.DataFrame(
    {"Set": [r"[a] $x_1$ & \b{}", "<i>\x1b"], "R²": ["0.5 ± 0.1", "−12.0"]},
    pd.Index(["50 %", "50 %"], name="group"),
)


def test_render_text_aligns_numbers_under_heading():
    assert render_text(TABLE).splitlines() == [
        "  Set                      R²",
        "50 %",
        r"  [a] $x_1$ & \b{}  0.5 ± 0.1",
        "  <i>                   −12.0",
    ]


def test_render_latex_escapes_names():
    assert render_latex(TABLE).splitlines()[2:6] == [
        r"Set & R$^2$ \\",
        r"\midrule \multicolumn{2}{l}{\textbf{50 \%}} \\",
        r"{[}a{]} \$x\_1\$ \& \textbackslash{}b\{\} & 0.5 $\pm$ 0.1 \\",
        r"$<$i$>$  & $-$12.0 \\",
    ]


def test_render_html_escapes_names():
    assert "<td>&lt;i&gt; </td>" in render_html(TABLE)


def test_format_column_uses_common_decimals():
    assert format_column(pd.Series([0.00778, 0.0321, float("nan"), -1e-9])) == [
        "0.007780",
        "0.032100",
        "–",
        "0.000000",
    ]
    assert format_column(pd.Series([0.00778, 0.0321])) == ["0.00778", "0.03210"]


def test_render_latex_prevents_ligatures_in_names():
    table = pd.DataFrame({"Name": ["ga ---fast ''"], "Rank": ["–"]})
    assert render_latex(table).splitlines()[4] == r"ga -{}-{}-fast '{}' & -- \\"
