"""The search for a car: Hybrid A* over arcs, with Reeds-Shepp curves to finish and to smooth."""
