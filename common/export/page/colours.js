// The colours of boxes and cells. All are light enough for dark labels, in either scheme.

import {data, frameOf, stackCount} from './data.js';

export const LABEL_COLOUR = '#1c2128';
export const MATCH_COLOUR = '#e58bf0';
export const NEUTRAL_COLOUR = '#c3c8cf';

/** Hues and saturations. */
const PALETTE = [
  [24, 92], [207, 70], [142, 45], [47, 90], [262, 60], [352, 75], [180, 45], [82, 50],
];

/** @type {Record<string, string | undefined>} */
const ACTIVITY_COLOURS = {
  'compute': '#6fc08a',
  'MPI': '#f0856a',
  'OpenMP': '#f2cf6b',
  'GPU': '#b197e8',
  'I/O': '#6aaee8',
  'memory': '#66c9c9',
  'waiting': '#aab2bd',
};

/** @param {string} name of a variable in the style sheet */
export const themeColour = name => getComputedStyle(document.body).getPropertyValue(name);

/**
 * Further rounds through the palette are shifted and darker.
 * @param {number} position
 */
export function paletteColour(position, lightness = 72) {
  const [hue, saturation] = PALETTE[position % PALETTE.length];
  const round = Math.floor(position / PALETTE.length);
  return `hsl(${hue + 11 * round} ${saturation}% ${lightness - 14 * (round % 2)}%)`;
}

/** @param {string} name */
export function activityColour(name) {
  return ACTIVITY_COLOURS[name] || paletteColour((data.activities || []).indexOf(name));
}

/** By the area of their frames in all metrics together, so that no colour depends on the metric. */
function rankModules() {
  const areas = new Map();
  const {costs} = data.stacks;
  for (let at = 0; at < costs.length; at += 4) {
    const {module} = frameOf(costs[at]);
    const share = Math.abs(costs[at + 2] / (data.metrics[costs[at + 1]].total || stackCount));
    const emphasis = costs[at + 1] === 0 ? data.metrics.length : 1;
    if (module) areas.set(module, (areas.get(module) || 0) + share * emphasis);
  }
  return [...areas.keys()].sort((a, b) => areas.get(b) - areas.get(a)).slice(0, PALETTE.length);
}

/** @type {string[]} */
export const colouredModules = rankModules();

/**
 * Functions differ a little, to tell neighbours apart.
 * @param {string} module
 */
export function moduleColour(module, functionId = 0) {
  const position = colouredModules.indexOf(module);
  return position < 0 ? NEUTRAL_COLOUR : paletteColour(position, 72 + (functionId * 7) % 9);
}

/** @param {number[][]} stops red, green and blue @param {number} position from 0 to 1 */
function blend(stops, position) {
  const scaled = Math.min(Math.max(position, 0), 1) * (stops.length - 1);
  const low = Math.min(Math.floor(scaled), stops.length - 2);
  const mixed = stops[low].map((value, i) => value + (stops[low + 1][i] - value) * (scaled - low));
  return `rgb(${mixed.map(Math.round).join(' ')})`;
}

/**
 * Red is reached where the greatest is twice the mean.
 * @param {number} imbalance
 */
export const imbalanceColour = imbalance =>
  blend([[166, 200, 232], [250, 236, 176], [240, 118, 92]], 2 * imbalance);

/**
 * Full colour is reached at double or half.
 * @param {number} share the change, of the greater side
 */
export function changeColour(share) {
  const stops = share > 0 ? [[250, 214, 204], [240, 118, 92]] : [[204, 224, 246], [98, 162, 230]];
  return blend(stops, 2 * Math.abs(share));
}
