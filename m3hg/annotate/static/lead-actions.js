// The forms of the lead's page. `lead` is the page's data, and can `reload` it.

import { ask, field, offering, tell, tick } from "./dialog.js";
import { say } from "./language.js";
import { h, request, warn } from "./page.js";

const PATIENTLY = { seconds: 0 };
const line = (text) => text && h("p", {}, text);

function linkBox(name, path) {
  const box = h("input", { value: location.origin + path, readOnly: true, onfocus: () => box.select() });
  return field(say("linkFor", name), box);
}

export function renewLink(name) {
  const title = say("newLinkTitle", name);
  ask(title, line(say("newLinkHint")), say("newLink"), async () => {
    tell(title, linkBox(name, await request("link", "POST", { name })));
  });
}

export function reassign(lead, old) {
  const [input, names] = offering(lead.available.filter((name) => name !== old));
  ask(say("reassignTitle", old), field(say("reassignTo"), [input, names]), say("reassign"), async () => {
    const name = input.value.trim();
    const { moved, kept, link } = await request("reassign", "POST", { old, new: name });
    await lead.reload();
    const result = [line(say("moved", name, moved)), line(kept > 0 && say("stay", kept, old, name))];
    tell(say("reassign"), result, link && linkBox(name, link));
  });
}

export function sendBack(lead, value = "") {
  const [source, sources] = offering(lead.sources, { value });
  const options = lead.team.map(({ name }) => h("option", { value: name }, name));
  const to = h("select", {}, h("option", { value: "" }, say("everybody")), options);
  const note = h("textarea", { rows: 3 });
  const content = [field(say("source"), [source, sources]), field(say("to"), to), field(say("note"), note)];
  ask(say("sendBackTitle"), content, say("sendBack"), async () => {
    const counts = await request("send-back", "POST", { source: source.value, note: note.value, annotator: to.value || null });
    await lead.reload();
    tell(say("sendBack"), line(say("reopened", ...counts)));
  });
}

export function addConversations(lead) {
  const chooser = h("input", { type: "file", multiple: true, required: true });
  const boxes = lead.team.map(({ name }) => h("input", { value: name, checked: lead.available.includes(name) }));
  const team = h("fieldset", {}, h("legend", {}, say("shareAmong")), boxes.map((box) => tick(box.value, box)));
  ask(say("add"), [field(say("files"), chooser), team], say("add"), async (show) => {
    const batch = `uploads/${Date.now()}`;
    for (const file of chooser.files) {
      show(say("uploading", file.name));
      await request(`${batch}/${encodeURIComponent(file.name)}`, "PUT", file, PATIENTLY);
    }
    show(say("reading"));
    const names = boxes.filter((box) => box.checked).map((box) => box.value);
    const { added, known, unused, notices } = await request(batch, "POST", names, PATIENTLY);
    await lead.reload();
    tell(say("add"), line(say("added", added, known)), line(unused.length > 0 && say("unused", unused.join(say("comma")))), notices.map(line));
  });
}

async function write(overwrite) {
  const made = await request("export", "POST", { overwrite }, PATIENTLY);
  warn("");
  tell(
    say("export"),
    line(say("exported", made.exported, made.for_annotators, made.for_adjudicator)),
    line(made.skipped_turns > 0 && say("skippedTurns", made.skipped_turns)),
    line(made.open_flags > 0 && say("openFlags", made.open_flags)),
    h("div.downloads", {}, made.files.map((name) => h("a", { href: `export/${name}`, download: name }, name))),
  );
}

export function exportCorpus() {
  write(false).catch((error) => {
    if (error.status === 409) ask(say("export"), line(error.message), say("replace"), () => write(true));
    else warn(error.message);
  });
}
