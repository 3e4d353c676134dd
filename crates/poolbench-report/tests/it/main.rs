mod browser;
mod consistency;
mod files;
#[path = "../../../poolbench-analysis/tests/it/fixture.rs"]
mod fixture;
mod hostile_text;
mod showcase;
mod shown;
mod terminal;
mod units;
mod wording;
