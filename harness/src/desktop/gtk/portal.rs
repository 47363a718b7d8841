//! The one setting of the desktop portal that Tauri and browsers read: whether dark colours are
//! preferred. The portal is on the bus only from the first launch that prefers them.

use super::wire::{Message, Value};

pub(super) const NAME: &str = "org.freedesktop.portal.Desktop";

/// The answer to all else, from which callers fall back as they do with no portal.
pub(super) const REFUSAL: &str = "org.freedesktop.DBus.Error.UnknownMethod";

pub(super) fn is_asked(call: &Message) -> bool {
    call.path.starts_with("/org/freedesktop/portal")
}

/// The values of a variant.
pub(super) fn answer(call: &mut Message, is_dark: bool) -> Option<Vec<Value<'static>>> {
    // `Read` wraps it in one more.
    let wrapping = match call.member.as_str() {
        "Read" => Some(Value::Signature("v")),
        "ReadOne" => None,
        _ => return None,
    };
    let setting = [call.body.text()?, call.body.text()?];
    // 1 prefers dark colours, and 0 has no preference.
    let scheme = [Value::Signature("u"), Value::Number(is_dark.into())];
    (setting == ["org.freedesktop.appearance", "color-scheme"])
        .then(|| wrapping.into_iter().chain(scheme).collect())
}
