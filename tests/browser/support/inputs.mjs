// Small inputs other than the made recording, and a reader of callgrind files to check the page by.
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

import { pathOf, runTool, write } from './session.mjs';

const root = fileURLToPath(new URL('../../..', import.meta.url));

/** The arguments that read the bundled recording of perf's, with its source. */
export const MANDELBROT = [
  `${root}samples/mandelbrot/mandelbrot.perf.txt`,
  ...['--source-map', `samples=${root}samples`],
];

/** Valgrind's profile of tests/programs/parcels.c. */
export function valgrindRun() {
  const name = 'parcels.callgrind';
  if (!existsSync(pathOf(name))) {
    // Valgrind keeps the "..", which the debug information's paths lose.
    const source = `${root}tests/browser/../programs/parcels.c`;
    runTool('gcc', '-O2', '-gdwarf-4', source, '-o', 'parcels');
    const options = ['--dump-instr=yes', '--collect-jumps=yes', '--toggle-collect=main'];
    options.push(`--callgrind-out-file=${name}`);
    runTool('valgrind', '--tool=callgrind', ...options, './parcels');
  }
  return [name];
}

/**
 * One sample as `perf script` prints it. A frame is "name", "name@module" or "name@module@file:1",
 * and the root comes first.
 */
export function scriptSample(thread, seconds, period, frames) {
  const lines = frames.map((frame) => {
    const [name, module = '/home/user/project/app', line] = frame.split('@');
    const address = [...frame].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 1e9, 7);
    return `\t${address.toString(16)} ${name} (${module})\n${line ? `  ${line}\n` : ''}`;
  });
  return `${thread} ${seconds.toFixed(9)}: ${period} cpu-clock:\n${lines.reverse().join('')}\n`;
}

/** Takes [thread, samples, frames] for each stack, and returns the arguments that read them. */
export function scriptOf(name, stacks) {
  const samples = stacks.flatMap(([thread, count, frames]) =>
    Array.from({ length: count }, (_, at) => scriptSample(thread, 5 + at / 1000, 1e6, frames)),
  );
  return ['--no-binaries', write(name, samples.join(''))];
}

/**
 * The figures that KCachegrind shows for a file's first event. A function's inclusive cost is that
 * of the calls to it from others or, without such calls, its own with those that it makes.
 */
export function readCallgrind(name) {
  const names = new Map();
  const functions = new Map();
  const calls = new Map();
  const functionOf = (text) => {
    const [, number, given] = /^\((\d+)\) ?(.*)/.exec(text);
    if (given) names.set(number, given);
    const full = names.get(number);
    if (!functions.has(full)) functions.set(full, { name: full, self: 0, into: 0, out: 0 });
    return functions.get(full);
  };
  let [positions, caller, callee, count] = [1, null, null, null];
  for (const line of readFileSync(pathOf(name), 'utf8').split('\n')) {
    const [, key, value] = /^(\w+)[=:] ?(.*)/.exec(line) ?? [];
    if (key === 'positions') positions = value.split(' ').length;
    if (key === 'fn') caller = functionOf(value);
    if (key === 'cfn') callee = functionOf(value);
    if (key === 'jfn') functionOf(value);
    if (key === 'calls') count = parseInt(value);
    if (!/^[-+*\d]/.test(line)) continue;
    const cost = Number(line.split(' ')[positions] ?? 0);
    if (count === null) {
      caller.self += cost;
      continue;
    }
    const ends = `${caller.name} → ${callee.name}`;
    const sum = calls.get(ends) ?? { cost: 0, count: 0 };
    calls.set(ends, { cost: sum.cost + cost, count: sum.count + count });
    if (caller !== callee) [caller.out, callee.into] = [caller.out + cost, callee.into + cost];
    count = null;
  }
  for (const each of functions.values()) each.inclusive = each.into || each.self + each.out;
  return { functions, calls };
}
