// An axis has `marks`, the `text` of a mark, and the `share` of its length at which a value lies.

function linearScale(low, high, isWhole, mostMarks) {
  if (low === high) high = low + 1;
  const decade = 10 ** Math.floor(Math.log10((high - low) / mostMarks));
  const nice = [1, 2, 5, 10].map((factor) => factor * decade).find((step) => (high - low) / step <= mostMarks);
  const step = isWhole ? Math.max(1, nice) : nice;
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  const marks = Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step);
  return { marks, share: (value) => (value / step - first) / (last - first), text: isWhole ? grouped : rough };
}

/** Values below 1 are drawn at 1. */
function logScale(high, base, mostMarks) {
  const power = (value) => Math.log(Math.max(value, 1)) / Math.log(base);
  const top = power(high) * 1.03;
  const step = Math.ceil(top / (mostMarks + 1));
  const marks = Array.from({ length: Math.floor(top / step) + 1 }, (_, i) => base ** (i * step));
  const text = base === 2 ? grouped : (value) => value.toLocaleString("en-US", { notation: "compact" });
  return { marks, share: (value) => power(value) / top, text, isLog: true };
}

/** For positive numbers of any size. */
function decadeScale(numbers, mostMarks) {
  const [low, high] = [Math.min, Math.max].map((pick) => Math.log10(pick(...numbers)));
  const step = Math.ceil((high - low) / mostMarks);
  const marks = [];
  for (let power = Math.floor(high); power >= low; power -= step) marks.unshift(10 ** power);
  return { marks, share: (value) => (Math.log10(value) - low) / (high - low), text: rough, isLog: true };
}

/** Whether there are several, and each is about twice the one before or more. */
function doubles(numbers) {
  const distinct = [...new Set(numbers)].sort((a, b) => a - b);
  return distinct.length > 3 && distinct.slice(1, -1).every((number, i) => number >= 1.9 * distinct[i]);
}

/** A linear axis always has 0 on it. */
function scaleFor(numbers, mayBeLog, mostMarks) {
  const high = numbers.reduce((a, b) => Math.max(a, b), 0);
  const low = numbers.reduce((a, b) => Math.min(a, b), 0);
  if (mayBeLog && high <= 4096 && doubles(numbers)) return logScale(high, 2, mostMarks);
  if (mayBeLog && high > 100) return logScale(high, 10, mostMarks);
  return linearScale(low, high, numbers.every(Number.isInteger), mostMarks);
}
