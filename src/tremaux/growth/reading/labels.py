"""Which rows of a table belong to which series.

A size that is repeated counts by its median, so two series that pass for one would hide the slower.
Every column beside the sizes and times is therefore tried as a *label*, which names a row's series.
"""

import math
import re
import statistics
import unicodedata
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

from tremaux.errors import InputError
from tremaux.growth.reading.found import RATE, UNITS, Found, without_size, words_of
from tremaux.growth.timings import FEWEST_SIZES
from tremaux.tables import Table

FAR_APART, SLOW_SHARE = 3, 0.2
"""Repeats are two series if `SLOW_SHARE` of them are `FAR_APART` times above the median."""
DRIFT = 1.5
"""They may also be two if that gap widens steadily by this factor over the largest sizes."""
_REPEATS = re.compile(
    r"(run|trial|try|rep|repeat|repetition|attempt|seed)([\W_]*(no|id))?\W*", re.I
)
_TOTAL = re.compile(r"(.* )?(sub-?)?totals?( .*)?|sum|summe|gesamt|average|avg|mean", re.I)
_STATISTIC = re.compile(
    r"mean|median|average|avg|min|max|std|stdd?ev|sd|dev|err(or)?|variance|iqr|[pq][0-9]+"
    r"|user|sys(tem)?|cpu"
)
_AMOUNT = re.compile(
    r"mem(ory)?|rss|bytes|[kmg]i?b|alloc(ation)?s|comparisons|swaps|steps|nodes|calls|ops"
    r"|operations|iterations|loops|rounds|runs|samples|ratio|speedup"
)


def without_totals(table: Table, sized: int, timed: list[int], found: Found) -> Table:
    """Leave out the rows that sum up others. A series called "sum" stays: it has several sizes."""
    sizes, totals = table.texts(sized), set()
    for column in set(range(table.width)) - set(timed):
        texts = table.texts(column)
        if words := {text for text in set(texts) if _is_total(text)}:
            names = _labels(table, column, sized)
            groups = _sizes_by_label(_filled_down(names), sizes)
            totals |= {
                row.line
                for row, text, name in zip(table.rows, texts, names, strict=True)
                if text in words and len(groups.get(name, ())) < FEWEST_SIZES
            }
    for line in sorted(totals)[:20]:
        found.note(f"line {line} sums up others, and is left out")
    return replace(table, rows=[row for row in table.rows if row.line not in totals])


def _is_total(text: str) -> bool:
    return not text.isdigit() and _TOTAL.fullmatch(text[:80].rstrip(":")) is not None


def series_of_lines(
    table: Table, sized: int, timed: list[int], others: list[int], found: Found
) -> tuple[dict[int, str], list[int]]:
    """The name of each row's series, from the `others` that are labels; and the unused columns."""
    is_timed = list(map(any, zip(*map(table.texts, timed), strict=True)))
    _refuse_headings(table, sized, is_timed)
    numeric, parts, unused = table.numeric_columns(), [], []
    for column in others:
        if numbers_repeats(table, column) or not any(table.texts(column)):
            continue
        if column in numeric:
            names = _filled_down(table.texts(column)) if is_setting(table, column, sized) else None
            names = names and [f"{table.name(column) or column + 1}={name}" for name in names]
        else:
            names = _text_labels(table, column, sized, is_timed)
        if names:
            parts.append(names)
        elif len(set(_labels(table, column, sized))) > 1:
            unused.append(column)
    if unused:
        found.note(f"no use is made of column{'s' * (len(unused) > 1)} {table.listing(unused)}")
    return {row.line: " ".join(p[i] for p in parts) for i, row in enumerate(table.rows)}, unused


def doubt_about(table: Table, column: int, sized: int, may_be_times: bool) -> str | None:
    """How a column that was not used could hide a slower series, if it could."""
    if _is_by_product(table, column):
        return None
    name, labels = table.listing([column]), _labels(table, column, sized)
    groups = _sizes_by_label(labels, table.texts(sized))
    if "" not in groups and any(len(sizes) >= FEWEST_SIZES for sizes in groups.values()):
        return (
            f"column {name} may name several series. Give each three sizes, or remove the column."
        )
    if may_be_times:
        return f"column {name} may hold times too. Say which column to check with --time-column."
    return None


def numbers_repeats(table: Table, column: int) -> bool:
    """Whether it is a column such as `trial`, whose values stand for repeats of one measurement."""
    is_named = _REPEATS.fullmatch(table.name(column)) is not None
    return is_named and all(re.search("[0-9]", text) for text in set(table.texts(column)) - {""})


def is_setting(table: Table, column: int, sized: int) -> bool:
    """Whether it is a number, such as `threads`, for each value of which the sizes are measured."""
    groups = _sizes_by_label(_filled_down(table.texts(column)), table.texts(sized))
    counts = [len(sizes) for sizes in groups.values()]
    if len(groups) < 2 or "" in groups or min(counts) < 2 or max(counts) < FEWEST_SIZES:
        return False
    return _share_sizes(groups) or (_are_all_series(groups) and not _is_by_product(table, column))


def _is_by_product(table: Table, column: int) -> bool:
    """Whether its name, such as `stddev` or `swaps`, shows that it is no series and no label."""
    words = words_of(name := table.name(column))
    subject = [word for word in words if word == "min" or word not in (*UNITS, "time")]
    is_statistic = subject and all(map(_STATISTIC.fullmatch, subject))
    return bool(is_statistic or any(map(_AMOUNT.fullmatch, words)) or RATE.search(name))


def refuse_mixed_series(found: Found) -> None:
    """Raise if the repeats of the largest sizes are too far apart to be one series.

    Repeats that are nearer, but drift apart as the size grows, only raise a `doubt`.
    """
    for name, pairs in found.series.items():
        if len(dict(pairs)) == len(pairs):
            continue
        repeats: dict[float, list[float]] = {}
        for n, seconds in pairs:
            repeats.setdefault(n, []).append(seconds)
        repeated = sorted(n for n, times in repeats.items() if len(times) > 1)
        gaps, largest = [_gap(repeats[n]) for n in repeated[-4:]], repeated[-2:]
        if len(gaps) >= FEWEST_SIZES and gaps == sorted(gaps) and gaps[-1] > DRIFT * gaps[0]:
            found.doubt = "the repeats drift apart like two series. Label them, or add `trial`."
        if len(largest) == 2 and min(gaps[-2:]) > FAR_APART:
            times, where = repeats[largest[-1]], f", {name!r}" if name else ""
            raise InputError(
                f"{found.source}{where}: the times at size {largest[-1]:g} range from "
                f"{min(times):.3g} to {max(times):.3g} s, so they seem to be of several series. "
                "Name each row's series in a column, or number the repeats in a column `trial`"
            )


def _gap(times: list[float]) -> float:
    """How many times slower than the median the slowest `SLOW_SHARE` of some repeats are."""
    median = statistics.median_low(times)
    return sorted(times)[-math.ceil(SLOW_SHARE * len(times))] / median if median else 1


def _refuse_headings(table: Table, sized: int, is_timed: list[bool]) -> None:
    """A word in place of a size, between timings, may begin another series."""
    timed = [i for i, has_time in enumerate(is_timed) if has_time] or [0]
    for i in range(timed[0], timed[-1]):
        if not is_timed[i] and (cell := table.rows[i].cell(sized))[:1].isalpha():
            cause = (
                f"{cell!r} is no size. If it names a series, give the names a column of their own"
            )
            raise table.error(table.rows[i], cause)


def _text_labels(table: Table, column: int, sized: int, is_timed: list[bool]) -> list[str] | None:
    """Each row's label, or None if the column has only remarks.

    A label may be written only on the first row of its series, as a merged cell is saved.
    """
    names = _labels(table, column, sized)
    sizes = [
        n if has_time else "" for n, has_time in zip(table.texts(sized), is_timed, strict=True)
    ]
    blanks = [row for row, name, n in zip(table.rows, names, sizes, strict=True) if n and not name]
    groups = _sizes_by_label(filled := _filled_down(names), sizes)
    if len(groups) > 1 and _are_all_series(groups) and not (blanks and _is_ragged(names)):
        return filled
    written = _sizes_by_label(names, sizes)
    has_series = any(len(its) >= FEWEST_SIZES for name, its in written.items() if name)
    if not (_share_sizes(written) and has_series):
        return None
    if blanks:
        raise table.error(blanks[0], f"the label in column {table.listing([column])} is blank")
    return names


def _is_ragged(names: list[str]) -> bool:
    """Whether a label is repeated on the next row, so that a blank one need not mean "ditto"."""
    return any(name == above != "" for above, name in pairwise(names))


def _labels(table: Table, column: int, sized: int) -> list[str]:
    """The cells with plain spaces, and with `{n}` where they quote the row's size."""
    texts = table.texts(column)
    plain = {text: " ".join(unicodedata.normalize("NFC", text).split()) for text in set(texts)}
    if column == sized or not re.search("[0-9]", "".join(plain)):
        return [plain[text] for text in texts]
    return list(map(without_size, map(plain.__getitem__, texts), table.texts(sized)))


def _filled_down(names: list[str]) -> list[str]:
    above = ""
    return [above := name or above for name in names]


def _sizes_by_label(names: list[str], sizes: list[str]) -> dict[str, set[str]]:
    groups = defaultdict[str, set[str]](set)
    for name, n in zip(names, sizes, strict=True):
        if n:
            groups[name].add(n)
    return dict(groups)


def _share_sizes(groups: dict[str, set[str]]) -> bool:
    return sum(map(len, groups.values())) > len(set().union(*groups.values()))


def _are_all_series(groups: dict[str, set[str]]) -> bool:
    return "" not in groups and all(len(sizes) >= FEWEST_SIZES for sizes in groups.values())
