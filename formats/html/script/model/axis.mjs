// The time axis. Times are nanoseconds from the recording's first sample, as --time counts them.
// A span is two edges, and edge N is the start of bucket N.
/** @import {Axis} from './data.mjs' */

/** @type {(axis: Axis, edge: number) => number} */
export const timeAt = ({ start, bucketNanos }, edge) => start + edge * bucketNanos;

/**
 * The first edge after 0 that --time can name. Waits may begin before the first sample, and a span
 * has either all of that time or none.
 * @param {Axis} axis
 */
export const firstInnerEdge = ({ start, bucketNanos }) =>
  Math.max(Math.floor(-start / bucketNanos) + 1, 1);

/**
 * The nearest span that --time can name; empty for all of the time, and for none of it.
 * @type {(axis: Axis, span: number[]) => number[]}
 */
export function nameableSpan(axis, [from, to]) {
  if (!(from < to)) return [];
  const first = firstInnerEdge(axis);
  const span = [from < first ? 0 : from, Math.min(Math.max(to, first), axis.bucketCount)];
  return span[1] - span[0] < axis.bucketCount ? span : [];
}

/**
 * With all its digits, such as "1.024 s".
 * @param {number} nanos
 * @param {string} blank Between the number and the unit.
 */
export function exactTime(nanos, blank = ' ') {
  const [digits, unit] = Math.abs(nanos) < 1e9 ? [6, 'ms'] : [9, 's'];
  return (nanos / 10 ** digits).toFixed(digits).replace(/\.?0+$/, '') + blank + unit;
}

/**
 * The value of --time that selects just the samples of a span. Both of its ends are included.
 * @type {(axis: Axis, span: number[]) => string}
 */
export function timeArgument(axis, [from, to]) {
  const start = from === 0 ? (axis.from ?? 0) : timeAt(axis, from);
  const end = to === axis.bucketCount ? axis.to : timeAt(axis, to) - axis.hasSampleOnEdge;
  return `+${exactTime(start, '')},${end === null ? '' : `+${exactTime(end, '')}`}`;
}
