// The data, and one metric's view of it. Tables are flat arrays of rows:
//   stacks         distance back to the caller's stack, frame; stack 0 is the root
//   frames         name, module, file, line; module and file are positions in `paths`
//   costs          stack, metric, inclusive, self, the greatest inclusive cost of a rank
//   ranks[i].self  stack, metric, self
// In a run with one rank, `ranks` lists its threads.

const data = JSON.parse(document.getElementById('data').textContent);
const ROOT = 0;
const stackCount = data.stacks.length / 2;

const callerOf = stack => stack - data.stacks[2 * stack];
const frameOf = stack => data.stacks[2 * stack + 1];
const nameOf = stack => data.frames[4 * frameOf(stack)];
const moduleOf = stack => data.frames[4 * frameOf(stack) + 1];
const baseName = path => path.slice(path.lastIndexOf('/') + 1);

function placeOf(stack) {
  const [, module, file, line] = data.frames.slice(4 * frameOf(stack), 4 * frameOf(stack) + 4);
  const source = line ? `${baseName(data.paths[file])}:${line}` : '';
  return [source, baseName(data.paths[module])].filter(Boolean).join(' in ');
}

const depths = new Uint32Array(stackCount);
for (let stack = 1; stack < stackCount; stack++) depths[stack] = depths[callerOf(stack)] + 1;

class Costs {
  constructor(index) {
    this.index = index;
    this.metric = data.metrics[index];
    this.inclusive = new Float64Array(stackCount);
    this.self = new Float64Array(stackCount);
    this.greatest = new Float64Array(stackCount);
    const rows = data.costs;
    for (let at = 0; at < rows.length; at += 5) {
      if (rows[at + 1] !== index) continue;
      this.inclusive[rows[at]] = rows[at + 2];
      this.self[rows[at]] = rows[at + 3];
      this.greatest[rows[at]] = rows[at + 4];
    }
    this.link();
  }

  // A width is the inclusive cost, except that a negative cost takes room too.
  link() {
    this.widths = this.self.map(Math.abs);
    this.heights = new Uint32Array(stackCount);
    this.firstCallee = new Uint32Array(stackCount);
    this.nextCallee = new Uint32Array(stackCount);
    this.sortedCallees = new Map();
    for (let stack = stackCount - 1; stack > ROOT; stack--) {
      if (!this.widths[stack]) continue;
      const caller = callerOf(stack);
      this.widths[caller] += this.widths[stack];
      this.heights[caller] = Math.max(this.heights[caller], this.heights[stack] + 1);
      this.nextCallee[stack] = this.firstCallee[caller];
      this.firstCallee[caller] = stack;
    }
  }

  // The widest first.
  callees(stack) {
    let list = this.sortedCallees.get(stack);
    if (!list) {
      list = [];
      for (let next = this.firstCallee[stack]; next; next = this.nextCallee[next]) list.push(next);
      this.sortedCallees.set(stack, list.sort((a, b) => this.widths[b] - this.widths[a]));
    }
    return list;
  }

  mean(stack) {
    return this.inclusive[stack] / (this.metric.ranks || 1);
  }

  // The share of the greatest rank's cost that an even spread would save.
  imbalance(stack) {
    const greatest = this.greatest[stack];
    return greatest > 0 ? Math.min(1, Math.max(0, 1 - this.mean(stack) / greatest)) : 0;
  }

  // The stack's inclusive cost in each rank that measures the metric.
  byRank(stack) {
    const isInside = new Uint8Array(stackCount);
    isInside[stack] = 1;
    for (let other = stack + 1; other < stackCount; other++) isInside[other] = isInside[callerOf(other)];
    const result = [];
    for (const {name, self} of data.ranks) {
      let cost = 0;
      let isMeasured = false;
      for (let at = 0; at < self.length; at += 3) {
        if (self[at + 1] !== this.index) continue;
        isMeasured = true;
        if (isInside[self[at]]) cost += self[at + 2];
      }
      if (isMeasured) result.push({name, cost});
    }
    return result;
  }

  // By the area that their frames take, the greatest first.
  modules() {
    const sums = new Float64Array(data.paths.length);
    for (let stack = 1; stack < stackCount; stack++) sums[moduleOf(stack)] += this.widths[stack];
    return [...sums.keys()].filter(path => path && sums[path]).sort((a, b) => sums[b] - sums[a]);
  }

  // `outermost` lists the matches that lie in no other, so that no cost counts twice.
  search(query) {
    const matches = matcher(query);
    const frames = new Uint8Array(data.frames.length / 4).map((_, i) => i && matches(data.frames[4 * i]));
    const isCovered = new Uint8Array(stackCount);
    const result = {frames, leadsToMatch: new Uint8Array(stackCount), outermost: [], cost: 0};
    for (let stack = 1; stack < stackCount; stack++) {
      isCovered[stack] = isCovered[callerOf(stack)];
      if (isCovered[stack] || !frames[frameOf(stack)] || !this.widths[stack]) continue;
      isCovered[stack] = 1;
      result.outermost.push(stack);
      result.cost += this.inclusive[stack];
    }
    for (let stack = stackCount - 1; stack > ROOT; stack--) {
      if (this.widths[stack] && frames[frameOf(stack)]) result.leadsToMatch[stack] = 1;
      result.leadsToMatch[callerOf(stack)] |= result.leadsToMatch[stack];
    }
    result.outermost.sort((a, b) => this.widths[b] - this.widths[a]);
    return result;
  }

  format(cost) {
    const isTime = this.metric.seconds !== 0;
    const value = isTime ? cost * this.metric.seconds : cost;
    const units = isTime ? [[1, ' s'], [1e-3, ' ms'], [1e-6, ' µs'], [1e-9, ' ns']] : [];
    const [size, unit] = units.find(([least]) => Math.abs(value) >= least) || units[0] || [1, ''];
    const digits = Math.abs(value / size) >= 1 ? {maximumFractionDigits: 3} : {maximumSignificantDigits: 3};
    return (value / size).toLocaleString('en-US', digits) + unit;
  }

  formatShare(cost) {
    const total = this.metric.total;
    return this.format(cost) + (total ? ` (${percent(cost / total)})` : '');
  }
}

const percent = share => `${(100 * share).toFixed(1)}%`;

// C++ names are full of operators, so a query matches as plain text too.
function matcher(query) {
  const text = query.toLowerCase();
  const contains = name => name.toLowerCase().includes(text);
  const isPlain = data.frames.some((name, at) => at % 4 === 0 && contains(name));
  if (isPlain) return contains;
  try {
    const pattern = new RegExp(query, 'i');
    return name => pattern.test(name);
  } catch {
    return contains;
  }
}
