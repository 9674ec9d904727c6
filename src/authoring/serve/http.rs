//! Serves HTTP requests from the current snapshot.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use percent_encoding::percent_decode_str;

use super::site::Site;
use super::{Snapshot, Snapshots, overlay};

const DEFAULT_PORTS: std::ops::Range<u16> = 3000..3020;
const ANY_PORT: u16 = 0;
/// How long a long-poll request waits for a newer version.
const LONG_POLL_TIMEOUT: Duration = Duration::from_secs(2);

/// Binds a loopback port. Without `port`, takes the first free default port, or else any free port.
pub fn listen(port: Option<u16>) -> io::Result<TcpListener> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    if let Some(port) = port {
        return bind(port);
    }
    match DEFAULT_PORTS.into_iter().find_map(|port| bind(port).ok()) {
        Some(listener) => Ok(listener),
        None => bind(ANY_PORT),
    }
}

/// Starts the server on a background thread, which runs until the process exits.
pub fn start(listener: TcpListener, snapshots: Snapshots) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
    let router =
        Router::new().fallback_service(axum::routing::get(handle_request).with_state(snapshots));
    std::thread::Builder::new()
        .spawn(move || runtime.block_on(async { axum::serve(listener, router).await }))?;
    Ok(())
}

async fn handle_request(
    State(mut snapshots): State<Snapshots>,
    uri: Uri,
    headers: HeaderMap,
) -> Response {
    if !is_addressed_to_loopback(&headers) {
        let reason = "This preview answers only as localhost or 127.0.0.1.\n";
        return (StatusCode::FORBIDDEN, reason).into_response();
    }
    if uri.path() == overlay::VERSION_PATH
        && let Some(known) = uri.query().and_then(|query| query.parse::<u128>().ok())
    {
        let newer = snapshots.wait_for(|snapshot| snapshot.version != known);
        let _ = tokio::time::timeout(LONG_POLL_TIMEOUT, newer).await;
    }
    let snapshot = snapshots.borrow().clone();
    let path = percent_decode_str(uri.path()).decode_utf8_lossy();
    if let Some(text) = overlay::file(&path, &snapshot) {
        return file_response(StatusCode::OK, &path, text.into());
    }
    let Some(site) = &snapshot.site else {
        let blank_page = overlay::BLANK_PAGE.into();
        return site_response(StatusCode::SERVICE_UNAVAILABLE, "index.html", blank_page, &snapshot);
    };
    if let Some((name, bytes)) = find_file(site, &path).await {
        return site_response(StatusCode::OK, &name, bytes, &snapshot);
    }
    if find_file(site, &format!("{path}/")).await.is_some() {
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        return Redirect::temporary(&format!("{}/{query}", uri.path())).into_response();
    }
    let not_found = site.file("404.html").await.unwrap_or_default();
    site_response(StatusCode::NOT_FOUND, "404.html", not_found, &snapshot)
}

/// Maps a URL path to a file's name and content. The site is served at both `/` and its base path.
async fn find_file(site: &Site, path: &str) -> Option<(String, Vec<u8>)> {
    let base_path = percent_decode_str(site.base_path()).decode_utf8_lossy();
    let index = if path.ends_with('/') { "index.html" } else { "" };
    for prefix in [&*base_path, "/"] {
        let Some(inside) = path.strip_prefix(prefix) else { continue };
        let name = format!("{inside}{index}");
        if let Some(bytes) = site.file(&name).await {
            return Some((name, bytes));
        }
    }
    None
}

/// Checks the `Host` header to prevent DNS rebinding, which would let a web page read the drafts.
/// Any port is accepted, so that port forwarding works.
fn is_addressed_to_loopback(headers: &HeaderMap) -> bool {
    let Some(host) = headers.get(header::HOST) else { return false };
    let Ok(authority) = Authority::try_from(host.as_bytes()) else { return false };
    let is_host = |name: &&str| name.eq_ignore_ascii_case(authority.host());
    ["localhost", "127.0.0.1", "[::1]"].iter().any(is_host)
}

/// Responds with a file of the site, adding the overlay to HTML pages.
fn site_response(status: StatusCode, name: &str, bytes: Vec<u8>, snapshot: &Snapshot) -> Response {
    if name.ends_with(".html") {
        return file_response(status, name, overlay::add_to_page(&bytes, name, snapshot));
    }
    file_response(status, name, bytes)
}

fn file_response(status: StatusCode, name: &str, body: Vec<u8>) -> Response {
    let media_type = media_type(name);
    let headers = [
        (header::CONTENT_TYPE, media_type.as_str()),
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    (status, headers, body).into_response()
}

fn media_type(name: &str) -> String {
    let guess = mime_guess::from_path(name).first_or_octet_stream();
    if guess.type_() == mime_guess::mime::TEXT {
        return format!("{guess}; charset=utf-8");
    }
    guess.to_string()
}
