//! The contact network: a line for each contact that carried load in the last step.

use std::io;
use std::path::Path;

use conestep_multibody::ContactForce;

use super::vtp::Number::{Float32, Float64, UInt32, UInt64};
use super::vtp::Section::{CellData, Lines, Points};
use super::vtp::{self, Array};

/// Each line runs from one centre of mass through the contact to the other, or starts at the contact
/// on a wall. It is laid out from the contact, so that none stretches across a periodic box.
pub(super) fn write(path: &Path, contacts: impl ExactSizeIterator<Item = ContactForce>) -> io::Result<()> {
    let count = contacts.len() as u64;
    let arrays = [
        Array::new(Points, "position", Float64, 3, 3 * count),
        Array::new(CellData, "normal_force", Float32, 1, count),
        Array::new(CellData, "force", Float32, 3, count),
        Array::new(CellData, "normal", Float32, 3, count),
        Array::new(CellData, "ids", UInt64, 2, count),
        Array::new(Lines, "connectivity", UInt32, 1, 3 * count),
        Array::new(Lines, "offsets", UInt32, 1, count),
    ];
    vtp::write(path, arrays, contacts, |buffers, line, contact| {
        let [positions, normal_force, force, normal, ids, connectivity, offsets] = buffers;
        let (point, [first, second]) = (contact.point(), contact.levers());
        let start = if contact.wall_feature().is_some() { point } else { point - first };
        for (position, index) in [start, point, point - second].into_iter().zip(3 * line..) {
            positions.float64(position.to_array());
            connectivity.uint32(index);
        }
        normal_force.float32([contact.force().dot(contact.normal())]);
        force.float32(contact.force().to_array());
        normal.float32(contact.normal().to_array());
        contact.bodies().into_iter().for_each(|body| ids.uint64(body.to_u64()));
        offsets.uint32(3 * line + 3);
    })
}
