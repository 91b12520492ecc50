"""CSV that spreadsheets open correctly, with no cell that they would run as a formula."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO

from django.http import StreamingHttpResponse
from django.utils.formats import get_format
from django.utils.http import content_disposition_header

# A spreadsheet that expects another separator would start a cell after that one, whatever the quotes say.
_BEFORE_A_FORMULA = re.compile(r'(?:^|[,;\t\r\n])[^\S\t\r\n]*+(?:"[^\S\t\r\n]*+)*+(?=[-=+@－＝＋＠])')


def csv_response(
    name: str, header: Sequence[str], batches: Iterable[Iterable[Sequence[object]]]
) -> StreamingHttpResponse:
    """Holds one batch at a time. Each is made on any thread, so `batches` must not depend on the request's language."""
    # Where a comma is the decimal sign, Excel expects semicolons.
    separator = ";" if get_format("DECIMAL_SEPARATOR") == "," else ","

    def block(rows: Iterable[Sequence[object]]) -> str:
        text = StringIO()
        csv.writer(text, delimiter=separator).writerows(map(_inert, row) for row in rows)
        return text.getvalue()

    def blocks() -> Iterator[str]:
        # Without the byte order mark, Excel reads UTF-8 as the computer's own code page.
        yield f"\ufeff{block([header])}"
        yield from map(block, batches)

    disposition = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(blocks(), content_type="text/csv; charset=utf-8", headers=disposition)


def _inert(value: object) -> str:
    return "" if value is None else _BEFORE_A_FORMULA.sub(r"\g<0>'", str(value))
