//! What to say of an unknown key: it may be misspelt, or belong to another table or to another program.

use crate::error::suggest;

/// Each key or `type` of ours, with what LIGGGHTS, Chrono, Yade, MuJoCo, Rapier or plain habit call it, [spelt alike](plain).
const SYNONYMS: [(&str, &[&str]); 50] = [
    ("step", &["dt", "timestep", "stepsize", "deltat", "h"]),
    ("duration", &["endtime", "tend", "tmax", "totaltime", "time", "stoptime", "run", "end"]),
    ("gravity", &["g", "gravitationalacceleration"]),
    ("seed", &["randomseed"]),
    ("periodic", &["boundary", "pbc", "periodicity"]),
    ("start", &["restart", "readrestart", "initialstate", "qpos"]),
    ("simulation", &["sim", "option", "settings", "world", "system"]),
    ("grains", &["particles", "atoms", "spheres"]),
    ("bodies", &["walls", "wall", "objects", "worldbody", "meshes"]),
    ("joints", &["constraints", "links"]),
    ("method", &["solver", "algorithm", "type"]),
    ("tolerance", &["tol", "eps", "accuracy"]),
    ("max_iterations", &["iterations", "maxiter", "maxiters", "niter"]),
    ("density", &["rho"]),
    (
        "friction",
        &[
            "mu",
            "coefficientoffriction",
            "coefficientfriction",
            "staticfriction",
            "slidingfriction",
            "frictioncoefficient",
            "frictionloss",
        ],
    ),
    ("kinetic_friction", &["dynamicfriction", "muk"]),
    (
        "restitution",
        &[
            "coefficientofrestitution",
            "coefficientrestitution",
            "restitutioncoefficient",
            "cor",
            "e",
            "en",
            "bounciness",
            "elasticity",
        ],
    ),
    ("rolling_coefficient", &["coefficientrollingfriction", "mur"]),
    ("spinning_friction", &["torsionalfriction", "twistingfriction"]),
    ("youngs_modulus", &["young", "youngs", "modulus", "elasticmodulus"]),
    ("poissons_ratio", &["nu", "poisson"]),
    ("shape", &["geometry", "geom", "collider", "mesh"]),
    ("type", &["kind", "style", "shape"]),
    ("size", &["dimensions", "extents", "lengths"]),
    ("length", &["height"]),
    ("radius", &["r", "radii"]),
    ("position", &["pos", "location", "translation", "origin", "center", "centre", "xyz"]),
    ("center", &["position", "pos", "origin"]),
    ("rotation", &["orientation", "ori", "quat", "quaternion", "euler", "rpy"]),
    ("velocity", &["vel", "v", "linvel", "linearvelocity", "initialvelocity"]),
    ("angular_velocity", &["omega", "angvel", "spin"]),
    ("surface_velocity", &["surfacevel", "conveyor"]),
    ("fixed", &["static", "isfixed", "isstatic"]),
    ("center_of_mass", &["com", "cog"]),
    ("motion", &["move", "kinematic"]),
    ("count", &["n", "number", "num", "nparticles", "numparticles", "particlesinregion"]),
    ("packing", &["volumefraction", "volumefractionregion", "solidfraction", "packingfraction"]),
    ("rate", &["particlerate"]),
    ("file", &["path", "filename"]),
    ("length_unit", &["unit", "units"]),
    ("columns", &["names", "header", "usecols"]),
    ("anchor", &["pivot", "point", "position", "pos"]),
    ("limits", &["range"]),
    ("box", &["cube", "cuboid", "block"]),
    ("terrain", &["heightfield", "hfield", "heightmap"]),
    ("clump", &["multisphere"]),
    ("revolute", &["hinge", "continuous"]),
    ("prismatic", &["slide", "slider"]),
    ("spherical", &["ball"]),
    ("every", &["interval", "period", "outputinterval", "dumpevery"]),
];

/// Keys, one that the table they were found in has, if that matters, and the advice.
const HINTS: [(&[&str], &str, &str); 9] = [
    (&["diameter", "d"], "radius", "give `radius`, which is half of it"),
    (&["half_extents", "half_size"], "size", "give `size`, the full edge lengths"),
    (&["friction_angle"], "friction", "give `friction`, which is the tangent of it"),
    (&["steps", "nsteps", "num_steps"], "duration", "give `duration`, in seconds"),
    (&["fps", "frequency"], "every", "give `every`, the time between rows"),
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

/// For a key or a choice that is none of the `known` ones.
pub(crate) fn hint(word: &str, known: &[&str]) -> String {
    let key = plain(word);
    let is_among = |words: &[&str]| words.iter().any(|word| plain(word) == key);
    let advice = HINTS.iter().find(|it| is_among(it.0) && (it.1.is_empty() || known.contains(&it.1)));
    let ours = known.iter().copied().find(|&ours| plain(ours) == key);
    let ours =
        ours.or_else(|| SYNONYMS.iter().find(|it| known.contains(&it.0) && is_among(it.1)).map(|it| it.0));
    match (ours.filter(|_| !key.is_empty()), advice) {
        (Some(ours), _) => format!("did you mean `{ours}`?"),
        (None, Some(advice)) => advice.2.to_owned(),
        (None, None) => suggest(word, known.iter().copied()),
    }
}

/// In lower case and without punctuation, so that `youngsModulus` and `youngs_modulus` are the same.
fn plain(word: &str) -> String {
    word.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_engines_word_leads_to_ours_where_the_table_has_it() {
        for (key, ours) in
            [("timeStep", "step"), ("coefficientFriction", "friction"), ("YoungsModulus", "youngs_modulus")]
        {
            assert_eq!(hint(key, &["name", ours]), format!("did you mean `{ours}`?"));
            assert_eq!(hint(key, &["name"]), "the only one is `name`");
        }
        assert!(hint("diameter", &["radius"]).contains("half"));
    }
}
