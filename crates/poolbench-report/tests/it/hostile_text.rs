//! Users' names and SQL stay text in every view.

use poolbench_report::Screen;
use poolbench_spec::{Failure, RunResult, Stage};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::showcase::{self, files};
use crate::shown::report;

const POOL: &str = "=<script>a|b'\"&";
const SCENARIO: &str = "=1+1 <script>*x* [y](z)";
const SQL: &str = "SELECT '</code></pre><script>alert(1)</script>' || \"a\"\n```\n# b";
const ERROR: &str = "@bad\u{1b}[2J\n| <img src=x> \\| `tick";

fn hostile() -> RunResult {
    let scenario = format!(
        "description = '- <script> ![a](b)'\nrequest = [{{ name = '<b>|', steps = [{{ query = {SQL:?} }}] }}]"
    );
    let mut result = showcase::run(SCENARIO, &format!("pools = [{POOL:?}, 'bag']"), &scenario);
    result.header.command = "poolbench run '<script>.toml'".into();
    for trial in result.trials.iter_mut().filter_map(|trial| trial.answer.measurement.as_mut()) {
        let (code, message) = ("<i>\\|".into(), ERROR.into());
        trial.failures.push(Failure { stage: Stage::Statement, code, message, count: 1 });
        trial.counts.errors = 1;
    }
    result
}

#[test]
fn in_html() {
    let page = &files(&hostile())["report.html"];
    for tag in ["<script", "<img", "<b>", "<i>"] {
        assert!(!page.contains(tag), "{tag}");
    }
    assert!(page.contains("=&lt;script&gt;a|b&#x27;&quot;&amp;"));
}

#[test]
fn in_svg() {
    for (name, chart) in files(&hostile()).iter().filter(|(name, _)| name.ends_with(".svg")) {
        let chart = roxmltree::Document::parse(chart).unwrap();
        assert!(!chart.descendants().any(|node| node.has_tag_name("script")), "{name}");
        let texts: Vec<&str> =
            chart.descendants().filter_map(|it| it.text()).map(str::trim).collect();
        assert!(texts.contains(&POOL), "{name}: {texts:?}");
        assert!(chart.root_element().attribute("aria-label").unwrap().starts_with(SCENARIO));
    }
}

#[test]
fn in_markdown() {
    let markdown = &files(&hostile())["REPORT.md"];
    let (mut text, mut blocks) = (String::new(), Vec::new());
    for event in Parser::new_ext(markdown, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
        match event {
            Event::Text(part) | Event::Code(part) => text.push_str(&part),
            Event::End(
                TagEnd::TableCell | TagEnd::CodeBlock | TagEnd::Paragraph | TagEnd::Heading(_),
            ) => {
                blocks.push(std::mem::take(&mut text).trim_end().to_owned());
            }
            Event::Html(tag) | Event::InlineHtml(tag) => {
                let ours = ["<details><summary>", "</details>", "<sub>", "</sub>"];
                assert!(ours.iter().any(|ours| tag.starts_with(ours)), "{tag}");
            }
            Event::Start(Tag::Link { dest_url, .. }) => panic!("a link to {dest_url}"),
            Event::Start(Tag::Image { dest_url, .. }) => assert!(dest_url.ends_with(".svg")),
            _ => {}
        }
    }
    let error = ERROR.replace(char::is_control, " ");
    for whole in [POOL, SCENARIO, SQL, &error, "<i>\\|", "- <script> ![a](b)"] {
        assert!(blocks.iter().any(|block| block == whole), "{whole} is not in {blocks:#?}");
    }
}

#[test]
fn in_csv() {
    let files = files(&hostile());
    let rows: Vec<_> =
        csv::Reader::from_reader(files["rows.csv"].as_bytes()).into_records().collect();
    let first = rows[0].as_ref().unwrap();
    assert_eq!((&first[0], &first[1]), (&*format!("'{SCENARIO}"), &*format!("'{POOL}")));
    assert!(first.iter().all(|field| !field.starts_with(['=', '+', '@'])));
}

#[test]
fn in_a_terminal() {
    let shown = report(&hostile()).terminal(Screen::PLAIN);
    assert!(shown.contains(POOL) && shown.contains("@bad"));
    assert!(!shown.contains('\u{1b}'));
}
