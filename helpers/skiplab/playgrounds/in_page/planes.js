// The pictures of the plane: a network's answers, and the points on their way through it.

import { REACH } from "data";
import { sigmoid } from "network";
import { GRID } from "survey";

/** @import { Examples } from "data" */

/** The classes also differ in shape. Orange and blue are kept for plain and residual. */
const CLASS_COLOURS = [
  [0, 158, 115],
  [190, 80, 170],
];

/** @param {HTMLCanvasElement} canvas */
export function wiped(canvas) {
  canvas.width = canvas.height = Math.max(1, Math.round(canvas.clientWidth * devicePixelRatio));
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
}

/** @param {HTMLCanvasElement} canvas @param {Float64Array} map @param {Examples} examples */
export function drawAnswers(canvas, map, { points, labels }) {
  const pixels = new ImageData(GRID, GRID);
  map.forEach((logit, square) => {
    const sureness = Math.abs(2 * sigmoid(logit) - 1);
    pixels.data.set([...CLASS_COLOURS[Number(logit > 0)], 25 + 85 * sureness], 4 * square);
  });
  const small = new OffscreenCanvas(GRID, GRID);
  small.getContext("2d")?.putImageData(pixels, 0, 0);
  const pen = wiped(canvas);
  pen.drawImage(small, 0, 0, canvas.width, canvas.height);
  drawPoints(pen, points, labels, REACH);
}

/**
 * `place` counts the blocks that the points have passed. Between two blocks, they are on their way.
 * @param {HTMLCanvasElement} canvas @param {Float64Array[]} views @param {number} place
 * @param {Float64Array} labels
 */
export function drawJourney(canvas, views, place, labels) {
  const from = views[Math.floor(place)];
  const to = views[Math.ceil(place)];
  const points = from.map((start, index) => start + (place % 1) * (to[index] - start));
  const farthest = Math.max(1, ...points.map(Math.abs));
  drawPoints(wiped(canvas), points, labels, 1.1 * farthest);
}

/**
 * @param {CanvasRenderingContext2D} pen @param {Float64Array} points @param {Float64Array} labels
 * @param {number} reach
 */
function drawPoints(pen, points, labels, reach) {
  const half = pen.canvas.width / 2;
  const radius = Math.max(half / 50, 2 * devicePixelRatio);
  labels.forEach((label, point) => {
    const x = half * (1 + points[2 * point] / reach);
    const y = half * (1 - points[2 * point + 1] / reach);
    pen.fillStyle = pen.strokeStyle = `rgb(${CLASS_COLOURS[label].join(" ")})`;
    pen.lineWidth = 0.6 * radius;
    pen.beginPath();
    if (label) {
      pen.moveTo(x - radius, y - radius);
      pen.lineTo(x + radius, y + radius);
      pen.moveTo(x - radius, y + radius);
      pen.lineTo(x + radius, y - radius);
      pen.stroke();
    } else {
      pen.arc(x, y, radius, 0, 2 * Math.PI);
      pen.fill();
    }
  });
}
