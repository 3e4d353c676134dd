use poolbench_spec::{BackendKind, Delay, Overrides, Span, Step, UrlOverride};

use crate::{EXAMPLE, plan, plan_with};

#[test]
fn set_reaches_any_key_and_needs_no_quotes() {
    let set = [
        "backend.round_trip=5ms",
        "backend.cpu.uniform=['1ms', '2ms']",
        "request.lookup.weight=2",
        "request[0].steps[1].hold=3ms",
        "request.1.name=added",
        "contestant.lean.max_size=2",
        "pools=bag,lean",
    ];
    let point = plan(&EXAMPLE.replace("cpu =", "io ="), &set).unwrap().remove(0);
    let scenario = &point.scenario;
    assert_eq!(scenario.backend.round_trip, Some(Delay::Fixed(Span::millis(5))));
    assert_eq!(scenario.backend.cpu, Delay::Uniform([Span::millis(1), Span::millis(2)]));
    assert_eq!((scenario.requests[0].weight, scenario.requests[1].name.as_str()), (2.0, "added"));
    assert_eq!(scenario.requests[0].steps[1], Step::Hold(Delay::Fixed(Span::millis(3))));
    assert_eq!(
        point.entrants.iter().map(|entrant| entrant.settings.max_size).collect::<Vec<_>>(),
        [Some(16), Some(2)]
    );
}

#[test]
fn set_replaces_an_axis_and_a_list_makes_one() {
    let clients = |set| {
        plan(EXAMPLE, set)
            .unwrap()
            .iter()
            .map(|point| point.scenario.load.clients.unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(clients(&[]), [8, 64]);
    assert_eq!(clients(&["load.clients=5"]), [5]);
    assert_eq!(clients(&["load.clients=[1, 2]"]), [1, 2]);
    assert_eq!(clients(&["load.clients=1,2", "pool.validate=never,always"]), [1, 1, 2, 2]);
}

#[test]
fn a_rate_takes_the_place_of_clients() {
    let points = plan(EXAMPLE, &["load.rate=100"]).unwrap();
    assert!(points.len() == 1 && points[0].scenario.load.closed_clients().is_none());
    assert_eq!(
        plan("load.rate = 5", &["load.clients=3"]).unwrap()[0].scenario.load.closed_clients(),
        Some(3)
    );
    assert!(plan("", &["load.rate=5", "load.clients=3"]).is_err());
}

#[test]
fn quick_shortens_all_but_a_timeline_and_what_was_set() {
    let quick = |text, set: &[&str]| {
        let set = set.iter().map(|set| set.parse().unwrap()).collect();
        let point = plan_with(text, &Overrides { quick: true, set, ..Overrides::default() })
            .unwrap()
            .remove(0);
        (point.scenario.duration().as_millis(), point.scenario.measure.rounds)
    };
    assert_eq!(quick("", &[]), (300, 3));
    assert_eq!(quick("", &["measure.rounds=7"]), (300, 7));
    assert_eq!(quick("matrix.'measure.duration' = ['2s']", &[]), (2000, 3));
    assert_eq!(quick(EXAMPLE, &[]), (2200, 2));
}

#[test]
fn a_url_never_changes_the_backend() {
    let overrides = Overrides {
        database: Some(UrlOverride {
            url: "postgres://localhost/db".parse().unwrap(),
            from_environment: false,
        }),
        ..Overrides::default()
    };
    let backend = plan_with("", &overrides).unwrap().remove(0).scenario.backend;
    assert_eq!((backend.kind, backend.url), (BackendKind::Sim, None));
}

#[test]
fn set_reaches_into_an_axis_of_tables() {
    let text = "matrix.pool = [{ max_size = 2 }, { max_size = 4 }]";
    let points = plan(text, &["pool.min_idle=1"]).unwrap();
    let sizes =
        points.iter().map(|point| (point.scenario.pool.max_size, point.scenario.pool.min_idle));
    assert_eq!(sizes.collect::<Vec<_>>(), [(Some(2), Some(1)), (Some(4), Some(1))]);
    assert!(plan("pool.max_size = 4", &["pool.min_idle=5"]).is_err());
}
