// The words around the flame graph: how to read it, its legend, and a box's tooltip.
/** @import {Analysis} from '../model/analysis.mjs' */
/** @import {Family} from '../model/data.mjs' */
/** @import {Box} from '../model/flames.mjs' */
/** @import {Look, Palette} from '../parts/painter.mjs' */
import { hasCost } from '../model/costs.mjs';
import { NONE } from '../model/data.mjs';
import { make } from '../parts/dom.mjs';
import { makeTags } from '../parts/figures.mjs';
import { Painter, ROW_HEIGHT } from '../parts/painter.mjs';
import { costWord, quantities, share } from '../parts/wording.mjs';

/** @param {Analysis} analysis */
export function flameGuide({ event, selection, isCompared }) {
  const word = costWord(event);
  const boxes = selection.inverted
    ? `The top row holds the functions where the ${word} is spent, and under each are its callers.`
    : 'Each box is a function, with the functions it calls under it.';
  const widths = isCompared
    ? `Width is the ${word} of both runs; colour and percentage are the change from the base.`
    : `The wider, the more ${word}; the widest are on the left.`;
  return `${boxes} ${widths} Click to zoom.`;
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
export function makeLegend({ catalogue, isCompared }, palette) {
  /** @type {Family[]} */
  const families = ['your code', 'program', 'library', 'kernel', 'waiting', 'unknown'];
  const colour = palette.plain;
  /** @type {[string, Look][]} */
  const entries = [];
  if (isCompared) {
    entries.push(['costs more', { colour: palette.ofChange({ after: 1, before: 0 }) }]);
    entries.push(['costs less', { colour: palette.ofChange({ after: 0, before: 1 }) }]);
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

/** @type {(analysis: Analysis, box: Box) => string} */
export const nameInBox = ({ names }, { fn }) => (fn === NONE ? 'all' : names[fn]);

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
  /** @param {Box['amount']} amount */
  const figures = (amount) => [
    make('b', {}, share(amount, analysis)),
    ` ${quantities(amount, event)}`,
  ];
  return [
    make('div.name', {}, nameInBox(analysis, box)),
    make('div.figures', {}, ...figures(box.amount)),
    self !== null && hasCost(self) && make('div.self', {}, ...figures(self), ' in its own code'),
    !isRoot &&
      make(
        'div.quiet',
        {},
        catalogue.placeOf(box.fn),
        ...makeTags([catalogue.code.functions.family[box.fn], ...marks]),
      ),
  ];
}
