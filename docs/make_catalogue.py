"""Print docs/catalogue.md, a row per measure, from `pyela.catalogue()`."""

import pandas as pd

import pyela


def format_name_pattern(names: pd.Series) -> str:
    """Return the names as one brace pattern: ``a_x`` and ``a_y`` give ``a_{x,y}``."""
    parts = [dict.fromkeys(tokens) for tokens in zip(*names.str.split("_"), strict=True)]
    return "_".join(("{%s}" if len(part) > 1 else "%s") % ",".join(part) for part in parts)


def render_page() -> str:
    """Return the page as Markdown, with a table per family."""
    catalogue = pyela.catalogue()
    # A meaning is "measure: statistic", and a measure's features share one row.
    catalogue["meaning"] = catalogue["meaning"].str.partition(":")[0]
    lines = [
        "# Catalogue of features",
        "",
        "Each row is a measure. Braces list the variants of its name: `inf_{avg,sd}_rws` stands",
        "for `inf_avg_rws` and `inf_sd_rws`. [Features](features.md) explains these statistics and",
        "suffixes. `pyela.catalogue()` and `pyela features --list` have a row per feature, with",
        "its source and the sampling that it needs. `python docs/make_catalogue.py` prints this.",
    ]
    for family, features in catalogue.groupby("family", sort=False):
        lines += ["", f"## {family}", "", "| Columns | Meaning | Source |", "|---|---|---|"]
        for meaning, rows in features.groupby("meaning", sort=False):
            sources = ", ".join(dict.fromkeys(" ".join(rows["source"]).split()))
            lines.append(f"| `{format_name_pattern(rows['name'])}` | {meaning} | {sources} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(render_page())
