// The page's language, and its words in that language.

import { LEAD_STRINGS } from "./lead-strings.js";
import { STRINGS, TERMS } from "./strings.js";

const preferred = localStorage.getItem("language") ?? navigator.language;
export const language = preferred.startsWith("zh") ? "zh" : "en";
const column = language === "zh" ? 1 : 0;

export function switchLanguage() {
  localStorage.setItem("language", language === "zh" ? "en" : "zh");
  location.reload();
}

export function say(key, ...values) {
  return (STRINGS[key] ?? LEAD_STRINGS[key])[column].replace(/\{(\d)\}/g, (_, index) => values[index]);
}

// A project's own items and choices have no translation, and are shown as they are written.
export function term(name) {
  const cause = String(name).match(/^cause_words:(\d+)$/)?.[1];
  if (cause) return say("wordsOf", cause);
  return Object.hasOwn(TERMS, name) ? TERMS[name][column] : String(name);
}

export const terms = (names) => names.map(term).join(say("comma"));
