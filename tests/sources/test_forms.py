"""Forms are sent as Chromium sends them. SKIPTO_FORMS sets how many are generated."""

import os
import random
import re
import shutil
from html import escape
from urllib.parse import unquote_to_bytes

import pytest

from sources.web.decoding import text_and_charset
from sources.web.forms import Forms
from tests.sources.loopback import Reply

URL = "https://board.example/search"
TEXTS = [
    "",
    "a",
    "a",
    "a b",
    " a ",
    "1",
    "7.5",
    "x&y=z",
    "é",
    "Ω表",
    "😀",
    "a\nb",
    "a\r\nb",
    'q"',
    "*~+%",
    "a\xa0b",
]
TEXTS += ["2026-03-04", "#AABBCC", "12:30"]
TYPES = "text hidden hidden checkbox radio radio search email url password number date time color file"
TYPES += " submit reset button image unknown TEXT"
CHARSETS = ["utf-8", "utf-8", "windows-1252", "shift_jis", "windows-1251", "utf-16le"]
LAYOUTS = [
    "{open}{0}{1}{2}</form>{3}",
    "{0}{open}<p>{1}<div>{2}</div></form>{3}",
    "<table><tr><td>{open}{0}</td><td>{1}</td><td>{2}</form></td></tr></table>{3}",
    "<table>{open}<tr><td>{0}<td>{1}</tr></form><tr><td>{2}</table>{3}",
    "<div>{open}{0}</div>{1}<div>{2}</form></div>{3}",
    "{open}{0}<form action=/inner>{1}</form>{2}</form>{3}",
    "{open}<div>{0}</form>{1}</div>{2}<form>{3}</form>",
    "{open}{0}<!-- </form> --><script>'</form>'</script><textarea name=t></form><input name=u></textarea>{1}",
    "{open}{0}<template></form>{1}</template>{2}</form>{3}",
    "{open}<fieldset disabled>{0}<legend>{1}</legend><legend>{2}</legend></fieldset>{3}</form>",
    "{open}<table><tr><td>{0}</td>{1}</tr></table>{2}</form>{3}",
]


def attributes(chance, **options):
    """Each is given as how likely it is, and its possible values."""
    return "".join(
        f' {name.replace("_", "-")}="{escape(chance.choice(values))}"'.replace("\r", "&#13;")
        for name, (likelihood, values) in options.items()
        if chance.random() < likelihood
    )


def options(chance):
    return "".join(
        f"<option{attributes(chance, value=(0.6, TEXTS), selected=(0.25, ['']), disabled=(0.25, ['']))}>"
        + escape(chance.choice(TEXTS))
        for _ in range(chance.randrange(4))
    )


def control(chance):
    names = ["a", "a", "b", "c[]", "é", 'd"', "e f", "_charset_"]
    common = attributes(chance, name=(0.95, names), disabled=(0.08, [""]), form=(0.1, ["f", "f", "none"]))
    kind = chance.randrange(12)
    if kind < 3:
        group = f"<optgroup{attributes(chance, disabled=(0.5, ['']))}>{options(chance)}</optgroup>"
        shape = attributes(chance, multiple=(0.2, [""]), size=(0.3, ["0", "1", "5"]))
        return f"<select{common}{shape}>{options(chance)}{group}</select>"
    if kind == 3:
        text = chance.choice(["", "\n"]) + escape(chance.choice(TEXTS))
        return f"<textarea{common}{attributes(chance, dirname=(0.2, ['dir']))}>{text}</textarea>"
    if kind == 4:
        return f"<button{common}{attributes(chance, value=(0.5, TEXTS))}>Other</button>"
    if kind == 5:
        bounds = dict.fromkeys(("min", "max", "step", "value"), (0.4, ["1", "2", "0.5", "7", "25", "x"]))
        return f"<input type=range{common}{attributes(chance, **bounds)}>"
    own = attributes(chance, type=(0.9, TYPES.split()), value=(0.8, TEXTS), checked=(0.6, [""]))
    return f"<input{common}{own}>"


def generated(chance):
    ways = {
        "action": ["", "/to", "to?x=1", "/to?q=é#top"],
        "method": ["post", "POST", "get", "put"],
        "enctype": ["multipart/form-data", "text/plain", "other"],
    }
    accepted = ["utf-8", "ISO-8859-1", "none windows-1251", "utf-16", "shift_jis,utf-8"]
    form = attributes(
        chance, **{key: (0.6, each) for key, each in ways.items()}, accept_charset=(0.3, accepted)
    )
    own = attributes(chance, **{f"form{key}": (0.1, each) for key, each in ways.items()})
    if "text/plain" in form + own and "formmethod" in own:
        own = ""  # Chromium then sends a body that does not fit its own Content-Type
    own += attributes(chance, name=(0.6, ["go"]), value=(0.6, ["Go"]))
    button = chance.choice(["<button{}>Go</button>", "<input type=submit{}>", "<input type=image{}>"])
    parts = ["".join(control(chance) for _ in range(chance.randrange(4))) for _ in range(4)]
    page = chance.choice(LAYOUTS).format(*parts, open=f"<form id=f novalidate{form}>")
    return "<!DOCTYPE html>" + button.format(f" id=press form=f{own}") + page


def meaning(target, content_type, body):
    """Servers cannot tell `*` from `%2A`, nor one boundary from another."""

    def pairs(query):
        return [[unquote_to_bytes(part) for part in each.split(b"=")] for each in query.split(b"&") if each]

    path, _, query = target.partition("?")
    kind, _, boundary = content_type.partition("; boundary=")
    sent = body.replace(boundary.encode(), b"-") if boundary else pairs(body) if "urlenc" in kind else body
    return path, pairs(query.encode()), kind, sent


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_generated_forms_are_sent_as_chromium_sends_them(site):
    api = pytest.importorskip("playwright.sync_api")
    differences = []
    with api.sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        site.routes["*"] = Reply("", 204)
        for seed in range(int(os.environ.get("SKIPTO_FORMS", 30))):
            chance = random.Random(seed)
            charset, url = chance.choice(CHARSETS), f"{site.url}/form/{seed}?old=1"
            body, kind = (
                generated(chance).encode(charset, "xmlcharrefreplace"),
                f"text/html; charset={charset}",
            )
            replies = iter([Reply(body, headers={"Content-Type": kind})])
            site.routes[f"/form/{seed}"] = lambda _, replies=replies: next(replies, Reply("", 204))
            page.goto(url)
            site.log.clear()
            with page.expect_response(
                lambda response: response.status == 204 and "favicon" not in response.url
            ):
                page.evaluate("document.getElementById('press').click()")
            (hit,) = (each for each in site.hits if each.path != "/favicon.ico")

            text, codec = text_and_charset(body, url, kind)
            ours = Forms(text, url, codec).click("press", 2)
            got = meaning(
                ours.url.removeprefix(site.url), ours.content_type * (ours.body is not None), ours.body or b""
            )
            if got != (expected := meaning(hit.target, hit.headers.get("Content-Type", ""), hit.body)):
                differences.append(f"{seed}: {text}\nChromium: {expected}\nskipto:   {got}")
    assert not differences, f"{len(differences)} differ:\n" + "\n\n".join(sorted(differences, key=len)[:5])


@pytest.mark.parametrize(
    ("page", "query"),
    [
        ("<form><select name=a><option disabled selected>Choose<option>1</select><input name=q>", "q=x"),
        ("<form><select name=a><option disabled>Choose<option>1</select><input name=q>", "a=1&q=x"),
        ("<form><select name=a size=5><option>1</select><input name=q>", "q=x"),
        ("<form accept-charset=ISO-8859-1><input name=a value=é><input name=q>", "a=%E9&q=x"),
        ("<table><tr><td><form><input name=q><td><input name=a value=1></form><input name=b>", "q=x&a=1"),
        ("<form><fieldset disabled><input name=a></fieldset><input name=q>", "q=x"),
        ("<form><textarea name=a>\n1\n2</textarea><input name=q>", "a=1%0D%0A2&q=x"),
    ],
)
def test_a_form_sends_the_fields_that_a_browser_sends(page, query):
    assert Forms(page, URL, "utf-8").fill({"q": "x"}, None, None).url == f"{URL}?{query}"


def test_a_value_cannot_end_its_part_of_a_multipart_body():
    forms = Forms("<form method=post enctype=multipart/form-data><input name=q>", URL, "utf-8")
    value = "--" + forms.fill({"q": ""}, None, None).content_type.partition("=")[2]
    request = forms.fill({"q": value}, None, None)
    parts = request.body.decode().split("--" + request.content_type.partition("=")[2])
    assert [re.sub(r"(?s).*\r\n\r\n", "", each) for each in parts] == ["", f"{value}\r\n", "--\r\n"]
