use poolbench_spec::{DatabaseUrl, Overrides, UrlOverride};

use crate::{plan, plan_with};

#[test]
fn a_password_is_in_no_form_of_a_plan() {
    for url in [
        "postgres://me:MARKED@db/app",
        "postgres://me:a@MARKED@db/app",
        "postgresql://me@db/app?sslmode=require&password=MARKED",
    ] {
        for text in [
            format!("backend.url = '{url}'"),
            format!("matrix.'backend.url' = ['{url}']"),
            format!("matrix.backend = [{{ url = '{url}' }}]"),
        ] {
            let points = plan(&text, &["backend.kind=postgres"]).unwrap();
            let forms = format!("{points:?} {}", serde_json::to_string(&points).unwrap());
            assert!(!forms.contains("MARKED") && forms.contains("@db/app"), "{forms}");
            let url = points[0].scenario.backend.url.as_ref().unwrap();
            assert!(url.password().unwrap().expose().ends_with("MARKED"));
        }
    }
}

#[test]
fn a_url_in_the_wrong_place_is_not_quoted() {
    for key in ["backend", "backend.kind", "pool.max_size", "load.think", "pools"] {
        let error = plan(&format!("{key} = 'postgres://me:MARKED@db/app'"), &[]).unwrap_err();
        assert!(!error.to_string().contains("MARKED"), "{error}");
    }
}

#[test]
fn a_mistyped_url_is_refused_or_shown_without_its_password() {
    for url in [
        "postgres://me@db/app?PASSWORD=MARKED",
        "postgres://me@db/app?pwd=a&MARKED=b",
        "postgres://me@db/app?password=a&MARKED=b",
        "postgres://me@db/app?pass%77ord=MARKED",
        "postgres://me@db/app;password=MARKED",
        "postgres://me@db/app?sslmode=require?password=MARKED",
        "postgres://me@db/app?dbname=a,postgres://me:MARKED@db/app",
    ] {
        let shown = url.parse().map_or_else(|error| error, |url: DatabaseUrl| url.to_string());
        assert!(!shown.contains("MARKED"), "{shown}");
    }
}

#[test]
fn a_driver_gets_the_password_as_it_was_given() {
    for url in ["postgres://me:a+%2540@db/app?port=1", "postgres:///app?host=/run&password=a+%2540"]
    {
        let url: DatabaseUrl = url.parse().unwrap();
        let sent: DatabaseUrl = url.with_password(url.password()).expose().parse().unwrap();
        assert_eq!((sent.password().unwrap().expose(), &sent), ("a+%40", &url));
    }
}

#[test]
fn urls_of_a_matrix_or_of_set_win_over_the_environment_and_conflict_with_the_option() {
    let axis = "matrix.'backend.url' = ['postgres://me@a/db', 'postgres://me@b/db']";
    let tables = "matrix.backend = [{ url = 'postgres://me@a/db' }]";
    for (text, set, hosts) in [
        (axis, "backend.kind=postgres", vec!["a", "b"]),
        (tables, "backend.kind=postgres", vec!["a"]),
        ("backend.kind = 'postgres'", "backend.url=postgres://me@a/db", vec!["a"]),
    ] {
        let with = |from_environment| {
            let database =
                UrlOverride { url: "postgres://me@other/db".parse().unwrap(), from_environment };
            let set = vec![set.parse().unwrap()];
            plan_with(text, &Overrides { set, database: Some(database), ..Overrides::default() })
        };
        let urls = with(true).unwrap().into_iter().map(|point| point.scenario.backend.url.unwrap());
        assert_eq!(
            Vec::from_iter(urls.map(|url| url.masked().host_str().unwrap().to_owned())),
            hosts
        );
        assert!(with(false).unwrap_err().message.contains("--url names a database too"));
    }
}

#[test]
fn another_programs_words_are_scrubbed() {
    let url: DatabaseUrl = "mysql://me:p%40ss@db/app".parse().unwrap();
    assert_eq!(url.scrub("tried p@ss, then p%40ss"), "tried ***, then ***");
}
