// The page's WebSocket to server.py. It connects again by itself, and says when it has lost touch.

const LOST_AFTER = 2000; // milliseconds of silence
const GIVE_UP_AFTER = 10000;
const RETRY_AFTER = 1000;
const NOTICE_LASTS = 8000;

/** The address of one of the server's names, with the token. */
const addressOf = (name) => new URL(`${name}${location.search}`, location.href);

function showNotice(text) {
  clearTimeout(showNotice.timer);
  byId("notice").hidden = false;
  say("notice", text);
  showNotice.timer = setTimeout(() => (byId("notice").hidden = true), NOTICE_LASTS);
}

class Link {
  /** `readers[topic](news)` takes each piece of news. */
  constructor(readers) {
    Object.assign(this, { readers, isInTouch: false, owesStop: false, whenLost: "" });
    // Several pages may be open, so each numbers its changes from a place of its own.
    this.firstSerial = this.serial = Math.floor(Math.random() * 2 ** 26) * 2 ** 26;
    this.connect();
  }

  connect() {
    const socket = (this.socket = new WebSocket(addressOf("socket").href.replace("http", "ws")));
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }) => this.receive(unpack(data));
    socket.onclose = () => this.reconnect();
    this.awaitNews();
  }

  reconnect() {
    this.timers.forEach(clearTimeout);
    Object.assign(this.socket, { onmessage: null, onclose: null }).close();
    this.setInTouch(false);
    setTimeout(() => this.connect(), RETRY_AFTER);
  }

  awaitNews() {
    this.timers?.forEach(clearTimeout);
    this.timers = [setTimeout(() => this.setInTouch(false), LOST_AFTER), setTimeout(() => this.reconnect(), GIVE_UP_AFTER)];
  }

  /** The answer tells the server that this page is alive, and ready for more. */
  receive({ topic, news }) {
    this.setInTouch(true);
    if (this.owesStop) this.stop();
    this.readers[topic]?.(news);
    this.socket.send('{"type": "seen"}');
    this.awaitNews();
  }

  setInTouch(isInTouch) {
    if (isInTouch && this.isInTouch) return;
    this.isInTouch = byId("lost").hidden = isInTouch;
    document.body.classList.toggle("lost", !isInTouch);
    say("lost", isInTouch ? "" : `This page has lost touch, and is trying again. ${this.whenLost}`);
  }

  /** Out of touch nothing is sent, since an order that came late could start a robot unwatched. */
  send(type, fields = {}) {
    byId("notice").hidden = true; // it was about an earlier order
    if (this.isInTouch) this.socket.send(JSON.stringify({ type, ...fields }));
    else showNotice("That was not sent, since this page has lost touch.");
  }

  /** Sends a change whose answer will carry its serial number. Returns that number. */
  change(type, fields = {}) {
    if (this.isInTouch) this.serial++;
    this.send(type, { ...fields, serial: this.serial });
    return this.serial;
  }

  /** Whether news answers a change of this page's, and a later one is on its way. */
  isStale({ serial }) {
    return this.firstSerial < serial && serial < this.serial;
  }

  /** Stop alone is never dropped: out of touch, it goes as soon as it can. */
  stop() {
    this.owesStop = !this.isInTouch;
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send('{"type": "stop"}');
    if (this.owesStop) showNotice("Stop may not have arrived. It will be sent again when this page is back in touch.");
  }

  async download(name) {
    try {
      const response = await fetch(addressOf(name));
      if (!response.ok) return showNotice(await response.text());
      const href = URL.createObjectURL(await response.blob());
      Object.assign(document.createElement("a"), { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
    } catch {
      showNotice("The map cannot be fetched, since this page has lost touch.");
    }
  }
}
