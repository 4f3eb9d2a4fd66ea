//! Runs `cargo fuzz` on the readers of users' files, one kind after another.

use crate::{Outcome, cargo, root, run, target_folder};

const SECONDS: u32 = 600;
/// Each kind, with the folder of the files that it starts from.
const KINDS: [(&str, &str); 9] = [
    ("scene", "crates/scene/scenes"),
    ("grains", "xtask/fuzz/seeds/grains"),
    ("dump", "xtask/fuzz/seeds/dump"),
    ("grid", "xtask/fuzz/seeds/grid"),
    ("stl", "xtask/fuzz/seeds/stl"),
    ("obj", "xtask/fuzz/seeds/obj"),
    ("collada", "xtask/fuzz/seeds/collada"),
    ("urdf", "xtask/fuzz/seeds/urdf"),
    ("checkpoint", "crates/scene/tests/stored/format-1/results/checkpoints"),
];

/// Those that are `wanted`, or all. It stops at the first finding, which is kept in `target/fuzz`.
pub(crate) fn fuzz(wanted: &[String]) -> Outcome<()> {
    if let Some(unknown) = wanted.iter().find(|word| KINDS.iter().all(|kind| kind.0 != *word)) {
        return Err(format!("`{unknown}` is none of {}", KINDS.map(|kind| kind.0).join(", ")).into());
    }
    let home = target_folder()?.join("fuzz");
    for (kind, seeds) in
        KINDS.into_iter().filter(|kind| wanted.is_empty() || wanted.iter().any(|it| it == kind.0))
    {
        let corpus = home.join(kind);
        std::fs::create_dir_all(&corpus)?;
        // The sanitisers need a nightly compiler, and the readers have no unsafe code.
        let mut command =
            cargo("fuzz run readers --sanitizer none --codegen-units 16 --fuzz-dir xtask/fuzz --target-dir");
        command.args([&home, &corpus, &root().join(seeds)]).args(["--", "-timeout=20"]);
        command
            .arg(format!("-max_total_time={SECONDS}"))
            .arg(format!("-artifact_prefix={}-", corpus.display()));
        run(command.env("CONESTEP_FUZZ", kind))?;
    }
    Ok(())
}
