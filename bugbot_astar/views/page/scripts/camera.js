// Which part of the map is in view. The boards of a race share one camera.

const LARGEST_CELL = 7; // times the font's size

class Camera {
  constructor() {
    Object.assign(this, { zoom: 1, centre: [0, 0], bounds: [0, 0, 1, 1], cell: 1 });
  }

  /** Takes a new map. A view that is zoomed in keeps its scale while the map grows. */
  cover({ bounds, grid }) {
    const size = (box) => Math.max(box[2] - box[0], box[3] - box[1]);
    if (this.zoom > 1 && this.hasMap) this.zoom = Math.max(1, (this.zoom * size(bounds)) / size(this.bounds));
    Object.assign(this, { bounds, cell: grid.cell, hasMap: true });
  }

  /** The pixels a metre at which the whole map just fits. */
  fittingScale(board) {
    const [{ width, height }, [left, bottom, right, top]] = [board.room(), this.bounds];
    return Math.min(width / (right - left), height / (top - bottom));
  }

  /** What `Board.draw` needs. The view never leaves the map. */
  viewFor(board) {
    const { bounds } = this;
    const [{ width, height }, scale] = [board.room(), this.zoom * this.fittingScale(board)];
    const centre = [width, height].map((pixels, axis) => {
      const half = Math.min(pixels / scale, bounds[axis + 2] - bounds[axis]) / 2;
      return clamp(this.centre[axis], bounds[axis] + half, bounds[axis + 2] - half);
    });
    return { centre, scale, bounds };
  }

  /** Zooms so that `fixed` stays where it is on the screen. */
  zoomBy(factor, board, fixed) {
    const { centre } = this.viewFor(board);
    const most = Math.max(1, (LARGEST_CELL * rem()) / (this.cell * this.fittingScale(board)));
    const [zoom, at] = [clamp(this.zoom * factor, 1, most), fixed ?? centre];
    this.centre = centre.map((value, axis) => at[axis] + ((value - at[axis]) * this.zoom) / zoom);
    this.zoom = zoom;
  }

  /** Drags the map by so many pixels. */
  pan(board, across, down) {
    const { centre, scale } = this.viewFor(board);
    this.centre = [centre[0] - across / scale, centre[1] + down / scale];
  }

  /** Moves no further than it takes to have a point well within the view. */
  include(point, board) {
    const [{ centre, scale }, { width, height }] = [this.viewFor(board), board.room()];
    this.centre = [width, height].map((pixels, axis) => {
      const reach = (0.35 * pixels) / scale;
      return clamp(centre[axis], point[axis] - reach, point[axis] + reach);
    });
  }
}
