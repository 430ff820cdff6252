// A race of one search or more: their boards, and the chosen one's story and open list.

const STEPS_A_SECOND = [1, 3, 10, 30, 100, 300, 1000, 3000, 10000, 100000, 1000000];
const LISTED = 16; // rows of the open list, beyond those that have been scrolled past
const SMALLEST_PANEL = 9.5; // times the font's size, below which only the chosen search is shown
const TONES = { consistent: "good", admissible: "doubtful", "too high": "bad" };

/** A name that fits over a board. Its end, which has the weight, is kept. */
const shortened = (name) => (name.length > 40 ? `${name.slice(0, 20)}…${name.slice(-18)}` : name);

class SearchView {
  constructor(stage) {
    Object.assign(this, { stage, panels: [], replays: [], chosen: 0, showsFaults: false, scrolledRows: 0 });
    this.timeline = new Timeline((from) => this.follow(from));
    this.closeUp = new Board(byId("close-up"), false);
    byId("close-up").onclick = (event) => stage.pick(this.closeUp.pointAt(event));
    byId("rivals").onchange = ({ target }) => this.choose(target.selectedIndex);
    byId("faults").onclick = () => this.toggleFaults();
    byId("list").onscroll = ({ target }) => {
      this.scrolledRows = Math.ceil(target.scrollTop / rem());
      this.listOpenCells();
    };
  }

  /** Takes what search.py describes. */
  load(race) {
    Object.assign(this, { race, floor: new Floor(race.floor), ends: [race.start, race.goals] });
    this.replays = race.searches.map((search) => new Replay(search, race, this.floor));
    for (const replay of this.replays) replay.faults = faultRaster(replay.verdict.faults);
    this.panels = this.replays.map((_, index) => this.panels[index] ?? this.newPanel(index));
    this.chosen = race.chosen;
    const speeds = STEPS_A_SECOND.map((rate) => [`${rate < 1e4 ? whole(rate) : `${whole(rate / 1000)}k`}/s`, rate]);
    this.timeline.measure(Math.max(...this.replays.map((replay) => replay.steps)), speeds);
  }

  newPanel(index) {
    const { figure, board } = this.stage.newFigure(() => this.choose(index));
    const title = add(figure, "button");
    figure.prepend(title);
    title.onclick = () => this.choose(index);
    const caption = add(figure, "figcaption");
    return { figure, board, title, summary: add(caption, "span"), verdict: add(caption, "b") };
  }

  get replay() {
    return this.replays[this.chosen];
  }

  get board() {
    return this.panels[this.chosen].board;
  }

  /** Returns whether that is another search than was chosen. */
  choose(index) {
    if (index === this.chosen) return false;
    this.chosen = index;
    this.onchoose?.(index);
    this.stage.redraw();
    return true;
  }

  toggleFaults() {
    this.showsFaults = !this.showsFaults;
    if (this.showsFaults) this.stage.goTo(this.floor.grid.centreOf(this.replay.verdict.worst));
    else this.stage.pick(null);
  }

  /** The cell that was expanded last or, where that was not kept, an open one near the middle. */
  focus(steps = this.timeline.position) {
    const { replay, board } = this;
    if (!replay.count) return this.race.start;
    if (replay.isDetailed(steps)) return this.floor.grid.centreOf(replay.cell(replay.current(steps)));
    const nearer = (best, each) => (distance(each, board.centre) < distance(best, board.centre) ? each : best);
    const frontier = new SearchLayer(board, replay, steps).frontier();
    return frontier.length && board.centre ? frontier.reduce(nearer) : this.race.goals[0];
  }

  /** The view stays still while any of the frontier is in it, and goes after it when it leaves. */
  follow(from) {
    const { stage, timeline: { position } } = this;
    if (stage.view !== this) return;
    const showsFrontier = (steps) =>
      new SearchLayer(this.board, this.replay, steps).frontier().some((point) => this.board.shows(point));
    if (stage.camera.zoom > 1 && !showsFrontier(position) && showsFrontier(from)) {
      stage.camera.include(this.focus(), this.board);
    }
    stage.redraw();
  }

  /** As many columns as show the maps largest. Returns whether there is room for them all. */
  layOut() {
    const [{ clientWidth, clientHeight }, [left, bottom, right, top]] = [byId("room"), this.floor.bounds];
    const [count, shape, unit] = [this.panels.length, (right - left) / (top - bottom), rem()];
    const widthWith = (columns) => {
      const words = clientWidth / columns < 17 * unit ? 6.8 : 5.7; // a narrow caption takes a line more
      const tallest = clientHeight / Math.ceil(count / columns) - words * unit;
      const isNarrow = clientWidth / columns < SMALLEST_PANEL * unit;
      return isNarrow ? 0 : Math.min(clientWidth / columns - 3 * unit, tallest * shape);
    };
    const columns = this.panels.map((_, n) => n + 1).reduce((best, n) => (widthWith(n) > widthWith(best) ? n : best));
    const isRace = count > 1 && widthWith(columns) / Math.sqrt(shape) >= 4.5 * unit;
    this.stage.arrange(this.panels.map((panel) => panel.figure), isRace ? columns : 1, isRace);
    byId("rivals").hidden = isRace || count === 1;
    const labels = this.replays.map(({ name, summary }) => `${shortened(name)}: ${summary.split("\n")[0]}`);
    refill("rivals", labels, (select) => labels.forEach((label) => add(select, "option", label)));
    byId("rivals").selectedIndex = this.chosen;
    return isRace;
  }

  draw() {
    const { timeline: { position, total, isPlaying }, replay } = this;
    // Words come first, since they decide how much room the boards have.
    this.timeline.draw(`Step ${whole(position)} of ${whole(total)}`, `Step ${whole(total)} of ${whole(total)}`);
    this.drawLegend();
    showNotes(this.race.notes);
    this.panels.forEach((panel, index) => this.caption(panel, index));
    const isRace = this.layOut();
    this.panels.forEach(({ board }, index) => {
      if (isRace || index === this.chosen) this.drawSearch(board, this.replays[index]);
    });

    const point = this.stage.cursor ?? this.focus();
    byId("close-up").hidden = byId("list").hidden = !replay.isDetailed(position);
    if (replay.isDetailed(position)) this.drawCloseUp(point);
    byId("why").ariaLive = isPlaying ? "off" : "polite";
    byId("cell").ariaLive = this.stage.cursor ? byId("why").ariaLive : "off";
    say("chosen", replay.name);
    say("why", story(replay, position));
    say("cell", describeCell(replay, point, position));
    this.judge();
    this.listOpenCells();
  }

  caption({ figure, board, title, summary, verdict }, index) {
    const [replay, steps] = [this.replays[index], this.timeline.position];
    figure.classList.toggle("chosen", index === this.chosen);
    board.canvas.tabIndex = index === this.chosen ? 0 : -1;
    Object.assign(title, { textContent: shortened(replay.name), title: replay.name });
    const progress = `${whole(steps)} expanded${replay.isDetailed(steps) ? "" : ", thinned"}`;
    const result = replay.summary.replace("\n", "; ").replace(/(?<=cost|\d) | (?=long)/g, "\u00a0");
    summary.textContent = steps >= replay.steps ? result : progress;
    Object.assign(verdict, { textContent: replay.verdict.label, className: TONES[replay.verdict.kind] ?? "" });
  }

  drawSearch(board, replay, view) {
    const layer = new SearchLayer(board, replay, this.timeline.position);
    this.stage.drawOn(board, () => layer.draw(this.ends, this.showsFaults && replay.faults), view);
  }

  drawCloseUp(point) {
    const [{ grid }, width] = [this.floor, this.closeUp.canvas.clientWidth];
    const across = 1 + 2 * Math.max(1, Math.floor((width / (ROOM_FOR.all * rem()) - 1) / 2)); // an odd number
    const side = Math.min(width / across, 1.05 * ROOM_FOR.all * rem());
    this.drawSearch(this.closeUp, this.replay, { centre: grid.centreOf(grid.cellAt(point)), scale: side / grid.cell });
  }

  drawLegend() {
    const any = (test) => this.replays.some(test);
    const faults = this.showsFaults ? this.replays.flatMap((replay) => areasOf(replay.faults, FAULTS)) : [];
    showLegend([
      ["dot", "start", "start"], ["star", "goal", "goal"], ["line", "path", "path"],
      ["area", "open frontier", "open"], ["area", "early late", "expanded, first to last"],
      any((replay) => replay.reexpands) && ["area", "again", "expanded again"],
      any((replay) => replay.jumps) && ["line", "jump", "jump"],
      any((replay) => replay.bodies.length) && ["line", "ink", "body"],
      ...new Map(faults.filter(Boolean).map((entry) => [entry[1], entry])).values(),
      ...this.floor.legend(),
    ]);
  }

  judge() {
    const { verdict, faults } = this.replay;
    byId("judgement").hidden = !verdict.text;
    byId("verdict-label").className = `badge ${TONES[verdict.kind] ?? ""}`;
    say("verdict-label", verdict.label);
    say("verdict", verdict.text);
    Object.assign(byId("faults"), { hidden: !faults, ariaPressed: this.showsFaults });
  }

  listOpenCells() {
    const { replay, timeline: { position } } = this;
    const open = replay.isDetailed(position) ? replay.openList(position) : null;
    say("list-title", open ? `Open list, in order: ${some(open.length, "cell")}` : "The open list was not kept for this step.");
    const entries = open?.slice(0, LISTED + this.scrolledRows) ?? [];
    const { rows } = byId("open");
    while (rows.length > entries.length) rows[rows.length - 1].remove();
    entries.forEach((entry, index) => {
      const line = rows[index] ?? add(byId("open"), "tr");
      Object.values(figures(replay, entry, position)).forEach((text, column) => {
        (line.cells[column] ?? add(line, "td")).textContent = text;
      });
      line.classList.toggle("new", replay.pushedBy[entry] === position - 1);
      line.onclick = () => this.stage.goTo(this.floor.grid.centreOf(replay.cell(entry)));
    });
  }
}
