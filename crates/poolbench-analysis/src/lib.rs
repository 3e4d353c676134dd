//! What a result means, as typed findings: figures, comparisons, warnings and verdicts.
//!
//! Each is a pure function of a [`poolbench_spec::RunResult`], and none is put into words here.
//! `docs/results.md` defines them.

mod check;
mod claims;
mod compare;
mod cut_off;
mod duel;
mod eligibility;
mod estimate;
mod events;
mod figure;
mod limits;
mod precision;
mod ratio;
mod recovery;
mod row;
mod settings;
mod sizing;
mod standing;
mod starvation;
mod steadiness;
mod summary;
mod timeline;
mod times;
mod timing;
mod totals;
mod trouble;
mod warning;

pub use check::{CheckGap, CheckOutcome, Evidence, JudgedCheck, Untested};
pub use claims::{ClaimComparison, ClaimVerdict, Doubt, JudgedClaim, claim_figure, points_at};
pub use compare::{
    Change, ChangeReason, CheckRegression, Compared, Comparison, Gate, GateOutcome, Incomparable,
    Method, RoundsNeeded, RunDifference, Scope, Side, Speed, ValueChange,
};
pub use duel::{Duel, DuelOutcome};
pub use eligibility::Eligibility;
pub use estimate::{CONFIDENCE, Estimate, Sample};
pub use limits::BrokenLimit;
pub use precision::{Margin, Precision, Stopped};
pub use ratio::{Difference, PairedRatio, Ratio};
pub use recovery::Recovery;
pub use row::{RequestRow, Round, Row, RowId};
pub use settings::{SettingDifference, SettingValue};
pub use sizing::*;
pub use standing::{Placing, Standing};
pub use summary::Summary;
pub use timeline::{Moment, RowTimeline};
pub use times::{Percentiles, Times};
pub use timing::{least_times, needed_timing};
pub use trouble::Trouble;
pub use warning::{Warning, WarningKind};
