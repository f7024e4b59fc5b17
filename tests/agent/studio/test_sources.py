"""Setting a source up: its name, its inputs, its paging and its links; and what its queries then give."""

import pytest
import yaml

from tests.agent.studio.client import Labelling, Refused
from tests.sources.loopback import Loopback, Reply

NAMES = ["Ada", "Bram", "Cleo", "Dov", "Edda", "Finn", "Gus", "Hana", "Ivo"]


def listing(names, more=""):
    items = "".join(f'<li><a href="/person/{name}">{name}</a></li>' for name in names)
    return f"<h1>Staff</h1><ul>{items}</ul>{more}"


def names_of(client, source, where=""):
    return [name for (name,) in client.answer(f"SELECT name FROM {source.view['name']}_rows {where}")["rows"]]


def labelled(client, address, html):
    source = client.start(address, html)
    source.add("name", "Ada", after='/Ada"', kind="table")
    return source


@pytest.mark.parametrize(
    ("parameter", "value", "name"),
    [("filter[cat]", "a", "filter_cat"), ("q", "", "q"), ("name", "a", "name_2")],
)
def test_a_varied_parameter_takes_any_value(client, parameter, value, name):
    with Loopback(
        {"/": lambda hit: listing(NAMES[3:6] if hit.query[parameter] == "b" else NAMES[:3])}
    ) as site:
        address = f"{site.url}/?{parameter}={value}".replace("http://127.0.0.1", "localhost")
        staff = labelled(client, address, listing(NAMES[:3]))
        assert staff.view["parameters"] == [parameter]
        staff.act("vary", parameter=parameter)
        staff.act("save")
        assert names_of(client, staff, f"WHERE {name} = 'b'") == NAMES[3:6]


def numbered(hit=None):
    number = int(hit.query.get("p", 1)) if hit else 1
    links = "".join(f"<a href=/?p={n}>{n}</a> " if n != number else f"<b>{n}</b> " for n in (1, 2, 3))
    return listing(NAMES[3 * number - 3 : 3 * number], f"<nav>{links}</nav><a href=/about>About</a>")


def test_a_numbered_pager_is_gathered_and_read_to_its_last_page(client):
    with Loopback({"/": numbered}) as site:
        staff = labelled(client, f"{site.url}/", numbered())
        staff.here("next", pick=staff.link("/?p=2"), button="2")
        assert client.call("gather", source=staff.view["name"]) == "Added 2 more pages to learn from."
        staff.act("save")
        answer = client.answer("SELECT name FROM site_rows")
    assert (answer["rows"], answer["problems"]) == ([[name] for name in NAMES], [])


def test_a_source_of_one_page_stays_so_when_a_field_is_deleted(page):
    staff = page(listing(NAMES[:3]))
    staff.add("title", "Staff")
    staff.act("set-key", key="next", value="false")
    staff.act("delete-field", path=["title"])
    assert staff.view["entry"]["next"] == "false"


@pytest.mark.usefixtures("chromium_path")
def test_the_button_of_a_script_is_pressed_in_a_browser(client):
    script = f"""<script>const names = {NAMES};
    function more(button) {{
      const list = document.querySelector("ul"), next = names.slice(list.children.length).slice(0, 3);
      list.innerHTML += next.map((name) => `<li><a href="/person/${{name}}">${{name}}</a></li>`).join("");
      if (list.children.length == names.length) button.remove();
    }}</script>"""
    html = listing(NAMES[:3], f"<button onclick=more(this)>Load more</button>{script}")
    with Loopback({"/": html}) as site:
        staff = labelled(client, f"{site.url}/", html)
        staff.here("next", button="Load more")
        staff.act("save")
        assert names_of(client, staff) == NAMES


def test_links_are_followed_with_the_cookie_of_their_list_and_a_rename_carries_them_along(client, folder):
    def person(hit):
        return f"<h1>{hit.path[8:]}</h1>" if "seen=1" in hit.headers.get("Cookie", "") else Reply("No", 403)

    with Loopback({"/": Reply(listing(NAMES[:3]), headers={"Set-Cookie": "seen=1"}), "*": person}) as site:
        staff = labelled(client, f"{site.url}/", listing(NAMES[:3]))
        staff.act("rename", name="staff")
        staff.here("follow", pick=staff.link("/person/Ada"), parent=["rows"])
        staff.html = "<h1>Ada</h1>"
        staff.add("name", "Ada")
        staff.act("save")
        Labelling(client, "staff", "").act("rename", name="people")
        assert client.answer("SELECT name FROM staff_detail ORDER BY 1")["rows"] == [
            [each] for each in NAMES[:3]
        ]
    with pytest.raises(Refused, match="`staff_detail`"):
        client.call("delete", name="people")
    client.call("delete", name="staff_detail")
    assert list(yaml.safe_load((folder / "sources.yaml").read_text())["sources"]) == ["people"]
    client.call("delete", name="people")
    assert (client.call("overview")["sources"], (folder / "staff.examples.yaml").exists()) == ([], True)


def test_a_saved_page_with_relative_links_asks_for_its_address(page, client):
    staff = page(listing(NAMES[:3]))
    staff.here("add-field", pick=staff.link("/person/Ada"), name="Größe", parent=[], kind="table")
    assert staff.view["needsAddress"]
    staff.act("set-key", key="base_url", value="staff.example")
    staff.act("save")
    assert not staff.view["needsAddress"]
    assert client.answer("SELECT Größe FROM staff_rows")["rows"][0] == ["https://staff.example/person/Ada"]


def test_a_joined_row_is_found_on_its_page_or_not_at_all(page, client, folder):
    staff = page("".join(f"<div><h2>{name}</h2><ul><li>Visa<li>Cash</ul></div>" for name in NAMES[:3]))
    staff.add("name", "Ada", kind="table")
    staff.add("cards", "Visa", parent=["rows"], kind="list")
    staff.act("save")

    def origin(**cells):
        return client.call("origin", url=(folder / "staff.html").as_uri(), cells=cells)["row"]

    assert tuple(origin(name="Cleo", value="Visa", _position="1")) == staff.at("Visa", "Cleo")
    assert origin(value="Visa", _position="1") is None


def test_the_grid_spells_values_as_the_download_does(client):
    assert client.answer("SELECT 1/0, [1, 2.5], NULL")["rows"] == [["inf", "[1, 2.5]", None]]


def test_a_watched_table_is_synced(client, folder):
    (folder / "sources.yaml").write_text("sources:\n  prices: {file: prices.csv}\n")
    (folder / "prices.csv").write_text("title,price\nTides,12\nMoss,9\n")
    client.call("watch", table="prices", key=["title"])
    client.answer("", sync=True)
    (folder / "prices.csv").write_text("title,price\nTides,10\nMoss,9\n")
    assert client.answer("", sync=True)["count"] == 1
    history = client.answer("SELECT price FROM prices_history WHERE title = 'Tides' ORDER BY _valid_from")
    assert history["rows"] == [["12"], ["10"]]


@pytest.mark.usefixtures("chromium_path")
def test_a_rendered_source_learns_from_its_gathered_pages_as_they_are(client):
    def built(hit):
        number = int(hit.query.get("p", 0))
        html = listing(NAMES[3 * number : 3 * number + 3], "<a href=/?p=1>Next</a>" * (not number))
        return f"<div id=app></div><script src=/app.js></script><script>show({html!r})</script>"

    script = Reply(
        "function show(html) { app.innerHTML = html }", headers={"Content-Type": "text/javascript"}
    )
    with Loopback({"/": built, "/app.js": script}) as site:
        staff = Labelling(client, client.call("start", address=f"{site.url}/", render=True), "")
        staff.here("draft")
        assert client.call("gather", source=staff.view["name"]) == "Added 1 more page to learn from."
        staff.act("save")
        table = staff.view["tables"][-1]
        rows = client.answer(f"SELECT {table['columns'][0]} FROM {table['name']}")["rows"]
    assert rows == [[name] for name in NAMES[:6]]


@pytest.mark.parametrize(("key", "value"), [("pages", "SITE/stuff"), ("missing_if", "Staff"), ("login", "")])
def test_a_setting_with_which_no_page_is_read_is_asked_about(client, folder, key, value):
    def members(hit):
        return listing(NAMES[:3]) if "session=abc" in hit.headers.get("Cookie", "") else Reply("No", 403)

    (folder / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\tabc\n")
    (config := folder / "sources.yaml").write_text("logins: {club: {cookies: cookies.txt}}\nsources: {}\n")
    with Loopback({"/staff": members}) as site:
        staff = labelled(client, f"{site.url}/staff", listing(NAMES[:3]))
        staff.act("save")
        working = config.read_text()
        staff.act("set-key", key=key, value=value.replace("SITE", site.url))
        with pytest.raises(Refused, match=r"first page .* cannot be read"):
            staff.act("save")
        assert config.read_text() == working
        staff.act("save", agreed=["Keep these settings"])
        assert config.read_text() != working


@pytest.mark.usefixtures("chromium_path")
def test_wait_for_shows_the_finished_page(client):
    late = f"<script>setTimeout(() => document.body.innerHTML = {listing(NAMES[:3])!r}, 300)</script>"
    with Loopback({"/": f"<body>Loading{late}"}) as site:
        staff = client.start(f"{site.url}/", "")
        staff.act("wait-for", text="Cleo")
    staff.here("draft")
    assert (len(staff.view["pages"]), [row[0] for row in staff.rows(*staff.view["tables"][-1]["path"])]) == (
        1,
        NAMES[:3],
    )
