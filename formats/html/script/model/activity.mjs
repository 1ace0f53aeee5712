/** @import {Analysis} from './analysis.mjs' */
import { noAmount } from './costs.mjs';
import { NONE } from './data.mjs';
import { innermostPlaces } from './tree.mjs';

/**
 * Each thread's cost within the span.
 * @param {Analysis} analysis
 */
export function threadAmounts({ data, rows, event }) {
  const amounts = data.threads.map(noAmount);
  data.rows.thread.forEach((thread, row) => {
    amounts[thread].after += rows[row];
    amounts[thread].before += event.before?.rows[row] ?? 0;
  });
  return amounts;
}

/**
 * The costs of the first threads by bucket: all, those of running, and those of the stacks that
 * hold a marked function.
 * @param {Analysis} analysis
 * @param {number} threadCount
 * @param {((fn: number) => boolean) | null} isMarked
 */
export function activityOfThreads({ data, event: { moments }, stacks }, threadCount, isMarked) {
  const { tree } = stacks;
  const { places, functions } = data.code;
  const lanes = Array.from({ length: threadCount }, () => ({
    all: new Float64Array(data.axis.bucketCount),
    running: new Float64Array(data.axis.bucketCount),
    marked: new Float64Array(data.axis.bucketCount),
  }));
  const marks = isMarked && innermostPlaces(tree, places.function.map(isMarked));
  const waits = places.function.map((fn) => functions.family[fn] === 'waiting');
  moments?.row.forEach((row, index) => {
    if (data.rows.thread[row] >= threadCount) return;
    const lane = lanes[data.rows.thread[row]];
    const node = data.rows.node[row];
    const bucket = moments.bucket[index];
    const cost = moments.cost[index];
    lane.all[bucket] += cost;
    if (!waits[data.nodes.place[node]]) lane.running[bucket] += cost;
    if (marks && marks[tree.nearest[node]] !== NONE) lane.marked[bucket] += cost;
  });
  return lanes;
}
