// Runs in every frame before the page's own scripts, and gives tab.py what it needs to know and do there.
(() => {
  const CONTROLS = "a, button, summary, [role=button], [role=tab], [role=link], [role=option], [onclick], " +
    "input[type=submit i], input[type=button i], input[type=image i]";
  const FIELDS = "input:not([type=hidden i]), select, textarea, [contenteditable]";
  const WIDGET = /carousel|slide|slick|swiper|gallery|calendar|datepicker/i;
  const { setTimeout: later, clearTimeout: cancel, requestAnimationFrame: nextFrame } = window;

  // What the page is still doing.

  const timers = new Map();
  let changes = 0;
  let builtAt = 0;
  window.setTimeout = (handler, delay, ...rest) => {
    const id = later(handler, delay, ...rest);
    const at = performance.now();
    const length = Number(delay) || 0;
    timers.set(id, { at, length });
    later(() => timers.delete(id), length);
    return id;
  };
  window.clearTimeout = (id) => {
    timers.delete(id);
    cancel(id);
  };
  const observer = new MutationObserver((records) => {
    changes++;
    if (records.some((each) => [...each.addedNodes].some((node) => node.nodeType === Node.ELEMENT_NODE))) {
      builtAt = performance.now();
    }
  });
  const watch = (root) => observer.observe(root, { subtree: true, childList: true, characterData: true });
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    watch(root);
    return root;
  };
  watch(document);

  // Whether a timer is still to run that was set between two moments, and how long ago an element was added.
  async function activity({ sinceAgo, untilAgo, longest }) {
    const now = performance.now();
    await new Promise((resolve) => later(resolve));
    const counts = ({ at, length }) => at >= now - sinceAgo && at <= now - untilAgo && length <= longest;
    const waits = document.readyState === "loading" || [...timers.values()].some(counts);
    return { waits, stillFor: (performance.now() - builtAt) / 1000 };
  }

  // The page as one piece of HTML.

  function* elements(root = document) {
    for (const element of root.querySelectorAll("*")) {
      yield element;
      if (element.shadowRoot) yield* elements(element.shadowRoot);
    }
  }

  // A shadow root takes the place of its host's children. `frames` pairs frame elements with their HTML.
  function html({ frames, isFrame }) {
    const inner = new Map(frames);
    const opened = new Set();
    for (let node of elements()) {
      const isLink = isFrame && node.matches("[href], [src]");
      if (!(node.shadowRoot || inner.has(node) || isLink || node.getRootNode() !== document)) continue;
      for (; node && !opened.has(node); node = node.parentNode ?? node.host) opened.add(node);
    }
    const inert = document.implementation.createHTMLDocument();
    const all = (nodes) => [...nodes].map(one).join("");

    function one(node) {
      if (inner.has(node)) return `${node.outerHTML}<div class="frame">${inner.get(node)}</div>`;
      if (node.nodeType !== Node.ELEMENT_NODE) {
        const holder = inert.createElement("div");
        holder.append(inert.importNode(node));
        return holder.innerHTML;
      }
      if (node.getRootNode() !== document) {
        if (node.localName === "style") return "";
        if (node.localName === "slot") return all(node.assignedNodes().length ? node.assignedNodes() : node.childNodes);
      }
      if (!opened.has(node) || node.matches("script, template, noscript")) return node.outerHTML;
      const copy = inert.importNode(node);
      for (const name of isFrame ? ["href", "src"] : []) {
        if (node.getAttribute(name) && typeof node[name] === "string") copy.setAttribute(name, node[name]);
      }
      const end = `</${node.localName}>`;
      const tags = copy.outerHTML;
      return tags.endsWith(end) ? tags.slice(0, -end.length) + all((node.shadowRoot ?? node).childNodes) + end : tags;
    }

    if (isFrame) return all(document.body?.childNodes ?? []);
    const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
    return doctype + one(document.documentElement);
  }

  const text = () => document.body?.innerText;

  // Finding what to click or fill.

  const plain = (text) => (text ?? "").replace(/\s+/g, " ").trim().toLowerCase();
  const isShown = (element) => element.getClientRects().length > 0 && element.checkVisibility({ visibilityProperty: true });
  const around = (element) => [element, element.parentElement, element.parentElement?.parentElement].filter(Boolean);
  const isOff = (element) =>
    element.matches(":disabled") ||
    around(element).some((each) =>
      each.getAttribute("aria-disabled") === "true" || [...each.classList].some((name) => /^[\w-]*(disabled|inactive)$/i.test(name)));
  const attributes = (element, ...names) => names.map((name) => element.getAttribute(name));

  function labels(element, isField) {
    const common = attributes(element, "aria-label", "title", "name", "id");
    if (isField) {
      const own = (label) => [...label.childNodes].filter((node) => !node.contains(element)).map((node) => node.textContent).join("");
      return [...common, element.getAttribute("placeholder"), ...[...(element.labels ?? [])].map(own)];
    }
    return [...common, element.innerText, element.querySelector("img[alt]")?.alt, ...attributes(element, "value", "alt", "rel")];
  }

  function selects(element, selector) {
    try {
      return element.matches(selector);
    } catch {
      return false;
    }
  }

  // The first way that finds anything counts. `purpose` is "click", "fill" or "next".
  function find({ label, purpose, maySelect, controlsOnly }) {
    const isField = purpose === "fill";
    const wanted = plain(label);
    // "Load more" also finds "↓ Load more (13)", but "2" does not find "21".
    const escaped = wanted.replace(/[^\p{L}\d ]/gu, (sign) => `\\u{${sign.codePointAt().toString(16)}}`);
    const tail = /\d$/.test(wanted) ? "[^\\p{L}\\d]*" : "\\P{L}*";
    const decorated = new RegExp(`^[^\\p{L}\\d]*${escaped}${tail}$`, "u");
    // "Next" also finds "Next page", and "Load more" finds "Load more (13 left)".
    const longer = new RegExp(`^[^\\p{L}\\d]*${escaped}(?: (?:page|results|items|products|posts))?(?: ?\\(.*\\d.*\\))?[^\\p{L}\\d]*$`, "u");
    const every = [...elements()].filter((each) =>
      purpose !== "next" || !around(each).some((part) => WIDGET.test(part.getAttribute("class") ?? "")));
    const controls = every.filter((each) => each.matches(isField ? FIELDS : CONTROLS));
    const texts = isField || controlsOnly ? [] : every.filter((each) => !each.childElementCount || each.shadowRoot);
    if (!wanted) return null;
    const isWord = /^[A-Z][a-zA-Z ]*$/.test(label); // "Search" and "Details" are also the names of tags
    const ways = [
      () => controls.filter((each) => labels(each, isField).some((text) => plain(text) === wanted)),
      () => controls.filter((each) => labels(each, isField).some((text) => decorated.test(plain(text)))),
      () => (purpose === "next" ? controls.filter((each) => labels(each).some((text) => longer.test(plain(text)))) : []),
      () => (maySelect && !isWord ? [...elements()].filter((each) => selects(each, label)) : []),
      () => texts.filter((each) => decorated.test(plain(each.textContent))),
    ];
    for (const way of ways) {
      const found = way().filter(isShown);
      const live = found.filter((each) => !isOff(each));
      if (live.length) return live.at(purpose === "next" ? -1 : 0);
      if (found.length) return "off";
    }
    return null;
  }

  // Returns whether it is a link or button, and keeps a link from opening a new window.
  function prepare(element) {
    const control = element.closest(CONTROLS);
    if (control?.target === "_blank") control.removeAttribute("target");
    return control !== null;
  }

  // Scrolling. Everything that can scroll does, since any pane may hold the list.

  let places = new Map();
  const panes = () => [
    document.scrollingElement ?? document.documentElement,
    ...[...elements()].filter((each) =>
      each !== document.scrollingElement && each.scrollHeight > each.clientHeight + 1 &&
      /auto|scroll/.test(getComputedStyle(each).overflowY) && !each.matches(FIELDS)),
  ];
  const painted = () => new Promise((resolve) => {
    nextFrame(() => nextFrame(() => later(resolve, 10)));
    later(resolve, 1000); // a frame that is out of sight is not painted
  });

  async function scroll({ screens, remember }) {
    const before = changes;
    const all = panes();
    if (remember) places = new Map(all.map((pane) => [pane, pane.scrollTop]));
    let moved = false;
    for (const pane of all) {
      const from = pane.scrollTop;
      const height = pane === all[0] ? innerHeight : Math.min(pane.clientHeight, innerHeight);
      pane.scrollBy({ top: screens * height, behavior: "instant" });
      moved ||= Math.abs(pane.scrollTop - from) >= 1;
    }
    // A list that is too short to scroll may still wait for the event.
    if (!moved) document.dispatchEvent(new Event("scroll", { bubbles: true }));
    await painted();
    return { moved, changed: changes !== before };
  }

  async function scrollBack() {
    for (const [pane, top] of places) pane.scrollTo({ top, behavior: "instant" });
    await painted();
  }

  Object.defineProperty(window, "__skipto", { value: { activity, html, text, find, prepare, scroll, scrollBack } });
})();
