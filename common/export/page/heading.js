// The lines that say what the page is of.

import {data, isComparison} from './data.js';
import {fill, make} from './dom.js';
import {counted, formatCost} from './format.js';
import {currentMetric} from './state.js';

/** @typedef {import('./data.js').Metric} Metric */

/** @param {Metric} metric */
function describeRun(metric) {
  const {threads = 0, ranks = 0, rankNoun = '', runs = 0} = metric.overview || {};
  const counts = [
    runs > 1 ? counted(runs, 'run') : '',
    ranks > 1 ? counted(ranks, rankNoun) : '',
    threads ? counted(threads, 'thread') : '',
  ];
  return [formatCost(metric, metric.total), counts.filter(Boolean).join(', ')]
    .filter(Boolean).join(' · ');
}

/** @param {Metric} metric @param {number} column */
function makeSide(metric, column) {
  const {label, runs, preparation} = metric.side || {label: '', runs: 0, preparation: ''};
  const source = runs > 1 ? `mean of ${runs} runs (${label} …)` : label;
  const total = `${formatCost(metric, metric.total)} of ${metric.name}`;
  return make('p', make('b', column ? 'B: ' : 'A: '), `${total}, ${source}`,
    make('small', preparation && ` · ${preparation}`));
}

export function showHeading() {
  const title = data.title || (isComparison ? 'Comparison' : 'Profile');
  document.title = title;
  fill('title', title);
  if (isComparison) {
    fill('totals', 'from A to B');
    fill('preparation', ...data.metrics.map(makeSide));
  } else {
    fill('totals', describeRun(currentMetric()));
    fill('preparation', data.preparation || '');
  }
}
