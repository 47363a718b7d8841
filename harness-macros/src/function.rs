//! Checks the test's function, and takes off the attributes that are ours to act on.

use syn::parse::ParseStream;
use syn::{
    Attribute, Error, Expr, ExprLit, FnArg, ItemFn, Lit, LitStr, Meta, Path, Result, Token, Type,
};

use crate::options::text;

pub struct Function {
    pub item: ItemFn,
    pub parameters: Vec<Type>,
    /// `#[ignore]`, with its reason or an empty one.
    pub ignore: Option<String>,
    /// `#[should_panic]`, with the expected text or an empty one.
    pub should_panic: Option<String>,
    pub providers: Vec<LitStr>,
    /// How each `#[real_provider]` was spelt.
    pub provider_paths: Vec<Path>,
}

pub fn is_test_attribute(attribute: &Attribute) -> bool {
    attribute.path().segments.first().is_some_and(|first| first.ident == "native_e2e")
        && !is_provider_attribute(attribute)
}

pub fn is_provider_attribute(attribute: &Attribute) -> bool {
    ends_with(attribute, "real_provider")
}

fn ends_with(attribute: &Attribute, name: &str) -> bool {
    attribute.path().segments.last().is_some_and(|last| last.ident == name)
}

impl Function {
    pub fn check(mut item: ItemFn) -> Result<Self> {
        let attributes = std::mem::take(&mut item.attrs);
        let mut function = Self {
            parameters: parameters(&item)?,
            item,
            ignore: None,
            should_panic: None,
            providers: Vec::new(),
            provider_paths: Vec::new(),
        };
        for attribute in attributes {
            if attribute.path().is_ident("ignore") {
                function.ignore = Some(reason(&attribute)?);
            } else if attribute.path().is_ident("should_panic") {
                function.should_panic = Some(expected_panic(&attribute)?);
            } else if is_provider_attribute(&attribute) {
                function.providers.extend(provider_names(&attribute)?);
                function.provider_paths.push(attribute.path().clone());
            } else if is_test_attribute(&attribute) || ends_with(&attribute, "test") {
                let message =
                    "remove this: one `#[native_e2e]` makes the test, and gives it a runtime";
                return Err(Error::new_spanned(attribute, message));
            } else {
                function.item.attrs.push(attribute);
            }
        }
        Ok(function)
    }
}

fn parameters(item: &ItemFn) -> Result<Vec<Type>> {
    let signature = &item.sig;
    if !signature.generics.params.is_empty() {
        let message = "a test cannot be generic; for several cases, use `each(…)`";
        return Err(Error::new_spanned(&signature.generics, message));
    }
    if let syn::Safety::Unsafe(keyword) = &signature.safety {
        return Err(Error::new_spanned(keyword, "a test cannot be `unsafe`"));
    }
    let supplied_type = |input: &FnArg| match input {
        FnArg::Receiver(_) => {
            Err(Error::new_spanned(input, "a test is a free function, with no `self`"))
        }
        FnArg::Typed(typed) if matches!(*typed.ty, Type::ImplTrait(_)) => {
            Err(Error::new_spanned(&typed.ty, "parameters are supplied by type, so name one"))
        }
        FnArg::Typed(typed) => Ok((*typed.ty).clone()),
    };
    signature.inputs.iter().map(supplied_type).collect()
}

/// `#[name]` or `#[name = "text"]`.
fn reason(attribute: &Attribute) -> Result<String> {
    match &attribute.meta {
        Meta::Path(_) => Ok(String::new()),
        meta => match &meta.require_name_value()?.value {
            Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Ok(text.value()),
            other => Err(Error::new_spanned(other, "expected string literal")),
        },
    }
}

fn expected_panic(attribute: &Attribute) -> Result<String> {
    if !matches!(attribute.meta, Meta::List(_)) {
        return reason(attribute);
    }
    let mut expected = String::new();
    attribute.parse_nested_meta(|meta| {
        if !meta.path.is_ident("expected") {
            return Err(meta.error("expected `expected = \"…\"`"));
        }
        expected = meta.value()?.parse::<LitStr>()?.value();
        Ok(())
    })?;
    Ok(expected)
}

fn provider_names(attribute: &Attribute) -> Result<Vec<LitStr>> {
    let Some(list) = attribute.meta.require_list().ok().filter(|list| !list.tokens.is_empty())
    else {
        let message = "name the provider, as in `#[real_provider(\"claude\")]`";
        return Err(Error::new_spanned(attribute.path(), message));
    };
    let names =
        list.parse_args_with(|input: ParseStream| input.parse_terminated(text, Token![,]))?;
    for name in &names {
        if !name.value().chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '_')) {
            let message = "a provider's name becomes part of a variable: use a-z, 0-9, `-` and `_`";
            return Err(Error::new(name.span(), message));
        }
    }
    Ok(names.into_iter().collect())
}
