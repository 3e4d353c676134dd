//! Each native setting changes what its pool does, or is read back from the pool that was built.

use serde_json::Value;

use crate::support::{Sandbox, list, measurement, number, server};

const ONE_CLIENT: &str = "pool.max_size = 4\nload = { clients = 1, requests = 8, think = '5ms' }\n\
                          request = [{ steps = [{ query = 'SELECT 1' }] }]";
const SLOW_PING: &str = "pool = { max_size = 1, validate = 'always', acquire_timeout = '400ms' }\n\
                         backend.round_trip = '100ms'\nload = { clients = 1, requests = 2 }";
const CANCELLED_PING: &str = "pool = { max_size = 1, validate = 'always' }\nbackend.round_trip = '1s'\n\
                              load = { clients = 1, requests = 2, deadline = '100ms' }";
const LONG_HOLD: &str = "pool.max_size = 1\nload = { clients = 2, requests = 1 }\n\
                         request = [{ steps = [{ hold = '500ms' }] }]";

/// A pool, a key, a scenario, a count, and two values of which the second makes that count larger.
const BY_EFFECT: [(&str, &str, &str, &str, [&str; 2]); 10] = [
    ("asyncband", "recycle_cancelled", CANCELLED_PING, "/backend/closed", ["'return'", "'detach'"]),
    ("deadpool", "queue_mode", ONE_CLIENT, "/backend/prepares", ["'lifo'", "'fifo'"]),
    ("asyncband", "queue_strategy", ONE_CLIENT, "/backend/prepares", ["'lifo'", "'fifo'"]),
    ("bb8", "queue_strategy", ONE_CLIENT, "/backend/prepares", ["'lifo'", "'fifo'"]),
    ("bb8", "test_on_check_out", ONE_CLIENT, "/backend/pings", ["false", "true"]),
    ("r2d2", "test_on_check_out", ONE_CLIENT, "/backend/pings", ["false", "true"]),
    ("sqlx", "test_before_acquire", ONE_CLIENT, "/backend/pings", ["false", "true"]),
    ("mobc", "max_idle", ONE_CLIENT, "/backend/closed", ["4", "1"]),
    ("deadpool", "wait_timeout", LONG_HOLD, "/counts/timeouts", ["'4s'", "'10ms'"]),
    ("deadpool", "recycle_timeout", SLOW_PING, "/backend/closed", ["'4s'", "'10ms'"]),
];

/// The adapter gives these as the built pool tells them, and not as they were asked for.
const READ_BACK: [(&str, &str, &str); 10] = [
    ("bag", "overtaking", "'7ms'"),
    ("bag", "barging", "true"),
    ("bag", "affinity", "false"),
    ("bag", "validate_timeout", "'7ms'"),
    ("bag", "max_backoff", "'7ms'"),
    ("bag", "wait_order", "'arrival'"),
    ("bag", "max_waiting", "7"),
    ("bb8", "retry_connection", "false"),
    ("bb8", "reaper_rate", "'7s'"),
    ("lock-unfair", "fair", "true"),
];

const BY_ROUND_TRIPS: [(&str, &str, [&str; 2]); 2] = [
    ("deadpool-postgres", "recycling_method", ["'fast'", "'verified'"]),
    ("bagpool-postgres", "reset_always", ["false", "true"]),
];

fn with_each(pool: &str, key: &str, values: [&str; 2], scenario: &str, options: &str) -> Value {
    let contestant =
        |name, value| format!("contestant.{name} = {{ pool = '{pool}', {key} = {value} }}\n");
    let scenario = contestant("less", values[0]) + &contestant("more", values[1]) + scenario;
    Sandbox::new().measure(&scenario, &format!("--pools less,more {options}"))
}

#[test]
fn a_native_setting_changes_what_its_pool_does() {
    for (pool, key, scenario, count, values) in BY_EFFECT {
        let result = with_each(pool, key, values, scenario, "");
        let count = |name| number(measurement(&result, name).pointer(count).unwrap());
        assert!(count("less") < count("more"), "{pool}: {key}");
    }
}

#[test]
fn a_native_setting_is_read_back_from_its_pool() {
    for (pool, key, value) in READ_BACK {
        let scenario =
            format!("contestant.{pool}.{key} = {value}\nload = {{ clients = 1, requests = 1 }}");
        let result = Sandbox::new().measure(&scenario, &format!("--pools {pool}"));
        assert_eq!(result["trials"][0]["settings"][key], value.trim_matches('\''), "{pool}: {key}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_stacks_native_setting_changes_its_round_trips() {
    let scenario = "backend.kind = 'postgres'\npool.max_size = 1\nload.clients = 1\n\
                    measure.duration = '300ms'\nrequest = [{ steps = [{ query = 'SELECT 1' }] }]";
    for (pool, key, values) in BY_ROUND_TRIPS {
        let result =
            with_each(pool, key, values, scenario, &format!("--url '{}'", server("POSTGRES")));
        let trips = |name| number(&crate::support::row(&result, name)["round_trips_per_request"]);
        assert!(trips("less") + 0.5 < trips("more"), "{pool}: {key}");
    }
}

#[test]
fn every_native_setting_is_in_one_of_these_tests() {
    let by_effect = BY_EFFECT.iter().map(|it| (it.0, it.1));
    let others =
        READ_BACK.iter().map(|it| (it.0, it.1)).chain(BY_ROUND_TRIPS.iter().map(|it| (it.0, it.1)));
    let tested: Vec<_> = by_effect.chain(others).collect();
    for pool in list(&Sandbox::new().run("list --json").exits(0).json()["pools"]) {
        let name = pool["name"].as_str().unwrap();
        for key in pool["native"].as_object().unwrap().keys() {
            // A pool's variants and its stack share its adapter's set-up.
            let shares_set_up = |other: &str| name.starts_with(other.split('-').next().unwrap());
            assert!(
                tested.iter().any(|&(other, tested)| tested == key && shares_set_up(other)),
                "{name}: {key}"
            );
        }
    }
}
