//! The `conestep` command. It lives in the library, so that the Python package has it too.

fn main() -> std::process::ExitCode {
    // Mesa's drivers look for a Wayland display, and print an error if this variable is unset, as it is in most batch
    // jobs. Under a path that is no folder they find no display either, and say nothing.
    #[cfg(target_os = "linux")]
    if std::env::var_os("XDG_RUNTIME_DIR").is_none_or(|folder| folder.is_empty()) {
        #[allow(unsafe_code)]
        // SAFETY: this is the first thing that the process does, so no other thread can be reading the environment.
        unsafe {
            std::env::set_var("XDG_RUNTIME_DIR", "/dev/null");
        }
    }
    conestep::command::main(std::env::args_os().collect()).into()
}
