// The summary of the turns that pass the filters. Users' words only ever become text nodes.
const data = JSON.parse(byId("data").textContent);
const THEMES_SHOWN = 6;
const ROWS_SHOWN = 15;
let allThemes = false;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const figure = number => number.toLocaleString("en");
const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
const shape = emotion => make("i", { className: `shape ${emotion}`, title: emotion });
const firstOfEach = (items, key) => [...groupBy(items, key).values()].map(([first]) => first);
const largestFirst = groups => [...groups].sort((a, b) => b[1].length - a[1].length);

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) groups.get(key(item))?.push(item) ?? groups.set(key(item), [item]);
  return groups;
}

// A quote stands under the name of whoever said it, which need not be whoever felt it.
function quoteItem(turn) {
  const { conversation, quote } = turn;
  const cause = conversation.turns[quote.turn - 1];
  const words = quote.text.length > 140 ? `${[...quote.text].slice(0, 139).join("")}…` : quote.text;
  const source = make("small", {}, make("bdi", {}, cause.values[0]), " in ", make("bdi", {}, conversation.id));
  const href = `#${conversation.element.id}-${quote.turn}`;
  return make("li", {}, make("a", { href }, shape(turn.emotion), make("span", {}, make("q", { dir: "auto" }, words), " ", source)));
}

function themeItem([number, turns], most, quotesShown) {
  const bar = make("span", { className: "stack", style: `width:${(100 * turns.length) / most}%` });
  for (const [emotion, own] of largestFirst(groupBy(turns, turn => turn.emotion))) {
    bar.append(make("i", { className: emotion, style: `flex:${own.length}`, title: `${emotion}: ${own.length}` }));
  }
  const size = `${counted(turns.length, "turn")} in ${counted(new Set(turns.map(t => t.conversation)).size, "conversation")}`;
  const name = make("button", { className: "name", dir: "auto", onclick: () => narrow({ theme: number }) }, data.themes[number]);
  const typical = turns.toSorted((a, b) => a.quote.order - b.quote.order);
  const varied = firstOfEach(firstOfEach(typical, turn => turn.quote.text.toLowerCase()), turn => turn.conversation);
  const quotes = varied.slice(0, quotesShown).map(quoteItem);
  return make("li", {}, make("div", { className: "heading" }, name, make("small", {}, size)), bar, make("ul", {}, ...quotes));
}

function showThemes(felt, emotion) {
  const quoted = felt.filter(turn => turn.quote);
  const isRest = ([number]) => data.themes[number] === data.rest;
  const themes = largestFirst(groupBy(quoted, turn => turn.quote.theme)).sort((a, b) => isRest(a) - isRest(b));
  const most = Math.max(...themes.map(([, turns]) => turns.length));
  const shown = allThemes ? themes : themes.slice(0, THEMES_SHOWN);
  byId("question").textContent = `What causes ${emotion ? `the ${emotion}` : "these emotions"}?`;
  byId("coverage").textContent = `${figure(quoted.length)} of ${counted(felt.length, "turn")} with ${emotion || "an emotion"} have a stated reason.`;
  byId("themes").replaceChildren(...shown.map(theme => themeItem(theme, most, themes.length === 1 ? 20 : 2)));
  byId("all-themes").hidden = shown.length === themes.length;
  byId("all-themes").textContent = `Show all ${themes.length} themes`;
}

// Shading follows the count, on one scale for the whole table.
function showCounts(felt, field) {
  const emotions = data.emotions.filter(emotion => felt.some(turn => turn.emotion === emotion));
  const groups = largestFirst(groupBy(felt, turn => turn.values[field]));
  const tally = turns => emotions.map(emotion => turns.filter(turn => turn.emotion === emotion).length);
  const rows = groups.slice(0, ROWS_SHOWN).map(([value, turns]) => [value, tally(turns)]);
  const most = Math.max(...rows.flatMap(([, counts]) => counts));
  const row = (label, counts, filter) => {
    const cells = counts.map((count, i) => {
      const onclick = () => narrow({ ...filter, emotion: emotions[i] });
      const style = `--share:${filter?.[field] === undefined ? 0 : count / most}`;
      const content = count && filter ? make("button", { onclick, title: `Show these turns of ${emotions[i]}` }, figure(count)) : count ? figure(count) : "·";
      return make("td", { className: emotions[i], style }, content);
    });
    return make("tr", {}, make("th", { scope: "row", title: label }, make("bdi", {}, label)), ...cells);
  };
  const body = rows.map(([value, counts]) => row(value, counts, { [field]: value }));
  const rest = groups.slice(ROWS_SHOWN);
  if (rest.length) body.push(row(`${figure(rest.length)} more`, tally(rest.flatMap(([, turns]) => turns)), null));
  const headings = emotions.map(emotion => make("th", { scope: "col" }, make("span", { className: `chip ${emotion}` }, shape(emotion), emotion)));
  byId("counts").classList.toggle("crowded", emotions.length > 2);
  byId("counts").hidden = !felt.length;
  byId("counts").replaceChildren(
    make("thead", {}, make("tr", {}, make("td", {}), ...headings)),
    make("tbody", {}, ...body),
    make("tfoot", {}, row("All", tally(felt), {})),
  );
}

function showSummary(turns, emotion) {
  const felt = turns.filter(turn => turn.emotion);
  const possible = turns.filter(turn => turn.possible).length;
  if (data.themes.length) showThemes(felt, emotion);
  showCounts(felt, Number(byId("by").value));
  const hint = felt.length ? "Each number is a filter." : "No turn here has a likely emotion.";
  byId("uncounted").textContent = hint + (possible ? ` Left out: ${figure(possible)} only possible.` : "");
}
