// The direction along which two convex pieces are farthest apart, or overlap least.
//
// Every search here keeps the best direction that it has seen, and any direction gives a plane that keeps the two
// apart. So a search that is cut short errs towards contact, and none can fail.
//!include narrow/faces
//!include narrow/nearest

// These two are shares of the size. Cores that are this far apart have a sure direction in single precision...
const LIFT = 1e-3;
// ...and no other way out is sought for an overlap up to this, which the solver tolerates.
const HARMLESS = 4e-4;

// The best axis of the two cores, with the second moved by `shift`. Its witness is where the second is before that
// move. The search ends early if the cores overlap, or are over `limit` apart.
fn between_cores(a: Piece, b: Piece, shift: vec3f, guess: vec3f, limit: f32, noise: f32) -> Axis {
    // Flat pieces need about five steps, and curved ones fifteen.
    const MAX_STEPS = 40u;
    var best = Axis(guess, -HUGE, b.origin);
    var simplex: Simplex;
    var normal = guess;
    var distance = HUGE;
    for (var turn = 0u; turn < MAX_STEPS; turn++) {
        let on_second = core_support(b, -normal);
        let difference = on_second + shift - core_support(a, normal);
        if dot(normal, difference) > best.gap {
            best.normal = normal;
            best.gap = dot(normal, difference);
        }
        if best.gap > limit || distance - best.gap <= noise {
            break;
        }
        simplex = grown(simplex, Corner(difference, on_second));
        let nearer = length(simplex.nearest.point);
        // Rounding can make a step gain nothing, and yet turn the direction to a better one.
        if !(nearer > noise && nearer <= distance + noise) {
            break;
        }
        let next = simplex.nearest.point / nearer;
        best.witness = simplex.nearest.witness;
        if turn > 0u && all(next == normal) {
            break;
        }
        normal = next;
        distance = nearer;
    }
    return best;
}

// A point well within a piece, and near another if the piece is long or flat.
fn middle_towards(piece: Piece, point: vec3f) -> vec3f {
    let axes = axes_of(piece);
    let half = half_of(piece);
    let room = select(vec3f(0.0), half - min(min(half.x, half.y), half.z), piece.kind != HULL && piece.kind != ELLIPSOID);
    return piece.origin + axes * clamp((point - piece.origin) * axes, -room, room);
}

// Improves on an axis of the cores, with no polytope to expand.
//
// If they overlap much, the second is drawn ever farther out along the line between the two. The direction in which it
// first comes clear is near a way out. It is then lifted just clear along the best direction so far. The direction
// between the two is then no worse, and serves for the next lift.
fn search_axis(a: Piece, b: Piece, start: Axis, size: f32, limit: f32, noise: f32) -> Axis {
    const MAX_RUNS = 24u;
    // The first draw, as a share of the size, and what each is multiplied by.
    const DRAWS = vec2f(0.01, 3.0);
    let lift = LIFT * size + 30.0 * noise;
    let line = direction_or(middle_towards(b, a.origin) - middle_towards(a, b.origin), start.normal);
    var best = start;
    var is_drawing = start.gap < -HARMLESS * size;
    var drawn = 0.0;
    for (var run = 0u; run < MAX_RUNS; run++) {
        let shift = select(best.normal * max(lift - best.gap, 0.0), line * drawn, is_drawing);
        let is_shifted = any(shift != vec3f(0.0));
        let found = between_cores(a, b, shift, best.normal, select(limit, HUGE, is_shifted), noise);
        let gap = found.gap - dot(shift, found.normal);
        let gain = gap - best.gap;
        if gain > 0.0 {
            best.normal = found.normal;
            best.gap = gap;
        }
        let is_clear = found.gap > 0.1 * lift;
        if is_clear || !is_drawing {
            best.witness = found.witness;
        }
        // The two witnesses end this far from facing each other.
        let astray = length(cross(shift, found.normal));
        if select(gain <= noise || astray <= 10.0 * noise, is_clear && !is_shifted, is_drawing) {
            break;
        }
        is_drawing = is_drawing && !is_clear && best.gap < -HARMLESS * size;
        drawn = max(DRAWS.y * drawn, DRAWS.x * size);
    }
    return best;
}

// A curved piece on a flat face is found only nearly square to it, and would start to roll. So a face's own normal is
// preferred if it loses no more than `allowance`.
fn snapped(a: Piece, b: Piece, found: Axis, allowance: f32) -> Axis {
    const NEARLY_SQUARE = 5e-3;
    var axis = found;
    for (var side = 0u; side < 2u; side++) {
        let normal = face_towards(piece_of_side(a, b, side), found.normal * sign_of_side(side)) * sign_of_side(side);
        if distance(normal, found.normal) < NEARLY_SQUARE {
            let gap = separation(a, b, normal);
            if gap >= found.gap - allowance {
                axis = Axis(normal, gap, found.witness);
                break;
            }
        }
    }
    return axis;
}

// The best axis. If its gap is over `limit` the search may end early, with a lesser gap that is too. A point that is in
// a face up to `tip` deep leaves by that face, even next to its edge. `guess` may be zero.
fn find_axis(a: Piece, b: Piece, guess: vec3f, size: f32, tip: f32, limit: f32) -> Axis {
    if (a.kind == BALL || b.kind == BALL) && a.kind != HULL && b.kind != HULL {
        let side = u32(b.kind == BALL);
        let ball = piece_of_side(a, b, side);
        let away = away_from_formula(piece_of_side(b, a, side), ball.origin);
        let axis = Axis(away.normal, away.distance - ball.size.w, ball.origin - away.normal * ball.size.w);
        if side == 1u {
            return axis;
        }
        return flipped(axis);
    }
    let noise = noise_of(a, b);
    let slack = EQUAL_GAPS * size + 2.0 * noise;
    let face = face_contact(a, b, max(tip, slack), limit, slack);
    if face.is_best {
        return face.axis;
    }
    let rounding = rounding_of(a) + rounding_of(b);
    let normal = direction_or(guess, direction_or(b.origin - a.origin, face.axis.normal));
    let witness = core_support(b, -normal);
    var start = Axis(normal, dot(normal, witness - core_support(a, normal)), witness);
    if face.axis.gap + rounding > start.gap {
        start = Axis(face.axis.normal, face.axis.gap + rounding, face.axis.witness + face.axis.normal * rounding_of(b));
    }
    let cores = search_axis(a, b, start, size, limit + rounding, noise);
    let found = Axis(cores.normal, cores.gap - rounding, cores.witness - cores.normal * rounding_of(b));
    if found.gap > limit {
        return found;
    }
    return snapped(a, b, found, slack);
}
