//! Help for a mistyped name.

/// Says that `given` is not a known `what`, and names the nearest of `known`.
pub fn unknown_name<'a>(
    what: &str,
    given: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let lowered = given.to_lowercase();
    let likeness = |name: &str| strsim::jaro_winkler(&lowered, &name.to_lowercase());
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) => format!(
            "unknown {what} `{given}`; the nearest is `{nearest}` (known: {})",
            known.join(", ")
        ),
        None => format!("unknown {what} `{given}`"),
    }
}

/// Rewords serde's "unknown field `x`, expected one of `a`, `b`" to name the nearest.
pub(crate) fn improve(message: String) -> String {
    let what = match message.split('`').next() {
        Some("unknown field ") => "key",
        Some("unknown variant ") => "value",
        _ => return message,
    };
    let mut quoted = message.split('`').skip(1).step_by(2);
    unknown_name(what, quoted.next().unwrap_or_default(), quoted)
}
