//! The report of `sweep --map`.

use poolbench_analysis::{CUT_OFF, MapAxis, MapCell, MapSlice, RuleMap, WarningKind};

use super::Outline;
use crate::chart::{Chart, HeatMap, Tile};
use crate::words::{Unit, counted, listed, time};
use crate::{Block, Cell, InTerminal, Section, Table, Tone};

const HOW_TO_READ: &str = "The share of peak throughput that cores×2+disks reaches, and under it \
                           the smallest size within 5% of the peak.";

pub(super) fn outline(map: Option<&RuleMap>) -> Outline {
    let slices = || map.into_iter().flat_map(|map| &map.slices);
    let answer = [map.and_then(headline), map.map(assumptions)].into_iter().flatten();
    let answer = answer.chain(slices().filter_map(chart));
    let tables = slices().filter_map(table).map(Block::Table);
    let figures = Section::new("The rule's share of the peak, in figures", tables);
    Outline {
        title: Some("Where cores×2+disks holds".into()),
        leading: vec![
            Section::new("The answer", answer).in_terminal(InTerminal::Last),
            figures.in_terminal(InTerminal::Shown),
        ],
        parts: &[],
        terminal: InTerminal::Hidden,
        warnings: |kind| kind == WarningKind::PartialRun,
    }
}

fn headline(map: &RuleMap) -> Option<Block> {
    let worst = map.worst()?;
    let holding = map.cells().filter(|cell| cell.rule_holds()).count();
    Some(Block::Lead(format!(
        "The rule is within 5% of the peak in {holding} of {} simulated cases. It does worst with \
         {}, {}: its {} reach {} of the peak, where {} would do.",
        map.cells().count(),
        counted(worst.cores.into(), "core"),
        conditions(worst, None),
        counted(worst.size.into(), "connection"),
        Unit::Share.format(worst.share_of_peak),
        Unit::Number.format(worst.needed.into()),
    )))
}

fn assumptions(map: &RuleMap) -> Block {
    let crowding = match map.backend.crowding {
        0.0 => "With `crowding` at 0, too many connections cost nothing. That is an assumption: a \
                sweep of a real database fits a value, for `--set backend.crowding=`."
            .into(),
        crowding => format!("It assumes a `crowding` of {}.", Unit::Number.format(crowding)),
    };
    let cpu = time(map.backend.cpu.mean());
    Block::Note(format!(
        "This is a queueing model in virtual time, not a measurement. A request is one statement \
         that takes {cpu} on a core, on average. {crowding}"
    ))
}

/// What is true of a cell, apart from its cores and the axis that `varies`.
fn conditions(cell: &MapCell, varies: Option<MapAxis>) -> String {
    let io = match cell.io_share {
        0.0 => "no I/O".into(),
        share => format!("{} of the time in I/O", Unit::Share.format(share)),
    };
    let facts = [
        (MapAxis::Disks, counted(cell.disks.into(), "disk")),
        (MapAxis::IoShare, io),
        (MapAxis::RoundTrip, format!("a round trip of {}", time(cell.round_trip.0))),
    ];
    let facts = facts.into_iter().filter(|(axis, _)| Some(*axis) != varies);
    listed(facts.map(|(_, fact)| fact))
}

fn axis_name(axis: MapAxis) -> &'static str {
    match axis {
        MapAxis::RoundTrip => "Round trip",
        MapAxis::IoShare => "I/O share",
        MapAxis::Disks => "Disks",
    }
}

/// The title, the columns' labels, and each row with its label.
type Grid<'a> = (String, Vec<String>, Vec<(String, &'a [MapCell])>);

fn grid(slice: &MapSlice) -> Option<Grid<'_>> {
    let first = slice.rows.first()?;
    let held = conditions(first.first()?, Some(slice.varies));
    let label = |cell: &MapCell| match slice.varies {
        MapAxis::RoundTrip => time(cell.round_trip.0),
        MapAxis::IoShare => Unit::Share.format(cell.io_share),
        MapAxis::Disks => cell.disks.to_string(),
    };
    Some((
        format!("{} against cores, with {held}", axis_name(slice.varies)),
        first.iter().map(|cell| cell.cores.to_string()).collect(),
        slice.rows.iter().filter_map(|row| Some((label(row.first()?), &row[..]))).collect(),
    ))
}

fn chart(slice: &MapSlice) -> Option<Block> {
    let (title, columns, rows) = grid(slice)?;
    let tile = |cell: &MapCell| Tile { share: cell.share_of_peak, detail: cell.needed.to_string() };
    let rows = rows.into_iter().map(|(label, cells)| (label, cells.iter().map(tile).collect()));
    let (x_title, y_title) = ("Cores".into(), axis_name(slice.varies).into());
    let map = HeatMap { x_title, y_title, columns, rows: rows.collect() };
    Some(Block::Chart(Chart::new(&title, HOW_TO_READ, &map)))
}

fn table(slice: &MapSlice) -> Option<Table> {
    let (title, columns, rows) = grid(slice)?;
    let share = |cell: &MapCell| {
        let tone = if cell.rule_holds() { Tone::Good } else { Tone::Bad };
        Cell::figure(Unit::Share.format_beside(cell.share_of_peak, CUT_OFF)).toned(tone)
    };
    let line = |(label, cells): (String, &[MapCell])| {
        [Cell::figure(label)].into_iter().chain(cells.iter().map(share)).collect()
    };
    let columns = [axis_name(slice.varies).to_owned()].into_iter().chain(columns);
    Some(Table::new(columns, rows.into_iter().map(line)).captioned(title))
}
