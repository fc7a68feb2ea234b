//! Serves a session to the user's own browser, and to nothing else.

use super::Session;
use crate::Error;
use crate::compiled::lock;
use crate::view::html;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use serde_json::json;
use sha2::{Digest, Sha256};
use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex};
use std::time::Duration;

const MOST_BODY_BYTES: usize = 1 << 16;
const JSON: &str = "application/json";
/// How long to leave a connection that cannot be accepted, as when no file can be opened.
const RESPITE: Duration = Duration::from_millis(50);
const GUARDS: [(HeaderName, &str); 4] = [
    (header::CACHE_CONTROL, "no-store"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::X_FRAME_OPTIONS, "DENY"),
];

type Reply = Response<Full<Bytes>>;
type Refusal = (StatusCode, String);

pub(crate) struct Server {
    listener: TcpListener,
    site: Arc<Site>,
}

struct Site {
    port: u16,
    secret: String,
    session: Mutex<Session>,
}

impl Server {
    /// Port 0 is any that is free.
    pub fn bind(session: Session, port: u16) -> io::Result<Self> {
        let (listener, mut secret) = (TcpListener::bind((Ipv4Addr::LOCALHOST, port))?, [0; 18]);
        listener.set_nonblocking(true)?;
        getrandom::fill(&mut secret).map_err(|cause| io::Error::other(cause.to_string()))?;
        let (port, secret) = (listener.local_addr()?.port(), BASE64_URL_SAFE_NO_PAD.encode(secret));
        Ok(Self { listener, site: Arc::new(Site { port, secret, session: Mutex::new(session) }) })
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.site.port, self.site.secret)
    }

    pub fn serve(self) -> io::Result<Infallible> {
        tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
            let listener = tokio::net::TcpListener::from_std(self.listener)?;
            loop {
                let Ok((stream, _)) = listener.accept().await else {
                    tokio::task::yield_now().await;
                    std::thread::sleep(RESPITE);
                    continue;
                };
                let site = self.site.clone();
                let service = service_fn(move |request| site.clone().respond(request));
                tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
            }
        })
    }
}

impl Site {
    async fn respond(self: Arc<Self>, request: Request<Incoming>) -> Result<Reply, Infallible> {
        let mut response = self.answer(request).await.unwrap_or_else(|(status, problem)| {
            let mut response = reply(JSON, json!({ "error": problem }).to_string());
            *response.status_mut() = status;
            response
        });
        response.headers_mut().extend(GUARDS.map(|(name, value)| (name, HeaderValue::from_static(value))));
        Ok(response)
    }

    /// What a request asks for, if it comes from the page or from one who has its address.
    fn admit(&self, request: &Request<Incoming>) -> Option<String> {
        // Another site can have its own name lead here, but cannot make a browser send one of these.
        let host = request.headers().get(header::HOST)?.to_str().ok()?;
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        let is_here = matches!(name, "127.0.0.1" | "localhost") && port == self.port.to_string();
        let is_own = request.headers().get_all(header::ORIGIN).iter().all(|origin| *origin == format!("http://{host}"));
        let (secret, resource) = request.uri().path().strip_prefix('/')?.split_once('/')?;
        // How long it takes to compare the digests says nothing of the secret.
        (is_here && is_own && Sha256::digest(secret) == Sha256::digest(&self.secret)).then(|| resource.to_owned())
    }

    async fn answer(&self, request: Request<Incoming>) -> Result<Reply, Refusal> {
        let stranger = || (StatusCode::FORBIDDEN, "open the address that `horolog view --live` printed".to_owned());
        let resource = self.admit(&request).ok_or_else(stranger)?;
        let action = match (request.method(), resource.as_str()) {
            (&Method::POST, "act") => Some(read_action(request).await?),
            (&Method::GET, "" | "revision" | "data" | "replay") => None,
            _ => return Err((StatusCode::NOT_FOUND, "there is no such page".to_owned())),
        };
        let mut session = lock(&self.session);
        session.refresh();
        let outcome = action.map_or(Ok(()), |action| session.act(action)).and_then(|()| match resource.as_str() {
            "" => Ok(reply("text/html; charset=utf-8", html::of(&session.data()?))),
            "revision" => Ok(reply(JSON, session.revision.to_string())),
            "replay" => {
                let (mut response, name) =
                    (reply(JSON, session.replay()?.text()), "attachment; filename=\"run.replay\"");
                response.headers_mut().insert(header::CONTENT_DISPOSITION, HeaderValue::from_static(name));
                Ok(response)
            }
            _ => Ok(reply(JSON, session.data()?.to_string())),
        });
        // A slip of the user's is no error of the page's, which a browser would log.
        let status = if resource == "act" { StatusCode::OK } else { StatusCode::UNPROCESSABLE_ENTITY };
        outcome.map_err(|error| match error {
            Error::Options(problem) => (status, problem),
            other => (status, other.to_string()),
        })
    }
}

async fn read_action(request: Request<Incoming>) -> Result<super::Action, Refusal> {
    // No form can send this type.
    if !request.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(JSON.as_bytes())) {
        return Err((StatusCode::UNSUPPORTED_MEDIA_TYPE, format!("an action must be sent as `{JSON}`")));
    }
    let too_long = |_| (StatusCode::PAYLOAD_TOO_LARGE, format!("an action may have up to {MOST_BODY_BYTES} bytes"));
    let body = Limited::new(request.into_body(), MOST_BODY_BYTES).collect().await.map_err(too_long)?.to_bytes();
    serde_json::from_slice(&body).map_err(|cause| (StatusCode::BAD_REQUEST, format!("this is no action: {cause}")))
}

fn reply(kind: &'static str, body: String) -> Reply {
    let mut response = Response::new(body.into());
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(kind));
    response
}
