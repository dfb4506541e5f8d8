//! The formats of C's `printf`, with OpenCL's vectors.

const MAX_FIELD_WIDTH: usize = 4096;

/// The values that follow a format, however a runtime lays them out.
pub trait Arguments {
    /// `size` is that of the promoted type, in bytes.
    fn integer(&mut self, size: usize) -> Result<u64, String>;

    fn float(&mut self) -> Result<f64, String> {
        self.integer(8).map(f64::from_bits)
    }

    /// At most `limit` bytes of it.
    fn string(&mut self, limit: usize) -> Result<String, String>;

    /// Makes a value of each lane of the next one.
    fn split_vector(&mut self, _lanes: usize) -> Result<(), String> {
        Err("only OpenCL's `printf` takes vectors".into())
    }
}

/// A width or precision: digits, or `*` for the next value.
fn number(values: &mut dyn Arguments, rest: &mut &str) -> Result<i64, String> {
    if let Some(after) = rest.strip_prefix('*') {
        *rest = after;
        return Ok((values.integer(4)? as i32).into());
    }
    Ok(take_while(rest, "0123456789").parse().unwrap_or(0))
}

pub fn format(mut rest: &str, values: &mut dyn Arguments) -> Result<String, String> {
    let mut text = String::new();
    while let Some((plain, after)) = rest.split_once('%') {
        text += plain;
        rest = after;
        let flags = take_while(&mut rest, "-+ #0");
        let width = number(values, &mut rest)?;
        let mut precision = None;
        if !take_while(&mut rest, ".").is_empty() {
            precision = usize::try_from(number(values, &mut rest)?).ok().map(|digits| digits.min(MAX_FIELD_WIDTH));
        }
        let lanes = if take_while(&mut rest, "v").is_empty() { 1 } else { number(values, &mut rest)?.clamp(1, 16) };
        let length = take_while(&mut rest, "hlzjt");
        let Some(conversion) = rest.chars().next() else { break };
        rest = &rest[conversion.len_utf8()..];

        if lanes > 1 {
            values.split_vector(lanes as usize)?;
        }
        for lane in 0..lanes {
            if lane > 0 {
                text.push(',');
            }
            let (prefix, body) = convert(values, conversion, flags, length, precision)?;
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
    }
    Ok(text + rest)
}

/// One conversion: its sign or radix prefix, and its digits.
fn convert(
    values: &mut dyn Arguments,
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
    let mut integer = |is_signed: bool| {
        let bits = match length {
            "" | "hl" => 32,
            "h" => 16,
            "hh" => 8,
            _ => 64,
        };
        values.integer(if bits == 64 { 8 } else { 4 }).map(|value| {
            let top = value << (64 - bits);
            if is_signed { i128::from(top as i64 >> (64 - bits)) } else { i128::from(top >> (64 - bits)) }
        })
    };
    let alternate = |prefix, value| if flags.contains('#') && value != 0 { prefix } else { "" };
    Ok(match conversion.to_ascii_lowercase() {
        '%' => ("", "%".into()),
        'd' | 'i' => integer(true).map(|value| (sign(value < 0), format!("{:0digits$}", value.abs())))?,
        'u' => ("", format!("{:0digits$}", integer(false)?)),
        'o' => integer(false).map(|value| (alternate("0", value), format!("{value:0digits$o}")))?,
        'x' => integer(false).map(|value| (alternate("0x", value), format!("{value:0digits$x}")))?,
        'c' => ("", char::from(values.integer(4)? as u8).into()),
        'p' => ("0x", format!("{:x}", values.integer(8)?)),
        's' => ("", values.string(precision.unwrap_or(usize::MAX))?),
        style @ ('f' | 'e' | 'g') => {
            let value = values.float()?;
            (sign(value.is_sign_negative()), float(value.abs(), style, precision.unwrap_or(6), flags.contains('#')))
        }
        _ => return Err(format!("the simulator's `printf` has no conversion `%{conversion}`")),
    })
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
