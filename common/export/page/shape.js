// The geometry of a flame graph: how wide each stack is, and the boxes that a zoom shows.

import {ROOT, callerOf, data, stackCount} from './data.js';

/**
 * @typedef {object} Box
 * @property {number} stack
 * @property {number} row
 * @property {number} x
 * @property {number} width
 * @property {boolean} [isCaller] of the zoomed stack
 * @property {number[]} [rest] it stands for these narrow callees of the stack, and the folded ones
 */

export const depths = new Uint32Array(stackCount);
for (let stack = 1; stack < stackCount; stack++) depths[stack] = depths[callerOf(stack)] + 1;

/**
 * By stack: the cost of its folded callees.
 * @param {import('./costs.js').Costs} costs
 */
function foldedCosts({inclusive, self}) {
  if (!data.stacks.folded) return new Float64Array(stackCount);
  const folded = inclusive.map((cost, stack) => cost - self[stack]);
  for (let stack = 1; stack < stackCount; stack++) folded[callerOf(stack)] -= inclusive[stack];
  const rounding = 1e-7;
  return folded.map((cost, stack) => (Math.abs(cost / inclusive[stack]) > rounding ? cost : 0));
}

export class Shape {
  /**
   * A width is the inclusive cost, except that a negative cost takes room too. With several
   * columns, each stack's own cost is the greatest of theirs.
   * @param {import('./costs.js').Costs[]} columns
   */
  constructor(columns) {
    this.own = new Float64Array(stackCount);
    this.folded = new Float64Array(stackCount);
    for (const costs of columns) {
      const folded = foldedCosts(costs);
      for (let stack = 0; stack < stackCount; stack++) {
        this.own[stack] = Math.max(this.own[stack], Math.abs(costs.self[stack]));
        this.folded[stack] = Math.max(this.folded[stack], Math.abs(folded[stack]));
      }
    }
    this.widths = this.own.map((cost, stack) => cost + this.folded[stack]);
    this.firstCallee = new Uint32Array(stackCount);
    this.nextCallee = new Uint32Array(stackCount);
    for (let stack = stackCount - 1; stack > ROOT; stack--) {
      if (!this.widths[stack]) continue;
      const caller = callerOf(stack);
      this.widths[caller] += this.widths[stack];
      this.nextCallee[stack] = this.firstCallee[caller];
      this.firstCallee[caller] = stack;
    }
  }

  /**
   * The widest first.
   * @param {number} stack
   */
  callees(stack) {
    const list = [];
    for (let next = this.firstCallee[stack]; next; next = this.nextCallee[next]) list.push(next);
    return list.sort((a, b) => this.widths[b] - this.widths[a]);
  }

  /**
   * The stack, or else its nearest caller that has a width.
   * @param {number} stack
   */
  nearestShown(stack) {
    let shown = stack < stackCount ? stack : ROOT;
    while (shown !== ROOT && !this.widths[shown]) shown = callerOf(shown);
    return shown;
  }

  /**
   * Only what is a pixel wide gets a box, so the time follows the window and not the tree.
   * @param {number} zoom
   * @param {number} width
   * @returns {Box[][]} by row
   */
  layOut(zoom, width) {
    const rows = [];
    for (let stack = zoom; stack !== ROOT;) {
      stack = callerOf(stack);
      rows[depths[stack]] = [{stack, row: depths[stack], x: 0, width, isCaller: true}];
    }
    const scale = width / this.widths[zoom];
    /** @type {Box[]} */
    let boxes = [{stack: zoom, row: depths[zoom], x: 0, width}];
    while (boxes.length) {
      rows.push(boxes);
      boxes = boxes.flatMap(box => (box.rest ? [] : this.boxesBelow(box, scale)));
    }
    return rows;
  }

  /** @param {Box} box @param {number} scale @returns {Box[]} */
  boxesBelow(box, scale) {
    const row = box.row + 1;
    const callees = this.callees(box.stack);
    const boxes = [];
    let x = box.x;
    for (const stack of callees) {
      const width = this.widths[stack] * scale;
      if (width < 1) break;
      boxes.push({stack, row, x, width});
      x += width;
    }
    const width = box.x + box.width - this.own[box.stack] * scale - x;
    const rest = {stack: box.stack, row, x, width, rest: callees.slice(boxes.length)};
    return width >= 1 ? [...boxes, rest] : boxes;
  }
}

/** @param {number} stack @param {number} top */
export function liesWithin(stack, top) {
  let above = stack;
  while (above > top) above = callerOf(above);
  return above === top;
}
