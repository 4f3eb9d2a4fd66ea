//! The broad phase: which bodies are near each other.
//!
//! It counts the bins that each body touches, scans the counts, writes an entry for each, sorts the entries
//! by bin, finds where each bin starts, counts each entry's pairs, scans those counts, and writes the pairs.
//! `broad/bins` says how the bins suit bodies of any size, anywhere.

#[cfg(test)]
mod tests;

use crate::GpuError;
use crate::device::{Bindings, Buffer, Commands, shared_struct};
use crate::primitives::{Scan, Sort};

/// So many bodies, one workgroup's worth, are tested all against all.
const FEW: u32 = 64;
/// As in `broad/bins`.
const HASH_BITS: u32 = 26;

shared_struct! {
    LAYOUTS;
    "broad/bins" struct Binning { bodies: u32, entries: u32, bucket_mask: u32, writes: u32 }
    "broad/bins" struct Census { levels: [u32; 2], few_pairs: u32, pair_blocks: u32, crowded: u32 }
}

/// Finds pairs. It keeps about a byte for each body, and borrows the rest.
#[derive(Debug)]
pub(crate) struct BroadPhase {
    census: Buffer,
    scan: Scan,
    sort: Sort,
}

impl Default for BroadPhase {
    fn default() -> Self {
        Self { census: Buffer::new("census"), scan: Scan::default(), sort: Sort::default() }
    }
}

impl BroadPhase {
    /// Lists in `pairs` the slots of every two bodies whose gap is at most the sum of their reaches, once,
    /// and in the same order on every run. It gives their number, and has waited for that but not for the
    /// list.
    ///
    /// The `bindings` have `places`, `margins` and `space`. Each of `scratch` is overwritten, and grows to
    /// four bytes an entry, one of them to at most eight. A body has 2.6 to 5.4 entries on average, and 8 at
    /// most.
    ///
    /// # Errors
    /// If the device fails or is too small, or over 16,000 bodies crowd one spot with their reaches.
    pub(crate) fn find(
        &mut self,
        commands: &mut Commands,
        bindings: &[&dyn Bindings],
        bodies: u32,
        scratch: [&mut Buffer; 4],
        pairs: &mut Buffer,
    ) -> Result<u32, GpuError> {
        commands.stage("broad phase");
        let mut binning = Binning { bodies, ..Binning::default() };
        if bodies < 2 {
            return Ok(0);
        } else if bodies <= FEW {
            commands.reserve::<[u32; 2]>(pairs, (bodies * (bodies - 1) / 2) as usize);
            commands.run(
                ("broad/few", "pair_all"),
                FEW,
                &binning,
                &[&self.census, &("pairs", &*pairs), &bindings],
            );
            return Ok(commands.read::<Census>(&self.census, 0..1)?[0].few_pairs);
        }

        let [keys, tenants, starts, counts] = scratch;
        let census = self.list_entries(commands, bindings, &mut binning, [keys, tenants, counts])?;
        if binning.entries == 0 {
            return Ok(0);
        }
        // With a bucket for each entry, few bins share one even if every body is alone in its own.
        let bits = binning.entries.next_power_of_two().ilog2().min(HASH_BITS);
        binning.bucket_mask = (1 << bits) - 1;
        self.sort.by_key(commands, [keys, tenants], [starts, counts], binning.entries, bits);
        let mut sorted = [keys, tenants, starts, counts];
        // An odd number of passes leaves the memories exchanged. They go back to their owners, who sized
        // them.
        if Sort::passes(bits) % 2 == 1 {
            let [keys, tenants, starts, counts] = &mut sorted;
            keys.swap(starts);
            tenants.swap(counts);
            sorted.rotate_left(2);
        }
        let has_levels = census.levels.iter().map(|word| word.count_ones()).sum::<u32>() > 1;
        self.list_pairs(commands, bindings, binning, has_levels, sorted, pairs)
    }

    /// Writes each body's entries, and sets their number in `binning`.
    fn list_entries(
        &mut self,
        commands: &mut Commands,
        bindings: &[&dyn Bindings],
        binning: &mut Binning,
        [keys, tenants, counts]: [&mut Buffer; 3],
    ) -> Result<Census, GpuError> {
        let bodies = binning.bodies;
        commands.reserve::<u32>(counts, bodies as usize + 1);
        commands.clear::<Census>(&self.census, 0..1);
        let counting: &[&dyn Bindings] = &[&self.census, &("first_entries", &*counts), &bindings];
        commands.run(("broad/entries", "count_entries"), bodies, binning, counting);
        let (entries, census) = Self::add_up(&mut self.scan, &self.census, commands, counts, bodies)?;
        binning.entries = entries;
        commands.reserve::<u32>(keys, entries as usize);
        commands.reserve::<u32>(tenants, entries as usize);
        let writing: &[&dyn Bindings] = &[&("bin_keys", &*keys), &("tenants", &*tenants), &counting];
        commands.run(("broad/entries", "write_entries"), bodies, binning, writing);
        Ok(census)
    }

    fn list_pairs(
        &mut self,
        commands: &mut Commands,
        bindings: &[&dyn Bindings],
        binning: Binning,
        has_levels: bool,
        [keys, tenants, starts, counts]: [&mut Buffer; 4],
        pairs: &mut Buffer,
    ) -> Result<u32, GpuError> {
        const FILE: &str = "broad/pairs";
        let entries = binning.entries;
        commands.reserve::<u32>(counts, entries as usize + 1);
        // Only an entry that looks into a higher level needs to be told where a bucket starts.
        commands.reserve::<u32>(starts, if has_levels { binning.bucket_mask as usize + 1 } else { 0 });
        let own: &[&dyn Bindings] = &[
            &self.census,
            &("bin_keys", &*keys),
            &("tenants", &*tenants),
            &("bucket_starts", &*starts),
            &("first_pairs", &*counts),
        ];
        if has_levels {
            commands.run((FILE, "find_bucket_starts"), entries, &binning, own);
        }
        commands.run((FILE, "find_pairs"), entries, &binning, &[&own, &("pairs", &*pairs), &bindings]);
        let (count, census) = Self::add_up(&mut self.scan, &self.census, commands, counts, entries)?;
        if census.crowded != 0 {
            let cause = "the bodies are too crowded: over 16,000 are near one spot, or over a billion \
                         pairs are within reach of each other";
            return Err(GpuError::Input(cause.into()));
        }
        commands.reserve::<[u32; 2]>(pairs, count as usize);
        let (writing, threads) = (Binning { writes: 1, ..binning }, if count > 0 { entries } else { 0 });
        commands.run((FILE, "find_pairs"), threads, &writing, &[&own, &("pairs", &*pairs), &bindings]);
        Ok(count)
    }

    /// Scans so many counts, and waits for their total and the census.
    fn add_up(
        scan: &mut Scan,
        census: &Buffer,
        commands: &mut Commands,
        counts: &Buffer,
        count: u32,
    ) -> Result<(u32, Census), GpuError> {
        scan.exclusive(commands, counts, count);
        let total = commands.request::<u32>(counts, count as usize..count as usize + 1);
        let census = commands.request::<Census>(census, 0..1);
        commands.wait()?;
        Ok((commands.take(total)[0], commands.take(census)[0]))
    }
}
