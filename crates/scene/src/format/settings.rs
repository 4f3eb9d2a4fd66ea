//! `[simulation]`, `[solver]` and `[fluid]`.

use conestep_multibody::{
    Fluid, FrictionModel, Method, Precision, SolverSettings, Stabilisation, WorldBuilder,
};

use crate::SceneError;
use crate::document::{Field, Table};
use crate::schedule::MOST_STEPS;

pub(super) struct Settings {
    pub(super) builder: WorldBuilder,
    /// Seconds.
    pub(super) duration: f64,
}

pub(super) fn read(root: &Table<'_>) -> Result<Settings, SceneError> {
    let simulation = root
        .require("simulation")?
        .table(&["step", "duration", "gravity", "seed", "periodic", "start", "substeps"])?;
    let step = simulation.optional("step", Field::positive)?;
    let duration = simulation.require("duration")?.positive()?;
    step.map_or(Ok(()), |step| check_steps(root, step, duration))?;

    let mut builder = step.map_or_else(WorldBuilder::default, WorldBuilder::new);
    if let Some(gravity) = simulation.get("gravity") {
        builder = builder.with_gravity(gravity.vector()?);
    }
    if let Some(seed) = simulation.get("seed") {
        builder = builder.with_seed(seed.whole()?);
    }
    if let Some(substeps) = simulation.get("substeps") {
        builder = builder.with_substeps(substeps.whole()?);
    }
    if let Some(periodic) = simulation.get("periodic") {
        const AXES: [&str; 3] = ["x", "y", "z"];
        let periodic = periodic.table(&AXES)?;
        for (axis, key) in AXES.into_iter().enumerate() {
            if let Some([min, max]) = periodic.optional(key, Field::numbers)? {
                builder = builder.with_periodic(axis, min, max);
            }
        }
    }
    if let Some(solver) = root.get("solver") {
        let solver = solver.table(&[
            "method",
            "friction",
            "tolerance",
            "precision",
            "coarse_correction",
            "max_iterations",
            "omega",
            "lambda",
            "symmetric",
            "stabilisation",
        ])?;
        builder = builder.with_solver(solver_settings(&solver)?);
        if let Some(field) = solver.get("stabilisation") {
            builder = builder.with_stabilisation(stabilisation(&field)?);
        }
    }
    if let Some(field) = root.get("fluid") {
        builder = builder.with_fluid(fluid(&field)?);
    }
    Ok(Settings { builder, duration })
}

/// Refuses a run with too many steps. Both are in seconds.
pub(super) fn check_steps(root: &Table<'_>, step: f64, duration: f64) -> Result<(), SceneError> {
    let field =
        root.get("simulation").and_then(|it| it.get("duration")).filter(|_| duration / step > MOST_STEPS);
    field.map_or(Ok(()), |it| Err(it.error(format!("takes more than {MOST_STEPS:e} steps of {step:e} s"))))
}

fn fluid(field: &Field<'_>) -> Result<Fluid, SceneError> {
    let table = field.table(&["density", "viscosity", "drag_coefficient", "level", "velocity"])?;
    let fluid = Fluid::new(table.require("density")?.number()?)
        .with_viscosity(table.optional("viscosity", Field::number)?.unwrap_or(0.0))
        .with_drag_coefficient(table.optional("drag_coefficient", Field::number)?.unwrap_or(0.0))
        .with_velocity(table.optional("velocity", Field::vector)?.unwrap_or_default());
    Ok(match table.optional("level", Field::number)? {
        Some(level) => fluid.with_level(level),
        None => fluid,
    })
}

fn solver_settings(solver: &Table<'_>) -> Result<SolverSettings, SceneError> {
    let mut settings = SolverSettings::default();
    if let Some(field) = solver.get("method") {
        let methods = [
            ("auto", Method::Auto),
            ("sweeps", Method::Sweeps),
            ("pgs", Method::Pgs),
            ("pgj", Method::Pgj),
            ("apgd", Method::Apgd),
            ("newton", Method::Newton),
        ];
        settings = settings.with_method(field.choice(&methods)?);
    }
    if !matches!(settings.method(), Method::Pgs | Method::Pgj) {
        solver.forbid(
            &["omega", "lambda", "symmetric"],
            "has an effect only with the methods `pgs` and `pgj`",
        )?;
    }
    if let Some(field) = solver.get("friction") {
        let models = [("coulomb", FrictionModel::Coulomb), ("relaxed", FrictionModel::Relaxed)];
        settings = settings.with_friction(field.choice(&models)?);
    }
    if let Some(field) = solver.get("tolerance") {
        settings = settings.with_tolerance(field.number()?);
    }
    if !matches!(settings.method(), Method::Auto | Method::Sweeps) {
        solver.forbid(
            &["precision", "coarse_correction"],
            "has an effect only with the methods `auto` and `sweeps`",
        )?;
    }
    if let Some(field) = solver.get("precision") {
        let precisions =
            [("auto", Precision::Auto), ("single", Precision::Single), ("double", Precision::Double)];
        settings = settings.with_precision(field.choice(&precisions)?);
    }
    if let Some(field) = solver.get("coarse_correction") {
        settings = settings.with_coarse_correction(field.boolean()?);
    }
    if let Some(field) = solver.get("max_iterations") {
        settings = settings.with_max_iterations(field.whole()?);
    }
    if let Some(field) = solver.get("omega") {
        settings = settings.with_omega(field.number()?);
    }
    if let Some(field) = solver.get("lambda") {
        settings = settings.with_lambda(field.number()?);
    }
    if let Some(field) = solver.get("symmetric") {
        settings = settings.with_symmetric(field.boolean()?);
    }
    Ok(settings)
}

fn stabilisation(field: &Field<'_>) -> Result<Stabilisation, SceneError> {
    if field.is_table() {
        return Ok(match field.table(&["scaled", "clamped"])?.one_of(["scaled", "clamped"])? {
            ("scaled", share) => Stabilisation::Scaled(share.number()?),
            (_, speed) => Stabilisation::Clamped(speed.number()?),
        });
    }
    if let word @ ("scaled" | "clamped") = field.text()? {
        return Err(field.error(format!("`{word}` needs a value, as in {{ {word} = 0.2 }}")));
    }
    field.choice(&[
        ("gentle", Stabilisation::Gentle),
        ("plain", Stabilisation::Plain),
        ("projected", Stabilisation::Projected),
    ])
}
