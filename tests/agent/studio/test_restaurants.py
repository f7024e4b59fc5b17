"""From an empty folder to the paper's restaurant query, with the mouse and the keyboard alone."""

import csv
import re
from pathlib import Path

from agent.demo.data import restaurants
from skipto import Agent

QUERY = re.search(r"```sql\n(.*?)```", (Path(__file__).parents[3] / "docs/studio.md").read_text(), re.S)[1]


def wrap_the_listing(user, site):
    user.open(f"{site.url}/dining")
    user.type("Name of the source", "listing")
    user.click("Akatombo")
    user.name("name", "table")
    user.click("2716 Alder St.")
    user.name("address")
    user.click("2648 Halyard Blvd.")  # a sponsored entry, which has another layout
    user.choose("address")
    user.click("MasterCard")
    user.name("cards", "list")
    user.type("Name of rows", "restaurants")
    user.click("Next")
    user.choose("It leads to the next page")
    user.press("Save")


def wrap_the_guide(user, site):
    user.press("Sources", "link")
    user.open(f"{site.url}/search?cuisine=seafood")
    user.type("Name of the source", "guide")
    user.press("Vary cuisine")
    user.click("Anchor & Oar")
    user.name("name", "table")
    user.press("Point at the next link")
    user.click("Next")
    user.page.get_by_text("by the link in next_page").wait_for()
    user.click("Anchor & Oar")
    user.choose("Follow it in each row")


def wrap_the_reviews(user, site):
    user.type("Name of the source", "review")
    user.click("Anchor & Oar")
    user.name("name")
    user.click("$17")
    user.name("cost")
    user.select("399 Tamarind Avenue")
    user.name("street", "table")
    user.select("Los Angeles")
    user.name("city")
    user.type("Name of rows", "addresses")
    user.press("Add pages")
    user.type("Address or path", f"{site.url}/restaurant/113")  # a chain, in another layout
    user.click("$19")
    user.choose("cost")
    for street, city in (("9299 Ivybridge Boulevard", "Phoenix"), ("4174 Yarrow Boulevard", "Las Vegas")):
        user.select(street)
        user.choose("street")
        user.select(city)
        user.choose("city")
    user.press("Save")


def test_two_sites_are_wrapped_by_pointing_and_answer_the_query(user, folder, guide_site, listing_site):
    wrap_the_listing(user, listing_site)
    wrap_the_guide(user, guide_site)
    wrap_the_reviews(user, guide_site)
    user.press("Query", "link")

    expected = sorted(
        (each.name, f"${each.cost}", address.street)
        for each in restaurants()
        for address in each.addresses
        if each.cuisine == "seafood" and address.city == "Los Angeles" and (each.cost or 20) < 20
        if each.listed_as and "Visa" in each.cards
    )
    assert len(expected) > 2
    assert sorted(user.run(QUERY)) == expected
    with Agent(folder / "sources.yaml") as agent:
        assert sorted(agent.query(QUERY, offline=True)) == expected

    with user.page.expect_download() as download:
        user.press("Download CSV")
    assert (
        sorted(map(tuple, list(csv.reader(download.value.path().read_text().splitlines()))[1:])) == expected
    )
    user.page.get_by_role("tab", name="Plan").click()
    assert "guide_rows.link" in user.page.locator(".plan").inner_text()

    user.press("Show listing_restaurants")
    name, street, *_ = user.answer()[20]
    user.press("Open the page of row 21")
    assert street in user.shown.locator("[data-skipto-picked]").inner_text()
    assert {name, street} <= {text for texts in user.highlighted() for text in texts}
    user.press("Correct this page")
    user.page.get_by_role("heading", name="Fields").wait_for()
    assert (name, street) in user.table()
