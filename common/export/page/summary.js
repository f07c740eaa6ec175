// The summary: what hpc-report says of a run when no question is asked.

import {makeFinding} from './answers.js';
import {activityColour} from './colours.js';
import {fill, make, makeFigures, makeKey} from './dom.js';
import {formatCost, formatPercent, formatSeconds} from './format.js';
import {makeParts} from './printed.js';
import {currentMetric} from './state.js';

/** @typedef {import('./data.js').Overview} Overview */
/** @typedef {import('./data.js').Share} Share */

/** @param {Overview} overview */
function makeHeadline({elapsed, runs, efficiencies}) {
  const metric = currentMetric();
  const figures = [[`Total ${metric.name}`, formatCost(metric, metric.total)]];
  if (elapsed) figures.push([runs > 1 ? 'Mean elapsed' : 'Elapsed', formatSeconds(elapsed)]);
  efficiencies.forEach(([title, percent], position) =>
    figures.push([title, `${position > 1 ? '× ' : '= '.repeat(position)}${percent.toFixed(0)}%`]));
  return make('div.headline', makeFigures(figures));
}

/** @param {Share} share */
const describeShare = ({name, cost}) => `${name} ${formatPercent(cost / currentMetric().total)}`;

/** @param {Share} share */
const isVisible = ({cost}) => cost / currentMetric().total >= 0.0005;

/** @param {Overview} overview */
function makeActivities({activities, mpiKinds}) {
  const strip = make('div.strip');
  const keys = activities.filter(isVisible).map(share => {
    const segment = make('span');
    segment.style.background = activityColour(share.name);
    segment.style.flexGrow = String(100 * share.cost / currentMetric().total);
    segment.title = describeShare(share);
    strip.append(segment);
    const kinds = share.name === 'MPI' ? mpiKinds.filter(isVisible).map(describeShare) : [];
    const detail = kinds.length ? [make('small', ` (${kinds.join(', ')})`)] : [];
    return makeKey(activityColour(share.name), describeShare(share), ...detail);
  });
  return keys.length ? make('div.activities', strip, make('p', ...keys)) : '';
}

function showSummary() {
  const {overview} = currentMetric();
  if (!overview) {
    fill('overview', make('p.note', 'Only the first metrics have a summary; see the other views.'));
    return;
  }
  const cards = Object.entries(overview.tables)
    .map(([key, parts]) => make(`div.${key}`, ...makeParts(parts)));
  fill('overview', makeHeadline(overview), makeActivities(overview),
    overview.gpu && make('p', overview.gpu), ...overview.findings.map(makeFinding),
    make('div.cards', ...cards));
}

/** @type {import('./page.js').View} */
export const summaryView = {show: showSummary, focus: 'overview', keys: {}};
