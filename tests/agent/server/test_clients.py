"""The real clients, against `skipto serve`."""

import asyncio
import shutil
import subprocess
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from urllib.parse import urlsplit
from uuid import UUID

import asyncpg
import pandas
import psycopg
import pytest
import sqlalchemy

JDBC = Path("/usr/share/java/postgresql.jar")
VALUES = {
    "true": ("bool", True),
    "7::TINYINT": ("int2", 7),
    "7": ("int4", 7),
    "-9007199254740993": ("int8", -9007199254740993),
    "(2::HUGEINT << 100)": ("numeric", Decimal(2**101)),
    "1.5::REAL": ("float4", 1.5),
    "16777217::float": ("float8", 16777217.0),
    "CAST(1.23456 AS numeric)": ("numeric", Decimal("1.23456")),
    "[1, 2]::INTEGER[2]": ("int4[]", [1, 2]),
    "0.1::DOUBLE": ("float8", 0.1),
    "'inf'::DOUBLE": ("float8", float("inf")),
    "-12.50": ("numeric", Decimal("-12.50")),
    "0.0000000001": ("numeric", Decimal("1E-10")),
    "'naïve ☃'": ("text", "naïve ☃"),
    "''": ("text", ""),
    "NULL::INTEGER": ("int4", None),
    r"'\x00\xFF'::BLOB": ("bytea", b"\0\xff"),
    "DATE '1999-12-31'": ("date", date(1999, 12, 31)),
    "TIME '03:04:05.5'": ("time", time(3, 4, 5, 500000)),
    "TIMESTAMP '2026-01-02 03:04:05.25'": ("timestamp", datetime(2026, 1, 2, 3, 4, 5, 250000)),
    "TIMESTAMPTZ '2026-01-02 03:04:05+02'": ("timestamptz", datetime(2026, 1, 2, 1, 4, 5, tzinfo=UTC)),
    "INTERVAL '-36 hours'": ("interval", timedelta(hours=-36)),
    f"'{UUID(int=5)}'::UUID": ("uuid", UUID(int=5)),
    "[1, NULL]": ("int4[]", [1, None]),
    """['a,"b"', 'NULL', '', NULL]""": ("text[]", ['a,"b"', "NULL", "", None]),
    "[DATE '2026-01-02']": ("date[]", [date(2026, 1, 2)]),
    "[]::VARCHAR[]": ("text[]", []),
}
ALL_VALUES = f"SELECT {', '.join(VALUES)}"


def psql(served, *commands):
    if not shutil.which("psql"):
        pytest.skip("psql is not installed")
    flags = [part for each in commands for part in ("-c", each)]
    return subprocess.run(["psql", "-XAt", served.url, *flags], capture_output=True, text=True)


def test_psql_browses_the_catalog_and_fetches_nothing(served):
    before = len(served.town.log)
    shown = psql(
        served, r"\dt", r"\dv", r"\d", r"\d shop", r"\d+ cheap", r"\dt+", r"\l", r"\dn", r"\df", r"\di"
    )
    lines = shown.stdout.splitlines()
    assert "ERROR" not in shown.stderr
    assert {"public|guide_results|table|skipto", "public|cheap|view|skipto", "price|bigint|||"} <= set(lines)
    assert len(served.town.log) == before


def test_psql_shows_an_answer_a_problem_and_an_error(served):
    shown = psql(
        served,
        "SELECT title, price FROM shop WHERE code IN ('3', '77'); SELECT 'a;b' -- ;",
        "SELECT INTERVAL '14 months 1 day 10 seconds', INTERVAL '-90.5 seconds', INTERVAL 0 DAY",
        "SELECT title FROM shop",
    )
    assert shown.stdout.splitlines() == ["p3|3", "a;b", "1 year 2 mons 1 day 00:00:10|-00:01:30.5|00:00:00"]
    assert "ERROR:" in shown.stderr and "code" in shown.stderr


@pytest.mark.parametrize("binary", [False, True])
def test_psycopg_gets_each_type_as_its_postgres_kind(client, binary):
    cursor = client.execute(ALL_VALUES, binary=binary)
    kinds = [each.type_display for each in cursor.description]
    assert list(zip(kinds, cursor.fetchone(), strict=True)) == list(VALUES.values())
    nested = client.execute("SELECT {'a': [1, 2]}, [[1], [2, 3]], MAP {'k': 1.5}", binary=binary)
    assert nested.fetchone() == ({"a": [1, 2]}, [[1], [2, 3]], {"k": 1.5})


@pytest.mark.parametrize("mark", ["%s", "%t", "%b"])
def test_a_parameter_of_each_type_comes_back_as_it_went(client, mark):
    values = [value for kind, value in VALUES.values() if kind != "text[]"]  # that is sent with no type
    assert list(client.execute(f"SELECT {', '.join([mark] * len(values))}", values).fetchone()) == values


def test_psycopgs_parameters_bind_inputs(served, client):
    for code in "1234561":  # from the fifth on, it is prepared
        assert client.execute("SELECT title FROM shop WHERE code = %s", [code]).fetchall() == [(f"p{code}",)]
    listed = client.execute("SELECT title FROM public.shop WHERE code = ANY(%s) ORDER BY 1", [["2", "5"]])
    assert listed.fetchall() == [("p2",), ("p5",)]
    assert client.execute("SELECT title FROM shop WHERE code = %s", ["1' OR ''='"]).fetchall() == []


@pytest.mark.parametrize(
    ("condition", "values", "expected"),
    [
        ("v LIKE %s", [r"a\_b"], ["a_b"]),
        (r"v ILIKE 'A' || lower(%s)::character varying || '' AND true", [r"\_B"], ["a_b"]),
        (r"(v NOT LIKE CASE WHEN v LIKE 'a\_b' THEN v ELSE 'a\\b' END) -- end", None, ["axb"]),
        (r"v LIKE 'a\\b' -- end", None, [r"a\b"]),
        (r"v LIKE 'a\b' ESCAPE '!'", None, [r"a\b"]),
    ],
)
def test_a_backslash_escapes_in_like_as_in_postgres(client, condition, values, expected):
    sql = rf"SELECT v FROM (VALUES ('a_b'), ('axb'), ('a\b')) t(v) WHERE {condition}"
    assert [value for (value,) in client.execute(sql, values)] == expected


def test_the_catalog_takes_an_escaped_name_and_keeps_the_columns_order(client):
    sql = "SELECT column_name FROM information_schema.columns WHERE table_name LIKE %s"
    own = [each.name for each in client.execute("FROM guide_results LIMIT 0").description]
    assert [name for (name,) in client.execute(sql, [r"guide\_results"])] == own


@pytest.mark.parametrize(
    ("value", "sent"),
    [
        ("DATE '2026-01-02'", "2026-01-02 -05"),
        ("TIME '10:00'", "10:00:00+05:30"),
        ("TIMESTAMP '2026-01-02 10:00'", "2026-01-02 10:00:00-05"),
        ("TIMESTAMPTZ '2026-01-02 15:00:00+00'", "2026-01-02 10:00:00-05"),
        ("'2026-01-02 -05'", "2026-01-02 -05"),
    ],
)
def test_the_offset_that_jdbc_adds_counts_only_for_an_instant(client, value, sent):
    assert client.execute(f"SELECT count(*) FROM (SELECT {value} AS v) WHERE v = %s", [sent]).fetchone() == (
        1,
    )


def test_a_list_that_is_unnested_binds_an_input(client):
    for codes in ("unnest(%s::text[])", "unnest(CAST(%s AS varchar[]))"):
        sql = f"SELECT title FROM skipto.public.shop JOIN {codes} u(code) USING (code) ORDER BY 1"
        assert client.execute(sql, [["2", "5"]]).fetchall() == [("p2",), ("p5",)]


def test_what_tools_send_as_they_connect_is_answered(client):
    client.execute("SET NAMES 'utf8'; SET SCHEMA 'public'; SET statement_timeout = '9s'")
    client.execute("SET statement_timeout TO DEFAULT")
    assert client.execute("SHOW statement_timeout").fetchone() == ("0",)
    _, now, today = client.execute("SELECT version(), now(), current_date").fetchone()
    assert now.date() == today
    assert "shop" in {row[2] for row in client.execute("SHOW ALL")}
    assert client.execute("SELECT numeric FROM (SELECT 1 AS numeric)").fetchone() == (1,)
    for sql, words in (("DECLARE c CURSOR FOR SELECT 1", "cursors"), ("EXPLAIN ANALYZE SELECT 1", "options")):
        with pytest.raises(psycopg.Error, match=words):
            client.execute(sql)


def test_psycopg_goes_on_after_an_error_in_a_transaction(served):
    with psycopg.connect(served.url) as client:
        with pytest.raises(psycopg.errors.UndefinedTable):
            client.execute("FROM nowhere")
        client.rollback()
        with client.transaction(), client.transaction():
            assert len(client.execute("FROM range(5000)").fetchall()) == 5000


def test_asyncpg_prepares_binds_and_pages(served):
    async def talk():
        async with asyncpg.create_pool(served.url, min_size=1, max_size=1) as pool:
            assert list(await pool.fetchrow(ALL_VALUES)) == [value for _, value in VALUES.values()]
            sql = "SELECT name FROM guide_results WHERE cuisine = $1 AND cost < $2 ORDER BY cost LIMIT $3"
            assert [name for (name,) in await pool.fetch(sql, "fish", 20, 2)] == ["p0", "p3"]
            assert await pool.fetchval("SELECT sum(price) FROM shop WHERE code = ANY($1)", ["2", "3"]) == 5
            assert await pool.fetchval("SELECT $1::date + 1", date(2026, 1, 1)) == date(2026, 1, 2)
            async with pool.acquire() as client, client.transaction():
                assert [n async for (n,) in client.cursor("FROM range(25)", prefetch=10)] == list(range(25))

    asyncio.run(talk())


def test_sqlalchemy_reflects_and_pandas_reads(served):
    engine = sqlalchemy.create_engine(served.url.replace("postgresql:", "postgresql+psycopg:"))
    before, about = len(served.town.log), sqlalchemy.MetaData()
    about.reflect(engine, views=True)
    assert {"guide", "guide_results", "review_cards", "cheap", "visited"} <= set(about.tables)
    shop = about.tables["shop"]
    assert (str(shop.c.title.type), str(shop.c.price.type)) == ("TEXT", "BIGINT")
    assert shop.c.code.comment == "required input"
    assert len(served.town.log) == before

    query = sqlalchemy.select(shop.c.title, shop.c.price).where(shop.c.code.in_(["2", "3"])).order_by("title")
    assert pandas.read_sql(query, engine).to_dict("list") == {"title": ["p2", "p3"], "price": [2, 3]}
    assert len(pandas.read_sql("SELECT name FROM directory_results", engine)) == 30
    assert list(pandas.read_sql("visited", engine)["name"]) == ["p1", "p3", "p1", "x"]
    engine.dispose()


@pytest.mark.skipif(not (JDBC.exists() and shutil.which("javac")), reason="needs a JDK and the JDBC driver")
def test_the_jdbc_driver_reads_metadata_and_rows(served):
    url = urlsplit(served.url)
    program = Path(__file__).with_name("Metadata.java")
    address = f"jdbc:postgresql://{url.hostname}:{url.port}/skipto"
    done = subprocess.run(
        ["java", "-XX:TieredStopAtLevel=1", "-cp", JDBC, program, address, url.password],
        capture_output=True,
        text=True,
    )
    assert done.stderr == ""
    lines = done.stdout.splitlines()
    expected = {"catalog skipto", "schema public", "table shop TABLE", "table cheap VIEW", "type int8"}
    assert expected | {"column title text", "column price int8"} <= set(lines)
    assert [each for each in lines if each.startswith(("row", "key"))] == [
        f"row p{code} {code % 4}" for code in range(1, 7)
    ]
