//! The planned starts of an open loop, in seconds from the opening of the window.

use std::collections::VecDeque;

use poolbench_spec::{Load, Spacing};
use rand::RngExt;
use rand::rngs::SmallRng;
use rand_distr::Exp1;

/// A stretch of time in which the rate changes evenly.
struct Segment {
    ends: f64,
    /// The rate at the schedule's present time.
    rate: f64,
    slope: f64,
}

/// The arrivals of a rate or of phases. The warm-up has the first rate, the cool-down the last.
struct Steady {
    time: f64,
    segments: VecDeque<Segment>,
    spacing: Spacing,
    /// The gap before an even loop's next arrival: instances start out of step.
    even_gap: f64,
    rng: SmallRng,
}

impl Steady {
    fn new(load: &Load, warmup: f64, instance: u32, rng: SmallRng) -> Self {
        let instances = f64::from(load.instances);
        let level = |ends, rate: f64| Segment { ends, rate: rate / instances, slope: 0.0 };
        let mut rate = load.rate.or(load.phases.first().map(|phase| phase.rate)).unwrap_or(0.0);
        let mut segments = VecDeque::from([level(0.0, rate)]);
        let mut ends = 0.0;
        for phase in &load.phases {
            let lasts = phase.lasts.0.as_secs_f64();
            (ends, rate) = (ends + lasts, phase.to.unwrap_or(phase.rate));
            let slope = (rate - phase.rate) / instances / lasts;
            segments.push_back(Segment { slope, ..level(ends, phase.rate) });
        }
        segments.push_back(level(f64::INFINITY, rate));
        let even_gap = (f64::from(instance) + 0.5) / instances;
        Self { time: -warmup, segments, spacing: load.arrivals, even_gap, rng }
    }
}

impl Iterator for Steady {
    type Item = f64;

    /// Moves on until the area under the rate has grown by one, or by an exponential amount.
    fn next(&mut self) -> Option<f64> {
        let mut area = match self.spacing {
            Spacing::Even => std::mem::replace(&mut self.even_gap, 1.0),
            Spacing::Poisson => self.rng.sample(Exp1),
        };
        loop {
            let Segment { ends, rate, slope } = self.segments.front_mut()?;
            let gap = 2.0 * area / (*rate + (rate.powi(2) + 2.0 * *slope * area).sqrt());
            // The gap is not a number if the rate falls to zero first.
            if self.time + gap < *ends {
                (self.time, *rate) = (self.time + gap, *rate + *slope * gap);
                return Some(self.time);
            }
            let left = *ends - self.time;
            area = (area - left * (*rate + *slope * left / 2.0)).max(0.0);
            self.time = *ends;
            self.segments.pop_front();
        }
    }
}

/// One instance's arrivals, bursts included, in order.
pub(super) fn schedule(
    load: &Load,
    warmup: f64,
    instance: u32,
    rng: SmallRng,
) -> impl Iterator<Item = f64> {
    let mut bursts = load.bursts.clone();
    bursts.sort_by_key(|burst| burst.at);
    let bursts = bursts.into_iter().flat_map(move |burst| {
        let requests = load.share_of(instance, burst.requests);
        std::iter::repeat_n(burst.at.0.as_secs_f64(), requests as usize)
    });
    let mut bursts = bursts.peekable();
    let mut steady = Steady::new(load, warmup, instance, rng).peekable();
    std::iter::from_fn(move || {
        let next = steady.peek().copied().unwrap_or(f64::INFINITY);
        bursts.next_if(|&at| at <= next).or_else(|| steady.next())
    })
}
