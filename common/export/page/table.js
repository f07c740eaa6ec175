// The table of functions and loops, and the pane with the callers and source of the selected row.

import {data} from './data.js';
import {element, fill, make, makeBarCell, makeFigures, makeLink, makeTable} from './dom.js';
import {
  counted, describeFolding, formatInColumn, formatPercent, formatShare, locationOf,
} from './format.js';
import {remembering} from './memo.js';
import {makeLinkedCell, makePlaceCell} from './place_cell.js';
import {describeMiss, describeNames, matchingPlaces} from './search.js';
import {makeSource} from './source.js';
import {currentColumn, go, holding, state} from './state.js';
import {callersOf, excessOf, isOfLines, listTableRows} from './table_rows.js';

/** @typedef {import('./table_rows.js').TableRow} TableRow */

const ROWS_AT_ONCE = 200;
const SHOWN_CALLERS = 50;

const sortedRows = remembering(listTableRows);

/** What is on the screen. More rows are added as they are needed. */
const listing = {rows: /** @type {TableRow[]} */ ([]), position: 0, body: make('tbody')};

/** @param {string} sort @param {string} title */
function makeSortLink(sort, title) {
  const isCurrent = state.sort === sort;
  const isUsual = state.order === 'usual';
  const arrow = isUsual === (sort === 'name') ? ' ▲' : ' ▼';
  const order = isCurrent && isUsual ? 'reversed' : 'usual';
  const link = makeLink(() => go({sort, order, row: ''}), title, isCurrent ? arrow : '');
  link.id = `sort-${sort}`;
  return link;
}

/** @param {TableRow} tableRow */
function makeTableRow(tableRow) {
  const {id, row, place, titles: [title, detail], costs} = tableRow;
  const {metric} = costs;
  const cells = [costs.self[row], costs.inclusive[row]].flatMap(cost => [
    make('td.figure', formatInColumn(metric, cost)),
    makeBarCell(cost / metric.total, formatPercent(cost / metric.total)),
  ]);
  if (costs.hasPeaks) {
    cells.push(make('td.figure.optional', formatInColumn(metric, excessOf(tableRow))));
  }
  const made = make('tr', ...cells, makePlaceCell(place, title, detail));
  made.addEventListener('click', () => go({row: id}));
  return made;
}

/** @param {number} count */
function extendListing(count) {
  const {rows, body} = listing;
  for (const row of rows.slice(body.children.length, count)) body.append(makeTableRow(row));
}

/** @param {TableRow[]} rows */
function restartListing(rows) {
  const heads = [
    make('th.figure', makeSortLink('self', 'Excl.')), make('th'),
    make('th.figure', makeSortLink('inclusive', 'Incl.')), make('th'),
  ];
  if (rows.length && rows[0].costs.hasPeaks) {
    const head = make('th.figure.optional', makeSortLink('excess', 'Above mean'));
    head.title = 'How far the greatest inclusive cost of one rank or thread lies above the mean';
    heads.push(head);
  }
  heads.push(make('th.name', makeSortLink('name', 'Name')));
  listing.rows = rows;
  listing.body = make('tbody');
  fill('listing', make('table', make('thead', make('tr', ...heads)), listing.body));
  element('listing').scrollTop = 0;
}

/** @param {TableRow} tableRow */
function makeCallers(tableRow) {
  const {table, costs: {metric, inclusive}} = tableRow;
  const whole = inclusive[tableRow.row];
  /** @param {number} cost @param {HTMLElement} name */
  const makeRow = (cost, name) => make('tr', make('td.figure', formatInColumn(metric, cost)),
    makeBarCell(cost / whole, formatPercent(cost / whole)), name);
  const callers = callersOf(tableRow);
  const shown = callers.slice(0, SHOWN_CALLERS);
  const rows = shown.map(({place, cost}) =>
    makeRow(cost, makeLinkedCell(place, {line: place.line})));
  const rest = shown.reduce((left, {cost}) => left - cost, whole);
  if (Math.abs(rest / whole) > 1e-6) {
    const isCut = Boolean(table.callers && table.callers.folded) || shown.length < callers.length;
    rows.push(makeRow(rest, make('td.name', make('small', isCut ? 'others' : 'no caller'))));
  }
  const title = tableRow.place.isLoop ? 'Caller of its function' : 'Caller';
  return make('div.callers', makeTable(['Incl.', '', title], rows));
}

/** @param {TableRow} tableRow */
function showSelection(tableRow) {
  const {table, row, place, titles, costs} = tableRow;
  const showPaths = () =>
    go({view: 'flame', search: place.label, only: place.functionId, zoom: 0, details: 'matches'});
  const isLine = isOfLines(table);
  const hottest = table.hottestLines && (table.hottestLines[row] || place.line);
  fill('selection',
    make('h2', titles[0] === place.label ? place.name : `${titles[0]} in ${place.name}`),
    make('p.note', locationOf(place), ' · ', makeLink(showPaths, 'Find in the flame graph')),
    makeFigures(costs.figures(row)),
    table.callers ? makeCallers(tableRow) : '',
    ...makeSource(place, costs.column, state.line || (isLine ? place.line : hottest)));
  const line = element('selection').querySelector('.source .selected');
  const pane = line && line.closest('.source');
  if (pane && line instanceof HTMLElement) pane.scrollTop = line.offsetTop - pane.clientHeight / 2;
}

/** Exclusive costs add up, unless functions and their loops are both listed. */
function describeSum() {
  const {rows} = listing;
  const summed = state.kind === 'both' ? rows.filter(({place}) => !place.isLoop) : rows;
  if (!state.search || !summed.length) return '';
  const sum = summed.reduce((total, {costs, row}) => total + costs.self[row], 0);
  const names = describeNames(summed.map(({place}) => place));
  return `Excl. ${formatShare(rows[0].costs.metric, sum)} together. ${names} Enter visits them.`;
}

function describeListing() {
  if (state.search && !listing.rows.length) return describeMiss();
  const tables = new Set(listing.rows.map(({table}) => table));
  return [
    `${counted(listing.rows.length, state.search ? 'matching row' : 'row')}.`,
    describeSum(),
    ...[...tables].map(table => describeFolding(table, 'row')),
  ].join(' ').trim();
}

function showTable() {
  const isReversed = state.order !== 'usual';
  const rows = sortedRows(state.kind, currentColumn(), matchingPlaces(), state.sort, isReversed);
  if (rows !== listing.rows) restartListing(rows);
  fill('table-note', describeListing());
  const before = listing.body.children[listing.position];
  if (before) before.classList.remove('selected');
  listing.position = Math.max(0, rows.findIndex(({id}) => id === state.row));
  extendListing(listing.position + ROWS_AT_ONCE);
  fill('selection');
  if (!rows.length) return;
  showSelection(rows[listing.position]);
  const selected = listing.body.children[listing.position];
  selected.classList.add('selected');
  selected.scrollIntoView({block: 'nearest'});
}

/** @param {number} step @param {KeyboardEvent} key */
function moveSelection(step, key) {
  const next = listing.rows[listing.position + step];
  const gesture = holding(key);
  if (next) go({row: next.id}, gesture);
}

/** @param {KeyboardEvent} key */
function visitNext(key) {
  const {rows, position} = listing;
  const step = rows.some(({id}) => id === state.row) ? (key.shiftKey ? -1 : 1) : 0;
  if (rows.length) go({row: rows[(position + step + rows.length) % rows.length].id}, holding(key));
}

function startTable() {
  element('table').classList.toggle('with-source', Boolean(data.sources && data.sources.length));
  const pane = element('listing');
  pane.addEventListener('scroll', () => {
    const isNearEnd = pane.scrollTop + 2 * pane.clientHeight > pane.scrollHeight;
    if (isNearEnd) extendListing(listing.body.children.length + ROWS_AT_ONCE);
  });
}

/** @type {import('./page.js').View} */
export const tableView = {
  start: startTable,
  show: showTable,
  focus: 'listing',
  keys: {
    ArrowUp: key => moveSelection(-1, key),
    ArrowDown: key => moveSelection(1, key),
    Enter: visitNext,
    Escape: () => go({search: ''}),
  },
};
