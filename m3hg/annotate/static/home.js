// The list of someone's conversations.

import { say } from "./language.js";
import { h } from "./page.js";

export const bar = ({ done, total }) => h("progress", { value: done, max: total || 1 });
export const about = (title, ...details) => h("span.about", {}, h("b", {}, title), details.map((d) => d && h("span", {}, d)));

export function conversationLink(card) {
  const unfinished = card.note !== null ? "sentBack" : card.done ? "started" : "waiting";
  const state = card.finished ? "finished" : unfinished;
  return h(
    "a.entry",
    { href: `?conversation=${card.number}` },
    about(card.id, card.note || card.opening),
    bar(card),
    h("span.count", {}, `${card.done} / ${card.total}`),
    h(`span.badge.${state}`, {}, say(state)),
  );
}

export function nextLink(conversations, text) {
  const next = conversations.find((card) => !card.finished);
  return next && h("a.primary", { href: `?conversation=${next.number}` }, text);
}

export const scoresOf = ({ emotion_accuracy, cause_f1 }) => [emotion_accuracy, cause_f1].map(Math.floor);

export function home({ project, name, standing, conversations }) {
  const progress = say("progress", conversations.filter((card) => card.finished).length, conversations.length);
  const title = h("div", {}, h("h1", {}, say("yourWork", name)), h("p", {}, `${project} · ${progress}`));
  return h(
    "div.sheet",
    {},
    h("div.heading", {}, title, nextLink(conversations, say("continue"))),
    standing && h(`p.note.${standing.state}`, {}, say(standing.state, standing.pass_mark, ...scoresOf(standing))),
    conversations.length > 0 && h("div.card", {}, conversations.map(conversationLink)),
  );
}
