// A conversation's labels in this tab: changing and undoing them, and catching up with the server.

import { missing, same } from "./labels.js";
import { say } from "./language.js";
import { Outbox } from "./outbox.js";
import { isOutage, request, warn } from "./page.js";

export class Work {
  redos = [];
  undos = [];
  refusals = 0;
  gone = null; // why this conversation can no longer be worked on

  // `onChange` is given the turns to draw again.
  constructor(path, view, onChange) {
    Object.assign(this, view, { path, onChange });
    this.outbox = new Outbox(path, view.owner, this);
    for (const turn of this.outbox.letters.keys()) this.at(turn).label = this.outbox.newest(turn);
    this.outbox.send();
    addEventListener("beforeunload", (event) => this.unsaved && !this.gone && event.preventDefault());
    addEventListener("focus", () => this.refresh());
    addEventListener("pageshow", (event) => event.persisted && this.refresh());
  }

  get numbers() {
    return this.turns.map((_, index) => index + 1);
  }

  get unsaved() {
    return this.outbox.letters.size > 0;
  }

  get readOnly() {
    return this.finished || Boolean(this.gone);
  }

  at(turn) {
    return this.turns[turn - 1];
  }

  missing(turn) {
    return this.finished ? [] : missing(this.at(turn), this.settings);
  }

  // Whether changes are taken now. If not, say why.
  isEditable() {
    if (this.gone) this.warnOfSaving();
    else if (this.finished) warn(say("readOnly"));
    return !this.readOnly;
  }

  change(turn, label) {
    if (same(label, this.at(turn).label)) return;
    this.undos.push([turn, this.at(turn).label]);
    this.redos = [];
    this.put(turn, label);
  }

  // Undo or redo: take a step from one list, record its inverse on the other, and give its turn.
  replay(from, to) {
    if (!from.length || !this.isEditable()) return undefined;
    const [turn, label] = from.pop();
    to.push([turn, this.at(turn).label]);
    this.put(turn, label);
    return turn;
  }

  put(turn, label) {
    const shown = this.at(turn);
    Object.assign(shown, { label, assisted: shown.seen });
    this.outbox.add(turn, shown.revision, { label, edition: this.edition });
    warn("");
    warn("", turn);
    this.onChange([turn]);
  }

  async delivered(turn, { revision, edition }) {
    this.at(turn).revision = revision;
    this.warnOfSaving();
    if (edition !== this.edition && !this.unsaved) await this.refresh();
  }

  delayed() {
    if (this.outbox.stopped) this.gone = this.outbox.failure;
    this.warnOfSaving();
  }

  async refused(turn, label, error) {
    this.at(turn).revision = -1; // so that the server's version replaces it
    await this.refresh();
    if (this.at(turn).revision >= 0 && same(label, this.at(turn).label)) return; // another tab sent it
    this.refusals += 1;
    warn(say("refused", turn, error.message), turn);
  }

  warnOfSaving() {
    const { gone, outbox: { failure } } = this;
    if (gone) warn(this.unsaved ? say("kept", gone.message) : gone.message, "saving");
    else warn(failure && say("retrying", failure.message), "saving");
    this.onChange(gone ? [] : null);
  }

  // Catch up with other tabs and with the lead.
  async refresh() {
    const latest = await request(this.path).catch((error) => error);
    if (latest instanceof Error && isOutage(latest)) return;
    this.gone = latest instanceof Error ? latest : null;
    if (!this.gone) {
      this.outbox.send();
      this.take(latest);
    }
    this.warnOfSaving();
  }

  take({ turns, edition, ...about }) {
    // Unsent labels point into the text as it is shown, so a new text waits until they have left.
    if (edition < this.edition || (edition > this.edition && this.unsaved)) return;
    const changed = this.numbers.filter((turn) => {
      const [old, fresh] = [this.at(turn), turns[turn - 1]];
      const replaced = fresh.revision > old.revision || edition > this.edition || !same(fresh.open, old.open);
      if (this.outbox.letters.has(turn) || !replaced) {
        Object.assign(fresh, { label: old.label, revision: old.revision, assisted: old.assisted });
      } else {
        this.undos = this.undos.filter(([other]) => other !== turn);
        this.redos = this.redos.filter(([other]) => other !== turn);
      }
      return !same(fresh, old);
    });
    Object.assign(this, about, { turns, edition });
    this.onChange(changed);
  }

  // Hand the conversation in once every change has been accepted. Give the server's answer, if so.
  async finish() {
    const { refusals } = this;
    if (!this.outbox.failure) await this.outbox.sending;
    if (this.unsaved || this.refusals > refusals) return this.warnOfSaving();
    return request(`${this.path}/finished`, "PUT", { note: this.note });
  }

  async reopen() {
    await request(`${this.path}/finished`, "DELETE");
    this.finished = false;
    warn("");
    this.onChange(this.numbers);
  }
}
