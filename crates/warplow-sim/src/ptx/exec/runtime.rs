//! The functions that the driver supplies: `vprintf`, `__assertfail`, `malloc` and `free`.

use crate::memory::read_le;
use crate::meter::Meter;
use crate::ptx::spaces::Spaces;
use crate::ptx::types::{Kind, Space, Type};

const MALLOC_ALIGN: u64 = 16;
/// The driver's default heap size, taken as the limit of one request.
const MALLOC_LIMIT: u64 = 8 << 20;
const MAX_FIELD_WIDTH: usize = 4096;

pub fn call(
    name: &str,
    args: &[u64],
    spaces: &mut Spaces<'_>,
    lane: usize,
    meter: &mut Meter<'_>,
) -> Result<u64, String> {
    let mut reader = Reader { spaces, lane, next: 0, count: 0 };
    match (name, args) {
        ("vprintf", &[format, values]) => {
            let format = reader.string(format, usize::MAX)?;
            reader.next = values;
            meter.print(&reader.format(&format)?);
            Ok(reader.count)
        }
        ("__assertfail", &[message, file, line, function, _]) => {
            let [message, file, function] = [message, file, function].map(|address| reader.string(address, usize::MAX));
            Err(format!("assertion failed: {}, at {}:{} in {}", message?, file?, line as u32, function?))
        }
        ("malloc", &[size]) if size > MALLOC_LIMIT => Ok(0),
        ("malloc", &[size]) => {
            let device = &mut *spaces.device;
            let Ok(address) = device.global.allocate("a block from `malloc`".into(), size, MALLOC_ALIGN) else {
                return Ok(0);
            };
            device.garbage.fill(device.global.write(address, size as usize)?);
            Ok(address)
        }
        ("free", &[address]) => {
            spaces.device.global.protect(address);
            Ok(0)
        }
        _ => Err(format!("`{name}` is not a device function that the module defines; link it in first")),
    }
}

/// Reads a thread's strings, and the naturally aligned values of a `vprintf`.
struct Reader<'a, 'b> {
    spaces: &'a mut Spaces<'b>,
    lane: usize,
    next: u64,
    count: u64,
}

impl Reader<'_, '_> {
    fn string(&mut self, address: u64, limit: usize) -> Result<String, String> {
        let mut bytes = Vec::new();
        while bytes.len() < limit {
            match self.spaces.read(Space::Generic, address.wrapping_add(bytes.len() as u64), 1, self.lane)?[0] {
                0 => break,
                byte => bytes.push(byte),
            }
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn value(&mut self, size: usize) -> Result<u64, String> {
        let address = self.next.checked_next_multiple_of(size as u64).unwrap_or(0);
        (self.next, self.count) = (address.wrapping_add(size as u64), self.count + 1);
        self.spaces.read(Space::Generic, address, size, self.lane).map(read_le)
    }

    /// A width or precision: digits, or `*` for the next value.
    fn number(&mut self, rest: &mut &str) -> Result<i64, String> {
        if let Some(after) = rest.strip_prefix('*') {
            *rest = after;
            return Ok((self.value(4)? as i32).into());
        }
        Ok(take_while(rest, "0123456789").parse().unwrap_or(0))
    }

    fn format(&mut self, mut rest: &str) -> Result<String, String> {
        let mut text = String::new();
        while let Some((plain, after)) = rest.split_once('%') {
            text += plain;
            rest = after;
            let flags = take_while(&mut rest, "-+ #0");
            let width = self.number(&mut rest)?;
            let mut precision = None;
            if !take_while(&mut rest, ".").is_empty() {
                precision = usize::try_from(self.number(&mut rest)?).ok().map(|digits| digits.min(MAX_FIELD_WIDTH));
            }
            let length = take_while(&mut rest, "hlzjt");
            let Some(conversion) = rest.chars().next() else { break };
            rest = &rest[conversion.len_utf8()..];

            let (prefix, body) = self.convert(conversion, flags, length, precision)?;
            let padding =
                (width.unsigned_abs() as usize).min(MAX_FIELD_WIDTH).saturating_sub(prefix.len() + body.len());
            let field = if flags.contains('-') || width < 0 {
                [prefix, &body, &" ".repeat(padding)].concat()
            } else if flags.contains('0') && (precision.is_none() || "fFeEgG".contains(conversion)) {
                [prefix, &"0".repeat(padding), &body].concat()
            } else {
                [&" ".repeat(padding), prefix, &body].concat()
            };
            text += &if conversion.is_ascii_uppercase() { field.to_ascii_uppercase() } else { field };
        }
        Ok(text + rest)
    }

    /// One conversion: its sign or radix prefix, and its digits.
    fn convert(
        &mut self,
        conversion: char,
        flags: &str,
        length: &str,
        precision: Option<usize>,
    ) -> Result<(&'static str, String), String> {
        let sign = |negative| match () {
            () if negative => "-",
            () if flags.contains('+') => "+",
            () if flags.contains(' ') => " ",
            () => "",
        };
        let digits = precision.unwrap_or(1);
        let mut integer = |kind| {
            let bits = match length {
                "" => 32,
                "h" => 16,
                "hh" => 8,
                _ => 64,
            };
            self.value(if bits == 64 { 8 } else { 4 }).map(|value| Type { kind, ..Type::bits(bits) }.int(value))
        };
        let alternate = |prefix, value| if flags.contains('#') && value != 0 { prefix } else { "" };
        Ok(match conversion.to_ascii_lowercase() {
            '%' => ("", "%".into()),
            'd' | 'i' => integer(Kind::Signed).map(|value| (sign(value < 0), format!("{:0digits$}", value.abs())))?,
            'u' => ("", format!("{:0digits$}", integer(Kind::Unsigned)?)),
            'o' => integer(Kind::Unsigned).map(|value| (alternate("0", value), format!("{value:0digits$o}")))?,
            'x' => integer(Kind::Unsigned).map(|value| (alternate("0x", value), format!("{value:0digits$x}")))?,
            'c' => ("", char::from(self.value(4)? as u8).into()),
            'p' => ("0x", format!("{:x}", self.value(8)?)),
            's' => match self.value(8)? {
                0 => ("", "(null)".into()),
                address => ("", self.string(address, precision.unwrap_or(usize::MAX))?),
            },
            style @ ('f' | 'e' | 'g') => {
                let value = f64::from_bits(self.value(8)?);
                (sign(value.is_sign_negative()), float(value.abs(), style, precision.unwrap_or(6), flags.contains('#')))
            }
            _ => return Err(format!("the simulator's `vprintf` has no conversion `%{conversion}`")),
        })
    }
}

fn take_while<'a>(rest: &mut &'a str, set: &str) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(rest.find(|c| !set.contains(c)).unwrap_or(rest.len()));
    taken
}

/// C's `%f`, `%e` or `%g` of a magnitude.
fn float(value: f64, style: char, precision: usize, keeps_zeros: bool) -> String {
    if !value.is_finite() {
        return if value.is_nan() { "nan" } else { "inf" }.into();
    }
    let decimals = if style == 'g' { precision.saturating_sub(1) } else { precision };
    let scientific = format!("{value:.decimals$e}");
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
    let exponent: i64 = exponent.parse().unwrap_or(0);
    let (digits, suffix) = match style {
        'f' => (format!("{value:.decimals$}"), String::new()),
        'g' if (-4..=decimals as i64).contains(&exponent) => {
            (format!("{value:.*}", (decimals as i64 - exponent) as usize), String::new())
        }
        _ => (mantissa.into(), format!("e{exponent:+03}")),
    };
    let trims = style == 'g' && !keeps_zeros && digits.contains('.');
    format!("{}{suffix}", if trims { digits.trim_end_matches('0').trim_end_matches('.') } else { &digits })
}
