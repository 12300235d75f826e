"""Reading of the table in an Excel workbook. A row's line is its number in the sheet."""

import datetime
import io
import re
import unicodedata
import warnings
import zipfile
import zlib
from decimal import Decimal
from itertools import islice
from typing import Any
from xml.parsers.expat import ExpatError

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)
lazy import openpyxl

from pyela._io.compressed_files import validate_content_size
from pyela._io.shared_strings import validate_shared_string_size
from pyela._io.table_layout import (
    DETECTION_ROW_COUNT,
    Row,
    build_named_table,
    find_header_index,
    has_number,
)

# Parsing takes several times the size of the XML in memory.
MAX_WORKBOOK_BYTES = 2**30
_FORMULA_TAG = re.compile(rb"[<:]f[ >]")
_DECIMAL_COMMA_PATTERN = re.compile(r"\s*[-+−]?[\d.]+,\d+\s*")
_AMBIGUOUS_POINT_PATTERN = re.compile(r"\s*[-+−]?[1-9]\d{0,2}\.\d{3}\s*")


def read_workbook_cells(content: bytes) -> pd.DataFrame:
    """Return the named columns of the one sheet with a table, as text and indexed by line."""
    try:
        has_formulas, needs_calculation = _scan_archive(content)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet, values = _select_sheet(workbook)
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        ExpatError,
        RuntimeError,
    ) as error:
        raise ValueError(f"not a valid workbook, or one with a password: {error}") from None
    if has_formulas:
        _validate_formula_results(content, sheet.name, values, needs_calculation)
    rows = _list_leading_rows(values)
    header = rows[find_header_index(rows)]
    _reject_ambiguous_points(values, header[0])
    # The cells of a merged range share its value, as in the index that pandas writes.
    copied_length = 0
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        if header[0] <= top < len(values) and left < len(values[0]):
            merged_rows = values[top + 1 : bottom + 1]
            copied_length += len(merged_rows) * len(str(values[top][left]))
            validate_content_size(copied_length, MAX_WORKBOOK_BYTES)
            for row in merged_rows:
                row[left] = values[top][left]
    columns = map(_format_column, zip(*values[header[0] :], strict=True))
    lines = range(header[0] + 1, len(values) + 1)
    return build_named_table(pd.DataFrame(dict(enumerate(columns)), lines, dtype=str), header)


def _scan_archive(content: bytes) -> tuple[bool, bool]:
    """Check the uncompressed size; return whether it has formulas, and asks to calculate."""
    has_formulas = needs_calculation = False
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        validate_content_size(sum(x.file_size for x in archive.infolist()), MAX_WORKBOOK_BYTES)
        # Reading to its end fails for a member that is larger than it declares.
        for member in archive.infolist():
            with archive.open(member) as stream:
                chunk = b""
                while data := stream.read(2**20):
                    chunk = chunk[-20:] + data
                    has_formulas |= "sheet" in member.filename and bool(_FORMULA_TAG.search(chunk))
                    needs_calculation |= b'fullCalcOnLoad="1"' in chunk
        validate_shared_string_size(archive, MAX_WORKBOOK_BYTES)
    return has_formulas, needs_calculation


def _select_sheet(workbook: CalamineWorkbook) -> tuple[CalamineSheet, list[list[Any]]]:
    """Return the visible sheet that is most like a table, and its values from the cell A1 on."""
    sheets: dict[int, list[tuple[CalamineSheet, list[list[Any]]]]] = {}
    for metadata in workbook.sheets_metadata:
        if metadata.typ == SheetTypeEnum.WorkSheet and metadata.visible == SheetVisibleEnum.Visible:
            sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=True)
            values = sheet.to_python(False, preserve_errors=True, empty_as_none=True)
            rows = [cells for _, cells in _list_leading_rows(values)]
            wide_rows = [cells for cells in rows if sum(map(bool, cells)) > 1]
            # Notes have one column, or no numbers.
            rank = 1 + (len(wide_rows) > 1) + any(map(has_number, wide_rows[1:]))
            if rows:
                sheets.setdefault(rank, []).append((sheet, values))
    if not sheets:
        raise ValueError("the workbook has no visible sheet with values")
    if len(candidates := sheets[max(sheets)]) > 1:
        names = [sheet.name for sheet, _ in candidates]
        raise ValueError(
            f"the sheets {names} each hold a table; hide or delete all but one, or save it as CSV"
        )
    return candidates[0]


def _list_leading_rows(values: list[list[Any]]) -> list[Row]:
    rows = ((line, list(map(_format_cell, row))) for line, row in enumerate(values, 1))
    return list(islice((row for row in rows if "".join(row[1]).strip()), DETECTION_ROW_COUNT))


def _validate_formula_results(
    content: bytes, sheet_name: str, values: list[list[Any]], needs_calculation: bool
) -> None:
    """Raise if a formula has no stored result, which calamine reads as an empty cell or as 0."""
    results = {}
    # openpyxl warns of the styles and extensions that it would not save.
    with warnings.catch_warnings(action="ignore"):
        try:
            sheet = openpyxl.load_workbook(io.BytesIO(content), read_only=True)[sheet_name]
            sheet.reset_dimensions()
            for cell in (cell for row in sheet.rows for cell in row if cell.data_type == "f"):
                is_stored = cell.row <= len(values) and cell.column <= len(values[0])
                value = values[cell.row - 1][cell.column - 1] if is_stored else None
                results[cell.row, cell.coordinate] = value
        except Exception as error:  # openpyxl has no base class of errors.
            raise ValueError(f"cannot read the formulas of the workbook: {error}") from None
    # XlsxWriter stores 0 for every formula, and asks the spreadsheet to calculate them.
    has_placeholders = needs_calculation and not any(results.values())
    for (line, coordinate), value in results.items():
        if value is None or has_placeholders:
            raise ValueError(
                f"line {line}: the formula in {coordinate} has no stored result; open the "
                "workbook in a spreadsheet, recalculate it and save it"
            )


def _reject_ambiguous_points(values: list[list[Any]], header_line: int) -> None:
    """Raise for text such as "8.000" if only other columns' leading rows have decimal commas."""
    rows = enumerate(values[header_line : header_line + DETECTION_ROW_COUNT], header_line + 1)
    texts = [
        (line, index, value)
        for line, row in rows
        for index, value in enumerate(row)
        if isinstance(value, str)
    ]
    comma_columns = {index for _, index, text in texts if _DECIMAL_COMMA_PATTERN.fullmatch(text)}
    for line, index, text in texts if comma_columns else ():
        if index not in comma_columns and _AMBIGUOUS_POINT_PATTERN.fullmatch(text):
            raise ValueError(
                f"line {line}: the text {text!r} in column {values[header_line - 1][index]!r} may "
                "have a decimal or a thousands separator; store the numbers as numbers"
            )


def _format_column(values: tuple[Any, ...]) -> list[str]:
    texts = [value for value in values if isinstance(value, str) and "," in value]
    if has_number(texts):
        # Beside the text "1,5", the number 1.234 would be read as 1234, so it is written "1234e-3".
        values = tuple(_remove_decimal_point(x) if isinstance(x, float) else x for x in values)
    return list(map(_format_cell, values))


def _remove_decimal_point(value: float) -> str:
    number = Decimal(repr(value)).normalize()
    exponent = min(0, int(number.as_tuple().exponent))
    return f"{number.scaleb(-exponent):f}e{exponent}"


def _format_cell(value: object) -> str:
    """Return the text that a CSV file has for ``value``; a float keeps all its digits."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value)
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, datetime.time):  # A spreadsheet stores a short duration as a time of day.
        value = pd.Timedelta(value.isoformat())
    if isinstance(value, datetime.timedelta):
        return str(pd.Timedelta(value))
    return "" if value is None else str(value)
