"""A query extracts only the fields that it uses, and no answer shows it."""

from collections import Counter

import duckdb
import pytest

from skipto import Agent, SkiptoError, Wrapper
from tests.agent.town import WRAPPERS, rows

PAGE = (
    "<title>Town</title><h1>{name}</h1><i>{stars}</i><tt>{code}</tt><a class='see' href='/c/{code}'>go</a>"
    "<ul>{cards}</ul>"
)
QUERIES = """\
SELECT count(*) FROM r
SELECT count(*) FROM r_cards
SELECT stars_text FROM r
SELECT chef_link FROM r
SELECT _id FROM r
SELECT _parent_id, _position FROM r_cards
SELECT r._id, c._id, card FROM r JOIN r_cards c ON c._parent_id = r._id
SELECT r FROM r
SELECT r.* FROM r
SELECT #3 FROM r
SELECT to_json(x) FROM (FROM r) x
SELECT struct_pack(*COLUMNS(*)) FROM r
SELECT list(name ORDER BY name DESC)[1:2] FROM r
SELECT array(SELECT name FROM r ORDER BY name)[2], ARRAY[1, 2][1]
SELECT list[1], t.list[2], "array"[1] FROM (SELECT name AS list, _url AS "array" FROM r) AS t
SELECT count(DISTINCT (name, stars)) FROM r
SELECT hash(*COLUMNS('s')) FROM r
SELECT name FROM r WHERE COLUMNS('^s') IS NOT NULL
SELECT * LIKE 's%' FROM r
SELECT * REPLACE (stars + 1 AS code) FROM r
SELECT n FROM (SELECT * RENAME (stars AS n) FROM r)
SELECT b FROM r t(a, b)
SELECT b FROM (FROM r) t(a, b)
WITH t(a, b) AS (FROM r) SELECT b FROM t
WITH t AS MATERIALIZED (FROM r) SELECT a.name, b.stars FROM t a, t b
SELECT name_1 FROM (FROM r a, r b)
SELECT upper(code -> '$') FROM r
SELECT list_transform([1], lambda x: x + stars) FROM r
SELECT [stars FOR x IN [1]] FROM r
SELECT code.upper() FROM r
SELECT n: stars FROM r
SELECT name FROM r ORDER BY stars DESC, code LIMIT 2
SELECT name FROM (FROM r ORDER BY 2 DESC, 4 LIMIT 2)
SELECT name FROM r ORDER BY COLUMNS('^(stars|code)$') DESC LIMIT 2
SELECT name FROM r ORDER BY * DESC LIMIT 2
SELECT stars AS code FROM r WHERE code > '2'
SELECT name AS stars FROM r ORDER BY -stars::INT, code LIMIT 1
SELECT max(name) AS stars FROM r GROUP BY stars
SELECT DISTINCT ON (stars) name FROM r ORDER BY stars, code
SELECT name FROM r WINDOW w AS (PARTITION BY stars ORDER BY code DESC) QUALIFY row_number() OVER w = 1
SELECT string_agg(name ORDER BY code DESC) FILTER (stars > 0) FROM r
SELECT count(*) FROM (SELECT DISTINCT * EXCLUDE (_id, _url, _final_url, _fetched_at) FROM r)
SELECT count(*) FROM (SELECT stars FROM r UNION SELECT stars FROM r)
SELECT count(*) FROM (FROM r EXCEPT FROM r WHERE stars = 1)
SELECT count(*) FROM r a NATURAL JOIN r b
SELECT count(*) FROM r a JOIN r b USING (stars)
SELECT count(*) FROM r a ASOF JOIN r b ON a.stars > b.stars
SELECT EXISTS (SELECT DISTINCT * EXCLUDE (_id, _url, _final_url, _fetched_at) FROM r OFFSET 5)
SELECT EXISTS (SELECT * EXCLUDE (_id, _url, _final_url, _fetched_at) FROM r GROUP BY ALL HAVING count(*) > 1)
SELECT (SELECT stars) FROM r
SELECT x FROM r, LATERAL (SELECT stars AS x)
SELECT x FROM r, (VALUES (stars)) t(x)
SELECT x FROM r, unnest([stars]) t(x)
SELECT x FROM r, (SELECT r.*) t(w, x)
SELECT main.r.stars FROM r
SELECT count(*) FROM (UNPIVOT r ON name, code)
SELECT count(*) FROM (PIVOT r ON stars IN (1, 2) USING count(*) GROUP BY code)
SELECT column_name, max FROM (SUMMARIZE r)
SELECT stars FROM query_table('r')
""".splitlines()


def write(folder, pages):
    (folder / "review.yaml").write_text(WRAPPERS["review.yaml"])
    for number, page in enumerate(pages):
        (folder / f"{number}.html").write_text(page)
    (folder / "sources.yaml").write_text("sources: {r: {wrapper: review.yaml, pages: '*.html'}}")
    return Agent(folder / "sources.yaml")


def place(number, **values):
    cards = "".join(f"<li><b>c{card}</b></li>" for card in range(number % 3))
    return PAGE.format(**{"name": f"p{number}", "stars": number % 3, "code": number, "cards": cards} | values)


def test_each_way_of_naming_a_column_gives_what_the_whole_tables_give(tmp_path):
    wrong = []
    with write(tmp_path, map(place, range(6))) as agent, duckdb.connect() as whole:
        for table in ("r", "r_cards"):
            whole.from_arrow(agent.query(f"FROM {table}").to_arrow()).create(table)
        for sql in QUERIES:
            if Counter(map(repr, rows(agent, sql))) != Counter(map(repr, whole.execute(sql).fetchall())):
                wrong.append(sql)
    assert wrong == []


def test_a_list_that_the_query_does_not_use_is_not_extracted(tmp_path, monkeypatch):
    records, extract = [], Wrapper.extract
    monkeypatch.setattr(Wrapper, "extract", lambda *given: records.append(extract(*given)) or records[-1])
    with write(tmp_path, [place(2)]) as agent:
        assert rows(agent, "SELECT stars FROM r") == [(2,)]
    assert [(each["cards"], each["chef_link"]) for each in records] == [([], None)]


def test_a_value_that_will_not_convert_is_a_problem_only_if_the_query_uses_it(tmp_path):
    with write(tmp_path, [place(1, stars="many")]) as agent:
        assert agent.query("SELECT name FROM r", strict=True).fetchall() == [("p1",)]
        with pytest.raises(SkiptoError, match="'many' is no integer"):
            agent.query("SELECT stars FROM r", strict=True)


def test_a_strangers_page_is_refused_even_if_it_has_the_one_field_in_use(tmp_path):
    with (
        write(tmp_path, [place(1), "<h1>Sign in</h1>"]) as agent,
        pytest.raises(SkiptoError, match="recognise"),
    ):
        agent.query("SELECT name FROM r")
