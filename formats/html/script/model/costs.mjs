// The selected samples' costs are kept as running sums over the tree's preorder. A node's own cost
// and its subtree's are then each one subtraction.
/** @import {CostEvent, PageData} from './data.mjs' */
/** @import {Tree} from './tree.mjs' */

/**
 * @typedef {object} Costs Element N of each array is the sum over the nodes before N.
 * @property {Float64Array} after
 * @property {Float64Array | null} before Null unless two runs are compared.
 * @property {Float64Array} weight The magnitudes of both sides, which a flame graph's widths show.
 *
 * @typedef {{after: number, before: number}} Amount `before` is 0 unless two runs are compared.
 */

/**
 * Each row's cost within a span of buckets.
 * @param {CostEvent} event
 * @param {number[]} span Its start and its end, or empty for all.
 * @returns {ArrayLike<number>}
 */
export function rowsInSpan({ after, moments }, [from, to]) {
  if (from === undefined || !moments) return after.rows;
  const rows = new Float64Array(after.rows.length);
  for (let index = 0; index < moments.row.length; ++index) {
    const bucket = moments.bucket[index];
    if (bucket >= from && bucket < to) rows[moments.row[index]] += moments.cost[index];
  }
  return rows;
}

/**
 * @param {PageData['rows']} rows
 * @param {Tree} tree
 * @param {ArrayLike<number>} after By row.
 * @param {ArrayLike<number> | undefined} before
 * @param {number[]} threads Empty for all.
 * @returns {Costs}
 */
export function spreadCosts(rows, tree, after, before, threads) {
  const takesAll = threads.length === 0;
  const chosen = new Set(threads);

  /** @param {(row: number) => number} costOf */
  const runningSums = (costOf) => {
    const sums = new Float64Array(tree.place.length + 1);
    for (let row = 0; row < rows.node.length; ++row) {
      if (!takesAll && !chosen.has(rows.thread[row])) continue;
      sums[tree.nearest[rows.node[row]] + 1] += costOf(row);
    }
    for (let node = 1; node < sums.length; ++node) sums[node] += sums[node - 1];
    return sums;
  };
  const afterSums = runningSums((row) => after[row]);
  let isOwnWeight = !before;
  for (let row = 0; isOwnWeight && row < after.length; ++row) isOwnWeight = after[row] >= 0;
  return {
    after: afterSums,
    before: before ? runningSums((row) => before[row]) : null,
    weight: isOwnWeight
      ? afterSums
      : runningSums((row) => Math.abs(after[row]) + (before ? Math.abs(before[row]) : 0)),
  };
}

/**
 * Adds the costs of the nodes from `from` up to `to`.
 * @param {Amount} amount
 * @param {Costs} costs
 * @param {number} from
 * @param {number} to
 */
export function addCosts(amount, { after, before }, from, to) {
  amount.after += after[to] - after[from];
  if (before) amount.before += before[to] - before[from];
  return amount;
}

/** @returns {Amount} */
export const noAmount = () => ({ after: 0, before: 0 });

/**
 * The cost or, in a comparison, its change.
 * @param {Amount} amount
 */
export const figureOf = ({ after, before }) => after - before;

/** @param {Amount} amount */
export const hasCost = ({ after, before }) => after !== 0 || before !== 0;
