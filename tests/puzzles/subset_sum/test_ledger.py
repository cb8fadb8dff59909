import openpyxl
import pytest

from tremaux.errors import InputError
from tremaux.puzzles import subset_sum


@pytest.fixture
def read(tmp_path):
    def ledger(text, **keywords):
        (tmp_path / "in.csv").write_text(text.replace("/ ", "\n"), encoding="utf-8")
        return subset_sum.read(tmp_path / "in.csv", **keywords)

    return ledger


@pytest.mark.parametrize(
    "text",
    [
        "Who,Amount/ A,100.00 CR/ B,40.00 DR/ C,60.00 CR",
        "March 2025/ / Who;Paid/ A;100,00Cr/ B;40,00Dr./ C;60,00 €CR/ Total;120,00",
        "100 CR/ 40 DR/ 60 CR",
        "Who,Amount/ A,100/ B,40 CR/ C,60",
        "Who,Amount,Dr/Cr/ A,100,Cr/ B,40,Dr/ C,60,Cr/ Total,120,",
        "Who,Amount,D/C/ A,100,C/ B,40,D/ C,60,C",
        "Who;Betrag;Soll/Haben/ A;100;H/ B;40;S/ C;60;H",
        "Kind,Amount/ credit,100/ debit,40/ credit,60",
        "Type,Amount/ Invoice,100/ Credit Note,40/ Invoice,60",
        "Type,Amount/ Invoice,100/ Credit Note,-40/ Invoice,60",
        "Type,Amount/ Invoice,100/ Payment,40/ Invoice,60",
        "Type,Amount/ Invoice,100/ Payment,-40/ Refund,60",
        "Type,Amount/ Payment,100/ Payment,-40/ Transfer,60",
        "Details,Amount/ CREDIT,100/ DEBIT,-40/ DSLIP,60",
        "Who,Debit,Credit,Balance/ A,,100,100/ B,40,,60/ C,0,60,120/ Total,40,160,",
        "Who,Paid out (£),Paid in (£)/ A,,100/ B,-40,/ C,,60",
        "Who,Amount,Balance/ A,100,600/ B,-40,560/ C,60,620",
        "Who,Amount,Balance/ A,100,620/ B,-40,520/ C,60,560",
        "No,Amount Due,Days Due,VAT Amount/ 1,100,3,19/ 2,-40,4,0/ 3,60,5,11",
        "Title,Grade,Amount/ Dr,C,100/ ,D,-40/ Dr,C,60",
        "Amount,Currency/ 100,usd/ -40,USD/ 60,USD/ 120,",
        "Amount (USD),Currency/ 100,USD/ -40,EUR/ 60,USD",
    ],
)
def test_signs_and_columns(read, text):
    assert read(text).values == [100, -40, 60]


@pytest.mark.parametrize(
    "text",
    [
        "No,Amount/ 1,10/ 2,5/ Subtotal Smith,15/ 3,7/ Subtotal Jones,7/ Total,22",
        "Who,No,Amount/ A,1,10/ A,2,5/ A Total,,15/ B,3,7/ B Total,,7/ Grand Total,,22",
        "Who,No,Amount/ A,1,10/ A,2,5/ A,,15/ B,3,7/ ,,22",
        "No,Amount/ Total,22/ Total for A,15/ 1,10/ 2,5/ Total for B,7/ 3,7",
        "No,Amount/ 1,10/ Sum,10/ 2,5/ Sum,5/ Total East,15/ 3,7/ Sum,7/ Total West,7",
        "Day,What,Amount/ 1 May,A,10/ 2 May,B,5/ 3 May,C,7/ 31 May,May total,22",
        "No,Amount/ 1,10/ 2,5/ 3,7/ Subtotal,99",
    ],
)
def test_totals_are_left_out_with_a_note(read, text):
    ledger = read(text)
    assert ledger.values == [10, 5, 7] and "left out, as a total" in ledger.notes[-1]


@pytest.mark.parametrize(
    "text",
    [
        "No,Who,Amount/ 1,Shell,5/ 2,Total Energies,5/ 3,Summer Ltd,10",
        "No,Amount,Remark/ 1,5,late/ 2,5,late/ 3,10,",
    ],
)
def test_an_item_that_looks_like_a_total_is_kept(read, text):
    assert read(text).values == [5, 5, 10]


@pytest.mark.parametrize(
    ("text", "message", "fix"),
    [
        ("Total,Paid,Amount Due/ 5,1,4/ 3,0,3", "'Total', 'Amount Due'", {"column": "total"}),
        ("Amount,Balance/ 5,4/ 3,3/ 8,8/ 2,0", "'Amount', 'Balance'", {"column": "amount"}),
        ("Amount,Currency/ 5,USD/ 3,EUR", "currencies: USD, EUR", {"by": ["currency"]}),
        ("Amount,Unit/ 5,$/ 3,€", "'Unit' has several currencies", {"ignore": ["unit"]}),
        ("Amount,Type/ 5,Credit/ 3,Cash", "line 3: .* neither mark", {"ignore": ["type"]}),
        ("Amount/ 5 CR/ 3 DR/ 2", "line 4: .* neither mark", {"ignore": ["amount"]}),
        ("Amount,Sign/ 5,CR/ 3,DR/ -2,DR", "line 4: .* minus sign", {"ignore": ["sign"]}),
    ],
)
def test_what_is_ambiguous_is_refused_by_name(read, text, message, fix):
    with pytest.raises(InputError, match=message):
        read(text)
    assert read(text, **fix).values[:2] == [5, 3]


def test_a_row_in_no_group_is_refused(read):
    with pytest.raises(InputError, match="line 3: column 'Who' is empty"):
        read("Who,Amount/ A,5/ ,3", by=["who"])


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [["No", "Amount"], [1, 0.1], [2, 0.2], ["Total", 0.1 + 0.2]]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert list(map(str, subset_sum.read(tmp_path / "a.xlsx").values)) == ["0.1", "0.2"]
