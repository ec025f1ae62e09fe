//! `vpace env`.

use super::flags::Flags;
use crate::launch::own_libraries;
use anyhow::{Context, ensure};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use vpace_rt_daemon::config::Config;
use vpace_rt_daemon::launch::{Libraries, Start, Variables, Width, stage::Stage};
use vpace_rt_daemon::{Address, Host};
use vpace_uapi::env::LAYER_LIBRARY;

/// Print the variables that `vpace run` would give a game, for a launcher that starts it itself
#[derive(clap::Args)]
#[command(after_help = "Examples:
  vpace-daemon & (eval \"$(vpace env --cap 30)\"; exec vkcube)
  vpace env --json --session my-launcher -- wine game.exe")]
pub struct Args {
    #[command(flatten)]
    flags: Flags,
    /// The folder of vpace's libraries, such as /usr/lib/vpace [default: this program's own]
    #[arg(long, value_name = "FOLDER")]
    libraries: Option<PathBuf>,
    /// Print one object, in which null is a variable to unset
    #[arg(long)]
    json: bool,
    /// The game and its arguments, which tell where its own dxvk.conf may lie. It is not started
    #[arg(value_name = "GAME", trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let libraries = &match &args.libraries {
        Some(folder) => Libraries {
            folder: std::path::absolute(folder)?,
            embedded: |_, _| &[],
        },
        None => own_libraries(),
    };
    ensure!(
        libraries.layer(Width::NATIVE).is_some(),
        libraries.lack(LAYER_LIBRARY)
    );
    let (inherited, is_sandboxed) = (&Variables::of_this_process(), false);
    let stage = Stage {
        libraries,
        inherited,
        is_sandboxed,
    };
    let address =
        (args.flags.daemon()).map_or(Address::of_session(Address::DEFAULT_SESSION), Ok)?;
    let status = Host::join(&address).and_then(|host| host.peek()).ok();
    let config = (status.as_ref())
        .is_none_or(|it| it.daemon.player_settings)
        .then(Config::load);
    let start = Start::new(
        stage,
        &args.command,
        args.flags.settings(),
        args.flags.observe,
    );
    let mut game = start.environment(&address, status.is_some(), config.and_then(Result::ok));
    args.flags.finish(&mut game);

    let mut out = io::stdout();
    if args.json {
        let mut json = BTreeMap::new();
        for (name, value) in &game.variables {
            let text = |it: &OsString| {
                it.to_str()
                    .map(String::from)
                    .with_context(|| format!("{name} is not UTF-8, which JSON must be"))
            };
            json.insert(name, value.as_ref().map(text).transpose()?);
        }
        return Ok(writeln!(out, "{}", serde_json::to_string_pretty(&json)?)?);
    }
    for (name, value) in &game.variables {
        match value {
            Some(value) => {
                let quoted = shlex::bytes::try_quote(value.as_bytes())?;
                out.write_all(&[b"export ", name.as_bytes(), b"=", &quoted, b"\n"].concat())?;
            }
            None => writeln!(out, "unset {name}")?,
        }
    }
    Ok(())
}
