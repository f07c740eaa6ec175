// The cell that names a function or a loop in any table.

import {data} from './data.js';
import {make, makeLink} from './dom.js';
import {titlesOf} from './format.js';
import {currentColumn, go} from './state.js';
import {findTableRow} from './table_rows.js';

/** @typedef {import('./data.js').Place} Place */

const SEARCHED_METRICS = 64;

/** @param {Place} place @param {import('./dom.js').Content} title @param {string} detail */
export function makePlaceCell(place, title, detail) {
  const cell = make('td.name', title, ' ', make('small', detail));
  cell.title = [place.name, detail].filter(Boolean).join('\n');
  return cell;
}

/**
 * Its name leads to its row in the table, if it has one: under another metric if need be.
 * @param {Place} place
 * @param {object} [given]
 * @param {string} [given.title]
 * @param {string} [given.detail]
 * @param {number} [given.column] of the metric that the row is to be shown with
 * @param {number} [given.line] of the source, to be in view
 * @param {string} [given.kind] of the table, if that is not of functions
 */
export function makeLinkedCell(place, given = {}) {
  const [usualTitle, usualDetail] = titlesOf(place);
  const {title = usualTitle, detail = usualDetail, line = 0, kind} = given;
  const {column: usual = currentColumn()} = given;
  const columns = [usual, ...data.metrics.slice(0, SEARCHED_METRICS).keys()];
  const column = columns.find(each => findTableRow(place, each, kind)) || 0;
  const row = findTableRow(place, column, kind);
  const metric = data.metrics[column].name;
  const showRow = () => go({view: 'table', metric, kind: row.split(':')[0], row, line, search: ''});
  return makePlaceCell(place, row ? makeLink(showRow, title) : title, detail);
}
