import json
from datetime import timedelta
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from agent.cli.main import main
from agent.teaching import Teachers
from skipto import SkiptoError, Wrapper, learn
from sources.crawl.numbered_pager import discover_numbers
from sources.pages import Page
from tests.agent import courts
from tests.sources.loopback import Loopback
from wrappers.like import learn_like

OHIO, IOWA, UTAH = (courts.cases(seed) for seed in (0, 3, 6))
CONFIG = """\
sources:
  # The one with labels.
  ohio: {examples: ohio.examples.yaml, pages: ohio.html}
views:
  opinions: {union: [ohio_rows]}
"""


def skipto(line, code=0):
    result = CliRunner().invoke(main, line.split() if isinstance(line, str) else line)
    assert result.exit_code == code, result.output
    return result


def query(sql, *options):
    answer = skipto(["query", sql, "--format", "json", *options])
    return [tuple(row.values()) for row in json.loads(answer.stdout)]


def rows(site):
    return query(
        f"SELECT name, docket, decided FROM opinions WHERE _source = '{site}' ORDER BY _url, _position"
    )


def wanted(cases):
    return [(name, docket, str(day)) for name, docket, day, _ in cases]


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, "utf-8")


def read(wrapper, page):
    return Wrapper.load(wrapper).extract(Path(page).read_text("utf-8"))


def files():
    return {path: path.read_bytes() for path in Path().glob("*.yaml")}


@pytest.fixture(scope="module")
def ohio():
    return learn([(courts.table(OHIO), courts.labels(OHIO))])


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch, ohio):
    monkeypatch.chdir(tmp_path)
    write("ohio.html", courts.table(OHIO))
    write(
        "ohio.examples.yaml",
        yaml.safe_dump([{"page": "ohio.html", "data": courts.labels(OHIO)}], sort_keys=False),
    )
    write("sources.yaml", CONFIG)
    write("iowa.html", courts.cards(IOWA))
    write("utah.html", courts.lines(UTAH))
    write("shop.html", courts.SHOP)
    ohio.save("teacher.yaml")


def test_many_sites_join_the_union_and_a_page_of_another_kind_stops_none():
    done = skipto("init iowa.html shop.html utah.html --like opinions", code=1)
    assert [line.split()[:2] for line in done.stdout.splitlines()] == [
        ["site", "rows"], ["iowa", "8"], ["shop.html", "left"], ["utah", "8"],
    ]  # fmt: skip
    assert "another kind" in done.stderr
    assert rows("iowa") == wanted(IOWA)
    assert rows("utah") == wanted(UTAH)
    assert "# The one with labels." in Path("sources.yaml").read_text("utf-8")
    assert not list(Path().glob("shop.*.yaml"))


def test_a_page_of_another_kind_changes_no_file():
    query("FROM ohio_rows")
    before = files()
    assert "another kind" in skipto("init shop.html --like ohio", code=1).stderr
    assert "another kind" in skipto("learn --like teacher.yaml --unlabelled shop.html -o new.yaml", 1).stderr
    assert files() == before


def test_a_live_site_is_registered_with_its_paging():
    cases = courts.cases(4, 14)
    pages = {"/1": courts.cards(cases[:8], "/2"), "/2": courts.cards(cases[8:])}
    with Loopback(pages) as site:
        skipto(f"init {site.url}/1 --like ohio --name maine")
        assert rows("maine") == wanted(cases)
        assert query("SELECT max(link) FROM maine_rows") == [(f"{site.url}/files/4-9.pdf",)]


@pytest.mark.parametrize(("column", "field"), [("Docket", "docket"), ("Decided", "decided")])
def test_a_field_that_a_site_lacks_is_null(column, field):
    write("idaho.html", courts.table(IOWA, without=column))
    assert skipto("init idaho.html --like opinions").stdout.splitlines()[1].split() == [
        "idaho",
        "8",
        f"rows.{field}",
    ]
    assert query(f"SELECT name, {field} FROM idaho_rows") == [(case[0], None) for case in IOWA]
    assert len(query("FROM opinions")) == 16


def test_the_examples_can_be_corrected():
    write("idaho.html", courts.table(IOWA, without="Docket"))
    skipto("init idaho.html --like ohio")
    (example,) = yaml.safe_load(Path("idaho.examples.yaml").read_text("utf-8"))
    for row in example["data"]["rows"][:3]:
        row["docket"] = row["name"].split()[0]
    write("idaho.examples.yaml", yaml.safe_dump([example]))
    assert [row[1] for row in rows("idaho")] == [case[0].split()[0] for case in IOWA]


def test_a_guess_is_doubted_in_queries_and_teaches_only_once_it_is_confirmed():
    write("texas.html", courts.two_days(IOWA))
    assert skipto("init texas.html --like opinions").stdout.splitlines()[1].split()[2:] == ["rows.decided"]
    doubted = CliRunner().invoke(main, ["query", "SELECT decided FROM texas_rows", "--sure"])
    assert doubted.exit_code
    assert "only a guess" in doubted.stderr

    assert len(Teachers.named(["opinions"], Path("sources.yaml"), print).like) == 1
    skipto("learn texas.examples.yaml")
    assert len(query("SELECT decided FROM texas_rows", "--sure")) == 8
    assert len(Teachers.named(["opinions"], Path("sources.yaml"), print).like) == 2


def test_a_site_teaches_the_next_a_field_that_the_first_lacked():
    labels = courts.labels(OHIO)
    labels["rows"][:3] = [row | {"docket": None} for row in labels["rows"][:3]]
    first = learn([(courts.table(OHIO, without="Docket"), labels)])
    page = courts.cards(IOWA)
    assert not learn(unlabelled=[page], like=[first]).extract(page)["rows"][0]["docket"]
    both = learn(unlabelled=[page], like=[first, Wrapper.load("teacher.yaml")])
    assert [row["docket"] for row in both.extract(page)["rows"]] == [case[1] for case in IOWA]


def test_a_union_with_a_pattern_is_left_as_it_is():
    write("sources.yaml", CONFIG.replace("[ohio_rows]", '["*_rows"]'))
    skipto("init iowa.html --like opinions")
    assert 'opinions: {union: ["*_rows"]}' in Path("sources.yaml").read_text("utf-8")
    assert rows("iowa") == wanted(IOWA)


def test_without_a_union_the_message_shows_one():
    write("sources.yaml", CONFIG.partition("views")[0])
    told = skipto("init iowa.html --like ohio").stderr
    write("sources.yaml", Path("sources.yaml").read_text("utf-8") + told[told.index("views:") :])
    assert query("SELECT count(*) FROM all_rows") == [(16,)]


def test_the_same_pages_are_not_added_twice():
    skipto("init iowa.html --like ohio")
    before = files()
    assert "already has these pages, as iowa" in skipto("init iowa.html --like ohio", code=1).stderr
    assert files() == before


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("init iowa.html --like ohi", 1, "ohi"),
        ("init iowa.html --like ohio -c none.yaml", 1, "none.yaml"),
        ("init none.html --like ohio", 1, "none.html"),
        ("init iowa.html --like teacher.yaml", 1, "skipto learn --like"),
        ("init iowa.html utah.html", 2, "--like"),
        ("init iowa.html utah.html --like ohio --name both", 2, "--name"),
        ("learn --like teacher.yaml -o new.yaml", 2, "--unlabelled"),
        ("learn --like teacher.yaml --unlabelled iowa.html -o teacher.yaml", 2, "overwrite"),
        ("learn --like none.yaml --unlabelled iowa.html -o new.yaml", 1, "none.yaml"),
        ("learn --like none.csv --unlabelled iowa.html -o new.yaml", 1, "no file none.csv. Check the path"),
        ("learn --like ohio.examples.yaml --unlabelled iowa.html -o new.yaml", 1, "ohio.examples.yaml"),
    ],
)
def test_a_mistake_is_named(line, code, message):
    assert message in skipto(line, code).stderr
    assert Path("sources.yaml").read_text("utf-8") == CONFIG


def test_learn_splits_a_text_that_holds_several_fields_and_keeps_its_labels():
    Path("out").mkdir()
    skipto("learn --like teacher.yaml --unlabelled utah.html -o out/utah.wrapper.yaml")
    skipto("learn out/utah.examples.yaml -o again.yaml")
    cases = [
        {"name": name, "docket": docket, "decided": f"{day.day} {day:%B %Y}", "link": link}
        for name, docket, day, link in UTAH
    ]
    assert read("out/utah.wrapper.yaml", "utah.html") == read("again.yaml", "utah.html") == {"rows": cases}


@pytest.mark.parametrize(
    "row",
    [
        '<tr><th colspan="2"><a href="{3}">{0}</a></th></tr><tr><td>No.</td><td>{1}</td></tr>'
        "<tr><td>Day</td><td>{2}</td></tr>",
        '<tr><td><a href="{3}">{0} {1}, Court of Appeals, {2}</a></td></tr>',
    ],
    ids=["several table rows", "no separator"],
)
def test_a_record_is_found_however_it_is_laid_out(ohio, row):
    page = courts.framed("Rulings", f"<table>{''.join(row.format(*case) for case in IOWA)}</table>")
    found = learn_like([ohio], [("page", page)]).learned.wrapper.extract(page)["rows"]
    assert [tuple(each.values()) for each in found] == [tuple(map(str, case)) for case in IOWA]


def test_spare_text_does_not_become_a_field_that_few_sites_have(ohio):
    def added(page, texts):
        for case, text in zip(OHIO, texts, strict=True):
            page = page.replace(f">{case[0]}</a>", f">{case[0]}</a>{text}", 1)
        return page

    judges = courts.PEOPLE[2:]
    labels = [{"name": OHIO[n][0], "judge": judges[n]} for n in range(3)]
    rare = learn([(added(courts.table(OHIO), map("<td>{}".format, judges)), {"rows": [*labels, "..."]})])

    def lacking(texts):
        page = added(courts.cards(OHIO), map("<small>{}</small>".format, texts))
        return learn_like([ohio, ohio, rare], [("page", page)]).lacking

    assert lacking(["Share this", "Read it later", "Print", "Listen now"] * 2) == ("rows.judge",)
    assert not lacking(map("Judge: {}".format, judges))


def test_learn_adds_the_known_fields_to_those_of_an_examples_file():
    write("own.yaml", "- {page: iowa.html, data: {title: Recent decisions}}")
    skipto("learn own.yaml --like teacher.yaml -o new.yaml")
    record = read("new.yaml", "iowa.html")
    assert record["title"] == "Recent decisions"
    assert [row["name"] for row in record["rows"]] == [case[0] for case in IOWA]


BOOKS = [
    ("The Salt Road", "Mara Quill", "9780306406157"),
    ("Winter Orchard", "Tomas Reed", "9781861972712"),
    ("Alice Brandt", "Ines Okafor", "9780140449136"),
    ("Café at Dusk", "Noël Varga", "9780262033848"),
    ("Nine Bridges", "Petra Lund", "9780131103627"),
    ("Low Tide", "Omar Haddad", "9780201633610"),
]
KNOWN = [("title", "author", "isbn"), *BOOKS[:4], ("Elsewhere", "Ruth Amsel", "9780596007126")]


def book_pages():
    for number, (title, author, isbn) in enumerate(BOOKS):
        other = BOOKS[number - 1]
        write(
            f"books/{number}.html",
            f"<html><div>Paper Moon</div><div><p>{title}</p><i>{author}</i><u>{number + 100}0000000000</u>"
            f"<b>{isbn}</b></div><aside>Also read <span>{other[0]}</span></aside></html>",
        )


def joined(table, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in table)


@pytest.mark.parametrize(
    "saved",
    [
        joined(KNOWN).encode(),
        joined(KNOWN, ";", "\r\n").encode("cp1252"),
        ("My books\n\n" + joined(KNOWN) + ",,\n").encode("utf-8-sig"),
        joined(KNOWN, "\t").encode("utf-16"),
        joined([KNOWN[0], *((t.upper(), a, f"{n[:3]}-{n[3:]}") for t, a, n in KNOWN[1:])]).encode(),
    ],
    ids=["plain", "semicolons", "title", "utf-16", "respelled"],
)
def test_known_values_label_detail_pages(saved):
    book_pages()
    Path("known.csv").write_bytes(saved)
    skipto("learn --like known.csv --unlabelled books -o new.yaml")
    assert [tuple(read("new.yaml", f"books/{n}.html").values()) for n in range(6)] == BOOKS


def test_headers_that_are_no_names_become_names():
    book_pages()
    write("known.csv", joined([("Book title", "Author(s)", "ISBN-13"), *KNOWN[1:]]))
    skipto("learn --like known.csv --unlabelled books -o new.yaml")
    assert read("new.yaml", "books/5.html") == dict(
        zip(("book_title", "author", "isbn_13"), BOOKS[5], strict=True)
    )


def test_a_table_of_the_config_labels_a_list_that_it_overlaps():
    write("known.csv", joined([("case", "number", "day"), *(map(str, case[:3]) for case in IOWA[2:5])]))
    write("sources.yaml", "sources:\n  known: {file: known.csv}\n")
    write("idaho.html", courts.table(IOWA))
    skipto("init idaho.html --like known")
    assert query('SELECT "case", number, day FROM idaho_rows') == wanted(IOWA)


def test_known_values_settle_which_of_two_dates_is_meant():
    write("texas.html", courts.two_days(IOWA))
    for shift in (0, 1):
        days = [case[2] - timedelta(40 * shift) for case in IOWA]
        write("known.csv", joined([("Docket", "DECIDED"), *((IOWA[n][1], str(days[n])) for n in range(4))]))
        skipto("learn --like teacher.yaml --like known.csv --unlabelled texas.html -o new.yaml")
        got = [row["decided"] for row in read("new.yaml", "texas.html")["rows"]]
        assert got == [f"{day:%B %d, %Y}" for day in days]


def test_a_table_with_no_row_on_the_pages_is_refused():
    write("known.csv", joined(KNOWN))
    assert (
        "no row of the table" in skipto("learn --like known.csv --unlabelled iowa.html -o new.yaml", 1).stderr
    )


def test_a_wrapper_of_detail_pages_finds_its_fields_by_captions_and_metadata():
    def first(title, author, isbn):
        return f"<html><h1>{title}</h1><p>Author: <b>{author}</b></p><p>ISBN: <i>{isbn}</i></p></html>"

    def second(title, author, isbn):
        return (
            f"<html><title>{title} | Paper Moon</title><h1>{title}</h1>"
            f"<dl><dt>Editor<dd>{author[::-1].title()}<dt>Author<dd>{author}<dt>Pages<dd>{isbn[-3:]}</dl>"
            f'<meta itemprop="isbn" content="{isbn}"></html>'
        )

    teacher = learn([(first(*book), dict(zip(KNOWN[0], book, strict=True))) for book in BOOKS[:3]])
    wrapper = learn(unlabelled=[second(*book) for book in BOOKS[3:]], like=[teacher])
    assert tuple(wrapper.extract(second(*BOOKS[0])).values()) == BOOKS[0]
    with pytest.raises(SkiptoError, match="another kind"):
        learn(unlabelled=[courts.SHOP], like=[teacher])


def test_python_warns_of_a_guess_and_names_a_mistake(ohio):
    with pytest.warns(UserWarning, match="rows.decided: It is only a guess"):
        learn(unlabelled=[courts.two_days(IOWA)], like=[ohio])
    with pytest.raises(SkiptoError, match="list of wrappers"):
        learn(unlabelled=[courts.SHOP], like=["teacher.yaml"])
    with pytest.raises(SkiptoError, match="no page"):
        learn(like=[ohio])


def numbered(targets):
    """Three pages of four cases, with no Next."""
    cases = courts.cases(4, 12)
    pager = "".join(f'<a href="{each}">{n}</a> ' for n, each in enumerate(targets, 1))
    pages = [courts.cards(cases[at : at + 4]).replace("</html>", f"<p>{pager}</p>") for at in (0, 4, 8)]
    return cases, dict(zip(targets, pages, strict=True))


def test_a_pager_of_numbers_is_followed():
    write("sources.yaml", CONFIG + "http: {rate: 1000}\n")
    cases, pages = numbered([f"/2024/{n}.html" for n in (1, 2, 3)])
    with Loopback(pages) as site:
        skipto(f"init {site.url}/2024/1.html --like ohio")
        assert rows("site") == wanted(cases)
        assert "as site" in skipto(f"init {site.url}/2024/1.html --like ohio", 1).stderr


@pytest.mark.parametrize(
    ("counts", "how"),
    [((0, 1, 2), {"start": 0}), ((0, 20, 40), {"start": 0, "step": 20}), ((1, 11, 21), {"step": 10})],
)
def test_a_pager_may_count_from_zero_or_by_rows(counts, how):
    _, pages = numbered([f"http://127.0.0.1:8/?from={n}&q=a%20b" for n in counts])
    first, *_ = read_pages = {url: Page(url, text, url) for url, text in pages.items()}
    found = discover_numbers(read_pages[first], read_pages.__getitem__, lambda page: [{"all": page.text}])
    assert found.keys == {
        "pages": "http://127.0.0.1:8/?from={page}&q=a%20b",
        "next": {"number": "page"} | how,
    }


def test_a_pager_that_cannot_be_followed_is_a_doubt():
    write("sources.yaml", CONFIG + "http: {rate: 1000}\n")
    with Loopback(numbered(["/new", "/older", "/oldest"])[1]) as site:
        done = skipto(f"init {site.url}/new --like ohio")
    assert done.stdout.split()[-1] == "paging"
    assert "/older" in done.stderr


def test_a_second_run_adds_only_what_is_new_and_takes_no_name_that_is_in_use():
    write("maine/index.html", courts.cards(IOWA))
    write("ohio_rows.html", courts.cards(UTAH))
    done = skipto("init ohio.html maine/index.html maine ohio_rows.html --like opinions")
    assert [line.split()[:2] for line in done.stdout.splitlines()[1:]] == [
        ["ohio", "added"], ["maine", "8"], ["maine", "added"], ["ohio_rows2", "8"],
    ]  # fmt: skip
    assert "ohio_rows2 is ohio_rows.html" in done.stderr
    assert len(query("FROM opinions")) == 24


def test_a_source_outside_the_union_does_not_count_as_added():
    write("sources.yaml", CONFIG.replace("views", "  other: {jsonld: Thing, pages: 'i*.html'}\nviews"))
    done = skipto("init iowa.html ohio.html --like opinions", 1)
    assert "Left out iowa.html: sources.yaml already has these pages, as other" in done.stderr


def test_a_list_does_not_take_the_name_of_a_view():
    write("sources.yaml", CONFIG.replace("opinions", "iowa_rows"))
    assert "already has iowa_rows" in skipto("init iowa.html --like ohio", 1).stderr
    assert not Path("iowa.examples.yaml").exists()


def test_a_guess_replaces_only_a_guess():
    query("FROM ohio_rows")
    before = files()
    for output in ("sources.yaml", "ohio.wrapper.yaml"):
        assert (
            "left as it is"
            in skipto(f"learn --like teacher.yaml --unlabelled iowa.html -o {output}", 1).stderr
        )
    assert files() == before


def test_learn_keeps_the_live_page_that_its_labels_are_from():
    with Loopback({"/": courts.cards(IOWA)}) as site:
        skipto(f"learn --like teacher.yaml --unlabelled {site.url}/ -o new.wrapper.yaml")
        skipto("learn new.examples.yaml")
        assert site.count("/") == 1


@pytest.mark.filterwarnings("error")
def test_init_takes_a_data_file_whose_types_are_in_doubt():
    known = [(*case[:2], fee) for case, fee in zip(IOWA, ("1.234", "2.500", "3.100"), strict=False)]
    write("known.csv", joined([("title", "number", "fee"), *known]))
    skipto("init iowa.html --like known.csv")
    assert query("SELECT title, number FROM iowa_rows") == [case[:2] for case in IOWA]


@pytest.mark.parametrize(
    ("table", "message"), [([("a", "b")], "has no values"), ([("a", "b"), IOWA[0][:2]], "Rename its columns")]
)
def test_a_table_that_cannot_help_is_refused(table, message):
    write("known.csv", joined(table))
    line = "learn --like teacher.yaml --like known.csv --unlabelled iowa.html -o new.yaml"
    assert message in skipto(line, 1).stderr
