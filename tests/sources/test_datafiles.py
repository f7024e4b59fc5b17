"""Local CSV, Parquet and JSON files, as people save them."""

import gzip
import json
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sources.problems import ConfigError, SourceError
from sources.reading import Reader
from sources.schema import Seed

CLEAN = 'id,place,code,paid,day\n1,"Café, Zoë",01234,4.5,2026-03-04\n10,O\'Hara,90210,,2026-12-25\n'
GERMAN = "id;place;code;paid;day\n1;Café, Zoë;01234;4,5;04.03.2026\n10;O'Hara;90210;;25.12.2026\n"
ROWS = [
    {"id": 1, "place": "Café, Zoë", "code": "01234", "paid": 4.5, "day": date(2026, 3, 4)},
    {"id": 10, "place": "O'Hara", "code": "90210", "paid": None, "day": date(2026, 12, 25)},
]


def read(project, content, name="visited.csv", keys=""):
    project.write(name, content if isinstance(content, bytes) else content.encode())
    project.write("sources.yaml", f'sources: {{visited: {{file: "{name}", {keys}}}}}')
    return project.read("visited")


SAVED = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "Windows": CLEAN.encode("cp1252"),
    "tabs in UTF-16": GERMAN.replace(";", "\t").encode("utf-16"),
    "German": GERMAN,
    "declared separator": "sep=;\n" + GERMAN,
    "title": "Places, 2026\nExported today\n\n" + CLEAN,
    "padded title": "Places;;;;\n;;;;\n" + GERMAN,
    "Markdown": f"```csv\n{CLEAN}```\n",
    "Markdown in a message": f"Here they are, as asked:\n\n~~~\n{GERMAN}~~~\nEnjoy, and bye.",
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "spaces": CLEAN.replace("id,place,", "id , place,").replace("1,", "1, ").replace("\n10,", "\n 10 , "),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_csv_file_reads_the_same_however_it_was_saved(project, way):
    assert read(project, SAVED[way]).tables["visited"] == ROWS


def test_a_gzipped_file_with_an_odd_name_is_read(project):
    assert read(project, gzip.compress(CLEAN.encode()), "it's [1].csv.gz").tables["visited"] == ROWS


def test_one_late_cell_keeps_a_column_text(project):
    cells = [*map(str, range(1, 3000)), "007"]
    assert read(project, "\n".join(["n", *cells])).column("visited", "n") == cells


def test_a_mark_for_no_value_is_null_among_numbers_and_text_among_texts(project):
    rows = read(project, "country,n,x\nNA,NA,1.5E+03\nDE,2,2\n").tables["visited"]
    assert rows == [{"country": "NA", "n": None, "x": 1500}, {"country": "DE", "n": 2, "x": 2}]


def test_a_word_among_numbers_and_a_row_of_totals_are_pointed_out(project):
    answer = read(project, "what,n\na,1\nb,about 2\nc,3\nTotal,6\n")
    total, word = (problem.message for problem in answer.reader.problems)
    assert "called 'Total'" in total and "Row 2 has 'about 2'" in word
    assert answer.column("visited", "n") == ["1", "about 2", "3", "6"]


def test_a_file_of_one_column_may_hold_commas(project):
    assert read(project, 'name\nYala\n"Sea, The"\nZoë\n').column("visited", "name") == [
        "Yala",
        "Sea, The",
        "Zoë",
    ]


def test_what_reads_two_ways_stays_text_until_a_locale_is_given(project):
    content = "day;n\n03/04/2026;1.234\n"
    answer = read(project, content)
    assert (answer.tables["visited"], answer.kinds) == ([{"day": "03/04/2026", "n": "1.234"}], ["file"] * 2)
    assert read(project, content, keys="locale: de_DE").tables["visited"] == [
        {"day": date(2026, 4, 3), "n": 1234}
    ]


def test_types_and_csv_settings_override_what_is_inferred(project):
    answer = read(
        project,
        "a b\n1|x\n2|3\n",
        keys="csv: {skip: 1, header: no, separator: '|'}, types: {column1: text, column2: integer}",
    )
    assert [tuple(row.values()) for row in answer.tables["visited"]] == [("1", None, "x"), ("2", 3, "3")]
    assert answer.kinds == ["conversion"]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "is empty"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "row 2 has more cells than the header"),
        ("a,b\n" + "1,2\n" * 300 + "3,4,5\n", "line 302 has more cells"),
        ('a,b\n1,"2\n3,4\n', "quote"),
        ("```\na,b\n1,2\n```\n```\nc\n3\n```", "line 8: there is a Markdown fence"),
        ("a,A\n1,2\n", "two columns of visited would be called A"),
    ],
    ids=range(6),
)
def test_a_damaged_csv_file_is_refused_with_its_cause(project, content, said):
    with pytest.raises((SourceError, ConfigError), match=said):
        read(project, content)


def test_parquet_and_json_keep_their_own_types(project):
    pq.write_table(pa.Table.from_pylist(ROWS), project.folder / "a.parquet")
    assert read(project, (project.folder / "a.parquet").read_bytes(), "a.parquet").tables["visited"] == ROWS
    assert (
        read(project, json.dumps(ROWS, default=str).encode("utf-8-sig"), "a.json").tables["visited"] == ROWS
    )
    lines = "\n".join(json.dumps(row, default=str) for row in ROWS)
    assert read(project, lines, "a.jsonl").tables["visited"] == ROWS
    assert read(project, '[{"day": "03-04-2026"}]', "b.json").column("visited", "day") == ["03-04-2026"]
    with pytest.raises(SourceError, match=r"Cannot read .*b.parquet as Parquet"):
        read(project, CLEAN, "b.parquet")


LONG = 9007199254740993


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f"n,m\n{LONG},1\n1.5,2\n"),
        ("a.csv", f"n;m\n{LONG};1\n1,5;2\n"),
        ("a.json", f'[{{"n": {LONG}, "m": 1}}, {{"n": 1.5, "m": 2}}]'),
        ("a.jsonl", f'{{"n": {LONG}, "m": 1}}\n{{"n": 15e-1, "m": 2}}'),
    ],
)
def test_a_long_integer_beside_a_fraction_is_exact(project, name, content):
    rows = read(project, content, name).tables["visited"]
    assert rows == [{"n": LONG, "m": 1}, {"n": Decimal("1.5"), "m": 2}]


def test_long_numbers_are_exact_at_any_depth_and_text_past_38_digits(project):
    content = f'[{{"a": {{"b": [{LONG}, 0.5]}}, "c": {10**40 + 1}, "d": 0.1}}]'
    assert read(project, content, "a.json").tables["visited"] == [
        {"a": {"b": [LONG, Decimal("0.5")]}, "c": str(10**40 + 1), "d": 0.1}
    ]


@pytest.mark.parametrize(
    "content", ["1001\n1002\n1003\n", "Ann,4.5,2026-03-04\nBo,3,2026-03-05\nCy,2,\n", "01234\n90210\n10001\n"]
)
def test_a_first_row_that_looks_like_data_is_pointed_out_until_header_is_set(project, content):
    (problem,) = read(project, content).reader.problems
    assert "header: false" in problem.message
    for header, count in (("false", 3), ("true", 2)):
        answer = read(project, content, keys=f"csv: {{header: {header}}}")
        assert (len(answer.tables["visited"]), answer.kinds) == (count, [])


@pytest.mark.parametrize(
    "content",
    [
        "land,2025,2026\nDE,1,2\n",
        "land,2026\nDE,83.5\n",
        "0,1,2\n5,6,7\n",
        "n,10\n1,2\n",
        "a\nb\n",
        "shop,2026-01-01,2026-02-01\nA,1,2\n",
    ],
)
def test_a_header_of_years_or_positions_is_a_header(project, content):
    assert read(project, content).kinds == []


@pytest.mark.parametrize("name", ["a.json", "a.csv"])
def test_markup_in_a_value_says_nothing_of_the_file(project, name):
    value = "<meta charset=iso-8859-1>Café\n```\ncode\n```\n."
    content = json.dumps([{"a": value}], ensure_ascii=False) if name == "a.json" else f'a\n"{value}"\n'
    assert read(project, content, name).column("visited", "a") == [value]


def test_whole_numbers_in_groups_are_integers_in_their_locale(project):
    (value,) = read(project, 'n\n"37,090"\n', keys="locale: en_US").column("visited", "n")
    assert (value, type(value)) == (37090, int)


def test_a_file_can_be_given_timestamps_and_its_numbers_need_no_locale(project):
    content = '[{"at": "4.3.2026 15:05", "n": 1.234}, {"at": "2026-03-04T15:05+02:00", "n": 1e-3}]'
    answer = read(project, content, "a.json", "locale: de_DE, types: {at: timestamp, n: money}")
    assert answer.column("visited", "at") == [datetime(2026, 3, 4, 15, 5), datetime(2026, 3, 4, 13, 5)]
    assert answer.column("visited", "n") == [Decimal("1.234"), Decimal("0.001")]


def test_strings_among_a_json_files_numbers_are_text_without_quotes_and_pointed_out(project):
    content = json.dumps([{"n": each, "o": each or [1]} for each in (1.234, "n/a", 3, None, 4)])
    answer = read(project, content, "a.json")
    assert (answer.column("visited", "n"), answer.kinds) == (["1.234", "n/a", "3", None, "4"], ["file"])
    assert answer.column("visited", "o")[1:4] == ['"n/a"', "3", "[1]"]
    answer = read(project, content, "a.json", "locale: de_DE, types: {n: decimal}")
    assert (answer.column("visited", "n"), answer.kinds) == ([1.234, None, 3, None, 4], ["conversion"])


def test_an_empty_or_malformed_json_file_is_pointed_out(project):
    assert (read(project, "\n", "a.json").kinds, read(project, "[]", "a.json").kinds) == (["file"], [])
    with pytest.raises(SourceError, match="line 3, column 2"):
        read(project, '[\n {"a": 1},\n // more\n {"a": 2}]', "a.json")


def test_other_columns_show_thousands_but_never_a_fraction(project):
    assert read(project, "a;b\n1.234,5;12.000\n").tables["visited"] == [{"a": 1234.5, "b": 12000}]
    answer = read(project, "section;b\n1.5;12.000\n")
    assert answer.column("visited", "b") == ["12.000"]
    assert "12.000 can be read in two ways" in answer.reader.problems[0].message


@pytest.mark.parametrize("keys", ["", "locale: en_GB"])
@pytest.mark.parametrize(("value", "kind"), [("12", "integer"), ("4.5", "decimal"), ("2026-03-04", "date")])
def test_a_placeholder_is_pointed_out_with_its_row_and_the_type_to_set(project, value, kind, keys):
    (problem,) = read(project, f"a,b\nx,{value}\ny,TBA\n", keys=keys).reader.problems
    assert "Row 2 has 'TBA' among" in problem.message
    assert f"`types: {{b: {kind}}}`" in problem.message


def test_a_point_is_a_decimal_point_between_commas_under_types_too(project):
    assert read(project, "a,b\nx,1.234\n", keys="types: {b: money}").column("visited", "b") == [
        Decimal("1.234")
    ]


def test_a_file_with_commas_settles_nothing_of_one_with_semicolons(project):
    project.write("us.csv", "a,b\nx,4.5\n")
    project.write("de.csv", "a;b\ny;1.234\n")
    project.write("sources.yaml", "sources: {both: {file: '*.csv'}}")
    answer = project.read("both")
    assert (answer.column("both", "b"), answer.kinds) == (["1.234", "4.5"], ["file"])


def test_a_catalog_sees_a_file_change(project):
    read(project, "a\n1\n")
    catalog = project.catalog()
    source = catalog.sources["visited"]
    assert catalog.schemas(source)[0].arrow.names == ["a"]
    project.write("visited.csv", "a,b\n1,2\n")
    with Reader(catalog) as reader:
        assert next(reader.read(source, [Seed()]))["visited"].to_pylist() == [{"a": 1, "b": 2}]
