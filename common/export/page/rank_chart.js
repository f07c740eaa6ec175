// The bar chart of a cost by rank, below the flame graph.

import {prepareCanvas} from './canvas.js';
import {themeColour} from './colours.js';
import {greatestOf} from './costs.js';
import {data} from './data.js';
import {element, fill} from './dom.js';
import {counted, formatCost} from './format.js';
import {currentMetric} from './state.js';
import {addTips} from './tip.js';

/** @typedef {import('./costs.js').Bar} Bar */

/** Where there are more than room for, a bar is the greatest of its neighbours. */
const chart = {bars: /** @type {Bar[]} */ ([]), step: 1};

/** @param {Bar[]} bars @param {number} mean */
function drawBars(bars, mean) {
  const {pen, width, height} = prepareCanvas(element('ranks'));
  const count = Math.min(bars.length, Math.floor(width / 2));
  /** @param {number} position */
  const firstAt = position => Math.floor(position * bars.length / count);
  const step = Math.min(width / count, 120);
  chart.step = step;
  chart.bars = Array.from({length: count}, (_, i) =>
    greatestOf(bars.slice(firstAt(i), firstAt(i + 1))));
  if (!count) return;
  const base = height - 16;
  const scale = (base - 4) / (Math.max(...bars.map(({cost}) => Math.abs(cost))) || 1);
  const greatest = greatestOf(bars);
  const [accent, plain, faint] = ['--accent', '--bar', '--faint'].map(themeColour);
  chart.bars.forEach((bar, i) => {
    const size = Math.abs(bar.cost) * scale;
    pen.fillStyle = bar === greatest && bar.cost > mean ? accent : plain;
    pen.fillRect(i * step, base - size, step > 4 ? step * 0.86 : step + 0.5, size);
  });
  pen.fillStyle = faint;
  pen.fillRect(0, base, count * step, 1);
  const level = Math.round(base - Math.abs(mean) * scale);
  for (let x = 0; x < count * step; x += 7) pen.fillRect(x, level, 4, 1);
  const labels = bars.map(({name}) => name.split(' to ')[0]);
  const stride = Math.ceil((pen.measureText(labels[labels.length - 1]).width + 14) / step);
  for (let i = 0; i < count && (i === 0 || i + stride <= count); i += stride) {
    pen.fillText(labels[firstAt(i)], i * step, base + 10);
  }
}

/** @param {Bar[]} bars @param {number} mean */
export function showRankChart(bars, mean) {
  element('ranks').hidden = !data.bins;
  if (!data.bins) {
    fill('aside-title', 'The input holds only sums over threads, so there are no costs by rank.');
    return;
  }
  const {noun, size} = data.bins;
  const binning = size > 1 ? `, in bins of ${counted(size, noun)}` : '';
  fill('aside-title', `Incl. by ${noun}${binning}; dashed: the mean`);
  drawBars(bars, mean);
}

export function startRankChart() {
  addTips('ranks', x => {
    const bar = chart.bars[Math.floor(x / chart.step)];
    const each = data.bins && data.bins.size > 1 ? ` for each ${data.bins.noun}` : '';
    return bar ? [bar.name, formatCost(currentMetric(), bar.cost) + each] : null;
  });
}
