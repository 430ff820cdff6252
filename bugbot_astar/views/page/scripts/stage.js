// What every page's map has: a camera, a cursor, and the gestures and keys that move them.

const ARROWS = { ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowLeft: [-1, 0], ArrowDown: [0, -1] };

/** Calls `actions[key](event)` for the keys that no focused control needs, while `owner` is shown. */
function listenForKeys(actions, owner = document.body) {
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    const isTaken = target.matches("select, input:not(#slider)") || (key === " " && target.matches("button, a"));
    if (!actions[key] || isTaken || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    if (!owner.getClientRects().length) return;
    event.preventDefault();
    actions[key](event);
  });
}

/**
 * Shows one `view`, which has a `floor`, a main `board`, `draw()` and `focus()`: the point that
 * matters most. A live page adds a `tool`, which may claim taps and drags.
 */
class Stage {
  constructor() {
    Object.assign(this, { camera: new Camera(), cursor: null, view: null, tool: null });
    const zooms = { "zoom-in": () => this.zoomBy(2), "zoom-out": () => this.zoomBy(0.5), fit: () => this.zoomBy(0) };
    for (const [id, act] of Object.entries(zooms)) byId(id).onclick = act;
    listenForKeys({
      "+": zooms["zoom-in"], "=": zooms["zoom-in"], "-": zooms["zoom-out"], 0: zooms.fit,
      Escape: () => this.pick(null),
    });
    // A clicked button does not keep the focus, so that Space goes on meaning play.
    addEventListener("click", ({ target, detail }) => detail && target.closest("button")?.blur());
    new ResizeObserver(() => this.redraw()).observe(byId("room"));
    darkScheme.onchange = () => this.redraw();
  }

  show(view) {
    if (view !== this.view) byId("boards").replaceChildren();
    this.view = view;
    this.camera.cover(view.floor);
    this.redraw();
  }

  /** Draws once, after all that is now changing has changed. */
  redraw() {
    if (this.isDrawPending || !this.view) return;
    this.isDrawPending = true;
    queueMicrotask(() => {
      this.isDrawPending = false;
      this.view.draw();
      this.ondraw?.();
    });
  }

  /** Makes a figure with a board in it. If `choose()` returns true, a tap does nothing more. */
  newFigure(choose = () => false) {
    const figure = Object.assign(document.createElement("figure"), { className: "chosen" });
    const board = new Board(add(figure, "canvas"));
    Object.assign(board.canvas, { tabIndex: 0, role: "application", ariaLabel: "The map. The arrow keys move a cursor." });
    const moving = (move) => (...values) => {
      move(...values);
      this.redraw();
    };
    listenForGestures(board.canvas, {
      tap: (event) => choose() || this.tool?.tap(board.pointAt(event), board) || this.pick(board.pointAt(event)),
      grab: (event) => {
        const drag = this.tool?.grab(board.pointAt(event), board);
        return drag && {
          move: moving((to) => drag.move(board.pointAt(to))),
          drop: moving((at) => drag.drop(at && board.pointAt(at))),
        };
      },
      pan: moving((across, down) => this.camera.pan(board, across, down)),
      zoom: moving((factor, place) => this.camera.zoomBy(factor, board, board.pointAt(place))),
    });
    board.canvas.onkeydown = (event) => this.onMapKey(event, board);
    return { figure, board };
  }

  /** Lays figures out in so many columns. A race's boards are no taller than their map needs. */
  arrange(figures, columns, isRace = false) {
    const boards = byId("boards");
    const isSame = figures.length === boards.children.length && figures.every((each, n) => boards.children[n] === each);
    if (!isSame) boards.replaceChildren(...figures);
    const rows = isRace ? Math.ceil(figures.length / columns) : 1;
    const [left, bottom, right, top] = this.camera.bounds;
    const needed = ((boards.clientWidth / columns - 3 * rem()) * (top - bottom)) / (right - left) + 1.6 * rem();
    const tallest = isRace ? `${Math.round(needed)}px` : "1fr";
    boards.style.gridTemplate = `repeat(${rows}, auto minmax(0, ${tallest}) auto) / repeat(${columns}, minmax(0, 1fr))`;
    boards.classList.toggle("race", isRace);
  }

  /** Draws the floor, what `paint()` adds, and the cursor. */
  drawOn(board, paint, view = this.camera.viewFor(board)) {
    const { floor } = this.view;
    board.draw(view, () => {
      floor.draw(board);
      paint();
      this.tool?.draw(board);
      if (this.cursor) board.frameCell(floor.grid, floor.grid.cellAt(this.cursor), "ink");
    });
  }

  pick(point) {
    this.cursor = point;
    this.redraw();
  }

  /** Picks a point, and brings it into view. */
  goTo(point) {
    this.camera.include(point, this.view.board);
    this.pick(point);
  }

  /** Zooms about the cursor or what matters most, if that is in view, and else about the middle. */
  zoomBy(factor) {
    if (!this.view) return;
    const { board } = this.view;
    const fixed = [this.cursor, this.view.focus()].find((point) => point && board.shows(point));
    this.camera.zoomBy(factor, board, fixed);
    if (fixed) this.camera.include(fixed, board);
    this.redraw();
  }

  onMapKey(event, board) {
    const { grid, bounds } = this.view.floor;
    const from = this.cursor ?? this.view.focus() ?? board.centre;
    if (event.key === "Enter") this.tool?.enter(from, board, event.shiftKey);
    if (!ARROWS[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    // The map's cells may be turned, so take the neighbour that lies most nearly that way.
    const [x, y] = ARROWS[event.key];
    const turn = (Math.PI / 2) * Math.round((Math.atan2(y, x) - Math.atan2(grid.place[3], grid.place[2])) / (Math.PI / 2));
    const stride = event.shiftKey ? Math.max(10, Math.round((2 * rem()) / (board.scale * grid.cell))) : 1;
    const [column, row] = grid.cellAt(from);
    const to = grid.centreOf([column + stride * Math.round(Math.cos(turn)), row + stride * Math.round(Math.sin(turn))]);
    this.goTo(to.map((value, axis) => clamp(value, bounds[axis] + grid.cell / 2, bounds[axis + 2] - grid.cell / 2)));
  }
}
