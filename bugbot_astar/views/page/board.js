// Draws a search on a canvas. A camera is the point at the centre, in cells, and the pixels a cell.

const ROOM_FOR = { arrow: 11, f: 40, all: 54 }; // pixels a cell

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const COLOURS = Object.fromEntries(
  ["ink", "jump", "path", "open", "expanded", "again"].map((name) => [name, colour(name).trim()]),
);
const scratch = document.createElement("canvas").getContext("2d");

/** "#rrggbb" as one word of an ImageData. */
function pixel(hex) {
  const bytes = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
  return new Uint32Array(Uint8Array.of(...bytes, 255).buffer)[0];
}

class Board {
  constructor(canvas, world) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    this.world = world;
  }

  /** The place on the map under a pointer event, in cells. */
  pointAt(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    const { x, y, scale } = this.camera;
    return [
      x + (event.clientX - left - this.width / 2) / scale,
      y - (event.clientY - top - this.height / 2) / scale,
    ];
  }

  toScreen(column, row) {
    const { x, y, scale } = this.camera;
    return [this.width / 2 + (column - x) * scale, this.height / 2 - (row - y) * scale];
  }

  draw(replay, steps, camera, picked) {
    const { pen, world } = this;
    this.reset(camera);
    pen.imageSmoothingEnabled = camera.scale * world.block < 1; // or a thin wall could vanish
    this.stretch(pen, world.floor, ...world.box);
    pen.imageSmoothingEnabled = false;
    const isDetailed = replay.isDetailed(steps);
    if (isDetailed) this.shadeCells(replay, steps);
    else this.shadeOutline(replay.outline, steps / replay.steps);
    if (world.terrain) this.hatchTerrain();
    if (camera.scale >= ROOM_FOR.arrow) this.ruleCells();
    if (isDetailed && replay.jumps) this.drawJumps(replay, steps);

    const hasText = isDetailed && camera.scale >= ROOM_FOR.f;
    const current = replay.current(steps);
    pen.globalAlpha = hasText ? 0.22 : 1;
    if (steps >= replay.steps) this.trace([replay.path], COLOURS.path, hasText ? 8 : 2.5);
    else if (isDetailed) this.trace([replay.wayBack(current, steps)], COLOURS.path, hasText ? 8 : 1.5);
    if (steps >= replay.steps) this.trace(replay.bodies, `${COLOURS.ink}88`, 1);
    pen.globalAlpha = 1;
    this.markEnds(hasText);
    if (!isDetailed) return;
    if (camera.scale >= ROOM_FOR.arrow) this.annotate(replay, steps);
    if (steps && (steps < replay.steps || hasText) && replay.count) {
      this.frame(replay.column[current], replay.row[current], COLOURS.path);
    }
    if (picked) this.frame(...picked, COLOURS.ink);
  }

  reset(camera) {
    const { canvas } = this;
    this.camera = camera;
    [this.width, this.height] = [canvas.clientWidth, canvas.clientHeight];
    const density = Math.min(devicePixelRatio, 2);
    [canvas.width, canvas.height] = [this.width * density, this.height * density];
    this.pen.scale(density, density);
    this.pen.fillStyle = "#eef0f3";
    this.pen.fillRect(0, 0, this.width, this.height);
    const [across, up] = [this.width / camera.scale / 2, this.height / camera.scale / 2];
    this.inView = {
      left: Math.floor(camera.x - across), right: Math.ceil(camera.x + across),
      bottom: Math.floor(camera.y - up), top: Math.ceil(camera.y + up),
    };
  }

  stretch(pen, image, left, bottom, columns, rows) {
    const { scale } = this.camera;
    pen.drawImage(image, ...this.toScreen(left, bottom + rows), columns * scale, rows * scale);
  }

  /** Tints the map with an image of `width` by `height` blocks, which `paint` fills in. */
  tint(left, top, width, height, block, paint) {
    const image = new ImageData(width, height);
    paint(new Uint32Array(image.data.buffer));
    [scratch.canvas.width, scratch.canvas.height] = [width, height];
    scratch.putImageData(image, 0, 0);
    this.pen.globalCompositeOperation = "multiply";
    this.stretch(this.pen, scratch.canvas, left, top - height * block, width * block, height * block);
    this.pen.globalCompositeOperation = "source-over";
  }

  shadeCells(replay, steps) {
    const { left, right, bottom, top } = this.inView;
    const block = Math.max(1, Math.floor(1 / this.camera.scale));
    const [width, height] = [Math.ceil((right - left) / block), Math.ceil((top - bottom) / block)];
    const [open, expanded, again] = [COLOURS.open, COLOURS.expanded, COLOURS.again].map(pixel);
    this.tint(left, top, width, height, block, (pixels) => {
      replay.eachCell(steps, (entry, isOpen) => {
        const x = Math.floor((replay.column[entry] - left) / block);
        const y = Math.floor((top - 1 - replay.row[entry]) / block);
        if (x < 0 || x >= width || y < 0 || y >= height) return;
        pixels[y * width + x] = isOpen ? open : replay.reopened[entry] ? again : expanded;
      });
    });
  }

  /** A thinned search keeps only the share of its steps after which each block was expanded. */
  shadeOutline({ width, block, percent }, share) {
    const [left, bottom] = this.world.box;
    const [height, expanded] = [percent.length / width, pixel(COLOURS.expanded)];
    this.tint(left, bottom + height * block, width, height, block, (pixels) => {
      percent.forEach((when, index) => {
        if (when && when <= 100 * share) pixels[index] = expanded;
      });
    });
  }

  hatchTerrain() {
    const { width, height } = this;
    [scratch.canvas.width, scratch.canvas.height] = [width, height];
    scratch.fillStyle = "#0005";
    scratch.fillRect(0, 0, width, height);
    if (this.camera.scale < ROOM_FOR.f) {
      for (let x = 0; x < width + height; x += 7) {
        scratch.moveTo(x, 0);
        scratch.lineTo(x - height, height);
      }
      scratch.stroke();
    }
    scratch.globalCompositeOperation = "source-in";
    scratch.imageSmoothingEnabled = false;
    this.stretch(scratch, this.world.terrain, ...this.world.box);
    this.pen.drawImage(scratch.canvas, 0, 0);
  }

  ruleCells() {
    const { left, right, bottom, top } = this.inView;
    const lines = [];
    for (let x = left; x <= right; x++) lines.push([[x, bottom], [x, top]]);
    for (let y = bottom; y <= top; y++) lines.push([[left, y], [right, y]]);
    this.trace(lines, "#26303d22", 1);
  }

  drawJumps(replay, steps) {
    const jumps = [];
    replay.eachCell(steps, (entry, isOpen) => {
      if (isOpen) return;
      const [to, bend, from] = replay.move(entry);
      if (Math.hypot(to[0] - from[0], to[1] - from[1]) > 1.5) jumps.push([to, bend, from]);
    });
    this.trace(jumps.slice(-3000), `${COLOURS.jump}99`, Math.min(this.camera.scale / 3, 1.5));
  }

  trace(lines, style, width) {
    const { pen } = this;
    pen.beginPath();
    for (const line of lines) {
      line.forEach((point, index) => pen[index ? "lineTo" : "moveTo"](...this.toScreen(...point)));
    }
    Object.assign(pen, { strokeStyle: style, lineWidth: width, lineJoin: "round" });
    pen.stroke();
  }

  frame(column, row, style) {
    const [x, y] = this.toScreen(column + 0.5, row + 0.5);
    const side = Math.max(this.camera.scale - 2, 6);
    Object.assign(this.pen, { strokeStyle: style, lineWidth: 2 });
    this.pen.strokeRect(x - side / 2, y - side / 2, side, side);
  }

  /** A dot for the start and a star for each goal: faint and large where figures go over them. */
  markEnds(hasText) {
    const { pen, world } = this;
    const size = Math.max(5, this.camera.scale * 0.4);
    Object.assign(pen, { globalAlpha: hasText ? 0.35 : 1, strokeStyle: COLOURS.ink, lineWidth: 1 });
    const mark = (point, fill, corners, reach) => {
      const [x, y] = this.toScreen(...point);
      pen.beginPath();
      for (let corner = 0; corner <= corners; corner++) {
        const [angle, radius] = [(2 * Math.PI * corner) / corners, size * reach(corner)];
        pen.lineTo(x + radius * Math.sin(angle), y - radius * Math.cos(angle));
      }
      pen.fillStyle = fill;
      pen.fill();
      pen.stroke();
    };
    mark(world.start, "#1a9850", 32, () => 1);
    for (const goal of world.goals) mark(goal, "#ffd23f", 10, (corner) => (corner % 2 ? 0.6 : 1.4));
    pen.globalAlpha = 1;
  }

  /** In each cell, an arrow to its parent, and as many of its figures as there is room for. */
  annotate(replay, steps) {
    const { pen, camera: { scale }, inView: { left, right, bottom, top } } = this;
    const names = scale >= ROOM_FOR.all ? ["g", "h", "f"] : scale >= ROOM_FOR.f ? ["f"] : [];
    const size = Math.min(scale / 5.7, 16) * (names.length === 1 ? 1.3 : 1);
    Object.assign(pen, { textAlign: "center", textBaseline: "middle" });
    for (let row = bottom; row < top; row++) {
      for (let column = left; column < right; column++) {
        const entry = replay.entryAt(column, row, steps);
        if (entry < 0) continue;
        const [x, y] = this.toScreen(column + 0.5, row + 0.5);
        const towards = [replay.parentColumn[entry] - column, row - replay.parentRow[entry]];
        this.arrow(x, y, towards, names.length ? 0.5 * scale : 0);
        const text = names.length && figures(replay, entry);
        pen.fillStyle = COLOURS.ink;
        names.forEach((name, line) => {
          pen.font = `${name === "f" ? 700 : 400} ${size}px system-ui, sans-serif`;
          const words = names.length > 1 ? `${name} ${text[name]}` : text[name];
          pen.fillText(words, x, y + (line - (names.length - 1) / 2) * size * 1.2, scale * 0.78);
        });
      }
    }
  }

  /** An arrowhead at the cell's centre or, to leave room for text, `edge` pixels out from it. */
  arrow(x, y, [across, down], edge) {
    if (!across && !down) return;
    const { pen } = this;
    const length = Math.hypot(across, down);
    const size = edge ? edge / 10 : this.camera.scale / 6;
    const out = edge && (edge * length) / Math.max(Math.abs(across), Math.abs(down)) - 0.6 * size;
    const [dx, dy] = [across / length, down / length];
    pen.beginPath();
    for (const [ahead, aside] of [[1.3, 0], [-1, 0.9], [-0.5, 0], [-1, -0.9]]) {
      const [along, side] = [out + ahead * size, aside * size];
      pen.lineTo(x + along * dx - side * dy, y + along * dy + side * dx);
    }
    pen.fillStyle = edge ? "#26303dcc" : "#26303d66";
    pen.fill();
  }
}
