// Labels on their way to the server. The browser's storage has a copy, so a reload loses none.

import { isOutage, pause, request } from "./page.js";

const RETRY_MS = 1500;

export class Outbox {
  letters = new Map(); // turn -> the revision to replace, and {label, edition}s, oldest first
  failure = null; // why the last attempt did not arrive
  sending = null;

  // `listener` hears of each turn that is `delivered` or `refused`, and of each `delayed` attempt.
  constructor(path, owner, listener) {
    Object.assign(this, { path, listener, prefix: `m3hg/${owner}/${path}/` });
    for (const [name, letter] of Object.entries(localStorage)) {
      if (name.startsWith(this.prefix)) this.letters.set(Number(name.slice(this.prefix.length)), JSON.parse(letter));
    }
  }

  // The link was replaced or the work was taken away, so trying again cannot help.
  get stopped() {
    return Boolean(this.failure) && !isOutage(this.failure);
  }

  newest(turn) {
    return this.letters.get(turn)?.versions.at(-1).label;
  }

  add(turn, revision, version) {
    const letter = this.letters.get(turn) ?? { revision, versions: [] };
    // The oldest may have arrived without our knowing, so it is sent again before the newest.
    letter.versions = [...letter.versions.slice(0, 1), version];
    this.keep(turn, letter);
    this.send();
  }

  keep(turn, letter) {
    if (letter.versions.length) {
      this.letters.set(turn, letter);
      localStorage.setItem(this.prefix + turn, JSON.stringify(letter));
    } else {
      this.letters.delete(turn);
      localStorage.removeItem(this.prefix + turn);
    }
  }

  send() {
    if (this.stopped) this.failure = null;
    if (this.letters.size) this.sending ??= this.sendAll();
  }

  async sendAll() {
    while (this.letters.size && !this.stopped) {
      const [[turn, letter]] = this.letters;
      try {
        const body = { revision: letter.revision, ...letter.versions[0] };
        const receipt = await request(`${this.path}/turns/${turn}`, "PUT", body);
        this.failure = null;
        this.keep(turn, { revision: receipt.revision, versions: letter.versions.slice(1) });
        await this.listener.delivered(turn, receipt);
      } catch (error) {
        this.failure = [409, 413, 422].includes(error.status) ? null : error;
        if (this.failure) {
          this.listener.delayed();
          if (!this.stopped) await pause(RETRY_MS);
        } else {
          this.keep(turn, { versions: [] });
          await this.listener.refused(turn, letter.versions.at(-1).label, error);
        }
      }
    }
    this.sending = null;
  }
}
