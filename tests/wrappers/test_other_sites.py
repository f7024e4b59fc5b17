"""Each test is a way in which another site shows a known field, or seems to."""

from skipto import learn
from wrappers.like import learn_like

THINGS = ["Steel kettle", "Copper pan with lid", "Glass teapot", "Travel mug", "Cast iron pot", "Oak tray"]
MAKERS = ["Norwood", "Hale", "Fairfax", "Ellery", "Goodwin", "Ingram"]


def listing(row, items):
    return (
        f"<html><h1>Results</h1><ul>{''.join(f'<li>{row.format(*each)}</li>' for each in items)}</ul></html>"
    )


def list_teacher(row, items, names):
    rows = [dict(zip(names, each, strict=True)) for each in items[:3]]
    return learn([(listing(row, items), {"rows": [*rows, "..."]})])


def page_teacher(page, items, names):
    return learn([(page.format(*each), dict(zip(names, each, strict=True))) for each in items])


def guessed(teacher, pages):
    guess = learn_like([teacher], [(f"page {n}", page) for n, page in enumerate(pages)])
    return [guess.learned.wrapper.extract(page) for page in pages]


def column(teacher, page, name):
    return [row[name] for row in guessed(teacher, [page])[0]["rows"]]


def test_a_unit_with_a_raised_digit_tells_one_quantity_from_another():
    known = [(thing, f"{40 + 7 * n} m²") for n, thing in enumerate(THINGS)]
    teacher = list_teacher("<b>{}</b><i>{}</i>", known, ("title", "size"))
    items = [(thing, 12 + n, 103 + 11 * n) for n, thing in enumerate(reversed(THINGS))]
    page = listing("<h3>{}</h3><p>{} kg</p><p>about {} m² in all</p>", items)
    assert column(teacher, page, "size") == [f"{size} m²" for *_, size in items]


def test_a_struck_price_does_not_stand_in_for_a_missing_one():
    known = [(thing, f"${19 + 7 * n}.99") for n, thing in enumerate(THINGS)]
    teacher = list_teacher("<b>{}</b><i>{}</i>", known, ("title", "price"))
    prices = [None if n in (1, 4) else f"${30 + n}.50" for n in range(6)]
    items = [
        (thing, f"<p>{price}</p>" if price else "", f"${50 + n}.00")
        for n, (thing, price) in enumerate(zip(THINGS, prices, strict=True))
    ]
    assert column(teacher, listing("<h3>{}</h3>{}<div><del>{}</del></div>", items), "price") == prices


def test_a_postcode_marks_out_a_place():
    towns = ["Nordheim", "Bad Aue", "Lindau", "Sankt Veit", "Erlbach", "Kirchdorf"]
    known = [(thing, f"{81541 + 97 * n} {towns[n]}") for n, thing in enumerate(THINGS)]
    teacher = list_teacher("<h3>{}</h3><i>{}</i>", known, ("title", "place"))
    items = [
        (thing, f"{12 + n} Zimmer frei", f"{10115 + 31 * n} {MAKERS[n]}-Süd, Am Hafen")
        for n, thing in enumerate(THINGS)
    ]
    page = listing("<h3>{}</h3><i>{}</i><p>{}</p>", items)
    assert column(teacher, page, "place") == [place for *_, place in items]


def test_an_image_whose_address_has_no_ending_is_not_taken_for_a_link():
    known = [(thing, f"/media/photo?id={n}") for n, thing in enumerate(THINGS)]
    teacher = list_teacher('<img src="{1}"><b>{0}</b>', known, ("title", "picture"))
    items = [(thing, f"/pictures/{n}.jpg", f"/item?id={n}") for n, thing in enumerate(THINGS)]
    page = listing('<img src="{1}"><a href="{2}">{0}</a>', items)
    assert column(teacher, page, "picture") == [picture for _, picture, _ in items]


def test_amounts_without_a_currency_teach_those_with_one():
    known = [(thing, f"{19 + 7 * n}.99") for n, thing in enumerate(THINGS[:3])]
    teacher = page_teacher("<html><h1>{}</h1><b>{}</b></html>", known, ("title", "cost"))
    items = [(thing, f"{4100 + 230 * n}円", 1210 + 17 * n) for n, thing in enumerate(THINGS[3:])]
    pages = [
        "<html><title>{0}</title><h1>{0}</h1><p>{1}</p><u>{2}</u></html>".format(*each) for each in items
    ]
    assert [record["cost"] for record in guessed(teacher, pages)] == [cost for _, cost, _ in items]


def test_a_code_that_the_address_holds_is_found_wherever_its_caption_stands():
    known = [(thing, f"{83810610 + 4321 * n}") for n, thing in enumerate(THINGS[:3])]
    teacher = page_teacher("<html><h1>{}</h1><b>{}</b></html>", known, ("title", "code"))
    codes = ["M67296549", "M14876706", "M50311842"]
    pages = [
        f'<html><link rel="canonical" href="https://shop.example/{code}.htm"><h1>{THINGS[3 + n]}</h1>'
        f"<b>{8013 + 977 * n}</b>{'<p>Neu</p>' * n}<p>〈編號：{code}〉</p></html>"
        for n, code in enumerate(codes)
    ]
    assert [record["code"] for record in guessed(teacher, pages)] == codes


def test_a_caption_that_has_its_value_names_nothing_after_it():
    known = list(zip(THINGS[:3], MAKERS[:3], strict=True))
    teacher = page_teacher("<html><h1>{}</h1><dl><dt>Maker<dd>{}</dl></html>", known, ("title", "maker"))
    items = list(zip(THINGS[3:], MAKERS[3:], ["Sale", "Popular", "Limited"], strict=True))
    pages = ["<html><h1>{}</h1><p>Maker: {}</p><div>{}</div></html>".format(*each) for each in items]
    assert [record["maker"] for record in guessed(teacher, pages)] == MAKERS[3:]


def test_a_field_that_a_page_lacks_is_not_taken_from_a_button():
    known = list(zip(THINGS[:3], MAKERS[:3], strict=True))
    teacher = page_teacher("<html><h1>{}</h1><dl><dt>Maker<dd>{}</dl></html>", known, ("title", "maker"))
    page = '<html><h1 class="title">{}</h1><div>{}</div></html>'
    pages = [
        page.format(*each) for each in zip(THINGS[3:], ["Add to list", "Subscribe", "Buy now"], strict=True)
    ]
    assert guessed(teacher, pages) == [{"title": thing, "maker": None} for thing in THINGS[3:]]


def test_a_title_does_not_keep_the_name_of_its_site():
    page = (
        '<html><meta property="og:title" content="{0}"><title>{0}</title><div class="title">{0}</div></html>'
    )
    teacher = page_teacher(page, [(thing,) for thing in THINGS[:3]], ("title",))
    page = '<html><meta property="og:title" content="{0} - Moon"><title>{0} - Moon</title><h2>{0}</h2></html>'
    assert guessed(teacher, [page.format(thing) for thing in THINGS[3:]]) == [
        {"title": t} for t in THINGS[3:]
    ]


def doubted(like, page):
    guess = learn_like([like], [("page", page)])
    return {doubt.path[-1] for doubt in guess.learned.wrapper.profile.doubts}


def test_a_score_is_not_cut_from_an_address():
    known = [(thing, str(17 + n)) for n, thing in enumerate(THINGS)]
    teacher = list_teacher("<b>{}</b><i>mark {}</i>", known, ("title", "mark"))
    page = listing("<b>{}</b><p>{} Mill Lane</p>", [(thing, 310 + 907 * n) for n, thing in enumerate(THINGS)])
    assert column(teacher, page, "mark") == [None] * 6


def test_a_column_that_agrees_with_none_of_the_known_rows_is_doubted():
    table = {"title": THINGS, "remarks": ["checked"] * 6}
    assert doubted(table, listing("<b>{}</b><i>{}</i>", zip(THINGS, MAKERS, strict=True))) == {"remarks"}


def test_a_list_that_lacks_most_fields_is_doubted():
    known = [
        (thing, f"${19 + 7 * n}.99", f"2024-05-{10 + n}", f"{n + 1}:30 pm", f"{40 + n} m²")
        for n, thing in enumerate(THINGS)
    ]
    names = ("title", "price", "day", "time", "size")
    teacher = list_teacher("<b>{}</b><i>{}</i><u>{}</u><em>{}</em><tt>{}</tt>", known, names)
    assert "rows" in doubted(teacher, listing("<b>{}</b><i>{}</i>", known))
