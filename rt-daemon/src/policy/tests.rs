use super::*;
use vpace_uapi::control::Request;
use vpace_uapi::{Instant, env};

const PID: u32 = 7;
const LAUNCHED_AT: u64 = 100;

/// The sources of a game's cap, in the manual's order, which is the strongest first.
const SOURCES: [(Origin, &str); 10] = [
    (Origin::Command, "a key, a command or a host's call since"),
    (Origin::Flag, "a flag of its `vpace run`"),
    (Origin::Daemon, "what `vpace-daemon --cap` or a host set"),
    (Origin::Variable, "a variable"),
    (Origin::Saved, "its `[saved]` section"),
    (Origin::Game, "its `[game]` section"),
    (Origin::Steam, "its `[steam]` section"),
    (Origin::Command, "a command that was given with no game"),
    (
        Origin::Session,
        "the flags and variables of the `vpace run` that started",
    ),
    (Origin::Defaults, "the defaults"),
];

fn program(pid: u32, name: &str, variables: &[(&str, &str)]) -> Program {
    let variable = |name: &str| Some(variables.iter().find(|it| it.0 == name)?.1.into());
    let mut program = Program::new(Some(name), variable);
    (program.pid, program.launch.at_ns) = (pid, LAUNCHED_AT);
    program
}

fn policy(config: &str, programs: &[Program]) -> Policy {
    let mut policy = Policy::new(Config::parse(config.as_bytes()).ok(), Program::default());
    assert!(policy.config.is_some(), "{config}");
    policy.programs.extend((1..).zip(programs.iter().cloned()));
    policy
}

fn set(policy: &mut Policy, origin: Origin, game: Option<u32>, at_ns: u64, cap: &str) {
    let made = Choice::new(
        Request::SetCap {
            cap: cap.parse().ok(),
        },
        origin,
        Instant::from_ns(at_ns),
    );
    policy.choose(Choice { game, ..made });
}

/// Each program's cap, with `-` for none.
fn caps(policy: &Policy) -> String {
    let cap = |it| policy.decide(it).settings.get("cap").unwrap_or("-".into());
    Vec::from_iter(policy.programs.values().map(cap)).join(" ")
}

/// The cap and its origin, for a game that these sources speak of. They speak in this order.
fn decided_by(sources: &[(Origin, u64, &str)]) -> (String, Origin) {
    let game = program(PID, "Doom.exe", &[("SteamAppId", "620")]);
    let mut policy = policy("", &[game]);
    for &(origin, at_ns, cap) in sources {
        let (game, config) = (
            policy.programs.get_mut(&1).unwrap(),
            policy.config.as_mut().unwrap(),
        );
        let mut section = |table, name| {
            let entry = config.sections.entry(Section::new(table, name));
            entry.or_default().cap = cap.parse().ok();
        };
        match origin {
            Origin::Command if at_ns < LAUNCHED_AT => set(&mut policy, origin, None, at_ns, cap),
            Origin::Key | Origin::Command => set(&mut policy, origin, Some(PID), at_ns, cap),
            Origin::Host | Origin::Daemon => set(&mut policy, origin, None, at_ns, cap),
            Origin::Flag => game.launch.flags.cap = cap.parse().ok(),
            Origin::Variable => game.variables = program(PID, "", &[(env::CAP, cap)]).variables,
            Origin::Saved => section("saved", "steam 620"),
            Origin::Game => section("game", "doom"),
            Origin::Steam => section("steam", "620"),
            Origin::Session => policy.session.launch.flags.cap = cap.parse().ok(),
            _ => config.defaults.cap = cap.parse().ok(),
        }
    }
    let decided = policy.decide(&policy.programs[&1]);
    (caps(&policy), decided.settings_from["cap"])
}

#[test]
fn of_every_pair_of_sources_the_stronger_wins() {
    // With their places in `SOURCES`, and when they speak. Of equals the newer wins.
    let mut all = vec![
        (0, Origin::Key, 300),
        (0, Origin::Host, 200),
        (2, Origin::Host, 50),
    ];
    let at_ns = |rank| if rank == 0 { 250 } else { 0 };
    all.extend(
        (0..)
            .zip(SOURCES)
            .map(|(rank, it)| (rank, it.0, at_ns(rank))),
    );
    all.sort_by_key(|(rank, _, at_ns)| (*rank, std::cmp::Reverse(*at_ns)));
    for (place, &(_, strong, strong_at)) in all.iter().enumerate() {
        let strong = (strong, strong_at, "30");
        assert_eq!(decided_by(&[strong]), ("30".into(), strong.0));
        for &(_, weak, weak_at) in &all[place + 1..] {
            for cap in ["20", "60", "off"] {
                let both = [(weak, weak_at, cap), strong];
                assert_eq!(decided_by(&both), ("30".into(), strong.0), "{both:?}");
            }
        }
    }
}

#[test]
fn the_manual_has_the_same_order() {
    let manual = include_str!("../../../docs/reference/settings.md");
    for (number, (_, words)) in (1..).zip(SOURCES) {
        assert!(manual.contains(&format!("\n{number}. {words}")), "{words}");
    }
}

#[test]
fn each_key_is_decided_by_itself() {
    let config = "prefer = 'smooth'\n[game.a]\ncap = 30\n[steam.1]\ncap = 20\ngeneration = 2";
    let policy = policy(config, &[program(1, "A.EXE", &[("SteamAppId", "1")])]);
    let from = policy.decide(&policy.programs[&1]).settings_from;
    let origins = ["cap", "generation", "prefer"].map(|key| from[key]);
    assert_eq!(origins, [Origin::Game, Origin::Steam, Origin::Defaults]);
}

#[test]
fn a_choice_is_its_games_alone_and_ends_with_it() {
    let mut policy = policy("cap = 60", &[program(1, "a", &[])]);
    for pid in 2..32 {
        policy.programs.insert(pid.into(), program(pid, "a", &[]));
        assert_eq!(caps(&policy), "60 60");
        set(&mut policy, Origin::Key, Some(pid), 200, "30");
        assert_eq!(caps(&policy), "60 30");
        policy.leave(pid.into());
        set(&mut policy, Origin::Key, Some(pid), 200, "20");
    }
    assert_eq!((policy.programs.len(), policy.choices.0.len()), (1, 0));
}

#[test]
fn a_scoped_choice_ends_with_its_connection_unless_a_later_one_has_replaced_it() {
    let mut policy = policy("", &[program(1, "a", &[])]);
    let choose = |policy: &mut Policy, scope, cap: &str| {
        let made = Choice::new(
            Request::SetCap {
                cap: cap.parse().ok(),
            },
            Origin::Host,
            Instant::NEVER,
        );
        policy.choose(Choice { scope, ..made });
    };
    for (scope, cap) in [(None, "60"), (Some(11), "30"), (Some(12), "40")] {
        choose(&mut policy, scope, cap);
    }
    for (connection, cap) in [(11, "40"), (12, "60")] {
        policy.leave(connection);
        assert_eq!(caps(&policy), cap);
    }
    choose(&mut policy, Some(13), "30");
    choose(&mut policy, None, "45");
    policy.leave(13);
    assert_eq!(caps(&policy), "45");
}

#[test]
fn a_choice_stands_until_an_edit_changes_that_key_for_that_game() {
    let games = [
        program(1, "a", &[]),
        program(2, "b", &[]),
        program(3, "a", &[(env::CAP, "10")]),
    ];
    let mut policy = policy("cap = 60", &games);
    set(&mut policy, Origin::Host, None, 200, "45");
    for (text, expected) in [
        ("cap = 60\nprefer = 'smooth'", "45 45 45"),
        ("cap = 60\ngame.a.cap = 30", "30 45 45"),
        ("cap = 50\ngame.a.cap = 30", "30 50 45"),
    ] {
        policy.edit(Config::parse(text.as_bytes()).unwrap());
        assert_eq!(caps(&policy), expected, "{text}");
    }
}

#[test]
fn a_save_goes_to_a_section_that_no_other_game_has() {
    let config = "game.mine.engine = true\ngame.java.engine = false";
    let shortcut = [("SteamAppId", "3000000000")];
    for (name, variables, heading) in [
        ("Doom.exe", &[][..], r#"[game."Doom.exe"]"#),
        ("Love Letter", &[], r#"[game."Love Letter"]"#),
        ("godot", &[("SteamAppId", "620")], r#"[saved."steam 620"]"#),
        ("Godot_v4.2", &[], r#"[saved."Godot_v4.2 /a"]"#),
        ("mine", &[], r#"[saved."mine /a"]"#),
        ("java", &[], "[game.java]"),
        ("doom", &shortcut, r#"[saved."steam 3000000000 doom"]"#),
        (
            "doom",
            &[("SteamAppId", "0"), ("SteamGameId", "77")],
            r#"[saved."steam 77 doom"]"#,
        ),
        (
            "retroarch",
            &shortcut,
            r#"[saved."steam 3000000000 retroarch /a"]"#,
        ),
    ] {
        let mut game = program(1, name, variables);
        game.content = "/a".into();
        assert_eq!(policy(config, &[]).section(&game).to_string(), heading);
        let saved = policy(&format!("cap = 60\n{heading}\ncap = 30"), &[game]);
        assert_eq!(caps(&saved), "30", "{heading}");
    }
}

#[test]
fn a_launcher_gets_nothing_of_its_games() {
    let config = "steam.1.cap = 30\ngame.GameLauncher.launcher = false\ngame.store.launcher = true";
    for (name, is_launcher) in [
        ("steamwebhelper", true),
        ("steam", true),
        ("PDX Launcher.exe", true),
        ("UnityCrashHandler64.exe", true),
        ("CrashReportClient.exe", true),
        ("store.exe", true),
        ("GameLauncher.exe", false),
        ("CrashBandicoot.exe", false),
        ("Terror_Steam.exe", false),
        ("SteamWorld Dig", false),
    ] {
        let variables = [("SteamAppId", "1")];
        let policy = policy(config, &[program(1, name, &variables)]);
        let program = &policy.programs[&1];
        let told = policy.controls(program, &policy.decide(program), None);
        let cap = if is_launcher { "off" } else { "30" };
        assert_eq!(told.settings.unwrap().cap, cap.parse().ok(), "{name}");
        assert_eq!(told.keys == Some(Default::default()), is_launcher, "{name}");
    }
}

#[test]
fn a_browser_is_a_launcher_only_beside_a_game_of_the_same_run() {
    let mut browser = program(1, "upc.exe", &[(env::CAP, "30")]);
    browser.is_browser = true;
    let mut game = program(2, "game", &[(env::CAP, "30")]);
    assert_eq!(caps(&policy("", &[browser.clone(), game.clone()])), "- 30");
    let mut other = game.clone();
    other.steam_id = Some(620);
    assert_eq!(caps(&policy("", &[browser.clone(), other])), "30 30");
    for times in [(LAUNCHED_AT, LAUNCHED_AT + 1), (0, 0)] {
        (browser.launch.at_ns, game.launch.at_ns) = times;
        assert_eq!(caps(&policy("", &[browser.clone(), game.clone()])), "30 30");
    }
}

#[test]
fn a_launchers_own_section_is_not_its_games() {
    let mut both = ["Launcher.exe", "game"].map(|name| program(1, name, &[("SteamAppId", "620")]));
    (both.iter_mut()).for_each(|it| it.launch.names = vec!["Launcher.exe".into()]);
    let policy = policy(
        "cap = 60\n[game.launcher]\nlauncher = true\ncap = 10",
        &both,
    );
    assert_eq!(caps(&policy), "10 60");
    assert_eq!(both.map(|it| policy.section(&it).table), ["game", "saved"]);
}

#[test]
fn a_command_with_no_game_hides_no_saved_cap_but_changes_the_flag_of_one_that_is_starting() {
    let mut games = [(1, "saved"), (2, "other"), (3, "flagged")].map(|it| program(it.0, it.1, &[]));
    games[2].launch.flags.cap = "50".parse().ok();
    let mut policy = policy("cap = 60\n[game.saved]\ncap = 20", &games);
    set(&mut policy, Origin::Command, None, LAUNCHED_AT + 1, "30");
    assert_eq!(caps(&policy), "20 30 30");
}

#[test]
fn the_lowest_cap_that_applies_is_the_ceiling() {
    let config = "cap = 60\nbackground_cap = 'refresh/8'\nbattery_cap = 30";
    for (focused, on_battery, hz, expected) in [
        (None, false, 120.0, "60"),
        (Some(true), true, 120.0, "30"),
        (Some(false), true, 120.0, "refresh/8"),
        (Some(false), true, 360.0, "30"),
    ] {
        let (mut policy, mut game) = (policy(config, &[]), program(1, "a", &[]));
        (policy.on_battery, game.focused) = (on_battery, focused);
        let told = policy.controls(&game, &policy.decide(&game), Some(Span::from_hz(hz)));
        assert_eq!(told.ceiling, expected.parse().ok());
    }
}

#[test]
fn a_windows_program_outranks_what_starts_it() {
    let command = [
        "/steam/reaper",
        "--",
        "proton",
        "/games/Elden Ring/Game.EXE",
        "-dx12",
    ];
    let launch = Launch::new(0, &command.map(Into::into), Settings::default());
    assert_eq!(launch.names, ["Game.EXE", "reaper"]);
}
