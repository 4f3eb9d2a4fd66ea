// Where two convex pieces touch across a plane: the corners of the overlap of their outlines, seen along its normal.
//!include narrow/candidate
//!include narrow/overlap

// Edges that are steeper than this belong to another side of the piece.
const GREATEST_TILT = 0.5;

// The spots for one plane.
struct Spots {
    aim: Aim,
    meeting: Meeting,
    // Lengths under this count as none.
    slack: f32,
    // Those that could close within the step.
    drafts: List,
    // The least gap of all of them, and of all that has no draft.
    nearest: f32,
    free: f32,
    // Whether a flat face took part. If none did, the pieces may touch at a point that is not among the spots.
    has_face: bool,
}

var<private> spots: Spots;

// Offers a point of the second piece, where that is after the aim's shift, and its gap then.
fn add_spot(shifted: vec3f, shifted_gap: f32) {
    let aim = spots.aim;
    let gap = shifted_gap - dot(aim.normal, aim.shift);
    let clearance = max(gap, aim.clearance);
    let first_lever = shifted - aim.normal * (clearance + dot(aim.normal, aim.shift)) - spots.meeting.first.origin;
    let point = shifted - aim.shift;
    spots.nearest = min(spots.nearest, gap);
    if clearance <= reach_at(spots.meeting, aim.normal, first_lever, point) {
        let present = select(clearance, max(clearance, aim.gap), clearance > 0.0);
        var drafts = spots.drafts;
        add_draft(&drafts, Touch(aim.normal, present, first_lever, clearance, point, NONE, vec3f(0.0), 0u));
        spots.drafts = drafts;
    } else {
        spots.free = min(spots.free, clearance);
    }
}

fn holds_nearest() -> bool {
    return spots.nearest <= spots.aim.clearance + 2.0 * spots.slack;
}

// Looks at one outline through the other, which is a face. Of the window, only the corners that are well within the
// other count, as that one's edges have given the rest. A hull also shows its spurs: the edges that leave its outline
// so gently that a turn by `tilt` could level them.
fn look_through(own: Outline, other: Outline, side: u32, is_window: bool, tilt: f32) {
    let normal = spots.aim.normal;
    let outward = normal * sign_of_side(side);
    let anchor = corner_of(other, 0u);
    // A hull's corners that are farther back than a turn by `tilt` brings them have no spurs.
    let least_height = own.level - tilt * length(own.axes[2]);
    for (var corner = 0u; corner < own.count; corner++) {
        let start = corner_of(own, corner);
        var half_edge = 0u;
        var end_half_edge = 0u;
        if own.kind == OF_HULL && dot(outward, start) >= least_height - spots.slack {
            let row = hull_edges[half_edge_of_corner(own, corner)].vertex;
            half_edge = hull_rows[row].first_half_edge;
            end_half_edge = hull_rows[row].end_half_edge;
        }
        // The corner's own edge comes first, and its spurs after that.
        var is_spur = false;
        var end = select(corner_of(own, (corner + 1u) % own.count), start, is_window);
        var is_wanted = own.count != 2u || corner == 0u;
        loop {
            if is_wanted && is_face(other) {
                let shares = seen_through(other, start, end, normal, select(spots.slack, -spots.slack, is_window && !is_spur));
                // An edge's end is the next one's start, unless it is the last.
                let has_end = shares.x < shares.y && any(start != end) && (shares.y < 1.0 || is_spur || own.count == 2u);
                let has_start = shares.x <= shares.y && (shares.x > 0.0 || !is_spur);
                for (var which = u32(!has_start); which <= u32(has_end); which++) {
                    let point = mix(start, end, select(shares.x, shares.y, which == 1u));
                    let above = height_over(other, anchor, point, normal);
                    add_spot(select(point, point - normal * above, side == 0u), select(above, -above, side == 0u));
                }
            }
            if half_edge >= end_half_edge {
                break;
            }
            let edge = hull_edges[half_edge];
            half_edge++;
            is_spur = true;
            end = own.origin + own.axes * edge.position;
            let is_leaving = select(all(edge.faces != vec2u(own.face)), distance(end, corner_of(own, 1u - corner)) > spots.slack, own.face == NONE);
            let slope = -dot(normalize(end - start), outward);
            is_wanted = is_leaving && slope <= tilt;
            if is_leaving && !is_wanted {
                spots.free = min(spots.free, spots.aim.clearance + spots.meeting.size * slope);
            }
        }
    }
}

// A disk is the window, as it is exactly round only as that. Otherwise the squarer face is.
fn window_rank(outline: Outline, normal: vec3f, size: f32) -> f32 {
    let of_face = select(abs(dot(outline.normal, normal)), 2.0 + length(outline.axes[0]) / size, outline.kind == DISK);
    return select(0.0, of_face, is_face(outline));
}

fn ridge_of(piece: Piece, outline: Outline) -> Ridge {
    return Ridge(corner_of(outline, 0u), corner_of(outline, 1u), select(vec2f(rounding_of(piece)), piece.size.xy, piece.kind == FRUSTUM));
}

fn is_smooth(piece: Piece) -> bool {
    return piece.kind == BALL || piece.kind == ELLIPSOID;
}

// Fills `spots` for a plane. Its witness is added if no other spot is as near.
fn find_spots(a: Piece, unmoved: Piece, aim: Aim, meeting: Meeting) {
    var b = unmoved;
    b.origin += aim.shift;
    spots = Spots(aim, meeting, EQUAL_GAPS * meeting.size + 2.0 * noise_of(a, b), EMPTY, HUGE, HUGE, false);
    let normal = aim.normal;
    let shifted_gap = aim.clearance + dot(normal, aim.shift);
    let tilt = min((reach_along(meeting, normal) - aim.clearance) / meeting.size, GREATEST_TILT);
    let is_point = a.kind == BALL || b.kind == BALL || ((is_smooth(a) || is_smooth(b)) && tilt <= SHARP_TILT);
    var ends = mat2x4f(vec4f(HUGE), vec4f(HUGE));
    if !is_point || aim.has_witness == 0u {
        var first: Outline;
        var second: Outline;
        for (var side = 0u; side < 2u; side++) {
            first = second;
            second = outline_of(piece_of_side(a, b, side), normal * sign_of_side(side), tilt);
        }
        spots.has_face = is_face(first) || is_face(second);
        if first.count == 2u && second.count == 2u {
            ends = alongside(ridge_of(a, first), ridge_of(b, second), normal, spots.slack);
        }
        let window = u32(window_rank(second, normal, meeting.size) > window_rank(first, normal, meeting.size));
        for (var side = 0u; side < 2u; side++) {
            look_through(first, second, side, side == window && spots.has_face, tilt);
            let seen = first;
            first = second;
            second = seen;
        }
    }
    // A support point is exact, where a search's witness is only near.
    var witness = aim.witness + aim.shift;
    if is_smooth(b) {
        witness = round_support(b, -normal);
    } else if is_smooth(a) {
        witness = round_support(a, normal) + normal * shifted_gap;
    }
    for (var which = select(2u, 0u, ends[0].w < HUGE); which < 3u; which++) {
        let spot = select(select(ends[0], ends[1], which == 1u), vec4f(witness, shifted_gap), which == 2u);
        if which < 2u || (aim.has_witness != 0u && !holds_nearest()) {
            add_spot(spot.xyz, spot.w);
        }
    }
}
