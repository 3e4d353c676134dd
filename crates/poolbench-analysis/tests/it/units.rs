use poolbench_analysis::Unit;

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
