// The form beside the transcript, for the current turn.

import { canHaveCause, causeIn, chosen, hasCause, isAsked, same } from "./labels.js";
import { say, term, terms } from "./language.js";
import { button, h, key } from "./page.js";
import { emotionBadge } from "./rows.js";
import { slice } from "./words.js";

function choice(classes, text, shortcut, pressed, onclick, disabled = false) {
  const content = [shortcut !== text && key(shortcut?.toUpperCase()), text];
  return button(`choice.${classes}`, onclick, content, { ariaPressed: pressed, disabled });
}

function causeLine(work, cause, span, ...after) {
  const { text } = work.at(cause);
  const words = span ? h("mark", {}, slice(text, ...span)) : text;
  return h("div.cause-line", { title: span ? slice(text, ...span) : text }, h("b", {}, cause), h("span", {}, words), after);
}

const causeLines = (work, label) => Object.entries(label.causes).map(([cause, span]) => causeLine(work, cause, span));

function answerLines(items, label) {
  const answered = items.filter((item) => chosen(label, item).length);
  return answered.map((item) => h("small", {}, say("named", term(item.name), terms(chosen(label, item)))));
}

function votesSection(editor) {
  const { work, shown: { votes, split } } = editor;
  const missing = work.missing(editor.turn);
  const splitItems = work.settings.items.filter(({ name }) => !split.length || split.includes(name));
  const take = (vote) => button("choice", () => editor.take(vote), say("take"), { title: say("takeHint") });
  const card = ([name, vote]) => h(
    "div.offer",
    {},
    h("div.voter", {}, h("b", {}, name), emotionBadge(vote)),
    causeLines(work, vote),
    canHaveCause(vote) && !hasCause(vote) && h("small", {}, say("noCause")),
    answerLines(splitItems, vote),
    !work.readOnly && editor.canTake(vote) && take(vote),
  );
  const state = missing.length ? say("toDecide", terms(missing)) : say("decided", terms(split));
  const title = split.length ? [state, key("M")] : say("majority");
  return h("section.wide", {}, h(`h3.${missing.length ? "needs" : ""}`, {}, title), h("div.votes", {}, votes.map(card)));
}

function suggestionSection(editor) {
  const { suggestion, label } = editor.shown;
  const accepted = suggestion && label.emotion === suggestion.emotion && same(label.causes, suggestion.causes);
  const accept = choice("", say("accept"), "m", null, () => editor.takeOffer(), accepted || editor.work.readOnly);
  const offer = suggestion && [h("b", {}, say("modelLabelled")), emotionBadge(suggestion), causeLines(editor.work, suggestion), accept];
  return h("section.wide.offer.suggestion", {}, offer, h("small", {}, say("assistedNote")));
}

function emotionSection(editor) {
  const { emotions, emotion_keys } = editor.work.settings;
  return emotions.map((emotion) => {
    const pressed = editor.label.emotion === emotion;
    return choice(emotion, term(emotion), emotion_keys[emotion], pressed, () => editor.setEmotion(emotion), editor.work.readOnly);
  });
}

function causesSection(editor) {
  const { label, turn, work, shown: { split } } = editor;
  const editable = !work.readOnly && editor.mayAnswer("causes");
  const remove = (cause) => button("plain", () => editor.removeCause(cause), "×", { ariaLabel: say("remove", cause) });
  if (hasCause(label)) {
    return Object.entries(label.causes).map(([cause, span]) => causeLine(work, cause, span, editable && remove(cause)));
  }
  if (!canHaveCause(label) || !editable) return h("p", {}, say("noCause"));
  const decideNone = () => editor.set(["causes", {}]);
  return [
    split?.includes("causes") && choice("", say("noCause"), undefined, Boolean(label.decided.causes), decideNone),
    h("p", {}, say("causeHint", turn)),
  ];
}

function itemSection(editor, item) {
  const disabled = editor.work.readOnly || !isAsked(item, editor.label);
  return item.choices.map((option, index) => {
    const pressed = chosen(editor.label, item).includes(option);
    return choice("", term(option), item.keys[index], pressed, () => editor.answer(item, option), disabled);
  });
}

export function panel(editor) {
  const { work, turn, shown, label } = editor;
  if (editor.watching) {
    const stop = button("primary", () => editor.goTo(editor.turn), [say("stopHere", turn), key("Esc")]);
    return h("section.wide.watching", {}, h("p", {}, say("playingAll")), stop);
  }
  const needed = work.missing(turn).map((item) => (causeIn(item) ? "causes" : item));
  const section = (item, content, { required, wide } = {}) => h(
    `section.${wide ? "wide" : ""}`,
    {},
    h(`h3.${label.emotion && needed.includes(item) ? "needs" : ""}`, {}, term(item), required && " *"),
    h("div.choices", {}, content),
  );
  const { items } = work.settings;
  const settled = answerLines(items.filter(({ name }) => !editor.mayAnswer(name)), label);
  return [
    shown.votes && votesSection(editor),
    shown.seen && suggestionSection(editor),
    section("emotion", editor.mayAnswer("emotion") ? emotionSection(editor) : emotionBadge(label), { wide: true }),
    section("causes", causesSection(editor), { wide: true }),
    settled.length > 0 && h("section.wide.choices", {}, settled),
    items.filter(({ name }) => editor.mayAnswer(name)).map((item) => section(item.name, itemSection(editor, item), item)),
  ];
}
