"""CSV files: written so that a spreadsheet opens them as data, read as people save them."""

import csv
import io
import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from .errors import InputError
from .storage import atomic_file, set_aside

MAX_CSV_BYTES = 64 * 2**20
_HEADER_WITHIN_ROWS = 50
# A whole part, plain or in groups of three, then a fraction and an exponent.
_NUMBER = r"[+-]?(\d*|\d{1,3}([ '_GROUP])\d{3}(\2\d{3})*)([POINT]\d*)?(e[+-]?\d+)?"
_WITH_POINT = re.compile(_NUMBER.replace("GROUP", ",").replace("POINT", "."), re.IGNORECASE)
_WITH_COMMA = re.compile(_NUMBER.replace("GROUP", ".").replace("POINT", ","), re.IGNORECASE)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(path: Path, columns: Mapping[str, Iterable[Any]]) -> None:
    """Write equally long columns: floats to six decimals, NaN as an empty cell, text as text.

    Only a table with the same columns is replaced. Any other file may be someone's work.
    """
    with atomic_file(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows(zip(*map(_cells, columns.values()), strict=True))
        if _first_line(path) not in (b"", ",".join(columns).encode() + b"\r\n"):
            kept = set_aside(path.resolve())
            logging.getLogger(__name__).warning(f"{path} held something else, which is now {kept}.")


def _first_line(path: Path) -> bytes:
    with suppress(FileNotFoundError), open(path, "rb") as file:
        return file.readline(1000)
    return b""


def _cells(column: Iterable[Any]) -> list[Any]:
    values = np.asarray(column)
    if values.dtype.kind == "f":
        return ["" if value != value else f"{value:.6f}" for value in values.tolist()]
    if values.dtype.kind in "iub":
        return values.tolist()
    return [f"'{text}" if text.startswith(_FORMULA_STARTS) else text for text in values.tolist()]


@dataclass(frozen=True)
class Table:
    """The wanted columns of a CSV file, as trimmed text, and each row's line in the file."""

    path: Path
    columns: dict[str, list[str]]
    lines: list[int]

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {problem}")

    def numbers(self, *names: str) -> np.ndarray:
        """The columns as (names, rows). Together they must show which mark is the decimal one."""
        cells = [cell.replace("−", "-") for name in names for cell in self.columns[name]]
        by_point = np.array([_number(cell, _WITH_POINT, ".") for cell in cells])
        by_comma = np.array([_number(cell, _WITH_COMMA, ",") for cell in cells])
        values = min(by_point, by_comma, key=lambda read: np.sum(~np.isfinite(read)))
        for index, cell in enumerate(cells):
            row, name = index % len(self.lines), names[index // len(self.lines)]
            if not np.isfinite(values[index]):
                raise self.error(row, f"{name} is {cell!r}. Write a plain number, such as 12.5.")
        if values is by_point and np.isfinite(by_comma).all():
            for index, cell in enumerate(cells):
                if "," in cell:
                    problem = f"the comma in {cell!r} is ambiguous. Write a point for decimals."
                    raise self.error(index % len(self.lines), problem)
        return values.reshape(len(names), -1)


def read_csv(path: Path, *headers: Sequence[str]) -> Table:
    """Read the first of the `headers` that the file has, in any column order, case or delimiter."""
    from charset_normalizer import from_bytes

    with open(path, "rb") as file:
        content = file.read(MAX_CSV_BYTES + 1)
    if len(content) > MAX_CSV_BYTES:
        raise InputError(f"{path} is over the {MAX_CSV_BYTES >> 20} MiB limit for a CSV file.")
    text = str(from_bytes(content, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]).best())
    try:
        for delimiter in ",;\t|":
            rows = _rows(text, delimiter)
            for _, cells in islice(rows, _HEADER_WITHIN_ROWS):
                found = [cell.lstrip("# ").casefold() for cell in cells]
                for header in headers:
                    if set(header) <= set(found):
                        return _table(path, header, found, rows)
    except csv.Error as error:
        raise InputError(f"{path} is not readable as CSV ({error}). Save it as CSV.") from error
    wanted = " or ".join(",".join(header) for header in headers)
    raise InputError(f"{path} needs a header line with the columns {wanted}, saved as CSV.")


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        cells = [" ".join(unicodedata.normalize("NFKC", cell).split()) for cell in row]
        if any(cells):
            yield reader.line_num, cells


def _table(
    path: Path, header: Sequence[str], found: list[str], rows: Iterable[tuple[int, list[str]]]
) -> Table:
    if any(found.count(name) > 1 for name in header):
        raise InputError(f"{path} has two columns of the same name. Remove one.")
    table = Table(path, {name: [] for name in header}, [])
    for line, cells in rows:
        is_comment = cells[0].startswith("# ")  # with the space: #VALUE! is a broken cell
        if is_comment or [cell.casefold() for cell in cells] == found:
            continue
        table.lines.append(line)
        if any(cells[len(found) :]):
            raise table.error(-1, "more cells than the header has. Quote cells that hold a comma.")
        cells += [""] * (len(found) - len(cells))
        for name in header:
            table.columns[name].append(cells[found.index(name)])
    if not table.lines:
        raise InputError(f"{path} has a header but no rows.")
    return table


def _number(cell: str, form: re.Pattern[str], point: str) -> float:
    if not (form.fullmatch(cell) and re.match(r"[+-]?[.,]?\d", cell)):
        return np.nan
    return float(re.sub(rf"[^\d{point}eE+-]", "", cell).replace(",", "."))
