"""The figures and rules of Muslea, Minton and Knoblock's paper."""

import pytest

from skipto import Wrapper, learn
from wrappers.example import Example
from wrappers.induction.stalker import Start, Tally, best_refiner, best_solution
from wrappers.learner import learn_wrapper
from wrappers.rules.notation import read_steps, write_steps
from wrappers.rules.syntax import END_OPS, START_OPS, Disjunct
from wrappers.tree import Field, ListNode

FIGURE_3 = """<p> Name: <b> Yala </b><p> Cuisine: Thai <p><i>
4000 Colfax, Phoenix, AZ 85258 (602) 508-1570
</i> <br> <i>
523 Vernon, Las Vegas, NV 89104 (702) 578-2293
</i> <br> <i>
403 Pico, LA, CA 90007 (213) 798-0008
</i>"""
ADDRESSES = [
    {"zip": "85258", "area_code": "602"},
    {"zip": "89104", "area_code": "702"},
    {"zip": "90007", "area_code": "213"},
]
FIGURE_4 = {
    "513 Pico, <b>Venice</b>, Phone: 1-<b> 800 </b>-555-1515": "800",
    "90 Colfax, <b> Palms </b>, Phone: ( 818 ) 508-1570": "818",
    "523 1st St., <b> LA </b>, Phone: 1-<b> 888 </b>-578-2293": "888",
    "403 La Tijera, <b> Watts </b>, Phone: ( 310 ) 798-0008": "310",
}


def rule(*pairs):
    return tuple(Disjunct(read_steps(start, START_OPS), read_steps(end, END_OPS)) for start, end in pairs)


@pytest.mark.parametrize(
    "start",
    ["SkipTo(<b>)", "SkipTo(Name) SkipTo(<b>)", "SkipTo(Name Punctuation HtmlTag)"],
    ids=["R1", "R3", "R4"],
)
def test_each_start_rule_with_the_backward_end_rule_finds_the_name(start):
    assert Wrapper((Field("name", rule((start, "BackTo(</b>)"))),)).extract(FIGURE_3) == {"name": "Yala"}


def test_an_early_a_late_and_a_failed_match():
    fields = [
        Field(start, rule((f"SkipTo({start})", "SkipTo(Alphabetic)"))) for start in (":", "<i>", "<table>")
    ]
    assert Wrapper(tuple(fields)).extract(FIGURE_3) == {":": "Yala", "<i>": "4000 Colfax", "<table>": None}


def test_the_papers_list_rules_give_the_area_codes_and_zip_codes():
    children = (
        Field("zip", rule(("SkipTo(,) SkipUntil(Numeric)", 'BackTo("(")'))),
        Field("area_code", rule(('SkipTo("(")', 'BackTo(")")'))),
    )
    whole_list, items = rule(("SkipUntil(<p> <i>)", "BackUntil(</i>)")), rule(("SkipTo(<i>)", "BackTo(</i>)"))
    wrapper = Wrapper((ListNode("addresses", children, False, whole_list, items),))
    assert wrapper.extract(FIGURE_3) == {"addresses": ADDRESSES}


def test_figure_3_is_learned_from_its_first_two_addresses_and_reads_another_restaurant():
    wrapper = learn([(FIGURE_3, {"name": "Yala", "addresses": [*ADDRESSES[:2], "..."]})])
    assert wrapper.extract(FIGURE_3) == {"name": "Yala", "addresses": ADDRESSES}
    other = (
        "<p> Name: <b> El Faro </b><p> Cuisine: Cuban <p><i>7 Elm St., New York, NY 10001 (212) 555-0101</i>"
    )
    assert wrapper.extract(other) == {"name": "El Faro", "addresses": [{"zip": "10001", "area_code": "212"}]}


def test_the_plain_algorithm_learns_figure_4s_two_disjuncts():
    examples = [Example(text, {"area_code": code}) for text, code in FIGURE_4.items()]
    (field,) = learn_wrapper(examples, plain_stalker=True).wrapper.nodes
    assert [write_steps(disjunct.start) for disjunct in field.rule] == ['SkipTo("(")', "SkipTo(- <b>)"]


def test_figure_4_teaches_both_layouts():
    wrapper = learn([(text, {"area_code": code}) for text, code in FIGURE_4.items()])
    unseen = [
        "1 Main, <b>Vernon</b>, Phone: 1-<b>877</b>-555-0100",
        "2 Oak, <b>Bell</b>, Phone: (323) 555-0101",
    ]
    assert [wrapper.extract(text)["area_code"] for text in [*FIGURE_4, *unseen]] == [
        *FIGURE_4.values(),
        "877",
        "323",
    ]


def test_a_disjunctive_iteration_rule_skips_no_tuple():
    items = rule(("SkipTo(<b>)", "SkipUntil(</b>)"), ("SkipTo(<i>)", "SkipUntil(</i>)"))
    names = ListNode("names", (Field("value", rule(("", ""))),), True, rule(("", "")), items)
    assert Wrapper((names,)).extract("<i>a</i> <i>b</i> <b>c</b> <i>d</i> <b>e</b>") == {"names": [*"abcde"]}


def start(text, **tally):
    return Start(read_steps(text, START_OPS), Tally(**{"correct": 0, **tally}), 0, ())


def test_figure_6_refines_the_candidate_without_wildcards():
    r4, r5, r6 = (start(f"SkipTo({terminal})", early=2) for terminal in ("<b>", "HtmlTag", "Anything"))
    assert min([r6, r5, r4], key=best_refiner) is r4
    assert min([start("SkipTo(<b>)", correct=1, early=1), r5], key=best_refiner) is r5


def test_figure_6_takes_the_solution_with_the_longest_end_landmark():
    texts = [
        "SkipTo(HtmlTag) SkipTo(<b>)",
        "SkipTo(Phone) SkipTo(<b>)",
        "SkipUntil(Numeric -)",
        "SkipTo(- <b>)",
    ]
    starts = [start(text, correct=2, failed=2) for text in texts]
    assert min(starts, key=best_solution) is starts[-1]
