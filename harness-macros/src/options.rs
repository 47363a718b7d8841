//! The options inside `#[native_e2e(…)]`.

use std::time::Duration;

use proc_macro2::TokenStream;
use syn::meta::ParseNestedMeta;
use syn::parse::{ParseStream, Parser};
use syn::{Error, Ident, LitInt, LitStr, Result, Token};

#[derive(Default)]
pub struct Options {
    pub timeout: Option<Duration>,
    pub variant: Option<LitStr>,
    pub serial: Option<LitStr>,
    pub home_length: Option<usize>,
    pub requires: Vec<LitStr>,
    pub each: Vec<Axis>,
    pub fails: Vec<KnownFailure>,
}

/// One `key = [values]` of `each(…)`.
pub struct Axis {
    pub key: Ident,
    pub values: Vec<LitStr>,
}

pub struct KnownFailure {
    /// Every one of these must hold for a case; none means every case.
    pub when: Vec<Axis>,
    /// A part of the failure's message. It may be left out, because only a run shows that message:
    /// the test then fails, and offers one.
    pub with: Option<LitStr>,
    pub because: LitStr,
}

impl Options {
    pub fn parse(tokens: TokenStream) -> Result<Self> {
        let mut options = Self::default();
        syn::meta::parser(|meta| options.read(&meta)).parse2(tokens)?;
        Ok(options)
    }

    fn read(&mut self, meta: &ParseNestedMeta) -> Result<()> {
        match meta.path.require_ident()?.to_string().as_str() {
            "timeout" => once(meta, &mut self.timeout, duration(&text(meta.value()?)?)?),
            "variant" => once(meta, &mut self.variant, text(meta.value()?)?),
            "serial" => once(meta, &mut self.serial, text(meta.value()?)?),
            "home_length" => once(meta, &mut self.home_length, length(&meta.value()?.parse()?)?),
            "requires" => texts(meta.value()?).map(|programs| self.requires.extend(programs)),
            "each" => meta.parse_nested_meta(|inner| add_axis(&inner, &mut self.each)),
            "fails" => known_failure(meta).map(|failure| self.fails.push(failure)),
            _ => Err(meta.error(
                "unknown option; expected `timeout`, `variant`, `serial`, `home_length`, `requires`, `each` or `fails`",
            )),
        }
    }
}

fn once<T>(meta: &ParseNestedMeta, slot: &mut Option<T>, value: T) -> Result<()> {
    match slot.replace(value) {
        Some(_) => Err(Error::new_spanned(&meta.path, "this option is given twice")),
        None => Ok(()),
    }
}

pub fn text(input: ParseStream) -> Result<LitStr> {
    let literal: LitStr = input.parse()?;
    if literal.value().trim().is_empty() {
        return Err(Error::new(literal.span(), "this must not be empty"));
    }
    Ok(literal)
}

/// `"a"` or `["a", "b"]`.
fn texts(input: ParseStream) -> Result<Vec<LitStr>> {
    if !input.peek(syn::token::Bracket) {
        return Ok(vec![text(input)?]);
    }
    let list;
    let brackets = syn::bracketed!(list in input);
    let values = list.parse_terminated(text, Token![,])?;
    if values.is_empty() {
        return Err(Error::new(brackets.span.join(), "this list needs at least one value"));
    }
    Ok(values.into_iter().collect())
}

fn duration(literal: &LitStr) -> Result<Duration> {
    let parsed = humantime::parse_duration(&literal.value()).ok().filter(|time| !time.is_zero());
    parsed.ok_or_else(|| {
        Error::new(literal.span(), "expected a duration above zero, such as \"500ms\" or \"2m\"")
    })
}

/// Half of Linux's limit on a path, which leaves the app the other half.
fn length(literal: &LitInt) -> Result<usize> {
    let parsed = literal.base10_parse().ok().filter(|units| (1..=2048).contains(units));
    parsed.ok_or_else(|| Error::new(literal.span(), "expected a length from 1 to 2048"))
}

fn add_axis(meta: &ParseNestedMeta, axes: &mut Vec<Axis>) -> Result<()> {
    let key = meta.path.require_ident()?.clone();
    if axes.iter().any(|axis| axis.key == key) {
        return Err(Error::new(key.span(), "this key is given twice"));
    }
    axes.push(Axis { key, values: texts(meta.value()?)? });
    Ok(())
}

fn known_failure(meta: &ParseNestedMeta) -> Result<KnownFailure> {
    let (mut when, mut with, mut because) = (Vec::new(), None, None);
    meta.parse_nested_meta(|inner| {
        if inner.path.is_ident("because") {
            once(&inner, &mut because, text(inner.value()?)?)
        } else if inner.path.is_ident("with") {
            once(&inner, &mut with, text(inner.value()?)?)
        } else {
            add_axis(&inner, &mut when)
        }
    })?;
    let because = because.ok_or_else(|| {
        Error::new_spanned(&meta.path, "a known failure needs its reason: add `because = \"…\"`")
    })?;
    Ok(KnownFailure { when, with, because })
}
