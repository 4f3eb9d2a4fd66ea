// What each body's loads have done to it. `cpu/dents.rs` and `cpu/scaling.rs` of `conestep-multibody` give the reasons.
//!include step/stage

// It yielded in the last step, so its dent is yet to be measured.
const YIELDING: u32 = 1u;
const HAS_YIELDED: u32 = 2u;
// The last step in which anything yielded was the first in which it did.
const FRESH_YIELD: u32 = 4u;
const IS_CRUSHED: u32 = 8u;

struct Strain {
    // The force that mass scaling goes by, and the one that is being worked out.
    load: f32,
    next_load: f32,
    // The overlap that it has yielded to, which nothing tries to undo.
    dent: f32,
    flags: u32,
    // The bits of the greatest number that its contacts have offered. It is zero between uses.
    greatest: atomic<u32>,
}

// By slot.
var<storage, read_write> strains: array<Strain>;

fn offer(slot: u32, value: f32) {
    if value > 0.0 && bitcast<u32>(value) > atomicLoad(&strains[slot].greatest) {
        atomicMax(&strains[slot].greatest, bitcast<u32>(value));
    }
}

fn take_greatest(slot: u32) -> f32 {
    return bitcast<f32>(atomicExchange(&strains[slot].greatest, 0u));
}

// The diameter of the ball of equal volume.
fn own_size(slot: u32) -> f32 {
    return groups[places[slot].group].size * places[slot].radius;
}

// Or the size, if that is less.
fn thickness_of(slot: u32) -> f32 {
    return groups[places[slot].group].thinness * own_size(slot);
}

fn dent_of(slot: u32) -> f32 {
    return select(strains[slot].dent, HUGE, (strains[slot].flags & YIELDING) != 0u);
}

fn is_present(slot: u32) -> bool {
    return slot < stage.bodies && places[slot].radius > 0.0;
}
