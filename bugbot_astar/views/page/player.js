// The controls, and the state that they change: the step, the chosen search and the view.

const SPEEDS = [1, 3, 10, 30, 100, 300, 1000, 3000, 10000, 100000, 1000000]; // steps a second
const SECONDS_TO_PLAY = 30; // at the speed that is chosen first
const LISTED = 100;
const CLOSE_UP_SCALE = 61; // the least pixels a cell

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

function add(parent, tag, textContent = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent }));
}

class Player {
  constructor(world, replays) {
    this.world = world;
    this.total = Math.max(...replays.map((replay) => replay.steps));
    this.steps = 0;
    this.picked = null;
    this.isPlaying = this.isDrawPending = false;
    this.panels = replays.map((replay) => this.addPanel(replay));
    this.chosen = this.panels[world.chosen];
    this.closeUp = new Board(byId("close-up"), world);
    this.fit();
    this.listen();
    this.layOut();
  }

  addPanel(replay) {
    const figure = add(byId("boards"), "figure");
    const title = add(figure, "button", replay.name);
    const board = new Board(add(figure, "canvas"), this.world);
    const panel = { replay, figure, board, caption: add(figure, "figcaption") };
    title.onclick = () => this.change({ chosen: panel });
    this.listenToMap(panel);
    return panel;
  }

  /** As many columns as show the maps largest on one screen; on a phone, as many as fit. */
  layOut() {
    const boards = byId("boards");
    const [, , columns, rows] = this.world.box;
    const shape = clamp(columns / rows, 0.6, 3);
    const count = this.panels.length;
    const isNarrow = innerWidth <= 860;
    const widthWith = (across) => {
      const tallest = (innerHeight - 165) / Math.ceil(count / across) - (count > 1 ? 66 : 30);
      const widest = boards.clientWidth / across - 4;
      return isNarrow ? widest : Math.min(widest, Math.max(tallest * shape + 10, 60));
    };
    const larger = (best, each) => (widthWith(each) > widthWith(best) ? each : best);
    const across = isNarrow
      ? clamp(Math.floor(boards.clientWidth / 110), 1, count)
      : this.panels.map((_, index) => index + 1).reduce(larger);
    boards.style.gridTemplateColumns = `repeat(${across}, ${Math.floor(widthWith(across))}px)`;
    for (const { board } of this.panels) board.canvas.style.aspectRatio = shape;
    this.change({});
  }

  listen() {
    const actions = {
      first: () => this.goTo(0),
      back: (stride) => this.goTo(this.steps - stride),
      play: () => this.togglePlay(),
      step: (stride) => this.goTo(this.steps + stride),
      last: () => this.goTo(this.total),
      "zoom-in": () => this.zoomBy(2),
      "zoom-out": () => this.zoomBy(0.5),
      fit: () => this.fit(),
    };
    const keys = {
      Home: "first", ArrowLeft: "back", " ": "play", ArrowRight: "step", End: "last",
      "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", 0: "fit",
    };
    for (const [id, act] of Object.entries(actions)) {
      byId(id).onclick = (event) => act(event.shiftKey ? 10 : 1);
    }
    // A clicked button does not keep the focus, so that Space goes on meaning play.
    onclick = ({ target, detail }) => detail && target.matches("button") && target.blur();
    onkeydown = (event) => {
      const isTaken = event.key === " " && event.target.matches("button, select");
      if (!keys[event.key] || isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      actions[keys[event.key]](event.shiftKey ? 10 : 1);
    };

    byId("slider").max = this.total;
    byId("slider").oninput = ({ target }) => this.goTo(target.valueAsNumber);
    const fastEnough = SPEEDS.findIndex((speed) => speed * SECONDS_TO_PLAY >= this.total);
    for (const speed of SPEEDS.slice(0, fastEnough < 0 ? undefined : fastEnough + 3)) {
      add(byId("speed"), "option", `${whole(speed)}/s`).value = speed;
    }
    byId("speed").value = SPEEDS.at(fastEnough);
    byId("close-up").onclick = (event) => this.pick(this.closeUp.pointAt(event));
    onresize = () => this.layOut();
  }

  listenToMap(panel) {
    const { board } = panel;
    let held = null, hasMoved = false;
    board.canvas.onpointerdown = (event) => {
      [held, hasMoved] = [{ event, centre: this.centre }, false];
      if (event.isTrusted) board.canvas.setPointerCapture(event.pointerId);
    };
    board.canvas.onpointermove = (event) => {
      if (!held || !event.isPrimary) return;
      const [across, down] = [event.clientX - held.event.clientX, event.clientY - held.event.clientY];
      hasMoved ||= Math.hypot(across, down) > 5;
      const { scale } = board.camera;
      if (hasMoved) this.look(this.zoom, held.centre[0] - across / scale, held.centre[1] + down / scale);
    };
    board.canvas.onpointerup = board.canvas.onpointercancel = () => (held = null);
    board.canvas.onclick = (event) => {
      if (hasMoved) return;
      // The first click on another search only chooses it.
      if (this.chosen === panel) this.pick(board.pointAt(event));
      else this.change({ chosen: panel });
    };
    board.canvas.onwheel = (event) => {
      if (!event.ctrlKey && this.zoom === 1) return; // the page scrolls
      event.preventDefault();
      const [x, y] = board.pointAt(event);
      const zoom = this.allowedZoom(this.zoom * 2 ** (-clamp(event.deltaY, -50, 50) / 100));
      const kept = this.zoom / zoom;
      this.look(zoom, x + (this.centre[0] - x) * kept, y + (this.centre[1] - y) * kept);
    };
  }

  change(state) {
    Object.assign(this, state);
    if (this.isDrawPending) return;
    this.isDrawPending = true;
    queueMicrotask(() => {
      this.isDrawPending = false;
      this.draw();
    });
  }

  goTo(steps, isPlaying = false) {
    this.change({ steps: clamp(steps, 0, this.total), picked: null, isPlaying });
  }

  pick(point) {
    this.change({ picked: point.map(Math.floor), isPlaying: false });
  }

  togglePlay() {
    cancelAnimationFrame(this.nextFrame);
    if (this.isPlaying) return this.change({ isPlaying: false });
    this.goTo(this.steps < this.total ? this.steps : 0, true);
    let [then, owed] = [performance.now(), 0];
    const advance = () => {
      if (!this.isPlaying) return;
      const now = performance.now();
      owed += (Math.min(now - then, 250) / 1000) * byId("speed").value;
      then = now;
      const steps = this.steps + Math.floor(owed);
      if (owed >= 1) this.goTo(steps, steps < this.total);
      owed %= 1;
      this.nextFrame = requestAnimationFrame(advance);
    };
    advance();
  }

  /** The pixels a cell at which the whole map just fits. */
  fittingScale() {
    const { clientWidth, clientHeight } = this.chosen.board.canvas;
    return Math.min(clientWidth / this.world.box[2], clientHeight / this.world.box[3]);
  }

  allowedZoom(zoom) {
    return clamp(zoom, 1, Math.max(1, 100 / this.fittingScale()));
  }

  /** The cell that the close-up shows. */
  focus() {
    const { replay } = this.chosen;
    const entry = replay.current(this.steps);
    const current = replay.count ? [replay.column[entry], replay.row[entry]] : this.world.start;
    return this.picked ?? current.map(Math.floor);
  }

  look(zoom, x, y) {
    const [left, bottom, columns, rows] = this.world.box;
    const within = (value, low, size) => clamp(value, low + size / zoom / 2, low + size - size / zoom / 2);
    this.change({ zoom, centre: [within(x, left, columns), within(y, bottom, rows)] });
  }

  zoomBy(factor) {
    this.look(this.allowedZoom(this.zoom * factor), ...this.focus().map((index) => index + 0.5));
  }

  fit() {
    this.look(1, 0, 0);
  }

  draw() {
    const { steps, chosen, picked } = this;
    byId("slider").value = steps;
    byId("position").textContent = `Step ${whole(steps)} of ${whole(this.total)}`;
    byId("play").textContent = this.isPlaying ? "Pause" : "Play";
    byId("why").setAttribute("aria-live", this.isPlaying ? "off" : "polite");
    byId("boards").classList.toggle("zoomed", this.zoom > 1);

    const camera = { x: this.centre[0], y: this.centre[1], scale: this.zoom * this.fittingScale() };
    for (const panel of this.panels) this.drawPanel(panel, camera);

    const { replay } = chosen;
    const [column, row] = this.focus();
    const width = this.closeUp.canvas.clientWidth;
    const across = 1 + 2 * Math.max(1, Math.floor((width / CLOSE_UP_SCALE - 1) / 2)); // an odd number
    this.closeUp.draw(replay, steps, { x: column + 0.5, y: row + 0.5, scale: width / across }, picked);
    const isDetailed = replay.isDetailed(steps);
    byId("chosen").textContent = replay.name;
    byId("why").textContent = story(replay, steps);
    byId("cell").textContent = isDetailed ? describeCell(replay, column, row, steps) : "";
    this.listOpenCells(replay, isDetailed ? replay.openList(steps) : null);
  }

  drawPanel(panel, camera) {
    const { replay, figure, board, caption } = panel;
    const isOver = this.steps >= replay.steps;
    figure.classList.toggle("chosen", panel === this.chosen);
    const thinned = replay.isDetailed(this.steps) ? "" : "\nthinned";
    caption.textContent = isOver ? replay.summary.replace("cost ", "cost\u00a0") : `${whole(this.steps)} expanded${thinned}`;
    const { top, bottom } = figure.getBoundingClientRect();
    const steps = Math.min(this.steps, replay.steps);
    const shown = JSON.stringify([steps, camera, this.picked, board.canvas.clientWidth]);
    if (shown === panel.shown || (this.isPlaying && (bottom < 0 || top > innerHeight))) return;
    panel.shown = shown;
    board.draw(replay, steps, camera, this.picked);
  }

  listOpenCells(replay, open) {
    const more = open?.length > LISTED ? `first ${LISTED} of ` : "";
    byId("list-title").textContent = open
      ? `Open list, in order: ${more}${some(open.length, "cell")}`
      : "The open list was not kept for this step.";
    byId("open").replaceChildren();
    for (const entry of open?.slice(0, LISTED) ?? []) {
      const line = add(byId("open"), "tr");
      for (const text of Object.values(figures(replay, entry))) add(line, "td", text);
      line.classList.toggle("new", replay.pushedBy[entry] === this.steps - 1);
      line.onclick = () => this.pick([replay.column[entry], replay.row[entry]]);
    }
  }
}

async function unpack(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

function loadImage(src) {
  return new Promise((resolve, reject) => {
    const image = Object.assign(new Image(), { onload: () => resolve(image), onerror: reject, src });
  });
}

async function start() {
  const { world, searches } = await unpack(byId("record").textContent);
  world.floor = await loadImage(world.floor);
  world.terrain &&= await loadImage(world.terrain);
  return new Player(world, searches.map((search) => new Replay(search, world)));
}

const ready = start();
ready.catch((error) => {
  byId("position").textContent = "";
  byId("why").textContent = `This browser cannot play the page, which needs one from 2023 on: ${error}`;
});
