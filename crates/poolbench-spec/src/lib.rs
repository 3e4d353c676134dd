//! The scenario, trial and result types of poolbench.
