//! Checks and benchmarks of the workspace.
