"""The project's files: what saving writes, what it leaves alone, and what survives a restart."""

import json
import shutil
from importlib.resources import files

import pytest
import yaml

from agent.studio.server import StudioServer
from skipto import Agent, Wrapper
from tests.agent.studio.client import Client, Labelling, Refused

PAGE = "<h1>Yala</h1><p>Cost: <b>$18</b></p><p>Phone: <i>508-1570</i></p>"
EXAMPLES = "# mine\n- page: yala.html   # the first\n  data:\n    name: Yala  # as shown\n"
CONFIG = (
    "# my sources\nsources:\n  guide:  # one page\n    examples: guide.examples.yaml\n    pages: yala.html\n"
)


@pytest.fixture
def guide(client, folder):
    for name, text in (("yala.html", PAGE), ("guide.examples.yaml", EXAMPLES), ("sources.yaml", CONFIG)):
        (folder / name).write_text(text)
    return Labelling(client, "guide", PAGE)


def test_saving_adds_to_the_files_and_keeps_comments_and_edits_elsewhere(guide, folder):
    guide.add("cost", "$18")
    guide.act("set-key", key="locale", value="en_US")
    (folder / "sources.yaml").write_text(CONFIG + "views: {one: SELECT 1}  # meanwhile\n")
    guide.act("save")
    assert (folder / "guide.examples.yaml").read_text() == EXAMPLES + "    cost: $18\n"
    assert (
        folder / "sources.yaml"
    ).read_text() == CONFIG + "    locale: en_US\nviews: {one: SELECT 1}  # meanwhile\n"
    assert Wrapper.load(folder / "guide.wrapper.yaml").extract(PAGE) == {"name": "Yala", "cost": "$18"}
    written = (folder / "guide.wrapper.yaml").stat().st_mtime_ns
    with Agent(folder / "sources.yaml") as agent:
        assert agent.query("SELECT cost, cost_currency FROM guide").fetchall() == [(18, "USD")]
    assert (folder / "guide.wrapper.yaml").stat().st_mtime_ns == written


def test_an_edit_made_meanwhile_is_kept_beside_the_new_labels(guide, folder):
    guide.add("cost", "$18")
    (folder / "guide.examples.yaml").write_text(EXAMPLES + "    phone: 508-1570\n")
    guide.act("save")
    data = yaml.safe_load((folder / "guide.examples.yaml").read_text())[0]["data"]
    assert data == {"name": "Yala", "cost": "$18", "phone": "508-1570"}


@pytest.mark.parametrize(("keep_mine", "cost"), [(True, "$18"), (False, "18")])
def test_only_a_clash_is_asked_about(guide, folder, keep_mine, cost):
    guide.add("cost", "$18")
    (folder / "dune.html").write_text(PAGE.replace("Yala", "Dune"))
    theirs = EXAMPLES + "    cost: '18'\n- {page: dune.html, data: {name: Dune}}\n"
    (folder / "guide.examples.yaml").write_text(theirs)
    with pytest.raises(Refused, match=r"changed `cost` on yala\.html\.") as refusal:
        guide.act("save")
    assert (refusal.value.kind, (folder / "guide.examples.yaml").read_text()) == ("conflict", theirs)
    guide.act("reread", keep_mine=keep_mine)
    guide.act("save")
    saved = [each["data"] for each in yaml.safe_load((folder / "guide.examples.yaml").read_text())]
    assert saved == [{"name": "Yala", "cost": cost}, {"name": "Dune"}]


def test_a_field_without_a_rule_is_asked_about_and_undo_outlasts_the_save(guide, folder):
    guide.add("cost", "$18")
    guide.here("deny", path=["cost"], agreed=["Do it anyway"])
    with pytest.raises(Refused, match="No rule gives the labels of `cost`") as refusal:
        guide.act("save")
    assert (refusal.value.kind, (folder / "guide.examples.yaml").read_text()) == ("question", EXAMPLES)
    guide.act("save", agreed=["Save anyway"])
    guide.act("undo")
    guide.act("save")
    assert (folder / "guide.examples.yaml").read_text() == EXAMPLES + "    cost: $18\n"


def test_a_save_that_breaks_a_view_is_asked_about_and_a_broken_view_hides_no_table(guide, client, folder):
    (folder / "sources.yaml").write_text(CONFIG + "views: {names: SELECT name FROM guide}\n")
    guide.act("rename-field", path=["name"], name="title")
    with pytest.raises(Refused, match="`names`"):
        guide.act("save")
    assert client.answer("FROM names")["rows"] == [["Yala"]]
    guide.act("save", agreed=["Break them"])
    listing = client.call("tables")
    assert ([each["name"] for each in listing["tables"]], list(listing["failures"])) == (["guide"], ["names"])


def test_a_save_after_which_the_source_would_fail_is_taken_back(guide, folder):
    guide.add("cost", "$18")
    guide.add("cost_text", "508-1570")
    with pytest.raises(Refused, match="Nothing was saved"):
        guide.act("save", agreed=["Break them"])
    assert (folder / "guide.examples.yaml").read_text() == EXAMPLES
    assert not (folder / "guide.wrapper.yaml").exists()


def test_a_key_that_both_changed_is_a_conflict(guide, folder):
    guide.act("set-key", key="locale", value="en_US")
    (folder / "sources.yaml").write_text(CONFIG + "    locale: de_DE\n")
    with pytest.raises(Refused, match="`locale` in the config"):
        guide.act("save")


def test_a_wrapper_that_was_edited_by_hand_is_shown_and_not_replaced_unasked(guide, folder):
    guide.add("cost", "$18")
    guide.act("save")
    path = folder / "guide.wrapper.yaml"
    path.write_text(path.read_text().replace("SkipInto(<h1>)", "SkipInto(<i>)"))
    guide.act("view")
    assert guide.rows() == [("508-1570", "$18")]
    guide.add("phone", "508-1570")
    path.write_text(edited := path.read_text().replace("fields:", "fields:  # checked in May"))
    with pytest.raises(Refused, match="without comments and the rule of `name`"):
        guide.act("save", agreed=["Save anyway"])
    assert path.read_text() == edited
    guide.act("save", agreed=["Learn it anew"])
    assert (folder / "guide.wrapper.old-1.yaml").read_text() == edited


def test_a_bad_setting_writes_nothing(guide, folder):
    guide.add("cost", "$18")
    guide.act("set-key", key="locale", value="klingon")
    with pytest.raises(Refused, match="not a locale"):
        guide.act("save")
    assert [(folder / name).read_text() for name in ("guide.examples.yaml", "sources.yaml")] == [
        EXAMPLES,
        CONFIG,
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_keep_their_encoding_and_line_ends(guide, folder, encoding):
    (folder / "guide.examples.yaml").write_text(EXAMPLES, encoding, newline="\r\n")
    guide.add("cost", "$18")
    guide.act("save")
    expected = (EXAMPLES + "    cost: $18\n").replace("\n", "\r\n").encode(encoding)
    assert (folder / "guide.examples.yaml").read_bytes() == expected


def test_unsaved_labels_of_format_1_open_after_a_restart_and_newer_ones_are_refused(folder):
    (folder / "yala.html").write_text(PAGE)
    work = {"labels": {"yala.html": {"name": "Yala"}}, "entry": {"pages": "yala.html"}}
    stored = {"format": 1, "name": "new", "pages": {"yala.html": {}}, "shown": "yala.html", "work": work}
    (folder / ".skipto/studio").mkdir(parents=True)
    (folder / ".skipto/studio/new.json").write_text(json.dumps(stored))
    (folder / ".skipto/studio/later.json").write_text(json.dumps(stored | {"format": 2}))
    with StudioServer(folder / "sources.yaml") as first, Client(first.url) as client:
        Labelling(client, "new", PAGE).add("cost", "$18")
    with StudioServer(folder / "sources.yaml") as second, Client(second.url) as client:
        assert Labelling(client, "new", PAGE).rows() == [("Yala", "$18")]
        assert "Upgrade skipto" in client.call("overview")["failures"][0]


def test_renaming_a_followed_list_carries_the_config_along(client, folder):
    shutil.copytree(str(files("skipto_config")), folder, dirs_exist_ok=True)
    before = {name: (folder / name).read_text() for name in ("sources.yaml", "guide.examples.yaml")}
    guide = Labelling(client, "guide", "")
    with pytest.raises(Refused, match="review follows"):
        guide.act("delete-field", path=["results"])
    guide.act("rename-field", path=["results"], name="matches")
    guide.act("rename-field", path=["next_page"], name="following")
    guide.act("save", agreed=["Break them"])  # the view `scores` names the old table
    config = before["sources.yaml"].replace("follow: guide_results", "follow: guide_matches")
    assert (folder / "sources.yaml").read_text() == config.replace("next: next_page   ", "next: following   ")
    examples = (
        before["guide.examples.yaml"].replace(" results: ", " matches: ").replace("next_page", "following")
    )
    assert (folder / "guide.examples.yaml").read_text() == examples


def test_nothing_is_written_outside_the_project(guide, client, folder):
    outside = folder.parent / "guide.examples.yaml"
    (folder / "guide.examples.yaml").rename(outside)
    (folder / "guide.examples.yaml").symlink_to(outside)
    (folder / "pages").symlink_to(folder.parent)
    guide.add("cost", "$18")
    with pytest.raises(Refused, match="outside the project folder"):
        guide.act("save")
    for name in (
        "../a.html",
        "pages/../../a.html",
        str(folder.parent / "a.html"),
        "pages/a.html",
        "sources.yaml",
    ):
        assert client.post("/api/upload", params={"name": name}, content=PAGE).status_code == 400
    with pytest.raises(Refused, match="changes nothing"):
        client.answer(f"COPY (SELECT 1) TO '{folder.parent / 'a.csv'}'")
    assert (outside.read_text(), sorted(folder.parent.iterdir())) == (EXAMPLES, [outside, folder])


BIRDS = ["Wren", "Feeder", "Heron", "Swift", "Crane", "Finch", "Robin"]
LIST = "<h1>Log</h1><ul>{}</ul>".format("".join(f"<li><b>{name}</b></li>" for name in BIRDS))
GAPS = "- page: log.html\n  data:\n    birds: [Wren, {_not: Feeder}, ..., Crane, ...]\n"


@pytest.fixture
def log(client, folder):
    config = "sources:\n  log:\n    examples: log.examples.yaml\n    pages: log.html\n"
    for name, text in (("log.html", LIST), ("log.examples.yaml", GAPS), ("sources.yaml", config)):
        (folder / name).write_text(text)
    return Labelling(client, "log", LIST)


def test_saving_keeps_a_gap_and_a_not_in_a_list(log, folder):
    log.add("title", "Log")
    log.act("save")
    assert (folder / "log.examples.yaml").read_text() == GAPS + "    title: Log\n"
    birds = Wrapper.load(folder / "log.wrapper.yaml").extract(LIST)["birds"]
    assert birds == [name for name in BIRDS if name != "Feeder"]


@pytest.mark.parametrize(
    ("change", "birds"),
    [
        (lambda log: log.here("confirm-page"), ["Heron", "Swift", "...", "Crane", "..."]),
        (lambda log: log.label("birds.value", "Swift"), ["...", "Swift", "...", "Crane", "..."]),
        (lambda log: log.here("drop-row", path=["birds"], row=log.at("Crane")), ["...", {"_not": "Crane"}]),
    ],
)
def test_a_gap_stays_true_when_the_rows_around_it_change(log, folder, change, birds):
    change(log)
    log.act("save")
    saved = yaml.safe_load((folder / "log.examples.yaml").read_text())[0]["data"]["birds"]
    saved.remove({"_not": "Feeder"})
    assert saved == ["Wren", *birds]
