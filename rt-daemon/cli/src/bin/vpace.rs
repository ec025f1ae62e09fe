fn main() -> std::process::ExitCode {
    vpace_cli::commands::main()
}
