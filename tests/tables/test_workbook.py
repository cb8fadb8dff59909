import datetime
import random
import subprocess
import sys
import zipfile
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest

from tremaux import tables
from tremaux.errors import InputError


def saved(path, **sheets):
    book = openpyxl.Workbook()  # its first sheet stays empty
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_sheet_reads_like_its_csv(tmp_path):
    rows = [["March"], [], ["Invoice", "Day", "Amount"], [1001, datetime.date(2025, 3, 1), 1.234]]
    table = tables.read(saved(tmp_path / "a.xlsx", March=[*rows, [1002, None, -1200]]))
    assert table.names == ("Invoice", "Day", "Amount")
    assert table.rows == [(4, ("1001", "2025-03-01", "1.234")), (5, ("1002", "", "-1200"))]
    assert table.numbers(2) == [Decimal("1.234"), -1200]


def test_differences_of_amounts_are_exact(tmp_path):
    chance = random.Random(1)
    cents = [(chance.randrange(10**8), chance.randrange(-999, 999)) for _ in range(300)]
    rows = [[(paid + due) / 100 - paid / 100] for paid, due in cents]
    table = tables.read(saved(tmp_path / "a.xlsx", Due=rows))
    assert table.numbers(0) == [Decimal(due) / 100 for _, due in cents]


@pytest.mark.parametrize(("text", "decimal"), [("1.234,50", None), ("1,234.5", "point")])
def test_numbers_stored_as_text_beside_true_ones(tmp_path, text, decimal):
    table = tables.read(saved(tmp_path / "a.xlsx", A=[[2.125], [text]]), decimal=decimal)
    assert table.numbers(0) == [Decimal("2.125"), Decimal("1234.5")]


def test_an_error_cell_is_named(tmp_path):
    table = tables.read(saved(tmp_path / "a.xlsx", A=[["Amount"], [1], ["#DIV/0!"], [2]]))
    with pytest.raises(InputError, match="line 3: '#DIV/0!' is not a number"):
        table.numbers(0)


def test_one_of_several_sheets_must_be_chosen(tmp_path):
    path = saved(tmp_path / "a.xlsx", Cover=[["Our books"]], May=[[1]], June=[[2]])
    with pytest.raises(InputError, match=r"several sheets: 'May', 'June'\. Choose"):
        tables.read(path)
    with pytest.raises(InputError, match="no sheet 'July'"):
        tables.read(path, sheet="July")
    assert tables.read(path, sheet="june").numbers(0) == [2]


def test_a_merged_label_holds_for_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Customer", "Amount"], ["A", 1], [None, 2], ["B", 3]]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "a.xlsx")
    assert tables.read(tmp_path / "a.xlsx").texts(0) == ["A", "A", "B"]


def test_an_open_document_sheet(tmp_path):
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'
    rows = "".join(f"<table:table-row>{cell.format(n)}</table:table-row>" for n in (1.5, 20))
    sheet = f'<table:table table:name="A">{rows}</table:table>'
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        file.writestr("content.xml", f"<office:spreadsheet>{sheet}</office:spreadsheet>")
    assert tables.read(tmp_path / "a.ods").numbers(0) == [Decimal("1.5"), 20]


def test_the_content_decides_and_not_the_name(tmp_path):
    (tmp_path / "text.xls").write_text("1\n2\n")
    assert tables.read(tmp_path / "text.xls").numbers(0) == [1, 2]
    (tmp_path / "cut.xlsx").write_bytes(saved(tmp_path / "a.xlsx", A=[[1]]).read_bytes()[:900])
    with pytest.raises(InputError, match="cannot be read as an xlsx"):
        tables.read(tmp_path / "cut.xlsx")


def test_an_old_excel_sheet():
    """`old.xls` is the table below, as LibreOffice saves it for Excel 97."""
    table = tables.read(Path(__file__).with_name("old.xls"))
    assert table.names == ("Invoice", "Customer", "Amount")
    assert table.rows == [(2, ("1001", "Müller", "1200.5")), (3, ("1002", "Jones", "-0.4"))]


def test_plain_text_loads_nothing_that_only_tables_need():
    program = (
        f"import sys, tremaux.tables; tremaux.tables.read_as_text({__file__!r}, 2**20); "
        "print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert [name for name in modules if name.startswith("tremaux.tables.")] == [
        "tremaux.tables.text"
    ]
