"""One scan's log-likelihood on the map's walls, and the Gauss-Newton steps that climb it.

Arguments and results are in metres on the map. Inside, lengths are in cells.
"""

import cython
import numpy as np

import bugbot_astar.localization.kalman_kernel as kalman
import bugbot_astar.localization.walls_kernel as maps
import bugbot_astar.native.types as c
from bugbot_astar.models.beam_likelihood import Outcome

UNKNOWNS = cython.declare(c.Int, 5)
"""What an echo tells of: the body's x, y and yaw, the walls' depth and the sensor's scale."""
GRAIN = cython.declare(c.Float, 0.55)
"""Cells. Blurs the steps out of a slanting wall."""
STRAY = cython.declare(c.Float, 0.05)
"""The nearness to a wall at which an echo is as likely to be from something else."""
INDEPENDENT_ECHOES = cython.declare(c.Float, 200)
"""A map's errors are shared by neighbouring beams, so a scan is worth at most this many."""
FEW_ECHOES = cython.declare(c.Int, 60)
"""While the pose is rough, about so many echoes show the way as well as all would."""
SETTLED = cython.declare(c.Float, 0.03)
"""Squared cells by which a round may still move a typical echo."""
GROSS_ERROR = cython.declare(c.Float, 0.25)
"""Metres. An echo from this far behind a wall has surely passed through it."""
ON_WALL = cython.declare(c.Int, Outcome.ON_WALL.value)
ON_FURNITURE = cython.declare(c.Int, Outcome.ON_FURNITURE.value)
SHORT = cython.declare(c.Int, Outcome.SHORT.value)
"""The outcomes after this one are those of passing each kind of cell, in the order of the kinds."""


@cython.final
@cython.cclass
class ScanFit:
    """How the echoes at the ends of `rays` lie on the `walls`, by the last guess of the UNKNOWNS.

    The rays lead from the sensor at `mount`, in the body's frame. `noise` is a range's deviation in
    metres and as a share, a bearing's, and the `roughness` of `_inform`. `surfaces` says whether
    the map's edge echoes, and whether its furniture does.
    """

    def __init__(
        self,
        walls: maps.WallMatcher,
        rays: c.Points,
        mount: c.Anything,
        noise: c.Anything,
        surfaces: c.Anything,
    ) -> None:
        self.walls, self.rays = walls, rays
        self.mount_x, self.mount_y = mount
        self.metres, self.share, self.bearing, self.roughness = noise
        self.has_rim, self.has_furniture = surfaces
        # The log-likelihood's curvature and slope.
        self.information = np.empty((UNKNOWNS, UNKNOWNS))
        self.information_vector = np.empty(UNKNOWNS)
        # Each echo's probability of being from something on the map, and from its furniture.
        self.hits, self.furniture_hits = np.empty(rays.shape[0]), np.empty(rays.shape[0])
        self.hit_count = self.furniture_count = 0.0
        self.offsets = np.empty((rays.shape[0], 2))  # from each echo to its wall
        self.slopes, self.faces = np.empty((2, UNKNOWNS)), np.empty(9)

    def weigh(self, guess: c.Floats, blur: c.Points) -> None:
        """Lay the echoes on the walls by a `guess` that has the covariance `blur`."""
        self._weigh(guess, blur, 1)

    def climb(
        self,
        prior: c.Floats,
        spread: c.Points,
        shift: c.Floats,
        blur: c.Points,
        leverage: c.Floats,
        rounds: c.Int,
    ) -> None:
        """Move `shift` to lead from a `prior` that has the covariance `spread` to the likeliest.

        Echoes are paired with walls within the covariance `blur`, which narrows with each round.
        `leverage` has the squared cells by which a unit of each unknown moves a typical echo. The
        `information_vector` is left as the slope at the prior.
        """
        information: c.Points = self.information
        vector: c.Floats = self.information_vector
        guess: c.Floats = np.empty(UNKNOWNS)
        system: c.Points = np.empty((UNKNOWNS, UNKNOWNS + 1))
        count: c.Int = self.rays.shape[0]
        i: c.Int
        j: c.Int
        k: c.Int
        while rounds:
            rounds -= 1
            blurred: c.Float = 0
            for i in range(UNKNOWNS):
                guess[i] = prior[i] + shift[i]
                blurred += blur[i, i] * leverage[i]
            is_rough: c.Bool = rounds > 0 and blurred > 1
            stride: c.Int = max(count // FEW_ECHOES, 1) if is_rough else 1
            self._weigh(guess, blur, stride)
            weight: c.Float = c.fmin(INDEPENDENT_ECHOES / ((count - 1) // stride + 1), 1)
            for i in range(UNKNOWNS):
                vector[i] *= weight
                for j in range(UNKNOWNS):
                    information[i, j] *= weight
                    vector[i] += information[i, j] * shift[j]
                    blur[i, j] /= 6
            # The new shift solves (I + spread information) shift = spread vector.
            for i in range(UNKNOWNS):
                for j in range(UNKNOWNS + 1):
                    system[i, j] = i == j
                    for k in range(UNKNOWNS):
                        entry: c.Float = information[k, j] if j < UNKNOWNS else vector[k]
                        system[i, j] += spread[i, k] * entry
            kalman.solve(system)
            moved: c.Float = 0
            for i in range(UNKNOWNS):
                step: c.Float = system[i, UNKNOWNS] - shift[i]
                shift[i], moved = system[i, UNKNOWNS], moved + step * step * leverage[i]
            if not is_rough and moved + blurred / 4 < SETTLED:
                return

    def sort_echoes(
        self, ranges: c.Floats, shares: c.Floats, passed: c.Bytes, by: c.Floats, outcomes: c.Points
    ) -> None:
        """Split each echo's share among its row of `outcomes`, which start at zero.

        `passed` and `by` are what `WallMatcher.trace` says of the rays.
        """
        hits: c.Floats = self.hits
        furniture_hits: c.Floats = self.furniture_hits
        beam: c.Int
        for beam in range(ranges.shape[0]):
            slack: c.Float = 1 / self.walls.scale + 2 * (self.metres + self.share * ranges[beam])
            through: c.Float = c.fmin(c.fmax((by[beam] - slack) / GROSS_ERROR, 0), 1)
            missed: c.Float = (1 - hits[beam]) * shares[beam]
            kind: c.Int = passed[beam]
            outcomes[beam, ON_WALL] = (hits[beam] - furniture_hits[beam]) * shares[beam]
            outcomes[beam, ON_FURNITURE] = furniture_hits[beam] * shares[beam]
            outcomes[beam, SHORT] = missed * (1 - through)
            outcomes[beam, SHORT + kind] += missed * through

    def warp(self) -> float:
        """The variance, in m², with which whole stretches of wall are off their mapped places.

        Neighbouring echoes share a wall's offset but not their noise. A cell's size is no warp.
        """
        hits: c.Floats = self.hits
        shared: c.Float = 0
        pairs: c.Float = 1
        beam: c.Int
        axis: c.Int
        for beam in range(1, hits.shape[0]):
            both: c.Float = hits[beam - 1] * hits[beam]
            pairs += both
            for axis in range(2):
                shared += both * self.offsets[beam - 1, axis] * self.offsets[beam, axis]
        return c.fmax(shared / pairs - 1.0 / 12, 0) / (self.walls.scale * self.walls.scale)

    @cython.cfunc
    @cython.exceptval(-1)
    def _weigh(self, guess: c.Floats, blur: c.Points, stride: c.Int) -> c.Int:
        """Do so with one echo in each `stride`.

        An echo may come from any nearby cell's face that is turned to the sensor. Where those
        faces lie in a line it says only how far off the line is; at a post or a corner, more.
        """
        walls: maps.WallMatcher = self.walls
        information: c.Points = self.information
        gradient: c.Floats = self.information_vector
        hits: c.Floats = self.hits
        furniture_hits: c.Floats = self.furniture_hits
        slopes: c.Points = self.slopes
        faces: c.Floats = self.faces
        information[:, :] = 0
        gradient[:] = 0
        self.hit_count = self.furniture_count = 0
        slopes[0, 0] = slopes[1, 1] = walls.along_x * walls.scale
        slopes[0, 1], slopes[1, 0] = walls.along_y * walls.scale, -walls.along_y * walls.scale
        cos: c.Float = c.cos(guess[2]) * slopes[0, 0] + c.sin(guess[2]) * slopes[0, 1]
        sin: c.Float = c.cos(guess[2]) * slopes[1, 0] + c.sin(guess[2]) * slopes[1, 1]
        body_x: c.Float = walls.across(guess[0], guess[1])
        body_y: c.Float = walls.up(guess[0], guess[1])
        beam: c.Int = 0
        i: c.Int
        j: c.Int
        with cython.nogil:
            while beam < hits.shape[0]:
                ray_x: c.Float = cos * self.rays[beam, 0] - sin * self.rays[beam, 1]
                ray_y: c.Float = sin * self.rays[beam, 0] + cos * self.rays[beam, 1]
                length: c.Float = c.sqrt(ray_x * ray_x + ray_y * ray_y)
                dx: c.Float = ray_x / length
                dy: c.Float = ray_y / length
                x: c.Float = cos * self.mount_x - sin * self.mount_y + ray_x * (1 + guess[4])
                y: c.Float = sin * self.mount_x + cos * self.mount_y + ray_y * (1 + guess[4])
                slopes[0, 2], slopes[1, 2] = -y, x
                slopes[0, 3], slopes[1, 3] = -dx, -dy
                slopes[0, 4], slopes[1, 4] = ray_x, ray_y

                # The echo's covariance.
                along: c.Float = self.metres * walls.scale + self.share * length
                aside: c.Float = self.bearing * length
                along, aside = along * along + GRAIN * GRAIN, aside * aside + GRAIN * GRAIN
                xx: c.Float = along * dx * dx + aside * dy * dy
                xy: c.Float = (along - aside) * dx * dy
                yy: c.Float = along * dy * dy + aside * dx * dx
                for i in range(UNKNOWNS):
                    u: c.Float = 0
                    v: c.Float = 0
                    for j in range(UNKNOWNS):
                        u, v = u + blur[i, j] * slopes[0, j], v + blur[i, j] * slopes[1, j]
                    xx, xy, yy = xx + slopes[0, i] * u, xy + slopes[0, i] * v, yy + slopes[1, i] * v

                walls.gather(
                    body_x + x,
                    body_y + y,
                    dx,
                    dy,
                    xx,
                    xy,
                    yy,
                    guess[3],
                    self.has_rim,
                    self.has_furniture,
                    faces,
                )
                breadth: c.Float = xx * dy * dy - 2 * xy * dx * dy + yy * dx * dx
                nearness: c.Float = faces[0] / c.sqrt(6.2832 * breadth)
                hit: c.Float = nearness / (nearness + STRAY)
                total: c.Float = faces[0] + 1e-300
                hits[beam], furniture_hits[beam] = hit, hit * (1 - faces[8] / total)
                self.hit_count += hit
                self.furniture_count += furniture_hits[beam]
                u, v = faces[1] / total, faces[2] / total
                self.offsets[beam, 0], self.offsets[beam, 1] = u, v
                if nearness > 0:
                    # Slopes that held the echo's own noise would make every range seem too long.
                    slopes[0, 2], slopes[1, 2] = -y - v, x + u
                    slopes[0, 4], slopes[1, 4] = ray_x + u, ray_y + v
                    slopes[0, 3], slopes[1, 3] = faces[6] / total, faces[7] / total
                    _inform(faces, xx, xy, yy, slopes, hit, self.roughness, information, gradient)
                beam += stride
        return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _inform(
    faces: c.Floats,
    xx: c.Float,
    xy: c.Float,
    yy: c.Float,
    slopes: c.Points,
    weight: c.Float,
    roughness: c.Float,
    information: c.Points,
    gradient: c.Floats,
) -> c.Void:
    """Add one echo, given the sums of `WallMatcher.gather`, and its covariance.

    Where that covariance is a unit circle, a direction in which the faces have the variance s
    gives the information 1 - s. Less than `roughness` is left out.
    """
    # (a, 0; b, d) makes the covariance a unit circle.
    a: c.Float = 1 / c.sqrt(xx)
    d: c.Float = 1 / c.sqrt(yy - xy * xy / xx)
    b: c.Float = -d * xy / xx
    u: c.Float = faces[1] / faces[0]
    v: c.Float = faces[2] / faces[0]
    uu: c.Float = faces[3] / faces[0] - u * u
    uv: c.Float = faces[4] / faces[0] - u * v
    vv: c.Float = faces[5] / faces[0] - v * v
    uu, uv, vv = a * a * uu, a * (b * uu + d * uv), b * b * uu + 2 * b * d * uv + d * d * vv
    half_gap: c.Float = c.sqrt((uu - vv) * (uu - vv) / 4 + uv * uv)
    way_x: c.Float = (uu - vv) / 2 + half_gap + 1e-12 if uu >= vv else uv
    way_y: c.Float = uv if uu >= vv else (vv - uu) / 2 + half_gap
    length: c.Float = c.sqrt(way_x * way_x + way_y * way_y)
    way_x, way_y = way_x / length, way_y / length
    i: c.Int
    j: c.Int
    for _ in range(2):
        sharpness: c.Float = 1 - (uu + vv) / 2 - half_gap
        if sharpness > roughness:
            px: c.Float = way_x * a + way_y * b
            py: c.Float = way_y * d
            for i in range(UNKNOWNS):
                slope: c.Float = weight * (px * slopes[0, i] + py * slopes[1, i])
                gradient[i] += slope * (px * u + py * v)
                for j in range(UNKNOWNS):
                    information[i, j] += sharpness * slope * (px * slopes[0, j] + py * slopes[1, j])
        way_x, way_y, half_gap = -way_y, way_x, -half_gap
