// Which places a search matches, and where they lie in the flame graph.

import {ROOT, callerOf, data, frameOf, placeOf, places, rowCount, stackCount} from './data.js';
import {baseName, counted, sourceOf} from './format.js';
import {remembering} from './memo.js';
import {state} from './state.js';

/** @typedef {import('./data.js').Place} Place */

/**
 * @typedef {object} Matches
 * @property {Set<Place>} places
 * @property {number[]} outermost those in no other, so that no cost counts twice; the widest first
 * @property {Uint8Array} leadsToMatch by stack
 * @property {Uint8Array} liesInMatch by stack
 */

const LISTED_NAMES = 5;

/**
 * Without parameters and template arguments, which name types and not the function.
 * @param {string} name
 * @returns {string}
 */
function bareName(name) {
  const shorter = name.replace(/(?<=[\w>\]])(\([^()]*\)|<[^<>]*>)/g, '');
  return shorter === name ? name : bareName(shorter);
}

/** @param {import('./data.js').Sheet} sheet */
const placesOf = sheet => Array.from({length: rowCount(sheet)}, (_, row) => placeOf(sheet, row));

/** Those that a view can show. The rows of answers, such as modules, would only get in the way. */
const candidates = [...new Set([
  ...[data.stacks, data.functions, data.loops, data.lines, data.ownFunctions, data.ownLines]
    .flatMap(sheet => (sheet ? placesOf(sheet) : [])),
  ...(data.timeline || {layers: []}).layers.flatMap(({subjects}) => subjects)
    .map(({place}) => places[place]),
])].filter(place => place !== frameOf(ROOT));

const bareNames = new Map(places.map(({name}) => [name, bareName(name)]));

/** @param {string} source @param {string} [flags] */
function patternOrNull(source, flags) {
  try {
    return new RegExp(source, flags);
  } catch {
    return null;
  }
}

/**
 * The ways to read a query, the most exact first. C++ names are full of operators, so it is a
 * pattern only if no name has it as text. In a name that was printed, ".." stands for any text.
 * @param {string} query
 * @returns {((place: Place) => boolean)[]}
 */
function readingsOf(query) {
  const text = query.replace(/ (\(inlined\)|\[I\])$/, '');
  const lower = text.toLowerCase();
  const escaped = text.split('..').map(part => part.replace(/[^\w\s]/g, '\\$&'));
  const [printed, pattern, anyCase] =
    [patternOrNull(escaped.join('.*')), patternOrNull(query), patternOrNull(query, 'i')];
  /** @param {Place} place */
  const bare = ({name}) => bareNames.get(name) || name;
  return [
    place => bare(place).includes(text),
    place => place.label === text,
    place => [baseName(place.file), sourceOf(place), baseName(place.module)].includes(text),
    place => bare(place).toLowerCase().includes(lower),
    place => Boolean(printed && printed.test(place.name)),
    place => Boolean(pattern && pattern.test(place.name)),
    place => `${sourceOf(place)} ${place.file} ${place.module}`.toLowerCase().includes(lower),
    place => Boolean(anyCase && anyCase.test(place.name)),
  ];
}

/**
 * @param {string} query
 * @param {number} functionId unless 0, the query only names this one function
 * @returns {Set<Place>}
 */
function findPlaces(query, functionId) {
  if (functionId) return new Set(places.filter(place => place.functionId === functionId));
  const reading = readingsOf(query).find(test => candidates.some(test));
  return new Set(reading ? candidates.filter(reading) : []);
}

const placesOfQuery = remembering(findPlaces);

/** All of them if there is no search. */
export const matchingPlaces = () => placesOfQuery(state.search, state.search ? state.only : 0);

export const describeMiss = () => (patternOrNull(state.search)
  ? 'No match' : 'No match, and not a valid pattern; .* stands for any text');

/**
 * Says which names a sum is of, unless that is only the one that was asked for.
 * @param {Place[]} added
 */
export function describeNames(added) {
  const names = [...new Set(added.map(({label}) => label))];
  if (names.length === 1 && names[0].toLowerCase() === state.search.toLowerCase()) return '';
  const rest = names.length - LISTED_NAMES;
  const more = rest > 0 ? ` and ${counted(rest, 'other name')}` : '';
  return `Adds up ${names.slice(0, LISTED_NAMES).join(', ')}${more}.`;
}

/** @param {Set<Place>} matching @param {import('./shape.js').Shape} shape @returns {Matches} */
export function findMatches(matching, shape) {
  /** @param {number} stack */
  const isMatch = stack => shape.widths[stack] > 0 && matching.has(frameOf(stack));
  const outermost = [];
  const liesInMatch = new Uint8Array(stackCount);
  for (let stack = 1; stack < stackCount; stack++) {
    liesInMatch[stack] = liesInMatch[callerOf(stack)];
    if (liesInMatch[stack] || !isMatch(stack)) continue;
    liesInMatch[stack] = 1;
    outermost.push(stack);
  }
  const leadsToMatch = new Uint8Array(stackCount);
  for (let stack = stackCount - 1; stack > ROOT; stack--) {
    if (isMatch(stack)) leadsToMatch[stack] = 1;
    leadsToMatch[callerOf(stack)] |= leadsToMatch[stack];
  }
  outermost.sort((a, b) => shape.widths[b] - shape.widths[a]);
  return {places: matching, outermost, leadsToMatch, liesInMatch};
}

/** @param {number[]} stacks @param {Float64Array} costs by stack */
export const sumOver = (stacks, costs) => stacks.reduce((sum, stack) => sum + costs[stack], 0);
