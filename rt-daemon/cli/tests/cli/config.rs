use crate::player::{CUBE, Player, eventually};

const RUN: &str = "vpace run --session $S --source virtual:120";

#[test]
fn a_saved_change_reaches_the_game_and_a_mistake_does_not() {
    let player = Player::new().with_display();
    let _game = player.start(&format!("{RUN} -- {CUBE}"));
    player.awaits("/clients/0/cap", 0.0);
    player.save_config("cap = 60\n[game.vkcube]\ncap = 30\npresent_mode = 'mailbox'");
    player.awaits("/clients/0/cap", 30.0);
    player.awaits("/container_mode", "mailbox");

    player.save_config("cap = 40\n\n[game.vkcube]\ncap = 'fast'");
    let said = r#"vpace/config.toml: line 4: "cap": invalid value "fast""#;
    assert!(eventually(|| player.read("stderr").contains(said)));
    assert_eq!(player.status()["cap"], 30.0);

    player.ok("rm .config/vpace/config.toml");
    player.awaits("/clients/0/cap", 0.0);
    assert_eq!(player.read("stderr").matches(said).count(), 1);
}

#[test]
fn flags_win_over_variables_and_variables_over_the_file() {
    for (command, cap) in [
        (
            format!("VPACE_CAP=30 {RUN} --cap 40 -- env VPACE_CAP=30"),
            40.0,
        ),
        (format!("VPACE_CAP=30 {RUN} --"), 30.0),
        (format!("{RUN} -- env VPACE_CAP=30"), 30.0),
    ] {
        let player = Player::new().with_display();
        player.save_config("cap = 20");
        let _game = player.start(&format!("{command} {CUBE}"));
        player.awaits("/clients/0/cap", cap);
        player.save_config("cap = 24\npresent_mode = 'mailbox'");
        player.awaits("/container_mode", "mailbox");
        assert_ne!(player.status()["cap"], 24.0);
    }
}

#[test]
fn a_launchers_grandchild_is_known_by_its_wine_name_or_app_id() {
    for (game, cap) in [
        (r"exec -a 'Z:\Games\DOOM.exe'", 30.0),
        ("SteamAppId=620 exec", 40.0),
    ] {
        let player = Player::new().with_display();
        player.save_config("cap = 20\n[game.'Doom.exe']\ncap = 30\n[steam.620]\ncap = 40");
        let launcher = format!("({game} {CUBE}); true");
        let launcher = shlex::try_quote(&launcher).unwrap();
        let _game = player.start(&format!("{RUN} -- bash -c {launcher}"));
        player.awaits("/clients/0/cap", cap);
    }
}

#[test]
fn cap_next_steps_through_the_even_caps_or_the_list() {
    let player = Player::new();
    let _daemon = player.start("vpace-daemon --session $S --source virtual:60");
    player.awaits("/grid/source", "virtual");
    let four_steps = "for _ in 1 2 3 4; do vpace cap next --session $S; done";
    assert_eq!(
        player.ok(four_steps).out,
        "cap 60 (refresh)\ncap 30 (refresh/2)\ncap 20 (refresh/3)\ncap off\n"
    );
    player.save_config("caps = [20, 'off', 30]");
    assert_eq!(
        player.ok(four_steps).out,
        "cap 30\ncap 20\ncap off\ncap 30\n"
    );
    player.save_config("caps = [20, 'fast']");
    let despite_a_mistake = player.ok("vpace cap next --session $S");
    // By the last good list.
    assert_eq!(despite_a_mistake.out, "cap 20\n");
    assert!(despite_a_mistake.err.contains("line 1"));
}

#[test]
fn prefer_comes_from_a_flag_a_variable_or_the_file() {
    let player = Player::new();
    player.save_config("prefer = 'balanced'\n[game.sh]\nprefer = 'Smooth'");
    let game = r#"sh -c 'echo ${VPACE_PREFER--} $(vpace status --json | grep -m1 \"prefer\")'"#;
    for (variable, flag, passed, session) in [
        ("", "", "-", "smooth"),
        ("VPACE_PREFER=latency", "", "latency", "latency"),
        (
            "VPACE_PREFER=latency",
            "--prefer balanced",
            "balanced",
            "balanced",
        ),
    ] {
        let seen = player
            .ok(&format!(
                "{variable} vpace run --source host {flag} -- {game}"
            ))
            .out;
        assert_eq!(seen, format!("{passed} \"prefer\": \"{session}\",\n"));
    }
}

#[test]
fn a_saved_cap_keeps_the_file_as_it_was_or_changes_nothing() {
    let player = Player::new().with_display();
    player.ok("mkdir -p .config/vpace; echo 'cap = 20 # mine' > real; chmod 640 real; ln -s ~/real .config/vpace/config.toml");
    let _game = player.start(&format!("{RUN} -- {CUBE}"));
    player.awaits("/clients/0/cap", 20.0);
    let saved = player.ok("vpace cap 40 --save --session $S");
    assert!(
        saved.out.starts_with("cap 40, saved for vkcube in "),
        "{saved:?}"
    );
    let kept = "cap = 20 # mine\n\n[game.vkcube]\ncap = 40\n";
    assert_eq!(player.read("real"), kept);
    player.ok("test -L .config/vpace/config.toml -a $(stat -c %a real) = 640");

    // The limit's signal kills this save as it writes. The next one clears up after it.
    let listing = || player.ok("ls -A").out;
    let before = listing();
    let killed = player.run("ulimit -c 0 -f 0; exec vpace cap 30 --save --session $S");
    assert_eq!((killed.code, &*player.read("real")), (None, kept));
    player.ok("vpace cap 40 --save --session $S");
    assert_eq!(listing(), before);

    let full_disk = "trap '' XFSZ; ulimit -f 0";
    for (fault, why, text) in [
        (full_disk, "too large", kept),
        ("chmod 440 real", "read-only", kept),
        (
            "chmod 640 real; echo 'cap = x' > real",
            "line 1",
            "cap = x\n",
        ),
    ] {
        let refused = player.run(&format!("{fault}; vpace cap 30 --save --session $S"));
        assert!(
            refused.code == Some(1) && refused.err.contains(why),
            "{refused:?}"
        );
        assert_eq!(
            (&*player.read("real"), &player.status()["cap"]),
            (text, &40.0.into())
        );
    }
    assert!(
        player.status()["config_error"]
            .as_str()
            .unwrap()
            .contains("line 1")
    );

    // The daemon follows a link's target too.
    player.ok("echo 'cap = 24' > new; mv new real");
    player.awaits("/cap", 24.0);
}
