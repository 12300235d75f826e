"""Reading and writing of the ARFF files of an ASlib scenario. Each has a column "instance_id"."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import arff
import pandas as pd

from pyela._io.control_characters import replace_control_characters

_KEYWORD_PATTERN = re.compile(r"(?im)^[ \t]*(@relation|@attribute)[^\S\n]+")


def read_arff(path: Path, required_columns: list[str]) -> pd.DataFrame:
    """Return the file's table, with rows numbered from 1 and the path in ``attrs["source"]``."""
    try:
        # ARFF allows any whitespace after a keyword, and liac-arff only a space.
        content = arff.loads(_KEYWORD_PATTERN.sub(r"\1 ", path.read_text(encoding="utf-8-sig")))
    except arff.ArffException as error:
        # str(error) raises if the line that it quotes has a per cent sign.
        message = error.message.replace("%d", str(error.line), 1)
        raise ValueError(f"{path}: {replace_control_characters(message)}") from None
    except (ValueError, IndexError) as error:  # liac-arff fails on an empty list of values, {}.
        raise ValueError(f"{path}: not UTF-8 text in the ARFF format: {error}") from None
    if not content["data"]:
        raise ValueError(f"{path}: there are no rows below @DATA")
    table = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    for name in ["instance_id", *required_columns]:
        if name not in table:
            raise ValueError(f"{path}: the attribute {name!r} is missing")
    if table["instance_id"].dtype.kind == "f":  # declared NUMERIC
        table["instance_id"] = table["instance_id"].map("{:.15g}".format, na_action="ignore")
    table.index += 1
    table.attrs["source"] = str(path)
    return table


def write_arff(
    path: Path, relation: str, table: pd.DataFrame, types: Mapping[str, str] | None = None
) -> None:
    """Write ``table`` with its index as "instance_id". A column not in ``types`` is NUMERIC.

    ``types`` maps column names to ARFF types. ASlib's column "repetition" is added as 1 if missing.
    Ids must be printable ASCII, and are always quoted. The writer of liac-arff (the module
    ``arff``) is not used, since it does not quote ids such as ``?`` and ``{a}``, which ARFF reads
    as a missing value and a sparse row.
    """
    table = table.copy()
    if "repetition" not in table:
        table.insert(0, "repetition", 1)
    attributes = [
        f"@ATTRIBUTE {name} {(types or {}).get(name, 'NUMERIC')}" for name in table.columns
    ]
    ids = "'" + table.index.str.replace(r"(['\\])", r"\\\1", regex=True) + "',"
    rows = table.to_csv(header=False, index=False, na_rep="?", lineterminator="\n").splitlines()
    header = [f"@RELATION {relation}", "", "@ATTRIBUTE instance_id STRING", *attributes]
    path.write_text("\n".join([*header, "", "@DATA", *(ids + rows), ""]), "utf-8")


def make_identifiers(names: Iterable[str], max_length: int | None = None) -> list[str]:
    """Return a unique identifier for each name, which every ARFF reader accepts without quotes.

    The identifiers also stay unique under R's ``make.names``, which ASlib's R package applies.
    """
    # ASlib reserves these column names.
    used = {"instance_id", "repetition", "algorithm", "runstatus"}
    identifiers = []
    for name in names:
        stem = identifier = re.sub(r"[^A-Za-z0-9_.+-]+", "_", name)[:max_length] or "_"
        number = 1
        while _normalise_identifier(identifier) in used:
            number += 1
            suffix = f"_{number}"
            identifier = stem[: max_length and max_length - len(suffix)] + suffix
        identifiers.append(identifier)
        used.add(_normalise_identifier(identifier))
    return identifiers


def _normalise_identifier(identifier: str) -> str:
    """Remove what ``make.names`` changes or adds: signs, a leading "X" and a trailing dot."""
    return re.sub(r"^X(?![A-Za-z])", "", re.sub(r"[+-]", ".", identifier).rstrip("."))
