"""One small page for each kind of change that real redesigns bring."""

import json

import pytest

from skipto import Wrapper, learn
from wrappers.drift.check import check
from wrappers.drift.watch import Watch
from wrappers.repair.relearning import repair

TITLE = "Weekend Ridge Walk"
KIT = ["2 litres of water", "1 paper map", "3 spare batteries", "1 wool hat", "2 pairs of socks", "1 whistle"]
LEGS = [
    "Leave the car park by the lower gate and follow the wall uphill.",
    "Cross the stream at the footbridge, then keep the fence on your left.",
    "From the cairn, descend through the larches to the village.",
]


def items(tag, values, form="{}"):
    return "".join(f"<{tag}>{form.format(value)}</{tag}>" for value in values)


def page(content, title=f'<h1 class="name">{TITLE}</h1>', frame="site"):
    stated = json.dumps({"@type": "Trail", "name": TITLE, "equipment": KIT})
    return (
        f'<html><head><script type="application/ld+json">{stated}</script></head><body>'
        f'<div class="{frame}-top"><a href="/">Trails</a></div>{title}{content}'
        f'<div class="{frame}-foot">Walk safely</div></body></html>'
    )


OLD = page(f'<h2>Kit</h2><ul class="kit">{items("li", KIT)}</ul>')
RECORD = {"title": TITLE, "kit": KIT}
NEW = {
    "a bullet joins each value": OLD.replace("<li>", "<li><span>▢</span> "),
    "only headings delimit the list": page(
        f"<h2>Facts</h2>{items('p', ['Grade: easy', 'Dogs are welcome here'])}<h2>Kit</h2>{items('p', KIT)}"
        f"<h2>Route</h2>{items('p', LEGS)}"
    ),
    "every page has a login box": page(
        f'<form><input type="password"></form><h2>Kit</h2><div class="bag">{items("div", KIT)}</div>',
        f"<h3>{TITLE}</h3>",
    ),
    "the rule reaches another heading": OLD.replace(
        f'<h1 class="name">{TITLE}</h1>', f'<h1 class="name">Best Walks Ever</h1><h2>{TITLE}</h2>'
    ),
}


@pytest.fixture(scope="module")
def wrapper(tmp_path_factory):
    path = tmp_path_factory.mktemp("trail") / "trail.wrapper.yaml"
    learned = learn([(OLD, RECORD)])
    learned.save(path)
    assert Wrapper.load(path).profile == learned.profile
    return Wrapper.load(path)


@pytest.mark.parametrize("change", NEW)
def test_the_change_is_noticed_and_repaired(wrapper, change):
    assert wrapper.extract(NEW[change]) != RECORD
    assert repair(wrapper, [("new", NEW[change])]).wrapper.extract(NEW[change]) == RECORD


def test_a_login_page_is_not_repaired_on(wrapper):
    login = '<h1>Sign in</h1><form><input type="password"></form>'
    done = repair(wrapper, [("login", login)])
    assert (done.wrapper, [fault.kind for fault in done.verdict.faults]) == (None, ["blocked"])


def test_an_absent_list_counts_only_in_a_new_template(wrapper):
    bare = '<div class="site-top"><a href="/">Trails</a></div><h1 class="name">Lake Loop</h1>{}'
    assert not check(wrapper, [("same", bare.format('<div class="site-foot">Walk safely</div>'))]).faults
    redesigned = '<header>Paths</header><h1 class="name">Lake Loop</h1><footer>Goodbye</footer>'
    assert [fault.field for fault in check(wrapper, [("new", redesigned)]).faults] == ["kit"]


def test_a_lone_row_that_became_several_is_split():
    wrapper = learn([(page(f'<div class="way"><p>{" ".join(LEGS)}</p></div>'), {"route": [" ".join(LEGS)]})])
    new = page(f'<section class="legs"><ol>{items("li", LEGS)}</ol></section>', frame="new")
    assert repair(wrapper, [("new", new)]).wrapper.extract(new) == {"route": LEGS}


def test_an_optional_column_that_no_row_has_is_odd_but_not_broken():
    def listing(rows):
        cells = (f"<b>{row['leg']}</b>" + f"<i>{row['note']}</i>" * bool(row["note"]) for row in rows)
        return page(f"<ol>{items('li', cells)}</ol>")

    legs = [{"leg": f"Stage {n}", "note": "steep" if n % 3 == 0 else None} for n in range(15)]
    flat = [{"leg": f"Stage {n}", "note": None} for n in range(40)]
    verdict = check(learn([(listing(legs), {"legs": legs})]), [("flat", listing(flat))])
    assert (verdict.faults, [odd.field for odd in verdict.oddities]) == ((), ["legs.note"])


def test_a_lost_field_is_noticed_by_a_query_that_reads_no_list():
    def trail(n, grade=""):
        return page(f'{grade}<ul class="kit">{items("li", KIT)}</ul>', f"<h1>Walk {n}</h1>")

    grades = ["easy", "hard", "fair"]
    learned = learn([(trail(n, f"<em>{g}</em>"), {"grade": g, "kit": KIT}) for n, g in enumerate(grades)])
    watch = Watch(learned, [("grade",)], cleared=set())
    for n in range(100):
        watch.add({"grade": None}, str(n), lambda n=n: trail(n))
    assert [fault.field for fault in watch.verdict().faults] == ["grade"]


def next_app(data):
    row = f"1:{json.dumps(data)}\n"
    return "".join(
        f"<script>self.__next_f.push([1,{json.dumps(part)}])</script>" for part in (row[:40], row[40:])
    )


def nuxt_app(data):
    values = [{"title": 1, "kit": 2}, data["title"], list(range(3, 3 + len(data["kit"]))), *data["kit"]]
    return f'<script type="application/json" id="__NUXT_DATA__">{json.dumps(values)}</script>'


@pytest.mark.parametrize("app", [next_app, nuxt_app])
def test_values_that_moved_into_an_app_s_data_are_found_there(wrapper, app):
    def shell(record):
        return f'<html><body><div id="app"></div>{app(record)}</body></html>'

    other = {"title": "Lake Loop", "kit": ["1 towel", "2 bathing caps", "1 flask of tea"]}
    assert repair(wrapper, [("new", shell(RECORD))]).wrapper.extract(shell(other)) == other


def test_a_search_word_that_stands_in_every_row_is_not_what_the_rows_should_give():
    def results(titles):
        cells = (f'<h3><a href="/{n}">{each}</a></h3><p>Page {n}</p>' for n, each in enumerate(titles))
        return page(f"<ol>{items('li', cells)}</ol>").replace("Northumberland", "<em>Northumberland</em>")

    old = [
        "Northumberland",
        "Northumberland maps for walkers",
        "Inns along Northumberland",
        "Cycling Northumberland in May",
    ]
    new = [
        "Old forts of Northumberland",
        "Northumberland birds in spring",
        "Can I camp on Northumberland at night?",
    ]
    wrapper = learn(
        [(results(old), {"hits": [{"title": t, "note": f"Page {n}"} for n, t in enumerate(old)]})]
    )
    assert [row["title"] for row in wrapper.extract(results(new))["hits"]] == new
    assert not check(wrapper, [("new", results(new))]).faults
