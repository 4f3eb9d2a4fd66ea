// What two outlines have in common, seen along a normal.
//!include narrow/outline

// The shares of a segment at which it enters and leaves a face that is grown by `slack`. If it misses the face, it
// leaves before it enters.
fn seen_through(window: Outline, start: vec3f, end: vec3f, normal: vec3f, slack: f32) -> vec2f {
    const MISSES = vec2f(1.0, 0.0);
    var shares = vec2f(0.0, 1.0);
    if window.kind == DISK {
        let area = dot(cross(window.axes[0], window.axes[1]), normal);
        let flatten = mat2x3f(cross(window.axes[1], normal), cross(normal, window.axes[0])) * (1.0 / area);
        let place = (start - window.origin) * flatten;
        let run = (end - start) * flatten;
        let radius = 1.0 + slack / length(window.axes[0]);
        let square = dot(run, run);
        if square < 1e-12 {
            return select(MISSES, shares, length(place) <= radius);
        }
        let middle = -dot(place, run) / square;
        let aside = length(place + middle * run);
        let half = sqrt(max((radius - aside) * (radius + aside), 0.0) / square);
        return select(MISSES, vec2f(max(middle - half, 0.0), min(middle + half, 1.0)), aside <= radius);
    }
    let upward = normal * side_of(dot(window.normal, normal));
    var last = corner_of(window, window.count - 1u);
    for (var corner = 0u; corner < window.count && shares.x <= shares.y; corner++) {
        let next = corner_of(window, corner);
        let inward = direction_or(cross(upward, next - last), vec3f(0.0));
        let depths = vec2f(dot(inward, start - last), dot(inward, end - last)) + slack;
        let crossing = depths.x / (depths.x - depths.y);
        if depths.x < 0.0 {
            shares.x = max(shares.x, select(2.0, crossing, depths.y >= 0.0));
        } else if depths.y < 0.0 {
            shares.y = min(shares.y, crossing);
        }
        last = next;
    }
    return shares;
}

// How far a point is above a face's plane, along a normal.
fn height_over(face: Outline, corner: vec3f, point: vec3f, normal: vec3f) -> f32 {
    return dot(face.normal, point - corner) / dot(face.normal, normal);
}

// A segment on the side of a piece, and the radius with which the piece curves away sideways at each end.
struct Ridge {
    start: vec3f,
    end: vec3f,
    radii: vec2f,
}

// The two ends of the stretch over which two ridges run together: each is a point of the second, and its gap. The gaps
// are HUGE if there is no such stretch.
fn alongside(first: Ridge, second: Ridge, normal: vec3f, slack: f32) -> mat2x4f {
    // They lie along each other where they are less than this share of their radii apart sideways.
    const ALONGSIDE = 0.4;
    let run = first.end - first.start;
    let line = run - normal * dot(normal, run);
    let sideways = direction_or(cross(normal, line), vec3f(0.0));
    // All of these go by the share of the way along the first, and have a value for each end of the stretch.
    let span = vec2f(dot(line, second.start - first.start), dot(line, second.end - first.start)) / max(dot(line, line), 1e-30);
    let ends = vec2f(max(min(span.x, span.y), 0.0), min(max(span.x, span.y), 1.0));
    let on_second = (ends - span.x) / (span.y - span.x);
    let points = mat2x3f(mix(second.start, second.end, on_second.x), mix(second.start, second.end, on_second.y));
    let apart = points - mat2x3f(first.start + run * ends.x, first.start + run * ends.y);
    let radii = mix(first.radii.xx, first.radii.yy, ends) + mix(second.radii.xx, second.radii.yy, on_second) + slack;
    let aside = sideways * apart;
    // From here on, shares are those of that stretch.
    let left = kept_of(aside - ALONGSIDE * radii);
    let right = kept_of(-aside - ALONGSIDE * radii);
    let kept = vec2f(max(left.x, right.x), min(left.y, right.y));
    if !(ends.x < ends.y && kept.x < kept.y) {
        return mat2x4f(vec4f(HUGE), vec4f(HUGE));
    }
    let heights = normal * apart;
    let off = mix(aside.xx, aside.yy, kept);
    let gaps = mix(heights.xx, heights.yy, kept) + 0.5 * off * off / mix(radii.xx, radii.yy, kept);
    return mat2x4f(vec4f(mix(points[0], points[1], kept.x), gaps.x), vec4f(mix(points[0], points[1], kept.y), gaps.y));
}

// The shares between which a straight line with these two ends is not above zero.
fn kept_of(ends: vec2f) -> vec2f {
    let crossing = select(ends.x / (ends.x - ends.y), 0.0, all(ends > vec2f(0.0)));
    return select(vec2f(0.0, 1.0), vec2f(crossing), ends > vec2f(0.0));
}
