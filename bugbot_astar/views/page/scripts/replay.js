// One recorded search, as it stood after any number of steps. Nothing here searches.
// An entry is one push on to the open list, and a step is one expansion.

const NEVER = 2 ** 31 - 1;

function runningSum(differences = []) {
  const sums = new Float64Array(differences);
  for (let index = 1; index < sums.length; index++) sums[index] += sums[index - 1];
  return sums;
}

class Replay {
  /** A search that never began has no record. */
  constructor({ record = {}, ...about }, { decimals, spareDecimals }, floor) {
    Object.assign(this, about, { decimals, spareDecimals, floor, saving: record.saving });
    for (const name of ["taken", "pushedBy", "fByRank", "tieByRank"]) this[name] = runningSum(record[name]);
    const { taken, pushedBy } = this;
    this.count = pushedBy.length;
    // These are stored as differences from the entry whose expansion pushed them.
    for (const name of ["column", "row", "parentColumn", "parentRow", "g", "h", "rank"]) {
      const values = (this[name] = new Float64Array(record[name] ?? []));
      const base = { parentColumn: this.column, parentRow: this.row }[name] ?? values;
      for (let entry = 0; entry < values.length; entry++) {
        if (pushedBy[entry] >= 0) values[entry] += base[taken[pushedBy[entry]]];
      }
    }

    this.takenAt = new Int32Array(this.count).fill(NEVER);
    this.taken.forEach((entry, step) => (this.takenAt[entry] = step));
    this.replacedAt = new Int32Array(this.count).fill(NEVER);
    this.earlier = new Int32Array(this.count); // the same cell's entry before this one, or -1
    this.reopened = new Uint8Array(this.count);
    // For each cell, 1 more than its last entry. An array is quicker, unless few cells were reached.
    const cells = floor.size[0] * floor.size[1];
    this.newest = cells < 100 * this.count ? new Int32Array(cells) : {};
    for (let entry = 0; entry < this.count; entry++) {
      const key = this.key(this.column[entry], this.row[entry]);
      const earlier = (this.earlier[entry] = (this.newest[key] ?? 0) - 1);
      this.newest[key] = entry + 1;
      if (earlier < 0) continue;
      this.replacedAt[earlier] = this.pushedBy[entry];
      this.reopened[entry] = this.reopened[earlier] || this.takenAt[earlier] < NEVER;
    }
  }

  key(column, row) {
    return row * this.floor.size[0] + column;
  }

  cell(entry) {
    return [this.column[entry], this.row[entry]];
  }

  /** An any-angle search may give a cell an earlier parent as it expands it. */
  parent(entry, steps) {
    if (this.pushedBy[entry] < 0) return null;
    if (this.takenAt[entry] >= steps) return this.cell(this.taken[this.pushedBy[entry]]);
    return [this.parentColumn[entry], this.parentRow[entry]];
  }

  /** An entry's g, h and f after so many steps, in units of the last decimal that is recorded. */
  costs(entry, steps) {
    const saving = this.takenAt[entry] < steps ? this.saving[entry] : 0;
    return { g: this.g[entry] - saving, h: this.h[entry], f: this.fByRank[this.rank[entry]] - saving };
  }

  /** Whether every detail is on record after this many steps. */
  isDetailed(steps) {
    return Math.min(steps, this.steps) <= this.taken.length;
  }

  /** The entry that the last of these steps expanded, or the start's before any. */
  current(steps) {
    return this.taken[Math.min(steps, this.taken.length) - 1] ?? 0;
  }

  /** Calls `visit(entry, isOpen)` once for each cell that has been reached. */
  eachCell(steps, visit) {
    const { count, pushedBy, replacedAt, takenAt } = this;
    for (let entry = 0; entry < count && pushedBy[entry] < steps; entry++) {
      if (replacedAt[entry] >= steps) visit(entry, takenAt[entry] >= steps);
    }
  }

  openList(steps) {
    const open = [];
    this.eachCell(steps, (entry, isOpen) => isOpen && open.push(entry));
    return open.sort((one, other) => this.rank[one] - this.rank[other]);
  }

  /** A cell's entry, or -1 if it has not been reached. */
  entryAt(column, row, steps) {
    if (column < 0 || column >= this.floor.size[0]) return -1;
    let entry = (this.newest[this.key(column, row)] ?? 0) - 1;
    while (entry >= 0 && this.pushedBy[entry] >= steps) entry = this.earlier[entry];
    return entry;
  }

  /** The move from an entry back to its parent, in metres. A jump went diagonally, then straight on. */
  move(entry) {
    const from = [this.parentColumn[entry] + 0.5, this.parentRow[entry] + 0.5];
    const to = [this.column[entry] + 0.5, this.row[entry] + 0.5];
    const offsets = [to[0] - from[0], to[1] - from[1]];
    const diagonal = this.jumps ? Math.min(...offsets.map(Math.abs)) : 0;
    const bend = from.map((value, axis) => value + diagonal * Math.sign(offsets[axis]));
    return [to, bend, from].map((point) => this.floor.grid.toWorld(point));
  }

  /** The moves from this entry back to the start, parent by parent. */
  wayBack(entry, steps) {
    const moves = [];
    while (entry >= 0 && this.pushedBy[entry] >= 0 && moves.length < this.count) {
      moves.push(this.move(entry));
      entry = this.entryAt(this.parentColumn[entry], this.parentRow[entry], steps);
    }
    return moves.flat();
  }
}
