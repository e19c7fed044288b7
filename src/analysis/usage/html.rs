//! A report as one page that can be mailed: it has no script, and loads nothing.

use quick_xml::escape::escape;

use super::Usage;
use super::outline::{Bar, Grid, Table};
use crate::diagnostics::Language;
use crate::store::Counts;

const STYLE: &str = include_str!("report.css");

impl Usage {
    pub fn to_html(&self, language: Language) -> String {
        let outline = self.outline(language);
        let tag = match language {
            Language::English => "en",
            Language::Chinese => "zh-CN",
        };
        let title = escape(&outline.title);
        let summary = each_in("p", &outline.summary);
        let (opening, details) = outline.accuracy.split_at(1);
        let [opening, details] = [opening, details].map(|lines| each_in("p", lines));
        let chart = String::from_iter(outline.bars.iter().map(opening_bar));
        let accuracy_by_subject = grid(&outline.accuracy_by_subject);
        let [days, subjects] = outline.tables.each_ref().map(table);
        format!(
            r#"<!doctype html>
<html lang="{tag}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>{STYLE}</style>
<h1>{title}</h1>
<section class="accuracy">{opening}{chart}{details}</section>
<section>{summary}</section>
{accuracy_by_subject}
{days}
{subjects}
</html>
"#
        )
    }
}

fn each_in(tag: &str, texts: &[String]) -> String {
    let wrap = |text: &String| format!("<{tag}>{}</{tag}>", escape(text));
    texts.iter().map(wrap).collect()
}

fn opening_bar(Bar { label, count, of }: &Bar) -> String {
    let label = escape(label);
    let width = 100.0 * *count as f64 / *of as f64;
    format!(
        r#"<div class="bar"><span>{label}</span><svg height="16" aria-hidden="true"><rect width="{width:.1}%" height="100%"/></svg><b>{count}</b></div>"#
    )
}

fn grid(grid: &Grid) -> String {
    if grid.rows.is_empty() {
        return String::new();
    }
    let row = |cells: &Vec<String>| format!("<tr>{}</tr>\n", each_in("td", cells));
    let rows = String::from_iter(grid.rows.iter().map(row));
    let (title, headers) = (escape(&grid.title), each_in("th", &grid.headers));
    format!(r#"<h2>{title}</h2><table class="plain"><tr>{headers}</tr>{rows}</table>"#)
}

/// Each row ends in a bar, so the table is its own chart.
fn table(table: &Table) -> String {
    let Some(most) = table.rows.iter().map(|(_, counts)| counts.questions).max() else {
        return String::new();
    };
    let mut rows = String::new();
    for (label, counts) in &table.rows {
        let label = escape(label);
        let cells = each_in("td", &counts.cells());
        let bar = bar(*counts, most);
        rows.push_str(&format!(
            "<tr><td><bdi>{label}</bdi></td>{cells}<td>{bar}</td></tr>\n"
        ));
    }
    let title = escape(&table.title);
    let headers = each_in("th", &table.headers);
    let legend = each_in("span", &table.headers[1..4]);
    format!(
        r#"<h2>{title}</h2><table><tr>{headers}<th class="legend">{legend}</th></tr>{rows}</table>"#
    )
}

fn bar(counts: Counts, most: usize) -> String {
    let mut parts = String::new();
    for count in counts.columns() {
        let width = 100.0 * count as f64 / most.max(1) as f64;
        parts.push_str(&format!(r#"<rect width="{width:.1}%" height="100%"/>"#));
    }
    format!(r#"<svg width="100%" height="12" aria-hidden="true">{parts}</svg>"#)
}
