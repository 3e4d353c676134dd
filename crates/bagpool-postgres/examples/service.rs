//! A small web service: row-level security, a deadline on each request, and metrics.
//!
//! `cargo run -p bagpool-postgres --example service -- URL` makes the schema and the role
//! `notes_example` in that database, and listens on 127.0.0.1:3000.

use std::time::Duration;

use axum::Router;
use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use bagpool_postgres::{Client, GenericClient, PostgresManager, Transaction};
use tokio::net::TcpListener;
use tokio_postgres::{Config, NoTls};

type Pool = bagpool_postgres::Pool<NoTls>;
type AnyError = Box<dyn std::error::Error>;

const DEADLINE: Duration = Duration::from_secs(2);
const SCHEMA: &str = "
    DROP SCHEMA IF EXISTS notes_example CASCADE;
    DROP ROLE IF EXISTS notes_example;
    CREATE ROLE notes_example;
    CREATE SCHEMA notes_example;
    CREATE TABLE notes_example.notes (tenant text DEFAULT current_setting('app.tenant'), body text);
    ALTER TABLE notes_example.notes ENABLE ROW LEVEL SECURITY;
    CREATE POLICY own ON notes_example.notes USING (tenant = current_setting('app.tenant'));
    GRANT USAGE ON SCHEMA notes_example TO notes_example;
    GRANT SELECT, INSERT ON notes_example.notes TO notes_example";

#[tokio::main]
async fn main() -> Result<(), AnyError> {
    let url = std::env::args().nth(1).ok_or("give the database's URL")?;
    let service = service(url.parse()?).await?;
    Ok(axum::serve(TcpListener::bind("127.0.0.1:3000").await?, service).await?)
}

async fn service(config: Config) -> Result<Router, AnyError> {
    let as_owner = Pool::builder(PostgresManager::new(config.clone(), NoTls)).build()?;
    as_owner.get().await?.batch_execute(SCHEMA).await?;

    let manager = PostgresManager::new(config, NoTls)
        .session_setup("SET ROLE notes_example; SET search_path = notes_example");
    let pool = Pool::builder(manager).max_size(8).min_idle(2).build()?;
    pool.ready().await?;
    Ok(Router::new()
        .route("/notes/{tenant}", get(list).post(add))
        .route("/metrics", get(metrics))
        .layer(middleware::from_fn(with_deadline))
        .with_state(pool))
}

/// The pool sees callers leave, and under overload serves those who still have time.
async fn with_deadline(request: Request, next: Next) -> Result<Response, StatusCode> {
    let response = tokio::time::timeout(DEADLINE, next.run(request)).await;
    response.map_err(|_| StatusCode::SERVICE_UNAVAILABLE)
}

async fn list(State(pool): State<Pool>, Path(tenant): Path<String>) -> Result<String, Failure> {
    let mut client = pool.get().await?;
    let transaction = as_tenant(&mut client, &tenant).await?;
    let notes = all_notes(&transaction).await?;
    transaction.commit().await?;
    Ok(notes)
}

async fn add(
    State(pool): State<Pool>,
    Path(tenant): Path<String>,
    body: String,
) -> Result<StatusCode, Failure> {
    let mut client = pool.get().await?;
    let transaction = as_tenant(&mut client, &tenant).await?;
    let insert = transaction.prepare_cached("INSERT INTO notes (body) VALUES ($1)").await?;
    transaction.execute(&insert, &[&body]).await?;
    transaction.commit().await?;
    Ok(StatusCode::CREATED)
}

async fn metrics(State(pool): State<Pool>) -> String {
    pool.metrics().counters().map(|(name, count)| format!("{name} {count}\n")).collect()
}

async fn as_tenant<'a>(client: &'a mut Client, tenant: &str) -> Result<Transaction<'a>, Failure> {
    let transaction = client.transaction().await?;
    let set = transaction.prepare_cached("SELECT set_config('app.tenant', $1, true)").await?;
    transaction.execute(&set, &[&tenant]).await?;
    Ok(transaction)
}

async fn all_notes(client: &impl GenericClient) -> Result<String, Failure> {
    let rows = client.query(&client.prepare_cached("SELECT body FROM notes").await?, &[]).await?;
    Ok(rows.iter().map(|row| row.get::<_, String>(0) + "\n").collect())
}

struct Failure(StatusCode, String);

impl From<bagpool::Error<tokio_postgres::Error>> for Failure {
    fn from(error: bagpool::Error<tokio_postgres::Error>) -> Self {
        Self(StatusCode::SERVICE_UNAVAILABLE, error.to_string())
    }
}

impl From<tokio_postgres::Error> for Failure {
    fn from(error: tokio_postgres::Error) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, format!("{error:?}"))
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        eprintln!("{}", self.1);
        self.0.into_response()
    }
}

#[cfg(test)]
mod tests {
    use axum::body::{Body, to_bytes};
    use tower::ServiceExt;

    use super::*;

    #[tokio::test]
    #[ignore = "needs PostgreSQL"]
    async fn each_tenant_sees_only_its_own_notes_and_nothing_is_reset() {
        let url = std::env::var("POOLBENCH_TEST_POSTGRES").unwrap();
        let service = service(url.parse().unwrap()).await.unwrap();
        let ask = async |method: &str, path: &str, body: &'static str| {
            let request = Request::builder().method(method).uri(path).body(Body::from(body));
            let response = service.clone().oneshot(request.unwrap()).await.unwrap();
            assert!(response.status().is_success(), "{method} {path}");
            String::from_utf8(to_bytes(response.into_body(), 1 << 16).await.unwrap().into())
                .unwrap()
        };
        ask("POST", "/notes/a", "first").await;
        ask("POST", "/notes/b", "second").await;
        assert_eq!(ask("GET", "/notes/a", "").await, "first\n");
        assert_eq!(ask("GET", "/notes/b", "").await, "second\n");
        let metrics = ask("GET", "/metrics", "").await;
        assert!(metrics.contains("acquired_total 4\n") && metrics.contains("resets_total 0\n"));
    }
}
