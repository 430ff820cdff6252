// The running robot, as robot_display.py posts it.

class LiveRobotView extends RobotView {
  /** `ends` holds the drawn start and goal, if the page has any. */
  constructor(stage, ends) {
    super(stage);
    this.ends = ends;
  }

  get isReady() {
    return Boolean(this.floor && this.scene);
  }

  /** While the robot builds its map, the true walls are faint, so that its own stand out. */
  takeMap({ floor, unmapped, isMapping }) {
    Object.assign(this, { floor: new Floor(floor), unmapped: tinted(unmapped, "unmapped", isMapping ? 0.35 : 1) });
    if (this.scene) this.takeRobot(this.news);
  }

  takeRobot(news) {
    const { start, goal } = this.ends;
    this.news = news;
    this.advance({ ...news, start, goals: goal ? [goal] : news.goals, unmapped: this.unmapped });
  }
}
