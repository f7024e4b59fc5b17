import json
from pathlib import Path

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sources.pages import read_file
from wrappers.labelling.structure.names import distinct, identifier
from wrappers.labelling.structure.survey import survey

CORPUS = Path(__file__).parents[4] / "shared/corpus"
MENU = "<ul>" + "".join(f'<li><a href="/{n}">Section {n}</a></li>' for n in range(6)) + "</ul>"
BIRDS = [("Wren", "12"), ("Grey Heron", "7"), ("Little Owl", "30"), ("Kestrel", "4")]
ROWS = "".join(f"<tr><td>{name}</td><td>{count}</td></tr>" for name, count in BIRDS)
HEADER = "<tr><th>Bird</th><th>Times Seen</th></tr>"


def each_bird(template):
    return "".join(template.format(name=name, count=count) for name, count in BIRDS)


@pytest.mark.parametrize(
    "table",
    [
        HEADER + ROWS,
        f"<thead><tr><td>Bird</td><td>Times seen:</td></tr></thead><tbody>{ROWS}</tbody>",
        "<tr><td><b>BIRD</b></td><td><strong>Times<br>seen</strong></td></tr>" + ROWS,
        "<tr><td>Bird<td>Times seen" + ROWS,
        '<tr><th colspan="2">Spring survey</th></tr>' + HEADER + ROWS,
        HEADER + "<tr><td></td><td>&nbsp;</td></tr>" + ROWS + '<tr><td colspan="2">4 birds</td></tr>',
        HEADER + ROWS + HEADER + "<tfoot><tr><td>Total</td><td>53</td></tr></tfoot>",
        HEADER + each_bird("<tr><th>{name}</th><td><span>{count}</span></td></tr>"),
        '<tr><th rowspan="2">Bird</th><th>Times</th></tr><tr><th>seen</th></tr>' + ROWS,
    ],
)
def test_a_header_row_names_the_columns_however_it_is_written(table):
    expected = {"rows": [{"bird": name, "times_seen": count} for name, count in BIRDS]}
    assert survey(f"<h1>Birds</h1><nav>{MENU}</nav><table>{table}</table>{MENU}") == expected


def test_spanning_and_empty_cells_leave_the_others_in_their_columns():
    page = """<table><caption>Sightings</caption><tr><th>Site<th>Bird<th>Count
        <tr><td rowspan=2>Marsh<td><a href="/wren">Wren</a><td>3
        <tr><td><a href="/owl">Owl</a><td>
        <tr><td colspan=2>Unknown<td>5</table>"""
    assert survey(page)["sightings"] == [
        {"site": "Marsh", "bird": "Wren", "bird_link": "/wren", "count": "3"},
        {"site": "Marsh", "bird": "Owl", "bird_link": "/owl", "count": None},
        {"site": "Unknown", "bird": None, "bird_link": None, "count": "5"},
    ]


def test_a_table_may_have_one_column():
    page = f"<table><tr><th>Bird</th></tr>{each_bird('<tr><td>{name}</td></tr>')}</table>"
    assert survey(page) == {"rows": [{"bird": name} for name, _ in BIRDS]}


def test_a_table_may_be_built_of_divs_with_roles():
    page = f"<table>{HEADER}{ROWS}</table>"
    for tag, role in {"table": "table", "tr": "row", "th": "columnheader", "td": "cell"}.items():
        page = page.replace(f"<{tag}>", f'<div role="{role}">').replace(f"</{tag}>", "</div>")
    assert survey(page) == {"rows": [{"bird": name, "times_seen": count} for name, count in BIRDS]}


def test_a_table_is_found_inside_one_that_lays_out_the_page():
    page = f"<table><tr><td>{MENU}</td><td><table>{HEADER}{ROWS}</table></td></tr></table>"
    assert [row["bird"] for row in survey(page)["rows"]] == [name for name, _ in BIRDS]


@pytest.mark.parametrize(
    "item",
    [
        "<div><h3>{name}</h3><p>Seen: {count}</p><button>Add</button></div>",
        "<div><h3>{name}</h3><b>Seen:</b> {count}</div>",
        '<li><span itemprop="title">{name}</span> <span class="col-2 bird__seen">{count}</span></li>',
        "<h2>{name}</h2><p>Seen: {count}</p>",
        '<b class="title">{name}</b> - <i class="seen">{count}</i><br>',
    ],
)
def test_repeated_records_get_fields_named_by_caption_or_markup(item):
    expected = {"items": [{"title": name, "seen": count} for name, count in BIRDS]}
    assert survey(f"<footer>{MENU}</footer><div>{each_bird(item)}</div>") == expected


def test_a_missing_part_is_null_and_a_part_that_repeats_is_an_inner_list():
    page = """<div class="bird"><h3>Wren</h3><p class="call">trill</p><a class="tag">small</a></div>
        <div class="bird new"><h3>Owl</h3><a class="tag">night</a><a class="tag">hunter</a></div>
        <div class="bird"><h3>Heron</h3><p class="call">croak</p></div>"""
    assert survey(page)["birds"] == [
        {"title": "Wren", "call": "trill", "tags": ["small"]},
        {"title": "Owl", "call": None, "tags": ["night", "hunter"]},
        {"title": "Heron", "call": "croak", "tags": []},
    ]


def test_running_text_with_inline_tags_is_one_value():
    page = "<ol><li>Sit <b>very</b> still.<li>Wait for dusk.<li>Write <i>it</i> down &amp; go.</ol>"
    assert survey(page) == {"items": ["Sit very still.", "Wait for dusk.", "Write it down & go."]}


@pytest.mark.parametrize(
    "facts",
    [
        "<dl><dt>Wing span</dt><dd>15 cm</dd><dt>Nest</dt><dd>dome</dd><dt>Eggs</dt><dd>6</dd></dl>",
        "<table><tr><th>Wing span<td>15 cm<tr><th>Nest<td>dome<tr><th>Eggs<td>6</table>",
        "<ul><li><b>Wing span</b>: 15 cm<li><b>Nest</b>: dome<li><b>Eggs</b>: 6</ul>",
        "<p>Wing span: 15 cm<br>Nest: dome<br>Eggs: 6</p>",
    ],
)
def test_values_beside_captions_are_fields_of_the_page(facts):
    page = f"<h1>Wren</h1><p>Sort: <select><option>up</option></select></p>{facts}"
    assert survey(page) == {"title": "Wren", "wing_span": "15 cm", "nest": "dome", "eggs": "6"}


def test_json_ld_gives_the_main_thing_with_its_numbers_as_written():
    page = """<script type="application/ld+json">{broken</script>
    <script type="application/ld+json">{"@graph": [
      {"@type": "WebSite", "name": "Shop", "a": "1", "b": "2", "c": "3", "d": "4", "e": "5"},
      {"@type": "Product", "name": "Box &amp; lid", "brand": {"@type": "Brand", "name": "Nestor"},
       "offers": [{"price": 4.50, "priceCurrency": "EUR"}], "color": ["red", "green"]}]}</script>"""
    assert survey(page) == {
        "name": "Box & lid",
        "brand": "Nestor",
        "price": "4.50",
        "price_currency_2": "EUR",
        "color": ["red", "green"],
    }


@pytest.mark.parametrize("link", ['<a href="?p=2">Next »</a>', '<a rel="next" href="?p=2">2</a>'])
def test_the_link_to_the_next_page_is_a_field_when_asked_for(link):
    page = f'<table>{HEADER}{ROWS}</table><nav><a href="?p=0">Previous</a>{link}</nav>'
    assert survey(page, paging=True)["next_page"] == "?p=2"
    assert "next_page" not in survey(page)


@pytest.mark.parametrize("page", ["", "Plain words.", '<div id="app"></div><script>go()</script>'])
def test_a_page_without_data_gives_nothing(page):
    assert survey(page) == {}


def test_absurd_nesting_holds_nothing():
    assert survey("<div>" * 20_000) == {}


def test_names_are_distinct_columns_that_need_no_quotes():
    keywords = duckdb.sql("SELECT keyword_name FROM duckdb_keywords()").fetchall()
    headers = [
        "#",
        "2020",
        "Größe (m²)",
        "名前",
        "Price",
        "price",
        "Price text",
        *(word for (word,) in keywords),
    ]
    names = distinct(map(identifier, headers))
    assert names[:7] == ["number", "n_2020", "große_m2", "名前", "price", "price_2", "price_text_2"]
    quoted = ", ".join(f'{at} AS "{name}"' for at, name in enumerate(names))
    selected = duckdb.sql(f"SELECT {', '.join(names)} FROM (SELECT {quoted})").fetchall()
    assert selected == [tuple(range(len(names)))]


PIECES = "<table> </table> <tr> <td> <th> <td_colspan=2> <td_rowspan=3> <li> <ul> </ul> <div> </div>"
PIECES += " <b> </b> <br> <h2>"
SOUP = st.lists(
    st.sampled_from([*PIECES.split(), "<dt>", "<dd>", "<a_href=/x>", "Key:", "a", "7", " "]), max_size=60
)


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(SOUP, st.integers(1, 4))
def test_any_tag_soup_gives_well_formed_data(pieces, times):
    def check(held):
        if isinstance(held, dict):
            assert all(name.isidentifier() and name[0] != "_" for name in held)
        if isinstance(held, list):
            assert None not in held
            assert len({tuple(row) if isinstance(row, dict) else () for row in held}) <= 1
        if isinstance(held, dict | list):
            for inner in held.values() if isinstance(held, dict) else held:
                check(inner)
        else:
            assert held is None or (held and held == held.strip())

    page = "".join("".join(pieces).replace("_", " ").replace("7", str(n)) for n in range(times))
    check(survey(page))


@pytest.mark.skipif(not CORPUS.exists(), reason="needs the corpus")
@pytest.mark.parametrize("site", ["court-acca_summary", "court-cadc_u", "court-ohioctapp_10", "quotes"])
def test_real_lists_are_found_with_their_columns(site):
    truth = json.loads((CORPUS / "lists" / site / "truth.jsonl").read_text("utf-8").splitlines()[0])
    (expected,) = truth["data"].values()
    (rows,) = survey(read_file(CORPUS / "lists" / site / truth["page"])).values()
    columns = [[row[name] for row in rows] for name in rows[0]]
    assert all([row[name] for row in expected] in columns for name in expected[0])
