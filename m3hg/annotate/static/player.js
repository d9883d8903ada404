// One player for the page. A turn cut from a recording plays, and seeks, only within its range.

import { button, h } from "./page.js";
import { say } from "./strings.js";

export class Player {
  clip = null;

  constructor() {
    this.video = h("video", { preload: "auto", playsInline: true, onclick: () => this.toggle() });
    this.button = button("plain", () => this.toggle(), "▶", { ariaLabel: say("play") });
    this.slider = h("input", { type: "range", min: 0, max: 1, step: "any", ariaLabel: say("position") });
    this.slider.oninput = () => this.seek(this.slider.value * this.length);
    this.slider.onpointerup = () => this.slider.blur();
    this.time = h("span.count");
    const controls = h("div.controls", {}, this.button, this.slider, this.time);
    this.element = h("div.player", {}, this.video, controls, h("p", {}, say("unplayable")));

    this.video.onerror = () => this.element.classList.add("broken");
    this.video.onloadedmetadata = () => {
      this.element.classList.toggle("sound", !this.video.videoWidth);
      this.seek(0);
    };
    // Time updates come four times a second, too seldom to stop on the word; frames are for that.
    const everyFrame = () => {
      this.update();
      if (!this.video.paused) requestAnimationFrame(everyFrame);
    };
    this.video.onplay = everyFrame;
    this.video.ontimeupdate = this.video.onpause = () => this.update();
  }

  get start() {
    return this.clip?.start ?? 0;
  }

  get length() {
    return Math.max(0, Math.min(this.clip?.end ?? Infinity, this.video.duration) - this.start) || 0;
  }

  get position() {
    return Math.min(Math.max(0, this.video.currentTime - this.start), this.length);
  }

  load(clip, address) {
    const previous = this.clip;
    if (clip && clip === previous) return;
    this.clip = clip;
    this.video.pause();
    this.element.hidden = !clip;
    if (clip && clip.file !== previous?.file) {
      this.element.classList.remove("broken");
      this.video.src = address;
    } else this.seek(0);
  }

  seek(seconds) {
    this.video.currentTime = this.start + seconds;
    this.update();
  }

  toggle() {
    if (!this.clip) return;
    if (!this.video.paused) return this.video.pause();
    if (this.position > this.length - 0.05) this.seek(0);
    this.video.play().catch(() => {}); // the next turn interrupted it, or `onerror` has told why
  }

  update() {
    if (this.video.currentTime >= (this.clip?.end ?? Infinity)) this.video.pause();
    this.button.textContent = this.video.paused ? "▶" : "❚❚";
    this.slider.value = this.position / this.length || 0;
    this.time.textContent = `${this.position.toFixed(1)} / ${this.length.toFixed(1)} s`;
  }
}
