// The stacks as one tree in preorder, so that a subtree is the nodes from its root up to that
// root's `end`. Node 0 is the root and has no place.
/** @import {PageData} from './data.mjs' */
import { NONE } from './data.mjs';

/**
 * @typedef {object} Tree
 * @property {Int32Array} place
 * @property {Int32Array} end
 * @property {Int32Array} parent
 * @property {Int32Array} original Each node's index in the data.
 * @property {Int32Array} nearest For each node of the data, itself or its nearest caller here.
 */

/**
 * Hides the frames that are not `kept`, so that their costs go to their callers.
 * @param {PageData['nodes']} nodes
 * @param {ArrayLike<boolean>} kept By place.
 * @returns {Tree}
 */
export function hideFrames(nodes, kept) {
  const total = nodes.place.length;
  const [place, end, parent, original, nearest] = Array.from(
    { length: 5 },
    () => new Int32Array(total),
  );
  place[0] = parent[0] = NONE;
  let count = 1;
  let open = 0;
  for (let index = 1; index < total; ++index) {
    for (; original[open] + nodes.size[original[open]] <= index; open = parent[open]) {
      end[open] = count;
    }
    if (kept[nodes.place[index]]) {
      place[count] = nodes.place[index];
      parent[count] = open;
      original[count] = index;
      open = count++;
    }
    nearest[index] = open;
  }
  for (; open !== NONE; open = parent[open]) end[open] = count;
  return { place: place.subarray(0, count), end, parent, original, nearest };
}

/**
 * For each node, the place of its innermost frame that is `wanted`, or NONE.
 * @param {Tree} tree
 * @param {ArrayLike<boolean>} wanted By place.
 */
export function innermostPlaces({ place, parent }, wanted) {
  const found = new Int32Array(place.length);
  found[0] = NONE;
  for (let node = 1; node < place.length; ++node) {
    found[node] = wanted[place[node]] ? place[node] : found[parent[node]];
  }
  return found;
}
