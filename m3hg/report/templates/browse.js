// Filtering, searching and sorting the conversations, and opening one when it is wanted.
const PAGE = 50;
const MOST_OPTIONS = 500; // a column with more values is searched instead
const collator = new Intl.Collator(undefined, { numeric: true });
const filters = new Map(); // "emotion", "theme" or a field's number: its <select>
let listed = [];
let shown = PAGE;

for (const [index, conversation] of data.conversations.entries()) {
  conversation.element = byId(`c${index + 1}`);
  for (const turn of conversation.turns) turn.conversation = conversation;
}
const everyTurn = data.conversations.flatMap(conversation => conversation.turns);

function valueOf(turn, key) {
  if (key === "emotion") return turn.emotion;
  return key === "theme" ? turn.quote?.theme.toString() : turn.values[key];
}

function addFilter(key, label, options) {
  const select = make("select", { name: label }, new Option("all", ""), ...options.map(([value, text]) => new Option(text, value)));
  const element = make("label", { hidden: options.length < 2 }, make("bdi", {}, label), select);
  filters.set(String(key), select);
  byId("clear").before(element);
}

function narrow(choices) {
  for (const [key, value] of Object.entries(choices)) {
    const select = filters.get(key);
    if (![...select.options].some(option => option.value === String(value))) select.add(new Option(value, value));
    select.value = value;
    select.parentNode.hidden = false;
  }
  update();
}

function order() {
  const [kind, field] = byId("sort").value.split(" ");
  const felt = c => c.matching.filter(turn => turn.emotion).length;
  if (kind === "emotion") return (a, b) => felt(b) - felt(a);
  if (kind === "turns") return (a, b) => b.turns.length - a.turns.length;
  if (kind === "input") return () => 0;
  const value = c => c.matching[0]?.values[field] ?? "";
  const compare = (a, b) => a - b || collator.compare(a, b); // as numbers, where both are
  return (a, b) => (kind === "up" ? 1 : -1) * compare(value(a), value(b));
}

function mentions(conversation, words) {
  const texts = () => conversation.turns.flatMap(turn => [turn.text, ...turn.values]);
  conversation.text ??= [conversation.id, ...texts()].join("\n").toLowerCase();
  return words.every(word => conversation.text.includes(word));
}

function update() {
  const chosen = [...filters].filter(([, select]) => select.value !== "");
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const passes = turn => chosen.every(([key, select]) => valueOf(turn, key) === select.value);
  const mentioning = words.length ? data.conversations.filter(c => mentions(c, words)) : data.conversations;
  for (const conversation of mentioning) conversation.matching = conversation.turns.filter(passes);
  listed = mentioning.filter(c => c.matching.length || !chosen.length).sort(order());
  shown = PAGE;
  byId("clear").hidden = !chosen.length && !words.length;
  byId("search").classList.toggle("chosen", words.length > 0);
  for (const select of filters.values()) select.classList.toggle("chosen", select.value !== "");
  showSummary(listed.flatMap(c => c.matching), filters.get("emotion").value);
  showList();
}

function showList() {
  const all = data.conversations.length;
  const part = listed.length < all ? `${figure(listed.length)} of ` : "";
  const first = listed.length > shown ? `, the first ${figure(shown)}` : "";
  byId("listed").textContent = part + counted(all, "conversation") + first;
  byId("list").replaceChildren(...listed.slice(0, shown).map(c => c.element));
  byId("list").classList.add("ready");
  byId("more").hidden = listed.length <= shown;
}

function fill(details) {
  const waiting = details.querySelector("noscript");
  if (waiting) waiting.outerHTML = waiting.textContent; // our own markup, with users' words escaped
}

// A link may lead to a conversation that is closed, further down the list, or filtered out.
function follow(hash) {
  const conversation = data.conversations[/^#c(\d+)/.exec(hash)?.[1] - 1];
  if (!conversation) return;
  if (!conversation.element.isConnected) byId("list").prepend(conversation.element);
  fill(conversation.element);
  conversation.element.open = true;
}

const present = key => [...new Set(everyTurn.map(turn => valueOf(turn, key)))];
addFilter("emotion", "emotion", data.emotions.filter(e => present("emotion").includes(e)).map(e => [e, e]));
addFilter("theme", "theme", [...data.themes.entries()]);
byId("sort").append(new Option("input order", "input"), new Option("most emotion", "emotion"), new Option("most turns", "turns"));
for (const [field, name] of data.fields.entries()) {
  const values = present(field);
  addFilter(field, name, values.length > MOST_OPTIONS ? [] : values.sort(collator.compare).map(value => [value, value]));
  byId("by").append(new Option(name, field));
  if (field) byId("sort").append(new Option(`${name} ↑`, `up ${field}`), new Option(`${name} ↓`, `down ${field}`));
}

for (const id of ["filters", "by", "sort"]) byId(id).addEventListener("input", update);
byId("filters").addEventListener("submit", event => event.preventDefault());
byId("filters").addEventListener("reset", () => setTimeout(update));
byId("more").addEventListener("click", () => {
  shown += PAGE;
  showList();
});
byId("all-themes")?.addEventListener("click", () => {
  allThemes = true;
  update();
});
byId("list").addEventListener("toggle", ({ target }) => fill(target), true);
document.addEventListener("click", ({ target }) => follow(target.closest("a")?.hash));

// Paper cannot be opened.
let closed = [];
addEventListener("beforeprint", () => {
  closed = [...byId("list").querySelectorAll("details:not([open])")];
  for (const details of closed) follow(`#${details.id}`);
});
addEventListener("afterprint", () => closed.forEach(details => (details.open = false)));

update();
follow(location.hash);
byId(location.hash.slice(1))?.scrollIntoView();
