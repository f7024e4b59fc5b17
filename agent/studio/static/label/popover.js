// The card that opens where the user pointed: name the value, or correct what is read there.
import { button, fill, h, prose, shortened } from "../dom.js";
import { tagOf } from "../page/offsets.js";
import { addressOf, countAlike, textOf } from "../page/pointing.js";
import { corrections } from "./corrections.js";
import { followLink, pageBy } from "./links.js";
import { suggestedName } from "./naming.js";
import { parentMenu } from "./tree.js";

const NEXT = /\b(next|more|older|weiter|suivant|siguiente)\b|^[›»>→]+$/i;
const MARGIN = 10;
const REACH = 80; // of a tall value, the card keeps clear only this far from the click

export class Popover {
  constructor(session, frame, point) {
    Object.assign(this, { session, frame, point });
    this.element = h("div.popover", { hidden: true, role: "dialog", ariaLabel: "Label" });
  }

  close() {
    this.element.hidden = true;
    this.frame.spotlight(null);
  }

  /** For a cell of the tables below the page. `value.at` is null if the cell is empty. */
  openOnCell(value, cell) {
    const { left, top, bottom } = cell.getBoundingClientRect();
    this.#show(this.#corrections(value), left + 40, top, bottom);
    if (value.at ?? value.row) this.frame.reveal(value.at ?? value.row);
    this.frame.spotlight(value.at);
    this.element.querySelector("button").focus();
  }

  /** `chosen` is an attribute of the target, or else the number of one of its widths. Until `isWhole`, only likely choices show. */
  open(target, chosen = target.hasText || !target.attributes.length ? target.likeliest : target.attributes[0], isWhole = false) {
    const offer = typeof chosen === "number" ? target.widths[chosen] : chosen;
    if (!offer) return this.close();
    const { pick } = offer;
    const choose = (label, choice, isChosen) =>
      button(label, () => this.open(target, choice, isWhole), { ariaPressed: String(isChosen) });
    const { left, top } = this.frame.element.getBoundingClientRect();
    const [value] = this.#readAt(target, pick);
    const [likely, rare] = value ? this.#corrections(value) : [];
    const [known, links] = [this.#knownFields(pick), this.#linkActions(target)];
    const isNextLink = !value && links && NEXT.test(target.caption ?? "") && this.session.view.canPage;
    const naming = [known, this.#newField(target, pick)];
    const isBrief = !isWhole && (value || isNextLink);
    const unfold = h("section", button("More choices", () => this.open(target, chosen, true), { kind: "quiet" }));
    const parts = [
      h(
        "section",
        h(
          "div.line",
          h("p.picked.grow", shortened(offer.text ?? textOf(offer.range), 120)),
          !isBrief && chosen > 0 && button("Narrower", () => this.open(target, chosen - 1, isWhole)),
          !isBrief && target.widths[chosen + 1] && button("Wider", () => this.open(target, chosen + 1, isWhole)),
        ),
        !isBrief && h(
          "div.buttons",
          target.attributes.length > 0 && target.widths.length > 0 && choose("Text", target.likeliest, !pick.attribute),
          target.attributes.map((each) => choose(each.label, each, each === chosen)),
        ),
      ),
      isBrief ? [likely, links, unfold] : [likely, rare, naming, links],
    ];
    const [x, y] = target.point;
    const box = (offer.range ?? target.element).getBoundingClientRect();
    this.#show(parts, left + x, top + Math.max(Math.min(box.top, y), y - REACH), top + Math.min(Math.max(box.bottom, y), y + REACH));
    this.frame.spotlight([pick.lo, pick.hi]);
    if (isBrief) this.element.querySelector("button").focus();
    else this.element.querySelector("input").select();
  }

  /** Below the stretch from `upper` to `lower`, or above it, or failing both beside `x`. */
  #show(parts, x, upper, lower) {
    const { element } = this;
    fill(element, parts).hidden = false;
    const { width, height } = element.getBoundingClientRect();
    const top = lower + height + 2 * MARGIN < innerHeight ? lower + MARGIN : Math.max(MARGIN, upper - MARGIN - height);
    const isOverPoint = top < lower && upper < top + height;
    element.style.top = `${top}px`;
    element.style.left = `${Math.max(MARGIN, Math.min(isOverPoint ? x + 40 : x - 30, innerWidth - width - MARGIN))}px`;
  }

  #act(action, args) {
    this.close();
    return this.session.actHere(action, args);
  }

  #corrections(value) {
    return corrections(this.session, value, (action, args) => this.#act(action, args), this.point);
  }

  /** The value that is extracted, or labelled in vain, right where the user clicked. */
  #readAt(target, pick) {
    if (target.isSelection) return [];
    const missed = this.session.view.missed.map((each) => ({ ...each, row: each.at, isLabel: true }));
    const isHit = ({ at }) =>
      pick.attribute ? at[0] === pick.lo : target.offset !== null && at[0] <= target.offset && target.offset <= at[1];
    return [...missed, ...this.session.values].filter(isHit).slice(0, 1);
  }

  #knownFields(pick) {
    const { session } = this;
    const { next } = session.view.entry;
    const fields = session.view.fields.filter((each) => !each.isList && (pick.attribute || each.path[0] !== next));
    const chips = fields.map(({ path, labelsHere }) => {
      const name = session.nameOf(path);
      const swatch = h("span.swatch", { colour: session.colourOf(path) });
      const again = { ariaLabel: `Another ${name}`, title: `There are several: make ${name} a list` };
      return h(
        "span.chip",
        button([swatch, name], () => this.#act("label", { pick, path }), { title: path.join(" › ") }),
        labelsHere > 0 && !session.isPlainValue(path) && button("+", () => this.#act("repeat", { pick, path }), again),
      );
    });
    return chips.length > 0 && h("section", h("h3", "Use it as"), h("div.buttons", chips));
  }

  #newField(target, pick) {
    const tables = this.session.view.fields.filter((each) => each.isList);
    const value = suggestedName(target.element, pick.attribute);
    const name = h("input.grow", { value, ariaLabel: "Name", placeholder: "such as price", required: true, spellcheck: false });
    const parent = parentMenu(tables, this.session.tableAt(pick.lo), { ariaLabel: "Where it belongs", hidden: !tables.length });
    const alike = this.session.tableAt(pick.lo).length ? 0 : countAlike(target.element);
    const refusal = h("p.box.bad", { hidden: true, role: "alert" });
    const onsubmit = (event) => {
      event.preventDefault();
      const args = { pick, name: name.value, parent: JSON.parse(parent.value), kind: event.submitter.value };
      if (args.kind === "heading" && !args.parent.length) args.parent = tables[0].path;
      this.close();
      this.session.act("add-field", { page: this.session.view.shown, ...args }, (error) => {
        fill(refusal, prose(error.message)).hidden = this.element.hidden = false;
        this.frame.spotlight([pick.lo, pick.hi]);
        name.select();
      });
    };
    const kind = (selector, value, label, hint) =>
      h(selector, { value, ariaLabel: label }, label, h("small", hint));
    return h(
      "form",
      { onsubmit },
      h("h3", this.session.view.fields.length ? "Or as something new" : "Name it"),
      h("div.buttons", name, parent),
      refusal,
      alike > 2 && h("p.soft", `The page has ${alike} like this. A list or a table takes them all.`),
      h(
        "div.kinds",
        kind("button.primary", "field", "Add field", "one value"),
        kind("button", "list", "Add list", "several values"),
        kind("button", "table", "Add table", "rows of fields"),
        tables.length > 0 && target.element.closest("h1, h2, h3, h4, h5, h6, th, dt, caption, [colspan]") && kind("button", "heading", "Fill down", "into the rows"),
      ),
    );
  }

  #linkActions(target) {
    const run = (action) => () => {
      this.close();
      action(this.session, target);
    };
    const isInTable = target.link && this.session.tableAt(tagOf(target.link)).length > 0;
    const actions = [
      this.session.view.canPage && target.caption && !isInTable && button("It leads to the next page", run(pageBy)),
      addressOf(target) && button(isInTable ? "Follow it in each row" : "Follow it", run(followLink)),
    ].filter(Boolean);
    return actions.length > 0 && h("section", h("h3", "As a link"), h("div.buttons", actions));
  }
}
