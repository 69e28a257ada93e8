// Random numbers from a seed, so that a shared address gives everyone the same run.

export class Random {
  /** @param {number} seed */
  constructor(seed) {
    this.counter = Math.imul(seed, 1000003);
  }

  /** A number between 0 and 1. It is a counter, scrambled with MurmurHash3's constants. */
  uniform() {
    this.counter = (this.counter + 0x9e3779b9) | 0;
    let bits = this.counter;
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    bits ^= bits >>> 16;
    return ((bits >>> 0) + 0.5) / 2 ** 32;
  }

  /** A number from the standard normal distribution, by the Box–Muller transform. */
  normal() {
    const radius = Math.sqrt(-2 * Math.log(this.uniform()));
    return radius * Math.cos(2 * Math.PI * this.uniform());
  }
}
