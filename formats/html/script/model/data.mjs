// The data that writer.cpp writes. Tables are columns of equal length, which refer to one
// another by index, and NONE refers to nothing. An entry of `places` is a TreeFrame of
// views/frame_tree.h: a function at a line, which may be inlined or restored.

export const NONE = -1;

/**
 * @typedef {'your code' | 'library' | 'program' | 'kernel' | 'waiting' | 'unknown'} Family
 * @typedef {{self: ArrayLike<number>, inclusive: ArrayLike<number>}} Sums
 *
 * @typedef {object} Side An event's costs in one of two compared runs, or in the only one.
 * @property {number} total
 * @property {number[]} rows
 * @property {Sums} functions
 * @property {Sums} lines
 *
 * @typedef {object} CostEvent
 * @property {string} name
 * @property {string} unit
 * @property {string} description
 * @property {number} nanos How many make one of its units, or 0 if it is not a time.
 * @property {number} bytes Likewise.
 * @property {number} whole What 100% is, of the whole profile.
 * @property {Side} after
 * @property {Side | null} before
 * @property {{bucket: number[], row: number[], cost: number[]} | null} moments
 *
 * @typedef {object} Code
 * @property {string[]} files
 * @property {{name: string[], fullName: string[], module: string[], file: number[],
 *     line: number[], isMark: number[], family: Family[]}} functions A full name is empty where
 *     it equals the name. A mark, such as [blocked], stands for no code.
 * @property {{file: number[], number: number[]}} lines
 * @property {{function: number[], line: number[], inlined: number[], restored: number[]}} places
 *
 * @typedef {object} About
 * @property {string} version
 * @property {string} command
 * @property {string} subject The command without perf's part.
 * @property {string} ownCode
 * @property {string[]} inputs
 * @property {string[]} comments
 * @property {string[][]} warnings Each as its lines.
 * @property {string[][]} notes
 * @property {number} pruned
 * @property {number} estimated
 *
 * @typedef {{file: number, withheld: string, number: number[], text: string[]}} Source
 * @typedef {{name: string, pid: number | null, tid: number | null, input: number}} Thread
 *
 * @typedef {object} PageData
 * @property {About} about
 * @property {Code} code
 * @property {Source[]} sources
 * @property {{place: number[], size: number[]}} nodes All stacks as one tree, in preorder.
 * @property {Thread[]} threads
 * @property {{node: number[], thread: number[]}} rows The samples.
 * @property {CostEvent[]} events
 * @property {number} firstEvent
 * @property {import('../panels/heap_chart.mjs').HeapCurve[]} heapCurves
 * @property {number} bucketNanos
 * @property {number} bucketCount
 */

/**
 * @param {string} base64 Of gzipped JSON.
 * @returns {Promise<PageData>}
 */
export function unpackData(base64) {
  const packed = atob(base64);
  const bytes = new Uint8Array(packed.length);
  for (let index = 0; index < packed.length; ++index) bytes[index] = packed.charCodeAt(index);
  const source = new ReadableStream({
    start(controller) {
      controller.enqueue(bytes);
      controller.close();
    },
  });
  return new Response(source.pipeThrough(new DecompressionStream('gzip'))).json();
}
