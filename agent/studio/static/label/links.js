// Setting up paging and following from a link that the user pointed at.
import { Refusal } from "../api.js";
import { inform, report } from "../notices.js";
import { addressOf } from "../page/pointing.js";

export async function pageBy(session, target) {
  const pick = addressOf(target)?.pick;
  if (!pick && !target.caption) return report(new Refusal("That is neither a link nor a button. Click the one that says Next."));
  const submits = Boolean(target.element.closest("skipto-form :is(button:not([type=button]), input[type=submit], input[type=image])"));
  if (await session.actHere("next", pick ? { pick } : { button: target.caption, submits })) session.gather();
}

export async function followLink(session, target) {
  const pick = addressOf(target)?.pick;
  if (!pick) return report(new Refusal("That is not a link with an address. Click a link to a detail page."));
  const from = session.name;
  if (await session.actHere("follow", { pick, parent: session.tableAt(pick.lo) })) {
    inform(`Saved \`${from}\`. This new source reads the page behind each such link: label it here.`);
  }
}
