"""Multi-hypothesis tracking: rival poses, weighed against each other and "not on this map".

The method is that of Probabilistic Robotics (Thrun, Burgard and Fox), chapter 7.6.
Each doubt about the pose or the map becomes a rival, which starts behind by the log-odds against
its being true. It takes over only if it then explains the scans so much better as to make that up.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from bugbot_astar.geometry.pose import clamp
from bugbot_astar.localization.beams import BeamSet
from bugbot_astar.localization.hypotheses.furniture import FurnitureRecord
from bugbot_astar.localization.hypotheses.hypothesis import PROVEN, Hypothesis
from bugbot_astar.localization.matching import Matcher
from bugbot_astar.localization.pose_filter import Array
from bugbot_astar.models.beam_likelihood import SECTORS, SETTLING_TIME

# These are log-odds.
DECISIVE = 5.0
"""The lead with which a place is taken, or the deficit with which it is given up."""
HOPELESS = 12.0
"""A rival that is this far behind, and not catching up, is dropped."""
SWITCHING_COST = 1.0
PUSH_COST = 8.0
"""That against a push which the odometry has missed."""
RIM_COSTS = (-1.0, 11.0)
"""That against a rim round the map: at first, and once it has been tried and has failed."""
SEARCHED_PRIORS = (-20.0, -3.0)
"""That of a place which a search has found: when none has fitted for long, and at best."""
WIDEST_MARGIN = 25.0
"""That against the robot's being somewhere else altogether, at most."""

MOST_HYPOTHESES = 12
NEAR = (1.0, 0.6)
"""The metres and radians within which a rival corrects the pose, and is not another place."""
FAR_MISTAKE = 8.0
"""The metres beyond which any mistake of the pose is as unlikely as any other."""
FORK_PERIOD = 1.0
"""The seconds between tries of a push or a rim."""
PATIENCE = 10.0
"""The seconds that a few beams get to prove a push, since they must face several ways."""


class HypothesisBank:
    """The `hypotheses`, and first among them the `leader` if one is believed."""

    def __init__(self, leader: Hypothesis | None = None) -> None:
        self.leader = leader
        self.hypotheses = [leader] if leader else []
        self.was_lost = False
        """Whether a leader has been given up."""
        self.weighed: BeamSet | None = None
        """The last scan that they were weighed by."""
        self._furniture = FurnitureRecord()
        self._prior, self._rim_cost = SEARCHED_PRIORS[1], RIM_COSTS[0]
        self._forked = -math.inf

    @property
    def contenders(self) -> list[Hypothesis]:
        """Those that fit the map, and are not decisively behind the likeliest."""
        least = max((each.weight for each in self.hypotheses), default=0.0) - DECISIVE
        return [each for each in self.hypotheses if each.weight > least and each.evidence.fit > 0]

    @property
    def covariance(self) -> Array:
        """That of the leader's pose, widened by its credible rivals. It is zero with no leader."""
        leader = self.leader
        if leader is None:
            return np.zeros((3, 3))
        spread, total = np.zeros((3, 3)), 1.0
        for each in self.hypotheses:
            if each is not leader and _is_credible(each, leader):
                odds, offset = math.exp(min(each.weight - leader.weight, 9)), leader.offset_to(each)
                spread, total = spread + odds * offset * offset[:, None], total + odds
        return leader.filter.covariance[:3, :3] + spread / total

    def enter(self, places: Sequence[Hypothesis], cell: float, is_new_view: bool) -> None:
        """Take the places that a search has found, on a map with cells of `cell` metres."""
        leader = self.leader
        for place in places:
            twin = next((each for each in self.hypotheses if each.is_at(place, 4 * cell)), None)
            if twin is None:
                outcomes, place.evidence.past = place.evidence.outcomes, self._prior
                if leader:
                    place.evidence = leader.evidence.less(_cost_of_mistake(leader, place))
                    place.evidence.outcomes = outcomes
                self.hypotheses.append(place)
            elif twin is not leader:
                twin.margin = max(twin.margin * is_new_view + place.margin, twin.margin)

    def fork(self, matcher: Matcher, beams: BeamSet) -> None:
        """Give the leader the rivals that its latest scans call for."""
        leader, rivals, time = self.leader, self.hypotheses, beams.scan.time
        if leader is None:
            return
        surfaces, evidence = leader.surfaces, leader.evidence
        cost = self._furniture.log_odds * (1 if surfaces.furniture else -1)
        is_open = matcher.has_furniture and beams.sensor.fixes_pose
        is_open &= cost < 2 * DECISIVE or not surfaces.furniture
        if is_open and all(each.surfaces.furniture == surfaces.furniture for each in rivals):
            other = surfaces._replace(furniture=not surfaces.furniture)
            rivals.append(leader.fork(min(cost, 2 * DECISIVE), other))
        if abs(time - self._forked) < FORK_PERIOD:
            return
        self._forked = time
        # A wrong pose makes some of a wide view's beams pass through walls, but not a narrow one's.
        is_doubted = leader.is_questioned or (evidence.explained < 0.6 and not beams.sensor.is_wide)
        if is_doubted and all(
            each.pushed_at == math.inf or each.surfaces != surfaces for each in rivals
        ):
            rivals.append(leader.pushed(_cost_of_push(leader), time))
        is_rimless = not any(each.surfaces.rim for each in rivals)
        if is_rimless and matcher.sees_edge(leader.filter, beams):
            rivals.append(leader.fork(self._rim_cost, surfaces._replace(rim=True)))
            rivals[-1].pushed_at = time
            self._rim_cost = min(self._rim_cost + DECISIVE, RIM_COSTS[1])

    def weigh(self, matcher: Matcher, beams: BeamSet) -> None:
        """Weigh them all by a scan that has corrected them, and choose the leader."""
        scan, last = beams.scan, (self.weighed or beams).scan
        seconds = abs(scan.time - last.time) or SETTLING_TIME / 2
        step = seconds, math.dist(scan.body[:2], last.body[:2]) / beams.reach
        witness = next((each for each in self.hypotheses if each.surfaces.furniture), None)
        before, self.weighed = self._furniture.log_odds, beams
        for each in self.hypotheses:
            traces = each.weigh(matcher, beams, step, self.leader is not None)
            if each is witness and self.leader and matcher.has_furniture:
                self._furniture.update(*traces.at_furniture)
        for each in self.hypotheses:
            each.evidence.past -= (self._furniture.log_odds - before) * (
                not each.surfaces.furniture
            )
        self.hypotheses.sort(key=lambda each: -each.weight)
        if self.leader:
            self._review(self.leader, beams)
        if self.hypotheses and not self.leader:
            self._elect(matcher.grid.resolution)
        self._prune(matcher.grid.resolution, beams)

    def _review(self, leader: Hypothesis, beams: BeamSet) -> None:
        # Another pose was picked for its likeness, so it must do better than a look-alike.
        eligible = [
            each
            for each in self.hypotheses
            if each is leader or each.surfaces != leader.surfaces or each.evidence.fit > 0
        ]
        best, self._prior = eligible[0], SEARCHED_PRIORS[1]
        if leader.evidence.fit > 0 and leader.evidence.explained > 0.6:
            leader.margin = max(leader.margin, PROVEN)
        leader.margin = min(leader.margin + max(leader.evidence.gain, 0), WIDEST_MARGIN)
        lead, is_near = best.weight - leader.weight, leader.is_at(best, *NEAR)
        if is_near and lead > SWITCHING_COST:
            if best.surfaces == leader.surfaces:  # a rim may have failed only for the wrong pose
                self._rim_cost = RIM_COSTS[0]
            self.leader, best.margin, best.pushed_at = best, leader.margin, math.inf
            return
        is_outdone = lead > DECISIVE and _is_credible(best, leader)
        support = max(each.evidence.support for each in eligible if leader.is_at(each, *NEAR))
        is_shaken = beams.sensor.is_wide and not leader.is_proven
        if is_outdone or support < -DECISIVE / (2 if is_shaken else 1):
            self.leader, self.was_lost, past = None, True, leader.evidence.past
            for each in self.hypotheses:
                each.evidence.past = max(each.evidence.past - past, self._prior)
                each.pushed_at = math.inf
            self.hypotheses.sort(key=lambda each: -each.weight)

    def _elect(self, cell: float) -> None:
        # A place that has yet to be found has done no better so far than the best of these.
        gain = max(each.evidence.gain for each in self.hypotheses)
        self._prior = clamp(self._prior + gain, *SEARCHED_PRIORS)
        for each in self.hypotheses:  # a search by one narrow view cannot give a wide margin
            each.margin += max(each.evidence.gain, 0) * max(0.5 - each.evidence.seen / SECTORS, 0)
        best, *others = self.hypotheses
        rivals = [each.weight for each in others if not best.is_at(each, 4 * cell)]
        if min(best.margin, best.weight - np.logaddexp.reduce([0.0, *rivals])) > DECISIVE:
            self.leader, best.margin = best, max(best.margin, PROVEN)

    def _prune(self, cell: float, beams: BeamSet) -> None:
        if not self.hypotheses:
            return
        first = self.leader or self.hypotheses[0]
        kept, patience = [first], 0 if beams.sensor.fixes_pose else PATIENCE
        for each in self.hypotheses:
            is_overdue = beams.scan.time - each.pushed_at >= patience
            deficit = _cost_of_push(first) - SWITCHING_COST if is_overdue else HOPELESS
            is_gaining = each.evidence.support > first.evidence.support + 0.5
            is_hopeful = is_gaining or each.weight > first.weight - deficit
            if is_hopeful and not any(each is other or each.repeats(other, cell) for other in kept):
                kept.append(each)
        self.hypotheses = kept[:MOST_HYPOTHESES]


def _cost_of_push(leader: Hypothesis) -> float:
    """The log-odds against it. A pose that has never fitted may as well be a careless one."""
    return PUSH_COST if leader.is_proven else PUSH_COST / 2


def _cost_of_mistake(leader: Hypothesis, place: Hypothesis) -> float:
    """The log-odds against the robot's being at `place`. A small mistake is the likelier."""
    if leader.is_at(place, *NEAR):
        return _cost_of_push(leader)
    x, y, yaw = leader.offset_to(place).tolist()
    return leader.margin * clamp(math.hypot(x, y, 2 * yaw) / FAR_MISTAKE, 0.3, 1.0)


def _is_credible(rival: Hypothesis, leader: Hypothesis) -> bool:
    """Another place must both lead and fit well, or a robot would stop before it could tell."""
    lead = rival.weight - leader.weight
    if lead < -DECISIVE:
        return False
    is_better = lead > 0 and rival.evidence.fit > DECISIVE and leader.is_questioned
    return is_better or leader.is_at(rival, *NEAR)
