//! Each query with which a check looks at a session, on cases with a known answer, both ways,
//! through each driver.

use crate::support::{Sandbox, list, server};

const RUST: &str = "deadpool,r2d2,deadpool-postgres,sqlx-postgres,r2d2-postgres,bagpool-postgres";
const JAVA: &str = "hikari,druid,tomcat";

/// The check's own steps: its probe, and the statement that the probe looks for.
fn steps_of(check: &str) -> (String, String) {
    let text = Sandbox::new().run(&format!("new checks/{check}")).exits(0).stdout;
    let mut steps = text.split("{ query").skip(1).map(|rest| rest.split_once(" }").unwrap().0);
    let mut next = || format!("{{ query{} }}", steps.next().unwrap());
    (next(), next())
}

#[test]
#[ignore = "needs Java, Maven and PostgreSQL"]
fn a_probe_finds_a_row_after_its_statement_and_none_otherwise() {
    let (url, java) = (server("POSTGRES"), crate::java::runner());
    for check in ["lent-once", "open-transaction", "session-settings"] {
        let (probe, cause) = steps_of(check);
        let undo = ["ROLLBACK", "RESET ALL"]
            .map(|sql| format!("{{ query = '{sql}', prepare = 'plain' }}"));
        let undo = undo.join(", ");
        let steps =
            [(format!("{probe}, {undo}"), 0), (format!("{cause}, {probe}, {undo}, {probe}"), 3)];
        for (steps, rows) in steps {
            let scenario = format!(
                "backend.kind = 'postgres'\npool.max_size = 1\nload = {{ clients = 1, requests = 3 }}\n\
                 request = [{{ steps = [{steps}] }}]"
            );
            let pools = if check == "lent-once" { JAVA } else { "hikari" };
            let result = Sandbox::new()
                .measure(&scenario, &format!("--url '{url}' {java} --pools {RUST},{pools}"));
            for trial in list(&result["trials"]) {
                let request = &trial["measurement"]["by_request"][0];
                assert!(
                    request["completed"] == 3 && request["rows"] == rows,
                    "{check}, {}: {request}",
                    trial["pool"]
                );
            }
        }
    }
}
