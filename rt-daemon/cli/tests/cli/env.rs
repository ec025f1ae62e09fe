use crate::player::{Player, assert_has};

#[test]
fn it_gives_exactly_what_vpace_run_would_set_and_unset() {
    let player = Player::new();
    player.save_config("cap = 45");
    let _daemon = player.start("vpace-daemon --session $S --source virtual:60");
    player.awaits("/cap", 45.0);
    for (inherited, flags) in [
        ("A=1", ""),
        (
            "MESA_VK_WSI_PRESENT_MODE=fifo DXVK_CONFIG=\"a='b \\$c'\"",
            "--cap 30 --prefer smooth",
        ),
        (
            "LD_PRELOAD=libm.so.6 XDG_CONFIG_DIRS='/a b' VPACE_CAP=20",
            "--observe --log a.csv",
        ),
    ] {
        // Each start has a time of its own.
        let listed = |start: &str| {
            let tidy = "grep -v '^_=\\|^SHLVL=' | sed 's/at_ns\":[0-9]*//' | sort";
            player
                .ok(&format!("export {inherited}; ({start} env) | {tidy}"))
                .out
        };
        let run = listed(&format!("vpace run --session $S {flags} --"));
        assert_has(&run, "VPACE=run");
        assert_eq!(
            listed(&format!(
                "eval \"$(vpace env --session $S {flags} -- env)\";"
            )),
            run
        );
    }
    let json = player.ok("vpace env --json --session $S").out;
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(json["VPACE_SESSION"], player.session);
    assert!(json.get("MESA_VK_WSI_PRESENT_MODE").unwrap().is_null());
    assert_has(
        &player.run("vpace env --libraries /none").err,
        "neither in /none",
    );
}

#[test]
fn a_default_is_saved_beside_what_the_user_wrote_and_a_bad_one_changes_nothing() {
    let player = Player::new();
    player.save_config("# mine\n[game.a]\ncap = 20\n");
    assert_eq!(
        player.ok("vpace default Battery_Cap 30").out,
        "battery_cap 30\n"
    );
    assert_has(
        &player.run("vpace default cap fast").err,
        "invalid cap \"fast\"",
    );
    let saved = player.read(".config/vpace/config.toml");
    assert_eq!(saved, "battery_cap = 30\n# mine\n[game.a]\ncap = 20\n");
}
