// Messages are written for the commands and the config. Here they name the studio's controls instead.

export const OPTIONS = {
  offline: ["Stored pages only", "Fetch nothing"],
  refresh: ["Fetch again", "Do not use stored pages"],
  partial: ["Allow a partial answer", "Answer even if some pages fail"],
};
const SETTINGS = { empty_if: "No results", missing_if: "Not found", base_url: "Site address", locale: "Locale", wait_for: "Wait for" };
const KEY = Object.keys(SETTINGS).join("|");
const setting = (key) => `“${SETTINGS[key]}” (under Label, More settings)`;

const REWORDINGS = [
  [/Set `wait_for` under `render:` to (.*?), or raise .*/, "Set “Wait for” to $1."],
  [/If it is a login or bot-check page, set .*?`match`\./, "If it is a login page, choose a “Login”; if it means 'not found', put its text into `missing_if`."],
  [/has the `missing_if` text/, "has the text that is given as `missing_if`"],
  [/Check `?pages`? and `?inputs`? \(.*?line \d+\)/, "Check “Pages to read” (under Label)"],
  [/run: skipto repair .*/g, "choose “Check” and then “Repair” (under Sources)."],
  [/Otherwise add it to the examples,/, "Otherwise label it with “Add pages”,"],
  [/`?--(offline|refresh|partial)\b`?/g, (_, name) => `“${OPTIONS[name][0]}”`],
  [new RegExp(`add \`(${KEY}): (".*?")\``, "g"), (_, key, text) => `put ${text} into ${setting(key)}`],
  [new RegExp(`\`(${KEY}):?\`( in sources\\.yaml| under \`render:\`)?`, "g"), (_, key) => setting(key)],
  [/`skipto (check|repair)[^`]*`/g, (_, name) => `“${name === "check" ? "Check" : "Repair"}” (under Sources)`],
  [/If one page is meant, add `next: false`.*/, "If one page is meant, set “Next page” to “None”."],
  [/^(.* (?:has a (?:link|button) |links to a later page).* To read them, ).*?(?= If one page)/, "$1choose “Point at the next link” under Label."],
];

export const inOurWords = (message) => REWORDINGS.reduce((text, [pattern, words]) => text.replace(pattern, words), message);
