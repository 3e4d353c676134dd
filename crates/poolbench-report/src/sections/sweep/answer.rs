//! A sweep's answer, in sentences.

use poolbench_analysis::{CurveShape, FleetSize, ModelFit, SizeForAll, Sizing, WhyLeftOut};
use poolbench_spec::{BackendKind, Baseline, Goal, Point};

use crate::Block;
use crate::words::sizing::{rule_name, why_left_out, why_no_size};
use crate::words::{self, Unit, counted, grouped, listed, names, time};

pub(super) fn blocks(sizing: &Sizing, goal: Option<Goal>, point: &Point) -> Vec<Block> {
    let lead = lead(sizing, goal, &subject(format!("`{}`", sizing.pool), sizing, point));
    let own =
        [range(sizing), headroom(sizing, goal), no_peak(sizing), sizing.fleet.and_then(fleet)];
    with_remarks(lead, own.into_iter().flatten(), sizing)
}

/// One size for several pools. `sizings` are their own, of which there is at least one.
pub(super) fn for_all(
    size: &SizeForAll,
    sizings: &[&Sizing],
    goal: Option<Goal>,
    point: &Point,
) -> Vec<Block> {
    let shipped =
        if point.scenario.pool.settings == Baseline::Defaults { " as shipped" } else { "" };
    let subject = subject(names(&size.pools) + shipped, sizings[0], point);
    let lacking = sizings.iter().find(|sizing| sizing.recommended.is_none());
    let lead = match (size.recommended, lacking) {
        (Some(each), _) => {
            let clearly = if size.confirmed { "clearly " } else { "" };
            let why = match goal {
                Some(goal) => format!("the smallest size measured at which each {clearly}carries {}", aim(goal)),
                None if size.confirmed => {
                    "the smallest size measured at which each clearly comes within 5% of its peak".into()
                }
                None => "none is known to need more. The run could not confirm that each comes within 5% of its peak there".into(),
            };
            format!("{} for {subject}: {why}.", advice(each, size.fleet))
        }
        (None, Some(lacking)) => {
            let pool = &lacking.pool;
            format!(
                "No size is recommended for all of {subject}. {}",
                self::lead(lacking, goal, &format!("`{pool}`"))
            )
        }
        (None, None) => {
            format!("No one size meets the goal for all of {subject}. Each has its own.")
        }
    };
    let own = [
        Some("No pool was named. For one pool's own answer, give `--pools`.".into()),
        lacking.and_then(|sizing| no_peak(sizing)),
        size.fleet.and_then(fleet),
    ];
    with_remarks(lead, own.into_iter().flatten(), sizings[0])
}

fn subject(pools: String, sizing: &Sizing, point: &Point) -> String {
    let params =
        (!sizing.params.is_empty()).then(|| format!(", with {}", words::params(&sizing.params)));
    format!("{pools} on {}{}", words::database(point), params.unwrap_or_default())
}

fn lead(sizing: &Sizing, goal: Option<Goal>, subject: &str) -> String {
    match (sizing.recommended, goal) {
        (Some(size), _) => recommendation(sizing, size, goal, subject),
        (None, Some(goal)) if !sizing.at_rate.is_empty() => missed(sizing, goal, subject),
        (None, _) => format!("No size is recommended for {subject}: {}.", why_no_size(sizing)),
    }
}

fn with_remarks(lead: String, own: impl Iterator<Item = String>, sizing: &Sizing) -> Vec<Block> {
    let simulated = "The database was simulated. To size a pool for yours, give `--url`.";
    let shared = [
        smallest_tried(sizing),
        shared_cores(sizing),
        (sizing.backend == BackendKind::Sim).then(|| simulated.into()),
    ];
    let points: Vec<String> =
        own.chain(shared.into_iter().flatten()).chain(left_out(sizing)).collect();
    let points = (!points.is_empty()).then_some(Block::Bullets(points));
    [Block::Lead(lead)].into_iter().chain(points).collect()
}

fn peak(sizing: &Sizing) -> String {
    Unit::PerSecond.or_dash(sizing.peak_per_second.map(|peak| peak.value))
}

fn recommendation(sizing: &Sizing, size: u32, goal: Option<Goal>, subject: &str) -> String {
    let clearly = if sizing.confirmed { "clearly " } else { "" };
    let aim = match goal {
        Some(goal) => format!("carries {}", aim(goal)),
        None => format!("comes within 5% of the peak of {}", peak(sizing)),
    };
    let why = match sizing.range.is_some() && !sizing.confirmed {
        true => format!("the safest choice for a size that {aim}. The run could not confirm it"),
        false => format!("the smallest size measured that {clearly}{aim}"),
    };
    format!("{} for {subject}: {why}.", advice(size, sizing.fleet))
}

fn advice(size: u32, fleet: Option<FleetSize>) -> String {
    let fleet = fleet.filter(|fleet| fleet.instances > 1).map(|fleet| {
        format!(" in each of the {} instances, {} in all,", fleet.instances, fleet.total)
    });
    format!("Use {}{}", counted(size.into(), "connection"), fleet.unwrap_or_default())
}

fn aim(Goal { rate, p99 }: Goal) -> String {
    format!("{} with a p99 within {}", Unit::PerSecond.format(rate), time(p99.0))
}

fn missed(sizing: &Sizing, goal: Goal, subject: &str) -> String {
    let closest = match sizing.closest_to_goal() {
        Some((size, p99)) => {
            let p99 = Unit::Nanos.format_beside(p99.value, goal.p99.as_nanos() as f64);
            format!("The best p99 was {p99}, at size {size}")
        }
        None => {
            format!(
                "None kept up without failures, and the most that any carried was {}",
                peak(sizing)
            )
        }
    };
    let (clearly, next) = match sizing.at_rate.iter().any(|at| at.may_meet_goal) {
        true => ("clearly ", " The run could not tell whether one does."),
        false => ("", ""),
    };
    format!(
        "No size is recommended for {subject}: none {clearly}carries {}. {closest}.{next}",
        aim(goal)
    )
}

fn no_peak(sizing: &Sizing) -> Option<String> {
    let largest = sizing.curve.last()?.size;
    match sizing.finding {
        CurveShape::PeakFound | CurveShape::NotMeasured => None,
        CurveShape::StillRising => {
            let mut larger = sizing.left_out.iter().filter(|out| out.size > largest);
            let next = larger.find_map(|out| match out.why {
                WhyLeftOut::AboveMaxConnections { .. } => Some("raise `--max-connections`"),
                WhyLeftOut::NoRoom { .. } => Some("the server needs room for more connections"),
                WhyLeftOut::Failed(_) | WhyLeftOut::AboveSizes { .. } => None,
            });
            let next = next.unwrap_or("try larger `--sizes`");
            Some(format!("The peak may lie beyond size {largest}. To find it, {next}."))
        }
        CurveShape::NoQueue => Some("To fill the pool, raise `load.clients`.".into()),
        CurveShape::ClientBound => Some(
            "The client's CPU was at least 90% busy, so the peak is its own and not the \
             database's. Give it more cores or `load.threads`, or more machines with \
             `--instances` and `--launcher`."
                .into(),
        ),
    }
}

fn range(sizing: &Sizing) -> Option<String> {
    let [low, _] = sizing.range.filter(|[low, chosen]| low < chosen)?;
    Some(format!("A size as small as {low} may be enough, but this run could not confirm it."))
}

fn headroom(sizing: &Sizing, goal: Option<Goal>) -> Option<String> {
    let headroom = sizing.headroom?;
    let more = Unit::Share.format((headroom * 1e3).round() / 1e3);
    let most = Unit::PerSecond.format(sizing.at(sizing.recommended?)?.per_second.value);
    Some(match goal {
        Some(_) => format!(
            "Headroom: this size saturates at {most}, {more} above that rate. Its p99 rises sooner."
        ),
        None if headroom == 0.0 => {
            format!("Headroom: this size carries {most}, and no other carried more.")
        }
        None => {
            format!("Headroom: this size carries {most}, and the best size adds {more} to that.")
        }
    })
}

fn fleet(fleet: FleetSize) -> Option<String> {
    let FleetSize { total, total_in_rolling_deploy: rolling, .. } = fleet;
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
    let reasons = grouped(sizing.left_out.iter().map(|out| (why_left_out(&out.why), out.size)));
    let with_rules = |size: &u32| {
        let rules = sizing.rules.iter().filter(|rule| rule.size == Some(*size));
        match listed(rules.map(|rule| rule_name(rule.name))) {
            rules if rules.is_empty() => size.to_string(),
            rules => format!("{size} ({rules})"),
        }
    };
    let sentence = |(reason, sizes): (String, Vec<u32>)| {
        let (subject, verb) = if sizes.len() == 1 { ("Size", "is") } else { ("Sizes", "are") };
        format!("{subject} {} {verb} left out: {reason}.", listed(sizes.iter().map(with_rules)))
    };
    reasons.into_iter().map(sentence).collect()
}

pub(super) fn fit(fit: &ModelFit) -> Block {
    let crowding = Unit::Number.format(fit.crowding);
    let advice = if fit.is_poor() {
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
        time(fit.cpu.0),
        time(fit.round_trip.0),
        Unit::Share.format(fit.error),
    ))
}
