//! The rules of thumb, and why a sweep lacks a size.

use poolbench_analysis::{CurveShape, RuleBasis, RuleName, Sizing, WhyLeftOut};

use super::trouble::what_happened;
use super::{Unit, counted};

pub fn rule_name(rule: RuleName) -> &'static str {
    match rule {
        RuleName::CoresAndDisks => "cores×2+disks",
        RuleName::Blocking => "cores/(1−blocking)",
        RuleName::LittlesLaw => "Little's law",
    }
}

pub fn basis(basis: RuleBasis) -> String {
    let word_if = |holds: bool, word: &'static str| if holds { word } else { "" };
    match basis {
        RuleBasis::CoresAndDisks { cores, disks, disks_assumed } => {
            let (cores, disks) = (counted(cores.into(), "core"), counted(disks.into(), "disk"));
            format!("{cores}, {disks}{}", word_if(disks_assumed, " assumed"))
        }
        RuleBasis::Blocking { cores, blocking, is_lower_bound } => {
            let (cores, blocking) = (counted(cores.into(), "core"), Unit::Number.format(blocking));
            format!("{cores}, blocking {}{blocking}", word_if(is_lower_bound, "≥"))
        }
        RuleBasis::LittlesLaw { rate, is_scouted, holding_ns } => {
            let (rate, held) = (Unit::PerSecond.format(rate), Unit::Nanos.format(holding_ns));
            format!("{rate}{} × {held}", word_if(is_scouted, " when scouting"))
        }
        RuleBasis::NeedsCores => "needs --cores".into(),
        RuleBasis::NothingMeasured => "nothing was measured".into(),
    }
}

pub fn why_left_out(why: &WhyLeftOut) -> String {
    match why {
        WhyLeftOut::Failed(trouble) => format!("the pool {}", what_happened(trouble)),
        WhyLeftOut::NoRoom { needs, room } => {
            format!("it needs {needs} connections, and the server has room for {room}")
        }
        WhyLeftOut::AboveMaxConnections { needs, room } => {
            format!("it needs {needs} connections, and `--max-connections` leaves room for {room}")
        }
        WhyLeftOut::AboveSizes { largest } => format!("the largest of `--sizes` is {largest}"),
    }
}

/// `None` if it has a curve.
pub fn why_no_curve(sizing: &Sizing) -> Option<String> {
    (sizing.finding == CurveShape::NotMeasured).then(|| match &sizing.flaw {
        Some(flaw) => format!("the pool {}", what_happened(flaw)),
        None => "the run stopped before it had been through every size".into(),
    })
}

/// For a sizing that recommends nothing.
pub fn why_no_size(sizing: &Sizing) -> String {
    let largest = sizing.curve.last().map_or(0, |at| at.size);
    why_no_curve(sizing).unwrap_or_else(|| match sizing.finding {
        _ if !sizing.at_rate.is_empty() => "no size met the goal".into(),
        CurveShape::StillRising => {
            format!("throughput is still rising at {largest}, the largest size measured")
        }
        CurveShape::NoQueue => "no caller had to wait, so the peak was not seen".into(),
        CurveShape::ClientBound => "the client was the bottleneck".into(),
        CurveShape::PeakFound | CurveShape::NotMeasured => "no size ran at the goal's rate".into(),
    })
}
