//! The `horolog` command.

fn main() -> std::process::ExitCode {
    horolog::cli::main(std::env::args_os(), None).into()
}
