//! Drives a headless Chromium through the DevTools protocol, over a pair of pipes.

use crate::tools;
use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;
use tempfile::TempDir;

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --remote-debugging-pipe --window-size=1366,850";
const TIME_LIMIT: Duration = Duration::from_secs(120);

pub struct Browser {
    child: Child,
    commands: ChildStdin,
    messages: Receiver<Value>,
    /// Of the one tab.
    session: Value,
    sent: u64,
    /// The address of the page, which is the only one that may be asked for.
    address: String,
    is_loaded: bool,
    _profile: TempDir,
}

impl Browser {
    pub fn start() -> Result<Self> {
        let (chromium, profile) = (tools::from_debian("chromium", "chromium")?, tempfile::tempdir()?);
        // Chromium reads descriptor 3 and writes descriptor 4.
        let mut command = Command::new("sh");
        command.args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null"#]).arg(chromium);
        command.args(FLAGS.split_whitespace()).arg(format!("--user-data-dir={}", profile.path().display()));
        // It does not start as root with its sandbox on.
        command.args((profile.path().metadata()?.uid() == 0).then_some("--no-sandbox"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (commands, replies) = child.stdin.take().zip(child.stdout.take()).context("Chromium has no pipes")?;
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            let mut replies =
                BufReader::new(replies).split(0).map_while(|bytes| serde_json::from_slice(&bytes.ok()?).ok());
            replies.try_for_each(|reply| sender.send(reply))
        });
        let (session, address) = (Value::Null, String::new());
        let mut this =
            Self { child, commands, messages, session, sent: 0, address, is_loaded: false, _profile: profile };
        let target = this.call("Target.createTarget", json!({"url": "about:blank"}))?["targetId"].take();
        this.session =
            this.call("Target.attachToTarget", json!({"targetId": target, "flatten": true}))?["sessionId"].take();
        for domain in ["Page", "Runtime", "Network", "Log", "Performance"] {
            this.call(&format!("{domain}.enable"), json!({}))?;
        }
        Ok(this)
    }

    /// The next message. Fails if it tells of a script's error, a dialog, or a request.
    fn receive(&mut self) -> Result<Value> {
        let message = self.messages.recv_timeout(TIME_LIMIT).context("Chromium does not answer")?;
        match (message["method"].as_str().unwrap_or_default(), &message["params"]) {
            ("Runtime.exceptionThrown" | "Runtime.consoleAPICalled" | "Log.entryAdded", params) => {
                bail!("the page reports: {params}")
            }
            ("Page.javascriptDialogOpening", params) => bail!("the page opens a dialog: {params}"),
            ("Network.requestWillBeSent", params) => {
                let url = params["request"]["url"].as_str().unwrap_or_default();
                ensure!(url == self.address || url == "data:,", "the page asks for {url}");
            }
            ("Page.loadEventFired", _) => self.is_loaded = true,
            _ => {}
        }
        Ok(message)
    }

    fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        self.sent += 1;
        let mut command = json!({"id": self.sent, "method": method, "params": params});
        if !self.session.is_null() {
            command["sessionId"] = self.session.clone();
        }
        self.commands.write_all(format!("{command}\0").as_bytes())?;
        loop {
            let mut message = self.receive()?;
            if message["id"] == self.sent {
                ensure!(message["error"].is_null(), "{method}: {}", message["error"]);
                return Ok(message["result"].take());
            }
        }
    }

    /// The seconds of processor time that the page's thread has taken since the page was opened.
    pub fn clock(&mut self) -> Result<f64> {
        self.evaluate("null")?;
        let metrics = self.call("Performance.getMetrics", json!({}))?;
        let found = metrics["metrics"].as_array().and_then(|all| all.iter().find(|it| it["name"] == "ThreadTime"));
        found.and_then(|metric| metric["value"].as_f64()).context("Chromium does not tell its time")
    }

    pub fn open(&mut self, page: &Path) -> Result<()> {
        (self.address, self.is_loaded) = (format!("file://{}", page.display()), false);
        self.call("Page.navigate", json!({"url": self.address}))?;
        while !self.is_loaded {
            self.receive()?;
        }
        Ok(())
    }

    /// The value of an expression, once the page has been drawn.
    pub fn evaluate(&mut self, expression: &str) -> Result<Value> {
        let drawn = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))";
        let expression = format!("{drawn}.then(() => {expression})");
        let mut reply = self
            .call("Runtime.evaluate", json!({"expression": expression, "awaitPromise": true, "returnByValue": true}))?;
        ensure!(reply["exceptionDetails"].is_null(), "{expression}: {}", reply["exceptionDetails"]);
        Ok(reply["result"]["value"].take())
    }

    /// Clicks with the mouse on the first element that matches `selector` and whose text holds `text`.
    pub fn click(&mut self, selector: &str, text: &str) -> Result<()> {
        let point = self.evaluate(&format!(
            "{{ const element = [...document.querySelectorAll({})].find((it) => it.textContent.includes({}));
                element.scrollIntoView({{ block: 'nearest', inline: 'nearest' }});
                const box = element.getBoundingClientRect();
                return [box.left + box.width / 2, box.top + box.height / 2]; }}",
            json!(selector),
            json!(text)
        ))?;
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": point[0], "y": point[1], "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event)?;
        }
        Ok(())
    }

    pub fn press(&mut self, key: &str) -> Result<()> {
        ["keyDown", "keyUp"]
            .into_iter()
            .try_for_each(|kind| self.call("Input.dispatchKeyEvent", json!({"type": kind, "key": key})).map(drop))
    }

    pub fn type_text(&mut self, text: &str) -> Result<()> {
        self.call("Input.insertText", json!({"text": text})).map(drop)
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        use wait_timeout::ChildExt;
        _ = self.commands.write_all(b"{\"id\": 0, \"method\": \"Browser.close\"}\0");
        if !matches!(self.child.wait_timeout(Duration::from_secs(10)), Ok(Some(_))) {
            _ = self.child.kill().and_then(|()| self.child.wait());
        }
    }
}
