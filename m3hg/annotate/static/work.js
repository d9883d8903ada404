// A conversation's labels in this tab: changing, undoing and saving them.

import { request, warn } from "./page.js";
import { say } from "./strings.js";

const RETRY_MS = 1500;
export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

export class Work {
  unsaved = new Map(); // turn -> the labels still to send, oldest first
  redos = [];
  undos = [];
  failing = false;
  refused = null; // a turn whose change was refused: the alert stays until it is changed again
  sending = null;

  // `onChange` is given the turn whose label changed, if any.
  constructor(path, { id, note, finished, turns, settings }, onChange) {
    Object.assign(this, { path, id, note, finished, turns, settings, onChange });
    addEventListener("beforeunload", (event) => this.unsaved.size && event.preventDefault());
    addEventListener("focus", () => this.refresh());
  }

  at(turn) {
    return this.turns[turn - 1];
  }

  // The adjudicator starts from the majority's partial label, which is not yet a decision.
  isLabelled(turn) {
    const { label, revision, locked } = this.at(turn);
    return Boolean(locked || (label.emotion && (revision || this.unsaved.has(turn))));
  }

  change(turn, label) {
    const { label: before, locked } = this.at(turn);
    if (locked || (same(label, before) && (this.isLabelled(turn) || !label.emotion))) return;
    this.undos.push([turn, before]);
    this.redos = [];
    this.put(turn, label);
  }

  // Undo or redo: take a step from one list, record its inverse on the other, and give its turn.
  replay(from, to) {
    if (!from.length) return undefined;
    const [turn, label] = from.pop();
    to.push([turn, this.at(turn).label]);
    this.put(turn, label);
    return turn;
  }

  put(turn, label) {
    // The oldest may have arrived without our knowing, so it is sent again before the newest.
    this.unsaved.set(turn, [...(this.unsaved.get(turn) ?? []).slice(0, 1), label]);
    this.at(turn).label = label;
    this.finished = false;
    if (turn === this.refused) this.refused = null;
    if (!this.failing && !this.refused) warn("");
    this.sending ??= this.sendAll();
    this.onChange(turn);
  }

  async sendAll() {
    while (this.unsaved.size) {
      const [[turn, [label]]] = this.unsaved;
      try {
        const body = { label, revision: this.at(turn).revision };
        this.at(turn).revision = (await request(`${this.path}/turns/${turn}`, "PUT", body)).revision;
        this.unsaved.get(turn).shift();
        if (!this.unsaved.get(turn).length) this.unsaved.delete(turn);
        if (this.failing) warn("");
        this.failing = false;
      } catch (error) {
        this.failing = ![409, 422].includes(error.status);
        if (this.failing) {
          warn(say("retrying", error.message));
          this.onChange();
          await new Promise((resume) => setTimeout(resume, RETRY_MS));
        } else {
          warn(say("refused", turn, error.status === 409 ? say("conflict") : error.message));
          this.refused = turn;
          this.unsaved.delete(turn);
          await this.refresh(turn);
        }
      }
      this.onChange();
    }
    this.sending = null;
  }

  // Catch up with other tabs, and put a `refused` turn back as it is saved.
  async refresh(refused) {
    const latest = await request(this.path).catch(() => null);
    latest?.turns.forEach((fresh, index) => {
      const turn = index + 1;
      const stale = fresh.revision > this.at(turn).revision || turn === refused;
      if (!stale || this.unsaved.has(turn)) return;
      this.turns[index] = fresh;
      this.finished = latest.finished;
      this.undos = this.undos.filter(([changed]) => changed !== turn);
      this.redos = this.redos.filter(([changed]) => changed !== turn);
      this.onChange(turn);
    });
  }

  // Wait for the changes on their way, and tell whether all of them were accepted.
  async allSaved() {
    this.refused = null;
    await this.sending;
    return this.refused === null;
  }
}
