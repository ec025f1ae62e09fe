//! The reference has every command, flag and variable. `make reference` writes the page of commands.

use crate::player::assert_has;
use clap::{Arg, Command, CommandFactory};
use std::fmt::Write;

const PAGE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../docs/reference/commands.md"
);
const OPENING: &str = "# Commands

`make reference` writes this page from the code. Each command's `--help` adds examples. A mistake is one line on standard error, and gives
status 2 for a bad command line, and otherwise 1.
";

fn row(argument: &Arg) -> String {
    let mut help = argument.get_help().unwrap_or_default().to_string();
    if let ([default], true) = (
        argument.get_default_values(),
        argument.get_action().takes_values(),
    ) {
        write!(help, " [default: {}]", default.to_string_lossy()).unwrap();
    }
    let [argument, help] = [argument.to_string(), help].map(|it| it.replace('|', "\\|"));
    format!("| `{argument}` | {help} |\n")
}

/// A flag that an earlier command has too is only named.
fn describe(command: &Command, name: &str, page: &mut String) {
    write!(page, "\n## `{name}`\n\n{}.\n", command.get_about().unwrap()).unwrap();
    let is_own =
        |it: &&Arg| !it.is_hide_set() && !["help", "version"].contains(&it.get_id().as_str());
    let (known, new): (Vec<_>, Vec<_>) =
        (command.get_arguments().filter(is_own)).partition(|it| page.contains(&row(it)));
    if !new.is_empty() {
        *page += "\n| argument | meaning |\n|---|---|\n";
        page.extend(new.into_iter().map(row));
    }
    if !known.is_empty() {
        let names = Vec::from_iter(known.iter().map(|it| format!("`{it}`")));
        write!(page, "\nIt takes {} as above.\n", names.join(", ")).unwrap();
    }
    for inner in shown(command) {
        describe(inner, &format!("{name} {}", inner.get_name()), page);
    }
}

fn shown(command: &Command) -> impl Iterator<Item = &Command> {
    (command.get_subcommands()).filter(|it| !it.is_hide_set() && it.get_name() != "help")
}

fn programs() -> [Command; 2] {
    let mut programs = [
        vpace_cli::commands::Args::command(),
        vpace_cli::daemon::Args::command(),
    ];
    programs.iter_mut().for_each(Command::build);
    programs
}

#[test]
fn the_page_of_commands_is_what_the_code_gives() {
    let mut page = OPENING.to_owned();
    for program in programs() {
        describe(&program, program.get_name(), &mut page);
    }
    if std::env::var_os("VPACE_TEST_WRITE").is_some() {
        std::fs::write(PAGE, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(PAGE).unwrap() == page,
        "run `make reference`"
    );
}

#[test]
fn each_commands_help_has_an_example() {
    let programs = programs();
    for command in programs.iter().chain(shown(&programs[0])) {
        assert_has(&command.clone().render_help().to_string(), "Example");
    }
}

#[test]
fn each_variable_is_described() {
    let page = include_str!("../../../../docs/reference/settings.md");
    let names = include_str!("../../../../uapi/src/env.rs").split('"');
    for variable in names.filter(|name| name.starts_with("VPACE")) {
        assert_has(page, &format!("`{variable}`"));
    }
}
