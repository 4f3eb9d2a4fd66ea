//! Sums by key, without atomics.

use super::{Summing, tiles};
use crate::device::{Buffer, Commands, buffers};

/// The threads that take a tile, as in the shader.
const ADDERS: u32 = 128;

buffers! {
    /// What one pass leaves to the next.
    struct Carried { carried_keys, carried_firsts, carried_seconds }
}

/// Takes one dispatch for up to 1,024 values, two for up to 1,024², and so on, however long the segments are.
#[derive(Debug, Default)]
pub(crate) struct SegmentedSum {
    /// Four levels cover any count.
    levels: [Carried; 4],
}

impl SegmentedSum {
    /// For each of the sorted `keys`, sets `totals[key]` to the sums of its values in the two planes of
    /// `vec4f`. The totals of keys that do not occur are left as they are.
    pub(crate) fn by_key(
        &mut self,
        commands: &mut Commands,
        keys: &Buffer,
        values: [&Buffer; 2],
        count: u32,
        totals: &Buffer,
    ) {
        if count == 0 {
            return;
        }
        let (mut keys, mut values, mut count) = (keys, values, count);
        for (level, carried) in self.levels.iter_mut().enumerate() {
            let summing = Summing { count, tiles: tiles(count), adds: u32::from(level > 0) };
            commands.reserve::<u32>(&mut carried.carried_keys, summing.tiles as usize);
            commands.reserve::<[f32; 4]>(&mut carried.carried_firsts, summing.tiles as usize);
            commands.reserve::<[f32; 4]>(&mut carried.carried_seconds, summing.tiles as usize);
            commands.run(
                ("primitives/segmented_sum", "sum_segments"),
                summing.tiles * ADDERS,
                &summing,
                &[
                    &("keys", keys),
                    &("firsts", values[0]),
                    &("seconds", values[1]),
                    &("totals", totals),
                    carried,
                ],
            );
            if summing.tiles == 1 {
                break;
            }
            keys = &carried.carried_keys;
            (values, count) = ([&carried.carried_firsts, &carried.carried_seconds], summing.tiles);
        }
    }
}
