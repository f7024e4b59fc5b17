"""The studio's screens in Chromium: a hostile page, pointing at awkward text, and queries that go wrong."""

import re
import threading

from agent.studio.showing import assets
from sources.extraction import empty_if
from tests.agent.drift import test_doubts as teas
from tests.agent.studio.test_like import OTHERS, RIVAL, shop  # noqa: F401
from tests.agent.studio.test_sources import NAMES, numbered
from tests.sources.conftest import certificate, trusted  # noqa: F401
from tests.sources.loopback import Loopback, Reply
from tests.sources.test_transport import secure  # noqa: F401

PAYLOAD = "<img src=x onerror=top.document.title='hacked'>"
ATTACK = "top.document.title='hacked';fetch('OTHER/ran')"
HOSTILE = f"""<!doctype html><meta http-equiv=refresh content="0;url=OTHER/refresh"><base href="OTHER/">
<script>{ATTACK}</script><script src="OTHER/script.js"></script><link rel=prefetch href="OTHER/prefetch">
<style>@import "STUDIO/api/overview";
body {{ background: image-set("OTHER/set" 1x, "STUDIO/api/tables" 2x) }}</style>
<body onload="{ATTACK}"><img src=x name=querySelectorAll onerror="{ATTACK}"><img src="STUDIO/api/overview">
<svg onload="{ATTACK}"><script>{ATTACK}</script><style><img src=x onerror="{ATTACK}"></style></svg>
<iframe src="STUDIO/" srcdoc="<script>{ATTACK}</script>"></iframe><object data="OTHER/object"></object>
<form action="STUDIO/api/discard" method=post><input name=parentElement><button>Send it</button></form>
<p><a href="javascript:{ATTACK}">Run it</a>
<a href="OTHER/away" target=_top ping="OTHER/ping">Leave now</a></p>
<h1>{PAYLOAD.replace("<", "&lt;")}</h1>"""
OFF_SCREEN = """() => [...document.querySelectorAll("button, input, select, textarea")]
  .filter((each) => each.getBoundingClientRect().right > innerWidth).map((each) => each.outerHTML)"""
SMUGGLED = f'<script>{ATTACK}</script><img src="STUDIO/api/overview" onerror="{ATTACK}"><img src="OTHER/">'


def test_a_hostile_page_can_neither_run_script_nor_reach_the_api(user, client):
    studio = str(client.base_url).rstrip("/")
    answered = []
    user.page.on("response", lambda reply: reply.frame.parent_frame and answered.append(reply.url))
    with Loopback({"*": "ok"}) as other, Loopback({}) as site:
        site.routes["/"] = HOSTILE.replace("OTHER", other.url).replace("STUDIO", studio)
        user.open(f"{site.url}/")
        for text in ("Send it", "Run it", "Leave now"):
            user.click(text)
            user.card.wait_for()
            user.page.keyboard.press("Escape")
        user.click("<img src=x")
        user.name("title")
        assert user.table() == [(PAYLOAD,)]

        # Had the rewriting let markup through, the sandbox and the policy would still hold.
        user.page.evaluate(
            """(html) => { const page = document.querySelector("iframe").contentDocument;
                page.body.append(page.createRange().createContextualFragment(html)) }""",
            SMUGGLED.replace("OTHER", other.url).replace("STUDIO", studio),
        )
        user.press("Save")
        user.press("Query it")
        assert user.answer()[0][0] == PAYLOAD
        user.press("Open the page of row 1")
        user.shown.locator("h1").wait_for()
        assert (user.page.title(), other.log) == ("skipto studio", [])
    assert answered
    assert [url for url in answered if not url.startswith(f"{studio}/frame/") or client.token in url] == []


def test_picked_files_are_labelled_and_corrected_and_a_reload_loses_nothing(user, folder, tmp_path):
    cakes = [("Tea &amp; 🍰 cake", "4", "sold"), ("Scone\r\nwith jam", "5", "new"), ("Bun", "6", "new")]
    rows = "".join(
        f'<li><img src="//cdn.example/{n}.png" alt=""><b>{name}</b> 🍴&nbsp;serves {n} now <i>{note}</i>'
        for name, n, note in cakes
    )
    (tmp_path / "menu.html").write_bytes(f"<h1>Menu</h1><h2>Winter</h2><ul>{rows}</ul>".encode())
    with user.page.expect_file_chooser() as chooser:
        user.press("Choose saved pages")
    chooser.value.set_files(tmp_path / "menu.html")
    user.shown.locator("h1").wait_for()
    user.wait()

    user.click("Tea")
    user.name("name", "table")
    user.select("4")
    user.name("serves")
    user.shown.locator("img").first.click()
    user.name("picture")
    named = [("Tea & 🍰 cake", "4"), ("Scone with jam", "5"), ("Bun", "6")]
    expected = [(name, n, f"//cdn.example/{n}.png") for name, n in named]
    assert user.table() == expected
    assert ["4", "5", "6"] in user.highlighted()

    user.click("Menu")
    user.name("season")
    user.click("Menu")
    user.choose("Wrong: point at the right one")
    user.click("Winter")
    user.page.get_by_text("Click the right").wait_for(state="detached")
    user.wait()
    user.press("Delete picture")
    user.page.keyboard.press("ControlOrMeta+z")
    user.wait()
    user.page.reload()
    user.page.get_by_role("heading", name="Fields").wait_for()
    assert (user.table("menu_rows"), user.table("menu 1 row")) == (expected, [("Winter",)])
    assert (folder / "pages/menu/menu.html").read_bytes() == (tmp_path / "menu.html").read_bytes()


def test_a_query_shows_progress_is_cancelled_and_reports_problems(user, folder):
    released = threading.Event()
    (folder / "one.html").write_text("<h1>Yala</h1>")
    (folder / "guide.examples.yaml").write_text("- {page: one.html, data: {name: Yala}}")
    with Loopback({"/slow": lambda _: released.wait(30) and "<h1>Late</h1>", "/a": "<h1>Ada</h1>"}) as site:
        entry = f"{{examples: guide.examples.yaml, pages: '{site.url}/{{id}}'}}"
        (folder / "sources.yaml").write_text(f"sources: {{guide: {entry}}}")
        user.press("Query", "link")
        user.type("SQL", "FROM guide WHERE id = 'slow'", "ControlOrMeta+Enter")
        user.page.get_by_text("Reading guide").wait_for()
        user.press("Cancel")
        user.page.get_by_text("The query was cancelled.").wait_for()
        released.set()

        sql = "SELECT name, 9007199254740993 FROM guide WHERE id IN ('a', 'gone')"
        assert user.run(sql) == [("Ada", "9007199254740993")]
        user.page.get_by_role("tab", name="Problems").click()
        assert f"{site.url}/gone" in user.answer()[0]
    assert len(user.run("FROM range(250)")) == 200
    user.press("Show more (50 rows left)")
    user.page.get_by_role("cell", name="249").last.wait_for()
    assert user.answer() == [(str(n),) for n in range(250)]


def test_a_narrow_window_shows_every_control_and_a_slow_press_saves(user, folder):
    user.page.set_viewport_size({"width": 800, "height": 600})
    rows = "".join(f"<li><b>{name}</b></li>" for name in ("Ada", "Bram", "Cleo"))
    (folder / "staff.html").write_text(f"<style>ul {{ display: none }}</style><h1>A</h1><ul>{rows}</ul>")
    user.open("staff.html")
    user.press("Show it without styles")
    user.click("Ada")
    user.name("name", "table")
    user.click("Bram")
    user.card.wait_for()
    assert user.card.get_by_role("button").count() == 4
    user.choose("Wrong: point at the right one")
    frame, prompt = (user.page.locator(each).bounding_box() for each in ("iframe", ".prompt"))
    assert frame["y"] + frame["height"] <= prompt["y"] + 1  # the last row stays within reach
    user.page.get_by_role("textbox", name="Name of name").fill("person")
    user.page.get_by_role("button", name="Save").click(delay=400)
    user.page.get_by_role("button", name="Query it").wait_for()
    assert "person: Ada" in (folder / "staff.examples.yaml").read_text()
    assert user.page.evaluate(OFF_SCREEN) == []
    user.press("Query", "link")
    user.press("Run")
    assert [row[0] for row in user.answer()] == ["Ada", "Bram", "Cleo"]
    assert user.page.evaluate(OFF_SCREEN) == []


def test_a_secure_site_with_styles_elsewhere_is_paged_followed_and_queried(user, secure, monkeypatch):  # noqa: F811
    monkeypatch.setattr(assets, "_is_public", lambda host: host == "localhost")
    cover = "li { position: relative } li a::after, li span { content: ''; position: absolute; inset: 0 }"
    css = Reply(f"h1 {{ color: rgb(1, 2, 3) }} {cover}", headers={"Content-Type": "text/css"})

    def staff(hit):
        link = f"<link rel=stylesheet href={styles.url.replace('127.0.0.1', 'localhost')}/all.css>"
        return link + re.sub(r"(\w+)</a></li>", r"\1</a> <i>Desk of \1</i><span></span></li>", numbered(hit))

    with (
        Loopback({"/all.css": css}) as styles,
        secure({"/": staff, "*": lambda hit: f"<h1>{hit.path}</h1>"}) as site,
    ):
        user.open(f"{site.url}/")
        user.page.frames[1].wait_for_load_state()
        assert user.shown.locator("h1").evaluate("each => getComputedStyle(each).color") == "rgb(1, 2, 3)"
        user.click("Ada")
        user.name("name", "table")
        user.click("Desk of Bram")  # under two covers
        user.name("desk")
        user.click("2")
        user.choose("It leads to the next page")
        user.click("Ada")
        user.choose("Follow it in each row")
        user.click("/person/Ada")
        user.name("path")
        user.press("Save")
        user.press("Query", "link")
        sql = "SELECT name, desk, path FROM site_rows JOIN site_detail ON link = site_detail._url ORDER BY 1"
        assert user.run(sql) == [(name, f"Desk of {name}", f"/person/{name}") for name in NAMES]
    with user.page.expect_download() as download:
        user.press("Download CSV")
    assert download.value.path().read_text().splitlines()[1] == "Ada,Desk of Ada,/person/Ada"
    user.page.get_by_role("tab", name="Plan").click()
    assert "site_rows.link" in user.page.locator(".plan").inner_text()
    user.type("SQL", "FROM site", "End")
    assert user.page.locator(".plan").count() == 0


def test_a_doubt_of_a_query_is_reviewed_in_the_dark(user, folder, monkeypatch):
    monkeypatch.chdir(folder)
    teas.project(teas.CHANGES["left_out"][0], pages=2)
    user.page.emulate_media(color_scheme="dark")
    red, green, blue = re.findall(
        r"\d+", user.page.evaluate("getComputedStyle(document.body).backgroundColor")
    )
    assert max(map(int, (red, green, blue))) < 60
    user.press("Query", "link")
    found = user.run(teas.ALL)
    user.press("See them")
    user.press("Review")
    review = user.page.get_by_role("region", name="Review")
    assert "Is this a row?" in review.inner_text()
    user.wait()
    assert any(text.startswith("Oolong B") for texts in user.highlighted() for text in texts)
    user.press("Yes", within=review)
    user.press("Save")
    user.press("Query", "link")
    assert len(user.run(f"{teas.ALL} ")) == len(found) + 1


def test_a_live_site_is_added_on_screen_and_a_wrong_guess_is_replaced(shop, user, client):  # noqa: F811
    with Loopback({"/": RIVAL}) as site:
        user.press("Add a site like staff")
        user.page.get_by_role("dialog").get_by_role("textbox").fill(f"{site.url}/")
        user.page.keyboard.press("Enter")
        review = user.page.get_by_role("region", name="Review")
        column = 3 - OTHERS[0].index(review.locator("q").inner_text())
        user.wait()
        user.press("No: point at it")
        user.click(OTHERS[0][column])
        review.wait_for(state="detached")
        user.press("Save")
        answer = client.answer("SELECT title, price_text FROM site_rows")
    assert (answer["rows"], answer["problems"]) == ([[each[0], each[column]] for each in OTHERS], [])


def test_a_watched_number_is_synced_and_charted(user, folder):
    (folder / "sources.yaml").write_text("sources:\n  prices: {file: prices.csv}\n")
    (folder / "prices.csv").write_text("title,price\nTides,12\nMoss,9\n")
    user.press("Query", "link")
    user.page.get_by_text("prices", exact=True).click()
    user.press("Watch it for changes")
    user.press("title", "checkbox")
    user.press("Watch")
    user.press("Sync")
    user.answer()
    (folder / "prices.csv").write_text("title,price\nTides,10\nMoss,9\n")
    user.press("Sync")
    assert len(user.answer()) == 1
    user.run("FROM prices_history")
    user.page.get_by_role("tab", name="Chart").click()
    assert sorted(user.page.locator(".chart circle").all_text_contents()) == [
        "Moss: 9",
        "Tides: 10",
        "Tides: 12",
    ]
    widths = user.page.locator(".chart path").evaluate_all("all => all.map((each) => each.getBBox().width)")
    assert widths[0] == widths[1] > 0  # a price that did not change has a line too


def test_messages_name_controls_in_place_of_keys(user):
    messages = {
        "It has a link 'Next'. To read them, add `next: {button: Next}`. "
        "If one page is meant, add `next: false` (line 2).": (
            "It has a link 'Next'. To read them, choose “Point at the next link” under Label. "
            "If one page is meant, set “Next page” to “None”."
        ),
        f"Or add `{empty_if('Gone')}`.": 'Or put "Gone" into “No results” (under Label, More settings).',
        "Gone.\nTo repair it, run: skipto repair -c sources.yaml shop": (
            "Gone.\nTo repair it, choose “Check” and then “Repair” (under Sources)."
        ),
        "Check `pages` and `inputs` (sources.yaml, line 2).": "Check “Pages to read” (under Label).",
        "Set `wait_for` under `render:` to a text, or raise `timeout`.": "Set “Wait for” to a text.",
        "Try --partial.": "Try “Allow a partial answer”.",
    }
    reword = "async (all) => all.map((await import('/static/wording.js')).inOurWords)"
    assert user.page.evaluate(reword, list(messages)) == list(messages.values())
