// What hpc-export has put into the page. Long tables are flat arrays, one row after the other.

/**
 * The rows of a view. Row 0 is the total.
 * @typedef {object} Sheet
 * @property {number[]} rows place, distance back to the parent's row, activity
 * @property {number[]} costs row, column, inclusive, self
 * @property {number} folded how many rows were left out for lack of room
 * @property {number} foldedShare the greatest share that one of them has of a total
 */

/**
 * Functions, loops or lines. The outer rows of `callers` are the table's, and their calls hang from
 * them. A loop's hottest line is 0 if it has none.
 * @typedef {Sheet & {callers?: Sheet, hottestLines?: number[]}} Table
 */

/**
 * @typedef {{title: string, isText: boolean, hasBar: boolean, cells: (string | number)[]}}
 *   PrintedColumn
 */

/**
 * A table as hpc-report prints it. A cell that is a number is a cost in bytes.
 * @typedef {object} PrintedTable
 * @property {number} column of the page's metrics, that its rows lead to
 * @property {number} rows
 * @property {number} leftOut
 * @property {PrintedColumn[]} columns
 * @property {string} [title] of the labels
 * @property {boolean} [hasLines] they are of source lines
 * @property {boolean} isOwnCode
 * @property {number[]} [labels] place, and the texts of branches, name and detail
 */

/** @typedef {number | PrintedTable} Part a number is the text of a line */

/**
 * @typedef {object} Answer
 * @property {number} position in the list of answers
 * @property {string} title evidence has none
 * @property {string} command
 * @property {Part[]} parts
 */

/**
 * @typedef {object} Finding
 * @property {string} text
 * @property {string} command that of its answer, if the page has that
 * @property {string} cause the name of a function, or ""
 * @property {number} line
 * @property {boolean} isInTimeline
 */

/** @typedef {{name: string, cost: number}} Share */

/**
 * As hpc-report gives it. A count of 0, or null, is unknown.
 * @typedef {object} Overview
 * @property {number} threads
 * @property {number} ranks
 * @property {string} rankNoun "process" where their numbers are not MPI's
 * @property {number} runs
 * @property {?number} elapsed seconds
 * @property {[string, number][]} efficiencies titles and percentages: a product, then its factors
 * @property {Finding[]} findings
 * @property {string} gpu
 * @property {Share[]} activities
 * @property {Share[]} mpiKinds
 * @property {Record<string, Part[]>} tables in the order in which they are shown
 */

/**
 * A column: a metric of a run, or a side of a comparison.
 * @typedef {object} Metric
 * @property {string} name
 * @property {number} seconds in one unit of a time; otherwise 0
 * @property {boolean} isBytes
 * @property {number} total
 * @property {Overview} [overview]
 * @property {{label: string, runs: number, preparation: string}} [side]
 */

/**
 * The ranks, or the threads of a single rank, with `size` neighbours in each bin.
 * @typedef {object} Bins
 * @property {string} noun
 * @property {number} size
 * @property {number[]} members by column, a text: how many of each bin measure that metric
 * @property {{first: number, last: number, own: number[]}[]} list `own` is stack, column, cost
 */

/**
 * A lane of `cells` has "0" for nothing, "1" for a rare subject, and "2" and up for `subjects`.
 * @typedef {object} Layer
 * @property {?number} depth 0 for activities, and null for the innermost function
 * @property {{place: number, share: number}[]} subjects
 * @property {string[]} cells
 */

/**
 * @typedef {object} Timeline
 * @property {number} duration seconds
 * @property {string} noun
 * @property {number} laneSize
 * @property {string[]} lanes
 * @property {Layer[]} layers
 * @property {string[]} pathCells by lane: two digits for each cell, a position in `timelinePaths`
 */

/**
 * `size` neighbours share a row or a column. A cell is the number of messages and their bytes.
 * @typedef {{ranks: number, size: number, cells: number[]}} Messages
 */

/**
 * @typedef {object} Data
 * @property {string} title
 * @property {string[]} texts
 * @property {number[]} places the texts of name, label, module and file; line, function, kind
 * @property {Metric[]} metrics
 * @property {Sheet} stacks
 * @property {string} [preparation]
 * @property {string[]} [activities]
 * @property {Table} [functions]
 * @property {Table} [loops]
 * @property {Bins} [bins] not if only sums are known
 * @property {number[][]} [peaks] likewise; see peaksOf()
 * @property {Timeline} [timeline]
 * @property {number[]} [timelinePaths] the stacks that take most of some cell
 * @property {string} [whyNoTimeline]
 * @property {Table} [lines]
 * @property {Table} [ownFunctions] these two have the cost of the libraries that they call
 * @property {Table} [ownLines]
 * @property {Answer[]} [answers]
 * @property {Messages} [messages]
 * @property {{file: number, lines: Record<number, string>, hasChanged: boolean}[]} [sources]
 * @property {number[]} [margins] by stack, of a comparison: the noise of inclusive and self; or 0
 * @property {number[][]} [changes] of its functions, in the order of hpc-diff: place, inclusive in
 *   A and B, self in A and B, and the two margins
 */

/**
 * @typedef {object} Place
 * @property {string} name
 * @property {string} label the name, shortened
 * @property {string} module
 * @property {string} file
 * @property {number} line or 0
 * @property {number} functionId of the function that it is or lies in
 * @property {boolean} isInlined
 * @property {boolean} isLoop
 */

import {element} from './dom.js';

/** @type {Data} */
export const data = JSON.parse(element('data').textContent || '');

export const isComparison = Boolean(data.margins);

/** @returns {Place[]} */
function readPlaces() {
  const list = [];
  for (let at = 0; at < data.places.length; at += 7) {
    const [name, label, module, file, line, functionId, kind] = data.places.slice(at, at + 7);
    list.push({
      name: data.texts[name],
      label: data.texts[label],
      module: data.texts[module],
      file: data.texts[file],
      line,
      functionId,
      isInlined: kind === 1,
      isLoop: kind === 2,
    });
  }
  return list;
}

export const places = readPlaces();

/** @param {Sheet} sheet */
export const rowCount = sheet => sheet.rows.length / 3;

/** @param {Sheet} sheet @param {number} row */
export const placeOf = (sheet, row) => places[sheet.rows[3 * row]];

/**
 * For each of a sheet's costs: the greatest of one rank, and the text of that rank's name.
 * @param {Sheet} sheet
 * @returns {number[] | undefined}
 */
export const peaksOf = sheet =>
  (data.peaks || [])[[data.functions, data.loops, data.stacks].indexOf(sheet)];

/** @param {Sheet} sheet @param {number} row */
export const parentOf = (sheet, row) => row - sheet.rows[3 * row + 1];

/** @param {number} column */
export const membersOf = column =>
  (data.bins ? data.texts[data.bins.members[column]].split(' ').map(Number) : []);

export const ROOT = 0;
export const stackCount = rowCount(data.stacks);

/** @param {number} stack */
export const frameOf = stack => placeOf(data.stacks, stack);

/** @param {number} stack */
export const callerOf = stack => parentOf(data.stacks, stack);

/** @param {number} stack */
export const activityOf = stack => (data.activities || [])[data.stacks.rows[3 * stack + 2]];
