"""Multi-hypothesis tracking: rival poses, weighed against each other and "not on this map".

The method is that of Probabilistic Robotics (Thrun, Burgard and Fox), chapter 7.6.
Each doubt about the pose or the map becomes a rival, which starts behind by the log-odds against
its being true. It takes over only if it then explains the scans so much better as to make that up.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from bugbot_astar.geometry.pose import NO_POINTS, Points, clamp
from bugbot_astar.localization.beams import BeamSet
from bugbot_astar.localization.hypotheses.few_beams import BOX_COST, BoxWatch, SuspectedBox
from bugbot_astar.localization.hypotheses.furniture import (
    FEW_BEAMS,
    MOVE,
    SUREST,
    FurnitureRecord,
    discord_of,
    follow,
)
from bugbot_astar.localization.hypotheses.hypothesis import PROVEN, Hypothesis
from bugbot_astar.localization.hypotheses.smoother import Smoother
from bugbot_astar.localization.matching import Matcher, Surfaces, Traces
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
SLIGHT = 0.3
"""The metres by which a careless first pose may well be wrong."""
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
        self._forked, self._may_be_carried = -math.inf, False
        self._box_watch: BoxWatch | None = None
        self._boxed: Hypothesis | None = None  # the rival that the watch has called for
        self._smoother = Smoother(Surfaces())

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
        own, wary = leader.filter.covariance[:3, :3], self._wary
        rivals = (each for each in self.hypotheses if each is not leader)
        leads = {each: each.weight - leader.weight for each in rivals if _is_credible(each, leader)}
        if wary:  # However far it falls behind, only what was seen of the furniture rules it out.
            leads[wary] = max(leads.get(wary, -math.inf), self._furniture.suspicion)
        odds = {each: math.exp(min(lead, 9)) for each, lead in leads.items()}
        covariance = own.copy()
        for rival, its_odds in odds.items():
            # With a share of a quarter, two standard deviations reach as far as the rival is.
            # No scan may ever rule out the wary one, so the doubt reaches past it.
            share = min(its_odds / (1 + sum(odds.values())), 0.5 if rival is wary else 0.25)
            offset = leader.offset_to(rival)
            if rival is wary:
                covariance += share * (rival.filter.covariance[:3, :3] - own)
                share /= max(math.hypot(offset.x, offset.y) / (2 * MOVE), 1) ** 2
            covariance += [[share * row * column for column in offset] for row in offset]
        return covariance

    @property
    def _wary(self) -> Hypothesis | None:
        """The likeliest rival that does without the furniture, if the leader trusts that."""
        is_trusted = self.leader and self.leader.surfaces.furniture
        return next(
            (each for each in self.hypotheses if is_trusted and not each.surfaces.furniture), None
        )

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

    def suspect_carrying(self) -> None:
        """Take it that two scans in a row have shown different places."""
        self._may_be_carried = True
        for each in self.hypotheses:
            each.margin = min(each.margin, DECISIVE)

    def fork(self, matcher: Matcher, beams: BeamSet) -> None:
        """Give the leader the rivals that its latest scans call for."""
        if self.leader is None:
            return
        if beams.sensor.fixes_pose:
            self._doubt_furniture(self.leader, matcher)
        else:
            self._suspect_box(self.leader, matcher, beams)
        if abs(beams.scan.time - self._forked) >= FORK_PERIOD:
            self._forked = beams.scan.time
            self._suspect_push(self.leader, beams)
            self._suspect_rim(self.leader, matcher, beams)

    def beams_for(self, hypothesis: Hypothesis, matcher: Matcher, beams: BeamSet) -> BeamSet:
        """Those that may correct it. A rough pose would pair moved furniture with some wall."""
        if hypothesis.surfaces.furniture or not hypothesis.is_rough(matcher):
            return beams
        witness = self._witness(hypothesis) or hypothesis
        return beams.only(~matcher.near_furniture(witness.filter, beams, MOVE))

    def seen_furniture(self, matcher: Matcher) -> tuple[Points, float]:
        """The latest echoes from furniture, as the leader places them on the map, and the metres
        within which each may be from a mapped thing."""
        leader, beams = self.leader, self.weighed
        if not (leader and beams and beams.sensor.fixes_pose):
            return NO_POINTS, 0.0
        then = leader.filter.copy()
        then.predict(beams.scan.body)
        rays = beams.rays[matcher.near_furniture(then, beams, MOVE)]
        # A rough pose may have a table's top just where it sees the gap between the legs.
        is_rough = leader.surfaces.furniture and leader.filter.window[0] > MOVE
        return then.pose.transform(rays + beams.mount), MOVE * (1 if is_rough else 3)

    def smooth(self, matcher: Matcher, beams: BeamSet) -> None:
        """Give a leader that a few beams have corrected the smoother's estimate, if that is better.

        The rivals go too, since they were forked from the mistake.
        """
        leader = self.leader
        if leader and (better := self._smoother.review(matcher, beams, leader.filter)):
            (leader.filter, leader.box), self.hypotheses = better, [leader]

    def weigh(self, matcher: Matcher, beams: BeamSet) -> None:
        """Weigh them all by a scan that has corrected them, and choose the leader."""
        scan, last = beams.scan, (self.weighed or beams).scan
        seconds = abs(scan.time - last.time) or SETTLING_TIME / 2
        step = seconds, math.dist(scan.body[:2], last.body[:2]) / beams.reach
        witness = self.leader and matcher.has_furniture and self._witness(self.leader)
        boxes = [each.box for each in self.hypotheses if each.box]
        before, self.weighed = self._furniture.log_odds, beams
        for each in self.hypotheses:
            traces = each.weigh(matcher, beams, step, self.leader is not None, boxes)
            if each is witness:
                self._judge_furniture(each, traces, matcher.grid.resolution)
        for each in self.hypotheses:
            if not each.surfaces.furniture:
                each.evidence.past -= self._furniture.log_odds - before
        self.hypotheses.sort(key=lambda each: -each.weight)
        if (leader := self.leader) and beams.sensor.is_wide:
            wary = self._wary
            self.hypotheses = [
                each for each in self.hypotheses if each is wary or not _is_likeness(each, leader)
            ]
        if self.leader:
            self._review(self.leader, matcher.grid.resolution)
        if self.hypotheses and not self.leader:
            self._elect(matcher.grid.resolution)
        self._prune(matcher.grid.resolution, beams)

    def _witness(self, hypothesis: Hypothesis) -> Hypothesis | None:
        """The likeliest one that trusts the furniture, and is as near as that could have moved."""
        trusting = (each for each in self.hypotheses if each.surfaces.furniture)
        return next(
            (each for each in trusting if hypothesis.is_at(each, 2 * NEAR[0], NEAR[1])), None
        )

    def _doubt_furniture(self, leader: Hypothesis, matcher: Matcher) -> None:
        is_trusted = leader.surfaces.furniture
        cost = self._furniture.log_odds * (1 if is_trusted else -1)
        is_open = matcher.has_furniture and (cost < SUREST or not is_trusted)
        if is_open and not (self._wary if is_trusted else self._witness(leader)):
            other = leader.surfaces._replace(furniture=not is_trusted)
            self.hypotheses.append(leader.fork(cost, other))

    def _judge_furniture(self, witness: Hypothesis, traces: Traces, cell: float) -> None:
        """Record what its beams found of the furniture, and pass that on to its wary rivals."""
        points, is_hit = traces.at_furniture
        rivals = (each for each in self.hypotheses if is_hit.any() and not each.surfaces.furniture)
        wary = [each.filter for each in rivals if each.is_at(witness, 2 * NEAR[0], NEAR[1])]
        discord = discord_of(witness.filter, wary[0], cell) if wary else 0.0
        found = self._furniture.update(points, is_hit, witness.was_rough, discord)
        for each in wary if found or is_hit.sum() >= FEW_BEAMS else ():
            follow(witness.filter, each, found)

    def _suspect_box(self, leader: Hypothesis, matcher: Matcher, beams: BeamSet) -> None:
        watch, unknowns = self._box_watch, matcher.unknowns(leader.filter, beams)
        if not (watch and watch.covers(leader.filter, beams)):
            self._box_watch, self._boxed = BoxWatch(leader.filter, beams), None
            return
        cost = watch.cost(beams, unknowns)
        if cost < BOX_COST / 2 and leader.hit_share > 0.5:
            rival = leader.fork(cost, leader.surfaces)
            rival.filter, rival.box = watch.uncorrected.copy(), SuspectedBox.seen_by(beams)
            others = [each for each in self.hypotheses if each is not self._boxed]
            self.hypotheses = [*others, rival]
            self._boxed = rival

    def _suspect_push(self, leader: Hypothesis, beams: BeamSet) -> None:
        # A wrong pose makes some of a wide view's beams pass through walls, but not a narrow one's.
        is_unexplained = leader.evidence.explained < 0.6 and not beams.sensor.is_wide
        alike = (each for each in self.hypotheses if each.surfaces == leader.surfaces)
        is_tried = any(each.on_trial_since < math.inf for each in alike)
        if (leader.is_questioned or is_unexplained) and not is_tried:
            self.hypotheses.append(leader.pushed(_cost_of_push(leader), beams.scan.time))

    def _suspect_rim(self, leader: Hypothesis, matcher: Matcher, beams: BeamSet) -> None:
        is_tried = any(each.surfaces.rim for each in self.hypotheses)
        if not is_tried and matcher.sees_edge(leader.filter, beams):
            rival = leader.fork(self._rim_cost, leader.surfaces._replace(rim=True))
            rival.on_trial_since = beams.scan.time
            self.hypotheses.append(rival)
            self._rim_cost = min(self._rim_cost + DECISIVE, RIM_COSTS[1])

    def _review(self, leader: Hypothesis, cell: float) -> None:
        """Keep the leader, give way to a rival near it, or give it up."""
        self._prior = SEARCHED_PRIORS[1]
        if leader.evidence.fit > 0 and leader.evidence.explained > 0.6:
            leader.margin, self._may_be_carried = max(leader.margin, PROVEN), False
        leader.margin = min(leader.margin + max(leader.evidence.gain, 0), WIDEST_MARGIN)
        rivals = [each for each in self.hypotheses if not _is_needless(each, leader, cell)]
        best = next((each for each in rivals if _mends(each, leader)), rivals[0])
        lead = best.weight - leader.weight
        support = max(each.evidence.support for each in self.hypotheses if _backs(each, leader))
        if support < -DECISIVE / (2 if self._may_be_carried else 1):
            self._give_up(leader)
        elif leader.is_at(best, *NEAR) and lead > SWITCHING_COST:
            if best.surfaces == leader.surfaces:  # a rim may have failed only for the wrong pose
                self._rim_cost = RIM_COSTS[0]
            if best.on_trial_since < math.inf or best.surfaces != leader.surfaces:
                self._smoother = Smoother(best.surfaces)
            self.leader, best.margin, best.on_trial_since = best, leader.margin, math.inf
        elif lead > DECISIVE / 2 and _is_credible(best, leader):
            self._give_up(leader)

    def _give_up(self, leader: Hypothesis) -> None:
        self.leader, self.was_lost, past = None, True, leader.evidence.past
        for each in self.hypotheses:
            each.evidence.past = max(each.evidence.past - past, self._prior)
            each.on_trial_since = math.inf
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
        wary = self._wary if self._furniture.least_log_odds < DECISIVE else None
        for each in sorted(self.hypotheses, key=lambda each: each is not wary):  # never crowded out
            is_overdue = beams.scan.time - each.on_trial_since >= patience
            deficit = each.handicap - SWITCHING_COST if is_overdue else HOPELESS
            is_gaining = each.evidence.support > first.evidence.support + 0.5
            is_hopeful = is_gaining or each.weight > first.weight - deficit
            is_hopeful |= each is wary and not each.is_contradicted
            if is_hopeful and not any(each is other or each.repeats(other, cell) for other in kept):
                kept.append(each)
            elif each is wary:  # It starts again, but not with a sureness that the furniture gave.
                kept.append(heir := first.fork(self._furniture.log_odds, each.surfaces))
                heir.filter.covariance[:2, :2] += each.filter.covariance[:2, :2]
        self.hypotheses = kept[:MOST_HYPOTHESES]


def _cost_of_push(leader: Hypothesis) -> float:
    """The log-odds against it. A pose that has never fitted may as well be a careless one."""
    return PUSH_COST if leader.is_proven else PUSH_COST / 2


def _cost_of_mistake(leader: Hypothesis, place: Hypothesis) -> float:
    """The log-odds against the robot's being at `place`. A small mistake is the likelier."""
    if leader.is_at(place, *NEAR):
        return _cost_of_push(leader)
    x, y, yaw = leader.offset_to(place)
    return leader.margin * clamp(math.hypot(x, y, 2 * yaw) / FAR_MISTAKE, 0.3, 1.0)


def _is_credible(rival: Hypothesis, leader: Hypothesis) -> bool:
    """Another place must both lead and fit well, or a robot would stop before it could tell."""
    lead = rival.weight - leader.weight
    if lead < -DECISIVE:
        return False
    is_better = lead > 0 and rival.evidence.fit > DECISIVE and leader.is_questioned
    return is_better or leader.is_at(rival, *NEAR)


def _mends(rival: Hypothesis, leader: Hypothesis) -> bool:
    """Whether it makes a misfit good from near by, so that other places must beat it instead."""
    is_better = rival.weight > leader.weight + SWITCHING_COST and rival.evidence.fit > DECISIVE
    return is_better and leader.is_at(rival, *NEAR)


def _is_likeness(rival: Hypothesis, leader: Hypothesis) -> bool:
    """Whether it only takes part of what hides the walls for a wall somewhere else.

    A wrong pose would make some of a wide view's beams pass through walls.
    """
    is_hidden = leader.evidence.explained < 0.4 and not leader.is_contradicted
    return is_hidden and rival.evidence.explained < 0.8 and not leader.is_at(rival, SLIGHT)


def _backs(rival: Hypothesis, leader: Hypothesis) -> bool:
    """Whether it vouches for the leader's place. A pose that was picked to fit must fit well."""
    is_fair = rival is leader or rival.surfaces != leader.surfaces or rival.evidence.fit > 0
    return is_fair and leader.is_at(rival, *NEAR)


def _is_needless(rival: Hypothesis, leader: Hypothesis, cell: float) -> bool:
    """Whether it only does without furniture which, however doubtful, has not misled the leader."""
    is_warier = leader.surfaces.furniture and not rival.surfaces.furniture
    return (
        is_warier and rival.surfaces.rim == leader.surfaces.rim and leader.is_at(rival, 1.5 * cell)
    )
