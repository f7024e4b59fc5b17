"""How the time to extract grows on pages made to be hard. Linear growth is 4 times, quadratic 16.

python -m benchmarks.hard_pages [--size 100000]

Each page holds one piece `size` times, or a quarter as often, and is read with rules of every kind.
The run fails if some page grows by more than 8 times. Times are the process's CPU time.
"""

import argparse
import time

from wrappers.rules.notation import read_steps
from wrappers.rules.syntax import END_OPS, START_OPS, WHOLE, Disjunct
from wrappers.tree import PLAIN, Field, ListNode
from wrappers.wrapper import Wrapper

MAX_GROWTH = 8
HEAD = "<html><h1>Yala</h1>"
TAIL = '<div class="price"><b>Phone:</b> <a href="/call">508-1570</a></div><ul><li>last</li></ul>'
PAGES = {  # What comes first, the piece, and what comes last, between HEAD and TAIL.
    "long text (30 MB)": ("", f"<p>{'lorem ipsum ' * 24}dolor</p>", ""),
    "nested elements": ("", "<div><span>", ""),
    "rows": ("<ul>", "<li><i>row</i> 1", "</ul>"),
    "rows of many shapes": ("<ul>", "<li><i>row</i> 1<li><i x=1>a<b>b</b></i><li><script></script>", "</ul>"),
    "rows with unclosed quotes": ("<ul>" + '<li><i x="a">1</i>' * 70, '<li><i x="a>', '"></ul>'),
    "near-misses of a caption": ("", "<b>Phone</b> Phones: iPhone: ", ""),
    "near-misses of a tag": ("", '<div class="prices" id="price">price</div>', ""),
    "near-misses in one word": ("", "Phoneprice", " "),
    "near-misses in one tag": ("<div ", 'x="price Phone:" ', ">"),
    "landmarks in comments": ("", '<!-- <div class="price">Phone: <li> -->', ""),
    "landmarks in attributes": ("", """<i title='<div class="price">Phone: <li>'>""", ""),
    "landmarks in scripts": ("", """<script>'<div class="price">Phone: <li>'</script>""", ""),
    "end tags in scripts' attributes": ("", '<script x="</script>"><li>Phone: price</script>', ""),
    "stray angle brackets": ("", "price < Phone ", ""),
    "broken tags": ("", "<i price ", ">"),
    "entities": ("", "&nbsp;&#99999999999&amp", ""),
    "white space": ("<i x=", " \n", ">"),
    "nested script data": ("<script>", '{"price":[', "</script>"),
    "script with open strings": ("<script>price", "'\\\"/*<b ", "</script>"),
    "unclosed comment": ("<!--", "<li>Phone: -- ", ""),
    "unclosed script": ("<script>", "<li>Phone: price ", ""),
    "unclosed quotes": ("", "<i x='Phone> <i y=\"price> ", "\"'>\"'>"),
}


def page(kind, size):
    before, piece, after = PAGES[kind]
    return HEAD + before + piece * size + after + TAIL


def rule(start, end=""):
    return (Disjunct(read_steps(start, START_OPS), read_steps(end, END_OPS)),)


WRAPPER = Wrapper(
    (
        Field("name", rule("SkipInto(<h1>)")),
        Field("phone", rule("SkipTo(Phone : </b>)", "StopAt(BlockTag)")),
        Field("link", rule('SkipInto(<div class="price">) SkipTo(<a>) Attribute(href)')),
        Field("number", rule("SkipUntil(Numeric - Numeric)", "BackTo(</a>)")),
        Field("line", rule("SkipTo(</h1>) SkipTo(Newline) SkipTo(absent)")),
        Field("data", rule('Json(<script>) SkipInto(<member name="price">) SkipTo(absent)')),
        Field("outer", rule("SkipIntoEach(<div>) SkipIntoEach(<span>) SkipTo(absent)")),
        Field("everything", WHOLE),
        ListNode("rows", (Field(PLAIN, WHOLE),), True, rule("SkipIntoEach(<ul>)"), rule("SkipInto(<li>)")),
        ListNode(
            "marks", (Field("x", rule("SkipTo(<i>) Attribute(x)")),), items=rule("SkipTo(<li>)"), rule=WHOLE
        ),
        ListNode(
            "parts",
            (Field("bold", rule("SkipTo(Phone :)", "Close(<b>)")),),
            rule=WHOLE,
            items=rule("SkipUntil(<div>)") + rule("SkipTo(<li>) SkipTo(<i>)"),
        ),
    )
)


def seconds(text):
    best = float("inf")
    for _ in range(2):
        begun = time.process_time()
        WRAPPER.extract(text)
        best = min(best, time.process_time() - begun)
    return best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100_000)
    size, steep = parser.parse_args().size, []
    print("| Page | MB | Seconds | Growth |\n|---|---|---|---|")
    for kind in PAGES:
        small, large = seconds(page(kind, size // 4)), seconds(text := page(kind, size))
        print(f"| {kind} | {len(text) / 1e6:.1f} | {large:.2f} | {large / small:.1f} |", flush=True)
        steep += [kind] * (large > MAX_GROWTH * small)
    if steep:
        raise SystemExit(f"Time grows faster than the page on: {', '.join(steep)}.")


if __name__ == "__main__":
    main()
