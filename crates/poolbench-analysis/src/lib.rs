//! Intervals, ratios and verdicts over poolbench results.
