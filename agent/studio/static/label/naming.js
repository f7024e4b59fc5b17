// A name to offer for a new field, from its column heading, its caption or its markup.
const BY_ATTRIBUTE = { href: "link", alt: "caption", title: "title", datetime: "date", content: "value" };

export function suggestedName(element, attribute) {
  if (attribute) return BY_ATTRIBUTE[attribute] ?? "image";
  const declared = element.closest("[itemprop]");
  const names = [
    heading(element.closest("td")),
    element.closest("dd")?.previousElementSibling?.textContent,
    /([^\n.:]{2,30}):\s*$/.exec(element.previousSibling?.textContent ?? "")?.[1],
    declared?.textContent === element.textContent && declared.getAttribute("itemprop"),
    element.closest("h1, h2, h3, h4") && "title",
    /(?:^|[-_])([a-z]{3,})$/i.exec(element.classList[0] ?? "")?.[1],
  ];
  const found = names.find((name) => name && /\p{L}/u.test(name) && name.trim().length <= 30) ?? "";
  return found.toLowerCase().match(/[\p{L}\p{N}]+/gu)?.join("_") ?? "";
}

function heading(cell) {
  if (cell?.previousElementSibling?.localName === "th") return cell.previousElementSibling.textContent;
  const header = cell?.closest("table")?.rows[0]?.cells[cell.cellIndex];
  return header?.localName === "th" ? header.textContent : null;
}
