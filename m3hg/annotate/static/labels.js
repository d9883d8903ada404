// The rules of a label. For the adjudicator they follow voting.py, so that the page needs no server.

export const BLANK = { emotion: null, causes: {}, answers: {}, decided: {} };
export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
export const hasCause = (label) => Object.keys(label.causes).length > 0;
export const canHaveCause = (label) => !["neutral", "skipped"].includes(label.emotion);
export const isAsked = (item, label) => label.emotion !== "skipped" && (!item.needs_cause || hasCause(label));
export const wordsItem = (cause) => `cause_words:${cause}`;
export const causeIn = (item) => item.match(/^cause_words:(\d+)$/)?.[1];
export const chosen = (label, item) => [label.answers[item.name] ?? []].flat();

export function without(object, name) {
  return Object.fromEntries(Object.entries(object).filter(([other]) => other !== String(name)));
}

// What a label says on one item, or undefined.
export function valueOf(label, item) {
  if (item === "emotion") return label.emotion ?? undefined;
  if (item === "causes") return label.causes;
  return (causeIn(item) ? label.causes[causeIn(item)] : label.answers[item]) ?? undefined;
}

export function withValue(label, item, value) {
  if (item === "emotion") return { ...label, emotion: value ?? null };
  if (item === "causes") return { ...label, causes: value ?? {} };
  const cause = causeIn(item);
  if (cause) return cause in label.causes ? { ...label, causes: { ...label.causes, [cause]: value ?? null } } : label;
  return { ...label, answers: value === undefined ? without(label.answers, item) : { ...label.answers, [item]: value } };
}

// An annotator answers everything. The adjudicator answers what is split, or builds on that.
export function mayAnswer({ open, split }, item, settings) {
  const isRating = settings.items.some(({ name, kind }) => name === item && kind === "rating");
  return !open || Object.hasOwn(open, item) || (isRating && split.length > 0);
}

// Drop what is not asked. The adjudicator's label is first the majority's, but for what they decided.
export function tidied(label, { majority }, settings) {
  if (majority) {
    const ratings = settings.items.filter(({ kind }) => kind === "rating").map(({ name }) => name);
    const own = [...Object.keys(label.decided), ...ratings];
    const { decided } = label;
    label = own.reduce((ruled, item) => withValue(ruled, item, valueOf(label, item)), { ...majority, decided });
  }
  const causes = canHaveCause(label) ? [] : ["causes", ...Object.keys(label.causes).map(wordsItem)];
  if (causes.length) label = withValue(label, "causes", {});
  for (const item of [...causes, ...settings.items.filter((i) => !isAsked(i, label)).map(({ name }) => name)]) {
    label = { ...withValue(label, item, undefined), decided: without(label.decided, item) };
  }
  return label;
}

// The items that a turn still needs.
export function missing({ label, split, open }, settings) {
  const asked = settings.items.filter((item) => isAsked(item, label));
  if (!split) {
    const required = asked.filter((item) => item.required).map(({ name }) => name);
    return ["emotion", ...required].filter((item) => valueOf(label, item) === undefined);
  }
  const items = ["emotion", ...asked.map(({ name }) => name)];
  if (canHaveCause(label) && !label.decided.causes) items.push("causes", ...Object.keys(label.causes).map(wordsItem));
  return split.filter((item) => items.includes(item) && label.decided[item] !== open[item]);
}
