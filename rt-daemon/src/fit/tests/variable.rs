//! Variable refresh under a compositor that names a rate all the same.

use super::*;

/// A game that commits 30 times a second, up to `jitter_us` late. Gives the state after each frame.
fn play(
    display: &mut Display,
    variable: bool,
    jitter_us: i64,
    frames: usize,
) -> Vec<Result<Lock, NoGrid>> {
    let (vblanks, mut due) = (Grid::new(display.now, display.period).unwrap(), display.now);
    let frame = |_| {
        due += Span::from_hz(30.0);
        let committed = due + Span::from_us(display.rng.random_range(0..=jitter_us));
        display.now = match variable {
            true => committed + Span::from_us(300),
            false => vblanks.at_or_after(committed + Span::from_ms(2)),
        };
        let noise = display.noise_ns * display.rng.sample::<f64, _>(StandardNormal);
        let sample = Sample {
            at: display.now + Span::from_ns_f64(noise),
            sequence: None,
            nominal: display.nominal,
        };
        display.fit.push_shown(sample, committed);
        display.state()
    };
    (0..frames).map(frame).collect()
}

#[test]
fn shown_times_that_follow_the_commits_are_known_within_a_second_and_until_they_stop() {
    for hz in [60.0, 120.0, 144.0] {
        for mut display in displays(Kind::Feedback, hz) {
            display.noise_ns = 20e3;
            let follows = Err(NoGrid::FollowsCommits);
            assert_eq!(play(&mut display, true, 1_000, 30)[29], follows);
            // The layer then holds its presents, which looks like a grid.
            assert!(
                play(&mut display, true, 30, 100)
                    .iter()
                    .all(|it| *it == follows)
            );
            assert!(play(&mut display, false, 30, 30)[29].is_ok(), "{hz} Hz");
        }
    }
}

#[test]
fn a_fixed_display_is_never_taken_for_a_variable_one() {
    for jitter_us in [0, 500, 3_000, 20_000] {
        for mut display in displays(Kind::Feedback, 120.0).map(Display::noisy) {
            let states = play(&mut display, false, jitter_us, 600);
            assert!(
                !states.contains(&Err(NoGrid::FollowsCommits)),
                "{jitter_us}"
            );
        }
    }
}
