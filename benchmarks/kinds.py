"""Kinds of page that trip wrappers up, which real sites show too seldom. Each is made from known data."""

import json
import random
from html import escape

WORDS = ["Amber", "Birch", "Cedar", "Dune", "Elm", "Flint", "Grove", "Heath", "Iris"]
WORDS += ["Jade", "Knoll", "Larch", "Moss", "Nook", "Opal", "Pine", "Quay", "Reed"]
SITES = {}


def site(make):
    SITES[make.__name__] = make
    return make


def name(rng):
    return " ".join(rng.sample(WORDS, rng.randint(1, 3)))


def price(rng):
    return f"${rng.randint(2, 300)}.{rng.randint(10, 99)}"


def phone(rng):
    return f"555-{rng.randint(1000, 9999)}"


def rows(rng, **fields):
    return [{key: make(rng) for key, make in fields.items()} for _ in range(rng.randint(5, 9))]


def each(template, records):
    return "".join(template.format(**record) for record in records)


@site
def absent_field_in_a_definition_list(rng, n):
    data = {"chef": name(rng), "owner": None if n in (2, 4) else name(rng), "host": name(rng)}
    pairs = "".join(f"<dt>{key.title()}d by</dt><dd>{value}</dd>" for key, value in data.items() if value)
    return f"<dl>{pairs}</dl>", {f"f{i}": value for i, value in enumerate(data.values())}


@site
def shuffled_captions_between_line_breaks(rng, n):
    data = {"a": name(rng), "b": name(rng), "c": None if n == 3 else name(rng)}
    lines = [
        f"<b>{cap}:</b> {data[key]}"
        for key, cap in zip("abc", ["Artist", "Label", "Studio"], strict=True)
        if data[key]
    ]
    rng.shuffle(lines)
    return f"<p>{'<br>'.join(lines)}</p>", data


@site
def wide_table_with_empty_cells(rng, n):
    data = rows(rng, a=name, b=name, c=phone, d=name, e=price, f=name, g=phone, h=name)
    for row in data[3:]:
        row[rng.choice("bdfg")] = None
    body = "".join(
        "<tr>" + "".join(f"<td>{cell or ''}</td>" for cell in row.values()) + "</tr>" for row in data
    )
    return f"<table><tr>{'<th>Column</th>' * 8}</tr>{body}</table>", {"rows": data}


@site
def table_with_plain_header_and_pager_rows(rng, n):
    data = rows(rng, name=name, price=price)
    body = each("<tr><td>{name}</td><td>{price}</td></tr>", data)
    pager = '<tr><td colspan="2"><a href="?p=1">1</a> <a href="?p=2">2</a></td></tr>'
    return f"<table><tr><td><b>Name</b></td><td><b>Price</b></td></tr>{body}{pager}</table>", {"rows": data}


@site
def cells_that_are_sometimes_links(rng, n):
    data = rows(rng, name=name, city=name)
    linked = "<tr><td><a href='/x'>{name}</a></td><td>{city}</td></tr>"
    body = each(linked, data[:4]) + each("<tr><td>{name}</td><td><a href='/y'>{city}</a></td></tr>", data[4:])
    return f"<table>{body}</table>", {"rows": data}


@site
def records_over_dt_and_dd(rng, n):
    data = rows(rng, name=name, phone=phone, price=price)
    return f"<dl>{each('<dt>{name}<dd>{phone}<dd>from {price}', data)}</dl><p>Prices may change.", {
        "rows": data
    }


@site
def records_between_rules(rng, n):
    data = rows(rng, name=name, phone=phone)
    return "<div>" + "<hr>".join(f"<b>{r['name']}</b><br>Tel. {r['phone']}" for r in data) + "</div>", {
        "rows": data
    }


@site
def values_between_commas(rng, n):
    tags = [name(rng) for _ in range(5 if n < 2 else n - 1)]
    return f"<p>Open daily</p><p>Tags: {', '.join(tags)}</p><p>Closed, sadly, in May</p>", {"tags": tags}


@site
def values_between_line_breaks(rng, n):
    lines = [name(rng) for _ in range(5 if n < 2 else n - 1)]
    return f"<h2>Bring</h2><p>{'<br>'.join(lines)}</p><h2>Leave</h2><p>Dogs<br>Cats</p>", {"lines": lines}


@site
def two_lists_told_apart_by_headings(rng, n):
    a, b = ([name(rng) for _ in range(rng.randint(4, 7))] for _ in "ab")
    shown = ["<ul>" + "".join(f"<li>{item}</li>" for item in items) + "</ul>" for items in (a, b)]
    return f"<h2>Starters</h2>{shown[0]}<h2>Mains</h2>{shown[1]}<h2>Notes</h2><ul><li>Cash only</li></ul>", {
        "a": a,
        "b": b,
    }


@site
def list_in_sections(rng, n):
    groups = [[name(rng) for _ in range(rng.randint(4, 5))] for _ in range(1 + n % 3)]
    shown = (
        f"<h4>{name(rng)}</h4><ul class='parts'>" + "".join(f"<li>{i}</li>" for i in g) + "</ul>"
        for g in groups
    )
    return f"<section>{''.join(shown)}</section><ul><li>Print</li></ul>", {
        "parts": [i for g in groups for i in g]
    }


@site
def list_shown_twice(rng, n):
    items = [f"{rng.randint(1, 9)} {name(rng)} {name(rng)}" for _ in range(6)]
    shown = "<ul>" + "".join(f"<li>{item}</li>" for item in items) + "</ul>"
    return f"<div class='tab'>{shown}</div><div class='tab'>{shown}</div>", {"items": items}


@site
def items_after_a_number(rng, n):
    steps = [
        f"Fold the {name(rng)}, then wait {rng.randint(2, 30)} minutes." for _ in range(rng.randint(5, 11))
    ]
    return "<div>" + "".join(f"<p>{i}. {step}</p>" for i, step in enumerate(steps, 1)) + "</div>", {
        "steps": steps
    }


@site
def nested_divs_of_one_class(rng, n):
    data = rows(rng, name=name, kids=lambda rng: rows(rng, name=name)[: rng.randint(2, 4)])
    inner = "<div class='n'><span>{name}</span></div>"
    body = "".join(f"<div class='n'><span>{r['name']}</span>{each(inner, r['kids'])}</div>" for r in data)
    return f"<div id='tree'>{body}</div>", {"rows": data}


@site
def heading_rows_in_a_table(rng, n):
    data = rows(rng, day=name, shows=lambda rng: rows(rng, title=name, price=price)[: rng.randint(1, 4)])
    inner = "<tr><td>{title}</td><td>{price}</td></tr>"
    body = "".join(
        f"<tr class='day'><th colspan=2>{r['day']}</th></tr>{each(inner, r['shows'])}" for r in data
    )
    return f"<table>{body}</table>", {"days": data}


@site
def javascript_objects(rng, n):
    data = rows(rng, name=name, lat=lambda rng: f"-{rng.randint(1, 80)}.{rng.randint(100, 999)}")
    pins = each("{{label: '{name}', at: {{y: {lat}}}}},", data)
    script = f"var shop = 1; // it's here\nvar pins = [{pins}];"
    return f"<script>track('view')</script><script>{script}</script>", {"pins": data}


@site
def linked_data_among_other_scripts(rng, n):
    data = {"name": f"Café “{name(rng)}”", "price": price(rng)[1:]}
    blocks = [
        {"@type": "Organization", "name": "Shop"},
        {
            "name": data["name"],
            "brand": {"name": name(rng)},
            "offers": {"price": data["price"]},
            "@type": "Product",
        },
    ]
    rng.shuffle(blocks)
    return "".join(
        f'<script type="application/ld+json">{json.dumps(block)}</script>' for block in blocks
    ), data


@site
def json_in_an_attribute(rng, n):
    data = rows(rng, name=name, phone=phone)
    return f'<div id="app" data-page="{escape(json.dumps({"hits": data}))}"></div>', {"hits": data}


@site
def attributes_of_the_item_itself(rng, n):
    data = rows(
        rng, id=lambda rng: str(rng.randint(100, 999)), name=name, image=lambda rng: f"/i/{phone(rng)}.png"
    )
    return "<div>" + each('<a data-id="{id}" href="#"><img src="{image}">{name}</a>', data) + "</div>", {
        "rows": data
    }


@site
def images_only(rng, n):
    images = [f"/photos/{phone(rng)}.jpg" for _ in range(4 + n)]
    shown = "".join(f'<img src="{image}">' for image in images)
    return f'<img src="/logo.png"><div class="gallery">{shown}</div><img src="/ad.png">', {"images": images}


@site
def generated_class_names(rng, n):
    data, salt = {"name": name(rng), "price": price(rng)}, f"{rng.getrandbits(20):05x}"
    shown = f'<span class="Card_name__a{salt}">{data["name"]}</span>'
    shown += f'<span class="Card_price__b{salt}">{data["price"]}</span>'
    return f'{"<span>Sale</span>" * (n % 2)}<div class="css-{salt}">{shown}</div>', data


@site
def markup_in_attributes_and_comments(rng, n):
    data = rows(rng, name=name, price=price)
    row = '<li data-tip="<b>Hot</b> > 1"><!-- <b>Old</b> --><b>{name}</b>'
    row += '<script>w("<i>$0</i>")</script><i>{price}</i>'
    return f"<ul><!-- <li><b>Gone</b><i>$1</i> -->{each(row, data)}</ul>", {"rows": data}


@site
def columns_of_plain_text(rng, n):
    data = rows(rng, name=name, city=name, phone=phone)
    return (
        "<pre>\nNAME                  CITY                  PHONE\n"
        + each("{name:22}{city:22}{phone}\n", data)
        + "</pre>",
        {"rows": data},
    )


@site
def fields_between_bars(rng, n):
    data = rows(rng, name=name, city=name, owner=name, price=price)
    return f"<ul>{each('<li>{name} | {city} | {owner} | {price}</li>', data)}</ul>", {"rows": data}


@site
def chinese_sentences(rng, n):
    data = {
        "city": rng.choice(["北京", "上海", "乌鲁木齐", "哈尔滨"][n % 4 :]),
        "rent": str(rng.randint(900, 9000)),
    }
    return f"<p>这套房子位于{data['city']}市中心，月租{data['rent']}元。</p>", data


@site
def value_that_is_also_in_the_menu(rng, n):
    data = {"kind": WORDS[n], "name": name(rng) + " Inn"}
    menu = "".join(f"<li><a href='/k/{word}'>{word}</a></li>" for word in WORDS)
    return f"<ul>{menu}</ul><h1>{data['name']}</h1><p>A fine {data['kind']} place</p>", data


@site
def value_of_several_paragraphs(rng, n):
    parts = [f"The <em>{name(rng)}</em> was good." for _ in range(1 + (n + 1) % 3)]
    text = " ".join(parts).replace("<em>", "").replace("</em>", "")
    return f"<div class='body'>{''.join(f'<p>{part}</p>' for part in parts)}</div><p>Share</p>", {
        "text": text
    }


@site
def longer_value_than_the_label_showed(rng, n):
    parts = [f"We liked the {name(rng)}." for _ in range(1 if n < 2 else 3)]
    return f"<div class='story'>{''.join(f'<p>{p}</p>' for p in parts)}</div><p>Share</p>", {
        "story": " ".join(parts)
    }


@site
def advertisements_between_rows(rng, n):
    data = rows(rng, name=name, price=price)
    card = "<div class='card'><h3>{name}</h3><p>{price}</p></div>"
    advert = "<div class='promo'><h3>Join our club</h3><p>It is free</p></div>"
    return f"<main>{each(card, data[:4])}{advert}{each(card, data[4:])}</main>", {"rows": data}


@site
def optional_field_beside_its_like(rng, n):
    data = rows(rng, name=name, was=price, now=price)
    for row in data[3::2]:
        row["was"] = None
    shown = (
        f"<li><a>{r['name']}</a>{'<s>' + r['was'] + '</s>' if r['was'] else ''}<b>{r['now']}</b></li>"
        for r in data
    )
    return f"<ul>{''.join(shown)}</ul>", {"rows": data}


@site
def next_link_that_the_last_page_lacks(rng, n):
    data = {"rows": rows(rng, name=name), "next": None if n == 5 else f"/list?page={n + 2}"}
    links = f'<a href="/list?page={n}">Previous</a>' * (n > 0) + f'<a href="{data["next"]}">Next</a>' * (
        n < 5
    )
    return f"<ol>{each('<li>{name}</li>', data['rows'])}</ol><div class='pager'>{links}</div>", data


@site
def numbered_pager_with_a_next_link(rng, n):
    data = {"next": None if n == 5 else f"/list?page={n + 2}"}
    links = "".join(f'<a href="/list?page={p}">{p}</a> ' for p in range(1, 7) if p != n + 1)
    return f"<h1>{name(rng)}</h1><p>{links}" + f'<a href="{data["next"]}">&raquo;</a>' * (
        n < 5
    ) + "</p>", data


def pages_of(kind, seed):
    rng = random.Random(seed)
    frame = (
        "<html><head><title>Site</title></head><body><ul class='menu'><li><a href='/'>Home</a>"
        "<li><a href='/faq'>Help</a></ul>{}<div class='foot'><p>Call <b>555-0100</b></p>"
        "<ul><li><a href='/t'>Terms</a></ul></div></body></html>"
    )
    return [(frame.format(body), data) for body, data in (SITES[kind](rng, n) for n in range(6))]


def write_sites(folder, seed):
    """Write a site of each kind, laid out as those of a corpus are."""
    for kind in SITES:
        (own := folder / kind).mkdir(parents=True)
        lines = []
        for number, (page, data) in enumerate(pages_of(kind, seed)):
            (own / f"{number}.html").write_text(page, "utf-8")
            lines.append(json.dumps({"page": f"{number}.html", "data": data}) + "\n")
        (own / "truth.jsonl").write_text("".join(lines), "utf-8")
