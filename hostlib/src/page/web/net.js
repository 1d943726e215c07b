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
const chosenSlot = observable(facts.inputs + (facts.outputs[0] ?? 0));
/** One of the graph's groups, to which the table is narrowed. */
const chosenGroup = observable(null);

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

/** A value's text is "p/q", or else a decimal near it and how many fraction bits it has. */
function parseValue(text = "0") {
  const [first, bits] = text.split(" ");
  if (bits) return { number: Number(first), short: `≈ ${first}`, full: `≈ ${first}, with ${grouped(Number(bits))} fraction bits` };
  const [numerator, denominator = 1] = text.split("/").map(Number);
  const number = numerator / denominator;
  if (denominator <= 1024) return { number, short: text, full: text };
  const short = `≈ ${Number(number.toPrecision(7))}`;
  return { number, short, full: `${text} ${short}` };
}

/** Null for a let, and for an input that no tick has read yet. */
function valueOf(slot) {
  const isUnread = slot < facts.inputs && shownFrame.get() === 0;
  return slot >= firstLet || isUnread ? null : parseValue(values.get(slot));
}

function tickName(frame) {
  const sequence = frames.at(-1).resets > 0 ? `sequence ${grouped(frame.resets + 1)}, ` : "";
  return `${sequence}tick ${grouped(frame.tick)}`;
}
