// The data that writer.cpp writes. Tables are columns of equal length, which refer to one
// another by index, and NONE refers to nothing. An entry of `places` is a TreeFrame of
// views/trees/frame_tree.h: a function at a line, which may be inlined or restored. A call graph's
// arcs are a second tree, an ArcTree, with places of its own.

export const NONE = -1;

/**
 * @typedef {'your code' | 'library' | 'program' | 'kernel' | 'waiting' | 'unknown'} Family
 * @typedef {{self: ArrayLike<number>, inclusive: ArrayLike<number>}} Sums
 *
 * @typedef {object} Side An event's costs in one of two compared runs, or in the only one.
 * @property {number} total
 * @property {number} filteredOut What the options of the command line left out.
 * @property {number[]} rows
 * @property {number[]} arcRows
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
 * @typedef {object} CodeSymbol
 * @property {string} name
 * @property {string} module
 * @property {string} flags How it was built.
 * @property {string} address In hexadecimal, since it may exceed 2^53.
 * @property {number} first Its instructions are those from `first` up to `end`.
 * @property {number} end
 *
 * @typedef {object} Machine
 * @property {CodeSymbol[]} symbols
 * @property {{offset: number[], text: string[], chain: number[], target: number[],
 *     remark: string[]}} instructions `target` is the instruction that a jump leads to.
 * @property {{outer: number[], name: string[], label: string[], line: number[]}} chains Of
 *     inlined functions. A label is the shortest name.
 *
 * @typedef {object} Code
 * @property {string[]} files
 * @property {{name: string[], fullName: string[], labels: string[][], module: string[],
 *     file: number[], line: number[], isMark: number[], isNested: number[], family: Family[]}}
 *     functions A full name is empty where it equals the name, and labels are ever shorter names.
 *     A mark, such as [blocked], stands for no code. A nested one is Valgrind's for a recursion.
 * @property {{file: number[], number: number[]}} lines
 * @property {{function: number[], line: number[], inlined: number[], restored: number[],
 *     isArc: number[], instruction: number[]}} places
 * @property {Machine} machine
 *
 * @typedef {object} Axis See Timeline::Axis in src/model/timeline.h.
 * @property {number} bucketNanos
 * @property {number} bucketCount
 * @property {number} start
 * @property {number | null} from
 * @property {number | null} to
 * @property {number} hasSampleOnEdge
 *
 * @typedef {Record<'whole' | 'normalizedWhole' | 'varianceRate' | 'roundingRate' | 'totalSpread' |
 *     'spreadPenalty' | 'lostShare', number>} NoiseTerms See src/views/compare/noise.h.
 *
 * @typedef {object} Comparison All but its runs is of the first event.
 * @property {string} summary
 * @property {number} isWithinNoise Of the total.
 * @property {string[]} bases
 * @property {number} runs Of the later side.
 * @property {number} isNormalized
 * @property {number} baseFactor
 * @property {NoiseTerms} terms
 * @property {Sums} spreads By function.
 *
 * @typedef {object} About
 * @property {string} version
 * @property {string} command
 * @property {string} subject The command without perf's part.
 * @property {string} date This and the next four are empty where the input does not say.
 * @property {string} processor
 * @property {string} cores
 * @property {string} kernel
 * @property {string} recorder
 * @property {number} averagedRuns More than 1 if the costs are the mean of several runs.
 * @property {string} ownCode
 * @property {string[]} inputs
 * @property {string[]} comments
 * @property {string[][]} warnings Each as its lines.
 * @property {string[][]} notes
 * @property {number} pruned
 * @property {number} estimated The stacks are estimates, and there are no arcs beside them.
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
 * @property {Axis} axis
 * @property {{nodes: PageData['nodes'], rows: PageData['rows'] & {calls: number[]}} | null} arcs
 * @property {Comparison | null} comparison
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
