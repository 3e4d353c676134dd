//! Which cost is the pool's, and which the driver's and the database's.

use poolbench_analysis::Row;
use poolbench_spec::{Prepare, Scenario, Step};

use super::PointView;
use super::ScenarioView;
use crate::chart::{Bar, BarGroup, Bars, Chart, Colour};
use crate::words::Unit;
use crate::{Block, Cell, InTerminal, Section, Table};

const POOL: Colour = Colour::new(0x4B3F8F, 0xA99BF5);
const REST: Colour = Colour::new(0xB9C2CC, 0x566170);
const MOST_BAR_GROUPS: usize = 6;

pub fn section(group: &ScenarioView) -> Section {
    let mut blocks = Vec::new();
    blocks.extend(statements(group).map(Block::Text));
    blocks.extend(chart(group));
    let table = table(group).map(Block::Table).into_iter().collect();
    blocks.extend(group.folded("The figures at every point", table));
    let is_about_statements = group.points.iter().any(|at| churns(&at.point.scenario));
    Section::new("What a request costs", blocks).in_terminal(if is_about_statements {
        InTerminal::Shown
    } else {
        InTerminal::Hidden
    })
}

fn table(group: &ScenarioView) -> Option<Table> {
    let columns =
        ["Mean wait", "The rest", "Round trips", "Pings", "Prepares", "CPU", "Least served"];
    let overlaps = group.points.iter().any(|at| fans_out(&at.point.scenario));
    group.table(&columns, |row| {
        let split = row.wait_and_rest_ns().filter(|_| !overlaps);
        let count = |each: Option<f64>| {
            Cell::figure(each.filter(|&it| it >= 0.005).map_or("–".into(), |it| format!("{it:.2}")))
        };
        vec![vec![
            Cell::figure(Unit::Nanos.or_dash(split.map(|(wait, _)| wait))),
            Cell::figure(Unit::Nanos.or_dash(split.map(|(_, rest)| rest))),
            count(row.round_trips_per_request),
            count(row.pings_per_request),
            count(row.prepares_per_request),
            Cell::figure(Unit::Nanos.or_dash(row.cpu_ns_per_request)),
            Cell::figure(
                row.least_served_share.map_or("–".into(), |it| format!("{:.0}%", it * 100.0)),
            ),
        ]]
    })
}

/// The waits of branches overlap, and so are no part of their request's time.
fn fans_out(scenario: &Scenario) -> bool {
    scenario.steps().any(|step| matches!(step, Step::FanOut(_)))
}

fn churns(scenario: &Scenario) -> bool {
    scenario.queries().any(|query| query.prepare != Prepare::Cached || query.variants > 1)
}

fn has_split(at: &PointView) -> bool {
    at.point.scenario.queries().next().is_some() && !fans_out(&at.point.scenario)
}

fn statements(group: &ScenarioView) -> Option<String> {
    let rows = || {
        let rows = group.points.iter().filter(|at| has_split(at)).flat_map(|at| at.rows);
        rows.filter(|row| row.is_ok() && !row.role.is_reference())
    };
    let range = |unit: Unit, figure: &dyn Fn(&Row) -> Option<f64>| {
        let low = unit.format(rows().filter_map(figure).reduce(f64::min)?);
        let high = unit.format(rows().filter_map(figure).reduce(f64::max)?);
        Some(if low == high { low } else { format!("{low} to {high}") })
    };
    let hundredths = |value: f64| (value * 100.0).round() / 100.0;
    let share = range(Unit::Share, &|row| {
        row.wait_and_rest_ns().map(|(wait, rest)| wait / (wait + rest).max(1.0))
    })?;
    let trips = range(Unit::Number, &|row| row.round_trips_per_request.map(hundredths));
    let trips = trips.map(|trips| format!(" Round trips for each request came to {trips}."));
    let prepares = range(Unit::Number, &|row| row.prepares_per_request.map(hundredths));
    let prepares = prepares.filter(|it| it != "0").map(|prepares| {
        format!(" Prepares, at {prepares}, are the cost of the driver and its statement cache.")
    });
    Some(format!(
        "Acquiring a connection took {share} of the mean request. That wait, which depends mostly \
         on the pool's size, and any pings are the pool's cost; the rest is the driver's, the \
         database's and the application's.{}{}",
        trips.unwrap_or_default(),
        prepares.unwrap_or_default()
    ))
}

fn chart(group: &ScenarioView) -> Option<Block> {
    let bars = |at: &PointView| {
        let bars = at.charted().filter(|row| row.is_ok()).filter_map(|row| {
            let (wait, rest) = row.wait_and_rest_ns()?;
            Some(Bar::stacked(&row.id.pool, [(POOL, wait), (REST, rest)]))
        });
        BarGroup { title: at.params(), bars: bars.collect() }
    };
    let points = group.spread(MOST_BAR_GROUPS);
    let groups =
        points.iter().filter(|at| has_split(at)).map(bars).filter(|it| !it.bars.is_empty());
    let bars = Bars::new(Unit::Nanos, groups)
        .with_legend([("waiting for the pool", POOL), ("driver, database and application", REST)]);
    let title = format!("{}: where the mean request's time goes", group.name);
    (!bars.groups.is_empty()).then(|| Block::Chart(Chart::new(&title, "Less is better.", &bars)))
}
