// What a name says most is its last part, so a narrow box gives up the others first.

/** @param {string} name */
function withoutTemplateArguments(name) {
  let depth = 0;
  let plain = '';
  for (const letter of name) {
    if (letter === '<' && (depth > 0 || /\w$/.test(plain)) && !plain.endsWith('operator')) ++depth;
    else if (letter === '>' && depth > 0) --depth;
    else if (depth === 0) plain += letter;
  }
  return depth === 0 ? plain : name;
}

/**
 * The label, and then ever shorter ones. A change that it starts with is the last to go.
 * @param {string} label
 * @returns {Generator<string>}
 */
export function* everShorter(label) {
  yield label;
  const change = /^[+-]?[\d.]+% /.exec(label)?.[0] ?? '';
  const scopes = withoutTemplateArguments(label.slice(change.length)).split('::');
  // A lambda or a region is known by its function.
  while (scopes.length > 1 && /^[{(]/.test(scopes[scopes.length - 1])) {
    scopes.push(scopes.splice(-2).join('::'));
  }
  for (let first = 0; first < scopes.length; ++first) yield change + scopes.slice(first).join('::');
  if (change) yield scopes[scopes.length - 1];
}
