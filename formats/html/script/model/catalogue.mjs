/** @import {PageData} from './data.mjs' */
import { NONE } from './data.mjs';

/** @param {string} path */
export const baseName = (path) => path.slice(path.lastIndexOf('/') + 1);

/**
 * Each path's base name, with as many of its directories as tell it from the others. Equal paths
 * are numbered.
 * @param {string[]} paths
 */
export function distinctNames(paths) {
  const names = paths.map(baseName);
  for (let steps = 2, unsettled = [...paths.keys()]; unsettled.length > 0; ++steps) {
    /** @type {Map<string, number[]>} */
    const byName = new Map();
    for (const at of unsettled) {
      if (!byName.has(names[at])) byName.set(names[at], []);
      byName.get(names[at])?.push(at);
    }
    unsettled = [];
    for (const alike of [...byName.values()].filter(({ length }) => length > 1)) {
      if (alike.every((at) => paths[at] === paths[alike[0]])) {
        alike.forEach((at, rank) => (names[at] += ` #${rank + 1}`));
        continue;
      }
      for (const at of alike) {
        names[at] = paths[at].split('/').slice(-steps).join('/');
        unsettled.push(at);
      }
    }
  }
  return names;
}

/** @param {string[]} paths They may repeat. */
function namesByPath(paths) {
  const unique = [...new Set(paths)];
  return new Map(distinctNames(unique).map((name, at) => [unique[at], name]));
}

/**
 * Debug information may spell a file both whole and relative to its project. That is one file.
 * @param {string[]} paths
 */
function namesOfFiles(paths) {
  /** @type {Map<string, string[]>} */
  const byName = new Map(paths.map((path) => [baseName(path), []]));
  for (const path of paths) byName.get(baseName(path))?.push(path);
  const whole = paths.map((path) => {
    const longer = byName.get(baseName(path))?.filter((other) => other.endsWith(`/${path}`));
    return longer?.length === 1 && longer[0].startsWith('/') ? longer[0] : path;
  });
  const names = namesByPath(whole);
  return whole.map((path) => names.get(path) ?? path);
}

/** @param {string[]} names */
function repeatedAmong(names) {
  const seen = new Set();
  return new Set(names.filter((name) => seen.has(name) || !seen.add(name)));
}

/** What is known of the code, whatever is selected. */
export class Catalogue {
  /** @param {PageData} data */
  constructor({ code, sources, about, threads }) {
    this.code = code;
    this.threads = threads;
    const { functions, places, lines } = code;
    this.families = new Set(functions.family);
    this.hasFullNames = functions.fullName.some((name) => name !== '');
    this.hasInlined = places.inlined.includes(1);
    this.hasRestored = places.restored.includes(1);
    this.fileOfPlace = places.line.map((line) => (line === NONE ? NONE : lines.file[line]));

    this.isEverCalled = new Uint8Array(functions.name.length);
    this.isEverRestored = new Uint8Array(functions.name.length);
    /** @type {Set<number>} */
    this.ownFiles = new Set();
    places.function.forEach((fn, place) => {
      this.isEverCalled[fn] |= 1 - places.inlined[place];
      this.isEverRestored[fn] |= places.restored[place];
      if (functions.family[fn] === 'your code') this.ownFiles.add(this.fileOfPlace[place]);
    });

    this.sources = new Map(sources.map((source) => [source.file, source]));
    this.fileNames = namesOfFiles(code.files);
    this.inputNames = distinctNames(about.inputs);
    this.moduleNames = namesByPath(functions.module);
    this.sharedNames = repeatedAmong(functions.name);
    this.sharedThreadNames = repeatedAmong(threads.map(({ name }) => name));
  }

  /**
   * Its name, what tells it from others, and whether another has that name.
   * @param {number} thread
   */
  describeThread(thread) {
    const { name, pid, tid, input } = this.threads[thread];
    const from = this.inputNames.length > 1 && input !== NONE ? this.inputNames[input] : '';
    return {
      name: name || 'unnamed',
      detail: [tid ?? pid ?? '', from].join(' ').trim(),
      hasNamesake: this.sharedThreadNames.has(name),
    };
  }

  /** @param {number} fn */
  moduleOf(fn) {
    return this.moduleNames.get(this.code.functions.module[fn]) ?? '';
  }

  /**
   * In words, what the flame graph shows by shape.
   * @param {number} fn
   */
  marksOf(fn) {
    const family = this.code.functions.family[fn];
    return [
      ...(this.isEverCalled[fn] ? [] : ['inlined']),
      ...(this.isEverRestored[fn] ? ['restored'] : []),
      ...(family === 'kernel' || family === 'waiting' ? [family] : []),
    ];
  }

  /**
   * Where it is declared: "shop.cpp:26", or else its module.
   * @param {number} fn
   */
  placeOf(fn) {
    const { file, line } = this.code.functions;
    if (file[fn] === NONE) return this.moduleOf(fn);
    return this.fileNames[file[fn]] + (line[fn] === 0 ? '' : `:${line[fn]}`);
  }

  /** @param {number} line */
  nameOfLine(line) {
    const { lines } = this.code;
    return `${this.fileNames[lines.file[line]]}:${lines.number[line]}`;
  }

  /**
   * Empty if the page does not hold it.
   * @param {number} line
   */
  textOfLine(line) {
    const source = this.sources.get(this.code.lines.file[line]);
    return source?.text[source.number.indexOf(this.code.lines.number[line])] ?? '';
  }
}
