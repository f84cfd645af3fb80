use std::process::ExitCode;

fn main() -> ExitCode {
    jvmfit::run()
}
