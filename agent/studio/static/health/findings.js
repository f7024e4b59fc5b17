// What a check found: a badge, and each fault with its old and new values.
import { counted, h, prose, shortened } from "../dom.js";

const BADGES = { broken: ["bad", "broken"], failed: ["doubt", "could not be checked"] };

export function badge(health) {
  if (!health || health.status === "skipped") return h("span.badge", "not checked");
  const [kind, text] = BADGES[health.status] ?? ["good", `healthy on ${counted(health.pages, "page")}`];
  return h(`span.badge.${kind}`, text);
}

export function findings(health) {
  if (!health) return null;
  const { status, note, faults, oddities } = health;
  return [
    note && h(status === "failed" ? "p.box.doubt" : "p.soft", prose(note)),
    faults.map(fault),
    oddities.length > 0 && h("details", h("summary.soft", counted(oddities.length, "odd value")), oddities.map(fault)),
  ];
}

function fault({ field, page, reason, old, new: now }) {
  return h("div.fault", h("p", h("b", field ?? page), field ? ": " : " ", prose(reason)), field && beforeAndAfter(samples(old), samples(now)));
}

export const samples = (values) =>
  values.length ? values.slice(0, 3).map((value) => h("p.clipped", { title: value }, shortened(value, 120))) : h("p.soft", h("i", "nothing"));

export const beforeAndAfter = (before, after) =>
  h("div.sides", h("div", h("small.soft", "Before"), before), h("div", h("small.soft", "Now"), after));
