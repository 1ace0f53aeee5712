// The pieces that several views show.
/** @import {Analysis} from '../model/analysis.mjs' */
/** @import {Amount} from '../model/costs.mjs' */
/** @import {CostEvent} from '../model/data.mjs' */
import { figureOf } from '../model/costs.mjs';
import { make } from './dom.mjs';
import { exactly, share } from './wording.mjs';

/** @typedef {{whole: number, isCompared: boolean, event: CostEvent}} Scale */

/**
 * For lines, which a comparison shows of its later run only.
 * @param {Analysis} analysis
 * @returns {Scale}
 */
export function scaleOfLaterRun({ total, event }) {
  return { whole: Math.abs(total.after), isCompared: false, event: { ...event, before: null } };
}

/**
 * A percentage over a bar of that length. Its tooltip has the exact cost.
 * @param {Amount} amount
 * @param {Scale} scale
 */
export function makeShare(amount, scale) {
  const figure = figureOf(amount);
  const change = !scale.isCompared || figure === 0 ? '' : figure > 0 ? '.more' : '.less';
  const element = make(
    `span.share${change}${figure === 0 ? '.nothing' : ''}`,
    { title: exactly(amount, scale.event) },
    share(amount, scale),
  );
  element.style.setProperty('--part', String(Math.min(Math.abs(figure) / (scale.whole || 1), 1)));
  return element;
}

/** @param {string[]} marks */
export const makeTags = (marks) => marks.map((mark) => make('span.tag', {}, mark));
