//! A build without MPI, in a process that a launcher has started.
#![cfg(not(feature = "mpi"))]

use std::process::Command;

use conestep_cluster::{Launch, LaunchError};

#[test]
fn one_of_several_ranks_refuses_to_work_alone() {
    if std::env::var_os("PMI_SIZE").is_some() {
        assert_eq!(
            (Launch::join().unwrap_err(), Launch::is_first()),
            (LaunchError::BuiltWithoutMpi(3), false)
        );
        return;
    }
    assert!(Launch::join().unwrap().team().size() == 1 && Launch::is_first());
    // This test again, as the second of three.
    let launched =
        Command::new(std::env::current_exe().unwrap()).envs([("PMI_SIZE", "3"), ("PMI_RANK", "1")]).output();
    let said = String::from_utf8(launched.unwrap().stdout).unwrap();
    assert!(said.contains("1 passed"), "{said}");
}
