"""A draft reads a page as a person does, and the wrapper learned from it gives the same."""

import json

import pytest

from agent.studio.showing.markup import inert
from wrappers.drafting import draft
from wrappers.page.captions import column_caption
from wrappers.page.whole import whole_tree

BIRDS = ["Wren", "Heron", "Swift", "Crane", "Finch", "Robin", "Stork"]
SEEN = [{"bird": name, "seen": str(11 + 7 * n)} for n, name in enumerate(BIRDS)]
HEAD = "<tr><th>Bird<th>Seen</tr>"


def read(body):
    drafted = draft(f"<!doctype html><body><main>{body}</main><footer>About us</footer></body>")
    assert (drafted.doubtful, drafted.left_out) == ((), ())
    return drafted.extracted


def each(template, rows=SEEN):
    return "".join(template.format(**row) for row in rows)


ROW = "<tr><td>{bird}<td>{seen}</tr>"


@pytest.mark.parametrize(
    ("group", "row", "whole"),
    [
        ("<h3>{}</h3><table>" + HEAD + "{}</table>", ROW, "{}"),
        ("<tr><td colspan=2>{}</tr>{}", ROW, "<table>" + HEAD + "{}</table>"),
        (
            "<section><h2>{}</h2><ul>{}</ul></section>",
            "<li><b class=bird>{bird}</b> <i class=seen>{seen}</i>",
            "{}",
        ),
        ("<h2>{}</h2>{}", "<div class=log><b class=bird>{bird}</b> <i class=seen>{seen}</i></div>", "{}"),
    ],
)
def test_a_list_under_eight_date_headings_is_one_list_with_dates(group, row, whole):
    days = {
        f"{day} May 2026": [
            {"bird": f"{name} {chr(65 + day)}", "seen": str(100 * day + n)}
            for n, name in enumerate(BIRDS[:size])
        ]
        for day, size in enumerate((4, 7, 1, 6, 5, 3, 7, 5), 1)
    }
    groups = "".join(group.format(day, each(row, rows)) for day, rows in days.items())
    expected = [{"date": day} | row for day, rows in days.items() for row in rows]
    assert list(read("<h1>Log</h1>" + whole.format(groups)).values()) == [expected]


def test_a_product_comes_before_its_carousel():
    cards = each("<div class=card><h3>{bird} box</h3><span class=price>${seen}.00</span></div>")
    own = "<h1>Oak feeder</h1><p class=price><del>$80.00</del> $66<sup>95</sup></p><p class=brand>Nestor</p>"
    found = read(f"<div>{own}</div><h2>More</h2><div>{cards}</div>")
    assert list(found.items())[:3] == [("title", "Oak feeder"), ("price", "$66.95"), ("brand", "Nestor")]
    assert len(found["items"]) == len(SEEN)


@pytest.mark.parametrize(
    "rows",
    [
        HEAD + each(ROW, SEEN[:4]) + "<tr><td>Bird<td>Seen" + each(ROW, SEEN[4:]) + "<tr><td>Total<td>224",
        HEAD + each("<tr><td>{bird}<sup><a href=#n>[1]</a></sup><td><span hidden>00{seen}</span>{seen}"),
        "<tr><th>Bird<th>Seen<th>Bird<th>Seen"
        + "".join("<tr>" + each("<td>{bird}<td>{seen}", SEEN[n : n + 2]) for n in range(0, 7, 2)),
    ],
)
def test_a_table_gives_its_records_and_no_more(rows):
    assert read(f"<table>{rows}</table>") == {"rows": SEEN}


def test_a_late_row_is_labelled_by_itself():
    rows = [{"bird": f"Wren {n}", "seen": "many" if n == 30 else ""} for n in range(40)]
    labels = draft(f"<table>{HEAD}{each(ROW, rows)}</table>").data["rows"]
    assert labels[3:] == ["...", rows[30], "..."]


def test_cards_give_real_images_and_prices_to_pay():
    card = "<li><img src=/blank.gif data-src=/{bird}.jpg><h2>{bird}</h2>"
    card += "<p class=price><s>$99</s> <b>${seen}</b></p>"
    assert read(f"<ul>{each(card)}</ul>")["items"] == [
        {"image": f"/{row['bird']}.jpg", "title": row["bird"], "price": f"${row['seen']}"} for row in SEEN
    ]


def test_a_feed_is_named_by_its_tags():
    item = "<item><title><![CDATA[{bird} > 1]]></title>"
    item += "<description><![CDATA[<p>Seen <b>{seen}</b> times</p>]]></description></item>"
    assert draft(f"<rss><channel><title>Log</title>{each(item)}</channel></rss>").extracted == {
        "items": [{"title": f"{row['bird']} > 1", "description": f"Seen {row['seen']} times"} for row in SEEN]
    }


def test_next_js_and_nuxt_data_are_drafted():
    stream = "5:" + json.dumps(["$", "div", None, {"birds": SEEN}]) + "\n"
    pushes = "".join(
        f"<script>self.__next_f.push([1,{json.dumps(s)}])</script>" for s in (stream[:50], stream[50:])
    )
    values = [{"birds": 1}, list(range(2, 23, 3))]
    for row in SEEN:
        values += [{"bird": len(values) + 1, "seen": len(values) + 2}, *row.values()]
    nuxt = f"<script type=application/json id=__NUXT_DATA__>{json.dumps(values)}</script>"
    assert read(pushes) == read(nuxt) == {"birds": SEEN}


def test_an_element_has_no_noise_in_its_text_and_knows_its_column():
    page = (
        "<table><tr><th>Bird<th>Cost/day<tr><td rowspan=2>Owl<td>$1<tr><td><s>$9</s> $6<sup>95</sup></table>"
    )
    struck = next(each for each in whole_tree(page, json_only=True).walk() if each.tag == "s")
    assert (struck.text, struck.parent.text, column_caption(struck)) == ("$9", "$6.95", "Cost/day")


def test_the_studio_shows_shadow_roots_and_lazy_images():
    shown = inert(
        "<template shadowrootmode=open><template>a</template><img data-lazy=/a.png></template>", str
    )
    assert shown.startswith("<skipto-shadow")
    assert shown.endswith("</skipto-shadow>")
    assert shown.count("<template") == shown.count("</template>") == 1
    assert ' src="/a.png"' in shown


def test_records_side_by_side_are_one_list_with_an_empty_column_between_them():
    halves = zip(SEEN[:6:2], SEEN[1::2], strict=True)
    rows = "".join(f"<tr><td>{a['bird']}<td>{a['seen']}<td><td>{b['bird']}<td>{b['seen']}" for a, b in halves)
    assert read(f"<table><tr><th>Bird<th>Seen<th><th>Bird<th>Seen{rows}</table>") == {"rows": SEEN[:6]}


@pytest.mark.parametrize("closed", ["role=tabpanel hidden", "class=tab-pane style='display:none'"])
def test_a_list_goes_on_in_tabs_that_are_closed(closed):
    tabs = zip(("", closed), (SEEN[:4], SEEN[4:]), strict=True)
    page = "".join(f"<div {how}><table>{HEAD}{each(ROW, rows)}</table></div>" for how, rows in tabs)
    assert read(page) == {"rows": SEEN}


def test_the_headings_of_a_list_are_no_second_list():
    days = {"Monday 3 March": SEEN[:2], "Tuesday 4 March": SEEN[2:3], "Wednesday 5 March": SEEN[3:6]}
    row = "<li><a href=/{bird}>{bird} v. Ames</a> <em>09:{seen}</em>"
    page = "".join(f"<p><strong>{day}</strong></p><ul>{each(row, rows)}</ul>" for day, rows in days.items())
    assert [len(rows) for rows in read(page).values()] == [6]
