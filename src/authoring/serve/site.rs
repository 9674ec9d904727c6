//! One version of the site, whose files are rendered on request.

use std::sync::{Arc, mpsc};
use std::thread;

use tokio::sync::oneshot;

use crate::assessment::Assessment;
use crate::site::{self, LazySite, MemorySink};

/// A handle to a rendering thread. An edition borrows from its assessment, so the thread owns both
/// until the last handle is dropped.
#[derive(Clone)]
pub struct Site {
    pub assessment: Arc<Assessment>,
    requests: mpsc::Sender<Request>,
}

struct Request {
    path: String,
    reply: oneshot::Sender<Option<Vec<u8>>>,
}

impl Site {
    pub fn new(assessment: Arc<Assessment>) -> Self {
        let (requests, received) = mpsc::channel();
        let shared = assessment.clone();
        thread::spawn(move || handle_requests(&shared, received));
        Self { assessment, requests }
    }

    /// The path of `base_url`, with a `/` at each end.
    pub fn base_path(&self) -> &str {
        site::base_path(&self.assessment.book.config.book)
    }

    /// Renders the file at `path`, which is relative to the site's root.
    pub async fn file(&self, path: &str) -> Option<Vec<u8>> {
        let (reply, response) = oneshot::channel();
        self.requests.send(Request { path: path.to_owned(), reply }).ok()?;
        response.await.ok()?
    }
}

fn handle_requests(assessment: &Assessment, requests: mpsc::Receiver<Request>) {
    let Some((edition, theme)) = assessment.edition() else { return };
    let rendered = MemorySink::default();
    let site = &LazySite::new(&edition, theme, &rendered);
    thread::scope(|scope| {
        for Request { path, reply } in requests {
            // One thread per request keeps pages from waiting for the search index. If the thread
            // cannot start, the file is reported as missing.
            let _ =
                thread::Builder::new().spawn_scoped(scope, move || reply.send(site.file(&path)));
        }
    });
}
