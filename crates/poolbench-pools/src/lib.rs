//! poolbench adapters for bagpool, deadpool, bb8, r2d2, sqlx, mobc and asyncband.
