// The rows of the table of functions and loops: which there are, their order, and their callers.

import {costsOf} from './costs.js';
import {data, parentOf, placeOf, rowCount} from './data.js';
import {titlesOf} from './format.js';

/**
 * @typedef {object} TableRow
 * @property {string} id as in the address
 * @property {import('./data.js').Table} table
 * @property {string[]} titles
 * @property {number} row
 * @property {import('./data.js').Place} place
 * @property {import('./costs.js').Costs} costs
 */

/** @type {Record<string, ((a: TableRow, b: TableRow) => number) | undefined>} */
const ORDERS = {
  self: (a, b) => Math.abs(b.costs.self[b.row]) - Math.abs(a.costs.self[a.row]),
  inclusive: (a, b) => Math.abs(b.costs.inclusive[b.row]) - Math.abs(a.costs.inclusive[a.row]),
  excess: (a, b) => excessOf(b) - excessOf(a),
  name: (a, b) => a.titles[0].localeCompare(b.titles[0], 'en', {numeric: true}),
};

/**
 * How far the greatest rank's inclusive cost lies above the mean.
 * @param {TableRow} tableRow
 */
export const excessOf = ({costs, row}) => costs.greatest[row] * costs.imbalance(row);

const {functions, loops, lines, ownFunctions, ownLines} = data;
const TABLES = new Map(Object.entries({functions, loops, lines, ownFunctions, ownLines}));

/** @param {import('./data.js').Table} table */
export const isOfLines = table => table === lines || table === ownLines;

/** @param {string} kind @param {number} column @returns {TableRow[]} */
function rowsOfKind(kind, column) {
  const table = TABLES.get(kind);
  if (!table) return [];
  const costs = costsOf(table, column);
  const rows = [];
  for (let row = 1; row < rowCount(table); row++) {
    if (!costs.has(row)) continue;
    const place = placeOf(table, row);
    const titles = titlesOf(place, isOfLines(table));
    rows.push({id: `${kind}:${row}`, table, titles, row, place, costs});
  }
  return rows;
}

/**
 * @param {string} kind the name of a table, or "both" for functions and loops
 * @param {number} column
 * @param {Set<TableRow['place']>} matching
 * @param {string} sort
 * @param {boolean} isReversed
 */
export function listTableRows(kind, column, matching, sort, isReversed) {
  const rows = (kind === 'both' ? ['functions', 'loops'] : [kind])
    .flatMap(one => rowsOfKind(one, column)).filter(({place}) => matching.has(place));
  rows.sort(ORDERS.inclusive).sort(ORDERS[sort] || ORDERS.self);
  return isReversed ? rows.reverse() : rows;
}

/**
 * Loops and lines without source are told apart only by their functions.
 * @param {TableRow['place']} a
 * @param {TableRow['place']} b
 */
const haveSameLine = (a, b) =>
  a.file === b.file && a.line === b.line && (a.line > 0 || a.functionId === b.functionId);

/**
 * The id of a loop's, line's or function's row; "" if it is folded or has no cost in the column.
 * @param {TableRow['place']} place
 * @param {number} column
 * @param {string} usualKind of table, unless the place is a loop
 */
export function findTableRow(place, column, usualKind = 'functions') {
  const kind = place.isLoop ? 'loops' : usualKind;
  const table = TABLES.get(kind);
  for (let row = 1; table && row < rowCount(table); row++) {
    const other = placeOf(table, row);
    const isSame = !place.isLoop && !isOfLines(table)
      ? place.functionId > 0 && other.functionId === place.functionId
      : haveSameLine(other, place);
    if (isSame && costsOf(table, column).has(row)) return `${kind}:${row}`;
  }
  return '';
}

/**
 * The costliest first.
 * @param {TableRow} tableRow
 */
export function callersOf({table: {callers}, place, costs}) {
  if (!callers) return [];
  const {inclusive} = costsOf(callers, costs.column);
  /** @param {TableRow['place']} callee */
  const isOwn = callee =>
    (place.isLoop ? haveSameLine(callee, place) : callee.functionId === place.functionId);
  return [...inclusive.keys()]
    .filter(call => inclusive[call] && parentOf(callers, call))
    .filter(call => isOwn(placeOf(callers, parentOf(callers, call))))
    .map(call => ({place: placeOf(callers, call), cost: inclusive[call]}))
    .sort((a, b) => Math.abs(b.cost) - Math.abs(a.cost));
}
