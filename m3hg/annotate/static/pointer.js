// A mouse or a finger on a row. A click goes to its turn. A double-click on a word, or a drag across
// words, marks a cause of the turn that was current before.

import { canHaveCause } from "./labels.js";
import { highlight } from "./words.js";

const SLIP = 8; // pixels that a click may move
const DOUBLE_TAP_MS = 400; // browsers count clicks, but not all count taps

const outside = (value, low, high) => Math.max(low - value, value - high, 0);

// The word nearest to a point, on the nearest line, wherever on the page the point is.
function nearest(text, { clientX, clientY }) {
  let best = { distance: Infinity };
  for (const word of text.querySelectorAll(".word")) {
    for (const box of word.getClientRects()) {
      const across = outside(clientX, box.left, box.right);
      const distance = 1e4 * outside(clientY, box.top, box.bottom) + across;
      if (distance < best.distance) best = { distance, span: word.span, on: across === 0, left: clientX < box.left };
    }
  }
  return best;
}

function dragged(text, first, point) {
  const last = nearest(text, point);
  const besideText = first.span === last.span && !first.on && !last.on && first.left === last.left;
  return besideText ? null : [Math.min(first.span[0], last.span[0]), Math.max(first.span[1], last.span[1])];
}

export function listen(row, text, turn, editor) {
  const marksWords = () => editor.work.settings.cause_words && !editor.watching;
  const onButton = (event) => event.target.closest("button");
  let press = null; // where it began and, once it is a drag, the words that it spans
  let before = turn; // the current turn before the first click of a pair
  let lastClick = -Infinity;
  const restore = () => highlight(text, editor.label.causes[turn]);

  row.onpointerdown = (event) => {
    const begins = event.button === 0 && !onButton(event) && marksWords();
    press = begins ? { event, first: nearest(text, event) } : null;
  };
  row.onpointermove = (event) => {
    if (!press?.first.span || press.over || !event.buttons) return;
    press.moved ||= Math.hypot(event.clientX - press.event.clientX, event.clientY - press.event.clientY) > SLIP;
    if (!press.moved) return;
    row.setPointerCapture(event.pointerId);
    press.span = dragged(text, press.first, event);
    highlight(text, press.span ?? editor.label.causes[turn]);
  };
  row.onpointerup = () => {
    if (!press) return;
    press.over = true;
    if (press.span) editor.setCause(turn, press.span);
    restore();
  };
  row.onpointercancel = () => {
    press = null; // the finger is scrolling
    restore();
  };
  row.onclick = (event) => {
    if (onButton(event) || press?.span) return;
    const isSecondTap = press?.event.pointerType === "touch" && event.timeStamp - lastClick < DOUBLE_TAP_MS;
    lastClick = event.timeStamp;
    if (event.detail < 2 && !isSecondTap) {
      before = editor.turn;
      return editor.goTo(turn, turn, { scroll: false });
    }
    // The second click of a pair shows that the first was not meant to leave the turn, if that can have a cause.
    const { work } = editor;
    if (editor.turn !== turn) before = editor.turn; // a tap that stops a scroll counts, but gives no click
    if (!event.target.closest(".text") || !press?.first.on || work.readOnly || !canHaveCause(work.at(before).label)) return;
    editor.goTo(before, before, { scroll: false });
    editor.setCause(turn, press.first.span);
  };
}
