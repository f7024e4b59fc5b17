// Between a shown page's nodes and offsets in its source, by the marks that the server put in.
const MARK = /^(\d+),(\d+)$/;

export class Offsets {
  constructor(document) {
    this.document = document;
    this.pieces = [];
    this.byNode = new Map();
    const walker = document.createTreeWalker(document, NodeFilter.SHOW_COMMENT);
    while (walker.nextNode()) {
      const mark = MARK.exec(walker.currentNode.data);
      const node = walker.currentNode.nextSibling;
      if (mark && node?.nodeType === Node.TEXT_NODE) {
        const piece = { lo: Number(mark[1]), hi: Number(mark[2]), node };
        this.pieces.push(piece);
        this.byNode.set(node, piece);
      }
    }
    this.pieces.sort((a, b) => a.lo - b.lo);
    this.elements = new Map([...document.querySelectorAll("[data-skipto]")].map((each) => [tagOf(each), each]));
  }

  /** The range that shows `[lo, hi]` of the source, or null if no text lies there. */
  range([lo, hi]) {
    const first = this.pieces[this.#search((piece) => piece.hi > lo)];
    const last = this.pieces[this.#search((piece) => piece.lo >= hi) - 1];
    if (!first || !last || first.lo > last.lo) return null;
    const range = this.document.createRange();
    range.setStart(first.node, isLinear(first) ? Math.max(lo - first.lo, 0) : 0);
    range.setEnd(last.node, isLinear(last) ? Math.min(hi, last.hi) - last.lo : last.node.length);
    return range;
  }

  /** The `[lo, hi]` of the text in a range, or null if it has none. */
  extent(range) {
    const root = range.commonAncestorContainer;
    const walker = this.document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    let [lo, hi] = [Infinity, -1];
    for (let node = root; node; node = walker.nextNode()) {
      if (!this.byNode.has(node) || !range.intersectsNode(node)) continue;
      const start = node === range.startContainer ? range.startOffset : 0;
      const end = node === range.endContainer ? range.endOffset : node.length;
      if (!node.data.slice(start, end).trim()) continue;
      lo = Math.min(lo, this.offset(node, start));
      hi = Math.max(hi, this.offset(node, end));
    }
    return lo < hi ? [lo, hi] : null;
  }

  offset(node, index) {
    const piece = this.byNode.get(node);
    if (!piece) return null;
    return isLinear(piece) ? piece.lo + index : index ? piece.hi : piece.lo;
  }

  #search(isReached) {
    let [low, high] = [0, this.pieces.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (isReached(this.pieces[middle])) high = middle;
      else low = middle + 1;
    }
    return low;
  }
}

export const tagOf = (element) => Number(element.getAttribute("data-skipto") ?? NaN);

/** False for an entity or a surrogate pair, which is taken whole. */
const isLinear = (piece) => piece.node.length === piece.hi - piece.lo;
