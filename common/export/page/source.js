// The source around a function or loop, with the cost of each line.

import {costsOf} from './costs.js';
import {data, placeOf, rowCount} from './data.js';
import {make, makeBarCell, makeTable} from './dom.js';
import {baseName, describeFolding, formatInColumn} from './format.js';

/** @typedef {import('./data.js').Place} Place */

/**
 * The lines that have cost, by file and number.
 * @param {import('./data.js').Sheet} sheet
 * @param {import('./costs.js').Costs} costs
 */
function listCostlyLines(sheet, costs) {
  return Array.from({length: rowCount(sheet)}, (_, row) => ({
    ...placeOf(sheet, row),
    self: costs.self[row],
    inclusive: costs.inclusive[row],
  })).filter(({line, inclusive}) => line && inclusive);
}

/**
 * The blanks that all lines start with.
 * @param {string[]} texts
 */
const indentationOf = texts =>
  Math.min(...texts.filter(text => text.trim()).map(text => text.search(/\S/)));

/**
 * @param {Place} place
 * @param {number} column
 * @param {number} [line] to be selected; by default the hottest of the place's function
 * @returns {HTMLElement[]}
 */
export function makeSource(place, column, line) {
  if (!data.sources || !data.lines) return [];
  const source = data.sources.find(({file}) => data.texts[file] === place.file);
  if (!source) return [make('p.note', 'Its source is not in this page.')];
  const costs = costsOf(data.lines, column);
  const costly = listCostlyLines(data.lines, costs).filter(({file}) => file === place.file);
  const byNumber = new Map(costly.map(each => [each.line, each]));
  const own = costly.filter(({functionId}) => functionId === place.functionId);
  const [costliest] = own.sort((a, b) => b.self - a.self || b.inclusive - a.inclusive);
  const focus = line || (costliest || place).line;
  const indentation = indentationOf(Object.values(source.lines));
  const greatest = Math.max(...costly.map(({self}) => Math.abs(self)));
  /** @param {number} cost */
  const format = cost => (cost ? formatInColumn(costs.metric, cost) : '');
  const rows = Object.entries(source.lines).map(([key, text]) => {
    const number = Number(key);
    const {self, inclusive} = byNumber.get(number) || {self: 0, inclusive: 0};
    const row = make('tr', makeBarCell(self / greatest, format(self)),
      make('td.figure', format(inclusive)), make('td.figure.number', key),
      make('td.code', text.slice(indentation)));
    row.classList.toggle('after-gap', source.lines[number - 1] === undefined);
    row.classList.toggle('selected', number === focus);
    return row;
  });
  const warning = source.hasChanged ? 'The file has changed since the build. ' : '';
  return [
    make('div.source', makeTable(['Excl.', 'Incl.', 'Line', baseName(place.file)], rows)),
    make('p.note', warning, describeFolding(data.lines, 'line')),
  ];
}
