fn main() -> std::process::ExitCode {
    vpace_cli::daemon::main()
}
