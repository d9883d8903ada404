// The lead's page: the team, the flags, the adjudication queue and the agreement.

import { agreementSection } from "./agreement.js";
import { askCorrection } from "./corrections.js";
import { about, bar, conversationLink, nextLink, scoresOf } from "./home.js";
import { say } from "./language.js";
import { addConversations, exportCorpus, reassign, renewLink, sendBack } from "./lead-actions.js";
import { button, fill, h, request, warn } from "./page.js";

function stateOf({ standing, assigned, finished, done }) {
  if (standing?.state === "failed") return "notQualified";
  if (standing?.state === "open") return "qualifying";
  if (!assigned) return "noWork";
  return finished === assigned ? "finished" : done ? "started" : "waiting";
}

function member(person, lead) {
  const { name, standing, assigned, finished, sent_back, done, total } = person;
  const state = stateOf(person);
  const progress = [say("progress", finished, assigned), sent_back && say("sentBackCount", sent_back)];
  const scores = state === "notQualified" && say("scores", ...scoresOf(standing));
  const retry = () => lead.act("retry", "POST", { name });
  return h(
    "div.entry",
    {},
    about(name, scores || progress.filter(Boolean).join(" · ")),
    bar(person),
    h("span.count", {}, say("turnsDone", done, total)),
    h(`span.badge.${state}`, {}, say(state)),
    h(
      "div.actions",
      {},
      state === "notQualified" && button("choice", retry, say("retry")),
      finished < assigned && button("choice", () => reassign(lead, name), say("reassign")),
      button("choice", () => renewLink(name), say("newLink")),
    ),
  );
}

function flagEntry({ number, conversation, id, turn, person, proposal, now }, lead) {
  const title = say("flagBy", id, turn, person);
  const current = { ...now, ...now.clip };
  const change = (name) => [say("named", say(name), ""), h("del", {}, current[name]), " ", h("ins", {}, proposal[name])];
  const details = () => {
    const lines = ["text", "speaker", "start", "end"].filter((name) => proposal[name] !== null).map(change);
    if (proposal.note) lines.push(say("named", say("note"), proposal.note));
    return [proposal.text === null && h("q", {}, now.text), ...(lines.length ? lines : [say("noProposal")])];
  };
  async function accept(changes) {
    await request(`flags/${number}`, "PUT", changes, { seconds: 120 });
    await lead.reload();
  }
  function review() {
    const [top, bottom] = [h("div.flag", {}, about("", ...details())), h("p", {}, say("reviewHint"))];
    const turnPath = `conversations/${conversation}/turns/${turn}`;
    askCorrection({ title, action: say("accept"), top, bottom, turn, turnPath, now, proposal }, accept);
  }
  const decline = button("choice", () => lead.act(`flags/${number}`, "DELETE"), say("decline"));
  return h("div.entry.flag", {}, about(title, ...details()), h("div.actions", {}, decline, button("primary", review, say("review"))));
}

const list = (entries, empty) => (entries.length ? h("div.card.list", {}, entries) : h("p.empty", {}, empty));
const section = (title, action, content) => h("section", { ariaLabel: title }, h("div.heading", {}, h("h2", {}, title), action), content);

export async function showLead(main, { project, conversations }) {
  const lead = await request("overview", "GET", undefined, { seconds: 120 });
  lead.reload = async () => showLead(main, await request("home"));
  lead.act = (...asked) => request(...asked).then(lead.reload).then(() => warn(""), (error) => warn(error.message));
  const queue = conversations.toSorted((a, b) => a.finished - b.finished);
  const actions = h(
    "div.actions",
    {},
    button("choice", () => addConversations(lead), say("add")),
    button("choice", () => sendBack(lead), say("sendBack")),
    button("primary", () => exportCorpus(), say("export")),
  );
  fill(main, h(
    "div.sheet.lead",
    {},
    h("div.heading", {}, h("div", {}, h("h1", {}, project), h("p", {}, say("size", lead.labelled, lead.size))), actions),
    section(say("team"), null, h("div.card", {}, lead.team.map((person) => member(person, lead)))),
    section(say("flags"), null, list(lead.flags.map((flag) => flagEntry(flag, lead)), say("noFlags"))),
    section(say("queue"), nextLink(queue, say("adjudicate")), list(queue.map(conversationLink), say("emptyQueue"))),
    section(say("agreement"), ...agreementSection(lead)),
  ));
}
