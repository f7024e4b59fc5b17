"""`skipto query`, `skipto tables` and the prompt."""

import csv
import io
import json
import os
import signal
import threading
from decimal import Decimal

import pyarrow.parquet
import pytest
from click.testing import CliRunner
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

from agent import formats
from agent.cli.main import main
from agent.cli.prompt import converse
from agent.session import Session
from skipto import SkiptoError
from tests.agent.town import Town
from tests.sources.loopback import Reply

MIXED = """FROM (VALUES ('Café | "é"', 4.5::DECIMAL(24, 4), DATE '2026-01-02', ['a']), (NULL, 18, NULL, []))
           AS t(name, cost, day, tags)"""


@pytest.fixture(autouse=True)
def town(tmp_path, monkeypatch):
    with Town(30) as server:
        server.config(tmp_path)
        monkeypatch.chdir(tmp_path)
        yield server


def run(*arguments, input=None):
    return CliRunner().invoke(main, arguments, input=input, catch_exceptions=False)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "table",
            "name         cost  day         tags\n──────────  ─────  ──────────  ─────\n"
            'Café | "é"   4.50  2026-01-02  ["a"]\nNULL        18.00  NULL        []\n',
        ),
        ("csv", 'name,cost,day,tags\n"Café | ""é""",4.5,2026-01-02,"[""a""]"\n,18,,[]\n'),
        (
            "jsonl",
            '{"name": "Café | \\"é\\"", "cost": 4.5, "day": "2026-01-02", "tags": ["a"]}\n'
            '{"name": null, "cost": 18, "day": null, "tags": []}\n',
        ),
        (
            "markdown",
            "| name | cost | day | tags |\n| --- | --- | --- | --- |\n"
            '| Café \\| "é" | 4.5 | 2026-01-02 | \\["a"\\] |\n|  | 18 |  | \\[\\] |\n',
        ),
    ],
)
def test_each_text_format(name, text):
    assert run("query", MIXED, "--format", name).stdout == text


def test_json_is_valid_and_exact_whatever_the_values():
    sql = "SELECT 12345678901234567890.1234 AS a, 'nan'::DOUBLE AS a, {'b': [1.5]} AS c, 100.0 AS d"
    parsed = json.loads(run("query", sql, "--format", "json").stdout, parse_float=Decimal)
    assert parsed == [{"a": Decimal("12345678901234567890.1234"), "a_1": None, "c": {"b": [1.5]}, "d": 100}]
    assert json.loads(run("query", "SELECT 1 WHERE false", "--format", "json").stdout) == []


def test_a_files_name_chooses_its_format(tmp_path):
    done = run("query", "SELECT n, n FROM range(100000) r(n)", "-o", "out/all.parquet")
    table = pyarrow.parquet.read_table(tmp_path / "out/all.parquet")
    assert (table.column_names, table.num_rows, done.stdout) == (["n", "n_1"], 100000, "")
    assert done.stderr.startswith("100,000 rows in out/all.parquet;")
    assert run("query", "SELECT 1", "-o", "a.xyz").exit_code == 2
    run("query", "SELECT 1 AS a", "-o", "a.xyz", "--format", "csv")
    assert (tmp_path / "a.xyz").read_text() == "a\n1\n"


def test_a_query_that_fails_midway_overwrites_nothing(tmp_path):
    (tmp_path / "old.csv").write_text("kept")
    done = run("query", "SELECT if(n = 200000, error('late'), n) FROM range(300000) r(n)", "-o", "old.csv")
    assert (done.exit_code, (tmp_path / "old.csv").read_text(), list(tmp_path.glob(".old*"))) == (
        1,
        "kept",
        [],
    )


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_ctrl_c_stops_duckdb_and_leaves_no_file(tmp_path, name):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # importing Polars puts its own in place
    run("query", "SELECT 1")  # so that the signal does not fall into an import
    threading.Timer(0.7, os.kill, (os.getpid(), signal.SIGINT)).start()
    done = run("query", "SELECT sum(hash(n)) FROM range(20000000000) r(n)", "-o", name)
    assert (done.exit_code, done.stderr, list(tmp_path.glob(f"*{name}*"))) == (130, "Interrupted.\n", [])


def test_csv_escapes_text_that_a_spreadsheet_would_run_unless_verbatim():
    risky, plain = ["=1+1", "+A1", "-2+3", "@SUM(1)", "\t=1", "\r=1", " =1"], ["-5", "+1.5", "a=b", "a\nb"]
    sql = (
        f"""SELECT unnest({[*risky, *plain]}) AS "=x", -3 AS n""".replace("\\t", "\t")
        .replace("\\r", "\r")
        .replace("\\n", "\n")
    )

    def cells(*flags):
        text = run("query", sql, "--format", "csv", *flags).stdout_bytes.decode()
        return list(csv.reader(io.StringIO(text, newline="")))

    assert cells() == [
        ["'=x", "n"],
        *([f"'{each}", "-3"] for each in risky),
        *([each, "-3"] for each in plain),
    ]
    assert [row[0] for row in cells("--verbatim")] == ["=x", *risky, *plain]


@pytest.mark.parametrize("name", ["table", "markdown", "json"])
def test_control_characters_do_not_reach_the_terminal(name):
    done = run("query", "SELECT chr(27) || '[2J' || chr(155) AS a", "--format", name)
    assert "[2J" in done.stdout
    assert not {"\x1b", "\x9b"} & set(done.stdout)
    assert "\x1b" not in run("query", "SELECT error(chr(27))").stderr


def test_only_a_terminal_cuts_long_text_and_never_a_number():
    row = ("日本語" * 20, 12345678901234)
    assert "".join(formats.lines(["a", "b"], [row], "table")).endswith(f"{row[0]}  {row[1]}\n")
    assert "".join(formats.lines(["a", "b"], [row], "table", width=29)).endswith(
        "日本語日本語…  12345678901234\n"
    )


def test_one_line_sums_up_requests_cache_hits_and_problems():
    assert run("query", "FROM directory").stderr == "3 rows; 3 requests, 0 cache hits, 0 problems\n"
    done = run("query", "SELECT price FROM directory, shop WHERE code = '99'", "--problems", "p.csv")
    summary, problem = done.stderr.splitlines()
    assert (done.exit_code, summary) == (0, "0 rows; 1 request, 3 cache hits, 1 problem")
    assert "/shop/99" in problem
    assert run("query", "SELECT kind FROM 'p.csv'", "--format", "csv").stdout == "kind\nmissing\n"


@pytest.mark.parametrize(
    ("arguments", "code", "lines"),
    [
        (["FROM entry"], 1, 0),
        (["FROM entry", "--partial"], 4, 30),
        (["FROM entry", "--partial", "--strict"], 1, 0),
        (["FROM shop WHERE code = '99'", "--strict"], 1, 0),
        (["FROM directory", "--max-requests", "2"], 1, 0),
        (["FROM directory", "--offline"], 1, 0),
        (["FROM directory", "--offline", "--refresh"], 2, 0),
        (["FROM directory", "-c", "absent.yaml"], 1, 0),
        (["SELECT name::INT FROM visited"], 1, 0),
    ],
)
def test_exit_codes(town, arguments, code, lines):
    town.routes["/r/3"] = Reply("down", 500)
    done = run("query", *arguments, "--format", "csv")
    assert (done.exit_code, len(done.stdout.splitlines())) == (code, lines)
    assert "Traceback" not in done.stderr
    assert "fault in skipto" not in done.stderr


@pytest.mark.parametrize(
    "arguments", [("--debug", "query", "FROM nowhere"), ("query", "FROM nowhere", "--debug")]
)
def test_debug_lets_the_traceback_through(arguments):
    with pytest.raises(SkiptoError):
        run(*arguments)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_sql_is_read_from_standard_input_however_it_was_saved(encoding):
    sql = "-- é\r\nSELECT count(*) AS é\r\nFROM visited;\r\n".encode(encoding)
    assert run("query", "--format", "csv", input=sql).stdout == "é\n4\n"


def test_explain_prints_the_plan_and_fetches_nothing(town):
    assert run("query", "--explain", "FROM guide").stdout.startswith("1. Read guide: for each listed cuisine")
    assert town.log == []


def test_tables_shows_types_inputs_and_join_keys():
    text = run("tables").stdout
    assert "required input: WHERE code = '...'" in text
    assert "input: fish, thai, taco" in text
    assert "join on review._url = guide_results.link AND review.cuisine = guide_results.cuisine" in text
    assert json.loads(run("tables", "SHOP", "--json").stdout)["required"] == ["code"]
    assert "Did you mean shop?" in run("tables", "shopp").stderr


def test_the_prompt_reads_whole_statements_survives_errors_and_remembers(tmp_path, capsys):
    def typed(keys):
        asked = []

        def answer(sql, explain):
            asked.append((sql.strip(), explain))
            if "nowhere" in sql:
                raise SkiptoError("no such table")

        with create_pipe_input() as keyboard, create_app_session(keyboard, DummyOutput()):
            keyboard.send_text(keys)
            converse(Session(tmp_path / "sources.yaml"), answer)
        return asked

    asked = typed(
        "FROM nowhere;\r.tables shop\r.explain FROM guide\rSELECT 'é;'\rAS a; SELECT 2;\rSELECT 3\r\r\x04"
    )
    assert asked == [
        ("FROM nowhere", False),
        ("FROM guide", True),
        ("SELECT 'é;'\nAS a", False),
        ("SELECT 2", False),
        ("SELECT 3", False),
    ]
    printed = capsys.readouterr()
    assert "Error: no such table" in printed.err
    assert "required input" in printed.out
    assert "+SELECT 3" in (tmp_path / ".skipto/history").read_text()
