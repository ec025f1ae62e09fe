//! How both programs speak to people: each message is one line on standard error.

use clap::Parser;
use clap::error::ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

/// Like `eprintln!`, but under vpace's name, and with no panic when nobody is reading.
macro_rules! say {
    ($($format:tt)*) => { $crate::desktop::terminal::line(format_args!($($format)*)) };
}
pub(crate) use say;

pub fn line(message: impl Display) {
    // One write, as a game shares this stream.
    let line = format!("vpace: {}\n", printable(message));
    io::stderr().write_all(line.as_bytes()).ok();
}

/// Keeps a name's line breaks and escape sequences from acting on the terminal.
pub fn printable(text: impl Display) -> String {
    let shown = |c: char| match c.is_control() {
        true => c.escape_default().to_string(),
        false => c.to_string(),
    };
    text.to_string().chars().map(shown).collect()
}

/// Parses the arguments, runs `program`, and turns what it returns into a message and a status.
pub fn main<Args: Parser>(program: impl FnOnce(Args) -> anyhow::Result<ExitCode>) -> ExitCode {
    let args = match Args::try_parse() {
        Ok(args) => args,
        Err(help) if !help.use_stderr() => help.exit(),
        Err(help) if help.kind() == DisplayHelpOnMissingArgumentOrSubcommand => help.exit(),
        Err(mistake) => {
            line(one_line(&mistake));
            return ExitCode::from(2);
        }
    };
    program(args).unwrap_or_else(|error| {
        let kind = error.downcast_ref::<io::Error>().map(io::Error::kind);
        if kind != Some(io::ErrorKind::BrokenPipe) {
            say!("{error:#}");
        }
        ExitCode::FAILURE
    })
}

fn one_line(mistake: &clap::Error) -> String {
    let text = mistake.to_string();
    let paragraphs = (text.trim_start_matches("error: ").split("\n\n"))
        .filter(|paragraph| !paragraph.starts_with("For more information"))
        .map(|paragraph| Vec::from_iter(paragraph.split_whitespace()).join(" "));
    Vec::from_iter(paragraphs).join("; ")
}
