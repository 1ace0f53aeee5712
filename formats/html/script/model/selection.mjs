// All that the reader has chosen, and its spelling in the address bar.
/** @import {PageData} from './data.mjs' */
import { nameableSpan } from './axis.mjs';
import { NONE } from './data.mjs';

export const VIEWS = ['flame', 'functions', 'source', 'graph', 'recording'];
/** The call graph leaves out calls under this percentage of its centre's cost. */
export const THRESHOLDS = ['fit', '20', '10', '5', '2', '1', '0.5', '0'];
const SORT_KEYS = ['self', 'inclusive', 'name', 'place'];

/** @typedef {ReturnType<typeof firstSelection>} Choices */

/** @param {PageData} data */
function firstSelection(data) {
  return {
    view: VIEWS[0],
    event: data.firstEvent,
    inlined: true,
    mine: false,
    full: false,
    inverted: false,
    search: '',
    /** See Flames.addressOf(). */
    zoom: /** @type {number[]} */ ([]),
    fn: NONE,
    line: NONE,
    instruction: NONE,
    machine: true,
    threshold: THRESHOLDS[0],
    /** The first bucket and the one after the last; empty for all. */
    span: /** @type {number[]} */ ([]),
    /** Empty for all. */
    threads: /** @type {number[]} */ ([]),
    sort: SORT_KEYS[0],
    reversed: false,
  };
}

/**
 * Spells only what differs from the first view.
 * @param {PageData} data
 * @param {Choices} selection
 */
export function spellSelection(data, selection) {
  const first = new Map(Object.entries(firstSelection(data)));
  const spell = (/** @type {unknown} */ value) =>
    Array.isArray(value) ? value.join('-') : String(value);
  const changed = Object.entries(selection)
    .filter(([key, value]) => spell(value) !== spell(first.get(key)))
    .map(([key, value]) => [key, spell(value)]);
  return new URLSearchParams(changed).toString();
}

/**
 * A value that does not fit this page, as in a link made for another profile, keeps its default.
 * @param {PageData} data
 * @param {string} text
 * @returns {Choices}
 */
export function parseSelection(data, text) {
  const given = new URLSearchParams(text);
  const first = firstSelection(data);
  /** @type {(key: string, limit: number) => number[]} */
  const indexes = (key, limit) => {
    const words = given.get(key)?.split('-') ?? [];
    const fit = words.every((word) => /^\d+$/.test(word) && Number(word) < limit);
    return fit ? words.map(Number) : [];
  };
  /** @param {'inlined' | 'mine' | 'full' | 'inverted' | 'reversed' | 'machine'} key */
  const truth = (key) => (given.has(key) ? given.get(key) === 'true' : first[key]);

  const zoom = indexes('zoom', data.nodes.place.length);
  const span = indexes('span', data.axis.bucketCount + 1);
  return {
    view: VIEWS.find((view) => view === given.get('view')) ?? first.view,
    event: indexes('event', data.events.length)[0] ?? first.event,
    inlined: truth('inlined'),
    mine: truth('mine') && data.code.functions.family.includes('your code'),
    full: truth('full'),
    inverted: truth('inverted'),
    search: given.get('search') ?? first.search,
    zoom: zoom.length === 2 ? zoom : first.zoom,
    fn: indexes('fn', data.code.functions.name.length)[0] ?? first.fn,
    line: indexes('line', data.code.lines.file.length)[0] ?? first.line,
    instruction: indexes('instruction', data.code.machine.instructions.text.length)[0] ?? NONE,
    machine: truth('machine'),
    threshold: THRESHOLDS.find((each) => each === given.get('threshold')) ?? first.threshold,
    span: span.length === 2 ? nameableSpan(data.axis, span) : first.span,
    threads: [...new Set(indexes('threads', data.threads.length))],
    sort: SORT_KEYS.find((key) => key === given.get('sort')) ?? first.sort,
    reversed: truth('reversed'),
  };
}
