use super::file::MAX_BYTES;
use super::save::{rewrite, with, without};
use super::{Config, Section};
use std::path::Path;
use std::process::Command;

const CLEAN: &str = r#"cap = 59.94
caps = [30, "refresh/2", "off"]

[game."Doom.exe"]
cap = 40

[game.quake]
present_mode = "mailbox"

[steam.620]
cap = "off"
generation = 2
"#;

fn parse(text: &str) -> Config {
    Config::parse(text.as_bytes()).unwrap()
}

#[test]
fn keys_can_be_swapped_or_switched_off() {
    let pressed = |text| parse(text).bindings().map(|chord| chord.pressed);
    assert_eq!(pressed(""), [64, 65, 66, 63, 67, 62, 61]);
    let swapped = "[Keys]\nPrev = 'Shift_R+F7'\nnext = 'Shift_R+F6'\nlog = false\ntoggle = 'off'";
    assert_eq!(pressed(swapped), [65, 64, 0, 0, 67, 62, 61]);
    assert_eq!(pressed("keys = 'off'"), [0; 7]);
    assert_eq!(
        pressed("keys.log = 'Shift_R+F9'"),
        [64, 65, 66, 67, 0, 62, 61]
    );
}

#[test]
fn files_from_windows_or_typed_by_hand_read_the_same() {
    let windows = format!("\u{feff}{}", CLEAN.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1_comment = [b"# r\xe9glages\n", CLEAN.as_bytes()].concat();
    let texts = [
        windows,
        CLEAN.to_uppercase(),
        CLEAN.replace(' ', "\u{a0}"),
        CLEAN.replace(" = ", "\t=\t").replace('\n', " \n\n  "),
        CLEAN.replace("59.94", "\"59,94\""),
        CLEAN.replace("\"Doom.exe\"", "Doom.exe"),
        CLEAN.replace("present_mode", "present-mode"),
    ];
    for bytes in (texts.map(String::into_bytes).into_iter()).chain([utf16, latin1_comment]) {
        let text = String::from_utf8_lossy(&bytes);
        assert_eq!(Config::parse(&bytes), Ok(parse(CLEAN)), "{text}");
    }
}

#[test]
fn a_mistake_names_its_line_and_key() {
    for (text, start) in [
        (
            "\ncap = 2000",
            r#"line 2: "cap": invalid value "2000": a cap is"#,
        ),
        (
            "battery_cap = 'auto'",
            r#"line 1: "battery_cap": invalid value "auto""#,
        ),
        (
            "[keys]\n\nlog = 'Shift+F1'",
            r#"line 3: "log": invalid value "Shift+F1": "Shift" is no key"#,
        ),
        (
            "[keys]\nquit = 'F1'",
            r#"line 2: "quit": unknown key: use previous, next"#,
        ),
        (
            "[keys]\nnext = 'shift_r + f6'",
            r#"line 2: "next": these keys are bound to previous too"#,
        ),
        (
            "[keys]\ntoggle = 'F1'\nlog = 'F1'",
            r#"line 3: "log": these keys are bound to toggle too"#,
        ),
        ("keys = 'F1'", r#"line 1: "keys": give a [keys] section"#),
        ("cap = true", r#"line 1: "cap": invalid value "true""#),
        ("# a\r\ncap = off", r#"line 2: "cap": "#),
        ("cap = 59,94", r#"line 1: "cap": "#),
        ("cap = 1\ncap = 2", r#"line 2: "cap": duplicate key"#),
        ("CAP = 1\ncap = 2", r#"line 2: "cap": set twice"#),
        ("[game.a]\n\nfps = 30", r#"line 3: "fps": unknown key"#),
        (
            "caps = [\n30,\n\"x\"]",
            r#"line 3: "caps": invalid value "x""#,
        ),
        (
            "prefer = 'fast'",
            r#"line 1: "prefer": invalid value "fast": a preference is latency, balanced or smooth"#,
        ),
        ("caps = []", r#"line 1: "caps": give a list"#),
        ("[doom]\ncap = 30", r#"line 1: "doom": unknown section"#),
        ("[game]\ncap = 30", r#"line 2: "cap": belongs to no game"#),
        (
            "[game.'C:\\a.exe']",
            r#"line 1: "C:\\a.exe": give the program's"#,
        ),
        ("[steam.portal]", r#"line 1: "portal": a Steam app id"#),
        (
            "generation = 5",
            r#"line 1: "generation": invalid value "5""#,
        ),
    ] {
        let message = Config::parse(text.as_bytes()).unwrap_err().to_string();
        assert!(message.starts_with(start), "{text}: {message}");
        assert_eq!(message.lines().count(), 1);
    }
}

#[test]
fn deep_nesting_is_refused_without_overflowing_the_stack() {
    let arrays = format!("caps = {}", "[".repeat(100_000));
    let tables = format!("[game{}]", ".a".repeat(100_000));
    for text in [arrays, tables] {
        assert!(Config::parse(text.as_bytes()).is_err());
    }
}

#[test]
fn the_size_is_limited() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, vec![b'#'; MAX_BYTES]).unwrap();
    assert_eq!(Config::read(file.path()).unwrap(), Config::default());
    file.as_file().set_len(1 << 40).unwrap();
    let refusal = Config::read(file.path()).unwrap_err().to_string();
    assert!(refusal.ends_with("over the limit of 256 KiB"), "{refusal}");
}

#[test]
fn the_manuals_example_is_valid() {
    let manual = include_str!("../../../docs/reference/settings.md");
    let example = manual
        .split("```")
        .find_map(|part| part.strip_prefix("toml"));
    assert!(!parse(example.unwrap()).sections.is_empty());
}

#[test]
fn saving_changes_one_value_or_adds_one_section() {
    let saved =
        |old: &str, program, cap: &str| with(old, &Section::new("game", program), &[("cap", cap)]);
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for (old, program, cap, new) in [
        ("", "a", "auto", "[game.a]\ncap = \"auto\"\n"),
        ("", "a", "59.94", "[game.a]\ncap = 59.94\n"),
        (
            "[GAME.Doom.exe]\nCap  =  30 # why\n",
            "DOOM.exe",
            "off",
            "[GAME.Doom.exe]\nCap  =  \"off\" # why\n",
        ),
        (
            "[game.doom]\ngeneration = 2\n",
            "Doom.exe",
            "40",
            "[game.doom]\ngeneration = 2\ncap = 40\n",
        ),
        (
            "game.a = { cap = 1 }\n",
            "a",
            "40",
            "game.a = { cap = 40 }\n",
        ),
        (
            "[game.a]\n[steam.1]\ncap = 1\n# end\n",
            "b]\" = 1.exe",
            "refresh/2",
            "[game.a]\n[steam.1]\ncap = 1\n# end\n\n[game.'b]\" = 1.exe']\ncap = \"refresh/2\"\n",
        ),
    ] {
        assert_eq!(saved(old, program, cap).unwrap(), new);
        if !old.is_empty() {
            assert_eq!(saved(&windows(old), program, cap).unwrap(), windows(new));
        }
    }
}

fn save_cap(path: &Path, program: &str) -> anyhow::Result<()> {
    rewrite(path, |old| {
        with(old, &Section::new("game", program), &[("cap", "40")])
    })
}

#[test]
fn any_name_is_saved_as_text_found_again_and_forgotten() {
    let old = "# mine\ncap = 20\n\n[game.a]\ncap = 30 # too\n";
    for table in ["game", "saved"] {
        for name in [
            "a.cap",
            "a.b c.EXE",
            "\"x\" 'y' = #]",
            "İß Ωμέγας 龍が如く",
            " n\u{a0}b ",
            "1",
            "true",
        ] {
            let section = Section::new(table, name);
            let new = with(old, &section, &[("cap", "40"), ("name", name)]).unwrap();
            let again = with(&new, &section, &[("cap", "45")]).unwrap();
            assert!(again.starts_with(old), "{again}");
            assert_eq!(parse(&again).sections.len(), 2);
            assert_eq!(parse(&again).get(&section).cap, "45".parse().ok());
            let folded = section.spellings().next().unwrap();
            assert_eq!(without(&again, &folded).unwrap(), old);
        }
    }
}

#[test]
fn forgetting_leaves_other_sections_and_the_comments_around_it() {
    let old = "# top\n[game.doom]\ncap = 1\n[game.doom.exe]\ncap = 2\n# end\n";
    let new = without(old, &Section::new("game", "doom")).unwrap();
    assert_eq!(new, "# top\n[game.doom]\n[game.doom.exe]\ncap = 2\n# end\n");
}

#[test]
fn a_save_keeps_every_comment_however_the_sections_are_written() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for layout in [
        "game = { a = { cap = 1 }, b = { prefer = 'smooth' } }",
        "game = { a.cap = 1, b.prefer = 'smooth' }",
        "game = {}",
        "GAME = { a = { cap = 1 } }",
        "game.a = { cap = 1 }\ngame.b = {}",
        "game.a.cap = 1\ngame.b.prefer = 'smooth'\ncap = 2",
        "[game]\na = { cap = 1 }\nb = { prefer = 'smooth' }",
        "[game]\na.cap = 1\nb.prefer = 'smooth'",
        "[game.a]\ncap = 1\n[steam.1]\n[game.b]\ncaps = [\n1,\n2,\n]",
        "[game.a.exe]\ncap = 1\n[game.b]\nexe = { cap = 1 }",
    ] {
        let lines = layout.lines().enumerate();
        let lines = lines.map(|(n, line)| format!("# above\u{a0}{n}\n{line} # beside {n}\n"));
        let old = String::from_iter(lines) + "# the end";
        let comments = |text: &str| {
            Vec::from_iter(
                text.lines()
                    .filter_map(|it| Some(it.split_once('#')?.1.to_owned())),
            )
        };
        for program in ["a", "b", "c", "a.exe"] {
            std::fs::write(&file, &old).unwrap();
            save_cap(file.path(), program).unwrap();
            let new = std::fs::read_to_string(&file).unwrap();
            assert_eq!(comments(&new), comments(&old), "{program}:\n{new}");
        }
    }
}

#[test]
fn a_save_never_makes_a_file_too_long_to_read() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let old = vec![b'#'; MAX_BYTES - 5];
    std::fs::write(&file, &old).unwrap();
    let refusal = save_cap(file.path(), "a").unwrap_err().to_string();
    assert_eq!(refusal, "it would pass the limit of 256 KiB");
    assert!(std::fs::read(&file).unwrap() == old);
}

/// It starts copies of itself to do the saving.
#[test]
fn saves_from_six_processes_at_once_are_all_kept() {
    const SAVER: &str = "VPACE_TEST_SAVER";
    if let Ok(saver) = std::env::var(SAVER) {
        return (0..20)
            .for_each(|n| save_cap(Path::new("config"), &format!("{saver}-{n}")).unwrap());
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("config");
    let old = "# top\n[game]\nmine = { cap = 1 } # beside\n# end\n";
    std::fs::write(&path, old).unwrap();
    let savers = ["a", "b", "c", "d", "e", "f"].map(|saver| {
        Command::new(std::env::current_exe().unwrap())
            .args(["--exact", std::thread::current().name().unwrap()])
            .env(SAVER, saver)
            .current_dir(&folder)
            .spawn()
            .unwrap()
    });
    for mut saver in savers {
        assert!(saver.wait().unwrap().success());
    }
    assert_eq!(Config::read(&path).unwrap().sections.len(), 1 + 120);
    assert!(std::fs::read_to_string(&path).unwrap().starts_with(old));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}
