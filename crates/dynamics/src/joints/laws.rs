//! What each of a joint's rows asks of its measure in one step.
//!
//! Every law reads `speed + offset + compliance × impulse = 0` within bounds on the impulse, where `speed` is the
//! measure's mean over the step.

use conestep_math::DVec3;
use conestep_solver::{JointRow, Node};

use super::gauge::Gauge;
use super::measure::Measure;
use super::stance::Stance;
use super::states::{Memory, Moment};
use crate::model::joints::{Goal, Kind};
use crate::{Coordinate, Motor};

/// A position motor gains at most this much travel a step in each step, rad or sizes, so that a jump of its goal
/// becomes a few steps that the bodies can follow.
const GREATEST_GAIN: f64 = 0.1;

/// Why a row is there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Rigid,
    /// Of the coordinate with this number.
    Motor(usize),
    /// A stop, a spring or friction along that coordinate.
    Passive(usize),
    /// The stiffness across a taut line, or turning of a spherical joint.
    Other,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Row {
    pub(super) measure: Measure,
    pub(super) role: Role,
    /// The measure at the start of the step.
    pub(super) value: f64,
    /// How far a rigid row is then off, or a stop is passed.
    pub(super) excess: f64,
    pub(super) offset: f64,
    /// The solver's row, whose bias holds the offset, and one that may take that bias's place.
    pub(super) law: JointRow,
    pub(super) other_bias: f64,
}

/// Lists one closed joint's rows.
pub(super) struct Lawgiver<'a> {
    pub(super) gauge: Gauge<'a>,
    pub(super) nodes: &'a [Node],
    pub(super) moment: Moment,
    pub(super) index: usize,
    pub(super) memory: &'a Memory,
    pub(super) rows: &'a mut Vec<Row>,
}

impl Lawgiver<'_> {
    pub(super) fn give(&mut self) {
        let (joint, stance) = (&self.gauge.joints.list[self.index].joint, &self.gauge.stances[self.index]);
        Measure::rigid(&joint.kind, stance, |measure| self.hold(measure));
        match joint.kind {
            Kind::Distance | Kind::Gear(_) if joint.coordinates[0].is_idle() => self.hold(Measure::Travel(0)),
            Kind::Spherical => self.socket(&joint.coordinates[0], stance),
            Kind::Spring(rest) => self.line_spring(&joint.coordinates[0], rest, stance),
            _ => (0..joint.kind.freedoms()).for_each(|number| self.along(number, &joint.coordinates[number])),
        }
        if matches!(joint.kind, Kind::Distance | Kind::Spring(_)) && !self.moment.is_positional {
            self.across_line(stance);
        }
    }

    #[inline]
    fn add(&mut self, measure: Measure, role: Role, offset: f64, law: JointRow) {
        let value = measure.value(&self.gauge.stances[self.index]);
        self.rows.push(Row { measure, role, value, excess: 0.0, offset, law, other_bias: 0.0 });
    }

    #[inline]
    fn hold(&mut self, measure: Measure) {
        let value = measure.value(&self.gauge.stances[self.index]);
        let (offset, law) = (value / self.moment.step, JointRow::new());
        self.rows.push(Row {
            measure,
            role: Role::Rigid,
            value,
            excess: value.abs(),
            offset,
            law,
            other_bias: 0.0,
        });
    }

    /// A row with at most this effort either way.
    fn limited(&self, effort: f64) -> JointRow {
        JointRow::new().with_bounds(-effort * self.moment.step, effort * self.moment.step)
    }

    fn along(&mut self, number: usize, coordinate: &Coordinate) {
        let (measure, step) = (Measure::Travel(number), self.moment.step);
        let position = coordinate.start + self.gauge.stances[self.index].travels[number];
        let limits = coordinate.limits.unwrap_or([f64::NEG_INFINITY, f64::INFINITY]);
        let speeds = limits.map(|limit| (limit - position) / step);
        let is_ruled =
            coordinate.motor.as_ref().is_some_and(|motor| self.motor(number, motor, position, speeds));
        if !is_ruled {
            self.stops(number, speeds);
        }
        if self.moment.is_positional {
            return;
        }
        let stretch = position - coordinate.rest.unwrap_or(coordinate.start);
        self.spring(measure, Role::Passive(number), coordinate, [stretch, self.memory.speeds[number]]);
        if let Some(effort) = self.friction(coordinate) {
            self.add(measure, Role::Passive(number), 0.0, self.limited(effort));
        }
    }

    fn friction(&self, coordinate: &Coordinate) -> Option<f64> {
        Some(coordinate.friction.as_ref()?.at(self.moment.middle())).filter(|&effort| effort > 0.0)
    }

    /// `speeds` are those that would just reach the two limits.
    fn stops(&mut self, number: usize, speeds: [f64; 2]) {
        for (speed, [least, greatest]) in
            speeds.into_iter().zip([[0.0, f64::INFINITY], [f64::NEG_INFINITY, 0.0]])
        {
            if speed.is_finite() {
                let law = JointRow::new().with_bounds(least, greatest);
                self.add(Measure::Travel(number), Role::Passive(number), -speed, law);
                let excess = self.moment.step * if least == 0.0 { speed } else { -speed };
                self.rows.last_mut().into_iter().for_each(|row| row.excess = excess);
            }
        }
    }

    /// Says whether the motor alone decides the motion. It then keeps within the `speeds` that the limits allow.
    fn motor(&mut self, number: usize, motor: &Motor, position: f64, speeds: [f64; 2]) -> bool {
        let (Moment { time, step, is_positional }, measure) = (self.moment, Measure::Travel(number));
        let most = motor.max_effort.as_ref().map_or(f64::INFINITY, |effort| effort.at(self.moment.middle()));
        let max_speed = self.gauge.joints.list[self.index].joint.max_speed_of(number);
        let speed = match motor.goal {
            _ if is_positional => {
                let holds = motor.goal != Goal::Effort
                    && !self.memory.is_straining[number]
                    && (motor.max_effort.is_none() || (speeds[0] <= 0.0 && speeds[1] >= 0.0));
                if holds {
                    self.add(measure, Role::Motor(number), 0.0, JointRow::new());
                }
                return holds;
            }
            Goal::Effort => {
                let impulse = motor.signal.at(self.moment.middle()).clamp(-most, most) * step;
                // With a greatest speed it aims at that, by any effort from none up to its own.
                let (offset, least) =
                    if max_speed.is_finite() { (-max_speed.copysign(impulse), 0.0) } else { (0.0, impulse) };
                let law = JointRow::new().with_bounds(impulse.min(least), impulse.max(least));
                self.add(measure, Role::Motor(number), offset, law.with_impulse(impulse));
                return false;
            }
            Goal::Speed => motor.signal.at(self.moment.middle()),
            Goal::Position => {
                let [now, next] = [time, time + step].map(|time| motor.signal.at(time));
                let wanted =
                    (next - now) / step + (now - position) / self.memory.catching_up[number].max(step);
                let kind = &self.gauge.joints.list[self.index].joint.kind;
                let gain = GREATEST_GAIN * if measure.is_length(kind) { self.memory.size } else { 1.0 };
                let fastest = self.memory.speeds[number].abs() + gain / step;
                wanted.max(-fastest).min(fastest)
            }
        };
        let speed = speed.clamp(-max_speed, max_speed);
        let speed = if most.is_finite() { speed } else { speed.max(speeds[0]).min(speeds[1]) };
        self.add(measure, Role::Motor(number), -speed, self.limited(most));
        most.is_infinite()
    }

    /// About the speed that a unit impulse along a measure gives the two bodies alone.
    fn response(&self, measure: Measure) -> f64 {
        let mut response = 0.0;
        self.gauge.terms(self.index, measure, |mover, [linear, angular]| {
            if let Some(node) = mover.node.map(|node| &self.nodes[node]) {
                response += linear.length_squared() / node.mass() + angular.length_squared() / node.moment();
            }
        });
        response
    }

    /// A spring and a damper, from the stretch and the last step's speed.
    ///
    /// The spring is taken at the mean of three instants, weighted 1 : 2 : 1, which is stable at any stiffness and
    /// loses no energy. One whose period the step cannot follow would then ring for ever at the step's own rate, so
    /// it is taken more and more where the step ends, and settles.
    fn spring(&mut self, measure: Measure, role: Role, coordinate: &Coordinate, [stretch, speed]: [f64; 2]) {
        let (&Coordinate { stiffness, damping, .. }, step) = (coordinate, self.moment.step);
        if stiffness == 0.0 && damping == 0.0 {
            return;
        }
        // A quarter of the fourth power of the step times the angular frequency.
        let haste = (0.5 * stiffness * step * step * self.response(measure)).powi(2);
        let late = 1.0 - (1.0 + haste).recip();
        let centred = 0.25 * (1.0 - late);
        let resistance = stiffness * step * (centred + late) + damping;
        let compliance = (step * resistance).recip();
        if compliance.is_finite() {
            let offset = stiffness / resistance * (stretch - centred * step * speed);
            self.add(measure, role, offset, JointRow::new().with_compliance(compliance));
        }
    }

    fn line_spring(&mut self, coordinate: &Coordinate, rest: Option<f64>, stance: &Stance) {
        let rest = rest.unwrap_or(self.memory.mounts.length);
        // A length has a kink at zero, which a spring that is slack there swings through.
        let (measure, speed) = if rest > 0.0 {
            (Measure::Travel(0), self.memory.speeds[0])
        } else {
            (Measure::Offset(stance.line()), self.memory.drift[0].dot(stance.line()))
        };
        if !self.moment.is_positional {
            self.spring(measure, Role::Passive(0), coordinate, [stance.separation.length() - rest, speed]);
        }
    }

    /// A taut line is a spring across itself, of its tension over its length. Where the step is too long for that,
    /// the two ends get the inertia against each other that makes it short enough.
    fn across_line(&mut self, stance: &Stance) {
        let (link, step) = (&self.gauge.joints.list[self.index], self.moment.step);
        let stiffness = match link.joint.kind {
            Kind::Spring(rest) if rest.unwrap_or(self.memory.mounts.length) == 0.0 => {
                link.joint.coordinates[0].stiffness
            }
            _ => -self.memory.push[0].dot(stance.line()) / (step * stance.separation.length()),
        };
        let (inertia, (one, other)) = (stiffness * step * step, stance.line().any_orthonormal_pair());
        let crowd = link
            .movers
            .map(|mover| self.gauge.joints.held[mover].joints.len())
            .into_iter()
            .max()
            .unwrap_or(1);
        if inertia.is_normal() && inertia * self.response(Measure::Offset(one)) * crowd as f64 > 1.0 {
            for direction in [one, other] {
                let law = JointRow::new().with_compliance(inertia.recip());
                self.add(Measure::Offset(direction), Role::Other, -self.memory.drift[1].dot(direction), law);
            }
        }
    }

    /// What acts on a spherical joint.
    fn socket(&mut self, coordinate: &Coordinate, stance: &Stance) {
        if let Some([_, greatest]) = coordinate.limits {
            self.stops(0, [f64::NEG_INFINITY, (greatest - stance.travels[0]) / self.moment.step]);
        }
        if self.moment.is_positional {
            return;
        }
        if coordinate.stiffness > 0.0 || coordinate.damping > 0.0 {
            let turn = stance.misalignment().to_scaled_axis();
            for axis in DVec3::AXES {
                self.spring(
                    Measure::Spin(axis),
                    Role::Other,
                    coordinate,
                    [turn.dot(axis), stance.spin.dot(axis)],
                );
            }
        }
        // Friction opposes the turning, or the load while there is none. Across that it acts as a damper, as
        // the same torque then only changes its direction.
        if let Some(effort) = self.friction(coordinate) {
            let load = self.memory.push[1] * self.response(Measure::Spin(DVec3::X));
            let (direction, law) = ((stance.spin - load).normalize_or(stance.axes[0]), self.limited(effort));
            self.add(Measure::Spin(direction), Role::Other, 0.0, law);
            let compliance = (stance.spin.length() / (effort * self.moment.step)).min(f64::MAX);
            for across in <[DVec3; 2]>::from(direction.any_orthonormal_pair()) {
                self.add(Measure::Spin(across), Role::Other, 0.0, law.with_compliance(compliance));
            }
        }
    }
}
