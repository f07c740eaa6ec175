// One column's costs in the rows of a sheet, and how they are spread over the ranks.

import {callerOf, data, membersOf, peaksOf, rowCount, stackCount} from './data.js';
import {formatCost, formatPercent, formatShare} from './format.js';

/** @typedef {import('./data.js').Sheet} Sheet */
/** @typedef {{name: string, cost: number}} Bar the mean cost of a bin's ranks */

export class Costs {
  /** @param {Sheet} sheet @param {number} column */
  constructor(sheet, column) {
    const {costs} = sheet;
    const peaks = peaksOf(sheet);
    const count = rowCount(sheet);
    this.column = column;
    this.metric = data.metrics[column];
    this.ranks = membersOf(column).reduce((sum, size) => sum + size, 0);
    this.hasPeaks = Boolean(peaks) && this.ranks > 1;
    this.inclusive = new Float64Array(count);
    this.self = new Float64Array(count);
    this.greatest = new Float64Array(count);
    this.peakNames = new Uint32Array(count);
    for (let i = 0; i < costs.length / 4; i++) {
      if (costs[4 * i + 1] !== column) continue;
      const row = costs[4 * i];
      this.inclusive[row] = costs[4 * i + 2];
      this.self[row] = costs[4 * i + 3];
      if (!peaks) continue;
      this.greatest[row] = peaks[2 * i];
      this.peakNames[row] = peaks[2 * i + 1];
    }
  }

  /** @param {number} row */
  has(row) {
    return this.inclusive[row] !== 0 || this.self[row] !== 0;
  }

  /** @param {number} row */
  imbalance(row) {
    return imbalanceOf(this.inclusive[row] / this.ranks, this.greatest[row]);
  }

  /** @param {number} row @returns {Bar} */
  peak(row) {
    return {name: data.texts[this.peakNames[row]], cost: this.greatest[row]};
  }

  /** @param {number} row @returns {string[][]} terms and values */
  figures(row) {
    return [
      ['Incl.', formatShare(this.metric, this.inclusive[row])],
      ['Excl.', formatShare(this.metric, this.self[row])],
      ...this.spreadFigures(this.inclusive[row], this.peak(row)),
    ];
  }

  /**
   * @param {number} cost of all ranks
   * @param {Bar} peak
   * @param {boolean} isBin the peak is the mean of several ranks
   */
  spreadFigures(cost, peak, isBin = false) {
    if (!data.bins || this.ranks < 2 || peak.cost <= 0) return [];
    const mean = cost / this.ranks;
    return [
      [`Mean of a ${data.bins.noun}`, formatCost(this.metric, mean)],
      [`Greatest${isBin ? ' mean' : ''}: ${peak.name}`, formatCost(this.metric, peak.cost)],
      [isBin ? 'Imbalance, at least' : 'Imbalance', formatPercent(imbalanceOf(mean, peak.cost))],
    ];
  }
}

/**
 * The share of the greatest cost that an even spread would save.
 * @param {number} mean
 * @param {number} greatest
 */
function imbalanceOf(mean, greatest) {
  return greatest > 0 ? Math.min(1, Math.max(0, 1 - mean / greatest)) : 0;
}

/** @type {Map<Sheet, Costs[]>} */
const knownCosts = new Map();

/** @param {Sheet} sheet @param {number} column */
export function costsOf(sheet, column) {
  const columns = knownCosts.get(sheet) || [];
  knownCosts.set(sheet, columns);
  if (!columns[column]) columns[column] = new Costs(sheet, column);
  return columns[column];
}

/**
 * The inclusive cost of some stacks, in each bin that measures the metric.
 * @param {number[]} stacks
 * @param {number} column
 * @returns {Bar[]}
 */
export function costsByRank(stacks, column) {
  if (!data.bins) return [];
  const isInside = new Uint8Array(stackCount);
  for (const stack of stacks) isInside[stack] = 1;
  for (let stack = 1; stack < stackCount; stack++) isInside[stack] |= isInside[callerOf(stack)];
  const members = membersOf(column);
  const bars = data.bins.list.map(({first, last, own}, bin) => {
    let cost = 0;
    for (let at = 0; at < own.length; at += 3) {
      if (own[at + 1] === column && isInside[own[at]]) cost += own[at + 2];
    }
    const name = first === last ? data.texts[first] : `${data.texts[first]} to ${data.texts[last]}`;
    return {name, cost: cost / members[bin]};
  });
  return bars.filter((_, bin) => members[bin] > 0);
}

/** @param {Bar[]} bars at least one */
export const greatestOf = bars => bars.reduce((a, b) => (b.cost > a.cost ? b : a));
