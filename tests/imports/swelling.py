"""Small files that stand for a great deal."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

_MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"


def zipped(files):
    with ZipFile(packed := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def workbook(rows="", strings=("address",), styles="", sheets=1, prolog=""):
    named = "".join(f'<sheet name="s{number}" sheetId="{number + 1}" r:id="r"/>' for number in range(sheets))
    items = "".join(f"<si><t>{one}</t></si>" for one in strings)
    return zipped(
        {
            "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
            f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>'
            f'<Override PartName="/xl/sharedStrings.xml" ContentType="{_TYPE}.sharedStrings+xml"/></Types>',
            "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATIONS}"><sheets>{named}</sheets></workbook>',
            "xl/_rels/workbook.xml.rels": "<Relationships>"
            f'<Relationship Id="r" Type="{_RELATIONS}/worksheet" Target="sheet.xml"/></Relationships>',
            "xl/sheet.xml": f"<worksheet {_MAIN}><sheetData>{rows}</sheetData></worksheet>",
            "xl/sharedStrings.xml": f"{prolog}<sst {_MAIN}>{items}</sst>",
            **({"xl/styles.xml": f"<styleSheet {_MAIN}><cellXfs>{styles}</cellXfs></styleSheet>"} if styles else {}),
        }
    )


def shared(index):
    return f'<c t="s"><v>{index}</v></c>'


def swelling_files():
    """By name: the kind of import, the content, and the status that refuses it."""
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
    return {
        "one string.xlsx": ("book", workbook(f"<row>{shared(0) * 100}</row>" * 500, [" a" * 16_000]), 413),
        "one row.xlsx": ("book", workbook(f"<row>{'<c/>' * 4_000_000}</row>"), 413),
        "strings.xlsx": ("book", workbook(strings=["a"] * 1_000_000), 413),
        "styles.xlsx": ("book", workbook(styles="<xf/>" * 400_000), 413),
        "last row.xlsx": ("book", workbook(f'<row r="1000000000">{shared(0)}</row>'), 413),
        "one sheet.xlsx": ("book", workbook(" " * 15_000_000, sheets=5000), 413),
        "entities.xlsx": ("book", workbook(strings=["&e9;"], prolog=f'<!DOCTYPE a [<!ENTITY e0 "a">{entities}]>'), 400),
        "lines.csv": ("book", b"a\n" * 500_000, 413),
        "cells.csv": ("book", b"a," * 500_000, 413),
        "paragraphs.md": ("book", b"- a\n" * 250_000, 413),
        "spaces.zip": ("mailboxes", zipped({"a.json": " " * 30_000_000}), 413),
        "objects.zip": ("mailboxes", zipped({"a.json": f"[{'{},' * 6_000_000}{{}}]"}), 400),
        "entries.zip": ("mailboxes", zipped({f"{number}/": "" for number in range(6000)}), 413),
    }
