"""Which column of a table holds the amounts, and whether they are all in one currency."""

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from itertools import pairwise
from unicodedata import normalize

from tremaux.errors import InputError
from tremaux.support.phrases import some
from tremaux.tables import Table
from tremaux.tables.layout import SAMPLE
from tremaux.tables.numerals import is_currency, numeral

AMOUNTS = ("amount", "value", "total", "sum", "betrag", "montant", "importe", "importo", "bedrag")
_OWED = {"amt", "due", "outstanding", "open", "unpaid", "owed", "owing", "remaining", "offen"}
_AMOUNT_WORDS = {*AMOUNTS, *_OWED, "gross", "net", "brutto", "netto", "summe", "umsatz"}
_BALANCE_WORDS = {"balance", "saldo", "solde"}
_OTHER_WORDS = {"date", "day", "days", "id", "no", "number", "qty", "quantity", "items", "weight"}
_PART_WORDS = {"tax", "vat", "gst", "mwst", "discount", "fee", "paid"}
_DEBITS = {"debit", "debits", "dr", "withdrawal", "withdrawals", "out", "soll", "débit", "debe"}
_CREDITS = {"credit", "credits", "cr", "deposit", "deposits", "in", "haben", "crédit", "haber"}
_CURRENCY_WORDS = {"currency", "ccy", "curr", "cur", "währung", "devise", "moneda", "valuta"}


def words(name: str) -> set[str]:
    """
    >>> sorted(words("AmountDue (EUR)"))
    ['amount', 'due', 'eur']
    """
    return set(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def amount_columns(table: Table, notes: list[str]) -> tuple[int, ...]:
    """The column of amounts; or two, the credits and the debits."""
    numeric = table.numeric_columns()
    pair = _credits_and_debits(table, numeric)
    named = [i for i in numeric if i not in pair and _names_amounts(table.name(i))]
    # A column called Amount that is full of mistakes must not give way to the invoice numbers.
    named += [
        i for i, name in enumerate(table.names) if name.lower() in AMOUNTS[:2] and i not in numeric
    ][: not named]
    if pair and not named:
        return pair
    if named:
        balances = [i for i in numeric if words(table.name(i)) & _BALANCE_WORDS and i not in named]
        named += [i for i in balances if not _is_running(table, i, named[0])]
    if len(named) > 1 and len({tuple(table.texts(i)) for i in named}) > 1:
        raise InputError(
            f"{table.source} has several columns of amounts: {table.listing(sorted(named))}. "
            "Choose one with --column"
        )
    if named:
        if len(numeric) > 1:
            notes.append(f"the amounts are from column {table.listing(named[:1])}")
        return (named[0],)
    if len(numeric) == 1 or table.width == 1:
        return (numeric[0] if numeric else 0,)
    if not numeric:
        raise InputError(f"{table.source} has no column of numbers")
    raise InputError(
        f"{table.source} has several columns of numbers: {table.listing(numeric)}. "
        "Choose one with --column"
    )


def _names_amounts(name: str) -> bool:
    """True of `Amount Due` and `Total incl. VAT`, but not of `Days Due` or `VAT Amount`."""
    found = words(name)
    is_part = found & _PART_WORDS and not found & {"incl", "inc", "inkl", "excl", "ex", "with"}
    return bool(found & _AMOUNT_WORDS) and not (found & _OTHER_WORDS or is_part)


def _credits_and_debits(table: Table, numeric: list[int]) -> tuple[int, ...]:
    """Two columns such as `Paid in` and `Paid out`, or nothing. One of them may be empty."""
    found = [
        [
            i
            for i, name in enumerate(table.names)
            if {word for word in words(name) if not is_currency(word)}
            - {"amount", "amt", "paid", "money"}
            in [{word} for word in side]
        ]
        for side in (_CREDITS, _DEBITS)
    ]
    pair = tuple(i for side in found for i in side)
    return pair if list(map(len, found)) == [1, 1] and set(pair) & set(numeric) else ()


def _is_running(table: Table, balance: int, amount: int) -> bool:
    """Whether `balance` moves by each row's amount, as on a bank statement in either order."""
    with suppress(InputError):
        top = table.head(SAMPLE).having(balance).having(amount).unmarked(balance).unmarked(amount)
        rows = zip(top.numbers(balance), top.numbers(amount), strict=True)
        steps = [
            bool({abs(after - before), abs(after + before)} & {abs(earlier), abs(later)})
            and abs(after) != abs(later)
            for (before, earlier), (after, later) in pairwise(rows)
        ]
        return 2 * sum(steps) > len(steps)
    return False


def check_currency(
    table: Table, amount: int, others: list[int], groups: Sequence[Hashable] | None
) -> None:
    """Refuse amounts that one of the `others` columns gives different currencies, in one group."""
    if any(map(is_currency, re.findall(r"\b[A-Z]{3}\b|[^\w\s]", table.name(amount)))):
        return  # the header says that they have been converted
    for column in others:
        seen = set(table.head(SAMPLE).texts(column)) - {""}
        is_named = words(table.name(column)) & _CURRENCY_WORDS and not any(map(numeral, seen))
        if not (is_named or (seen and all(map(is_currency, seen)))):
            continue
        written = table.texts(column)
        plain = {text: normalize("NFKC", text).upper().rstrip(".") for text in set(written)}
        texts = [plain[text] for text in written]
        pairs = set(zip(groups or [None] * len(texts), texts, strict=True))
        if len(pairs) > len({group for group, _ in pairs}):
            found = some([text or "none" for text in dict.fromkeys(texts)], 5)
            name = table.listing([column])
            raise InputError(
                f"{table.source}: column {name} has several currencies: {found}. Keep each match "
                f"within one with --by {name}, or if the amounts are converted, add --ignore {name}"
            )
