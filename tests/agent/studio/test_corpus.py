"""Real sites, wrapped in few actions."""

import json
from pathlib import Path

import pytest

from skipto import Wrapper
from sources.pages import read_file
from tests.agent.studio.user import thorough

CORPUS = Path(__file__).parents[4] / "shared/corpus"
MOST_ACTIONS = 15

pytestmark = [pytest.mark.skipif(not CORPUS.exists(), reason="needs the corpus"), thorough]


def truth(site):
    lines = (CORPUS / site / "truth.jsonl").read_text("utf-8").splitlines()
    return {CORPUS / site / each["page"]: each["data"] for each in map(json.loads, lines)}


def saved(user, folder, looked_up):
    """Save, and return a function that reads a page with the wrapper that was written."""
    user.press("Save")
    assert user.actions <= MOST_ACTIONS
    assert looked_up == []
    (path,) = folder.glob("*.wrapper.yaml")
    return lambda page: Wrapper.load(path).extract(read_file(page))


def test_a_recipe(user, folder, looked_up):
    user.open(CORPUS / "recipes/inspiredtaste.net")
    user.click("Ridiculously Easy Instant Pot Applesauce")
    user.name("title")
    user.click("4 pounds crisp")
    user.name("ingredients", "list")
    user.click("Peel apples, remove the apple cores")
    user.name("steps", "list")
    read = saved(user, folder, looked_up)
    for page, data in truth("recipes/inspiredtaste.net").items():
        # The known answer counts sub-headings as steps. They are the ones that are no sentence.
        assert read(page) == data | {"steps": [step for step in data["steps"] if "." in step]}


def test_a_court_list(user, folder, looked_up):
    user.open(CORPUS / "lists/court-ohioctapp_10")
    user.click("Maiorana v. Walt Disney Co.")
    user.name("name", "table")
    user.click("20AP-207")
    user.name("docket")
    ((page, data),) = truth("lists/court-ohioctapp_10").items()
    assert saved(user, folder, looked_up)(page)["rows"] == data["opinions"]


def test_quotes_with_their_tags(user, folder, looked_up):
    user.open(CORPUS / "lists/quotes")
    user.click("The world as we have created it")
    user.name("text", "table")
    user.click("Albert Einstein")
    user.name("author")
    user.click("deep-thoughts")
    user.name("tags", "list")
    read = saved(user, folder, looked_up)
    for page, data in truth("lists/quotes").items():
        assert read(page)["rows"] == data["quotes"]
