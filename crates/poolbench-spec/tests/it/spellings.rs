use poolbench_spec::{Expiry, Point, Scalar, Span, Validate, ValueRange};
use rand::SeedableRng;

use crate::{EXAMPLE, plan};

#[test]
fn files_as_people_save_and_type_them_give_the_same_plan() {
    let clean = plan(EXAMPLE, &[]).unwrap();
    for variant in [
        format!("\u{feff}{EXAMPLE}"),
        EXAMPLE.replace('\n', "\r\n"),
        EXAMPLE.replace("200us", "200µs"),
        EXAMPLE.replace("200us", "200 \u{3bc}s"),
        EXAMPLE.replace("1500us", "1.5 ms"),
        EXAMPLE.replace("1500us", "1.5\u{a0}ms"),
        EXAMPLE.replace("\"5s\"", "\"5 seconds\""),
        EXAMPLE.replace("\"bag\", \"deadpool\"", "\"Bag\", \"Deadpool\""),
        EXAMPLE.replace("\"load.clients\"", "load.clients"),
    ] {
        assert_eq!(plan(&variant, &[]).unwrap(), clean, "{variant}");
    }
}

#[test]
fn a_plan_survives_being_saved() {
    let points = plan(EXAMPLE, &[]).unwrap();
    let saved = serde_json::to_string(&points).unwrap();
    assert_eq!(serde_json::from_str::<Vec<Point>>(&saved).unwrap(), points);
}

#[test]
fn equal_fills_in_every_setting_and_defaults_none() {
    let settings = |text| plan(text, &[]).unwrap()[0].entrants[0].settings.clone();
    let equal = settings("pool.max_size = 4");
    assert_eq!((equal.min_idle, equal.validate), (Some(4), Some(Validate::Never)));
    assert_eq!(equal.max_lifetime, Some(Expiry::Never));
    let shipped = settings("pool = { settings = 'defaults', max_size = 4 }");
    assert_eq!((shipped.max_size, shipped.min_idle, shipped.validate), (Some(4), None, None));
}

#[test]
fn a_contestant_changes_only_its_own_settings() {
    let point = plan(EXAMPLE, &[]).unwrap().remove(0);
    let lean = point.entrant("lean").unwrap();
    assert_eq!((lean.pool.as_str(), &lean.native["lifo"]), ("deadpool", &true.into()));
    assert_eq!((lean.settings.max_size, lean.settings.min_idle), (Some(8), Some(8)));
    assert_eq!(lean.settings.validate, Some(Validate::AfterIdle(Span::millis(500))));
    assert_eq!(point.entrant("deadpool").unwrap().settings.max_size, Some(16));
}

#[test]
fn ranges_of_timestamps_and_uuids_stay_within_their_bounds() {
    let mut rng = rand::rngs::SmallRng::seed_from_u64(1);
    let mut draw = |low: &str, high: &str| {
        let range = ValueRange::new(&[low, high].map(|bound| Scalar::Text(bound.into())));
        range.unwrap().sample(&mut rng).text().unwrap().to_owned()
    };
    assert!(draw("2024-03-01", "2024-03-01 23:59:59").starts_with("2024-03-01T"));
    let noon = "2024-03-01T12:00:00.000000Z";
    assert_eq!(draw("2024-03-01T14:00:00+02:00", "2024-03-01T12:00:00Z"), noon);
    let (low, high) =
        ("a0000000-0000-0000-0000-000000000000", "afffffff-ffff-ffff-ffff-ffffffffffff");
    assert!(draw(low, high).starts_with('a'));
}
