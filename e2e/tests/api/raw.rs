//! The driver's own commands, through `raw` and `driver_port`, between ours.

use std::io::{Read, Write};
use std::net::TcpStream;

use native_e2e::fantoccini::Locator;
use native_e2e::prelude::*;

#[native_e2e]
async fn an_error_says_what_went_wrong(app: App) -> Result {
    let error = app.raw().await?.find(Locator::Id("absent")).await.unwrap_err();
    assert!(error.is_no_such_element(), "{error:?}");
    assert!(error.to_string().contains("no such element"), "{error}");
    Ok(())
}

#[native_e2e]
async fn raw_leaves_the_frame_that_a_script_has_entered(app: App) -> Result {
    app.eval::<()>("document.body.prepend(document.createElement('iframe'))").await?;
    let session = app.raw().await?.session_id().await?.unwrap();
    let (port, body) = (app.driver_port(), r#"{"id":0}"#);
    for command in ["frame", "frame/"] {
        let (mut stream, mut answer) = (TcpStream::connect(("127.0.0.1", port))?, String::new());
        write!(
            stream,
            "POST /session/{session}/{command} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n\
             Connection: close\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )?;
        stream.read_to_string(&mut answer)?;
        assert!(answer.starts_with("HTTP/1.1 200"), "{answer}");
        let is_top = app.raw().await?.execute("return window === top", Vec::new()).await?;
        assert_eq!(is_top, true, "after {command}");
    }
    Ok(())
}
