// What a test may do to the page of hpc-export, and see of it. It uses only events, text and pixels.

const seen = [];
const control = id => document.getElementById(id);
const see = (...ids) => seen.push(...ids.map(id => control(id).textContent));

// A point in the flame graph, by its share of the width and its row.
function pointAt(share, row) {
  const box = control('flame').getBoundingClientRect();
  return {clientX: box.left + share * box.width, clientY: box.top + (row + 0.5) * ROW_HEIGHT};
}

const click = (share, row) => control('flame').dispatchEvent(new MouseEvent('click', pointAt(share, row)));
const hover = (share, row) => control('flame').dispatchEvent(new MouseEvent('mousemove', pointAt(share, row)));
const press = (key, id = 'scroller') => control(id).dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}));

function enter(id, value) {
  control(id).value = value;
  for (const type of ['input', 'change']) control(id).dispatchEvent(new Event(type));
}

function seeColour(share, row) {
  const canvas = control('flame');
  const pixel = canvas.getContext('2d').getImageData(share * canvas.width, row * ROW_HEIGHT + 2, 1, 1);
  seen.push(pixel.data.slice(0, 3).join());
}

function run(steps) {
  try {
    steps();
  } catch (error) {
    seen.push(String(error));
  }
  document.body.replaceChildren(`\nSEEN ${encodeURIComponent(seen.join('|'))}\n`);
}
