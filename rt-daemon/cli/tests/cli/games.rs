//! Which game a command means, and which game a saved cap comes back to.

use crate::player::{Background, Player, assert_has, eventually};

/// Starts a game that draws slowly under this name, after `first`, and gives its pid.
fn play(player: &Player, first: &str, name: &str) -> (Background, u64) {
    let name = shlex::try_quote(name).unwrap();
    let game = player.start(&format!(
        "{first}; exec vpace run --session $S -- bash -c 'exec -a \"$0\" vkcube --width 64 --height 64' {name}"
    ));
    let pid = u64::from(game.0.id());
    assert!(eventually(|| !client(player, pid).is_null()));
    (game, pid)
}

fn client(player: &Player, pid: u64) -> serde_json::Value {
    let clients = player.status()["clients"].as_array().cloned();
    (clients.into_iter().flatten().find(|it| it["pid"] == pid)).unwrap_or_default()
}

fn session(config: &str) -> (Player, Background) {
    let player = Player::new().with_display();
    player.save_config(config);
    let daemon = player.start("vpace-daemon --session $S --source virtual:60");
    player.awaits("/games_seen", 0);
    (player, daemon)
}

#[test]
fn a_saved_cap_comes_back_to_its_game_and_to_no_other_with_that_program() {
    let older = "[game.godot]\ncap = 10 # mine\n";
    let (player, _daemon) = session(older);
    player.ok("mkdir a b");
    let shortcut = "export SteamAppId=3000000000; cd";
    for (first, other) in [
        ("export SteamAppId=620", "export SteamAppId=400"),
        ("cd a", "cd b"),
        (&format!("{shortcut} a"), &format!("{shortcut} b")),
    ] {
        let game = play(&player, first, "godot");
        assert_has(
            &player.ok("vpace cap 15 --save --session $S").out,
            "saved for godot",
        );
        drop(game);
        let (_again, pid) = play(&player, first, "godot");
        assert_eq!(client(&player, pid)["cap"], 15.0);
        assert_eq!(player.status()["settings_from"]["cap"], "saved");
        let (_other, pid) = play(&player, other, "godot");
        assert_eq!(client(&player, pid)["cap"], 10.0);
        let words = "cap 10, from its [game] section in config.toml";
        assert_has(&player.ok("vpace status --session $S").out, words);
    }
    let saved = "[saved.\"steam 620\"]: cap 15, name godot\n";
    assert_has(&player.ok("VPACE_SESSION=$S vpace games").out, saved);
    assert_has(&player.ok("vpace forget 620 --session $S").out, saved);
    assert!(
        !player
            .ok("VPACE_SESSION=$S vpace games")
            .out
            .contains(saved)
    );
    assert!(player.read(".config/vpace/config.toml").starts_with(older));
    let unknown = player.run("vpace forget doom --session $S");
    assert_eq!(unknown.code, Some(1));
    assert_has(&unknown.err, "nothing is saved under that name");
    assert_has(&unknown.err, "[game.godot]");
    let unreached = player.ok("VPACE_SESSION=$S-gone vpace games");
    assert_has(&unreached.err, "-gone is not running");
    assert_has(&unreached.out, "[game.godot]");
}

#[test]
fn a_command_acts_on_the_named_game_else_the_newest_and_never_on_a_launcher() {
    let (player, _daemon) = session("cap = 5");
    let odd = "龍's \"b\". c.exe";
    let games = ["first", odd, "Publisher Launcher.exe"].map(|name| play(&player, ":", name));
    let caps = |expected: [f64; 3]| {
        let caps = || {
            games
                .each_ref()
                .map(|it| client(&player, it.1)["cap"].clone())
        };
        assert!(eventually(|| caps() == expected), "{:?}", caps());
    };
    assert_has(&player.ok("vpace cap 10 --save --session $S").err, odd);
    caps([5.0, 10.0, 5.0]);
    assert_eq!(player.ok("vpace cap 15 --game FIRST --session $S").err, "");
    caps([15.0, 10.0, 5.0]);
    let listed = player.ok("VPACE_SESSION=$S vpace games").out;
    assert_has(&listed, "a launcher\n");
    assert_has(&listed, "cap 15; saves to [game.first]\n");
    player.ok(&format!("vpace forget --game {} --session $S", games[1].1));
    caps([15.0, 5.0, 5.0]);
    assert_eq!(player.read(".config/vpace/config.toml"), "cap = 5\n");

    let unknown = player.run("vpace cap 20 --game doom --session $S");
    assert_eq!(unknown.code, Some(1));
    assert_has(
        &unknown.err,
        &format!("first (pid {}), {odd} (pid", games[0].1),
    );
}
