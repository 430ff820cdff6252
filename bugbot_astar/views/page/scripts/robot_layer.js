// A robot at one moment: where it truly is, where it believes that it is, and what it senses.

const STATUS_TONES = {
  ARRIVED: "good", DRIVING: "good", OK: "good", IDLE: "", PAUSED: "doubtful", CANCELLED: "doubtful",
};

const isKnown = (pose) => Boolean(pose) && pose[0] !== null;

/** Points on the body, on the map. */
function placed([x, y, yaw], points) {
  const [cos, sin] = [Math.cos(yaw), Math.sin(yaw)];
  return points.map(([ahead, left]) => [x + ahead * cos - left * sin, y + ahead * sin + left * cos]);
}

/**
 * Shows a `scene` on a `floor`. A scene is a moment from trip.py, with the `body`, `start`, `goals`,
 * `path`, `truth`, `belief`, their trails, the `touches`, any `scan`, and Rasters of the `unmapped` and the `unseen`.
 * Only a simulation has a `truth`.
 */
class RobotView {
  constructor(stage) {
    Object.assign(this, { stage, closeUp: new Board(byId("robot-close-up"), false) }, stage.newFigure());
    this.seen = new Set(); // the kinds of thing that the legend names
  }

  focus() {
    return [this.scene.truth, this.scene.belief].find(isKnown)?.slice(0, 2);
  }

  /** Takes the next scene. A view that is zoomed in on the robot goes along with it. */
  advance(scene) {
    const wasInView = this.scene && this.focus() && this.board.shows(this.focus());
    const before = wasInView && this.focus();
    this.scene = scene;
    this.notice(scene);
    if (this.stage.view !== this) return;
    const hasMoved = wasInView && this.focus() && distance(before, this.focus()) > 0;
    if (hasMoved && !this.board.shows(this.focus())) this.stage.camera.include(this.focus(), this.board);
    this.stage.redraw();
  }

  notice(scene) {
    for (const [kind, things] of Object.entries(scene)) if (things?.length ?? things) this.seen.add(kind);
  }

  draw() {
    const { stage, board, scene, floor } = this;
    this.drawLegend();
    byId("rivals").hidden = true;
    stage.arrange([this.figure], 1);
    stage.drawOn(board, () => this.drawScene(board));
    const reach = Math.max(...scene.body.map((corner) => Math.hypot(...corner)), floor.grid.cell);
    const scale = this.closeUp.canvas.clientHeight / (6 * reach);
    stage.drawOn(this.closeUp, () => this.drawScene(this.closeUp), { centre: this.focus() ?? scene.start ?? board.centre, scale });

    byId("reason").className = `badge ${STATUS_TONES[scene.reason] ?? "bad"}`;
    say("reason", scene.reason);
    say("message", scene.message);
    const { cursor } = stage;
    say("place", cursor ? `The cursor's cell ${floor.obstruction(cursor) ?? "is floor"}. ${floor.locate(cursor)}` : "");
    const rows = this.poseRows();
    refill("poses", rows, (list) => rows.forEach(([name, text]) => add(list, "dt", name).after(add(list, "dd", text))));
  }

  poseRows() {
    const { truth, belief, touches } = this.scene;
    const words = (pose) => (isKnown(pose) ? `${inMetres(pose)}, facing ${Math.round((pose[2] * 180) / Math.PI) || 0}°` : "not known");
    const rows = [["Believed", words(belief)]];
    if (!isKnown(truth)) return rows;
    const error = isKnown(belief) ? `${(100 * distance(truth, belief)).toFixed(1)} cm` : "not known";
    return [["True", words(truth)], ...rows, ["Error", error], ["Contacts", whole(touches.length)]];
  }

  drawScene(board) {
    const { scene } = this;
    this.floor.drawTerrain(board);
    scene.unseen?.draw(board);
    scene.unmapped?.draw(board);
    board.discs(scene.posts, { fill: "unmapped" }, 1.5);
    board.lines([scene.truthTrail ?? []], { stroke: "truth", width: 4, alpha: 0.55 });
    board.lines([scene.beliefTrail], { stroke: "belief", width: 1.2 });
    board.lines([scene.path], { stroke: "path", width: 2, dash: [7, 5] });
    board.discs(scene.people, { fill: "person" }, 3);
    board.markEnds(scene.start, scene.goals.slice(-1));
    board.discs(scene.goals.slice(0, -1), { fill: "goal", stroke: "ink" }, 5);
    if (scene.scan?.length && isKnown(scene.belief)) {
      if (scene.scan.length < 40) board.lines(scene.scan.map((end) => [scene.belief, end]), { stroke: "scan", alpha: 0.35 });
      board.specks(scene.scan, "scan", 0.25 * board.rem);
    }
    board.specks(scene.obstacles, "sensed", 0.2 * board.rem);
    for (const [x, y, across, up, radius] of scene.movers) {
      board.discs([[x, y, radius]], { stroke: "ink" }, 4);
      board.lines([[[x, y], [x + across, y + up]]], { stroke: "ink" });
    }
    board.lines([scene.trajectory], { stroke: "intended", width: 3 });
    board.discs(scene.touches, { stroke: "bad", width: 3 }, 7);
    this.drawBodies(board);
  }

  /** The true robot is solid and the believed one an outline. Each is named, and never a mere dot. */
  drawBodies(board) {
    const { body, truth, belief } = this.scene;
    const reach = Math.max(...body.map((corner) => Math.hypot(...corner))) * board.scale;
    const pixels = Math.max(reach, 0.55 * board.rem);
    const edge = reach < pixels ? [[1.3, 0], [-0.8, 0.8], [-0.4, 0], [-0.8, -0.8]].map((corner) => corner.map((each) => (each * pixels) / board.scale)) : body;
    const nose = [[0, 0], [Math.max(...edge.map(([ahead]) => ahead)), 0]];
    const outline = (pose) => [placed(pose, [...edge, edge[0]]), placed(pose, nose)];
    const hasBoth = isKnown(truth) && isKnown(belief);
    const solid = isKnown(truth) ? truth : belief;
    if (!isKnown(solid)) return;
    board.lines(outline(solid), { fill: "truth", stroke: "floor", width: 1.5 });
    if (hasBoth) board.lines(outline(belief), { stroke: "belief", width: 2.5, dash: [5, 3] });
    // Each name goes on the side that faces away from the other robot.
    const above = (pixels + 0.7 * board.rem) * (hasBoth && belief[1] - truth[1] > pixels / board.scale ? -1 : 1);
    if (isKnown(truth)) board.label("true", truth, above, "accent");
    if (isKnown(belief)) board.label("believed", belief, -above, "belief");
    if (board.hasAxes) board.pointTowards(solid, "truth");
  }

  drawLegend() {
    const has = (kind) => this.seen.has(kind);
    showLegend([
      has("truth") && ["area", "truth", "true robot"],
      has("truth") ? ["outline", "belief", "believed robot"] : ["area", "truth", "robot, as it believes"],
      has("start") && ["dot", "start", "start"], ["star", "goal", "goal"],
      this.scene.goals.length > 1 && ["dot", "goal", "waypoint"],
      ["line", "path", "planned path"], has("truth") && ["line", "truth", "driven"],
      has("trajectory") && ["line", "intended", "next seconds"],
      has("scan") && ["speck", "scan", "scan"], has("obstacles") && ["speck", "sensed", "sensed obstacle"],
      has("people") && ["dot", "person", "person"], has("movers") && ["ring", "ink", "seen to move"],
      has("touches") && ["ring", "bad", "contact"],
      (has("unmapped") || has("posts")) && ["area", "unmapped", "not on the map"],
      ...this.floor.legend(),
    ]);
  }
}
