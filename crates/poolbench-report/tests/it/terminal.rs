//! Tables in a narrow terminal, or a pipe.

use poolbench_report::{Cell, Screen, Table};
use proptest::prelude::*;

use crate::showcase::{self, MANY_POOLS, OUTAGE};
use crate::shown::{report, seeded, table_with};

#[test]
fn a_report_keeps_to_80_columns_with_its_names_and_figures_whole() {
    let result = showcase::run("outage", MANY_POOLS, OUTAGE);
    let report = report(&result);
    let shown = report.terminal(Screen::PLAIN);
    for line in shown.lines() {
        assert!(line.chars().count() <= 80 && !line.contains('\u{1b}'), "{line}");
    }
    for row in table_with(&report.document(), "Per second") {
        let own = || shown.lines().filter(|line| line.starts_with(&format!("{} ", row["Pool"])));
        for column in ["Per second", "Against leader", "p99", "Max"] {
            assert!(
                own().any(|line| line.contains(&row[column])),
                "{column} of {row:?} in\n{shown}"
            );
        }
    }
    assert!(report.terminal(Screen { colour: true, ..Screen::PLAIN }).contains('\u{1b}'));
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_table_fits_and_breaks_no_name_or_figure(
        names in prop::collection::vec("p[a-z-]{2,24}", 1..5),
        figures in prop::collection::vec("[1-9][0-9.]{0,6} (µs|ms|M/s)", 0..12),
        prose in "([a-z]{1,9} ){0,20}",
        width in 60..=100_usize,
    ) {
        let row = |name: &String| {
            let prose = Cell::text(format!("{prose}took 2.25 ms, and {prose}"));
            [Cell::pool(name), prose].into_iter().chain(figures.iter().map(Cell::figure)).collect()
        };
        let titles = ["Pool", "What happened"].into_iter().chain(figures.iter().map(|_| "A long title"));
        let shown = Table::new(titles, names.iter().map(row)).terminal(Screen { width, colour: false });
        prop_assert!(shown.lines().all(|line| line.chars().count() <= width), "{}", shown);
        for name in &names {
            for whole in &figures {
                let is_there = shown.lines().any(|line| line.starts_with(name) && line.contains(whole));
                prop_assert!(is_there, "{} of {} in\n{}", whole, name, shown);
            }
        }
        prop_assert!(shown.matches("2.25 ms").count() >= names.len(), "{}", shown);
    }
}
