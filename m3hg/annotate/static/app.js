// The header, the guidelines, and the choice of page.

import { showConversation } from "./conversation.js";
import { home } from "./home.js";
import { language, say, switchLanguage } from "./language.js";
import { showLead } from "./lead.js";
import { button, fill, h, request, warn } from "./page.js";

const main = document.querySelector("main");

async function showHome() {
  const mine = await request("home");
  document.title = mine.project;
  if (mine.adjudicates) await showLead(main, mine);
  else fill(main, home(mine)).querySelector("a.primary")?.focus();
}

async function showGuidelines() {
  const { text, html, version, editable } = await request("guidelines");
  const editor = h("textarea.guidelines", { value: text, ariaLabel: say("guidelines") });
  const save = () => request("guidelines", "PUT", { text: editor.value, version }).then(
    () => { warn(""); showGuidelines(); },
    (error) => warn(error.message),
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
  else if (query.has("guidelines")) await showGuidelines();
  else await showHome();
} catch (error) {
  warn(error.message);
}
