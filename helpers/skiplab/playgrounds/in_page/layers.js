// A linear layer and a normalisation, each with its backward pass.
// A matrix is one flat array, with a row for each point.

/** @import { Random } from "random" */

const EPSILON = 1e-5; // The same as in PyTorch's normalisations.

/** `parameters` has a row for each output, which holds that output's weights and then its bias. */
export class Linear {
  /** @param {number} inputs @param {number} outputs */
  constructor(inputs, outputs) {
    this.inputs = inputs;
    this.outputs = outputs;
    this.parameters = new Float64Array(outputs * (inputs + 1));
    this.gradient = new Float64Array(this.parameters.length);
  }

  /**
   * Draw weights of variance `gain / inputs`. The gain 2 gives He weights. Biases stay at zero.
   * @param {number} gain @param {Random} random
   */
  draw(gain, random) {
    const deviation = Math.sqrt(gain / this.inputs);
    for (let output = 0; output < this.outputs; output++) {
      for (let input = 0; input < this.inputs; input++) {
        this.parameters[output * (this.inputs + 1) + input] = deviation * random.normal();
      }
    }
    return this;
  }

  /** @param {Float64Array} x */
  forward(x) {
    const { inputs, outputs, parameters } = this;
    const rows = x.length / inputs;
    const y = new Float64Array(rows * outputs);
    for (let row = 0; row < rows; row++) {
      const point = row * inputs;
      for (let output = 0; output < outputs; output++) {
        const weights = output * (inputs + 1);
        let sum = parameters[weights + inputs];
        for (let input = 0; input < inputs; input++) {
          sum += parameters[weights + input] * x[point + input];
        }
        y[row * outputs + output] = sum;
      }
    }
    return y;
  }

  /**
   * Add to `gradient`, and return the gradient at the input `x`.
   * @param {Float64Array} x @param {Float64Array} atOutput
   */
  backward(x, atOutput) {
    const { inputs, outputs, parameters, gradient } = this;
    const atInput = new Float64Array(x.length);
    for (let row = 0; row < x.length / inputs; row++) {
      const point = row * inputs;
      for (let output = 0; output < outputs; output++) {
        const weights = output * (inputs + 1);
        const slope = atOutput[row * outputs + output];
        gradient[weights + inputs] += slope;
        for (let input = 0; input < inputs; input++) {
          gradient[weights + input] += slope * x[point + input];
          atInput[point + input] += slope * parameters[weights + input];
        }
      }
    }
    return atInput;
  }
}

/**
 * One pass through a normalisation, which has no weights of its own.
 *
 * It gives each group of numbers the mean 0 and the variance 1. For LayerNorm a group is a row,
 * and for BatchNorm it is a column. BatchNorm measures only the first `batchSize` rows, so that
 * further points can be classified without changing the network's answers.
 */
export class Normalised {
  /** @param {Float64Array} x @param {number} width @param {string} kind @param {number} batchSize */
  constructor(x, width, kind, batchSize) {
    const rows = x.length / width;
    const byRow = { groups: rows, nextGroup: width, members: width, nextMember: 1 };
    const byColumn = { groups: width, nextGroup: 1, members: rows, nextMember: width };
    this.layout = kind === "layer" ? byRow : byColumn;
    const { groups, nextGroup, members, nextMember } = this.layout;
    const measured = kind === "layer" ? width : batchSize;
    this.values = new Float64Array(x.length);
    this.deviations = new Float64Array(groups);
    for (let group = 0; group < groups; group++) {
      const first = group * nextGroup;
      let sum = 0;
      for (let member = 0; member < measured; member++) {
        sum += x[first + member * nextMember];
      }
      const mean = sum / measured;
      let squares = 0;
      for (let member = 0; member < measured; member++) {
        const distance = x[first + member * nextMember] - mean;
        squares += distance * distance;
      }
      const deviation = Math.sqrt(squares / measured + EPSILON);
      this.deviations[group] = deviation;
      for (let member = 0; member < members; member++) {
        const place = first + member * nextMember;
        this.values[place] = (x[place] - mean) / deviation;
      }
    }
  }

  /** Return the gradient at the input. @param {Float64Array} atOutput */
  backward(atOutput) {
    const { groups, nextGroup, members, nextMember } = this.layout;
    const atInput = new Float64Array(atOutput.length);
    for (let group = 0; group < groups; group++) {
      const first = group * nextGroup;
      let sum = 0;
      let sumAlongValues = 0;
      for (let member = 0; member < members; member++) {
        const place = first + member * nextMember;
        sum += atOutput[place];
        sumAlongValues += atOutput[place] * this.values[place];
      }
      for (let member = 0; member < members; member++) {
        const place = first + member * nextMember;
        // The output does not change if a whole group is shifted or stretched.
        const withoutEffect = (sum + sumAlongValues * this.values[place]) / members;
        atInput[place] = (atOutput[place] - withoutEffect) / this.deviations[group];
      }
    }
    return atInput;
  }
}
