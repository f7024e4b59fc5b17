"""Adding a site like another, and settling what was only guessed."""

import pytest

from tests.agent.studio.client import Labelling, Refused

TEAS = [
    ("Green Sencha", "$4.50"),
    ("Black Assam", "$3.20"),
    ("White Peony", "$6.10"),
    ("Red Rooibos", "$2.90"),
]
OTHERS = [
    ("Dark Oolong", "$5.40", "$7.15"),
    ("Mint Verbena", "$3.75", "$4.95"),
    ("Smoky Lapsang", "$4.15", "$8.25"),
]
SHOP = "<ul>{}</ul>".format(
    "".join(
        f"<li><b>{tea[0]}</b> <i>{tea[1]}</i> <a href=/tea/{n}>Buy</a></li>" for n, tea in enumerate(TEAS)
    )
)
RIVAL = "<table>{}</table>".format(
    "".join("<tr><td>{}</td><td>{}</td><td>{}</td></tr>".format(*each) for each in OTHERS)
)


@pytest.fixture
def shop(page):
    shop = page(SHOP)
    shop.add("title", "Green Sencha", kind="table")
    shop.add("price", "$4.50", parent=["rows"])
    shop.act("save")
    return shop


@pytest.fixture
def like(shop, client, folder):
    def add(html):
        (folder / "rival.html").write_text(html)
        return Labelling(client, client.call("start-like", like="staff", address="rival.html"), html)

    return add


def test_a_guess_between_two_prices_is_asked_about_and_confirmed(like, client):
    rival = like(RIVAL)
    (question,) = rival.view["review"]
    yes, column = question["answers"][0], OTHERS[0].index(question["value"])
    rival.here(yes["command"], **yes["arguments"])
    assert rival.view["review"] == []
    rival.act("save")
    answer = client.answer("SELECT title, price_text FROM rival_rows")
    assert (answer["rows"], answer["problems"]) == ([[each[0], each[column]] for each in OTHERS], [])


def test_a_guess_is_not_trusted_unasked_and_a_field_that_the_site_lacks_blocks_no_save(shop, like, client):
    shop.here("add-field", pick=shop.link("/tea/0"), name="link", parent=["rows"], kind="field")
    shop.act("save")
    rival = like(RIVAL)
    assert "It seems to have no `rows.link`." in rival.view["note"]
    rival.act("rename-field", path=["rows", "title"], name="tea")
    with pytest.raises(Refused, match=r"still asks about .*`rows.price`"):
        rival.act("save")
    rival.act("save", agreed=["Trust the guesses"])
    assert client.answer("SELECT tea, link FROM rival_rows")["rows"] == [[each[0], None] for each in OTHERS]


def test_a_page_of_another_kind_adds_nothing(like, client):
    with pytest.raises(Refused, match="nothing was added"):
        like("<h1>Closed</h1><p>We are on holiday until the end of the month.</p>")
    assert [each["name"] for each in client.call("overview")["sources"]] == ["staff"]
