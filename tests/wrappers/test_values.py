import re
import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pytest
from babel.dates import format_date
from babel.numbers import format_currency, format_decimal, get_currency_precision, get_territory_currencies
from hypothesis import given, settings
from hypothesis import strategies as st

from wrappers.errors import SkiptoError
from wrappers.values.conversion import check_locale, convert_column
from wrappers.values.inference import infer_field, infer_locale, infer_type, settled_type
from wrappers.values.locales import UNSETTLED, page_language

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
    assert text in unsettled.hints[0]
    assert "locale:" in unsettled.hints[0]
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
    assert convert_column(type, [text], stored=infer_locale(type, [text, telling])).values == [value]


def test_texts_that_contradict_each_other_settle_nothing():
    converted = convert_column("decimal", ["1,5", "2.5", "1.234"], None)
    assert converted.values == [Decimal("1.5"), Decimal("2.5"), None]
    assert list(converted.hints) == [2]


def test_a_locale_that_puts_the_year_first_does_not_settle_day_and_month():
    assert convert_column("date", ["03/04/2026"], "ja_JP").values == [None]
    assert convert_column("date", ["03/04/2026"], "ja_JP", stored="en_001").values == [date(2026, 4, 3)]


def test_what_will_not_convert_is_listed_and_what_is_absent_is_not():
    texts = ["7", None, "", "many", "4.5", "007", "9" * 19, "1,5", "7", "many"]
    converted = convert_column("integer", texts, "en_US")
    assert converted.values == [7, None, None, None, None, None, None, None, 7, None]
    assert converted.failed == (3, 4, 5, 6, 7, 9)
    assert list(converted.hints) == [7]
    assert "not spelled so in en_US" in converted.hints[7]


def one(type, text, locale=None, stored=None, language=None):
    converted = convert_column(type, [text], locale, stored=stored, languages=[language])
    assert bool(converted.failed) == (converted.values == [None])
    return converted.values[0]


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("Rp 15.000", "15000"),
        ("CLP 15.990", "15990"),
        ("IDR 15,499", "15499"),
        ("15.000 ₫", "15000"),
        ("1.299,- €", "1299"),
        ("$3.459", "3.459"),
        ("KWD 1.250", "1.25"),
        ("1.299 €", None),
        ("€15.000", None),
        ("R$ 1.299", None),
        ("₺1.299", None),
        ("kr 1.299", None),
    ],
)
@pytest.mark.parametrize("settings", [{"stored": "en"}, {"locale": "en_US"}])
def test_the_spelling_of_dollars_is_not_forced_on_other_currencies(text, amount, settings):
    assert one("money", text, **settings) == (amount and Decimal(amount))


@pytest.mark.parametrize(
    ("type", "text", "locale", "stored", "language", "value"),
    [
        ("money", "$15.000", None, "en", None, None),
        ("money", "$ 1.299", None, "en", None, None),
        ("money", "$12.990", None, "en", "es_CL", None),
        ("money", "$12.990", None, "en", "es", None),
        ("money", "$12.990", None, "en", "es_419", None),
        ("money", "$12.990", None, None, "es_419", None),
        ("money", "$12.990", None, "en", "es_LA", None),
        ("money", "US$12.990", None, "en", "es", None),
        ("money", "£1.299", None, "en", "ru", None),
        ("money", "$12.990", "es_CL", "en", "es", "12990"),
        ("money", "$12.990", None, "en", "es_MX", "12.99"),
        ("money", "$12.99", None, "en", "es", "12.99"),
        ("money", "$1,299", None, "en", "es", "1299"),
        ("money", "$3.459", None, "en", "en_US", "3.459"),
        ("money", "1,799 €", None, "de", "es", "1.799"),
        ("money", "12,500 TND", None, "en", None, None),
        ("money", "JPY 151.235", None, "en", None, None),
        ("money", "JPY 151.235", "en_US", None, None, None),
        ("money", "JPY 151.235", "ja_JP", None, None, "151.235"),
        ("money", "1.299 JPY", "en_US", None, None, "1299"),
        ("money", "€1.799", "en_IE", None, None, "1.799"),
        ("money", "1,799 €", None, "de", None, "1.799"),
        ("money", "1,799 €", None, "en", "de", None),
        ("money", "CHF 1.250", "fr_CH", None, None, "1.25"),
        ("money", "1'250,50 CHF", "fr_CH", None, None, "1250.5"),
        ("money", "CHF 1,250", "de_CH", None, None, None),
        ("money", "S/.50", "es_PE", None, None, "50"),
        ("money", "\u200f1,000.34 ر.س.\u200f", None, None, None, "1000.34"),
        ("money", "1 299:- kr", None, None, None, "1299"),
        ("decimal", "1.234", None, "en", "de", None),
        ("decimal", "1,234", None, "en", "id", "1234"),
        ("decimal", "1.234", None, "de", "en", "1234"),
        ("decimal", "9,5", None, "en", "de", "9.5"),
        ("decimal", "9,5", None, "en", None, None),
        ("decimal", "1,234", None, None, "de", "1.234"),
        ("decimal", "1.234", None, None, "en", None),
        ("decimal", "1.234", None, None, "es", None),
        ("decimal", "1.234", None, None, "fr", None),
        ("decimal", "1.234", None, None, "zz", None),
        ("decimal", "1.234", "en_US", "de", "de", "1.234"),
        ("decimal", "1.234", None, "de_DE", "en", "1234"),
        ("decimal", "١٫٢٣٤", None, None, None, "1.234"),
        ("decimal", "–４．５", None, None, None, "-4.5"),
        ("integer", "\u200e-१\u200f२", None, None, None, "-12"),
        ("integer", "15.000", None, "en", None, None),
        ("integer", "12²", None, None, None, None),
        ("integer", "(5)", None, None, None, None),
        ("integer", "5-", None, None, None, None),
    ],
)
def test_a_number_is_read_by_its_config_wrapper_and_language(type, text, locale, stored, language, value):
    assert one(type, text, locale, stored, language) == (value and Decimal(value))


@pytest.mark.parametrize(
    ("text", "locale", "stored", "language", "day"),
    [
        ("25/12/2569", "th_TH", None, None, date(2026, 12, 25)),
        ("๒๙ ก.พ. ๒๕๖๗", None, None, "th", date(2024, 2, 29)),
        ("25 ธันวาคม พ.ศ. 2569", "th_TH", None, None, date(2026, 12, 25)),
        ("25/12/2026", "th_TH", None, None, date(2026, 12, 25)),
        ("25/12/2569", None, "en_001", None, None),
        ("2999-12-31", None, None, None, date(2999, 12, 31)),
        ("۱۴۰۵/۱۰/۰۴", "fa_IR", None, None, None),
        ("1448/06/15", None, None, "ar", None),
        ("04\u200f/03\u200f/2026", "ar_EG", None, None, date(2026, 3, 4)),
        ("03/04/2026", None, None, "en_GB", date(2026, 4, 3)),
        ("03/04/2026", None, None, "en_US", None),
        ("03/04/2026", None, "en_001", "en_US", date(2026, 4, 3)),
        ("03/04/2026", None, "en", "de", None),
        ("2026-03-04 10:00-12:00", None, None, None, date(2026, 3, 4)),
    ],
)
def test_a_date_is_read_in_its_own_calendar_and_order_or_not_at_all(text, locale, stored, language, day):
    assert one("date", text, locale, stored, language) == day


def test_a_page_in_another_spelling_needs_its_texts_and_its_language_to_overturn_the_wrapper():
    def page(language):
        return convert_column("money", ["9,90 €", "1.299 €"], stored="en", languages=[language]).values

    assert (page("de"), page(None)) == ([Decimal("9.9"), 1299], [None, None])


def test_one_currency_says_nothing_of_another():
    assert convert_column("money", ["$18.50", "1.299 €"]).values == [Decimal("18.5"), None]


@pytest.mark.parametrize(
    ("symbol", "locale", "language", "currency"),
    [
        ("£", None, None, "GBP"),
        ("£", "de_DE", None, "GBP"),
        ("£", "ar_EG", None, "EGP"),
        ("UK£", "ar_EG", None, "GBP"),
        ("£", "en_GI", None, "GIP"),
        ("£", None, "ar_EG", "£"),
        ("$", None, "en_US", "$"),
        ("lei", "ro_MD", None, "MDL"),
        ("R", "en_ZA", None, "ZAR"),
        ("R", None, None, None),
    ],
)
def test_a_symbol_is_read_in_its_country(symbol, locale, language, currency):
    assert convert_column("money", [f"{symbol}5"], locale, languages=[language]).currencies == [currency]


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2026-03-04T15:05", "2026-03-04 15:05"),
        ("2026-03-04T23:00:00.123456789-08:00", "2026-03-05 07:00:00.123456"),
        ("2026-03-04T10:00-05:00", "2026-03-04 15:00"),
        ("2026-03-04 10:00:00+02", "2026-03-04 08:00"),
        ("2026-03-04T10:00:00+01:00[Europe/Paris]", "2026-03-04 09:00"),
        ("Wed, 04 Mar 2026 15:05:07 GMT", "2026-03-04 15:05:07"),
        ("Wed Mar 04 15:05:07 +0530 2026", "2026-03-04 09:35:07"),
        ("Wed Mar 04 2026 15:05:07 GMT-0500 (Eastern Standard Time)", "2026-03-04 20:05:07"),
        ("March 4, 2026 at 12:05 a.m. EST", "2026-03-04 05:05"),
        ("March 4, 2026, 12\u202fPM", "2026-03-04 12:00"),
        ("3:05pm, 4 March 2026", "2026-03-04 15:05"),
        ("4. März 2026 um 15.05 Uhr", "2026-03-04 15:05"),
        ("4 mars 2026 à 15h05", "2026-03-04 15:05"),
        ("2026年3月4日 下午3:05", "2026-03-04 15:05"),
        ("2026-03-04", "2026-03-04 00:00"),
        ("2026-03-04 10:00-12:00", None),
        ("2026-03-04 10:00 - 12:00", None),
        ("2026-03-04 10:00 CST", None),
        ("2026-03-04 10:00 XYZ", None),
        ("2026-03-04 13:00 am", None),
        ("2026-03-04 25:00", None),
        ("2026-03-04T10:00+25:00", None),
        ("03/04/2026 10:00", None),
        ("10:00", None),
        ("1772636700", None),
    ],
)
def test_a_timestamp_is_in_utc_if_it_names_a_zone_and_as_written_if_not(text, moment):
    assert one("timestamp", text) == (moment and datetime.fromisoformat(moment))


@pytest.mark.parametrize(
    ("texts", "languages", "expected"),
    [
        (["37,090", "211"], ["en"], ("integer", "en")),
        (["37.090"], ["de"], ("integer", "de")),
        (["37,090"], ["de"], ("decimal", "de")),
        (["37,090", "4,5"], ["en"], ("decimal", "de")),
        (["37,090"], ["en", "de"], ("decimal", "und-en")),
        (["37.090"], ["en"], ("decimal", "und-de")),
        (["1", "2", "Closed", "3"], [], ("integer", None)),
        (["$5", "Free", "$6", "$7.50"], [], ("money", "en")),
        (["1", "2", "Closed"], [], ("text", None)),
        (["1", "2", "12b", "3"], [], ("text", None)),
        (["S", "M", "L", *map(str, range(30, 50))], [], ("text", None)),
        (["25/12/2569"], [], ("date", "und")),
        (["25/12/2569"], ["th"], ("date", "en_001")),
        (["1405/10/04"], ["fa"], ("text", None)),
    ],
)
def test_a_new_field_is_typed_by_its_texts_and_language_despite_a_stray_word(texts, languages, expected):
    assert infer_field("x", texts, languages) == expected


@pytest.mark.parametrize("old", [("decimal", "und"), ("decimal", "en"), ("text", None)])
def test_a_stored_type_stands(old):
    assert infer_field("x", ["37,090", "1", "2", "3"], ["en"], old=old) == old
    assert settled_type(*old, "en_US") == old[0]


@pytest.mark.parametrize(
    ("page", "language"),
    [
        ("<!doctype html><HTML class=a LANG=de-ch>", "de_CH"),
        ("<html xml:lang='zh-Hant-TW'>", "zh_TW"),
        ('<!--[if IE]><html lang="en"><![endif]--><html lang="fr">', "fr"),
        ('<html data-lang="de"><p lang="de">', None),
        ('<html lang="{{ lang }}">', None),
    ],
)
def test_a_pages_language_is_that_of_its_root(page, language):
    assert page_language(page) == language


@pytest.mark.parametrize(
    "locale",
    "ar_EG ar_KW cs_CZ da_DK de_AT de_CH es_CL es_MX fr_CA fr_TN hi_IN hu_HU id_ID ja_JP pt_BR tr_TR".split(),  # noqa: SIM905
)
def test_a_countrys_prices_read_back_there_and_are_never_wrong_on_its_pages(locale):
    (code,) = get_territory_currencies(locale[3:])
    amounts = [Decimal(each) for each in ("1299", "15000", "-1234567", "1.25")]
    for amount in (round(each, get_currency_precision(code)) for each in amounts):
        text = format_currency(amount, code, locale=locale)
        converted = convert_column("money", [text], locale)
        assert (converted.values, converted.currencies) == ([amount], [code])
        assert one("money", text, stored="en", language=locale) in (amount, None)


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
    failed = convert_column(type, texts, stored=locale).failed
    assert locale == UNSETTLED or all(texts[index].strip() in ("-", "--") for index in failed)


def test_common_spellings_do_not_import_babel():
    code = """
import sys
from wrappers.values.conversion import *
from wrappers.values.inference import *
for texts in (["$1,299.50", "$1,299", "£5"], ["12/25/2026"], ["May 3, 2026"], ["2,5"], ["4000 Colfax"]):
    type = infer_type("x", texts)
    convert_column(type, texts, stored=infer_locale(type, texts), languages=["en"])
sys.exit("babel" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_documented_timestamps_have_the_documented_values():
    doc = (Path(__file__).parents[2] / "docs/types.md").read_text("utf-8").partition("## Timestamps")[2]
    rows = re.findall(r"^\| (`.*`) \| (.*) \|$", doc.partition("\n## ")[0], re.MULTILINE)
    assert len(rows) == 5
    for texts, value in rows:
        moment = None if value.startswith("NULL") else datetime.fromisoformat(value[:16])
        assert {one("timestamp", text) for text in re.findall("`(.+?)`", texts)} == {moment}


def test_the_documented_spellings_have_the_documented_types():
    doc = (Path(__file__).parents[2] / "docs/types.md").read_text("utf-8")
    rows = re.findall(r"^\| `(\w+)` \|(.*)\|(.*)\|$", doc, re.MULTILINE)
    assert len(rows) == 5
    for type, read, left in rows:
        for cell, expected in ((read.partition(", and ")[0], type), (left, "text")):
            assert {infer_type("x", [text]) for text in re.findall("`(.+?)`", cell)} == {expected}
