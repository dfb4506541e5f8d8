//! Compiles IR that was written for one AMD processor for another, or for waves of 64.

use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

/// A processor's name, with `-w64` after it for waves of 64 on RDNA.
#[derive(Clone)]
pub struct Retarget {
    pub processor: String,
    is_widened: bool,
}

const WIDENED: &str = "-w64";

impl FromStr for Retarget {
    type Err = Infallible;

    fn from_str(name: &str) -> Result<Self, Infallible> {
        Ok(Self { processor: name.trim_end_matches(WIDENED).to_owned(), is_widened: name.ends_with(WIDENED) })
    }
}

impl fmt::Display for Retarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.processor, if self.is_widened { WIDENED } else { "" })
    }
}

impl Retarget {
    /// What either compiler needs besides `-mcpu`.
    pub fn flag(&self) -> Option<&'static str> {
        self.is_widened.then_some("-mattr=+wavefrontsize64")
    }

    /// A function's own processor would win over the option. Of its features, only those that are a choice stay.
    pub fn apply(&self, ir: &str) -> String {
        static ATTRIBUTE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#""target-(cpu|features)"="([^"]*)""#).expect("the pattern is valid"));
        let rewrite = |found: &Captures| {
            let is_choice = |feature: &&str| matches!(feature.get(1..), Some("cumode" | "tgsplit" | "real-true16"));
            let value = match &found[1] {
                "cpu" => self.processor.clone(),
                _ => found[2].split(',').filter(is_choice).collect::<Vec<_>>().join(","),
            };
            format!(r#""target-{}"="{value}""#, &found[1])
        };
        ATTRIBUTE.replace_all(ir, rewrite).into_owned()
    }
}
