use base64::prelude::{BASE64_STANDARD, Engine};
use proptest::prelude::*;
use serde_json::json;

use super::sources::in_variable;
use super::*;

const KEY: &str = "sk-9f/Qz+7\"Lm\\w4 xT0é=vB2";

fn hidden(secret: &str, text: &str) -> String {
    Secrets::from(vec![Secret::Key(secret.into())]).hidden(text.to_owned())
}

#[test]
fn a_secret_is_hidden_however_it_is_spelt() {
    let json = serde_json::Value::from(KEY).to_string();
    assert_eq!(hidden(KEY, &format!("key={KEY}!")), "key=[redacted]!");
    assert_eq!(hidden(KEY, &format!("{KEY:?} {json}")), r#""[redacted]" "[redacted]""#);
    assert_eq!(hidden(KEY, &format!("{json:?}")), r#""\"[redacted]\"""#);
    let in_a_url = "?k=sk-9f%2FQz%2B7%22Lm%5Cw4%20xT0%C3%A9%3DvB2&";
    assert_eq!(hidden(KEY, in_a_url), "?k=[redacted]&");
    for user in ["a:", "ab:", "abc:"] {
        let shown = hidden(KEY, &BASE64_STANDARD.encode(format!("{user}{KEY}")));
        assert!(shown.contains(STAND_IN) && shown.len() <= STAND_IN.len() + 12, "{shown}");
    }
}

#[test]
fn so_is_what_a_cut_or_a_line_break_leaves_of_it() {
    assert_eq!(hidden(KEY, &format!("{}…", &KEY[..8])), "[redacted]…");
    assert_eq!(hidden(KEY, &format!("{}\n{}", &KEY[..11], &KEY[11..])), "[redacted]\n[redacted]");
    assert_eq!(hidden(KEY, "sk-9 is é harmless s"), "sk-9 is é harmless s");
}

#[test]
fn a_very_short_one_is_hidden_as_a_word() {
    assert_eq!(hidden("1", "port 6011, USE=1"), "port 6011, USE=[redacted]");
    assert_eq!(hidden("hush1", "xhush1x"), "x[redacted]x");
    assert_eq!(hidden(" ", "a b"), "a b");
}

#[track_caller]
fn assert_hides(secret: Secret, marked: &[&str]) {
    let secrets = Secrets::from(vec![secret]);
    for marked in marked {
        let parts = marked.split(['«', '»']).enumerate();
        let wanted: String =
            parts.map(|(at, it)| if at % 2 == 0 { it } else { STAND_IN }).collect();
        assert_eq!(secrets.hidden(marked.replace(['«', '»'], "")), wanted);
    }
}

#[test]
fn a_password_of_ordinary_words_leaves_ordinary_messages_alone() {
    assert_hides(
        Secret::Text("correct horse battery".into()),
        &[
            "the correct answer: a horse with a low battery",
            "sent «correct horse battery» and ?p=«correct+horse+battery»&",
            "cut to «correct ho»… (900 bytes in all)",
        ],
    );
    assert_hides(
        Secret::Text("password".into()),
        &[
            r#"fill css "input[type=password]": the password is wrong, enter a password"#,
            r#"<input type="password"> {"password":"«password»"} ?password=«password»&"#,
        ],
    );
    assert_hides(Secret::Text("sesame".into()), &["open «sesame», sesames", r"\n«sesame»"]);
    assert_hides(Secret::Text("123".into()), &[r#"line 123, port 41234, {"pin":"«123»"}"#]);
}

#[test]
fn a_short_password_is_known_in_html_and_base_64() {
    assert_hides(Secret::Text("a<b&'é1".into()), &["«a&lt;b&amp;&#39;é1»", r"«a<b&'\u00e91»"]);
    let secrets = Secrets::from(vec![Secret::Text("hunter2".into())]);
    for user in ["a:", "ab:", "abc:"] {
        assert!(
            secrets.hidden(BASE64_STANDARD.encode(format!("{user}hunter2"))).contains(STAND_IN)
        );
    }
}

#[test]
fn what_a_field_held_after_each_key_is_hidden() {
    assert_hides(
        Secret::Typed("hunter2".into()),
        &[r#"["«h»","«hu»","«hun»","«hunt»"]"#, "typed «hunter»\n", "a hunter hunts the hun"],
    );
    assert_hides(Secret::Keystroke("a".into()), &[r#"press "«a»" in a field"#]);
}

#[test]
fn a_name_for_an_error_has_no_stand_in() {
    let secrets = Secrets::from(vec![Secret::Text("hunter2".into())]);
    assert_eq!(secrets.quotable("wrong: hunter2, try again"), "wrong:");
    assert_eq!(secrets.quotable("hunter2 is wrong"), "is wrong");
}

#[test]
fn a_binary_file_keeps_its_length() {
    let secrets =
        Secrets::from(vec![Secret::Text("hunter2".into()), Secret::Keystroke("a".into())]);
    assert_eq!(secrets.hidden_in_file(b"\xff\"a\"hunter2\0".into()), b"\xff\"a\"*******\0");
}

#[test]
fn a_variable_is_secret_by_its_name_and_its_value() {
    let secret = "API_KEY apiKey GH_TOKEN PGPASSWORD DB_PASS AWS_SECRET_ACCESS_KEY TEST_PASSWORD_2";
    for name in secret.split(' ') {
        assert_eq!(in_variable(name, "/x9Qz/81Kp"), Some("/x9Qz/81Kp"), "{name}");
    }
    let plain = "PATH PWD KEYBOARD_LAYOUT SSH_AUTH_SOCK MAX_TOKENS HOTKEY BYPASS_CACHE TOKEN_URL \
                 PUBLIC_KEY GIT_AUTHOR_NAME PASSWORD_STORE_DIR";
    for name in plain.split(' ') {
        assert_eq!(in_variable(name, "x9Qz81Kp"), None, "{name}");
    }
    for value in ["1", "off", "True", "", std::env::temp_dir().join("key.json").to_str().unwrap()] {
        assert_eq!(in_variable("APP_CREDENTIALS", value), None, "{value}");
    }
    assert_eq!(in_variable("DATABASE_URL", "postgres://ada:p@ss@db:5432/a@b"), Some("p@ss"));
    assert_eq!(in_variable("API_URL", "http://ada@localhost:80/a:b@c"), None);
}

#[test]
fn credentials_are_taken_from_headers_of_any_shape() {
    let secrets = Secrets::default();
    let mut message = json!({
        "headers": { "Cookie": "theme=dark; sid=first-0001", "Accept": "text/html" },
        "pairs": [["proxy-authorization", format!("Basic {}", BASE64_STANDARD.encode("a:second2"))]],
        "entries": [{ "name": "Set-Cookie", "value": "a=third-0003; Path=/\nb=fourth-004; Secure" }],
        "cookies": [{ "name": "c", "value": "fifth-0005", "domain": "localhost" }],
    });
    secrets.take_headers(&mut message);
    assert_eq!(message.to_string().matches(STAND_IN).count(), 4);
    assert_eq!(
        secrets.hidden("first-0001 second2 third-0003 fourth-004 fifth-0005 theme=dark".into()),
        [STAND_IN; 6].join(" ")
    );
    assert_eq!(
        secrets.hidden("dark text/html Path=/ Secure".into()),
        "dark text/html Path=/ Secure"
    );
}

#[test]
fn a_credential_that_is_missing_stays_in_sight() {
    let secrets = Secrets::default();
    for value in ["Bearer undefined", "Bearer null", "Bearer", "Bearer [object Promise]"] {
        assert!(!secrets.add_header("Authorization", value), "{value}");
    }
    secrets.add_header("Cookie", "sid=undefined");
    secrets.add_header("Set-Cookie", "sid=deleted; Max-Age=0");
    secrets.add_variable("API_TOKEN".as_ref(), "undefined".as_ref());
    assert!(secrets.is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, ..crate::seeded() })]

    #[test]
    fn a_stream_hides_what_the_whole_text_would(
        secret in "[ab1]{1,18}",
        text in "([ab1]{1,9}|[\":\\\\…= \n]{1,3}|@){0,20}",
        size in 1..9usize,
    ) {
        let secrets = Secrets::from(vec![Secret::Typed(secret.clone())]);
        let (text, mut stream) = (text.replace('@', &secret), secrets.stream());
        let mut shown: Vec<_> = text.as_bytes().chunks(size).flat_map(|it| stream.push(it)).collect();
        shown.extend(stream.end());
        let shown = String::from_utf8(shown).unwrap();
        // Where the whole text hides it, no way of splitting may let it through.
        prop_assert!(shown.matches(&secret).count() <= secrets.hidden(text).matches(&secret).count());
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, ..crate::seeded() })]

    #[test]
    fn it_makes_no_difference_how_the_text_is_split(
        secret in "[abc]{5,20}|[abc][abcD1 ]{6,40}[abc]",
        kind in prop::sample::select(vec![Secret::Key as fn(_) -> _, Secret::Text]),
        between in prop::collection::vec("[ \n][xyé \n]{0,12}[é \n]", 2..5),
        size in 1..30usize,
    ) {
        let mut stream = Secrets::from(vec![kind(secret.clone())]).stream();
        let text = between.join(&secret);
        let mut shown: Vec<_> = text.as_bytes().chunks(size).flat_map(|it| stream.push(it)).collect();
        shown.extend(stream.end());
        prop_assert_eq!(String::from_utf8(shown).unwrap(), between.join(STAND_IN));
    }
}
