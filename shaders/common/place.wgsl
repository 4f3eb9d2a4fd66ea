// Positions, in 64-bit fixed point. Sums and differences of them are exact, so a bed behaves alike anywhere.
//
// All shaders work in the device's units: lengths are in about the smallest radius, and times in steps.

// Fixed point has this many counts to a unit of length.
const COUNTS: f32 = 67108864.0;
// What one of `high` stands for, in units of length.
const CELL: f32 = 64.0;

// A point: a cell, and the counts from its lower corner.
struct Point {
    high: vec3i,
    low: vec3u,
}

// A body's centre of mass, and the radius about it that holds the body. That is zero once it has been removed.
struct Place {
    high: vec3i,
    radius: f32,
    low: vec3u,
    group: u32,
}

// Along an axis that repeats, positions lie from zero to the period. Along any other the period is zero.
struct Space {
    period_high: vec3i,
    period_low: vec3u,
    period: vec3f,
}

var<uniform> space: Space;

fn point_of(place: Place) -> Point {
    return Point(place.high, place.low);
}

fn point_sum(a: Point, b: Point) -> Point {
    let low = a.low + b.low;
    return Point(a.high + b.high + vec3i(low < a.low), low);
}

// From `a` to `b`.
fn point_difference(a: Point, b: Point) -> Point {
    return Point(b.high - a.high - vec3i(b.low < a.low), b.low - a.low);
}

fn vector_of(point: Point) -> vec3f {
    // With the low part signed, a short vector has no high part, and loses no digits.
    let low = bitcast<vec3i>(point.low);
    return vec3f(point.high + vec3i(low < vec3i(0))) * CELL + vec3f(low) * (1.0 / COUNTS);
}

fn point_from(vector: vec3f) -> Point {
    let cells = trunc(vector * (2.0 / CELL));
    let half_cells = vec3i(cells);
    let rest = vec3i(round((vector - cells * (0.5 * CELL)) * COUNTS));
    let whole = Point(half_cells >> vec3u(1u), bitcast<vec3u>(half_cells) << vec3u(31u));
    return point_sum(whole, Point(rest >> vec3u(31u), bitcast<vec3u>(rest)));
}

// A point moved by one period along the chosen axes, up or down.
fn shifted(point: Point, up: vec3<bool>, down: vec3<bool>) -> Point {
    let added = Point(select(vec3i(0), space.period_high, up), select(vec3u(0u), space.period_low, up));
    let taken = Point(select(vec3i(0), space.period_high, down), select(vec3u(0u), space.period_low, down));
    return point_difference(taken, point_sum(point, added));
}

// The shortest way from one body's centre to another's.
fn offset(a: Place, b: Place) -> vec3f {
    let difference = point_difference(point_of(a), point_of(b));
    let direct = vector_of(difference);
    if all(space.period == vec3f(0.0)) {
        return direct;
    }
    return vector_of(shifted(difference, (direct < -0.5 * space.period), (direct > 0.5 * space.period)));
}
