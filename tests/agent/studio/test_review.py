"""Doubts as questions that one click answers."""

import pytest

from tests.agent.drift import test_doubts as teas
from tests.agent.studio.client import Labelling

GOODS = [tuple(teas.good(1, n).values()) for n in range(len(teas.TEAS))]


@pytest.fixture
def reviewed(client, folder, monkeypatch):
    """Open the doubt that a query has of a changed page."""

    def review(sign):
        monkeypatch.chdir(folder)
        teas.project(change := teas.CHANGES[sign][0], pages=2)
        (doubt,) = client.answer(teas.ALL)["problems"]
        client.call("review-problem", **{key: doubt[key] for key in ("source", "url", "field", "message")})
        return Labelling(client, "shop", change(teas.page(1)))

    return review


def answer(source, label):
    (chosen,) = (each for each in source.view["review"][0]["answers"] if each["label"] == label)
    source.here(chosen["command"], **chosen["arguments"])
    assert source.view["review"] == []


@pytest.mark.parametrize(
    ("sign", "text", "place", "label", "row"),
    [
        ("null", "Which is the `price`?", "White Peony B", "There is none", ("White Peony B", None)),
        ("shape", "Is this the `price`?", "3.55 $", "Yes", ("White Peony B", "3.55 $")),
    ],
)
def test_a_doubted_value_is_shown_on_its_page_and_settled(reviewed, client, sign, text, place, label, row):
    shop = reviewed(sign)
    (question,) = shop.view["review"]
    assert (question["text"], tuple(question["at"])) == (text, shop.at(place))
    answer(shop, label)
    assert shop.rows("goods") == [*GOODS[:4], row, *GOODS[5:]]
    shop.act("save")
    assert client.answer(teas.ALL)["problems"] == []


@pytest.mark.parametrize("label", ["Yes", "No"])
def test_an_item_that_is_left_out_is_asked_about(reviewed, label):
    shop = reviewed("left_out")
    (question,) = shop.view["review"]
    assert (question["text"], question["at"][0]) == ("Is this a row?", shop.at("Oolong")[0])
    answer(shop, label)
    assert shop.rows("goods") == [each for each in GOODS if label == "Yes" or each[0] != "Oolong B"]


def test_a_doubt_of_the_learner_is_asked_while_labelling(page):
    shop = page(teas.swap(">(Oolong|Chai)", r'><span class="flag">New</span> \1')(teas.page(1)))
    shop.add("title", "Sencha B", kind="table")
    shop.here("confirm-page")
    assert shop.view["review"][0]["text"] == "Is this the `title`?"
    pointing = shop.view["review"][0]["answers"][1]
    shop.here(pointing["command"], pick=shop.pick("Oolong B"), **pointing["arguments"])
    assert (shop.rows("rows"), shop.view["review"]) == ([each[:1] for each in GOODS], [])
