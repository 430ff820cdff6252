// What the page says of a search.

const cellName = (cell) => (cell ? `(${cell[0]}, ${cell[1]})` : "none");

/** A recorded cost as text, with `more` decimals than usual. */
function costText(replay, value, more = 0) {
  const decimals = replay.decimals + more;
  return (Math.round(value / 10 ** (replay.spareDecimals - more)) / 10 ** decimals).toFixed(decimals);
}

/** An entry's figures as text, as they stand after so many steps. */
function figures(replay, entry, steps) {
  const { g, h, f } = replay.costs(entry, steps);
  return {
    cell: cellName(replay.cell(entry)),
    g: costText(replay, g),
    h: costText(replay, h),
    f: replay.algorithm === "breadth_first" ? String(f) : costText(replay, f),
    parent: cellName(replay.parent(entry, steps)),
  };
}

/** A*'s g, h and f in the fewest decimals in which they add up; null if f is another key. */
function workedSum(replay, entry, steps) {
  const [{ g, h, f }, { weight, spareDecimals }] = [replay.costs(entry, steps), replay];
  const slack = 0.1 * 10 ** spareDecimals * (1 + weight) + 1e-5 * f;
  if (replay.algorithm !== "astar" || Math.abs(g + weight * h - f) > slack) return null;
  for (let more = 0; ; more++) {
    const text = { g: costText(replay, g, more), h: costText(replay, h, more) };
    text.f = (+text.g + weight * text.h + 1e-11).toFixed(replay.decimals + more);
    if (text.f === costText(replay, f, more) || more === spareDecimals - 1) return text;
  }
}

function promise(replay, entry, steps) {
  const { g, h, f } = figures(replay, entry, steps);
  if (replay.algorithm === "dijkstra") return `its cost so far, g = ${g},`;
  if (replay.algorithm === "greedy") return `its estimate, h = ${h},`;
  if (replay.algorithm === "breadth_first") return `its count of steps, ${f},`;
  const [sum, times] = [workedSum(replay, entry, steps), replay.weight === 1 ? "" : `${replay.weight} × `];
  return sum ? `its f = g + ${times}h = ${sum.g} + ${times}${sum.h} = ${sum.f}` : `its f = ${f}`;
}

/** Why the last of these steps took the cell that it did. */
function reason(replay, steps) {
  const entry = replay.current(steps);
  const [cell, open] = [cellName(replay.cell(entry)), replay.openList(steps - 1)];
  const again = replay.isCar ? "came up again, with the car in another pose," : "came up again, by a cheaper route,";
  const came = replay.reopened[entry] ? again : "came next";
  if (open.length === 1) return `${cell} ${came} because it was the only cell on the open list.`;
  const because = `${cell} ${came} because ${promise(replay, entry, steps - 1)} was`;
  const among = `the lowest of the ${whole(open.length)} on the open list`;
  if (!replay.inOrder) return `${because} at or near ${among}${replay.isCar ? "" : ": auto takes nearly equal cells in batches"}.`;
  const tie = (each) => replay.tieByRank[replay.rank[each]];
  const ties = open.filter((each) => tie(each) === tie(entry)).length - 1;
  return `${because} ${among}${ties ? `; it tied with ${some(ties, "other")}, and ${replay.tieRule}` : ""}.`;
}

/** What a straight line from an earlier corner saved, in an any-angle search. */
function shortCut(replay, steps) {
  const [before, after] = [steps - 1, steps].map((each) => figures(replay, replay.current(steps), each));
  return before.g === after.g ? "" : ` A straight line from ${after.parent} then cut its g to ${after.g}.`;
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
  return `${reason(replay, last)}${shortCut(replay, last)} ${isOver ? replay.ending : effect(replay, last)}`;
}

/** What is known of the cell at a point, after so many steps. */
function describeCell(replay, point, steps) {
  const { floor } = replay;
  const cell = floor.grid.cellAt(point);
  const entry = replay.isDetailed(steps) ? replay.entryAt(...cell, steps) : -1;
  if (entry < 0) {
    const unseen = replay.isDetailed(steps) ? "has not been reached" : "has no figures at this step";
    return `${cellName(cell)} ${floor.obstruction(point) ?? unseen}. ${floor.locate(point)}`;
  }
  const { g, h, f, parent } = { ...figures(replay, entry, steps), ...workedSum(replay, entry, steps) };
  const takenAt = replay.takenAt[entry];
  const state = takenAt < steps ? `was expanded at step ${whole(takenAt + 1)}` : "is open";
  return `${cellName(cell)} ${state}: g ${g}, h ${h}, f ${f}, parent ${parent}. ${floor.locate(point)}`;
}
