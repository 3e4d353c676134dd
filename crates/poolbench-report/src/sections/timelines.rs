//! The measured window from start to end, with its faults marked.

use poolbench_analysis::{Moment, Row, RowTimeline};
use poolbench_spec::Scenario;

use super::PointView;
use super::{ResultView, ScenarioView};
use crate::chart::{Axis, Chart, Colour, Dot, Mark, Panel, Plot, Series, Shape};
use crate::words::Unit;
use crate::{Block, Section};

/// About one for each pixel of a panel.
const MOST_MOMENTS: usize = 300;

pub(super) fn section(view: &ResultView, group: &ScenarioView) -> Section {
    let is_eventful = |at: &PointView| {
        let scenario = &at.point.scenario;
        scenario.has_timeline() || scenario.measure.step.is_some() || scenario.load.is_open()
    };
    let blocks = if group.points.iter().any(is_eventful) {
        group.in_detail(|at| charts(view, at, &Track::ALL))
    } else {
        let blocks = group.in_detail(|at| charts(view, at, &[Track::Throughput]));
        let summary = "Whether throughput was steady".into();
        (!blocks.is_empty()).then_some(Block::Folded { summary, blocks }).into_iter().collect()
    };
    Section::new("Over time", blocks)
}

#[derive(Clone, Copy)]
pub enum Track {
    Throughput,
    Latency,
    Connections,
    Waiting,
}

impl Track {
    const ALL: [Self; 4] = [Self::Throughput, Self::Latency, Self::Connections, Self::Waiting];

    fn title(self) -> &'static str {
        match self {
            Self::Throughput => "throughput",
            Self::Latency => "latency",
            Self::Connections => "connections",
            Self::Waiting => "clients waiting",
        }
    }

    fn subtitle(self) -> &'static str {
        match self {
            Self::Throughput => "Successes in each pool's colour; the mean of the rounds.",
            Self::Latency => "The mean of the successes in each pool's colour, when they ended.",
            Self::Connections => "Those in use in each pool's colour; the mean of the rounds.",
            Self::Waiting => "Acquires under way; the mean of the rounds.",
        }
    }

    fn axis(self) -> Axis {
        match self {
            Self::Throughput => Axis::linear("", Unit::PerSecond),
            Self::Latency => Axis::log("", Unit::Nanos),
            Self::Connections | Self::Waiting => Axis::linear("", Unit::Number),
        }
    }

    fn series(self, timeline: &RowTimeline, own: Colour) -> Vec<Series> {
        let series = |name: &str, colour: Colour, shape, figure: fn(&Moment) -> Option<f64>| {
            let dots = timeline.moments.iter().map(|moment| Dot::at(moment.at_ns, figure(moment)));
            Series::new(name, colour, shape, dots)
        };
        match self {
            Self::Throughput => {
                let served = series("", own, Shape::Area, |it| Some(it.per_second));
                let has_failures = timeline.moments.iter().any(|it| it.failed_per_second > 0.0);
                let failed = has_failures.then(|| {
                    series("failures", Colour::MUTED, Shape::Area, |it| Some(it.failed_per_second))
                });
                [served].into_iter().chain(failed).collect()
            }
            Self::Latency => vec![
                series("the longest", Colour::GREY, Shape::Backdrop, |it| it.latency_max_ns),
                series("", own, Shape::Line, |it| it.latency_mean_ns),
            ],
            Self::Connections => vec![
                series("", own, Shape::Area, |it| Some(it.in_use)),
                series("idle", Colour::GHOST, Shape::Area, |it| Some(it.idle)),
            ],
            Self::Waiting => vec![series("", own, Shape::Area, |it| Some(it.waiting))],
        }
    }
}

/// A chart for each of `tracks`, with a panel for each pool that has a time series.
pub fn charts(view: &ResultView, at: PointView, tracks: &[Track]) -> Vec<Block> {
    let timeline = |row| Some((row, RowTimeline::of(view.result, row, MOST_MOMENTS)?));
    let timelines: Vec<(&Row, RowTimeline)> =
        at.charted().filter(|row| row.is_ok()).filter_map(timeline).collect();
    let chart = |track: &Track| {
        let panels = timelines.iter().map(|(row, timeline)| Panel {
            title: row.id.pool.clone(),
            series: track.series(timeline, view.palette.ink(&row.id.pool).colour),
        });
        let time = Axis::linear("time from the start of the window", Unit::Nanos);
        let plot = Plot::panels(time, track.axis(), panels).marked(events(&at.point.scenario));
        let title = format!("{}: {} over time", at.place(), track.title());
        Block::Chart(Chart::new(&title, track.subtitle(), &plot))
    };
    tracks.iter().filter(|_| !timelines.is_empty()).map(chart).collect()
}

fn events(scenario: &Scenario) -> Vec<Mark> {
    let faults = scenario.faults.iter().map(|fault| {
        let (from, to) = (fault.at.as_nanos() as f64, fault.ends().as_nanos() as f64);
        Mark::between(from, to, fault.kind.to_string()).coloured(Colour::ALARM)
    });
    let bursts = scenario.load.bursts.iter();
    faults.chain(bursts.map(|burst| Mark::at(burst.at.as_nanos() as f64, "burst"))).collect()
}
