//! Sorts a welded surface into shells, winds each one way, and finds its holes.
//!
//! A patch is what hangs together by edges that have just two triangles. One that is closed is a shell
//! by itself. The others form a shell with those that they meet at edges of more triangles.

use std::collections::BTreeMap;

use conestep_math::DVec3;

use super::super::bounds_of;
use super::super::hull::FLATNESS;
use super::super::mesh::area;
use super::super::moments::Moments;
use super::weld::{Side, Surface, edges};
use super::{Changes, area_of, refusal, turned_over};
use crate::ShapeError;

/// A hole of any size is closed if another shell lies within this share of the size beyond it.
const HIDING_GAP: f64 = 1e-3;

#[derive(Default)]
pub(super) struct Shell {
    pub(super) triangles: Vec<[DVec3; 3]>,
    /// For each hole, a fan that closes it, with the hole's middle as each triangle's first corner.
    pub(super) holes: Vec<Vec<[DVec3; 3]>>,
}

impl Shell {
    pub(super) fn area(&self) -> f64 {
        area_of(&self.triangles)
    }

    /// The area of each hole, seen square on. A long crack has next to none.
    fn hole_areas(&self) -> impl Iterator<Item = f64> {
        let doubled =
            |lid: &Vec<[DVec3; 3]>| lid.iter().map(|&[a, b, c]| (b - a).cross(c - a)).sum::<DVec3>();
        self.holes.iter().map(move |lid| 0.5 * doubled(lid).length())
    }

    pub(super) fn open_area(&self) -> f64 {
        self.hole_areas().sum()
    }

    /// The area of the largest hole, or zero if there are only cracks.
    pub(super) fn opening(&self) -> f64 {
        let largest = self.holes.iter().map(|lid| area_of(lid)).fold(0.0, f64::max);
        if largest > 0.0 && self.open_area() > FLATNESS * self.area() { largest } else { 0.0 }
    }

    pub(super) fn with_lids(&self) -> impl Iterator<Item = [DVec3; 3]> {
        self.triangles.iter().chain(self.holes.iter().flatten()).copied()
    }

    fn bounds(&self) -> [DVec3; 2] {
        bounds_of(self.triangles.iter().flatten().copied())
    }

    /// What it holds with its lids, m³: negative if it faces inwards, and `None` if it is flat.
    pub(super) fn volume(&self) -> Option<f64> {
        let [low, high] = self.bounds();
        let volume = Moments::within(self.with_lids(), 0.5 * (low + high)).volume;
        (volume.abs() > FLATNESS * low.distance(high) * self.area()).then_some(volume)
    }

    /// Whether the points just beyond its lids are all covered, if it has this [volume](Shell::volume).
    pub(super) fn are_holes_hidden(&self, volume: f64, is_covered: impl Fn(DVec3) -> bool) -> bool {
        let [low, high] = self.bounds();
        self.holes.iter().flatten().all(|&[a, b, c]| {
            let outwards = (b - a).cross(c - a).normalize_or_zero() * volume.signum();
            is_covered((a + b + c) / 3.0 + outwards * HIDING_GAP * low.distance(high))
        })
    }
}

pub(super) fn find(surface: &Surface, changes: &mut Changes) -> Result<Vec<Shell>, ShapeError> {
    let (patch_of, is_turned) = patches(surface)?;
    changes.rewound = is_turned.iter().filter(|&&is_turned| is_turned).count();
    let rims = |sides, group_of: &dyn Fn(usize) -> usize| unmatched(sides, &is_turned, group_of);

    // Patches and shells go by the index of their first triangle.
    let mut is_open = vec![false; patch_of.len()];
    for (patch, _) in edges(&surface.sides).flat_map(|sides| rims(sides, &|index| patch_of[index])) {
        is_open[patch] = true;
    }
    let mut links = vec![Vec::new(); patch_of.len()];
    for sides in edges(&surface.sides).filter(|sides| sides.len() > 2) {
        let open: Vec<usize> =
            sides.iter().map(|side| patch_of[side.triangle]).filter(|&patch| is_open[patch]).collect();
        for pair in open.windows(2) {
            link(&mut links, [pair[0], pair[1]], false);
        }
    }
    let (shell_of_patch, _) = spread(&links);
    let shell_of = |index: usize| shell_of_patch[patch_of[index]];

    let mut shells: BTreeMap<usize, Shell> = BTreeMap::new();
    for (index, &is_turned) in is_turned.iter().enumerate() {
        let corners = corners(surface, index);
        let shell = shells.entry(shell_of(index)).or_default();
        shell.triangles.push(if is_turned { turned_over(corners) } else { corners });
    }
    let mut onward: BTreeMap<(usize, u32), Vec<u32>> = BTreeMap::new();
    for (shell, [from, to]) in edges(&surface.sides).flat_map(|sides| rims(sides, &shell_of)) {
        onward.entry((shell, to)).or_default().push(from);
    }
    for (shell, outline) in loops(onward) {
        let outline: Vec<DVec3> = outline.iter().map(|&point| surface.points[point as usize]).collect();
        let middle = outline.iter().sum::<DVec3>() / outline.len() as f64;
        let lid = outline.iter().zip(outline.iter().cycle().skip(1)).map(|(&from, &to)| [middle, from, to]);
        shells.entry(shell).or_default().holes.push(lid.collect());
    }
    Ok(shells.into_values().collect())
}

fn corners(surface: &Surface, triangle: usize) -> [DVec3; 3] {
    surface.triangles[triangle].map(|point| surface.points[point as usize])
}

/// For each item, the others that it is joined to, and whether they face the opposite way.
type Links = [Vec<(usize, bool)>];

fn link(links: &mut Links, [a, b]: [usize; 2], is_opposed: bool) {
    links[a].push((b, is_opposed));
    links[b].push((a, is_opposed));
}

/// For each item, the first that it hangs together with, and whether it faces the opposite way to that.
fn spread(links: &Links) -> (Vec<usize>, Vec<bool>) {
    let (mut first_of, mut is_opposed) = (vec![usize::MAX; links.len()], vec![false; links.len()]);
    for first in 0..links.len() {
        let mut frontier = vec![(first, false)];
        while let Some((item, opposed)) = frontier.pop() {
            if first_of[item] == usize::MAX {
                (first_of[item], is_opposed[item]) = (first, opposed);
                frontier.extend(links[item].iter().map(|&(other, differs)| (other, opposed != differs)));
            }
        }
    }
    (first_of, is_opposed)
}

/// Each triangle's patch, and whether it must be turned over to face as most of that patch's area does.
fn patches(surface: &Surface) -> Result<(Vec<usize>, Vec<bool>), ShapeError> {
    let pairs = || edges(&surface.sides).filter_map(|sides| <[Side; 2]>::try_from(sides).ok());
    let mut links = vec![Vec::new(); surface.triangles.len()];
    for [a, b] in pairs() {
        link(&mut links, [a.triangle, b.triangle], a.is_rising == b.is_rising);
    }
    let (patch_of, is_opposed) = spread(&links);
    let rises = |side: &Side| side.is_rising != is_opposed[side.triangle];
    if let Some([side, _]) = pairs().find(|[a, b]| rises(a) == rises(b)) {
        let place = surface.points[side.edge[0] as usize].as_vec3().to_array();
        return Err(refusal(format!("the surface at {place:?} has only one side, as a Möbius strip has")));
    }
    let mut votes = vec![0.0; links.len()];
    for (index, (&patch, &is_opposed)) in patch_of.iter().zip(&is_opposed).enumerate() {
        votes[patch] += area(corners(surface, index)) * if is_opposed { -1.0 } else { 1.0 };
    }
    let is_turned = patch_of.iter().zip(is_opposed).map(|(&patch, opposed)| opposed != (votes[patch] < 0.0));
    let is_turned = is_turned.collect();
    Ok((patch_of, is_turned))
}

/// Those of one edge's sides that no side of the same group runs against: the group, and the two ends.
fn unmatched(
    sides: &[Side],
    is_turned: &[bool],
    group_of: &dyn Fn(usize) -> usize,
) -> Vec<(usize, [u32; 2])> {
    let mut left = Vec::new();
    for &Side { edge: [low, high], triangle, is_rising } in sides {
        let [from, to] = if is_rising == is_turned[triangle] { [high, low] } else { [low, high] };
        match left.iter().position(|&other| other == (group_of(triangle), [to, from])) {
            Some(against) => drop(left.swap_remove(against)),
            None => left.push((group_of(triangle), [from, to])),
        }
    }
    left
}

/// Follows edges, given by shell and start, into loops that pass no point twice. As many edges leave
/// each point as arrive there, so none is left over.
fn loops(mut onward: BTreeMap<(usize, u32), Vec<u32>>) -> Vec<(usize, Vec<u32>)> {
    let mut loops = Vec::new();
    for (shell, start) in onward.keys().copied().collect::<Vec<_>>() {
        let (mut path, mut place_of) = (vec![start], BTreeMap::from([(start, 0)]));
        while let Some(next) = path.last().and_then(|&point| onward.get_mut(&(shell, point))?.pop()) {
            if let Some(&place) = place_of.get(&next) {
                let outline = path.split_off(place);
                for point in &outline {
                    place_of.remove(point);
                }
                loops.push((shell, outline));
            }
            place_of.insert(next, path.len());
            path.push(next);
        }
    }
    loops
}
