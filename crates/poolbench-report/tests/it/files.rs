//! What is written, read back by the libraries that others would use.

use hdrhistogram::serialization::interval_log::{IntervalLogIterator, LogEntry};
use poolbench_spec::RunResult;
use pulldown_cmark::{Event, Parser, Tag};
use serde_json::{Value, json};

use crate::fixture::{ok, rates, result, served};
use crate::showcase::{self, FEW_POOLS, MANY_POOLS, OUTAGE, SCALING, files};
use crate::shown::report;

#[test]
fn the_saved_result_holds_the_summary_and_reads_back() {
    let result = showcase::run("outage", FEW_POOLS, OUTAGE);
    let saved = &files(&result)["result.json"];
    assert_eq!(RunResult::from_json(saved).unwrap(), result);
    assert_eq!(saved.matches("\"format\":").count(), 1);
    let printed: Value = serde_json::from_str(&report(&result).summary_json()).unwrap();
    let saved: Value = serde_json::from_str(saved).unwrap();
    assert_eq!((&printed["format"], &saved["format"]), (&json!(1), &json!(2)));
    for (key, value) in printed.as_object().unwrap().iter().filter(|(key, _)| *key != "format") {
        assert_eq!(&saved[key], value, "{key}");
    }
}

#[test]
fn every_view_is_made_again_from_the_saved_result_alone() {
    let first = files(&showcase::run("scaling", FEW_POOLS, SCALING));
    let again = files(&RunResult::from_json(&first["result.json"]).unwrap());
    // A histogram that was read back holds the same values, but may encode another capacity.
    for name in first.keys().filter(|&name| name != "result.json" && !name.ends_with(".hlog")) {
        assert!(first[name] == again[name], "{name}");
    }
}

#[test]
fn the_markdown_shows_every_chart_and_each_is_valid_svg() {
    let files = files(&showcase::run("outage", MANY_POOLS, OUTAGE));
    let images = Parser::new(&files["REPORT.md"]).filter_map(|event| match event {
        Event::Start(Tag::Image { dest_url, .. }) => Some(dest_url.to_string()),
        _ => None,
    });
    let mut images: Vec<String> = images.collect();
    images.sort();
    let charts: Vec<&String> = files.keys().filter(|name| name.ends_with(".svg")).collect();
    assert_eq!(Vec::from_iter(&images), charts);
    assert!(charts.len() >= 8, "{charts:?}");
    for chart in charts {
        roxmltree::Document::parse(&files[chart]).unwrap();
        assert!(files["report.html"].contains(&files[chart]), "the page lacks {chart}");
    }
}

#[test]
fn a_library_has_one_colour_in_every_report() {
    let colour = |pools: &[(&str, &[u64])]| report(&rates(pools)).document().palette.ink("bb8");
    assert_eq!(colour(&[("bb8", &[1])]), colour(&[("mine", &[1]), ("bag", &[1]), ("bb8", &[1])]));
    let stack = report(&rates(&[("bb8-postgres", &[1])])).document().palette.ink("bb8-postgres");
    assert_eq!(stack, colour(&[("bb8", &[1])]));

    let result = showcase::run("many", MANY_POOLS, "measure.rounds = 1");
    let palette = report(&result).document().palette;
    let colours = result.points[0].entrants.iter().map(|it| palette.ink(&it.name).colour);
    assert_eq!(colours.collect::<std::collections::BTreeSet<_>>().len(), 15);
}

#[test]
fn the_csv_has_a_column_for_each_figure_and_leaves_the_unmeasured_empty() {
    let files =
        files(&result("pools = ['bb8']\nmatrix.'load.clients' = [8]", |_| ok(served(250, 9))));
    let mut reader = csv::Reader::from_reader(files["rows.csv"].as_bytes());
    let row: std::collections::HashMap<String, String> =
        reader.deserialize().next().unwrap().unwrap();
    for (column, value) in [
        ("pool", "bb8"),
        ("params.load.clients", "8"),
        ("per_second.value", "250.0"),
        ("latency_ns.p99", "9"),
        ("completed", "1250"),
    ] {
        assert_eq!(row[column], value, "{column}");
    }
    assert!(row.get("peak_open").is_none_or(String::is_empty));
}

#[test]
fn the_interval_log_has_a_tagged_histogram_for_each_trial() {
    let scenario = "pools = ['bb8']\nmeasure.rounds = 2\nmatrix.'load.clients' = [8]";
    let files = files(&result(scenario, |_| ok(served(1, 2_000_000))));
    let intervals = IntervalLogIterator::new(files["latency.hlog"].as_bytes()).map(|entry| {
        let LogEntry::Interval(it) = entry.unwrap() else { panic!("it is no interval") };
        (it.tag().unwrap().to_string(), it.start_timestamp().as_secs(), it.max().round())
    });
    let tag = "test/load.clients=8/bb8".to_owned();
    assert_eq!(intervals.collect::<Vec<_>>(), [(tag.clone(), 0, 2.0), (tag, 1, 2.0)]);
}

#[test]
fn the_benchmark_action_gets_its_custom_format() {
    let files = files(&rates(&[("bb8", &[99, 100, 101])]));
    let entries: Value = serde_json::from_str(&files["benchmark-throughput.json"]).unwrap();
    let entry = json!({
        "name": "test: bb8", "unit": "requests/s", "value": 100.0, "range": "± 2", "extra": "bb8 1.2.3",
    });
    assert_eq!(entries, json!([entry]));
}

#[test]
fn a_run_with_no_trials_or_no_requests_is_still_reported() {
    let mut idle = result("pools = ['bag', 'bb8']", |_| ok(Default::default()));
    assert!(files(&idle)["REPORT.md"].contains("completed no request"));
    idle.trials.clear();
    assert!(files(&idle)["report.html"].contains("No trial was finished"));
}

#[test]
fn a_folder_that_cannot_be_written_is_named() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let error = report(&rates(&[("bb8", &[1])])).write(&file.path().join("out")).unwrap_err();
    assert!(error.to_string().contains("/out: "), "{error}");
}
