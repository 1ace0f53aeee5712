/** @import {PageData} from './data.mjs' */
import { NONE } from './data.mjs';

/** @param {string} path */
export const baseName = (path) => path.slice(path.lastIndexOf('/') + 1);

/** What is known of the code, whatever is selected. */
export class Catalogue {
  /** @param {PageData} data */
  constructor({ code, sources }) {
    this.code = code;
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
    const { file, line, module } = this.code.functions;
    if (file[fn] === NONE) return baseName(module[fn]);
    return baseName(this.code.files[file[fn]]) + (line[fn] === 0 ? '' : `:${line[fn]}`);
  }

  /** @param {number} line */
  nameOfLine(line) {
    const { files, lines } = this.code;
    return `${baseName(files[lines.file[line]])}:${lines.number[line]}`;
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
