//! What to say of an unknown key that is no misspelling: one of another table, or of another program.

/// Keys, one that the table they were found in has, if that matters, and the advice.
const HINTS: [(&[&str], &str, &str); 7] = [
    (
        &["surface_energy", "surface_energy_density", "jkr_surface_energy"],
        "work_of_adhesion",
        "give `work_of_adhesion`, which is twice the surface energy between like surfaces",
    ),
    (
        &["cohesion_energy_density", "cohesionenergydensity"],
        "cohesion",
        "give `cohesion`, a force, or `work_of_adhesion`, an energy for each unit of area",
    ),
    (
        &["coefficient_of_restitution", "coefficientrestitution", "cor"],
        "restitution",
        "did you mean `restitution`?",
    ),
    (
        &["coefficient_of_friction", "coefficientfriction", "static_friction"],
        "restitution",
        "did you mean `friction`?",
    ),
    (&["interval", "period"], "every", "did you mean `every`?"),
    (&["anisotropy"], "", "only an entry of [[bodies]] has it"),
    (
        &[
            "density",
            "friction",
            "kinetic_friction",
            "restitution",
            "tangential_restitution",
            "rolling_friction",
            "rolling_coefficient",
            "spinning_friction",
            "cohesion",
            "work_of_adhesion",
            "surface_tension",
            "bridge_volume",
            "youngs_modulus",
            "poissons_ratio",
            "crushing_strength",
        ],
        "material",
        "it belongs to the material, under [materials.NAME]",
    ),
];

/// For a key that a table with the `known` ones does not have.
pub(crate) fn hint(key: &str, known: &[&str]) -> Option<&'static str> {
    let key = key.to_lowercase();
    let applies = |keys: &[&str], beside: &str| {
        keys.contains(&key.as_str()) && (beside.is_empty() || known.contains(&beside))
    };
    HINTS.iter().find(|it| applies(it.0, it.1)).map(|it| it.2)
}
