// What a tap, a drag and the Enter key do on the live page's map.

const TOOLS = {
  look: { key: "l", hint: "Tap a cell to read it, or drag to move the map." },
  wall: { key: "w", shade: "wall", hint: "Draw a wall, or drag the start or the goal." },
  terrain: { key: "t", shade: "terrain", hint: "Draw ground that costs more to cross." },
  erase: { key: "e", shade: "floor", hint: "Rub out walls and terrain." },
  box: { key: "b", hint: "Tap to drop an unmapped box, or lift one." },
  start: { key: "s", isAimed: true, hint: "Tap the start's place, or drag to aim it." },
  goal: { key: "g", hint: "Tap the goal's place." },
  set_pose: { key: "p", isAimed: true, isOrder: true, hint: "Drag from the robot's place, the way it faces." },
  go_to: { key: "g", isAimed: true, isOrder: true, hint: "Tap a goal, or drag to give it a heading too." },
};
const GRIP = 1.1; // times the font's size: a press this near to the start or the goal takes hold of it
const SKETCH_AFTER = 100; // milliseconds; drawing sooner would only hold a quick answer up
const WIDEST_BRUSH = 500; // cells, as in workshop.py

const bearing = (from, to) => Math.atan2(to[1] - from[1], to[0] - from[0]);

/** The Stage's `tool`. `ends` are the start and the goal, where they can be dragged. */
class Toolbox {
  constructor(stage, link) {
    Object.assign(this, { stage, link, name: "look", ends: {}, sketches: [], arrow: null, last: null });
    this.buttons = [...byId("pointer").children];
    for (const button of this.buttons) button.onclick = () => this.choose(button.value);
    const byKey = ({ key }) => this.buttons.find((each) => TOOLS[each.value].key === key && each.offsetWidth)?.click();
    listenForKeys(Object.fromEntries(Object.values(TOOLS).map(({ key }) => [key, byKey])));
  }

  choose(name) {
    this.name = name;
    for (const button of this.buttons) button.ariaPressed = button.value === name;
    byId("cost").hidden = name !== "terrain";
    byId("brush").hidden = !TOOLS[name].shade;
    say("advice", TOOLS[name].hint);
    this.onchoose?.(name);
  }

  /** Returns whether the tap was used. */
  tap(point, board) {
    const isOnAnEnd = TOOLS[this.name].shade && this.endAt(point, board);
    if (this.name === "look" || isOnAnEnd) return false;
    this.enter(point, board, false);
    return true;
  }

  /** Uses the tool at a point or, if it `joins`, from the last point to this one. */
  enter(point, board, joins) {
    const [{ shade, isAimed }, from] = [TOOLS[this.name], (joins && this.last) || point];
    if (shade) this.paint(Math.random(), from, point, board);
    else if (isAimed && from !== point) return this.place(this.name, from, bearing(from, point));
    else if (this.name !== "look") this.place(this.name, point);
    this.last = point;
  }

  grab(from, board) {
    const [{ shade, isAimed }, gesture] = [TOOLS[this.name], Math.random()];
    const end = this.name === "goal" ? "goal" : !isAimed && this.endAt(from, board);
    if (end) return { move: (to) => this.place(end, to, undefined, gesture), drop() {} };
    if (isAimed) return this.aim(from);
    if (!shade) return null;
    const move = (to) => {
      this.paint(gesture, from, to, board);
      from = to;
    };
    return { move, drop() {} };
  }

  /** A drag from a place, towards where the robot faces. Nothing is sent if it is cut short. */
  aim(from) {
    const drop = (to) => {
      this.arrow = null;
      if (to) this.place(this.name, from, bearing(from, to));
    };
    return { move: (to) => (this.arrow = [from, to]), drop };
  }

  endAt(point, board) {
    const isNear = (end) => this.ends[end] && distance(this.ends[end], point) * board.scale < GRIP * board.rem;
    return ["goal", "start"].find(isNear);
  }

  place(type, point, yaw, gesture = Math.random()) {
    if (!this.ends[type]) {
      this.link.send(type, { x: point[0], y: point[1], yaw });
      // As in RViz, a second tap does not give a robot a second order by mistake.
      if (TOOLS[type].isOrder) this.choose("look");
      return;
    }
    const { grid, bounds } = this.stage.view.floor;
    const inside = point.map((value, axis) => clamp(value, bounds[axis] + grid.cell / 2, bounds[axis + 2] - grid.cell / 2));
    const [x, y] = grid.centreOf(grid.cellAt(inside));
    this.sketch({ serial: this.link.change(type, { gesture, x, y, yaw }), end: type, point: [x, y] });
  }

  /** The brush keeps its width on the screen, so it is finer when the view is zoomed in. */
  paint(gesture, from, to, board) {
    const { grid } = this.stage.view.floor;
    const width = clamp(Math.round((byId("brush").value * 0.7 * board.rem) / (board.scale * grid.cell)), 1, WIDEST_BRUSH);
    const fields = { gesture, brush: this.name, cost: +byId("cost").value, width };
    const serial = this.link.change("paint", { ...fields, fromX: from[0], fromY: from[1], x: to[0], y: to[1] });
    this.sketch({ serial, line: [from, to], shade: TOOLS[this.name].shade, metres: width * grid.cell });
  }

  /** Shows a change until its answer comes, which on a vast map takes a while. */
  sketch(sketch) {
    if (this.link.isInTouch) this.sketches = [...this.sketches.filter(({ end }) => !end), sketch];
    setTimeout(() => this.sketches.includes(sketch) && this.stage.redraw(), SKETCH_AFTER);
  }

  /** Rubs out the sketches that some news has answered. */
  settle(news) {
    this.sketches = this.sketches.filter(({ serial }) => this.link.isStale(news) && serial > news.serial);
  }

  draw(board) {
    for (const { end, point, line, shade, metres } of this.sketches) {
      if (end) board.markEnds(end === "start" ? point : null, end === "goal" ? [point] : [], 0, 0.5);
      else board.lines([line], { stroke: shade, width: (16 * metres * board.scale) / board.rem, alpha: 0.6 });
    }
    if (!this.arrow) return;
    const tip = [[0.8, 0], [0.6, 2.4], [0.6, -2.4]].map(([out, turn]) => [out * board.rem, bearing(...this.arrow) + turn]);
    board.lines([this.arrow], { stroke: "start", width: 4 });
    board.marker(this.arrow[1], tip, { fill: "start" });
  }
}
