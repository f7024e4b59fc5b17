"""SQL from a socket reads the config's tables, and nothing else."""

import psycopg
import pytest

REFUSED = [
    "FROM '{folder}/private.csv'",
    'FROM "{folder}/private.csv"',
    "FROM '{folder}/notes.csv'",
    "FROM read_text('{folder}/sources.yaml')",
    "FROM glob('{folder}/*')",
    "SELECT (SELECT content FROM read_text('{folder}/private.csv')) FROM pg_class",
    "FROM query('FROM read_text(''{folder}/private.csv'')')",
    "FROM query_table('{folder}/private.csv')",
    "DESCRIBE '{folder}/private.csv'",
    "SUMMARIZE '{folder}/private.csv'",
    "EXPLAIN FROM read_csv('{folder}/private.csv')",
    "EXPLAIN ANALYZE COPY (SELECT 1) TO '{folder}/written.csv'",
    "PIVOT '{folder}/private.csv' ON word",
    "FROM '{site}/never.csv'",
    "FROM read_text('{site}/never.csv')",
    "COPY (SELECT 1) TO '{folder}/written.csv'",
    "COPY (SELECT 1) TO '{folder}/notes.csv'",
    "SELECT 1; COPY (SELECT 1) TO '{folder}/notes.csv'",
    "EXPORT DATABASE '{folder}/written.csv'",
    "ATTACH '{folder}/written.csv' AS other",
    "CREATE TABLE kept AS SELECT 1",
    "CREATE MACRO lower(x) AS 'hush'",
    "LOAD json",
    "SET enable_external_access = true",
    "SET memory_limit = '1GB'",
    "PRAGMA threads = 1",
    "CALL enable_logging()",
    "FROM enable_profiling()",
    "FROM duckdb_secrets()",
    "FROM duckdb_settings()",
    "SELECT getenv('SHOP_KEY')",
    "SELECT system.main.current_setting('allowed_paths')",
    "SELECT current_setting('allowed_paths')",
]


@pytest.mark.parametrize("sql", REFUSED)
def test_it_is_refused(served, client, sql):
    with pytest.raises(psycopg.Error) as caught:
        client.execute(sql.format(folder=served.folder, site=served.town.url))
    assert "hush" not in str(caught.value) and "Internal" not in type(caught.value).__name__
    assert not (served.folder / "written.csv").exists() and not served.town.count("/never")
    assert (served.folder / "notes.csv").read_text() == "note\nfirst\n"


def test_the_configs_own_files_and_views_work(client):
    assert client.execute("FROM notes").fetchall() == [("first",)]
    assert client.execute("SELECT count(*) FROM visited").fetchall() == [(4,)]
    assert client.execute("SELECT title FROM filed WHERE name = 'one'").fetchall() == [("one",)]


def answer_or_error(client, sql, parameters=None):
    try:
        return str(client.execute(sql, parameters).fetchall()) + str(client.notices)
    except psycopg.Error as error:
        return str(error)


def test_an_input_does_not_lead_out_of_its_folder(served, client):
    for name in ("../outside", "..\\outside", str(served.folder / "outside"), "../*", "*/../../outside"):
        assert "hush" not in answer_or_error(client, "SELECT title FROM filed WHERE name = %s", [name])


def test_a_condition_on_the_url_reaches_no_other_page(served, client):
    for url in ((served.folder / "outside.html").as_uri(), f"{served.town.url}/never"):
        for table in ("review", "chef", "entry", "directory"):
            assert "hush" not in answer_or_error(client, f"SELECT * FROM {table} WHERE _url = %s", [url])
    assert not served.town.count("/never")


def test_no_secret_is_shown(served, client):
    shown = [answer_or_error(client, sql) for sql in ("FROM keyed", "EXPLAIN FROM keyed", "FROM _problems")]
    assert "p1" in shown[0] and served.town.count("/shop/1?key=hush-hush-hush")
    assert "hush" not in "".join(shown)
    for name in ("${SHOP_KEY}", "$SHOP_KEY"):
        assert "hush" not in answer_or_error(client, "FROM shop WHERE code = %s", [name])
    assert not served.town.count("/shop/hush")
