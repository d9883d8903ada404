// The form in which an annotator proposes a correction, and the lead edits and accepts it.

import { ask, field, tick } from "./dialog.js";
import { say } from "./language.js";
import { h, request } from "./page.js";
import { Player } from "./player.js";

// `submit` gets what differs from the turn as it is `now`.
export function askCorrection({ title, action, top, bottom, turn, turnPath, now, proposal = {} }, submit) {
  const { clip } = now;
  const current = { text: now.text, speaker: now.speaker, start: clip?.start ?? null, end: clip?.end ?? null };
  const first = (name) => proposal[name] ?? current[name] ?? "";
  const time = (name) => h("input", { type: "number", min: 0, step: "any", value: first(name), onchange: preview });
  const inputs = {
    text: h("textarea", { value: first("text"), rows: 3, dir: "auto" }),
    speaker: h("input", { value: first("speaker") }),
    start: time("start"),
    end: time("end"),
  };
  const valueOf = (name) => {
    const { type, value } = inputs[name];
    return type !== "number" ? value : value === "" ? current[name] : Number(value);
  };
  const player = new Player();
  function preview() {
    player.show(turn, { ...clip, start: valueOf("start") ?? 0, end: valueOf("end") }, turnPath);
  }

  const content = [
    top,
    field(say("text"), inputs.text),
    h("div.fields", {}, ["speaker", ...(clip ? ["start", "end"] : [])].map((name) => field(say(name), inputs[name]))),
    clip && [player.video, player.controls],
    bottom,
  ];
  const changed = () => Object.keys(inputs).filter((name) => valueOf(name) !== current[name]);
  const dialog = ask(title, content, action, () => submit(Object.fromEntries(changed().map((n) => [n, valueOf(n)]))));
  dialog.addEventListener("close", () => player.show(turn, null));
  if (clip) preview();
}

export function flagTurn(editor) {
  const { work, turn, shown } = editor;
  const turnPath = `${work.path}/turns/${turn}`;
  const proposal = shown.flag?.state === "open" ? shown.flag.proposal : {};
  const wasSkipped = shown.label.emotion === "skipped";
  const [note, skip] = [h("input", { value: proposal.note ?? "" }), h("input", { checked: wasSkipped })];
  const bottom = [field(say("note"), note), !work.readOnly && editor.mayAnswer("emotion") && tick(say("skip"), skip)];
  const about = { title: say("flagTitle", turn), action: say("send"), top: h("p", {}, say("flagHint")), bottom };

  askCorrection({ ...about, turn, turnPath, now: shown, proposal }, async (changes) => {
    const says = Object.keys(changes).length > 0 || note.value.trim() !== "";
    if (!says && skip.checked === wasSkipped) throw new Error(say("nothingFlagged"));
    // The lead needs no flag about a turn that they skip themselves.
    if (says || (skip.checked && !shown.votes)) await request(`${turnPath}/flag`, "PUT", { ...changes, note: note.value });
    if (skip.checked !== wasSkipped) editor.setEmotion(skip.checked ? "skipped" : undefined);
    await work.refresh();
  });
}
