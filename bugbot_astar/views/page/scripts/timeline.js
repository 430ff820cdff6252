// The player's controls: a position from 0 to a total, which can be stepped and played.

class Timeline {
  /** `onmove(from)` is called when the position changes or the playing stops. */
  constructor(onmove) {
    Object.assign(this, { onmove, position: 0, total: 0, isPlaying: false });
    const stride = (event) => (event.shiftKey ? 10 : 1);
    const actions = {
      first: () => this.goTo(0),
      back: (event) => this.goTo(this.position - stride(event)),
      play: () => this.togglePlay(),
      step: (event) => this.goTo(this.position + stride(event)),
      last: () => this.goTo(this.total),
    };
    for (const [id, act] of Object.entries(actions)) byId(id).onclick = act;
    const { first, back, play, step, last } = actions;
    const keys = { Home: first, End: last, " ": play, ArrowLeft: back, ArrowRight: step };
    listenForKeys({ ...keys, ",": back, ".": step, "<": back, ">": step }, byId("player"));
    byId("slider").oninput = ({ target }) => this.goTo(target.valueAsNumber);
  }

  /** Each of `speeds` is a label and the positions a second. One that ends within 30 s is chosen. */
  measure(total, speeds) {
    Object.assign(this, { total, position: Math.min(this.position, total) });
    const enough = speeds.findIndex(([, rate]) => rate * 30 >= total);
    const offered = speeds.slice(0, enough < 0 ? undefined : enough + 3);
    refill("speed", offered, (select) => {
      for (const [label, rate] of offered) add(select, "option", label).value = rate;
      select.value = speeds.at(enough)[1];
    });
  }

  goTo(position, isPlaying = false) {
    const from = this.position;
    Object.assign(this, { position: clamp(position, 0, this.total), isPlaying });
    this.onmove(from);
  }

  togglePlay() {
    cancelAnimationFrame(this.nextFrame);
    if (this.isPlaying) return this.goTo(this.position);
    this.goTo(this.position < this.total ? this.position : 0, this.total > 0);
    let [then, owed] = [performance.now(), 0];
    const advance = () => {
      if (!this.isPlaying) return;
      const now = performance.now();
      owed += (Math.min(now - then, 250) / 1000) * byId("speed").value;
      then = now;
      const position = this.position + Math.floor(owed);
      if (owed >= 1) this.goTo(position, position < this.total);
      owed %= 1;
      this.nextFrame = requestAnimationFrame(advance);
    };
    advance();
  }

  /** Shows the controls, with words for the position. The `longest` keep the slider still. */
  draw(words, longest) {
    byId("player").hidden = false;
    Object.assign(byId("slider"), { max: this.total, value: this.position, ariaValueText: words });
    byId("position").style.minWidth = `${0.9 * longest.length}ch`;
    say("position", words);
    say("play", this.isPlaying ? "Pause" : "Play");
  }
}
