//! The code that the attributes stand for.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Ident, ItemFn, Result, ReturnType, Type};

use crate::cases::{self, Case};
use crate::function::{Function, is_provider_attribute, is_test_attribute};
use crate::options::{KnownFailure, Options};

pub fn test(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let function = Function::check(parse_function(item)?)?;
    let options = Options::parse(options)?;
    let cases = cases::combine(&options, &function.providers)?;

    let Function { item, provider_paths, .. } = &function;
    let stubs = stubs(&item.sig.ident, &cases, function.ignore.is_some());
    let definition = definition(&function, &options, &cases);
    // The compiler drops the stubs, so it would not notice two tests of one name without this.
    let unique = format_ident!("_test_{}", item.sig.ident, span = item.sig.ident.span());
    // The function lives in a block of its own, since its name at module level goes to the stub.
    Ok(quote! {
        #stubs
        #[allow(non_upper_case_globals)]
        const #unique: () = ();
        const _: () = {
            // We take `#[real_provider]` off unexpanded, which would leave its import unused.
            #(#[allow(unused_imports)] use #provider_paths as _;)*
            #item
            ::native_e2e::__private::submit! { #definition }
        };
    })
}

pub fn main(sources: &[String]) -> TokenStream {
    let separator = std::path::MAIN_SEPARATOR_STR;
    let dir = quote!(::core::env!("CARGO_MANIFEST_DIR"));
    quote! {
        fn main() -> ::std::process::ExitCode {
            // Cargo rebuilds when a variable that was read has changed, unless it is one of its
            // own. `init` has this one set to the crate's folder.
            let _ = ::core::option_env!("NATIVE_E2E_CRATE_DIR");
            ::native_e2e::__private::main(&::native_e2e::__private::BuiltFrom {
                package: ::core::env!("CARGO_PKG_NAME"),
                dir: #dir,
                sources: &[#((#sources, ::core::include_bytes!(::core::concat!(#dir, #separator, #sources)))),*],
            })
        }
    }
}

/// Attributes expand from the top, so one that stands above `#[native_e2e]` moves below it.
pub fn move_below_test(names: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let mut item = parse_function(item)?;
    if !item.attrs.iter().any(is_test_attribute) {
        return Err(Error::new(
            Span::call_site(),
            "`#[real_provider]` gates a test: add `#[native_e2e]`",
        ));
    }
    item.attrs.push(syn::parse_quote!(#[::native_e2e::real_provider(#names)]));
    Ok(item.into_token_stream())
}

/// The error, and the function as it stood, so that an IDE keeps working inside it.
pub fn refusal(error: &Error, item: TokenStream) -> TokenStream {
    let error = error.to_compile_error();
    let Ok(mut function) = syn::parse2::<ItemFn>(item.clone()) else { return quote!(#error #item) };
    function
        .attrs
        .retain(|attribute| !is_test_attribute(attribute) && !is_provider_attribute(attribute));
    quote!(#error #[allow(dead_code, unused_attributes)] #function)
}

fn parse_function(item: TokenStream) -> Result<ItemFn> {
    match syn::parse2(item)? {
        syn::Item::Fn(function) => Ok(function),
        other => Err(Error::new_spanned(other, "only a function can be a test")),
    }
}

/// rust-analyzer offers to run only what holds a `#[test]` at module level. With `harness = false`
/// the compiler drops these; without it they run, and say what is missing.
fn stubs(name: &Ident, cases: &[Case], ignored: bool) -> TokenStream {
    // Some releases of rust-analyzer pass `--ignored` only where they see this.
    let ignore = ignored.then(|| quote!(#[ignore]));
    let stub = |name: &Ident| {
        quote! {
            #[::core::prelude::v1::test]
            #ignore
            fn #name() {
                ::native_e2e::__private::wrong_harness(::core::env!("CARGO_CRATE_NAME"))
            }
        }
    };
    let named: Vec<_> = cases.iter().filter_map(|case| case.name.as_ref()).map(stub).collect();
    if named.is_empty() { stub(name) } else { quote!(mod #name { #(#named)* }) }
}

fn definition(function: &Function, options: &Options, cases: &[Case]) -> TokenStream {
    let Options { requires, .. } = options;
    let ident = &function.item.sig.ident;
    let name = ident.to_string();
    let line = quote_spanned!(ident.span()=> ::core::line!());
    let timeout = optional(options.timeout.map(|timeout| {
        let (seconds, nanoseconds) = (timeout.as_secs(), timeout.subsec_nanos());
        quote!(::core::time::Duration::new(#seconds, #nanoseconds))
    }));
    let (variant, serial) = (optional(options.variant.as_ref()), optional(options.serial.as_ref()));
    let (ignore, should_panic) =
        (optional(function.ignore.as_ref()), optional(function.should_panic.as_ref()));
    let home_length = optional(options.home_length);
    let cases = cases.iter().map(case);
    let body = body(function);
    quote! {
        ::native_e2e::__private::Definition {
            module: ::core::module_path!(),
            name: #name,
            file: ::core::file!(),
            line: #line,
            timeout: #timeout,
            variant: #variant,
            serial: #serial,
            home_length: #home_length,
            requires: &[#(#requires),*],
            ignore: #ignore,
            should_panic: #should_panic,
            cases: &[#(#cases),*],
            body: #body,
        }
    }
}

fn case(case: &Case) -> TokenStream {
    let name = optional(case.name.as_ref().map(Ident::to_string));
    let values = case.values.iter().map(|(key, value)| quote!((#key, #value)));
    let provider = optional(case.provider.as_ref());
    let fails = optional(case.fails.map(|KnownFailure { with, because, .. }| {
        let with = optional(with.as_ref());
        quote!(::native_e2e::__private::KnownFailure { with: #with, because: #because })
    }));
    quote! {
        ::native_e2e::__private::Case { name: #name, values: &[#(#values),*], provider: #provider, fails: #fails }
    }
}

/// A closure that supplies the parameters in order and calls the function.
fn body(function: &Function) -> TokenStream {
    let signature = &function.item.sig;
    let context = Ident::new("context", Span::mixed_site());
    let (mut supplies, mut arguments) = (Vec::new(), Vec::new());
    for (index, parameter) in function.parameters.iter().enumerate() {
        let value = format_ident!("value{index}", span = Span::mixed_site());
        let (owned, borrow, mutable) = match parameter {
            Type::Reference(reference) => {
                let mutable = reference.mutability;
                (&*reference.elem, quote!(&#mutable), mutable)
            }
            _ => (parameter, TokenStream::new(), None),
        };
        if function.providers.is_empty() && is_named_provider(owned) {
            // By constant, not by name alone: a `Provider` of the user's own is none of our business.
            supplies.push(quote_spanned! {owned.span()=>
                const _: () = ::core::assert!(
                    !<#owned as ::native_e2e::FromTest>::IS_REAL_PROVIDER,
                    "a test that takes a `Provider` needs `#[real_provider(\"name\")]`",
                );
            });
        }
        supplies.push(quote!(let #mutable #value = #context.supply::<#owned>()?;));
        arguments.push(quote!(#borrow #value));
    }

    let name = &signature.ident;
    let span = match &signature.output {
        ReturnType::Type(_, returned) => returned.span(),
        ReturnType::Default => name.span(),
    };
    let mut call = quote_spanned!(span=> #name(#(#arguments),*));
    if signature.asyncness.is_some() {
        let context = Ident::new("context", Span::mixed_site().located_at(span));
        call = quote_spanned!(span=> #context.block_on(#call));
    }
    let returned = Ident::new("__returned", span);
    let verdict =
        quote_spanned!(span=> ::native_e2e::__private::TestResult::into_result(#returned));
    quote!(|#context| { #(#supplies)* #[allow(clippy::let_unit_value)] let #returned = #call; #verdict })
}

fn is_named_provider(parameter: &Type) -> bool {
    matches!(parameter, Type::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == "Provider"))
}

fn optional(value: Option<impl ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}
