//! `cargo xtask explain`: uses the pages of `warplow explain` in Chromium, with the mouse and the keyboard.
//!
//! Any error of a script, and any request for something other than the page, fails the check.

mod browser;

use crate::tools;
use anyhow::{Context, Result, ensure};
use browser::Browser;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

#[derive(clap::Args)]
pub struct Args {
    /// Further modules, each with its processor in its name, as in matmul.sm_80.ll. Their pages are used and timed
    modules: Vec<PathBuf>,
    /// The compiler [default: a build with the checked profile]
    #[arg(long, value_name = "FILE")]
    warplow: Option<PathBuf>,
}

struct Session {
    browser: Browser,
    warplow: PathBuf,
    folder: TempDir,
    pages: usize,
}

pub fn run(args: &Args) -> Result<()> {
    let warplow = args.warplow.clone().map_or_else(|| tools::warplow("checked"), Ok)?;
    let mut session = Session { browser: Browser::start()?, warplow, folder: tempfile::tempdir()?, pages: 0 };
    session.choices().context("choosing values")?;
    session.arguments().context("arguments")?;
    session.spills().context("spills")?;
    session.names().context("names that look like markup")?;
    session.long_block().context("a long block")?;
    for module in &args.modules {
        session.tour(module).with_context(|| module.display().to_string())?;
    }
    println!("{} pages work in Chromium", session.pages);
    Ok(())
}

fn fixture(name: &str) -> PathBuf {
    tools::workspace_root().join("crates/warplow/tests/explain").join(name)
}

impl Session {
    fn write(&mut self, module: &Path, cpu: &str) -> Result<PathBuf> {
        self.pages += 1;
        let page = self.folder.path().join(format!("{}.html", self.pages));
        tools::run(Command::new(&self.warplow).args(["explain", "-mcpu", cpu]).arg(module).arg("-o").arg(&page))?;
        Ok(page)
    }

    fn open(&mut self, module: &Path, cpu: &str) -> Result<()> {
        let page = self.write(module, cpu)?;
        self.browser.open(&page)
    }

    fn search(&mut self, text: &str) -> Result<()> {
        self.browser.click("#search input", "")?;
        self.browser.evaluate("document.activeElement.select()")?;
        self.browser.type_text(text)?;
        self.browser.press("Enter")
    }

    fn expect(&mut self, expression: &str, expected: Value) -> Result<()> {
        let found = self.browser.evaluate(expression)?;
        ensure!(found == expected, "`{expression}` is {found}, not {expected}");
        Ok(())
    }

    /// The role and text of each lit row or box that is in sight in a view.
    fn lit(&mut self, view: &str) -> Result<Vec<String>> {
        let found = self.browser.evaluate(&format!(
            "{{ const frame = document.querySelector('#{view} .body').getBoundingClientRect();
                const inSight = (box) => box.top >= frame.top - 1 && box.bottom <= frame.bottom + 1;
                return [...document.querySelectorAll('#{view} [data-role]')]
                  .filter((it) => inSight(it.getBoundingClientRect()))
                  .map((it) => `${{it.dataset.role}} ${{it.querySelector('.text, text').textContent}}`); }}"
        ))?;
        let squeeze = |text: &String| text.split_whitespace().collect::<Vec<_>>().join(" ");
        Ok(serde_json::from_value::<Vec<String>>(found)?.iter().map(squeeze).collect())
    }

    /// Just these are lit and in sight. Each is given by its start.
    fn expect_lit(&mut self, view: &str, expected: &[&str]) -> Result<()> {
        let found = self.lit(view)?;
        let agree =
            found.len() == expected.len() && found.iter().zip(expected).all(|(found, start)| found.starts_with(start));
        ensure!(agree, "in #{view}, {found:?} are lit and in sight, not {expected:?}");
        Ok(())
    }

    fn expect_text(&mut self, selector: &str, part: &str) -> Result<()> {
        let found = self.browser.evaluate(&format!("document.querySelector({}).innerText", json!(selector)))?;
        ensure!(found.as_str().is_some_and(|text| text.contains(part)), "{selector} shows {found}, without `{part}`");
        Ok(())
    }

    fn choices(&mut self) -> Result<()> {
        self.open(&tools::workspace_root().join("examples/saxpy.sm_80.ll"), "sm_80")?;
        self.expect_lit("code", &[])?;
        self.browser.click("#source .link", "%first")?;
        self.expect_lit("source", &["def %first = mul", "use %i = add"])?;
        self.expect_lit("ir", &["def %first: i32 = mul", "use %i: i32 = add"])?;
        self.expect_lit("graph", &["def mul %first", "use add %i"])?;
        self.expect_lit("code", &["fold mad.lo.s32"])?;
        self.expect_text("#chosen", "add:i32(mul(a, b), c) => \"mad.lo.s32\"(a, b, c) integer.pat:")?;
        self.expect("document.querySelectorAll('#graph .body .band').length > 0", json!(true))?;
        self.browser.click("#chosen .tab", "Patterns")?;
        self.expect_lit("patterns", &["fold add:i32(mul(a, b), c)"])?;

        // This one is in another block.
        self.search("sum")?;
        self.expect_lit("source", &["def %sum = call", "use store float %sum"])?;
        self.expect_lit("graph", &["def fma %sum", "use store"])?;
        self.expect_lit("code", &["def fma.rn.f32", "use st.global"])?;
        self.expect("document.querySelectorAll('#graph .body .edge.chain').length", json!(1))?;
        self.expect("[...document.querySelectorAll('#code .link.def, #code .link.use')].map((it) => it.textContent).reduce((a, b) => a === b)", json!(true))?;
        self.browser.click("#graph .body .box.foreign", "%a")?;
        self.expect_lit("code", &["def ld.param.b32", "use fma.rn.f32"])?;
        self.browser.evaluate("new Promise((done) => { onpopstate = () => done(); history.back(); })")?;
        self.expect_lit("code", &["def fma.rn.f32", "use st.global"])?;

        self.browser.click("#code .link", "%p1")?;
        self.expect_lit("source", &["def %inside = icmp", "use br i1 %inside"])?;
        self.browser.press("Escape")?;
        ["source", "ir", "graph", "code"].into_iter().try_for_each(|view| self.expect_lit(view, &[]))
    }

    fn arguments(&mut self) -> Result<()> {
        self.open(&fixture("arguments.ll"), "gfx942")?;
        self.expect_text("#arguments", "bytes 8–15   f64  → v1, v2")?;
        self.search("%big")?;
        self.expect("document.querySelectorAll('#graph .body .edge.glue').length > 0", json!(true))?;
        self.browser.click("#chosen .tab", "Arguments")?;
        self.search("%last")?;
        self.expect_lit("arguments", &["def bytes 92–95 i32 → stack+16"])?;
        // The search goes on in other functions.
        self.search("%all")?;
        self.expect("document.querySelector('#functions').selectedOptions[0].text", json!("large"))
    }

    fn spills(&mut self) -> Result<()> {
        self.open(&fixture("spills.ll"), "gfx1100")?;
        self.expect_text("#occupancy", "8 waves per SIMD, limited by vector registers")?;
        self.expect("['.plot.VGPR', '.plot.SGPR', 'path.spill', 'path.reload'].every((it) => document.querySelector(`#pressure ${it}`).getBBox().width > 0)", json!(true))?;
        self.search("%kept")?;
        self.expect_lit("code", &["def global_load_b128", "copy scratch_store_b128"])?;
        for _ in 0..3 {
            self.browser.click("#code .step", "↓")?;
        }
        self.expect_lit("code", &["copy scratch_load_b128", "use global_store_b128"])?;
        self.browser.click("#pressure svg", "")?;
        self.expect_lit("code", &[])?;
        self.expect_text("#readout", "VGPR")
    }

    fn names(&mut self) -> Result<()> {
        const VALUE: &str = "%\"</script><img src=x onerror=alert(5)>\"";
        let module = self.folder.path().join("<img src=x onerror=alert(0)>'\".ll");
        std::fs::copy(fixture("names.ll"), &module)?;
        for cpu in ["gfx942", "sm_80"] {
            self.open(&module, cpu)?;
            self.expect_text("#title", "<img src=x onerror=alert(0)>'\".ll")?;
            self.expect_text("#functions", "</script><img src=x onerror=alert(2)>\\FF")?;
            self.expect_text("#arguments", "%\"<!--<script>\"")?;
            self.search("alert(5)")?;
            self.expect_lit("source", &[&format!("def {VALUE} = add"), "use store", "use ret"])?;
            self.expect_text("#chosen", VALUE)?;
            self.expect_text("#blocks", "</title><svg onload=alert(4)>")?;
            self.expect("document.querySelectorAll('img, [onload], script:not([type])').length", json!(1))?;
        }
        self.expect_text("#code", "// </script><img src=z onerror=alert(6)> /* scripts */ \\FE")
    }

    /// Only what is in sight may be drawn.
    fn long_block(&mut self) -> Result<()> {
        let module = self.folder.path().join("long.ll");
        let body: String = (1..=5000).map(|i| format!("  %v{i} = udiv i32 %v{}, %v{}\n", i - 1, i / 2)).collect();
        std::fs::write(&module, format!("define i32 @long(i32 %v0) {{\n{body}  ret i32 %v5000\n}}\n"))?;
        self.open(&module, "sm_80")?;
        self.search("%v4321")?;
        self.expect_lit("source", &["def %v4321 =", "use %v4322 ="])?;
        self.expect_lit("graph", &["def udiv %v4321", "use udiv %v4322"])?;
        self.expect_lit("code", &["def div.u32", "use div.u32"])?;
        self.expect("document.querySelectorAll('*').length < 3000", json!(true))
    }

    /// Shows each function and its largest block, and chooses one of its values.
    fn tour(&mut self, module: &Path) -> Result<()> {
        let cpu = module.file_stem().and_then(|stem| Path::new(stem).extension()?.to_str());
        let page = self.write(module, cpu.context("its name holds no processor")?)?;
        self.browser.open(&page)?;
        let (opening, mut slowest) = (self.browser.clock()?, 0.0f64);
        for function in 0..self.browser.evaluate("MODULE.functions.length")?.as_u64().unwrap_or(0) {
            let start = self.browser.clock()?;
            self.browser.evaluate(&format!(
                "{{ showFunction({function});
                    const {{ nodes }} = shown.blocks.reduce((a, b) => (a.nodes.length > b.nodes.length ? a : b));
                    choose({{ nodes: [nodes[nodes.length >> 1]] }}); }}"
            ))?;
            slowest = slowest.max(self.browser.clock()? - start);
            ensure!(!self.lit("graph")?.is_empty(), "no node is lit in function {function}");
        }
        let (name, megabytes) = (module.display(), page.metadata()?.len() as f64 / 1e6);
        println!("{name}: {megabytes:.1} MB, opens in {opening:.2} s; the slowest choice takes {slowest:.2} s");
        Ok(())
    }
}
