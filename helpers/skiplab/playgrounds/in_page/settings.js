// The playground's settings, and how the page's address holds them.

/** @import { Design } from "network" */
/** @typedef {Design & { rate: number, data: string }} Settings */

/** @type {Settings} */
export const DEFAULTS = {
  depth: 32,
  width: 16,
  shortcut: 1,
  scale: 1,
  zero: false,
  norm: "batch",
  rate: 0.003,
  data: "spirals",
  seed: 1,
};

/** @param {number} least @param {number} most */
function numberBetween(least, most, isWhole = false) {
  return (/** @type {string} */ text) => {
    const number = text ? Number(text) : NaN;
    const isAllowed = number >= least && number <= most && (!isWhole || Number.isInteger(number));
    return isAllowed ? number : undefined;
  };
}

/** @param {(string | boolean)[]} values */
function oneOf(...values) {
  return (/** @type {string} */ text) => values.find((value) => String(value) === text);
}

/** Each reads one setting, and returns undefined for a value that is not allowed. */
const READERS = new Map(
  Object.entries({
    depth: numberBetween(1, 100, true),
    width: numberBetween(2, 32, true),
    shortcut: numberBetween(0, 2),
    scale: numberBetween(0, 2),
    zero: oneOf(true, false),
    norm: oneOf("none", "batch", "layer"),
    rate: numberBetween(0.00001, 1),
    data: oneOf("spirals", "rings", "chessboard", "moons"),
    seed: numberBetween(1, 1_000_000, true),
  }),
);

/**
 * Read the part of an address after its `#`. A setting that is missing or makes no sense gets its
 * default, and `ignored` lists the names of those that made no sense.
 * @param {string} fragment
 */
export function settingsIn(fragment) {
  const settings = { ...DEFAULTS };
  const ignored = [];
  for (const [name, text] of new URLSearchParams(fragment.replace(/^#/, "").toLowerCase())) {
    const value = READERS.get(name)?.(text.trim());
    if (value === undefined) ignored.push(name);
    else Object.assign(settings, { [name]: value });
  }
  return { settings, ignored };
}

/** It names every setting, so that a shared address outlives a change of the defaults. @param {Settings} settings */
export function fragmentOf(settings) {
  const pairs = Object.entries(settings).map(([name, value]) => `${name}=${value}`);
  return `#${pairs.join("&")}`;
}
