// Agreement on the lead's page: a heat map of pairs, and the sources with the weakest first.

import { about } from "./home.js";
import { say, term } from "./language.js";
import { sendBack } from "./lead-actions.js";
import { button, fill, h, request } from "./page.js";

function tinted(selector, kappa) {
  const element = h(selector, {}, kappa?.text, kappa?.weak && selector !== "td" && ` ${say("weak")}`);
  element.style.background = kappa?.colour ?? "";
  return element;
}

function figures({ fleiss, names, cohen, sources, assisted }, lead) {
  const row = (cells, index) => h("tr", {}, h("th", {}, names[index]), cells.map((kappa) => tinted("td", kappa)));
  const source = ({ name, fleiss: kappa, pair }) => h(
    "div.entry",
    {},
    about(name, say("sourceKappa", kappa.turns, pair)),
    tinted("span.kappa", kappa),
    button("choice", () => sendBack(lead, name), say("sendBack")),
  );
  const head = h("tr", {}, h("td"), names.map((name) => h("th", {}, name)));
  return [
    h("p.empty", {}, say("fleiss", fleiss.text, fleiss.turns), assisted > 0 && ` ${say("inflated", assisted)}`),
    h("div.figures", {}, h("div.card.heat", {}, h("table", {}, head, cohen.map(row))), h("div.card.list", {}, sources.map(source))),
  ];
}

// The choice of item, and the place in which its figures appear.
export function agreementSection(lead) {
  const place = h("div");
  const options = lead.items.map((item) => h("option", { value: item }, term(item)));
  const chooser = h("select", { ariaLabel: say("item"), onchange: measure }, options);
  async function measure() {
    const item = chooser.value;
    const shown = await request(`agreement?item=${encodeURIComponent(item)}`, "GET", undefined, { seconds: 120 }).then(
      (measured) => figures(measured, lead),
      (error) => h("p.empty", {}, error.message),
    );
    if (item === chooser.value) fill(place, shown);
  }
  measure();
  return [chooser, place];
}
