"""What a sync reports, and what it must not."""

import json
from xml.etree import ElementTree

import duckdb
import pytest

from agent.errors import ProblemWarning
from skipto import Agent, SkiptoError
from tests.agent.drift import test_doubts as teas
from tests.agent.history.shops import PRICE, WRAPPER
from tests.sources.loopback import Reply

LIST = "history: {a_results: {key: name}}"
UNION = "views: {shops: {union: ['*_results']}}\nhistory: {shops: {key: [_source, name]}}\n"
JOINED = (
    "views: {v: 'SELECT r.name, i.cost, r._url AS page "
    "FROM a_results r LEFT JOIN item i ON i._url = r.link'}\n"
)
ATOM = "{http://www.w3.org/2005/Atom}"


def begun(monitor, config=LIST, **keys):
    monitor.configure(config, **keys)
    assert monitor.sync()
    return monitor


def test_it_reports_what_was_added_changed_and_removed_and_then_nothing(monitor):
    monitor.configure(LIST)
    assert monitor.query("SELECT name, _change, _synced_at FROM a_results_changes") == []
    assert monitor.sync() == [f"added a{number}" for number in range(1, 8)]
    monitor.a.stock = {"new": 9, "newer": 8} | monitor.a.stock | {"a2": 20, "a3": "$3.00"}
    del monitor.a.stock["a7"]
    assert monitor.sync(show="name price") == [
        "added new 9",
        "added newer 8",
        "changed a2 20",
        "removed a7 7",
    ]
    assert (monitor.run("sync"), monitor.stderr) == ("", "")
    monitor.server.log.clear()
    versions = "SELECT price, _valid_to IS NULL FROM a_results_history WHERE name = 'a2' ORDER BY _valid_from"
    assert monitor.query(versions) == [(2, False), (20, True)]
    assert monitor.query("SELECT count(*) FROM a_results_changes") == [(11,)]
    assert "a row for each version" in monitor.run("tables")
    assert not monitor.server.log


def test_only_tracked_columns_make_a_change(monitor):
    begun(monitor, "history: {a_results: {key: name, track: link}}").a.stock["a1"] = 5
    assert monitor.sync() == []


def test_a_field_that_is_only_named_like_a_spelling_is_tracked(monitor):
    monitor.write("list.yaml", WRAPPER.replace("price: {type: money,", "name_text: {"))
    begun(monitor).a.stock["a1"] = 5
    assert monitor.sync() == ["changed a1"]


@pytest.mark.parametrize("outage", [("down", 1), ("cut", 1)])
def test_a_failing_site_changes_nothing_and_stops_no_other(monitor, outage):
    begun(monitor, UNION).a.outage = outage
    monitor.a.stock["a1"] = monitor.b.stock["b1"] = 50
    assert monitor.sync(code=4) == ["changed b1"]
    assert "a was not synced in shops" in monitor.stderr
    monitor.a.outage = None
    assert monitor.sync() == ["changed a1"]


def test_a_site_that_cannot_even_be_opened_stops_no_other(monitor):
    monitor.configure(UNION, sources=f"  c: {{pages: '{monitor.server.url}/gone'}}")
    assert len(monitor.sync(code=4)) == 14
    assert "c was not synced" in monitor.stderr


def test_expect_is_held_against_each_site_and_min_rows_against_all(monitor):
    begun(monitor, UNION + "expect: {shops: {check: price < 99, min_rows: 10}}")
    monitor.a.stock["a1"], monitor.b.stock["b1"] = 100, 50
    assert monitor.sync(code=4) == ["changed b1"]
    assert "a was not synced in shops. shops breaks `check" in monitor.stderr
    monitor.a.stock = {"a1": 1}
    assert monitor.sync(code=4) == []
    assert "min_rows" in monitor.stderr


def test_dropping_a_site_from_the_union_removes_nothing(monitor):
    begun(monitor, UNION).configure(UNION.replace("*", "b"))
    assert monitor.sync() == []
    assert monitor.query("SELECT count(*) FROM shops_history WHERE _valid_to IS NULL") == [(14,)]


@pytest.mark.parametrize(("entry", "keys"), [("", "max_pages: 2"), (", removals: false", "")])
def test_a_read_that_is_meant_to_be_short_removes_nothing_and_says_nothing(monitor, entry, keys):
    begun(monitor).configure(f"history: {{a_results: {{key: name{entry}}}}}", a=keys)
    monitor.a.stock = {"new": 1} | monitor.a.stock
    del monitor.a.stock["a1"]
    assert (monitor.sync(), monitor.stderr) == (["added new"], "")


def test_a_dead_link_removes_nothing_and_empties_no_value(monitor):
    begun(monitor, JOINED + "history: {item: {key: _url}, v: {key: name}}")
    assert monitor.server.count() == 3 + 7
    monitor.a.dead, monitor.a.stock["a3"] = {"a2"}, 30
    del monitor.a.stock["a1"]
    assert monitor.sync("--strict", code=4) == []
    assert monitor.sync(show="_table name") == ["changed item a3", "changed v a3"]
    assert "nothing is removed" in monitor.stderr
    monitor.a.dead = set()
    assert monitor.sync("v") == ["removed a1"]


def test_a_list_that_has_lost_its_next_link_removes_nothing(monitor):
    page = monitor.a.page
    begun(monitor).server.routes["/a"] = lambda hit: page(hit).replace('class="next"', 'rel="next"')
    assert monitor.sync() == []
    assert "4 rows of a_results could not be found" in monitor.stderr


def tea_shop(monitor, entry):
    """A learned wrapper, which has doubts as no written one does. Returns the pages, to be changed."""
    pages = [teas.page(number) for number in range(3)]

    def page(hit):
        number = int(hit.query.get("page", 0))
        return pages[number] if number < len(pages) else None

    monitor.server.routes["/tea"] = page
    monitor.write("first.html", pages[0])
    example = {"page": "first.html", "data": {"goods": [*(teas.good(0, n) for n in range(3)), "..."]}}
    monitor.write("tea.examples.yaml", f"- {json.dumps(example)}\n")
    keys = (
        f"pages: '{monitor.server.url}/tea?page={{page}}', next: {{number: page, start: 0}}, unlabelled: []"
    )
    source = f"  tea: {{examples: tea.examples.yaml, {keys}}}"
    monitor.configure(f"history: {{tea_goods: {{key: title{entry}}}}}", sources=source)
    return pages


@pytest.mark.parametrize(("sign", "removed"), [("left_out", []), ("shape", ["removed Chai C"])])
def test_only_a_doubt_about_left_out_rows_holds_back_removals(monitor, sign, removed):
    pages = tea_shop(monitor, ", track: []")
    assert len(monitor.sync("--sure", show="title")) == 24
    change, complaint = teas.CHANGES[sign]
    pages[1:] = change(pages[1]), pages[2].replace("Chai", "Matcha")
    assert monitor.sync("--sure", code=4) == []
    assert "tea_goods was not synced" in monitor.stderr and complaint in monitor.stderr
    assert monitor.sync(show="title") == ["added Matcha C", *removed]
    assert ("nothing is removed" in monitor.stderr) == (not removed)


def test_until_seen_goes_back_for_rows_that_were_left_out(monitor):
    pages = tea_shop(monitor, ", until: seen")
    pages[2] = teas.CHANGES["left_out"][0](pages[2])
    assert len(monitor.sync(show="title")) == 23
    pages[2] = teas.page(2)
    assert monitor.sync(show="title") == ["added Oolong C"]
    assert (monitor.sync(), monitor.server.count()) == ([], 1)


@pytest.mark.parametrize(
    "view", ["FROM a_results", "SELECT name, price * 2 FROM a_results", "FROM a_results WHERE price < 50"]
)
def test_a_value_that_fails_to_convert_keeps_its_old_one(monitor, view):
    begun(monitor, f"views: {{v: '{view}'}}\nhistory: {{v: {{key: name}}}}").a.stock["a1"] = "Call us"
    assert monitor.sync() == []
    assert "is no money" in monitor.stderr and "keeps any old value" in monitor.stderr


def test_a_value_that_is_gone_is_a_change_beside_one_that_fails(monitor):
    begun(monitor).a.stock |= {"a1": "Call us", "a2": ""}
    assert monitor.sync(show="name price") == ["changed a2 None"]


@pytest.mark.parametrize(("price", "shown"), [(1, "is repeated in 2 rows"), ("", "is NULL in 1 row")])
def test_a_bad_key_is_an_error_that_shows_its_rows(monitor, price, shown):
    begun(monitor, "history: {a_results: {key: price}}").a.stock["odd"] = price
    assert monitor.sync(code=1) == []
    assert shown in monitor.stderr and "odd" in monitor.stderr
    with Agent(monitor.config) as agent, pytest.raises(SkiptoError, match=shown):
        agent.sync()


def test_a_key_without_the_source_must_be_unique_over_all_sites(monitor):
    begun(monitor, UNION.replace("_source, ", "")).b.stock["a1"] = 1
    assert monitor.sync(code=1) == []
    del monitor.a.stock["a1"]
    assert monitor.sync(show="name _source") == ["changed a1 b"]  # its link is now b's
    assert monitor.query("SELECT _source FROM shops_history WHERE name = 'a1' AND _valid_to IS NULL") == [
        ("b",)
    ]


def test_a_new_key_must_fit_the_stored_rows(monitor):
    monitor.a.stock["a2"] = 1
    begun(monitor).configure("history: {a_results: {key: link}}")
    assert monitor.sync() == []
    monitor.a.stock["a2"] = 2
    monitor.configure("history: {a_results: {key: price}}")
    monitor.sync(code=1)
    assert "Go back to the old key" in monitor.stderr


def test_adding_and_dropping_a_column_are_no_changes_even_for_a_site_that_was_down(monitor):
    monitor.write("list.yaml", WRAPPER.replace(PRICE, ""))
    begun(monitor, UNION).write("list.yaml", WRAPPER)
    monitor.b.outage = "down", 1
    assert monitor.sync(code=4) == []
    monitor.b.outage, monitor.a.stock["a1"] = None, 9
    assert monitor.sync() == ["changed a1"]
    monitor.write("list.yaml", WRAPPER.replace(PRICE, ""))
    assert monitor.sync() == []
    prices = monitor.query("SELECT price FROM shops_history WHERE name = 'a1' ORDER BY _valid_from")
    assert prices == [(None,), (1,), (9,), (None,)]


def test_a_repair_reports_real_changes_but_not_a_column_that_is_read_anew(monitor):
    monitor.write("list.yaml", WRAPPER.replace("SkipTo(<a>) Attribute(href)", "SkipTo(<a>) Attribute(no)"))
    begun(monitor).write("list.yaml", WRAPPER)
    monitor.a.stock["a1"] = 9
    assert monitor.sync() == ["changed a1"]
    assert "link differs in 7 of 7 rows" in monitor.stderr
    monitor.write("list.yaml", WRAPPER.replace("learned:", PRICE.replace("price", "cost") + "learned:"))
    monitor.a.stock = dict.fromkeys(monitor.a.stock, 99)  # on the day that another field is added
    assert len(monitor.sync()) == 7


def test_a_new_type_loses_no_old_value(monitor):
    begun(monitor, a="types: {price: text}").configure(LIST)
    assert monitor.sync() == []
    sql = "SELECT price, price_was FROM a_results_history WHERE name = 'a1' ORDER BY _valid_from"
    assert monitor.query(sql) == [(None, "$1"), (1, None)]
    assert (monitor.sync(), monitor.stderr) == ([], "")


def test_a_type_that_follows_the_data_hides_no_change(monitor):
    def sync(*prices):
        rows = "".join(f"{name},{price},\n" for name, price in zip("wxyz", prices, strict=True))
        monitor.write("c.csv", f'name,price,"é \\x ""\'"\n{rows}')
        return monitor.sync(show="name price")

    monitor.configure("history: {c: {key: name}}", sources="  c: {file: c.csv}")
    assert len(sync(2, 3, 4, 5)) == 4
    assert len(sync(1.5, 2, 3, 4)) == 4
    assert sync("1.50", "2.00", "3.00", "soon") == ["changed z soon"]
    assert sync("1.50", "2.00", "3.00", "soon") == []
    assert sync(7, 2, 3, 5.5) == ["changed w 7.0", "changed z 5.5"]
    assert len(sync("", "", "", "")) == 4
    assert monitor.query("SELECT max(price + 1) FROM c_history") == [(8,)]


@pytest.mark.parametrize("table", ["c", "v"])
def test_a_missing_file_stops_no_other_history(monitor, table):
    entries = f"views: {{v: FROM c}}\nhistory: {{{table}: {{key: name}}, a_results: {{key: name}}}}"
    monitor.configure(entries, sources="  c: {file: c.csv}")
    assert len(monitor.sync(code=4)) == 7
    assert f"{table} was not synced" in monitor.stderr and "no file" in monitor.stderr


def test_a_limit_is_not_said_to_be_resumable(monitor):
    monitor.configure(LIST)
    assert monitor.sync("--max-requests", 1, code=4) == []
    assert "Raise --max-requests" in monitor.stderr and "goes on" not in monitor.stderr


def test_stored_pages_are_revalidated(monitor):
    def page(hit):
        is_known = hit.headers.get("If-None-Match") == '"1"'
        return Reply("", 304) if is_known else Reply(monitor.a.page(hit), headers={"ETag": '"1"'})

    monitor.server.routes["/a"] = page
    assert begun(monitor).sync() == []
    assert [hit.headers.get("If-None-Match") for hit in monitor.server.hits] == ['"1"'] * 3


def test_a_redesign_changes_nothing_and_its_repair_reports_only_what_changed(monitor):
    pages = tea_shop(monitor, "")
    monitor.sync(show="title")
    pages[:] = (each.replace("h3", "h4").replace("span", "b").replace('class="', 'id="x') for each in pages)
    pages[2] = pages[2].replace("$4.15", "$3.99")
    assert monitor.sync(code=4) == []
    assert "skipto repair" in monitor.stderr
    monitor.run("repair", "tea")
    assert monitor.sync(show="title price") == ["changed Sencha C 3.99"]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("a_result: {key: name}", "no table. Did you mean a_results"),
        ("a_results: {key: nam}", "no column nam. Did you mean name"),
        ("a_results: {key: name, track: price_text}", "never makes a change"),
        ("a_results: {key: name, trak: price}", "Did you mean track"),
        ("a_results: {key: 'name, link'}", "For several, write [name, link]"),
        ("a_results: name", "give each table its key"),
        ("a_results: {track: price}", "key is missing"),
        ("a_results: {key: name, until: seen, removals: true}", "too little"),
        ("a_results: {key: _id, until: seen}", "names a place"),
        ("item: {key: name, until: seen}", "stands on the pages that item follows"),
        ("up: {key: name, until: seen}", "worked out by a view"),
        ("top: {key: name, until: seen}", "needs all of a_results"),
    ],
)
def test_an_entry_that_does_not_fit_is_refused_before_any_request(monitor, entry, message):
    views = "views: {up: SELECT upper(name) AS name FROM a_results, top: FROM a_results LIMIT 2}"
    monitor.configure(f"{views}\nhistory: {{{entry}}}")
    monitor.sync(code=1)
    assert message in monitor.stderr and "line " in monitor.stderr
    assert not monitor.server.log


def test_until_seen_reads_one_page_of_an_unchanged_list(monitor):
    entry = "expect: {a_results: {min_rows: 7}}\nhistory: {a_results: {key: name, until: seen}}"
    begun(monitor, entry, a="total: count").a.stock["a1"] = 50
    assert (monitor.sync(), monitor.server.count(), monitor.stderr) == ([], 1, "")
    monitor.a.stock = {"new": 1} | monitor.a.stock
    assert (monitor.sync(), monitor.server.count()) == (["added new"], 2)


@pytest.mark.parametrize(
    "config",
    [
        "history: {item: {key: _url, until: seen}}",
        JOINED + "history: {v: {key: name, until: seen}}",
        "views: {u: {union: item}}\nexpect: {u: {min_rows: 5}}\n"
        "history: {u: {key: [_source, _url], until: seen}}",
    ],
)
def test_until_seen_follows_only_the_links_of_new_rows(monitor, config):
    begun(monitor, config).a.stock = {"new": 1} | monitor.a.stock
    assert monitor.sync() == ["added new"]
    assert [hit.target for hit in monitor.server.hits] == ["/a", "/a?page=2", "/a?item=new"]


@pytest.mark.parametrize(("dead_days", "added"), [(2, ["added late"]), (3, [])])
def test_until_seen_tries_a_dead_link_behind_known_rows_three_times(monitor, dead_days, added):
    monitor.a.size, monitor.a.stock, monitor.a.dead = 1, {"a1": 1, "late": 2}, {"late"}
    monitor.configure("history: {item: {key: _url, until: seen}}")
    assert [change for _ in range(dead_days) for change in monitor.sync()] == ["added a1"]
    monitor.a.dead = set()
    assert (monitor.sync(), monitor.server.count()) == (added, 3 if added else 1)


def test_until_seen_goes_back_for_the_rows_behind_a_broken_pager(monitor):
    monitor.server.routes["/a"] = lambda hit: monitor.a.page(hit).replace('class="next"', 'rel="next"')
    begun(monitor, "history: {a_results: {key: name, until: seen}}").server.routes["/a"] = monitor.a.page
    assert monitor.sync() == ["added a4", "added a5", "added a6", "added a7"]
    assert (monitor.sync(), monitor.server.count()) == ([], 1)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_file_holds_the_changes_of_the_last_sync_alone(monitor, tmp_path, suffix):
    monitor.configure("history: {a_results: {key: name}, b: {key: _url}}")
    for count in (10, 0):
        assert monitor.run("sync", "-o", path := tmp_path / f"out.{suffix}") == ""
        assert duckdb.sql(f"SELECT count(*) FROM '{path}'").fetchall() == [(count,)]


def test_a_feed_keeps_text_as_text_and_in_a_file_its_earlier_entries(monitor, tmp_path):
    begun(monitor).a.stock["<x>&\x08"] = 1
    [entry] = ElementTree.fromstring(monitor.run("sync", "--format", "atom")).findall(f"{ATOM}entry")
    assert entry.findtext(f"{ATOM}title").startswith("a_results added: <x>&")
    assert "/a?item=" in entry.find(f"{ATOM}link").get("href")
    assert monitor.run("sync", "--format", "atom") == ""
    monitor.run("sync", "-o", tmp_path / "feed.xml")
    ids = [
        each.findtext(f"{ATOM}id")
        for each in ElementTree.parse(tmp_path / "feed.xml").findall(f"{ATOM}entry")
    ]
    assert (len(set(ids)), ids[0]) == (8, entry.findtext(f"{ATOM}id"))


def test_python_gets_the_changes_as_a_result(monitor):
    monitor.configure(UNION)
    monitor.b.outage = "down", 1
    with Agent(monitor.config) as agent:
        with pytest.warns(ProblemWarning, match="b was not synced"):
            result = agent.sync("shops")
        assert result.columns[:5] == ["_table", "_change", "_synced_at", "_source", "name"]
        assert (len(result), result.complete, result.requests) == (7, False, 4)
        assert agent.query("SELECT source, kind FROM _problems").fetchall() == [("b", "fetch")]
        monitor.b.outage = None
        assert (len(agent.sync()), len(agent.sync())) == (7, 0)
        assert len(agent.query("FROM shops_history")) == 14


def test_a_json_site_that_gains_a_key_reports_only_what_changed(monitor):
    items = [{"id": number, "price": number} for number in range(4)]
    monitor.server.routes["/j"] = lambda hit: json.dumps(items)
    monitor.configure(
        "views: {u: {union: j_items}}\nhistory: {u: {key: id}}",
        sources=f"  j: {{pages: '{monitor.server.url}/j'}}",
    )
    assert len(monitor.sync(show="id")) == 4
    items[:] = [each | {"colour": "red"} for each in items]
    items[1]["price"] = 1.5
    assert monitor.sync(show="id price") == ["changed 1 1.5"]
