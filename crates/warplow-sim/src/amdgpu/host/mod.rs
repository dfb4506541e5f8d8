//! What the runtime does for a kernel that prints: it answers hostcalls while the kernel runs, and prints the buffer of
//! buffered `printf` when it has ended. The layouts are those that AMD's device libraries write.

mod buffered;
mod hostcall;

use crate::Error;
use crate::memory::{Memory, read_le};
use crate::meter::Meter;
use crate::printf::{self, Arguments};
use hostcall::Hostcalls;

#[derive(Default)]
pub(super) struct Host {
    hostcalls: Option<Hostcalls>,
    /// The address of the buffer, and the formats of the metadata.
    buffered: Option<(u64, Vec<String>)>,
    /// What has gone to the standard error. It is held back, since it may be why the kernel is about to trap.
    errors: Vec<String>,
}

impl Host {
    /// The value of a hidden argument, which is null for a service that the host does not offer.
    pub fn offer(&mut self, kind: &str, waves: u32, formats: &[String], memory: &mut Memory) -> Result<u64, Error> {
        Ok(match kind {
            "hostcall_buffer" => self.hostcalls.insert(Hostcalls::new(waves, memory)?).buffer,
            "printf_buffer" => self.buffered.insert((buffered::allocate(memory)?, formats.to_vec())).0,
            _ => 0,
        })
    }

    /// A wave has rung the doorbell.
    pub fn interrupt(&mut self, memory: &mut Memory, meter: &mut Meter) -> Result<(), super::Stop> {
        let Some(hostcalls) = &mut self.hostcalls else {
            return Err(super::Stop::Unsupported("interrupts other than those of hostcalls".into()));
        };
        hostcalls
            .serve(memory, &mut |is_error, text| if is_error { self.errors.push(text) } else { meter.print(&text) })
    }

    /// Prints what is left. If the kernel has trapped, it gives the first error in place of printing the errors.
    pub fn finish(&mut self, memory: &Memory, meter: &mut Meter, has_trapped: bool) -> Result<Option<String>, Error> {
        if let Some((buffer, formats)) = &self.buffered {
            let print =
                &mut |is_error, text: String| if is_error { self.errors.push(text) } else { meter.print(&text) };
            buffered::print(*buffer, formats, memory, print)
                .map_err(|cause| Error::Module(format!("the buffer of `printf`: {cause}")))?;
        }
        if has_trapped {
            return Ok(self.errors.first().map(|text| text.trim_end().into()));
        }
        self.errors.iter().for_each(|text| meter.print(text));
        Ok(None)
    }
}

/// Takes whether a text is for the standard error, and the text.
type Print<'a> = &'a mut dyn FnMut(bool, String);

const TOO_FEW: &str = "a `printf` has fewer values than its format";

/// The values of HIP's `printf`. Each takes 8 bytes, and a string is there itself, padded to a multiple of 8.
struct Packed<'a>(&'a [u8]);

impl Packed<'_> {
    /// The text of a format that comes before its values.
    fn format(mut self) -> Result<String, String> {
        printf::format(&self.string(usize::MAX)?, &mut self)
    }
}

impl Arguments for Packed<'_> {
    fn integer(&mut self, _size: usize) -> Result<u64, String> {
        self.0.split_off(..8).map(read_le).ok_or_else(|| TOO_FEW.into())
    }

    fn string(&mut self, limit: usize) -> Result<String, String> {
        let length = self.0.iter().position(|&byte| byte == 0).ok_or(TOO_FEW)?;
        let bytes = self.0.split_off(..(length + 1).next_multiple_of(8)).ok_or(TOO_FEW)?;
        Ok(String::from_utf8_lossy(&bytes[..length.min(limit)]).into_owned())
    }
}
