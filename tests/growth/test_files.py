import json
import random

import pytest

from tremaux import InputError, growth


@pytest.fixture
def read(tmp_path):
    def pairs(text, **options):
        (path := tmp_path / "times").write_text(text, encoding="utf-8")
        found = growth.read_timings(path, **options)
        return {
            name: [(n, round(seconds, 9)) for n, seconds in zip(t.sizes, t.seconds, strict=True)]
            for name, t in found.items()
        }

    return pairs


PAIRS = [(10, 0.0015), (20, 0.006), (40, 0.024)]


@pytest.mark.parametrize(
    "text",
    [
        "n,seconds\n10,0.0015\n20,0.006\n40,0.024\n",
        "10 0.0015\n20 0.006\n40 0.024",
        "\ufeffMy sort\r\n\r\nGröße;Zeit (ms)\r\n10;1,5\r\n;\r\n20;6\r\n40;24\r\n",
        "time_us\tN\n1500\t10\n6000\t20\n24000\t40\n",
        "size,time\n10,1500 µs\n20,6ms\n40,0.024 s\n",
        ",rows,elapsedMs,remark\n0,10,1.5,cold\n1,20,6,\n2,40,24,\n",
        "n,time,unit\n10,1500,us\n20,6,ms\n40,0.024,s\n",
        "n,time,\n10,1.5,ms\n20,6,\n40,24,\n",
        "n,time\n,ms\n10,1.5\n20,6\n40,24\n",
        "n,time\nitems,[ms]\n10,1.5\n20,6\n40,24\n",
        "n,min time,ops/s\n10,.0015,667\n20,.006,167\n40,.024,42\n",
        "n,seconds\n10,0.0015\n20,0.006\n40,0.024\nTotal,0.0315\n",
        "command,mean,median,parameter_k\na 10,9,.0015,10\na 20,9,.006,20\na 40,9,.024,40",
    ],
)
def test_one_series_however_it_is_saved(read, text):
    assert read(text) == {"": PAIRS}


def test_columns_are_repeats_or_series(read):
    assert read("n,run 1,run 2\n1,5,6\n2,7,\n") == {"": [(1, 5), (2, 7), (1, 6)]}
    assert read("n,heap,bubble\n1,5,6\n2,7,\n") == {"heap": [(1, 5), (2, 7)], "bubble": [(1, 6)]}
    assert read("a,b,c\n1,5,6\n", size="b", time="1") == {"": [(5, 1)]}


def test_labels_part_series(read):
    rows = "".join(f"{name},{n},{t}\n" for n, t in PAIRS for name in ("heap", "merge"))
    assert read(f"algorithm,n,seconds\n{rows}") == {"heap": PAIRS, "merge": PAIRS}


SLOW = [(10, 0.1), (20, 0.4), (40, 1.6)]


def blocks(first, second, ditto=False):
    lines = [
        f"{'' if ditto and i else label},{n},{1000 * t:g}\n"
        for label, pairs in ((first, PAIRS), (second, SLOW))
        for i, (n, t) in enumerate(pairs)
    ]
    return "".join(lines)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("sort,n,ms\n" + blocks("a", "sum", ditto=True), ["a", "sum"]),
        ("sort,n,time\n,,ms\n" + blocks("a", "b"), ["a", "b"]),
        ("sort,n,time\nname,items,(ms)\n" + blocks("a", "b"), ["a", "b"]),
        ("sort,n,ms\n-,-,-\n" + blocks("a", "b", ditto=True), ["a", "b"]),
        ("sort,n,ms\n,-,-\n" + blocks("a", "b", ditto=True), ["a", "b"]),
        (",n,ms\n" + blocks("a", "b"), ["a", "b"]),
        ("run,n,ms\n" + blocks("old", "new"), ["old", "new"]),
        ("sort,n,ms\n" + blocks("a b", "c").replace(" ", "\xa0 ", 1), ["a b", "c"]),
        ("sort,n,ms\n" + blocks("a", "b") + "Grand Total,140,2131.5\n", ["a", "b"]),
        ("sort,n,ms\n" + blocks("a,,\n", "b,,\n", ditto=True), ["a", "b"]),
        ("threads,n,ms\n" + blocks(8, 1), ["threads=8", "threads=1"]),
        ("threads,n,ms\n" + blocks(8, 1, ditto=True), ["threads=8", "threads=1"]),
        (",a,b\nn,ms,ms\n10,1.5,100\n20,6,400\n40,24,1600\n", ["a (ms)", "b (ms)"]),
        ("n,ms,ms\n10,1.5,100\n20,6,400\n40,24,1600\n", ["ms (column 2)", "ms (column 3)"]),
    ],
)
def test_two_series_stay_apart(read, text, names):
    assert read(text) == dict(zip(names, [PAIRS, SLOW], strict=True))


def test_a_setting_with_few_sizes_is_not_merged(read):
    found = read("threads,n,ms\n" + blocks(8, 1).removesuffix("1,40,1600\n"))
    assert found == {"threads=8": PAIRS, "threads=1": SLOW[:2]}


def test_a_setting_whose_series_share_no_size(read):
    rows = [f"{1 if n < 4 else 8},{n},{n}\n" for n in range(1, 7)]
    found = read("threads,n,seconds\n" + "".join(rows))
    assert found == {"threads=1": [(1, 1), (2, 2), (3, 3)], "threads=8": [(4, 4), (5, 5), (6, 6)]}


def test_labelled_series_in_any_order_and_at_any_sizes(read):
    chance = random.Random(0)
    for _ in range(50):
        series = {
            name: [(n, chance.randint(1, 999)) for n in chance.sample(range(10, 20), 4)]
            for name in chance.sample(["heap", "merge", "quick", "mean"], chance.randint(2, 3))
        }
        rows = [f"{n},{t},{name}\n" for name, pairs in series.items() for n, t in pairs]
        chance.shuffle(rows)
        found = read("n,seconds,sort\n" + "".join(rows))
        assert {k: set(v) for k, v in found.items()} == {k: set(v) for k, v in series.items()}


def test_what_is_left_out_or_assumed_is_noted(tmp_path):
    (path := tmp_path / "t.csv").write_text("n,time,swaps\n1,2,5\n2,,6\n3,4,7\n4,5,9\nSum,11,27\n")
    notes = " ".join(growth.read_timings(path)[""].notes)
    assert all(part in notes for part in ("line 6", "'swaps'", "as seconds", "no time on line 3"))


def test_a_spreadsheet(tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(path := tmp_path / "times.xlsx") as book:
        book.add_worksheet("old").write_row(0, 0, [1, 2])
        sheet = book.add_worksheet("new")
        for i, row in enumerate([("n", "seconds"), *PAIRS]):
            sheet.write_row(i, 0, row)
    [timings] = growth.read_timings(path, sheet="new").values()
    assert list(zip(timings.sizes, timings.seconds, strict=True)) == PAIRS


@pytest.mark.parametrize("form", ["csv", "json"])
@pytest.mark.parametrize("kinds", [("", "_mean", "_stddev", "_max"), ("_mean", "_median", "_cv")])
def test_google_benchmark(read, tmp_path, form, kinds):
    header = "name,iterations,real_time,cpu_time,time_unit,error_occurred"
    wanted = "" if "" in kinds else "_median"
    rows = [
        (f"BM_a/{n}/threads:{k}{kind}", 10**6 // n, 1000 * t if kind == wanted else 7, 9, "ms", "")
        for k in (1, 2, 4)
        for n, t in PAIRS
        for kind in kinds
    ]
    rows += [("BM_a/80/threads:1", "", "", "", "", "true"), ("BM_a_BigO", "", 1, 1, "N", "")]
    rows.append(("BM_plain", 5, 1, 1, "ns", ""))
    if form == "csv":
        text = "\n".join(["Running ./a", header, *(",".join(map(str, row)) for row in rows)])
    else:
        runs = [dict(zip(header.split(","), row, strict=True)) for row in rows]
        text = json.dumps({"context": {}, "benchmarks": runs})
    assert read(text) == {f"BM_a threads={k}": PAIRS for k in (1, 2, 4)}
    assert read(text, time="cpu_time")["BM_a threads=2"][0] == (10, 0.009)
    first, second, _ = growth.read_timings(tmp_path / "times").values()
    assert (first.is_short, second.is_short) == (True, False) and "BM_plain" in first.notes[0]


def test_hyperfine(read):
    results = [
        {"command": f"{name} {n}", "mean": 9, "median": t, "parameters": {"size": str(n)}}
        for n, t in PAIRS
        for name in ("a -k 10", "b")
    ]
    assert read(json.dumps({"results": results})) == {"a -k 10 {size}": PAIRS, "b {size}": PAIRS}


def test_pytest_benchmark(read):
    runs = [
        {"name": f"test_a[{k}-{n}]", "params": {"kind": k, "rows": n}, "stats": {"median": t}}
        for n, t in PAIRS
        for k in ("x", "y")
    ]
    runs.append({"name": "test_b", "params": None, "stats": {"median": 1}})
    assert read(json.dumps({"benchmarks": runs})) == {
        "test_a kind=x": PAIRS,
        "test_a kind=y": PAIRS,
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no timings"),
        ("n,seconds\n1,2\n2,fast\n3,4\n", "line 3"),
        ("n,seconds\n1,2\n2,-1\n", "line 3: .* negative"),
        ("a,b,seconds\n1,2,3\n", "--size-column"),
        ("1,2,3\n4,5,6\n", "--time-column"),
        (" ,note\n101\n2,0,63\n160,1\n2,0,63\n", "--size-column"),
        ("n,time,unit\n1,2,ms\n2,3,cycles\n", "line 3: 'cycles' is no unit"),
        ("n,time\n1,2 ms\n2,3 s\n3,4\n", "line 4: this time has no unit"),
        ("n,ops/s\n1,2\n2,3\n", "no column of times"),
        ("name,iterations,ns\na,900,1\nb,300,3\nc,100,9\n", "--size-column"),
        ("sort,n,ms\n" + blocks("a", "b").replace("b", "", 1), "line 5: the label .* is blank"),
        ("sort,n,ms\n" + blocks("", "b"), "line 2: the label .* is blank"),
        ("sort,n,ms\n" + blocks("", ""), "several series"),
        ("n,ms\n1,1\n2,2\n3,3\nbubble\n4,16\n", "line 5: 'bubble' is no size"),
        ('{"results": [', "not valid JSON"),
        ('{"other": 1}', "not from pytest-benchmark or hyperfine"),
        ('{"results": [{"command": "a", "mean": 1}]}', "as a parameter"),
    ],
)
def test_bad_files(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)
