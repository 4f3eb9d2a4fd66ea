//! Covers a surface with spheres: it is cut into crumbs, and Lloyd's method shares them out evenly.

use conestep_math::DVec3;
use conestep_math::glam::DVec4;

use super::super::mesh::area;
use super::Ball;

const ROUNDS: usize = 12;

/// Each crumb lies wholly in one of the balls.
pub(super) fn cover(triangles: Vec<[DVec3; 3]>, count: usize) -> Vec<Ball> {
    let crumbs = crumbs(triangles, 2000 + 40 * count);
    let middles: Vec<DVec3> = crumbs.iter().map(|&[a, b, c]| (a + b + c) / 3.0).collect();
    let mut centers = far_apart(&middles, count);
    let mut owners = Vec::new();
    for _ in 0..ROUNDS {
        let nearest = |point: &DVec3| least(centers.iter().map(|center| center.distance_squared(*point)));
        owners = middles.iter().map(nearest).collect();
        let mut sums = vec![DVec4::ZERO; centers.len()];
        for ((&owner, middle), &crumb) in owners.iter().zip(&middles).zip(&crumbs) {
            sums[owner] += middle.extend(1.0) * area(crumb);
        }
        for (center, sum) in centers.iter_mut().zip(sums).filter(|(_, sum)| sum.w > 0.0) {
            *center = sum.truncate() / sum.w;
        }
    }
    let mut balls: Vec<Ball> = centers.iter().map(|center| center.extend(0.0)).collect();
    for (&owner, crumb) in owners.iter().zip(&crumbs) {
        let distances = crumb.map(|corner| corner.distance(centers[owner]));
        balls[owner].w = distances.into_iter().fold(balls[owner].w, f64::max);
    }
    balls.retain(|ball| ball.w > 0.0);
    balls
}

/// The greatest distance of a surface from the nearest of some balls, m.
pub(super) fn farthest_from(balls: &[Ball], triangles: Vec<[DVec3; 3]>) -> f64 {
    let gap = |point: DVec3, ball: &Ball| point.distance(ball.truncate()) - ball.w;
    let (mut farthest, mut nearest) = (0.0, 0);
    for point in crumbs(triangles, 2000 + 40 * balls.len()).into_flattened() {
        // The ball that was nearest to the last point mostly shows at once that this one is no farther.
        if balls.get(nearest).is_some_and(|ball| gap(point, ball) > farthest) {
            nearest = least(balls.iter().map(|ball| gap(point, ball)));
            farthest = gap(point, &balls[nearest]).max(farthest);
        }
    }
    farthest
}

/// The index of the first of the least values.
fn least(values: impl Iterator<Item = f64>) -> usize {
    values.enumerate().fold((0, f64::INFINITY), |best, next| if next.1 < best.1 { next } else { best }).0
}

/// The triangles, halved until they are as short as about `count` equal ones would be.
fn crumbs(mut triangles: Vec<[DVec3; 3]>, count: usize) -> Vec<[DVec3; 3]> {
    let longest_first = |[a, b, c]: [DVec3; 3]| {
        let turns = [[a, b, c], [b, c, a], [c, a, b]];
        turns[least(turns.iter().map(|turn| -turn[0].distance_squared(turn[1])))]
    };
    // Needles break into more pieces than their area calls for, so their length counts too.
    let lengths: f64 =
        triangles.iter().map(|&corners| longest_first(corners)).map(|[a, b, _]| a.distance(b)).sum();
    let whole: f64 = triangles.iter().copied().map(area).sum();
    let limit = (4.0 * whole / count as f64).sqrt().max(lengths / (4 * count + triangles.len()) as f64);
    let mut crumbs = Vec::new();
    while let Some([a, b, c]) = triangles.pop().map(longest_first) {
        let middle = a.midpoint(b);
        if a.distance(b) > limit && middle != a && middle != b {
            triangles.extend([[a, middle, c], [middle, b, c]]);
        } else {
            crumbs.push([a, b, c]);
        }
    }
    crumbs
}

/// Each is the point farthest from those before it.
fn far_apart(points: &[DVec3], count: usize) -> Vec<DVec3> {
    let mut squares = vec![f64::MAX; points.len()];
    let next = |_| {
        let chosen = points[least(squares.iter().map(|square| -square))];
        for (square, point) in squares.iter_mut().zip(points) {
            *square = square.min(point.distance_squared(chosen));
        }
        chosen
    };
    (0..count.min(points.len())).map(next).collect()
}
