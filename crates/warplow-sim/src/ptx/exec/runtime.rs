//! The functions that the driver supplies: `vprintf`, `__assertfail`, `malloc` and `free`.

use crate::memory::read_le;
use crate::meter::Meter;
use crate::printf;
use crate::ptx::spaces::Spaces;
use crate::ptx::types::Space;

const MALLOC_ALIGN: u64 = 16;
/// The driver's default heap size, taken as the limit of one request.
const MALLOC_LIMIT: u64 = 8 << 20;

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
            let format = reader.string_at(format, usize::MAX)?;
            reader.next = values;
            meter.print(&printf::format(&format, &mut reader)?);
            Ok(reader.count)
        }
        ("__assertfail", &[message, file, line, function, _]) => {
            let [message, file, function] =
                [message, file, function].map(|address| reader.string_at(address, usize::MAX));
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
    fn string_at(&mut self, address: u64, limit: usize) -> Result<String, String> {
        let mut bytes = Vec::new();
        while bytes.len() < limit {
            match self.spaces.read(Space::Generic, address.wrapping_add(bytes.len() as u64), 1, self.lane)?[0] {
                0 => break,
                byte => bytes.push(byte),
            }
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

impl printf::Arguments for Reader<'_, '_> {
    fn integer(&mut self, size: usize) -> Result<u64, String> {
        let address = self.next.checked_next_multiple_of(size as u64).unwrap_or(0);
        (self.next, self.count) = (address.wrapping_add(size as u64), self.count + 1);
        self.spaces.read(Space::Generic, address, size, self.lane).map(read_le)
    }

    fn string(&mut self, limit: usize) -> Result<String, String> {
        match self.integer(8)? {
            0 => Ok("(null)".into()),
            address => self.string_at(address, limit),
        }
    }
}
