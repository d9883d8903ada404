// What every page uses: building elements, the alert bar and requests.

import { say } from "./strings.js";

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
  return h(`button.${classes}`, { onclick, onmousedown, ...properties }, content);
}

export const key = (name) => name && h("kbd", {}, name);

export function warn(message) {
  Object.assign(document.querySelector("#alert"), { textContent: message, hidden: !message });
}

// A failure throws an error with the server's details, and `status` 0 if it did not answer.
export async function request(path, method = "GET", body = undefined) {
  const response = await fetch(path, {
    method,
    body: JSON.stringify(body),
    headers: { "Content-Type": "application/json" },
    signal: AbortSignal.timeout(15000),
  }).catch(() => ({ status: 0, json: async () => ({}) }));
  if (response.ok) return response.json();
  const { status } = response;
  const details = await response.json().catch(() => ({}));
  const message = [401, 404].includes(status) ? say(status) : (details.error ?? say("unreachable"));
  throw Object.assign(new Error(message), details, { status });
}
