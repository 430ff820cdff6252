"""Simulated bodies, sensors and people, with their flaws."""

from bugbot_astar.simulation.people import Person
from bugbot_astar.simulation.simulation import Simulation

__all__ = ["Person", "Simulation"]
