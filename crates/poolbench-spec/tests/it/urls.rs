use poolbench_spec::DatabaseUrl;

use crate::plan;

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
            assert!(
                points[0]
                    .scenario
                    .backend
                    .url
                    .as_ref()
                    .unwrap()
                    .expose()
                    .as_str()
                    .contains("MARKED")
            );
        }
        assert!(!DatabaseUrl::mask(&format!("--url={url}")).contains("MARKED"));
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
fn another_programs_words_are_scrubbed() {
    let url: DatabaseUrl = "mysql://me:p%40ss@db/app".parse().unwrap();
    assert_eq!(url.scrub("tried p@ss, then p%40ss"), "tried ***, then ***");
}
