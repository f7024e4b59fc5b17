"""The studio's screens in Chromium: a hostile page, pointing at awkward text, and queries that go wrong."""

import threading

from tests.sources.loopback import Loopback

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
        f'<li><img src="{n}.png" width=30 height=30><b>{name}</b> 🍴&nbsp;serves {n} now <i>{note}</i>'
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
    expected = [("Tea & 🍰 cake", "4", "4.png"), ("Scone with jam", "5", "5.png"), ("Bun", "6", "6.png")]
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
    user.page.get_by_role("textbox", name="Name of name").fill("person")
    user.page.get_by_role("button", name="Save").click(delay=400)
    user.page.get_by_role("button", name="Query it").wait_for()
    assert "person: Ada" in (folder / "staff.examples.yaml").read_text()
    assert user.page.evaluate(OFF_SCREEN) == []
    user.press("Query", "link")
    user.press("Run")
    assert [row[0] for row in user.answer()] == ["Ada", "Bram", "Cleo"]
    assert user.page.evaluate(OFF_SCREEN) == []
