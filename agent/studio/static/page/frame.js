// A stranger's page in a sandboxed frame, with values highlighted. No script runs in it: this one reaches in.
import { h } from "../dom.js";
import { Offsets } from "./offsets.js";

const MOST_MEASURED = 300;
const STYLE = `
  skipto-form { display: block } skipto-hidden { display: none !important }
  * { user-select: text !important; -webkit-user-drag: none !important; scroll-behavior: auto !important }
  ::before, ::after, [data-skipto-cover] { pointer-events: none !important } /* they stretch a link over a card */
  img[src="data:,"] { position: static !important; max-width: 64px !important; max-height: 64px !important } /* not fetched */
  html { overflow: auto !important }
  [data-skipto-hover] { outline: 2px dashed #2456c9 !important; outline-offset: 1px; cursor: pointer !important }
  ::highlight(missed) { background: #fdeceb; color: #b3261e; text-decoration: #b3261e wavy underline }
  ::highlight(picked) { background: #2456c9; color: #fff }
  [data-skipto-picked] { outline: 3px solid #2456c9 !important }`;

export class PageFrame {
  /** `prepare` is called with each new document's offsets. */
  constructor(prepare = () => {}) {
    this.element = h("iframe", { title: "The page", sandbox: "allow-same-origin" });
    this.offsets = null;
    this.prepare = prepare;
    this.outlined = [];
  }

  /** Resolves once the page can be pointed at, which is before its images have come. */
  show(src) {
    if (src !== this.src) {
      this.src = src;
      this.offsets = null;
      this.element.contentWindow.location.replace(src); // setting `src` would add to the Back button's history
      this.ready = this.#parsed(src);
    }
    return this.ready;
  }

  async #parsed(src) {
    while (src === this.src && this.element.isConnected) {
      const document = this.element.contentDocument;
      if (document?.location.pathname === src && document.readyState !== "loading") {
        const [fixed, colours] = [0, 1].map(() => new document.defaultView.CSSStyleSheet());
        fixed.replaceSync(STYLE);
        document.adoptedStyleSheets = [colours, fixed];
        document.addEventListener("click", (event) => event.preventDefault(), true);
        document.addEventListener("auxclick", (event) => event.preventDefault(), true);
        this.offsets = new Offsets(document);
        return this.prepare(this.offsets);
      }
      await new Promise((resolve) => setTimeout(resolve, 15));
    }
  }

  /** Colour `values`, with labels underlined. `missed` are labels that the wrapper does not reproduce. */
  highlight(values, colourOf, missed = []) {
    if (!this.offsets) return;
    const { document, elements } = this.offsets;
    const rules = new Map();
    const { highlights } = document.defaultView.CSS;
    for (const name of [...highlights.keys()]) if (name !== "picked") highlights.delete(name);
    for (const element of this.outlined.splice(0)) element.removeAttribute("data-skipto-value");
    for (const { at, path, isLabel } of values) {
      const colour = colourOf(path);
      const name = `${isLabel ? "label" : "value"}-${colour.slice(1)}`;
      const underline = isLabel ? "text-decoration: underline 2px #1c2330" : "";
      rules.set(
        name,
        `::highlight(${name}) { background: color-mix(in srgb, ${colour} ${isLabel ? 65 : 38}%, white);
          color: #111; ${underline} }
        [data-skipto-value=${name}] { outline: 2px solid ${colour} !important; outline-offset: 1px }`,
      );
      const holder = elements.get(at[0]);
      if (holder) this.outlined.push(holder);
      if (holder) holder.setAttribute("data-skipto-value", name);
      else this.#paint(name, this.offsets.range(at));
    }
    for (const { at } of missed) this.#paint("missed", this.offsets.range(at));
    document.adoptedStyleSheets[0].replaceSync([...rules.values()].join("\n"));
  }

  /** Set one stretch of the source, or one tag, apart from the rest; with null, none. */
  spotlight(at) {
    if (!this.offsets) return;
    const { document, elements } = this.offsets;
    document.defaultView.CSS.highlights.delete("picked");
    document.querySelector("[data-skipto-picked]")?.removeAttribute("data-skipto-picked");
    const range = at && this.offsets.range(at);
    if (range) this.#paint("picked", range, 1);
    else if (at) elements.get(at[0])?.setAttribute("data-skipto-picked", "");
  }

  /** Scroll to a stretch of the source, and return the element that holds it. */
  reveal(at) {
    const node = this.offsets?.range(at)?.commonAncestorContainer ?? this.offsets?.elements.get(at[0]);
    const element = node?.nodeType === Node.TEXT_NODE ? node.parentElement : node;
    element?.scrollIntoView({ block: "center" });
    return element;
  }

  /** Scroll to the first of these values that is displayed, unless one of them is in view already. */
  revealAny(values) {
    if (!this.offsets) return;
    const shown = values
      .slice(0, MOST_MEASURED)
      .map(({ at }) => ({ at, box: (this.offsets.range(at) ?? this.offsets.elements.get(at[0]))?.getBoundingClientRect() }))
      .filter(({ box }) => box?.height > 0)
      .sort((a, b) => a.box.top - b.box.top);
    const isInView = ({ box }) => box.top >= 0 && box.bottom <= this.element.clientHeight;
    if (shown.length && !shown.some(isInView)) this.reveal(shown[0].at);
  }

  /** Resolves once the page's styles have come. */
  async loaded() {
    const document = this.offsets?.document;
    if (document && document.readyState !== "complete") await new Promise((resolve) => document.defaultView?.addEventListener("load", resolve));
  }

  /** Whether styles hide most of the page's text, or a picture without text fills the frame. */
  hidesText() {
    const document = this.offsets?.document;
    if (!document?.defaultView) return false;
    let [all, shown] = [0, 0];
    for (const node of this.offsets.byNode.keys()) {
      const { length } = node.data.trim();
      all += length;
      if (length && node.parentElement.checkVisibility({ visibilityProperty: true, opacityProperty: true })) shown += length;
    }
    const { clientWidth: width, clientHeight: height } = this.element;
    const icon = document.elementFromPoint(width / 2, height / 2)?.closest("svg");
    return shown < all / 4 || icon?.getBoundingClientRect().height > height * 0.8;
  }

  #paint(name, range, priority = 0) {
    if (!range) return;
    const { CSS, Highlight } = this.offsets.document.defaultView;
    if (!CSS.highlights.has(name)) CSS.highlights.set(name, Object.assign(new Highlight(), { priority }));
    CSS.highlights.get(name).add(range);
  }
}
