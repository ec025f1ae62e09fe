//! The layer loads exactly once, on real loaders, wherever its manifests lie.

use crate::player::{CUBE, LAYER, Player, assert_has};
use std::path::Path;
use std::process::Command;

const RUN: &str = "VK_LOADER_DEBUG=layer vpace run --session $S --source virtual:240 --cap 30";

/// As Steam's container does, this leaves the game one folder with a copy of every manifest. A tmpfs
/// lists files by when they were made, so the first argument, `cat` or `tac`, decides the order.
const ONE_FOLDER: &str = r#"order=$1; shift
root=$(mktemp -d /dev/shm/vpace-test.XXXXXX); trap 'rm -r "$root"' EXIT
layers=vulkan/implicit_layer.d; mkdir -p "$root/$layers"
for from in "${XDG_CONFIG_DIRS%%:*}" ~/.local/share ~/package; do ls "$from/$layers"/*.json; done |
    $order | cat -n | while read -r number manifest; do cp "$manifest" "$root/$layers/$number.json"; done
XDG_CONFIG_DIRS=/none XDG_DATA_HOME=/none XDG_DATA_DIRS=$root:/usr/share "$@"
"#;

/// The words that run a program on Debian testing's loader, and on the C library that it needs.
fn newest_loader(player: &Player) -> String {
    let default = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/testbed");
    let testbed = std::env::var_os("VPACE_TESTBED").map_or(default, Into::into);
    let libraries = testbed.join("newest-loader/usr/lib/x86_64-linux-gnu");
    // The player may not read the checkout.
    let copy = player.path("loader");
    let copied = Command::new("cp")
        .arg("-r")
        .args([&libraries, &copy])
        .status();
    assert!(copied.unwrap().success(), "run `make testbed` first");
    let loader = std::fs::read_link(copy.join("libvulkan.so.1")).unwrap();
    let version = loader
        .to_str()
        .unwrap()
        .split('.')
        .flat_map(str::parse::<u32>);
    assert!(version.ge([1, 4, 340]), "{loader:?}");
    format!(
        "{0}/ld-linux-x86-64.so.2 --library-path {0}",
        copy.display()
    )
}

/// Gives the loader's line about it.
#[track_caller]
fn loads_once_and_caps(player: &Player, script: &str) -> String {
    let said = player.ok(script).err;
    let inserted = |line: &&str| line.contains("Insert instance layer \"VK_LAYER_VPACE");
    let lines = Vec::from_iter(said.lines().filter(inserted));
    assert_eq!(lines.len(), 1, "{script}: {said}");
    assert_has(&said, "cap=30 gate=");
    lines[0].into()
}

#[test]
fn in_one_folder_with_installed_layers_in_either_order_on_old_and_new_loaders() {
    let player = Player::new().with_display();
    std::fs::create_dir(player.path("bin/32")).unwrap();
    std::fs::write(player.path("bin/32").join(LAYER), "").unwrap();
    std::fs::write(player.path("one-folder"), ONE_FOLDER).unwrap();
    player.ok("vpace install && XDG_DATA_HOME=~/package vpace install");
    for loader in [String::new(), newest_loader(&player)] {
        for order in ["cat", "tac"] {
            let game = |variable| {
                format!(
                    "{RUN} -- bash ../one-folder {order} env {variable} {loader} /usr/bin/{CUBE} --c 3"
                )
            };
            let own = player.path("bin").join(LAYER).display().to_string();
            assert_has(&loads_once_and_caps(&player, &game("")), &own);
            loads_once_and_caps(&player, &game("VPACE=1"));
        }
    }
}

#[test]
fn with_nothing_installed_and_a_launcher_that_sets_vpace_to_1() {
    let player = Player::new().with_display();
    loads_once_and_caps(&player, &format!("{RUN} -- env VPACE=1 {CUBE} --c 3"));
    let doctor = player.run(&format!("{RUN} -- vpace doctor --verbose"));
    assert_has(&doctor.out, "not installed");
}

#[test]
fn from_a_home_whose_name_means_something_to_a_search_path() {
    for (home, why_not_installed) in [
        ("my home", None),
        ("a$b", None),
        ("a:b", Some("a colon")),
        ("$PLATFORM", Some("$PLATFORM")),
        ("${LIB}", Some("$LIB")),
    ] {
        let player = Player::new().with_display();
        player.ok(&format!("mkdir '{home}'; cp -r ../bin '{home}'"));
        let vpace = format!("export HOME=$PWD/'{home}'; vpace() {{ ~/bin/vpace \"$@\"; }};");
        loads_once_and_caps(&player, &format!("{vpace} {RUN} -- {CUBE} --c 3"));
        let preloaded = "sh -c 'grep -m1 libvpace_gl /proc/self/maps'";
        player.ok(&format!("{vpace} {RUN} -- {preloaded}"));
        // What could not go into the home folder lies outside the test's.
        let tidy = r#"sh -c 'rm -rf "${LD_PRELOAD%/vpace/*}" "${XDG_CONFIG_DIRS%%:*}"'"#;
        player.ok(&format!("{vpace} {RUN} -- {tidy}"));

        let installed = player.run(&format!("{vpace} vpace install"));
        if let Some(part) = why_not_installed {
            assert_eq!(
                (installed.code, installed.err.lines().count()),
                (Some(1), 1)
            );
            assert_has(&installed.err, &format!("which has {part} in it"));
        } else {
            let variables = "VK_LOADER_DEBUG=layer VPACE=1 VPACE_SESSION=$S VPACE_CAP=30";
            loads_once_and_caps(&player, &format!("{vpace} {variables} {CUBE} --c 3"));
        }
    }
}
