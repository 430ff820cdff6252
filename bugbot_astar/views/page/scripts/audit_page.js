// The saved page of an audit: how much of its true cost the heuristic estimates at each cell.

class AuditView {
  constructor(stage, audit) {
    Object.assign(this, { stage, audit, floor: new Floor(audit.floor), faults: faultRaster(audit.faults) }, stage.newFigure());
    this.shares = new Raster(audit.shares, (code) => code && pixel("floor", 1, "late", Math.min(1, (code - 1) / 100)));
    this.worst = audit.worst && this.floor.grid.centreOf(audit.worst);
    Object.assign(byId("worst"), { hidden: !this.worst, onclick: () => stage.goTo(this.worst) });
    say("verdict", audit.text);
    showLegend([
      ["star", "goal", "goal"], ["area", "floor late", "h is 0, up to the true cost"],
      ...areasOf(this.faults, FAULTS), this.worst && ["ring", "bad", "worst"], ...this.floor.legend(),
    ]);
  }

  focus() {
    return this.worst ?? this.audit.goal;
  }

  draw() {
    const { stage, board, floor } = this;
    stage.arrange([this.figure], 1);
    stage.drawOn(board, () => {
      this.shares.draw(board);
      this.faults.draw(board);
      floor.drawTerrain(board);
      floor.drawWalls(board);
      board.markEnds(null, [this.audit.goal]);
      if (this.worst) board.discs([this.worst], { stroke: "bad", width: 3 }, 10);
    });
    const point = stage.cursor ?? this.focus();
    say("cell", `(${floor.grid.cellAt(point).join(", ")}) ${this.describe(point)}. ${floor.locate(point)}`);
  }

  describe(point) {
    const [at, { figures }] = [this.shares.indexAt(point), this.audit];
    const code = this.shares.codes[at];
    if (!code) return this.floor.obstruction(point) ?? "is out of the robot's reach";
    const fault = FAULTS[this.faults.codes[at]];
    const metres = (name) => `${(figures[name][at] / 1e4).toFixed(4)} m`;
    const share = figures
      ? `has h = ${metres("estimates")}, and a true cost of ${metres("costs")}`
      : `has an h of ${code === 255 ? "at least " : ""}${code - 1} % of its true cost`;
    return fault ? `${share}: ${fault.label}` : share;
  }
}

const ready = openSavedPage((audit) => {
  const view = new AuditView(new Stage(), audit);
  view.stage.show(view);
  return view;
});
