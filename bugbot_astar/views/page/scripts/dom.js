// Small helpers for the document, and the colours of the theme in force.

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const whole = new Intl.NumberFormat("en").format;
const some = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const distance = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);
/** The page's font size in pixels, which grows on a projector. */
const rem = () => parseFloat(getComputedStyle(document.documentElement).fontSize);

/** Appends an element. What it is given stays text, and is never read as markup. */
function add(parent, tag, textContent = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent }));
}

/** Sets an element's text only if that changes it, so that a screen reader does not repeat it. */
function say(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** Refills an element by `fill(element)`, unless it already shows these `contents`. */
function refill(id, contents, fill) {
  const [element, key] = [byId(id), JSON.stringify(contents)];
  if (element.contents === key) return;
  element.contents = key;
  element.replaceChildren();
  fill(element);
}

/** Each entry is a shape from style.css, a colour's name or several, and a label; or is false. */
function showLegend(entries) {
  refill("legend", entries, (legend) => {
    for (const [shape, names, label] of entries.filter(Boolean)) {
      const [item, fills] = [add(legend, "li"), names.split(" ").map((name) => `var(--${name})`)];
      const swatch = Object.assign(add(item, "i"), { className: shape });
      swatch.style.setProperty("--fill", fills[1] ? `linear-gradient(90deg, ${fills})` : fills[0]);
      item.append(label);
    }
  });
}

function showNotes(notes) {
  refill("notes", notes, (box) => notes.forEach((note) => add(box, "p", note)));
}

const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const knownColours = [{}, {}]; // light, and dark

/** One of style.css's colours, as "#rrggbb". */
function colour(name) {
  return (knownColours[+darkScheme.matches][name] ??=
    getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim());
}

/** A colour as one word of an ImageData. It may be a `share` of the way to an `other`. */
function pixel(name, alpha = 1, other = name, share = 0) {
  const byte = (of, at) => parseInt(colour(of).slice(at, at + 2), 16);
  const bytes = [1, 3, 5].map((at) => byte(name, at) * (1 - share) + byte(other, at) * share);
  return new Uint32Array(Uint8ClampedArray.of(...bytes, 255 * alpha).buffer)[0];
}
