// What the pictures have in common.

/** @typedef {CanvasRenderingContext2D} Pen */

/**
 * Clears it, and fits its pixels to its size on the screen.
 * @param {HTMLElement} target
 */
export function prepareCanvas(target) {
  const canvas = /** @type {HTMLCanvasElement} */ (target);
  const {clientWidth: width, clientHeight: height} = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = /** @type {Pen} */ (canvas.getContext('2d'));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = '12px system-ui, sans-serif';
  pen.textBaseline = 'middle';
  return {pen, width, height};
}

/**
 * As much of a text as fits.
 * @param {Pen} pen
 * @param {string} text
 * @param {number} room
 */
export function fitText(pen, text, room) {
  let shown = text;
  let length = text.length;
  let width = pen.measureText(shown).width;
  while (width > room && length > 1) {
    length = Math.min(length - 1, Math.floor(length * room / width));
    shown = `${text.slice(0, length)}…`;
    width = pen.measureText(shown).width;
  }
  return length > 1 || shown === text ? shown : '';
}
