// The costs of instructions, the symbols that hold a function's code, and lanes for their jumps.
/** @import {Basis} from './analysis.mjs' */
/** @import {Code, CodeSymbol, Machine} from './data.mjs' */
import { NONE } from './data.mjs';

export const JUMP_LANES = 6;

/**
 * Each instruction's own cost, and that of the functions that it calls. In a comparison they are
 * those of the later run.
 * @param {Code} code
 * @param {Basis} basis With no frame hidden.
 */
export function instructionCosts({ places, machine }, { tree: { place, end }, costs: { after } }) {
  const self = new Float64Array(machine.instructions.text.length);
  const inCallees = new Float64Array(self.length);
  const addedUntil = new Int32Array(places.function.length);
  for (let node = 1; node < place.length; ++node) {
    const instruction = places.instruction[place[node]];
    if (instruction === NONE) continue;
    self[instruction] += after[node + 1] - after[node];
    if (node < addedUntil[place[node]]) continue;
    addedUntil[place[node]] = end[node];
    inCallees[instruction] += after[end[node]] - after[node + 1];
  }
  return { self, inCallees };
}

/**
 * The instructions at which a function has a cost in any selection, inlined or not.
 * @param {Code} code
 * @param {Basis} basis With no frame hidden.
 * @param {number} fn
 */
export function instructionsOfFunction({ places }, { tree: { place, parent } }, fn) {
  /** @type {Set<number>} */
  const found = new Set();
  for (let node = 1; node < place.length; ++node) {
    if (places.instruction[place[node]] === NONE) continue;
    let frame = node;
    while (places.function[place[frame]] !== fn && places.inlined[place[frame]]) {
      frame = parent[frame];
    }
    if (places.function[place[frame]] === fn) found.add(places.instruction[place[node]]);
  }
  return [...found];
}

/**
 * An instruction's frames, the innermost first. The last is the symbol's own, and has no name.
 * @param {Machine} machine
 * @param {number} instruction
 */
export function framesOfInstruction({ instructions, chains }, instruction) {
  const frames = [];
  for (let link = instructions.chain[instruction]; link !== NONE; link = chains.outer[link]) {
    frames.push({ name: chains.name[link], label: chains.label[link], line: chains.line[link] });
  }
  return frames;
}

/**
 * The jumps within a symbol. Short ones get the lanes next to the code, and no two that overlap
 * share one. The lane is NONE where none was left.
 * @param {Machine} machine
 * @param {CodeSymbol} symbol
 */
export function jumpsOfSymbol({ instructions: { target } }, { first, end }) {
  const jumps = [];
  for (let from = first; from < end; ++from) {
    if (target[from] !== NONE) jumps.push({ from, to: target[from], lane: NONE });
  }
  jumps.sort((a, b) => Math.abs(a.to - a.from) - Math.abs(b.to - b.from));
  const taken = Array.from({ length: JUMP_LANES }, () => new Uint8Array(end - first));
  for (const jump of jumps) {
    const [low, high] = [Math.min(jump.from, jump.to), Math.max(jump.from, jump.to) + 1];
    jump.lane = taken.findIndex((lane) => !lane.subarray(low - first, high - first).includes(1));
    taken[jump.lane]?.fill(1, low - first, high - first);
  }
  return jumps;
}
