//! Loads a scene that names the fuzzer's bytes as a file. `CONESTEP_FUZZ` says of which kind.
#![no_main]

use std::cell::RefCell;
use std::sync::LazyLock;

use conestep_multibody::{Checkpoint, World};
use conestep_scene::SceneSource;
use rustix::process::{Resource, Rlimit, setrlimit};
use tempfile::TempDir;

const HEAD: &str =
    "simulation = { step = 0.001, duration = 1 }\nmaterials.m = { density = 1000, friction = 0.5 }\n";
const STORED: &str = include_str!("../../../crates/scene/tests/stored/format-1/scene.toml");
/// The readers must refuse what does not fit in this, and any allocation beyond it is a crash.
const MEMORY_BYTES: u64 = 2 << 30;

static KIND: LazyLock<String> = LazyLock::new(|| std::env::var("CONESTEP_FUZZ").expect("a kind of file"));
static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

thread_local! {
    static WORLD: RefCell<World> = SceneSource::from_text("stored", STORED).load().unwrap().into_world().into();
}

libfuzzer_sys::fuzz_target!(init: prepare(), |bytes: &[u8]| {
    let body = |shape: &str| format!("bodies = [{{ name = 'b', material = 'm', {shape} }}]");
    // The length picks among the keys that change how a file is read.
    let one_of = |choices: [&'static str; 4]| choices[bytes.len() % 4];
    match KIND.as_str() {
        "scene" => load(&String::from_utf8_lossy(bytes)),
        "checkpoint" => restore(bytes),
        "grains" | "dump" => {
            let keys = one_of(["", "", ", only = '1'", ", columns = ['', 'x', 'y', 'z', 'd'], decimal_mark = ','"]);
            with_file("f", bytes, &format!("grains = [{{ name = 'g', material = 'm', file = 'f'{keys} }}]"));
        }
        "grid" => {
            let keys = one_of(["", ", size = [3, 2]", ", size = [3, 2], fill_gaps = true", ", layout = 'coordinates'"]);
            with_file("f", bytes, &body(&format!("fixed = true, shape = {{ type = 'terrain', file = 'f'{keys} }}")));
        }
        "urdf" => {
            let keys = one_of(["", ", hold = true", ", self_collision = true", ", fixed = true"]);
            with_file("f", bytes, &format!("assemblies = [{{ name = 'r', type = 'urdf', material = 'm', file = 'f'{keys} }}]"));
        }
        kind => {
            let name = if kind == "collada" { "f.dae".into() } else { format!("f.{kind}") };
            let shape = one_of(["mesh", "mesh", "mesh", "hull"]);
            with_file(&name, bytes, &body(&format!("shape = {{ type = '{shape}', file = '{name}' }}")));
        }
    }
});

fn prepare() {
    setrlimit(Resource::As, Rlimit { current: Some(MEMORY_BYTES), maximum: Some(MEMORY_BYTES) }).unwrap();
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
}

fn with_file(name: &str, bytes: &[u8], scene: &str) {
    std::fs::write(FOLDER.path().join(name), bytes).unwrap();
    load(&format!("{HEAD}{scene}"));
}

fn load(text: &str) {
    drop(SceneSource::from_text("fuzzed", text).with_folder(FOLDER.path()).load().map(|scene| scene.facts()));
}

/// The checksum is made right, or nothing behind it would be reached.
fn restore(bytes: &[u8]) {
    let content = &bytes[..bytes.len().saturating_sub(4)];
    if let Ok(checkpoint) =
        Checkpoint::from_bytes([content, &crc32fast::hash(content).to_le_bytes()].concat())
    {
        WORLD.with_borrow_mut(|world| drop(world.restore(&checkpoint).map(|()| world.states().count())));
    }
}
