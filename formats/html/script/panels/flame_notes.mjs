// The words around the flame graph: how to read it, its legend, and a box's tooltip.
/** @import {Analysis} from '../model/analysis.mjs' */
/** @import {Family} from '../model/data.mjs' */
/** @import {Box} from '../model/flames.mjs' */
/** @import {Look, Palette} from '../parts/painter.mjs' */
import { hasCost } from '../model/costs.mjs';
import { NONE } from '../model/data.mjs';
import { make } from '../parts/dom.mjs';
import { makeTags, markedShare, noveltyOf } from '../parts/figures.mjs';
import { Painter, ROW_HEIGHT } from '../parts/painter.mjs';
import { costWord, quantities } from '../parts/wording.mjs';

/** @param {Analysis} analysis */
export function flameGuide({ data, event, selection, isCompared }) {
  const word = costWord(event);
  const boxes = selection.inverted
    ? `The top row holds the functions where the ${word} is spent, and under each are its callers.`
    : 'Each box is a function, with the functions it calls under it.';
  const widths = isCompared
    ? `Width is the ${word} of both runs; colour and percentage are the change from the base.`
    : `The wider, the more ${word}; the widest are on the left.`;
  const estimate = data.arcs ? 'A call graph has no stacks, so these are estimates. ' : '';
  return `${estimate}${boxes} ${widths} Click to zoom.`;
}

/** @type {Record<string, string>} */
const LEGEND_HINTS = {
  inlined: 'The compiler copied this function into its caller.',
  restored: 'The recording lacked this frame, and the machine code shows that it was there.',
  waiting: 'The thread did no work: it was blocked, preempted or spinning.',
  unknown: 'Code without a name, or the place of callers that the recording cut off.',
};

/**
 * The legend lists only the looks that occur in the profile.
 * @param {Analysis} analysis
 * @param {Palette} palette
 */
export function makeLegend({ catalogue, isCompared, judgesNoise }, palette) {
  /** @type {Family[]} */
  const families = ['your code', 'program', 'library', 'kernel', 'waiting', 'unknown'];
  const colour = palette.plain;
  /** @type {[string, Look][]} */
  const entries = [];
  if (isCompared) {
    entries.push(['costs more', { colour: palette.ofChange({ after: 1, before: 0 }) }]);
    entries.push(['costs less', { colour: palette.ofChange({ after: 0, before: 1 }) }]);
    if (judgesNoise) entries.push(['same or noise', { colour }]);
  }
  for (const family of families.filter((each) => catalogue.families.has(each))) {
    const hasTexture = family === 'kernel' || family === 'waiting';
    const look = { colour: isCompared ? colour : palette.ofFamily(family), family };
    if (hasTexture || !isCompared) entries.push([family, look]);
  }
  if (catalogue.hasInlined) entries.push(['inlined', { colour, inlined: true }]);
  if (catalogue.hasRestored) entries.push(['restored', { colour, restored: true }]);

  const sampleWidth = 30;
  return entries.map(([name, look]) => {
    const canvas = document.createElement('canvas');
    new Painter(canvas, palette, sampleWidth, ROW_HEIGHT - 1).box(0, 0, sampleWidth, look);
    return make('li', name in LEGEND_HINTS ? { title: LEGEND_HINTS[name] } : {}, canvas, name);
  });
}

/**
 * Ever shorter ones. A change that they start with is the last thing to go.
 * @type {(analysis: Analysis, box: Box) => string[]}
 */
export function labelsOfBox(analysis, { fn, amount }) {
  const labels = fn === NONE ? ['all'] : analysis.labelsOf(fn);
  if (!analysis.isCompared || amount.after === amount.before) return labels;
  const change = amount.before === 0 ? 'new:' : markedShare(amount, analysis, fn);
  return [...labels.map((label) => `${change} ${label}`), labels[labels.length - 1]];
}

/**
 * @param {Analysis} analysis
 * @param {Box} box
 */
export function makeTooltip(analysis, box) {
  const { catalogue, flames, event } = analysis;
  const marks = /** @type {const} */ (['inlined', 'restored'])
    .filter((mark) => box[mark] > 0)
    .map((mark) => {
      const percent = Math.max(Math.round((100 * box[mark]) / box.weight), 1);
      return percent === 100 ? mark : `${mark} in ${percent}% of it`;
    });
  const isRoot = box.fn === NONE;
  const self = isRoot || flames.inverted ? null : flames.selfOf(box);
  /** @type {(amount: Box['amount'], kind: 'self' | 'inclusive') => (HTMLElement | string)[]} */
  const figures = (amount, kind) => [
    make('b', {}, markedShare(amount, analysis, box.fn, kind)),
    ` ${quantities(amount, event)}`,
  ];
  return [
    make('div.name', {}, isRoot ? 'all' : analysis.names[box.fn]),
    make('div.figures', {}, ...figures(box.amount, 'inclusive')),
    self !== null &&
      hasCost(self) &&
      make('div.self', {}, ...figures(self, 'self'), ' in its own code'),
    !isRoot &&
      make(
        'div.quiet',
        {},
        catalogue.placeOf(box.fn),
        ...makeTags([
          ...noveltyOf(box.amount, analysis),
          catalogue.code.functions.family[box.fn],
          ...marks,
          ...(analysis.data.arcs ? ['estimate'] : []),
        ]),
      ),
  ];
}
