// Tells a tap from a drag from a pinch, for a mouse, a pen and fingers alike.

const TAP_SLOP = 6; // pixels

/**
 * Calls `on.tap(event)`, `on.pan(across, down)` and `on.zoom(factor, place)`. When one pointer
 * begins to drag, `on.grab(event)` may claim it by returning `{ move(event), drop(event) }`.
 * A drag that is cut short, as by a second finger, is dropped with no event.
 */
function listenForGestures(element, on) {
  const pointers = new Map();
  let [pressed, drag] = [null, null]; // `pressed` stands until it is known not to be a tap
  const spread = () => {
    const [one, other = one] = pointers.values();
    const [clientX, clientY] = [(one.clientX + other.clientX) / 2, (one.clientY + other.clientY) / 2];
    return { clientX, clientY, gap: Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) };
  };
  const endDrag = (event) => {
    drag?.drop(event);
    [pressed, drag] = [null, null];
  };

  element.onpointerdown = (event) => {
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
    endDrag();
    if (pointers.size === 1 && event.button === 0) pressed = event;
  };
  element.onpointermove = (event) => {
    if (!pointers.has(event.pointerId)) return;
    if (pressed) {
      if (Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) < TAP_SLOP) return;
      [pressed, drag] = [null, on.grab(pressed)];
    }
    const before = spread();
    pointers.set(event.pointerId, event);
    if (drag) return drag.move(event);
    const after = spread();
    if (before.gap && after.gap) on.zoom(after.gap / before.gap, before);
    on.pan(after.clientX - before.clientX, after.clientY - before.clientY);
  };
  element.onpointerup = element.onpointercancel = (event) => {
    if (!pointers.delete(event.pointerId)) return;
    const isLifted = event.type === "pointerup";
    if (pressed && isLifted) on.tap(pressed);
    endDrag(isLifted ? event : undefined);
  };
  element.onwheel = (event) => {
    event.preventDefault();
    on.zoom(2 ** (-clamp(event.deltaY * (event.deltaMode ? 20 : 1), -50, 50) / 100), event);
  };
  element.oncontextmenu = (event) => event.preventDefault();
  // A click gives the map no focus, so that the arrow keys go on stepping.
  element.onmousedown = (event) => {
    event.preventDefault();
    document.activeElement.blur();
  };
}
