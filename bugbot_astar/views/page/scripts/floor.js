// The map under everything else. The codes are floor.py's and verdict.py's.

const SHADES = 25; // the codes below this are floor, the dearer the higher
const WALL = 28;
const KINDS_OF_CELL = {
  25: { name: "unexplored", label: "unknown", is: "is unknown ground" },
  26: { name: "too-near", label: "too near for the robot", is: "is too near an obstacle for the robot" },
  27: { name: "keep-out", label: "keep out", is: "is in a keep-out zone" },
  28: { name: "wall", label: "obstacle", is: "is an obstacle" },
};
const FAULTS = {
  1: { name: "too-steep", label: "h falls by more than a step costs" },
  2: { name: "too-high", label: "h is too high" },
};

const inMetres = ([x, y], decimals = 2) => `x ${x.toFixed(decimals)}, y ${y.toFixed(decimals)} m`;
const tinted = (description, name, alpha = 1) =>
  description && new Raster(description, (code) => code && pixel(name, alpha));
const faultRaster = (description) =>
  description && new Raster(description, (code) => code && pixel(FAULTS[code].name, 0.9));
/** The legend's entries for those of `kinds` that a raster holds. */
const areasOf = (raster, kinds) =>
  Object.entries(kinds).map(([code, { name, label }]) => raster?.present[code] && ["area", name, label]);

class Floor {
  constructor({ bounds, place, size, box, ground, slow, terrain }) {
    Object.assign(this, { bounds, size, box, grid: new Grid(place), groundAbout: ground, terrainAbout: terrain });
    this.ground = new Raster(ground, (code) =>
      code < SHADES ? pixel("floor", 1, "soft", code / SHADES) : pixel(KINDS_OF_CELL[code].name));
    this.slow = tinted(slow, "slow", 0.3);
    const opacity = (code) => 0.25 + 0.35 * Math.min(1, Math.log10(terrain.costs[code]));
    this.terrain = terrain && new Raster(terrain, (code) => code && pixel("terrain", opacity(code)));
  }

  draw(board) {
    this.ground.draw(board);
    this.slow?.draw(board);
  }

  /** Draws the obstacles again, over shading whose blocks could hide a thin one. */
  drawWalls(board) {
    this.walls ??= new Raster(this.groundAbout, (code) => code === WALL && pixel("wall"));
    this.walls.draw(board);
  }

  /** Terrain is a tint, so that it can go over a search's shading. */
  drawTerrain(board) {
    this.terrain?.draw(board);
  }

  legend() {
    return [
      ...areasOf(this.ground, KINDS_OF_CELL).reverse(),
      this.ground.present.subarray(1, SHADES).includes(1) && ["area", "floor soft", "dearer near walls"],
      this.terrain && ["area", "terrain", this.terrainAbout.label],
      this.slow && ["area", "slow", "speed limit"],
    ];
  }

  /** Says why nothing can stand at a point, as in "is an obstacle"; or is null if something can. */
  obstruction(point) {
    const isOnMap = this.grid.cellAt(point).every((index, axis) => index >= 0 && index < this.size[axis]);
    return isOnMap ? KINDS_OF_CELL[this.ground.codeAt(point)]?.is ?? null : "is off the map";
  }

  /** A sentence on where the centre of a point's cell is, and what its ground costs. */
  locate(point) {
    const code = this.terrain?.codeAt(point);
    const cost = code ? `, on ground of cost × ${+this.terrainAbout.costs[code].toPrecision(4)}` : "";
    const centre = this.grid.centreOf(this.grid.cellAt(point));
    return `It is at ${inMetres(centre, this.grid.cell < 0.1 ? 3 : 2)}${cost}.`;
  }
}
