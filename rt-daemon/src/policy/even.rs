//! Which caps a display shows evenly, and stepping through caps.

use vpace_uapi::{Cap, CapSetting, Span, even_divisor};

/// Lower caps are not worth offering. Just under 20, to take in a third of 59.94.
const LOWEST_HZ: f64 = 19.5;
/// More than any list or display has caps.
const LONGEST_ROUND: usize = 1_000;

/// A rate for people: two decimals at most.
pub fn hz(interval: Span) -> f64 {
    (interval.as_hz() * 100.0).round() / 100.0
}

/// The caps that divide the display's rate, highest first.
pub fn caps(period: Span) -> impl Iterator<Item = (Cap, Span)> {
    (1..)
        .map(move |n| (Cap::RefreshOver(n), period * n.into()))
        .take_while(move |(_, interval)| *interval == period || interval.as_hz() >= LOWEST_HZ)
}

/// What to tell someone whose cap cannot be even. Where the display names no rate, `period` may be
/// some percent out until it has `settled`.
pub fn advice(cap: Cap, period: Span, settled: bool) -> Option<String> {
    const FIRST_ESTIMATE_ERROR: f64 = 0.08;
    let interval = cap.interval(Some(period))?;
    let vblanks = interval.ratio(period);
    if !settled && (vblanks.round().max(1.0) / vblanks - 1.0).abs() <= FIRST_ESTIMATE_ERROR {
        return None;
    }
    // `refresh-N` is asked for under variable refresh, where every rate is even.
    if matches!(cap, Cap::RefreshMinus(_)) || even_divisor(interval, period, None).is_some() {
        return None;
    }
    let named = |n: u32| format!("{} ({})", hz(period * n.into()), Cap::RefreshOver(n));
    let nearest = match vblanks as u32 {
        0 => format!("cap is {}", named(1)),
        n => format!("caps are {} and {}", named(n + 1), named(n)),
    };
    let display = hz(period);
    Some(format!(
        "a cap of {cap} cannot be even on {display} Hz: the nearest even {nearest}"
    ))
}

/// The cap after `current` in `list`, round and round. With no list: down the even caps, then off.
pub fn next(current: CapSetting, list: Option<&[CapSetting]>, period: Span) -> CapSetting {
    let interval = |cap: CapSetting| cap.ceiling().interval(Some(period));
    let Some(list) = list else {
        let clearly_lower =
            |lower: Span| interval(current).is_none_or(|now| lower.ratio(now) > 1.01);
        return (caps(period).find(|(_, lower)| clearly_lower(*lower)))
            .map_or(Cap::Off, |(cap, _)| cap)
            .into();
    };
    let alike = |cap: &CapSetting| is_alike(*cap, current, period);
    // A cap listed twice would trap the cycle, so only its first mention counts.
    let at = (list.iter().position(|cap| *cap == current)).or_else(|| list.iter().position(alike));
    let after = at.and_then(|at| list[at..].iter().find(|cap| !list[..=at].contains(cap)));
    after.or(list.first()).copied().unwrap_or(Cap::Off.into())
}

/// The cap from which [`next`] leads to `current`, or past it.
pub fn previous(current: CapSetting, list: Option<&[CapSetting]>, period: Span) -> CapSetting {
    let step = |cap: &CapSetting| Some(next(*cap, list, period));
    let after = next(current, list, period);
    // Once round, from the cap after this one.
    let rest = std::iter::successors(step(&after), step).take_while(|cap| *cap != after);
    let round = Vec::from_iter([after].into_iter().chain(rest).take(LONGEST_ROUND));
    let is_current = |cap: &CapSetting| *cap == current || is_alike(*cap, current, period);
    (round.into_iter().rev().find(|cap| !is_current(cap))).unwrap_or(after)
}

fn is_alike(one: CapSetting, other: CapSetting, period: Span) -> bool {
    let (CapSetting::Fixed(one), CapSetting::Fixed(other)) = (one, other) else {
        return false;
    };
    let intervals = one.interval(Some(period)).zip(other.interval(Some(period)));
    intervals.is_some_and(|(one, other)| (one.ratio(other) - 1.0).abs() < 0.01)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cap(text: &str) -> CapSetting {
        text.parse().unwrap()
    }

    fn steps(from: &str, list: Option<&[CapSetting]>, hz: f64, count: usize) -> String {
        let step = |cap: &CapSetting| Some(next(*cap, list, Span::from_hz(hz)));
        let caps = std::iter::successors(Some(cap(from)), step).skip(1);
        Vec::from_iter(caps.take(count).map(|cap| cap.to_string())).join(" ")
    }

    #[test]
    fn advice_names_the_even_caps_on_either_side() {
        let advice = |text, hz| advice(cap(text).ceiling(), Span::from_hz(hz), true);
        assert_eq!(
            advice("50", 120.0).unwrap(),
            "a cap of 50 cannot be even on 120 Hz: \
             the nearest even caps are 40 (refresh/3) and 60 (refresh/2)"
        );
        assert!(advice("90", 59.97).unwrap().ends_with("is 59.97 (refresh)"));
        for even in ["60", "off", "refresh/7", "refresh-3"] {
            assert_eq!(advice(even, 121.1), None);
        }
    }

    #[test]
    fn a_first_estimate_of_the_rate_judges_only_a_cap_that_is_far_out() {
        let certain =
            |text, hz, settled| advice(cap(text).ceiling(), Span::from_hz(hz), settled).is_some();
        assert!(!certain("30", 58.3, false) && !certain("30", 62.5, false));
        assert!(certain("30", 58.3, true) && certain("45", 58.3, false));
    }

    #[test]
    fn previous_goes_the_other_way() {
        let list = ["30", "off", "60", "off"].map(cap);
        for (from, list, expected) in [
            ("off", None, "refresh/3"),
            ("30", None, "refresh"),
            ("45", None, "refresh"),
            ("refresh", None, "off"),
            ("30", Some(&list[..]), "60"),
            ("60", Some(&list), "off"),
            ("45", Some(&list), "60"),
            ("30", Some(&list[..1]), "30"),
        ] {
            assert_eq!(
                previous(cap(from), list, Span::from_hz(60.0)),
                cap(expected),
                "{from}"
            );
        }
    }

    #[test]
    fn with_no_list_it_steps_down_the_even_caps_to_off() {
        let round = "refresh refresh/2 refresh/3 off refresh";
        assert_eq!(steps("off", None, 59.94, 5), round);
        assert_eq!(steps("50", None, 120.0, 1), "refresh/3");
        assert_eq!(steps("60", None, 119.88, 1), "refresh/3");
    }

    #[test]
    fn auto_is_a_step_of_its_own_beside_refresh() {
        let list = ["refresh", "auto", "off"].map(cap);
        assert_eq!(steps("120", Some(&list), 120.0, 3), "auto off refresh");
        let back = previous(cap("auto"), Some(&list), Span::from_hz(120.0));
        assert_eq!(back, cap("refresh"));
    }

    #[test]
    fn a_list_goes_round_from_wherever_the_cap_is() {
        let list = ["30", "60", "off"].map(cap);
        assert_eq!(steps("45", Some(&list), 120.0, 4), "30 60 off 30");
        assert_eq!(steps("refresh/4", Some(&list), 120.1, 1), "60");
        let repeats = ["30", "30", "40"].map(cap);
        assert_eq!(steps("30", Some(&repeats), 120.0, 2), "40 30");
        let apart = ["30", "off", "60", "off"].map(cap);
        assert_eq!(steps("30", Some(&apart), 120.0, 3), "off 60 30");
    }
}
