//! A test's own client of the driver's session.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpStream};

use super::session::Page;
use super::webdriver::CurrentWindow;
use crate::error::{DriverError, Error, IoContext};

impl Page {
    /// Another client of the session, which is switched to this window.
    ///
    /// Any of its commands may switch to another window or frame, so they pass through us.
    /// Switching back before each of ours would not do, since that moves the focus.
    pub(crate) async fn client(&self) -> Result<fantoccini::Client, Error> {
        let id = self.send(|client| client.id()).await?;
        let driver = self.session.driver()?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await;
        let listener = listener.could_not("listen on", "127.0.0.1")?;
        let url = format!("http://{}", listener.local_addr().could_not("listen on", "127.0.0.1")?);
        let (process, current) = (driver.process.clone(), driver.current.clone());
        let address = (Ipv4Addr::LOCALHOST, driver.port).into();
        tokio::spawn(async move {
            loop {
                tokio::select! {
                    biased;
                    // Its port is then anyone's.
                    _ = process.exited() => return,
                    accepted = listener.accept() => match accepted {
                        Ok((client, _)) => tokio::spawn(pass_on(client, address, current.clone())),
                        Err(_) => return,
                    },
                };
            }
        });

        let mut connector = hyper_util::client::legacy::connect::HttpConnector::new();
        connector.set_nodelay(true);
        let joined = fantoccini::Client::with_existing_session(&url, &id, connector).await;
        let client = joined.map_err(DriverError::broken)?;
        // Or it would end the session when it is dropped.
        client.persist().await.map_err(DriverError::broken)?;
        Ok(client)
    }
}

async fn pass_on(
    mut client: TcpStream,
    driver: SocketAddr,
    current: CurrentWindow,
) -> io::Result<()> {
    // geckodriver refuses a request that names another port than its own.
    let hosts = [client.local_addr()?, driver].map(|address| format!("\r\nhost: {address}\r\n"));
    let mut driver = TcpStream::connect(driver).await?;
    client.set_nodelay(true)?;
    driver.set_nodelay(true)?;
    let ((from_client, to_client), (from_driver, to_driver)) = (client.split(), driver.split());
    tokio::select! {
        ended = copy(from_client, to_driver, &current, Some(&hosts)) => ended,
        ended = copy(from_driver, to_client, &current, None) => ended,
    }
}

/// A switch happens at some time between its request and its answer, so both count.
async fn copy(
    mut from: ReadHalf<'_>,
    mut to: WriteHalf<'_>,
    current: &CurrentWindow,
    replace: Option<&[String; 2]>,
) -> io::Result<()> {
    let mut buffer = vec![0; 64 << 10];
    while let count @ 1.. = from.read(&mut buffer).await? {
        *current.lock().await = None;
        let mut bytes = buffer[..count].to_vec();
        // The client writes a request's head at once, and only after the last answer.
        if let Some([old, new]) = replace
            && let Some(at) = bytes.windows(old.len()).position(|part| part == old.as_bytes())
        {
            bytes.splice(at..at + old.len(), new.bytes());
        }
        to.write_all(&bytes).await?;
    }
    Ok(())
}
