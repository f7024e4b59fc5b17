// The learner's doubts as questions. The first of the shown page is open, and one click answers it.
import { button, h, prose } from "../dom.js";
import { pickFor } from "../page/pointing.js";

/** `showPlace` scrolls to a stretch of the page. `onAnswer` is called before an answer is sent. */
export function review(session, point, showPlace, onAnswer) {
  const { review: all, shown, pages } = session.view;
  if (!all.length) return null;
  const open = all.find(({ page }) => page === shown);
  const send = (command, args) => {
    onAnswer();
    session.actHere(command, args);
  };
  const answer = ({ label, command, arguments: args, points }, number) => {
    const onTarget = (target) => {
      const pick = pickFor(target, session.field(args.path)?.type === "url");
      if (pick) send(command, { ...args, pick });
    };
    const ask = () => point(`Click the right \`${session.nameOf(args.path)}\`, or select its text.`, onTarget);
    return button(label, points ? ask : () => send(command, args), { kind: number ? "" : "primary" });
  };
  const { page, text, why, at, answers } = open ?? all[0];
  const title = pages.find(({ id }) => id === page).title;
  return h(
    "section.review",
    { ariaLabel: "Review" },
    h("h2", "Review ", h("span.badge.doubt", all.length)),
    h("div.line", h("b.grow", prose(text)), at && button("Show where", () => showPlace(at), { kind: "quiet" })),
    h("p.soft", why),
    h("div.buttons", open ? answers.map(answer) : button("Show its page", () => session.act("show-page", { page }), { kind: "primary", title })),
  );
}
