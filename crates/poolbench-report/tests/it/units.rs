use poolbench_analysis::Estimate;
use poolbench_report::words::{self, Unit};

#[test]
fn figures_have_three_digits_and_a_human_unit() {
    for (unit, value, text) in [
        (Unit::Number, 0.012_34, "0.0123"),
        (Unit::Number, 123_456.0, "123,456"),
        (Unit::Number, 999_999.9, "1 M"),
        (Unit::Number, -1500.0, "-1,500"),
        (Unit::PerSecond, 23_456_789.0, "23.5 M/s"),
        (Unit::Nanos, 999.6, "1 µs"),
        (Unit::Nanos, 1_270_000.0, "1.27 ms"),
        (Unit::Nanos, 100e9, "100 s"),
        (Unit::Share, 0.9999, ">99.9%"),
        (Unit::Share, 1.0, "100%"),
        (Unit::Bytes, 12_500_000.0, "12.5 MB"),
    ] {
        assert_eq!(unit.format(value), text);
    }
}

#[test]
fn rounding_never_moves_a_figure_onto_the_bound_that_it_missed() {
    assert_eq!(Unit::Nanos.format_beside(3_002_000.0, 3e6), "3.002 ms");
    assert_eq!(Unit::Share.format_beside(0.9496, 0.95), "94.96%");
    let ratio = Estimate { value: 0.98, low: Some(0.962), high: Some(0.998) };
    assert_eq!(words::ratio(ratio), "0.980× (0.962–0.998)");
}
