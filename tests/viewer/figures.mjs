// Reads figures back from the text that shows them.
import assert from "node:assert/strict";

const sizes = { ns: 1, µs: 1e3, ms: 1e6, s: 1e9, min: 60e9, B: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 };

/** The first figure of a text, and half of its last digit. */
export function parse(text) {
  const [, digits, fraction = "", unit] = text
    .replace(/^No /, "0 ")
    .match(/([\d,]+)(?:\.(\d+))?(?: (ns|µs|ms|s|min|[KMG]iB|B)(?![a-z]))?/);
  const size = sizes[unit] ?? 1;
  const value = size * Number(`${digits.replaceAll(",", "")}.${fraction}`);
  return { value, slack: 0.501 * size * 10 ** -fraction.length };
}

export function reads(text, expected, what, rounding = 0) {
  const { value, slack } = parse(text);
  assert.ok(Math.abs(value - expected) <= slack + rounding, `${what}: ${text} is not ${expected}`);
}
