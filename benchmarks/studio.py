"""Count the actions that wrap a list page in the studio, in Chromium, with two mistakes made on the way.

python -m benchmarks.studio CORPUS [SITE...] [--screenshots FOLDER]

A script plays a user who knows the right table. It names each field in one row, and corrects the first
wrong cell until the table is right. Then it drops a good row, points a field at its neighbour, and corrects
each without Undo. An action is a click, a drag, or a typed name. The sites are ten of `listings`.
"""

import argparse
import shutil
import tempfile
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

from agent.studio.server import StudioServer
from benchmarks.corpus import Site, compared, is_held_out, sites
from skipto import Wrapper
from tests.agent.studio.user import LOOPBACK_ONLY, User

_MOST_CORRECTIONS = 10
_COMPARED = 300
"""The table shows only the start of a long value."""
_LOCATE = """([row, key, name, twins]) => {
  const frame = document.querySelector("iframe"), page = frame.contentDocument;
  const walker = page.createTreeWalker(page.body, NodeFilter.SHOW_TEXT), letters = [];
  let all = "";
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (!node.parentElement.checkVisibility({visibilityProperty: true})) continue;
    for (const {index} of node.data.matchAll(/\\S/g)) letters.push([node, index]);
    all += node.data.replace(/\\s/g, "");
  }
  const bare = (text) => (text ?? "").replace(/\\s/g, "");
  const places = (value) => {
    const found = [];
    for (let at = -1; (at = all.indexOf(value, at + 1)) >= 0; )
      found.push({at, element: letters[at][0].parentElement});
    for (const element of page.querySelectorAll("a, img"))
      if (Object.values(element.dataset).map(bare).includes(value) && element.checkVisibility())
        found.push({element});
    return found;
  };
  const depth = (element) => (element ? 1 + depth(element.parentElement) : 0);
  const shared = (a, b) => (a.contains(b) ? depth(a) : shared(a.parentElement, b));
  const nearness = (a, b) => shared(a.element, b.element) - Math.abs(a.at - b.at || 0) / all.length;
  const nearest = (to, value) => places(value).sort((a, b) => nearness(b, to) - nearness(a, to))[0];
  const others = Object.values(row).filter((value) => value && value !== row[key]);
  const fit = (place) =>
    Math.min(...others.map((value) => shared(place.element, (nearest(place, value) ?? place).element)));
  const anchors = places(row[key]).map((each) => ({...each, fit: fit(each)})).sort((a, b) => b.fit - a.fit);
  const anchor = anchors[twins] ?? anchors[0];
  const place = anchor && (name === key ? anchor : nearest(anchor, row[name]));
  if (!place) return null;
  const {at, element} = place, origin = frame.getBoundingClientRect();
  element.scrollIntoView({block: "center", inline: "center"});
  const point = (box, x) => [origin.x + x, origin.y + box.top + box.height / 2];
  if (at === undefined) {
    const box = element.getClientRects()[0];
    const choice = element.localName === "a" ? "Link address" : "Image address";
    return {points: [point(box, box.left + box.width / 2)], choice};
  }
  const [first, last] = [at, at + row[name].length - 1].map((n) => {
    const range = page.createRange(), [node, index] = letters[n];
    range.setStart(node, index);
    range.setEnd(node, index + 1);
    return range.getBoundingClientRect();
  });
  const isWhole = [element.textContent, letters[at][0].data].map(bare).includes(row[name]);
  const ends = [point(first, first.left + 1), point(last, last.right - 1)];
  return {points: isWhole ? [point(first, first.left + 2)] : ends};
}"""


class NotShown(Exception):
    """The script cannot find a value on the screen."""


class Labeller(User):
    def __init__(self, page: Page, url: str, rows: list[dict[str, str]]) -> None:
        super().__init__(page, url)
        self.rows = [{name: text[:_COMPARED] for name, text in row.items()} for row in rows]
        self.known, self.names = rows, list(rows[0])
        self.texts = [name for name in self.names if name not in ("link", "image")]
        self.key = max(self.texts, key=lambda name: len({row[name] for row in rows} - {""}))
        self.whole = [number for number, row in enumerate(rows) if all(row.values())]

    def point(self, number: int, name: str) -> str | None:
        """Click or select a value of a row. For an address, return the card's button that takes it."""
        row = self.known[number]
        found = self.page.evaluate(_LOCATE, [row, self.key, name, self.known[:number].count(row)])
        if not found:
            raise NotShown(row[name])
        self.drag(found["points"][0], found["points"][-1])
        return found.get("choice")

    def name_fields(self) -> None:
        for name in sorted(self.names, key=lambda each: each != self.key):
            choice = self.point(self.whole[0], name)
            self.card.wait_for()
            if not self.card.get_by_role("textbox").count():
                self.press("More choices")
            if choice and not self.card.get_by_role("button", name=choice).count():
                raise NotShown(choice)
            if choice and not self.card.get_by_role("button", name=choice, pressed=True).count():
                self.press(choice)
            self.name(name, "table" if name == self.key else None)

    def read(self) -> list[dict[str, str]]:
        names = self.page.locator(".below th:not(.index)").all_text_contents()
        cells = ([compared(text)[:_COMPARED] * (text != "empty") for text in row] for row in self.table())
        return [dict.fromkeys(self.names, "") | dict(zip(names, row, strict=True)) for row in cells]

    def on_cell(self, number: int, name: str, choice: str) -> None:
        column = self.page.locator(".below th:not(.index)").all_text_contents().index(name)
        self.actions += 1
        self.page.locator(".below tbody tr").nth(number).get_by_role("button").nth(column).click()
        self.choose(choice)

    def reply(self, *, agree: bool) -> None:
        self.wait()
        while (buttons := self.page.locator("dialog button")).count():
            self.actions += 1
            (buttons.last if agree else buttons.first).click()
            self.page.wait_for_timeout(50)
            self.wait()

    def correct(self) -> bool:
        """Correct the first wrong row again and again, and say whether the table came right."""
        for _ in range(_MOST_CORRECTIONS):
            if (read := self.read()) == self.rows:
                return True
            ours, known = ([tuple(row.values()) for row in rows] for rows in (read, self.rows))
            changes = SequenceMatcher(None, ours, known, autojunk=False).get_opcodes()
            _, at, end, number, last = next(each for each in changes if each[0] != "equal")
            is_twin = at < end and number < last and read[at][self.key] == self.rows[number][self.key]
            if not is_twin and end - at > last - number:
                self.on_cell(at, self.key, "Not a row")
            elif not is_twin and end - at < last - number:
                self.point(number, self.key)
                self.choose(self.key)
            else:
                name = next(each for each in self.names if read[at][each] != self.rows[number][each])
                if self.rows[number][name]:
                    self.on_cell(
                        at, name, "Wrong: point at the right one" if read[at][name] else "Point at it"
                    )
                    self.point(number, name)
                else:
                    self.on_cell(at, name, "Not in this row")
            self.reply(agree=True)
            if self.read() == read:
                return False
        return self.read() == self.rows

    def drop_a_good_row(self) -> None:
        self.on_cell(self.whole[len(self.whole) // 2], self.key, "Not a row")
        self.reply(agree=False)

    def point_at_a_neighbour(self) -> None:
        name = next(each for each in self.texts if each != self.key)
        self.on_cell(self.whole[0], name, "Wrong: point at the right one")
        self.point(self.whole[0], self.key)
        self.reply(agree=False)


def measure(site: Site, page: Page, screenshots: Path | None) -> list[Any]:
    """The actions of each stage, with ! if it left the table wrong, and the saved wrapper's F1."""
    line, cells = site.truth[0], []
    with tempfile.TemporaryDirectory() as folder, StudioServer(Path(folder, "sources.yaml")) as studio:
        user = Labeller(page, studio.url, compared(line["data"]["rows"]))
        user.open(site.folder.resolve() / line["page"])
        for number, stage in enumerate((user.name_fields, user.drop_a_good_row, user.point_at_a_neighbour)):
            user.actions = 0
            try:
                stage()
                is_refused = number > 0 and user.read() == user.rows
                is_right = user.correct()
            except NotShown:
                is_right = is_refused = False
            cells.append(f"{user.actions}{'!' * (not is_right)}{' (refused)' * is_refused}")
            if screenshots:
                page.screenshot(path=screenshots / f"{site.folder.name}-{number}.png")
            if not is_right:
                break
        user.press("Save")
        user.reply(agree=True)
        assert user.script_errors == []
        scores = [site.f1(Wrapper.load(each).extract) for each in Path(folder).glob("*.wrapper.yaml")]
    f1 = f"{sum(scores[0].values()) / len(scores[0]):.2f}" if scores else "not saved"
    return [site.folder.name, len(user.names), len(user.rows), *[*cells, "", ""][:3], f1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("sites", nargs="*")
    parser.add_argument("--screenshots", type=Path)
    options = parser.parse_args()
    seen = [each for each in sites(options.corpus, "listings") if not is_held_out(each)]
    print("site | fields | rows | wrapping | a dropped row | a wrong value | F1")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=LOOPBACK_ONLY)
        for site in [each for each in seen if each.folder.name in options.sites] or seen[1::7]:
            with browser.new_context(viewport={"width": 1360, "height": 860}) as context:
                print(*measure(site, context.new_page(), options.screenshots), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
