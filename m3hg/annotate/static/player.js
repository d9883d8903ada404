// Plays one turn. The server's cut has a margin on each side, which is played only on request.

import { say } from "./language.js";
import { button, fill, h, isOutage, request } from "./page.js";

const SETTLE_MS = 200; // so that the server cuts nothing for turns that are only passed through
const RETRY_MS = 2000;
const CUTS_KEPT = 12;
const WEBM = !h("video").canPlayType('video/mp4; codecs="avc1.64001E, mp4a.40.2"');

const cuts = new Map(); // address -> the promise of a local URL

// The times are in the address, so a corrected turn is fetched anew.
export function addressOf(turnPath, { start, end }) {
  const times = Object.entries({ start, end }).filter(([, seconds]) => seconds !== null);
  return `${turnPath}/media?${new URLSearchParams([["webm", WEBM], ...times])}`;
}

export function fetchCut(address) {
  const cut = cuts.get(address) ?? request(address, "GET", undefined, { seconds: 300, as: "blob" }).then(URL.createObjectURL);
  cuts.delete(address);
  cuts.set(address, cut);
  cut.catch(() => cuts.delete(address));
  if (cuts.size > CUTS_KEPT) {
    const [[oldest, url]] = cuts;
    cuts.delete(oldest);
    url.then(URL.revokeObjectURL, () => {});
  }
  return cut;
}

export class Player {
  address = null;
  clip = null;
  loading = null;
  plays = 0; // counts requests, so that a slow one cannot start after a later one
  onEnd = null;

  // `advice` follows the reason why a clip cannot be played.
  constructor(advice = "") {
    this.advice = advice;
    this.video = h("video", { playsInline: true, hidden: true, onclick: () => this.toggle() });
    this.button = button("choice.play", () => this.toggle(), "");
    this.around = button("choice", () => this.play({ around: true }), "", { title: say("playAroundHint") });
    this.slider = h("input", { type: "range", min: 0, max: 1, step: "any", value: 0, ariaLabel: say("position") });
    this.slider.oninput = () => (this.video.currentTime = this.start + this.slider.value * (this.end - this.start));
    this.slider.onpointerup = () => this.slider.blur();
    this.time = h("span.count");
    this.problem = h("p.problem");
    this.controls = h("div.controls", {}, this.button, this.slider, this.time, this.problem, this.around);

    // Time updates come four times a second, too seldom to stop on the word; frames are for that.
    const everyFrame = () => {
      this.update();
      if (!this.video.paused) requestAnimationFrame(everyFrame);
    };
    this.video.onplay = everyFrame;
    this.video.ontimeupdate = this.video.onpause = this.video.onended = () => this.update();
  }

  // Where the turn lies in its cut.
  get start() {
    return Math.min(this.clip.margin, this.clip.start ?? 0);
  }

  get end() {
    return Math.min(this.start + (this.clip.end ?? Infinity) - (this.clip.start ?? 0), this.video.duration || 0);
  }

  show(turn, clip, turnPath) {
    const address = clip && addressOf(turnPath, clip);
    if (address === this.address) return;
    this.stop();
    Object.assign(this, { turn, clip, address, loading: null });
    this.video.removeAttribute("src"); // never the last turn's picture under this turn's name
    this.video.load();
    this.video.hidden ||= !clip;
    this.controls.classList.toggle("idle", !clip);
    fill(this.problem);
    if (!clip) return;
    fill(this.around, say("playAround", clip.margin)).hidden = !clip.start && clip.end === null;
    this.update();
    this.loadAfter(SETTLE_MS);
  }

  loadAfter(milliseconds) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.clip && this.load(), milliseconds);
  }

  // Tell whether the cut is ready to play.
  load() {
    return (this.loading ??= this.open(this.address));
  }

  async open(address) {
    try {
      const url = await fetchCut(address);
      if (address !== this.address) return false;
      await new Promise((resolve, reject) => {
        const onerror = () => reject(new Error(say("unplayable")));
        Object.assign(this.video, { onloadedmetadata: resolve, onerror, src: url });
      });
      this.video.hidden = !this.video.videoWidth;
      this.video.currentTime = this.start;
      fill(this.problem);
      this.update();
      return true;
    } catch (error) {
      if (address !== this.address) return false;
      this.loading = null;
      fill(this.problem, error.message, error.status === 422 && ` ${this.advice}`);
      if (isOutage(error)) this.loadAfter(RETRY_MS);
      return false;
    }
  }

  // Play the turn, `around` it too, or with the `gap` after it. `onEnd` also follows a bad clip.
  async play({ around = false, gap = 0, resume = false, onEnd = null } = {}) {
    this.stop();
    const { plays } = this;
    const ready = this.clip && (await this.load());
    if (plays !== this.plays) return;
    if (!ready) return onEnd?.();
    const isWithin = this.video.currentTime >= this.start && this.video.currentTime < this.end - 0.05;
    if (!resume || !isWithin) this.video.currentTime = around ? 0 : this.start;
    Object.assign(this, { until: around ? Infinity : this.end + gap, onEnd });
    this.video.play().catch(() => {}); // the next turn interrupted it
  }

  stop() {
    this.plays += 1;
    this.onEnd = null;
    this.video.pause();
  }

  toggle() {
    if (this.video.paused) this.play({ resume: true });
    else this.stop();
  }

  update() {
    if (!this.clip) return;
    const { video, onEnd } = this;
    if (!video.seeking && ((!video.paused && video.currentTime >= this.until) || (video.ended && onEnd))) {
      this.stop();
      onEnd?.();
      return;
    }
    const position = video.readyState ? video.currentTime - this.start : 0;
    const text = `${video.paused ? "▶" : "❚❚"} ${say("turn", this.turn)}`;
    if (this.button.textContent !== text) this.button.textContent = text; // or a click on it is lost
    this.slider.value = position / (this.end - this.start) || 0;
    this.time.textContent = video.readyState ? say("seconds", ((this.clip.start ?? 0) + position).toFixed(1)) : say("loading");
  }
}
