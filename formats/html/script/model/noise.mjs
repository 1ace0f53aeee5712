// Whether chance could explain a change. This is the test of src/views/compare/noise.cpp, which
// explains it. The page repeats it, because the reader's selection changes the costs.
/** @import {Amount} from './costs.mjs' */
/** @import {NoiseTerms} from './data.mjs' */

const FALSE_ALARM_RISK = 0.01;

/**
 * The chance that a normal variable is more than this many standard deviations above its mean.
 * Far out that is Laplace's continued fraction, and else the power series of the integral.
 * @param {number} deviations
 */
export function normalTail(deviations) {
  const density = Math.exp(-(deviations ** 2) / 2) / Math.sqrt(2 * Math.PI);
  const terms = 40;
  let sum = 0;
  if (deviations > 3) {
    for (let index = terms; index > 0; --index) sum = index / (deviations + sum);
    return density / (deviations + sum);
  }
  for (let index = 0, term = deviations; index < terms; ++index) {
    sum += term;
    term *= deviations ** 2 / (2 * index + 3);
  }
  return 0.5 - density * sum;
}

/**
 * @param {NoiseTerms} terms
 * @param {Amount} amount
 * @param {number} spread The variance of the function's change, as several runs show it.
 */
export function chanceExplains(terms, { after, before }, spread) {
  const [then, now] = [Math.abs(before), Math.abs(after)];
  const unexplained = Math.abs(after - before) - terms.lostShare * Math.max(then, now);
  if (unexplained <= 0) return true;
  const cost = (then + now) / 2;
  const part = Math.min(1, cost / terms.whole);
  const free = terms.normalizedWhole === 0 ? 1 : Math.max(0, 1 - cost / terms.normalizedWhole);
  const sampling = terms.varianceRate * cost * free;
  const ofRuns = Math.max(spread, terms.totalSpread * part ** 2);
  const variance =
    sampling + terms.spreadPenalty * Math.max(0, ofRuns - sampling) + terms.roundingRate * cost;
  return variance !== 0 && normalTail(unexplained / Math.sqrt(variance)) >= FALSE_ALARM_RISK * part;
}
