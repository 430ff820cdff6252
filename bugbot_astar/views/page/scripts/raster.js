// Where a grid's cells lie, and a grid of codes drawn as an image.

/** `place` is the first cell's outer corner and one step along the columns, each as x and y. */
class Grid {
  constructor(place) {
    this.place = place;
    this.cell = Math.hypot(place[2], place[3]); // metres
  }

  toWorld([column, row]) {
    const [x, y, across, up] = this.place;
    return [x + across * column - up * row, y + up * column + across * row];
  }

  toGrid(point) {
    const [x, y, across, up] = this.place;
    const [dx, dy, area] = [point[0] - x, point[1] - y, this.cell ** 2];
    return [(across * dx + up * dy) / area, (across * dy - up * dx) / area];
  }

  cellAt(point) {
    return this.toGrid(point).map((value) => Math.floor(value + 1e-6));
  }

  centreOf([column, row]) {
    return this.toWorld([column + 0.5, row + 0.5]);
  }

  /** The grid whose cells are squares of `block` of these, from this `corner` on. */
  coarser(block, corner = [0, 0]) {
    return new Grid([...this.toWorld(corner), this.place[2] * block, this.place[3] * block]);
  }
}

/** A canvas of that size, whose pixels `paint` fills in as words, row by row. */
function painted(width, height, paint, canvas = document.createElement("canvas")) {
  const image = new ImageData(width, height);
  paint(new Uint32Array(image.data.buffer));
  Object.assign(canvas, { width, height }).getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

/** `pixelOf(code)` colours it. Where cells share a pixel the highest code shows, so no wall is lost. */
class Raster {
  constructor({ codes, columns, place }, pixelOf) {
    Object.assign(this, { codes, columns, rows: codes.length / columns, pixelOf });
    this.grid = new Grid(place);
    this.images = new Map();
    this.present = new Uint8Array(256);
    for (let index = 0; index < codes.length; index++) this.present[codes[index]] = 1;
  }

  /** The index of the code at a point, or -1 outside. */
  indexAt(point) {
    const [column, row] = this.grid.cellAt(point);
    const isInside = column >= 0 && column < this.columns && row >= 0 && row < this.rows;
    return isInside ? row * this.columns + column : -1;
  }

  codeAt(point) {
    return this.codes[this.indexAt(point)];
  }

  draw(board) {
    const pixelsACell = board.scale * this.grid.cell * board.density;
    const block = clamp(Math.ceil(1 / pixelsACell), 1, Math.max(this.columns, this.rows));
    const key = `${block} ${darkScheme.matches}`;
    if (!this.images.has(key)) this.images.set(key, this.image(block));
    board.image(this.images.get(key), this.grid.coarser(block));
  }

  image(block) {
    const { codes, columns, rows } = this;
    const width = Math.ceil(columns / block);
    const palette = Uint32Array.from(this.present, (isThere, code) => isThere && this.pixelOf(code));
    return painted(width, Math.ceil(rows / block), (pixels) => {
      for (let row = 0; row < rows; row++) {
        const first = Math.floor(row / block) * width;
        for (let column = 0; column < columns; column++) {
          const [at, code] = [first + Math.floor(column / block), codes[row * columns + column]];
          if (code > pixels[at]) pixels[at] = code;
        }
      }
      for (let at = 0; at < pixels.length; at++) pixels[at] = palette[pixels[at]];
    });
  }
}
