"""A page is read as a browser shows it and a person understands it.

Each wrapper is learned from a plain page, so the trouble is on a page that it has never seen.
"""

import json
from itertools import pairwise

import pytest

from skipto import SkiptoError, Wrapper, learn

BIRDS = ["Wren", "Heron", "Swift", "Crane", "Finch"]


def site(body):
    return f"<!doctype html><body><main>{body}</main><footer><ul><li>About</li></ul></footer></body>"


def column(wrapper, page, name):
    return [row[name] for row in wrapper.extract(page)["rows"]]


def table(*rows, head="<th>Bird<th>Seen<th>Place"):
    return f"<table class=log><tr>{head}</tr>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


@pytest.mark.parametrize(
    "trouble",
    [
        "<svg><style/></svg>",
        "<svg><script/><title/></svg>",
        "<!-- x --!>",
        "<template><li>{{ name }}</li></template>",
        "<template><template></template><li>{{ name }}</li></template>",
        "<iframe><li>No frames</li></iframe>",
        "<ul>",
    ],
)
@pytest.mark.parametrize("form", ["<li>Wren{}</li>", "<li>Wren</li>{}"])
def test_markup_that_a_browser_does_not_show_adds_and_hides_no_row(trouble, form):
    page = site("<ul class=birds>{}<li>Heron</li><li>Swift</li></ul>")
    wrapper = learn([(page.format("<li>Wren</li>"), {"rows": BIRDS[:3]})])
    assert wrapper.extract(page.format(form.format(trouble))) == {"rows": BIRDS[:3]}


@pytest.mark.parametrize("content", ["<!--", "<li><b>Owl</b></li>", "<script>"])
def test_what_is_in_a_textarea_is_text(content):
    page = site("<ul><li><b>Wren</b> <textarea>{}</textarea><li><b>Heron</b> <textarea>b</textarea></ul>")
    wrapper = learn([(page.format("a"), {"rows": [{"n": "Wren", "t": "a"}, {"n": "Heron", "t": "b"}]})])
    assert wrapper.extract(page.format(content))["rows"] == [
        {"n": "Wren", "t": content},
        {"n": "Heron", "t": "b"},
    ]


def test_a_card_that_is_never_closed_does_not_swallow_the_next():
    cards = [f"<div class=card><h2>{name}</h2></div>" for name in BIRDS]
    wrapper = learn([(site(f"<div class=all>{''.join(cards)}</div>"), {"rows": [*BIRDS[:3], "..."]})])
    cards[1] = "<div class=card><div><h2>Heron</h2></div>"
    assert wrapper.extract(site(f"<div class=all>{''.join(cards)}</div>")) == {"rows": BIRDS}


def test_a_label_that_stands_only_in_a_template_is_read_there():
    page = site("<template x-if=open><h1 class=name>{}</h1></template>")
    assert learn([(page.format("Wren"), {"n": "Wren"})]).extract(page.format("Owl")) == {"n": "Owl"}


def test_a_pin_counts_the_occurrences_in_templates_too():
    page = site("<template><b>2</b></template><p>Rooms <b>{}</b><p>Beds <b>{}</b>")
    wrapper = learn([(page.format(2, 2), {"n": {"_text": "2", "_occurrence": 2}})])
    assert wrapper.extract(page.format(4, 9)) == {"n": "4"}


def test_a_shadow_root_is_part_of_the_page():
    card = "<x-card><template shadowrootmode=open><style>p{{}}</style><h2>{}</h2></template></x-card>"
    wrapper = learn([(site("".join(map(card.format, BIRDS))), {"rows": [*BIRDS[:3], "..."]})])
    assert not wrapper.raw
    assert wrapper.extract(site(card.format("Owl"))) == {"rows": ["Owl"]}


@pytest.fixture(scope="module")
def log():
    page = site(table("<td>Wren<td>12<td>Moor", "<td>Heron<td>7<td>Fen", "<td>Swift<td>30<td>Town"))
    cells = [("Wren", "12", "Moor"), ("Heron", "7", "Fen"), ("Swift", "30", "Town")]
    return learn([(page, {"rows": [dict(zip(("bird", "seen", "place"), c, strict=True)) for c in cells]})])


@pytest.mark.parametrize(
    ("page", "rows"),
    [
        (table("<td>Bay<td>x<td>Owl<td>3", head="<th>Place<th>By<th>BIRD ▲<th>Seen"), ["Owl 3 Bay"]),
        (table("<td>Owl<td>3<td rowspan=2>Bay", "<td>Tit<td>4"), ["Owl 3 Bay", "Tit 4 Bay"]),
        (table("<td rowspan=2>Owl<td>3<td>Bay", "<td>4<td>Fen"), ["Owl 3 Bay", "Owl 4 Fen"]),
        (table("<td colspan=2>Owl<td>Bay"), ["Owl None Bay"]),
        (table("<td><table><tr><td>Owl<td>f</table><td>3<td>Bay"), ["Owl f 3 Bay"]),
        (
            table("<td>Owl<td>3<td>Bay", "<td>Bird<td>Seen<td>Place", "<td>Tit<td>4<td>Fen"),
            ["Owl 3 Bay", "Tit 4 Fen"],
        ),
        (
            table("<td>Owl<td>3<td>Bay", "<th>Seen<th>Place<th>Bird", "<td>4<td>Fen<td>Tit"),
            ["Owl 3 Bay", "Tit 4 Fen"],
        ),
        (table("<td>Owl<td>3<td>Bay", "<td colspan=3>Spring", "<td>Total<td>3<td>"), ["Owl 3 Bay"]),
        (table("<td>Total<td>3<td>Bay", "<td>Tit<td>4<td>Fen"), ["Total 3 Bay", "Tit 4 Fen"]),
        (table("<td>Owl<td>3<td>Bay<tfoot><tr><td>All<td>3<td>1"), ["Owl 3 Bay"]),
        (
            table("<td>Owl<td>3<td>Bay<td>Tit<td>4<td>Fen", head="<th>Bird<th>Seen<th>Place" * 2),
            ["Owl 3 Bay", "Tit 4 Fen"],
        ),
        (
            table("<td>Owl<td>3<td>Bay") + "<table class=log><tr><td>Tit<td>4<td>Fen</table>",
            ["Owl 3 Bay", "Tit 4 Fen"],
        ),
        *(
            (table("<td>Owl<td>3<td>Bay", between, "<td>Tit<td>4<td>Fen"), ["Owl 3 Bay", "Tit 4 Fen"])
            for between in ("<th>Small<th><th>", "<th colspan=2>Small", "<th>Small<th colspan=2>Under 9 cm")
        ),
        (table("<th>Large<th><th>", "<td>Owl<td>3<td>Bay"), ["Owl 3 Bay"]),
        (
            table("<td>Owl<td>3<td>Bay", "<th>Subtotal<th>3<th>", "<td>Tit<td>4<td>Fen"),
            ["Owl 3 Bay", "Tit 4 Fen"],
        ),
        (
            table("<td>Owl<td>3<td>Bay", "<th>Jay<th>9<th>Wood", "<td>Tit<td>4<td>Fen"),
            ["Owl 3 Bay", "Jay 9 Wood", "Tit 4 Fen"],
        ),
        (table("<td>Owl<td>3<td>Bay", "<th>Observer<th>Age<th>Club", "<td>Ann<td>40<td>Rye"), ["Owl 3 Bay"]),
        (table("<th><input><th><th><select><option>All</select>", "<td>Owl<td>3<td>Bay"), ["Owl 3 Bay"]),
        (table("<td>Sum<td>few<td>Bay", "<td>Total<td>many<td>Fen"), ["Sum few Bay", "Total many Fen"]),
        (table("<td>Owl<td>Bay", head="<th>Bird<th>Place"), ["Owl None Bay"]),
    ],
)
def test_a_column_is_found_by_its_header(log, page, rows):
    assert [" ".join(map(str, row.values())) for row in log.extract(site(page))["rows"]] == rows


@pytest.mark.parametrize("name", ["All birds", "Totals (2 kinds)", "Spring total", ""])
@pytest.mark.parametrize(("seen", "is_total"), [("1,230", True), ("1,231", False)])
def test_a_row_that_may_be_a_total_is_one_if_it_adds_up(log, name, seen, is_total):
    page = site(table("<td>Owl<td>1,200<td>Bay", "<td>Tit<td>30<td>Fen", f"<td>{name}<td>{seen}<td>Both"))
    assert column(log, page, "seen") == ["1,200", "30", *([] if is_total else [seen])]


@pytest.mark.parametrize(
    ("rows", "birds"),
    [
        ("Total:50 Owl:20 Tit:30", "Owl Tit"),
        ("Owl:20 Tit:30 All:50 Jay:11 Kite:12 All:23 Overall:73", "Owl Tit Jay Kite"),
        ("Owl:1 Tit:2 All:3", "Owl Tit All"),
        ("Owl:20 Tit:30 Jay:50", "Owl Tit Jay"),
    ],
)
def test_totals_stand_above_or_between_records_and_a_chance_sum_is_none(log, rows, birds):
    page = site(table(*("<td>{}<td>{}<td>Bay".format(*row.split(":")) for row in rows.split())))
    assert column(log, page, "bird") == birds.split()


def test_a_grid_of_divs_has_columns_too():
    def grid(head, *rows):
        lines = [
            "".join(f"<span role={'cell' if n else 'columnheader'}>{c}</span>" for c in row)
            for n, row in enumerate((head, *rows))
        ]
        return site(f"<div role=table>{''.join(f'<div role=row>{line}</div>' for line in lines)}</div>")

    page = grid(("Bird", "Place"), ("Wren", "Moor"), ("Heron", "Fen"), ("Swift", "Town"))
    labels = [{"bird": "Wren", "place": "Moor"}, {"bird": "Heron", "place": "Fen"}, "..."]
    moved = grid(("Place", "Bird"), ("Bay", "Owl"))
    assert learn([(page, {"rows": labels})]).extract(moved) == {"rows": [{"bird": "Owl", "place": "Bay"}]}


def test_records_side_by_side_may_be_labelled_down_the_left_half():
    rows = [f"<td>{n}<td>{name}<td>{n + 3}<td>{name}s" for n, name in enumerate(BIRDS[:3], 1)]
    page = site(table(*rows, head="<th>No<th>Bird" * 2))
    labels = [{"no": str(n), "bird": name} for n, name in enumerate(BIRDS[:3], 1)]
    assert sorted(column(learn([(page, {"rows": [*labels, "..."]})]), page, "no")) == list("123456")


GROUPED = {
    "headings over lists": ("<h2>{}</h2><ul>{}</ul>", "<li><b>{}</b></li>", "{}"),
    "a table under each heading": (
        "<h3>{}</h3><table><tr><th>Bird<th>By</tr>{}</table>",
        "<tr><td>{}<td>Ann</tr>",
        "{}",
    ),
    "rows across a table": (
        "<tr class=day><td colspan=2>{}</tr>{}",
        "<tr><td>{}<td>Ann</tr>",
        "<table><tr><th>Bird<th>By</tr>{}</table>",
    ),
    "sections": (
        "<section><header><time>{}</time></header>{}</section>",
        "<div class=bird><a>{}</a></div>",
        "{}",
    ),
}


@pytest.mark.parametrize("layout", GROUPED)
@pytest.mark.parametrize("sizes", [(2, 3, 1, 2), (1, 1, 1, 3), (4, 1, 2)])
def test_a_heading_is_a_field_of_every_row_under_it(layout, sizes):
    group, row, whole = GROUPED[layout]

    def page_of(month, sizes):
        days = {
            f"{n} {month} 2026": [f"{name} {month}{n}" for name in BIRDS[:size]]
            for n, size in enumerate(sizes, 1)
        }
        groups = (group.format(day, "".join(map(row.format, names))) for day, names in days.items())
        rows = [{"day": day, "bird": name} for day, names in days.items() for name in names]
        return site("<h1>Log</h1>" + whole.format("".join(groups))), rows

    page, rows = page_of("May", sizes)
    wrapper = learn([(page, {"rows": [*rows[:3], "..."]})])
    for page, rows in (page_of("May", sizes), page_of("June", (3, 1, 2))):
        assert wrapper.extract(page) == {"rows": rows}


def test_an_empty_cell_takes_the_value_above_if_the_labels_say_so():
    page = site(
        table("<td>Wren<td>12<td>Moor", "<td><td>7<td>Fen", "<td>Swift<td>30<td>Town", "<td><td>4<td>Bay")
    )
    labels = [{"bird": "Wren", "place": "Moor"}, {"bird": "Wren", "place": "Fen"}, "..."]
    assert column(learn([(page, {"rows": labels})]), page, "bird") == ["Wren", "Wren", "Swift", "Swift"]


def shop(*prices):
    items = (
        f"<li><h2>{name}</h2><p class=cost>{price}</p></li>"
        for name, price in zip(BIRDS, prices, strict=False)
    )
    return site(f"<ul class=shop>{''.join(items)}</ul>")


def shop_wrapper(prices, labels):
    rows = [{"name": name, "cost": label} for name, label in zip(BIRDS, labels, strict=False)]
    return learn([(shop(*prices), {"rows": rows})])


@pytest.fixture(scope="module")
def plain_shop():
    return shop_wrapper(["$12.50", "$7.00", "$30.25"], ["$12.50", "$7.00", "$30.25"])


@pytest.mark.parametrize(
    ("markup", "value"),
    [
        ("<span style='display: none'>0009</span>$9.00", "$9.00"),
        ("<span class=sr-only>Now </span>$9.00<i hidden>x</i>", "$9.00"),
        ("<span class='hidden md:inline'>US</span>$9.00", "US$9.00"),
        ("<span hidden>zzz</span>", None),
        ("$9.00<sup><a href='#n1'>[1]</a></sup>", "$9.00"),
        ("$9.00<sup>†</sup> a m<sup>2</sup>", "$9.00 a m2"),
        ("<del>$12.00</del> <ins>$9.00</ins>", "$9.00"),
        ("$9.00 <span style='text-decoration: line-through'>$12.00</span>", "$9.00"),
        ("<s>$12.00</s>", None),
        ("<s>Sold</s>", "Sold"),
        ("\u200f$9.&#8203;00&lrm;", "$9.00"),
        ("$66<sup>95</sup>", "$66.95"),
        ("$66.<sup>95</sup>", "$66.95"),
        ("<b>1.299</b><span class=cents>95</span> €", "1.299,95 €"),
        ("$66 <sup>95</sup>", "$66.95"),
        ("$66<sup>95*</sup>", "$66.95"),
        ("$66 <span>95</span>", "$66 95"),
        ("$9.00<sup>12</sup>", "$9.00"),
        ("$9.00<sup>a,b</sup>", "$9.00"),
        ("2 <sup>1</sup>/<sub>2</sub>", "2 1/2"),
        ("1.5×10<sup>12</sup>", "1.5×1012"),
        ("<b class=sold-price>$9.00</b> <b class=strikeouts>7</b>", "$9.00 7"),
        ("<b class='hover:line-through'>$9.00</b>", "$9.00"),
        ("<b class=productOldPrice>$12.00</b> $9.00", "$9.00"),
        ("<b class=d-md-none>Cost</b><b class='hidden md:block xl:hidden'>Fee</b> $9.00", "$9.00"),
        ("<b class='md:hidden lg:inline'>US</b>$9.00", "US$9.00"),
        ("<i class=material-icons>sell</i>$9.00", "$9.00"),
        ("143<sup>12</sup>", "143"),
        ("1<sup>st</sup>", "1st"),
    ],
)
def test_text_that_is_not_the_value_stays_out(plain_shop, markup, value):
    assert column(plain_shop, shop(markup), "cost") == [value]


def test_a_rule_that_lands_in_a_struck_out_price_goes_on_to_the_next():
    page = site("<h1>Lamp</h1><div>{}</div>")
    wrapper = learn([(page.format("<span class=amount>$5</span>"), {"cost": "$5"})])
    sale = "<del><span class=amount>$12</span></del> <span class=amount>$9</span>"
    assert wrapper.extract(page.format(sale)) == {"cost": "$9"}


@pytest.mark.parametrize(
    ("markup", "label", "other", "value"),
    [
        ("<del>${}</del> $1", "${}", "<del>$8</del> $2", "$8"),
        ("{}<sup>1</sup>", "{}1", "8<sup>2</sup>", "82"),
        ("{}<sup>1</sup> kg", "{} kg", "8<sup>2</sup> kg", "8 kg"),
        ("${}<sup>95</sup>", "${}.95", "$8<sup>10</sup>", "$8.10"),
        ("${}<sup>95</sup>", "${}95", "$8<sup>10</sup>", "$8.10"),
        ("{}<sup>95</sup>", "{}.95", "8<sup>10</sup>", "8.10"),
        ("<span hidden>k{}</span>a", "k{}", "<span hidden>k8</span>b", "k8"),
    ],
)
def test_the_labels_say_what_belongs_to_the_value(markup, label, other, value):
    numbers = (34, 56, 77)
    wrapper = shop_wrapper(map(markup.format, numbers), list(map(label.format, numbers)))
    assert column(wrapper, shop(other), "cost") == [value]


@pytest.mark.parametrize(
    "image",
    [
        "<img src='data:image/gif;base64,R0' data-src=/owl.jpg>",
        "<img src=/blank.gif data-original=/owl.jpg>",
        "<img src=/blank.gif data-srcset='/owl.jpg 1x, /big.jpg 2x'>",
        "<img srcset='/owl.jpg 200w'>",
        "<img src=/img/spacer.gif srcset='/owl.jpg 200w'>",
        "<img src=/blank.gif><noscript><img src=/owl.jpg></noscript>",
    ],
)
def test_a_lazy_image_gives_its_real_address(image):
    names = [f"/{name}.jpg" for name in BIRDS[:3]]
    wrapper = shop_wrapper([f"<img src={name}>" for name in names], names)
    assert column(wrapper, shop(image), "cost") == ["/owl.jpg"]


def test_a_picture_gives_its_first_source_if_its_image_has_no_address():
    form = "<picture><source srcset=/owl.webp><source srcset=/owl.png><img src='{}'></picture>"
    names = [f"/{name}.jpg" for name in BIRDS[:3]]
    wrapper = shop_wrapper(map(form.format, names), names)
    assert column(wrapper, shop(*map(form.format, ["data:,", "/a.jpg"])), "cost") == ["/owl.webp", "/a.jpg"]


def test_a_class_word_gives_only_itself():
    stars = ["One", "Four", "Two"]
    wrapper = shop_wrapper([f"<i class='stars {word}'></i>" for word in stars], stars)
    assert column(wrapper, shop("<i class='stars Five featured'></i>"), "cost") == ["Five"]


def test_a_link_loses_its_tabs_and_line_breaks():
    wrapper = learn([(site("<a class=more href='/item/1'>More</a>"), {"link": "/item/1"})])
    assert wrapper.extract(site("<a class=more href='/item/\n\t7'>More</a>")) == {"link": "/item/7"}


@pytest.mark.parametrize("form", ["<a href='{}'>More</a>", "<img data-original='{}'>"])
@pytest.mark.parametrize("count", [1, 200])  # A long list is read by its shapes.
def test_an_address_keeps_its_inner_spaces(form, count):
    names = [f"/{name}  1.pdf" for name in BIRDS[:3]]
    wrapper = shop_wrapper(map(form.format, names), names)
    item = f"<li><h2>Owl</h2><p class=cost>{form.format(' /a  b&nbsp;c.pdf ')}</p></li>"
    page = site(f"<ul class=shop>{item * count}</ul>")
    assert column(wrapper, page, "cost") == ["/a  b\xa0c.pdf"] * count


def rss(*items):
    return (
        f"<rss><channel>{''.join(f'<item><title>A</title>{item}</item>' for item in items)}</channel></rss>"
    )


def test_a_feeds_link_is_found_wherever_it_stands_in_its_item(tmp_path):
    links = [f"https://birds.example/{name}" for name in BIRDS]
    page = rss(*(f"<link>{link}</link>" for link in links))
    learn([(page, {"rows": [{"link": link} for link in links]})]).save(tmp_path / "w.yaml")
    other = rss("<author>Ann</author><link>https://birds.example/Owl</link>")
    assert column(Wrapper.load(tmp_path / "w.yaml"), other, "link") == ["https://birds.example/Owl"]


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("&lt;p&gt;An &lt;a href=&quot;/?a&amp;amp;b&quot;&gt;owl&lt;/a&gt;&lt;/p&gt;", "An owl"),
        ("&lt;!-- x --&gt;Q&amp;amp;A&lt;br/>caf&amp;#233;", "Q&A café"),
        ("1 &lt; 2 in Vec&lt;T&gt;", "1 < 2 in Vec<T>"),
        ("&lt;p&gt;An &lt;/item&gt;", "An </item>"),
    ],
)
def test_escaped_html_in_a_feed_is_markup(written, value):
    page = rss(*(f"<description>{name}</description>" for name in BIRDS))
    wrapper = learn([(page, {"rows": [{"about": name} for name in BIRDS]})])
    assert column(wrapper, rss(f"<description>{written}</description>"), "about") == [value]


def test_cdata_in_a_feed_is_its_text():
    def feed(*titles):
        return f"<feed>{''.join(f'<entry><title>{title}</title></entry>' for title in titles)}</feed>"

    wrapper = learn([(feed(*BIRDS), {"rows": [*BIRDS[:3], "..."]})])
    titles = ["<![CDATA[A > B & <C>]]>", "<![CDATA[<p>An <b>owl</b></p>]]>", "x<![CDATA[]]>y"]
    assert wrapper.extract(feed(*titles)) == {"rows": ["A > B & <C>", "An owl", "xy"]}


def flight(stream, cuts):
    bounds = [0, *cuts, len(stream)]
    pieces = (stream[lo:hi] for lo, hi in pairwise(bounds))
    return site("".join(f"<script>self.__next_f.push([1,{json.dumps(each)}])</script>" for each in pieces))


def test_next_js_data_is_read_wherever_it_is_cut_and_whatever_it_refers_to():
    first = "4:I[1,[]]\n5:" + json.dumps({"birds": [{"name": name, "cost": "$$1"} for name in BIRDS]}) + "\n"
    labels = [{"name": name, "cost": "$1"} for name in BIRDS[:3]]
    wrapper = learn([(flight(first, []), {"rows": [*labels, "..."]})])
    stream = (
        'a:T6,Ñu\nowb:{"birds":[{"name":"$a","cost":"$undefined"},"$c"]}\nc:{"name":"Tit","cost":"$$2"}\n'
    )
    for cut in range(len(stream)):
        rows = wrapper.extract(flight(stream, [cut]))["rows"]
        assert rows == [{"name": "Ñu ow", "cost": None}, {"name": "Tit", "cost": "$2"}]


def nuxt(values):
    return site(f"<script type=application/json id=__NUXT_DATA__>{json.dumps(values)}</script>")


def test_nuxt_data_is_read_through_its_indexes():
    page = nuxt(
        [
            ["Reactive", 1],
            {"birds": 2},
            [3, 4, 5],
            *({"name": n, "age": 9} for n in (6, 7, 8)),
            *BIRDS[:3],
            41,
        ]
    )
    wrapper = learn([(page, {"rows": [{"name": name, "age": "41"} for name in BIRDS[:3]]})])
    cyclic = nuxt([{"birds": 1}, [2, 3], {"age": 4, "name": 5, "all": 0}, {"name": 5, "age": -1}, 1.5, "Owl"])
    assert wrapper.extract(cyclic)["rows"] == [{"name": "Owl", "age": "1.5"}, {"name": "Owl", "age": None}]


def test_nuxt_2_data_is_read_through_its_parameters():
    def page(body, arguments):
        return site(f"<script>window.__NUXT__=(function(a,b,$){{{body}}}({arguments}));</script>")

    birds = ",".join(f'{{name:"{name}",age:{age}}}' for name, age in zip(BIRDS, (7, 8, 9), strict=False))
    labels = [{"name": name, "age": str(age)} for age, name in enumerate(BIRDS[:3], 7)]
    wrapper = learn([(page(f"return {{birds:[{birds}]}}", ""), {"rows": labels})])
    body = 'b.name="Owl";b.age=a;b.all=$;$[0]=b;'
    body += '$[1]={new:void 0,at:new Date(1),name:"Tit",age:a};return {birds:$}'
    rows = [{"name": "Owl", "age": "0.5"}, {"name": "Tit", "age": "0.5"}]
    assert wrapper.extract(page(body, ".5,{},Array(2)")) == {"rows": rows}
    for cut in range(len(body)):
        assert wrapper.extract(page(body[:cut], "").replace("}());", "")) == {"rows": []}


def test_data_that_doubles_at_each_reference_is_cut_short():
    wrapper = learn([(nuxt([{"name": 1}, "Wren"]), {"name": "Wren"})])
    bomb = [{"name": 1, "more": 2}, "Owl", *([n + 1, n + 1] for n in range(2, 60)), "x"]
    assert wrapper.extract(nuxt(bomb)) == {"name": "Owl"}


def listing(*items):
    return site(f"<ul class=hits>{''.join(items)}</ul>")


def hit(name, badge="", kind="hit"):
    return f"<li class='{kind}'><h2>{name}</h2>{badge}<b>${len(name)}</b></li>"


@pytest.mark.parametrize(
    "labels",
    [["Wren", "...", "Finch"], ["...", "Swift", "Crane", "..."], ["...", "Heron", "...", "Crane", "..."]],
)
def test_dots_stand_for_any_rows_anywhere(labels, recwarn):
    page = listing(*map(hit, BIRDS))
    rows = [name if name == "..." else {"name": name, "cost": f"${len(name)}"} for name in labels]
    assert column(learn([(page, {"rows": rows})]), page, "name") == BIRDS
    assert not recwarn


@pytest.mark.parametrize(
    ("advert", "text", "later"),
    [
        (hit("Feeder", "<i>Sponsored</i>"), "Sponsored", hit("Bath", "<i>Sponsored</i>")),
        (hit("Feeder", kind="hit promo"), "Feeder", hit("Bath", kind="hit promo")),
        (hit("Feeder"), "Feeder", hit("Feeder")),
    ],
)
def test_an_item_labelled_not_is_no_row_and_no_other_is_lost(advert, text, later, tmp_path):
    page = listing(hit("Wren"), advert, *map(hit, BIRDS[1:]))
    rows = [{"name": "Wren", "cost": "$4"}, {"_not": text}, {"name": "Heron", "cost": "$5"}, "..."]
    learn([(page, {"rows": rows})]).save(tmp_path / "w.yaml")
    wrapper = Wrapper.load(tmp_path / "w.yaml")
    assert column(wrapper, page, "name") == BIRDS
    assert column(wrapper, listing(later, hit("Feeder bird")), "name") == ["Feeder bird"]


def test_not_of_a_labelled_row_is_a_contradiction():
    with pytest.raises(SkiptoError, match="contradict"):
        learn(
            [
                (
                    listing(*map(hit, BIRDS)),
                    {"rows": [{"name": "Wren"}, {"name": "Heron"}, "...", {"_not": "Wren"}]},
                )
            ]
        )
