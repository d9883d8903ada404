// What each key and click does to the current turn.

import { warn } from "./page.js";
import { isAsked } from "./panel.js";
import { say } from "./strings.js";
import { nudge, snap } from "./words.js";
import { same } from "./work.js";

function without(object, name) {
  return Object.fromEntries(Object.entries(object).filter(([other]) => other !== String(name)));
}

export class Editor {
  turn = 1; // the turn being labelled
  aim = 1; // the turn that C marks as its cause
  choosingWords = false;

  constructor(work, onMove) {
    Object.assign(this, { work, onMove });
  }

  get label() {
    return this.work.at(this.turn).label;
  }

  goTo(turn, aim = turn) {
    const within = (number) => Math.min(Math.max(1, number), this.work.turns.length);
    Object.assign(this, { turn: within(turn), aim: within(aim), choosingWords: false });
    this.onMove();
  }

  // The first turn after `after` that lacks a label, going round; or else simply the next.
  goToUnlabelled(after = this.turn) {
    const open = this.work.turns.map((_, index) => index + 1).filter((t) => !this.work.isLabelled(t));
    this.goTo(open.find((turn) => turn > after) ?? open[0] ?? after + 1);
  }

  set(changes) {
    const label = { ...this.label, ...changes };
    if (label.emotion === "neutral") label.causes = {};
    for (const item of this.work.settings.items) {
      if (!isAsked(item, label)) label.answers = without(label.answers, item.name);
    }
    this.work.change(this.turn, label);
  }

  setEmotion(emotion) {
    this.set({ emotion });
  }

  setCause(cause, span) {
    if (this.label.emotion === "neutral") warn(say("neutralHasNoCause"));
    else this.set({ causes: { ...this.label.causes, [cause]: span } });
  }

  toggleCause(cause) {
    if (cause in this.label.causes) this.set({ causes: without(this.label.causes, cause) });
    else this.setCause(cause, null);
  }

  answer(item, option) {
    const before = [this.label.answers[item.name] ?? []].flat();
    const picked = (c) => (c === option ? !before.includes(c) : item.kind === "many" && before.includes(c));
    const after = item.choices.filter(picked);
    const answers = without(this.label.answers, item.name);
    if (after.length) answers[item.name] = item.kind === "many" ? after : after[0];
    this.set({ answers });
  }

  // Accept the model's suggestion; or, as the adjudicator, take each distinct vote in turn.
  takeOffer() {
    const { suggestion, votes } = this.work.at(this.turn);
    if (suggestion) this.set({ emotion: suggestion.emotion, causes: suggestion.causes });
    if (!votes) return;
    const labels = votes.map(([, label]) => label);
    this.set(labels[(labels.findLastIndex((label) => same(label, this.label)) + 1) % labels.length]);
  }

  chooseWords() {
    if (!this.work.settings.cause_words) return;
    this.setCause(this.aim, this.label.causes[this.aim] ?? snap(this.work.at(this.aim).text));
    this.choosingWords = Boolean(this.label.causes[this.aim]);
    this.onMove();
  }

  moveWords(edge, step) {
    const span = this.label.causes[this.aim];
    if (span) this.setCause(this.aim, nudge(this.work.at(this.aim).text, span, edge, step));
  }

  undo() {
    this.goTo(this.work.replay(this.work.undos, this.work.redos) ?? this.turn);
  }

  redo() {
    this.goTo(this.work.replay(this.work.redos, this.work.undos) ?? this.turn);
  }

  // The action of each key, by its name in lower case.
  keys(shift) {
    const { emotions, emotion_keys, items } = this.work.settings;
    const keys = {
      arrowup: () => this.goTo(this.turn - 1),
      arrowdown: () => this.goTo(this.turn + 1),
      arrowleft: () => this.goTo(this.turn, this.aim - 1),
      arrowright: () => this.goTo(this.turn, this.aim + 1),
      enter: () => this.goToUnlabelled(),
      backspace: () => this.set({ emotion: null, causes: {}, answers: {} }),
      c: () => this.toggleCause(this.aim),
      w: () => this.chooseWords(),
      m: () => this.takeOffer(),
      z: () => (shift ? this.redo() : this.undo()),
      y: () => this.redo(),
    };
    for (const emotion of emotions) keys[emotion_keys[emotion]] = () => this.setEmotion(emotion);
    for (const item of items) {
      [...item.keys].forEach((key, index) => (keys[key] = () => this.answer(item, item.choices[index])));
    }
    if (this.choosingWords) {
      keys.arrowleft = () => this.moveWords(shift ? 0 : 1, -1);
      keys.arrowright = () => this.moveWords(shift ? 0 : 1, 1);
      keys.enter = keys.escape = keys.w = () => this.goTo(this.turn, this.aim);
    }
    return keys;
  }
}
