//! A stable radix sort.

use super::{Digit, Scan, tiles};
use crate::device::{Bindings, Buffer, Commands};

const FILE: &str = "primitives/sort";
/// As in the shader: the bits that one pass sorts by, and the threads that take a tile.
const DIGIT_BITS: u32 = 6;
const SORTERS: u32 = 128;

/// Each pass counts the digits in each tile, scans the counts, and moves each tile's keys to their places.
#[derive(Debug)]
pub(crate) struct Sort {
    histogram: Buffer,
    scan: Scan,
}

impl Default for Sort {
    fn default() -> Self {
        Self { histogram: Buffer::new("histogram"), scan: Scan::default() }
    }
}

impl Sort {
    /// Sorts `count` keys and their values by the keys' lowest `bits`; equal ones keep their order. Higher
    /// bits are carried along. The buffers may exchange their memory with the spares, which are made large
    /// enough.
    pub(crate) fn by_key(
        &mut self,
        commands: &mut Commands,
        [keys, values]: [&mut Buffer; 2],
        [spare_keys, spare_values]: [&mut Buffer; 2],
        count: u32,
        bits: u32,
    ) {
        if count < 2 {
            return;
        }
        commands.reserve::<u32>(spare_keys, count as usize);
        commands.reserve::<u32>(spare_values, count as usize);
        for shift in (0..bits.min(u32::BITS)).step_by(DIGIT_BITS as usize) {
            let mask = (1 << DIGIT_BITS.min(bits - shift)) - 1;
            let outputs: &[&dyn Bindings] =
                &[&("values", &*values), &("sorted_keys", &*spare_keys), &("sorted_values", &*spare_values)];
            self.pass(
                commands,
                "move_pairs",
                Digit { count, tiles: tiles(count), shift, mask },
                keys,
                outputs,
            );
            keys.swap(spare_keys);
            values.swap(spare_values);
        }
    }

    /// How often [`Sort::by_key`] exchanges the memories, for two keys or more of so many bits.
    pub(crate) fn passes(bits: u32) -> u32 {
        bits.div_ceil(DIGIT_BITS)
    }

    /// For keys below 64: writes their indices to `order`, sorted by key and then by index, and to `starts`
    /// the first place of each key, and `count` after those.
    pub(crate) fn partition(
        &mut self,
        commands: &mut Commands,
        keys: &Buffer,
        count: u32,
        order: &Buffer,
        starts: &Buffer,
    ) {
        let digit = Digit { count, tiles: tiles(count), shift: 0, mask: (1 << DIGIT_BITS) - 1 };
        self.pass(commands, "order_indices", digit, keys, &[&("sorted_values", order), &("starts", starts)]);
    }

    fn pass(
        &mut self,
        commands: &mut Commands,
        entry: &'static str,
        digit: Digit,
        keys: &Buffer,
        others: &[&dyn Bindings],
    ) {
        let counters = digit.tiles << DIGIT_BITS;
        commands.reserve::<u32>(&mut self.histogram, counters as usize + 1);
        let bindings: &[&dyn Bindings] = &[&("keys", keys), &self.histogram, &others];
        if digit.tiles > 1 {
            commands.run((FILE, "count_digits"), digit.tiles * SORTERS, &digit, bindings);
            self.scan.exclusive(commands, &self.histogram, counters);
        }
        commands.run((FILE, entry), digit.tiles * SORTERS, &digit, bindings);
    }
}
