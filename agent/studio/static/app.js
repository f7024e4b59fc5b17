// Which screen is shown. The address's fragment says so, and a reload comes back to it.
import { repairScreen } from "./health/repair.js";
import { labelScreen } from "./label/screen.js";
import { clearNotices, report } from "./notices.js";
import { queryScreen } from "./query/screen.js";
import { homeScreen } from "./sources/home.js";

const screens = { sources: homeScreen, label: labelScreen, query: queryScreen, repair: repairScreen };
let current = null;

function route() {
  const [wanted, encoded = ""] = location.hash.slice(1).split("/");
  const name = Object.hasOwn(screens, wanted) ? wanted : "sources";
  const argument = decodeURIComponent(encoded);
  current?.leave?.();
  clearNotices();
  for (const link of document.querySelectorAll(".top nav a")) {
    link.ariaCurrent = link.id === `to-${name}` ? "page" : null;
  }
  current = screens[name](argument);
  document.querySelector("main").replaceChildren(current.element);
  current.enter?.();
}

addEventListener("hashchange", route);
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  report(event.reason);
});
route();
