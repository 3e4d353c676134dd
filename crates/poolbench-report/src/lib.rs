//! Tables, charts, Markdown and HTML for poolbench results.
