// Draws one search on a board, as it stood after so many steps.

const ROOM_FOR = { arrow: 0.7, f: 3.2, all: 4.6 }; // a cell's side, in times the font's size
const THINNEST_FRONTIER = 0.22; // likewise
const ORDER_SHADES = 16;
const shading = document.createElement("canvas");

class SearchLayer {
  constructor(board, replay, steps) {
    Object.assign(this, { board, replay, steps: Math.min(steps, replay.steps), grid: replay.floor.grid });
  }

  /** `ends` are the start and the goals. `faults` is a Raster to show in place of the shading. */
  draw(ends, faults) {
    const { board, replay, steps, grid } = this;
    this.side = (board.scale * grid.cell) / board.rem;
    this.box = board.cellsInView(grid, replay.floor.box);
    const isDetailed = replay.isDetailed(steps);
    const hasText = isDetailed && this.side >= ROOM_FOR.f;
    if (faults) faults.draw(board);
    else if (isDetailed) this.shadeCells();
    else this.shadeOutline();
    replay.floor.drawTerrain(board);
    if (!faults && (!isDetailed || this.side < THINNEST_FRONTIER)) this.thickenFrontier();
    if (this.side >= ROOM_FOR.arrow) this.ruleCells();
    if (isDetailed && replay.jumps) this.drawJumps();
    this.drawPath(hasText);
    board.markEnds(...ends, 0.4 * this.side * board.rem, hasText ? 0.35 : 1);
    if (faults) board.frameCell(grid, replay.verdict.worst, "bad");
    if (!isDetailed) return;
    if (this.side >= ROOM_FOR.arrow) this.annotate();
    if (steps && (steps < replay.steps || hasText) && replay.count) {
      const current = replay.cell(replay.current(steps));
      board.frameCell(grid, current, "path");
      if (board.hasAxes) board.pointTowards(grid.centreOf(current), "path");
    }
  }

  /** Where the open cells are, in metres. Of a thinned search, the blocks that hold them. */
  frontier() {
    const { replay, steps, grid } = this;
    const points = [];
    if (replay.isDetailed(steps)) {
      replay.eachCell(steps, (entry, isOpen) => isOpen && points.push(grid.centreOf(replay.cell(entry))));
      return points;
    }
    const { codes, rim, columns, place } = replay.outline;
    const [level, blocks] = [this.outlineLevel(), new Grid(place)];
    codes.forEach((when, at) => {
      if (!when || when > level) return;
      if (rim[at] || [1, -1, columns, -columns].some((offset) => codes[at + offset] > level)) {
        points.push(blocks.centreOf([at % columns, Math.floor(at / columns)]));
      }
    });
    return points;
  }

  outlineLevel() {
    return 1 + Math.floor((this.replay.outline.levels * this.steps) / this.replay.steps);
  }

  /** The shades of expanded cells, from the first to the last. */
  shades() {
    return Uint32Array.from({ length: ORDER_SHADES + 1 }, (_, n) => pixel("early", 0.85, "late", n / ORDER_SHADES));
  }

  shadeCells() {
    const { board, replay, steps, box: [left, bottom, right, top] } = this;
    const block = Math.max(1, Math.floor(1 / (this.side * board.rem)));
    const [width, height] = [Math.ceil((right - left) / block), Math.ceil((top - bottom) / block)];
    if (width < 1 || height < 1) return;
    const [open, again, shades] = [pixel("open"), pixel("again"), this.shades()];
    painted(width, height, (pixels) => {
      replay.eachCell(steps, (entry, isOpen) => {
        const x = Math.floor((replay.column[entry] - left) / block);
        const y = Math.floor((replay.row[entry] - bottom) / block);
        if (x < 0 || x >= width || y < 0 || y >= height) return;
        const shade = Math.floor((ORDER_SHADES * replay.takenAt[entry]) / replay.steps);
        pixels[y * width + x] = isOpen ? open : replay.reopened[entry] ? again : shades[shade];
      });
    }, shading);
    board.image(shading, this.grid.coarser(block, [left, bottom]));
  }

  /** A thinned search keeps only when each block was reached. The walls go over it again. */
  shadeOutline() {
    const { codes, columns, place, levels } = this.replay.outline;
    const [level, shades] = [this.outlineLevel(), this.shades()];
    painted(columns, codes.length / columns, (pixels) => {
      codes.forEach((when, at) => {
        if (when && when <= level) pixels[at] = shades[Math.floor((ORDER_SHADES * (when - 1)) / levels)];
      });
    }, shading);
    this.board.image(shading, new Grid(place));
    this.replay.floor.drawWalls(this.board);
  }

  thickenFrontier() {
    const { board, replay, steps } = this;
    const block = replay.isDetailed(steps) ? 0 : new Grid(replay.outline.place).cell * board.scale;
    const least = Math.min(THINNEST_FRONTIER * board.rem, Math.max(2, board.canvas.clientWidth / 120));
    board.specks(this.frontier(), "frontier", Math.max(block, least));
  }

  ruleCells() {
    const [[left, bottom, right, top], lines] = [this.box, []];
    for (let x = left; x <= right; x++) lines.push([[x, bottom], [x, top]]);
    for (let y = bottom; y <= top; y++) lines.push([[left, y], [right, y]]);
    this.board.lines(lines.map((line) => line.map((end) => this.grid.toWorld(end))), { stroke: "ink", alpha: 0.12 });
  }

  drawJumps() {
    const [{ replay, grid }, jumps] = [this, []];
    replay.eachCell(this.steps, (entry, isOpen) => {
      const move = isOpen ? null : replay.move(entry);
      if (move && distance(move[0], move[2]) > 1.5 * grid.cell) jumps.push(move);
    });
    this.board.lines(jumps.slice(-3000), { stroke: "jump", alpha: 0.6, width: clamp(5 * this.side, 0.5, 1.5) });
  }

  /** The path, or until there is one the way to the current cell. Figures show through it. */
  drawPath(hasText) {
    const { board, replay, steps } = this;
    const isOver = steps >= replay.steps;
    if (!isOver && !replay.isDetailed(steps)) return;
    const line = isOver ? replay.path : replay.wayBack(replay.current(steps), steps);
    const width = isOver ? clamp(board.canvas.clientWidth / 150, 2, 3.5) : 1.5;
    board.lines([line], hasText ? { stroke: "path", width: 8, alpha: 0.22 } : { stroke: "path", width });
    if (isOver) board.lines(replay.bodies, { stroke: "ink", alpha: hasText ? 0.15 : 0.5 });
  }

  /** In each cell, an arrow to its parent, and as many of its figures as there is room for. */
  annotate() {
    const { board, board: { pen }, replay, steps, grid, side, box: [left, bottom, right, top] } = this;
    const names = side >= ROOM_FOR.all ? ["g", "h", "f"] : side >= ROOM_FOR.f ? ["f"] : [];
    const [pixels, size] = [side * board.rem, clamp(side / 6, 0.8, 1) * board.rem];
    Object.assign(pen, { textAlign: "center", textBaseline: "middle", fillStyle: colour("ink") });
    for (let row = bottom; row < top; row++) {
      for (let column = left; column < right; column++) {
        const entry = replay.entryAt(column, row, steps);
        if (entry < 0) continue;
        const parent = replay.parent(entry, steps);
        if (parent) this.arrow([column, row], parent, names.length > 0);
        const [[x, y], text] = [board.toScreen(grid.centreOf([column, row])), names.length && figures(replay, entry, steps)];
        names.forEach((name, line) => {
          pen.font = `${name === "f" ? 700 : 400} ${size}px ${FONT}`;
          const words = names.length > 1 ? `${name} ${text[name]}` : text[name];
          pen.fillText(words, x, y + (line - (names.length - 1) / 2) * size * 1.2, pixels * 0.84);
        });
      }
    }
  }

  /** An arrowhead at the cell's centre or, to leave room for text, at its edge. */
  arrow([column, row], parent, isAtEdge) {
    const { board, grid } = this;
    const [across, up] = [parent[0] - column, parent[1] - row];
    const out = isAtEdge ? 0.45 / Math.max(Math.abs(across), Math.abs(up)) : 0;
    const angle = Math.atan2(up, across) + Math.atan2(grid.place[3], grid.place[2]);
    const size = this.side * board.rem * (isAtEdge ? 0.055 : 0.17);
    const corners = [[1.3, 0], [1.35, 2.4], [0.5, Math.PI], [1.35, -2.4]].map(([far, turn]) => [far * size, angle + turn]);
    const at = grid.centreOf([column + out * across, row + out * up]);
    board.marker(at, corners, { fill: "ink", alpha: isAtEdge ? 0.8 : 0.4 });
  }
}
