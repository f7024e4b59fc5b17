import re
import subprocess
import sys
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from babel.dates import format_date
from babel.numbers import format_currency, format_decimal
from hypothesis import given, settings
from hypothesis import strategies as st

from wrappers.errors import SkiptoError
from wrappers.values.conversion import UNSETTLED, check_locale, convert_column, infer_locale, infer_type

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["1", "-20", "0"], "integer"),
        (["1,234,567", "1,234"], "integer"),
        (["12", "n/a", ""], "integer"),
        (["4.50", "3"], "decimal"),
        (["4.0", "3.0"], "decimal"),
        (["1,234", "12"], "decimal"),
        (["$18", "$1,299.50", "-$5"], "money"),
        (["12,50 €", "EUR 3"], "money"),
        (["2026-03-04", "March 5, 2026"], "date"),
        (["03/04/2026"], "date"),
        (["3. März 2026"], "date"),
        (["https://a.example/x"], "url"),
        ([], "text"),
        (["-"], "text"),
        (["12", "twelve"], "text"),
        (["01234", "90210"], "text"),
        (["9780505528490", "9780316035439"], "text"),
        (["+15550100199", "+442079460000"], "text"),
        (["1" * 25, "2"], "text"),
        (["508-1570"], "text"),
        (["1,5", "1.5"], "text"),
        (["13/04/2026", "04/13/2026"], "text"),
        (["1,2,3"], "text"),
        (["10.0.0.1"], "text"),
        (["1e5", "NaN", "1_000"], "text"),
        (["12:30"], "text"),
        (["50%"], "text"),
        (["$5M"], "text"),
        (["$10-$20"], "text"),
        (["$$"], "text"),
        (["2 CUP"], "text"),
        (["June 2010"], "text"),
        (["3/4/26"], "text"),
        (["2026-02-30"], "text"),
        (["2026-03-04T10:00:00Z"], "text"),
        (["12 Main 2000"], "text"),
        (["Before March 5, 2026"], "text"),
    ],
)
def test_a_column_has_a_type_only_if_every_text_has_it(texts, expected):
    assert infer_type("x", texts) == expected


@pytest.mark.parametrize(
    "name", ["zip", "ZIP Code", "area_code", "isbn_13", "isbn13", "productId", "telephone", "case_no", "id"]
)
def test_a_telling_name_keeps_digits_as_text(name):
    assert infer_type(name, ["602", "85258"]) == "text"


@pytest.mark.parametrize("name", ["paid", "width", "number_of_pages", "zip_count", "hotel", "piano"])
def test_a_name_that_only_contains_such_a_word_does_not(name):
    assert infer_type(name, ["602", "85258"]) == "integer"


def test_links_are_urls_unless_they_are_all_of_another_scheme():
    assert infer_type("id", ["/a/1", "2.html", "javascript:void(0)"], link=True) == "url"
    assert infer_type("email", ["mailto:a@b.example"], link=True) == "text"


@pytest.mark.parametrize(
    ("text", "amount", "currency"),
    [
        ("$18", "18", "$"),
        ("$0.125", "0.125", "$"),
        ("-$5", "-5", "$"),
        ("$−5.10", "-5.10", "$"),
        ("$.99", "0.99", "$"),
        ("$1,299", "1299", "$"),
        ("$5 CAD", "5", "CAD"),
        ("1.234,50 €", "1234.50", "EUR"),
        ("1\u202f234,50\xa0€", "1234.50", "EUR"),
        ("CHF 1'200.–", "1200", "CHF"),
        ("Rs. 1,23,456", "123456", "Rs"),
        ("1,200円", "1200", "JPY"),
        ("R$ 9,90", "9.90", "BRL"),
        ("18", "18", None),
    ],
)
def test_money_is_exact_and_keeps_its_currency(text, amount, currency):
    converted = convert_column("money", [text], None)
    assert (converted.values, converted.currencies) == ([Decimal(amount)], [currency])


@pytest.mark.parametrize("text", ["€5 USD", "--$5", "-$-5", "($5)", "$5 off", "1,299 €", "$1.299", "$1,23,4"])
def test_doubtful_money_does_not_convert(text):
    converted = convert_column("money", [text], None)
    assert (converted.values, converted.currencies, converted.failed) == ([None], [None], (0,))


@pytest.mark.parametrize(
    ("locale", "code"), [("en_US", "USD"), ("en-CA", "CAD"), ("en_GB", "$"), ("en", "$")]
)
def test_only_the_locales_own_country_says_which_dollar(locale, code):
    assert convert_column("money", ["$5"], locale).currencies == [code]


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-04",
        "2026/3/4",
        "2026年3月4日",
        "Mar. 4, 2026",
        "Wednesday, March 4th, 2026",
        "4th of March 2026",
        "04-MAR-2026",
        "4 de marzo de 2026",
        "mercredi 4 mars 2026",
        "2026-03-04T23:00:00-08:00",
    ],
)
def test_a_date_that_reads_one_way_needs_no_locale(text):
    assert convert_column("date", [text], None).values == [date(2026, 3, 4)]


@pytest.mark.parametrize(
    ("type", "text", "locale", "value"),
    [
        ("decimal", "1.234", "en_US", Decimal("1.234")),
        ("decimal", "1.234", "de_DE", Decimal(1234)),
        ("integer", "1,234", "en_US", 1234),
        ("date", "03/04/2026", "en_US", date(2026, 3, 4)),
        ("date", "03/04/2026", "fr_FR", date(2026, 4, 3)),
        ("date", "5 listopada 2026", "pl_PL", date(2026, 11, 5)),
        ("date", "5 listopada 2026", "hr_HR", date(2026, 10, 5)),
    ],
)
def test_a_text_that_reads_two_ways_waits_for_a_locale(type, text, locale, value):
    assert infer_locale(type, [text]) == UNSETTLED
    unsettled = convert_column(type, [text], None)
    assert (unsettled.values, unsettled.failed) == ([None], (0,))
    assert text in unsettled.hint
    assert "locale:" in unsettled.hint
    assert convert_column(type, [text], locale).values == [value]


@pytest.mark.parametrize(
    ("type", "telling", "text", "value"),
    [
        ("decimal", "2,5", "1.234", Decimal(1234)),
        ("decimal", "2.5", "1.234", Decimal("1.234")),
        ("money", "9,90 €", "1.299 €", Decimal(1299)),
        ("date", "25/12/2026", "03/04/2026", date(2026, 4, 3)),
        ("date", "12/25/2026", "03/04/2026", date(2026, 3, 4)),
        ("date", "1 października 2026", "5 listopada 2026", date(2026, 11, 5)),
    ],
)
def test_other_texts_settle_it_now_and_for_later(type, telling, text, value):
    assert convert_column(type, [text, telling], None).values[0] == value
    assert convert_column(type, [text], infer_locale(type, [text, telling])).values == [value]


def test_texts_that_contradict_each_other_settle_nothing():
    converted = convert_column("decimal", ["1,5", "2.5", "1.234"], None)
    assert converted.values == [Decimal("1.5"), Decimal("2.5"), None]
    assert converted.hint


def test_a_locale_that_puts_the_year_first_does_not_settle_day_and_month():
    assert convert_column("date", ["03/04/2026", "25/04/2026"], "ja_JP").values == [None, date(2026, 4, 25)]


def test_what_will_not_convert_is_listed_and_what_is_absent_is_not():
    texts = ["7", None, "", "many", "4.5", "007", "9" * 19, "1,5", "7", "many"]
    converted = convert_column("integer", texts, "en_US")
    assert converted.values == [7, None, None, None, None, None, None, None, 7, None]
    assert converted.failed == (3, 4, 5, 6, 7, 9)
    assert converted.hint is None


def test_an_unknown_locale_is_named():
    with pytest.raises(SkiptoError, match=r"'english'.*en_US"):
        check_locale("english")


LOCALES = st.sampled_from(["en_US", "en_GB", "de_DE", "fr_FR", "es_ES", "pt_BR", "en_IN", "pl_PL"])


@quick
@given(st.decimals(-(10**9), 10**9, places=3), LOCALES)
def test_a_number_reads_back_in_its_locale_and_is_never_wrong_without(number, locale):
    text = format_decimal(number, locale=locale)
    assert convert_column("decimal", [text], locale).values == [number]
    assert convert_column("decimal", [text], None).values in ([number], [None])


@quick
@given(st.decimals(0, 10**7, places=2), LOCALES, st.sampled_from(["EUR", "BRL", "CHF"]))
def test_money_reads_back(amount, locale, code):
    converted = convert_column("money", [format_currency(amount, code, locale=locale)], None)
    assert (converted.values, converted.currencies) == ([amount], [code])


@quick
@given(st.dates(date(1900, 1, 1), date(2100, 1, 1)), LOCALES, st.sampled_from(["medium", "long", "full"]))
def test_a_date_reads_back_in_its_locale_and_is_never_wrong_without(day, locale, form):
    text = format_date(day, form, locale=locale)
    assert convert_column("date", [text], locale).values == [day]
    assert convert_column("date", [text], None).values in ([day], [None])


@quick
@given(st.lists(st.text("0123456789.,-/ $€", max_size=11), min_size=1, max_size=3))
def test_the_texts_that_a_type_was_inferred_from_convert_to_it(texts):
    type = infer_type("x", texts)
    locale = infer_locale(type, texts)
    failed = convert_column(type, texts, locale).failed
    assert locale == UNSETTLED or all(texts[index].strip() in ("-", "--") for index in failed)


def test_common_spellings_do_not_import_babel():
    code = """
import sys
from wrappers.values.conversion import *
for texts in (["$1,299.50"], ["12/25/2026"], ["May 3, 2026"], ["2,5"], ["4000 Colfax"]):
    type = infer_type("x", texts)
    convert_column(type, texts, infer_locale(type, texts))
sys.exit("babel" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_documented_spellings_have_the_documented_types():
    doc = (Path(__file__).parents[2] / "docs/types.md").read_text("utf-8")
    rows = re.findall(r"^\| `(\w+)` \|(.*)\|(.*)\|$", doc, re.MULTILINE)
    assert len(rows) == 5
    for type, read, left in rows:
        for cell, expected in ((read.partition(", and ")[0], type), (left, "text")):
            assert {infer_type("x", [text]) for text in re.findall("`(.+?)`", cell)} == {expected}
