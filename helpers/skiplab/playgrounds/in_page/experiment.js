// A plain and a residual network, which train on the same batches.

import { drawBatch, drawExamples } from "data";
import { Adam, LARGEST, Network } from "network";
import { Random } from "random";

/** @import { Examples } from "data" */
/** @import { Design } from "network" */
/** @import { Settings } from "settings" */

const BATCH_SIZE = 32;

export class Run {
  /** @param {"plain" | "residual"} name @param {Design} design @param {number} rate */
  constructor(name, design, rate) {
    this.name = name;
    this.network = new Network(design);
    this.optimiser = new Adam(this.network, rate);
    /** The loss on each batch so far. @type {number[]} */
    this.losses = [];
    this.hasOverflowed = false;
  }

  /** @param {Examples} batch */
  step(batch) {
    if (this.hasOverflowed) return;
    const { loss } = this.network.backpropagate(batch);
    this.hasOverflowed = !(loss <= LARGEST) || this.optimiser.wouldOverflow();
    if (this.hasOverflowed) return;
    this.optimiser.step();
    this.losses.push(loss);
  }
}

export class Experiment {
  /** @param {Settings} settings */
  constructor(settings) {
    // A small or zero branch would only cripple the plain network, so it keeps its He weights.
    const plain = { ...settings, shortcut: 0, scale: 1, zero: false };
    this.settings = settings;
    this.runs = [
      new Run("plain", plain, settings.rate),
      new Run("residual", settings, settings.rate),
    ];
    this.random = new Random(-settings.seed);
    this.examples = drawExamples(settings.data, this.random);
    this.steps = 0;
    /** @type {Set<number>} */
    this.deleted = new Set();
    for (const run of this.runs) run.network.deleted = this.deleted;
  }

  /** Train both networks on one new batch, and return that batch. */
  step() {
    const batch = drawBatch(this.examples, BATCH_SIZE, this.random);
    for (const run of this.runs) run.step(batch);
    this.steps++;
    return batch;
  }

  /** Delete a block from both networks, or put it back. @param {number} block */
  toggle(block) {
    if (!this.deleted.delete(block)) this.deleted.add(block);
  }
}
