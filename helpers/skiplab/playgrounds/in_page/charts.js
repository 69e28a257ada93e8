// A chart of one curve for each network, with a logarithmic vertical axis.

/** `name` is the curve's CSS class, and a point is [x, y]. @typedef {{ name: string, points: number[][] }} Curve */

const MARGIN = { left: 52, right: 16, top: 10, bottom: 38 };
const MOST_LINES = 5;

/**
 * A point whose y is zero or not finite has no place on this axis, and leaves a gap.
 * @param {Element} svg @param {Curve[]} curves @param {string} xLabel @param {number} xMost
 */
export function drawChart(svg, curves, xLabel, xMost) {
  const { clientWidth: width, clientHeight: height } = svg;
  const right = width - MARGIN.right;
  const bottom = height - MARGIN.bottom;
  const powers = powersOfTen(curves.flatMap((curve) => curve.points.map(([, y]) => y)));
  const lowest = powers[0];
  const span = powers[powers.length - 1] - lowest;
  const across = (/** @type {number} */ x) => MARGIN.left + (x / xMost) * (right - MARGIN.left);
  const down = (/** @type {number} */ power) =>
    bottom - ((power - lowest) / span) * (bottom - MARGIN.top);

  const shapes = [];
  for (const power of powers) {
    const y = down(power);
    shapes.push(`<path class="grid" d="M${MARGIN.left} ${y}H${right}"/>`);
    shapes.push(
      `<text x="${MARGIN.left - 6}" y="${y + 4}" text-anchor="end">${label(power)}</text>`,
    );
  }
  for (const x of new Set([0, Math.round(xMost / 2), xMost])) {
    shapes.push(`<text x="${across(x)}" y="${bottom + 17}" text-anchor="middle">${x}</text>`);
  }
  shapes.push(
    `<text x="${across(xMost / 2)}" y="${height - 4}" text-anchor="middle">${xLabel}</text>`,
  );
  for (const { name, points } of curves) {
    const moves = points.map(([x, y], index) => {
      if (!canBeDrawn(y)) return "";
      const place = `${across(x).toFixed(1)} ${down(Math.log10(y)).toFixed(1)}`;
      return canBeDrawn(points[index - 1]?.[1]) ? `L${place}` : `M${place}h0.1`;
    });
    shapes.push(`<path class="${name}" d="${moves.join("")}"/>`);
  }
  svg.innerHTML = shapes.join("");
}

/** @param {number} y */
function canBeDrawn(y) {
  return y > 0 && Number.isFinite(y);
}

/** Return evenly spaced exponents that enclose the values, and always 0.1 and 1. @param {number[]} values */
function powersOfTen(values) {
  const exponents = [-1, 0, ...values.filter(canBeDrawn).map(Math.log10)];
  const least = Math.min(...exponents);
  const most = Math.max(...exponents);
  const stride = Math.ceil((most - least) / MOST_LINES);
  const first = Math.floor(least / stride);
  const count = Math.ceil(most / stride) - first + 1;
  return Array.from({ length: count }, (_, line) => (first + line) * stride);
}

/** @param {number} power */
function label(power) {
  if (Math.abs(power) <= 3) return String(Number(`1e${power}`));
  return `10<tspan dy="-5" font-size="10">${String(power).replace("-", "−")}</tspan>`;
}
