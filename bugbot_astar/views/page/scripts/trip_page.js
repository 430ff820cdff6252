// The saved page of a trip, which can be played and wound back.

class TripView extends RobotView {
  constructor(stage, trip) {
    super(stage);
    Object.assign(this, { trip, floor: new Floor(trip.floor) });
    this.unmapped = trip.unmapped.map((each) => tinted(each, "unmapped"));
    this.timeline = new Timeline(() => this.advance(this.sceneAt(this.timeline.position)));
    const last = Math.max(0, trip.steps.length - 1);
    const rate = last / (trip.times[last] || 1) || 1;
    this.timeline.measure(last, [1, 4, 16, 64].map((times) => [`${times}×`, times * rate]));
    for (const moment of trip.moments) this.notice({ ...moment, unmapped: this.unmapped[moment.unmapped] });
    this.notice(this.sceneAt(last));
    this.timeline.goTo(0);
  }

  sceneAt(position) {
    const { body, goals, ending, steps, truths, beliefs, touches, paths, moments } = this.trip;
    const step = steps[position];
    const nothing = { obstacles: [], movers: [], trajectory: [], posts: [], people: [] };
    const moment = moments.findLast((each) => each.step <= step) ?? moments[0] ?? { ...nothing, ...ending };
    return {
      ...moment, body, goals,
      start: (truths ?? beliefs).find(isKnown)?.slice(0, 2),
      path: paths[moment.path] ?? [],
      unmapped: this.unmapped[moment.unmapped],
      unseen: this.unseenAt(moment.stage),
      truth: truths?.[position], truthTrail: truths?.slice(0, position + 1),
      belief: beliefs[position], beliefTrail: beliefs.slice(0, position + 1),
      touches: touches.filter(([at]) => at <= step).map(([, x, y]) => [x, y]),
    };
  }

  /** A cover for the part of a growing map that came after this stage. */
  unseenAt(stage) {
    if (this.trip.stages && stage !== this.mapStage) {
      this.unseen = new Raster(this.trip.stages, (code) => code > stage && pixel("unexplored"));
      this.mapStage = stage;
    }
    return this.unseen;
  }

  draw() {
    const seconds = (position) => (this.trip.times[position] ?? 0).toFixed(1);
    const words = (position) => `${seconds(position)} of ${seconds(this.timeline.total)} s`;
    this.timeline.draw(words(this.timeline.position), words(this.timeline.total));
    super.draw();
  }
}

const ready = openSavedPage((trip) => {
  const view = new TripView(new Stage(), trip);
  view.stage.show(view);
  if (matchMedia("(prefers-reduced-motion)").matches) view.timeline.goTo(view.timeline.total);
  else view.timeline.togglePlay();
  return view;
});
