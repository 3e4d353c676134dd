use crate::plan;

#[track_caller]
fn refused(text: &str, expected: &str) {
    let error = plan(text, &[]).err().unwrap_or_else(|| panic!("accepted: {text}")).to_string();
    assert!(error.contains(expected), "no `{expected}` in: {error}");
}

#[test]
fn a_fault_is_placed_by_line_and_column() {
    refused("[pool]\n  max_size = 'many'", "mine.toml:2:3: pool.max_size");
    refused(
        "[[request]]\n[[request]]\nsteps = [\n { hold = '1ms' },\n { hodl = '1ms' },\n]",
        "mine.toml:5:4",
    );
    refused("[matrix]\n'pool.max_size' = [1, 0]", "mine.toml:2:1");
    refused("[matrix]\n'pool.maxsize' = [1]", "nearest is `max_size`");
    refused("pools = [\n", "mine.toml:1:10");
}

#[test]
fn a_duration_needs_its_unit() {
    for text in [
        "pool.acquire_timeout = 5",
        "load.think = '5'",
        "backend.cpu.exponential = 5",
        "pool.validate = 5",
    ] {
        refused(text, "`5` has no unit; write \"5s\"");
    }
    refused("load.think = '1,5 ms'", "not a duration");
    refused("load.think = '-5ms'", "not a duration");
    refused("measure.duration = '5M'", "longer than the limit");
}

#[test]
fn what_would_be_ignored_or_ambiguous_is_refused() {
    refused("load = { clients = 4, rate = 10 }", "never both");
    refused("load = { think = '1s', rate = 10 }", "never both");
    refused("load.rate = nan", "load.rate");
    refused("pool = { max_size = 4, min_idle = 5 }", "larger than max_size");
    refused("pool.max_lifetime = '0s'", "write \"never\"");
    refused("contestant.dedpool.max_size = 2", "nearest is `deadpool`");
    refused("contestant.bag.pool = 'deadpool'", "another pool's name");
    refused("contestant.bag.lifo = 1", "true or false");
    refused("request = [{ steps = [{ hold = '1ms', query = 'q' }] }]", "exactly one of");
    refused("request = [{ steps = [{ hold = '1ms', repeat = 2 }] }]", "`repeat` belongs");
    refused(
        "request = [{ steps = [{ query = 'q', params = [{ uniform = [9, 1] }] }] }]",
        "the lower first",
    );
    refused("request = [{ steps = [{ query = 'q', params = [{ var = 'id' }] }] }]", "unknown var");
    refused("request = [{ weight = 0 }]", "a weight above 0");
    refused("fault = [{ kind = 'stall' }]", "how long the stall lasts");
    refused("fault = [{ kind = 'reset', at = '2s' }]\nmeasure.duration = '1s'", "after the end");
    refused("fault = [{ kind = 'reset' }]\nbackend.kind = 'null'", "use sim");
    refused("backend.url = 'postgres://localhost/db'", "the URL is for postgres");
    refused("pool.min_idle = 32", "give max_size too");
    refused("contestant.bag = { max_size = 2, min_idle = 3 }", "larger than max_size");
    refused("pools = ['bag']\nlimits.pools = ['deadpool']", "would check nothing");
    refused("load.requests = 5\nfault = [{ kind = 'reset' }]", "give measure.duration");
    refused(
        "load.branches = 'queue'\nrequest = [{ steps = [{ all = [[{ race = [[]] }]] }] }]",
        "deadlock",
    );
    refused("load.instances = 2", "one real database");
    refused("matrix.'load.clients' = [2, 2]", "twice");
}

#[test]
fn each_stated_limit_is_enforced() {
    refused("load.clients = 1_000_001", "1000000");
    refused("load.threads = 1025", "1024");
    refused("measure.rounds = 1001", "1000");
    refused("measure.step = '100us'", "250us or more");
    refused("measure = { step = '250us', duration = '1h' }", "100000 steps");
    let axis = format!("{:?}", (1..=40).collect::<Vec<_>>());
    refused(
        &format!("matrix = {{ 'load.clients' = {axis}, 'pool.max_size' = {axis} }}"),
        "1000 points",
    );
    let nest = |depth, wrap: fn(String) -> String| {
        format!(
            "request = [{{ steps = [{}] }}]",
            (0..depth).fold("{ yield = true }".into(), |inner, _| wrap(inner))
        )
    };
    refused(&nest(8, |inner| format!("{{ acquire = [{inner}] }}")), "at most 8 deep");
    refused(
        &nest(3, |inner| format!("{{ all = [[{inner}]], repeat = 1000 }}")),
        "over 100000 steps",
    );
    refused(&nest(5_000, |inner| format!("{{ acquire = [{inner}] }}")), "mine.toml:1:");
}
