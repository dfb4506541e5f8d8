//! Which of the features that the pattern files declare hold.

use super::table_features::table_has;
use super::{Config, Features};

impl Config {
    pub fn has_pattern_feature(&self, name: &str) -> bool {
        match name {
            "shader_cycles" => self.has(Features::SHADER_CYCLES),
            "long_shader_cycles" => self.has(Features::LONG_SHADER_CYCLES),
            "skips_nans" => !self.has(Features::IEEE_MODE),
            "multiplies_indices" => self.has(Features::MULTIPLIES_INDICES),
            _ => table_has(self.isa(), name) == Some(true),
        }
    }
}
