//! What touching materials do to each other.

/// What two touching materials do to each other.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Law {
    pub friction: f64,
    /// While sliding; at most `friction`.
    pub kinetic_friction: f64,
    pub restitution: f64,
    pub tangential_restitution: f64,
    /// Whether its impacts are blows: it bounces, or either material has bonds that a blow may break.
    pub is_struck: bool,
    /// The greatest torque against rolling, over the normal force, is the lesser of a length, m, and a coefficient times
    /// the reduced radius. One that is not given is infinite.
    pub rolling_friction: f64,
    pub rolling_coefficient: f64,
    /// The same about the normal, m.
    pub spinning_friction: f64,
    /// The pull that one touching pair withstands, N.
    pub cohesion: f64,
    /// J/m².
    pub work_of_adhesion: f64,
    /// Of a liquid bridge: N/m, and the gap at which it breaks, m. Either both are zero or neither is.
    pub surface_tension: f64,
    pub rupture: f64,
    /// Hertz's 1/E* and Mindlin's 1/G*, 1/Pa. Both are zero if the contact is rigid.
    pub compliance: [f64; 2],
    /// One over the crushing strength of the first and of the second material, 1/Pa. It is zero if there is none.
    pub weakness: [f64; 2],
}

impl Law {
    #[inline]
    pub(crate) fn coheres(&self) -> bool {
        self.cohesion > 0.0 || self.work_of_adhesion > 0.0 || self.surface_tension > 0.0
    }

    /// The greatest torque against rolling over the normal force, for a reduced radius, m.
    #[inline]
    pub fn rolling_length(&self, radius: impl FnOnce() -> f64) -> f64 {
        if self.rolling_coefficient.is_finite() {
            self.rolling_friction.min(self.rolling_coefficient * radius())
        } else {
            self.rolling_friction
        }
    }
}

/// The law of each pair of materials.
#[derive(Clone, Debug)]
pub struct Laws {
    pub(crate) count: usize,
    pub(crate) table: Vec<Law>,
    /// The law, if all pairs have the same.
    pub(crate) uniform: Option<Law>,
}

impl Laws {
    pub fn new(count: usize, of_pair: impl Fn(usize, usize) -> Law) -> Self {
        let mut table: Vec<Law> =
            (0..count * count).map(|entry| of_pair(entry / count, entry % count)).collect();
        let has_bonds: Vec<bool> =
            table.chunks(count.max(1)).map(|row| row.iter().any(Law::coheres)).collect();
        for (entry, law) in table.iter_mut().enumerate() {
            let bounces = law.restitution > 0.0 || law.tangential_restitution > 0.0;
            law.is_struck = bounces || has_bonds[entry / count] || has_bonds[entry % count];
        }
        let uniform = table.first().copied().filter(|&first| table.iter().all(|&other| other == first));
        Self { count, table, uniform }
    }

    /// Of any bond with this reduced radius, m: N.
    pub(crate) fn strongest_pull(&self, radius: f64) -> f64 {
        let bonds = self.table.iter().filter_map(|law| super::bond::Bond::new(law, radius, 2.0 * radius));
        bonds.map(|bond| bond.force(0.0)).fold(0.0, f64::max)
    }

    /// Row by row.
    #[cfg(feature = "gpu")]
    pub(crate) fn table(&self) -> &[Law] {
        &self.table
    }
}
