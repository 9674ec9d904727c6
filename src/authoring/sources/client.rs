//! The link checker's HTTP client. It resolves redirects as a browser does (RFC 3986).

use std::time::{Duration, Instant};

use ureq::http::Response;
use ureq::unversioned::transport::DefaultConnector;
use ureq::{Agent, Body, Error};
use url::Url;

use super::Settings;
use super::address::PublicOnlyResolver;

const MAX_REDIRECTS: usize = 10;

/// An HTTP client that connects only to public or explicitly allowed addresses.
pub struct Client {
    agent: Agent,
    timeout: Duration,
}

impl Client {
    pub fn new(settings: Settings) -> Self {
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .user_agent(concat!("glossgen/", env!("CARGO_PKG_VERSION"), " (link checker)"))
            // A proxy would resolve names itself, which would bypass the private address check.
            .proxy(None)
            .build();
        let resolver = PublicOnlyResolver { allowed: settings.allowed };
        let agent = Agent::with_parts(config, DefaultConnector::default(), resolver);
        Self { agent, timeout: settings.timeout }
    }

    /// Follows redirects and returns the final response. Uses GET, because many servers mishandle
    /// HEAD.
    pub fn get(&self, url: &str) -> Result<Response<Body>, Error> {
        let deadline = Instant::now() + self.timeout;
        let mut url = Url::parse(url).map_err(|error| Error::BadUri(error.to_string()))?;
        for _ in 0..=MAX_REDIRECTS {
            let time_left = deadline.saturating_duration_since(Instant::now());
            let request = self.agent.get(url.as_str()).config().timeout_global(Some(time_left));
            let response = request.build().call()?;
            let location =
                response.headers().get("location").filter(|_| response.status().is_redirection());
            let Some(location) = location else { return Ok(response) };
            let location = String::from_utf8_lossy(location.as_bytes());
            url = url.join(&location).map_err(|error| Error::BadUri(error.to_string()))?;
            url.set_fragment(None);
        }
        Err(Error::TooManyRedirects)
    }
}
