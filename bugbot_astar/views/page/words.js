// What the page says of a search.

const whole = (number) => number.toLocaleString("en");
const some = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;

/** An entry's figures as text. They are recorded in whole units of the last decimal shown. */
function figures(replay, entry) {
  const { decimals } = replay.world;
  const cost = (value) => (value / 10 ** decimals).toFixed(decimals);
  const isStart = replay.pushedBy[entry] < 0;
  return {
    cell: `(${replay.column[entry]}, ${replay.row[entry]})`,
    g: cost(replay.g[entry]),
    h: cost(replay.h[entry]),
    f: replay.algorithm === "breadth_first" ? String(replay.f(entry)) : cost(replay.f(entry)),
    parent: isStart ? "none" : `(${replay.parentColumn[entry]}, ${replay.parentRow[entry]})`,
  };
}

function promise(replay, entry) {
  const { g, h, f } = figures(replay, entry);
  if (replay.algorithm === "dijkstra") return `its cost so far, g = ${g},`;
  if (replay.algorithm === "greedy") return `its estimate, h = ${h},`;
  if (replay.algorithm === "breadth_first") return `its count of steps, ${f},`;
  const sum = replay.g[entry] + replay.weight * replay.h[entry];
  if (Math.abs(sum - replay.f(entry)) > 1 + replay.weight) return `its f = ${f}`;
  const times = replay.weight === 1 ? "" : `${replay.weight} × `;
  return `its f = g + ${times}h = ${g} + ${times}${h} = ${f}`;
}

/** Why the last of these steps took the cell that it did. */
function reason(replay, steps) {
  const entry = replay.current(steps);
  const { cell } = figures(replay, entry);
  const open = replay.openList(steps - 1);
  const came = replay.reopened[entry] ? "came up again, by a cheaper route," : "came next";
  if (open.length === 1) return `${cell} ${came} because it was the only cell on the open list.`;
  const among = `the lowest of the ${whole(open.length)} on the open list`;
  if (!replay.inOrder) {
    return `${cell} ${came} because ${promise(replay, entry)} was at or near ${among}: `
      + "auto takes nearly equal cells in batches.";
  }
  const tie = (each) => replay.tieByRank[replay.rank[each]];
  const ties = open.filter((each) => tie(each) === tie(entry)).length - 1;
  const tied = ties ? `; it tied with ${some(ties, "other")}, and ${replay.tieRule}` : "";
  return `${cell} ${came} because ${promise(replay, entry)} was ${among}${tied}.`;
}

/** What that step did to the open list. */
function effect(replay, steps) {
  let added = 0, improved = 0;
  replay.pushedBy.forEach((step, entry) => {
    if (step === steps - 1) replay.earlier[entry] < 0 ? added++ : improved++;
  });
  const parts = [];
  if (added) parts.push(`added ${some(added, "cell")}`);
  if (improved) parts.push(`found a cheaper way to ${some(improved, "cell")}`);
  return parts.length ? `It ${parts.join(" and ")}.` : "It added nothing.";
}

function story(replay, steps) {
  if (!replay.steps) return replay.ending;
  if (steps === 0) return "The open list holds only where the search begins. Press Step to expand it.";
  const isOver = steps >= replay.steps;
  if (!replay.isDetailed(steps)) {
    return `This search was thinned to keep the page small: after step `
      + `${whole(replay.taken.length)} only its shading is kept. ${isOver ? replay.ending : ""}`;
  }
  const last = Math.min(steps, replay.steps);
  return `${reason(replay, last)} ${isOver ? replay.ending : effect(replay, last)}`;
}

function describeCell(replay, column, row, steps) {
  const entry = replay.entryAt(column, row, steps);
  if (entry < 0) return `(${column}, ${row}) has not been reached.`;
  const { cell, g, h, f, parent } = figures(replay, entry);
  const takenAt = replay.takenAt[entry];
  const state = takenAt < steps ? `was expanded at step ${whole(takenAt + 1)}` : "is open";
  return `${cell} ${state}: g ${g}, h ${h}, f ${f}, parent ${parent}.`;
}
