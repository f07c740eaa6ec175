// Which names a query matches, and where they lie in the flame graph.

import {ROOT, callerOf, frameOf, places, stackCount} from './data.js';
import {remembering} from './memo.js';

/**
 * @typedef {object} Matches
 * @property {Set<import('./data.js').Place>} places
 * @property {number[]} outermost those in no other, so that no cost counts twice; the widest first
 * @property {Uint8Array} leadsToMatch by stack
 */

/**
 * C++ names are full of operators, so a query is a pattern only if no name has it as plain text.
 * @param {string} query
 * @returns {?(name: string) => boolean} null if it is not a valid pattern
 */
function makeMatcher(query) {
  const text = query.toLowerCase();
  /** @param {string} name */
  const contains = name => name.toLowerCase().includes(text);
  if (places.some(({name}) => contains(name))) return contains;
  try {
    const pattern = new RegExp(query, 'i');
    return name => pattern.test(name);
  } catch {
    return null;
  }
}

export const matcherOf = remembering(makeMatcher);

/** @param {string} query */
export const describeMiss = query =>
  (matcherOf(query) ? 'No match' : 'No match, and not a valid pattern; .* stands for any text');

/** @param {string} query @param {import('./shape.js').Shape} shape @returns {Matches} */
export function findMatches(query, shape) {
  const matcher = matcherOf(query);
  const matching = new Set(matcher ? places.filter(({name}) => matcher(name)) : []);
  matching.delete(frameOf(ROOT));
  /** @param {number} stack */
  const isMatch = stack => shape.widths[stack] > 0 && matching.has(frameOf(stack));
  const outermost = [];
  const isCovered = new Uint8Array(stackCount);
  for (let stack = 1; stack < stackCount; stack++) {
    isCovered[stack] = isCovered[callerOf(stack)];
    if (isCovered[stack] || !isMatch(stack)) continue;
    isCovered[stack] = 1;
    outermost.push(stack);
  }
  const leadsToMatch = new Uint8Array(stackCount);
  for (let stack = stackCount - 1; stack > ROOT; stack--) {
    if (isMatch(stack)) leadsToMatch[stack] = 1;
    leadsToMatch[callerOf(stack)] |= leadsToMatch[stack];
  }
  outermost.sort((a, b) => shape.widths[b] - shape.widths[a]);
  return {places: matching, outermost, leadsToMatch};
}

/** @param {number[]} stacks @param {Float64Array} costs by stack */
export const sumOver = (stacks, costs) => stacks.reduce((sum, stack) => sum + costs[stack], 0);
