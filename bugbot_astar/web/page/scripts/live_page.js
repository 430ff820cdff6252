// Starts the live page. The server keeps the map, the race and the robot; a tab keeps only its view.

class LivePage {
  constructor(onready) {
    const stage = (this.stage = new Stage());
    const link = (this.link = new Link({
      setup: (news) => this.setUp(news),
      choices: (news) => this.takeChoices(news),
      race: (news) => this.takeRace(news),
      robot_map: (news) => this.takeRobotMap(news),
      robot: (news) => this.takeRobot(news),
      notice: ({ text }) => showNotice(text),
    }));
    this.toolbox = stage.tool = new Toolbox(stage, link);
    this.controls = new SearchControls(link);
    this.search = Object.assign(new SearchView(stage), { onchoose: (index) => link.change("choose", { index }) });
    this.robot = new LiveRobotView(stage, this.toolbox.ends);
    this.kept = JSON.parse(sessionStorage.getItem(location.search)) ?? {};
    Object.assign(stage.camera, this.kept.camera);
    stage.ondraw = () => onready(this);
    addEventListener("pagehide", () => this.keep());
    this.listen();
  }

  listen() {
    const { link } = this;
    const stop = () => {
      link.stop();
      this.search.timeline.goTo(this.search.timeline.position);
    };
    // A press counts at once, even while another finger is down or a menu has the focus.
    byId("stop").onpointerdown = byId("stop").onclick = stop;
    addEventListener("keydown", ({ key }) => key === "Escape" && stop(), true);
    for (const button of byId("orders").querySelectorAll("button")) {
      button.onclick = () => {
        link.send(button.id);
        this.choose("robot");
      };
    }
    this.toolbox.onchoose = (name) => name === "box" && this.choose("robot"); // the search knows of no box
    for (const id of ["undo", "redo"]) byId(id).onclick = () => link.change(id);
    for (const id of ["download", "download-robot"]) byId(id).onclick = () => link.download(byId(id).value);
    byId("pace").onchange = ({ target }) => link.change("speed", { times: +target.value });
    for (const button of byId("views").children) button.onclick = () => this.choose(button.value);
    listenForKeys({ v: () => byId("views").hidden || this.choose(this.viewName === "search" ? "robot" : "search") });
    addEventListener("keydown", (event) => {
      const id = { z: event.shiftKey ? "redo" : "undo", y: "redo" }[event.key.toLowerCase()];
      if (!id || !(event.ctrlKey || event.metaKey) || byId("history").hidden || event.target.type === "number") return;
      event.preventDefault();
      link.change(id);
    });
  }

  /** Shows the controls for what the server `offers`: its types of message, and its downloads. */
  setUp({ offers, whenLost }) {
    for (const each of document.querySelectorAll("[data-needs]")) each.hidden = !offers.includes(each.dataset.needs);
    for (const button of this.toolbox.buttons) if (button.hidden) button.remove(); // so that the rest join up
    this.link.whenLost = whenLost;
    if (this.viewName) return;
    const { tool, view } = offers.includes("paint") ? { tool: "wall", view: "search", ...this.kept } : { tool: "look", view: "robot" };
    this.choose(view);
    this.toolbox.choose(tool);
  }

  choose(name) {
    this.viewName = name;
    for (const button of byId("views").children) button.ariaPressed = button.value === name;
    if (name === "search" && this.toolbox.name === "box") this.toolbox.choose("wall");
    this.show();
  }

  /** The last view stays, with its panels, until the chosen one has something to draw. */
  show() {
    const isReady = { search: this.search.race, robot: this.robot.isReady }[this.viewName];
    if (isReady || !this.stage.view) document.body.dataset.view = this.viewName;
    if (isReady) this.stage.show(this[this.viewName]);
  }

  takeChoices(choices) {
    Object.assign(this.toolbox.ends, { start: choices.start, goal: choices.goal });
    if (this.link.isStale(choices)) return; // or a slider would jump back under the finger
    this.choices = choices;
    this.controls.show(choices);
    byId("undo").disabled = !choices.canUndo;
    byId("redo").disabled = !choices.canRedo;
    byId("pace").value = choices.speed;
    if (choices.chosen === this.search.chosen || choices.chosen >= this.search.replays.length) return;
    this.search.chosen = choices.chosen;
    this.stage.redraw();
  }

  /** A new race is shown at its end, where the paths are. */
  takeRace(race) {
    const { search, search: { timeline } } = this;
    const position = (search.race ? null : this.kept.position) ?? Infinity;
    search.load({ ...race, chosen: Math.min(this.choices?.chosen ?? 0, race.searches.length - 1) });
    Object.assign(timeline, { position: Math.min(position, timeline.total), isPlaying: false });
    this.toolbox.settle(race);
    this.show();
  }

  takeRobotMap(news) {
    this.robot.takeMap(news);
    byId("download-robot").hidden = !(news.isMapping || byId("download").hidden);
    if (this.viewName === "robot") this.show();
  }

  takeRobot(news) {
    this.robot.takeRobot(news);
    byId("views").lastElementChild.classList.toggle("busy", news.isActive);
    if (this.viewName === "robot" && this.stage.view !== this.robot) this.show();
  }

  keep() {
    const { position, total } = this.search.timeline;
    const view = { view: this.viewName, tool: this.toolbox.name, camera: this.stage.camera };
    sessionStorage.setItem(location.search, JSON.stringify({ ...view, position: position < total ? position : null }));
  }
}

const ready = new Promise((onready) => new LivePage(onready));
