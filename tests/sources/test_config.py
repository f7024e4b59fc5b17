"""sources.yaml: what it may say, and what a mistake in it is answered with."""

import re
from pathlib import Path

import pytest

from sources.catalog import Catalog
from sources.problems import ConfigError
from sources.schema import Follow, Input

DOCS = Path(__file__).parents[2] / "docs"
GOOD = """\
http: {rate: 2, headers: {A: a, B: b}}
sources:
  guide:
    wrapper: list.yaml
    pages: https://guide.example/?zip={zip}&q={q}&in={city}
    inputs:
      zip: [01234, no, 4.50, 01234]
      city: {sql: FROM cities}
    http: {cache: 7d, headers: {b: c}}
  review:
    wrapper: detail.yaml
    pages: {follow: guide_results.link}
views:
  cheap: FROM review
links:
  same:
    left: {table: review, key: _url, compare: [name]}
    right: {table: cheap, key: _url, compare: name}
    decisions: pairs.csv
"""


@pytest.mark.parametrize(
    "saved",
    [GOOD.encode(), GOOD.replace("\n", "\r\n").encode("utf-8-sig"), GOOD.encode("utf-16")],
    ids=range(3),
)
def test_a_config_is_read_as_typed_however_it_was_saved(project, saved):
    project.write("sources.yaml", saved)
    catalog = project.catalog()
    guide = catalog.sources["guide"]
    assert guide.inputs == (
        Input("zip", ("01234", "no", "4.50")),
        Input("q"),
        Input("city", sql="FROM cities"),
    )
    assert (guide.http.rate, guide.http.cache, guide.http.headers) == (2, 7 * 86400, {"A": "a", "b": "c"})
    assert catalog.sources["review"].follow == Follow("guide_results", "link")
    assert catalog.links["same"].decisions == str(project.folder / "pairs.csv")
    assert catalog.schemas(catalog.source_of("REVIEW"))[0].inputs == ("zip", "q", "city")
    assert (catalog.source_of("Guide_Results"), catalog.source_of("guide_other")) == (guide, None)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("views:", "veiws:", "line 13: unknown key veiws. Did you mean views?"),
        ("    wrapper: list", "    wraper: list", "line 4: unknown key wraper. Did you mean wrapper?"),
        ("cache: 7d", "cahce: 7d", "line 9: unknown key cahce. Did you mean cache?"),
        ("follow:", "folow:", "line 12: unknown key folow. Did you mean follow?"),
        ("sql:", "slq:", "line 8: unknown key slq. Did you mean sql?"),
        ("compare: name", "compar: name", "line 18: unknown key compar. Did you mean compare?"),
        (
            "    http: {cache: 7d, headers: {b: c}}",
            "    cache: 7d",
            "line 9: unknown key cache. Move it under",
        ),
        ("cache: 7d", "cache: a week", "line 9: sources.guide.http.cache: 'a week' is not a duration"),
        ("rate: 2", "rate: 0", "line 1: http.rate should be greater than 0"),
        ("      city:", "      cty:", "line 8: `pages` has no {cty}. Did you mean city?"),
        ("  review:", "  guide:", "line 10: the key guide occurs twice"),
        ("  cheap:", "  Guide:", "line 3: the view Guide and this entry would both be the table guide"),
        ("  review:", "  my review:", "line 10: 'my review' cannot name a table"),
        ("    pages: {follow: guide_results.link}\n", "", "line 10: sources.review: has neither `pages` nor"),
        ("https://guide", "ftp://guide", "line 5: ftp://"),
        ("    wrapper: detail", "\twrapper: detail", "line 11: YAML does not allow tabs"),
        ("[name]", "[name, street]", "line 16: links.same: `compare` needs as many"),
        ("views:", "locale: xx_YY\nviews:", "line 13: locale: 'xx_YY' is not a locale"),
        ("wrapper: list", "wrapper:\xa0list", "line 5: this line or the one above has a no-break space"),
        ("views:", "format: 2\nviews:", "line 13: this file has format 2"),
    ],
)
def test_a_mistake_is_named_with_its_line(project, old, new, said):
    project.write("sources.yaml", GOOD.replace(old, new).encode())
    with pytest.raises(ConfigError, match=re.escape(f"sources.yaml, {said}")):
        project.catalog()


@pytest.mark.parametrize(
    ("pages", "keys", "said"),
    [
        ("a.html", "types: {nmae: text}", "Did you mean name?"),
        ("a.html", "total: cuont", "Did you mean count?"),
        ("http://127.0.0.1/", "next: next", "no field of guide"),
        ("x/{Name}.html", "", "two columns of guide_results would be called Name"),
    ],
)
def test_a_config_must_fit_its_wrapper(project, pages, keys, said):
    with pytest.raises(ConfigError, match=re.escape(said)):
        project.guide(pages, keys).read()


def test_a_list_and_a_source_cannot_share_a_table(project):
    catalog = project.guide("a.html").catalog()
    catalog.register("Guide_Results", file="b.csv")
    with pytest.raises(ConfigError, match="would both be the table guide_results"):
        catalog.schemas(catalog.sources["guide"])


def test_register_takes_python_values_and_a_refused_entry_leaves_no_trace(project):
    catalog = Catalog.load(None)
    with pytest.raises(ConfigError, match="Did you mean pages"):
        catalog.register("guide", page="a.html")
    source = catalog.register(
        "guide", wrapper=project.folder / "list.yaml", pages=Path("{n}.html"), inputs={"n": range(2)}
    )
    assert [dict(seed.inputs) for seed in source.seeds()] == [{"n": "0"}, {"n": "1"}]


@pytest.mark.parametrize("page", ["sources.md", "fetching.md", "logins.md"])
def test_every_config_in_the_docs_is_valid(project, page):
    blocks = re.findall(r"```yaml\n((?:sources|http|logins):.*?)```", (DOCS / page).read_text(), re.DOTALL)
    assert blocks
    for block in blocks:
        project.write("sources.yaml", block)
        project.catalog()
