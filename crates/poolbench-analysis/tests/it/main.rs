mod compare;
mod fixture;
mod intervals;
mod recovery;
mod rows;
mod standings;
mod units;
mod warnings;
