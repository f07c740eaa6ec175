// What the differential flame graph shows: how the cost of each call path changed from A to B.

import {changeColour, NEUTRAL_COLOUR} from './colours.js';
import {costsOf} from './costs.js';
import {callerOf, data, frameOf, places, ROOT, stackCount} from './data.js';
import {fill, make, makeLink} from './dom.js';
import {formatCost, formatPercent, locationOf} from './format.js';
import {sumOver} from './search.js';
import {go, state} from './state.js';

/** @typedef {{a: number, b: number, change: number, margin: number, isNoise: boolean}} Change */

const LISTED_CHANGES = 20;

const sides = () => [costsOf(data.stacks, 0), costsOf(data.stacks, 1)];

/** @param {number} a @param {number} b @param {number} margin @returns {Change} */
const makeChange = (a, b, margin) =>
  ({a, b, change: b - a, margin, isNoise: Math.abs(b - a) <= margin});

/** @param {number} stack @param {'inclusive' | 'self'} part */
function changeOf(stack, part) {
  const [a, b] = sides();
  const margin = (data.margins || [])[2 * stack + (part === 'self' ? 1 : 0)];
  return makeChange(a[part][stack], b[part][stack], margin);
}

const byFunction = (data.changes || []).map(([place, a, b, selfA, selfB, margin, selfMargin]) =>
  ({place: places[place], inclusive: makeChange(a, b, margin),
    self: makeChange(selfA, selfB, selfMargin)}));

/**
 * All paths of one function have that function's interval. Others may be noisy together, so their
 * margins add up.
 * @param {number[]} stacks
 */
function changeOver(stacks) {
  const [a, b] = sides().map(({inclusive}) => sumOver(stacks, inclusive));
  const ids = new Set(stacks.map(stack => frameOf(stack).functionId));
  const whole = ids.size === 1 && byFunction.find(({place}) => ids.has(place.functionId));
  if (whole && Math.abs(whole.inclusive.a + whole.inclusive.b - a - b) <= 1e-6 * (a + b)) {
    return whole.inclusive;
  }
  const margins = stacks.map(stack => changeOf(stack, 'inclusive').margin);
  return makeChange(a, b, margins.reduce((sum, margin) => sum + margin, 0));
}

/** @param {number} change */
const formatSigned = change => (change > 0 ? '+' : '') + formatCost(data.metrics[0], change);

/** @param {Change} change */
function formatChange({a, change, margin, isNoise}) {
  if (!change) return 'none';
  const interval = margin ? ` ± ${formatCost(data.metrics[0], margin)}` : '';
  const growth = a ? (change > 0 ? '+' : '') + formatPercent(change / Math.abs(a)) : 'new';
  return `${formatSigned(change)}${interval} (${isNoise ? 'within noise' : growth})`;
}

/** @param {Change} change */
const figuresOfChange = change => [
  ['A', formatCost(data.metrics[0], change.a)],
  ['B', formatCost(data.metrics[1], change.b)],
  ['Change', formatChange(change)],
];

/** @param {number} stack */
function colourInComparison(stack) {
  const {a, b, change, isNoise} = changeOf(stack, 'inclusive');
  return isNoise ? NEUTRAL_COLOUR : changeColour(change / Math.max(Math.abs(a), Math.abs(b)));
}

/** @param {number} change @param {...import('./dom.js').Content} name */
const makeChangeRow = (change, ...name) =>
  make('tr', make('td.figure', formatSigned(change)), make('td.name', ...name));

/** The functions whose own cost changed most, wherever they are called. */
const listFunctions = () => byFunction
  .filter(({self}) => !self.isNoise)
  .slice(0, LISTED_CHANGES)
  .map(({place, self}) => {
    const showPaths = () => go({search: place.label, only: place.functionId, details: 'matches'});
    return makeChangeRow(self.change, makeLink(showPaths, place.label), ' ',
      make('small', locationOf(place)));
  });

/**
 * The frames whose own cost changed most, at or below some stacks.
 * @param {number[]} tops
 */
function listFrames(tops) {
  const isInside = new Uint8Array(stackCount);
  for (const stack of tops) isInside[stack] = 1;
  const changes = [];
  for (let stack = 1; stack < stackCount; stack++) {
    isInside[stack] |= isInside[callerOf(stack)];
    const {change, isNoise} = changeOf(stack, 'self');
    if (isInside[stack] && !isNoise) changes.push({stack, change});
  }
  changes.sort((a, b) => Math.abs(b.change) - Math.abs(a.change));
  return changes.slice(0, LISTED_CHANGES).map(({stack, change}) => {
    const link = makeLink(() => go({zoom: stack, details: 'frame'}), frameOf(stack).label);
    const caller = make('small', callerOf(stack) ? ` in ${frameOf(callerOf(stack)).label}` : '');
    return makeChangeRow(change, link, caller);
  });
}

/** @param {number[]} tops */
function showGreatestChanges(tops) {
  const isWhole = tops[0] === ROOT;
  const rows = isWhole ? listFunctions() : listFrames(tops);
  const title = `Greatest changes of excl., ${isWhole ? 'by function' : 'by call path here'}`;
  fill('aside-title', rows.length ? title : 'No change beyond noise');
  fill('changes', ...rows);
}

/** @type {import('./flame.js').FlameContent} */
export const flameOfComparison = {
  columns: () => sides().filter((_, side) => state.width !== 'ba'[side]),
  allColumns: sides,
  colourOf: colourInComparison,
  hasTellingColours: () => true,
  legend: () => [
    [changeColour(-0.5), 'halved or less'],
    [changeColour(-0.05), 'fell'],
    [NEUTRAL_COLOUR, 'the same, or within noise'],
    [changeColour(0.05), 'grew'],
    [changeColour(0.5), 'doubled or more'],
  ],
  tipOf: stack =>
    figuresOfChange(changeOf(stack, 'inclusive')).map(pair => pair.join(' ')).join(', '),
  sumOf: stacks => formatChange(changeOver(stacks)),
  figuresOf: stack => [
    ...figuresOfChange(changeOf(stack, 'inclusive')),
    ['Change of excl.', formatChange(changeOf(stack, 'self'))],
  ],
  figuresOfMatches: ({outermost}) => figuresOfChange(changeOver(outermost)),
  showAside: showGreatestChanges,
};
