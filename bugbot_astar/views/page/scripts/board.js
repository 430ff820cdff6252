// A canvas that is drawn on in metres, with x to the right and y up.

const FONT = "system-ui, sans-serif";

class Board {
  constructor(canvas, hasAxes = true) {
    Object.assign(this, { canvas, hasAxes, pen: canvas.getContext("2d") });
  }

  /** The pixels that the map may fill. The axes' figures take the rest. */
  room() {
    const gutter = this.hasAxes ? rem() : 0;
    const [left, top] = [2.1 * gutter, 0.4 * gutter];
    const width = Math.max(1, this.canvas.clientWidth - left - 0.6 * gutter);
    return { left, top, width, height: Math.max(1, this.canvas.clientHeight - top - 1.2 * gutter) };
  }

  /** Draws by `paint()`, with `centre` in the middle, at `scale` pixels a metre, within `bounds`. */
  draw({ centre, scale, bounds }, paint) {
    if (scale === 0) return; // A close-up that is hidden has no size.
    const { canvas, pen } = this;
    const { left, top, width, height } = this.room();
    this.density = Math.min(devicePixelRatio, 2);
    [canvas.width, canvas.height] = [canvas.clientWidth * this.density, canvas.clientHeight * this.density];
    Object.assign(this, { centre, scale, middle: [left + width / 2, top + height / 2], rem: rem() });
    const reach = [width / 2 / scale, height / 2 / scale];
    /** What is in view: left, bottom, right and top, in metres. */
    this.inView = [
      ...[0, 1].map((axis) => Math.max(centre[axis] - reach[axis], bounds?.[axis] ?? -Infinity)),
      ...[0, 1].map((axis) => Math.min(centre[axis] + reach[axis], bounds?.[axis + 2] ?? Infinity)),
    ];
    // A clip that cuts through pixels is far slower to draw in.
    const snapped = (corner) => this.toScreen(corner).map((at) => Math.round(at * this.density) / this.density);
    const [[x, bottom], [right, y]] = [this.inView.slice(0, 2), this.inView.slice(2)].map(snapped);
    this.frame = { x, y, right, bottom };
    pen.scale(this.density, this.density);
    pen.save();
    pen.rect(x, y, right - x, bottom - y);
    pen.clip();
    pen.fillStyle = colour("unexplored");
    pen.fill();
    paint();
    pen.restore();
    if (this.hasAxes) this.drawAxes();
  }

  toScreen([x, y]) {
    const { middle, centre, scale } = this;
    return [middle[0] + (x - centre[0]) * scale, middle[1] - (y - centre[1]) * scale];
  }

  /** The point under a pointer, in metres. */
  pointAt({ clientX, clientY }) {
    const { left, top } = this.canvas.getBoundingClientRect();
    const { middle, centre, scale } = this;
    return [centre[0] + (clientX - left - middle[0]) / scale, centre[1] - (clientY - top - middle[1]) / scale];
  }

  shows([x, y]) {
    const [left, bottom, right, top] = this.inView ?? [];
    return left <= x && x <= right && bottom <= y && y <= top;
  }

  /** The columns and rows of a grid that are in view, as a box that lies within `limits`. */
  cellsInView(grid, limits) {
    const [left, bottom, right, top] = this.inView;
    const corners = [[left, bottom], [left, top], [right, bottom], [right, top]].map((each) => grid.cellAt(each));
    const along = (axis) => corners.map((corner) => corner[axis]);
    return [
      ...[0, 1].map((axis) => Math.max(Math.min(...along(axis)), limits[axis])),
      ...[0, 1].map((axis) => Math.min(Math.max(...along(axis)) + 1, limits[axis + 2])),
    ];
  }

  /** Draws an image whose pixels are a grid's cells. */
  image(image, grid) {
    const { pen, scale } = this;
    const [, , across, up] = grid.place.map((value) => value * scale);
    pen.save();
    pen.transform(across, -up, -up, -across, ...this.toScreen(grid.place));
    pen.imageSmoothingEnabled = false;
    pen.drawImage(image, 0, 0);
    pen.restore();
  }

  /** Fills and strokes what `outline()` traces. Colours are by name, and sizes for a 16 px font. */
  paint({ fill, stroke, width = 1, alpha = 1, dash = [] }, outline) {
    const { pen } = this;
    pen.beginPath();
    outline();
    Object.assign(pen, { globalAlpha: alpha, lineWidth: (width * this.rem) / 16, lineJoin: "round" });
    pen.setLineDash(dash);
    if (fill) Object.assign(pen, { fillStyle: colour(fill) }).fill();
    if (stroke) Object.assign(pen, { strokeStyle: colour(stroke) }).stroke();
    pen.globalAlpha = 1;
  }

  /** Lines through points. One that is not known is passed over. */
  lines(lines, style) {
    this.paint(style, () => {
      for (const line of lines) {
        line.filter((point) => point[0] !== null).forEach((point, index) => {
          this.pen[index ? "lineTo" : "moveTo"](...this.toScreen(point));
        });
      }
    });
  }

  /** Circles, each x, y and a radius in metres, but of no fewer than `least` pixels. */
  discs(discs, style, least = 0) {
    this.paint(style, () => {
      for (const disc of discs) {
        const [x, y] = this.toScreen(disc);
        const radius = Math.max((disc[2] ?? 0) * this.scale, (least * this.rem) / 16);
        this.pen.moveTo(x + radius, y);
        this.pen.arc(x, y, radius, 0, 2 * Math.PI);
      }
    });
  }

  /** Squares of `side` pixels, which are far quicker to draw than discs. */
  specks(points, name, side) {
    this.pen.fillStyle = colour(name);
    for (const point of points) {
      const [x, y] = this.toScreen(point);
      this.pen.fillRect(x - side / 2, y - side / 2, side, side);
    }
  }

  /** A shape of fixed size on the screen, from corners given as [pixels out, radians from +x]. */
  marker(point, corners, style) {
    const [x, y] = this.toScreen(point);
    this.paint(style, () => {
      for (const [out, angle] of corners) this.pen.lineTo(x + out * Math.cos(angle), y - out * Math.sin(angle));
      this.pen.closePath();
    });
  }

  /** A dot for the start, with an arrow if it has a heading, and a star for each goal. */
  markEnds(start, goals, size = 0, alpha = 1) {
    const radius = Math.max(size, clamp(this.canvas.clientWidth / 60, 0.3 * this.rem, 0.55 * this.rem));
    const edge = { stroke: "ink", alpha };
    if (start?.length > 2) {
      const corners = [[2.1, 0], [1, 1], [1, -1]].map(([out, turn]) => [out * radius, start[2] + turn]);
      this.marker(start, corners, { fill: "start", ...edge });
    }
    if (start) this.discs([[start[0], start[1], radius / this.scale]], { fill: "start", ...edge });
    const star = Array.from({ length: 10 }, (_, n) => [radius * (n % 2 ? 0.7 : 1.5), (Math.PI * (n + 2.5)) / 5]);
    for (const goal of goals) this.marker(goal, star, { fill: "goal", ...edge });
  }

  /** Outlines a cell, or a square round it that is large enough to see. */
  frameCell(grid, [column, row], name) {
    const half = Math.max(0.47, (0.3 * this.rem) / (grid.cell * this.scale));
    const corners = [[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1], [1, -1]];
    const line = corners.map(([x, y]) => grid.toWorld([column + 0.5 + x * half, row + 0.5 + y * half]));
    this.lines([line], { stroke: "floor", width: 4 });
    this.lines([line], { stroke: name, width: 2 });
  }

  /** An arrow at the edge of the view, towards a point that is out of it. */
  pointTowards(point, name) {
    if (this.shows(point)) return;
    const inset = this.rem / this.scale;
    const at = [0, 1].map((axis) => clamp(point[axis], this.inView[axis] + inset, this.inView[axis + 2] - inset));
    const angle = Math.atan2(point[1] - at[1], point[0] - at[0]);
    const corners = [[0.7, 0], [0.6, 2.4], [0.15, Math.PI], [0.6, -2.4]];
    this.marker(at, corners.map(([out, turn]) => [out * this.rem, angle + turn]), { fill: name, stroke: "floor" });
  }

  /** Words with a halo, so many pixels above a point, and kept within the view. */
  label(text, point, above, name) {
    const { pen, frame } = this;
    if (!this.shows(point)) return;
    Object.assign(pen, { font: `600 ${0.9 * this.rem}px ${FONT}`, textAlign: "center", textBaseline: "middle" });
    const [[x, y], half] = [this.toScreen(point), pen.measureText(text).width / 2 + 2];
    const at = [clamp(x, frame.x + half, frame.right - half), clamp(y - above, frame.y + 10, frame.bottom - 10)];
    pen.setLineDash([]);
    Object.assign(pen, { strokeStyle: colour("floor"), lineWidth: 4, fillStyle: colour(name) });
    pen.strokeText(text, ...at);
    pen.fillText(text, ...at);
  }

  drawAxes() {
    const { pen, frame: { x, y, right, bottom }, inView } = this;
    const size = (this.canvas.clientWidth > 20 * this.rem ? 0.85 : 0.8) * this.rem;
    const widest = Math.max(...inView.map((value) => Math.round(value).toString().length));
    const least = (Math.max(3.2, 2 + 0.65 * widest) * size) / this.scale;
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * [1, 2, 5, 10].find((times) => times * decade >= least);
    const ticks = (axis) => {
      const [first, last] = [Math.ceil(inView[axis] / step - 1e-6), Math.floor(inView[axis + 2] / step + 1e-6)];
      return Array.from({ length: Math.max(0, last - first + 1) }, (_, n) => +((first + n) * step).toPrecision(12));
    };
    Object.assign(pen, { strokeStyle: colour("too-near"), lineWidth: 1, fillStyle: colour("muted") });
    pen.strokeRect(x, y, right - x, bottom - y);
    Object.assign(pen, { font: `${size}px ${FONT}`, textAlign: "center", textBaseline: "top" });
    for (const value of ticks(0)) {
      const [at] = this.toScreen([value, 0]);
      pen.fillRect(at - 0.5, bottom, 1, 3);
      pen.fillText(value, at, bottom + 5);
    }
    Object.assign(pen, { textAlign: "right", textBaseline: "middle" });
    for (const value of ticks(1)) {
      const [, at] = this.toScreen([0, value]);
      pen.fillRect(x - 3, at - 0.5, 3, 1);
      pen.fillText(value, x - 5, at, x - 5);
    }
    pen.textBaseline = "top";
    pen.fillText("m", x - 1.1 * size, bottom + 5);
  }
}
