// One source's state in the browser: the server's latest view of it, and the actions on their way there.
import { agreeing, agrees, busy, call } from "../api.js";
import { ask, clearNotices, inform, report } from "../notices.js";
import { keyOf, palette, valuesOf } from "../page/values.js";

const DOING = { view: "Loading", "show-page": "Loading", save: "Saving", draft: "Drafting", follow: "Following the link",
  "add-pages": "Opening", render: "Running its scripts", "wait-for": "Waiting for that text" };

export class LabelSession {
  constructor(name, onView) {
    this.name = name;
    this.onView = onView;
    this.view = null;
    this.styled = true;
    this.idle = Promise.resolve();
  }

  /** Send an action after those before it. Resolves to whether it succeeded. */
  act(action, args = {}, onRefusal = report) {
    const run = async () => {
      if (action !== "view") clearNotices();
      try {
        await this.#take(await call(action, { source: this.name, styled: this.styled, ...args }));
        return true;
      } catch (error) {
        if (error.kind === "conflict") this.#settle(error, action, args);
        else if (error.kind === "question") agrees(error).then((yes) => yes && this.act(action, agreeing(args, error)));
        else onRefusal(error);
        await this.onView(error);
        return false;
      }
    };
    return (this.idle = busy(DOING[action] ?? "Learning", this.idle.then(run)));
  }

  /** An action on the page that is shown. */
  actHere(action, args = {}) {
    return this.act(action, { page: this.view.shown, ...args });
  }

  /** Fetch more pages to learn from, while labelling goes on. */
  async gather() {
    if (this.isGathering) return;
    this.isGathering = true;
    try {
      const source = this.name;
      const fetching = call("gather", { source }).then(async (outcome) => {
        await this.act("view");
        inform(outcome);
      });
      await busy("Fetching more pages", fetching);
    } finally {
      this.isGathering = false;
    }
  }

  restyle(styled) {
    this.styled = styled;
    return this.act("view");
  }

  field(path) {
    return this.view.fields.find((each) => keyOf(each.path) === keyOf(path));
  }

  /** The values of a plain list go by the list's name. */
  isPlainValue(path) {
    return Boolean(this.field(path.slice(0, -1))?.isPlain);
  }

  nameOf(path) {
    return path.at(this.isPlainValue(path) ? -2 : -1);
  }

  /** The innermost table whose rows reach to this offset, or the page's own empty path. */
  tableAt(offset) {
    const around = this.view.lists.filter(({ at }) => at[0] <= offset && offset < at[1]);
    return around.sort((a, b) => b.path.length - a.path.length)[0]?.path ?? [];
  }

  async #take(view) {
    this.colourOf = palette(view.name, view.fields.filter((each) => !each.isList).map((each) => each.path), this.name);
    this.view = view;
    this.name = view.name;
    this.values = valuesOf(view.tables);
    await this.onView();
    if (view.note) inform(view.note);
    if (view.isWaiting) this.gather();
  }

  async #settle(conflict, action, args) {
    const text = `${conflict.message} Nothing was saved yet. All other changes are kept either way.`;
    const choice = await ask("Which version?", text, "Take the file's", "Keep mine");
    if (choice && (await this.act("reread", { keep_mine: choice === "Keep mine" }))) this.act(action, args);
  }
}
