// Putting the latest measurements on the page.

import { drawChart } from "charts";
import { find, say } from "elements";
import { drawAnswers, drawJourney, wiped } from "planes";

/** @import { Experiment, Run } from "experiment" */
/** @import { Survey } from "survey" */
/** @typedef {{ run: Run, survey: Survey, views: Float64Array[] }} Measured */

/** A loss curve has this many points at most. Each is the mean of at least ten steps. */
const CURVE_POINTS = 200;
/** A smaller loss is drawn at this height, or a finished run would flatten the rest of the chart. */
const LEAST_LOSS = 0.0001;

/** @param {Experiment} experiment @param {Measured[]} measured @param {number} lastStep */
export function showMeasurements(experiment, measured, lastStep) {
  say("#steps", String(experiment.steps));
  for (const { run, survey } of measured) {
    const canvas = find(`#${run.name}-answers`, HTMLCanvasElement);
    if (run.hasOverflowed) wiped(canvas);
    else drawAnswers(canvas, survey.map, experiment.examples);
    const score = `${Math.round(100 * survey.wrong)}% wrong, loss ${rounded(survey.loss)}`;
    say(`#${run.name}-score`, run.hasOverflowed ? "overflowed" : score);
  }
  const overflows = experiment.runs.filter((run) => run.hasOverflowed).map(overflowMessage);
  say("#overflow", overflows.join(" "));

  const losses = experiment.runs.map(({ name, losses }) => ({ name, points: smoothed(losses) }));
  drawChart(find("#losses", SVGElement), losses, "step", lastStep);
  for (const quantity of /** @type {const} */ (["activations", "gradients"])) {
    const curves = measured.map(({ run, survey }) => ({
      name: run.name,
      points: survey[quantity].map((size, block) => [block, size]),
    }));
    drawChart(find(`#${quantity}`, SVGElement), curves, "block", experiment.settings.depth);
    const ends = curves.map(({ name, points }) => {
      return `${name}: from ${rounded(points[0][1])} to ${rounded(points[points.length - 1][1])}`;
    });
    say(`#${quantity}-ends`, ends.join("; "));
  }
}

/** @param {Experiment} experiment @param {Measured[]} measured @param {number} place */
export function showJourney(experiment, measured, place) {
  const block = Math.round(place);
  const words = block ? `after block ${block}` : "at the input";
  say("#place-value", words);
  find("#place", HTMLInputElement).ariaValueText = words;
  for (const { run, views } of measured) {
    const canvas = find(`#${run.name}-journey`, HTMLCanvasElement);
    if (run.hasOverflowed) wiped(canvas);
    else drawJourney(canvas, views, place, experiment.examples.labels);
  }
}

/** @param {Run} run */
function overflowMessage({ name, losses }) {
  const cure = name === "plain" ? "Lower the learning rate" : "Weaken the shortcut or the branch";
  return (
    `The ${name} network overflowed at step ${losses.length + 1}: its numbers grew too large for ` +
    `PyTorch's usual 32-bit floats, so it has stopped. ${cure}, or turn on a normalisation.`
  );
}

/** @param {number[]} losses */
function smoothed(losses) {
  const stride = Math.max(10, Math.ceil(losses.length / CURVE_POINTS));
  const points = [];
  for (let end = stride; end <= losses.length; end += stride) {
    const sum = losses.slice(end - stride, end).reduce((total, loss) => total + loss);
    points.push([end, Math.max(sum / stride, LEAST_LOSS)]);
  }
  return points;
}

/** @param {number} size */
function rounded(size) {
  const isOrdinary = size === 0 || (size >= 0.001 && size < 1000);
  return isOrdinary ? String(Number(size.toPrecision(2))) : size.toExponential(0);
}
