/** Keeps the latest result of each named step, and repeats the step only if its inputs change. */
export class StepCache {
  /** @type {Map<string, {inputs: unknown[], result: unknown}>} */
  #latest = new Map();

  /**
   * @template Result
   * @param {string} name
   * @param {unknown[]} inputs Compared by identity.
   * @param {() => Result} step
   * @returns {Result}
   */
  get(name, inputs, step) {
    let entry = this.#latest.get(name);
    if (!entry?.inputs.every((input, index) => input === inputs[index])) {
      entry = { inputs, result: step() };
      this.#latest.set(name, entry);
    }
    return /** @type {Result} */ (entry.result);
  }
}
