//! The pool traits, load loops and round scheduler of poolbench.
