//! Lets routes answer on the schemes that an app serves itself, such as `tauri:`. WebKit hands those
//! requests to the app before it asks its inspector.

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::io::{Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::ptr::null;
use std::sync::OnceLock;

use super::{NEXT, dlsym};
use crate::SETTINGS;
use crate::protocol::{YES, scheme_socket};

type Object = *mut c_void;
type Text = *const c_char;
type Serve = unsafe extern "C" fn(request: Object, data: Object);
type Free = Option<unsafe extern "C" fn(data: Object)>;
type Visit = unsafe extern "C" fn(name: Text, value: Text, data: Object);
type Wake = unsafe extern "C" fn(file: c_int, condition: c_uint, data: Object) -> c_int;

const LIBRARIES: [&CStr; 3] =
    [c"libwebkit2gtk-4.1.so.0", c"libwebkit2gtk-4.0.so.37", c"libwebkitgtk-6.0.so.4"];

/// `RTLD_LAZY | RTLD_NOLOAD`.
const IF_LOADED: c_int = 1 | 4;

/// `G_IO_IN | G_IO_ERR | G_IO_HUP`.
const READABLE: c_uint = 1 | 8 | 16;

/// `SOUP_MESSAGE_HEADERS_RESPONSE`.
const OF_A_RESPONSE: c_int = 1;

unsafe extern "C" {
    fn dlopen(name: Text, flags: c_int) -> Object;
}

/// Looked up as they are needed, since most programs that load us have no WebKit.
macro_rules! functions {
    ($($name:ident($($kind:ty),*) $(-> $result:ty)?;)*) => {
        struct Functions {
            $($name: unsafe extern "C" fn($($kind),*) $(-> $result)?,)*
        }

        impl Functions {
            #[allow(clippy::missing_transmute_annotations, reason = "each field has its type")]
            fn find() -> Option<Self> {
                // SAFETY: each name ends with a zero, and has the signature in its library's header.
                unsafe {
                    Some(Self { $($name: {
                        let name = concat!(stringify!($name), "\0").as_ptr().cast();
                        std::mem::transmute(std::ptr::NonNull::new(dlsym(webkit(), name))?)
                    },)* })
                }
            }
        }
    };
}

functions! {
    g_bytes_new(*const u8, usize) -> Object;
    g_bytes_unref(Object);
    g_error_free(Object);
    g_error_new_literal(u32, c_int, Text) -> Object;
    g_io_error_quark() -> u32;
    g_memory_input_stream_new_from_bytes(Object) -> Object;
    g_object_ref(Object) -> Object;
    g_object_unref(Object);
    g_unix_fd_add(c_int, c_uint, Wake, Object) -> c_uint;
    soup_message_headers_append(Object, Text, Text);
    soup_message_headers_foreach(Object, Visit, Object);
    soup_message_headers_new(c_int) -> Object;
    webkit_uri_scheme_request_finish_error(Object, Object);
    webkit_uri_scheme_request_finish_with_response(Object, Object);
    webkit_uri_scheme_request_get_http_headers(Object) -> Object;
    webkit_uri_scheme_request_get_http_method(Object) -> Text;
    webkit_uri_scheme_request_get_uri(Object) -> Text;
    webkit_uri_scheme_response_new(Object, i64) -> Object;
    webkit_uri_scheme_response_set_content_type(Object, Text);
    webkit_uri_scheme_response_set_http_headers(Object, Object);
    webkit_uri_scheme_response_set_status(Object, c_uint, Text);
}

/// `NEXT` alone would miss a WebKit that came with a plugin of the app's.
fn webkit() -> Object {
    // SAFETY: the names end with a zero, and nothing is loaded.
    let mut all = LIBRARIES.iter().map(|name| unsafe { dlopen(name.as_ptr(), IF_LOADED) });
    all.find(|library| !library.is_null()).unwrap_or(NEXT)
}

/// What the app has registered for one scheme.
struct Handler {
    serve: Serve,
    data: Object,
    free: Free,
    c: &'static Functions,
}

/// A request that a route has taken.
struct Waiting {
    request: Object,
    test: UnixStream,
    c: &'static Functions,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn webkit_web_context_register_uri_scheme(
    context: Object,
    scheme: Text,
    serve: Serve,
    data: Object,
    free: Free,
) {
    type Register = unsafe extern "C" fn(Object, Text, Serve, Object, Free);
    static FUNCTIONS: OnceLock<Option<Functions>> = OnceLock::new();
    // SAFETY: the caller is linked with the real function, and keeps its contract.
    unsafe {
        let real = dlsym(webkit(), c"webkit_web_context_register_uri_scheme".as_ptr());
        let register = std::mem::transmute::<Object, Register>(real);
        match FUNCTIONS.get_or_init(Functions::find) {
            // Tauri's calls are the monitor's business.
            Some(c) if CStr::from_ptr(scheme) != c"ipc" => {
                let handler = Box::into_raw(Box::new(Handler { serve, data, free, c }));
                register(context, scheme, take_or_serve, handler.cast(), Some(free_handler));
            }
            _ => register(context, scheme, serve, data, free),
        }
    }
}

unsafe extern "C" fn free_handler(handler: Object) {
    // SAFETY: WebKit gives the box back once, after its last request.
    unsafe {
        let Handler { data, free, .. } = *Box::from_raw(handler.cast());
        free.into_iter().for_each(|free| free(data));
    }
}

unsafe extern "C" fn take_or_serve(request: Object, handler: Object) {
    // SAFETY: WebKit passes a live request, and the box that it was given.
    unsafe {
        let Handler { serve, data, c, .. } = *handler.cast();
        let Some(test) = offer(c, request) else { return serve(request, data) };
        let (file, request) = (test.as_raw_fd(), (c.g_object_ref)(request));
        let waiting = Box::into_raw(Box::new(Waiting { request, test, c }));
        (c.g_unix_fd_add)(file, READABLE, finish, waiting.cast());
    }
}

/// Gives the connection on which the answer will come, if a route takes the request.
unsafe fn offer(c: &Functions, request: Object) -> Option<UnixStream> {
    unsafe extern "C" fn add(name: Text, value: Text, lines: Object) {
        // SAFETY: libsoup passes two strings, and the list below.
        unsafe { (*lines.cast::<Vec<u8>>()).extend(line(name, value)) }
    }
    let settings = SETTINGS.get()?;
    let mut test =
        UnixStream::connect(scheme_socket(&settings.socket, *settings.ports.first()?)).ok()?;
    // SAFETY: the request is live, and owns what these give.
    let mut question = unsafe {
        let method = (c.webkit_uri_scheme_request_get_http_method)(request);
        let method = if method.is_null() { c"GET".as_ptr() } else { method };
        let mut lines = line(method, (c.webkit_uri_scheme_request_get_uri)(request));
        let headers = (c.webkit_uri_scheme_request_get_http_headers)(request);
        if !headers.is_null() {
            (c.soup_message_headers_foreach)(headers, add, (&raw mut lines).cast());
        }
        lines
    };
    question.push(b'\n');
    let mut answer = [0];
    test.write_all(&question).and_then(|()| test.read_exact(&mut answer)).ok()?;
    (answer == [YES]).then_some(test)
}

unsafe fn line(first: Text, second: Text) -> Vec<u8> {
    // SAFETY: both end with a zero.
    unsafe { [CStr::from_ptr(first).to_bytes(), b" ", CStr::from_ptr(second).to_bytes(), b"\n"] }
        .concat()
}

unsafe extern "C" fn finish(_: c_int, _: c_uint, waiting: Object) -> c_int {
    // SAFETY: GLib gives the box back once, since the result ends the watch.
    unsafe {
        let Waiting { request, mut test, c } = *Box::from_raw(waiting.cast());
        let mut answer = Vec::new();
        if test.read_to_end(&mut answer).ok().and_then(|_| respond(c, request, &answer)).is_none() {
            let error = (c.g_error_new_literal)((c.g_io_error_quark)(), 0, c"Load failed".as_ptr());
            (c.webkit_uri_scheme_request_finish_error)(request, error);
            (c.g_error_free)(error);
        }
        (c.g_object_unref)(request);
    }
    0
}

unsafe fn respond(c: &Functions, request: Object, answer: &[u8]) -> Option<()> {
    let end = answer.windows(2).position(|pair| pair == b"\n\n")?;
    let (mut lines, body) = (str::from_utf8(&answer[..end]).ok()?.split('\n'), &answer[end + 2..]);
    let status = lines.next()?.parse().ok()?;
    let header = |line: &str| {
        let (name, value) = line.split_once(' ')?;
        CString::new(name).ok().zip(CString::new(value).ok())
    };
    // SAFETY: each call copies or counts what it keeps, but for the headers, which the response takes.
    unsafe {
        let bytes = (c.g_bytes_new)(body.as_ptr(), body.len());
        let stream = (c.g_memory_input_stream_new_from_bytes)(bytes);
        let response = (c.webkit_uri_scheme_response_new)(stream, body.len() as i64);
        (c.webkit_uri_scheme_response_set_status)(response, status, null());
        let headers = (c.soup_message_headers_new)(OF_A_RESPONSE);
        for (name, value) in lines.filter_map(header) {
            (c.soup_message_headers_append)(headers, name.as_ptr(), value.as_ptr());
            if *name == *c"content-type" {
                (c.webkit_uri_scheme_response_set_content_type)(response, value.as_ptr());
            }
        }
        (c.webkit_uri_scheme_response_set_http_headers)(response, headers);
        (c.webkit_uri_scheme_request_finish_with_response)(request, response);
        [response, stream].into_iter().for_each(|object| (c.g_object_unref)(object));
        (c.g_bytes_unref)(bytes);
    }
    Some(())
}
