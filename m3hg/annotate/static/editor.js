// What each key and click does to the current turn.

import * as labels from "./labels.js";
import { say } from "./language.js";
import { warn } from "./page.js";
import { nudge, snap } from "./words.js";

const { BLANK, canHaveCause, chosen, hasCause, same, valueOf, without, withValue, wordsItem } = labels;

export class Editor {
  turn = 1; // the turn being labelled, which is also the one in the player
  aim = 1; // the turn that C marks as its cause
  choosingWords = false;
  watching = false; // the whole conversation is playing, so the current turn may change at any time
  setAside = new Map(); // what went when a cause was switched off, to bring back with it

  constructor(work, onMove) {
    Object.assign(this, { work, onMove });
  }

  get shown() {
    return this.work.at(this.turn);
  }

  get label() {
    return this.shown.label;
  }

  // Words that were set aside belong to one edition of the text.
  get kept() {
    const name = `${this.turn}/${this.work.edition}`;
    if (!this.setAside.has(name)) this.setAside.set(name, { causes: {}, words: {}, label: BLANK });
    return this.setAside.get(name);
  }

  goTo(turn, aim = turn, { watching = false, scroll = true } = {}) {
    const within = (number) => Math.min(Math.max(1, number), this.work.turns.length);
    Object.assign(this, { turn: within(turn), aim: within(aim), choosingWords: false, watching });
    this.onMove(scroll);
  }

  // The first turn after `after` that lacks something, going round; or else simply the next.
  goToUnlabelled(after = this.turn) {
    const open = this.work.numbers.filter((turn) => this.work.missing(turn).length);
    this.goTo(open.find((turn) => turn > after) ?? open[0] ?? after + 1);
  }

  mayAnswer(item) {
    return labels.mayAnswer(this.shown, item, this.work.settings);
  }

  // Answer items, given as [item, value] pairs. Undefined takes an answer back.
  set(...answers) {
    if (this.watching || !this.work.isEditable()) return;
    if (!answers.length || !answers.every(([item]) => this.mayAnswer(item))) return warn(say("settled", this.turn));
    const [before, { open }] = [this.label, this.shown];
    let label = before;
    const answer = ([item, value]) => {
      const decided = without(label.decided, item);
      if (open?.[item] && value !== undefined) decided[item] = open[item];
      label = { ...withValue(label, item, value), decided };
    };
    answers.forEach(answer);
    this.broughtBack(before, label).filter(([item]) => !answers.some(([given]) => given === item)).forEach(answer);
    label = labels.tidied(label, this.shown, this.work.settings);
    this.putAside(before, label);
    this.work.change(this.turn, label);
  }

  putAside(before, after) {
    Object.assign(this.kept.words, before.causes);
    if (hasCause(before) && !hasCause(after)) this.kept.label = before;
    if (canHaveCause(before) && !canHaveCause(after)) this.kept.causes = before.causes;
  }

  // Causes return with an emotion, and their type and cues return with a cause.
  broughtBack(before, after) {
    const { causes, label } = this.kept;
    const own = (item) => !this.shown.open || (Object.hasOwn(label.decided, item) && this.mayAnswer(item));
    const back = [];
    const revived = !canHaveCause(before) && canHaveCause(after) && hasCause({ causes }) && own("causes");
    if (revived) back.push(["causes", causes]);
    if (revived || (!hasCause(before) && hasCause(after))) {
      const items = this.work.settings.items.filter((item) => item.needs_cause && own(item.name));
      back.push(...items.map(({ name }) => [name, valueOf(label, name)]));
    }
    return back;
  }

  setEmotion(emotion) {
    this.set(["emotion", emotion]);
  }

  setCause(cause, span) {
    const words = wordsItem(cause);
    if (!this.work.isEditable()) return;
    if (!canHaveCause(this.label)) warn(say("hasNoCause", this.turn));
    else if (span && this.shown.open?.[words] && !this.label.decided.causes) this.set([words, span]);
    else this.set(["causes", { ...this.label.causes, [cause]: span }]);
  }

  toggleCause(cause) {
    if (!this.mayAnswer("causes")) return warn(say("settled", this.turn));
    if (!(cause in this.label.causes)) return this.setCause(cause, this.kept.words[cause] ?? null);
    const causes = without(this.label.causes, cause);
    // On a split, switching a cause on and off again is no decision. "No cause" has its own button.
    this.set(["causes", this.shown.split?.includes("causes") && !hasCause({ causes }) ? undefined : causes]);
  }

  // Unlike switching a cause off, this forgets its words.
  removeCause(cause) {
    this.toggleCause(cause);
    delete this.kept.words[cause];
  }

  answer(item, option) {
    const before = chosen(this.label, item);
    const picked = (c) => (c === option ? !before.includes(c) : item.kind === "many" && before.includes(c));
    const after = item.choices.filter(picked);
    this.set([item.name, item.kind === "many" && after.length ? after : after[0]]);
  }

  clear() {
    if (this.shown.open) return this.set(...Object.keys(this.shown.open).map((item) => [item, undefined]));
    if (!this.work.isEditable()) return;
    this.setAside.delete(`${this.turn}/${this.work.edition}`);
    this.work.change(this.turn, BLANK);
  }

  // The adjudicator takes from a vote only what is split.
  take(vote) {
    this.set(...this.shown.split.map((item) => [item, valueOf(vote, item)]));
  }

  // Accept the model's suggestion; or, as the adjudicator, take each distinct vote in turn.
  takeOffer() {
    const { suggestion, votes, split } = this.shown;
    if (suggestion) this.set(["emotion", suggestion.emotion], ["causes", suggestion.causes]);
    if (!votes) return;
    const offers = votes.map(([, vote]) => vote).filter((vote) => this.canTake(vote));
    const isTaken = (vote) => split.every((item) => same(valueOf(vote, item), valueOf(this.label, item)));
    const last = Object.keys(this.label.decided).length ? offers.findLastIndex(isTaken) : -1;
    if (offers.length) this.take(offers[(last + 1) % offers.length]);
  }

  canTake(vote) {
    const answers = (item) => valueOf(vote, item) !== undefined && (item === "emotion" || vote.emotion !== "skipped");
    return this.shown.split.some(answers);
  }

  chooseWords() {
    if (!this.work.settings.cause_words) return;
    this.setCause(this.aim, this.label.causes[this.aim] ?? snap(this.work.at(this.aim).text));
    this.choosingWords = Boolean(this.label.causes[this.aim]);
    this.onMove(true);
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
    const stop = () => this.goTo(this.turn);
    if (this.watching) return { escape: stop, enter: stop, " ": stop };
    const keys = {
      arrowup: () => this.goTo(this.turn - 1),
      arrowdown: () => this.goTo(this.turn + 1),
      arrowleft: () => this.goTo(this.turn, this.aim - 1),
      arrowright: () => this.goTo(this.turn, this.aim + 1),
      escape: stop,
      enter: () => this.goToUnlabelled(),
      backspace: () => this.clear(),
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
      keys.backspace = () => {
        this.setCause(this.aim, null);
        this.goTo(this.turn, this.aim);
      };
      keys.enter = keys.escape = keys.w = () => this.goTo(this.turn, this.aim);
    }
    return keys;
  }
}
