//! Each primitive against the host, at sizes around every boundary of its runs, tiles and levels.

use bytemuck::Pod;
use conestep_math::RandomStream;

use super::{Compact, Scan, SegmentedSum, Sort, TILE};
use crate::Gpu;
use crate::device::{Buffer, Commands};

/// The small ones come last too, to meet what the large ones left in the scratch buffers.
const SIZES: [u32; 25] = {
    const SQUARE: u32 = TILE * TILE;
    [
        0,
        1,
        2,
        7,
        8,
        9,
        15,
        16,
        17,
        31,
        33,
        127,
        129,
        1023,
        1024,
        1025,
        2048,
        16_384,
        16_385,
        SQUARE - 1,
        SQUARE,
        SQUARE + 1,
        3000,
        5,
        0,
    ]
};
/// Follows every array, and must still be there afterwards.
const GUARD: u32 = 0xdead_beef;

fn numbers(random: &mut RandomStream, count: u32, below: u64) -> Vec<u32> {
    *random = random.branch(1);
    (0..count).map(|index| (random.bits(index.into()) % below) as u32).collect()
}

fn filled<T: Pod>(commands: &mut Commands, values: &[T]) -> Buffer {
    let mut buffer = Buffer::new("test");
    commands.write(&mut buffer, 0, values);
    commands.write(&mut buffer, size_of_val(values) / 4, &[GUARD; 2]);
    buffer
}

fn holds(commands: &mut Commands, buffer: &Buffer, expected: &[u32]) -> bool {
    commands.read::<u32>(buffer, 0..expected.len() + 1).unwrap() == [expected, &[GUARD]].concat()
}

#[test]
fn a_scan_gives_the_sums_before_each_value_and_the_total() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let (commands, mut scan, mut random) = (&mut Commands::new(&gpu), Scan::default(), RandomStream::new(1));
    for count in SIZES {
        let values = numbers(&mut random, count, 1000);
        let mut expected = vec![0];
        values.iter().for_each(|value| expected.push(expected[expected.len() - 1] + value));
        let buffer = filled(commands, &values);
        scan.exclusive(commands, &buffer, count);
        assert!(holds(commands, &buffer, &expected), "{count}");
    }
}

#[test]
fn compaction_lists_the_set_flags_in_order() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let (commands, mut compact, mut random) =
        (&mut Commands::new(&gpu), Compact::default(), RandomStream::new(2));
    for (count, below) in SIZES.into_iter().flat_map(|count| [1, 3, 1 << 32].map(|below| (count, below))) {
        let flags = numbers(&mut random, count, below);
        let expected: Vec<u32> = (0..count).filter(|&index| flags[index as usize] != 0).collect();
        let [flags, chosen, total] =
            [flags, vec![GUARD; expected.len()], vec![7]].map(|it| filled(commands, &it));
        compact.indices(commands, &flags, count, &chosen, &total);
        assert!(holds(commands, &chosen, &expected), "{count}");
        assert!(holds(commands, &total, &[expected.len() as u32]), "{count}");
    }
}

#[test]
fn a_sort_is_stable_and_looks_only_at_the_bits_it_is_given() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let (commands, mut sort, mut random) = (&mut Commands::new(&gpu), Sort::default(), RandomStream::new(3));
    for count in SIZES {
        for &bits in if count < 20_000 { &[0, 1, 6, 13, 32][..] } else { &[8] } {
            let keys = numbers(&mut random, count, 1 << 32);
            let mut order: Vec<u32> = (0..count).collect();
            let mut buffers = [&keys, &order, &vec![], &vec![]].map(|values| filled(commands, values));
            let [a, b, c, d] = &mut buffers;
            sort.by_key(commands, [a, b], [c, d], count, bits);
            order.sort_by_key(|&index| u64::from(keys[index as usize]) % (1 << bits));
            let sorted: Vec<u32> = order.iter().map(|&index| keys[index as usize]).collect();
            let found = [a, b].map(|buffer| commands.read::<u32>(buffer, 0..count as usize).unwrap());
            assert!(found == [sorted, order], "{count} keys of {bits} bits");
        }
    }
}

#[test]
fn a_partition_orders_the_indices_and_gives_each_keys_start() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let (commands, mut sort, mut random) = (&mut Commands::new(&gpu), Sort::default(), RandomStream::new(4));
    for (count, below) in SIZES.into_iter().flat_map(|count| [(count, 1), (count, 64)]) {
        let keys = numbers(&mut random, count, below);
        let mut order: Vec<u32> = (0..count).collect();
        let [a, b, c] =
            [&keys, &vec![GUARD; order.len()], &vec![7; 65]].map(|values| filled(commands, values));
        sort.partition(commands, &a, count, &b, &c);
        order.sort_by_key(|&index| keys[index as usize]);
        let starts: Vec<u32> =
            (0..=64).map(|key| order.partition_point(|&index| keys[index as usize] < key) as u32).collect();
        assert!(holds(commands, &b, &order) && holds(commands, &c, &starts), "{count} keys below {below}");
    }
}

/// Sorted keys in segments of up to this length, with some numbers left out.
fn segments(random: &mut RandomStream, count: u32, longest: u64) -> Vec<u32> {
    let (mut keys, mut key) = (Vec::new(), 0);
    while keys.len() < count as usize {
        key += 1 + numbers(random, 1, 2)[0];
        keys.resize((count as usize).min(keys.len() + 1 + numbers(random, 1, longest)[0] as usize), key);
    }
    keys
}

#[test]
fn segments_of_any_length_are_summed_and_other_totals_are_left_alone() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let (commands, mut sum, mut random) =
        (&mut Commands::new(&gpu), SegmentedSum::default(), RandomStream::new(5));
    for count in SIZES {
        for &longest in if count < 20_000 { &[1, 12, 300, 5000, 1 << 31][..] } else { &[40, 1 << 31] } {
            let keys = segments(&mut random, count, longest);
            // Small whole numbers add up exactly in any order.
            let values: Vec<f32> =
                numbers(&mut random, 8 * count, 8).into_iter().map(|it| it as f32).collect();
            let (firsts, seconds) = values.split_at(4 * count as usize);
            let untouched = vec![[-1.0f32; 8]; keys.last().map_or(1, |&key| key as usize + 2)];
            let mut expected = untouched.clone();
            keys.iter().for_each(|&key| expected[key as usize] = [0.0; 8]);
            for (index, &key) in keys.iter().enumerate() {
                for part in 0..4 {
                    expected[key as usize][part] += firsts[4 * index + part];
                    expected[key as usize][4 + part] += seconds[4 * index + part];
                }
            }
            let (keys, totals) = (filled(commands, &keys), filled(commands, &untouched));
            let planes = [firsts, seconds].map(|plane| filled(commands, plane));
            commands.take_usage();
            sum.by_key(commands, &keys, planes.each_ref(), count, &totals);
            let passes = [0, TILE, TILE * TILE].into_iter().filter(|&most| count > most).count();
            assert_eq!(commands.take_usage().dispatches(), passes as u64);
            assert!(
                holds(commands, &totals, bytemuck::cast_slice(&expected)),
                "{count} in runs of {longest}"
            );
        }
    }
}
