"""Someone at the studio, who has only a mouse and a keyboard."""

LOOPBACK_ONLY = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]

_FIND = """([text, nth]) => {
  const page = document.querySelector("iframe").contentDocument;
  const walker = page.createTreeWalker(page.body, NodeFilter.SHOW_TEXT);
  const nodes = [];
  let all = "";
  while (walker.nextNode()) {
    if (!walker.currentNode.parentElement.checkVisibility({visibilityProperty: true})) continue;
    nodes.push([all.length, walker.currentNode]);
    all += walker.currentNode.data.replace(/\\s/g, " ");
  }
  let at = -1;
  for (let n = 0; n <= nth; n++) if ((at = all.indexOf(text, at + 1)) < 0) throw Error(`not shown: ${text}`);
  const letter = (index) => {
    const [start, node] = nodes.findLast(([start]) => start <= index);
    const range = page.createRange();
    range.setStart(node, index - start);
    range.setEnd(node, index - start + 1);
    return range;
  };
  letter(at).startContainer.parentElement.scrollIntoView({block: "center"});
  const frame = document.querySelector("iframe").getBoundingClientRect();
  const [a, b] = [at, at + text.length - 1].map((index) => letter(index).getBoundingClientRect());
  return [[frame.x + a.left + 1, frame.y + a.top + a.height / 2], [frame.x + b.right - 1, frame.y + b.top + b.height / 2]];
}"""
_HIGHLIGHTED = """() => {
  const highlights = [...[...document.querySelectorAll("iframe")].at(-1).contentWindow.CSS.highlights];
  const byColour = {};
  for (const [name, ranges] of highlights) (byColour[name.split("-").at(-1)] ??= []).push(...ranges);
  return Object.values(byColour).map((ranges) =>
    ranges.sort((a, b) => a.compareBoundaryPoints(Range.START_TO_START, b)).map(String));
}"""


class User:
    """`actions` counts each click, each drag, and each text that is typed with the key that ends it."""

    def __init__(self, page, url):
        self.page, self.actions, self.script_errors = page, 0, []
        page.set_default_timeout(30_000)
        page.on("pageerror", lambda error: self.script_errors.append(str(error)))
        page.goto(url)
        self.card = page.get_by_role("dialog", name="Label")
        self.shown = page.frame_locator("iframe")

    def wait(self):
        self.page.locator("#busy:empty").wait_for(state="attached")

    def press(self, name, role="button", within=None):
        self.actions += 1
        (within or self.page).get_by_role(role, name=name, exact=True).click()
        self.wait()

    def type(self, box, text, key="Enter"):
        self.actions += 1
        self.page.get_by_role("textbox", name=box, exact=True).click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(text)
        self.page.keyboard.press(key)
        self.wait()

    def open(self, address):
        self.type("Address or path", str(address))
        self.page.get_by_role("heading", name="Fields").wait_for()
        self.wait()

    def click(self, text, nth=0):
        self.actions += 1
        self.page.mouse.click(*self.page.evaluate(_FIND, [text, nth])[0])

    def select(self, text, nth=0):
        self.actions += 1
        start, end = self.page.evaluate(_FIND, [text, nth])
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up()

    def name(self, name, kind=None):
        """Name what was pointed at, as a field or else as a `list` or `table`."""
        self.actions += 1
        self.card.wait_for()
        self.page.keyboard.insert_text(name)
        if kind:
            self.press(f"Add {kind}")
        else:
            self.page.keyboard.press("Enter")
            self.wait()

    def choose(self, name):
        self.press(name, within=self.card)

    def run(self, sql):
        self.type("SQL", sql, "ControlOrMeta+Enter")
        return self.answer()

    def answer(self):
        self.page.locator(".answer .cost, .answer [role=alert]").wait_for()
        assert self.page.locator(".answer [role=alert]").all_inner_texts() == []
        return self._cells(".answer")

    def table(self, name=None):
        """The rows of one of the shown page's tables."""
        if name:
            self.page.get_by_role("tab", name=name).first.click()
        return self._cells(".below")

    def highlighted(self):
        """The highlighted texts, a list for each colour."""
        return self.page.evaluate(_HIGHLIGHTED)

    def _cells(self, place):
        read = (
            "rows => rows.map(row => [...row.querySelectorAll('td:not(.index)')].map(td => td.textContent))"
        )
        return list(map(tuple, self.page.locator(f"{place} tbody tr").evaluate_all(read)))
