"""JSON endpoints as tables, with no wrapper."""

import json

import pytest

from sources.problems import ConfigError, ShapeChanged, SourceError
from sources.schema import Seed
from tests.sources.project import LOGIN


def api(project, site, path, keys=""):
    project.write("sources.yaml", f'sources:\n  api: {{pages: "{site.url}{path}", {keys}}}\n')
    return project


def own(rows):
    return [{name: value for name, value in row.items() if name[0] != "_"} for row in rows]


def test_objects_become_columns_and_arrays_tables(project, site):
    first = {"_id": "x", "id": 1, "zip": "01234", "at": {"lat": 1.5}, "open": True, "tags": ["a", "b"]}
    site.routes = {
        "/": json.dumps({"meta": {"count": 2}, "links": {"next": "/2"}, "data": [first]}),
        "/2": json.dumps({"meta": {"count": 2}, "links": {"next": None}, "data": [{"id": 2}]}),
    }
    api(project, site, "/", "next: links.next, total: meta.count")
    answer = project.read("api")
    assert own(answer.tables["api_data"]) == [
        {"id": 1, "id_": "x", "zip": "01234", "at_lat": 1.5, "open": True},
        {"id": 2, "id_": None, "zip": None, "at_lat": None, "open": None},
    ]
    assert (answer.column("api_data_tags", "value"), site.count()) == (["a", "b"], 2)


def test_a_later_page_widens_the_tables_and_loses_nothing(project, site):
    site.routes = {"/1": '[{"n": 1}]', "/2": '[{"n": 2.5, "note": "new"}]', "/3": "[]"}
    with pytest.raises(ShapeChanged):
        api(project, site, "/{page}", "next: {number: page}").read("api")
    assert own(project.read("api").tables["api_items"]) == [{"n": 1, "note": None}, {"n": 2.5, "note": "new"}]
    assert site.count() == 3


def test_a_cursor_is_passed_on(project, site):
    site.routes = {
        "/?n=2": '{"rows": [1], "more": "a+b"}',
        "/?n=2&after=a%2Bb": '{"rows": [2], "more": null}',
    }
    api(project, site, "/?n=2&after={after}", "next: {cursor: after, field: more}")
    assert project.read("api").column("api_rows", "value") == [1, 2]


def test_a_required_input_needs_a_sample(project, site):
    site.routes["*"] = lambda hit: json.dumps({"title": hit.path})
    with pytest.raises(ConfigError, match=r"sample: \{isbn: VALUE\}"):
        api(project, site, "/{isbn}").read("api")
    answer = api(project, site, "/{isbn}", "sample: {isbn: 1}").read("api", [Seed.binding({"isbn": "02"})])
    assert own(answer.tables["api"]) == [{"title": "/02", "isbn": "02"}]


def test_json_may_follow_json(project, site):
    site.routes = {"/": '[{"href": "/a"}, {"href": "/b"}]', "*": lambda hit: json.dumps({"path": hit.path})}
    text = api(project, site, "/").config.read_text()
    project.write("sources.yaml", text + "  one: {pages: {follow: api_items.href}}")
    assert project.read("one").column("one", "path") == ["/a", "/b"]


@pytest.mark.parametrize(
    "body", [LOGIN, '{"message": "slow down"}', '{"ok": false, "error": "quota"}', '{"rows": [2']
)
def test_a_reply_that_is_not_the_usual_json_fails(project, site, body):
    site.routes = {"/1": '{"ok": true, "rows": [1]}', "/2": body}
    with pytest.raises(SourceError, match="/2 is not the JSON that api expects"):
        api(project, site, "/{page}", "next: {number: page}").read("api")
