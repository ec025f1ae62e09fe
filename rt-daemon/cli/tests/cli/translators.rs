//! What `vpace run` adds for DXVK, and that the user's own settings win.

use crate::player::{CUBE, Player, assert_has};
use serde_json::json;
use vpace_uapi::env::DXVK_OPTIONS as DXVK;

const RUN: &str = "vpace run --source virtual:240";

/// With a stand-in for Wine, which prints what the layer and DXVK would read.
fn player() -> Player {
    let player = Player::new();
    player.ok(r#"cat > wine <<'END'
#!/bin/sh
printf %s "${DXVK_CONFIG--}|${VPACE_TRANSLATOR_SETTINGS--}"
END
        chmod +x wine; mkdir -p 'My Game/Bin/Win64' other
        touch 'My Game/Game.exe' 'My Game/Bin/Win64/Shipping.exe' other/Other.exe"#);
    player
}

fn is_added(player: &Player, script: &str) -> bool {
    player.ok(script).out.starts_with(DXVK)
}

#[test]
fn a_game_gets_the_same_with_and_without_a_cap() {
    let player = player();
    let gets = |before: &str, flags: &str| {
        (player.ok(&format!("{before} {RUN} {flags} -- ./wine Game.exe"))).out
    };
    let (on, off) = (format!("{DXVK}|-"), "-|0");
    for flags in ["", "--cap 30", "--cap off", "--prefer latency"] {
        assert_eq!(gets("", flags), on);
    }
    assert_eq!(
        [gets("", "--observe"), gets("VPACE_DISABLE=1", "")],
        ["-|-"; 2]
    );

    player.save_config("[game.Game]\ntranslator_settings = false");
    assert_eq!(gets("", ""), off);
    assert_eq!(gets("VPACE_TRANSLATOR_SETTINGS=1", ""), on);
    assert_eq!(
        gets("VPACE_TRANSLATOR_SETTINGS=0", "--translator-settings on"),
        on
    );
    player.save_config("[game.Other]\ntranslator_settings = 'off'");
    assert_eq!(gets("", ""), on);
    assert_eq!(gets("VPACE_TRANSLATOR_SETTINGS=0", ""), off);
    assert_eq!(gets("", "--translator-settings off"), off);
    assert_eq!(gets(&format!("{RUN} --"), ""), on);
    assert_eq!(gets(&format!("{RUN} --"), "--translator-settings off"), off);
}

#[test]
fn the_users_variable_wins_and_is_kept() {
    let player = player();
    for (own, added) in [
        ("a = \"b;[x.exe]", true),
        ("a=b; dxgi.syncInterval = 0", true),
        ("a=b; dxvk.tearFree = True", false),
        ("dxvk.tearFree=False", false),
    ] {
        let ours = if added {
            format!("{DXVK};")
        } else {
            String::new()
        };
        for launchers in [format!("{RUN} --"), format!("{RUN} -- {RUN} --")] {
            let seen = player
                .ok(&format!("DXVK_CONFIG='{own}' {launchers} ./wine"))
                .out;
            assert_eq!(seen, format!("{ours}{own}|-"));
        }
    }
    assert!(!is_added(
        &player,
        &format!("{RUN} -- env DXVK_CONFIG_FILE=a ./wine")
    ));
}

#[test]
fn the_users_files_win_wherever_dxvk_would_read_them() {
    let player = player();
    let set = "dxvk.tearFree = True";
    let in_section = |program| format!("[{program}]\\r\\n{set}\\r\\n");
    for (variable, file, text, wins) in [
        ("", "dxvk.conf", set, true),
        ("", "My Game/DXVK.conf", set, true),
        ("", "My Game/Bin/Win64/dxvk.conf", set, true),
        ("", "other/dxvk.conf", set, false),
        (
            "",
            "dxvk.conf",
            &format!("# {set}\\ndxgi.maxFrameLatency = 1"),
            false,
        ),
        ("", "dxvk.conf", &in_section("Game.exe"), true),
        ("", "dxvk.conf", &in_section("Shipping.exe"), true),
        ("", "dxvk.conf", &in_section("Other.exe"), false),
        ("$HOME/other/mine", "other/mine", set, true),
        (r"Z:$HOME\\OTHER\\mine", "other/mine", set, true),
        ("mine", "My Game/mine", set, true),
        ("absent", "dxvk.conf", set, false),
        (r"C:\\unknown", "unused", "", true),
    ] {
        let script = format!(
            "printf '{text}' > '{file}'; trap \"rm '{file}'\" EXIT
            DXVK_CONFIG_FILE={variable} {RUN} --cap 30 -- ./wine 'My Game/Game.exe'"
        );
        assert_eq!(is_added(&player, &script), !wins, "{script}");
    }
    let any_game = format!("{RUN} --cap 30 -- ./wine");
    let sectioned = format!(
        "printf '{}' > dxvk.conf; {any_game}",
        in_section("Other.exe")
    );
    assert!(!is_added(&player, &sectioned));
    assert!(!is_added(
        &player,
        &format!("rm dxvk.conf; mkfifo dxvk.conf; {any_game}")
    ));
}

#[test]
fn a_32_bit_game_gets_it_only_with_a_32_bit_layer() {
    let player = player();
    let compile = |path: &str, machine: &[u8]| {
        let bytes = [&[0; 0x3c][..], &[0x40, 0, 0, 0], b"PE\0\0", machine].concat();
        std::fs::write(player.path("home").join(path), bytes).unwrap();
    };
    let run = format!("{RUN} -- ./wine 'My Game/Game.exe'");
    compile("My Game/Game.exe", &[0x4c, 0x01]);
    compile("My Game/Bin/Win64/Shipping.exe", &[0x64, 0x86]);
    assert!(is_added(&player, &run));
    compile("My Game/Bin/Win64/Shipping.exe", &[0x4c, 0x01]);
    // A build may have its own 32-bit layer inside it.
    let manifests = format!("{RUN} -- sh -c 'ls ${{XDG_CONFIG_DIRS%%:*}}/vulkan/implicit_layer.d'");
    let has_layer = player.ok(&manifests).out.contains("vpace_32");
    assert_eq!(is_added(&player, &run), has_layer);
    std::fs::create_dir(player.path("bin/32")).unwrap();
    std::fs::write(player.path("bin/32/libVkLayer_vpace.so"), "32").unwrap();
    assert!(is_added(&player, &run));
}

#[test]
fn status_shows_what_was_added() {
    let player = Player::new().with_display();
    let _game = player.start(&format!("{RUN} --session $S --cap 30 -- {CUBE}"));
    let added = json!(["dxvk.tearFree=False"]);
    player.awaits("/games/0/translator_settings", added);
    assert_has(
        &player.ok("vpace status --verbose --session $S").out,
        "dxvk.tearFree=False",
    );
    // It means nothing to a player of a Vulkan game.
    let plain = player.ok("vpace status --session $S").out;
    assert!(!plain.contains("Direct3D"), "{plain}");
}
