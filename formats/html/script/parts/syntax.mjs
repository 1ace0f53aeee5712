// Enough colour to find one's way in C, C++ and Rust. Each line is taken on its own.
import { make } from './dom.mjs';

const KEYWORDS =
  'auto break case catch class const constexpr continue default delete do else enum fn for goto ' +
  'if impl inline let loop match mut namespace new pub return static struct switch template ' +
  'throw try typedef typename unsafe use using virtual volatile while';

const TOKENS = new RegExp(
  [
    String.raw`(?<comment>//.*|/\*.*?(?:\*/|$)|^\s*\*(?: .*|/|$))`,
    String.raw`(?<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)')`,
    String.raw`(?<keyword>^\s*#\s*\w+|\b(?:${KEYWORDS.replaceAll(' ', '|')})\b)`,
  ].join('|'),
  'g',
);

/**
 * @param {string} text
 * @returns {(Node | string)[]}
 */
export function highlighted(text) {
  const pieces = [];
  let done = 0;
  for (const { 0: token, index, groups = {} } of text.matchAll(TOKENS)) {
    const kind = Object.keys(groups).find((name) => groups[name] !== undefined);
    pieces.push(text.slice(done, index), make(`span.${kind}`, {}, token));
    done = index + token.length;
  }
  return [...pieces, text.slice(done)];
}
