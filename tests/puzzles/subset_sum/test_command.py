import json

import pytest

INVOICES = """\
Open items, March;;

No.;Customer;Amount
1001;Smith, J;1.200,50 €
1002;Müller;99,90 €
1003;Credit note;(0,40 €)
1004;Draft;
;Total;1.300,00 €
"""


@pytest.fixture
def ask(run, tmp_path):
    def command(text, *flags):
        (tmp_path / "in.csv").write_text(text, encoding="utf-8")
        return run("subset-sum", tmp_path / "in.csv", *flags)

    return command


def test_a_spreadsheet(ask):
    ran = ask(INVOICES, "--target", "1.200,10")
    assert ran.lines == [
        "row 4  1200.50  1001, Smith, J",
        "row 6    -0.40  1003, Credit note",
        "sum    1200.10",
    ]
    assert "column 'Amount'" in ran.err and "no amount: row 7" in ran.err
    ran = ask(INVOICES, "--target", "1.300", "--all")
    labels = "1001, Smith, J; 1002, Müller; 1003, Credit note"
    assert ran.lines == [f"rows 4 5 6: 1200.50 + 99.90 - 0.40 = 1300.00  ({labels})"]
    assert "as a total: row 8" in ran.err
    record = json.loads(ask(INVOICES, "--target", 100, "--tolerance", "0.1", "--json").out)
    assert (record["rows"], record["sum"]) == ([5], "99.90")


@pytest.mark.parametrize(
    "text",
    [
        "5\n5\n5",
        "5,5,5",
        "5 5 5",
        "5; 5; 5",
        "5,5,\n5",
        "5 5\n5",
        "x\n5,0\n5\n5",
        "a,5\nb,5\nc,5",
        "[5, 5,\n 5]",
        "Rent 5\nCar loan 5\nFood: 5",
        "Invoices 2024\n5\n5\n5",
        "n,x\na,5\n\nn,x\nb,5\nc,5",
    ],
)
def test_lists(ask, text):
    assert ask(text, "--target", 10, "--count").out == "3\n"


def test_questions(ask):
    text, target = "1\n2\n3\n6\n0.1\n0.2", ("--target", 6)
    assert ask(text, "--target", "0.3", "--all").lines == ["rows 5 6: 0.1 + 0.2 = 0.3"]
    assert ask(text, *target, "--best").lines[0].split() == ["row", "4", "6"]
    assert ask(text, *target, "--terms", 3, "--limit", 5).lines == ["rows 1 2 3: 1 + 2 + 3 = 6"]
    assert ask(text, *target, "--tally").lines == ["1\t1", "3\t1"]
    assert len(set(ask(text, *target, "--sample", 30, "--seed", 1).lines)) == 2
    assert ask(text, *target, "--all", "--engine", "python").out == ask(text, *target, "--all").out
    assert ask(text, *target, "--count", "--merge").out == "2\n"
    assert ask(text, "--target", -1).status == ask(text, "--target", 99, "--sample", 1).status == 1
    ran = ask("", *target, "--count")
    assert ran.status == 2 and "has no amounts" in ran.err


def test_a_title_that_might_be_an_amount_gets_a_note(ask):
    assert "as a title or header: row 1" in ask("10 apples\n5\n6", "--target", 5).err


def test_long_numbers_are_not_rounded(ask):
    assert ask(f"{10**40}\n0.01", "--target", f"{10**40}.01").lines[-1].endswith(f"{10**40}.01")


def test_a_company_called_total_is_kept(ask):
    assert ask("Shell,4\nTotal,5", "--target", 9).status == 0


def test_labels_cannot_drive_the_terminal(ask):
    assert "\x1b" not in ask("who,amount\na\x1b[2Jb,5", "--target", 5).out


@pytest.mark.parametrize(
    ("text", "message", "fix"),
    [
        ("1.250\n3.750", "could be 1.250 or 1250", ["--decimal", "point"]),
        ("a,b\n1,5\n2,7", "several columns of numbers: 'a', 'b'", ["--column", "B"]),
        ("Rent 12,5\nFood 3,20", "could belong to the amount", ["--column", "2"]),
        ("1,5\n2,7\n3,9", "one number or two", ["--column", "2"]),
    ],
)
def test_what_is_ambiguous_gets_a_message(ask, text, message, fix):
    ran = ask(text, "--target", 5)
    assert ran.status == 2 and message in ran.err
    assert ask(text, "--target", 5, *fix).status == 0


@pytest.mark.parametrize(
    ("text", "flags", "unique", "said"),
    [
        ("1\n2\n4\n8", [], True, "this is the only match"),
        ("1\n2\n4\n0", [], True, "apart from rows whose amount is 0"),
        ("1\n2\n4\n3", [], False, "another has 3 rows (1, 2, 4)"),
        ("1\n2\n4\n3", ["--max-terms", 2], True, "this is the only match"),
        ("1\n2\n4\n3", ["--engine", "python"], False, "not the only match"),
        ("a,2\nA ,4\nb,3\nc,3", ["--by", 1], True, "this is the only match"),
    ],
)
def test_the_answer_says_whether_it_is_unique(ask, text, flags, unique, said):
    ran = ask(text, "--target", 6, "--json", *flags)
    assert json.loads(ran.out)["unique"] is unique and said in ran.err


def test_every_target_is_answered(ask):
    targets = "--target", 3, "--target", 99, "--target", 5
    ran = ask("1\n2\n4", *targets, "--json")
    answers = [(record["target"], record["rows"]) for record in map(json.loads, ran.lines)]
    assert answers == [("3", [1, 2]), ("99", None), ("5", [1, 3])]
    assert ran.status == 1 and "3 and 5 share a row" in ran.err
    counted = ask("1\n2\n4", *targets, "--count").out
    assert counted == "target 3\n1\n\ntarget 99\n0\n\ntarget 5\n1\n"


@pytest.mark.parametrize("flags", [["--trace"], ["--terms", 1], ["--estimate"]])
def test_flags_that_need_one_search_are_refused(ask, flags):
    ran = ask("1\n2", "--target", 3, "--max-terms", 2, *flags)
    assert ran.status == 2 and "does not go with --max-terms" in ran.err


def test_a_memory_limit_names_the_flag_that_it_needs(ask):
    flags = ["--target", 3, "--count", "--max-memory", 100]
    assert "goes with --merge" in ask("1\n2", *flags).err
    assert ask("1\n2", *flags, "--merge").out == "1\n"
