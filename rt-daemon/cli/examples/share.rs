//! Writes a package's man pages, shell completions and layer manifests into `PREFIX/share`.

use anyhow::Context;
use clap::CommandFactory;
use clap_complete::Shell;
use std::fs;
use std::path::{Path, PathBuf};
use vpace_cli::{commands, daemon};
use vpace_rt_daemon::launch::{MANIFESTS, Width};

fn main() -> anyhow::Result<()> {
    let prefix = std::env::args_os().nth(1).context("usage: share PREFIX")?;
    let share = PathBuf::from(prefix).join("share");
    let folder = |name: &str| fs::create_dir_all(share.join(name)).map(|()| share.join(name));

    for mut program in [commands::Args::command(), daemon::Args::command()] {
        clap_mangen::generate_to(program.clone(), folder("man/man1")?)?;
        let name = program.get_name().to_owned();
        for (shell, place) in [
            (Shell::Bash, "bash-completion/completions"),
            (Shell::Zsh, "zsh/vendor-completions"),
            (Shell::Fish, "fish/vendor_completions.d"),
        ] {
            clap_complete::generate_to(shell, &mut program, &name, folder(place)?)?;
        }
    }

    folder(MANIFESTS)?;
    for width in Width::ALL {
        let library = Path::new("../../../lib").join(width.library_path());
        fs::write(share.join(width.manifest_path()), width.manifest(&library)?)?;
    }
    Ok(())
}
