// A classifier of points in the plane, and its optimiser. In PyTorch's words, it computes:
//
//     x = stem(points)
//     for block in blocks:
//         x = shortcut * x + scale * block(relu(norm(x)))
//     logit = head(relu(norm(x)))
//
// With a shortcut of 0 and a scale of 1, this is the usual plain network.

import { Linear, Normalised } from "layers";
import { Random } from "random";

/** @import { Examples } from "data" */

/**
 * @typedef {object} Design
 * @property {number} depth
 * @property {number} width
 * @property {number} shortcut
 * @property {number} scale
 * @property {boolean} zero Whether each block's weights start at zero.
 * @property {string} norm
 * @property {number} seed
 */

/** What a block or the head has read. @typedef {{ norm?: Normalised, active: Float64Array }} Reading */

/** The largest number that PyTorch's usual type, float32, can hold. */
export const LARGEST = 3.4028235e38;

export class Network {
  /** @param {Design} design */
  constructor(design) {
    const { depth, width } = design;
    const random = new Random(design.seed);
    this.design = design;
    this.stem = new Linear(2, width).draw(1, random);
    this.head = new Linear(width, 1).draw(1, random);
    const gain = design.zero ? 0 : 2;
    this.blocks = Array.from({ length: depth }, () => new Linear(width, width).draw(gain, random));
    this.layers = [this.stem, ...this.blocks, this.head];
    /** The blocks that the stream passes by, counted from 0. @type {Set<number>} */
    this.deleted = new Set();
  }

  /** @param {Float64Array} stream @param {number} batchSize @returns {Reading} */
  read(stream, batchSize) {
    const { width, norm: kind } = this.design;
    const norm = kind === "none" ? undefined : new Normalised(stream, width, kind, batchSize);
    const active = (norm?.values ?? stream).slice();
    for (let place = 0; place < active.length; place++) {
      active[place] = 0.5 * (active[place] + Math.abs(active[place])); // ReLU, with no slow branch.
    }
    return { norm, active };
  }

  /**
   * Return the stream after one block, and what that block read.
   * @param {number} block @param {Float64Array} stream @param {number} batchSize
   * @returns {{ stream: Float64Array, reading?: Reading }}
   */
  throughBlock(block, stream, batchSize) {
    if (this.deleted.has(block)) return { stream };
    const reading = this.read(stream, batchSize);
    const branch = this.blocks[block].forward(reading.active);
    return { stream: this.join(stream, branch), reading };
  }

  /** The same sum serves both passes. @param {Float64Array} shortcut @param {Float64Array} branch */
  join(shortcut, branch) {
    const { shortcut: strength, scale } = this.design;
    const sum = new Float64Array(branch.length);
    for (let place = 0; place < sum.length; place++) {
      sum[place] = strength * shortcut[place] + scale * branch[place];
    }
    return sum;
  }

  /** Set every layer's `gradient`, and return the batch's logits and loss. @param {Examples} batch */
  backpropagate({ points, labels }) {
    let stream = /** @type {Float64Array} */ (this.stem.forward(points));
    const readings = [];
    for (let block = 0; block < this.blocks.length; block++) {
      const after = this.throughBlock(block, stream, labels.length);
      stream = after.stream;
      readings.push(after.reading);
    }
    const lastReading = this.read(stream, labels.length);
    const logits = this.head.forward(lastReading.active);

    for (const layer of this.layers) layer.gradient.fill(0);
    const atLogits = logits.map((logit, row) => (sigmoid(logit) - labels[row]) / labels.length);
    let atStream = backThrough(this.head, lastReading, atLogits);
    for (let block = this.blocks.length - 1; block >= 0; block--) {
      const reading = readings[block];
      if (!reading) continue;
      const layer = this.blocks[block];
      atStream = this.join(atStream, backThrough(layer, reading, atStream));
      for (let place = 0; place < layer.gradient.length; place++) {
        layer.gradient[place] *= this.design.scale;
      }
    }
    this.stem.backward(points, atStream);
    return { logits, loss: crossEntropy(logits, labels) };
  }
}

/** @param {Linear} layer @param {Reading} reading @param {Float64Array} atOutput */
function backThrough(layer, { norm, active }, atOutput) {
  const atActive = layer.backward(active, atOutput);
  for (let place = 0; place < active.length; place++) {
    atActive[place] *= Number(active[place] > 0);
  }
  return norm ? norm.backward(atActive) : atActive;
}

/** @param {number} logit */
export function sigmoid(logit) {
  return 1 / (1 + Math.exp(-logit));
}

/** The mean loss of the first logits, one for each label. @param {Float64Array} logits @param {Float64Array} labels */
export function crossEntropy(logits, labels) {
  let sum = 0;
  labels.forEach((label, row) => {
    const wrongness = label ? -logits[row] : logits[row];
    sum += Math.max(wrongness, 0) + Math.log1p(Math.exp(-Math.abs(wrongness)));
  });
  return sum / labels.length;
}

/** Adam, with PyTorch's default settings. As in PyTorch, a layer that is not used stays as it is. */
export class Adam {
  /** @param {Network} network @param {number} rate */
  constructor(network, rate) {
    this.network = network;
    this.rate = rate;
    this.states = network.layers.map(({ parameters }) => ({
      steps: 0,
      means: new Float64Array(parameters.length),
      squares: new Float64Array(parameters.length),
    }));
  }

  /** Whether the square of some gradient, which Adam has to store, is too large for float32. */
  wouldOverflow() {
    const limit = Math.sqrt(LARGEST);
    for (const { gradient } of this.network.layers) {
      for (let place = 0; place < gradient.length; place++) {
        if (!(Math.abs(gradient[place]) <= limit)) return true;
      }
    }
    return false;
  }

  step() {
    this.network.layers.forEach(({ parameters, gradient }, layer) => {
      if (this.network.deleted.has(layer - 1)) return; // Layer 0 is the stem.
      const state = this.states[layer];
      const { means, squares } = state;
      state.steps++;
      const stepSize = this.rate / (1 - 0.9 ** state.steps);
      const squaresWeight = 1 - 0.999 ** state.steps;
      for (let place = 0; place < parameters.length; place++) {
        const slope = gradient[place];
        means[place] = 0.9 * means[place] + 0.1 * slope;
        squares[place] = 0.999 * squares[place] + 0.001 * slope * slope;
        const typicalSize = Math.sqrt(squares[place] / squaresWeight) + 1e-8;
        parameters[place] -= (stepSize * means[place]) / typicalSize;
      }
    });
  }
}
