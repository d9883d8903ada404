// One turn of the transcript. Its parts stay in place, so that nothing moves under a click.

import { canHaveCause } from "./labels.js";
import { say, term, terms } from "./language.js";
import { button, fill, h, key } from "./page.js";
import { listen } from "./pointer.js";
import { highlight, pieces } from "./words.js";

export const emotionBadge = ({ emotion }) => emotion && h(`span.badge.${emotion}`, {}, term(emotion));

function summary(work, turn) {
  const { label, suggestion, split } = work.at(turn);
  const [causes, missing] = [Object.keys(label.causes), work.missing(turn)];
  if (split && missing.length) return [h("span.badge.split", {}, say("split")), h("small", {}, terms(missing))];
  if (!label.emotion) {
    return suggestion && h("span.badge.model", {}, say("named", say("modelLabelled"), term(suggestion.emotion)));
  }
  const reasons = canHaveCause(label) && (causes.length ? `← ${causes.join(", ")}` : say("noCause"));
  const line = missing.length ? h("small.needs", {}, say("needs", terms(missing))) : h("small", {}, reasons);
  return [emotionBadge(label), line];
}

export class Row {
  constructor(editor, turn, play) {
    Object.assign(this, { editor, turn, speaker: h("b"), text: h("p.text", { dir: "auto" }) });
    this.summary = h("div.summary");
    this.hint = h("span.hint");
    this.cause = button("choice.cause", () => editor.toggleCause(turn), "", { tabIndex: -1 });
    this.element = h(
      "li",
      {},
      h("span.number", {}, turn),
      h("div.said", {}, this.speaker, this.text),
      this.summary,
      editor.work.at(turn).clip && button("plain", play, "▶", { ariaLabel: say("playTurn", turn), tabIndex: -1 }),
      this.cause,
      this.hint,
    );
    listen(this.element, this.text, turn, editor);
  }

  // The button says whose cause it would mark.
  name(current) {
    if (current !== this.named) this.cause.textContent = say("causeOf", (this.named = current));
  }

  draw() {
    const { editor, turn, element } = this;
    const { speaker, text, label, flag, assisted } = editor.work.at(turn);
    const aimed = turn === editor.aim && turn !== editor.turn;
    element.className = `${label.emotion ?? ""} ${aimed ? "aimed" : ""}`;
    element.ariaCurrent = turn === editor.turn;
    const model = Boolean(assisted && label.emotion) && h("span.tag", {}, say("assisted"));
    fill(this.speaker, speaker, flag && h("span.tag.flagged", {}, say(`flag.${flag.state}`)), model);
    if (this.text.textContent !== text) fill(this.text, pieces(text));
    highlight(this.text, editor.label.causes[turn]);
    fill(this.summary, summary(editor.work, turn));
    fill(this.hint, aimed && [key("C"), say("aimed", editor.turn)]);
    this.cause.ariaPressed = turn in editor.label.causes;
  }
}
