// The two pictures. Only what is in view and at least a pixel wide is drawn, so the time follows
// the size of the window and not that of the tree.

const ROW_HEIGHT = 19;
const FONT = '12px system-ui, sans-serif';
const LABEL_COLOUR = '#1c2128';
const MATCH_COLOUR = '#e58bf0';
const MODULE_HUES = [[24, 92], [207, 70], [142, 45], [47, 90], [262, 60], [352, 75], [180, 45], [82, 50]];

const themeColour = name => getComputedStyle(document.body).getPropertyValue(name);

// `position` is the module's in the legend. Frames differ a little, to tell neighbours apart.
function moduleColour(position, frame = 0) {
  const [hue, saturation] = MODULE_HUES[position] || [215, 10];
  return `hsl(${hue} ${saturation}% ${72 + (frame * 7) % 9}%)`;
}

// From blue through pale yellow to red, which it reaches where the greatest is twice the mean.
function imbalanceColour(imbalance) {
  const stops = [[166, 200, 232], [250, 236, 176], [240, 118, 92]];
  const position = Math.min(imbalance * 4, 2);
  const low = Math.min(Math.floor(position), 1);
  const mixed = stops[low].map((value, i) => value + (stops[low + 1][i] - value) * (position - low));
  return `rgb(${mixed.map(Math.round).join(' ')})`;
}

function prepareCanvas(canvas) {
  const {clientWidth: width, clientHeight: height} = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = canvas.getContext('2d');
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = FONT;
  pen.textBaseline = 'middle';
  return {pen, width, height};
}

function shorten(pen, text, room) {
  let length = Math.min(text.length, Math.ceil(room / 3));
  let shown = length < text.length ? text.slice(0, length) + '…' : text;
  for (let width; length > 0 && (width = pen.measureText(shown).width) > room;) {
    length = Math.min(length - 1, Math.floor(length * room / width));
    shown = text.slice(0, length) + '…';
  }
  return length > 1 || shown === text ? shown : '';
}

// The boxes of the rows from `top` to `bottom`. Callees too narrow to see share one box, which
// lists them as `rest`.
function layOut(costs, zoom, width, top, bottom) {
  const boxes = [];
  for (let stack = zoom; stack !== ROOT;) {
    stack = callerOf(stack);
    if (depths[stack] >= top && depths[stack] <= bottom)
      boxes.push({stack, row: depths[stack], x: 0, width, isAbove: true});
  }
  const scale = width / costs.widths[zoom];
  const waiting = [{stack: zoom, row: depths[zoom], x: 0, width}];
  while (waiting.length) {
    const box = waiting.pop();
    if (box.row >= top) boxes.push(box);
    if (box.rest || box.row >= bottom) continue;
    const callees = costs.callees(box.stack);
    let x = box.x;
    let count = 0;
    for (; count < callees.length && costs.widths[callees[count]] * scale >= 1; count++) {
      const stack = callees[count];
      waiting.push({stack, row: box.row + 1, x, width: costs.widths[stack] * scale});
      x += costs.widths[stack] * scale;
    }
    const left = box.x + box.width - Math.abs(costs.self[box.stack]) * scale - x;
    if (count < callees.length && left >= 0.5)
      waiting.push({stack: box.stack, rest: callees.slice(count), row: box.row + 1, x, width: left});
  }
  return boxes;
}

// `colourOf` takes a box. Returns the boxes.
function drawFlame(canvas, costs, zoom, scrollTop, colourOf) {
  const {pen, width, height} = prepareCanvas(canvas);
  const top = Math.floor(scrollTop / ROW_HEIGHT);
  const boxes = layOut(costs, zoom, width, top, Math.floor((scrollTop + height) / ROW_HEIGHT));
  const ink = themeColour('--ink');
  for (const box of boxes) {
    const y = box.row * ROW_HEIGHT - scrollTop;
    pen.globalAlpha = box.isAbove ? 0.6 : 1;
    pen.fillStyle = colourOf(box);
    pen.fillRect(box.x, y, box.width > 3 ? box.width - 1 : box.width, ROW_HEIGHT - 1);
    pen.globalAlpha = 1;
    if (box.width > 28) {
      const label = box.rest ? `${box.rest.length} more` : nameOf(box.stack);
      pen.fillStyle = LABEL_COLOUR;
      pen.fillText(shorten(pen, label, box.width - 9), box.x + 4, y + ROW_HEIGHT / 2);
    }
    if (box.stack === zoom && zoom !== ROOT && !box.rest) {
      pen.strokeStyle = ink;
      pen.strokeRect(box.x + 0.5, y + 0.5, box.width - 2, ROW_HEIGHT - 2);
    }
  }
  return boxes;
}

const greatestOf = ranks => ranks.reduce((a, b) => b.cost > a.cost ? b : a);

// Where there are more ranks than room, a bar shows the greatest of its neighbours. Returns the bars.
function drawRanks(canvas, ranks, mean) {
  const {pen, width, height} = prepareCanvas(canvas);
  if (!ranks.length) return [];
  const count = Math.min(ranks.length, Math.floor(width / 2));
  const step = Math.min(width / count, 120);
  const base = height - 16;
  const greatest = greatestOf(ranks);
  const scale = (base - 4) / (ranks.reduce((most, rank) => Math.max(most, Math.abs(rank.cost)), 0) || 1);
  const [accent, plain, faint] = ['--accent', '--bar', '--faint'].map(themeColour);
  const bars = [];
  for (let i = 0; i < count; i++) {
    const edge = position => Math.floor(position * ranks.length / count);
    const rank = greatestOf(ranks.slice(edge(i), edge(i + 1)));
    const size = Math.abs(rank.cost) * scale;
    pen.fillStyle = rank === greatest && rank.cost > mean ? accent : plain;
    pen.fillRect(i * step, base - size, step > 4 ? step * 0.86 : step, size);
    bars.push({rank, x: i * step, width: step});
  }
  pen.fillStyle = faint;
  pen.fillRect(0, base, count * step, 1);
  for (let x = 0; x < count * step; x += 7) pen.fillRect(x, Math.round(base - Math.abs(mean) * scale), 4, 1);
  pen.font = '11px system-ui, sans-serif';
  const stride = Math.ceil((pen.measureText(ranks.at(-1).name).width + 14) / step);
  for (let i = 0; i < count && (i === 0 || i + stride <= count); i += stride)
    pen.fillText(ranks[Math.floor(i * ranks.length / count)].name, i * step, base + 10);
  return bars;
}
