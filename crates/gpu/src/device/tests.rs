//! The device layer, on whatever adapter there is.

use super::timing::MAX_PASSES;
use super::{Buffer, Commands};
use crate::primitives::Scan;
use crate::{Gpu, GpuError};

#[test]
fn writes_copies_and_reads_keep_their_order_as_a_buffer_grows() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let (mut commands, mut buffer) = (Commands::new(&gpu), Buffer::new("numbers"));
    commands.write(&mut buffer, 0, &[1u32, 2, 3]);
    let (early, download) =
        (commands.request::<u32>(&buffer, 0..3), commands.download::<u32>(&buffer, 2).unwrap());
    commands.clear::<u32>(&buffer, 1..2);
    commands.write(&mut buffer, 200_000, &[7u32]);
    let late = commands.request::<u32>(&buffer, 0..200_001);
    commands.wait().unwrap();
    assert_eq!((commands.take(early), download.wait().unwrap()), (vec![1, 2, 3], vec![1, 2]));
    let late = commands.take(late);
    assert_eq!((&late[..4], late[200_000]), (&[1, 0, 3, 0][..], 7));
}

#[test]
fn too_little_memory_is_an_error_that_keeps_what_was_there() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let (mut commands, mut buffer) = (Commands::new(&gpu.with_largest_buffer(4096)), Buffer::new("numbers"));
    commands.write(&mut buffer, 0, &[5u32]);
    commands.reserve_keeping::<u32>(&mut buffer, 2000);
    assert!(matches!(commands.wait(), Err(GpuError::OutOfMemory(cause)) if cause.contains("numbers")));
    assert_eq!(commands.read::<u32>(&buffer, 0..1).unwrap(), [5]);
}

#[test]
fn the_peak_counts_both_copies_of_a_buffer_that_grows() {
    let Some(shared) = Gpu::for_tests() else { return };
    let gpu = Gpu::open(shared.adapter()).unwrap();
    let (mut commands, mut buffer) = (Commands::new(&gpu), Buffer::new("numbers"));
    commands.reserve::<u32>(&mut buffer, 1000);
    let small = gpu.allocated_bytes();
    commands.reserve_keeping::<u32>(&mut buffer, 5000);
    let large = gpu.allocated_bytes();
    drop(buffer);
    assert!(small >= 4000 && large >= 20_000);
    assert_eq!((gpu.allocated_bytes(), gpu.peak_bytes()), (0, small + large));
}

#[test]
fn a_stage_that_outruns_the_clock_has_no_time_rather_than_too_little() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let (mut commands, mut buffer, mut scan) = (Commands::new(&gpu), Buffer::new("numbers"), Scan::default());
    commands.write(&mut buffer, 0, &[1u32, 0]);
    commands.time_stages(true);
    for stage in std::iter::once("short").chain(["long"; MAX_PASSES as usize]) {
        commands.stage(stage);
        scan.exclusive(&mut commands, &buffer, 1);
    }
    commands.wait().unwrap();
    let usage = commands.take_usage();
    let are_timed: Vec<_> = usage.stages().map(|(name, seconds)| (name, seconds >= 0.0)).collect();
    let has_clock = gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
    assert_eq!(are_timed, if has_clock { &[("short", true), ("long", false)][..] } else { &[] });
}

#[test]
fn a_lost_device_is_an_error() {
    let Some(shared) = Gpu::for_tests() else { return };
    let gpu = Gpu::open(shared.adapter()).unwrap();
    let (mut commands, mut buffer) = (Commands::new(&gpu), Buffer::new("numbers"));
    commands.write(&mut buffer, 0, &[5u32]);
    gpu.device.destroy();
    assert!(matches!(commands.read::<u32>(&buffer, 0..1), Err(GpuError::Lost(_))));
}
