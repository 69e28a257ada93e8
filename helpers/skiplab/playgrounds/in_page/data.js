// The tasks: points in the plane, each in one of two classes.

/** @import { Random } from "random" */

/**
 * `points` holds the two coordinates of each point in turn. A label is 0 or 1.
 * @typedef {{ points: Float64Array, labels: Float64Array }} Examples
 */

export const POINTS = 256;
/** Every coordinate lies between −REACH and REACH. */
export const REACH = 2;

/** @type {Record<string, (label: number, random: Random) => number[]>} */
const SHAPES = {
  spirals(label, random) {
    const along = 0.1 + 0.9 * Math.sqrt(random.uniform());
    const angle = 3 * Math.PI * along + Math.PI * label;
    return fromPolar(1.8 * along + 0.03 * random.normal(), angle);
  },
  rings(label, random) {
    const ring = label + 2 * Math.floor(2 * random.uniform());
    const radius = 0.3 + 0.48 * ring + 0.04 * random.normal();
    return fromPolar(radius, 2 * Math.PI * random.uniform());
  },
  chessboard(label, random) {
    const row = Math.floor(4 * random.uniform());
    const column = 2 * Math.floor(2 * random.uniform()) + ((row + label) % 2);
    return [column, row].map((square) => square - REACH + 0.12 + 0.76 * random.uniform());
  },
  moons(label, random) {
    const [x, y] = fromPolar(1.1 + 0.08 * random.normal(), Math.PI * random.uniform());
    return label ? [x - 0.55, y - 0.3] : [x + 0.55, 0.3 - y];
  },
};

/** @param {number} radius @param {number} angle */
function fromPolar(radius, angle) {
  return [radius * Math.cos(angle), radius * Math.sin(angle)];
}

/** @param {string} shape @param {Random} random @returns {Examples} */
export function drawExamples(shape, random) {
  const labels = Array.from({ length: POINTS }, (_, point) => point % 2);
  const points = labels.flatMap((label) => SHAPES[shape](label, random));
  return { points: Float64Array.from(points), labels: Float64Array.from(labels) };
}

/** @param {Examples} examples @param {number} size @param {Random} random @returns {Examples} */
export function drawBatch(examples, size, random) {
  const batch = { points: new Float64Array(2 * size), labels: new Float64Array(size) };
  for (let row = 0; row < size; row++) {
    const chosen = Math.floor(POINTS * random.uniform());
    batch.points.set(examples.points.subarray(2 * chosen, 2 * chosen + 2), 2 * row);
    batch.labels[row] = examples.labels[chosen];
  }
  return batch;
}
