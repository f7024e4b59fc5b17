"""Pages whose scripts page, scroll and search, and that fit the wrapper of `guide`."""

import json

NAMES = [f"n{number}" for number in range(23)]
_ROW = """const row = name => Object.assign(document.createElement("li"), {innerHTML: `<${"b"}>${name}</b>`});
const list = document.querySelector("ul"), $ = each => document.querySelector(each);
let at = 0, busy = false, more = true;
async function load(replace) {
  if (busy || !more) return;
  busy = true;
  const reply = await fetch("/data?at=" + at);
  if (!reply.ok) return;
  const data = await reply.json();
  if (replace) list.replaceChildren();
  list.append(...(data.rows ?? []).map(row));
  at += 10, more = data.has_more ?? data.rows?.length, busy = false;
  if (data.has_more === false) $("button")?.remove();
}"""


def app(script, after="", before="", style="li {height: 90px}"):
    head = f"<!doctype html><title>Guide</title><style>{style}</style>"
    return f"{head}{before}<ul></ul>{after}<script>{_ROW}\n{script}</script>"


def data(names=NAMES, flag=True, **instead):
    """Ten rows from `at`. `at10=...` is the reply for that place."""

    def reply(hit):
        at = int(hit.query["at"])
        more = {"has_more": at + 10 < len(names)} if flag else {}
        return instead.get(f"at{at}") or json.dumps({"rows": names[at : at + 10]} | more)

    return reply


LOAD_MORE = app(
    "load(); $('button').onclick = () => load()", "<form><button type=button>Load more ↓</button></form>"
)
NEXT = app(
    "load(); $('button').onclick = () => setTimeout(load, 600, true)",
    "<button>Next</button><p style='position: fixed; inset: 0'>We use cookies</p>",
)
FEED = app(
    "new IntersectionObserver(([end]) => end.isIntersecting && setTimeout(load, 200)).observe($('hr'))",
    "<hr><footer style='height: 1800px'></footer>",
)


def recycling(names, delay=0):
    """Eight elements in a pane take turns to show the rows, so their order in the page is not the list's."""
    script = f"""const names = {json.dumps(names)}, pane = $("div");
    list.style.height = names.length * 50 + "px";
    list.append(...names.slice(0, 8).map(row));
    function show() {{
      const first = Math.min(Math.floor(pane.scrollTop / 50), names.length - 8);
      for (let n = first; n < first + 8; n++) list.children[n % 8].firstChild.textContent = names[n];
    }}
    let timer;
    pane.onscroll = () => {{ clearTimeout(timer); timer = setTimeout(show, {delay}); }};"""
    return app(script, "</div>", "<div style='height: 300px; overflow: auto'>", "li {height: 0}")
