//! Reading a database's URL.

use poolbench_backends::{Host, Location, TlsMode};
use poolbench_spec::Secret;

fn read(url: &str) -> Result<Location, String> {
    Location::new(&url.parse().unwrap())
}

#[test]
fn a_password_is_decoded_wherever_it_stands() {
    for url in
        ["postgres://me:a%40b+%20%26@db/shop", "postgres://db/shop?user=me&password=a%40b+%20%26"]
    {
        let location = read(url).unwrap();
        assert_eq!(
            (&*location.user, location.password.as_ref().map(Secret::expose)),
            ("me", Some("a@b+ &"))
        );
        assert_eq!(location.database.as_deref(), Some("shop"));
    }
}

#[test]
fn addresses_are_read_in_every_form() {
    for (url, address, local) in [
        ("postgres://me@db/shop", "db:5432", false),
        ("mysql://me@127.0.0.1/shop", "127.0.0.1:3306", true),
        ("postgresql://me@[::1]:7/shop", "[::1]:7", true),
        ("postgres://me@/shop?host=/run/pg&port=7", "/run/pg/.s.PGSQL.7", true),
        ("postgres://me@%2Frun%2FPg/shop", "/run/Pg/.s.PGSQL.5432", true),
        ("mariadb://me@/shop?socket=/run/my.sock", "/run/my.sock", true),
    ] {
        let location = read(url).unwrap();
        assert_eq!((&*location.to_string(), location.is_local()), (address, local));
        assert_eq!(matches!(location.host, Host::Socket(_)), address.starts_with('/'));
    }
}

#[test]
fn tls_modes_mean_what_they_do_in_libpq() {
    for (query, mode) in [
        ("port=1", TlsMode::Prefer),
        ("sslmode=require", TlsMode::Require),
        ("sslmode=require&sslrootcert=ca.crt", TlsMode::VerifyCa),
        ("sslrootcert=system", TlsMode::VerifyFull),
        ("sslmode=verify-full&host=/run/pg", TlsMode::Disable),
    ] {
        assert_eq!(read(&format!("postgres://me@db/shop?{query}")).unwrap().tls, mode, "{query}");
    }
}

#[test]
fn a_bad_url_is_refused_by_name_and_without_its_password() {
    for (url, cause) in [
        ("postgres://me:secret@db/shop?sslmod=require", "`sslmod`"),
        ("postgres://me:secret@db/shop?options=-c%20a%3Db", "`options`"),
        ("postgres://me:secret@db/shop?sslmode=allow", "sslmode must be one of"),
        ("postgres://me:secret@db/shop?sslmode=verify-ca", "needs sslrootcert"),
        ("postgres://me:secret@db/shop?port=secret", "port"),
        ("postgres://me@db/shop?password=a&secret=b", "%26"),
        ("postgres://me:secret@a,b/shop", "one host"),
        ("postgres://db/shop", "no user"),
        ("postgres:///shop?user=me", "no host"),
    ] {
        let message = read(url).err().unwrap();
        assert!(message.contains(cause) && !message.contains("secret"), "{message}");
    }
}
