//! Hostcalls. A wave takes a packet from one stack, fills in eight words for each lane, puts it on another, rings a
//! doorbell, and waits for the packet's flag to clear. A longer message takes several packets.

use super::{Packed, Print};
use crate::Error;
use crate::amdgpu::{Stop, wave};
use crate::memory::{Memory, read_le};
use std::collections::BTreeMap;

/// The buffer starts with the addresses of the headers, the payloads and the doorbell, the stacks of free and of ready
/// packets, and the mask that parts a packet's number from its tag.
const READY_STACK: u64 = 32;
/// A signal. Its mailbox is its last word.
const DOORBELL: u64 = 64;
const HEADERS: u64 = 128;
/// The next packet, the active lanes, and 32 bits each for the service and the flag.
const HEADER_BYTES: u64 = 24;
const LANE_BYTES: u64 = 64;
const PAYLOAD_BYTES: u64 = 64 * LANE_BYTES;
const PRINTF: u64 = 2;

/// A lane's first word has these flags, from bit 5 how many words follow, and from bit 8 the number of its message.
const BEGINS: u64 = 1;
const ENDS: u64 = 2;

pub(super) struct Hostcalls {
    pub buffer: u64,
    packets: u64,
    /// Those that have begun and not ended.
    messages: BTreeMap<u64, Vec<u8>>,
    begun: u64,
}

fn put(memory: &mut Memory, address: u64, word: u64) -> Result<(), String> {
    memory.write(address, 8).map(|bytes| bytes.copy_from_slice(&word.to_le_bytes()))
}

impl Hostcalls {
    /// With a packet for each wave that can run at once.
    pub fn new(waves: u32, memory: &mut Memory) -> Result<Self, Error> {
        let packets = u64::from(waves).next_power_of_two();
        let size = HEADERS + packets * (HEADER_BYTES + PAYLOAD_BYTES);
        let buffer = memory.allocate("the hostcall buffer".into(), size, 64)?;
        let this = Self { buffer, packets, messages: BTreeMap::new(), begun: 0 };
        // A tag keeps packet 0 apart from the end of a stack.
        let fields = [this.header(0), this.payload(0), buffer + DOORBELL, 2 * packets - 1, 0, packets - 1];
        let links = (1..packets).map(|packet| (this.header(packet), packets + packet - 1));
        let mailbox = (buffer + DOORBELL + 16, buffer + HEADERS - 8);
        for (address, word) in (buffer..).step_by(8).zip(fields).chain(links).chain([mailbox]) {
            put(memory, address, word).map_err(Error::Module)?;
        }
        Ok(this)
    }

    fn header(&self, packet: u64) -> u64 {
        self.buffer + HEADERS + packet % self.packets * HEADER_BYTES
    }

    fn payload(&self, packet: u64) -> u64 {
        self.header(0) + self.packets * HEADER_BYTES + packet % self.packets * PAYLOAD_BYTES
    }

    pub fn serve(&mut self, memory: &mut Memory, print: Print) -> Result<(), Stop> {
        let mut packet = read_le(memory.read(self.buffer + READY_STACK, 8)?);
        put(memory, self.buffer + READY_STACK, 0)?;
        while packet != 0 {
            let header = memory.read(self.header(packet), HEADER_BYTES as usize)?;
            let [next, lanes, service, flag] = [0..8, 8..16, 16..20, 20..24].map(|field| read_le(&header[field]));
            if flag & 1 == 0 {
                return Err("a hostcall's packet is among the ready ones, and is not marked as ready".into());
            }
            if service != PRINTF {
                return Err(Stop::Unsupported(format!(
                    "hostcalls other than `printf`, such as this one of service {service}"
                )));
            }
            for lane in wave::lanes(lanes) {
                let slots = memory.write(self.payload(packet) + lane as u64 * LANE_BYTES, LANE_BYTES as usize)?;
                let answer = self.receive(slots, print)?;
                slots[..8].copy_from_slice(&answer.to_le_bytes());
            }
            put(memory, self.header(packet) + 16, service)?;
            packet = next;
        }
        Ok(())
    }

    /// Takes one lane's part of a message. The answer is its next first word or, at the end, what `printf` returns.
    fn receive(&mut self, slots: &[u8], print: Print) -> Result<u64, String> {
        let mut first = read_le(&slots[..8]);
        if first & BEGINS != 0 {
            self.begun += 1;
            self.messages.insert(self.begun, Vec::new());
            first = first & 0xfe | self.begun << 8;
        }
        let mut message =
            self.messages.remove(&(first >> 8)).ok_or("a hostcall adds to a message that has not begun")?;
        message.extend(&slots[8..][..8 * (first >> 5 & 7) as usize]);
        if first & ENDS == 0 {
            self.messages.insert(first >> 8, message);
            return Ok(first);
        }
        let (stream, rest) = message.split_at_checked(8).ok_or(super::TOO_FEW)?;
        let text = Packed(rest).format()?;
        let length = text.len() as u64;
        print(stream[0] & 1 == 1, text);
        Ok(length)
    }
}
