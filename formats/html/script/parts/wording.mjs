/** @import {Amount} from '../model/costs.mjs' */
/** @import {CostEvent} from '../model/data.mjs' */
import { figureOf } from '../model/costs.mjs';

const GROUPED = new Intl.NumberFormat('en-US');

/** @param {number} number */
export const withCommas = (number) => GROUPED.format(number);

/** @type {(count: number, noun: string) => string} */
export const countOf = (count, noun) => `${withCommas(count)} ${noun}${count === 1 ? '' : 's'}`;

/**
 * Three digits and the first symbol with which they suffice.
 * @param {number} amount
 * @param {number} step
 * @param {string[]} symbols
 */
function scaled(amount, step, symbols) {
  let index = 0;
  for (; Math.abs(amount) >= 999.5 && index + 1 < symbols.length; ++index) amount /= step;
  const isWhole = index === 0 || Math.abs(amount) >= 999.5;
  return `${isWhole ? withCommas(Math.round(amount)) : amount.toPrecision(3)} ${symbols[index]}`;
}

/** @param {number} nanos */
export const duration = (nanos) =>
  nanos === 0 ? '0' : scaled(nanos, 1000, ['ns', 'µs', 'ms', 's']);

/** @type {(cost: number, unit: Pick<CostEvent, 'nanos' | 'bytes'>) => string} */
export function quantity(cost, { nanos, bytes }) {
  if (nanos) return duration(cost * nanos);
  if (bytes) return scaled(cost * bytes, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);
  return Math.abs(cost) < 100_000 ? withCommas(cost) : scaled(cost, 1000, [...' kMGTP']);
}

/**
 * "1.25 s" or, in a comparison, "1.25 s → 980 ms". Two that read the same are given once.
 * @type {(amount: Amount, event: CostEvent) => string}
 */
export function quantities({ after, before }, event) {
  const [then, now] = [before, after].map((cost) => quantity(cost, event));
  if (!event.before) return now;
  return then === now ? `${now} in both` : `${then} → ${now}`;
}

/** @type {(amount: Amount, event: CostEvent) => string} */
export function exactly({ after, before }, event) {
  const unit = event.unit === '' || event.unit === 'count' ? event.name : event.unit;
  return `${event.before ? `${withCommas(before)} → ` : ''}${withCommas(after)} ${unit}`;
}

/**
 * The percentage that the report would give.
 * @param {Amount} amount
 * @param {{whole: number, isCompared: boolean, isNew?: boolean}} scale
 */
export function share(amount, { whole, isCompared, isNew }) {
  const figure = figureOf(amount);
  if (isNew && figure !== 0) return 'new';
  const percent = whole === 0 ? 0 : (100 * figure) / whole;
  return `${isCompared && figure > 0 ? '+' : ''}${percent.toFixed(2)}%`;
}

/**
 * What the event measures, for use in a sentence.
 * @param {CostEvent} event
 */
export const costWord = ({ nanos, bytes }) => (nanos ? 'time' : bytes ? 'memory' : 'cost');
