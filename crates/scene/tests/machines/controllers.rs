//! What a controller reads and what the track files hold have nothing to do with each other.

use std::sync::Mutex;

use conestep_multibody::{JointReaction, ModelError, Wrench};
use conestep_scene::{LastControl, Observer, RunError, RunOptions};
use tempfile::tempdir;

use super::*;

/// A paddle that sweeps beads over a floor.
const SCENE: &str = r#"
bodies = [
    { name = "floor", material = "m", fixed = true, shape = { type = "plane" } },
    { name = "paddle", material = "m", shape = { type = "box", size = [0.2, 0.01, 0.02] }, position = [0, 0, 0.011] },
]
joints = [{ name = "shaft", type = "revolute", bodies = ["world", "paddle"], anchor = [0, 0, 0], axis = [0, 0, 1], motor.speed = 20 }]
grains = [{ name = "beads", material = "m", count = 6, radius = 0.008, region = { type = "box", min = [0.01, 0.006, 0], max = [0.1, 0.04, 0.02] } }]
output = { every = 0.014, track = ["floor", "paddle", "shaft"], frames = [] }
"#;
const SHORT: &str = "simulation.duration=0.05";

/// Reads every third step, and stops the run in its call after so many steps.
#[derive(Default)]
struct Reader {
    stops_after: Option<u64>,
    steps: u64,
    read: Vec<([Wrench; 2], JointReaction)>,
}

impl Observer for Reader {
    fn control(&mut self, world: &mut World) -> Result<(), ModelError> {
        self.steps = world.steps();
        if self.steps.is_multiple_of(3) {
            let wrenches =
                ["floor", "paddle"].map(|name| world.take_contact_wrench(world.body(name).unwrap()).unwrap());
            self.read.push((wrenches, world.take_joint_reaction(world.joint("shaft").unwrap()).unwrap()));
        }
        Ok(())
    }

    fn must_stop(&mut self) -> bool {
        self.stops_after.take_if(|steps| *steps == self.steps).is_some()
    }
}

fn tracks(folder: &Path) -> [String; 3] {
    ["floor", "paddle", "shaft"]
        .map(|name| fs::read_to_string(folder.join(format!("track/{name}.csv"))).unwrap())
}

#[test]
fn reads_and_rows_do_not_change_each_other_even_across_a_resume() {
    on_each_backend(Path::new(""), SCENE, |with_scene| {
        // The tracks and the reads of a run that is stopped and resumed after each of these steps.
        let run = |every: &str, stops: Option<&[u64]>| {
            let (folder, reader) = (tempdir().unwrap(), Mutex::new(Reader::default()));
            let options = RunOptions::new(folder.path()).with_resume(true);
            for stop in stops.unwrap_or_default().iter().copied().map(Some).chain([None]) {
                with_scene(&[SHORT, every], &|scene| {
                    let (reader, nobody) = (&mut *reader.lock().unwrap(), &mut ());
                    reader.stops_after = stop;
                    scene.run(&options, if stops.is_some() { reader } else { nobody }).unwrap();
                });
            }
            (tracks(folder.path()), reader.into_inner().unwrap().read)
        };
        let [sparse, dense] = ["output.every=0.014", "output.every=0.002"];
        let (unread, (read, reads)) = (run(sparse, None).0, run(sparse, Some(&[])));
        assert!(reads.len() == 9 && reads.iter().any(|read| read.0[1].force() != DVec3::ZERO));
        assert_eq!(read, unread);
        assert_eq!(run(dense, Some(&[])).1, reads);
        assert_eq!(run(sparse, Some(&[9, 16])), (unread, reads));
    });
}

/// Counts its calls, and stops the run in the one after ten steps.
struct Counter(u8, Option<LastControl>);

impl Observer for Counter {
    fn control(&mut self, _: &mut World) -> Result<(), ModelError> {
        self.0 += 1;
        Ok(())
    }

    fn must_stop(&mut self) -> bool {
        self.0 == 11 && self.1.is_some()
    }

    fn last_control(&mut self) -> LastControl {
        self.1.unwrap()
    }

    fn save(&mut self) -> Vec<u8> {
        vec![self.0]
    }

    fn resume(&mut self, _: &World, saved: &[u8]) -> std::io::Result<()> {
        self.0 = saved[0];
        Ok(())
    }
}

#[test]
fn a_resumed_controller_is_called_once_for_each_step_unless_it_asks_for_a_repeat() {
    let scene = || load(SCENE, &[SHORT, "output.checkpoint_every=0.008"]).unwrap();
    for (last, calls) in [(LastControl::Whole, 25), (LastControl::Partial, 25), (LastControl::Repeatable, 26)]
    {
        let (folder, mut counter) = (tempdir().unwrap(), Counter(0, None));
        let options = RunOptions::new(folder.path()).with_resume(true);
        scene().run(&options, &mut Counter(0, Some(last))).unwrap();
        let error = scene().run(&options, &mut ()).unwrap_err();
        assert!(
            matches!(error, RunError::Unusable { .. }) && error.to_string().contains("controller"),
            "{error}"
        );
        scene().run(&options, &mut counter).unwrap();
        assert_eq!(counter.0, calls, "{last:?}");
    }
}

#[test]
fn the_contacts_that_a_controller_sees_do_not_depend_on_probes() {
    struct Counter(bool, Vec<usize>);

    impl Observer for Counter {
        fn control(&mut self, world: &mut World) -> Result<(), ModelError> {
            self.1.push(world.contacts().len());
            if world.steps() == 0 {
                world.record_contacts(self.0);
            }
            Ok(())
        }
    }

    let counts = |records: bool, probes: &str| {
        let text = format!(
            "simulation = {{ step = 0.002, duration = 0.05 }}\nmaterials.m = {{ density = 1000, friction = 0.5 }}{SCENE}{probes}"
        );
        let (scene, mut counter) =
            (SceneSource::from_text("scene", text).load().unwrap(), Counter(records, Vec::new()));
        scene.run(&RunOptions::new(tempdir().unwrap().path()), &mut counter).unwrap();
        counter.1
    };
    let probes =
        "probes = [{ name = 'p', region = { type = 'box', min = [0, 0, 0], max = [0.1, 0.1, 0.1] } }]";
    assert!(counts(true, "").last() > Some(&0));
    assert_eq!([true, false].map(|it| counts(it, probes)), [true, false].map(|it| counts(it, "")));
}
