//! Elastic contact: the laws of Hertz and Mindlin, made linear about the last step's load.
//!
//! A force F presses two bodies together by the *approach* δ, with F = K δ^1.5 and K = 4/3 E* √R*. The stiffness is
//! k = 1.5 F / δ along the normal, and 4 G*/E* times that across it. A damper along the normal keeps a contact from
//! ringing where the step is short enough to follow that, so that bounces stay those of the restitution. Across it there
//! is none, since the last impulse is all the history that the spring has.

/// An elastic contact's geometry and load. Units are SI.
pub(crate) struct Hertz {
    /// 1/E* and 1/G*.
    pub(crate) compliance: [f64; 2],
    /// R*.
    pub(crate) radius: f64,
    /// The last step's normal force.
    pub(crate) force: f64,
}

/// The contact as the solver takes it.
pub(crate) struct Linearised {
    /// Along and across the normal, m/s per N·s.
    pub(crate) compliance: [f64; 2],
    /// The approach at which the stiffness was taken, m.
    pub(crate) about: f64,
    /// The spring's share of what it and the damper resist a step's motion with.
    pub(crate) spring_share: f64,
}

impl Hertz {
    fn constant(&self) -> f64 {
        4.0 / 3.0 * self.radius.sqrt() / self.compliance[0]
    }

    fn approach_under(&self, force: f64) -> f64 {
        libm::cbrt(force / self.constant()).powi(2)
    }

    /// The force that makes an approach, m: N.
    pub(crate) fn force_at(&self, approach: f64) -> f64 {
        self.constant() * approach * approach.sqrt()
    }

    /// Under the last step's force, m.
    pub(crate) fn approach(&self) -> f64 {
        if self.force > 0.0 { self.approach_under(self.force) } else { 0.0 }
    }

    /// For a step, s, and two sides that have this reduced mass, kg, and close at this speed, m/s. `approaches` are
    /// [the last step's](Self::approach), and the part of it that the bodies have made.
    ///
    /// The line is the chord between those two, so a contact keeps some load for as long as it is pressed in at all. A
    /// light load has next to no stiffness, so that is taken at least at the force which stops the closing.
    pub(crate) fn linearised(&self, approaches: [f64; 2], mass: f64, closing: f64, step: f64) -> Linearised {
        let stopping = mass * closing / step;
        let about = if self.force == 0.0 {
            self.approach_under(stopping).max(0.5 * closing * step)
        } else if stopping > self.force {
            self.approach_under(stopping)
        } else {
            let [a, b] = approaches.map(f64::sqrt);
            (2.0 / 3.0 * (a * a + a * b + b * b) / (a + b)).powi(2)
        };
        let stiffness = 1.5 * self.constant() * about.sqrt();
        // The damping is critical.
        let resistance = stiffness * step + 2.0 * (stiffness * mass).sqrt();
        let across = 4.0 * self.compliance[0] / self.compliance[1] * stiffness;
        Linearised {
            compliance: [resistance, across * step].map(|resistance| (resistance * step).recip()),
            about,
            spring_share: stiffness * step / resistance,
        }
    }
}
