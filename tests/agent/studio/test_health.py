"""Checking a changed site, and accepting or correcting its repair."""

import re

import pytest

from tests.agent.drift.shop import GOODS, ROWS, Shop, aisle_page, learn_into
from tests.agent.studio.client import Labelling, Refused
from tests.sources.loopback import Loopback

ITEMS = "SELECT title, maker, weight FROM item ORDER BY ALL"
TRUE_ITEMS = sorted((each["title"], each["maker"], each["weight"]) for each in GOODS["garden"])


@pytest.fixture
def shop(folder, monkeypatch):
    learn_into(folder)
    monkeypatch.chdir(folder)
    with Loopback({"*": lambda hit: shop.serve(hit)}) as site:
        shop = Shop(site)
        shop.register(aisles=["garden"])
        yield shop


def as_a_table(text):
    return re.sub(
        r'<ul class="facts">.*?"by">(.*?)</b>.*?"mass">(.*?)</b></li></ul>',
        r"<table><tr><th>Weight</th><td>\2</td></tr><tr><th>Maker</th><td>\1</td></tr></table>",
        text,
    )


def seller(text):
    return f"<p>Sold by <em>{re.search('<h1>(.*?)</h1>', text)[1]} Trading</em></p>"


def card(user, name):
    return user.page.get_by_role("article", name=name)


def test_a_redesign_is_found_and_repaired(shop, user, folder):
    old = (folder / "item.wrapper.yaml").read_bytes()
    user.press("Query", "link")
    assert user.run(ITEMS) == TRUE_ITEMS
    shop.change(as_a_table, "/item/")
    user.press("Fetch again", "checkbox")
    user.press("Run")
    user.press("Check and repair it", "link")
    card(user, "item").get_by_text("broken").wait_for()
    assert "healthy" in card(user, "aisle").inner_text()
    assert "broken" in card(user, "item").inner_text()
    assert card(user, "item").locator(".fault b").all_inner_texts() == ["maker", "weight"]

    user.press("Repair item", "link")
    user.page.get_by_text("Every field was found again").wait_for()
    user.press("Accept the repair")
    card(user, "item").get_by_text("healthy").wait_for()
    assert (folder / "item.wrapper.old-1.yaml").read_bytes() == old
    user.press("Query", "link")
    assert user.run(ITEMS) == TRUE_ITEMS


def test_a_repair_is_corrected_by_pointing(shop, user):
    shop.change(lambda text: as_a_table(text).replace("</table>", f"</table>{seller(text)}"), "/item/")
    user.page.reload()
    user.press("Check item")
    user.press("Repair item", "link")
    user.press("Point at maker")
    user.label(lambda: user.click("Trading"))
    user.page.get_by_role("region", name="maker").get_by_text("Trading").first.wait_for()
    user.press("Accept the repair")
    card(user, "item").get_by_text("healthy").wait_for()
    user.press("Query", "link")
    assert user.run(ITEMS) == [(title, f"{title} Trading", weight) for title, _, weight in TRUE_ITEMS]


def test_pointing_at_a_value_that_is_right_leaves_the_repair_ready(shop, client):
    shop.change(as_a_table, "/item/")
    offer = client.call("offer-repair", name="item")
    (table,) = (each for each in offer["tables"] if not each["path"])
    lo, hi = table["rows"][0]["cells"][table["columns"].index("maker")]["at"]
    after = client.call(
        "correct-repair", name="item", page=offer["shown"], path=["maker"], pick={"lo": lo, "hi": hi}
    )
    assert (after["isReady"], after["tables"]) == (True, offer["tables"])


def test_a_field_that_the_site_dropped_is_given_up(shop, client):
    shop.change(lambda text: re.sub(r"<tr><th>Maker.*?</tr>", "", as_a_table(text)), "/item/")
    assert client.call("check", name="item")["status"] == "broken"
    assert client.call("drop-field", name="item", path=["maker"]) == "broken"
    assert client.call("offer-repair", name="item")["isReady"]
    client.call("accept-repair", name="item")
    rows = client.answer("SELECT title, weight FROM item ORDER BY ALL")["rows"]
    assert rows == [[title, weight] for title, _, weight in TRUE_ITEMS]


def test_a_column_of_a_repair_is_corrected_in_a_later_row(shop, client):
    def redesign(text):
        return re.sub(r'<td class="what">(<a [^>]*>)(.*?)</a>', r"<td><em>The \2</em> \1<b>\2</b></a>", text)

    shop.change(lambda text: redesign(text).replace('class="good', 'class="ware'), "/garden")
    offer = client.call("offer-repair", name="aisle", page=0)
    html, titles = shop.changes[0][0](aisle_page("garden")), [each["title"] for each in GOODS["garden"]]
    lo = html.index(f"The {titles[2]}")
    pick = {"lo": lo, "hi": html.index("<", lo)}
    offer = client.call("correct-repair", name="aisle", page=0, path=["goods", "title"], pick=pick)
    table = offer["tables"][-1]
    read = [row["cells"][table["columns"].index("title")]["text"] for row in table["rows"]]
    assert (offer["isReady"], read) == (True, [f"The {title}" for title in titles[:ROWS]])


def as_tiles(text):
    """Another layout, without the date."""
    row = r'<tr class="good"><td class="what">(.*?)</td><td>(.*?)</td>.*?</tr>'
    tiles = re.sub(row, r"<section><em>\2</em><h4>\1</h4></section>", text)
    return re.sub("</?table.*?>", "", tiles)


def test_a_repair_is_not_ready_while_a_usual_column_is_empty(shop, client):
    shop.change(as_tiles, "/garden")
    client.call("offer-repair", name="aisle", page=0)
    pick = Labelling(client, "aisle", as_tiles(aisle_page("garden"))).pick(GOODS["garden"][0]["title"])
    offer = client.call("correct-repair", name="aisle", page=0, path=["goods", "title"], pick=pick)
    assert (offer["isReady"], "goods.added" in dict(offer["unsure"])) == (False, True)
    with pytest.raises(Refused, match="not finished"):
        client.call("accept-repair", name="aisle")


def test_a_repair_outlasts_renaming_its_table_and_columns(shop, client):
    shop.change(as_tiles, "/garden")
    client.call("drop-field", name="aisle", path=["goods", "added"])
    client.call("offer-repair", name="aisle")
    client.call("accept-repair", name="aisle")
    aisle = Labelling(client, "aisle", "")
    aisle.act("rename-field", path=["goods", "price"], name="cost")
    aisle.act("rename-field", path=["goods", "title"], name="price")  # a name that another column had
    aisle.act("rename-field", path=["goods"], name="wares")
    aisle.act("save")
    rows = client.answer("SELECT price, cost_text FROM aisle_wares")["rows"]
    assert rows == [[each["title"], each["price"]] for each in GOODS["garden"]]
