// The rows of the table of functions and loops: which there are, their order, and their callers.

import {costsOf} from './costs.js';
import {data, placeOf, rowCount} from './data.js';
import {titlesOf} from './format.js';
import {matcherOf} from './search.js';

/**
 * @typedef {object} TableRow
 * @property {string} id as in the address
 * @property {import('./data.js').Table} table
 * @property {number} row
 * @property {import('./data.js').Place} place
 * @property {import('./costs.js').Costs} costs
 */

/** @type {Record<string, ((a: TableRow, b: TableRow) => number) | undefined>} */
const ORDERS = {
  self: (a, b) => Math.abs(b.costs.self[b.row]) - Math.abs(a.costs.self[a.row]),
  inclusive: (a, b) => Math.abs(b.costs.inclusive[b.row]) - Math.abs(a.costs.inclusive[a.row]),
  excess: (a, b) => excessOf(b) - excessOf(a),
  name: (a, b) => titlesOf(a.place)[0].localeCompare(titlesOf(b.place)[0], 'en', {numeric: true}),
};

/**
 * How far the greatest rank's inclusive cost lies above the mean.
 * @param {TableRow} tableRow
 */
export const excessOf = ({costs, row}) => costs.greatest[row] * costs.imbalance(row);

/** @param {'functions' | 'loops'} kind @param {number} column @returns {TableRow[]} */
function rowsOfKind(kind, column) {
  const table = data[kind];
  if (!table) return [];
  const costs = costsOf(table, column);
  const rows = [];
  for (let row = 1; row < rowCount(table); row++) {
    if (!costs.has(row)) continue;
    rows.push({id: `${kind}:${row}`, table, row, place: placeOf(table, row), costs});
  }
  return rows;
}

/**
 * @param {string} kind "functions", "loops" or "both"
 * @param {number} column
 * @param {string} query matches names, and the files of loops
 * @param {string} sort
 * @param {boolean} isReversed
 */
export function listTableRows(kind, column, query, sort, isReversed) {
  const matcher = matcherOf(query) || (() => false);
  const text = query.toLowerCase();
  const rows = [
    ...(kind === 'loops' ? [] : rowsOfKind('functions', column)),
    ...(kind === 'functions' ? [] : rowsOfKind('loops', column)),
  ].filter(({place}) =>
    matcher(place.name) || (place.isLoop && titlesOf(place)[0].toLowerCase().includes(text)));
  rows.sort(ORDERS.inclusive).sort(ORDERS[sort] || ORDERS.self);
  return isReversed ? rows.reverse() : rows;
}

/**
 * The id of a loop's row, or of a function's; "" if it is folded.
 * @param {TableRow['place']} place
 */
export function findTableRow(place) {
  const kind = place.isLoop ? 'loops' : 'functions';
  const table = data[kind];
  for (let row = 1; table && row < rowCount(table); row++) {
    const other = placeOf(table, row);
    const isSame = place.isLoop
      ? other.file === place.file && other.line === place.line
      : other.functionId === place.functionId;
    if (isSame) return `${kind}:${row}`;
  }
  return '';
}

/**
 * The costliest first.
 * @param {TableRow} tableRow
 */
export function callersOf({table, row, costs}) {
  const {inclusive} = costsOf(table.callers, costs.column);
  return [...table.callees.keys()]
    .filter(call => table.callees[call] === row && inclusive[call] !== 0)
    .map(call => ({place: placeOf(table.callers, call), cost: inclusive[call]}))
    .sort((a, b) => Math.abs(b.cost) - Math.abs(a.cost));
}
