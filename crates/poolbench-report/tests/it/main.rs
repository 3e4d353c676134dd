mod browser;
mod files;
#[path = "../../../poolbench-analysis/tests/it/fixture.rs"]
mod fixture;
mod hostile_text;
mod reference;
mod showcase;
mod wording;
