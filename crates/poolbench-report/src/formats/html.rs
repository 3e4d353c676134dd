//! A document as one page that needs no other file and no script.

use minijinja::{Environment, Value, context};

use crate::Document;
use crate::text::{fragments, one_line};

impl Document {
    pub fn html(&self) -> String {
        let mut templates = Environment::new();
        templates.set_trim_blocks(true);
        templates.set_lstrip_blocks(true);
        templates.add_filter("fragments", |text: &str| {
            Value::from_serialize(fragments(&one_line(text)))
        });
        let palette = self.palette.clone();
        templates.add_filter("swatch", move |name: &str| {
            let colour = palette.knows(name).then(|| palette.ink(name).colour)?;
            Some(format!("--light:#{:06X};--dark:#{:06X}", colour.light, colour.dark))
        });
        let page = context! {
            title => self.title,
            subtitle => self.subtitle,
            sections => self.sections,
            style => Value::from_safe_string(include_str!("../../templates/report.css").into()),
        };
        // The name's ending turns escaping on.
        templates
            .render_named_str("report.html", include_str!("../../templates/report.html"), page)
            .expect("the template fits the document")
    }
}
