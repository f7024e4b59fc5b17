"""`skipto.connect`, tables in memory, and results in a notebook."""

from datetime import date

import pandas
import polars
import pyarrow as pa
import pytest
from selectolax.lexbor import LexborHTMLParser

import skipto
from agent.mediator.answering import Request
from agent.session import Session
from skipto import Agent, SkiptoError, dbapi
from tests.agent.town import Town


@pytest.fixture
def town(tmp_path):
    with Town(30) as site:
        site.path = site.config(tmp_path)
        yield site


def test_a_cursor_describes_and_fetches(town):
    with skipto.connect(town.path) as connection:
        cursor = connection.execute(
            "SELECT name, cost FROM guide_results WHERE cuisine = ? ORDER BY 2", ["fish"]
        )
        assert [each[:2] for each in cursor.description] == [("name", dbapi.STRING), ("cost", dbapi.NUMBER)]
        assert (cursor.rowcount, cursor.fetchone(), cursor.fetchmany()) == (10, ("p0", 0), [("p3", 3)])
        assert (len(cursor.fetchmany(3)), len(cursor.fetchall()), cursor.fetchone()) == (3, 5, None)
        assert town.count() == 1
        with pytest.warns(UserWarning, match="404"):
            cursor.execute("FROM shop WHERE code = $code", {"code": "99"})
        assert [each.kind for each in cursor.problems] == ["missing"]
    with pytest.raises(dbapi.InterfaceError):
        cursor.fetchall()


def test_errors_have_the_standard_classes(town):
    cursor = skipto.connect(town.path, offline=True).cursor()
    for error, sql in ((dbapi.ProgrammingError, "FROM shop"), (dbapi.OperationalError, "FROM directory")):
        with pytest.raises(error):
            cursor.execute(sql)
    with pytest.raises(SkiptoError, match="execute first"):
        cursor.fetchall()


@pytest.mark.filterwarnings("ignore:pandas only supports")
def test_pandas_and_polars_read_from_it(town):
    sql, connection = "SELECT title, price FROM shop WHERE code = '2'", skipto.connect(town.path)
    assert pandas.read_sql(sql, connection).to_dict("records") == [{"title": "p2", "price": 2}]
    assert polars.read_database(sql, connection).rows() == [("p2", 2)]


@pytest.mark.parametrize("frame", [pandas.DataFrame, polars.DataFrame, pa.table])
def test_a_table_in_memory_binds_inputs(town, frame):
    with Agent(town.path) as agent:
        agent.register("wanted", data=frame({"code": ["9"]}))
        agent.register("wanted", data=frame({"code": ["2", "5", None], "day": [date(2026, 1, 2)] * 3}))
        found = agent.query("SELECT day, title FROM wanted JOIN shop USING (code) ORDER BY 2").fetchall()
    assert found == [(date(2026, 1, 2), "p2"), (date(2026, 1, 2), "p5")]
    assert town.count() == 2


@pytest.mark.parametrize(
    ("name", "data", "complaint"),
    [
        ("mine", [1, 2], "not a list"),
        ("mine", pandas.DataFrame({"a": [1, "x"]}), "cannot be read"),
        ("mine", pandas.DataFrame({"a": [1], "A": [2]}), "one name"),
        ("shop", pa.table({"a": [1]}), "shop"),
        ("guide_results", pa.table({"a": [1]}), "the source guide has"),
    ],
)
def test_data_that_cannot_be_a_table_is_refused(town, name, data, complaint):
    with Agent(town.path) as agent, pytest.raises(SkiptoError, match=complaint):
        agent.register(name, data=data)


def test_a_data_frames_cells_and_columns_are_parameters(town):
    frame, connection = pandas.DataFrame({"n": [2, 5], "code": ["2", "5"]}), skipto.connect(town.path)
    sql = "SELECT title FROM shop WHERE code IN ? AND price = ?"
    assert connection.execute(sql, [frame["code"], frame["n"][0]]).fetchall() == [("p2",)]
    connection.register("gaps", data=pandas.DataFrame({"code": [2, None]}), types={"code": "integer"})
    assert connection.execute("SELECT title FROM gaps JOIN shop USING (code)").fetchall() == [("p2",)]


def test_a_result_shows_as_a_table_whose_values_stay_text():
    with Agent() as agent:
        result = agent.query("""SELECT '<script>x()</script>' AS "<b>", NULL AS n FROM range(25)""")
    page = LexborHTMLParser(result._repr_html_())
    assert [each.text() for each in page.css("th, tbody tr:first-child td")] == [
        *("<b>", "n", "<script>x()</script>", "NULL")
    ]
    assert (len(page.css("tbody tr")), page.css("script, b")) == (20, [])
    assert page.css_first("p").text() == "25 rows; the first 20 are shown"


def test_a_session_describes_a_query_without_fetching(town):
    columns = Session(town.path).describe(Request("SELECT name, stars + 0.5 AS s FROM rated"))
    assert [name for name, _ in columns] == ["name", "s"] and not town.log
