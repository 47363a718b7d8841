//! The manual holds together. Cargo builds this package's library for these tests, and so compiles
//! the manual's examples too.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

#[derive(Default)]
struct Page {
    anchors: BTreeSet<String>,
    /// Each with its line.
    links: Vec<(usize, String)>,
}

impl Page {
    fn parse(text: &str) -> Self {
        let (mut page, mut heading, mut line, mut counted) = (Self::default(), None, 1, 0);
        for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
            if range.start > counted {
                line += text[counted..range.start].matches('\n').count();
                counted = range.start;
            }
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push((line, dest_url.into_string()));
                }
                Event::Html(html) | Event::InlineHtml(html) => {
                    let values = [" src=\"", " href=\""].map(|name| html.split(name).skip(1));
                    let links = values.into_iter().flatten().filter_map(|it| it.split('"').next());
                    page.links.extend(links.map(|link| (line, link.to_owned())));
                }
                Event::Start(Tag::Heading { .. }) => heading = Some(String::new()),
                Event::Text(words) | Event::Code(words) => {
                    heading.iter_mut().for_each(|heading| heading.push_str(&words));
                }
                Event::End(TagEnd::Heading(_)) => page.add_anchor(&heading.take().unwrap()),
                _ => {}
            }
        }
        page
    }

    /// As GitHub makes them.
    fn add_anchor(&mut self, heading: &str) {
        let mut name = heading.to_lowercase().replace(' ', "-");
        name.retain(|it| it.is_alphanumeric() || matches!(it, '-' | '_'));
        let mut names = [name.clone()].into_iter().chain((1..).map(|n| format!("{name}-{n}")));
        let free = names.find(|name| !self.anchors.contains(name));
        self.anchors.extend(free);
    }
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// All the Markdown files that git does not ignore.
fn pages() -> BTreeMap<PathBuf, Page> {
    let entries = ignore::WalkBuilder::new(repository()).require_git(false).build();
    let paths = entries.map(|entry| entry.unwrap().into_path());
    let paths = paths.filter(|path| path.extension().is_some_and(|it| it == "md"));
    paths.map(|path| (path.clone(), Page::parse(&fs::read_to_string(path).unwrap()))).collect()
}

#[test]
fn every_relative_link_and_anchor_resolves() {
    let (pages, mut broken) = (pages(), Vec::new());
    assert!(pages.contains_key(&repository().join("README.md")));
    for (path, page) in &pages {
        for (line, link) in page.links.iter().filter(|(_, link)| !link.contains(':')) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let resolves = target.canonicalize().is_ok_and(|target| {
                anchor.is_empty()
                    || pages.get(&target).is_some_and(|page| page.anchors.contains(anchor))
            });
            if !resolves {
                broken.push(format!("{}:{line}: {link}", path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "these links lead nowhere:\n{}", broken.join("\n"));
}

#[test]
fn the_guide_leads_through_all_its_pages_in_the_readmes_order() {
    let (pages, guide) = (pages(), repository().join("docs/guide"));
    let links = &pages[&repository().join("README.md")].links;
    let order: Vec<_> = links.iter().filter_map(|(_, it)| it.strip_prefix("docs/guide/")).collect();
    let listed = BTreeSet::from_iter(order.iter().map(|name| guide.join(name)));
    assert_eq!(listed, pages.keys().filter(|path| path.starts_with(&guide)).cloned().collect());
    for pair in order.windows(2) {
        let (_, last) = pages[&guide.join(pair[0])].links.last().unwrap();
        assert_eq!(last, pair[1], "the last link of {}", pair[0]);
    }
}

#[test]
fn links_and_anchors_are_read_as_github_reads_them() {
    let page = Page::parse(
        "# `run.json`, A_b\n## Same\n## Same\n```\n# [no](code.md)\n```\n\
         | [a](cell.md#x) |\n|---|\n\n<img src=\"it.png\">\n",
    );
    assert_eq!(Vec::from_iter(page.anchors), ["runjson-a_b", "same", "same-1"]);
    assert_eq!(page.links, [(7, "cell.md#x".into()), (10, "it.png".into())]);
}

#[test]
fn the_readmes_test_is_compiled_at_its_own_line() {
    let line = |text: &str| text.lines().position(|line| line == "#[native_e2e]");
    let compiled = line(include_str!(concat!(env!("OUT_DIR"), "/README.md.rs")));
    assert!(compiled.is_some());
    assert_eq!(compiled, line(include_str!("../../../README.md")));
}
