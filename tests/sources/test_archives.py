"""WARC files as `pages`."""

import gzip
import json
import random
import zipfile
import zlib
from datetime import UTC, datetime

import fsspec
import pyarrow as pa
import pytest

from sources.archives.compression import zstd
from sources.problems import SourceError
from tests.sources.project import LOGIN, detail
from tests.sources.warcs import chunked, record, spoiled

SITE = "https://guide.example"
both_forms = pytest.mark.parametrize("zipped", [True, False], ids=["gzipped", "plain"])


def page(name, **keys):
    return record(f"{SITE}/r/{name}", detail(name, more="../about"), **keys)


@pytest.fixture
def read(project):
    def read(*records, pages="crawl.warc.gz", keys="", **options):
        project.write("crawl.warc.gz", b"".join(records))
        project.write("sources.yaml", f"sources:\n  r: {{wrapper: detail.yaml, pages: {pages}, {keys}}}")
        return project.read("r", **options)

    return read


@both_forms
def test_a_row_has_the_address_and_time_of_its_capture(read, zipped):
    answer = read(page("a", gzip=zipped), page("b", gzip=zipped), keys="types: {more: url}")
    assert answer.column("r", "name") == ["a", "b"]
    assert answer.column("r", "_url") == [f"{SITE}/r/a", f"{SITE}/r/b"]
    assert answer.column("r", "more") == [f"{SITE}/about"] * 2
    assert set(answer.column("r", "_fetched_at")) == {datetime(2024, 5, 6, 7, 8, 9, tzinfo=UTC)}
    assert not answer.kinds


def test_a_file_that_was_gzipped_as_a_whole_is_read(read):
    answer = read(gzip.compress(b"".join(page(name, gzip=False) for name in "abc")))
    assert answer.column("r", "name") == ["a", "b", "c"]
    assert len(set(answer.column("r", "_id"))) == 3


BODY = detail("Café").encode()


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (chunked(BODY), ["Transfer-Encoding: chunked"]),
        (gzip.compress(BODY), ["Content-Encoding: gzip"]),
        (zlib.compress(BODY), ["Content-Encoding: deflate"]),
        (pa.compress(BODY, "brotli", asbytes=True), ["Content-Encoding: br"]),
        (pa.compress(BODY, "zstd", asbytes=True), ["Content-Encoding: zstd"]),
        (chunked(gzip.compress(BODY)), ["Content-Encoding: gzip", "Transfer-Encoding: chunked"]),
        (BODY, ["Content-Encoding: gzip", "Transfer-Encoding: chunked"]),
        (detail("Café").encode("cp1252"), ["Content-Type: text/html; charset=windows-1252"]),
    ],
    ids=["chunked", "gzip", "deflate", "brotli", "zstd", "both", "already decoded", "charset"],
)
def test_a_body_is_decoded_as_a_browser_would(read, body, headers):
    answer = read(record(f"{SITE}/r/1", body, *headers))
    assert (answer.column("r", "name"), answer.kinds) == (["Café"], [])


def test_what_is_no_page_is_passed_over(read):
    answer = read(
        record(f"{SITE}/r/a", "", kind="request"),
        record(f"{SITE}/logo", b"\x89PNG", "Content-Type: image/png"),
        record(f"{SITE}/old", "Moved", "Location: /r/a", status="301 Moved"),
        record(f"{SITE}/gone", "No", status="404 Not Found"),
        page("a"),
        page("b", kind="resource"),
    )
    assert (answer.column("r", "name"), answer.kinds) == (["a", "b"], [])


def test_interim_heads_hide_no_page_and_an_error_of_any_type_is_a_problem(read):
    answer = read(
        page("a", status="103 Early Hints\r\nLink: </a.css>\r\n\r\nHTTP/1.1 200 OK"),
        record(f"{SITE}/r/b", "Busy", "Content-Type: text/plain", status="503 Busy"),
    )
    assert (answer.column("r", "name"), answer.kinds) == (["a"], ["status"])


def test_a_page_that_was_captured_twice_has_two_rows(read):
    answer = read(page("a"), page("a", warc={"WARC-Date": "2025-01-01T00:00:00Z"}))
    assert [each.year for each in answer.column("r", "_fetched_at")] == [2024, 2025]
    assert len(set(answer.column("r", "_id"))) == 2


@pytest.mark.parametrize("pattern", ["/r/*", f'"{SITE}/r/*"', "[/r/a, /r/b]", "guide.example/r/*"])
def test_match_chooses_pages_by_address(read, pattern):
    records = page("a"), record(f"{SITE}/login", LOGIN), page("b")
    assert read(*records, pages=f"{{warc: crawl.warc.gz, match: {pattern}}}").column("r", "name") == [*"ab"]


def test_a_page_of_another_kind_fails_and_names_match(read):
    with pytest.raises(SourceError, match=r"does not recognise .*/login.*`match`"):
        read(page("a"), record(f"{SITE}/login", LOGIN))


@pytest.mark.parametrize("pages", ["{warc: crawl.warc.gz, match: /x/*}", "{warc: '*.gz', match: /x/*}"])
def test_a_pattern_that_fits_nothing_is_no_empty_table(read, pages):
    with pytest.raises(SourceError, match="has no page in"):
        read(page("a"), pages=pages)


@pytest.mark.parametrize("pages", ["'*.gz'", "crawls"])
def test_archives_without_a_page_are_no_empty_table_however_they_are_named(project, read, pages):
    image = record(f"{SITE}/logo", b"\x89PNG", "Content-Type: image/png")
    project.write("crawls/1.warc.gz", image)
    with pytest.raises(SourceError, match="has no page in"):
        read(image, pages=pages)


@both_forms
@pytest.mark.parametrize("at", range(3))
def test_a_damaged_record_is_a_problem_and_the_others_are_read(read, zipped, at):
    records = [page(name, gzip=zipped) for name in "abc"]
    records[at] = spoiled(records[at])
    answer = read(*records)
    assert answer.column("r", "name") == [name for name in "abc" if name != "abc"[at]]
    [problem] = answer.reader.problems
    assert problem.kind == "damaged"
    assert f"byte {sum(map(len, records[:at])):,}" in problem.message


@both_forms
def test_no_damage_loses_or_changes_a_row_unreported(read, zipped):
    whole, chance = b"".join(page(name, gzip=zipped) for name in "abc"), random.Random(1)
    for _ in range(60):
        at = chance.randrange(len(whole))
        answer = read(whole[:at] + chance.randbytes(chance.choice([0, 9])) + whole[at + 9 :])
        names = answer.column("r", "name")
        assert set(names) <= {*"abc"}, at
        assert names == [*"abc"] or answer.kinds, at


@both_forms
def test_a_file_that_is_cut_short_gives_the_records_before_the_cut(read, zipped):
    answer = read(page("a", gzip=zipped), page("b", gzip=zipped)[:-40])
    assert answer.column("r", "name") == ["a"]
    assert "cut short. The rest of the file was left out" in answer.reader.problems[0].message


@pytest.mark.parametrize(
    ("lacking", "kind"),
    [
        (page("x", status="503 Busy"), "status"),
        (page("x", warc={"WARC-Truncated": "length"}), "damaged"),
        (record(f"{SITE}/r/x", "", kind="revisit"), "revisit"),
        (record(f"{SITE}/r/x", BODY, "Content-Length: 9999"), "damaged"),
        (record(f"{SITE}/r/x", chunked(BODY)[:-20], "Transfer-Encoding: chunked"), "damaged"),
        (record(f"{SITE}/r/x", gzip.compress(BODY)[:-20], "Content-Encoding: gzip"), "damaged"),
        (record(f"{SITE}/r/x", b"%PDF-1.4"), "unreadable"),
    ],
    ids=["503", "truncated", "revisit", "short", "cut chunks", "cut gzip", "PDF"],
)
def test_a_record_that_lacks_its_page_is_a_problem(read, lacking, kind):
    answer = read(page("a"), lacking, page("b"))
    assert answer.column("r", "name") == ["a", "b"]
    assert [(each.url, each.kind) for each in answer.reader.problems] == [(f"{SITE}/r/x", kind)]


def test_a_body_that_inflates_past_the_limit_fails(read):
    bomb = record(f"{SITE}/r/x", gzip.compress(bytes(2**22)), "Content-Encoding: gzip")
    with pytest.raises(SourceError, match="max_size"):
        read(page("a"), bomb, keys="http: {max_size: 1MiB}")


def test_a_file_that_is_no_archive_fails(read):
    with pytest.raises(SourceError, match="as a WARC file"):
        read(detail("a").encode())


def test_json_is_read_from_an_archive(project):
    replies = [record(f"{SITE}/{n}", json.dumps({"n": n}), "Content-Type: application/json") for n in (1, 2)]
    project.write("api.warc.gz", b"".join([page("a"), *replies]))
    project.write("sources.yaml", "sources: {api: {pages: api.warc.gz}}")
    assert project.read("api").column("api", "n") == [1, 2]


def test_a_wrapper_is_learned_for_an_archive(project):
    project.write("crawl.warc.gz", b"".join(map(page, ["Yala", "Nobu", "Spago"])))
    project.write("yala.html", detail("Yala"))
    project.write("r.examples.yaml", "[{page: yala.html, data: {name: Yala}}]")
    project.write("sources.yaml", "sources: {r: {examples: r.examples.yaml, pages: crawl.warc.gz}}")
    assert project.read("r").column("r", "name") == ["Yala", "Nobu", "Spago"]


def test_pages_and_archives_are_read_through_fsspec(read, tmp_path):
    memory, folder = fsspec.filesystem("memory"), f"memory://{tmp_path.name}"
    memory.pipe({f"{folder}/1.warc.gz": page("a"), f"{folder}/saved/b.html": detail("b").encode()})
    assert read(pages=f'["{folder}/*.warc.gz", "{folder}/saved"]').column("r", "name") == ["a", "b"]


PLAIN = [page(f"n{number}", gzip=False) for number in range(200)]
NAMES = [f"n{number}" for number in range(200)]


def zstandard_frames(dictionary):
    """As the format's proposal has it: a frame for each record, after a skippable one with any dictionary."""
    trained = zstd.train_dict(PLAIN, 1024) if dictionary else None
    options = {zstd.CompressionParameter.checksum_flag: 1}
    frames = [zstd.compress(each, options=options, zstd_dict=trained) for each in PLAIN]
    if trained:
        held = zstd.compress(trained.dict_content) if dictionary == "compressed" else trained.dict_content
        frames[0] = b"\x5d\x2a\x4d\x18" + len(held).to_bytes(4, "little") + held + frames[0]
    return frames


@pytest.mark.parametrize("dictionary", [None, "plain", "compressed"])
def test_a_zstandard_archive_is_read_past_a_damaged_record(project, read, dictionary):
    frames = zstandard_frames(dictionary)
    project.write("a.warc.zst", b"".join(frames))
    answer = read(pages="a.warc.zst")
    assert (answer.column("r", "name"), answer.kinds) == (NAMES, [])
    project.write("a.warc.zst", b"".join([*frames[:7], spoiled(frames[7]), *frames[8:]]))
    answer = read(pages="a.warc.zst")
    assert (answer.column("r", "name"), answer.kinds) == (NAMES[:7] + NAMES[8:], ["damaged"])


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_wacz_file_gives_the_pages_of_its_archives(project, read, method):
    with zipfile.ZipFile(project.folder / "a.wacz", "w", method) as package:
        package.writestr("datapackage.json", "{}")
        package.writestr("archive/1.warc", page("a", gzip=False) + page("b", gzip=False))
        package.writestr("archive/2.warc.gz", page("c") + page("d"))
        package.writestr("indexes/index.cdx.gz", gzip.compress(b"example,guide)/ 2024"))
    answer = read(pages="a.wacz")
    assert (answer.column("r", "name"), answer.kinds) == (list("abcd"), [])
    assert len(set(answer.column("r", "_id"))) == 4
    project.write("a.wacz", (project.folder / "a.wacz").read_bytes()[:-30])
    with pytest.raises(SourceError, match="cannot be read as a WACZ file"):
        read(pages="a.wacz")


@pytest.mark.parametrize("pages", ["wget", "wget/*", "{warc: wget}", "{warc: wget/*}", "{warc: mirror}"])
def test_what_wget_leaves_beside_its_archives_is_passed_over(project, read, pages):
    for folder in ("wget", "mirror"):
        project.write(f"{folder}/crawl.warc.gz", page("a") + page("b"))
        project.write(f"{folder}/crawl.cdx", f" CDX a b a m s k r M V g u\n{SITE}/r/a 20240506070809")
        project.write(f"{folder}/wget-log", "Saving to: index.html")
    project.write("mirror/guide.example/r/a.html", detail("a"))
    answer = read(pages=pages)
    assert (answer.column("r", "name"), answer.kinds) == (["a", "b"], [])
