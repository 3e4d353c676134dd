//! A sweep's answer, in sentences.

use indexmap::IndexMap;
use poolbench_analysis::{Finding, Fleet, Sizing, Unit, counted, listed};
use poolbench_spec::{Goal, ModelFit, Span};

use crate::Block;

/// A fit that is further off than this says little about `crowding`.
const POOR_FIT: f64 = 0.1;

pub(super) fn time(span: Span) -> String {
    Unit::Nanos.format(span.as_nanos() as f64)
}

/// `name` is given if the sweep has several answers.
pub(super) fn answer(sizing: &Sizing, goal: Option<Goal>, name: Option<String>) -> Vec<Block> {
    let lead = match (sizing.recommended, goal) {
        (Some(size), _) => recommendation(sizing, size, goal),
        (None, Some(goal)) if sizing.finding != Finding::NotMeasured => missed(sizing, goal),
        (None, _) => format!("No size is recommended. {}", finding(sizing).unwrap_or_default()),
    };
    let lead = name.map_or(String::new(), |name| name + ": ") + &lead;
    let is_said = goal.is_none() || sizing.finding == Finding::NotMeasured;
    let points = [
        range(sizing),
        headroom(sizing, goal),
        finding(sizing).filter(|_| !is_said),
        sizing.fleet.and_then(fleet),
        smallest_tried(sizing),
        shared_cores(sizing),
    ];
    let points: Vec<String> = points.into_iter().flatten().chain(left_out(sizing)).collect();
    let points = (!points.is_empty()).then_some(Block::Bullets(points));
    [Block::Lead(lead)].into_iter().chain(points).collect()
}

fn recommendation(sizing: &Sizing, size: u32, goal: Option<Goal>) -> String {
    let why = match goal {
        Some(goal) => format!("carries {}", aim(goal)),
        None => {
            let peak = Unit::PerSecond.or_dash(sizing.peak_per_second.map(|peak| peak.value));
            format!("comes within 5% of the peak of {peak}")
        }
    };
    let fleet = sizing.fleet.filter(|fleet| fleet.instances > 1).map(|fleet| {
        format!(" in each of the {} instances, {} in all", fleet.instances, fleet.total)
    });
    let (size, fleet) = (counted(size.into(), "connection"), fleet.unwrap_or_default());
    format!("Use {size}{fleet}: the smallest size measured that {why}.")
}

fn aim(Goal { rate, p99 }: Goal) -> String {
    format!("{} with a p99 within {}", Unit::PerSecond.format(rate), time(p99))
}

fn missed(sizing: &Sizing, goal: Goal) -> String {
    let keeping_up = sizing.at_rate.iter().filter(|at| at.keeps_up);
    let p99s = keeping_up.filter_map(|at| Some((at.size, at.p99_ns?.value)));
    let closest = match p99s.min_by(|one, other| one.1.total_cmp(&other.1)) {
        Some((size, p99)) => {
            format!("The best p99 was {}, at size {size}", Unit::Nanos.format(p99))
        }
        None => {
            let peak = Unit::PerSecond.or_dash(sizing.peak_per_second.map(|peak| peak.value));
            format!("None kept up without failures, and the most that any carried was {peak}")
        }
    };
    format!("No size is recommended: none carries {}. {closest}.", aim(goal))
}

fn finding(sizing: &Sizing) -> Option<String> {
    let largest = sizing.curve.last().map_or(0, |at| at.size);
    Some(match sizing.finding {
        Finding::PeakFound => return None,
        Finding::StillRising => {
            let room = sizing.left_out.iter().all(|out| out.size < largest);
            let next = if room { " Try larger `--sizes`." } else { "" };
            format!("Throughput is still rising at {largest}, the largest size measured.{next}")
        }
        Finding::ClientBound => "The client was the bottleneck: its CPU was at least 90% busy, so \
            the peak is its own and not the database's. Give it more cores or `load.threads`, or \
            more machines with `--instances` and `--launcher`."
            .into(),
        Finding::NotMeasured => {
            let reason = sizing.reason.as_deref().unwrap_or_default().trim_end_matches('.');
            format!("No curve was measured: {reason}.")
        }
    })
}

fn range(sizing: &Sizing) -> Option<String> {
    let [low, high] = sizing.range?;
    if low == high {
        return Some("The noise leaves no doubt between the sizes measured.".into());
    }
    let safe = (sizing.recommended < Some(high)).then(|| format!("; to be safe, take {high}"));
    Some(format!(
        "The noise cannot tell sizes {low} to {high} apart{}. More `measure.rounds` narrow that.",
        safe.unwrap_or_default()
    ))
}

fn headroom(sizing: &Sizing, goal: Option<Goal>) -> Option<String> {
    let headroom = sizing.headroom?;
    let more = Unit::Share.format((headroom * 1e3).round() / 1e3);
    let most = Unit::PerSecond.format(sizing.at(sizing.recommended?)?.per_second.value);
    Some(match goal {
        Some(_) => format!(
            "Headroom: this size saturates at {most}, {more} above that rate. Its p99 gives way sooner."
        ),
        None => {
            format!("Headroom: this size carries {most}, and the best size adds {more} to that.")
        }
    })
}

fn fleet(fleet: Fleet) -> Option<String> {
    let Fleet { total, total_in_rolling_deploy: rolling, .. } = fleet;
    let (available, most) = fleet.available.zip(fleet.max_connections)?;
    let fits = |fits: Option<bool>| if fits == Some(true) { "fits" } else { "does not fit" };
    let twice = total.saturating_mul(2);
    let side_by_side = (twice > rolling).then(|| {
        format!("; old and new side by side need {twice}, which {}", fits(fleet.fits_twice))
    });
    Some(format!(
        "The server has room for {available} connections (`max_connections` is {most}), so {total} \
         {}. A rolling deploy that adds {} needs {rolling}, which {}{}.",
        fits(fleet.fits),
        counted(((rolling - total) / fleet.each).into(), "instance"),
        fits(fleet.fits_rolling_deploy),
        side_by_side.unwrap_or_default(),
    ))
}

fn smallest_tried(sizing: &Sizing) -> Option<String> {
    let size = sizing.recommended.filter(|&size| size > 1)?;
    (sizing.curve.first()?.size == size).then(|| "No smaller size was measured.".into())
}

fn shared_cores(sizing: &Sizing) -> Option<String> {
    let how = match sizing.shares_cores {
        Some(false) => return None,
        Some(true) => "The client and the server share cores",
        None => "The server's address is on this machine, so the client may share its cores",
    };
    Some(format!(
        "{how}. The answer holds for that arrangement; a server on its own may want another size."
    ))
}

fn left_out(sizing: &Sizing) -> Vec<String> {
    let mut reasons: IndexMap<&str, Vec<u32>> = IndexMap::new();
    sizing.left_out.iter().for_each(|out| reasons.entry(&out.reason).or_default().push(out.size));
    let sentence = |(reason, sizes): (&str, Vec<u32>)| {
        let subject = if sizes.len() == 1 { ("Size", "is") } else { ("Sizes", "are") };
        let reason = reason.trim_end_matches('.');
        format!("{} {} {} left out: {reason}.", subject.0, listed(sizes), subject.1)
    };
    reasons.into_iter().map(sentence).collect()
}

pub(super) fn fit(fit: &ModelFit) -> Block {
    let crowding = Unit::Number.format(fit.crowding);
    let advice = if fit.error > POOR_FIT {
        "That is a poor fit: the model has no locks, and says little about this workload.".into()
    } else {
        format!(
            "For a map with this value, run `poolbench sweep --map --set backend.crowding={crowding}`."
        )
    };
    Block::Text(format!(
        "The `sim` closest to this curve has a `crowding` of {crowding}, with {}, {} on a core and \
         {} elsewhere for each request. It is typically {} off. {advice}",
        counted(fit.cores.into(), "core"),
        time(fit.cpu),
        time(fit.round_trip),
        Unit::Share.format(fit.error),
    ))
}
