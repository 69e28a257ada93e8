// The measurements behind the pictures. Taking them changes no weight.

import { POINTS, REACH } from "data";
import { crossEntropy } from "network";
import { flatView } from "views";

/** @import { Examples } from "data" */
/** @import { Network } from "network" */

/**
 * @typedef {object} Survey
 * @property {number} loss The loss on all the points.
 * @property {number} wrong The share of the points that get the wrong class.
 * @property {Float64Array} map The logits on a grid over the plane, row by row from the top.
 * @property {number[]} activations The stream's size after the stem, and after each block.
 * @property {number[]} gradients The norm of the stem's gradient, and of each block's.
 * @property {Float64Array[]} streams The points after the stem, and after each block.
 */

export const GRID = 40;
const GRADIENT_POINTS = 64;

const TICKS = Array.from({ length: GRID }, (_, tick) => REACH * ((2 * tick + 1) / GRID - 1));
const GRID_POINTS = TICKS.flatMap((y) => TICKS.flatMap((x) => [x, -y]));

/**
 * It yields after each block, so that the page can answer a click in between.
 * @param {Network} network @param {Examples} examples @returns {Generator<void, Survey>}
 */
export function* survey(network, { points, labels }) {
  const ofExamples = (/** @type {Float64Array} */ all) =>
    all.slice(0, POINTS * network.design.width);
  const withGrid = Float64Array.from([...points, ...GRID_POINTS]);
  let stream = /** @type {Float64Array} */ (network.stem.forward(withGrid));
  const streams = [ofExamples(stream)];
  for (let block = 0; block < network.blocks.length; block++) {
    stream = network.throughBlock(block, stream, POINTS).stream;
    streams.push(ofExamples(stream));
    yield;
  }
  const logits = network.head.forward(network.read(stream, POINTS).active);
  const right = labels.filter((label, row) => (label ? logits[row] > 0 : logits[row] <= 0));

  network.backpropagate({
    points: points.subarray(0, 2 * GRADIENT_POINTS),
    labels: labels.subarray(0, GRADIENT_POINTS),
  });
  const gradients = [network.stem, ...network.blocks].map((layer) => norm(layer.gradient));
  yield;
  return {
    loss: crossEntropy(logits, labels),
    wrong: 1 - right.length / POINTS,
    map: logits.subarray(POINTS),
    activations: streams.map((each) => norm(each) / Math.sqrt(each.length)),
    gradients,
    streams,
  };
}

/**
 * Return a flat picture of the points at the input, and then after each block.
 * @param {Survey} surveyed @param {Examples} examples @returns {Generator<void, Float64Array[]>}
 */
export function* journey({ streams }, { points }) {
  const views = [flatView(points, points)];
  for (const stream of streams.slice(1)) {
    views.push(flatView(stream, views[views.length - 1]));
    yield;
  }
  return views;
}

/** @param {Float64Array} numbers */
function norm(numbers) {
  let sum = 0;
  for (let place = 0; place < numbers.length; place++) sum += numbers[place] * numbers[place];
  return Math.sqrt(sum);
}
