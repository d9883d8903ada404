// The form beside the transcript, for the current turn.

import { button, h, key } from "./page.js";
import { say } from "./strings.js";
import { slice } from "./words.js";
import { same } from "./work.js";

const section = (title, ...content) => h("section", {}, h("h3", {}, title), content);
const chosen = (label, item) => [label.answers[item.name] ?? []].flat();
export const isAsked = (item, label) => !item.needs_cause || Object.keys(label.causes).length > 0;
export const emotionBadge = ({ emotion }) => emotion && h(`span.badge.${emotion}`, {}, say(emotion));

function choice(classes, name, shortcut, pressed, onclick, disabled = false) {
  const content = [shortcut !== say(name) && key(shortcut?.toUpperCase()), say(name)];
  return button(`choice.${classes}`, onclick, content, { ariaPressed: pressed, disabled });
}

function causeLine(work, cause, span) {
  const { text } = work.at(cause);
  return [h("b", {}, cause), h("span", {}, span ? h("mark", {}, slice(text, ...span)) : text)];
}

// Somebody else's label: an annotator's vote or a model's suggestion.
function offer(work, title, label, action) {
  const causes = Object.entries(label.causes);
  const answers = work.settings.items.filter((item) => chosen(label, item).length);
  return h(
    "div.offer",
    {},
    h("b", {}, title),
    emotionBadge(label),
    causes.map(([cause, span]) => h("div.cause-line", {}, causeLine(work, cause, span))),
    answers.map((item) =>
      h("small", {}, `${say(item.name)}: ${chosen(label, item).map((c) => say(c)).join(", ")}`)),
    action,
  );
}

function votesSection(editor, { votes, split, locked }) {
  const take = (label) => !locked && button("choice", () => editor.set(label), say("take"));
  return section(
    [say("votes"), !locked && key("M")],
    h("p", {}, locked ? say("majority") : say("splitOn", split.map((s) => say(s)).join(", "))),
    h("div.votes", {}, votes.map(([name, label]) => offer(editor.work, name, label, take(label)))),
  );
}

function suggestionSection(editor, { suggestion, label }) {
  if (label.emotion === suggestion.emotion && same(label.causes, suggestion.causes)) return null;
  const accept = choice("", "accept", "m", null, () => editor.takeOffer());
  return h("section.suggestion", {}, offer(editor.work, say("modelLabelled"), suggestion, accept));
}

function form(editor, label) {
  const { emotions, emotion_keys, items } = editor.work.settings;
  const emotionChoice = (emotion) =>
    choice(emotion, emotion, emotion_keys[emotion], label.emotion === emotion, () => editor.setEmotion(emotion));
  const causes = Object.entries(label.causes).map(([cause, span]) => h(
    "div.cause-line",
    {},
    causeLine(editor.work, cause, span),
    button("plain", () => editor.toggleCause(cause), "×", { ariaLabel: say("remove") }),
  ));
  const itemChoice = (item) => (option, index) => choice(
    "",
    option,
    item.keys[index],
    chosen(label, item).includes(option),
    () => editor.answer(item, option),
    !isAsked(item, label),
  );
  const hint = h("p", {}, say(label.emotion === "neutral" ? "neutralHasNoCause" : "causeHint"));
  return [
    section(say("emotion"), h("div.choices", {}, emotions.map(emotionChoice))),
    section(say("causes"), causes.length ? causes : hint),
    items.map((item) => section(
      say(item.name) + (item.required ? " *" : ""),
      h("div.choices", {}, item.choices.map(itemChoice(item))),
    )),
  ];
}

export function panel(editor) {
  const turn = editor.work.at(editor.turn);
  return [
    h("h2", {}, say("turn", editor.turn), h("span", {}, turn.speaker)),
    turn.votes && votesSection(editor, turn),
    turn.suggestion && suggestionSection(editor, turn),
    !turn.locked && form(editor, turn.label),
  ];
}
