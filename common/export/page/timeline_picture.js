// Paints the timeline: lanes down, time across.

import {fitText, prepareCanvas} from './canvas.js';
import {themeColour} from './colours.js';
import {element} from './dom.js';
import {formatTick} from './format.js';

/**
 * Where the cells lie in the canvas.
 * @typedef {object} Grid
 * @property {number} left
 * @property {number} cellWidth
 * @property {number} laneHeight
 */

/** @typedef {{from: number, to: number, step: number}} TimeWindow cells, and the seconds of one */

export const AXIS_HEIGHT = 22;
const TALLEST_LANE = 44;
const LABEL_HEIGHT = 14;

/**
 * The least of 1, 2, 5, 10 and so on that is no smaller.
 * @param {number} least
 */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find(factor => factor * power >= least) || 10);
}

/** @param {CanvasRenderingContext2D} pen @param {Grid} grid @param {TimeWindow} window */
function paintAxis(pen, grid, {from, to, step}) {
  const pixelsPerSecond = grid.cellWidth / step;
  const distance = roundStep(90 / pixelsPerSecond);
  for (let tick = Math.ceil(from * step / distance); tick * distance < to * step; tick++) {
    const x = Math.round(grid.left + (tick * distance - from * step) * pixelsPerSecond);
    const label = formatTick(tick * distance, distance, to * step);
    pen.fillRect(x, 4, 1, AXIS_HEIGHT - 4);
    const fits = x + 4 + pen.measureText(label).width < pen.canvas.clientWidth;
    if (fits) pen.fillText(label, x + 4, 10);
  }
}

/**
 * @param {string[]} lanes their names
 * @param {string[]} cells a text for each
 * @param {TimeWindow} window
 * @param {(mark: string) => ?string} colourOf
 * @returns {Grid}
 */
export function paintTimeline(lanes, cells, window, colourOf) {
  const {pen, width, height} = prepareCanvas(element('lanes'));
  const widestName = Math.max(...lanes.map(name => pen.measureText(name).width));
  const left = Math.min(width / 3, widestName + 10);
  const cellWidth = (width - left) / (window.to - window.from);
  const laneHeight = Math.min(TALLEST_LANE, (height - AXIS_HEIGHT) / lanes.length);
  const grid = {left, cellWidth, laneHeight};
  pen.fillStyle = themeColour('--faint');
  paintAxis(pen, grid, window);
  const stride = Math.ceil(LABEL_HEIGHT / laneHeight);
  for (let lane = 0; lane < lanes.length; lane += stride) {
    const y = AXIS_HEIGHT + lane * laneHeight + Math.max(laneHeight, LABEL_HEIGHT) / 2;
    if (y + LABEL_HEIGHT / 2 <= height + 1) pen.fillText(fitText(pen, lanes[lane], left - 6), 0, y);
  }
  /**
   * Edges lie on pixels, so that no seams show.
   * @param {number} position
   */
  const snap = position => Math.round(position * devicePixelRatio) / devicePixelRatio;
  cells.forEach((marks, lane) => {
    const top = snap(AXIS_HEIGHT + lane * laneHeight);
    const bottom = snap(AXIS_HEIGHT + (lane + 1) * laneHeight) - (laneHeight >= 8 ? 1 : 0);
    let start = window.from;
    for (let end = start + 1; end <= window.to; end++) {
      if (end < window.to && marks[end] === marks[start]) continue;
      const colour = colourOf(marks[start]);
      const x = snap(left + (start - window.from) * cellWidth);
      if (colour) {
        pen.fillStyle = colour;
        pen.fillRect(x, top, snap(left + (end - window.from) * cellWidth) - x, bottom - top);
      }
      start = end;
    }
  });
  return grid;
}
