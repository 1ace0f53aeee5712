// What was recorded, and whatever was lost or estimated. None of it depends on the selection.
/** @import {PageData} from '../model/data.mjs' */
import { timeArgument } from '../model/axis.mjs';
import { byId, fill, make } from '../parts/dom.mjs';
import { countOf, duration, exactly, quantities } from '../parts/wording.mjs';

/** @param {PageData} data */
export function describeRecording(data) {
  const { about, events, threads, code, axis, comparison } = data;
  const sources = data.sources.filter(({ withheld }) => !withheld);
  const isCut = axis.from !== null || axis.to !== null;
  const length = isCut ? 0 : axis.bucketCount * axis.bucketNanos;
  const isNamed = threads.some(({ name, tid }) => name !== '' || tid !== null);
  /** @type {[string, string[]][]} */
  const facts = [
    ['Command', [about.command]],
    [about.inputs.length > 1 ? 'Inputs' : 'Input', about.inputs],
    ['Date', [about.date.replace('T', ' ').replace(/Z$/, ' UTC')]],
    ['Processor', [about.processor]],
    ['Cores', [about.cores]],
    ['Kernel', [about.kernel]],
    ['Recorder', [about.recorder]],
    ['Base', comparison?.bases ?? []],
    ['Selected', isCut ? [`--time ${timeArgument(axis, [0, axis.bucketCount])}`] : []],
    ['Length', length > 0 ? [`about ${duration(length)}`] : []],
    ['Threads', isNamed ? [String(threads.length)] : []],
    ...events.map((event) => {
      const total = { after: event.after.total, before: event.before?.total ?? 0 };
      const [brief, exact] = [quantities(total, event), exactly(total, event)];
      const figures = exact.startsWith(brief) ? brief : `${brief} (${exact})`;
      return /** @type {[string, string[]]} */ ([event.name, [figures, event.description]]);
    }),
    ['Your code', [about.ownCode]],
    ['Remarks', about.comments],
    ['Written by', [`inlinegrind ${about.version}`]],
  ];
  fill(
    byId('facts'),
    facts.flatMap(([topic, values]) => {
      const given = values.filter((value) => value !== '');
      return given.length === 0 ? [] : [make('dt', {}, topic), make('dd', {}, given.join('\n'))];
    }),
  );

  const messages = [
    ...about.warnings.map((lines) =>
      make('li.warning', {}, make('b', {}, 'Warning: '), lines.join('\n')),
    ),
    ...about.notes.map((lines) => make('li', {}, make('b', {}, 'Note: '), lines.join('\n'))),
  ];
  if (about.estimated && messages.length === 0) {
    messages.push(make('li', {}, 'The stacks are estimated from a call graph.'));
  }
  if (data.arcs) {
    const text =
      'The input is a call graph, which has no stacks. So the flame graph is an estimate, as are ' +
      'the inclusive costs under “Only my code”. All else comes from the calls in the file.';
    messages.push(make('li', {}, text));
  }
  fill(
    byId('messages'),
    messages.length > 0 ? messages : [make('li', {}, 'Nothing was lost or estimated.')],
  );

  const { symbols } = code.machine;
  const held = [
    sources.length > 0 && `source text from ${countOf(sources.length, 'file')}`,
    symbols.length > 0 && `the machine code of ${countOf(symbols.length, 'function')}`,
  ].filter(Boolean);
  byId('embedded-count').textContent =
    held.length === 0
      ? 'This page holds no source text and no machine code.'
      : `This page holds ${held.join(', and ')}. ` +
        'Whoever has the page can read it; --no-source leaves it out.';
  fill(byId('embedded'), [
    ...sources.map(({ file }) => make('li', {}, code.files[file])),
    ...symbols.map(({ name, module }) => make('li', {}, `${name} in ${module}`)),
  ]);
}
