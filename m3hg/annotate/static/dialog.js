// Small forms that open over the page.

import { say } from "./language.js";
import { button, fill, h } from "./page.js";

export const field = (label, control) => h("label.field", {}, h("span", {}, label), control);
export const tick = (label, box) => h("label.tick", {}, Object.assign(box, { type: "checkbox" }), label);

// A text box that offers `names`.
export function offering(names, properties) {
  const input = h("input", { required: true, autocomplete: "off", ...properties });
  input.setAttribute("list", "offered");
  return [input, h("datalist", { id: "offered" }, names.map((value) => h("option", { value })))];
}

function open(title, ...content) {
  const dialog = h("dialog.card", { ariaLabel: title }, h("h2", {}, title), content);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

// At once, as the next key must not go to a button of the closed form.
function shut(dialog) {
  dialog.close();
  dialog.remove();
}

export function tell(title, ...content) {
  const close = button("primary", () => shut(dialog), say("close"));
  const dialog = open(title, content, h("div.actions", {}, close));
}

// `submit` gets a function that shows progress. If it throws, the form stays and says why.
export function ask(title, content, action, submit) {
  const [message, confirm] = [h("p.message", { ariaLive: "polite" }), h("button.primary", {}, action)];
  const cancel = button("choice", () => shut(dialog), say("cancel"));
  async function onsubmit(event) {
    event.preventDefault();
    confirm.disabled = true;
    fill(message).classList.remove("failed");
    try {
      await submit((progress) => fill(message, progress));
      shut(dialog);
    } catch (error) {
      fill(message, error.message).classList.add("failed");
    }
    confirm.disabled = false;
  }
  const dialog = open(title, h("form", { onsubmit }, content, message, h("div.actions", {}, cancel, confirm)));
  return dialog;
}
