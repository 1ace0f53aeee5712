// The pieces that several views show.
/** @import {Analysis} from '../model/analysis.mjs' */
/** @import {Amount} from '../model/costs.mjs' */
/** @import {CostEvent} from '../model/data.mjs' */
import { figureOf } from '../model/costs.mjs';
import { NONE } from '../model/data.mjs';
import { amountIn } from '../model/tallies.mjs';
import { make } from './dom.mjs';
import { exactly, share } from './wording.mjs';

/** @typedef {{whole: number, isCompared: boolean, isNew?: boolean, event: CostEvent}} Scale */

/**
 * For lines and instructions, which a comparison shows of its later run only.
 * @param {Analysis} analysis
 * @returns {Scale}
 */
export function scaleOfLaterRun({ total, whole, event, isCompared }) {
  return {
    whole: isCompared ? Math.abs(total.after) : whole,
    isCompared: false,
    event: { ...event, before: null },
  };
}

/**
 * A percentage over a bar of that length. Its tooltip has the exact cost.
 * @param {Amount} amount
 * @param {Scale} scale
 * @param {boolean} isNoise
 */
export function makeShare(amount, scale, isNoise = false) {
  const figure = figureOf(amount);
  const change = !scale.isCompared ? '' : figure > 0 ? '.more' : '.less';
  const element = make(
    `span.share${figure === 0 ? '.nothing' : isNoise ? '.noise' : change}`,
    { title: exactly(amount, scale.event) + (isNoise ? ', which is within noise' : '') },
    share(amount, scale) + (isNoise ? '~' : ''),
  );
  element.style.setProperty('--part', String(Math.min(Math.abs(figure) / (scale.whole || 1), 1)));
  return element;
}

/**
 * A percentage, with the report's mark if it is a change within noise.
 * @param {Amount} amount
 * @param {Analysis} analysis
 * @param {number} fn
 * @param {'self' | 'inclusive'} kind
 */
export const markedShare = (amount, analysis, fn = NONE, kind = 'inclusive') =>
  share(amount, analysis) + (analysis.isNoise(amount, fn, kind) ? '~' : '');

/**
 * The tag of what only one of two compared runs has.
 * @type {(amount: Amount, scale: {isCompared: boolean}) => string[]}
 */
export function noveltyOf({ after, before }, { isCompared }) {
  if (!isCompared || (after === 0) === (before === 0)) return [];
  return [before === 0 ? 'new' : 'gone'];
}

/** @type {(analysis: Analysis, fn: number) => string[]} */
export const tagsOf = (analysis, fn) => [
  ...noveltyOf(amountIn(analysis.functions, 'inclusive', fn), analysis),
  ...analysis.catalogue.marksOf(fn),
  ...(analysis.arcSums?.isBound[fn] ? ['in a cycle'] : []),
];

/** @param {string[]} marks */
export const makeTags = (marks) => marks.map((mark) => make('span.tag', {}, mark));

/**
 * Why a function has no cost or, for NONE, that nothing has one.
 * @type {(analysis: Analysis, fn: number) => string}
 */
export function absenceOf({ selection, names, catalogue }, fn) {
  const { family, isMark } = catalogue.code.functions;
  if (fn === NONE) return 'Nothing has a cost in this selection.';
  if (selection.mine && family[fn] !== 'your code' && !isMark[fn]) {
    return `“Only my code” hides ${names[fn]}, and counts it in the lines of yours that call it.`;
  }
  if (!selection.inlined && !catalogue.isEverCalled[fn]) {
    return `${names[fn]} is always inlined, so it shows only with “Inlined functions” on.`;
  }
  return `${names[fn]} has no cost in this selection.`;
}
