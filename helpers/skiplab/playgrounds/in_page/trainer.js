// Training in short slices of time, so that the page answers the reader in between.

import { Experiment } from "experiment";
import { journey, survey } from "survey";

/** @import { Measured } from "display" */
/** @import { Settings } from "settings" */

/** Training stops by itself after this many steps, to spare a phone's battery. */
const STEPS_A_ROUND = 1000;
const STEPS_A_PICTURE = 20;
const MILLISECONDS_A_SLICE = 25;

export class Trainer {
  /** @param {Settings} settings @param {() => void} show Called whenever there is news. */
  constructor(settings, show) {
    this.experiment = new Experiment(settings);
    this.show = show;
    /** @type {Measured[]} */
    this.measured = [];
    this.lastStep = STEPS_A_ROUND;
    this.isTraining = false;
    this.timer = 0;
  }

  /** Measure the networks as they are now, and then train them or not. @param {boolean} isTraining */
  proceed(isTraining) {
    this.stop();
    this.isTraining = isTraining;
    if (isTraining && this.experiment.steps >= this.lastStep) this.lastStep += STEPS_A_ROUND;
    this.inSlices(this.work());
  }

  stop() {
    clearTimeout(this.timer);
  }

  /** @param {Generator<void, void>} work */
  inSlices(work) {
    const deadline = performance.now() + MILLISECONDS_A_SLICE;
    while (performance.now() < deadline) {
      if (work.next().done) return;
    }
    this.timer = setTimeout(() => this.inSlices(work));
  }

  /** @returns {Generator<void, void>} */
  *work() {
    const { experiment } = this;
    yield* this.measure();
    while (this.isTraining) {
      do {
        experiment.step();
        yield;
      } while (experiment.steps % STEPS_A_PICTURE);
      yield* this.measure();
    }
  }

  /** @returns {Generator<void, void>} */
  *measure() {
    const { runs, examples, steps } = this.experiment;
    const measured = [];
    for (const run of runs) {
      const surveyed = yield* survey(run.network, examples);
      measured.push({ run, survey: surveyed, views: yield* journey(surveyed, examples) });
    }
    this.measured = measured;
    if (steps >= this.lastStep || runs.every((run) => run.hasOverflowed)) this.isTraining = false;
    this.show();
  }
}
