// Spans of text. Offsets count characters as Python does, not JavaScript's UTF-16 units.

import { h } from "./page.js";

// A run of letters or digits in a script that has spaces, or else any one character.
const WORD = /(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{M}\p{N}'’])+|\S/gu;
const length = (text) => [...text].length;
export const slice = (text, start, end) => [...text].slice(start, end).join("");

function wordsOf(text) {
  return [...text.matchAll(WORD)].map(({ 0: word, index }) => {
    const start = length(text.slice(0, index));
    return [start, start + length(word)];
  });
}

// Widen a span to whole words. Null if it touches none.
export function snap(text, [start, end] = [0, Infinity]) {
  const touched = wordsOf(text).filter((word) => word[0] < end && word[1] > start);
  return touched.length ? [touched[0][0], touched.at(-1)[1]] : null;
}

// Move a span's start (edge 0) or end (edge 1) by one word, keeping at least one.
export function nudge(text, span, edge, step) {
  const stops = wordsOf(text).map((word) => word[edge]);
  const stop = step > 0 ? stops.find((s) => s > span[edge]) : stops.findLast((s) => s < span[edge]);
  const moved = span.with(edge, stop);
  return moved[0] < moved[1] ? moved : span;
}

export function highlighted(text, span) {
  if (!span) return text;
  return [slice(text, 0, span[0]), h("mark", {}, slice(text, ...span)), slice(text, span[1])];
}

// The span that the mouse has selected in `element`, if any.
export function selectedIn(element) {
  const selection = getSelection();
  if (selection.isCollapsed || !element.contains(selection.anchorNode)) return null;
  const selected = selection.getRangeAt(0);
  const offset = (node, position) => {
    const before = new Range();
    before.selectNodeContents(element);
    before.setEnd(node, position);
    return length(before.toString());
  };
  const start = offset(selected.startContainer, selected.startOffset);
  return snap(element.textContent, [start, offset(selected.endContainer, selected.endOffset)]);
}
