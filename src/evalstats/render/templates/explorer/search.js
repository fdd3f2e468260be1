// What a search matches, and the highlights on what it found.

import { element } from "./dom.js";

// A number is a whole word, so 7 is not found in 17, 0.7 or 7.5.
const BEFORE_A_NUMBER = String.raw`(?<![\p{L}\p{N}]|\d\.)`;
const AFTER_A_NUMBER = String.raw`(?!\p{N}|\.\d)`;

export function patternOf(view) {
  const search = view.get("search")?.trim();
  if (!search) return null;
  const literal = search.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "\\s+");
  const before = /^\d/.test(search) ? BEFORE_A_NUMBER : "";
  const after = /\d$/.test(search) ? AFTER_A_NUMBER : "";
  return new RegExp(`${before}(${literal})${after}`, "iu");
}

// In users' text only, and not in the page's own words.
export function highlight(root, pattern) {
  for (const holder of pattern ? root.querySelectorAll(".searched") : []) {
    const walker = document.createTreeWalker(holder, NodeFilter.SHOW_TEXT);
    const nodes = [];
    while (walker.nextNode()) nodes.push(walker.currentNode);
    for (const node of nodes) {
      // The pattern has one group, so every other piece is a match.
      const pieces = node.data.split(pattern);
      node.replaceWith(...pieces.map((piece, place) => (place % 2 ? element("mark", "found", piece) : piece)));
    }
  }
}
