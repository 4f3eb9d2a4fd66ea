//! Records as rows of eight numbers, for one SIMD load each. Read field by field, they would be compiled to gathers, which
//! take several times as long.
#![allow(unsafe_code)]

use std::mem::offset_of;

use crate::Contact;
use crate::contact::Resistance;

/// The normal, the bias, the impulse and the friction.
#[inline(always)]
pub(crate) fn of_contact(contact: &Contact) -> &[f32; 8] {
    const {
        assert!(offset_of!(Contact, normal) == 0 && offset_of!(Contact, bias) == 12);
        assert!(offset_of!(Contact, impulse) == 16 && offset_of!(Contact, friction) == 28);
    }
    // SAFETY: those fields are eight numbers at the start of the record, with no padding.
    unsafe { &*std::ptr::from_ref(contact).cast() }
}

/// The lengths of the resistance to rolling and to spinning, the angular impulse, and the wall's spin.
#[inline(always)]
pub(crate) fn of_resistance(resistance: &Resistance) -> &[f32; 8] {
    const {
        assert!(offset_of!(Resistance, rolling) == 0 && offset_of!(Resistance, spinning) == 4);
        assert!(offset_of!(Resistance, angular_impulse) == 8 && offset_of!(Resistance, wall_spin) == 20);
    }
    // SAFETY: those fields are eight numbers with no padding.
    unsafe { &*std::ptr::from_ref(resistance).cast() }
}
