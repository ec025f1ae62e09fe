//! What `vpace run` adds for DXVK and vkd3d-proton, and that the user's own settings win.

use crate::player::{CUBE, Player, assert_has};
use serde_json::json;

const RUN: &str = "vpace run --source virtual:240";
const DXVK: &str = "dxgi.syncInterval=1;d3d9.presentInterval=1";

/// With a stand-in for Wine, which prints the three variables.
fn player() -> Player {
    let player = Player::new();
    player.ok(r#"cat > wine <<'END'
#!/bin/sh
printf %s "${VPACE_FORCED_FIFO--}|${DXVK_CONFIG--}|${VKD3D_SWAPCHAIN_PRESENT_MODE--}"
END
        chmod +x wine; mkdir -p 'My Game/Bin/Win64' other
        touch 'My Game/Game.exe' 'My Game/Bin/Win64/Shipping.exe' other/Other.exe"#);
    player
}

/// The value of `VPACE_FORCED_FIFO`, or `-`.
fn forced(player: &Player, script: &str) -> String {
    player.ok(script).out.split('|').next().unwrap().into()
}

#[test]
fn only_a_game_that_starts_with_a_cap_gets_them() {
    let player = player();
    let all = format!("dxvk,vkd3d|{DXVK}|FIFO");
    let gets = |before: &str, flags: &str| {
        let seen = player
            .ok(&format!("{before} {RUN} {flags} -- ./wine Game.exe"))
            .out;
        assert!(seen == all || seen == "-|-|-", "{seen}");
        seen == all
    };
    assert!(gets("", "--cap 30") && gets("VPACE_CAP=refresh/2", ""));
    assert!(gets("", "--cap auto"));
    assert!(!gets("", "") && !gets("VPACE_CAP=30", "--cap off"));
    assert!(!gets("", "--cap 30 --observe") && !gets("VPACE_OBSERVE=1", "--cap 30"));
    assert!(!gets("VPACE_DISABLE=1", "--cap 30"));

    let _daemon = player.start("vpace-daemon --session $S --source virtual:240");
    player.awaits("/grid/source", "virtual");
    assert!(!gets("", "--session $S"));
    player.save_config("[game.Game]\ncap = 30");
    assert!(gets("", "") && gets("", "--session $S"));
    player.save_config("cap = 30\n[game.Game]\ncap = 'off'");
    assert!(!gets("", ""));
    player.ok("rm .config/vpace/config.toml");
    player.awaits("/cap", json!(null));
    player.ok("vpace cap 40 --session $S");
    assert!(gets("", "--session $S"));

    player.save_config("cap = 30\n[game.Game]\ntranslator_settings = false");
    assert!(!gets("", "") && gets("VPACE_TRANSLATOR_SETTINGS=1", ""));
    assert!(gets(
        "VPACE_TRANSLATOR_SETTINGS=0",
        "--translator-settings on"
    ));
    player.save_config("cap = 30\n[game.Other]\ntranslator_settings = 'off'");
    assert!(gets("", "") && !gets("VPACE_TRANSLATOR_SETTINGS=0", ""));
    assert!(!gets("", "--translator-settings off"));
}

#[test]
fn the_users_variables_win_and_are_kept() {
    let player = player();
    let run = format!("{RUN} --cap 30 --");
    for (variables, expected) in [
        (
            "DXVK_CONFIG='a = \"b;[x.exe]'",
            format!("dxvk,vkd3d|{DXVK};a = \"b;[x.exe]|FIFO"),
        ),
        (
            "DXVK_CONFIG='a=b; dxgi.syncInterval = 0'",
            "-|a=b; dxgi.syncInterval = 0|-".into(),
        ),
        (
            "DXVK_CONFIG=d3d9.presentInterval=x",
            "vkd3d|d3d9.presentInterval=x|FIFO".into(),
        ),
        (
            "DXVK_CONFIG=dxvk.tearFree=True",
            "vkd3d|dxvk.tearFree=True|FIFO".into(),
        ),
        ("VKD3D_SWAPCHAIN_PRESENT_MODE=x", format!("dxvk|{DXVK}|x")),
        (&format!("{run} env"), format!("dxvk,vkd3d|{DXVK}|FIFO")),
    ] {
        assert_eq!(
            player.ok(&format!("{variables} {run} ./wine")).out,
            expected
        );
    }
    assert_eq!(
        player.ok(&format!("{run} env DXVK_CONFIG=a=b ./wine")).out,
        "-|a=b|-"
    );
}

#[test]
fn the_users_files_win_wherever_dxvk_would_read_them() {
    let player = player();
    let set = "dxgi.syncInterval = 0";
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
        assert_eq!(
            forced(&player, &script),
            if wins { "-" } else { "dxvk,vkd3d" },
            "{script}"
        );
    }
    let any_game = format!("{RUN} --cap 30 -- ./wine");
    let sectioned = format!(
        "printf '{}' > dxvk.conf; {any_game}",
        in_section("Other.exe")
    );
    assert_eq!(forced(&player, &sectioned), "-");
    assert_eq!(
        forced(
            &player,
            &format!("rm dxvk.conf; mkfifo dxvk.conf; {any_game}")
        ),
        "-"
    );
}

#[test]
fn status_shows_what_was_added() {
    let player = Player::new().with_display();
    let _game = player.start(&format!(
        "VKD3D_SWAPCHAIN_PRESENT_MODE=MAILBOX {RUN} --session $S --cap 30 -- {CUBE}"
    ));
    let added = json!(["dxgi.syncInterval=1", "d3d9.presentInterval=1"]);
    player.awaits("/games/0/translator_settings", added);
    assert_has(
        &player.ok("vpace status --session $S").out,
        "dxgi.syncInterval=1, d3d9.presentInterval=1",
    );
}
