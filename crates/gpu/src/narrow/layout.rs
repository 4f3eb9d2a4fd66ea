//! The Rust side of the structures in `shaders/narrow`, which says what their fields mean.

use crate::device::shared_struct;

shared_struct! {
    LAYOUTS;
    "narrow/touch" struct Touch {
        normal: [f32; 3], gap: f32, first_lever: [f32; 3], clearance: f32, second_lever: [f32; 3], surface: u32,
        wall_travel: [f32; 3], feature: u32,
    }
    "narrow/counters" struct NarrowCounters { touches: u32, matters: u32, crowded: u32 }
    "narrow/search" struct Settings {
        bodies: u32, items: u32, walls: u32, capacity: u32, least_margin: f32, tolerated_share: f32, extending: u32,
        walls_move: u32, side: u32, two: u32,
    }
    "narrow/piece" struct Piece {
        origin: [f32; 3], kind: u32, x_axis: [f32; 3], feature: u32, y_axis: [f32; 3], hull: u32, size: [f32; 4],
    }
    "narrow/piece" struct HullRow { normal: [f32; 3], level: f32, first_half_edge: u32, end_half_edge: u32, end_face: u32, _a: u32 }
    "narrow/piece" struct HullEdge { position: [f32; 3], vertex: u32, faces: [u32; 2], _a: [u32; 2] }
    "narrow/tree" struct TreeNode { middle: [f32; 3], next: u32, half: [f32; 3], pieces: u32 }
    "narrow/wall" struct Wall {
        high: [i32; 3], root: u32, low: [u32; 3], surface: u32, middle: [f32; 3], group: u32, half: [f32; 3], radius: f32,
        x_axis: [f32; 3], _a: u32, y_axis: [f32; 3], _b: u32, anchor: [f32; 3], _c: u32, travel: [f32; 3], _d: u32,
        sweeping_turn: [f32; 3], _e: u32, idle_turn: [f32; 3], _f: u32, sweep: [f32; 4],
    }
    "narrow/meeting" struct StoredTemplate {
        core: [f32; 3], depth: f32, root: u32, first_piece: u32, end_piece: u32, flags: u32, size: f32, _a: [u32; 3],
    }

    // Only shaders read the rest. The host needs their sizes.
    "narrow/search" struct Draft { touch: Touch, next: u32, is_marked: u32, _a: [u32; 2] }
    "narrow/search" struct List { head: u32, tail: u32, count: u32 }
    "narrow/features" struct Feature {
        piece: Piece, travel: [f32; 3], bend: f32, lever: [f32; 3], wall: u32, normal: [f32; 3], distance: f32, rank: f32,
        flatness: f32, movers: u32, next: u32,
    }
    "narrow/candidate" struct Aim {
        normal: [f32; 3], clearance: f32, shift: [f32; 3], gap: f32, witness: [f32; 3], has_witness: u32,
    }
    "narrow/candidate" struct Candidate {
        a: Piece, b: Piece, own: Aim, other: Aim, origin: [f32; 3], free: f32, ids: [u32; 2], item: u32, flags: u32,
        wall: u32, ring: u32, movers: u32, head: u32, next: u32, next_peer: u32, drafts: List, _a: [u32; 3],
    }
    "narrow/candidate" struct Look { free: f32, axis: u32 }
}
