// A flat picture of points that have more than two coordinates.

import { Linear } from "layers";
import { Random } from "random";

const ITERATIONS = 8;

/**
 * Return the points' first two principal components, which are the two directions in which they
 * spread the most. The picture is scaled to a typical radius of 1, and is turned to match
 * `previous`, so that the eye can follow the points from one block to the next.
 * @param {Float64Array} stream @param {Float64Array} previous
 */
export function flatView(stream, previous) {
  const width = stream.length / (previous.length / 2);
  const centred = withoutMean(stream, width);
  const projection = new Linear(width, 2).draw(1, new Random(1));
  // Power iteration: the gradient of half the picture's squared size points to the widest spread.
  for (let iteration = 0; iteration < ITERATIONS; iteration++) {
    projection.gradient.fill(0);
    projection.backward(centred, projection.forward(centred));
    projection.parameters.set(projection.gradient);
    orthonormalise(projection);
  }
  const view = projection.forward(centred);
  divide(view, Math.sqrt(dot(view, view) / (view.length / 2)));
  return turnedToMatch(view, previous);
}

/** @param {Float64Array} stream @param {number} width */
function withoutMean(stream, width) {
  const rows = stream.length / width;
  const centred = stream.slice();
  for (let column = 0; column < width; column++) {
    let sum = 0;
    for (let row = 0; row < rows; row++) sum += stream[row * width + column];
    for (let row = 0; row < rows; row++) centred[row * width + column] -= sum / rows;
  }
  return centred;
}

/** Give the two outputs' weights the norm 1 and a right angle, and no bias. @param {Linear} projection */
function orthonormalise({ parameters, inputs }) {
  const first = parameters.subarray(0, inputs);
  const second = parameters.subarray(inputs + 1, -1);
  parameters[inputs] = parameters[parameters.length - 1] = 0;
  divide(first, Math.sqrt(dot(first, first)));
  // If the points lie on a line, one pass leaves only its own rounding error, along that line.
  for (let pass = 0; pass < 2; pass++) {
    const shared = dot(first, second);
    second.set(second.map((weight, place) => weight - shared * first[place]));
    divide(second, Math.sqrt(dot(second, second)));
  }
}

/** Rotate the view, or its mirror image if that fits better. @param {Float64Array} view @param {Float64Array} previous */
function turnedToMatch(view, previous) {
  const mirrored = view.map((value, place) => (place % 2 ? -value : value));
  const [direct, reflected] = [view, mirrored].map((points) => {
    let across = 0;
    for (let x = 0; x < points.length; x += 2) {
      across += points[x] * previous[x + 1] - points[x + 1] * previous[x];
    }
    const along = dot(points, previous);
    return { points, fit: Math.hypot(along, across), angle: Math.atan2(across, along) };
  });
  const { points, angle } = reflected.fit > direct.fit ? reflected : direct;
  const rotation = new Linear(2, 2);
  rotation.parameters.set([
    Math.cos(angle),
    -Math.sin(angle),
    0,
    Math.sin(angle),
    Math.cos(angle),
    0,
  ]);
  return rotation.forward(points);
}

/** @param {Float64Array} first @param {Float64Array} second */
function dot(first, second) {
  let sum = 0;
  for (let place = 0; place < first.length; place++) sum += first[place] * second[place];
  return sum;
}

/** Zeros stay zeros. @param {Float64Array} numbers @param {number} size */
function divide(numbers, size) {
  for (let place = 0; place < numbers.length; place++) numbers[place] /= size || 1;
}
