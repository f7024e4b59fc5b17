"""Labels are values as a person sees them; what cannot be a label gets a message with the cure."""

import pytest

from skipto import SkiptoError, learn
from wrappers.example import Example
from wrappers.learner import learn_wrapper


def read_back(page, data, **options):
    return learn([(page, data)], **options).extract(page)


@pytest.mark.parametrize(
    ("page", "label", "value"),
    [
        ("<p>Fish\n  &amp;&nbsp;<b>ch</b>ips</p>", "Fish & chips", "Fish & chips"),
        ("<p>1 Main St<br>Rome</p><p>Tel", "1 Main St\nRome", "1 Main St Rome"),
        ("<p>Caf&eacute; Ol&#233;</p>", "Cafe\u0301 Olé", "Café Olé"),
        ("<h1 class=loud>Blue Grill</h1>", "BLUE GRILL", "Blue Grill"),
        ("<p>Net 12oz</p>", 12, "12"),
        ("<p>Koch&shy;buch</p>", "Kochbuch", "Kochbuch"),
        ("<p>Koch&shy;buch</p>", "Koch\u00adbuch", "Koch\u00adbuch"),
        ('<a href="/p?a=1&copy=2">x</a>', "https://shop.example/p?a=1&copy=2", "/p?a=1&copy=2"),
        (
            '<a href="../p/caf%C3%A9 1.html">x</a>',
            "https://shop.example/p/caf%C3%A9%201.html",
            "../p/caf%C3%A9 1.html",
        ),
        (r'<script>x = {"n": "Caf\u00e9 \"A\/B\""}</script>', 'Café "A/B"', 'Café "A/B"'),
    ],
)
def test_a_label_is_found_however_the_page_spells_it(page, label, value):
    assert read_back(page, {"field": label}) == {"field": value}


def test_links_are_absolute_when_the_pages_address_is_given():
    page = '<base href="/menu/"><a class="more" href="b.html">More</a>'
    wrapper = learn([(page, {"link": "b.html"})])
    assert wrapper.extract(page, url="https://shop.example/a") == {"link": "https://shop.example/menu/b.html"}


@pytest.mark.parametrize(("occurrence", "value"), [(1, "4"), (2, "9")])
def test_a_pin_chooses_the_occurrence(occurrence, value):
    page = "<p>Rooms: <b>{}</b></p><p>Beds: <b>{}</b></p>"
    wrapper = learn([(page.format(2, 2), {"n": {"_text": "2", "_occurrence": occurrence}})])
    assert wrapper.extract(page.format(4, 9)) == {"n": value}


def test_two_fields_with_one_value_go_to_the_captions_that_name_them():
    page = "<p>Rooms: <b>{}</b></p><p>Beds: <b>{}</b></p>"
    wrapper = learn([(page.format(2, 2), {"beds": "2", "rooms": "2"})])
    assert wrapper.extract(page.format(4, 9)) == {"beds": "9", "rooms": "4"}


def test_a_list_of_lists():
    page = "<table><tr><td>a1<td>b1<td>c1<tr><td>d2<td>e2<tr><td>f3<td>g3</table>"
    data = {"grid": [["a1", "b1", "c1"], ["d2", "e2"], "..."]}
    assert read_back(page, data) == {"grid": [["a1", "b1", "c1"], ["d2", "e2"], ["f3", "g3"]]}


def test_forgetting_the_dots_keeps_the_other_rows_and_warns():
    page = "<ul><li>Ash<li>Beech<li>Cedar<li>Date<li>Elm</ul>"
    with pytest.warns(
        UserWarning, match=r"has 2 rows, and the wrapper finds 5. If more follow, end with \.\.\."
    ):
        assert read_back(page, {"trees": ["Ash", "Beech"]}) == {
            "trees": ["Ash", "Beech", "Cedar", "Date", "Elm"]
        }


def test_a_users_wildcard_can_be_a_landmark():
    page = "<p>Ship it by {} to {} {} soon</p>"
    rows = [("UPS", "CA", "Fresno"), ("DHL", "NV", "Reno"), ("FEDEX", "Tex", "Waco")]
    pages = [
        page.replace(" to", " to" * n).replace("by", "by" + " AIR" * n).format(*row)
        for n, row in enumerate(rows)
    ]
    examples = [(text, {"city": row[2]}) for text, row in zip(pages, rows, strict=True)]
    wrapper = learn(examples, wildcards={"State": ["CA", "NV", "Tex", "ore"]})
    assert wrapper.extract("<p>By POST via Ohio and ore Salem soon</p>") == {"city": "Salem"}


def test_a_field_that_no_page_shows_is_null_and_doubted():
    learned = learn_wrapper([Example("<h1>Yala</h1>", {"name": "Yala", "award": None, "cards": []})])
    assert learned.wrapper.extract("<h1>Faro</h1>") == {"name": "Faro", "award": None, "cards": []}
    assert {report.name for report in learned.reports if report.doubts} >= {"award", "cards"}


PAGE = "<h1>Blue Grill</h1><p>Phone: <i>555-0100</i></p><ul><li>Visa<li>Amex</ul>"
OTHER = "<h1>Red Oven</h1><p>Phone: <i>555-0199</i></p><ul><li>Cash</ul>"


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        (
            [(PAGE, {"name": "Blue Gril"})],
            r'`name` on example 1: "Blue Gril" is not on .* nearest text is "Blue Grill"',
        ),
        ([(PAGE, {"cards": ["Visa", "Dinners"]})], r"`cards\[2\]` on example 1"),
        ([("<div id=app></div><script src=a.js></script>", {"name": "Yala"})], "built by JavaScript"),
        ([("<!-- Yala --><p>x", {"name": "Yala"})], "is not on the page"),
        ([(PAGE, {"name": "Blue Grill"}), (PAGE, {"name": "Visa"})], "contradict each other.*Keep one"),
        ([(PAGE, {"name": "Blue Grill"}), (PAGE, {"name": None})], "contradict each other"),
        ([(PAGE, {"cards": ["Visa"]}), (PAGE, {"cards": ["Visa", "Amex"]})], "contradict each other"),
        (
            [
                (PAGE, {"name": "Blue Grill", "tel": "555-0100"}),
                (OTHER, {"name": "555-0199", "tel": "Red Oven"}),
            ],
            "contradict each other.*Swap",
        ),
        ([(PAGE, {"cards": ["Visa", "Amex"]}), (OTHER, {"cards": "Cash"})], "is a list, but .* is one value"),
        ([(PAGE, {"cards": ["Visa", {"name": "Amex"}]})], "mixes records with plain values"),
        ([(PAGE, {"cards": ["Visa", {"_not": "Amex", "x": "y"}]})], r"must hold only `_not:`"),
        ([(PAGE, {"cards": ["Amex", "Visa"]})], "in the order"),
        ([(PAGE, {"place": {"name": "Blue Grill"}})], "record outside a list"),
        ([(PAGE, {"name": "Blue Grill"}), (OTHER, {"Name": "Red Oven"})], "also spelled"),
        ([(PAGE, {"_id": "Visa"})], "does not begin with _"),
        ([(PAGE, {"name": {"_text": "Visa", "_occurrence": 3}})], "from 1 to 1"),
        ([(PAGE, {"name": None})], "show no value"),
        ([(PAGE, ["Visa"])], "Give a list a name"),
        ([(PAGE.encode(), {"name": "Visa"})], "as a str"),
        ([PAGE], "list of pairs"),
        ([], "no examples"),
    ],
)
def test_bad_examples_name_the_cause_and_the_cure(examples, message):
    with pytest.raises(SkiptoError, match=message):
        learn(examples)


def test_one_row_and_dots_teach_the_list_even_if_no_more_follow_on_that_page():
    page = "<h1>{}</h1><p>Cost $17</p><p>Good, cheap food</p><h2>Where</h2><ul class=at>{}</ul><p>Open, daily"
    other = page.format("Faro", "<li>9 Ivy St, Reno</li><li>4 Elm St, Waco</li>")
    data = {"addresses": [{"street": "3 Oak St", "city": "Bell"}, "..."]}
    with pytest.warns(UserWarning, match="no more were found"):
        wrapper = learn([(page.format("Yala", "<li>3 Oak St, Bell</li>"), data)], [other])
    assert wrapper.extract(other) == {
        "addresses": [{"street": "9 Ivy St", "city": "Reno"}, {"street": "4 Elm St", "city": "Waco"}]
    }
