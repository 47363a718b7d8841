use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::*;

/// Echoes a body of up to eight bytes, also to pages of `tauri://localhost`.
struct Echo {
    address: SocketAddr,
    host: String,
    token: String,
}

impl Echo {
    async fn start() -> Self {
        let server = Server::bind().unwrap();
        assert_eq!(server.url(), format!("http://127.0.0.1:{}", server.address.port()));
        let echo = Self {
            address: server.address,
            host: format!("Host: {}", server.address),
            token: format!("Authorization: Bearer {}", server.token()),
        };
        let origin = Box::new(|origin: &str| origin == "tauri://localhost");
        let answer = |request: Request<Bytes>| async { Reply::new(request.into_body()) };
        tokio::spawn(server.serve(Rules { origin, largest_body: 8 }, answer));
        echo
    }

    async fn ask(&self, method: &str, headers: &[&str], body: &str) -> String {
        let mut socket = TcpStream::connect(self.address).await.unwrap();
        let headers = headers.join("\r\n");
        let request =
            format!("{method} / HTTP/1.1\r\nConnection: close\r\n{headers}\r\n\r\n{body}");
        socket.write_all(request.as_bytes()).await.unwrap();
        let mut response = String::new();
        socket.read_to_string(&mut response).await.unwrap();
        response.strip_prefix("HTTP/1.1 ").unwrap().to_owned()
    }
}

#[tokio::test]
async fn only_the_right_token_host_and_origin_get_an_answer() {
    let (echo, other) = (Echo::start().await, Echo::start().await);
    let (host, token) = (&*echo.host, &*echo.token);
    let by_name = format!("Host: localhost:{}", echo.address.port());
    let cases: [(&[&str], &str); 10] = [
        (&[host, token], "200"),
        (&[host, token, "Origin: tauri://localhost"], "200"),
        (&[host], "401"),
        (&[host, &other.token], "401"),
        (&[host, &token[..token.len() - 1]], "401"),
        (&[host, "Origin: tauri://localhost"], "401"),
        (&[token], "403"),
        (&[&by_name, token], "403"),
        (&[host, &by_name, token], "403"),
        (&[host, token, "Origin: null"], "403"),
    ];
    for (index, (headers, status)) in cases.into_iter().enumerate() {
        assert_eq!(&echo.ask("GET", headers, "").await[..3], status, "case {index}");
    }
}

#[tokio::test]
async fn only_an_allowed_page_passes_its_preflight() {
    let echo = Echo::start().await;
    let allowed = echo.ask("OPTIONS", &[&echo.host, "Origin: tauri://localhost"], "").await;
    assert!(allowed.starts_with("204") && allowed.contains("allow-origin: tauri://localhost"));
    let refused = echo.ask("OPTIONS", &[&echo.host, "Origin: null"], "").await;
    assert!(refused.starts_with("403") && !refused.contains("access-control"));
}

#[tokio::test]
async fn a_large_body_is_refused_whether_or_not_it_is_announced() {
    let echo = Echo::start().await;
    let post =
        async |framing, body| echo.ask("POST", &[&echo.host, &echo.token, framing], body).await;
    assert!(post("Content-Length: 8", "12345678").await.ends_with("12345678"));
    assert!(post("Content-Length: 9000000000", "").await.starts_with("413"));
    let chunks = "5\r\n12345\r\n4\r\n6789\r\n0\r\n\r\n";
    assert!(post("Transfer-Encoding: chunked", chunks).await.starts_with("413"));
}

#[tokio::test]
async fn a_client_that_stalls_holds_up_nobody() {
    let echo = Echo::start().await;
    let mut stalled = TcpStream::connect(echo.address).await.unwrap();
    stalled.write_all(b"POST / HT").await.unwrap();
    assert!(echo.ask("GET", &[&echo.host, &echo.token], "").await.starts_with("200"));
}
