fn main() -> std::process::ExitCode {
    vpace_cli::command::main()
}
