// What every page uses: building elements, the alert bar and requests.

import { language, say } from "./language.js";

// h("p.note", {title}, "text"). Strings become text nodes, so they are never read as markup.
export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes.filter(Boolean));
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

// A click leaves the focus where it was, so that Space and Enter keep their meaning.
export function button(classes, onclick, content, properties = {}) {
  const onmousedown = (event) => event.preventDefault();
  return h(`button.${classes}`, { type: "button", onclick, onmousedown, ...properties }, content);
}

export const key = (name) => name && h("kbd", {}, name);

export const isOutage = ({ status }) => status === 0 || status >= 500;
export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

const warnings = new Map();

// The bar has a line for each topic. An empty message takes its line away.
export function warn(message, topic = "action") {
  if (message) warnings.set(topic, message);
  else warnings.delete(topic);
  const dismiss = (name) => button("plain", () => warn("", name), "×", { ariaLabel: say("close") });
  const lines = [...warnings].map(([name, text]) => h("p", {}, text, dismiss(name)));
  fill(document.querySelector("#alert"), lines).hidden = !lines.length;
}

// A failure throws an error with the server's details, and `status` 0 if it did not answer.
export async function request(path, method = "GET", body = undefined, { seconds = 15, as = "json" } = {}) {
  let status = 0;
  let details = {};
  try {
    const response = await fetch(path, {
      method,
      body: body instanceof File ? body : JSON.stringify(body),
      headers: { Accept: "application/json", "Accept-Language": language, "Content-Type": "application/json" },
      signal: seconds ? AbortSignal.timeout(1000 * seconds) : null,
    });
    if (response.ok) return await response[as]();
    status = response.status;
    details = await response.json();
  } catch {
    // no answer, or one from a proxy
  }
  throw Object.assign(new Error(details.error ?? say("unreachable")), details, { status });
}
