// The conversation page: the transcript with its arrows, the player and the form.

import { arrowLayer, drawArrows } from "./arrows.js";
import { flagTurn } from "./corrections.js";
import { Editor } from "./editor.js";
import { say, terms } from "./language.js";
import { button, fill, h, key, request, warn } from "./page.js";
import { panel } from "./panel.js";
import { addressOf, fetchCut, Player } from "./player.js";
import { Row } from "./rows.js";
import { Work } from "./work.js";

const KEYS = { keyTurn: "↑ ↓", keyAim: "← →", keyCause: "C", keyWords: "W", keyNext: "Enter", keyPlay: "Space", keyClear: "⌫" };
const WORD_KEYS = { keyEnd: "← →", keyStart: "Shift ← →", keyWhole: "⌫", keyDone: "Enter" };

export async function showConversation(main, number) {
  const path = `conversations/${number}`;
  const work = new Work(path, await request(path), (turns) => (turns ? draw(turns) : drawTools()));
  const editor = new Editor(work, moved);
  const player = new Player(say("flagIt"));
  const rows = work.numbers.map((turn) => new Row(editor, turn, () => play(turn)));
  const items = rows.map((row) => row.element);
  const [arrows, notes, heading, form, legend] = [arrowLayer(), h("div.notes"), h("div.current"), h("div.form"), h("footer")];
  const list = h("ol", {}, arrows, items);
  const transcript = h("div.transcript", { onscroll: redrawArrows }, list);
  const turnPath = (turn) => `${path}/turns/${turn}`;
  let marked = work.numbers; // the rows that are drawn in relation to the current turn; at first, all
  let playingAll = false;
  const nearby = new Set(rows); // renaming every row of a long conversation would make each key lag
  const watcher = new IntersectionObserver((changes) => {
    for (const { target, isIntersecting } of changes) {
      const row = rows[items.indexOf(target)];
      if (isIntersecting) nearby.add(row);
      else nearby.delete(row);
      if (isIntersecting) row.name(editor.turn);
    }
  }, { root: transcript, rootMargin: "5000px" });

  function redrawArrows() {
    drawArrows(arrows, items, work.turns, editor.turn);
  }

  function moved(scroll) {
    if (playingAll && !editor.watching) player.stop();
    playingAll = editor.watching;
    for (const row of nearby) row.name(editor.turn);
    draw();
    if (!scroll) return;
    list.classList.remove("pinning"); // a pinned row is always in view, so it would not be scrolled to
    items[editor.aim - 1].scrollIntoView({ block: "nearest" });
    pin();
  }

  // The current turn stays at the edge while its causes are sought, unless it would hide them.
  function pin() {
    list.classList.toggle("pinning", items[editor.turn - 1].offsetHeight < transcript.clientHeight / 4);
  }

  function play(turn) {
    if (turn !== editor.turn || editor.watching) editor.goTo(turn, turn, { scroll: false });
    player.toggle();
  }

  function playFrom(first) {
    const [turn, next] = work.numbers.filter((other) => other >= first && work.at(other).clip);
    if (!turn) return editor.goToUnlabelled(0);
    editor.goTo(turn, turn, { watching: true });
    const [clip, following] = [turn, next].map((other) => work.at(other)?.clip);
    if (next) fetchCut(addressOf(turnPath(next), following));
    const gap = clip.end && following?.start ? Math.max(0, following.start - clip.end) : 0;
    player.play({ gap, onEnd: () => playFrom(turn + 1) });
  }

  function drawTools() {
    const state = work.outbox.failure ? "unsaved" : work.unsaved ? "saving" : "saved";
    const mine = work.numbers.filter((turn) => work.at(turn).split?.length !== 0);
    const step = (action, letter, steps) =>
      button("choice", () => editor[action](), [key(letter), say(action)], { disabled: work.readOnly || !steps.length });
    fill(
      document.querySelector("#tools"),
      h("b", {}, work.id),
      h("span.count", {}, `${mine.filter((turn) => !work.missing(turn).length).length} / ${mine.length}`),
      h(`span.status.${state}`, { role: "status" }, say(state)),
      work.finished
        ? [h("span.badge.finished", {}, say("finished")), button("choice", reopen, say("reopen"))]
        : [step("undo", "Z", work.undos), step("redo", "Y", work.redos), button("primary", finish, [say("finish"), key("Ctrl Enter")])],
    );
  }

  function draw(changed = []) {
    const { turn, shown } = editor;
    const before = marked;
    marked = [turn, editor.aim, ...Object.keys(editor.label.causes).map(Number)];
    for (const other of new Set([...changed, ...before, ...marked])) rows[other - 1].draw();
    fill(
      notes,
      work.note !== null && h("p.note.sentBack", {}, say("sentBackNote", work.note)),
      work.finished && h("p.note.finished", {}, say("readOnly")),
    );
    fill(
      heading,
      h("h2", {}, say("turn", turn), h("span", {}, shown.speaker)),
      h("q", { dir: "auto" }, shown.text),
      button("plain", () => flag(), say("flag"), { disabled: editor.watching }),
    );
    fill(form, panel(editor));
    const keys = Object.entries(editor.choosingWords ? WORD_KEYS : KEYS);
    fill(legend, keys.map(([action, name]) => h("span", {}, key(name), say(action))));
    player.show(turn, shown.clip, turnPath(turn));
    drawTools();
    pin();
    redrawArrows();
  }

  function flag() {
    player.stop();
    flagTurn(editor);
  }

  const reopen = () => work.reopen().catch((error) => warn(error.message));

  async function finish() {
    try {
      const answer = await work.finish();
      if (answer) location.assign(answer.next ? `?conversation=${answer.next}` : "./");
    } catch (error) {
      await work.refresh();
      if (!work.gone) warn(error.turn ? say("incomplete", error.turn, terms(error.items)) : error.message);
      if (error.turn) editor.goTo(error.turn);
    }
  }

  addEventListener("keydown", (event) => {
    if (document.querySelector("dialog[open]")) return;
    // The digit row types other signs on some layouts.
    const name = event.code.match(/^Digit(\d)$/)?.[1] ?? event.key.toLowerCase();
    const space = () => (event.shiftKey ? player.play({ around: true }) : player.toggle());
    const keys = { " ": space, ...editor.keys(event.shiftKey) };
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
  const hasMedia = work.turns.some(({ clip }) => clip);
  player.controls.append(button("choice.all", () => playFrom(1), say("playAll"), { title: say("playAllHint") }));
  const stage = h("div.stage", {}, h(`div.screen.${hasMedia ? "media" : ""}`, {}, player.video, heading), hasMedia && player.controls);
  stage.onclick = ({ target }) => editor.watching && target.matches("video, button:not(.all)") && editor.goTo(editor.turn);
  fill(main, h("div.workspace", {}, h("div.reading", {}, notes, transcript), h("aside", {}, stage, form), legend));
  editor.goToUnlabelled(0);
  for (const item of items) watcher.observe(item);
  new ResizeObserver(redrawArrows).observe(list);
}
