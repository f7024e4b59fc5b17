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
  const ends = [[a, a.left + 1], [b, b.right - 1]];
  return ends.map(([box, x]) => [frame.x + x, frame.y + box.top + box.height / 2]);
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
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: self.script_errors.append(str(error)))
        page.on("response", lambda reply: self._note_fault(reply))
        page.goto(url)
        self.card = page.get_by_role("dialog", name="Label")
        self.shown = page.frame_locator("iframe")

    def wait(self):
        """Until the studio has done what it was told, which includes drawing the highlights."""
        self.page.wait_for_function("() => !document.getElementById('busy').textContent")

    def press(self, name, role="button", within=None):
        self.actions += 1
        (within or self.page).get_by_role(role, name=name, exact=True).click()
        self.wait()

    def type(self, box, text, key="Enter"):
        self.actions += 1
        self.page.get_by_role("textbox", name=box, exact=True).click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.type(text[:3])  # real keys, which a handler could swallow
        self.page.keyboard.insert_text(text[3:])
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
        # Playwright's own drag waits for a timer in every frame, and none runs in a sandboxed one.
        mouse = self.page.context.new_cdp_session(self.page)
        for kind, (x, y) in (("Pressed", start), ("Moved", end), ("Released", end)):
            event = {"type": f"mouse{kind}", "x": x, "y": y, "button": "left", "clickCount": 1}
            mouse.send("Input.dispatchMouseEvent", event)

    def name(self, name, kind=None):
        """Name what was pointed at, as a field or else as a `list` or `table`."""
        self.actions += 1
        self.card.wait_for()
        if not self.card.get_by_role("textbox").count():
            self.press("More choices")
        self.page.keyboard.type(name)
        if kind:
            self.choose(f"Add {kind}")
        else:
            self.label(lambda: self.page.keyboard.press("Enter"))

    def choose(self, name):
        self.actions += 1
        choice = self.card.get_by_role("button", name=name, exact=True)
        self.card.wait_for()
        if not choice.count():
            self.press("More choices")
        choice.hover()
        self.label(choice.click)

    def label(self, act):
        """Give a label, and wait for the highlights that follow from it."""
        act()
        self.wait()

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

    def _note_fault(self, reply):
        """A refusal is 400. Any other failure of a command is a fault in the studio."""
        if "/api/" in reply.url and reply.status not in (200, 400):
            self.script_errors.append(f"{reply.url} answered {reply.status}")

    def _cells(self, place):
        read = (
            "rows => rows.map(row => [...row.querySelectorAll('td:not(.index)')].map(td => td.textContent))"
        )
        return list(map(tuple, self.page.locator(f"{place} tbody tr").evaluate_all(read)))
