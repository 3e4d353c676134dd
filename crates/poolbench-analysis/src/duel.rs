//! Our own pool against the best of its rivals, so that its losses are counted like its wins.

use indexmap::IndexSet;
use poolbench_spec::{Metric, Role, Status};

use crate::eligibility::ranking;
use crate::{Difference, Eligibility, Ratio, Row, RowId, SettingDifference};

/// At one point, and by one metric.
#[derive(Clone, Debug, PartialEq)]
pub struct Duel {
    pub ours: RowId,
    pub rival: String,
    pub metric: Metric,
    pub outcome: DuelOutcome,
    /// Those in which the two differed, and that can matter.
    pub different_settings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DuelOutcome {
    /// Ours divided by the rival's.
    Compared(Ratio),
    /// Ours lost whatever its figure, since the rival is eligible and it is not.
    Forfeited(Eligibility),
}

impl Duel {
    /// By the metric that ranks the point, and by the tail.
    pub(crate) fn all(
        rows: &[Row],
        ranked_by: Metric,
        settings: &[SettingDifference],
    ) -> Vec<Self> {
        let metrics = IndexSet::from([ranked_by, Metric::LatencyP99]);
        let took_part = |row: &&Row| !matches!(row.status, Status::Unsupported | Status::Invalid);
        let ours = rows.iter().filter(|row| row.role == Role::Ours).filter(took_part);
        let each =
            |ours| metrics.iter().filter_map(move |&metric| Self::of(ours, rows, metric, settings));
        ours.flat_map(each).collect()
    }

    fn of(
        ours: &Row,
        rows: &[Row],
        metric: Metric,
        settings: &[SettingDifference],
    ) -> Option<Self> {
        let rival = ranking(rows, metric).into_iter().find(|row| row.role == Role::Rival)?;
        let eligibility = ours.eligibility(metric);
        let outcome = match eligibility.cmp(&rival.eligibility(metric)) {
            std::cmp::Ordering::Equal => {
                DuelOutcome::Compared(Ratio::between(ours, rival, metric)?)
            }
            std::cmp::Ordering::Greater => DuelOutcome::Forfeited(eligibility),
            // We claim no win that the figures did not decide.
            std::cmp::Ordering::Less => return None,
        };
        let (ours, rival) = (ours.id.clone(), rival.id.pool.clone());
        let differing = settings.iter().filter(|it| it.separates(&ours.pool, &rival));
        let different_settings = differing.map(|it| it.setting.clone()).collect();
        Some(Self { ours, rival, metric, outcome, different_settings })
    }

    pub fn verdict(&self) -> Difference {
        match self.outcome {
            DuelOutcome::Compared(ratio) => ratio.verdict,
            DuelOutcome::Forfeited(_) => Difference::Worse,
        }
    }
}
