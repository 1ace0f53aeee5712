// A recording of a made-up program, as `perf script` text. Its costs follow from the table below.
import { pathOf, write } from './session.mjs';

/** Of one sample, in nanoseconds. */
export const PERIOD = 1_000_000;

export const SOURCE = new Map([
  [10, '  parse(input);'],
  [11, '  solve(model);'],
  [21, '\twhile (next_token()) {}'],
  [22, '  tree = malloc(size); // the slow one'],
  [31, '  return *cursor++;'],
  [41, '  if (depth > 0) solve(depth - 1);'],
  [42, '  qsort(items, count, size, compare);'],
  [43, '  sum += weigh("a<b>");'],
  [51, '  return *a - *b;'],
  [90, '// far from any cost'],
  [161, '  solve(job);'],
  [162, '  usleep(2000);'],
]);

const own = (name, line) => ({ name, line, module: '/home/user/project/app' });
const inlined = (name, line) => ({ name, line, module: 'inlined' });
const library = (name) => ({ name, module: '/usr/lib/libmade.so' });
const kernel = (name) => ({ name, module: '[kernel.kallsyms]' });

export const LONG_NAME = 'std::vector<int, std::allocator<int> >::push_back(int const&)';

const MAIN = { name: 'app', tid: 100 };
const WORKERS = [101, 102].map((tid) => ({ name: 'worker', tid }));
const PARSING = [own('main', 10)];
const SOLVING = [own('main', 11), own('solve', 41)];

/** Thread, half of the run, samples, and frames from the root. There are 200 samples in all. */
const stacks = (tokens, comparisons) => [
  [MAIN, 0, tokens, [...PARSING, own('parse', 21), inlined('next_token', 31)]],
  [MAIN, 0, 44, [...PARSING, own('parse', 22), library('malloc')]],
  [MAIN, 0, 6, [...PARSING, own('parse', 22), library('malloc'), kernel('page_fault')]],
  [MAIN, 1, comparisons, [...SOLVING, own('solve', 42), library('qsort'), own('compare', 51)]],
  [MAIN, 1, 4, [...SOLVING, own('solve', 43), library(LONG_NAME)]],
  [WORKERS[0], 1, 36, [own('work', 161), own('solve', 43)]],
  [WORKERS[1], 0, 10, [own('work', 162), library('usleep'), library('[blocked]')]],
  [WORKERS[1], 1, 20, [own('work', 162), library('usleep'), library('[blocked]')]],
];

/** The halves are 100.0 to 100.4 s and 100.6 to 101.0 s. */
export const GAP = '100.5';

function sampleText(thread, time, event, period, frames, source) {
  // An inlined frame has its host's address.
  const lines = frames.map(({ name, line, module }, depth) => {
    const host = module === 'inlined' ? frames[depth - 1] : frames[depth];
    const offset = (host.line ?? 0) + 256 * [...host.name].reduce((a, c) => a + c.charCodeAt(0), 0);
    const address = (module.startsWith('[') ? 'ffffffff810' : '') + offset.toString(16);
    return `\t${address} ${name} (${module})\n${line ? `  ${source}:${line}\n` : ''}`;
  });
  const header = `${thread.name} 100/${thread.tid} ${time.toFixed(6)}: ${period} ${event}:`;
  return { time, text: `${header}\n${lines.reverse().join('')}\n` };
}

/** Returns the arguments that read it. */
export function madeRecording(name = 'made.txt', tokens = 20, comparisons = 60) {
  const text = Array.from({ length: 170 }, (_, index) => SOURCE.get(index + 1) ?? '').join('\n');
  const source = pathOf(write('app.c', `${text}\n`));
  const samples = stacks(tokens, comparisons).flatMap(([thread, half, count, frames]) =>
    Array.from({ length: count }, (_, index) => {
      const time = 100 + 0.6 * half + (0.4 * index) / count;
      const tick = sampleText(thread, time, 'cpu-clock', PERIOD, frames, source);
      const faults = frames.at(-1).name === 'page_fault' || frames[0].name === 'work';
      return faults ? [tick, sampleText(thread, time, 'page-faults', 7, frames, source)] : [tick];
    }).flat(),
  );
  samples.sort((a, b) => a.time - b.time);
  return ['--no-binaries', write(name, samples.map((sample) => sample.text).join(''))];
}
