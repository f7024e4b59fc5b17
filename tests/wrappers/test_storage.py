"""The wrapper file: saved wrappers keep working, and a damaged one is refused with its line."""

import pickle
import re
from pathlib import Path

import pytest

from benchmarks.kinds import pages_of
from benchmarks.labels import first_rows
from skipto import SkiptoError, Wrapper, learn

SAVED = Path(__file__).parent / "saved/format-1.wrapper.yaml"
SAVED_2 = SAVED.with_name("format-2.wrapper.yaml")
PAGE = """<title>Guide</title>
<script type="application/ld+json">{"value": 1, "rating": {"value": 4.5}}</script>
<h1 id="name-7" class="big title">Yala</h1><p>Numeric: about $18 (lunch)</p><p>(dinner)</p>
<ul class="menu"><li>CA 11111</ul>
<ul><li><a href="/m/1">12345 Colfax, CA 90007</a> <i>Visa, Amex</i></ul>
<ul><li>Reno NV 89104</ul>
<pre>
Mon to Fri   9 to 17 sharp
Sat\t10 to 14</pre>"""
RECORD = {
    "name": "Yala",
    "cost": "$18",
    "rating": "4.5",
    "addresses": [
        {"map": "/m/1", "zip": "90007", "cards": ["Visa", "Amex"]},
        {"map": None, "zip": "89104", "cards": []},
    ],
    "hours": ["9 to 17", "10 to 14"],
}


def edited(tmp_path, old, new):
    text = SAVED.read_text("utf-8")
    assert old in text
    (tmp_path / "w.yaml").write_text(text.replace(old, new, 1), "utf-8")
    return tmp_path / "w.yaml"


def test_a_format_1_wrapper_with_every_step_reads_its_page():
    wrapper = Wrapper.load(SAVED)
    assert wrapper.extract(PAGE) == RECORD
    assert wrapper.extract("Name: El Faro<br>Thai")["name"] == "El Faro"


def test_a_format_2_wrapper_with_every_new_step_reads_its_page():
    page = """<img src="data:," data-src="/yala.jpg"><p class="stars four"><del>$12</del> $9<sup>50</sup></p>
    <script id="__NUXT_DATA__" type="application/json">[{"city": 1}, "Reno"]</script>
    <h2>Monday</h2><table><tr><th>Course<th>Dish<th>Cook<tr><td rowspan=2>Soup<td>Leek<td>Ann<tr><td>Pea<td>
    <tr class="ad"><td>Ad<td>Ad<td>Ad</table>
    <h2>Tuesday</h2><table><tr><th>Course<th>Cook<th>Dish<tr><td>Fish<td>Bo<td>Cod</table>"""
    wrapper = Wrapper.load(SAVED_2)
    record = wrapper.extract(page)
    assert [tuple(row.values()) for row in record.pop("dishes")] == [
        ("Monday", "Soup", "Soup", "Ann", "Leek"),
        ("Monday", "Soup", None, "Ann", "Pea"),
        ("Tuesday", "Fish", "Fish", "Bo", "Cod"),
    ]
    assert record == {
        "photo": "/yala.jpg",
        "was": "$12 $9.50",
        "now": "$9.50",
        "stars": "four",
        "city": "Reno",
    }
    assert [(doubt.path, doubt.value) for doubt in wrapper.profile.doubts] == [(("now",), "$9.50")]
    assert wrapper.profile.expectations["now",].always


@pytest.mark.parametrize("saved", [SAVED, SAVED_2])
def test_saving_and_pickling_lose_nothing(saved, tmp_path):
    wrapper = Wrapper.load(saved)
    wrapper.save(tmp_path / "w.yaml")
    assert Wrapper.load(tmp_path / "w.yaml") == wrapper == pickle.loads(pickle.dumps(wrapper))


def test_a_windows_editor_does_no_harm(tmp_path):
    (tmp_path / "w.yaml").write_bytes(b"\xef\xbb\xbf" + SAVED.read_bytes().replace(b"\n", b"\r\n"))
    assert Wrapper.load(tmp_path / "w.yaml") == Wrapper.load(SAVED)


def test_renaming_a_field_by_hand_drops_only_its_rivals(tmp_path):
    wrapper = Wrapper.load(edited(tmp_path, "  name:\n", "  title:\n"))
    assert (wrapper.extract(PAGE)["title"], wrapper.rivals) == ("Yala", ())


def test_a_learned_wrapper_is_the_same_after_saving(tmp_path):
    (page, data), *others = pages_of("heading_rows_in_a_table", 0)
    wrapper = learn([(page, first_rows(data))], [page for page, _ in others])
    wrapper.save(tmp_path / "w.yaml")
    loaded = Wrapper.load(tmp_path / "w.yaml")
    assert (loaded.nodes, loaded.rivals, loaded.template) == (wrapper.nodes, wrapper.rivals, wrapper.template)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format: 1", "format: 3", "line 2: .*Upgrade skipto"),
        ("format: 1\n", "", "not a wrapper"),
        ("SkipTo(Name :)", "SkipTwo(Name :)", "line 11: .*did you mean SkipTo"),
        ("SkipTo(Name :)", "SkipTo(Name", r"line 11: at column 12 .*expected a token or"),
        ("SkipTo(Name :)", "SkipInto(Name)", "line 11: .*ends with the start tag"),
        ("SkipTo(Name :)", "BackTo(Name)", "line 11: .*no step here"),
        ("    type: money", "    typ: money", "line 14: unknown key `typ`; did you mean `type`"),
        ("type: money", "type: cash", "line 14: cash is no type"),
        ("  cost:", "  name:", "line 13: `name` stands twice"),
        (r"'\d{5}'", "'(a+)+'", "line 5: Wildcard Zip"),
        (r"'\d{5}'", "'a*a*a*b'", "line 5: Wildcard Zip"),
        ("[CA, NV]", "[CA, New York]", "not one token"),
        ("[CA, NV]", "[CA, NV", "not valid YAML"),
        ("...\n", "", "cut short"),
    ],
)
def test_a_damaged_wrapper_names_the_line_and_the_cure(tmp_path, old, new, message):
    with pytest.raises(SkiptoError, match=message):
        Wrapper.load(edited(tmp_path, old, new))


def test_no_cut_of_the_file_loads(tmp_path):
    lines = SAVED.read_text("utf-8").splitlines(keepends=True)
    for count in range(len(lines)):
        (tmp_path / "w.yaml").write_text("".join(lines[:count]), "utf-8")
        with pytest.raises(SkiptoError):
            Wrapper.load(tmp_path / "w.yaml")


def test_the_manuals_wrapper_reads_the_manuals_page(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/wrapper-file.md").read_text("utf-8")
    page, wrapper = (re.search(f"```{kind}\n(.*?)```", manual, re.S)[1] for kind in ("html", "yaml"))
    (tmp_path / "w.yaml").write_text(wrapper, "utf-8")
    assert Wrapper.load(tmp_path / "w.yaml").extract(page) == {
        "name": "Yala",
        "addresses": [{"zip": "85258", "area_code": "602"}, {"zip": "90007", "area_code": "800"}],
        "cards": ["Visa", "Amex"],
    }


def test_a_private_wrapper_stays_private_when_it_is_saved_again(tmp_path):
    path = tmp_path / "private.wrapper.yaml"
    path.touch(0o600)
    learn([("<h1>Yala</h1>", {"name": "Yala"})]).save(path)
    assert path.stat().st_mode & 0o777 == 0o600
    assert Wrapper.load(path).extract("<h1>Dune</h1>") == {"name": "Dune"}
