// Starts the saved page of a search or a race.

const ready = openSavedPage((race) => {
  const view = new SearchView(new Stage());
  view.load(race);
  view.stage.show(view);
  return view;
});
