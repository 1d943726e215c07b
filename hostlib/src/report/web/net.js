// The data, and what the sections share: the tick that is shown and the signal that is chosen.
// Signals are numbered by slot: inputs, then neurons, then lets.

const data = JSON.parse(byId("data").textContent);
const { facts, frames, signals } = data;
const firstLet = facts.inputs + facts.neurons;

/** A value that tells its followers when it is set. */
function observable(value) {
  const followers = [];
  return {
    get: () => value,
    set(next) {
      value = next;
      followers.forEach((follower) => follower(value));
    },
    follow(follower) {
      followers.push(follower);
      follower(value);
    },
  };
}

const shownFrame = observable(0);
const chosenSlot = observable(facts.inputs);
/** One of the graph's groups, to which the table is narrowed. */
const chosenGroup = observable(null);

/** Chooses a signal, and takes the reader to its equation. */
function reveal(slot) {
  chosenSlot.set(slot);
  byId("detail").scrollIntoView({ block: "nearest" });
  byId("detail").focus({ preventScroll: true });
}

/** A model's value, from the one in [0, 1] that its net holds. */
function inUserUnits(slot, level) {
  const [offset, scale] = signals.units?.[slot] ?? [0, 1];
  return offset + scale * level;
}

/** Calls `visit` with the slot and the text of each value in the frame that is not 0. */
function forEachValue(frame, visit) {
  for (let [slot, list] of [[0, frame.inputs], [facts.inputs, frame.neurons]]) {
    for (const item of list) {
      if (typeof item === "number") slot += item;
      else visit(slot++, item);
    }
  }
}

/** The texts of the values at the tick that is shown, by slot, with no entry for 0. */
const values = new Map();
shownFrame.follow((index) => {
  values.clear();
  forEachValue(frames[index], (slot, text) => values.set(slot, text));
});

/** A value's text is "p/q", or else a decimal near it, a space and its fraction bits. */
function numberOf(text = "0") {
  const [numerator, denominator = 1] = text.split("/");
  return parseFloat(numerator) / denominator;
}

/** `level` is from 0 to 1, and the others are in the user's units. */
function describeValue(slot, text = "0") {
  const level = numberOf(text);
  const number = inUserUnits(slot, level);
  if (signals.units) return { level, number, short: readable(number), full: String(number) };
  const [nearby, bits] = text.split(" ");
  if (!bits && text.length <= 9) return { level, number, short: text, full: text };
  const short = `≈ ${sevenDigits(number) || nearby}`;
  const full = bits ? `≈ ${nearby}, with ${counted(Number(bits), "fraction bit")}` : `${text} ${short}`;
  return { level, number, short, full };
}

/** Null for a let, and for an input that no tick has read yet. */
function valueOf(slot) {
  const isUnread = slot < facts.inputs && shownFrame.get() === 0;
  return slot >= firstLet || isUnread ? null : describeValue(slot, values.get(slot));
}

function tickName(frame) {
  const sequence = frames.at(-1).resets > 0 ? `sequence ${grouped(frame.resets + 1)}, ` : "";
  return `${sequence}tick ${grouped(frame.tick)}`;
}
