// What the differential flame graph shows: how the cost of each call path changed from A to B.

import {changeColour, NEUTRAL_COLOUR} from './colours.js';
import {costsOf} from './costs.js';
import {callerOf, data, frameOf, stackCount} from './data.js';
import {fill, make, makeLink} from './dom.js';
import {formatCost, formatPercent} from './format.js';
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

/** @param {number[]} stacks */
function changeOver(stacks) {
  const [a, b] = sides();
  return makeChange(sumOver(stacks, a.inclusive), sumOver(stacks, b.inclusive), 0);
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

/**
 * Lists the frames whose own cost changed most, at or below some stacks.
 * @param {number[]} tops
 */
function showGreatestChanges(tops) {
  const isInside = new Uint8Array(stackCount);
  for (const stack of tops) isInside[stack] = 1;
  const changes = [];
  for (let stack = 1; stack < stackCount; stack++) {
    isInside[stack] |= isInside[callerOf(stack)];
    const {change, isNoise} = changeOf(stack, 'self');
    if (isInside[stack] && !isNoise) changes.push({stack, change});
  }
  changes.sort((a, b) => Math.abs(b.change) - Math.abs(a.change));
  const rows = changes.slice(0, LISTED_CHANGES).map(({stack, change}) => {
    const link = makeLink(() => go({zoom: stack, details: 'frame'}), frameOf(stack).label);
    const caller = make('small', callerOf(stack) ? ` in ${frameOf(callerOf(stack)).label}` : '');
    return make('tr', make('td.figure', formatSigned(change)), make('td.name', link, caller));
  });
  fill('aside-title', rows.length ? 'Greatest changes of self here' : 'No change beyond noise');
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
  sumOf: stacks => formatSigned(changeOver(stacks).change),
  figuresOf: stack => [
    ...figuresOfChange(changeOf(stack, 'inclusive')),
    ['Change of excl.', formatChange(changeOf(stack, 'self'))],
  ],
  figuresOfMatches: ({outermost}) => figuresOfChange(changeOver(outermost)),
  showAside: showGreatestChanges,
};
