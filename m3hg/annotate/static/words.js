// Spans of text. Offsets count characters as Python does, not JavaScript's UTF-16 units.

import { h } from "./page.js";

const SIGNS = new Intl.Segmenter(); // an emoji, or a letter with its marks, is one sign
const JOINS = /^(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{N}'’](?!\ufe0f)/u;
export const slice = (text, start, end) => [...text].slice(start, end).join("");

// A word is a run of letters or digits in a script that has spaces, or else any one sign.
function wordsOf(text) {
  const words = [];
  let [position, inRun] = [0, false];
  for (const { segment } of SIGNS.segment(text)) {
    const [end, joins] = [position + [...segment].length, JOINS.test(segment)];
    if (joins && inRun) words.at(-1)[1] = end;
    else if (segment.trim()) words.push([position, end]);
    [position, inRun] = [end, joins];
  }
  return words;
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

// The text as elements: a `.word` for each word, and the gaps between. Each knows its `span`.
export function pieces(text) {
  const characters = [...text];
  const piece = (selector, ...span) => h(selector, { span }, characters.slice(...span).join(""));
  const words = wordsOf(text);
  const gap = (index) => [words[index - 1]?.[1] ?? 0, words[index]?.[0] ?? characters.length];
  const all = words.flatMap((word, index) => [piece("span", ...gap(index)), piece("span.word", ...word)]);
  return [...all, piece("span", ...gap(words.length))].filter((element) => element.textContent);
}

export function highlight(element, span) {
  for (const piece of element.children) {
    piece.classList.toggle("marked", Boolean(span) && piece.span[0] < span[1] && piece.span[1] > span[0]);
  }
}
