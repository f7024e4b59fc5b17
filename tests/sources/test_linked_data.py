import json
from pathlib import Path

import pytest

from skipto import Agent, SkiptoError
from sources.linked_data import parse
from sources.tables.shapes import TOP_LIST
from tests.sources.loopback import Loopback

STEPS = [{"@type": "HowToStep", "text": "Chop."}, {"@type": "HowToStep", "text": "Boil & serve."}]
SOUP = {"@type": "Recipe", "name": "Soup", "author": "Ann", "recipeIngredient": "1 leek"}
SOUP |= {"recipeInstructions": ["Chop.", "Boil & serve."], "recipeYield": 4}
ANN = {"@type": "Person", "name": "Ann"}


def page(*documents):
    texts = (each if isinstance(each, str) else json.dumps(each) for each in documents)
    return "<html>" + "".join(f'<script type="application/ld+json">{text}</script>' for text in texts)


SPELLINGS = {
    "text": page(SOUP),
    "lists": page(
        [SOUP | {"@type": ["Recipe", "NewsArticle"], "author": [ANN], "recipeIngredient": ["1 leek"]}]
    ),
    "objects": page(SOUP | {"author": ANN, "name": {"@value": "Soup"}, "recipeInstructions": STEPS}),
    "graph": page({"@graph": [{"@type": "WebSite"}, SOUP | {"author": {"@id": "#a"}}, ANN | {"@id": "#a"}]}),
    "main entity": page({"@type": "WebPage", "mainEntity": SOUP | {"@type": "https://schema.org/Recipe"}}),
    "sections": page(
        SOUP | {"recipeInstructions": {"@type": "HowToSection", "name": "Pot", "itemListElement": STEPS}}
    ),
    "markup": page(
        SOUP | {"recipeInstructions": ["<p>Chop.</p>", " Boil &amp; serve. "], "recipeYield": "4"}
    ),
    "hidden": page("{broken", f"//<![CDATA[\n{json.dumps(SOUP)};\n//]]>"),
    "letter case": page({key.replace("recipeI", "RecipeI"): value for key, value in SOUP.items()}),
    "twice": page(SOUP, SOUP),
    "microdata": """<div itemscope itemtype="http://schema.org/Recipe"><h1 itemprop="name">Soup</h1>
        <p itemprop="author" itemscope itemtype="http://schema.org/Person">By <b itemprop="name">Ann</b></p>
        <meta itemprop="recipeYield" content="4"><ul><li itemprop="recipeIngredient"><b>1</b> leek</ul>
        <p itemprop="recipeInstructions">Chop.<p itemprop="recipeInstructions">Boil &amp; serve.</div>""",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def agent_of(*pages, jsonld="Recipe", **keys):
    for number, text in enumerate(pages):
        Path(f"{number:02}.html").write_text(text, "utf-8")
    agent = Agent()
    agent.register("dish", **{"jsonld": jsonld, "pages": "*.html"} | keys)
    return agent


def test_every_spelling_gives_the_same_rows():
    with agent_of(*SPELLINGS.values()) as agent:

        def each_page(sql):
            return dict(zip(SPELLINGS, agent.query(f"{sql} ORDER BY _url").fetchall(), strict=True))

        own = each_page("SELECT name, author, recipeYield, recipeIngredient FROM dish")
        assert own == dict.fromkeys(SPELLINGS, ("Soup", "Ann", "4", "1 leek"))
        for table, values in {"recipeInstructions": ["Chop.", "Boil & serve."], "author": ["Ann"]}.items():
            lists = each_page(f"SELECT list(value ORDER BY _position) FROM dish_{table} GROUP BY _url")
            assert lists == dict.fromkeys(SPELLINGS, (values,))


def test_a_property_that_only_a_later_site_states_can_be_named():
    with agent_of(page(SOUP), page(SOUP | {"cookTime": "PT5M", "tool": ["Pot", "Knife"]})) as agent:
        assert agent.query("SELECT cookTime FROM dish ORDER BY _url").fetchall() == [(None,), ("PT5M",)]
        assert agent.query("SELECT value FROM dish_tool").fetchall() == [("Pot",), ("Knife",)]


def test_an_inner_property_is_a_column_and_takes_a_type():
    def kettle(offers):
        return page({"@type": "Product", "name": "Kettle", "offers": offers})

    pages = kettle({"price": 19.5, "availability": "https://schema.org/InStock"}), kettle([{"price": "7.00"}])
    with agent_of(*pages, jsonld="Product", types={"offers_price": "decimal"}) as agent:
        answer = agent.query("SELECT offers_price, offers_availability FROM dish ORDER BY _url")
        assert answer.fetchall() == [(19.5, "InStock"), (7, None)]


def test_live_sites_make_one_source():
    with Loopback({"/": SPELLINGS["graph"]}) as one, Loopback({"/": SPELLINGS["microdata"]}) as other:
        with agent_of(pages=[one.url, other.url]) as agent:
            assert agent.query("SELECT author FROM dish").fetchall() == [("Ann",), ("Ann",)]
        assert one.count() == other.count() == 1


def test_several_things_on_a_page_need_a_list():
    events = page([{"@type": kind, "name": kind} for kind in ("Event", "MusicEvent", "Place")])
    with agent_of(events, jsonld="Event") as agent, pytest.raises(SkiptoError, match=r"jsonld: \[Event\]"):
        agent.query("FROM dish")
    with agent_of(jsonld=["Event"]) as agent:
        assert agent.query("SELECT name FROM dish_items").fetchall() == [("Event",), ("MusicEvent",)]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("text", "cause"), [(page(ANN), "states no Recipe"), (page('{"@type": "Recipe",'), "not valid JSON")]
)
@pytest.mark.parametrize("is_first", [False, True])
def test_a_page_without_the_type_fails_the_query_unless_it_is_partial(text, cause, is_first):
    with agent_of(*[page(SOUP), text][:: -1 if is_first else 1]) as agent:
        with pytest.raises(SkiptoError, match=cause):
            agent.query("FROM dish")
        answer = agent.query("SELECT name FROM dish", partial=True)
        assert (answer.fetchall(), answer.complete) == ([("Soup",)], False)


@pytest.mark.parametrize("keys", [{"jsonld": ""}, {"examples": "a.yaml"}, {"jsonld": ["Recipe", "Event"]}])
def test_a_mistake_in_the_key_is_named(keys):
    with pytest.raises(SkiptoError, match="jsonld"):
        agent_of(**keys)


GIG = {"@type": "Event", "name": "Gig", "startDate": "2024-06-01"}
FAIR = GIG | {"name": "Fair"}


def item(body, more=""):
    return f'<div itemscope itemtype="https://schema.org/Event/" {more}>{body}</div>'


def named(name):
    return item(f'<a itemprop="name" href="/e">{name}</a>')


@pytest.mark.parametrize(
    "text",
    [
        page(json.dumps(GIG) + json.dumps(FAIR)),
        page(f"<!-- {json.dumps(GIG)},\n// the second\n{json.dumps(FAIR)}}}; -->"),
        page("", "{}", '{"@type": "Organization" x}', [GIG, FAIR]),
        page([GIG | {"@type": "event"}, FAIR | {"@type": "Festival"}]),
        page(GIG) + named("Gig") + named("Fair"),
    ],
)
def test_a_list_has_every_thing(text):
    assert [row["name"] for row in parse(text, ["Event"])[0][TOP_LIST]] == ["Gig", "Fair"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (page([GIG, GIG | {"startDate": "2024-06-02"}]), "states 2"),
        (page([{"@type": "Event", "title": each} for each in "AB"]), "states 2"),
        (page([{"@type": "Event", "url": each} for each in "AB"]), "states 2"),
        (page('{"@type": "Event", "name": "Gig"}, "startDate": "2024-06-01"}'), "not valid JSON"),
        (page('{"@type": "Event", "name": "Main" "x"}', {"event": GIG}), 'near .*"Main" "x"'),
        (page(ANN), "no Event, only Person"),
    ],
)
def test_a_page_that_would_be_read_in_part_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse(text, "Event")


ADDRESS = {"streetAddress": "1 Main St", "addressLocality": "Austin", "addressCountry": {"name": "US"}}


@pytest.mark.parametrize(
    ("stated", "column", "value"),
    [
        ({"location": {"address": "1 Main St, Austin, US"}}, "location_address", "1 Main St, Austin, US"),
        ({"location": {"address": ADDRESS}}, "location_address", "1 Main St, Austin, US"),
        ({"location": {"address": ADDRESS}}, "location_address_addresslocality", "Austin"),
        ({"location": ADDRESS}, "location", "1 Main St, Austin, US"),
        ({"fee": {"value": {"minValue": 40, "maxValue": 50}}}, "fee_value_maxvalue", "50"),
        ({"identifier": {"name": "Acme", "value": "J-17"}}, "identifier", "J-17"),
        ({"offers": {"url": "/buy", "price": 5}}, "offers_url", "/buy"),
        ({"url": "/e?a=1&copy=2&amp;reg=3"}, "url", "/e?a=1&copy=2&reg=3"),
        ({"name": "List<T>\nfor a<b"}, "name", "List<T> for a<b"),
        ({"description": "&lt;p&gt;Tea &amp;amp; cake&lt;/p&gt;"}, "description", "Tea & cake"),
    ],
)
def test_a_value_is_kept_whole(stated, column, value):
    assert parse(page(GIG | stated), "Event")[0][column] == value


def test_things_that_share_an_id_keep_their_own_properties():
    text = page([GIG | {"@id": "/events", "offers": {"price": 5}}, FAIR | {"@id": "/events"}])
    assert [row.get("offers_price") for row in parse(text, ["Event"])[0][TOP_LIST]] == ["5", None]


def test_microdata_is_read_from_attributes_and_references():
    body = '<a itemprop="url" href="/e?a&amp;copy=2"></a><video itemprop="video" src="v.mp4">No video</video>'
    text = page({"@type": "Event"}) + item(body, 'id="own" itemref="far own"')
    record, _ = parse(f'{text}<p id="far" itemprop="about">&lt;b&gt;x&lt;/b&gt;</p>', "Event")
    assert [record[name] for name in ("url", "video", "about")] == ["/e?a&copy=2", "v.mp4", "<b>x</b>"]
