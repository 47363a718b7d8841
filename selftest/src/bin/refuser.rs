//! A WebDriver server that refuses every session, as one does that dislikes the capabilities.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener};

const ANSWER: &str = r#"{"value":{"error":"session not created","message":"Failed to match capabilities","stacktrace":""}}"#;

fn main() -> io::Result<()> {
    let port = std::env::args().find_map(|arg| arg.strip_prefix("--port=")?.parse::<u16>().ok());
    for client in TcpListener::bind(("127.0.0.1", port.expect("a port is given")))?.incoming() {
        let mut client = client?;
        client.read_exact(&mut [0])?;
        write!(client, "HTTP/1.1 500 No\r\nContent-Type: application/json\r\n\r\n{ANSWER}")?;
        client.shutdown(Shutdown::Write)?;
        // Closing with the request unread would reset the connection.
        io::copy(&mut client, &mut io::sink())?;
    }
    Ok(())
}
