//! What a result means: rows, intervals, ratios, warnings and verdicts. Each is a pure function
//! of a [`poolbench_spec::RunResult`]; `docs/results.md` defines the figures.

mod check;
mod claims;
mod compare;
mod estimate;
mod limits;
mod ratio;
mod recovery;
mod row;
mod sizing;
mod standing;
mod summary;
mod timeline;
mod totals;
mod unit;
mod warning;

pub use check::{Checked, Outcome};
pub use claims::{
    ClaimComparison, ClaimVerdict, JudgedClaim, figure_unit, measured_figure, points_at,
};
pub use compare::{Change, Compared, Comparison, Gate, GateOutcome, Incomparable, Speed};
pub use estimate::{CONFIDENCE, Estimate, Sample};
pub use limits::BrokenLimit;
pub use ratio::{Difference, Metric, PairedRatio, Ratio};
pub use recovery::Recovery;
pub use row::{Percentiles, RequestRow, Round, Row, RowId};
pub use sizing::{
    ActivityShares, Alone, AtRate, AtSize, CUT_OFF, Curve, Finding, Fleet, LeftOut, Model, Rule,
    RuleVerdict, Sizing, Study, fit, map,
};
pub use standing::{Placing, Standing};
pub use summary::Summary;
pub use timeline::{Moment, Timeline};
pub use unit::{Unit, counted, listed};
pub use warning::{Warning, WarningKind};
