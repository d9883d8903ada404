// The conversation page: the transcript with its arrows, the player and the form.

import { arrowLayer, drawArrows } from "./arrows.js";
import { Editor } from "./editor.js";
import { button, fill, h, key, request, warn } from "./page.js";
import { emotionBadge, panel } from "./panel.js";
import { Player } from "./player.js";
import { say } from "./strings.js";
import { highlighted, selectedIn } from "./words.js";
import { Work } from "./work.js";

const KEYS = { keyTurn: "↑ ↓", keyAim: "← →", keyCause: "C", keyWords: "W", keyNext: "Enter", keyPlay: "Space", keyClear: "⌫" };
const WORD_KEYS = { keyEnd: "← →", keyStart: "Shift ← →", keyDone: "Enter" };

export async function showConversation(main, number) {
  const path = `conversations/${number}`;
  const work = new Work(path, await request(path), (turn) => (turn ? draw(turn) : drawTools()));
  const editor = new Editor(work, () => {
    draw();
    rows[editor.aim - 1].scrollIntoView({ block: "nearest" });
  });
  const player = new Player();
  const rows = work.turns.map((_, index) => h("li", { onmouseup: (event) => clicked(index + 1, event) }));
  const [arrows, form, legend] = [arrowLayer(), h("div.form"), h("footer")];
  let marked = [editor.turn]; // the rows that are drawn in relation to the current turn

  function clicked(turn, event) {
    if (event.target.closest("button")) return;
    const span = work.settings.cause_words && selectedIn(rows[turn - 1].querySelector(".text"));
    if (!span) return getSelection().isCollapsed && editor.goTo(turn);
    getSelection().removeAllRanges();
    editor.setCause(turn, span);
  }

  function play(turn) {
    if (turn !== editor.aim) editor.goTo(editor.turn, turn);
    player.toggle();
  }

  function drawRow(turn) {
    const { speaker, text, label, clip, suggestion, split } = work.at(turn);
    const [row, causes] = [rows[turn - 1], Object.keys(label.causes)];
    const labelled = work.isLabelled(turn);
    row.className = `${label.emotion ?? ""} ${turn === editor.aim ? "aimed" : ""}`;
    row.ariaCurrent = turn === editor.turn;
    fill(
      row,
      h("span.number", {}, turn),
      h("div.said", {}, h("b", {}, speaker), h("p.text", { dir: "auto" }, highlighted(text, editor.label.causes[turn]))),
      h(
        "div.summary",
        {},
        labelled && emotionBadge(label),
        labelled && label.emotion !== "neutral" && h("small", {}, causes.length ? `← ${causes.join(", ")}` : say("noCause")),
        !labelled && split && h("span.badge.split", {}, say("split")),
        !labelled && suggestion && h("span.badge.model", {}, `${say("modelLabelled")}: ${say(suggestion.emotion)}`),
      ),
      clip && button("plain", () => play(turn), "▶", { ariaLabel: say("play"), tabIndex: -1 }),
      button("choice.cause", () => editor.toggleCause(turn), say("cause"), {
        ariaPressed: turn in editor.label.causes,
        tabIndex: -1,
      }),
    );
  }

  function drawTools() {
    const state = work.failing ? "unsaved" : work.unsaved.size ? "saving" : "saved";
    const mine = work.turns.flatMap((turn, index) => (turn.locked ? [] : [index + 1]));
    fill(
      document.querySelector("#tools"),
      h("b", {}, work.id),
      h("span.count", {}, `${mine.filter((turn) => work.isLabelled(turn)).length} / ${mine.length}`),
      h(`span.status.${state}`, { role: "status" }, say(state)),
      button("choice", () => editor.undo(), [key("Z"), say("undo")], { disabled: !work.undos.length }),
      button("choice", () => editor.redo(), [key("Y"), say("redo")], { disabled: !work.redos.length }),
      work.finished
        ? h("span.badge.finished", {}, say("finished"))
        : button("primary", finish, [say("finish"), key("Ctrl Enter")]),
    );
  }

  function draw(changed = editor.turn) {
    const before = marked;
    marked = [editor.turn, editor.aim, ...Object.keys(editor.label.causes).map(Number)];
    new Set([changed, ...before, ...marked]).forEach(drawRow);
    fill(form, panel(editor));
    const keys = Object.entries(editor.choosingWords ? WORD_KEYS : KEYS);
    fill(legend, keys.map(([action, name]) => h("span", {}, key(name), say(action))));
    player.load(work.at(editor.aim).clip, `${path}/turns/${editor.aim}/media`);
    drawArrows(arrows, rows, work.turns, editor.turn);
    drawTools();
  }

  async function finish() {
    try {
      if (!(await work.allSaved())) return;
      const { next } = await request(`${path}/finished`, "PUT");
      location.assign(next ? `?conversation=${next}` : "./");
    } catch (error) {
      warn(error.turn ? say("incomplete", error.turn) : error.message);
      if (error.turn) editor.goTo(error.turn);
    }
  }

  addEventListener("keydown", (event) => {
    // The digit row types other signs on some layouts.
    const name = event.code.match(/^Digit(\d)$/)?.[1] ?? event.key.toLowerCase();
    const keys = { ...editor.keys(event.shiftKey), " ": () => player.toggle() };
    const command = event.ctrlKey || event.metaKey;
    const action = command ? { enter: finish, z: keys.z, y: keys.y }[name] : keys[name];
    const belongsToControl = event.target.matches("input")
      ? name.startsWith("arrow")
      : event.target.matches("a, button") && !command && ["enter", " "].includes(name);
    if (!action || event.altKey || belongsToControl) return;
    event.preventDefault();
    action();
  });

  document.title = work.id;
  const list = h("ol", {}, arrows, rows);
  const note = work.note !== null && h("p.note", {}, say("sentBackNote", work.note));
  fill(main, h("div.workspace", {}, h("div.transcript", {}, note, list), h("aside", {}, player.element, form), legend));
  rows.forEach((_, index) => drawRow(index + 1));
  editor.goToUnlabelled(0);
  new ResizeObserver(() => drawArrows(arrows, rows, work.turns, editor.turn)).observe(list);
}
