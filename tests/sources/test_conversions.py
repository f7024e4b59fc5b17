"""A cell depends on its text, its page, the wrapper and the config, and on nothing else that was read."""

import os
import random
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal

import pytest

from sources.problems import ShapeChanged
from sources.schema import Seed
from sources.tables.columns import Column
from sources.tables.flattening import Visit, flatten
from sources.tables.layout import Layout
from tests.sources.project import DETAIL_WRAPPER, detail
from tests.sources.test_tables import reviews

RUNS = int(os.environ.get("SKIPTO_CONVERSIONS", "400"))
NUMBERS = ["1.234", "1,234", "15.000", "4.5", "4,5", "12", "-0", "1.234,5", "1,234,567", "١٢", "x", "", None]
DATES = ["03/04/2026", "04/25/2026", "25/04/2026", "5 listopada 2026", "1 maja 2026", "1/2/2569", "x", None]
TEXTS = {
    "integer": NUMBERS,
    "decimal": [*NUMBERS, "9007199254740993"],
    "money": [form.format(each) for form in ("${}", "{} €", "Rp {}", "KWD {}", "{}") for each in NUMBERS[:6]],
    "date": DATES,
    "timestamp": [*DATES, *(f"{each} 10:00 +0200" for each in DATES)],
}


def cells(layout, visits):
    """Each page's rows, and its problems."""
    problems = []
    rows = flatten(layout, visits, problems.append)["g_rows"].to_pylist()
    return {
        visit.url: (
            [row for row in rows if row["_url"] == visit.url],
            [each for each in problems if each.url == visit.url],
        )
        for visit in visits
    }


@pytest.mark.parametrize("kind", TEXTS)
def test_a_page_gives_the_same_cells_and_problems_alone_and_among_any_others(kind):
    chance, converted = random.Random(kind), 0
    for _ in range(RUNS // len(TEXTS)):
        stored = chance.choice([None, None, "und", "en", "de", "en_001"])
        column = Column("x", kind, stored, chance.choice([None, None, None, "en_US", "de_DE", "ja_JP"]))
        layout = Layout("g", (), (Layout("g_rows", (column,), key="rows"),))
        visits = [
            Visit(
                {"rows": [{"x": text} for text in chance.choices(TEXTS[kind], k=chance.randrange(4))]},
                *(name, name, name, "", 0),
                language=chance.choice([None, None, "en", "de", "en_GB", "th"]),
            )
            for name in "abcde"
        ]
        together = cells(layout, visits)
        for some in (*([each] for each in visits), chance.sample(visits, 3)):
            assert cells(layout, some) == {each.url: together[each.url] for each in some}
        for rows, problems in together.values():
            assert len(problems) == sum(row["x"] is None and bool(row["x_text"]) for row in rows)
            converted += sum(row["x"] is not None for row in rows)
    assert converted > RUNS // len(TEXTS)


def test_a_date_is_not_settled_by_the_other_pages_of_a_query(project):
    project.write("detail.yaml", DETAIL_WRAPPER.replace("money", "date"))
    for name, day in {"a": "03/04/2026", "b": "04/25/2026", "c": "25/04/2026"}.items():
        project.write(f"{name}.html", detail(name, day))
    project.write("sources.yaml", "sources: {review: {wrapper: detail.yaml, pages: '{p}.html'}}")
    for names in ("ab", "ac", "abc"):
        answer = project.read("review", [Seed.binding({"p": name}) for name in names])
        assert answer.column("review", "cost") == [None] + [date(2026, 4, 25)] * (len(names) - 1)
        (problem,) = answer.reader.problems
        assert "`locale:`" in problem.message


def grounds(project, capacities, root="<html>", keys=""):
    rows = "".join(
        f"<tr><td>Ground {'ABCDEF'[n]}</td><td>{each}</td></tr>" for n, each in enumerate(capacities)
    )
    project.write("a.html", f"{root}<h1>Grounds</h1><table>{rows}</table></html>")
    labels = ", ".join(f"{{name: Ground {'AB'[n]}, seats: '{capacities[n]}'}}" for n in range(2))
    more = ", ..." * (len(capacities) > 2)
    project.write("examples.yaml", f"- {{page: a.html, data: {{rows: [{labels}{more}]}}}}")
    project.write("sources.yaml", f"sources: {{g: {{examples: examples.yaml, pages: a.html, {keys}}}}}")
    answer = project.read("g")
    return list(map(repr, answer.column("g_rows", "seats"))), answer.kinds


def test_thousands_are_integers_on_an_english_page(project):
    assert grounds(project, ["37,090", "4,033"], '<html lang="en">') == (["37090", "4033"], [])


def test_a_locale_that_is_given_later_makes_integers_or_fractions_without_relearning(project):
    texts = ["37,090", "4,033"]
    assert grounds(project, texts) == (list(map(repr, texts)), ["locale"])
    learned = (wrapper := next(project.folder.glob("*wrapper.yaml"))).read_bytes()
    assert grounds(project, texts, keys="locale: en_US") == (["37090", "4033"], [])
    assert grounds(project, texts, keys="locale: de_DE") == (["37.09", "4.033"], [])
    assert wrapper.read_bytes() == learned


def test_a_stray_word_at_learning_is_a_problem_in_a_column_of_numbers(project):
    assert grounds(project, ["370", "41", "Closed", "5"]) == (["370", "41", "None", "5"], ["conversion"])


def test_a_stored_unsettled_decimal_stays_what_it_was(project):
    stored = "type: decimal, locale: und"
    assert reviews(project, ["37,090"], "", stored).column("review", "cost") == ["37,090"]
    assert repr(reviews(project, ["37,090"], "locale: en_US", stored).column("review", "cost")) == "[37090.0]"


def test_another_type_keeps_the_spelling_that_the_wrapper_proved(project):
    answer = reviews(project, ["03/04/2026 10:00"], "types: {cost: timestamp}", "type: date, locale: en_001")
    assert answer.column("review", "cost") == [datetime(2026, 4, 3, 10)]


def test_a_number_that_a_double_would_round_is_a_problem(project):
    answer = reviews(project, ["9007199254740993", "1.5"], typed="type: decimal")
    assert (answer.column("review", "cost"), answer.kinds) == ([None, 1.5], ["conversion"])


def test_live_and_saved_pages_are_read_in_their_own_language(project, site):
    page = detail("Yala", "1.299 €").replace("<html>", '<html lang="de">')
    site.routes = {"/": page}
    project.write("a.html", page)
    project.write("sources.yaml", f"sources: {{r: {{wrapper: detail.yaml, pages: [a.html, '{site.url}/']}}}}")
    assert project.read("r").column("r", "cost") == [1299, 1299]


def endpoint(project, site, pages, keys=""):
    site.routes = {f"/{number}": page for number, page in enumerate(pages)}
    addresses = [f"{site.url}{path}" for path in site.routes]
    project.write("sources.yaml", f"sources: {{api: {{pages: {addresses}, {keys}}}}}")
    with suppress(ShapeChanged):
        project.read("api")
    return project.read("api").column("api_items", "n")


def test_an_endpoints_long_integer_stays_exact_when_a_later_page_has_a_fraction(project, site):
    pages = ['[{"n": 9007199254740993}]', '[{"n": 15e-1}, {"n": null}]']
    assert endpoint(project, site, pages) == [9007199254740993, Decimal("1.5"), None]


def test_a_locale_bears_on_an_endpoints_strings_and_not_on_its_numbers(project, site):
    pages = ['[{"n": 1.234}, {"n": "1.234"}]']
    assert endpoint(project, site, pages, "locale: de_DE, types: {n: money}") == [Decimal("1.234"), 1234]


def test_an_endpoint_is_utf_8_whatever_its_strings_say(project, site):
    value = "<meta charset=iso-8859-1>Café"
    project.write("a.json", f'[{{"n": "{value}"}}]')
    project.write("sources.yaml", "sources: {api: {pages: a.json}}")
    assert project.read("api").column("api_items", "n") == [value]
