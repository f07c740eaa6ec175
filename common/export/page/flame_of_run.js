// What the flame graph of a run shows: its colours, and the figures of a frame or of all matches.

import {
  activityColour, colouredModules, imbalanceColour, moduleColour, NEUTRAL_COLOUR,
} from './colours.js';
import {costsByRank, costsOf, greatestOf} from './costs.js';
import {activityOf, data, frameOf, placeOf, rowCount, stackCount} from './data.js';
import {baseName, formatCost, formatPercent, formatShare} from './format.js';
import {showRankChart} from './rank_chart.js';
import {sumOver} from './search.js';
import {currentColumn, currentMetric, state} from './state.js';

/** @typedef {import('./search.js').Matches} Matches */

const stackCosts = () => costsOf(data.stacks, currentColumn());

/** @param {number} stack */
function colourInRun(stack) {
  if (state.colour === 'imbalance') return imbalanceColour(stackCosts().imbalance(stack));
  if (!stack) return NEUTRAL_COLOUR;
  if (state.colour === 'activity') return activityColour(activityOf(stack));
  return moduleColour(frameOf(stack).module, frameOf(stack).functionId);
}

/** @param {(stack: number) => string} describe @returns {Set<string>} */
function distinctInGraph(describe) {
  const costs = stackCosts();
  const found = new Set();
  for (let stack = 1; stack < stackCount; stack++) {
    if (costs.has(stack)) found.add(describe(stack));
  }
  return found;
}

function legendOfRun() {
  if (state.colour === 'imbalance') {
    return [
      [imbalanceColour(0), 'even'],
      [imbalanceColour(0.25), '25% imbalance'],
      [imbalanceColour(0.5), '50% or more: the greatest is twice the mean'],
    ];
  }
  if (state.colour === 'activity') {
    return [...distinctInGraph(activityOf)].map(name => [activityColour(name), name]);
  }
  const modules = distinctInGraph(stack => frameOf(stack).module);
  return colouredModules
    .filter(module => modules.has(module))
    .map(module => [moduleColour(module), baseName(module)]);
}

/** @param {number} stack */
function tipInRun(stack) {
  const costs = stackCosts();
  const parts = [
    formatShare(costs.metric, costs.inclusive[stack]),
    `excl. ${formatCost(costs.metric, costs.self[stack])}`,
  ];
  if (costs.ranks > 1) parts.push(`imbalance ${formatPercent(costs.imbalance(stack))}`);
  return parts.join(', ');
}

/**
 * If only one function matches, its row in the table. That has exact figures even where paths are
 * folded and ranks binned.
 * @param {Matches} matches
 */
function soleFunction(matches) {
  const table = data.functions;
  if (!table) return null;
  const costs = costsOf(table, currentColumn());
  const rows = [];
  for (let row = 1; row < rowCount(table); row++) {
    if (costs.has(row) && matches.places.has(placeOf(table, row))) rows.push(row);
  }
  if (rows.length !== 1) return null;
  const {functionId} = placeOf(table, rows[0]);
  const isAlone = matches.outermost.every(stack => frameOf(stack).functionId === functionId);
  return isAlone ? {costs, row: rows[0]} : null;
}

/** @param {Matches} matches */
function figuresOfMatches(matches) {
  const sole = soleFunction(matches);
  if (sole) return sole.costs.figures(sole.row);
  const costs = stackCosts();
  const cost = sumOver(matches.outermost, costs.inclusive);
  const bars = costsByRank(matches.outermost, costs.column);
  const isBinned = Boolean(data.bins && data.bins.size > 1);
  return [
    [data.stacks.folded ? 'Incl., at least' : 'Incl.', formatShare(costs.metric, cost)],
    ...(bars.length ? costs.spreadFigures(cost, greatestOf(bars), isBinned) : []),
  ];
}

/** @type {import('./flame.js').FlameContent} */
export const flameOfRun = {
  columns: () => [stackCosts()],
  allColumns: () => [stackCosts()],
  colourOf: colourInRun,
  hasTellingColours: () => state.colour !== 'module',
  legend: legendOfRun,
  tipOf: tipInRun,
  sumOf: stacks => formatShare(currentMetric(), sumOver(stacks, stackCosts().inclusive)),
  figuresOf: stack => stackCosts().figures(stack),
  figuresOfMatches,
  showAside(stacks) {
    const {column, inclusive, ranks} = stackCosts();
    showRankChart(costsByRank(stacks, column), sumOver(stacks, inclusive) / ranks);
  },
};
