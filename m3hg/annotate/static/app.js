// The header, the home page and the guidelines.

import { showConversation } from "./conversation.js";
import { button, fill, h, request, warn } from "./page.js";
import { language, say, switchLanguage } from "./strings.js";

const main = document.querySelector("main");
const bar = ({ done, total }) => h("progress", { value: done, max: total || 1 });
const count = ({ done, total }) => h("span.count", {}, `${done} / ${total}`);

function conversationLink(card) {
  const unfinished = card.note !== null ? "sentBack" : card.done ? "started" : "waiting";
  const state = card.finished ? "finished" : unfinished;
  return h(
    "a.entry",
    { href: `?conversation=${card.number}` },
    h("span.about", {}, h("b", {}, card.id), h("span", {}, card.note || card.opening)),
    bar(card),
    count(card),
    h(`span.badge.${state}`, {}, say(state)),
  );
}

function standingNote({ state, pass_mark, emotion_accuracy, cause_f1 }) {
  const scores = [emotion_accuracy, cause_f1].map(Math.floor);
  return h(`p.note.${state}`, {}, say(state, pass_mark, ...scores));
}

async function showHome() {
  const { project, name, adjudicates, standing, conversations, team } = await request("home");
  const todo = conversations.filter((card) => !card.finished);
  const total = conversations.length;
  const next = todo[0] && h("a.primary", { href: `?conversation=${todo[0].number}` }, say("continue"));
  const member = (person) => h("div.entry", {}, h("b.about", {}, person.name), bar(person), count(person));
  document.title = project;
  fill(main, h(
    "div.sheet",
    {},
    h(
      "div.heading",
      {},
      h("div", {}, h("h1", {}, adjudicates ? say("queue") : say("yourWork", name)),
        h("p", {}, `${project} · ${say("progress", total - todo.length, total)}`)),
      next,
    ),
    standing && standingNote(standing),
    adjudicates && !total && h("p.note", {}, say("emptyQueue")),
    total > 0 && h("div.card", {}, conversations.map(conversationLink)),
    adjudicates && [h("h2", {}, say("team")), h("div.card", {}, team.map(member))],
  ));
  next?.focus();
}

function showGuidelines({ text, html, version, editable }) {
  const editor = h("textarea", { value: text, ariaLabel: say("guidelines") });
  const save = () => request("guidelines", "PUT", { text: editor.value, version }).then(
    (saved) => { warn(""); showGuidelines(saved); },
    (error) => warn(error.status === 409 ? say("staleGuidelines") : `${say("unsaved")}: ${error.message}`),
  );
  const edit = () => fill(main, h("div.sheet", {}, editor, button("primary", save, say("save"))));
  // The server renders the Markdown, and escapes any HTML in it.
  const article = Object.assign(h("article.card"), { innerHTML: html });
  fill(main, h("div.sheet", {}, article, editable && button("primary", edit, say("edit"))));
  onbeforeunload = (event) => { if (editor.value !== text) event.preventDefault(); };
}

document.documentElement.lang = language;
fill(
  document.querySelector("header"),
  h("a.brand", { href: "./" }, "M³HG"),
  h("a", { href: "./" }, say("conversations")),
  h("a", { href: "?guidelines" }, say("guidelines")),
  h("div", { id: "tools" }),
  button("plain", switchLanguage, say("otherLanguage")),
);

const query = new URLSearchParams(location.search);
try {
  if (query.has("conversation")) await showConversation(main, Number(query.get("conversation")));
  else if (query.has("guidelines")) showGuidelines(await request("guidelines"));
  else await showHome();
} catch (error) {
  warn(error.message);
}
