// The controls that choose the algorithm, the heuristic and the weight, and make up a race.

class SearchControls {
  constructor(link) {
    const tune = () => {
      const [algorithm, heuristic] = [byId("algorithm").value, byId("heuristic").value];
      link.change("tune", { algorithm, heuristic, weight: byId("weight").valueAsNumber });
    };
    for (const id of ["algorithm", "heuristic", "weight"]) byId(id).onchange = tune;
    byId("weight-slider").oninput = ({ target }) => {
      byId("weight").value = target.value;
      tune();
    };
    for (const id of ["add_rival", "race_all", "remove", "keep_chosen"]) byId(id).onclick = () => link.change(id);
  }

  /** Takes what race.py's Lineup describes. */
  show({ heuristics, algorithm, heuristic, weight, count }) {
    refill("heuristic", heuristics, (select) => heuristics.forEach((name) => (add(select, "option", name).value = name)));
    byId("algorithm").value = algorithm;
    Object.assign(byId("heuristic"), { value: heuristic, disabled: !["astar", "greedy"].includes(algorithm) });
    for (const id of ["weight", "weight-slider"]) Object.assign(byId(id), { value: weight, disabled: algorithm !== "astar" });
    for (const id of ["remove", "keep_chosen"]) byId(id).hidden = count === 1;
  }
}
